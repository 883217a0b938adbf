//! What Armv8.1-M adds to T32: the MVE vector instructions (Helium), their predication, and
//! low-overhead loops.

mod bridge;
mod lanes;
mod loops;
#[cfg(test)]
mod tests;
mod values;

use types::experiment::{InstructionSet, RunState};
use types::form::{Access, File, Form, Instance};
use types::recipe::Refusal;

use self::lanes::{is_staged, moves_a_lane};
use self::loops::Loop;
use self::values::temporary;
use super::coder::{Coder, Register};
use super::machine::{SCRATCH, T32};
use super::ops::{Op, thumb};
use super::system;
use super::text::mnemonic;
use crate::isa::access::Pattern;
use crate::isa::{Calibration, Goal, Subject};
use crate::options::Options;
use crate::program::Line;
use crate::program::{CodeTemplate, ProgramBuilder, Value};

const PREDICATE: &str = "P0";
const CARRY: &str = "FPSCR.C";

const OPEN_BLOCK: Op = thumb("vpst", 0xfe71_0f4d);
/// The cheapest instruction that a block may hold.
const FILL_BLOCK: Op = thumb("vmovt.i32 q{t}, #0x0", 0xef80_0050);

#[derive(Clone)]
struct Helium {
    name: Option<&'static str>,
    instance: Instance,
    features: Vec<String>,
    coder: Coder,
    shape: Shape,
}

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Alone,
    /// In a block of its own, with every lane active.
    Predicated,
    /// It opens a block, which needs an instruction.
    Opener,
    /// A store, then a load from this far past its base.
    ThenLoad(i32),
    Loop(Loop),
}

pub fn has(form: &Form) -> bool {
    let mut features = form.features.iter().flatten();
    features.any(|feature| ["mve", "mve.fp", "lob"].contains(&feature.as_str()))
}

pub fn subjects(
    form: &Form,
    instance: &Instance,
    options: &Options,
) -> Result<Vec<Box<dyn Subject>>, Refusal> {
    let features = options.choose_features(&form.features)?;
    if let Some(reason) = system::why_never(instance) {
        return Err(Refusal::Skipped(reason.to_owned()));
    }
    let instance = corrected(instance);
    let subject = |name, instance, shape| -> Box<dyn Subject> {
        Box::new(Helium {
            name,
            instance,
            features: features.clone(),
            coder: Coder::new(T32, options),
            shape,
        })
    };
    if let Some(ways) = Loop::ways(&instance) {
        let way = |(name, way): (_, Loop)| subject(name, way.aim(&instance), Shape::Loop(way));
        return Ok(ways.into_iter().map(way).collect());
    }
    if ["vpt", "vpst"].contains(&mnemonic(&instance.text)) {
        return Ok(vec![subject(None, instance, Shape::Opener)]);
    }
    let variant =
        predicated(&instance).map(|it| subject(Some("predicated"), it, Shape::Predicated));
    // The load overlaps the store's later beats, so half a vector on it meets the other banks.
    let pairs = [true, false].map(|is_same_bank| Pattern::ThenLoad { is_same_bank });
    let pairs = pairs.into_iter().filter(|_| bridge::forwarding(&instance).is_some());
    let pairs: Vec<_> = pairs
        .filter_map(|pair| {
            Some(subject(pair.name(), instance.clone(), Shape::ThenLoad(pair.follower(8)?)))
        })
        .collect();
    Ok([subject(None, instance, Shape::Alone)].into_iter().chain(variant).chain(pairs).collect())
}

/// One operand each for the predicate and the carry, and none for `lr`, which only loops use.
fn corrected(instance: &Instance) -> Instance {
    let mut instance = instance.clone();
    instance.operands.retain(|it| it.file != File::General || it.registers != [Some(SCRATCH)]);
    for (file, name) in [(File::Predicate, PREDICATE), (File::Special, CARRY)] {
        let parts: Vec<_> = instance.operands.extract_if(.., |it| it.file == file).collect();
        let any = |does: fn(Access) -> bool| parts.iter().any(|part| does(part.access));
        let access = Access::of(any(Access::reads), any(Access::writes));
        instance.operands.extend(parts.into_iter().take(1).map(|mut operand| {
            (operand.name, operand.access) = (name.to_owned(), access);
            operand
        }));
    }
    instance
}

