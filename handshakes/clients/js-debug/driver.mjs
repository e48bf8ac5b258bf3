// The scenarios of js-debug, the debugger of VS Code, as a client of an engine.

import { EventEmitter } from "node:events";
import { drive, unsupported } from "../shared/drive.mjs";
import { asserted, check, checkHas, next } from "../shared/support.mjs";
import { attach, startAdapter } from "./adapter.mjs";

/**
 * @typedef {object} Editor
 * @property {import("./adapter.mjs").Session} session
 * @property {number} threadId
 * @property {(ending: string) => Promise<any>} source Waits for the source whose path ends so.
 * @property {string} program
 */

const BREAK_AT = "const subtotal =";
const TYPESCRIPT = "type Cups = number;\n\nfunction brew(cups: Cups) {\n  return cups * 2;\n}\n";
const MAP = { version: 3, sources: ["brew.ts"], sourcesContent: [TYPESCRIPT], names: [], mappings: "AAEA;EACE;AACF" };
const COMPILED = `function brew(cups) {\n  return cups * 2;\n}\nglobalThis.brew = brew;
//# sourceURL=brew.js\n//# sourceMappingURL=data:application/json;base64,${btoa(JSON.stringify(MAP))}`;

/**
 * @param {Editor} editor
 * @param {string} expression
 */
const evaluate = async ({ session }, expression) =>
  (await session.ask("evaluate", { expression: asserted(expression), context: "repl" })).result;

/**
 * Does something, and gives the frame at which the program then stops.
 *
 * @param {Editor} editor
 * @param {() => Promise<unknown>} action
 */
async function stopAfter({ session, threadId }, action) {
  const stopped = next(session, "stopped");
  await Promise.race([stopped, action().then(() => stopped)]);
  return (await session.ask("stackTrace", { threadId, levels: 1 })).stackFrames[0];
}

/**
 * @param {Editor} editor
 * @param {string} file
 * @param {string} code That of the line to stop at.
 * @param {string} call
 */
async function stopAt(editor, file, code, call) {
  const source = await editor.source(file);
  /** @type {{content: string}} */
  const { content } = await editor.session.ask("source", { source, sourceReference: source.sourceReference });
  const line = content.split("\n").findIndex((text) => text.includes(code)) + 1;
  // VS Code asks for the places in a line as soon as that has a breakpoint.
  await editor.session.ask("setBreakpoints", { source, breakpoints: [{ line }] });
  await editor.session.ask("breakpointLocations", { source, line });
  const frame = await stopAfter(editor, () => evaluate(editor, call));
  check("the place of the stop", [frame.source.path.endsWith(file), frame.line], [true, line]);
  return frame;
}

/** @param {Editor} editor */
const stopInCheckout = (editor) => stopAt(editor, editor.program, BREAK_AT, "debuggee.checkout(2)");

/** @param {Editor} editor */
const resume = ({ session, threadId }) => session.ask("continue", { threadId });

/** @type {Record<string, (editor: Editor) => Promise<unknown>>} */
const USES = {
  debug: (editor) => stopInCheckout(editor).then(() => resume(editor)),
  async console(editor) {
    check("the result", await evaluate(editor, "debuggee.sumTo(4)"), "10");
    const logged = new Promise((resolve) => editor.session.on("output", (it) => /^cups/.test(it.output) && resolve(it.output)));
    await evaluate(editor, "console.log('cups', 2)");
    checkHas("the log", await logged, "2");
  },
  async exceptions(editor) {
    await editor.session.ask("setExceptionBreakpoints", { filters: ["all"] });
    checkHas("the frame", (await stopAfter(editor, () => evaluate(editor, "debuggee.recover()"))).name, "fail");
    checkHas("the exception", (await editor.session.ask("exceptionInfo", { threadId: editor.threadId })).exceptionId, "handled");
    await resume(editor);
  },
  async scopes(editor) {
    const { scopes } = await editor.session.ask("scopes", { frameId: (await stopInCheckout(editor)).id });
    /** @type {{variables: {name: string, value: string}[]}} */
    const { variables } = await editor.session.ask("variables", { variablesReference: scopes[0].variablesReference });
    check("the local `quantity`", variables.find(({ name }) => name === "quantity")?.value, "2");
    await resume(editor);
  },
  async source_map(editor) {
    await evaluate(editor, `(0, eval)(${JSON.stringify(COMPILED)}), 1`);
    await stopAt(editor, "brew.ts", "return cups", "brew(2)");
    await resume(editor);
  },
  async steps(editor) {
    await stopInCheckout(editor);
    for (const [command, name] of [["next", "checkout"], ["stepIn", "addFee"], ["stepOut", "checkout"]]) {
      const frame = await stopAfter(editor, () => editor.session.ask(command, { threadId: editor.threadId }));
      checkHas(`the function after ${command}`, frame.name, name);
    }
    await resume(editor);
  },
};

/**
 * @param {string} name
 * @param {import("../shared/support.mjs").Run} run
 */
async function perform(name, { socket, program, tmp, step }) {
  const port = (await startAdapter()) ?? (await unsupported("there is no `js-debug-adapter` on PATH"));
  await step("connect");
  /** @type {any[]} */
  const sources = [];
  const news = new EventEmitter();
  const attached = await attach(port, socket, tmp, (source) => news.emit("source", sources.push(source)));
  /** @type {Editor["source"]} */
  const source = async (ending) =>
    sources.find(({ path }) => path?.endsWith(ending)) ?? next(news, "source").then(() => source(ending));
  await step(name === "debug" ? "pause" : "use");
  await USES[name]({ ...attached, source, program });
}

await drive(Object.fromEntries(Object.keys(USES).map((name) => [name, perform.bind(null, name)])));
