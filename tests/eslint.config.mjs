import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  { files: ["**/*.mjs", "**/*.cjs"], languageOptions: { globals: globals.node } },
  { files: ["src/**/*.js", "tests/web/*.mjs"], languageOptions: { globals: globals.browser } },
];
