// What `measure --pipeline` inferred: heat maps of pipe use and pairing, forwarding and fusion.
/* exported drawPipelines, pipelineOf, groupLink, rowLink, pairVerdict, forwardingTable */

/**
 * @param {number} core
 * @returns {Promise<Pipeline | undefined>}
 */
async function pipelineOf(core) {
  const pack = report.cores[core]?.pipeline;
  return pack ? unpack(pack) : undefined;
}

async function drawPipelines() {
  const { hide } = view;
  const sections = await Promise.all(shownCores().map(async (core) => {
    const pipeline = await pipelineOf(core);
    return pipeline && pipelineSection(core, pipeline);
  }));
  if (view.hide === hide) {
    fill(byId("pipeline"), ...sections);
  }
}

/**
 * @param {number} core
 * @param {Pipeline} pipeline
 * @param {number} number from 1
 */
function groupLink(core, { groups }, number) {
  const title = `${number} ${groups[number - 1]?.title}`;
  // A narrow table cuts the text short.
  return Object.assign(link(title, () => openPanel({ show: "group", core: String(core), item: String(number) })), { title });
}

/**
 * Leads to the evidence for a row of one of the pipeline's tables.
 * @param {number} core
 * @param {TableName} show
 * @param {number} place
 * @param {string} text
 */
function rowLink(core, show, place, text) {
  return link(text, () => openPanel({ show, core: String(core), item: String(place) }));
}

/** @param {Pairing} pair */
function pairVerdict([, , together, delay]) {
  return together === null ? "unclear" : together ? "together" : `${brief(delay)} later`;
}

/**
 * @param {number} core
 * @param {Pipeline} pipeline
 */
function pipelineSection(core, pipeline) {
  const { facts, warnings, ungrouped, pairing, forwarding, deliveries, fusion } = pipeline;
  const fusions = fusion.rows.map(([asm, adjacent, apart, fused], place) => [
    make("th", { scope: "row" }, asm), brief(adjacent), brief(apart),
    rowLink(core, "fusion", place, fused === null ? "not known" : fused ? "yes" : "no"),
  ]);
  const others = Object.entries(ungrouped).map(([reason, forms]) =>
    make("details", {}, make("summary", {}, `${forms.length}: ${reason}`), make("p", { className: "members" }, ...forms.map(formLink))));
  return make("article", {},
    make("h2", {}, ...coreTitle(core)),
    make("dl", { className: "facts" }, ...facts.map(([name, value]) => make("div", {}, make("dt", {}, name), make("dd", {}, value)))),
    ...warningList(warnings),
    topic("Pipe use", "Cycles that one instruction takes of each pipe, on average. Pipes are in no physical order. An empty row is " +
      "limited by the width alone. ? marks pipes that are only a guess, ≤ an upper bound and ≈ an estimate.", pipeUse(core, pipeline)),
    others.length > 0 && topic("Forms in no group", "Nothing is known of their pipes.", make("div", {}, ...others)),
    pairing.rows.length > 0 && topic("Pairing",
      "The row opens a cycle and the column comes next. Dotted pairs issue together; a number is the second's wait in cycles.",
      pairingMap(core, pipeline)),
    forwarding.rows.length > 0 && topic("Forwarding", "Cycles sooner than the producer's latency that the consumer can start.",
      forwardingTable(core, pipeline, () => true), false),
    deliveries.rows.length > 0 && topic("Consumers", "Cycles to each kind of consumer, for the results that do not reach all alike.",
      deliveryTable(core, pipeline), false),
    fusions.length > 0 && topic("Fusion", "Cycles for a pair and a no-op, which comes after the two or between them.",
      grid(["pair", "adjacent", "apart", "fused"], fusions), false));
}

/**
 * @param {number} core
 * @param {Pipeline} pipeline
 */
function pipeUse(core, pipeline) {
  const pipes = [...Array(pipeline.pipes).keys()];
  const rows = pipeline.groups.map(({ name, members, slots, uses, figures, fit_error, is_doubtful }, place) => {
    const loads = pipes.map((pipe) =>
      uses.filter((use) => use.pipes.includes(pipe)).reduce((sum, use) => sum + use.cycles / use.pipes.length, 0));
    return [
      make("th", { scope: "row" }, groupLink(core, pipeline, place + 1)),
      make("td", { className: "asm" }, formLink(name)),
      String(members.length),
      ...figures.map((text) => heat(text, null)),
      String(slots),
      make("td", { className: is_doubtful ? "doubtful" : "" }, fit_error),
      ...loads.map((load) => {
        const cell = heat(load ? `${brief(load)}${is_doubtful ? "?" : ""}` : "", is_doubtful ? null : load * 12);
        cell.classList.add("pipe");
        cell.classList.toggle("guess", is_doubtful);
        return cell;
      }),
    ];
  });
  return grid(["group", "timed as", "forms", "latency", "issue", "slots", "fit error", ...pipes.map((pipe) => `P${pipe}`)], rows, "grid pipes");
}

