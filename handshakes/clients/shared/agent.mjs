// The scenarios of a tool that lets a model use a browser, written once for all such tools. No model takes part.

import { checkHas } from "./support.mjs";

/**
 * @typedef {object} Agent Each action gives what the tool would tell its model.
 * @property {(url: string) => Promise<string>} open
 * @property {() => Promise<string>} snapshot
 * @property {RegExp} reference Finds the name of an element in its line of a snapshot.
 * @property {(element: string) => Promise<string>} click
 * @property {(element: string, text: string) => Promise<string>} fill
 * @property {(expression: string, isOwn?: boolean) => Promise<string>} evaluate `isOwn` is false if a script of the tool's
 *   makes the value what it is. A replay lacks that script.
 * @property {() => Promise<string>} screenshot
 * @property {() => Promise<string>} back
 * @property {() => Promise<string>} messages
 * @property {() => Promise<unknown>} [close]
 */

/**
 * @param {Agent} agent
 * @param {string} description Such as `button "Click"`.
 */
async function find(agent, description) {
  const snapshot = await agent.snapshot();
  checkHas("the snapshot", snapshot, description);
  return snapshot.split("\n").find((line) => line.includes(description))?.match(agent.reference)?.[1] ?? "";
}

/** @type {Record<string, [string, (agent: Agent, origin: string) => Promise<void>]>} */
const USES = {
  snapshot: ["/cases/dom.html", async (agent) => void (await find(agent, 'button "Order"'))],
  click: [
    "/",
    async (agent) => {
      await agent.click(await find(agent, 'button "Click"'));
      checkHas("the count", await agent.evaluate("'clicks: ' + window.clicks"), "clicks: 1");
    },
  ],
  fill: [
    "/form.html",
    async (agent) => {
      await agent.fill(await find(agent, 'textbox "Name"'), "Ada");
      checkHas("the field", await agent.evaluate("'name: ' + document.getElementById('name').value", false), "name: Ada");
    },
  ],
  screenshot: ["/", async (agent) => checkHas("the result", await agent.screenshot(), "png")],
  history: [
    "/form.html",
    async (agent, origin) => {
      await agent.open(`${origin}/second.html`);
      await agent.back();
      checkHas("the title", await agent.evaluate("document.title", false), "Form");
    },
  ],
  console: [
    "/",
    async (agent, origin) => {
      await agent.open(`${origin}/cases/noisy.html`);
      checkHas("the messages", await agent.messages(), "tea");
    },
  ],
};

/** @param {(run: import("./support.mjs").Run) => Promise<Agent>} start It need not connect until it is first used. */
export function scenariosOfAgent(start) {
  /**
   * @param {string} step
   * @param {(typeof USES)[string]} use
   * @param {import("./support.mjs").Run} run
   */
  const perform = async (step, [path, use], run) => {
    const agent = await start(run);
    try {
      await run.step("goto");
      await agent.open(run.origin + path);
      await run.step(step);
      await use(agent, run.origin);
    } finally {
      await agent.close?.();
    }
  };
  /** @param {Agent} agent */
  const readTitle = async (agent) => checkHas("the title", await agent.evaluate("document.title"), "Form");
  const features = Object.entries(USES).map(([name, use]) => [name, perform.bind(null, "use", use)]);
  return { page: perform.bind(null, "evaluate", ["/form.html", readTitle]), ...Object.fromEntries(features) };
}
