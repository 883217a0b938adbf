//! From stored counts to results. Nothing here calls the planner or the catalog.

mod case;
pub mod cost;
mod estimate;
pub mod groups;
pub mod members;
pub mod mixes;
mod reading;
mod snippet;
pub mod staircase;
pub mod steps;
mod term;

use self::term::{Term, Worksheet};
use types::experiment::InstructionSet;
use types::identity::Identity;
use types::recipe::POINTER_RING;
use types::recipe::{Case, FormRecipe};
use types::result::Latency;
use types::result::{Figures, FormResult, Kind, Status, Variant};
use types::working::Given;

use self::case::CaseAnalysis;
pub use self::reading::{CROWDED, Observation, Observations, Reading, Worth, is_same_clock};
pub use self::snippet::{Against, SnippetResult};
use crate::gcc_type;

/// Figures that differ by more than this ratio, and by more than [`NOTICEABLE_CYCLES`], differ.
const NOTICEABLE_RATIO: f64 = 1.03;
const NOTICEABLE_CYCLES: f64 = 0.02;

/// `observations` must hold every experiment that `recipe` names.
pub fn form(recipe: &FormRecipe, observations: &Observations, identity: &Identity) -> FormResult {
    let mut result = worked_form(recipe, observations, identity);
    result.figures.workings.clear();
    result.variants.iter_mut().for_each(|variant| variant.figures.workings.clear());
    result
}

/// The same, with how each figure was found.
pub fn worked_form(
    recipe: &FormRecipe,
    observations: &Observations,
    identity: &Identity,
) -> FormResult {
    let mut cases = recipe
        .cases
        .iter()
        .map(|case| (case, CaseAnalysis { case, observations, identity }.figures()));
    let mut figures = cases.next().map(|(_, figures)| figures).unwrap_or_default();
    let others: Vec<_> = cases.collect();
    if let Some((_, ring)) =
        others.iter().find(|(case, _)| case.name.as_deref() == Some(POINTER_RING))
    {
        discount_prediction(&mut figures, ring);
    }
    let main_has_dit = recipe.cases.first().is_some_and(|case| case.dit);
    let dit = recipe.cases.iter().any(|case| case.dit);
    let is_valued = |(case, other): &&(&Case, Figures)| {
        case.varies_values && case.dit == dit && other.status == Status::Ok
    };
    let valued: Vec<_> = others.iter().filter(is_valued).map(|(_, other)| other).collect();
    let data_dependent = add_ranges(&mut figures, &valued, main_has_dit == dit);
    let variant = |(case, figures): (&Case, Figures)| Variant {
        name: case.name.clone().unwrap_or_default(),
        figures,
    };
    let mut result = FormResult {
        opcode: recipe.opcode.clone(),
        figures,
        variants: others.into_iter().map(variant).collect(),
        data_dependent,
        dit,
    };
    add_gcc_types(identity.isa, &mut result);
    result
}

/// A pointer that points at itself is no chain on a core that predicts what a load gives.
fn discount_prediction(main: &mut Figures, ring: &Figures) {
    for own in &mut main.latency {
        let varied = ring.latency.iter().find(|varied| varied.label() == own.label());
        let is_slower = |varied: &&Latency| {
            varied.cycles.zip(own.cycles).is_some_and(|(varied, own)| varied > own + 0.5)
        };
        if let Some(varied) = varied.filter(is_slower) {
            *own = varied.clone();
            let mut working = ring.workings[&own.label()].clone();
            working.notes.push(
                "This is the pointer ring's chain, since the core predicts a pointer to itself."
                    .to_owned(),
            );
            main.workings.insert(own.label(), working);
            main.warnings.push("the core predicts what a load gives, so this latency is the pointer ring's; those of other loads may be too low".to_owned());
        }
    }
}

/// Gives the main case and each variant its type.
fn add_gcc_types(set: InstructionSet, result: &mut FormResult) {
    let variants = result.variants.iter_mut().map(|variant| &mut variant.figures);
    for figures in [&mut result.figures].into_iter().chain(variants) {
        match gcc_type::of(set, &result.opcode, &figures.asm) {
            Ok(name) => figures.gcc_type = Some(name),
            Err(reason) => drop(figures.reasons.insert("gcc_type".to_owned(), reason.to_owned())),
        }
    }
}

/// Gives `main` the range of each figure over the operand values tried, and says if any is wide.
fn add_ranges(main: &mut Figures, valued: &[&Figures], is_like_main: bool) -> Option<bool> {
    if valued.is_empty() || main.status != Status::Ok {
        return None;
    }
    let mut is_wide = false;
    let mut range = |label: &str, own: Option<f64>, others: Vec<(Option<f64>, Option<Kind>)>| {
        let span = |all: &[f64]| {
            Some([all.iter().copied().reduce(f64::min)?, all.iter().copied().reduce(f64::max)?])
        };
        let are_exact = others.iter().all(|(_, kind)| *kind == Some(Kind::Exact));
        let varied: Vec<_> = others.iter().filter_map(|(cycles, _)| *cycles).collect();
        let with_own = [&varied[..], own.filter(|_| is_like_main).as_slice()].concat();
        // The variants share one shape of code, so only values set them apart. The main case has
        // no helper, and can be held against them only if theirs came off exactly.
        let [least, most] = span(if are_exact { &with_own } else { &varied })?;
        let differ = most > least * NOTICEABLE_RATIO && most - least > NOTICEABLE_CYCLES;
        is_wide |= differ;
        // Equal bounds are no range: they may be nothing but the helpers' time.
        (!varied.is_empty() && (are_exact || differ)).then_some(())?;
        let mut sheet = Worksheet(main.workings.remove(label).unwrap_or_default());
        let [least, most] = Term::ends(&with_own);
        let range = [
            sheet.give("The least over the variants of other operand values", Given::Least, least),
            sheet.give("The most over them", Given::Most, most),
        ];
        main.workings.insert(label.to_owned(), sheet.0);
        Some(range)
    };
    let throughputs = valued.iter().map(|other| (other.inverse_throughput, other.throughput_kind));
    main.throughput_range =
        range("inverse_throughput", main.inverse_throughput, throughputs.collect());
    for latency in &mut main.latency {
        let same_pair = valued
            .iter()
            .flat_map(|other| &other.latency)
            .filter(|other| other.label() == latency.label());
        latency.range = range(
            &latency.label(),
            latency.cycles,
            same_pair.map(|other| (other.cycles, other.kind)).collect(),
        );
    }
    Some(is_wide)
}
