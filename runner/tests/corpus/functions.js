// Names, lengths and source text of every kind of function, and the stacks of errors.
const show = (f) => console.log(JSON.stringify([f.name, f.length, String(f)]));
const arrow = (x) => x + 1, nested = (x) => (y) => show(x, y) /* after */, anonymous = function () {};
let Unnamed = class {}, assigned;
assigned = async function* (a, b = () => 1) { yield a; };
class Shape extends Object {
  static count = 0;
  static { Shape.count = Math.abs(-2); }
  field = () => this.#hidden;
  #hidden = [1].map((n) => n * 2);
  ["comp" + "uted"] = function () {};
  constructor() { super(); this.made = new.target.name; }
  get area() { return 1; }
  static async *stream() { for await (const item of [1]) yield item; }
}
const shape = new Shape();
const literal = { method(a) { if (a) return "é😀"; }, get value() { return 1; }, arrow: () => {} };
[arrow, nested, nested(), anonymous, Unnamed, assigned, Shape, Shape.stream, shape.field, shape.computed].forEach(show);
[literal.method, literal.arrow, Object.getOwnPropertyDescriptor(literal, "value").get].forEach(show);
console.log(shape.made, shape.field(), Shape.count);

const stackOf = (f) => { try { f(); } catch (error) { console.log(error.message, "\n" + error.stack); } };
stackOf(() => { "é😀"; throw new Error("made"); });
stackOf(() => { let a = 1, b = null; if (a) return a + b.missing; });
stackOf(function named() { for (const item of [1]) { [item].forEach((n) => undefined(n)); } });
stackOf(() => { const text = `one
  two ${arrow(1)}`; /* a
  b */ JSON.parse(text, arrow(2)); });
stackOf(() => new (class Failing { field = missing(); })());
stackOf(() => ({ get x() { for (let i = 0; i < 1; i++, i.a.b); } }).x);
stackOf(() => eval("1 +* 2"));
stackOf(() => { const holder = { message: "captured" }; Error.captureStackTrace(holder); throw holder; });
stackOf(() => { try { null.x; } catch (error) { throw error; } });
stackOf(()=>{var a=[function(){return(1)+(null).x}];(function(){a[0]()})()});stackOf(()=>(0,[])["a b"]("c d")());
