// Playwright's features, besides those that it shares with Puppeteer.

import { readFile } from "node:fs/promises";
import { chromium } from "playwright-core";
import { cause, expect, expectLive, expectSoon } from "../shared/expect.mjs";
import { COMMON, CONTROLS, SHOP, TEXT, echoed, fetched, scenariosOf, writeUpload } from "../shared/features.mjs";
import { expectValue } from "../shared/session.mjs";
import { asserted, check, checkHas, next } from "../shared/support.mjs";

/**
 * @typedef {object} Scene
 * @property {import("playwright-core").Browser} browser
 * @property {import("playwright-core").BrowserContext} context
 * @property {import("playwright-core").Page} page
 */

/** @type {import("../shared/features.mjs").Opening<Scene>} */
const OPENING = {
  connect: (endpoint) => chromium.connectOverCDP(endpoint),
  async open(browser, options) {
    const context = await browser.newContext(options);
    return { browser, context, page: await context.newPage() };
  },
  async close({ browser, context }) {
    await context.close();
    await browser.close();
  },
};

/**
 * A context option, and what shows that the page has it.
 *
 * @param {import("playwright-core").BrowserContextOptions} context
 * @param {string} expression
 * @param {string | number | boolean} expected
 * @returns {import("../shared/features.mjs").Feature<Scene>}
 */
const option = (context, expression, expected) => ({
  context,
  at: "/",
  use: ({ page }) => expect(page, expression, expected),
});