/// The instance as a block writes it, if a block may hold it. Its encoding is the same.
fn predicated(instance: &Instance) -> Option<Instance> {
    let name = mnemonic(&instance.text);
    // A block may hold `vpnot` too, but LLVM cannot assemble that.
    let has_lanes = instance.text.contains("q<") || name == "vctp";
    (has_lanes && !is_staged(instance) && !moves_a_lane(instance)).then(|| Instance {
        text: instance.text.replacen(name, &format!("{name}t"), 1),
        ..instance.clone()
    })
}

impl Subject for Helium {
    fn name(&self) -> Option<&str> {
        self.name
    }

    fn instance(&self) -> &Instance {
        &self.instance
    }

    fn features(&self) -> &[String] {
        &self.features
    }

    fn varies_values(&self) -> bool {
        false
    }

    fn chains(&self) -> Vec<Goal> {
        match self.shape {
            Shape::Alone | Shape::Opener => {
                Goal::pairs(&self.instance).chain(bridge::forwarding(&self.instance)).collect()
            }
            Shape::Predicated | Shape::ThenLoad(_) | Shape::Loop(_) => Vec::new(),
        }
    }

    /// LLVM's assembler leaves the predicate and the carry out of what it gives `llvm-mca`.
    fn is_unknown_to_llvm(&self, goal: Goal) -> bool {
        let Goal::Latency { from, to } = goal else { return false };
        let file = |index: usize| self.instance.operands[index].file;
        [from, to].map(file).iter().any(|file| matches!(file, File::Predicate | File::Special))
    }

    /// With some sizes of lane, that is UNPREDICTABLE for these.
    fn may_overwrite_inputs(&self) -> bool {
        let crossing = ["vcadd", "vhcadd", "vcmul", "vcmla", "vmull", "vqdmull", "vrev64"];
        let dual = ["dmladh", "dmlsdh"].iter().any(|part| self.instance.text.contains(part));
        !dual && !crossing.iter().any(|start| self.instance.text.starts_with(start))
    }

    fn template(&self, goal: Goal) -> Result<CodeTemplate, String> {
        let mut template = match self.shape {
            Shape::Loop(way) => way.template(),
            _ => values::template(&self.instance, goal),
        };
        template.closing = bridge::closing(&self.instance, goal)?;
        template.state = RunState { isa: InstructionSet::T32, ..RunState::default() };
        Ok(template)
    }

    fn begin(&self, builder: &mut ProgramBuilder) {
        if self.shape == Shape::Predicated || self.instance.text.starts_with("vpsel") {
            values::activate_every_lane(builder);
        }
    }

    fn load(&self, builder: &mut ProgramBuilder, operand: usize, register: u8, value: Value) {
        let place = Register::of(&self.instance.operands[operand], register);
        match place.file {
            File::Predicate => values::activate_every_lane(builder),
            File::Vector if values::is_address(&self.instance, operand) => {
                values::spread(builder, &self.instance, register, value);
            }
            _ => self.coder.load(builder, place, value),
        }
    }

    fn emit(&self, builder: &mut ProgramBuilder, registers: &[u8]) -> Result<(), String> {
        let line = builder.line(&self.instance, registers);
        let lines = match self.shape {
            Shape::Alone => vec![line],
            Shape::Predicated => vec![T32.op(OPEN_BLOCK, []), line],
            Shape::Opener => {
                let spare = temporary(builder, File::Vector, |first| first.is_multiple_of(4))?;
                vec![line, T32.op(FILL_BLOCK, [spare])]
            }
            Shape::ThenLoad(offset) => {
                let spare = temporary(builder, File::Vector, |first| first.is_multiple_of(4))?;
                let base = self
                    .instance
                    .operands
                    .iter()
                    .position(|it| it.file == File::General)
                    .ok_or("it has no base")?;
                let blank = T32.op(
                    thumb("vldrw.u32 q{t}, [{n}", 0xed90_1f00 | (offset as u32 / 4)),
                    [spare, registers[base]],
                );
                vec![line, Line { text: format!("{}, #{offset}]", blank.text), ..blank }]
            }
            Shape::Loop(way) => return way.emit(builder, line),
        };
        lines.into_iter().for_each(|line| builder.push(line));
        Ok(())
    }

    fn bridge(
        &self,
        builder: &mut ProgramBuilder,
        goal: Goal,
        registers: &[u8],
        next: u8,
    ) -> Result<(), String> {
        bridge::emit(builder, &self.instance, goal, registers, next)
    }

    /// Whatever would renew the predicate or the carry takes the subject's own pipeline.
    fn renew(&self, _: &mut ProgramBuilder, _: usize, _: u8, _: Value) -> Result<bool, String> {
        Ok(false)
    }

    fn calibration(&self, _: Goal) -> Option<Calibration> {
        None
    }
}
