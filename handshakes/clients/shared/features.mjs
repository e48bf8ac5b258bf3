// The features that Puppeteer and Playwright spell alike, and how either client runs one.

import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { cause, expect, expectLive, expectSoon } from "./expect.mjs";
import { check, checkFormat, checkHas, next, pngSize } from "./support.mjs";

/**
 * @template Scene
 * @typedef {object} Feature
 * @property {string} [at] The path that the page shows at the start. Without one, it is blank.
 * @property {object} [context] Options for a browser context of its own.
 * @property {(scene: Scene & {origin: string, tmp: string}) => Promise<unknown>} use
 */

/**
 * @template Scene
 * @typedef {object} Opening
 * @property {(endpoint: string) => Promise<any>} connect
 * @property {(browser: any, context: object | undefined) => Promise<Scene>} open
 * @property {(scene: Scene) => Promise<void>} close
 */

/**
 * Makes a scenario of each feature. Their other steps have the names that `page` gives them, and so its needs.
 *
 * @template {{page: {goto(url: string): Promise<unknown>}}} Scene
 * @param {Opening<Scene>} opening
 * @param {Record<string, Feature<Scene>>} features
 */
export function scenariosOf({ connect, open, close }, features) {
  /**
   * @param {Feature<Scene>} feature
   * @param {import("./support.mjs").Run} run
   */
  const perform = async ({ at, context, use }, { endpoint, origin, tmp, step }) => {
    await step("connect");
    const browser = await connect(endpoint);
    await step("new_page");
    const scene = await open(browser, context);
    if (at) {
      await step("goto");
      await scene.page.goto(origin + at);
    }
    await step("use");
    await use({ ...scene, origin, tmp });
    await step("close");
    await close(scene);
  };
  return Object.fromEntries(Object.entries(features).map(([name, it]) => [name, perform.bind(null, it)]));
}

export const CONTROLS = "/features/controls.html";
export const SHOP = "/cases/dom.html";
export const TEXT = "grüner Tee 🍵";

/** @param {string} request The arguments of `fetch`. */
export const fetched = (request) => `fetch(${request}).then((response) => response.text())`;

/**
 * @param {string} request The arguments of `fetch` after the URL.
 * @param {string} part Of the request, as the site saw it.
 */
export const echoed = (request, part) =>
  `fetch('/cases/echo', ${request}).then((response) => response.json()).then((echo) => echo.${part})`;

/** @param {string} folder */
export async function writeUpload(folder) {
  await writeFile(join(folder, "upload.txt"), "Some tea.\n");
  return join(folder, "upload.txt");
}

/**
 * The type is Playwright's. Only what Puppeteer has too is used.
 *
 * @type {Record<string, Feature<{page: import("playwright-core").Page}>>}
 */
