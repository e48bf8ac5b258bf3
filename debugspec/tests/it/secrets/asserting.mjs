// Types a password and clicks, and asserts the effects with the mark in many places. Its arguments are a client's
// package, the browser's URL and the fixture site.

import { createRequire } from "node:module";

const [client, endpoint, origin] = process.argv.slice(2);
const library = createRequire(import.meta.url)(client);
const isPlaywright = "chromium" in library;
const browser = isPlaywright
  ? await library.chromium.connectOverCDP(endpoint)
  : await library.connect({ browserURL: endpoint });
const page = await browser.newPage();

await page.goto(`${origin}/form.html`);
await page.click("#name");
await page.evaluate("document.activeElement.type = 'password'");
await page.keyboard.type("quince");
await page.evaluate("document.activeElement.value === 'quince' /*assert*/");
await page.goto(`${origin}/`);
await page.click("#button");
await page.evaluate("'expression ' + /*assert*/ window.clicks");
await page.evaluate((/** @type {string} */ name) => /*assert*/ name + Reflect.get(globalThis, "clicks"), "function() ");
await page.$eval("#button", (/** @type {{id: string}} */ button) => /*assert*/ `element ${button.id}`);

await page.close();
await (isPlaywright ? browser.close() : browser.disconnect());
