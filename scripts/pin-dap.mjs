// Writes harness/protocol/dap.json from a release of the npm package @vscode/debugprotocol:
//
//     node scripts/pin-dap.mjs 1.68.0
//
// The package has only TypeScript declarations, so they go through a schema generator. The model keeps the facts and
// drops the descriptions. It has one definition on each line, so that a diff is readable.

import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const GENERATOR = "ts-json-schema-generator@2.4.0";

const [revision] = process.argv.slice(2);
if (!/^\d+\.\d+\.\d+$/.test(revision ?? "")) {
  console.error("usage: node scripts/pin-dap.mjs VERSION");
  process.exit(2);
}

const folder = mkdtempSync(join(tmpdir(), "pin-dap-"));
try {
  const packages = [GENERATOR, `@vscode/debugprotocol@${revision}`];
  execFileSync("npm", ["install", "--silent", "--ignore-scripts", "--prefix", folder, ...packages]);
  const declarations = "node_modules/@vscode/debugprotocol/lib/debugProtocol.d.ts";
  const flags = ["--path", declarations, "--expose", "all", "--jsDoc", "none", "--additional-properties", "--no-type-check"];
  const schema = execFileSync(join(folder, "node_modules/.bin/ts-json-schema-generator"), flags, { cwd: folder });
  const { definitions } = JSON.parse(schema.toString().replaceAll("DebugProtocol.", ""), withIntegers);
  const lines = Object.entries(definitions).map(([name, shape]) => `"${name}":${JSON.stringify(shape)}`);
  const model = `{"revision":"${revision}","definitions":{\n${lines.join(",\n")}\n}}\n`;
  writeFileSync(new URL("../harness/protocol/dap.json", import.meta.url), model);
} finally {
  rmSync(folder, { recursive: true });
}

/**
 * TypeScript has one type of number. In the specification they are all integers, but for percentages.
 * @param {string} key
 * @param {any} value
 */
function withIntegers(key, value) {
  return value?.type === "number" && key !== "percentage" ? { ...value, type: "integer" } : value;
}
