// What stands behind a figure: its sums, its reasons, and the code that was timed.
/* exported evidenceBlock */

const BODY_MARK = "// barebench: body";

/**
 * Code that opens at its timed body. Copy takes the whole of it, as `barebench run` wants it.
 * @param {string} title
 * @param {string} listing
 * @param {boolean} open
 */
function codeBlock(title, listing, open) {
  const start = Math.max(listing.indexOf(BODY_MARK), 0);
  const text = (/** @type {string} */ code) => make("pre", { tabIndex: 0 }, code.trimEnd());
  const setup = make("details", {}, make("summary", { className: "quiet" }, "Set-up"), text(listing.slice(0, start)));
  const copy = make("button", { type: "button", className: "copy", ariaLive: "polite" }, "Copy");
  copy.onclick = async () => {
    try {
      await navigator.clipboard.writeText(listing);
      fill(copy, "Copied");
    } catch {
      fill(copy, "The browser refused; select the text");
      setup.open = true;
    }
  };
  return make("details", { open, className: "code" }, make("summary", {}, `Code: ${title}`), copy, start > 0 && setup, text(listing.slice(start)));
}

/**
 * @param {Evidence} evidence
 * @param {string[]} listings
 */
function evidenceBlock({ lines, notes }, listings) {
  const sums = lines.filter(([, sum]) => sum).map(([what, sum]) => make("div", {}, make("dt", {}, what), make("dd", {}, sum)));
  const timed = lines.flatMap(([what, , place]) => (place === null ? [] : [{ what, listing: listings[place] }]));
  return make("div", { className: "working" },
    sums.length > 0 && make("dl", { className: "sums" }, ...sums),
    ...notes.map((note) => prose(note)),
    sums.length > 0 && make("p", { className: "quiet" }, report.how_to_read_counts),
    ...timed.map(({ what, listing }, place) => codeBlock(what, listing, place === 0)));
}
