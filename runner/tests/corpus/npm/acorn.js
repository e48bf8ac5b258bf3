printSources(acorn);
for (const source of [String(printSources), "class A { #b = /c/u; static { `${d?.e}` } }", "let a; let a", "({ a: [1, (2 +)] })"]) {
  print(() => acorn.parse(source, { ecmaVersion: "latest", locations: true }));
}
