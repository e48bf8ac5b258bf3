// The scenarios `page` and `tour`, written once for Puppeteer and Playwright, whose APIs mostly agree.

import { expect, expectSoon } from "./expect.mjs";
import { check, checkFormat, next } from "./support.mjs";

/**
 * @typedef {object} Frame What both clients offer on a frame.
 * @property {(expression: string) => Promise<unknown>} evaluate
 * @property {(selector: string) => Promise<void>} click
 *
 * @typedef {object} PageOnly What both clients offer on a page besides.
 * @property {(url: string) => Promise<{status(): number} | null>} goto
 * @property {() => Promise<unknown>} reload
 * @property {() => Promise<unknown>} goBack
 * @property {() => Promise<unknown>} goForward
 * @property {() => Promise<unknown>} waitForNavigation
 * @property {() => Promise<string>} title
 * @property {() => Promise<string>} content
 * @property {(selector: string) => Promise<unknown[]>} $$
 * @property {(selector: string) => Promise<unknown>} waitForSelector
 * @property {(selector: string) => Promise<void>} hover
 * @property {{type(text: string): Promise<void>, press(key: "Backspace"): Promise<void>}} keyboard
 * @property {(name: string, callback: (a: number, b: number) => number) => Promise<unknown>} exposeFunction
 * @property {() => Frame[]} frames
 * @property {(name: any, listener: (event: any) => void) => unknown} once
 * @property {() => Promise<void>} bringToFront
 * @property {() => Promise<Uint8Array>} screenshot
 * @property {() => Promise<Uint8Array>} pdf
 * @property {() => Promise<void>} close
 *
 * @typedef {Frame & PageOnly} Page
 */

/**
 * @template {Page} P
 * @typedef {object} Context
 * @property {() => Promise<P>} newPage
 * @property {(cookie: {name: string, value: string, domain: string, path: string}) => Promise<void>} setCookie
 * @property {() => Promise<{name: string}[]>} cookies
 * @property {() => Promise<void>} close
 */

/**
 * @template {Page} P
 * @typedef {object} Browser A connected client, behind one name for each thing that the two spell differently.
 * @property {() => Promise<P>} newPage
 * @property {() => Promise<Context<P>>} newContext
 * @property {(page: P, size: {width: number, height: number}) => Promise<void>} setViewport
 * @property {(page: P) => Promise<void>} preferDark
 * @property {(page: P, selector: string, value: string) => Promise<string[]>} select
 * @property {(page: P, url: string, body: string) => Promise<() => Promise<void>>} intercept Returns its undoing.
 * @property {() => Promise<void>} disconnect
 */

/**
 * @template {Page} P
 * @param {(endpoint: string) => Promise<Browser<P>>} connect
 * @param {import("./support.mjs").Run} run
 */
export async function visitPage(connect, { endpoint, origin, step }) {
  await step("connect");
  const browser = await connect(endpoint);
  await step("new_page");
  const page = await browser.newPage();
  await step("goto");
  // The response is left to the tour: a server needs no Network domain to get a client this far.
  await page.goto(`${origin}/`);
  await step("evaluate");
  await expect(page, "document.title", "debugspec");
  await step("click");
  await page.click("#button");
  await expectSoon(page, "window.clicks", 1);
  await step("screenshot");
  checkFormat("PNG", await page.screenshot());
  await step("close");
  await page.close();
  await browser.disconnect();
}

/**
 * @template {Page} P
 * @param {(endpoint: string) => Promise<Browser<P>>} connect
 * @param {import("./support.mjs").Run} run
 */
export async function takeTour(connect, run) {
  const { endpoint, origin, step } = run;
  await step("connect");
  const browser = await connect(endpoint);
  await step("new_context");
  const context = await browser.newContext();
  await step("new_page");
  const page = await context.newPage();
  await step("goto");
  await open(page, `${origin}/form.html`);
  await expect(page, "document.title", "Form");

  await emulate(browser, page, run);
  await fillForm(browser, page, run);
  await keepState(context, page, run);
  await hearFromPage(page, run);
  await intercept(browser, page, run);
  await travel(page, run);
  await openSecondPage(context, page, run);

  await step("screenshot");
  checkFormat("PNG", await page.screenshot());
  await step("pdf");
  checkFormat("PDF", await page.pdf());
  await step("failing_navigation");
  const outcome = await page.goto(`${origin}/drop`).then(() => "it loaded", String);
  check(`whether the navigation failed (${outcome})`, outcome.includes("net::"), true);
  await step("close_page");
  await page.close();
  await step("close");
  await context.close();
  await browser.disconnect();
}

/**
 * @template {Page} P
 * @param {Browser<P>} browser
 * @param {P} page
 * @param {import("./support.mjs").Run} run
 */
async function emulate(browser, page, { step }) {
  await step("viewport");
  await browser.setViewport(page, { width: 900, height: 700 });
  await expectSoon(page, "innerWidth + 'x' + innerHeight", "900x700");
  await step("media");
  await browser.preferDark(page);
  await expectSoon(page, "matchMedia('(prefers-color-scheme: dark)').matches", true);
}

