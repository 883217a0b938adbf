// The report's data, and the view of it that the address holds.
/* exported report, view, change, openPanel, followAddress, shownCores, coreName, unpack */

/** @type {Campaigns} */
const report = JSON.parse(document.getElementById("report")?.textContent ?? "");

/** What the panel shows: a form, or an item of some other kind, and a figure of it on one core. */
const NO_PANEL = { form: "", show: "", item: "", core: "", variant: "", figure: "" };
const FIRST_VIEW = { tab: "", search: "", family: "", status: "any", type: "", differ: "", sort: "", hide: "", ...NO_PANEL };
const view = { ...FIRST_VIEW };
let wasTyping = false;

/** Takes the view from the address, and draws it. */
function followAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  Object.entries(FIRST_VIEW).forEach(([name, usual]) => Reflect.set(view, name, given.get(name) ?? usual));
  draw();
}

/**
 * Goes to another view, which Back leaves again. A word that is being typed counts as one view.
 * @param {Partial<typeof view>} changes
 */
function change(changes) {
  const next = Object.entries({ ...view, ...changes });
  const changed = next.filter(([name, value]) => Reflect.get(view, name) !== value);
  if (changed.length === 0) {
    return;
  }
  const isTyping = changed.every(([name]) => name === "search");
  const address = `#${new URLSearchParams(next.filter(([name, value]) => Reflect.get(FIRST_VIEW, name) !== value))}`;
  history[isTyping && wasTyping ? "replaceState" : "pushState"](null, "", address);
  wasTyping = isTyping;
  followAddress();
}

addEventListener("popstate", () => {
  wasTyping = false;
  followAddress();
});

/** @param {Partial<typeof NO_PANEL>} panel nothing, to close it */
function openPanel(panel = {}) {
  change({ ...NO_PANEL, ...panel });
}

/** The indices of the cores that the reader has not hidden. */
function shownCores() {
  const hidden = view.hide.split(",");
  return [...report.cores.keys()].filter((index) => !hidden.includes(String(index)));
}

/**
 * The CPU and any whose model it borrows, with the file's name where two campaigns are of one CPU.
 * @param {number} index
 */
function coreName(index) {
  const { target, file } = report.cores[index];
  const namesakes = report.cores.filter((core) => core.target.cpu === target.cpu);
  const lender = target.llvm_model?.written_for ?? target.llvm_model?.model ?? target.cpu;
  const name = lender === target.cpu ? target.cpu : `${target.cpu} as ${lender}`;
  return namesakes.length > 1 ? `${name} (${file})` : name;
}

const MOST_UNPACKED = 64;
/** @type {Map<string, Promise<any>>} */
const unpacked = new Map();

/**
 * @param {string} name of an element that holds JSON, deflated, in Base64
 * @returns {Promise<any>}
 */
function unpack(name) {
  if (!unpacked.has(name)) {
    const text = atob(document.getElementById(name)?.firstChild?.nodeValue ?? "");
    const bytes = new Uint8Array(text.length).map((_, index) => text.charCodeAt(index));
    if (unpacked.size >= MOST_UNPACKED) {
      unpacked.clear();
    }
    unpacked.set(name, new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json());
  }
  return /** @type {Promise<any>} */ (unpacked.get(name));
}
