// `npm run lint` runs ESLint from the top of the repository, so that it checks the tests' JavaScript too.

import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["target/", "relayd/web/vendor/"] },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: {
      eqeqeq: "error",
      "no-var": "error",
      "prefer-const": "error",
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
          property,
          message: "Text from a session must stay text: build nodes instead.",
        })),
      ],
    },
  },
];
