// Playwright's scenarios.

import { chromium } from "playwright-core";
import { takeTour, visitPage } from "../shared/browser.mjs";
import { drive } from "../shared/drive.mjs";
import { debugEngine } from "../shared/session.mjs";
import { features } from "./features.mjs";

/** @param {import("../shared/support.mjs").Run} run */
const page = (run) => visitPage(connectToBrowser, run);

/** @param {import("../shared/support.mjs").Run} run */
const tour = (run) => takeTour(connectToBrowser, run);

/** @param {import("../shared/support.mjs").Run} run */
const launch = (run) => visitPage(async () => adapt(await chromium.launch({ executablePath: run.executable })), run);

/** @param {import("../shared/support.mjs").Run} run */
async function engine(run) {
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

/** @param {string} endpoint */
async function connectToBrowser(endpoint) {
  return adapt(await chromium.connectOverCDP(endpoint));
}

/**
 * @param {import("playwright-core").Browser} browser
 * @returns {import("../shared/browser.mjs").Browser<import("playwright-core").Page>}
 */
function adapt(browser) {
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

await drive({ page, tour, engine, launch, ...features });
