// Generators, async functions, disposal and top-level await, in a module.
export const log = console.log;
export default function () { return "default"; }
function* inner() { try { log(yield 1); yield 2; } finally { log("inner closed"); yield "last"; } }
function* outer() { return yield* inner(); }
const running = outer();
log(running.next(), running.next("sent"), running.return(5), running.next());
try { const thrown = inner(); thrown.next(); thrown.throw(new Error("in")); thrown.next(); } catch (error) { log(error.stack); }

async function* ticks() { for (let n = 0; n < 3; n++) yield await new Promise((done) => setTimeout(done, 1, n)); }
for await (const tick of ticks()) { if (tick === 2) break; log("tick", tick); }
const order = [];
const task = async (name) => { order.push(name); await null; order.push(name.toUpperCase()); return name; };
log(await Promise.all([task("a"), task("b"), Promise.resolve().then(() => order.push("job"))]), order);
log(await (async () => { try { await Promise.reject(new RangeError("no")); } catch (error) { return error.stack; } })());
log((() => { using resource = { [Symbol.dispose]: () => log("disposed") }; return typeof resource; })());
{ await using resource = { [Symbol.asyncDispose]: async () => log("disposed later") }; log(typeof resource); }
log(import.meta.url.endsWith("coroutines.mjs"), this);
