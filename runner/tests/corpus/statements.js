#!/usr/bin/env debugspec-runner
// Statements in every position where a marker could change their meaning. The odd layout is the point.
const log = console.log
let a = 1
let b = 2
;[a, b] = [b, a]
log(a, b)
if (a) if (!b) log("no"); else log("dangling else")
if (a) ; else log("no")
do a++; while (a < 4) log(a)
for (var i = 0, j = 5; i < j; i++, j--) log(i, j)
for (const key in { x: 1, y: 2 }) log(key)
for (var [p, q = 9] of [[1], [2, 3]]) log(p, q)
for (a of [7]); log(a)
first: for (let n = 0; n < 3; n++) for (;;) { if (n === 1) continue first; if (n === 2) break first; log("label", n); break }
block: { log("in"); break block }
switch (a) { case 7: let inner = "case"; log(inner); default: log("through"); break; case 8: function hoisted() { return 8 } }
if (a) function sloppy() { return "annex" }
log(sloppy(), typeof hoisted)
with ({ a: "with", f() { return this.a } }) { log(a, f()); a = 0 }
log((function () { return
  1 })(), (function () { "use strict"; return this })(), (function () { "use strict" })())
log((() => { try { return "try" } finally { log("finally") } })(), (() => { try { throw 1 } finally { return "swallowed" } })())
log((() => { for (const item of [1, 2]) try { continue } finally { log(item) } })())
log((() => { for (const item of { [Symbol.iterator]: () => ({ next: () => ({}), return: () => (log("closed"), {}) }) }) return item })())
log(((n) => n ? "yes" : "no")(0), (() => ({ literal: 1 }))(), ((x, y = x + 1, ...z) => [x, y, z])(1))
log(Math.max(1, 2,), Math.max(...[1, 3]), Math.max(), new Date(0).getTime(), new Array, new Array(2).length, a?.b?.(), log.none?.(1))
log((function () { return arguments.length })(), (function (x) { x = 2; return arguments[0] })(1), String.raw`a${1}\n`)
log((function (local) { eval("var made = local + 1"); return made })(1), (0, eval)("1; if (true) { 2 }"), new Function("x", "return x")(3))
log(/=/.test("="), 4 /2/ 1, a++ + ++a, typeof undeclared, void 0)
const closures = []
for (let n = 0; n < 2; n++) closures.push(() => n)
log(closures.map((f) => f()), Object.getOwnPropertyNames(Number.prototype), Object.getOwnPropertySymbols(Number.prototype))
try { early; let early } catch (error) { log(error.name) }
try { throw [1] } catch ([one]) { log(one) } // No line break follows.