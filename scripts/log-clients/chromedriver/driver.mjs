// Asks ChromeDriver, over WebDriver, to send a few commands to the browser on a port: node driver.mjs PORT

import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

const chromedriver = spawn("chromedriver", ["--port=0", "--verbose", `--log-path=${process.env.LOG}`]);
let address = "";
for await (const line of createInterface({ input: chromedriver.stdout })) {
  const port = /successfully on port (\d+)/.exec(line)?.[1];
  if (port && (address = `http://127.0.0.1:${port}/session`)) break;
}

/**
 * @param {string} path
 * @param {object} body
 */
async function post(path, body) {
  const response = await fetch(address + path, { method: "POST", body: JSON.stringify(body) });
  return /** @type {{value: {sessionId?: string}}} */ (await response.json()).value;
}

const options = { "goog:chromeOptions": { debuggerAddress: `127.0.0.1:${process.argv[2]}` } };
const { sessionId } = await post("", { capabilities: { alwaysMatch: options } });
if (!sessionId) throw new Error("ChromeDriver made no session");
// It logs the first 200 bytes of a string.
for (const expression of ["'é😀' + 6 * 7", `"${"x".repeat(300)}"`]) {
  await post(`/${sessionId}/goog/cdp/execute`, { cmd: "Runtime.evaluate", params: { expression } });
}
await post(`/${sessionId}/goog/cdp/execute`, { cmd: "No.suchMethod", params: {} });
await fetch(`${address}/${sessionId}`, { method: "DELETE" });
chromedriver.kill();
