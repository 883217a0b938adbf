//! Pairs that a core may run as one instruction, which it does only when they are adjacent.

use codegen::catalog::Catalog;
use codegen::isa::Isa;
use codegen::plan::Planner;
use codegen::program::Pace;
use types::error::Result;
use types::form::{File, Operand};
use types::pipeline::Fusion;
use types::result::{FormResult, Status, rounded};

use super::mix_builder::{MixBuilder, Placement, Rotation};
use super::mix_form::MixForm;
use super::runner::MixTiming;
use super::runner::{MixRunner, PlannedMix};

/// An opcode, and the variant to use.
type Choice = (&'static str, Option<&'static str>);

const COMPARE: Choice = ("SUBSXri", Some("flags only"));
/// The kinds of pair that LLVM keeps together for some core. Each catalog has some of the opcodes.
const PAIRS: [[Choice; 2]; 13] = [
    [("AESErr", None), ("AESMCrr", None)],
    [("AESDrr", None), ("AESIMCrr", None)],
    [("PMULLv1i64", None), ("EORv16i8", None)],
    [("ADRP", None), ("ADDXri", None)],
    [("MOVZWi", None), ("MOVKWi", Some("lsl #16"))],
    [("MOVZXi", None), ("MOVKXi", Some("lsl #16"))],
    [COMPARE, ("CSELXr", None)],
    [COMPARE, ("Bcc", Some("not taken"))],
    [("ADDXrs", None), ("ANDXrs", None)],
    [("AESE", None), ("AESMC", None)],
    [("AESD", None), ("AESIMC", None)],
    [("MOVi16", None), ("MOVTi16", None)],
    [("t2MOVi16", None), ("t2MOVTi16", None)],
];
/// A fused pair saves at least this share of the time.
const SAVING: f64 = 0.04;

/// Tries each pair whose forms are both in `results`.
pub fn find(
    runner: &mut MixRunner,
    nop: &MixForm,
    width: u32,
    results: &[FormResult],
    catalog: &Catalog,
    planner: &Planner,
) -> Result<Vec<Fusion>> {
    let form = |(opcode, case): Choice| {
        let result = results.iter().find(|result| result.opcode == opcode)?;
        let listed = catalog.forms.iter().find(|listed| listed.opcode == opcode)?;
        let is_there = result.figures.status != Status::Unsupported;
        MixForm::unmeasured(listed, case, planner).ok().filter(|_| is_there)
    };
    let pairs: Vec<_> = PAIRS.iter().filter_map(|&[a, b]| Some([form(a)?, form(b)?])).collect();
    // With one no-op a saved cycle or pipe shows, and with a cycle's worth a saved slot.
    let layouts = [1, width].map(|nops| [[0, nops], [1, nops - 1]]);
    let mixes: Vec<_> = (pairs.iter())
        .flat_map(|pair| layouts.as_flattened().iter().map(move |&gaps| (pair, gaps)))
        .map(|(pair, gaps)| plan(runner.isa, nop, pair, gaps))
        .collect();
    let asm = |mixes: &[PlannedMix]| {
        mixes[0].as_ref().map_or(String::new(), |mix| mix.program.body.lines[..2].join("; "))
    };
    let texts: Vec<_> = mixes.chunks(2 * layouts.len()).map(asm).collect();
    let timings = runner.time(mixes)?;
    let fusions = pairs.iter().zip(texts).zip(timings.chunks(2 * layouts.len()));
    let fusions = fusions.map(|(([first, second], asm), timings)| {
        let times: Result<Vec<_>, _> =
            timings.iter().map(|timed| timed.as_ref().copied()).collect();
        let is_fused =
            |[adjacent, apart]: &[MixTiming; 2]| adjacent.cycles < apart.cycles * (1.0 - SAVING);
        let shown = times.as_ref().ok().and_then(|times| {
            let both = times.as_chunks().0;
            both.iter().copied().find(is_fused).or(both.first().copied())
        });
        Fusion {
            first: first.opcode.clone(),
            second: second.opcode.clone(),
            asm,
            adjacent: shown.map(|[adjacent, _]| rounded(adjacent.cycles)),
            apart: shown.map(|[_, apart]| rounded(apart.cycles)),
            experiments: shown.map(|both| both.map(|it| it.experiment)),
            fused: shown.as_ref().map(is_fused),
            reason: times.err().cloned(),
        }
    });
    Ok(fusions.collect())
}

/// The pair with `gaps` no-ops after each. The second overwrites the result that it takes.
fn plan(isa: &'static dyn Isa, nop: &MixForm, pair: &[MixForm; 2], gaps: [u32; 2]) -> PlannedMix {
    let place = |form: &MixForm, is_wanted: fn(&Operand) -> bool| {
        form.operands().iter().position(|it| it.file != File::Flags && is_wanted(it))
    };
    let [output, result] = pair.each_ref().map(|form| place(form, |it| it.access.writes()));
    let input = place(&pair[1], |it| it.access.reads());
    let mut placements = [&pair[0], &pair[1], nop].map(|form| Placement::of(form, Rotation::None));
    if let Some(output) = output {
        placements[0].linked = vec![output];
        placements[1].linked = input.into_iter().chain(result).collect();
    }
    let mut builder = MixBuilder::new(isa, placements.into())?;
    for (placement, gap) in gaps.into_iter().enumerate() {
        builder.emit(placement, 1)?;
        builder.emit(2, gap)?;
    }
    let layout = if gaps[0] == 0 { "adjacent" } else { "apart" };
    let purpose = format!("{} and {} {layout}", pair[0].opcode, pair[1].opcode);
    Ok(builder.finish(purpose, 1, Pace::Issue, 0))
}
