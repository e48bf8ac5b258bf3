// The front end of a hosted browser: TLS, the prefix /tenant, a token in the query and a key in a header.
// Usage: node front.mjs PORT GOOD_PORT, in a folder that has cert.pem and key.pem
import { readFileSync } from "node:fs";
import { request as forward } from "node:http";
import { createServer } from "node:https";
import { connect } from "node:net";
import { pipeline } from "node:stream";
import { text } from "node:stream/consumers";

const [port, goodPort] = process.argv.slice(2).map(Number);
const [TOKEN, KEY] = ["token=bladderwrack", "sea-lavender"];
const good = `127.0.0.1:${goodPort}`;

/**
 * The path at the good server, if the request may go there.
 * @param {import("node:http").IncomingMessage} request
 */
function admit({ url = "", headers }) {
  const path = new RegExp(`^/tenant(/.*)[?&]${TOKEN}$`).exec(url)?.[1];
  return headers["x-api-key"] === KEY ? path : undefined;
}

const server = createServer({ cert: readFileSync("cert.pem"), key: readFileSync("key.pem") }, (request, response) => {
  const path = admit(request);
  if (request.url?.startsWith("/moved")) return response.writeHead(308, { location: `/tenant?${TOKEN}` }).end();
  if (!path) return response.writeHead(401).end();
  const options = { method: request.method, headers: { ...request.headers, host: good }, agent: false };
  const inner = forward(`http://${good}${path}`, options, async (answer) => {
    const sockets = new RegExp(`ws://${good}([^"]*)`, "g");
    const body = (await text(answer)).replace(sockets, `wss://${request.headers.host}/tenant$1?${TOKEN}`);
    const type = answer.headers["content-type"] ?? "text/plain";
    response.writeHead(answer.statusCode ?? 502, { "content-type": type, "content-length": Buffer.byteLength(body) });
    response.end(body);
  });
  inner.on("error", () => response.destroy()).end();
});

server.on("upgrade", (request, client, head) => {
  const path = admit(request);
  client.on("error", () => {});
  if (!path) return client.end("HTTP/1.1 401 Unauthorized\r\nContent-Length: 0\r\n\r\n");
  const inner = connect({ port: goodPort, host: "127.0.0.1", noDelay: true });
  const headers = Object.entries({ ...request.headers, host: good }).map(([name, value]) => `${name}: ${value}\r\n`);
  inner.write(`${request.method} ${path} HTTP/1.1\r\n${headers.join("")}\r\n`);
  inner.write(head);
  pipeline(client, inner, client, () => {});
});

server.listen(port, "127.0.0.1");
