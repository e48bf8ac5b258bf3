// watch: n
function factorial(n) {
  if (n <= 1) {
    return 1;
  }
  const below = factorial(n - 1);
  return n * below;
}
const isEven = (n) => {
  return n === 0 || isOdd(n - 1);
};
const isOdd = (n) => {
  return n !== 0 && isEven(n - 1);
};
debugger;
factorial(4);
Math.max(
  factorial(1),
  isEven(3),
);
