export let counter = 0;

export default function increment(by) {
  counter += by;
  return counter;
}