/**
 * @param {number} core
 * @param {Pipeline} pipeline
 * @param {(producer: number, consumer: number) => boolean} isWanted
 */
function forwardingTable(core, pipeline, isWanted) {
  const rows = pipeline.forwarding.rows.flatMap(([producer, output, consumer, input, advance], place) => (isWanted(producer, consumer)
    ? [[groupLink(core, pipeline, producer), output, groupLink(core, pipeline, consumer), input, rowLink(core, "forwarding", place, brief(advance))]]
    : []));
  return grid(["producer", "result", "consumer", "input", "advance"], rows, "grid paths");
}

/**
 * @param {number} core
 * @param {Pipeline} pipeline
 */
function deliveryTable(core, { deliveries, consumers }) {
  /** @type {Map<string, Child[]>} */
  const rows = new Map();
  for (const [place, [name, output, consumer, cycles]] of deliveries.rows.entries()) {
    const row = rows.get(`${name} ${output}`) ?? [make("th", { scope: "row" }, formLink(name)), output, ...consumers.map(() => "")];
    row[2 + consumers.indexOf(consumer)] = rowLink(core, "deliveries", place, brief(cycles));
    rows.set(`${name} ${output}`, row);
  }
  return grid(["producer", "result", ...consumers], [...rows.values()]);
}

/**
 * One stop for Tab. The arrow keys move within it, and Enter opens a pair.
 * @param {number} core
 * @param {Pipeline} pipeline
 */
function pairingMap(core, pipeline) {
  const { pairing, groups } = pipeline;
  const numbers = [...new Set(pairing.rows.flatMap(([first, second]) => [first, second]))].sort((a, b) => a - b);
  const places = new Map(pairing.rows.map(([first, second], place) => [`${first} ${second}`, place]));
  const cellOf = (/** @type {number | undefined} */ place) => {
    if (place === undefined) {
      return make("td", { tabIndex: -1 });
    }
    const [first, second, together, delay] = pairing.rows[place];
    const cell = heat(together === null ? "?" : together ? "•" : String(Math.round(delay ?? 0)), together === false && delay ? delay * 3 : null);
    cell.classList.toggle("together", together === true);
    const title = `${groups[first - 1].name}, then ${groups[second - 1].name}: ${pairVerdict(pairing.rows[place])}`;
    return Object.assign(cell, { title, tabIndex: place ? -1 : 0, onclick: () => openPanel({ show: "pairing", core: String(core), item: String(place) }) });
  };
  const rows = numbers.map((first) => [
    make("th", { scope: "row" }, Object.assign(groupLink(core, pipeline, first), { tabIndex: -1 })),
    ...numbers.map((second) => cellOf(places.get(`${first} ${second}`))),
  ]);
  const names = numbers.map((number) => make("span", { title: groups[number - 1].title }, `${number} ${groups[number - 1].title.split(": ").at(-1)}`));
  return Object.assign(grid(["", ...names], rows, "pairing"), { onkeydown: stepThroughCells });
}

/** @param {KeyboardEvent} event */
function stepThroughCells(event) {
  const cell = /** @type {HTMLTableCellElement} */ (event.target);
  const inRow = (/** @type {Element | null | undefined} */ row) => row?.children[cell.cellIndex];
  const next = {
    ArrowLeft: cell.previousElementSibling,
    ArrowRight: cell.nextElementSibling,
    ArrowUp: inRow(cell.parentElement?.previousElementSibling),
    ArrowDown: inRow(cell.parentElement?.nextElementSibling),
  }[event.key];
  if (event.key === "Enter") {
    event.preventDefault();
    cell.click();
  } else if (next instanceof HTMLElement && next.tagName === "TD") {
    event.preventDefault();
    [cell.tabIndex, next.tabIndex] = [-1, 0];
    next.focus();
  }
}
