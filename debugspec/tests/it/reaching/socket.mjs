// A server that has one WebSocket and no documents, made with the package `ws`.
// Usage: node socket.mjs WS_FOLDER PORT PATH bidi|GOOD_SOCKET [--deflate] [--late]
import { once } from "node:events";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { setTimeout as sleep } from "node:timers/promises";

const [folder, port, path, good, ...flags] = process.argv.slice(2);
const { WebSocket, WebSocketServer } = createRequire(import.meta.url)(folder);
const server = createServer((_, response) => response.writeHead(404).end());
const perMessageDeflate = flags.includes("--deflate") && { threshold: 0 };

/** @param {any} client */
function answerAsBidi(client) {
  client.on("message", (/** @type {Buffer} */ bytes) => {
    const { id, method } = JSON.parse(String(bytes));
    const status = { type: "success", id, result: { ready: true, message: "" } };
    const refusal = { type: "error", id, error: "unknown command", message: method };
    client.send(JSON.stringify(method === "session.status" ? status : refusal));
  });
}

/** @param {any} client */
function relay(client) {
  const inner = new WebSocket(good, { perMessageDeflate: false });
  client.pause();
  inner.on("open", () => client.resume());
  for (const [from, to] of [
    [client, inner],
    [inner, client],
  ]) {
    from.on("message", (/** @type {Buffer} */ bytes) => to.send(String(bytes)));
    from.on("close", () => to.close()).on("error", () => {});
  }
}

new WebSocketServer({ server, path, perMessageDeflate }).on("connection", good === "bidi" ? answerAsBidi : relay);
await once(server.listen(Number(port), "127.0.0.1"), "listening");
if (flags.includes("--late")) {
  // Like some debuggers, it opens its port before it can bear a client.
  const die = () => process.exit(3);
  server.on("connection", die);
  await sleep(500);
  server.off("connection", die);
}
const address = /** @type {import("node:net").AddressInfo} */ (server.address());
console.log(`Listening:\n  \x1b[2mws://127.0.0.1:${address.port}${path}\x1b[0m\nNow serving`);
