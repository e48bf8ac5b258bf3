// What the real editors debug.
function tax(amount) {
  const rate = 0.25;
  return amount * rate;
}

function total(item, price) {
  const count = 4;
  const net = price * count;
  const gross = net + tax(net);
  return `${item}: ${gross}`;
}

console.log(total("tea", 3));
