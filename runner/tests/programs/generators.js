// watch: step
function* count(limit) {
  let step = 0;
  while (step < limit) {
    const reply = yield step;
    step += reply ?? 1;
  }
  return "done";
}
function drive() {
  const seen = [];
  for (const value of count(2)) {
    seen.push(value);
  }
  seen.push(count(5).next().value);
  return seen;
}
debugger;
drive();
