// Curves of a cost against a size, with their steps marked.
/* exported plot */

const PLOT = { width: 560, height: 300, left: 56, right: 28, top: 22, bottom: 40 };
const CURVE_COLOURS = ["var(--accent)", "rgb(var(--hot))", "var(--good)", "var(--bad)", "var(--caution)", "var(--quiet)"];
const CURVE_DASHES = ["", "6 3", "2 3"];
const MOST_TICKS = 8;

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {Child[]} children
 */
function shape(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  Object.entries(attributes).forEach(([name, value]) => element.setAttribute(name, String(value)));
  fill(element, ...children);
  return element;
}

/**
 * An axis over `values`, which is logarithmic if they span much.
 * @param {number[]} values
 * @param {number} start the pixel of the least
 * @param {number} end that of the greatest
 * @param {number} base of the logarithm
 */
function axis(values, start, end, base) {
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const isLogarithmic = least > 0 && most / least > 30;
  const warp = (/** @type {number} */ value) => (isLogarithmic ? Math.log2(value) / Math.log2(base) : value);
  const [low, high] = isLogarithmic ? [Math.floor(warp(least)), Math.ceil(warp(most))] : [Math.min(least, 0), Math.max(most, 0) * 1.05 || 1];
  const unit = 10 ** Math.floor(Math.log10((high - low) / MOST_TICKS));
  const roundStep = unit * ([1, 2, 5].find((times) => (high - low) / (unit * times) <= MOST_TICKS) ?? 10);
  const step = isLogarithmic ? Math.ceil((high - low) / (MOST_TICKS + 1)) : roundStep;
  const first = Math.ceil(low / step);
  const ticks = Array.from({ length: Math.floor(high / step) - first + 1 }, (_, index) => (first + index) * step);
  return {
    place: (/** @type {number} */ value) => start + ((warp(value) - low) / (high - low)) * (end - start),
    ticks: ticks.map((tick) => (isLogarithmic ? base ** tick : tick)),
  };
}

/**
 * @param {number} value
 * @param {string} unit
 */
function tickText(value, unit) {
  const power = unit === "bytes" && value % 1024 === 0 && value > 0 ? Math.floor(Math.log2(value) / 10) : 0;
  return power ? `${value / 1024 ** power} ${"KMG"[power - 1]}iB` : value.toLocaleString("en", { notation: value < 1e5 ? "standard" : "compact" });
}

/**
 * @param {string} across what the values are of
 * @param {string} up what the costs are in
 * @param {Curve[]} curves
 * @param {Child} [caption]
 */
function plot(across, up, curves, caption) {
  const points = curves.flatMap((curve) => curve.points);
  const [right, bottom] = [PLOT.width - PLOT.right, PLOT.height - PLOT.bottom];
  const x = axis(points.map(([value]) => value), PLOT.left, right, 2);
  const y = axis(points.map(([, cost]) => cost), bottom, PLOT.top, 10);
  const colour = (/** @type {number} */ index) => CURVE_COLOURS[(curves[index].look ?? index) % CURVE_COLOURS.length];
  const style = (/** @type {number} */ index) => ({
    stroke: colour(index),
    "stroke-dasharray": CURVE_DASHES[(curves[index].look ?? index) % CURVE_DASHES.length],
  });
  /** @type {(mark: Mark, index: number) => Element} */
  const step = ({ name, text, value, low, high }, index) => shape("g", { class: "step", fill: colour(index), stroke: colour(index) },
    shape("title", {}, `${name}: ${text}`),
    shape("rect", { x: x.place(low), width: x.place(high) - x.place(low), y: PLOT.top, height: bottom - PLOT.top }),
    shape("line", { x1: x.place(value), x2: x.place(value), y1: PLOT.top, y2: bottom }),
    shape("text", { x: x.place(value) - 3, y: PLOT.top + 10 + 12 * index, "text-anchor": "end" }, name));
  const picture = shape("svg", { viewBox: `0 0 ${PLOT.width} ${PLOT.height}`, role: "img", "aria-label": `${up} against ${across}` },
    ...y.ticks.flatMap((tick) => [
      shape("line", { class: "rule", x1: PLOT.left, x2: right, y1: y.place(tick), y2: y.place(tick) }),
      shape("text", { x: PLOT.left - 6, y: y.place(tick) + 4, "text-anchor": "end" }, tickText(tick, up)),
    ]),
    ...x.ticks.map((tick) => shape("text", { x: x.place(tick), y: bottom + 16, "text-anchor": "middle" }, tickText(tick, across))),
    shape("text", { x: (PLOT.left + right) / 2, y: PLOT.height - 4, "text-anchor": "middle" }, across),
    shape("text", { transform: `translate(11 ${bottom / 2}) rotate(-90)`, "text-anchor": "middle" }, up),
    ...curves.flatMap(({ marks = [] }, index) => marks.map((mark) => step(mark, index))),
    ...curves.map((curve, index) => shape("g", { class: "curve", ...style(index) },
      shape("polyline", { points: curve.points.map(([value, cost]) => `${x.place(value)},${y.place(cost)}`).join(" ") }),
      ...curve.points.map(([value, cost]) => shape("circle", { cx: x.place(value), cy: y.place(cost), r: 2.5 },
        shape("title", {}, `${across} = ${value}: ${cost} ${up}`))))));
  const keys = curves.map(({ label, marks = [] }, index) => make("li", {},
    shape("svg", { viewBox: "0 0 24 8", "aria-hidden": "true" }, shape("polyline", { points: "0,4 24,4", ...style(index) })),
    ...label, ...marks.map(({ name, text }) => ` · ${name} ${text}`)));
  return make("figure", { className: "plot" }, caption, picture, make("ul", {}, ...keys));
}
