// Takes real Helix through the session of shared/editor.mjs. It runs in a private tmux, which is both its pty and its screen.

import { execFileSync, spawn } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { drive, until } from "../shared/editor.mjs";

/** Helix's own debug menu is sticky, and covers what there is to read. */
const CONFIG = `
editor.statusline = { left = ["position"], right = [] }
[keys.normal]
F2 = "dap_variables"
F5 = "dap_continue"
F6 = "dap_next"
F7 = "dap_step_in"
F8 = "dap_step_out"
F9 = "dap_toggle_breakpoint"
`;

await drive(async (session) => {
  configure(session);
  const [socket, log] = [join(session.scratch, "tmux"), join(session.scratch, "helix.log")];
  const env = { ...process.env, XDG_CONFIG_HOME: session.scratch, XDG_CACHE_HOME: session.scratch };
  // In the foreground, it ends with this process's group even if that is killed.
  const server = spawn("tmux", ["-D", "-f", "/dev/null", "-S", socket], { env, stdio: "ignore" });
  session.defer(() => server.kill());
  await until("its terminal", () => existsSync(socket));
  /** @param {string[]} words */
  const tmux = (...words) => execFileSync("tmux", ["-u", "-S", socket, ...words], { encoding: "utf8", env });
  const screen = () => tmux("capture-pane", "-p");
  /** The last two rows: the cursor's position, and the latest message. */
  const status = () => screen().split("\n").slice(-3, -1).map((row) => row.trim());
  /** @param {string} command */
  const enter = (command) => tmux("send-keys", "-l", `:${command}\r`);

  tmux("new-session", "-d", "-x", "160", "-y", "60", "hx", "-v", "--log", log, `${session.program}:${session.line}`);
  tmux("set-option", "remain-on-exit", "on");
  await until("the program", () => status()[0] === `${session.line}:1`);
  tmux("send-keys", "F9", "g", "g");
  await until("the breakpoint", () => screen().includes("◯"));

  return {
    async start() {
      enter(session.port ? `debug-remote 127.0.0.1:${session.port} session` : "debug-start session");
    },
    async position() {
      const [position, message] = status();
      // Helix 25.07 leaves the cursor where it was at the first stop.
      return message.includes("stopped because of") ? position : undefined;
    },
    async locals() {
      const before = screen();
      tmux("send-keys", "F2");
      const popup = await until("the variables", () => /▸ .*\n([^▸]*)/.exec(screen())?.[1]);
      tmux("send-keys", "Escape");
      await until("the program again", () => !screen().includes("▸"));
      const variables = popup.split("\n").filter((row) => !before.includes(row));
      return variables.flatMap((row) => /(\S+?)(?:: \S+)? = (.*?)(?: {2}|$)/.exec(row)?.slice(1).join(" = ") ?? []);
    },
    evaluate(expression) {
      enter(`debug-eval '${expression.replaceAll("'", "''")}'`);
      return until("a result", () => /^(?!:|Thread .* stopped because of).+/.exec(status()[1])?.[0]);
    },
    async step(step) {
      tmux("send-keys", { over: "F6", in: "F7", out: "F8" }[step]);
    },
    async finish() {
      tmux("send-keys", "F5");
      // On the screen, the program's last output may cover the news.
      await until("the end of the session", () => /<- DAP .*"disconnect"/.test(readFileSync(log, "utf8")));
    },
    screenshot: async (file) => writeFileSync(file, screen()),
  };
});

/** @param {import("../shared/editor.mjs").Session} session */
function configure({ scratch, program, command, request, arguments: args }) {
  const debugging = {
    name: "adapter",
    transport: "stdio",
    command: command[0] ?? "",
    args: command.slice(1),
    templates: [{ name: "session", request, completion: [], args }],
  };
  const fileTypes = [{ glob: basename(program) }];
  const language = { name: "debuggee", scope: "source.debuggee", "file-types": fileTypes, debugger: debugging };
  mkdirSync(join(scratch, "helix"));
  writeFileSync(join(scratch, "helix/config.toml"), CONFIG);
  writeFileSync(join(scratch, "helix/languages.toml"), `language = [${toToml(language)}]`);
}

/**
 * @param {unknown} value
 * @returns {string}
 */
function toToml(value) {
  if (Array.isArray(value)) return `[${value.map(toToml).join(", ")}]`;
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  return `{ ${Object.entries(value).map(([key, field]) => `${toToml(key)} = ${toToml(field)}`).join(", ")} }`;
}
