//! An inferred pipeline as tables.

use std::collections::{BTreeMap, HashMap};

use results::analyse::groups::DOUBTFUL_FIT;
use types::identity::Identity;
use types::pipeline::{Consumer, Group, Handover, Pipeline, Ready};
use types::result::Kind;
use types::result::{brief, whole};

use super::marks::figure;
use super::{Sheet, percent};

pub fn sheets(identity: &Identity, pipeline: &Pipeline) -> Vec<Sheet> {
    let all = [summary, groups, ungrouped, pairing, forwarding, handovers, fusion]
        .map(|sheet| sheet(pipeline));
    let titled = |sheet: Sheet| Sheet {
        title: sheet.title.map(|title| format!("{title} of {}", identity.headline())),
        ..sheet
    };
    all.into_iter().filter(|sheet| !sheet.rows.is_empty()).map(titled).collect()
}

fn sheet(title: &str, header: &[&'static str], rows: Vec<Vec<String>>, notes: &[&str]) -> Sheet {
    let notes = notes.iter().map(|note| note.to_string()).collect();
    Sheet { title: Some(title.to_owned()), header: header.to_vec(), rows, notes }
}

fn cycles(value: Option<f64>) -> String {
    value.map_or("?".to_owned(), brief)
}

/// The figures of the whole core, each with its name.
pub(super) fn facts(pipeline: &Pipeline) -> Vec<(String, String)> {
    let fact = |name: &str, field: &str, value: Option<String>| {
        (name.to_owned(), value.or(pipeline.reasons.get(field).cloned()).unwrap_or_default())
    };
    let order = pipeline.in_order.map(|yes| if yes { "in order" } else { "out of order" });
    let grouped: usize = pipeline.groups.iter().map(|group| group.members.len()).sum();
    let (count, others) = (pipeline.groups.len(), pipeline.ungrouped.len());
    let error = pipeline.validation.as_ref().map(|found| {
        let [mean, worst] = [found.mean_error, found.worst_error].map(percent);
        format!("{mean} mean and {worst} worst, on {} unseen mixes", found.mixes.len())
    });
    vec![
        fact("issue", "in_order", order.map(str::to_owned)),
        fact("width", "issue_width", pipeline.issue_width.map(|width| width.to_string())),
        fact("window", "window", pipeline.window.map(|size| format!("{size} instructions"))),
        fact("pipes", "pipes", Some(pipeline.pipes.to_string())),
        fact(
            "groups",
            "groups",
            Some(format!("{count}, of {grouped} forms; {others} are in none")),
        ),
        fact("error", "validation", error),
    ]
}

pub(super) fn warnings(pipeline: &Pipeline) -> Vec<String> {
    doubt(pipeline).into_iter().chain(pipeline.warnings.clone()).collect()
}

fn summary(pipeline: &Pipeline) -> Sheet {
    let rows = facts(pipeline).into_iter().map(|(name, value)| vec![name, value]).collect();
    let notes = warnings(pipeline).iter().map(|warning| format!("warning: {warning}")).collect();
    Sheet { notes, ..sheet("Inferred pipeline", &["figure", "value"], rows, &[]) }
}

/// "2×P0/P1 + 1×P3", with a `?` before a guess.
fn pipes(group: &Group) -> String {
    let uses = group.uses.iter().map(|used| {
        let pipes: Vec<_> = used.pipes.iter().map(|pipe| format!("P{pipe}")).collect();
        format!("{}×{}", used.cycles, pipes.join("/"))
    });
    let doubt = if group.is_doubtful { "? " } else { "" };
    format!("{doubt}{}", uses.collect::<Vec<_>>().join(" + "))
}

/// Its latency and its inverse throughput, each with its mark.
pub(super) fn marked_figures(group: &Group) -> [String; 2] {
    let latency = match (group.latency, group.latency_kind) {
        (None, _) => String::new(),
        (Some(cycles), Some(Kind::RoundTrip)) => format!("≈{}", brief(cycles)),
        (cycles, kind) => figure(cycles, kind, None),
    };
    [latency, figure(Some(group.inverse_throughput), group.throughput_kind, None)]
}

/// Each with its number, from 1.
pub(super) fn numbered(pipeline: &Pipeline) -> impl Iterator<Item = (usize, &Group)> + Clone {
    (1..).zip(pipeline.groups.iter().chain(&pipeline.variant_groups))
}

/// How many forms have pipes that are only a guess, in words.
fn doubt(pipeline: &Pipeline) -> Option<String> {
    let count = |is_counted: fn(&&Group) -> bool| {
        pipeline.groups.iter().filter(is_counted).map(|it| it.members.len()).sum::<usize>()
    };
    let (doubtful, all) = (count(|it| it.is_doubtful), count(|_| true));
    let worst = pipeline.groups.iter().map(|it| it.fit_error).fold(0.0, f64::max);
    (doubtful > 0).then(|| {
        format!("the pipes of {doubtful} of {all} forms are only a guess, marked ?: they miss some mix by {:.0}% to {:.0}%", 100.0 * DOUBTFUL_FIT, 100.0 * worst)
    })
}

pub(super) fn group_of<'a>(pipeline: &'a Pipeline, label: &str) -> Option<(usize, &'a Group)> {
    numbered(pipeline)
        .find(|(_, group)| group.members.iter().chain(&group.variants).any(|it| it == label))
}

