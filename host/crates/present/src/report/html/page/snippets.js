// Users' own functions, loops and snippets.
/* exported drawSnippets, snippetPanel */

/** @returns {Promise<Panel | undefined>} */
async function snippetPanel() {
  const core = Number(view.core);
  const found = report.cores[core]?.snippets.find(([{ name }]) => name === view.item);
  if (!found) {
    return undefined;
  }
  const [{ name, per, cycles, status, events, warnings, returned, returns, value, buffers, assumed }, pack] = found;
  /** @type {Part<Evidence>} */
  const { items: [evidence], listings } = await unpack(pack);
  const counts = Object.entries(events).map(([event, count]) => [event, brief(count)]);
  const outputs = [
    ...(returned && returns !== "void" ? [["returned", value ?? returned]] : []),
    ...(buffers ?? []).map(({ argument, crc32 }) => [`CRC-32 of argument ${argument}`, `0x${crc32.toString(16).padStart(8, "0")}`]),
  ];
  return [name,
    make("h3", {}, ...coreTitle(core), make("br", {}), status === "ok" ? `cycles for each ${per}: ${brief(cycles)}` : status),
    ...warningList(warnings),
    evidenceBlock(evidence, listings),
    counts.length > 0 && grid(["event", `for each ${per}`], counts),
    outputs.length > 0 && grid(["output", "after one call"], outputs),
    assumed && framed("Assumed", grid(["assumed", "value", "role"], assumed.map((it) => [it.of, it.value, it.role])))];
}

/**
 * One plot for each name that was swept, with a curve for each function on each core.
 * @param {number[]} cores
 */
function sweepPlots(cores) {
  /** @type {Map<string, Map<string, Curve>>} */
  const plots = new Map();
  for (const core of cores) {
    for (const [{ sweep, cycles }] of report.cores[core].snippets) {
      if (sweep && sweep.value !== null && cycles !== null) {
        const curves = plots.get(sweep.name) ?? new Map();
        const key = `${core} ${sweep.series}`;
        const curve = curves.get(key) ?? { label: [`${sweep.series} on `, ...coreTitle(core)], points: [] };
        curve.points.push([sweep.value, cycles]);
        plots.set(sweep.name, curves.set(key, curve));
      }
    }
  }
  return [...plots].map(([name, curves]) => {
    curves.forEach((curve) => curve.points.sort(([a], [b]) => a - b));
    return plot(name, "cycles", [...curves.values()]);
  });
}

function drawSnippets() {
  const cores = shownCores();
  const byName = cores.map((core) => new Map(report.cores[core].snippets.map(([result]) => [result.name, result])));
  const names = [...new Set(byName.flatMap((snippets) => [...snippets.keys()]))].sort(new Intl.Collator("en", { numeric: true }).compare);
  const cellOf = (/** @type {string} */ name, /** @type {number} */ place) => {
    const snippet = byName[place].get(name);
    if (!snippet) {
      return "";
    }
    const { status, cycles, warnings } = snippet;
    const cell = heat("", cycles);
    cell.classList.toggle("doubtful", warnings.length > 0);
    cell.title = warnings.join("\n");
    fill(cell, link(status === "ok" ? brief(cycles) : status));
    cell.onclick = () => openPanel({ show: "snippet", core: String(cores[place]), item: name });
    return cell;
  };
  const unit = (/** @type {string} */ name) => byName.map((snippets) => snippets.get(name)?.per).find(Boolean);
  const titles = cores.map((core) => make("th", {}, ...coreTitle(core)));
  const rows = names.map((name) => [make("th", { scope: "row", title: name }, name), unit(name), ...cores.map((_, place) => cellOf(name, place))]);
  fill(byId("snippets"), framed("Figures", grid(["name", "cycles for one", ...titles], rows)), make("div", { className: "plots" }, ...sweepPlots(cores)));
}
