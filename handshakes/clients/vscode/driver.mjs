// Takes real VS Code through the session of shared/editor.mjs: code-server, shown in Chromium and worked by its keyboard.
//
// The runner's extension leads it to any adapter, so scripts/package-extension must have run.

import { execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { delimiter, dirname, join } from "node:path";
import { DEADLINE, drive, until } from "../shared/editor.mjs";

const TARGET = join(import.meta.dirname, "../../../target");
/** @type {typeof import("playwright-core")} */
const { chromium } = createRequire(join(TARGET, "peers/npm/"))("playwright-core");

const SETTINGS = {
  "chat.disableAIFeatures": true,
  "debug.allowBreakpointsEverywhere": true,
  "debug.internalConsoleOptions": "openOnSessionStart",
  "debug.openDebug": "openOnSessionStart",
  "extensions.autoCheckUpdates": false,
  "git.enabled": false,
  "typescript.disableAutomaticTypeAcquisition": true,
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
};

await drive(async (session) => {
  const { origin, password } = await serve(session);
  const browser = await chromium.launch({
    executablePath: join(TARGET, "peers/bin/chromium"),
    args: ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
    handleSIGINT: false,
    handleSIGTERM: false,
  });
  session.defer(() => browser.close());
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
  page.setDefaultTimeout(DEADLINE);
  await page.request.post(`${origin}/login`, { form: { password } });
  const file = `vscode-remote://${new URL(origin).host}${encodeURI(session.program)}:${session.line}`;
  const payload = JSON.stringify(Object.entries({ openFile: file, gotoLineMode: "true" }));
  await page.goto(`${origin}/?${new URLSearchParams({ folder: join(session.scratch, "workspace"), payload })}`);
  await page.locator(".statusbar", { hasText: `Ln ${session.line},` }).waitFor();
  // The key does nothing until an extension has brought a debugger.
  await until("the breakpoint", async () => {
    await page.keyboard.press("F9");
    return page.locator(".codicon-debug-breakpoint").first().waitFor({ timeout: 5000 }).then(() => true, () => false);
  });
  const variables = page.locator(".debug-variables .monaco-list-row[aria-level='2']");

  return {
    start: () => page.keyboard.press("F5"),
    async position() {
      const [position] = await page.locator(".debug-call-stack .stack-frame .line-number").allTextContents();
      // A user looks at the variables before the next step, and VS Code asks for them only after a while.
      if (position) await until("the variables", async () => (await variables.count()) > 0);
      return position;
    },
    async locals() {
      const rows = await variables.all();
      const parts = rows.map((row) => row.locator(".name, .value").allTextContents());
      return (await Promise.all(parts)).map(([name, value]) => `${name.replace(/\s*[:=]\s*$/, "")} = ${value}`);
    },
    async evaluate(expression) {
      await page.locator(".repl-input-wrapper").click();
      await page.keyboard.insertText(expression);
      await page.keyboard.press("Enter");
      return page.locator(".repl .evaluation-result").innerText();
    },
    step: (step) => page.keyboard.press({ over: "F10", in: "F11", out: "Shift+F11" }[step]),
    async finish() {
      await page.keyboard.press("F5");
      await page.locator(".debug-toolbar").waitFor({ state: "hidden" });
    },
    screenshot: async (path) => void (await page.screenshot({ path })),
  };
});

/**
 * Starts code-server on a profile and a workspace of its own.
 *
 * @param {import("../shared/editor.mjs").Session} session
 */
async function serve({ scratch, command, port, request, arguments: args, defer }) {
  const configuration = { name: "session", type: "quickjs", request, ...args, port };
  writeJson(join(scratch, "workspace/.vscode/launch.json"), { version: "0.2.0", configurations: [configuration] });
  writeJson(join(scratch, "data/User/settings.json"), SETTINGS);
  writeJson(join(scratch, "data/Machine/settings.json"), port ? {} : { "quickjs.adapter": command });
  // It has a terminal, and any user of this machine can reach its port.
  const password = randomUUID();
  const home = { XDG_CONFIG_HOME: scratch, XDG_DATA_HOME: scratch, XDG_CACHE_HOME: scratch };
  // On any Node but its own, its extension host hangs.
  const PATH = join(TARGET, "peers/editors/bin") + delimiter + process.env.PATH;
  const env = { ...process.env, ...home, PATH, PASSWORD: password, EXTENSIONS_GALLERY: "{}" };
  const profile = ["--user-data-dir", join(scratch, "data"), "--extensions-dir", join(scratch, "extensions")];
  const install = ["--install-extension", join(TARGET, "debugspec-runner.vsix")];
  execFileSync("code-server", [...profile, ...install], { env, timeout: DEADLINE });

  const quiet = ["--disable-telemetry", "--disable-update-check", "--disable-workspace-trust"];
  const server = spawn("code-server", [...profile, ...quiet, "--bind-addr", "127.0.0.1:0"], { env, detached: true });
  const closed = once(server, "close");
  let log = "";
  for (const output of [server.stdout, server.stderr]) output.on("data", (text) => (log += text));
  defer(async () => {
    if (server.exitCode === null) process.kill(-Number(server.pid));
    await closed;
  });
  const origin = await until("its address", () => {
    if (server.exitCode !== null) throw new Error(`code-server ended:\n${log}`);
    return /listening on (http:\/\/127\.0\.0\.1:\d+)/.exec(log)?.[1];
  });
  return { origin, password };
}

/**
 * @param {string} file
 * @param {unknown} value
 */
function writeJson(file, value) {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, JSON.stringify(value));
}
