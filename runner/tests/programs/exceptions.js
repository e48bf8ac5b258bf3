// watch: error.name
function fail(kind) {
  if (kind === "value") {
    throw 42;
  }
  if (kind === "native") {
    JSON.parse("{");
  }
  return kind.missing.field;
}
function attempt(kind) {
  let outcome = "started";
  try {
    try {
      fail(kind);
    } finally {
      outcome += " cleaned";
    }
  } catch {
    outcome += " caught";
  }
  return outcome;
}
function override() {
  try {
    throw new Error("first");
  } catch (error) {
    const message = error.message;
    return message.length;
  }
}
debugger;
attempt("value");
attempt("native");
attempt("engine");
override();
