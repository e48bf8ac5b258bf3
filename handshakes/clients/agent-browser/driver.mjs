// The commands of agent-browser.

import { execFile } from "node:child_process";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { scenariosOfAgent } from "../shared/agent.mjs";
import { drive } from "../shared/drive.mjs";
import { asserted, checkFormat } from "../shared/support.mjs";

await drive(
  scenariosOfAgent(async ({ socket, tmp }) => {
    /**
     * @param {string[]} words
     * @returns {Promise<string>}
     */
    const run = (...words) =>
      new Promise((resolve, reject) => {
        execFile("agent-browser", ["--cdp", socket, ...words], (error, output, complaint) =>
          error ? reject(new Error(complaint || output || error.message)) : resolve(output),
        );
      });
    return {
      open: (url) => run("open", url),
      snapshot: () => run("snapshot"),
      reference: /ref=(\w+)/,
      click: (element) => run("click", `@${element}`),
      fill: (element, text) => run("fill", `@${element}`, text),
      evaluate: (expression, isOwn = true) => run("eval", isOwn ? asserted(expression) : expression),
      async screenshot() {
        const said = await run("screenshot", join(tmp, "page.png"));
        checkFormat("PNG", await readFile(join(tmp, "page.png")));
        return said;
      },
      back: () => run("back"),
      messages: () => run("console"),
      close: () => run("close").catch(String),
    };
  }),
);
