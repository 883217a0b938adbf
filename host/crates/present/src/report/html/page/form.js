// The panel of one form: its figures on every core, and how the chosen one was found.
/* exported formPanel */

/** @typedef {{core: number, detail: Detail, listings: string[]}} Case */

/**
 * @param {string} opcode
 * @param {number} core
 * @returns {Promise<Case[]>}
 */
async function casesOn(opcode, core) {
  const pack = report.cores[core].details.filter(([first]) => first <= opcode).at(-1);
  /** @type {Part<[string, Detail[]]> | undefined} */
  const part = pack && await unpack(pack[1]);
  const details = part?.items.find(([own]) => own === opcode)?.[1] ?? [];
  return details.map((detail) => ({ core, detail, listings: part?.listings ?? [] }));
}

/** @returns {Promise<Panel | undefined>} */
async function formPanel() {
  const form = report.forms.find(({ opcode }) => opcode === view.form);
  if (!form) {
    return undefined;
  }
  const cases = (await Promise.all(shownCores().map((core) => casesOn(form.opcode, core)))).flat();
  const names = [...new Set(cases.map(({ detail }) => detail.name))];
  const chosen = names.includes(view.variant) ? view.variant : "";
  const sections = names.map((name) => caseSection(cases.filter(({ detail }) => detail.name === name), name === chosen));
  const type = form.type && `; GCC type ${form.type}, by rules that a language model wrote`;
  return [form.opcode, make("p", { className: "quiet" }, `Family: ${form.family}`, type), ...sections];
}

/**
 * The figure that the address names. Plain "latency" is the slowest pair, as in the table.
 * @param {Case[]} cases
 */
function chosenFigure(cases) {
  const own = cases.find(({ core }) => String(core) === view.core) ?? cases.find(({ detail }) => detail.status === "ok") ?? cases[0];
  const { figures } = own.detail;
  const latencies = figures.filter(({ label }) => label.startsWith("latency"));
  const slowest = latencies.reduce((most, next) => ((next.value ?? -1) >= (most.value ?? -1) ? next : most), latencies[0] ?? figures[0]);
  return { ...own, figure: figures.find(({ label }) => label === view.figure) ?? slowest };
}

/**
 * A row for each core, and a column for each figure.
 * @param {Case[]} cases
 * @param {boolean} isChosen
 */
function caseSection(cases, isChosen) {
  const { name: variant, asm } = cases[0].detail;
  const chosen = isChosen ? chosenFigure(cases) : undefined;
  const all = new Set(cases.flatMap(({ detail }) => detail.figures.map(({ heading }) => heading)));
  const headings = [...[...all].filter((heading) => heading.includes("→")), "issue", "µops"];
  const rows = cases.map(({ core, detail: { status, figures } }) => {
    /** @type {(figure: Figure, cell: HTMLTableCellElement) => HTMLTableCellElement} */
    const explained = (figure, cell) => {
      const choose = () => openPanel({ form: view.form, core: String(core), variant, figure: figure.label });
      const button = link(figure.text, undefined, `${variant} ${core} ${figure.label}`);
      button.ariaPressed = String(chosen?.core === core && figure === chosen.figure);
      fill(cell, button);
      return Object.assign(cell, { onclick: choose });
    };
    const cells = status === "ok"
      ? headings.map((heading) => figures.find((it) => it.heading === heading)).map((it) => it && explained(it, heat(it.text, it.label === "uops" ? null : it.value)))
      : [explained(figures[0], make("td", { colSpan: headings.length, className: `absent ${status}` }))];
    return [make("th", { scope: "row" }, ...coreTitle(core)), ...cells];
  });
  const warnings = cases.flatMap(({ core, detail }) => detail.warnings.map((text) => `${coreName(core)}: ${text}`));
  return make("section", { className: variant && isChosen ? "wanted" : "" },
    variant ? make("h3", {}, variant) : null,
    make("p", { className: "asm" }, asm),
    make("div", { className: "wide" }, grid(["", ...headings], rows)),
    ...warningList(warnings),
    chosen && figureEvidence(chosen));
}

/** @param {Case & {figure: Figure}} chosen */
function figureEvidence({ core, detail: { group, pipeline }, listings, figure: { label, text, evidence } }) {
  const toGroup = () => openPanel({ show: "group", core: String(core), item: String(group) });
  return make("div", { className: "evidence" },
    make("h3", {}, ...coreTitle(core), make("br", {}), label === "status" ? text : `${label.replace("_", " ")}: ${text}`),
    evidenceBlock(evidence, listings),
    pipeline.length > 0 && make("p", { className: "place" }, `${pipeline.join(" ")} `, group !== null && link("See its group", toGroup)));
}
