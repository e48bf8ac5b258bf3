// Runs one scenario of one client: node run.js CLIENT SCENARIO ENDPOINT ORIGIN
//
// It talks to the recorder in JSON lines on stdout. After {"step": NAME} it waits for a line on stdin, which says that
// the step is in the recording, so that none of the step's traffic can overtake it.

import { createInterface } from "node:readline";

const [client, scenario, endpoint, origin] = process.argv.slice(2);
const recorder = createInterface({ input: process.stdin });
const acknowledgements = recorder[Symbol.asyncIterator]();

// Without the recorder nobody is left to end this process.
recorder.on("close", () => process.exit(1));
// Clients throw from their own event handlers when a server surprises them.
process.on("uncaughtException", fail);

/** @param {string} name */
async function step(name) {
  console.log(JSON.stringify({ step: name }));
  await acknowledgements.next();
}

/** @param {unknown} error */
function fail(error) {
  const message = error instanceof Error ? error.message : String(error);
  process.stdout.write(`${JSON.stringify({ failed: message.toWellFormed() })}\n`, () => process.exit(1));
}

/** @type {Record<string, (run: import("./support.js").Run) => Promise<void>>} */
const scenarios = await import(`./${client}.js`);
await scenarios[scenario]({ endpoint, origin, step }).then(() => process.exit(0), fail);
