// Takes real VS Code through the scenarios of shared/editor.mjs.

import { connect } from "node:net";
import { driveEditor } from "../shared/editor.mjs";
import { caller, remoteEditor } from "../shared/remote.mjs";

await driveEditor(async ({ program, port, request, tmp }) => {
  const kept = process.env.DEBUGSPEC_VSCODE_WINDOW;
  const call = kept ? caller(connect(kept)) : await (await import("./window.mjs")).openWindow(tmp);
  await call("open", program, port, request);
  return remoteEditor(call);
});
