// Building blocks of the page. Strings only ever become text nodes.
/* exported byId, fill, make, link, formLink, grid, framed, topic, heat, brief, coreTitle, timingBadge, prose, warningList */

const MARKS = { "≤": "an upper bound", "≈": "an estimate, with its range", "↻": "a round trip through memory", "?": "not known" };

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {Element} parent
 * @param {Child[]} children
 */
function fill(parent, ...children) {
  parent.replaceChildren(...children.filter((child) => child !== null && child !== undefined && child !== false));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {Child[]} children
 */
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  if (children.length > 0) {
    fill(element, ...children);
  }
  return element;
}

/**
 * @param {string} text
 * @param {() => void} [onclick] left out where a parent takes the click
 * @param {string} [name] by which it gets the focus back when it has been drawn anew
 */
function link(text, onclick, name = "") {
  return make("button", { type: "button", className: "link", name, onclick }, text);
}

/** @param {string} label an opcode, or a variant as in `ADDXrs (lsl #5)` */
function formLink(label) {
  const [, form, variant] = /** @type {string[]} */ (label.match(/^(\S*)(?: \((.*)\))?/s));
  return link(label, () => openPanel({ form, variant: variant ?? "" }));
}

/**
 * A table. A cell that is not yet a `td` or `th` is put in one.
 * @param {Child[]} header
 * @param {Child[][]} rows
 */
function grid(header, rows, className = "grid") {
  const row = (/** @type {"td" | "th"} */ tag, /** @type {Child[]} */ cells) =>
    make("tr", {}, ...cells.map((cell) => (cell instanceof HTMLTableCellElement ? cell : make(cell ? tag : "td", {}, cell))));
  const body = make("tbody", {});
  rows.forEach((cells) => body.append(row("td", cells)));
  return make("table", { className }, make("thead", {}, row("th", header)), body);
}

/**
 * Lets a table scroll under its headings, by keyboard too.
 * @param {string} ariaLabel
 * @param {HTMLElement} table
 */
function framed(ariaLabel, table) {
  return make("div", { className: "frame", tabIndex: 0, role: "group", ariaLabel }, table);
}

/**
 * @param {string} title
 * @param {string} caption
 * @param {HTMLElement} table
 */
function topic(title, caption, table, open = true) {
  return make("details", { open, className: "topic" },
    make("summary", {}, title), make("p", { className: "quiet" }, caption), framed(title, table));
}

/**
 * A cell that is darker for more cycles, from a quarter of one to 32. It explains its mark.
 * @param {string} text
 * @param {number | null} cycles
 */
function heat(text, cycles) {
  const cell = make("td", { className: "figure" }, text);
  const meaning = Reflect.get(MARKS, text.charAt(0));
  if (meaning) {
    cell.title = `${text.charAt(0)} is ${meaning}`;
  }
  if (cycles) {
    cell.style.setProperty("--heat", Math.min(Math.max((Math.log2(cycles) + 2) / 7, 0.05), 1).toFixed(2));
  }
  return cell;
}

/** @param {number | null} value */
function brief(value) {
  return value === null ? "?" : String(Math.round(value * 100) / 100);
}

/** @param {number} index */
function timingBadge(index) {
  const { target, headline } = report.cores[index];
  const timer = target.emulated ? "emulated" : "timed";
  const words = { pmu: "measured", timer, model: "modelled", instructions: "instruction counts" }[target.timing];
  return make("span", { className: `badge ${target.timing}`, title: headline }, words);
}

/** @param {number} index */
function coreTitle(index) {
  return [coreName(index), timingBadge(index)];
}

/**
 * A paragraph in which what stands between backticks is code.
 * @param {string} text
 */
function prose(text, className = "") {
  return make("p", { className }, ...text.split(/`([^`]*)`/).map((part, place) => (place % 2 ? make("code", {}, part) : part)));
}

/** @param {string[]} warnings */
function warningList(warnings) {
  return warnings.map((warning) => prose(warning, "warning"));
}
