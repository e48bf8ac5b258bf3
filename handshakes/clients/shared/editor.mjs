// The debugging session that both editors are taken through, and the command line of their drivers.

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";

const USAGE = `usage: node driver.mjs --program FILE --line N --evaluate EXPRESSION
         [--request launch|attach] [--arguments JSON] [--screenshot FILE] (--port N | -- ADAPTER COMMAND)

The statement after line N must call a function, and the program must end once it is let go.
The arguments of a launch default to {"program": FILE}. The editor comes from PATH.
The screenshot shows the breakpoint, or where the session failed.`;

/** Long enough for VS Code to start on a busy machine. */
export const DEADLINE = 180_000;

/**
 * @typedef {object} Session
 * @property {string} program An absolute path.
 * @property {number} line Where the breakpoint goes.
 * @property {"launch" | "attach"} request
 * @property {Record<string, unknown>} arguments Of that request.
 * @property {number | undefined} port Of an adapter that listens on 127.0.0.1.
 * @property {string[]} command Of an adapter on standard input and output, if there is no port.
 * @property {string} scratch A folder that is removed at the end.
 * @property {(cleanUp: () => unknown) => void} defer Runs at the end, however that comes, latest first.
 *
 * @typedef {object} Editor An editor that shows the program, with the breakpoint set.
 * @property {() => Promise<void>} start
 * @property {() => Promise<string | undefined>} position `LINE:COLUMN` of the stop, once the editor shows one.
 * @property {() => Promise<string[]>} locals The first scope, each variable as `name = value`.
 * @property {(expression: string) => Promise<string>} evaluate
 * @property {(step: "over" | "in" | "out") => Promise<void>} step
 * @property {() => Promise<void>} finish Continues, and waits for the editor to end the session.
 * @property {(file: string) => Promise<void>} screenshot
 */

/**
 * Prints what the editor shows at each stage, one line for each.
 *
 * @param {(session: Session) => Promise<Editor>} open
 */
export async function drive(open) {
  const { expression, screenshot, ...settings } = readCommandLine();
  const scratch = mkdtempSync(join(tmpdir(), "debugspec-editor-"));
  /** @type {(() => unknown)[]} */
  const deferred = [() => rmSync(scratch, { recursive: true, maxRetries: 10 })];
  /** @type {Promise<never>} */
  const interrupted = new Promise((_, reject) => {
    for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => reject(new Error(`ended by ${signal}`)));
  });
  try {
    const opening = open({ ...settings, scratch, defer: (cleanUp) => deferred.unshift(cleanUp) });
    const editor = await Promise.race([opening, interrupted]);
    const capture = async () => screenshot && editor.screenshot(screenshot);
    await Promise.race([debug(editor, expression, capture), interrupted]).catch(async (error) => {
      await capture();
      throw error;
    });
  } catch (error) {
    console.error(`error: ${error instanceof Error ? error.message : error}`);
    process.exitCode = 1;
  }
  for (const cleanUp of deferred) await cleanUp();
  process.exit();
}

/**
 * The first result of `look` that is not falsy. An editor has no event for having drawn something.
 *
 * @template T
 * @param {string} what
 * @param {() => T | Promise<T>} look
 * @returns {Promise<NonNullable<Exclude<T, false | "">>>}
 */
export async function until(what, look) {
  for (const end = Date.now() + DEADLINE; Date.now() < end; await sleep(100)) {
    const seen = await look();
    if (seen) return /** @type {NonNullable<Exclude<T, false | "">>} */ (seen);
  }
  throw new Error(`the editor never showed ${what}`);
}

/**
 * @param {Editor} editor
 * @param {string} expression
 * @param {() => Promise<unknown>} capture
 */
async function debug(editor, expression, capture) {
  let last = "";
  const nextStop = async () => {
    last = await until("a new stop", () => editor.position().then((position) => position !== last && position));
    return `line ${parseInt(last)}`;
  };
  await editor.start();
  console.log(`breakpoint: ${await nextStop()}`);
  console.log(`locals: ${(await editor.locals()).join(", ")}`);
  console.log(`${expression}: ${await editor.evaluate(expression)}`);
  await capture();
  for (const step of /** @type {const} */ (["over", "in", "out"])) {
    await editor.step(step);
    console.log(`step ${step}: ${await nextStop()}`);
  }
  await editor.finish();
  console.log("ended");
}

function readCommandLine() {
  const text = /** @type {const} */ ({ type: "string" });
  const { values, positionals: command } = parseArgs({
    options: { program: text, line: text, evaluate: text, request: text, arguments: text, port: text, screenshot: text },
    allowPositionals: true,
  });
  const { request = "launch", evaluate: expression, screenshot } = values;
  const [line, port] = [Number(values.line), values.port ? Number(values.port) : undefined];
  const hasOneAdapter = Boolean(port) !== command.length > 0;
  if (!values.program || !line || !expression || !hasOneAdapter || (request !== "launch" && request !== "attach")) {
    console.error(USAGE);
    process.exit(2);
  }
  const program = resolve(values.program);
  const given = values.arguments ? JSON.parse(values.arguments) : request === "launch" ? { program } : {};
  const kind = /** @type {Session["request"]} */ (request);
  return { program, line, request: kind, arguments: given, port, command, expression, screenshot };
}
