// Keeps one window of VS Code open for many scenarios, since it takes up to a minute to start. See docs/testing-an-adapter.md.

import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { openWindow } from "./window.mjs";

const [path] = process.argv.slice(2);
const scratch = mkdtempSync(join(tmpdir(), "debugspec-vscode-"));
process.on("exit", () => [path, scratch].forEach((made) => rmSync(made, { recursive: true, force: true, maxRetries: 10 })));
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit());
const call = await openWindow(scratch, { detached: true });
createServer((socket) => {
  // A driver may be ended in the middle of a call.
  socket.on("error", () => {});
  createInterface({ input: socket }).on("error", () => {}).on("line", async (line) => {
    const [name, ...values] = JSON.parse(line);
    const answer = await call(name, ...values).then((value) => ({ value }), (error) => ({ error: String(error) }));
    socket.write(`${JSON.stringify(answer)}\n`);
  });
}).listen(path, () => console.log(`DEBUGSPEC_VSCODE_WINDOW=${path}`));
