//! Inferring a core's pipeline from the time that mixes of instructions take.
//!
//! Arm cores count nothing for each pipe, so cycles are all that this module reads. Each step
//! chooses its mixes from the counts so far, and so a resumed campaign asks for the same ones.

mod families;
mod filler;
mod fit;
mod forwarding;
mod front;
mod fusion;
mod handover;
mod mix_builder;
mod mix_form;
mod pairing;
mod pipes;

mod runner;
#[cfg(test)]
mod tests;
mod usage;
mod validation;

use codegen::catalog::Catalog;
use codegen::plan::Planner;
use results::analyse::groups;
use types::error::{Error, Result};
use types::pipeline::{Front, Pipeline};
use types::record::Record;
use types::result::FormResult;

use self::mix_form::MixForm;
use self::pairing::Frame;
use self::runner::MixRunner;
use crate::campaign::Bench;

/// No core is wider, though LLVM's models of some are as wide.
const MOST_WIDTH: u32 = 16;
/// What crosses a line at 115200 baud in 90 s, beside the validation. The pairing table gets what is left.
const MOST_MIXES: usize = 21_000;
/// A form's own experiments take about as many bytes as this.
const MIXES_A_FORM: usize = 2;

/// Infers the pipeline from every form that the campaign holds, and stores it there.
/// `progress` hears how many more mixes have been asked for, and how many more are done.
pub fn infer(
    bench: &mut Bench,
    catalog: &Catalog,
    planner: &Planner,
    progress: &mut dyn FnMut(usize, usize),
) -> Result<Pipeline> {
    bench.store.expect::<Pipeline>()?;
    let results = bench.store.results()?;
    let mut pipeline = Pipeline::default();
    let forms = MixForm::all(&results, catalog, planner, &mut pipeline.ungrouped);
    let mut runner = MixRunner::new(bench, planner.isa, progress);
    let mut nop = slot_filler(catalog, planner, &mut runner, &mut pipeline.warnings)?;
    let (Front { in_order, issue_width: width, .. }, window) =
        front::find(&mut runner, &nop, &forms)?;
    let families = families::find(&mut runner, &forms, width, &mut pipeline.ungrouped)?;

    if in_order && Frame::align(&mut runner, &nop, &families, width)?.is_none() {
        let constant = filler::constant(catalog, planner, &mut runner)?;
        nop = constant.filter(|constant| constant.rate() >= width).unwrap_or(nop);
    }
    let frame = if in_order { Frame::align(&mut runner, &nop, &families, width)? } else { None };
    if in_order && frame.is_none() {
        let cause = "neither no-ops nor any measured form can fill a cycle";
        pipeline
            .warnings
            .push(format!("there is no pairing table, for {cause}; measure more forms"));
    }
    let (classes, issue) = pipes::classify(&mut runner, &nop, families, width, frame.as_ref())?;
    let leaders = classes.iter().map(|class| class.family.leader());
    let leaders: Vec<_> = leaders.filter(|leader| leader.variant.is_none()).collect();

    pipeline.forwarding = forwarding::find(&mut runner, &nop, &leaders)?;
    if frame.is_some() == in_order {
        pipeline.handovers =
            handover::find(&mut runner, &classes, frame.as_ref(), catalog, planner)?;
    }
    if let Some(frame) = &frame {
        let room = MOST_MIXES.saturating_sub(runner.mixes() + MIXES_A_FORM * forms.len());
        pipeline.pairing = frame.table(&mut runner, &leaders, room, &mut pipeline.warnings)?;
    }
    pipeline.fusion = fusion::find(&mut runner, &nop, width, &results, catalog, planner)?;
    let validation = validation::check(&mut runner, &classes, issue, &pipeline.pairing)?;

    pipeline.in_order = Some(in_order);
    pipeline.issue_width = Some(width);
    pipeline.splits_slots = Some(issue.splits);
    pipeline.window = known(&mut pipeline, "window", window);
    pipeline.validation = known(&mut pipeline, "validation", validation);
    (pipeline.variant_groups, pipeline.groups) =
        classes.iter().map(pipes::Class::group).partition(|group| group.members.is_empty());
    let uses = pipeline.groups.iter().chain(&pipeline.variant_groups).flat_map(|group| &group.uses);
    pipeline.pipes = uses.flat_map(|used| &used.pipes).max().map_or(0, |last| last + 1);
    explain_gaps(&mut pipeline);
    pipeline.warnings.extend(runner.warnings());
    groups::describe(&mut pipeline, &results);
    bench.store.fulfil(&pipeline)?;
    Ok(pipeline)
}

/// Stores the little that a model's header needs, unless the campaign has it. `results` offer
/// the forms to fill the core with.
pub fn infer_front(
    bench: &mut Bench,
    results: &[FormResult],
    catalog: &Catalog,
    planner: &Planner,
) -> Result<()> {
    let stored = bench.store.get::<Front>(Front::KIND)?;
    if stored.is_some_and(|front| front.in_order || front.window.is_some()) {
        return Ok(());
    }
    let forms = MixForm::all(results, catalog, planner, &mut Default::default());
    let mut unheard = |_, _| ();
    let mut runner = MixRunner::new(bench, planner.isa, &mut unheard);
    let nop = slot_filler(catalog, planner, &mut runner, &mut Vec::new())?;
    let (front, _) = front::find(&mut runner, &nop, &forms)?;
    bench.store.put(&front)
}

fn slot_filler(
    catalog: &Catalog,
    planner: &Planner,
    runner: &mut MixRunner,
    warnings: &mut Vec<String>,
) -> Result<MixForm> {
    let nop = filler::nop(catalog, planner, runner)?;
    if nop.rate() <= MOST_WIDTH {
        return Ok(nop);
    }
    let warning = "no-ops take no issue slot here, so moves of a constant stand in for them";
    warnings.push(format!("{warning}; the window may be too small"));
    let constant = filler::constant(catalog, planner, runner)?;
    constant.filter(|constant| constant.rate() <= MOST_WIDTH).ok_or_else(|| {
        Error::Target("--pipeline finds nothing that takes just an issue slot here".to_owned())
    })
}

/// Gives the reasons for values that are unknown in some entries of a list.
fn explain_gaps(pipeline: &mut Pipeline) {
    let gaps = [
        (
            pipeline.groups.iter().any(|group| group.latency.is_none()),
            "groups.latency",
            "the form has no latency but a round trip, or none at all",
        ),
        (
            pipeline.pairing.iter().any(|pair| pair.together.is_none()),
            "pairing",
            "the first of the pair did not add a whole number of cycles",
        ),
        (
            pipeline.forwarding.iter().any(|path| path.apart.is_none()),
            "forwarding.apart",
            "it is timed only where there is an advance",
        ),
    ];
    let gaps = gaps.into_iter().filter(|(is_there, ..)| *is_there);
    pipeline.reasons.extend(gaps.map(|(_, field, reason)| (field.to_owned(), reason.to_owned())));
}

fn known<T>(pipeline: &mut Pipeline, field: &str, value: Result<T, String>) -> Option<T> {
    value.map_err(|reason| pipeline.reasons.insert(field.to_owned(), reason)).ok()
}
