// The scenarios of chrome-remote-interface, which sends only what its user writes: these follow its usual recipes.

import CDP from "chrome-remote-interface";
import { drive } from "../shared/drive.mjs";
import { debugEngine, expectValue } from "../shared/session.mjs";
import { checkFormat, eventually, next } from "../shared/support.mjs";
import { USES } from "./features.mjs";

/**
 * @param {(session: import("../shared/session.mjs").Session, run: import("../shared/support.mjs").Run) => Promise<void>} use
 * @param {import("../shared/support.mjs").Run} run
 */
async function inPage(use, run) {
  const { endpoint, origin, step } = run;
  await step("connect");
  const client = await connect(endpoint, async (address) => (await CDP.Version(address)).webSocketDebuggerUrl);

  await step("new_page");
  const { targetId } = await client.Target.createTarget({ url: "about:blank" });
  const { sessionId } = await client.Target.attachToTarget({ targetId, flatten: true });
  /** @type {import("../shared/session.mjs").Session} */
  const session = {
    send: (method, params) => client.send(method, params, sessionId),
    on: (name, listener) => client.on(`${name}.${sessionId}`, listener),
    once: (name, listener) => client.once(`${name}.${sessionId}`, listener),
  };
  await Promise.all(["Page", "Network", "Runtime"].map((domain) => session.send(`${domain}.enable`)));

  await step("goto");
  await Promise.all([next(session, "Page.loadEventFired"), session.send("Page.navigate", { url: `${origin}/` })]);

  await use(session, run);

  await step("close");
  await client.Target.closeTarget({ targetId });
  await client.close();
}

/**
 * @param {import("../shared/session.mjs").Session} session
 * @param {import("../shared/support.mjs").Run} run
 */
async function visit(session, { step }) {
  await step("evaluate");
  await expectValue(session, "document.title", "debugspec");

  await step("click");
  for (const type of ["mousePressed", "mouseReleased"]) {
    await session.send("Input.dispatchMouseEvent", { type, x: 200, y: 200, button: "left", clickCount: 1 });
  }
  await expectValue(session, eventually("window.clicks", 1), 1);

  await step("screenshot");
  checkFormat("PNG", Buffer.from((await session.send("Page.captureScreenshot")).data, "base64"));
}

/** @param {import("../shared/support.mjs").Run} run */
async function engine(run) {
  await run.step("connect");
  const client = await connect(run.endpoint, async () => undefined);
  await debugEngine(client, run);
  await run.step("close");
  await client.close();
}

/**
 * @param {string} endpoint
 * @param {(address: {host: string, port: number}) => Promise<string | undefined>} discover
 *   Finds the socket to use, or leaves the choice to the client.
 */
async function connect(endpoint, discover) {
  const { protocol, hostname, port } = new URL(endpoint);
  const address = { host: hostname, port: Number(port) };
  const target = protocol === "ws:" ? endpoint : await discover(address);
  // Without discovery there is no /json/protocol either, so the client has to use its own copy.
  const client = await CDP({ ...address, target, local: protocol === "ws:" });
  return /** @type {typeof client & import("node:events").EventEmitter} */ (client);
}

const features = Object.entries(USES).map(([name, use]) => [
  name,
  inPage.bind(null, (session, run) => run.step("use").then(() => use(session))),
]);
await drive({ page: inPage.bind(null, visit), engine, ...Object.fromEntries(features) });
