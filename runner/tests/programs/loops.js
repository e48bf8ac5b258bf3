// watch: i
// watch: item
function loops() {
  const closures = [];
  for (let i = 0; i < 2; i++) {
    const twice = i * 2;
    closures.push(() => {
      return i + twice;
    });
  }
  let total = 0;
  for (const item of closures) {
    total += item();
  }
  for (const key in { a: 1, b: 2 }) {
    if (key === "a") {
      continue;
    }
    total += key.length;
  }
  while (total > 3) {
    total -= 1;
  }
  do {
    total += 1;
  } while (total < 5);
  outer: for (var row = 0; ; row++) {
    while (true) {
      if (row === 1) {
        break outer;
      }
      break;
    }
  }
  return total;
}
debugger;
loops();
