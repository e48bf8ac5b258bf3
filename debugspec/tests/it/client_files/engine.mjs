// A driver with no library: it evaluates on an engine, and says which step it is in.

import { on, once } from "node:events";
import { createInterface } from "node:readline";

const acknowledgements = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
const report = (/** @type {object} */ line) => console.log(JSON.stringify(line));
const step = (/** @type {string} */ name) => (report({ step: name }), acknowledgements.next());

await step("connect");
const socket = new WebSocket(process.argv[2]);
await once(socket, "open");
const messages = on(socket, "message");
let id = 0;

/**
 * @param {string} method
 * @param {object} params
 */
async function call(method, params) {
  socket.send(JSON.stringify({ id: ++id, method, params }));
  for (;;) {
    const message = JSON.parse((await messages.next()).value?.[0].data);
    if (message.id === id) return message.result ?? {};
  }
}

await call("Runtime.enable", {});
await step("bind");
await call("Runtime.addBinding", { name: "hello" });
const bound = await call("Runtime.evaluate", { expression: "/*assert*/ typeof hello" });
report(bound.result?.value === "function" ? { done: {} } : { failed: "there is no binding" });
