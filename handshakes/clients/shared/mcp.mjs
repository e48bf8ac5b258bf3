// Calls the tools of an MCP server on its standard streams, as a model's host would.

import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

/** @typedef {(tool: string, input?: object) => Promise<string>} Call Gives the text of the result, and a word for each image. */

/**
 * @param {string} program
 * @param {string[]} flags
 * @param {string} folder Where it may write.
 * @returns {Promise<Call>}
 */
export async function startTools(program, flags, folder) {
  const server = spawn(program, flags, { cwd: folder, stdio: ["pipe", "pipe", "inherit"] });
  server.on("exit", (status) => {
    throw new Error(`${program} exited (${status})`);
  });
  /** @type {((reply: any) => void)[]} */
  const waiting = [];
  createInterface({ input: server.stdout }).on("line", (line) => {
    const message = JSON.parse(line);
    if (!message.method) waiting[message.id](message);
  });
  /** @param {object} message */
  const send = (message) => server.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  /**
   * @param {string} method
   * @param {object} params
   * @returns {Promise<any>}
   */
  const ask = (method, params) => new Promise((resolve) => send({ id: waiting.push(resolve) - 1, method, params }));

  const clientInfo = { name: "debugspec", version: "1" };
  await ask("initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo });
  send({ method: "notifications/initialized" });
  return async (name, input = {}) => {
    const { result, error } = await ask("tools/call", { name, arguments: input });
    /** @type {{text?: string, mimeType?: string}[]} */
    const parts = result?.content ?? [{ text: error.message }];
    const text = parts.map((part) => part.text ?? part.mimeType).join("\n");
    if (error || result.isError) throw new Error(`${name}: ${text.replace(/^#+ Error\s+/, "")}`);
    return text;
  };
}
