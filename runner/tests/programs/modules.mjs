// watch: total
// watch: counter
import increment, { counter } from "./lib/counter.mjs";

let total = 0;
export function add(amount) {
  const next = increment(amount);
  total += next + counter;
  return total;
}
debugger;
add(1);
add(2);
