// What people write with chrome-remote-interface, once it has a session on a page.

import { expectValue } from "../shared/session.mjs";
import { asserted, check, checkFormat, checkHas, next } from "../shared/support.mjs";

/** @typedef {import("../shared/session.mjs").Session} Session */

const FETCH = "fetch('/cases/text').then((response) => response.text())";

/** @type {Record<string, (session: Session) => Promise<void>>} */
export const USES = {
  async dom(session) {
    const { root } = await session.send("DOM.getDocument");
    const { nodeId } = await session.send("DOM.querySelector", { nodeId: root.nodeId, selector: "#button" });
    checkHas("the markup", (await session.send("DOM.getOuterHTML", { nodeId })).outerHTML, ">Click</button>");
  },
  async console(session) {
    const logged = next(session, "Runtime.consoleAPICalled");
    await expectValue(session, "(console.log('tea'), true)", true);
    check("the message", (await logged).args[0].value, "tea");
  },
  async response_body(session) {
    const [{ requestId }] = await Promise.all([
      next(session, "Network.loadingFinished"),
      expectValue(session, `${FETCH}.then((text) => text.slice(0, 2))`, "gr"),
    ]);
    checkHas("the body", (await session.send("Network.getResponseBody", { requestId })).body, "Tee");
  },
  async intercept(session) {
    await session.send("Fetch.enable", { patterns: [{ urlPattern: "*/text" }] });
    const answered = next(session, "Fetch.requestPaused").then(({ requestId }) =>
      session.send("Fetch.fulfillRequest", { requestId, responseCode: 200, body: btoa("milk") }),
    );
    await Promise.all([answered, expectValue(session, FETCH, "milk")]);
  },
  async init_script(session) {
    await session.send("Page.addScriptToEvaluateOnNewDocument", { source: asserted("window.early = 'tea'") });
    await Promise.all([next(session, "Page.loadEventFired"), session.send("Page.reload")]);
    await expectValue(session, "window.early", "tea");
  },
  async pdf(session) {
    checkFormat("PDF", Buffer.from((await session.send("Page.printToPDF")).data, "base64"));
  },
};
