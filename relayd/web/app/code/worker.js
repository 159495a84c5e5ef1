// Finds the colours of code with highlight.js, and the changed words of a diff with jsdiff.

/**
 * @typedef {{language: string, texts: string[], signs: string[]}} Job Each line's text, and its sign in the diff.
 * @typedef {{from: number, to: number, kind: string}} Span `kind` is a class for the styles.
 * @typedef {{colours: Span[], changes: Span[]}} Marks Of one line.
 */

/** Each vendored language, and its other names as a file's ending or a fence's. */
const LANGUAGES = {
  bash: "sh zsh shell",
  c: "h",
  cpp: "cc cxx hpp c++",
  csharp: "cs",
  css: "scss",
  diff: "patch",
  dockerfile: "docker",
  go: "golang",
  ini: "toml cfg",
  java: "",
  javascript: "js jsx mjs cjs",
  json: "jsonc",
  kotlin: "kt kts",
  makefile: "make mk",
  php: "",
  python: "py pyi",
  ruby: "rb",
  rust: "rs",
  sql: "",
  swift: "",
  typescript: "ts tsx mts",
  xml: "html svg vue plist",
  yaml: "yml",
};
/** Longer lines are mostly minified or data, and make the grammars slow. */
const LONGEST_COLOURED_LINE = 2000;
/** With more differing words than this, or less in common, the lines were rewritten and marks would only be noise. */
const MOST_CHANGED_WORDS = 400;
const LEAST_SHARE_IN_COMMON = 0.4;

const vendored = (/** @type {string} */ path) => import(`../../vendor/${path}`);

addEventListener("message", async (/** @type {MessageEvent<Job>} */ { data: job }) => {
  const marks = job.texts.map(() => /** @type {Marks} */ ({ colours: [], changes: [] }));
  // If a library does not load, the code stays plain.
  await Promise.allSettled([findColours(job, marks), findChanges(job, marks)]);
  postMessage(marks);
});

/** @param {Job} job @param {Marks[]} marks */
async function findColours({ language: given, texts, signs }, marks) {
  const wanted = given.toLowerCase();
  const [language] = Object.entries(LANGUAGES).find((it) => it.join(" ").split(" ").includes(wanted)) ?? [];
  if (!wanted || !language || texts.join("\n").split("\n").some((it) => it.length > LONGEST_COLOURED_LINE)) return;
  const [core, grammar] = await Promise.all(["core", language].map((name) => vendored(`highlight/${name}.min.js`)));
  if (!core.default.getLanguage(language)) core.default.registerLanguage(language, grammar.default);
  // The text before and the text after are each coloured whole, as a string or a comment may span lines.
  for (const otherSide of signs.includes("-") ? ["+", "-"] : ["-"]) {
    const side = [...texts.keys()].filter((line) => signs[line] !== otherSide);
    const html = core.default.highlight(side.map((line) => texts[line]).join("\n"), { language }).value;
    for (const [index, spans] of byLine(spansOfHtml(html), side, texts).entries()) marks[side[index]].colours = spans;
  }
}

/** highlight.js writes only `span` tags and escaped text. The innermost span counts. @param {string} html */
function spansOfHtml(html) {
  const [spans, open] = [/** @type {Span[]} */ ([]), /** @type {string[]} */ ([])];
  let from = 0;
  for (const [, kind, closing, text] of html.matchAll(/<span class="([^"]*)">|(<\/span>)|([^<]+)/g)) {
    if (closing) open.pop();
    else if (!text) open.push(kind);
    else {
      const to = from + text.replace(/&[^;]+;/g, "&").length;
      if (open.length > 0) spans.push({ from, to, kind: open[open.length - 1] });
      from = to;
    }
  }
  return spans;
}

/** @param {Job} job @param {Marks[]} marks */
async function findChanges({ texts, signs }, marks) {
  for (const { index, 1: removed, 2: added } of signs.join("").matchAll(/(-+)(\++)/g)) {
    const { diffArrays } = await vendored("jsdiff/diff/array.js");
    const lines = Array.from(removed + added, (_, offset) => index + offset);
    const sides = [lines.slice(0, removed.length), lines.slice(removed.length)];
    const words = sides.map((side) => side.map((line) => texts[line]).join("\n").match(/[\p{L}\p{M}\p{N}_]+|[^]/gu) ?? []);
    /** @type {{value: string[], added: boolean, removed: boolean}[]} */
    const parts = diffArrays(...words, { maxEditLength: MOST_CHANGED_WORDS }) ?? [];
    const ink = (/** @type {string[]} */ them) => them.join("").replace(/\s/g, "").length;
    const inCommon = ink(parts.flatMap((part) => (part.added || part.removed ? [] : part.value)));
    if (inCommon < LEAST_SHARE_IN_COMMON * Math.min(...words.map(ink))) continue;
    for (const [number, side] of sides.entries()) {
      const spans = changedSpans(parts.filter((part) => !(number === 0 ? part.added : part.removed)));
      for (const [at, ofLine] of byLine(spans, side, texts).entries()) marks[side[at]].changes = ofLine;
    }
  }
}

/** @param {{value: string[], added: boolean, removed: boolean}[]} parts Of one side. */
function changedSpans(parts) {
  const spans = [];
  let from = 0;
  for (const { value, added, removed } of parts) {
    const to = from + value.join("").length;
    if (added || removed) spans.push({ from, to, kind: "changed" });
    from = to;
  }
  return spans;
}

/** Cuts the spans of some lines, joined by line breaks, into those of each. */
function byLine(/** @type {Span[]} */ spans, /** @type {number[]} */ lines, /** @type {string[]} */ texts) {
  let [start, first] = [0, 0];
  return lines.map((line) => {
    const [end, ofLine] = [start + texts[line].length, /** @type {Span[]} */ ([])];
    while (first < spans.length && spans[first].to <= start) first++;
    for (let next = first; next < spans.length && spans[next].from < end; next++) {
      const { from, to, kind } = spans[next];
      ofLine.push({ from: Math.max(from, start) - start, to: Math.min(to, end) - start, kind });
    }
    start = end + 1;
    return ofLine;
  });
}

export {};
