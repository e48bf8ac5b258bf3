// Starts js-debug and has it attach, by the requests that VS Code sends it.

import { spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { connect } from "node:net";

/** One DAP session. It emits the adapter's events and requests by their names. */
export class Session extends EventEmitter {
  #socket;
  #sent = 0;
  #unread = Buffer.of();

  /** @param {number} port */
  constructor(port) {
    super();
    this.#socket = connect(port, "127.0.0.1").on("data", (bytes) => this.#read(Buffer.from(bytes)));
  }

  /**
   * @param {string} command
   * @param {object} [parameters]
   * @returns {Promise<any>}
   */
  async ask(command, parameters = {}) {
    const [response] = await once(this, `response ${this.#send({ type: "request", command, arguments: parameters })}`);
    if (!response.success) throw new Error(`${command}: ${response.body?.error?.format ?? response.message}`);
    return response.body;
  }

  /** @param {object} configuration */
  async attach(configuration) {
    const initialized = once(this, "initialized");
    const abilities = { linesStartAt1: true, columnsStartAt1: true, supportsStartDebuggingRequest: true };
    await this.ask("initialize", { adapterID: "pwa-node", pathFormat: "path", ...abilities });
    await Promise.all([this.ask("attach", configuration), initialized.then(() => this.ask("configurationDone"))]);
  }

  /** @param {object} message */
  #send(message) {
    const text = JSON.stringify({ seq: ++this.#sent, ...message });
    this.#socket.write(`Content-Length: ${Buffer.byteLength(text)}\r\n\r\n${text}`);
    return this.#sent;
  }

  /** @param {Buffer} bytes */
  #read(bytes) {
    this.#unread = Buffer.concat([this.#unread, bytes]);
    for (let head; (head = /^Content-Length: (\d+)\r\n\r\n/.exec(this.#unread.toString("latin1", 0, 40))); ) {
      const end = head[0].length + Number(head[1]);
      if (this.#unread.length < end) return;
      const message = JSON.parse(this.#unread.toString("utf8", head[0].length, end));
      this.#unread = this.#unread.subarray(end);
      if (message.type === "request") {
        this.#send({ type: "response", request_seq: message.seq, command: message.command, success: true });
      }
      if (message.type === "response") this.emit(`response ${message.request_seq}`, message);
      else this.emit(message.event ?? message.command, message.body ?? message.arguments);
    }
  }
}

/** @returns {Promise<number | undefined>} Its port, or nothing if it is not installed. */
export function startAdapter() {
  const adapter = spawn("js-debug-adapter", ["0", "127.0.0.1"], { stdio: ["ignore", "pipe", "inherit"] });
  return new Promise((resolve) => {
    adapter.on("error", () => resolve(undefined));
    adapter.stdout.once("data", (line) => resolve(Number(/:(\d+)/.exec(String(line))?.[1])));
  });
}

/**
 * js-debug debugs in a second session, which it asks for in the first.
 *
 * @param {number} port
 * @param {string} socket The server's.
 * @param {string} cwd
 * @param {(source: any) => void} onSource
 */
export async function attach(port, socket, cwd, onSource) {
  const [parent, child] = [new Session(port), new Session(port)];
  child.on("loadedSource", ({ source }) => onSource(source));
  const configuration = { type: "pwa-node", request: "attach", websocketAddress: socket, cwd };
  // The default has it search the disk for source maps, and skip those that are elsewhere.
  const sourceMaps = { outFiles: [], resolveSourceMapLocations: null };
  const [[request]] = await Promise.all([once(parent, "startDebugging"), parent.attach({ ...configuration, ...sourceMaps })]);
  const thread = once(child, "thread");
  await child.attach(request.configuration);
  return { session: child, threadId: (await thread)[0].threadId };
}
