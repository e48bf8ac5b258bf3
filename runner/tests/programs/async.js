// watch: id
async function fetchPrice(id) {
  const base = await Promise.resolve(id * 10);
  if (id === 2) {
    throw new RangeError("sold out");
  }
  return base + 1;
}
async function order() {
  let total = 0;
  for (const id of [1, 2]) {
    try {
      total += await fetchPrice(id);
    } catch (error) {
      total += error.message.length;
    }
  }
  return total;
}
debugger;
order();
