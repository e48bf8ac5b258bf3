// The tools of Playwright MCP.

import { scenariosOfAgent } from "../shared/agent.mjs";
import { drive } from "../shared/drive.mjs";
import { startTools } from "../shared/mcp.mjs";

await drive(
  scenariosOfAgent(async ({ endpoint, tmp }) => {
    const call = await startTools("playwright-mcp", ["--cdp-endpoint", endpoint], tmp);
    return {
      open: (url) => call("browser_navigate", { url }),
      snapshot: () => call("browser_snapshot"),
      reference: /\[ref=(\w+)\]/,
      click: (target) => call("browser_click", { target }),
      fill: (target, text) => call("browser_type", { target, text }),
      evaluate: (expression) => call("browser_evaluate", { function: `() => ${expression}` }),
      screenshot: () => call("browser_take_screenshot", { scale: "css" }),
      back: () => call("browser_navigate_back"),
      messages: () => call("browser_console_messages", { level: "info" }),
    };
  }),
);