/// What the pipeline says of one form or variant.
pub(super) fn place_of(pipeline: &Pipeline, label: &str) -> Vec<String> {
    let Some((number, group)) = group_of(pipeline, label) else {
        return Vec::from_iter(
            pipeline.ungrouped.get(label).map(|reason| format!("It is in no group: {reason}.")),
        );
    };
    let used = Some(pipes(group))
        .filter(|_| !group.uses.is_empty())
        .unwrap_or("none but an issue slot".to_owned());
    let fit = percent(group.fit_error);
    let trust = if group.is_doubtful {
        format!("That is only a guess: it misses some mix by {fit}")
    } else {
        format!("That fits every mix to {fit}")
    };
    let mut lines = vec![format!("Group {number} ({}). Pipes: {used}. {trust}.", group.title)];
    let pairs: Vec<_> = pipeline.pairing.iter().filter(|pair| pair.first == group.name).collect();
    let together = pairs.iter().filter(|pair| pair.together == Some(true)).count();
    lines.extend((!pairs.is_empty()).then(|| {
        format!("Of {} groups, {together} can issue after it in the same cycle.", pairs.len())
    }));
    let mut advances = BTreeMap::<_, usize>::new();
    for path in
        pipeline.forwarding.iter().filter(|path| path.consumer == group.name && path.advance != 0.0)
    {
        *advances.entry((&path.input, brief(path.advance))).or_default() += 1;
    }
    lines.extend(advances.iter().map(|((input, advance), count)| {
        format!("Forwarding into {input}: an advance of {advance} from {count} of the groups.")
    }));
    lines
}

fn groups(pipeline: &Pipeline) -> Sheet {
    let row = |(number, group): (usize, &Group)| {
        let [latency, throughput] = marked_figures(group);
        let forms = (group.members.len() + group.variants.len()).to_string();
        vec![
            number.to_string(),
            group.title.clone(),
            group.name.clone(),
            forms,
            latency,
            throughput,
            group.slots.to_string(),
            pipes(group),
            percent(group.fit_error),
        ]
    };
    sheet(
        "Groups",
        &[
            "#",
            "group",
            "timed as",
            "forms",
            "latency",
            "inverse throughput",
            "slots",
            "pipes",
            "fit error",
        ],
        numbered(pipeline).map(row).collect(),
        &[
            "2×P0/P1 is two cycles of work for P0 or P1. With no pipes, only the width limits a group.",
            "? marks pipes that fit badly, ≤ an upper bound and ≈ an estimate.",
        ],
    )
}

/// The forms that are in no group, by reason.
pub(super) fn ungrouped_by_reason(pipeline: &Pipeline) -> BTreeMap<&str, Vec<&str>> {
    let mut reasons = BTreeMap::<_, Vec<_>>::new();
    pipeline.ungrouped.iter().for_each(|(opcode, reason)| {
        reasons.entry(reason.as_str()).or_default().push(opcode.as_str())
    });
    reasons
}

