// The page's frame: its tabs, its cores, its panel, and where the focus goes.
/* exported draw */

/** Each tab is drawn anew only when a part of the view that it `reads` has changed. */
const TABS = [
  { id: "forms", title: "Forms", draw: drawForms, isOffered: report.forms.length > 0, reads: ["search", "family", "status", "type", "differ", "sort"] },
  { id: "pipeline", title: "Pipeline", draw: drawPipelines, isOffered: report.cores.some((core) => core.pipeline), reads: [] },
  { id: "probes", title: "Probes", draw: drawProbes, isOffered: report.cores.some((core) => core.probes), reads: [] },
  { id: "snippets", title: "Your code", draw: drawSnippets, isOffered: report.cores.some((core) => core.snippets.length), reads: [] },
];
/** @type {Map<string, () => Promise<Panel | undefined>>} By `view.show`. */
const PANELS = new Map([["", formPanel], ["group", groupPanel], ["finding", findingPanel], ["snippet", snippetPanel]]);
for (const name of /** @type {const} */ (["pairing", "forwarding", "deliveries", "fusion"])) {
  PANELS.set(name, () => pipelineFigurePanel(name));
}

/** @type {Map<string, string>} What each tab, the header and the panel were last drawn for. */
const drawn = new Map();
/** @type {HTMLElement | null} What had the focus when the panel opened. */
let panelOpener = null;

/**
 * @param {string} part
 * @param {string[]} names of what it reads of the view
 */
function isStale(part, names) {
  const [before, now] = [drawn.get(part), JSON.stringify(names.map((name) => Reflect.get(view, name)))];
  drawn.set(part, now);
  return before !== now;
}

/**
 * Gives the focus to an element, or to the button of its name that has replaced it.
 * @param {Element | null} element
 */
function refocus(element) {
  const name = element instanceof HTMLButtonElement ? element.name : "";
  const target = element?.isConnected ? element : name && document.getElementsByName(name)[0];
  if (target instanceof HTMLElement && target !== document.body) {
    target.focus({ preventScroll: !element?.isConnected });
  }
  return document.activeElement === target && target !== document.body;
}

function draw() {
  const focused = document.activeElement;
  const offered = TABS.filter(({ isOffered }) => isOffered);
  const current = offered.find(({ id }) => id === view.tab) ?? offered[0] ?? TABS[0];
  if (isStale("header", ["tab", "hide"])) {
    TABS.forEach((tab) => (byId(tab.id).hidden = tab !== current));
    fill(byId("tabs"), ...offered.map(({ id, title }) =>
      make("button", { name: `tab ${id}`, ariaPressed: String(id === current.id), onclick: () => change({ ...NO_PANEL, tab: id }) }, title)));
    fill(byId("cores"), ...report.cores.map(coreCard));
  }
  if (isStale(current.id, [...current.reads, "hide"])) {
    current.draw();
  }
  if (!focused?.isConnected) {
    refocus(focused);
  }
  if (isStale("panel", [...Object.keys(NO_PANEL), "hide"])) {
    markChosenForm();
    drawPanel();
  }
}

/** On a phone the panel covers all else, which the keyboard must then not reach. */
function coverRest() {
  document.querySelectorAll("header, main > section").forEach((part) => part.toggleAttribute("inert", !byId("detail").hidden && isPhone.matches));
}

async function drawPanel() {
  const [panel, wanted] = [byId("detail"), drawn.get("panel")];
  const content = await PANELS.get(view.show)?.();
  if (drawn.get("panel") !== wanted) {
    return;
  }
  const [focused, wasOpen] = [document.activeElement, !panel.hidden];
  const isNew = isStale("subject", ["form", "show", "item"]);
  panel.hidden = !content;
  coverRest();
  if (!content) {
    if (wasOpen && (panel.contains(focused) || focused === document.body) && !refocus(panelOpener)) {
      refocus(byId("tabs").querySelector("[aria-pressed=true]"));
    }
    return;
  }
  const [title, ...rest] = content;
  const top = make("h2", { tabIndex: -1 }, title);
  fill(panel, make("button", { className: "close", ariaLabel: "Close", onclick: () => openPanel() }, "×"), top, ...rest);
  if (isNew) {
    if (focused instanceof HTMLElement && focused.isConnected) {
      // A click on a figure in the list focuses nothing, so its row stands in.
      panelOpener = focused === document.body || focused.id === "scroller" ? byId("rows").querySelector(".chosen button") : focused;
    }
    panel.scrollTop = 0;
    top.focus({ preventScroll: true });
    panel.querySelector(".wanted")?.scrollIntoView();
  } else if (!focused?.isConnected && !refocus(focused)) {
    top.focus({ preventScroll: true });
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
    timer: target.emulated ? "an emulator's clock, not a measurement" : "time measured on hardware",
    model: `${target.llvm_version ? `LLVM ${target.llvm_version}'s ${target.llvm_model?.model ?? "model"}` : "a simulator"}, not a measurement`,
    instructions: "an emulator, not a measurement",
  }[target.timing];
  const setting = [target.isa, target.environment === "linux" && "Linux", target.vector_bits && `${target.vector_bits}-bit`].filter(Boolean).join(", ");
  return make("button", { className: "card", name: `core ${index}`, ariaPressed: String(shown.includes(index)), title: `${file}: ${headline}`, onclick: toggle },
    make("b", {}, coreName(index)), make("span", { className: "quiet" }, ` ${setting}`),
    make("small", {}, `timing: ${target.timing}; ${source}`),
    ...(target.unfinished ? [make("small", {}, make("b", {}, `unfinished: ${target.unfinished}`))] : []));
}

fill(byId("version"), report.version);
document.title = `${[...report.cores.keys()].map(coreName).join(", ")} · barebench`;
addEventListener("keydown", ({ key }) => key === "Escape" && openPanel());
isPhone.addEventListener("change", coverRest);
startForms();
followAddress();
