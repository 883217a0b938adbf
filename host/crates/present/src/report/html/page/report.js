// The report's data, and the view of it that the address holds.
/* exported report, view, change, shownCores, coreName, unpack */

/** @type {Campaigns} */
const report = JSON.parse(document.getElementById("report")?.textContent ?? "");

const FIRST_VIEW = { tab: "forms", search: "", status: "any", type: "", differ: "", sort: "", hide: "", form: "" };
const view = { ...FIRST_VIEW, ...Object.fromEntries(new URLSearchParams(location.hash.slice(1))) };

/**
 * Changes the view, and keeps it in the address so that a link leads to it.
 * @param {Partial<typeof view>} changes
 */
function change(changes) {
  Object.assign(view, changes);
  const isChosen = (/** @type {[string, string]} */ [name, value]) => Reflect.get(FIRST_VIEW, name) !== value;
  history.replaceState(null, "", `#${new URLSearchParams(Object.entries(view).filter(isChosen))}`);
  draw(Object.keys(changes));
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

/**
 * @param {string} packed JSON, deflated, in Base64
 * @returns {Promise<any>}
 */
function unpack(packed) {
  const bytes = Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}
