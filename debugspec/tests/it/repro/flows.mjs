// Takes a real client through ordinary flows, on a site that ends with this program.
// Usage: node flows.mjs puppeteer|playwright BROWSER_URL [FLOW...]
import { once } from "node:events";
import { createServer } from "node:http";

const [client, browserURL, ...chosen] = process.argv.slice(2);
const isPlaywright = client === "playwright";

/** @type {Record<string, [status: number, headers: Record<string, string>, body?: string]>} */
const answers = {
  "/form": [200, {}, `<form method="post" action="/moved"><input type="file" name="file"><button>Send</button></form>`],
  "/moved": [303, { location: "/links" }],
  "/links": [200, {}, `<a id="empty" href="/empty">Empty</a> <a id="part" href="#part">Part</a>`],
  "/empty": [204, {}],
  "/private": [401, { "www-authenticate": "Basic" }],
  "/noisy": [200, {}, `<script>alert("Hello")</script><iframe src="/links"></iframe>`],
};
const site = createServer((request, response) => {
  const [status, headers, body] = answers[request.headers.authorization ? "/links" : request.url] ?? [404, {}];
  response.writeHead(status, { "content-type": "text/html", ...headers }).end(body);
});
await once(site.listen(0, "127.0.0.1"), "listening");
const origin = `http://127.0.0.1:${site.address().port}`;
const credentials = { username: "ada", password: "made-up" };

/** @typedef {import("puppeteer-core").Page & import("playwright-core").Page} Page */

/**
 * @param {Page} page
 * @param {string} selector
 */
const follow = async (page, selector) => (await Promise.all([page.waitForNavigation(), page.click(selector)]))[0];

/** @type {Record<string, (page: Page) => Promise<unknown>>} */
const flows = {
  async post(page) {
    await page.goto(`${origin}/form`);
    await (await follow(page, "button")).text();
  },
  async interceptedUpload(page) {
    if (isPlaywright) await page.route("**/*", (route) => route.continue());
    else await page.on("request", (request) => request.continue()).setRequestInterception(true);
    await page.goto(`${origin}/form`);
    const input = await page.$("input");
    await (isPlaywright ? input.setInputFiles(process.argv[1]) : input.uploadFile(process.argv[1]));
    await follow(page, "button");
    await page.reload();
  },
  async goingNowhere(page) {
    await page.goto(`${origin}/links`);
    await Promise.all([page.waitForResponse(`${origin}/empty`), page.click("#empty")]);
    await follow(page, "#part");
    await page.goBack();
  },
  async challengeDialogAndReturn(page) {
    if (!isPlaywright) await page.authenticate(credentials);
    page.on("dialog", (dialog) => dialog.accept());
    await page.goto(`${origin}/private`);
    await page.goto(`${origin}/noisy`);
    // A page that comes back from the cache has no load, and Playwright would wait for one.
    await page.goBack(isPlaywright ? { waitUntil: "commit" } : {});
  },
};

const browser = isPlaywright
  ? await (await import("playwright-core")).chromium.connectOverCDP(browserURL)
  : await (await import("puppeteer-core")).connect({ browserURL });
for (const name of chosen.length > 0 ? chosen : Object.keys(flows)) {
  const context = await (isPlaywright
    ? browser.newContext({ httpCredentials: name.startsWith("challenge") ? credentials : undefined })
    : browser.createBrowserContext());
  const page = await context.newPage();
  await flows[name](page);
  await page.evaluate("document.title");
  await context.close();
}
await (isPlaywright ? browser.close() : browser.disconnect());
site.close().closeAllConnections();
