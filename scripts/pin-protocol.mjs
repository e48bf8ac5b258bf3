// Writes harness/protocol/cdp.json from a release of the npm package devtools-protocol:
//
//     node scripts/pin-protocol.mjs 0.0.1781000
//
// The model keeps the facts and drops the descriptions. It has one definition on each line, so that a diff is readable.

import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const [revision] = process.argv.slice(2);
if (!/^\d+\.\d+\.\d+$/.test(revision ?? "")) {
  console.error("usage: node scripts/pin-protocol.mjs VERSION");
  process.exit(2);
}

const folder = mkdtempSync(join(tmpdir(), "pin-protocol-"));
try {
  execFileSync("npm", ["install", "--silent", "--ignore-scripts", "--prefix", folder, `devtools-protocol@${revision}`]);
  const domains = ["browser", "js"].flatMap((part) => {
    const text = readFileSync(join(folder, `node_modules/devtools-protocol/json/${part}_protocol.json`), "utf8");
    return JSON.parse(text, (key, value) => (key === "description" ? undefined : value)).domains;
  });
  const model = `{"revision":"${revision}","domains":[\n${domains.map(domainText).join(",\n")}\n]}\n`;
  writeFileSync(new URL("../harness/protocol/cdp.json", import.meta.url), model);
} finally {
  rmSync(folder, { recursive: true });
}

/** @param {Record<string, unknown>} domain */
function domainText(domain) {
  const fields = Object.entries(domain).map(([key, value]) => {
    const isList = Array.isArray(value) && key !== "dependencies";
    return `"${key}":${isList ? `[\n${value.map((item) => JSON.stringify(item)).join(",\n")}\n]` : JSON.stringify(value)}`;
  });
  return `{${fields.join(",")}}`;
}
