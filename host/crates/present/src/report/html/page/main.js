// The page's frame: its tabs, its cores and its snippets.

const TABS = [
  { id: "forms", title: "Forms", draw: drawForms, isOffered: report.forms.length > 0 },
  { id: "pipeline", title: "Pipeline", draw: drawPipelines, isOffered: report.cores.some((core) => core.pipeline) },
  { id: "snippets", title: "Snippets", draw: drawSnippets, isOffered: report.cores.some((core) => core.snippets.length) },
];

/** @param {string[]} changed the parts of the view that have changed */
function draw(changed) {
  if (changed.some((name) => name !== "form")) {
    const offered = TABS.filter(({ isOffered }) => isOffered);
    const current = offered.find(({ id }) => id === view.tab) ?? offered[0] ?? TABS[0];
    TABS.forEach((tab) => (byId(tab.id).hidden = tab !== current));
    fill(byId("tabs"), ...offered.map(({ id, title }) =>
      make("button", { ariaPressed: String(id === current.id), onclick: () => change({ tab: id, form: "" }) }, title)));
    fill(byId("cores"), ...report.cores.map(coreCard));
    current.draw();
  }
  if (changed.includes("form") || changed.includes("hide")) {
    markChosenForm();
    drawChosenForm();
  }
}

/**
 * Says what a core's figures are, and hides or shows them.
 * @param {Core} core
 * @param {number} index
 */
function coreCard({ target, headline, file }, index) {
  const shown = shownCores();
  const toggle = () => {
    const hidden = [...report.cores.keys()].filter((core) => shown.includes(core) === (core === index));
    change({ hide: hidden.length < report.cores.length ? hidden.join(",") : "" });
  };
  const source = {
    pmu: "cycles measured on hardware",
    model: `${target.llvm_version ? `LLVM ${target.llvm_version}'s ${target.llvm_model?.model ?? "model"}` : "a simulator"}, not a measurement`,
    instructions: "an emulator, not a measurement",
  }[target.timing];
  const setting = [target.isa, target.vector_bits && `${target.vector_bits}-bit`].filter(Boolean).join(", ");
  return make("button", { className: "card", ariaPressed: String(shown.includes(index)), title: `${file}: ${headline}`, onclick: toggle },
    make("b", {}, coreName(index)), make("span", { className: "quiet" }, ` ${setting}`),
    make("small", {}, `timing: ${target.timing}; ${source}`),
    ...(target.unfinished ? [make("small", {}, make("b", {}, `unfinished: ${target.unfinished}`))] : []));
}

function drawSnippets() {
  const cores = shownCores();
  const names = new Set(cores.flatMap((core) => report.cores[core].snippets.map(({ result }) => result.name)));
  const cellOf = (/** @type {string} */ name, /** @type {number} */ core) => {
    const snippet = report.cores[core].snippets.find(({ result }) => result.name === name);
    if (!snippet) {
      return "";
    }
    const { status, reason, cycles, events, warnings } = snippet.result;
    const counts = Object.entries(events).map(([event, count]) => [event, figure(count)]);
    const cell = heat("", cycles);
    fill(cell, link(status === "ok" ? figure(cycles) : status));
    cell.onclick = () => showPanel(name, make("h4", {}, coreName(core), timingBadge(core)), reason && make("p", {}, reason),
      ...warningList(warnings), grid(["event", "for each execution"], counts), experimentBlock(snippet.experiment, true));
    return cell;
  };
  const titles = cores.map((core) => make("th", {}, coreName(core), timingBadge(core)));
  const rows = [...names].map((name) => [make("td", { className: "asm", title: name }, name), ...cores.map((core) => cellOf(name, core))]);
  fill(byId("snippets"), make("p", { className: "quiet" }, "Cycles for one execution."), grid(["snippet", ...titles], rows));
}

fill(byId("version"), report.version);
document.title = `${[...report.cores.keys()].map(coreName).join(", ")} · barebench`;
addEventListener("hashchange", () => location.reload());
addEventListener("keydown", ({ key }) => key === "Escape" && change({ form: "" }));
startForms();
draw(Object.keys(view));
