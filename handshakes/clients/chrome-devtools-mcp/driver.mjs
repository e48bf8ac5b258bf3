// The tools of chrome-devtools-mcp.

import { scenariosOfAgent } from "../shared/agent.mjs";
import { drive } from "../shared/drive.mjs";
import { startTools } from "../shared/mcp.mjs";

await drive(
  scenariosOfAgent(async ({ socket, tmp }) => {
    const flags = ["--wsEndpoint", socket, "--no-usage-statistics", "--no-performance-crux"];
    const tools = await startTools("chrome-devtools-mcp", flags, tmp);
    let pageId = 0;
    /** @type {typeof tools} */
    const call = (tool, input) => tools(tool, { pageId, ...input });
    /** @param {string} url */
    const openFirst = async (url) => {
      const pages = await tools("new_page", { url });
      pageId = Number(pages.match(/^(\d+): .*\[selected\]/m)?.[1]);
      return pages;
    };
    return {
      open: (url) => (pageId ? call("navigate_page", { url }) : openFirst(url)),
      snapshot: () => call("take_snapshot"),
      reference: /uid=(\w+)/,
      click: (uid) => call("click", { uid }),
      fill: (uid, value) => call("fill", { uid, value }),
      evaluate: (expression) => call("evaluate_script", { function: `() => ${expression}` }),
      screenshot: () => call("take_screenshot"),
      back: () => call("navigate_page", { type: "back" }),
      messages: () => call("list_console_messages"),
    };
  }),
);
