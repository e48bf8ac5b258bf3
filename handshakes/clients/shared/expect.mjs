// Checks of what a page holds, for any client whose frames can evaluate an expression.

import { asserted, check, eventually } from "./support.mjs";

/** @typedef {{evaluate(expression: string): Promise<unknown>}} Evaluator */

/**
 * @param {Evaluator} frame
 * @param {string} expression
 * @param {string | number | boolean} expected
 */
export async function expect(frame, expression, expected) {
  check(expression, await frame.evaluate(asserted(expression)), expected);
}

/**
 * @param {Evaluator} frame
 * @param {string} expression
 * @param {string | number | boolean} expected
 */
export async function expectSoon(frame, expression, expected) {
  check(expression, await frame.evaluate(asserted(eventually(expression, expected))), expected);
}

/**
 * For the effect of a script that the client injects. A replay has no such script, so it cannot make this check.
 *
 * @param {Evaluator} frame
 * @param {string} expression
 * @param {string | number | boolean} expected
 */
export async function expectLive(frame, expression, expected) {
  check(expression, await frame.evaluate(eventually(expression, expected)), expected);
}

/**
 * Has the page do something, in a replay too.
 *
 * @param {Evaluator} frame
 * @param {string} expression
 */
export function cause(frame, expression) {
  return expect(frame, `(${expression}, true)`, true);
}
