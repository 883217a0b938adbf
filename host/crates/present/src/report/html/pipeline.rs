//! An inferred pipeline as the page shows it. The evidence for its tables lies in further packs.

use std::collections::BTreeMap;

use results::analyse::mixes::Workings;
use results::store::Store;
use serde::Serialize;
use types::error::Result;
use types::pipeline::{Consumer, Pipeline, Use};
use types::result::whole;
use types::working::Working;

use super::evidence::Listings;
use super::packs::Packs;
use crate::report::{percent, pipeline as text};

const FIGURES_A_PART: usize = 128;

/// The pair, its cycles side by side and apart, and whether it fuses.
type FusionRow<'a> = (&'a str, Option<f64>, Option<f64>, Option<bool>);

#[derive(Serialize)]
struct Shown<'a> {
    facts: Vec<(String, String)>,
    warnings: Vec<String>,
    pipes: u32,
    groups: Vec<Group<'a>>,
    ungrouped: BTreeMap<&'a str, Vec<&'a str>>,
    /// The two groups, by number, whether they issue together, and the delay.
    pairing: Table<(usize, usize, Option<bool>, Option<f64>)>,
    /// The producer and its result, the consumer and its input, and the advance.
    forwarding: Table<(usize, &'a str, usize, &'a str, f64)>,
    /// The producer, its result, the kind of consumer, and the cycles.
    deliveries: Table<(&'a str, &'a str, &'static str, f64)>,
    fusion: Table<FusionRow<'a>>,
    consumers: [&'static str; 6],
}

#[derive(Serialize)]
struct Group<'a> {
    name: &'a str,
    title: &'a str,
    asm: &'a str,
    members: Vec<&'a String>,
    /// The latency and the inverse throughput, with their marks.
    figures: [String; 2],
    slots: u32,
    uses: &'a [Use],
    fit_error: String,
    is_doubtful: bool,
    summary: Vec<String>,
}

#[derive(Serialize)]
struct Table<Row> {
    rows: Vec<Row>,
    rows_a_part: usize,
    evidence: Vec<String>,
}

fn table<Row>(
    store: &Store,
    packs: &Packs,
    worked: impl Iterator<Item = (Row, Result<Working>)>,
) -> Result<Table<Row>> {
    let (rows, workings): (Vec<_>, Vec<_>) = worked.unzip();
    let workings: Vec<_> = workings.into_iter().collect::<Result<_>>()?;
    let part = |workings: &[Working]| {
        let mut listings = Listings::new(store);
        let items =
            workings.iter().map(|working| listings.evidence(working)).collect::<Result<_>>()?;
        Ok(packs.add(&listings.part(items)))
    };
    Ok(Table {
        rows,
        rows_a_part: FIGURES_A_PART,
        evidence: workings.chunks(FIGURES_A_PART).map(part).collect::<Result<_>>()?,
    })
}

/// Gives the name of its pack.
pub fn pack(store: &Store, pipeline: &Pipeline, packs: &Packs) -> Result<String> {
    let workings = Workings(&|key| store.observation(key));
    let numbers: BTreeMap<_, _> =
        text::numbered(pipeline).map(|(number, group)| (group.name.as_str(), number)).collect();
    let number = |name: &str| numbers.get(name).copied().unwrap_or_default();
    let pairs = pipeline.pairing.iter();
    let paths = pipeline.forwarding.iter().filter(|path| path.advance != 0.0);
    let results = pipeline.handovers.iter().flat_map(|handover| {
        handover.results.iter().map(|result| (handover.name.as_str(), result))
    });
    let uneven = results.filter(|(_, result)| {
        result.deliveries.iter().any(|it| whole(it.cycles) != result.latency)
    });
    let deliveries = uneven.flat_map(|(name, result)| {
        result.deliveries.iter().map(move |it| (name, result.output.as_str(), it))
    });
    let is_in_order = pipeline.in_order == Some(true);
    let groups = text::numbered(pipeline).map(|(_, group)| Group {
        name: &group.name,
        title: &group.title,
        asm: &group.asm,
        members: group.members.iter().chain(&group.variants).collect(),
        figures: text::marked_figures(group),
        slots: group.slots,
        uses: &group.uses,
        fit_error: percent(group.fit_error),
        is_doubtful: group.is_doubtful,
        summary: text::place_of(pipeline, &group.name),
    });
    Ok(packs.add(&Shown {
        facts: text::facts(pipeline),
        warnings: text::warnings(pipeline),
        pipes: pipeline.pipes,
        groups: groups.collect(),
        ungrouped: text::ungrouped_by_reason(pipeline),
        pairing: table(
            store,
            packs,
            pairs.map(|it| {
                (
                    (number(&it.first), number(&it.second), it.together, it.delay),
                    workings.pairing(it),
                )
            }),
        )?,
        forwarding: table(
            store,
            packs,
            paths.map(|it| {
                (
                    (
                        number(&it.producer),
                        &*it.output,
                        number(&it.consumer),
                        &*it.input,
                        it.advance,
                    ),
                    workings.forwarding(it),
                )
            }),
        )?,
        deliveries: table(
            store,
            packs,
            deliveries.map(|(name, output, it)| {
                ((name, output, it.consumer.name(), it.cycles), workings.delivery(it, is_in_order))
            }),
        )?,
        fusion: table(
            store,
            packs,
            pipeline
                .fusion
                .iter()
                .map(|it| ((&*it.asm, it.adjacent, it.apart, it.fused), workings.fusion(it))),
        )?,
        consumers: Consumer::ALL.map(Consumer::name),
    }))
}