/**
 * @template {Page} P
 * @param {Browser<P>} browser
 * @param {P} page
 * @param {import("./support.mjs").Run} run
 */
async function fillForm(browser, page, { step }) {
  await step("content");
  check("the title", await page.title(), "Form");
  check("whether the markup has the list", (await page.content()).includes("<li>two</li>"), true);
  await step("selectors");
  await page.waitForSelector("#name");
  check("the number of list items", (await page.$$("li")).length, 3);
  await step("hover");
  await page.hover("#hover");
  await expectSoon(page, "window.hovered", true);
  await step("type");
  await page.click("#name");
  await page.keyboard.type("Zoë!");
  await expectSoon(page, "document.getElementById('name').value", "Zoë!");
  await step("press");
  await page.keyboard.press("Backspace");
  await expectSoon(page, "document.getElementById('name').value", "Zoë");
  await step("checkbox");
  await page.click("#agree");
  await expectSoon(page, "document.getElementById('agree').checked", true);
  await step("select");
  check("the selection", await browser.select(page, "#size", "large"), ["large"]);
}

/**
 * @template {Page} P
 * @param {Context<P>} context
 * @param {P} page
 * @param {import("./support.mjs").Run} run
 */
async function keepState(context, page, { origin, step }) {
  // Only names are asserted, because a recording redacts the values.
  await step("set_cookie");
  await context.setCookie({ name: "from_client", value: "1", domain: new URL(origin).hostname, path: "/" });
  await expectSoon(page, "document.cookie.includes('from_client=')", true);
  await step("get_cookies");
  await expect(page, "(document.cookie = 'from_page=2', document.cookie.includes('from_page='))", true);
  check("the cookies", (await context.cookies()).map(({ name }) => name).sort(), ["from_client", "from_page"]);
  await step("storage");
  await expect(page, "(localStorage.setItem('drink', 'tea'), localStorage.length)", 1);
  await step("reload");
  await page.reload();
  await expect(page, "window.hovered + ' ' + localStorage.getItem('drink')", "false tea");
}

/**
 * @param {Page} page
 * @param {import("./support.mjs").Run} run
 */
async function hearFromPage(page, { step }) {
  await step("console");
  const message = next(page, "console");
  await expect(page, "(console.log('hello', 42), true)", true);
  check("the console message", (await message).text(), "hello 42");
  await step("page_error");
  const error = next(page, "pageerror");
  await expect(page, "new Promise((resolve) => setTimeout(() => { resolve(true); throw new Error('planned'); }))", true);
  check("whether the page's error was reported", (await error).message.includes("planned"), true);
  await step("dialog");
  const answered = next(page, "dialog").then((dialog) => dialog.accept("Ada"));
  await Promise.all([expect(page, "prompt('Name?')", "Ada"), answered]);
  await step("expose_function");
  await page.exposeFunction("add", (a, b) => a + b);
  check("the exposed function's result", await page.evaluate("window.add(2, 3)"), 5);
}

/**
 * @template {Page} P
 * @param {Browser<P>} browser
 * @param {P} page
 * @param {import("./support.mjs").Run} run
 */
async function intercept(browser, page, { origin, step }) {
  await step("intercept");
  const stop = await browser.intercept(page, `${origin}/invented`, "from the client");
  await expect(page, "fetch('/invented').then((response) => response.text())", "from the client");
  await step("stop_intercepting");
  await stop();
  await expect(page, "fetch('/invented').then((response) => response.status)", 404);
}

/**
 * @param {Page} page
 * @param {import("./support.mjs").Run} run
 */
async function travel(page, { origin, step }) {
  await step("follow_link");
  await Promise.all([page.waitForNavigation(), page.click("#next")]);
  await expect(page, "document.title", "Second");
  await step("back");
  await page.goBack();
  await expect(page, "document.title", "Form");
  await step("forward");
  await page.goForward();
  await expect(page, "document.title", "Second");
  await step("iframe");
  await open(page, `${origin}/frames.html`);
  check("the number of frames", page.frames().length, 2);
  const child = page.frames()[1];
  await expect(child, "document.title", "debugspec");
  await step("iframe_click");
  await child.click("#button");
  await expectSoon(child, "window.clicks", 1);
}

/**
 * @template {Page} P
 * @param {Context<P>} context
 * @param {P} first
 * @param {import("./support.mjs").Run} run
 */
async function openSecondPage(context, first, { origin, step }) {
  await step("second_page");
  const second = await context.newPage();
  await open(second, `${origin}/second.html`);
  await expect(second, "document.title + ' ' + localStorage.getItem('drink')", "Second tea");
  await step("close_second_page");
  await second.close();
  await first.bringToFront();
  await expect(first, "document.title", "Frames");
}

/**
 * @param {Page} page
 * @param {string} url
 */
async function open(page, url) {
  check(`the status of ${url}`, (await page.goto(url))?.status(), 200);
}
