//! How soon one group can use another's result.
//!
//! Only a round trip can be timed: from the producer to one input of the consumer, and back to the
//! producer's slowest input. It is held against the two latencies that each has with itself.

use std::collections::HashMap;

use codegen::isa::Isa;
use codegen::program::Pace;
use types::error::Result;
use types::form::File;
use types::pipeline::Forwarding;
use types::result::{rounded, whole};

use super::mix_builder::{MixBuilder, Placement, Rotation};
use super::mix_form::{MixForm, Path};
use super::runner::{MixRunner, PlannedMix};

/// For each kind of register. The round trips grow as the square of this.
const MOST_GROUPS: usize = 32;
/// An advance of fewer cycles is noise.
const TOLERANCE: f64 = 0.2;
/// FZ in FPCR and FPSCR, for one form's result may be a subnormal number to the other.
pub const FLUSH_TO_ZERO: u32 = 1 << 24;

/// A group's slowest path, then each quicker one to the same output.
type Paths<'a> = Vec<Path<'a>>;

/// `leaders` come largest group first.
pub fn find(
    runner: &mut MixRunner,
    nop: &MixForm,
    leaders: &[&MixForm],
) -> Result<Vec<Forwarding>> {
    let mut all = Vec::new();
    for kind in [(File::General, 1), (File::Vector, 1), (File::Vector, 2), (File::Vector, 4)] {
        let mut groups: Vec<_> = leaders.iter().filter_map(|form| paths(form, kind)).collect();
        groups.sort_by_key(|paths| paths.len() == 1);
        groups.truncate(MOST_GROUPS);
        all.extend(among(runner, nop, &groups)?);
    }
    Ok(all)
}

/// `kind` is a register's file and width.
fn paths(form: &MixForm, kind: (File, u8)) -> Option<Paths<'_>> {
    let mut paths = form.paths();
    // A warning means that its time, or its input's class, would depend on the other's values.
    paths.retain(|path| {
        let output = &form.operands()[path.to];
        (output.file, output.width) == kind && path.template.warning.is_none()
    });
    let slowest = paths.first().filter(|path| path.is_exact)?;
    let (from, to, cycles) = (slowest.from, slowest.to, whole(slowest.cycles));
    paths.retain(|path| path.to == to && (path.from == from || whole(path.cycles) < cycles));
    Some(paths)
}

fn round_trip(isa: &'static dyn Isa, nop: &MixForm, ends: [&Path; 2], gap: u32) -> PlannedMix {
    let placements =
        ends.map(Placement::along).into_iter().chain([Placement::of(nop, Rotation::None)]);
    let mut builder = MixBuilder::new(isa, placements.collect())?;
    for placement in 0..2 {
        builder.emit(placement, 1)?;
        builder.emit(2, gap)?;
    }
    let [there, back] =
        ends.map(|end| format!("{} of {}", end.form.operands()[end.from].name, end.form.opcode));
    Ok(builder.finish(
        format!("round trip through {there} and {back}"),
        1,
        Pace::Chain,
        FLUSH_TO_ZERO,
    ))
}

fn among(runner: &mut MixRunner, nop: &MixForm, groups: &[Paths]) -> Result<Vec<Forwarding>> {
    // A producer, a consumer, and which of the consumer's paths.
    let routes: Vec<_> = (0..groups.len())
        .flat_map(|producer| (0..groups.len()).map(move |consumer| (producer, consumer)))
        .flat_map(|(from, to)| (0..groups[to].len()).map(move |path| (from, to, path)))
        .collect();
    let isa = runner.isa;
    let plan = |(producer, consumer, path): (usize, usize, usize), gap| {
        // Between slowest inputs, both directions are one experiment.
        let is_mirrored = path == 0 && consumer < producer;
        let (from, to) = if is_mirrored { (consumer, producer) } else { (producer, consumer) };
        round_trip(isa, nop, [&groups[from][0], &groups[to][path]], gap)
    };
    let timings = runner.time(routes.iter().map(|&route| plan(route, 0)))?;
    let trips: HashMap<_, _> = (routes.iter().zip(timings))
        .filter_map(|(&route, timed)| Some((route, timed.ok()?)))
        .collect();
    let forwarding = |&route: &(usize, usize, usize)| {
        let (producer, consumer) = (&groups[route.0][0], &groups[route.1]);
        let (trip, baseline) = (trips.get(&route)?, trips.get(&(route.0, route.1, 0))?);
        let plain = baseline.cycles;
        let shared = (producer.cycles + consumer[0].cycles - plain) / 2.0;
        let advance = shared + plain - trip.cycles;
        let found = Forwarding {
            producer: producer.form.opcode.clone(),
            consumer: consumer[0].form.opcode.clone(),
            output: producer.form.operands()[producer.to].name.clone(),
            input: consumer[0].form.operands()[consumer[route.2].from].name.clone(),
            advance: if advance.abs() < TOLERANCE { 0.0 } else { rounded(advance) },
            adjacent: rounded(trip.cycles),
            apart: None,
            experiment: trip.experiment,
            baseline: Some(baseline.experiment),
            latencies: Some([producer.cycles, consumer[0].cycles]),
        };
        Some((route, found))
    };
    let mut found: Vec<_> = routes.iter().filter_map(forwarding).collect();
    let unusual: Vec<_> = found.iter_mut().filter(|(_, found)| found.advance != 0.0).collect();
    let timings = runner.time(unusual.iter().map(|(route, _)| plan(*route, 1)))?;
    for ((_, found), timed) in unusual.into_iter().zip(timings) {
        found.apart = timed.ok().map(|timed| rounded(timed.cycles));
    }
    Ok(found.into_iter().map(|(_, found)| found).collect())
}
