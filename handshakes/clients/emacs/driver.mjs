// Takes real Emacs, with the package dape, through the scenarios of shared/editor.mjs.

import { execFileSync } from "node:child_process";
import { copyFileSync, existsSync, renameSync } from "node:fs";
import { join } from "node:path";
import { driveEditor, giveUp, installed } from "../shared/editor.mjs";
import { remoteEditor, startControlled } from "../shared/remote.mjs";

await driveEditor(async ({ program, port, request, tmp }) => {
  const [emacs, source] = [await installed("emacs"), join(process.env.DEBUGSPEC_DAPE ?? "", "dape.el")];
  if (!existsSync(source)) await giveUp("DEBUGSPEC_DAPE does not name the folder of dape");
  // This folder is the recorder's copy, which all scenarios of a run share. The source takes seconds to load.
  const compiled = join(import.meta.dirname, "dape.elc");
  if (!existsSync(compiled)) {
    copyFileSync(source, join(tmp, "dape.el"));
    execFileSync(emacs, ["-Q", "--batch", "-f", "batch-byte-compile", "dape.el"], { cwd: tmp, stdio: "ignore" });
    renameSync(join(tmp, "dape.elc"), compiled);
  }
  const call = await startControlled([emacs, "-Q", "--batch", "-l", compiled, "-l", join(import.meta.dirname, "control.el")], tmp);
  await call("open", program, port, request);
  return remoteEditor(call);
});
