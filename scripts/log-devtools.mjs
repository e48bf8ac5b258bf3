// Has the real DevTools frontend debug a page, and saves its Protocol Monitor and a HAR file of its socket.
//
//   node log-devtools.mjs PLAYWRIGHT_FOLDER ENDPOINT MONITOR_FILE HAR_FILE

import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { resolve } from "node:path";

const [folder, endpoint, monitorFile, harFile] = process.argv.slice(2);
/** @type {typeof import("playwright-core")} */
const { chromium } = createRequire(resolve(folder, "package.json"))("playwright-core");

const COMMANDS = [
  { command: "Page.getFrameTree" },
  { command: "Runtime.evaluate", parameters: { expression: "console.log('é😀'), /*assert*/ 6 * 7" } },
  { command: "No.suchMethod" },
];

const browser = await chromium.connectOverCDP(endpoint);
const context = await browser.newContext({ recordHar: { path: harFile, urlFilter: /^ws:/ } });
const [target] = await (await fetch(`${endpoint}/json/list`)).json();
const page = await context.newPage();
const socket = target.webSocketDebuggerUrl.slice("ws://".length);
// The frontend has its Protocol Monitor only where it takes the browser for Chrome for Testing.
await page.goto(`${endpoint}/devtools/inspector.html?isChromeForTesting=true&panel=console&ws=${socket}`);
await page.locator("#console-prompt").waitFor();
await page.evaluate(`import("./ui/legacy/legacy.js").then((ui) => ui.ViewManager.ViewManager.instance().showView("protocol-monitor"))`);
for (const command of COMMANDS) {
  await page.locator("#command-input").click();
  await page.keyboard.press("Control+A");
  await page.keyboard.insertText(JSON.stringify(command));
  await page.keyboard.press("Enter");
}
await page.getByText("wasn't found").first().waitFor({ state: "attached" });
const download = page.waitForEvent("download");
await page.getByRole("button", { name: "Save" }).click();
await (await download).saveAs(monitorFile);
await context.close();
await browser.close();

// The frontend injects a script of its own, which is not ours to pass on.
writeFileSync(harFile, readFileSync(harFile, "utf8").replace(/(\\"source\\":\\")window.*?(?<!\\)(\\")/g, "$1$2"));
