// Takes real Neovim, with the plugin nvim-dap, through the scenarios of shared/editor.mjs.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { driveEditor, giveUp, installed } from "../shared/editor.mjs";
import { remoteEditor, startControlled } from "../shared/remote.mjs";

await driveEditor(async ({ program, port, request, tmp }) => {
  const [nvim, plugin] = [await installed("nvim"), process.env.DEBUGSPEC_NVIM_DAP ?? ""];
  if (!existsSync(join(plugin, "lua/dap.lua"))) await giveUp("DEBUGSPEC_NVIM_DAP does not name the folder of nvim-dap");
  const call = await startControlled([nvim, "--headless", "--clean", "-n", "-S", join(import.meta.dirname, "control.lua")], tmp);
  await call("open", plugin, program, port, request);
  return remoteEditor(call);
});
