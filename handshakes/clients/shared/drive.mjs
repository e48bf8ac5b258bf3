// The driver's half of the protocol in docs/writing-a-client.md, for drivers in JavaScript.

import { createInterface } from "node:readline";
import { stripVTControlCharacters } from "node:util";

/**
 * Runs the scenario that the recorder asks for, and reports how it ends.
 *
 * @param {Record<string, (run: import("./support.mjs").Run) => Promise<void>>} scenarios
 */
export async function drive(scenarios) {
  const recorder = createInterface({ input: process.stdin });
  const acknowledgements = recorder[Symbol.asyncIterator]();
  // The recorder ends this process, unless it has been ended itself.
  recorder.on("close", () => process.exit(1));
  // Clients throw from their own event handlers when a server surprises them.
  process.on("uncaughtException", fail);

  /** @param {string} name */
  const step = async (name) => {
    report({ step: name });
    await acknowledgements.next();
  };
  try {
    const scenario = scenarios[given("SCENARIO")];
    if (!scenario) throw new Error(`the driver has no scenario ${given("SCENARIO")}`);
    const [endpoint, socket, origin, program, executable, tmp] =
      ["URL", "SOCKET", "ORIGIN", "PROGRAM", "EXECUTABLE", "TMP"].map(given);
    await scenario({ endpoint, socket, origin, program, executable, tmp, step });
    report({ done: {} });
  } catch (error) {
    fail(error);
  }
}

/**
 * Reports that the scenario cannot be run here, which is nobody's fault. The recorder then ends this process.
 *
 * @param {string} reason
 * @returns {Promise<never>}
 */
export function unsupported(reason) {
  report({ unsupported: reason });
  return new Promise(() => {});
}

/** @param {string} name */
function given(name) {
  return process.env[`DEBUGSPEC_${name}`] ?? "";
}

/** @param {object} line */
function report(line) {
  console.log(JSON.stringify(line));
}

/** @param {unknown} error */
function fail(error) {
  report({ failed: stripVTControlCharacters(error instanceof Error ? error.message : String(error)) });
}
