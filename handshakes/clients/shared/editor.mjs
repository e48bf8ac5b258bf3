// The scenarios that every editor is taken through. replay/src/dap/expectations.rs makes the same checks in a replay.

import { accessSync, constants } from "node:fs";
import { delimiter, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { drive } from "./drive.mjs";

/**
 * @typedef {object} Marker
 * @property {number} line
 * @property {[string, string][]} values
 *
 * @typedef {object} Session
 * @property {string} program The debuggee's path.
 * @property {number} port On 127.0.0.1.
 * @property {string} tmp
 * @property {"launch" | "attach"} request The recorder adds its arguments.
 * @property {Record<string, Marker>} markers
 * @property {string} condition Holds in the round of the loop that its marker names.
 * @property {string} logMessage Logs `round<VALUE>` in each round.
 *
 * @typedef {"over" | "in" | "out" | "continue" | "pause" | "caller" | "restart" | "stop"} Action
 *
 * @typedef {object} Editor An editor that shows the program.
 * @property {(line: number, options: {condition?: string, logMessage?: string}) => Promise<unknown>} addBreakpoint
 * @property {() => Promise<unknown>} start
 * @property {(action: Action) => Promise<unknown>} act
 * @property {() => Promise<string | null | undefined>} position `LINE:COLUMN` of the frame that it shows as stopped.
 *   The line is 0 if it tells of a stop and does not show where.
 * @property {() => Promise<string[]>} locals Those that it shows now, each as `name = value`.
 * @property {(expression: string) => Promise<string | null>} evaluate Null if its console may take commands.
 * @property {() => Promise<unknown>} catchExceptions Turns all the adapter's filters on.
 * @property {() => Promise<string>} output
 * @property {() => Promise<boolean>} isOver Whether a session has begun and ended.
 */

const REDRAW_MILLIS = 1000;

/** @type {Record<string, (user: User) => Promise<void>>} */
const SCENARIOS = {
  async debug(user) {
    await user.step("evaluate");
    const [name, value] = user.marker("stop").values[0];
    const result = await user.editor.evaluate(name);
    if (result !== null && !shows(result, value)) throw new Error(`${name} is shown as ${result}, expected ${value}`);
    await user.go("step_over", "over", "next");
    if (user.marker("next").values.length > 0) await user.seesLocal("next");
    await user.go("step_in", "in");
    await user.go("step_out", "out");
    await user.step("finish");
    await user.editor.act("continue");
    // A host that was attached to may outlive the program.
    if (user.session.request === "launch") await until(() => user.editor.isOver());
  },
  async call_stack(user) {
    await user.editor.addBreakpoint(user.marker("inside").line, {});
    await user.go("callee", "continue", "inside");
    await user.go("caller", "caller", "stop");
    await user.seesLocal("stop");
  },
  async condition(user) {
    await user.editor.addBreakpoint(user.marker("loop").line, { condition: user.session.condition });
    await user.go("condition", "continue", "loop");
    await user.seesLocal("loop");
  },
  async log_point(user) {
    await user.editor.addBreakpoint(user.marker("loop").line, { logMessage: user.session.logMessage });
    await user.editor.addBreakpoint(user.marker("print").line, {});
    await user.go("log_point", "continue", "print");
    const value = user.marker("loop").values[0][1];
    const rounds = async () => [...(await user.editor.output()).matchAll(/round<([^>]*)>/g)];
    await until(async () => (await rounds()).some((round) => shows(round[1], value)));
  },
  async exception(user) {
    await user.editor.catchExceptions();
    await user.go("exception", "continue");
  },
  async pause(user) {
    await user.step("run");
    await user.editor.act("continue");
    await until(async () => !(await user.editor.position()));
    // The program has to come to its endless loop, and no event tells of that.
    await sleep(500);
    await user.go("pause", "pause");
  },
  async restart(user) {
    await user.go("step_over", "over", "next");
    await user.step("restart");
    await user.editor.act("restart");
    await user.seesFirstStop();
  },
  async stop(user) {
    await user.step("stop");
    await user.editor.act("stop");
    await until(() => user.editor.isOver());
  },
};

/** @param {(session: Session) => Promise<Editor>} open */
export async function driveEditor(open) {
  /** @param {(user: User) => Promise<void>} scenario */
  const opened = (scenario) => async (/** @type {import("./support.mjs").Run} */ { program, tmp, step }) => {
    const session = { program, tmp, port: Number(process.env.DEBUGSPEC_PORT), ...JSON.parse(process.env.DEBUGSPEC_SESSION ?? "") };
    const user = new User(await open(session), session, step);
    await user.editor.addBreakpoint(user.marker("stop").line, {});
    await step("breakpoint");
    await user.editor.start();
    await user.seesFirstStop();
    await scenario(user);
  };
  await drive(Object.fromEntries(Object.entries(SCENARIOS).map(([name, scenario]) => [name, opened(scenario)])));
}

class User {
  last = "";

  /**
   * @param {Editor} editor
   * @param {Session} session
   * @param {(name: string) => Promise<void>} step
   */
  constructor(editor, session, step) {
    this.editor = editor;
    this.session = session;
    this.step = step;
  }

  /** @param {string} name */
  marker(name) {
    return this.session.markers[name];
  }

  /**
   * @param {string} step
   * @param {Action} action
   * @param {string} [mark] Where the program has to stop, if that is the same with any adapter.
   */
  async go(step, action, mark) {
    await this.step(step);
    await this.editor.act(action);
    // Emacs tells of a stop before it shows where, and that must not count as two stops.
    const line = await this.nextStop(mark !== undefined || action === "in" || action === "out");
    if (!mark || line === this.marker(mark).line) return;
    // While VS Code redraws a stack, it can show another frame as the selected one.
    await sleep(REDRAW_MILLIS);
    this.last = (await this.editor.position()) ?? "";
    if (parseInt(this.last) !== this.marker(mark).line) throw new Error(`it shows line ${line}, not that of \`${mark}\``);
  }

  async seesFirstStop() {
    const isThere = (/** @type {number} */ line) => line === 0 || line === this.marker("stop").line;
    // Some adapters stop where the program starts.
    if (!isThere(await this.nextStop(false))) {
      await this.editor.act("continue");
      const line = await this.nextStop(false);
      if (!isThere(line)) throw new Error(`it shows line ${line}, not that of \`stop\``);
    }
    await this.seesLocal("stop");
  }

  /** @param {string} mark */
  async seesLocal(mark) {
    const [name, value] = this.marker(mark).values[0];
    const isIt = (/** @type {string} */ row) => shows(row.split(" = ")[0], name) && shows(row.slice(row.indexOf(" = ")), value);
    await until(async () => (await this.editor.locals()).some(isIt));
  }

  /** @param {boolean} needsLine */
  async nextStop(needsLine) {
    this.last = await until(async () => {
      if (await this.editor.isOver()) throw new Error("the session ended, and the program should have stopped");
      const position = await this.editor.position();
      return position !== this.last && !(needsLine && position?.startsWith("0:")) && position;
    });
    return parseInt(this.last);
  }
}

/**
 * The first result of `look` that is not falsy. An editor has no event for having drawn something, and the recorder
 * keeps the deadline.
 *
 * @template T
 * @param {() => T | Promise<T>} look
 * @returns {Promise<NonNullable<Exclude<T, false | "">>>}
 */
export async function until(look) {
  for (let pause = 10; ; pause = Math.min(pause * 1.5, 300)) {
    const seen = await look();
    if (seen) return /** @type {NonNullable<Exclude<T, false | "">>} */ (seen);
    await sleep(pause);
  }
}

/**
 * Tells the recorder that this editor cannot be tried here. The recorder then ends the driver.
 *
 * @param {string} reason
 * @returns {Promise<never>}
 */
export function giveUp(reason) {
  console.log(JSON.stringify({ unsupported: reason }));
  return new Promise(() => {});
}

/**
 * The path of the first of these programs that is on PATH.
 *
 * @param {string[]} names
 */
export async function installed(...names) {
  const paths = names.flatMap((name) => (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, name)));
  const isProgram = (/** @type {string} */ path) => {
    try {
      accessSync(path, constants.X_OK);
      return true;
    } catch {
      return false;
    }
  };
  return paths.find(isProgram) ?? giveUp(`${names[0]} is not on PATH`);
}

/**
 * Whether `wanted` stands in `shown` as a whole word.
 *
 * @param {string} shown
 * @param {string} wanted
 */
function shows(shown, wanted) {
  const parts = shown.split(wanted);
  return parts.slice(1).some((after, index) => !/^[\p{L}\d]/u.test(after) && !/[\p{L}\d]$/u.test(parts[index]));
}
