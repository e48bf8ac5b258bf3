// Puppeteer's scenarios.

import { takeTour, visitPage } from "../shared/browser.mjs";
import { drive } from "../shared/drive.mjs";
import { debugEngine } from "../shared/session.mjs";
import { connect, features } from "./features.mjs";

/** @param {import("../shared/support.mjs").Run} run */
const page = (run) => visitPage(connectToBrowser, run);

/** @param {import("../shared/support.mjs").Run} run */
const tour = (run) => takeTour(connectToBrowser, run);

/** @param {import("../shared/support.mjs").Run} run */
async function engine(run) {
  await run.step("connect");
  const browser = await connect(run.endpoint);
  await run.step("session");
  // Puppeteer has no type of its own for an engine.
  const target = await browser.waitForTarget((candidate) => candidate.type() === "other");
  const session = await target.createCDPSession();
  await debugEngine(session, run);
  await run.step("close");
  await session.detach();
  await browser.disconnect();
}

/**
 * @param {string} endpoint
 * @returns {Promise<import("../shared/browser.mjs").Browser<import("puppeteer-core").Page>>}
 */
async function connectToBrowser(endpoint) {
  const browser = await connect(endpoint);
  return {
    newPage: () => browser.newPage(),
    async newContext() {
      const context = await browser.createBrowserContext();
      return {
        newPage: () => context.newPage(),
        setCookie: (cookie) => context.setCookie(cookie),
        cookies: () => context.cookies(),
        close: () => context.close(),
      };
    },
    setViewport: (page, size) => page.setViewport(size),
    preferDark: (page) => page.emulateMediaFeatures([{ name: "prefers-color-scheme", value: "dark" }]),
    select: (page, selector, value) => page.select(selector, value),
    async intercept(page, url, body) {
      await page.setRequestInterception(true);
      page.on("request", (request) => (request.url() === url ? request.respond({ body }) : request.continue()));
      return () => page.off("request").setRequestInterception(false);
    },
    disconnect: () => browser.disconnect(),
  };
}

await drive({ page, tour, engine, ...features });
