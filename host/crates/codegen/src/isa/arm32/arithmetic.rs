//! Instructions that work on registers alone: their values, and how their chains close.

use types::experiment::HOME_POINTER;
use types::form::{File, Instance};

use super::coder::EQUAL;
use super::machine::SP;
use super::system;
use super::text::{is_one_of, mnemonic, types};
use crate::float::Format;
use crate::isa::Goal;
use crate::isa::values::{self, DENSE, FloatOperation, Operands, Operation, ValuePolicy};
use crate::options::Options;
use crate::program::{Closing, CodeTemplate, Value};

/// These sum narrow products in single precision.
const WIDENING: [&str; 6] = ["vdot", "vmmla", "vfmal", "vfmsl", "vfmab", "vfmat"];
const COMPARISONS: [&str; 7] = ["vceq", "vcge", "vcgt", "vcle", "vclt", "vacge", "vacgt"];

fn is_divide(text: &str) -> bool {
    is_one_of(text, &["sdiv", "udiv"])
}

fn is_float(text: &str) -> bool {
    types(text).iter().any(|(letter, _)| ['f', 'b'].contains(letter))
}

fn float_operation(text: &str) -> FloatOperation {
    let sums = ["add", "sub", "abd", "mla", "mls", "fma", "fms", "fnm", "dot"];
    match mnemonic(text) {
        _ if is_one_of(text, &["vdiv"]) => FloatOperation::Quotient,
        _ if is_one_of(text, &["vsqrt"]) => FloatOperation::Root,
        name if name.starts_with("vmin") => FloatOperation::Minimum,
        name if name.starts_with("vsub") => FloatOperation::Difference,
        name if sums.iter().any(|part| name.contains(part)) => FloatOperation::Sum,
        _ => FloatOperation::Other,
    }
}

/// The format of a vector operand, unless it holds integers. Of two types, the result's is first.
fn format(instance: &Instance, operand: usize, is_result: bool) -> Option<Format> {
    let types = types(&instance.text);
    match *if is_result { types.first() } else { types.last() }? {
        _ if instance.operands[operand].file != File::Vector => None,
        _ if operand == 0 && WIDENING.contains(&mnemonic(&instance.text)) => Format::of_size(4),
        ('b', _) => Some(Format::BRAIN),
        ('f', bytes) => Format::of_size(bytes),
        _ => None,
    }
}

pub fn variants(
    instance: &Instance,
    features: &[String],
    options: &Options,
) -> Vec<(Option<&'static str>, ValuePolicy)> {
    let text = &instance.text;
    let may_vary = options.values
        && !system::is_slow(text)
        && !system::uses_stack(instance)
        && !values::data_inputs(instance).is_empty();
    let is_multiply = ["mul", "ml", "mua", "mus", "maa", "dot", "fma", "fms", "fnm"];
    let has_early_exit = is_divide(text)
        || is_multiply.iter().any(|part| mnemonic(text).contains(part))
        || float_operation(text).is_iterative();
    // NEON flushes subnormal numbers to zero, whatever FPSCR says.
    let reads_floats = types(text).last().is_some_and(|&(letter, _)| letter == 'f')
        && !features.iter().any(|feature| feature == "neon")
        && !["vmov", "vsel", "vins"].iter().any(|start| text.starts_with(start));
    let mut variants = ValuePolicy::variants(
        may_vary && (has_early_exit || options.dit),
        may_vary && reads_floats,
    );
    variants.extend(
        (values::is_move(instance) && instance.operands[0].file == File::General)
            .then_some(ValuePolicy::MOVE_IN_CHAIN),
    );
    variants
}

pub fn chains(policy: ValuePolicy, instance: &Instance) -> Vec<Goal> {
    let mut chains = policy.chains(instance, &values::data_inputs(instance));
    // Flags that an instruction only keeps reach nothing but the flags.
    chains.retain(|goal| match *goal {
        Goal::Latency { from, to } if instance.operands[from].file == File::Flags => {
            from == to || !system::only_keeps_flags(&instance.text)
        }
        _ => true,
    });
    chains
}

pub fn template(policy: ValuePolicy, instance: &Instance, goal: Goal) -> CodeTemplate {
    let (text, operands) = (&instance.text, &instance.operands);
    let needs_zeros = system::is_slow(text) || system::uses_stack(instance);
    let value = |index: usize| match operands[index].file {
        File::Flags => Value::of(EQUAL),
        File::Special if operands[index].accepts(SP) => {
            Value { rewinds: operands[index].access.writes(), ..Value::of(HOME_POINTER) }
        }
        _ if needs_zeros || policy.operands == Operands::Fast => Value::of(0),
        _ => Value::of(values::repeated(DENSE, 4)),
    };
    let mut template = CodeTemplate {
        values: (0..operands.len()).map(value).collect(),
        ..CodeTemplate::default()
    };
    let (what, mut inputs) = (float_operation(text), values::data_inputs(instance));
    if is_float(text) {
        inputs.retain(|&index| operands[index].file == File::Vector);
        let is_accumulator = |index| index == 0 && inputs.len() > 1;
        let formats: Vec<_> =
            inputs.iter().map(|&index| format(instance, index, is_accumulator(index))).collect();
        let widest = formats.iter().flatten().map(|format| format.bytes()).max();
        let operation = Operation { instance, inputs: &inputs, goal, operands: policy.operands };
        operation.choose_floats(what, &formats, widest, &mut template);
        if policy.operands == Operands::Typical && changes_format(instance, goal) {
            template.warning = Some(values::CHANGES_FORMAT.to_owned());
        }
    } else if is_divide(text) {
        // A conditional divide also reads its destination.
        let inputs = &inputs[inputs.len().saturating_sub(2)..];
        Operation { instance, inputs, goal, operands: policy.operands }
            .choose_for_divide(4, &mut template);
    }
    policy.close(instance, goal, is_divide(text) || what.is_iterative(), &mut template);
    if let (Goal::Latency { to, .. }, Operands::Typical) = (goal, policy.operands)
        && (text.starts_with("smmul") || text.contains("mull") && operands[to].name == "RdHi")
    {
        template.warning = Some(values::SHRINKS.to_owned());
    }
    if let (Goal::Latency { from, to }, Closing::Direct) = (goal, template.closing)
        && operands[to].width == 1
        && operands[from].width > 1
    {
        template.warning = Some(
            "each link reads a double register of which the last wrote half, so a core's cost of \
             joining the halves is included"
                .to_owned(),
        );
    }
    template
}

/// Whether a chain's result is read as something other than what was written.
fn changes_format(instance: &Instance, goal: Goal) -> bool {
    let Goal::Latency { from, to } = goal else { return false };
    let name = mnemonic(&instance.text);
    let is_in_place = values::data_inputs(instance).len() == 1;
    let (input, output) =
        (format(instance, from, from == to && !is_in_place), format(instance, to, true));
    [from, to].iter().all(|&index| instance.operands[index].file == File::Vector)
        && (input != output || COMPARISONS.contains(&name))
}
