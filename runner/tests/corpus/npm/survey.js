// What the driver of each library shares.

/** Prints the source of every function that can be reached from a value. */
function printSources(value, seen = new Set()) {
  if (Object(value) !== value || seen.has(value)) return;
  seen.add(value);
  if (typeof value === "function") console.log(String(value));
  for (const { value: inner, get } of Object.values(Object.getOwnPropertyDescriptors(value))) printSources(inner ?? get, seen);
}

/** Prints what a call gives, or the stack of what it throws. */
function print(call) {
  try {
    console.log(JSON.stringify(call()));
  } catch (error) {
    console.log(error.message, error.stack);
  }
}

function fail() {
  throw new Error("from a callback");
}

Error.stackTraceLimit = 50;
