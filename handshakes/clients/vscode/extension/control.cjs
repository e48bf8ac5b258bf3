// Runs inside VS Code, and gives it the commands of ../window.mjs.

const { connect } = require("node:net");
const { createInterface } = require("node:readline");
const vscode = require("vscode");

exports.activate = () => {
  const { commands, debug, window } = vscode;
  const sessions = new Set();
  let [source, port, request, hasBegun] = [vscode.Uri.file("/"), 0, "", false];
  debug.registerDebugAdapterDescriptorFactory("debugspec", {
    createDebugAdapterDescriptor: () => new vscode.DebugAdapterServer(port, "127.0.0.1"),
  });
  /** The pane of variables keeps its old rows for a while after a command. They are new once it has come to "shown". */
  let pane = /** @type {"old" | "asked" | "shown"} */ ("old");
  debug.registerDebugAdapterTrackerFactory("*", {
    createDebugAdapterTracker: () => ({
      onWillReceiveMessage: ({ command }) => void (pane = command === "scopes" && pane === "old" ? "asked" : pane),
      onDidSendMessage: ({ command }) => void (pane = command === "variables" && pane === "asked" ? "shown" : pane),
    }),
  });
  debug.onDidStartDebugSession((session) => (hasBegun = Boolean(sessions.add(session.id))));
  debug.onDidTerminateDebugSession((session) => sessions.delete(session.id));

  /** @type {Record<string, (...values: any[]) => unknown>} */
  const calls = {
    async open(program, newPort, newRequest) {
      debug.removeBreakpoints(debug.breakpoints);
      await commands.executeCommand("workbench.action.closeAllEditors");
      await commands.executeCommand("notifications.clearAll");
      sessions.clear();
      pane = "old";
      [source, port, request, hasBegun] = [vscode.Uri.file(program), newPort, newRequest, false];
      await window.showTextDocument(source);
    },
    addBreakpoint(line, { condition, logMessage }) {
      const location = new vscode.Location(source, new vscode.Position(line - 1, 0));
      debug.addBreakpoints([new vscode.SourceBreakpoint(location, true, condition, undefined, logMessage)]);
    },
    // These are not awaited, since they may wait for the adapter.
    start: () => void debug.startDebugging(undefined, { name: `session ${port}`, type: "debugspec", request }),
    command: (name) => void commands.executeCommand(name).then(undefined, () => {}),
    act(name) {
      pane = "old";
      calls.command(name);
    },
    hasNewVariables: () => pane === "shown",
    isOver: () => hasBegun && sessions.size === 0,
  };
  const socket = connect(process.env.DEBUGSPEC_CONTROL ?? "");
  createInterface({ input: socket }).on("line", async (line) => {
    const [name, ...values] = JSON.parse(line);
    const called = (async () => calls[name](...values))();
    socket.write(`${JSON.stringify(await called.then((value) => ({ value }), (error) => ({ error: String(error) })))}\n`);
  });
};