/** @type {Record<string, import("../shared/features.mjs").Feature<Scene>>} */
const OWN = {
  viewport: option({ viewport: { width: 900, height: 700 } }, "innerWidth + 'x' + innerHeight", "900x700"),
  user_agent: option({ userAgent: "Teapot" }, echoed("{}", "headers['user-agent'] + navigator.userAgent"), "TeapotTeapot"),
  locale: option({ locale: "de-DE" }, "navigator.language + ' ' + (1.5).toLocaleString()", "de-DE 1,5"),
  timezone: option({ timezoneId: "Asia/Tokyo" }, "new Date(0).getHours()", 9),
  color_scheme: option({ colorScheme: "dark" }, "matchMedia('(prefers-color-scheme: dark)').matches", true),
  geolocation: option(
    { geolocation: { latitude: 35, longitude: 139 }, permissions: ["geolocation"] },
    "new Promise((resolve, reject) => navigator.geolocation.getCurrentPosition((it) => resolve(it.coords.latitude), reject))",
    35,
  ),
  authentication: option({ httpCredentials: { username: "tea", password: "pot" } }, fetched("'/cases/auth/any'"), TEXT),
  touch: {
    context: { hasTouch: true },
    at: CONTROLS,
    async use({ page }) {
      await page.tap("#pad");
      await expectSoon(page, "last.touchstart?.target.id", "pad");
    },
  },
  offline: {
    at: "/",
    async use({ context, page }) {
      await context.setOffline(true);
      await expect(page, `${fetched("'/cases/text'")}.catch(() => 'offline')`, "offline");
    },
  },
  contexts: {
    at: "/",
    async use({ browser, page, origin }) {
      await cause(page, "localStorage.setItem('drink', 'tea')");
      const other = await browser.newPage();
      await other.goto(origin);
      await expect(other, "localStorage.length", 0);
      await other.close();
    },
  },
  two_pages: {
    at: "/",
    async use({ context, page, origin }) {
      await (await context.newPage()).goto(`${origin}/second.html`);
      await expect(context.pages()[1], "document.title", "Second");
      await expect(page, "document.title", "debugspec");
    },
  },
  cookies: {
    async use({ context, page, origin }) {
      await context.addCookies([{ name: "from_client", value: "1", url: origin }]);
      await page.goto(`${origin}/cases/set-cookie`);
      await expect(page, "document.cookie.includes('from_client=')", true);
      const names = (await context.cookies()).map(({ name }) => name).sort();
      check("the cookies", names, ["debugspec_hidden", "debugspec_open", "from_client"]);
    },
  },
  storage_state: {
    at: "/",
    async use({ context, page }) {
      await cause(page, "localStorage.setItem('drink', 'tea')");
      check("the storage", (await context.storageState()).origins[0]?.localStorage, [{ name: "drink", value: "tea" }]);
    },
  },
  locators: {
    at: SHOP,
    async use({ page }) {
      check("the text", await page.getByRole("heading").textContent(), "Grüner Tee");
      check("what shows", await Promise.all(["#order", "#sold"].map((it) => page.isVisible(it))), [true, false]);
      check("the number of items", await page.getByRole("listitem").count(), 2);
    },
  },
  shadow_dom: {
    at: SHOP,
    use: async ({ page }) => check("the text", await page.locator("#host #inner").textContent(), "Shaded"),
  },
  fill: {
    at: "/form.html",
    async use({ page }) {
      await page.getByLabel("Name").fill("Zoë");
      check("the selection", await page.getByLabel("Size").selectOption("large"), ["large"]);
      await expectLive(page, "document.getElementById('name').value", "Zoë");
    },
  },
  double_click: {
    at: CONTROLS,
    async use({ page }) {
      await page.dblclick("#pad");
      await expectSoon(page, "last.dblclick?.target.id", "pad");
    },
  },
  wheel: {
    at: CONTROLS,
    async use({ page }) {
      await page.mouse.move(300, 300);
      await page.mouse.wheel(0, 300);
      await expectSoon(page, "scrollY > 0", true);
    },
  },
  worker: {
    at: "/",
    async use({ page, origin }) {
      const [worker] = await Promise.all([next(page, "worker"), cause(page, "window.kept = new Worker('/features/worker.js')")]);
      check("the URL", worker.url(), `${origin}/features/worker.js`);
      await expect(worker, "location.pathname", "/features/worker.js");
    },
  },
  init_script: {
    async use({ page, origin }) {
      await page.addInitScript(asserted("window.early = document.readyState"));
      await page.goto(origin);
      await expect(page, "window.early", "loading");
    },
  },
  intercept_continue: {
    async use({ page, origin }) {
      /** @type {string[]} */
      const seen = [];
      await page.route("**/*", (route) => (seen.push(route.request().resourceType()), route.continue()));
      await page.goto(`${origin}/cases/resources.html`);
      check("the requests", seen, ["document", "script"]);
      await expect(page, "window.brewed", "tea");
    },
  },
  intercept_change: {
    at: "/",
    async use({ page }) {
      await page.route("**/echo", (route) => route.continue({ method: "POST", postData: "tea" }));
      await expect(page, echoed("{}", "method + ' ' + echo.body"), "POST tea");
    },
  },
  intercept_fulfil: {
    async use({ page, origin }) {
      await page.route("**/invented", (route) => route.fulfill({ contentType: "text/html", body: "<title>Made</title>" }));
      await page.goto(`${origin}/invented`);
      await expect(page, "document.title", "Made");
    },
  },
  intercept_abort: {
    at: "/",
    async use({ page }) {
      await page.route("**/text", (route) => route.abort());
      await expect(page, `${fetched("'/cases/text'")}.catch(() => 'aborted')`, "aborted");
    },
  },
  upload: {
    at: CONTROLS,
    async use({ page, tmp }) {
      await page.setInputFiles("#file", await writeUpload(tmp));
      await expectLive(page, "document.getElementById('file').files[0]?.name", "upload.txt");
    },
  },
  download: {
    at: CONTROLS,
    async use({ page }) {
      const [download] = await Promise.all([next(page, "download"), page.click("#download")]);
      check("the file", [download.suggestedFilename(), await readFile(await download.path(), "utf8")], ["tea.txt", TEXT]);
    },
  },
  accessibility: {
    at: SHOP,
    use: async ({ page }) => checkHas("the snapshot", await page.locator("body").ariaSnapshot(), 'button "Order"'),
  },
  raw_session: {
    at: "/",
    async use({ context, page }) {
      const session = await context.newCDPSession(page);
      await expectValue(session, "document.title", "debugspec");
      await session.detach();
    },
  },
};

/** @param {import("../shared/support.mjs").Run} run */
async function firstPage({ endpoint, origin, step }) {
  await step("connect");
  const browser = await chromium.connectOverCDP(endpoint);
  await step("use");
  const [page] = browser.contexts()[0].pages();
  check("whether a page is open at the start", page !== undefined, true);
  await page.goto(origin);
  await expect(page, "document.title", "debugspec");
  await step("close");
  await browser.close();
}

/** @param {import("../shared/support.mjs").Run} run */
async function defaultContext({ socket, origin, step }) {
  await step("connect");
  const browser = await chromium.connectOverCDP(socket);
  await step("use");
  const page = await browser.contexts()[0].newPage();
  await page.goto(origin);
  await expect(page, "document.title", "debugspec");
  await step("close");
  await page.close();
  await browser.close();
}

export const features = {
  ...scenariosOf(OPENING, { ...COMMON, ...OWN }),
  first_page: firstPage,
  default_context: defaultContext,
};
