// The panels of a pipeline: one group, or the evidence for one figure.
/* exported groupPanel, pipelineFigurePanel */

/** @returns {Promise<Panel | undefined>} */
async function groupPanel() {
  const [core, number] = [Number(view.core), Number(view.item)];
  const pipeline = await pipelineOf(core);
  const group = pipeline?.groups[number - 1];
  if (!pipeline || !group) {
    return undefined;
  }
  const { title, name, figures: [latency, throughput], members, summary, is_doubtful } = group;
  /** @type {(side: 0 | 1) => Child[][]} */
  const pairs = (side) => pipeline.pairing.rows.flatMap((pair, place) =>
    (pair[side] === number ? [[groupLink(core, pipeline, pair[side ? 0 : 1]), rowLink(core, "pairing", place, pairVerdict(pair))]] : []));
  const paths = forwardingTable(core, pipeline, (producer, consumer) => producer === number || consumer === number);
  return [`Group ${number}, ${title}`,
    make("h3", {}, ...coreTitle(core)),
    make("p", {}, "It is timed as ", formLink(name), `: latency ${latency || "none"}, issue ${throughput}.`),
    make("p", { className: is_doubtful ? "warning" : "" }, summary.join(" ")),
    make("details", { open: true, className: "topic" }, make("summary", {}, `Its ${members.length} forms`),
      make("p", { className: "members" }, ...members.map(formLink))),
    pairs(0).length > 0 && topic("Pairing, as the first", "When each group can follow it.", grid(["then", "issues"], pairs(0), "grid paths"), false),
    pairs(1).length > 0 && topic("Pairing, as the second", "When it can follow each group.", grid(["after", "it issues"], pairs(1), "grid paths"), false),
    paths.tBodies[0].rows.length > 0 && topic("Forwarding", "Cycles sooner than the producer's latency that the consumer can start.", paths, false)];
}

/**
 * @param {TableName} name
 * @returns {Promise<Panel | undefined>}
 */
async function pipelineFigurePanel(name) {
  const [core, place] = [Number(view.core), Number(view.item)];
  const pipeline = await pipelineOf(core);
  if (!pipeline?.[name].rows[place]) {
    return undefined;
  }
  const { evidence, rows_a_part } = pipeline[name];
  /** @type {Part<Evidence>} */
  const { items, listings } = await unpack(evidence[Math.floor(place / rows_a_part)]);
  const [title, ...sides] = figureTitle(core, pipeline, name, place);
  return [title, make("h3", {}, ...coreTitle(core)), sides.length > 0 && make("p", {}, ...sides), evidenceBlock(items[place % rows_a_part], listings)];
}

/**
 * What a figure says, and the way to what it is about.
 * @param {number} core
 * @param {Pipeline} pipeline
 * @param {TableName} name
 * @param {number} place
 * @returns {Panel}
 */
function figureTitle(core, pipeline, name, place) {
  const group = (/** @type {number} */ number) => groupLink(core, pipeline, number);
  if (name === "pairing") {
    const pair = pipeline.pairing.rows[place];
    return [`Pairing: ${pairVerdict(pair)}`, "First ", group(pair[0]), ", then ", group(pair[1]), "."];
  } else if (name === "forwarding") {
    const [producer, output, consumer, input, advance] = pipeline.forwarding.rows[place];
    return [`Forwarding: an advance of ${brief(advance)}`, `From ${output} of `, group(producer), ` to ${input} of `, group(consumer), "."];
  } else if (name === "deliveries") {
    const [producer, output, consumer, cycles] = pipeline.deliveries.rows[place];
    return [`Cycles to a consumer: ${brief(cycles)}`, `From ${output} of `, formLink(producer), ` to ${consumer}.`];
  }
  return [`Fusion of ${pipeline.fusion.rows[place][0]}`];
}
