//! In order, a consumer that waits holds up all that follows. So the time from a producer to it
//! shows directly, as the delay of a pair in a frame.

use std::collections::BTreeMap;

use codegen::isa;
use types::error::Result;
use types::pipeline::{Delivery, Demand, Ready};

use super::consumers::Reference;
use super::kin::Kin;
use crate::pipeline::mix_builder::{Placement, Rotation};
use crate::pipeline::mix_form::MixForm;
use crate::pipeline::pairing::{Delay, Frame, Opener, delays};
use crate::pipeline::runner::{MixRunner, PlannedMix};

/// Gives each result its time to each kind of consumer, and the longest of those as its latency.
pub fn deliveries(
    runner: &mut MixRunner,
    frame: &Frame,
    references: &[Reference],
    kins: &mut [Kin],
) -> Result<()> {
    let mut timed = BTreeMap::<_, Vec<_>>::new();
    for reference in references {
        let outputs = kins.iter().enumerate().flat_map(|(index, kin)| {
            let outputs = (0..kin.leader.operands().len())
                .filter(|&it| kin.leader.operands()[it].access.writes());
            outputs.map(move |output| (index, output))
        });
        let plans = outputs.filter_map(|(index, output)| {
            Some((
                (index, output),
                dependent(runner, frame, kins[index].leader, output, reference)?,
            ))
        });
        let (places, plans): (Vec<_>, Vec<_>) = plans.unzip();
        for (place, delay) in places.into_iter().zip(delays(runner, plans.into_iter())?) {
            if let Some((cycles, delay)) = delay.and_then(Delay::whole).zip(delay) {
                timed.entry(place).or_default().push((reference, cycles, delay));
            }
        }
    }

    // A consumer that is later than the others may have waited for something else, such as a pipe.
    let late: Vec<_> = (timed.iter())
        .flat_map(|(&place, all)| {
            let soonest = all.iter().map(|&(_, cycles, _)| cycles).min();
            all.iter()
                .filter(move |it| Some(it.1) > soonest)
                .map(move |&(reference, cycles, _)| (place, reference, cycles))
        })
        .collect();
    let plans = late
        .iter()
        .map(|((index, _), reference, _)| frame.apart(kins[*index].leader, &reference.form));
    for ((place, reference, cycles), apart) in late.iter().zip(delays(runner, plans)?) {
        if apart.and_then(Delay::whole) >= Some(*cycles) {
            timed.entry(*place).or_default().retain(|it| it.0.kind != reference.kind);
        }
    }

    for ((index, output), all) in timed {
        let kin = &mut kins[index];
        let delivery = |&(reference, cycles, delay): &(&Reference, u32, Delay)| Delivery {
            consumer: reference.kind,
            cycles: cycles.into(),
            experiment: delay.experiment,
            baseline: Some(delay.baseline),
        };
        kin.found.results.push(Ready {
            output: kin.leader.operands()[output].name.clone(),
            latency: all.iter().map(|&(_, cycles, _)| cycles).max().unwrap_or_default(),
            deliveries: all.iter().map(delivery).collect(),
        });
    }
    Ok(())
}

fn dependent(
    runner: &MixRunner,
    frame: &Frame,
    form: &MixForm,
    output: usize,
    reference: &Reference,
) -> Option<[PlannedMix; 2]> {
    let template = reference.suited(runner, form, &form.template, output)?;
    // An implicit register, such as the flags, links the two already.
    let link = |operand| {
        if form.operands()[output].fields.is_empty() { Vec::new() } else { vec![operand] }
    };
    if form.operands()[output].fields.is_empty()
        != reference.form.operands()[reference.input].fields.is_empty()
    {
        return None;
    }
    let first =
        Placement { form, template: &template, linked: link(output), rotation: Rotation::None };
    let second = Placement {
        linked: link(reference.input),
        ..Placement::of(&reference.form, Rotation::Outputs)
    };
    Some(frame.plan(Opener::Form(first), second).map(|mix| reference.prepare(mix)))
}

/// Gives each input its advance after a plain move.
pub fn demands(
    runner: &mut MixRunner,
    frame: &Frame,
    references: &[Reference],
    kins: &mut [Kin],
) -> Result<()> {
    let fed = |form, input| frame.plan(Opener::Move(input), Placement::of(form, Rotation::Outputs));
    let usual = delays(runner, references.iter().map(|it| fed(&it.form, it.input)))?;
    let usual: BTreeMap<_, _> = (references.iter().zip(usual))
        .filter_map(|(reference, delay)| {
            Some(((reference.file, reference.kind), delay?.whole()? as i32))
        })
        .collect();
    let latency = |file| usual.iter().filter(|(key, _)| key.0 == file).map(|(_, &it)| it).max();

    let inputs: Vec<_> = (kins.iter().enumerate())
        .flat_map(|(index, kin)| {
            (0..kin.leader.operands().len()).map(move |it| (index, kin.leader, it))
        })
        .filter(|&(_, form, input)| form.operands()[input].access.reads())
        .collect();
    let timed = delays(runner, inputs.iter().map(|&(_, form, input)| fed(form, input)))?;
    for ((index, form, input), delay) in inputs.into_iter().zip(timed) {
        let operand = &form.operands()[input];
        let kind = isa::consumer(runner.isa, form.subject.instance(), input);
        let demand = delay.zip(latency(operand.file)).and_then(|(delay, latency)| {
            Some(Demand {
                input: operand.name.clone(),
                advance: latency - delay.whole()? as i32,
                usual_advance: usual.get(&(operand.file, kind)).map_or(0, |usual| latency - usual),
                experiment: delay.experiment,
            })
        });
        kins[index].found.inputs.extend(demand);
    }
    Ok(())
}
