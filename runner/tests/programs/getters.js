// watch: this.side
const square = {
  side: 3,
  get area() {
    const area = this.side * this.side;
    return area;
  },
  set area(value) {
    this.side = Math.sqrt(value);
  },
};
function measure() {
  const before = square.area;
  square.area = 16;
  const sizes = [1, 2].map((factor) => {
    return factor * square.area;
  });
  return before + sizes.length;
}
debugger;
measure();
