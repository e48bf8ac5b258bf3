// Tells VS Code where the adapter of a `quickjs` configuration is: at its port, or else in a process to start.

const vscode = require("vscode");

/** @param {vscode.ExtensionContext} context */
exports.activate = (context) => {
  const factory = { createDebugAdapterDescriptor: findAdapter };
  context.subscriptions.push(vscode.debug.registerDebugAdapterDescriptorFactory("quickjs", factory));
};

/** @param {vscode.DebugSession} session */
function findAdapter({ configuration, workspaceFolder }) {
  if (configuration.port !== undefined) {
    return new vscode.DebugAdapterServer(configuration.port, "127.0.0.1");
  }
  /** @type {string[]} */
  const [command, ...args] = vscode.workspace.getConfiguration("quickjs", workspaceFolder).get("adapter", []);
  return new vscode.DebugAdapterExecutable(command, args, { cwd: workspaceFolder?.uri.fsPath });
}
