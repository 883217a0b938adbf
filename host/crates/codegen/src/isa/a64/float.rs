//! Floating-point operands that stay normal however long a chain runs.

use types::form::{File, Instance};

use super::text::{data_inputs, element, mnemonic};
use crate::float::Format;
use crate::isa::Goal;
use crate::isa::values::{CHANGES_FORMAT, FloatOperation, Operands, Operation};
use crate::program::CodeTemplate;

pub fn is_float(instance: &Instance) -> bool {
    let name = mnemonic(&instance.text);
    (name.starts_with('f') || name.starts_with("bf") || name.ends_with("cvtf"))
        && instance.operands.iter().any(|operand| operand.file == File::Vector)
}

pub fn operation(text: &str) -> FloatOperation {
    let sums = ["add", "sub", "abd", "mla", "mls", "mad", "msb", "dot", "mop"];
    match mnemonic(text) {
        "fdiv" | "fdivr" => FloatOperation::Quotient,
        "fsqrt" => FloatOperation::Root,
        "fmul" if text.contains('#') => FloatOperation::Scaling,
        name if name.starts_with("fmin") => FloatOperation::Minimum,
        name if name.starts_with("fsub") => FloatOperation::Difference,
        name if sums.iter().any(|part| name.contains(part)) => FloatOperation::Sum,
        _ => FloatOperation::Other,
    }
}

pub fn reads_floats(name: &str) -> bool {
    !["scvtf", "ucvtf", "fexpa", "fmov", "fcsel"].contains(&name)
}

fn writes_floats(name: &str) -> bool {
    let is_compare = (name.starts_with("fcm") && name != "fcmla") || name.starts_with("fac");
    let is_to_integer = name.len() == 6 && name.starts_with("fcvt") && name.ends_with(['s', 'u']);
    !is_compare && !is_to_integer && name != "flogb"
}

/// The format of a vector operand, unless it holds integers.
fn format(instance: &Instance, operand: usize) -> Option<Format> {
    let name = mnemonic(&instance.text);
    let is_integer =
        ["fscale", "ftsmul", "ftssel"].contains(&name) && operand + 1 == instance.operands.len();
    match element(instance, operand)
        .filter(|_| instance.operands[operand].file == File::Vector && !is_integer)?
    {
        2 if name.starts_with("bf") => Some(Format::BRAIN),
        bytes => Format::of_size(bytes),
    }
}

pub fn choose(instance: &Instance, goal: Goal, operands: Operands, template: &mut CodeTemplate) {
    let name = mnemonic(&instance.text);
    let inputs: Vec<_> = data_inputs(instance)
        .into_iter()
        .filter(|&i| instance.operands[i].file == File::Vector)
        .collect();
    let formats: Vec<_> = inputs.iter().map(|&index| format(instance, index)).collect();
    let widest = inputs.iter().filter_map(|&index| element(instance, index)).max();
    Operation { instance, inputs: &inputs, goal, operands }.choose_floats(
        operation(&instance.text),
        &formats,
        widest,
        template,
    );

    if let (Goal::Latency { from, to }, Operands::Typical) = (goal, operands) {
        let carries_data = |index: usize| {
            matches!(instance.operands[index].file, File::General | File::Vector | File::Matrix)
        };
        let is_closed =
            format(instance, from).is_some() && format(instance, from) == format(instance, to);
        let is_closed = is_closed
            && writes_floats(name)
            && (reads_floats(name) || ["fmov", "fcsel"].contains(&name));
        if from != to && carries_data(from) && carries_data(to) && !is_closed && name != "fmov"
            || from == to
                && instance.operands[to].file == File::Vector
                && !(writes_floats(name) && keeps_format(instance, to))
        {
            template.warning = Some(CHANGES_FORMAT.to_owned());
        }
    }
}

/// Whether a result that goes back to its own register is read as it was written.
fn keeps_format(instance: &Instance, operand: usize) -> bool {
    let name = mnemonic(&instance.text);
    format(instance, operand).is_some() && !name.contains("cvt")
}
