// A window of real VS Code: code-server, shown in Chromium. A small extension gives its commands, and its page is read.

import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { chromium } from "playwright-core";
import { installed, until } from "../shared/editor.mjs";
import { accept } from "../shared/remote.mjs";

const SETTINGS = {
  "chat.disableAIFeatures": true,
  "debug.allowBreakpointsEverywhere": true,
  "debug.internalConsoleOptions": "openOnSessionStart",
  "debug.openDebug": "openOnSessionStart",
  "editor.cursorBlinking": "solid",
  "editor.minimap.enabled": false,
  "extensions.autoCheckUpdates": false,
  // No language server is to start.
  "files.associations": { "*": "plaintext" },
  "git.enabled": false,
  "remote.autoForwardPorts": false,
  "workbench.reduceMotion": "on",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
};
const COMMANDS = {
  over: "stepOver",
  in: "stepInto",
  out: "stepOut",
  continue: "continue",
  pause: "pause",
  caller: "callStackDown",
  restart: "restart",
  stop: "stop",
};

/**
 * @param {string} scratch
 * @param {{detached?: boolean}} [options] `detached` is for a caller whose process group nobody will end.
 * @returns {Promise<import("../shared/remote.mjs").Call>} It has the methods of an editor, and `open`.
 */
export async function openWindow(scratch, { detached = false } = {}) {
  const executablePath = process.env.CHROME || (await installed("chromium", "chromium-browser", "google-chrome"));
  const connected = accept(join(scratch, "control"));
  const { origin, password } = await serve(scratch, detached);
  const browser = await chromium.launch({ executablePath, args: ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"] });
  const page = await browser.newPage({ viewport: { width: 1000, height: 1100 } });
  page.setDefaultTimeout(0);
  await page.request.post(`${origin}/login`, { form: { password } });
  await page.goto(`${origin}/?${new URLSearchParams({ folder: join(scratch, "workspace") })}`);
  const extension = await connected;
  /** @param {string} selector */
  const texts = (selector) => page.locator(selector).allTextContents();
  /** @param {string} name */
  const command = (name) => extension("command", name);
  const filters = page.locator(".debug-breakpoints .breakpoint.exception [role=checkbox]");
  /** The places of the filters that a scenario has turned on. VS Code remembers those. */
  let turnedOn = /** @type {number[]} */ ([]);
  const toggleFilters = async () => {
    for (const place of turnedOn) await filters.nth(place).dispatchEvent("click", {}, { timeout: 5000 });
  };

  /** @type {Record<string, (...values: any[]) => Promise<unknown>>} */
  const calls = {
    async open(program, port, request) {
      // What the last scenario has left.
      while (await page.locator(".monaco-dialog-box").count()) await page.keyboard.press("Escape");
      await toggleFilters().finally(() => (turnedOn = []));
      await extension("open", program, port, request);
    },
    act: (/** @type {keyof typeof COMMANDS} */ action) => extension("act", `workbench.action.debug.${COMMANDS[action]}`),
    async position() {
      const [dialog] = await texts(".monaco-dialog-box .dialog-message-detail");
      if (dialog !== undefined) throw new Error(`VS Code says: ${dialog}`);
      // A list reuses its rows, so their order in the page is not the one on the screen.
      const frames = await page.locator(".debug-call-stack .monaco-list-row:has(.stack-frame .line-number)").evaluateAll((rows) =>
        rows.map((row) => ({
          place: row.classList.contains("selected") ? -1 : Number(row.getAttribute("data-index")),
          position: row.querySelector(".line-number")?.textContent,
        })),
      );
      const position = frames.sort((one, other) => one.place - other.place)[0]?.position;
      return position === "" ? "0:0" : position;
    },
    async locals() {
      const areNew = await extension("hasNewVariables");
      const closed = page.locator(".debug-variables .monaco-list-row[aria-level='1'][aria-expanded='false']");
      const rows = await page.locator(".debug-variables .monaco-list-row[aria-level='2']").evaluateAll((all) =>
        all.map((row) => [".name", ".value"].map((part) => row.querySelector(part)?.textContent ?? "")),
      );
      // VS Code opens one scope by itself. A user who does not find a variable opens the next.
      if (++looks % 8 === 0 && (await closed.count()) > 0) await closed.first().dispatchEvent("click");
      return (areNew ? rows : []).map(([name, value]) => `${name.replace(/\s*[:=]\s*$/, "")} = ${value}`);
    },
    async evaluate(expression) {
      await command("workbench.panel.repl.view.focus");
      await page.locator(".repl-input-wrapper").click();
      await page.keyboard.insertText(expression);
      await page.keyboard.press("Enter");
      await page.locator(".repl .evaluation-result").first().waitFor({ timeout: 60_000 });
      return null;
    },
    async catchExceptions() {
      await until(() => filters.count());
      turnedOn = await filters.evaluateAll((all) => all.flatMap((box, place) => (box.ariaChecked === "true" ? [] : [place])));
      await toggleFilters();
    },
    output: async () => (await texts(".repl .monaco-list-row")).join("\n"),
  };
  let looks = 0;
  return (name, ...values) => {
    looks = name === "locals" ? looks : 0;
    return calls[name]?.(...values) ?? extension(name, ...values);
  };
}

/**
 * Starts code-server on a profile and a workspace of its own.
 *
 * @param {string} scratch
 * @param {boolean} detached
 */
async function serve(scratch, detached) {
  const program = await installed("code-server");
  for (const folder of ["workspace", "data/User"]) mkdirSync(join(scratch, folder), { recursive: true });
  writeFileSync(join(scratch, "data/User/settings.json"), JSON.stringify(SETTINGS));
  cpSync(join(import.meta.dirname, "extension"), join(scratch, "extensions/debugspec.control-1.0.0"), { recursive: true });
  // It has a terminal, and any user of this machine can reach its port.
  const password = randomUUID();
  const home = { XDG_CONFIG_HOME: scratch, XDG_DATA_HOME: scratch, XDG_CACHE_HOME: scratch };
  // On any Node but its own, its extension host hangs.
  const PATH = dirname(program) + delimiter + process.env.PATH;
  const own = { PATH, PASSWORD: password, EXTENSIONS_GALLERY: "{}", DEBUGSPEC_CONTROL: join(scratch, "control") };
  const profile = ["--user-data-dir", join(scratch, "data"), "--extensions-dir", join(scratch, "extensions")];
  const quiet = ["--disable-telemetry", "--disable-update-check", "--disable-workspace-trust"];
  const env = { ...process.env, ...home, ...own };
  const server = spawn(program, [...profile, ...quiet, "--bind-addr", "127.0.0.1:0"], { env, detached });
  // The program is a script, which does not pass a signal on to the server that it starts.
  process.prependListener("exit", () => detached && server.pid && process.kill(-server.pid, "SIGKILL"));
  let log = "";
  for (const output of [server.stdout, server.stderr]) output.on("data", (text) => (log = (log + text).slice(-10_000)));
  const origin = await until(() => {
    if (server.exitCode !== null) throw new Error(`code-server ended:\n${log}`);
    return /listening on (http:\/\/127\.0\.0\.1:\d+)/.exec(log)?.[1];
  });
  return { origin, password };
}