export const COMMON = {
  response: {
    async use({ page, origin }) {
      const response = await page.goto(`${origin}/cases/text`);
      check("the status and a header", [response?.status(), response?.headers()["x-drink"]], [200, "tea"]);
      check("the status of a missing page", (await page.goto(`${origin}/missing`))?.status(), 404);
    },
  },
  redirect: {
    async use({ page, origin }) {
      const response = await page.goto(`${origin}/redirect`);
      check("the URLs", [response?.url(), page.url()], Array(2).fill(`${origin}/second.html`));
      await expect(page, "document.title", "Second");
    },
  },
  failed_navigation: {
    async use({ page, origin }) {
      check("whether it failed", await page.goto(`${origin}/drop`).then(() => false, () => true), true);
    },
  },
  reload: {
    at: "/",
    async use({ page }) {
      await cause(page, "window.clicks = 5");
      await page.reload();
      await expect(page, "window.clicks", 0);
    },
  },
  history: {
    at: "/form.html",
    async use({ page, origin }) {
      await page.goto(`${origin}/second.html`);
      await page.goBack();
      await expect(page, "document.title", "Form");
      await page.goForward();
      await expect(page, "document.title", "Second");
    },
  },
  link: {
    at: "/form.html",
    async use({ page }) {
      await Promise.all([page.waitForNavigation(), page.click("#next")]);
      await expect(page, "document.title", "Second");
    },
  },
  script_navigation: {
    at: "/form.html",
    async use({ page }) {
      await Promise.all([page.waitForNavigation(), cause(page, "setTimeout(() => (location.href = '/second.html'), 50)")]);
      await expect(page, "document.title", "Second");
    },
  },
  fragment: {
    at: "/",
    async use({ page, origin }) {
      await cause(page, "window.clicks = 5");
      await page.goto(`${origin}/#end`);
      await expect(page, "location.hash + ' ' + window.clicks", "#end 5");
    },
  },
  push_state: {
    at: "/",
    async use({ page, origin }) {
      await Promise.all([page.waitForNavigation(), cause(page, "history.pushState(null, '', '/pushed')")]);
      check("the URL", page.url(), `${origin}/pushed`);
    },
  },
  submit_form: {
    at: CONTROLS,
    async use({ page }) {
      await page.click("#drink");
      await page.keyboard.type("tea");
      await Promise.all([page.waitForNavigation(), page.keyboard.press("Enter")]);
      await expect(page, "JSON.parse(document.body.textContent).body", "drink=tea");
    },
  },
  content: {
    at: SHOP,
    async use({ page }) {
      check("the title", await page.title(), "Tea shop");
      checkHas("the markup", await page.content(), '<h1 id="title">Grüner Tee</h1>');
    },
  },
  set_content: {
    async use({ page }) {
      await page.setContent("<p id=drink>tea</p>");
      await expectLive(page, "document.getElementById('drink').textContent", "tea");
    },
  },
  evaluate: {
    at: "/",
    async use({ page }) {
      const value = { list: [1, "🍵", null], nested: { yes: true } };
      check("a value that went there and back", await page.evaluate((it) => Promise.resolve(it), value), value);
      checkHas("an error", await page.evaluate("Promise.reject(new Error('spilt'))").then(String, String), "spilt");
      await expect(page, "new Promise((resolve) => setTimeout(resolve, 10, 42))", 42);
    },
  },
  handles: {
    at: SHOP,
    async use({ page }) {
      const handle = await page.evaluateHandle("({ cups: 2 })");
      check("a property", await (await handle.getProperty("cups")).jsonValue(), 2);
      await handle.dispose();
      check("the number of elements", (await page.$$(".tea")).length, 3);
    },
  },
  wait_for_selector: {
    at: "/",
    async use({ page }) {
      await cause(page, "setTimeout(() => document.body.insertAdjacentHTML('beforeend', '<p id=late>tea</p>'), 100)");
      check("the text", await (await page.waitForSelector("#late"))?.evaluate((it) => it.textContent), "tea");
    },
  },
  wait_for_function: {
    at: "/",
    async use({ page }) {
      await cause(page, "setTimeout(() => (window.ready = 'tea'), 100)");
      check("the value", await (await page.waitForFunction("window.ready")).jsonValue(), "tea");
    },
  },
  typing: {
    at: "/form.html",
    async use({ page }) {
      await page.click("#name");
      await page.keyboard.type("Zoë!");
      await page.keyboard.press("Backspace");
      await expectSoon(page, "document.getElementById('name').value", "Zoë");
    },
  },
  modifier_keys: {
    at: CONTROLS,
    async use({ page }) {
      await page.keyboard.down("Shift");
      await page.keyboard.press("ArrowLeft");
      await page.keyboard.up("Shift");
      await expectSoon(page, "last.keydown?.key + ' ' + last.keydown?.shiftKey", "ArrowLeft true");
    },
  },
  checkbox: {
    at: "/form.html",
    async use({ page }) {
      await page.click("#agree");
      await expectSoon(page, "document.getElementById('agree').checked", true);
    },
  },
  hover: {
    at: "/form.html",
    async use({ page }) {
      await page.hover("#hover");
      await expectSoon(page, "window.hovered", true);
    },
  },
  frame: {
    at: "/frames.html",
    async use({ page }) {
      check("the number of frames", page.frames().length, 2);
      await page.frames()[1].click("#button");
      await expectSoon(page.frames()[1], "window.clicks", 1);
    },
  },
  frame_of_other_origin: {
    at: "/features/other-origin.html",
    async use({ page }) {
      check("the number of frames", page.frames().length, 2);
      await expect(page.frames()[1], "document.title", "Second");
    },
  },
  popup: {
    at: "/",
    async use({ page }) {
      const [popup] = await Promise.all([next(page, "popup"), cause(page, "window.open('about:blank')")]);
      await expect(popup, "opener.document.title", "debugspec");
      await popup.close();
    },
  },
  dialogs: {
    at: "/",
    async use({ page }) {
      await Promise.all([next(page, "dialog").then((it) => it.accept("Ada")), expect(page, "prompt('Name?')", "Ada")]);
      await Promise.all([next(page, "dialog").then((it) => it.dismiss()), expect(page, "confirm('Sure?')", false)]);
    },
  },
  console: {
    at: "/",
    async use({ page }) {
      const [message] = await Promise.all([next(page, "console"), cause(page, "console.log('hello', 42)")]);
      check("the message", [message.type(), message.text()], ["log", "hello 42"]);
    },
  },
  page_error: {
    async use({ page, origin }) {
      const [error] = await Promise.all([next(page, "pageerror"), page.goto(`${origin}/cases/noisy.html`)]);
      checkHas("the error", error.message, "spilt");
    },
  },
  exposed_function: {
    at: "/",
    async use({ page }) {
      await page.exposeFunction("add", (/** @type {number} */ a, /** @type {number} */ b) => a + b);
      check("the result", await page.evaluate("window.add(2, 3)"), 5);
    },
  },
  request_events: {
    at: "/",
    async use({ page, origin }) {
      const events = ["request", "response", "requestfinished"].map((name) => next(page, name));
      await expect(page, fetched("'/cases/text'"), TEXT);
      check("the URLs", (await Promise.all(events)).map((it) => it.url()), Array(3).fill(`${origin}/cases/text`));
    },
  },
  response_body: {
    at: "/",
    async use({ page }) {
      const [response] = await Promise.all([next(page, "response"), expect(page, fetched("'/cases/gzip'"), TEXT)]);
      check("the body", await response.text(), TEXT);
    },
  },
  post_data: {
    at: "/",
    async use({ page }) {
      const sent = expect(page, echoed("{ method: 'POST', body: 'tea' }", "body"), "tea");
      const [request] = await Promise.all([next(page, "request"), sent]);
      check("the request", [request.method(), request.postData()], ["POST", "tea"]);
    },
  },
  extra_headers: {
    at: "/",
    async use({ page }) {
      await page.setExtraHTTPHeaders({ "X-Drink": "tea" });
      await expect(page, echoed("{}", "headers['x-drink']"), "tea");
    },
  },
  full_page_screenshot: {
    at: CONTROLS,
    async use({ page }) {
      check("whether it has the whole page", pngSize(await page.screenshot({ fullPage: true }))[1] >= 3000, true);
    },
  },
  element_screenshot: {
    at: "/",
    async use({ page }) {
      check("the size", pngSize((await (await page.$("#button"))?.screenshot()) ?? Buffer.of()), [400, 400]);
    },
  },
  pdf: {
    at: SHOP,
    use: async ({ page }) => checkFormat("PDF", await page.pdf()),
  },
  js_coverage: {
    async use({ page, origin }) {
      await page.coverage.startJSCoverage();
      await page.goto(`${origin}/cases/resources.html`);
      const urls = (await page.coverage.stopJSCoverage()).map(({ url }) => url);
      check("the scripts", urls, [`${origin}/cases/script.js`]);
    },
  },
  css_coverage: {
    at: SHOP,
    async use({ page }) {
      await page.coverage.startCSSCoverage();
      const [sheet] = await page.coverage.stopCSSCoverage();
      checkHas("the style sheet", sheet?.text, "#order");
    },
  },
};
