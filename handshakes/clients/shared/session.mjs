// The scenario `engine`, written once for every client: each hands over a raw session on a server that has no pages.

import { asserted, check, next } from "./support.mjs";

/**
 * @typedef {object} Session
 * @property {(method: any, params?: any) => Promise<any>} send
 * @property {(name: any, listener: (event: any) => void) => unknown} on
 * @property {(name: any, listener: (event: any) => void) => unknown} once
 */

/**
 * Evaluates an asserted expression, and checks its value.
 *
 * @param {Session} session
 * @param {string} expression
 * @param {string | number | boolean} expected
 */
export async function expectValue(session, expression, expected) {
  const params = { expression: asserted(expression), returnByValue: true, awaitPromise: true };
  check(expression, (await session.send("Runtime.evaluate", params)).result.value, expected);
}

/**
 * Debugs `checkout` in fixtures/programs/debuggee.js, which is already running.
 *
 * @param {Session} session
 * @param {import("./support.mjs").Run} run
 */
export async function debugEngine(session, { program, step }) {
  await step("evaluate");
  await session.send("Runtime.enable");
  await expectValue(session, "debuggee.sumTo(4)", 10);

  await step("source");
  const parsed = new Promise((resolve) => {
    session.on("Debugger.scriptParsed", (script) => script.url.endsWith(program) && resolve(script));
  });
  await session.send("Debugger.enable");
  const { scriptId, url } = await parsed;
  /** @type {{scriptSource: string}} */
  const { scriptSource } = await session.send("Debugger.getScriptSource", { scriptId });
  const lineNumber = scriptSource.split("\n").findIndex((line) => line.includes("const subtotal ="));
  check("whether the source has the line to stop at", lineNumber >= 0, true);

  await step("breakpoint");
  const { breakpointId } = await session.send("Debugger.setBreakpointByUrl", { url, lineNumber });

  await step("pause");
  const stop = next(session, "Debugger.paused");
  const call = expectValue(session, "debuggee.checkout(2)", 7);
  const paused = await Promise.race([stop, call]);
  check("the breakpoints hit", paused?.hitBreakpoints, [breakpointId]);
  const [frame] = paused.callFrames;
  check("the place of the pause", [frame.functionName, frame.location.lineNumber], ["checkout", lineNumber]);

  await step("scopes");
  const { objectId } = frame.scopeChain[0].object;
  /** @type {{result: {name: string, value?: {value?: unknown}}[]}} */
  const locals = await session.send("Runtime.getProperties", { objectId, ownProperties: true });
  check("the local `quantity`", locals.result.find(({ name }) => name === "quantity")?.value?.value, 2);

  await step("step");
  const [stepped] = await Promise.all([next(session, "Debugger.paused"), session.send("Debugger.stepOver")]);
  const [{ callFrameId, location }] = stepped.callFrames;
  check("the line after the step", location.lineNumber, lineNumber + 1);

  await step("evaluate_on_frame");
  const onFrame = await session.send("Debugger.evaluateOnCallFrame", { callFrameId, expression: asserted("subtotal") });
  check("subtotal", onFrame.result.value, 6);

  await step("resume");
  await session.send("Debugger.removeBreakpoint", { breakpointId });
  await Promise.all([session.send("Debugger.resume"), call]);
}
