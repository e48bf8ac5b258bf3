// Takes real Helix through the scenarios of shared/editor.mjs. It runs in a private tmux, which is both its pty and its screen.

import { execFileSync, spawn, spawnSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { driveEditor, giveUp, installed, until } from "../shared/editor.mjs";

/** Helix's own debug menu is sticky, and covers what there is to read. */
const COMMANDS = {
  variables: "dap_variables",
  continue: "dap_continue",
  over: "dap_next",
  in: "dap_step_in",
  out: "dap_step_out",
  breakpoint: "dap_toggle_breakpoint",
  exceptions: "dap_enable_exceptions",
  pause: "dap_pause",
  caller: "dap_switch_stack_frame",
  restart: "dap_restart",
  stop: "dap_terminate",
};
/** @param {string} name */
const keyOf = (name) => String.fromCharCode("a".charCodeAt(0) + Object.keys(COMMANDS).indexOf(name));

await driveEditor(async (session) => {
  const [hx, terminal] = [await installed("hx"), await installed("tmux")];
  configure(session);
  const [socket, logFile] = [join(session.tmp, "tmux"), join(session.tmp, "helix.log")];
  const env = { ...process.env, XDG_CONFIG_HOME: session.tmp, XDG_CACHE_HOME: session.tmp };
  // In the foreground, it ends with this process's group.
  spawn(terminal, ["-D", "-f", "/dev/null", "-S", socket], { env, stdio: "ignore" });
  await until(() => spawnSync(terminal, ["-S", socket, "set-option", "-g", "escape-time", "0"]).status === 0);
  /** @param {string[]} words */
  const tmux = (...words) => execFileSync(terminal, ["-u", "-S", socket, ...words], { encoding: "utf8", env });
  const screen = () => {
    const shown = tmux("capture-pane", "-p", "-S", "-20");
    const panic = /panicked at.*\n.*/.exec(shown)?.[0].replace("\n", " ");
    if (panic) throw new Error(`Helix ${panic}`);
    return shown;
  };
  /** The last two rows: the cursor's position, and the latest message. */
  const status = () => screen().split("\n").slice(-3, -1).map((row) => row.trim());
  const log = () => readFileSync(logFile, "utf8");
  /** @param {string} keys */
  const type = (keys) => tmux("send-keys", "-l", keys);
  /** @param {string} name */
  const run = (name) => type(`\\${keyOf(name)}`);

  tmux("set-option", "-g", "remain-on-exit", "on");
  tmux("new-session", "-d", "-x", "160", "-y", "100", "-c", session.tmp, hx, "-v", "--log", logFile, session.program);
  await until(() => status()[0] === "1:1");
  let [resumes, isStopping] = [0, false];
  /** From the top, any move of the cursor is to a stop. */
  const goToTop = async () => {
    type("gg");
    await until(() => status()[0] === "1:1" && !status()[1].includes("stopped because of"));
  };

  return {
    async addBreakpoint(line) {
      type(`${line}G`);
      run("breakpoint");
      await until(() => status()[0] === `${line}:1`);
      await goToTop();
    },
    async start() {
      type(`:debug-remote 127.0.0.1:${session.port} session\r`);
    },
    async act(action) {
      await goToTop();
      [resumes, isStopping] = [resumes + 1, action === "stop"];
      run(action);
      if (action === "caller") {
        await until(() => screen().includes("┌"));
        tmux("send-keys", "Down", "Enter");
      } else if (action === "pause") {
        // It asks which thread, if there are several.
        await until(() => screen().includes("┌") || /-> DAP .*"pause"/.test(log()));
        if (screen().includes("┌")) tmux("send-keys", "Enter");
      }
    },
    async position() {
      const [cursor, message] = status();
      if (/<- DAP .*"startDebugging"/.test(log())) await giveUp("Helix takes a child session only from an adapter that it has started itself");
      // Helix 25.07 leaves the cursor where it was at the first stop.
      return /^\d+:\d+$/.test(cursor) && cursor !== "1:1" ? cursor : message.includes("stopped because of") ? `0:${resumes}` : null;
    },
    async locals() {
      // The popup opens at the cursor.
      await goToTop();
      run("variables");
      const popup = await until(() => /▸ [^]*/.exec(screen())?.[0] ?? (/Cannot|Failed|No thread|Invalid/.test(status()[1]) && " "));
      tmux("send-keys", "Escape");
      await until(() => !screen().includes("▸"));
      return popup.split("\n").flatMap((row) => /(\S+?)(?:: \S+)? = (.*?)(?: {2}|$)/.exec(row.trim())?.slice(1).join(" = ") ?? []);
    },
    evaluate(expression) {
      type(`:debug-eval '${expression.replaceAll("'", "''")}'\r`);
      return until(() => /^(?!:|Thread .* stopped because of).+/.exec(status()[1])?.[0]);
    },
    async catchExceptions() {
      run("exceptions");
      await until(() => /-> DAP .*"setExceptionBreakpoints"/.test(log()));
    },
    // The screen has only the latest message.
    output: async () => [...log().matchAll(/handlers::dap \[INFO\] (.*)/g)].map((found) => found[1]).join("\n"),
    isOver: async () => /-> DAP .*"disconnect"/.test(log()) || (isStopping && /<- DAP .*"terminate"/.test(log())),
  };
});

/** @param {import("../shared/editor.mjs").Session} session */
function configure({ tmp, program, request }) {
  const keys = Object.entries(COMMANDS).map(([name, command]) => `${keyOf(name)} = "${command}"`);
  const config = `editor.statusline = { left = ["position"], right = [] }\n[keys.normal.'\\']\n${keys.join("\n")}`;
  const language = `[[language]]
name = "debuggee"
scope = "source.debuggee"
file-types = [{ glob = ${JSON.stringify(basename(program))} }]
[language.debugger]
name = "adapter"
transport = "stdio"
command = ""
templates = [{ name = "session", request = "${request}", completion = [], args = {} }]`;
  mkdirSync(join(tmp, "helix"));
  writeFileSync(join(tmp, "helix/config.toml"), `editor.auto-info = false\n${config}`);
  writeFileSync(join(tmp, "helix/languages.toml"), language);
}