fn ungrouped(pipeline: &Pipeline) -> Sheet {
    let row = |(reason, forms): (&str, Vec<&str>)| {
        vec![forms.len().to_string(), forms[..forms.len().min(3)].join(" "), reason.to_owned()]
    };
    sheet(
        "Forms in no group",
        &["forms", "such as", "reason"],
        ungrouped_by_reason(pipeline).into_iter().map(row).collect(),
        &[],
    )
}

fn pairing(pipeline: &Pipeline) -> Sheet {
    let table: HashMap<_, _> =
        pipeline.pairing.iter().map(|pair| ((&pair.first, &pair.second), pair)).collect();
    let is_timed = |group: &&Group| table.keys().any(|(first, _)| **first == group.name);
    let timed = || (1..).zip(&pipeline.groups).filter(|(_, group)| is_timed(group));
    let row = |(number, first): (u32, &Group)| {
        let signs: Vec<_> = (pipeline.groups.iter())
            .map(|second| match table.get(&(&first.name, &second.name)) {
                Some(pair) if pair.together == Some(true) => '=',
                Some(pair) if pair.together == Some(false) => (pair.delay)
                    .and_then(|delay| char::from_digit(delay.round() as u32, 10))
                    .unwrap_or('+'),
                _ => '?',
            })
            .collect();
        let tens: Vec<String> = signs.chunks(10).map(String::from_iter).collect();
        vec![number.to_string(), first.name.clone(), tens.join(" ")]
    };
    sheet(
        "Pairing",
        &["#", "first", "second, by group number, in tens"],
        timed().map(row).collect(),
        &[
            "= issues in the same cycle, a digit that many cycles later, + later still, ? is not known.",
        ],
    )
}

fn forwarding(pipeline: &Pipeline) -> Sheet {
    let mut producers = BTreeMap::<_, Vec<&str>>::new();
    for path in pipeline.forwarding.iter().filter(|path| path.advance != 0.0) {
        let key = [path.consumer.clone(), path.input.clone(), brief(path.advance)];
        producers.entry(key).or_default().push(&path.producer);
    }
    let row =
        |(key, producers): ([String; 3], Vec<&str>)| [&key[..], &[producers.join(" ")]].concat();
    sheet(
        "Forwarding",
        &["consumer", "input", "advance", "producers"],
        producers.into_iter().map(row).collect(),
        &[
            "The consumer can start that many cycles before the producer's latency is up; below 0 is a penalty.",
        ],
    )
}

fn handovers(pipeline: &Pipeline) -> Sheet {
    let results =
        pipeline.handovers.iter().flat_map(|it| it.results.iter().map(move |result| (it, result)));
    let uneven = results.filter(|(_, result)| {
        result.deliveries.iter().any(|it| whole(it.cycles) != result.latency)
    });
    let row = |(handover, result): (&Handover, &Ready)| {
        let to = |kind| {
            result
                .deliveries
                .iter()
                .find(|it| it.consumer == kind)
                .map_or(String::new(), |it| brief(it.cycles))
        };
        let names =
            [handover.name.clone(), handover.members.len().to_string(), result.output.clone()];
        names.into_iter().chain(Consumer::ALL.map(to)).collect()
    };
    sheet(
        "Consumers",
        &[&["producer", "forms", "result"][..], &Consumer::ALL.map(Consumer::name)].concat(),
        uneven.map(row).collect(),
        &[
            "Cycles from the producer to each kind of consumer. A result that reaches all alike is left out.",
        ],
    )
}

fn fusion(pipeline: &Pipeline) -> Sheet {
    let rows = pipeline.fusion.iter().map(|pair| {
        let verdict = pair.fused.map(|fused| if fused { "yes" } else { "no" }.to_owned());
        let verdict = verdict.or(pair.reason.clone()).unwrap_or_default();
        vec![pair.asm.clone(), cycles(pair.adjacent), cycles(pair.apart), verdict]
    });
    sheet("Fusion", &["pair", "adjacent", "apart", "fused"], rows.collect(), &[])
}
