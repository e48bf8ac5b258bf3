// Keeps a server alive, and lets evaluated code import a module, which under Node it cannot do itself.
globalThis.load = (url) => import(url);
setInterval(() => {}, 1e6);
// Node answers commands while it is still starting up, and not all of them well.
setTimeout(() => console.error("idle"));
