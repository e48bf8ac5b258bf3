// watch: rest
function unpack({ id, tags: [first, ...rest] }, scale = 2) {
  const { length } = rest;
  let [low, high = 9] = [id];
  [low, high] = [high, low];
  const copy = { ...rest, first };
  return low * scale + high + length + copy.first;
}
function pairs() {
  let sum = 0;
  for (const [key, value] of Object.entries({ a: 1, b: 2 })) {
    sum += key.length + value;
  }
  return sum;
}
debugger;
unpack({ id: 1, tags: ["x", "y", "z"] });
pairs();
