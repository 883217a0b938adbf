// The table of forms. Rows are made only as the reader scrolls to them.
/* exported startForms, drawForms, markChosenForm */

const ROWS_AT_ONCE = 24;
/** With more cores than this, a row has no room for every operand pair. */
const MOST_CORES_WITH_PAIRS = 2;

const hasTypes = report.forms.some(({ type }) => type);
const isPhone = matchMedia("(max-width: 800px)");
const showsPairs = () => !isPhone.matches && shownCores().length <= MOST_CORES_WITH_PAIRS;
const filters = /** @type {HTMLFormElement} */ (byId("filters"));
/** @type {Row[]} */
let matching = [];

/**
 * @param {string} column
 * @param {string} title
 */
function heading(column, title, className = "") {
  const ariaSort = { [column]: "ascending", [`-${column}`]: "descending" }[view.sort] ?? null;
  const onclick = () => change({ sort: view.sort === column ? `-${column}` : column });
  return make("th", { ariaSort, className, onclick }, link(title, undefined, `sort ${column}`));
}

function drawHead() {
  const more = isPhone.matches ? [] : [heading("asm", "instance"), ...(hasTypes ? [heading("type", "GCC type")] : [])];
  const colSpan = FIGURES.length + Number(showsPairs());
  const titles = shownCores().map((core) => make("th", { colSpan, scope: "colgroup", className: "core first" }, make("div", {}, ...coreTitle(core))));
  const figures = shownCores().flatMap((core) => [
    ...FIGURES.map(([name, title], place) => heading(`${name}.${core}`, title, place ? "figure" : "figure first")),
    showsPairs() && make("th", { className: "pairs" }, "operand pairs"),
  ]);
  fill(byId("head"),
    make("tr", {}, make("td", {}), more.length > 0 && make("td", { colSpan: more.length }), ...titles),
    make("tr", {}, heading("opcode", "opcode"), ...more, ...figures));
  // A core's name slides along its columns, up to the opcodes that cover them.
  firstColumn.disconnect();
  firstColumn.observe(/** @type {Element} */ (byId("head").querySelector("td")));
}

const firstColumn = new ResizeObserver(([{ borderBoxSize }]) => byId("head").style.setProperty("--covered", `${borderBoxSize[0].inlineSize}px`));

/**
 * @param {Summary | undefined} summary
 * @param {boolean} hasPairs
 */
function cellsOf(summary, hasPairs) {
  if (summary?.status !== "ok") {
    const text = [summary?.status, hasPairs && summary?.reason].filter(Boolean).join(": ");
    const colSpan = FIGURES.length + Number(hasPairs);
    return [make("td", { colSpan, className: `first absent ${summary?.status ?? ""}`, title: summary?.reason ?? "" }, text)];
  }
  const { latency, throughput, uops, pairs, is_doubtful } = summary;
  const longest = heat(latency, cyclesIn(latency));
  longest.title = [pairs, longest.title, is_doubtful && "! has warnings"].filter(Boolean).join("\n");
  longest.classList.add("first");
  longest.classList.toggle("doubtful", is_doubtful);
  const rest = [heat(throughput, cyclesIn(throughput)), heat(uops, null)];
  return [longest, ...rest, ...(hasPairs ? [make("td", { className: "pairs", title: pairs }, pairs)] : [])];
}

/** @param {Row} row */
function rowOf({ form: { opcode, asm, type }, form, variant, spelt = asm }) {
  const note = variant !== "" && make("small", { className: "warning" }, `differs with ${variant}`);
  const names = isPhone.matches
    ? [make("th", { scope: "row" }, link(opcode, undefined, opcode), make("small", {}, spelt), note)]
    : [
      make("th", { scope: "row" }, link(opcode, undefined, opcode), note),
      make("td", { className: "asm", title: spelt }, spelt),
      hasTypes && make("td", { className: "type quiet", title: type ?? "" }, type),
    ];
  const hasPairs = showsPairs();
  const cells = shownCores().flatMap((core) => cellsOf(summaryOf(form, core), hasPairs).map((cell, place) => {
    const figure = ["latency", "inverse_throughput", "uops", "latency"][place];
    cell.onclick = (event) => {
      event.stopPropagation();
      openPanel({ form: opcode, core: String(core), variant, figure });
    };
    return cell;
  }));
  return make("tr", { onclick: () => openPanel({ form: opcode, variant }) }, ...names, ...cells);
}

function addRows() {
  const rows = byId("rows");
  const start = rows.childElementCount;
  rows.append(...matching.slice(start, start + ROWS_AT_ONCE).map(rowOf));
  markChosenForm();
  const more = byId("more");
  fill(more, matching.length === 0 && "No form matches.");
  // Observing afresh reports the end again if it is still in sight.
  nearEnd.unobserve(more);
  if (rows.childElementCount < matching.length) {
    nearEnd.observe(more);
  }
}

const nearEnd = new IntersectionObserver(([end]) => end.isIntersecting && addRows(), { root: byId("scroller"), rootMargin: "100px" });

function markChosenForm() {
  [...byId("rows").children].forEach((row, place) => row.classList.toggle("chosen", matching[place].form.opcode === view.form));
}

/**
 * The arrow keys go from form to form.
 * @param {KeyboardEvent} event
 */
function stepThroughRows(event) {
  const row = /** @type {Element} */ (event.target).closest("tr");
  const next = { ArrowDown: row?.nextElementSibling, ArrowUp: row?.previousElementSibling }[event.key];
  if (next) {
    event.preventDefault();
    next.querySelector("button")?.focus();
  }
}

function startForms() {
  const statuses = new Set(["ok", ...report.summaries.map(({ status }) => status)]);
  const options = [...statuses].map((status) => new Option(`Status: ${status}`, status));
  fill(filters.status, new Option("Any status", "any"), ...options, new Option("With warnings", "warnings"));
  for (const [field, title] of /** @type {const} */ ([["family", "Any family"], ["type", "Any GCC type"]])) {
    const names = [...new Set(report.forms.map((form) => form[field] ?? ""))].filter(Boolean).sort();
    fill(filters[field], new Option(title, ""), ...names.map((name) => new Option(name)));
    filters[field].hidden = names.length === 0;
  }
  byId("differ").hidden = report.cores.length < 2;
  byId("rows").onkeydown = stepThroughRows;
  isPhone.onchange = () => {
    drawHead();
    drawForms();
  };
  filters.onsubmit = (event) => {
    event.preventDefault();
    byId("rows").querySelector("button")?.focus();
  };
  filters.oninput = () => {
    const { search, family, status, type, differ } = filters;
    change({ search: search.value, family: family.value, status: status.value, type: type.value, differ: differ.checked ? "1" : "" });
  };
}

function drawForms() {
  for (const name of /** @type {const} */ (["search", "family", "status", "type"])) {
    filters[name].value = view[name];
  }
  filters.differ.checked = Boolean(view.differ);
  byId("scroller").scrollTop = 0;
  matching = findRows();
  fill(byId("count"), `${matching.length} of ${report.forms.length} forms`);
  if (isStale("head", ["sort", "hide"])) {
    drawHead();
  }
  fill(byId("rows"));
  addRows();
}
