// Signs in to a site of its own in many ways. Its arguments are a client's package, the browser's URL, and a JSON file
// that has the secrets by name.

import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createRequire } from "node:module";

const [client, endpoint, file] = process.argv.slice(2);
/** @type {Record<string, string>} */
const secrets = JSON.parse(readFileSync(file, "utf8"));
const library = createRequire(import.meta.url)(client);

const site = createServer((request, response) => {
  request.resume();
  if (request.url === "/authorize") {
    response.writeHead(302, { Location: `/callback?code=${secrets.oauth}` });
  } else {
    response.writeHead(200, { "Content-Type": "text/html; charset=utf-8", "Set-Cookie": `visit=${secrets.cookie}; Path=/` });
  }
  response.end('<form method="post"><input id="a" name="user"><input id="b" name="password" type="password"></form>');
});
await once(site.listen(0, "127.0.0.1"), "listening");
const origin = `http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (site.address()).port}`;

const isPlaywright = "chromium" in library;
const browser = isPlaywright
  ? await library.chromium.connectOverCDP(endpoint)
  : await library.connect({ browserURL: endpoint });
const page = await browser.newPage();

/** @type {(path: string, options: RequestInit) => Promise<string>} */
const send = (path, options) =>
  page.evaluate(
    (/** @type {[string, RequestInit]} */ [path, options]) => fetch(path, options).then((response) => response.text()),
    [path, options],
  );

await page.goto(origin);
await page.type("#a", "ada");
await page.type("#b", secrets.submitted);
await Promise.all([page.waitForNavigation(), page.evaluate("document.forms[0].submit()")]);

await page.locator("#b").fill(secrets.filled);
await page.goto(origin);
await page.type("#b", secrets.typed);
await page.goto(origin);
/** @type {(input: {value: string}, text: string) => string} */
const assign = (input, text) => (input.value = text);
await page.$eval("#b", assign, secrets.assigned);

await send("/json", { method: "POST", body: JSON.stringify({ user: "ada", password: secrets.json }) });
await send("/basic", { headers: { Authorization: `Basic ${btoa(`ada:${secrets.basic}`)}` } });
await send("/key", { headers: { "X-Api-Key": secrets.key, "X-Session-Id": secrets.session } });
await send(`/file?X-Amz-Signature=${encodeURIComponent(secrets.signature)}`, {});
await page.evaluate(async (/** @type {string} */ text) => {
  const body = new FormData();
  body.append("password", text);
  await fetch("/multipart", { method: "POST", body });
}, secrets.multipart);
await page.evaluate(`localStorage.setItem("id_token", ${JSON.stringify(secrets.stored)})`);
await page.goto(`${origin}/authorize`);

const answer = { body: JSON.stringify({ access_token: secrets.fulfilled }) };
if (isPlaywright) {
  await page.route("**/token", (/** @type {any} */ route) => route.fulfill(answer));
} else {
  await page.setRequestInterception(true);
  page.on("request", (/** @type {any} */ request) => request.respond(answer));
}
await send("/token", {});

await page.close();
await (isPlaywright ? browser.close() : browser.disconnect());
site.close().closeAllConnections();
