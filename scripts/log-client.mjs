// Makes a real Playwright or Puppeteer talk to a browser, so that it writes a log.
//
//   node log-client.mjs PACKAGE_FOLDER ENDPOINT WORK...
//
// Each WORK gets a connection of its own. They run one after the other, and those joined by + at once.

import { createRequire } from "node:module";
import { resolve } from "node:path";

/**
 * What the two clients have in common, and what only one has.
 *
 * @typedef {{send(method: string, params?: object): Promise<unknown>}} Session
 * @typedef {object} Page
 * @property {(url: string) => Promise<unknown>} goto
 * @property {(selector: string) => Promise<unknown>} click
 * @property {(script: string) => Promise<unknown>} evaluate
 * @property {() => Promise<unknown>} screenshot
 * @property {() => Promise<unknown>} close
 * @property {() => Promise<Session>} [createCDPSession]
 * @property {() => {newCDPSession(page: Page): Promise<Session>}} context
 */

const [folder, endpoint, ...rounds] = process.argv.slice(2);
const name = folder.includes("playwright") ? "playwright-core" : "puppeteer-core";
const client = createRequire(resolve(folder, "package.json"))(name);

/** Longer than Puppeteer 24 prints. */
const LONG = 10_100;

/** @type {Record<string, (page: Page) => Promise<unknown>>} */
const works = {
  /** The client injects scripts of its own here, so such a log cannot be committed. */
  async page(page) {
    await page.goto("data:text/html,<title>Shop</title><button style='width:300px;height:200px'>Buy</button>");
    await page.click("button");
    await page.evaluate(`"${"x".repeat(LONG)}".length`);
    await page.evaluate(`"y".repeat(${LONG})`);
    await page.screenshot();
  },

  /** Every script is written here. The quotes make Puppeteer 24 use two kinds of string literal. */
  async session(page) {
    const session = await (page.createCDPSession?.() ?? page.context().newCDPSession(page));
    /** @param {string} expression */
    const evaluate = (expression) => session.send("Runtime.evaluate", { expression });
    await evaluate("/*assert*/ 'é😀\\n' + \"\\\\\u007f\"");
    await evaluate("`a${'b'}`");
    await Promise.all([evaluate(`"${"x".repeat(LONG)}".length`), evaluate(`"y".repeat(${LONG})`)]);
    await session.send("No.suchMethod").catch(() => {});
  },

  async blank() {},
};

/** @param {string} work */
async function connectAnd(work) {
  const browser = await (client.chromium?.connectOverCDP(endpoint) ?? client.connect({ browserURL: endpoint }));
  const page = await browser.newPage();
  await works[work](page);
  await page.close();
  await (client.chromium ? browser.close() : browser.disconnect());
}

for (const round of rounds) await Promise.all(round.split("+").map(connectAnd));
