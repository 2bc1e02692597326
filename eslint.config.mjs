// The scripts in widgets/ import nothing: views/frontend.py joins them. So ESLint is told, for each
// script, which names the scripts that are joined to it declare, and which of its own they use.

import { readFileSync, readdirSync } from "node:fs";
import { URL } from "node:url";

import js from "@eslint/js";
import { Linter } from "eslint";

// Not every global of a browser: `name`, `top` or `length` would hide a forgotten declaration.
const BROWSER_GLOBALS = [
  "cancelAnimationFrame",
  "clearInterval",
  "clearTimeout",
  "devicePixelRatio",
  "document",
  "getComputedStyle",
  "innerHeight",
  "matchMedia",
  "MutationObserver",
  "navigator",
  "requestAnimationFrame",
  "ResizeObserver",
  "setInterval",
  "setTimeout",
];

const PARSES_MARKUP = ["innerHTML", "outerHTML", "insertAdjacentHTML"];

const HOUSE_RULES = {
  curly: ["error", "multi-line"],
  eqeqeq: "error",
  "max-len": ["error", 100],
  "max-lines": ["error", 450],
  "no-eval": "error",
  "no-multi-assign": "error",
  "no-nested-ternary": "error",
  "no-new-func": "error",
  "no-restricted-properties": [
    "error",
    ...PARSES_MARKUP.map((property) => ({ property, message: "Build elements with html()." })),
  ],
  "no-return-assign": ["error", "always"],
  "no-sequences": ["error", { allowInParentheses: false }],
  "no-shadow": ["error", { builtinGlobals: true }], // also finds a name that two scripts declare
  "no-unused-expressions": "error", // such as `ready && draw()` in place of an `if`
  "no-var": "error",
  "one-var": ["error", "never"],
  "prefer-const": "error",
};

function read(path) {
  return readFileSync(new URL(path, import.meta.url), "utf-8");
}

/** A constant of views/frontend.py, which is made of strings, tuples and dicts. */
function frontendConstant(name) {
  const assignment = new RegExp(`^${name}\\b.*? = (\\([^)]*\\)|\\{[^}]*\\})`, "m");
  const [, python] = read("src/irlab/views/frontend.py").match(assignment);
  const withLists = python.replaceAll("(", "[").replaceAll(")", "]");
  return JSON.parse(withLists.replaceAll(/,\s*(?=[\]}])/g, "")); // JSON has no trailing commas
}

/** The names that a script declares at its top, and those that it uses without declaring them. */
function namesIn(script) {
  const linter = new Linter();
  linter.verify(read(`widgets/${script}.js`), {});
  const scopes = linter.getSourceCode()?.scopeManager?.scopes;
  if (!scopes) return { declares: [], needs: [] }; // a syntax error, which the real run reports
  const moduleScope = scopes.find(({ type }) => type === "module");
  return {
    declares: moduleScope.variables.map(({ name }) => name),
    needs: moduleScope.through.map(({ identifier }) => identifier.name),
  };
}

const sharedScripts = frontendConstant("SHARED_SCRIPTS");
const ownScripts = frontendConstant("OWN_SCRIPTS");
const helpers = [...sharedScripts, ...Object.values(ownScripts).flat()];
const scripts = readdirSync(new URL("widgets", import.meta.url))
  .filter((file) => file.endsWith(".js"))
  .map((file) => file.replace(/\.js$/, ""));
const widgets = scripts.filter((script) => !helpers.includes(script));
const bundles = widgets.map((widget) => [...sharedScripts, ...(ownScripts[widget] ?? []), widget]);
const names = Object.fromEntries(scripts.map((script) => [script, namesIn(script)]));

/** A script may rely on another only if no widget has the first without the second. */
function mayRelyOn(script, other) {
  const itsBundles = bundles.filter((bundle) => bundle.includes(script));
  return script !== other && itsBundles.every((bundle) => bundle.includes(other));
}

/** Not a check: it tells no-unused-vars of the names that other scripts use. */
const usedElsewhere = {
  meta: { schema: [{ type: "array" }] },
  create: ({ sourceCode, options: [usedNames] }) => ({
    Program(program) {
      for (const name of usedNames) sourceCode.markVariableAsUsed(name, program);
    },
  }),
};

function configFor(script) {
  const providers = scripts.filter((other) => mayRelyOn(script, other));
  const users = scripts.filter((other) => mayRelyOn(other, script));
  const globals = [...BROWSER_GLOBALS, ...providers.flatMap((other) => names[other].declares)];
  const usedNames = users.flatMap((other) => names[other].needs);
  return {
    files: [`widgets/${script}.js`],
    languageOptions: { globals: Object.fromEntries(globals.map((name) => [name, "readonly"])) },
    rules: { "joined/used-elsewhere": ["error", usedNames] },
  };
}

export default [
  js.configs.recommended,
  { plugins: { joined: { rules: { "used-elsewhere": usedElsewhere } } }, rules: HOUSE_RULES },
  ...scripts.map(configFor),
];
