// What every scenario is given, and how it checks its own results.

import { inspect, isDeepStrictEqual } from "node:util";

/**
 * @typedef {object} Run
 * @property {string} endpoint The server's address: http:// if it has discovery, otherwise ws://.
 * @property {string} socket The ws:// address that discovery leads to.
 * @property {string} executable What to launch, in a scenario whose subject is `launch`.
 * @property {string} tmp A folder that is removed afterwards.
 * @property {string} origin The fixture site, with no trailing slash.
 * @property {string} program How the URL of the program to debug ends.
 * @property {(name: string) => Promise<void>} step Starts the next step.
 */

/**
 * Marks an expression as the scenario's own. A bundled recording keeps it, and a replay asserts its value, which must
 * be a string, number or boolean that is the same on every correct server. It may depend on protocol commands and on
 * other asserted expressions, but not on a script that a client injects: those do not run in a replay.
 *
 * @param {string} expression
 */
export function asserted(expression) {
  return `/*assert*/ ${expression}`;
}

/**
 * An expression for the value of `expression` once that equals `expected`, or after five seconds if it never does.
 * A replay sends the next command sooner than a client would, so it has to wait for an effect inside the page.
 *
 * @param {string} expression
 * @param {string | number | boolean} expected
 */
export function eventually(expression, expected) {
  return (
    "new Promise((resolve) => { const end = Date.now() + 5000; const poll = () => { " +
    `const value = ${expression}; ` +
    `if (value === ${JSON.stringify(expected)} || Date.now() > end) resolve(value); else setTimeout(poll, 10); ` +
    "}; poll(); })"
  );
}

/**
 * @param {string} what
 * @param {unknown} actual
 * @param {unknown} expected
 */
export function check(what, actual, expected) {
  if (!isDeepStrictEqual(actual, expected)) {
    throw new Error(`${what}: expected ${inspect(expected)}, got ${inspect(actual)}`);
  }
}

/**
 * @param {string} what
 * @param {unknown} actual
 * @param {string} part
 */
export function checkHas(what, actual, part) {
  if (!String(actual).includes(part)) {
    throw new Error(`${what}: expected ${inspect(part)} in ${inspect(actual)}`);
  }
}

/**
 * The width and the height.
 *
 * @param {Uint8Array} bytes
 */
export function pngSize(bytes) {
  checkFormat("PNG", bytes);
  return [16, 20].map((offset) => Buffer.from(bytes).readUInt32BE(offset));
}

/**
 * @param {"PNG" | "PDF"} format Both have their name at the second byte.
 * @param {Uint8Array} bytes
 */
export function checkFormat(format, bytes) {
  check("the file's signature", Buffer.from(bytes.subarray(1, 4)).toString("latin1"), format);
}

/**
 * The next event of a name.
 *
 * @param {{once(name: any, listener: (event: any) => void): unknown}} emitter
 * @param {string} name
 * @returns {Promise<any>}
 */
export function next(emitter, name) {
  return new Promise((resolve) => emitter.once(name, resolve));
}
