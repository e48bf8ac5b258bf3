// Playwright's scenarios.

import { chromium } from "playwright-core";
import { takeTour, visitPage } from "./browser.js";
import { debugEngine } from "./session.js";

/** @param {import("./support.js").Run} run */
export const page = (run) => visitPage(connectToBrowser, run);

/** @param {import("./support.js").Run} run */
export const tour = (run) => takeTour(connectToBrowser, run);

/** @param {import("./support.js").Run} run */
export async function engine(run) {
  await run.step("connect");
  const browser = await chromium.connectOverCDP(run.endpoint);
  await run.step("session");
  // Playwright detaches from every target that is not a page, so the browser's session is its only way to an engine.
  const session = await browser.newBrowserCDPSession();
  await debugEngine(session, run);
  await run.step("close");
  await session.detach();
  await browser.close();
}

/**
 * @param {string} endpoint
 * @returns {Promise<import("./browser.js").Browser<import("playwright-core").Page>>}
 */
async function connectToBrowser(endpoint) {
  const browser = await chromium.connectOverCDP(endpoint);
  return {
    newPage: () => browser.newPage(),
    async newContext() {
      const context = await browser.newContext();
      return {
        newPage: () => context.newPage(),
        setCookie: (cookie) => context.addCookies([cookie]),
        cookies: () => context.cookies(),
        close: () => context.close(),
      };
    },
    setViewport: (page, size) => page.setViewportSize(size),
    preferDark: (page) => page.emulateMedia({ colorScheme: "dark" }),
    select: (page, selector, value) => page.selectOption(selector, value),
    async intercept(page, url, body) {
      await page.route(url, (route) => route.fulfill({ body }));
      return () => page.unroute(url);
    },
    // On a browser that Playwright did not launch, this only disconnects.
    disconnect: () => browser.close(),
  };
}
