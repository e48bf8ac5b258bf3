// Calls into a script that runs inside an editor: a line `[name, ...arguments]`, answered by `{value}` or `{error}`.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";

/** @typedef {(name: string, ...values: unknown[]) => Promise<any>} Call */

/**
 * @param {import("node:net").Socket} socket
 * @returns {Call}
 */
export function caller(socket) {
  const answers = createInterface({ input: socket })[Symbol.asyncIterator]();
  return async (...call) => {
    socket.write(`${JSON.stringify(call)}\n`);
    const answer = await answers.next();
    const { value, error } = answer.done ? { value: null, error: "the editor has gone" } : JSON.parse(answer.value);
    if (error) throw new Error(error);
    return value;
  };
}

/**
 * Waits for one connection.
 *
 * @param {string} path Of a Unix socket.
 */
export async function accept(path) {
  const [socket] = await once(createServer().listen(path), "connection");
  return caller(socket);
}

/**
 * Starts an editor whose script connects to the socket in DEBUGSPEC_CONTROL, with a home of its own.
 *
 * @param {string[]} command
 * @param {string} tmp
 */
export function startControlled([program, ...words], tmp) {
  const homes = ["HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"].map((name) => [name, tmp]);
  const env = { ...process.env, ...Object.fromEntries(homes), DEBUGSPEC_CONTROL: join(tmp, "control") };
  const connected = accept(env.DEBUGSPEC_CONTROL);
  spawn(program, words, { env, cwd: tmp, stdio: ["ignore", "ignore", "inherit"] }).on("exit", (status, signal) => {
    throw new Error(`the editor exited (${signal ?? status})`);
  });
  return connected;
}

/**
 * An editor all of whose methods are at the other end.
 *
 * @param {Call} call
 * @returns {import("./editor.mjs").Editor}
 */
export function remoteEditor(call) {
  return {
    addBreakpoint: (line, options) => call("addBreakpoint", line, options),
    start: () => call("start"),
    act: (action) => call("act", action),
    position: () => call("position"),
    locals: () => call("locals"),
    evaluate: (expression) => call("evaluate", expression),
    catchExceptions: () => call("catchExceptions"),
    output: () => call("output"),
    isOver: () => call("isOver"),
  };
}
