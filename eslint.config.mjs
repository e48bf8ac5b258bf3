import js from "@eslint/js";
import globals from "globals";

export default [
  // The runner's test programs are input for a debugger, and are odd on purpose.
  { ignores: ["target/", "runner/tests/"] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node }, rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" } },
  { files: ["runner/vscode/*.js"], languageOptions: { sourceType: "commonjs" } },
  { files: ["harness/src/report/**/*.js", "fixtures/pages/**/*.js"], languageOptions: { globals: globals.browser } },
];
