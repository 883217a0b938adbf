//! Instructions that work on registers alone: their values, and how their chains close.

use types::experiment::HOME_POINTER;
use types::form::Field;
use types::form::{File, Instance};

use super::coder::{Coder, ZERO_FLAG};
use super::ops;
use super::text::{data_inputs, element, is_za_index, mnemonic};
use super::{float, system};
use crate::isa::Goal;
use crate::isa::values::Role;
use crate::isa::values::{self, DENSE, Operands, Operation, ValuePolicy};
use crate::options::Options;
use crate::program::Line;
use crate::program::{Closing, CodeTemplate, ProgramBuilder, Value};

/// Four rows of ZA, the most that one index selects.
const ZA_INDEX_STEP: u64 = 4;

fn is_divide(name: &str) -> bool {
    ["sdiv", "udiv", "sdivr", "udivr"].contains(&name)
}

fn is_multiply(name: &str) -> bool {
    ["mul", "mla", "mls", "madd", "msub", "dot"].iter().any(|part| name.contains(part))
        || ["mad", "msb"].contains(&name)
}

pub fn variants(
    instance: &Instance,
    options: &Options,
) -> Vec<(Option<&'static str>, ValuePolicy)> {
    let name = mnemonic(&instance.text);
    let is_float = float::is_float(instance);
    let is_plain = !system::is_slow(name) && !name.starts_with("aut") && name != "movprfx";
    let may_vary = is_plain && options.values && !data_inputs(instance).is_empty();
    let has_early_exit =
        is_divide(name) || is_multiply(name) || float::operation(&instance.text).is_iterative();
    let may_be_subnormal = may_vary && is_float && float::reads_floats(name);
    let mut variants =
        ValuePolicy::variants(may_vary && (has_early_exit || options.dit), may_be_subnormal);
    variants.extend(values::is_move(instance).then_some(ValuePolicy::MOVE_IN_CHAIN));
    variants
        .extend(["csel", "csinc", "subs"].contains(&name).then_some(ValuePolicy::BESIDE_HELPER));
    variants
}

pub fn is_literal_load(instance: &Instance) -> bool {
    instance.text.starts_with("ldr")
}

/// Unrolled loads lie four bytes apart, so each reaches further than the last for an aligned literal of its own.
pub fn aligned_literal(instance: &Instance, builder: &ProgramBuilder, registers: &[u8]) -> Line {
    let bytes = match instance.text.split_at(5).0 {
        "ldr q" => 16,
        "ldr x" | "ldr d" => 8,
        _ => 4,
    };
    let place = builder.body_bytes() as u32;
    let offset = (16 + place / 4 % 8 * bytes) - place % 32;
    let text = instance.render(registers);
    let word = Field(0x00ff_ffe0).insert(instance.encode(registers), offset / 4);
    ops::line(
        format!(
            "{}#{offset}",
            text.trim_end_matches(|letter: char| letter == '#' || letter.is_ascii_digit())
        ),
        word,
    )
}

pub fn template(policy: ValuePolicy, instance: &Instance, goal: Goal) -> CodeTemplate {
    let name = mnemonic(&instance.text);
    let mut template = CodeTemplate {
        values: vec![Value::of(0); instance.operands.len()],
        ..CodeTemplate::default()
    };
    for (index, operand) in instance.operands.iter().enumerate() {
        template.values[index] = match (operand.file, policy.operands) {
            (File::Flags, _) => Value::of(ZERO_FLAG),
            _ if is_za_index(instance, index) => Value { step: ZA_INDEX_STEP, ..Value::of(0) },
            _ if name == "msr" => Value::of(0),
            _ if system::is_maintenance(name)
                || ["aut", "pac", "xpac"].iter().any(|start| name.starts_with(start)) =>
            {
                Value::of(HOME_POINTER)
            }
            (_, Operands::Fast) => Value::of(0),
            _ => Value::of(DENSE),
        };
    }
    if float::is_float(instance) {
        float::choose(instance, goal, policy.operands, &mut template);
    } else if is_divide(name) {
        let inputs = &data_inputs(instance);
        let bytes = inputs.first().and_then(|&first| element(instance, first)).unwrap_or(8);
        Operation { instance, inputs, goal, operands: policy.operands }
            .choose_for_divide(bytes, &mut template);
    }
    policy.close(
        instance,
        goal,
        is_divide(name) || float::operation(&instance.text).is_iterative(),
        &mut template,
    );
    let is_scalar = instance.operands.iter().all(|operand| operand.file == File::General);
    if name.ends_with("mulh") && is_scalar && policy.operands == Operands::Typical {
        template.warning = goal.input().map(|_| values::SHRINKS.to_owned());
    }
    if name == "chkfeat" {
        template.warning = Some(
            "a core without FEAT_CHK, which no register reports, runs it as a no-op".to_owned(),
        );
    }
    if let Some(from) = goal.input()
        && template.closing == Closing::Direct
        && instance.text.contains(&format!("p<{}>/", instance.operands[from].name))
    {
        template.warning =
            Some("a chain through the governing predicate may not keep it true".to_owned());
    }
    template
}

pub fn bridge(
    policy: ValuePolicy,
    coder: Coder,
    instance: &Instance,
    builder: &mut ProgramBuilder,
    goal: Goal,
    registers: &[u8],
    next: u8,
) -> Result<(), String> {
    let Goal::Latency { from, to } = goal else { return Err("it stores nothing".to_owned()) };
    let (input, output) = (&instance.operands[from], &instance.operands[to]);
    let bits = template(policy, instance, goal).values[from].bits;
    if input.file != output.file {
        // A `cmp` fuses with a `csel` that follows it directly, whichever of them is the helper.
        let apart = |builder: &mut ProgramBuilder, files| {
            if (output.file, input.file) == files && policy.role != Role::BesideHelper {
                builder.push(ops::NOP.with([]));
            }
        };
        apart(builder, (File::Flags, File::General));
        coder.cross(builder, (output.file, registers[to]), (input.file, next), bits)?;
        apart(builder, (File::General, File::Flags));
        return Ok(());
    } else if policy.role == Role::MoveInChain {
        let add = match input.file {
            File::General => ops::ADD,
            _ => coder.pick(ops::ADD_Z, ops::ADD_V),
        };
        let zero = coder.constant(builder, input.file, 0)?;
        builder.push(add.with([next, registers[to], zero]));
        return Ok(());
    }
    // Every register of a tuple that the instruction overwrites needs its value back.
    let held = if from == to { input.span(next).collect() } else { vec![next] };
    held.into_iter()
        .zip(output.span(registers[to]))
        .try_for_each(|(next, result)| coder.hold(builder, input.file, result, next, bits))
}
