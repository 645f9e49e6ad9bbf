// CommonJS, because only `require` follows NODE_PATH to the packages in .tools.
const js = require("@eslint/js");
const globals = require("globals");

const MARKUP = [
  "innerHTML",
  "outerHTML",
  "insertAdjacentHTML",
  "setHTMLUnsafe",
  "createContextualFragment",
  "srcdoc",
];

module.exports = [
  js.configs.recommended,
  {
    rules: {
      eqeqeq: "error",
      "no-eval": "error",
      "no-implied-eval": "error",
      "no-new-func": "error",
      "no-var": "error",
      "prefer-const": "error",
    },
  },
  {
    files: ["crates/compute-cli/src/inspector/page/*.js", "crates/compute-web/page/*.js"],
    languageOptions: { globals: globals.browser },
    rules: {
      "no-console": "error",
      "no-restricted-properties": [
        "error",
        ...MARKUP.map((property) => ({ property, message: "Users' text stays text: use dom.js." })),
        { object: "document", property: "write" },
      ],
    },
  },
  { files: ["**/*.mjs", "**/*.cjs"], languageOptions: { globals: globals.node } },
  // These hand functions to the page.
  {
    files: ["crates/compute-cli/tests/browser/*.mjs", "crates/compute-web-tests/browser/*.mjs"],
    languageOptions: { globals: globals.browser },
  },
];
