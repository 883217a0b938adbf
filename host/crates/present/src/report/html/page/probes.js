// What `probe` found: a table of findings, and their curves with every core overlaid.
/* exported drawProbes, findingPanel */

/** @typedef {[number, Probes][]} Probed */

/** @returns {Promise<Probed>} */
async function probedCores() {
  const packs = shownCores().flatMap((core) => report.cores[core].probes ?? []);
  const cores = shownCores().filter((core) => report.cores[core].probes);
  return (await Promise.all(packs.map(unpack))).map((probes, place) => [cores[place], probes]);
}

/**
 * @param {Probed} probed
 * @param {string} name of a curve
 */
function curvePlot(probed, name) {
  const own = probed.flatMap(([core, probes]) => probes.curves.filter((curve) => curve.name === name).map((curve) => ({ core, probes, curve })));
  const curves = own.map(({ core, probes: { findings, texts }, curve: { points, steps } }) => ({
    label: coreTitle(core),
    look: core,
    points: points.map(({ x, y }) => /** @type {[number, number]} */ ([x, y])),
    marks: findings.flatMap(({ name, value, low, high }, place) =>
      (steps.includes(name) && value !== null ? [{ name: name.split(".")[0], text: texts[place], value, low: low ?? value, high: high ?? value }] : [])),
  }));
  const { method, x_unit, y_unit } = own[0].curve;
  const caption = make("figcaption", {}, make("b", {}, `${name}. `), method);
  return curves.some(({ points }) => points.length > 1) ? plot(x_unit, y_unit, curves, caption) : null;
}

/**
 * A store's offset down, and the load's across.
 * @param {Forwarded[]} all
 */
function forwardingMatrix(all) {
  const isAligned = (/** @type {Forwarded} */ it) => it.store_offset + it.load_offset === 0;
  const numbers = (/** @type {number[]} */ values) => [...new Set(values)].sort((a, b) => a - b);
  /** @type {(cells: Forwarded[], down: keyof Forwarded, across: keyof Forwarded, corner: string) => HTMLElement} */
  const matrix = (cells, down, across, corner) => {
    const columns = numbers(cells.map((it) => it[across]));
    const cell = (/** @type {number} */ row, /** @type {number} */ column) => cells.find((it) => it[down] === row && it[across] === column);
    return grid([corner, ...columns.map(String)], numbers(cells.map((it) => it[down])).map((row) => [
      make("th", { scope: "row" }, String(row)),
      ...columns.map((column) => cell(row, column)).map((it) => it && heat(String(Math.round(it.cycles * 10) / 10), it.cycles)),
    ]), "grid matrix");
  };
  const { store_bytes, load_bytes } = all.find((it) => !isAligned(it)) ?? all[0];
  const shifted = all.filter((it) => it.store_bytes === store_bytes && it.load_bytes === load_bytes);
  return [
    topic("Store forwarding, by size", "Cycles for a store and a load at one address. Bytes stored go down, and bytes loaded across.",
      matrix(all.filter(isAligned), "store_bytes", "load_bytes", "bytes"), false),
    topic("Store forwarding, by offset", `A store of ${store_bytes} bytes and a load of ${load_bytes}. The store's offset into a line goes down, and the load's across.`,
      matrix(shifted, "store_offset", "load_offset", "offset"), false),
  ];
}

async function drawProbes() {
  const { hide } = view;
  const probed = await probedCores();
  const names = [...new Set(probed.flatMap(([, { findings }]) => findings.map(({ name }) => name)))];
  const found = new Set(probed.flatMap(([, { findings }]) => findings.filter(({ reason }) => !reason).map(({ name }) => name)));
  const row = (/** @type {string} */ name) => [make("th", { scope: "row" }, name), ...probed.map(([core, { findings, texts }]) => {
    const place = findings.findIndex((finding) => finding.name === name);
    const open = () => openPanel({ show: "finding", core: String(core), item: name });
    const { reason, warnings } = findings[place] ?? {};
    return place >= 0 && make("td", { className: warnings.length > 0 ? "doubtful" : "", title: reason ?? warnings.join("\n") }, link(found.has(name) ? texts[place] : reason ?? "", open));
  })];
  const table = (/** @type {string[]} */ own) => grid(["finding", ...probed.map(([core]) => make("th", {}, ...coreTitle(core)))], own.map(row), "grid findings");
  const missing = names.filter((name) => !found.has(name));
  const curves = [...new Set(probed.flatMap(([, { curves }]) => curves.map(({ name }) => name)))];
  const rest = probed.filter(([, probes]) => probes.tuning.length + probes.store_forwarding.length > 0).map(([core, { tuning, store_forwarding }]) =>
    make("article", {}, make("h2", {}, ...coreTitle(core)), ...tuning.map((line) => make("p", { className: "asm" }, line)),
      ...(store_forwarding.length > 0 ? forwardingMatrix(store_forwarding) : [])));
  if (view.hide === hide) {
    fill(byId("probes"),
      found.size > 0 && topic("Findings", "Each opens to its curve. [ ] is the range that the curve allows, ? is not found, and ! has warnings.",
        table(names.filter((name) => found.has(name)))),
      missing.length > 0 && topic(`Not found: ${missing.length}`, "No core shows these, for the reason given.", table(missing), found.size === 0),
      make("div", { className: "plots" }, ...curves.map((name) => curvePlot(probed, name))),
      ...rest);
  }
}

/** @returns {Promise<Panel | undefined>} */
async function findingPanel() {
  const [probed, core] = [await probedCores(), Number(view.core)];
  const probes = probed.find(([own]) => own === core)?.[1];
  const place = probes?.findings.findIndex(({ name }) => name === view.item) ?? -1;
  if (!probes || place < 0) {
    return undefined;
  }
  const { name, low, high, claimed, reason, warnings, curve: curveName } = probes.findings[place];
  const curve = probes.curves.find((it) => it.name === curveName);
  const points = curve?.points.map(({ x, y, count }) => [String(x), String(y), ...(curve.event ? [String(count ?? "")] : [])]);
  return [`${name}: ${probes.texts[place]}`,
    make("h3", {}, ...coreTitle(core)),
    make("p", {}, reason ? `Not found: ${reason}.` : `The curve allows ${low} to ${high}.`, claimed !== null && ` The core's registers claim ${claimed}.`),
    ...warningList(warnings),
    curve && (curvePlot(probed, curve.name) ?? make("p", {}, curve.method)),
    curve && points && grid([curve.x_unit, curve.y_unit, ...(curve.event ? [curve.event] : [])], points)];
}
