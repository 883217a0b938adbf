//! Out of order, only a cycle can be timed: from the producer through the consumer and back.
//! What the producer adds to the consumer's own cycle is taken to be its time to that consumer.

use codegen::program::{CodeTemplate, Pace};
use types::error::Result;
use types::pipeline::{Consumer, Delivery, Ready};
use types::result::{rounded, whole};

use super::consumers::Reference;
use super::kin::Kin;
use crate::pipeline::forwarding::FLUSH_TO_ZERO;
use crate::pipeline::mix_builder::{MixBuilder, Placement, Rotation};
use crate::pipeline::mix_form::{MixForm, Path};
use crate::pipeline::runner::{MixRunner, PlannedMix};

/// The slowest path, unless its time depends on the values that a consumer would change.
pub fn path(form: &MixForm) -> Option<Path<'_>> {
    form.paths().into_iter().next().filter(|path| path.is_exact && path.template.warning.is_none())
}

fn plan(
    runner: &MixRunner,
    producer: Option<(&Path, &CodeTemplate)>,
    reference: &Reference,
) -> PlannedMix {
    let Reference { form, input, file, kind } = reference;
    let output = form.operands().iter().position(|it| it.access.writes() && it.file == *file);
    let consumer = Placement {
        linked: [*input].into_iter().chain(output).collect(),
        ..Placement::of(form, Rotation::None)
    };
    let first = producer.map(|(path, template)| Placement { template, ..Placement::along(path) });
    let last = usize::from(first.is_some());
    let mut builder = MixBuilder::new(runner.isa, first.into_iter().chain([consumer]).collect())?;
    (0..=last).try_for_each(|placement| builder.emit(placement, 1))?;
    builder.close(last, *input)?;
    let name = producer.map_or("nothing".to_owned(), |(path, _)| path.form.label());
    let purpose = format!("round trip through {name} and a consumer: {}", kind.name());
    reference.prepare(Ok(builder.finish(purpose, 1, Pace::Chain, FLUSH_TO_ZERO)))
}

pub fn deliveries(
    runner: &mut MixRunner,
    references: &[Reference],
    kins: &mut [Kin],
) -> Result<()> {
    let paths: Vec<_> = kins.iter().map(|kin| path(kin.leader).expect("a kin has one")).collect();
    let mut found = vec![Vec::new(); kins.len()];
    for reference in references {
        if reference.kind == Consumer::StoreData && !runner.follows_memory() {
            continue;
        }
        let suited = paths.iter().zip(&mut found).filter_map(|(path, found)| {
            let template = reference.suited(runner, path.form, &path.template, path.to)?;
            Some((plan(runner, Some((path, &template)), reference), found))
        });
        let (plans, places): (Vec<_>, Vec<_>) = suited.unzip();
        if plans.is_empty() {
            continue;
        }
        let Ok(alone) = runner.time([plan(runner, None, reference)])?.remove(0) else { continue };
        for (place, timed) in places.into_iter().zip(runner.time(plans)?) {
            place.extend(timed.map(|timed| Delivery {
                consumer: reference.kind,
                cycles: rounded(timed.cycles - alone.cycles),
                experiment: timed.experiment,
                baseline: Some(alone.experiment),
            }));
        }
    }
    for ((kin, path), deliveries) in kins.iter_mut().zip(&paths).zip(found) {
        // A form may be quick only into itself, and then its own chain is not its latency.
        let soonest = deliveries.iter().map(|it| whole(it.cycles)).min();
        kin.found.results.extend(soonest.map(|soonest| Ready {
            output: path.form.operands()[path.to].name.clone(),
            latency: soonest.max(whole(path.cycles)),
            deliveries,
        }));
    }
    Ok(())
}
