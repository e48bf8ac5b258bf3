// Puppeteer's features, besides those that it shares with Playwright.

import puppeteer from "puppeteer-core";
import { cause, expect, expectLive, expectSoon } from "../shared/expect.mjs";
import { COMMON, CONTROLS, SHOP, TEXT, echoed, fetched, scenariosOf, writeUpload } from "../shared/features.mjs";
import { expectValue } from "../shared/session.mjs";
import { asserted, check, checkHas, next } from "../shared/support.mjs";

/**
 * @typedef {object} Scene
 * @property {import("puppeteer-core").Browser} browser
 * @property {import("puppeteer-core").BrowserContext} context
 * @property {import("puppeteer-core").Page} page
 */

/** @param {string} endpoint */
export function connect(endpoint) {
  return puppeteer.connect(endpoint.startsWith("ws") ? { browserWSEndpoint: endpoint } : { browserURL: endpoint });
}

/** @type {import("../shared/features.mjs").Opening<Scene>} */
const OPENING = {
  connect,
  async open(browser, options) {
    const context = options ? await browser.createBrowserContext(options) : browser.defaultBrowserContext();
    return { browser, context, page: await context.newPage() };
  },
  async close({ browser, context, page }) {
    await (context.id ? context : page).close();
    await browser.disconnect();
  },
};

/**
 * A setting that is made before the page loads, and what shows that the page has it.
 *
 * @param {(page: Scene["page"]) => Promise<unknown>} set
 * @param {string} expression
 * @param {string | number | boolean} expected
 * @returns {import("../shared/features.mjs").Feature<Scene>}
 */
const setting = (set, expression, expected) => ({
  async use({ page, origin }) {
    await set(page);
    await page.goto(origin);
    await expect(page, expression, expected);
  },
});

/**
 * @param {Scene["page"]} page
 * @param {(request: import("puppeteer-core").HTTPRequest) => unknown} answer
 */
async function intercept(page, answer) {
  await page.setRequestInterception(true);
  page.on("request", answer);
}

