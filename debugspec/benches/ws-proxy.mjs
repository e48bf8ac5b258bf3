// The logging proxy that anyone would write in Node, to compare the recorder with.
//
//   node ws-proxy.mjs NPM_FOLDER PORT SERVER_URL LOG_FILE

import { once } from "node:events";
import { createWriteStream } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";

/** @typedef {import("node:events").EventEmitter & {send(text: string): void, pause(): void, resume(): void}} Socket */

const [folder, port, url, file] = process.argv.slice(2);
const { WebSocket, WebSocketServer } = createRequire(join(folder, "package.json"))("ws");
const log = createWriteStream(file);

/**
 * @param {string} way
 * @param {Socket} from
 * @param {Socket} to
 */
function relay(way, from, to) {
  from.on("message", (data) => {
    const text = String(data);
    to.send(text);
    log.write(`{"ms":${Date.now()},"${way}":${text}}\n`);
  });
}

new WebSocketServer({ host: "127.0.0.1", port: Number(port) }).on("connection", async (/** @type {Socket} */ client) => {
  client.pause();
  const server = new WebSocket(url, { perMessageDeflate: false });
  relay("send", client, server);
  relay("recv", server, client);
  await once(server, "open");
  client.resume();
});
