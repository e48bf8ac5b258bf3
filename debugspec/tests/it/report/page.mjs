// Uses the pages that page.rs has written, as a person would.
// Arguments: the folder of playwright-core, the browser's URL, and the markup that was planted.

/// <reference lib="dom" />
/* global document, getComputedStyle */

import assert from "node:assert/strict";
import { writeFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

/** @typedef {import("playwright-core").Page} Page */

const [playwright, endpoint, markup] = process.argv.slice(2);
/** @type {typeof import("playwright-core")} */
const { chromium } = createRequire(import.meta.url)(playwright);
const CASE = "replay::devtools::debug::Debugger.enable";

/** @param {Page} page */
async function aFailureOpensByKeyboard(page) {
  const headings = await page.locator("h2").allInnerTexts();
  assert.deepEqual(headings, ["Clients", "Failures, by cause", "All cases", "Protocol coverage"]);
  await page.keyboard.press("/");
  await page.keyboard.insertText("MISSING debuggerId");
  const cause = page.locator(".cause:visible");
  assert.equal(await cause.count(), 1);
  assert.match(await page.locator("output").innerText(), /^1 of \d+ cases$/);
  for (let boxes = await page.getByRole("checkbox").count(); boxes >= 0; boxes--) {
    await page.keyboard.press("Tab");
  }
  await page.keyboard.press("Enter");
  const shown = await cause.innerText();
  assert.match(shown, /Requirement\s+Debugger.enable is answered once/);
  assert.match(shown, /− a string\n\+ nothing/);
  assert.ok(shown.includes(`debugspec check --filter ${CASE} --url`), shown);
  assert.match(await cause.locator(".blamed.from-client").innerText(), /command Debugger\.enable/);
  assert.match(await cause.locator(".blamed.from-server").innerText(), /reply Debugger\.enable/);
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await cause.getByRole("button", { name: /Copied|Selected/ }).waitFor();
  assert.ok(page.url().endsWith(`#s0-case-${CASE}`), page.url());
  await writeFile("rerun.sh", await cause.locator(".rerun pre").first().innerText());
}

/** @param {Page} page */
async function theSearchIsOfTheCasesAndOutlivesBack(page) {
  await page.getByRole("searchbox").fill("Last messages Rerun");
  assert.match(await page.locator("output").innerText(), /^0 of/);
  await page.getByRole("searchbox").fill("debuggerId");
  await page.goto(pathToFileURL("matrix.html").href);
  await page.goBack();
  await page.locator("output", { hasText: /^[1-9] of/ }).waitFor();

  await page.getByRole("searchbox").fill("debug::transcript onerror");
  assert.match(await page.locator(".cause:visible > summary").innerText(), /debug::transcript\s*$/);
}

/** @param {Page} page */
async function coverageHasEveryCommand(page) {
  const stateOf = (/** @type {string} */ name) => page.locator(`#s0-coverage a:has(code:text-is("${name}")) small`).textContent();
  const names = ["Debugger.resume", "Profiler.enable", "Network.enable", "WebAudio.enable"];
  assert.deepEqual(await Promise.all(names.map(stateOf)), ["works", "fails", "missing", "untested"]);
}

/** @param {Page} page */
async function aLinkGetsPastTheFilters(page) {
  await page.getByRole("searchbox").fill("");
  await page.getByRole("checkbox", { name: "fail" }).uncheck();
  assert.equal(await page.locator(".cause:visible").count(), 0);
  assert.ok(await page.getByText("No failure matches.").isVisible());
  const coverage = page.locator("#s0-coverage");
  await coverage.locator("summary", { hasText: /^\s*Profiler\s+1 fails/ }).press("Enter");
  await coverage.getByRole("link", { name: "Profiler.enable" }).press("Enter");
  await page.locator(".cause[open]:focus-within .title:visible", { hasText: "onerror" }).waitFor();
}

/** @param {Page} page */
async function aCellLeadsToItsSuite(page) {
  await page.locator("#s1 > summary").click();
  await page.getByRole("row", { name: "replay::devtools" }).getByRole("link").press("Enter");
  await page.locator("#s0 a.row[data-verdict=fail]:focus").waitFor();
  assert.ok(Math.abs((await page.locator("#s0 > summary").boundingBox())?.y ?? 99) < 2, "the server's name is in view");
  await page.locator("#s0 .suite:focus-within a.row:visible", { hasText: CASE }).waitFor();
  await page.locator("#s1-cases").evaluate((cases) => cases.scrollIntoView());
  await page.keyboard.press("/");
  await page.locator("#s1 [type=search]:focus").waitFor();
}

/** @param {Page} page */
async function markupStaysText(page) {
  assert.equal(await page.locator(".planted").count(), 0);
  assert.match(await page.title(), / · debugspec$/);
  const text = await page.locator("#s1").innerText();
  assert.ok(text.includes(`${markup}\\u{202e}`) && !text.includes("\u202e"));
  const widths = await page.evaluate(() => [...document.images].map((image) => image.naturalWidth));
  assert.deepEqual(widths, [1, 1, 1]);
}

/** @param {Page} page */
async function itSuitsTheScreen(page) {
  for (const [colorScheme, isDark] of /** @type {const} */ ([["dark", true], ["light", false]])) {
    await page.emulateMedia({ colorScheme });
    const colour = await page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    assert.equal(Number(colour.match(/\d+/)) < 128, isDark, colour);
  }
  await page.setViewportSize({ width: 340, height: 700 });
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= 340), "the page scrolls sideways");
}

/** @param {Page} page */
async function thePolicyStopsAForeignScript(page) {
  const ran = await page.evaluate(() => {
    document.body.append(Object.assign(document.createElement("script"), { text: "document.title = 'ran'" }));
    return document.title === "ran";
  });
  assert.equal(ran, false);
}

const browser = await chromium.connectOverCDP(endpoint, { timeout: 90_000 });
const page = await browser.contexts()[0].newPage();
await page.context().setOffline(true);
page.setDefaultTimeout(90_000);
await page.setViewportSize({ width: 1100, height: 800 });
/** @type {string[]} */
const complaints = [];
page.on("pageerror", (error) => complaints.push(error.message));
page.on("console", (message) => complaints.push(message.text()));
page.on("request", (request) => request.isNavigationRequest() || complaints.push(request.url()));

await page.goto(pathToFileURL("check.html").href);
await aFailureOpensByKeyboard(page);
await theSearchIsOfTheCasesAndOutlivesBack(page);
await coverageHasEveryCommand(page);
await aLinkGetsPastTheFilters(page);

await page.goto(pathToFileURL("matrix.html").href);
await aCellLeadsToItsSuite(page);
await page.evaluate(() => document.querySelectorAll("details").forEach((it) => (it.open = true)));
await markupStaysText(page);
await itSuitsTheScreen(page);
assert.deepEqual(complaints, []);
await thePolicyStopsAForeignScript(page);
await browser.close();
console.log("every page was read");