/** @type {Record<string, import("../shared/features.mjs").Feature<Scene>>} */
const OWN = {
  viewport: setting((page) => page.setViewport({ width: 900, height: 700 }), "innerWidth + 'x' + innerHeight", "900x700"),
  user_agent: setting(
    (page) => page.setUserAgent({ userAgent: "Teapot" }),
    echoed("{}", "headers['user-agent'] + navigator.userAgent"),
    "TeapotTeapot",
  ),
  timezone: setting((page) => page.emulateTimezone("Asia/Tokyo"), "new Date(0).getHours()", 9),
  color_scheme: setting(
    (page) => page.emulateMediaFeatures([{ name: "prefers-color-scheme", value: "dark" }]),
    "matchMedia('(prefers-color-scheme: dark)').matches",
    true,
  ),
  init_script: setting((page) => page.evaluateOnNewDocument(asserted("window.early = document.readyState")), "early", "loading"),
  authentication: {
    context: {},
    ...setting((page) => page.authenticate({ username: "tea", password: "pot" }), fetched("'/cases/auth/any'"), TEXT),
  },
  offline: {
    at: "/",
    async use({ page }) {
      await page.setOfflineMode(true);
      await expect(page, `${fetched("'/cases/text'")}.catch(() => 'offline')`, "offline");
    },
  },
  network_idle: {
    async use({ page, origin }) {
      await page.goto(`${origin}/cases/resources.html`, { waitUntil: "networkidle0" });
      await expect(page, "window.brewed", "tea");
    },
  },
  contexts: {
    context: {},
    at: "/",
    async use({ browser, page, origin }) {
      await cause(page, "localStorage.setItem('drink', 'tea')");
      const other = await (await browser.createBrowserContext()).newPage();
      await other.goto(origin);
      await expect(other, "localStorage.length", 0);
      await other.browserContext().close();
    },
  },
  two_pages: {
    at: "/",
    async use({ context, page, origin }) {
      const second = await context.newPage();
      await second.goto(`${origin}/second.html`);
      await expect(second, "document.title", "Second");
      await second.close();
      await expect(page, "document.title", "debugspec");
    },
  },
  cookies: {
    context: {},
    async use({ context, page, origin }) {
      await context.setCookie({ name: "from_client", value: "1", domain: new URL(origin).hostname, path: "/" });
      await page.goto(`${origin}/cases/set-cookie`);
      await expect(page, "document.cookie.includes('from_client=')", true);
      const names = (await context.cookies()).map(({ name }) => name).sort();
      check("the cookies", names, ["debugspec_hidden", "debugspec_open", "from_client"]);
    },
  },
  locators: {
    at: "/form.html",
    async use({ page }) {
      await page.locator("#size").fill("large");
      await expectLive(page, "document.getElementById('size').value", "large");
      check("the text", await page.locator("::-p-text(two)").map((it) => it.localName).wait(), "li");
    },
  },
  shadow_dom: {
    at: SHOP,
    use: async ({ page }) => check("the text", await page.$eval("#host >>> #inner", (it) => it.textContent), "Shaded"),
  },
  double_click: {
    at: CONTROLS,
    async use({ page }) {
      await page.click("#pad", { count: 2 });
      await expectSoon(page, "last.dblclick?.target.id", "pad");
    },
  },
  wheel: {
    at: CONTROLS,
    async use({ page }) {
      await page.mouse.move(300, 300);
      await page.mouse.wheel({ deltaY: 300 });
      await expectSoon(page, "scrollY > 0", true);
    },
  },
  worker: {
    at: "/",
    async use({ page }) {
      const started = cause(page, "window.kept = new Worker('/features/worker.js')");
      const [worker] = await Promise.all([next(page, "workercreated"), started]);
      await expect(worker, "location.pathname", "/features/worker.js");
    },
  },
  intercept_continue: {
    async use({ page, origin }) {
      /** @type {string[]} */
      const seen = [];
      await intercept(page, (request) => (seen.push(request.resourceType()), request.continue()));
      await page.goto(`${origin}/cases/resources.html`);
      check("the requests", seen.slice(0, 2), ["document", "script"]);
      await expect(page, "window.brewed", "tea");
    },
  },
  intercept_change: {
    at: "/",
    async use({ page }) {
      await intercept(page, (request) => request.continue({ method: "POST", postData: "tea" }));
      await expect(page, echoed("{}", "method + ' ' + echo.body"), "POST tea");
    },
  },
  intercept_fulfil: {
    async use({ page, origin }) {
      const body = '<title>Made</title><link rel="icon" href="data:,">';
      await intercept(page, (request) => request.respond({ contentType: "text/html", body }));
      await page.goto(`${origin}/invented`);
      await expect(page, "document.title", "Made");
    },
  },
  intercept_abort: {
    at: "/",
    async use({ page }) {
      await intercept(page, (request) => request.abort());
      await expect(page, `${fetched("'/cases/text'")}.catch(() => 'aborted')`, "aborted");
    },
  },
  upload: {
    at: CONTROLS,
    async use({ page, tmp }) {
      await (await page.$("input#file"))?.uploadFile(await writeUpload(tmp));
      await expectSoon(page, "document.getElementById('file').files[0]?.name", "upload.txt");
    },
  },
  accessibility: {
    at: SHOP,
    async use({ page }) {
      const nodes = (await page.accessibility.snapshot())?.children ?? [];
      checkHas("the snapshot", nodes.map(({ role, name }) => `${role} ${name}`), "button Order");
    },
  },
  aria_selector: {
    at: SHOP,
    use: async ({ page }) => check("the element", await page.$eval("::-p-aria(Order)", (it) => it.id), "order"),
  },
  raw_session: {
    at: "/",
    async use({ page }) {
      const session = await page.createCDPSession();
      await expectValue(session, "document.title", "debugspec");
      await session.detach();
    },
  },
};

/**
 * @param {(run: import("../shared/support.mjs").Run) => Promise<Scene["browser"]>} reach
 * @param {import("../shared/support.mjs").Run} run
 */
async function useFirstPage(reach, run) {
  await run.step("connect");
  const browser = await reach(run);
  await run.step("use");
  const [page] = await browser.pages();
  check("whether a page is open at the start", page !== undefined, true);
  await page.goto(run.origin);
  await expect(page, "document.title", "debugspec");
  await run.step("close");
  await browser.disconnect();
}

export const features = {
  ...scenariosOf(OPENING, { .../** @type {typeof OWN} */ (/** @type {unknown} */ (COMMON)), ...OWN }),
  first_page: useFirstPage.bind(null, ({ socket }) => connect(socket)),
  launch: useFirstPage.bind(null, ({ executable }) => puppeteer.launch({ executablePath: executable, pipe: true })),
};
