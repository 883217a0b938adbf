// Which forms the filters leave, and in what order.
/* exported FIGURES, summaryOf, cyclesIn, findRows */

/** As the default of `barebench compare`. */
const SAME_RATIO = 1.03;
const SAME_CYCLES = 0.02;
const FIGURES = /** @type {const} */ ([["latency", "latency"], ["throughput", "issue"], ["uops", "µops"]]);

/**
 * @param {Form} form
 * @param {number} core
 * @returns {Summary | undefined}
 */
function summaryOf(form, core) {
  return report.summaries[form.summaries[core] ?? -1];
}

/** @param {string | undefined} text a figure, perhaps after its mark */
function cyclesIn(text) {
  const cycles = parseFloat(text?.replace(/^[≤≈↻]/, "") ?? "");
  return Number.isNaN(cycles) ? null : cycles;
}

/**
 * A word matches anywhere. With `*` or `?` it is a glob, and matches from a field's start.
 * @param {string} word
 */
function patternOf(word) {
  const escaped = word.replace(/[.+^${}()|[\]\\]/g, "\\$&");
  const glob = escaped.replace(/\*+/g, "\\S*").replaceAll("?", "\\S");
  return new RegExp(glob === escaped ? escaped : `^${glob}(?!\\S)`, "mi");
}

/**
 * The forms that can be written most like `typed`, each with that way of writing it.
 * @param {Spelling} typed
 */
function speltLike(typed) {
  /** @type {Map<Form, string>} */
  const found = new Map();
  let best = 0;
  for (const form of typed.mnemonic ? report.forms : []) {
    for (const text of form.also ? [form.asm, ...form.also] : [form.asm]) {
      const score = text.startsWith(typed.mnemonic) ? fit(typed, spellingOf(text)) : -1;
      if (score > best) {
        found.clear();
        best = score;
      }
      if (score === best && !found.has(form)) {
        found.set(form, text);
      }
    }
  }
  return found;
}

/** @type {WeakMap<Summary | string[], Map<string, number | null>>} */
const readTimings = new WeakMap();

/**
 * The cycles of each operand pair and of the issue, in a variant or in the main case.
 * @param {Summary} summary
 * @param {string} variant
 */
function timingsOf(summary, variant) {
  const own = summary.variants && Object.hasOwn(summary.variants, variant) ? summary.variants[variant] : undefined;
  let timings = readTimings.get(own ?? summary);
  if (!timings) {
    const [pairs, throughput] = own ?? [summary.pairs, summary.throughput];
    timings = new Map([["issue", cyclesIn(throughput)]]);
    for (const [inputs, output, cycles] of pairs.split("; ").map((group) => group.split(/[→ ]/))) {
      inputs.split(",").forEach((input) => timings?.set(`${input} ${output}`, cyclesIn(cycles)));
    }
    readTimings.set(own ?? summary, timings);
  }
  return timings;
}

/**
 * The first case in which the cores differ: "" for the main one, or a variant's name.
 * @param {Summary[]} summaries
 */
function differingCase(summaries) {
  const timed = [...new Set(summaries)].filter(({ status }) => status === "ok");
  const differs = (/** @type {number | null | undefined} */ a, /** @type {number | null} */ b) =>
    typeof a === "number" && b !== null && a > b * SAME_RATIO && a - b > SAME_CYCLES;
  return (timed.length > 1 ? ["", ...timed.flatMap(({ variants }) => Object.keys(variants ?? {}))] : []).find((variant) => {
    const all = timed.map((summary) => timingsOf(summary, variant));
    return all.some((one) => [...one].some(([name, cycles]) => all.some((other) => differs(other.get(name), cycles))));
  });
}

/** Timed forms come first, then those that are spelt as the reader typed, then those that every core has. */
function findRows() {
  const cores = shownCores();
  const typed = spellingOf(view.search);
  const asTyped = speltLike(typed);
  const spelt = asTyped.size === 0 && report.cores.some(({ target }) => target.isa !== "a64") ? speltLike(unconditional(typed)) : asTyped;
  const patterns = view.search.split(/\s+/).filter(Boolean).map(patternOf);
  const isNamed = (/** @type {Form} */ { opcode, asm, type }) => patterns.every((it) => it.test(opcode) || it.test(asm) || it.test(type ?? ""));
  const hasStatus = (/** @type {Summary} */ { status, is_doubtful }) =>
    view.status === "warnings" ? is_doubtful : view.status === "any" || view.status === status;
  /** @type {Row[][]} */
  const ranks = Array.from({ length: 8 }, () => []);
  for (const form of report.forms) {
    const isWanted = (!view.type || form.type === view.type) && (!view.family || form.family === view.family);
    // Operands make it an instruction, whose words are not to be looked for one by one.
    if (!isWanted || !(spelt.has(form) || ((spelt.size === 0 || typed.shape.length === 0) && isNamed(form)))) {
      continue;
    }
    const summaries = cores.map((core) => summaryOf(form, core)).filter((summary) => summary !== undefined);
    const variant = view.differ ? differingCase(summaries) : "";
    if (variant !== undefined && summaries.some(hasStatus)) {
      const isExact = spelt.has(form) || form.opcode === view.search;
      const timed = summaries.filter(({ status }) => status === "ok").length;
      ranks[4 * Number(timed === 0) + 2 * Number(!isExact) + Number(timed < cores.length)].push({ form, variant, spelt: spelt.get(form) });
    }
  }
  return view.sort ? sorted(ranks.flat()) : ranks.flat();
}

/**
 * `view.sort` is a column, after a minus for descending. Forms without the figure come last.
 * @param {Row[]} rows
 */
function sorted(rows) {
  const direction = view.sort.startsWith("-") ? -1 : 1;
  const [column, core] = view.sort.replace("-", "").split(".");
  const field = FIGURES.find(([name]) => name === column)?.[0];
  const keyOf = (/** @type {Form} */ form) =>
    field ? cyclesIn(summaryOf(form, Number(core))?.[field]) : form[column === "asm" || column === "type" ? column : "opcode"];
  const keyed = rows.map((row) => ({ row, key: keyOf(row.form) ?? null }));
  keyed.sort(({ key: a }, { key: b }) =>
    a === null || b === null ? Number(a === null) - Number(b === null) : direction * (Number(a > b) - Number(a < b)));
  return keyed.map(({ row }) => row);
}
