// What differs between two revisions of CDP, worked out with nothing of debugspec's, as a check on `protocol diff`:
//
//     node count.mjs node_modules/devtools-protocol harness/protocol/cdp.json
//
// It prints the names under keys such as "commands added".

import { readFileSync, statSync } from "node:fs";

/**
 * Each definition and each field, under its name, as a text that is the same if they mean the same.
 * @param {string} path
 */
function flatten(path) {
  const files = statSync(path).isFile() ? [path] : ["browser", "js"].map((it) => `${path}/json/${it}_protocol.json`);
  /** @type {Map<string, {own: string, fields: Map<string, string>}>} */
  const definitions = new Map();
  for (const domain of files.flatMap((file) => JSON.parse(readFileSync(file, "utf8")).domains)) {
    /** @type {(it: any) => unknown[]} */
    const meaning = (it) => [
      it.$ref?.replace(/^(?!.*\.)/, `${domain.domain}.`) ?? it.type,
      [it.optional, it.deprecated, it.experimental].map(Boolean),
      it.enum?.toSorted(),
      it.items && meaning(it.items),
    ];
    for (const sort of ["command", "event", "type"]) {
      for (const definition of domain[`${sort}s`] ?? []) {
        const fields = new Map();
        for (const [list, prefix] of [["properties", ""], ["parameters", "parameters."], ["returns", "returns."]]) {
          for (const field of definition[list] ?? []) fields.set(prefix + field.name, JSON.stringify(meaning(field)));
        }
        const name = `${sort} ${domain.domain}.${definition.name ?? definition.id}`;
        definitions.set(name, { own: JSON.stringify(meaning(definition)), fields });
      }
    }
  }
  return definitions;
}

const [before, after] = process.argv.slice(2).map(flatten);
/** @type {Record<string, string[]>} */
const found = {};
/** @type {(key: string, name: string) => void} */
const note = (key, name) => (found[key] ??= []).push(name);
/** @type {(one: Map<string, unknown>, other: Map<string, unknown>) => Set<string>} */
const keys = (one, other) => new Set([...one.keys(), ...other.keys()]);
/** @type {(was: unknown, is: unknown) => string} */
const action = (was, is) => (was === undefined ? "added" : is === undefined ? "removed" : "changed");

for (const key of keys(before, after)) {
  const [was, is] = [before.get(key), after.get(key)];
  const fields = was && is ? [...keys(was.fields, is.fields)].filter((it) => was.fields.get(it) !== is.fields.get(it)) : [];
  fields.forEach((it) => note(`fields ${action(was?.fields.get(it), is?.fields.get(it))}`, `${key} ${it}`));
  if (fields.length > 0 || was?.own !== is?.own) {
    const [sort, name] = key.split(" ");
    note(`${sort}s ${action(was, is)}`, name);
  }
}
console.log(JSON.stringify(found));
