// Runs one scenario of one client: node run.js CLIENT SCENARIO ENDPOINT ORIGIN PROGRAM
//
// It talks to the recorder in JSON lines on stdout. After {"step": NAME} it waits for a line on stdin, which says that
// the step is in the recording, so that none of the step's traffic can overtake it. The last line is {"done": {}}
// or {"failed": MESSAGE}.

import { createInterface } from "node:readline";
import { stripVTControlCharacters } from "node:util";

const [client, scenario, endpoint, origin, program] = process.argv.slice(2);
const recorder = createInterface({ input: process.stdin });
const acknowledgements = recorder[Symbol.asyncIterator]();

// The recorder ends this process, unless it has been ended itself.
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
  console.log(JSON.stringify({ failed: stripVTControlCharacters(message) }));
}

/** @type {Record<string, (run: import("./support.js").Run) => Promise<void>>} */
const scenarios = await import(`./${client}.js`);
await scenarios[scenario]({ endpoint, origin, program, step }).then(() => console.log(JSON.stringify({ done: {} })), fail);
