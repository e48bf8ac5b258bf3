// Works as agent tools do: in the page that is open, by the accessibility tree and by search, with no event to wait for.
const [library, url, origin] = process.argv.slice(2);

async function main() {
  const { webSocketDebuggerUrl } = await (await fetch(`${url}/json/version`)).json();
  const client = await require(library)({ target: webSocketDebuggerUrl, local: true });
  const enter = async (targetId) => {
    const { sessionId } = await client.send("Target.attachToTarget", { targetId, flatten: true });
    return (method, params = {}) => client.send(method, params, sessionId);
  };
  const value = async (send, expression) =>
    (await send("Runtime.evaluate", { expression, returnByValue: true })).result.value;
  const until = async (send, expression) => {
    while (!(await value(send, expression).catch(() => false)));
  };

  const { targetInfos } = await client.send("Target.getTargets");
  const send = await enter(targetInfos.find((target) => target.type === "page").targetId);
  await send("Page.navigate", { url: `${origin}/form.html` });
  await until(send, "document.title === 'Form' && document.readyState === 'complete'");

  const { nodes } = await send("Accessibility.getFullAXTree");
  const field = nodes.find((node) => node.role?.value === "textbox");
  await send("DOM.focus", { backendNodeId: field.backendDOMNodeId });
  await send("Input.insertText", { text: "Ada" });
  await value(send, "document.getElementById('name').value");

  await send("DOMSnapshot.captureSnapshot", { computedStyles: [] });
  const { root } = await send("DOM.getDocument");
  await send("DOM.querySelectorAll", { nodeId: root.nodeId, selector: "li" });
  const { searchId } = await send("DOM.performSearch", { query: "#agree" });
  const { nodeIds } = await send("DOM.getSearchResults", { searchId, fromIndex: 0, toIndex: 1 });
  const { model } = await send("DOM.getBoxModel", { nodeId: nodeIds[0] });
  const [x, y] = [model.content[0] + 20, model.content[1] + 20];
  for (const type of ["mousePressed", "mouseReleased"]) {
    await send("Input.dispatchMouseEvent", { type, x, y, button: "left", clickCount: 1 });
  }
  await value(send, "document.getElementById('agree').checked");

  const { targetId } = await client.send("Target.createTarget", { url: `${origin}/second.html` });
  const second = await enter(targetId);
  await until(second, "document.readyState === 'complete' && document.title === 'Second'");
  await value(second, "/*assert*/ document.querySelector('p').textContent");

  const { sessionId } = await client.send("Target.attachToTarget", { targetId });
  const message = { id: 1, method: "Runtime.evaluate", params: { expression: "/*assert*/ 6 * 7" } };
  await Promise.all([
    new Promise((resolve) => client.once("Target.receivedMessageFromTarget", resolve)),
    client.send("Target.sendMessageToTarget", { sessionId, message: JSON.stringify(message) }),
  ]);
  await client.close();
}

main();
