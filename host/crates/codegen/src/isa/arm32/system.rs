//! What LLVM's descriptions leave out: which forms are safe, and which registers each may take.

use std::ops::Range;

use types::form::{Access, File, Form, Instance, Operand};

use super::coder::Coder;
use super::machine::{Arm32, LOW_REGISTERS, SINGLES, SP};
use super::text::mnemonic;
use crate::isa::Syntax;
use crate::program::Machine;

const PRIVILEGED: &str = "it is privileged, and AArch32 code runs only unprivileged";

/// Forms that are never timed, by the start of their text.
const NEVER: [(&[&str], &str); 10] = [
    (
        &["bkpt", "hlt", "hvc", "smc", "svc", "udf", "trap", "__brkdiv0"],
        "it raises an exception, so its cost is the handler's",
    ),
    (&["eret", "rfe", "subs pc"], "it returns from an exception, which would leave the experiment"),
    (&["dcps"], "it exists only while a debugger has halted the core"),
    (&["cps", "setpan", "srsd", "srsi", "vldr vpr", "vstr vpr"], PRIVILEGED),
    (
        &["cdp", "ldc", "stc", "mcr2", "mrc2", "mcrr", "mrrc", "cx", "vcx"],
        "it drives a coprocessor, and no operation of this form is harmless on every core",
    ),
    (&["setend"], "Armv8 deprecates it, and many cores lack it"),
    (&["blx #"], "it changes instruction set, and an experiment has only one"),
    (
        &["sg", "tt", "bxns", "blxns", "vlldm", "vlstm", "vscclrm", "clrm"],
        "it belongs to calls between security states, which the firmware does not set up",
    ),
    (
        &["pac", "aut", "bxaut", "bti"],
        "it needs pointer authentication or branch targets, which the firmware does not enable",
    ),
    (&["bf #", "bfl", "bfx", "bfcsel"], "it announces a later branch, and a core may ignore it"),
];
/// The system registers that unprivileged code may move.
const OPEN_REGISTERS: [&str; 3] = ["apsr", "fpscr", "p0"];
const SERIALISING: [&str; 11] =
    ["dmb", "dsb", "isb", "sb", "tsb", "msr", "mrs", "vmsr", "vmrs", "mcr", "mrc"];
/// These set N and Z, and keep V and perhaps C.
#[rustfmt::skip]
const KEEP_SOME_FLAGS: [&str; 19] = [
    "ands", "bics", "eors", "orrs", "orns", "movs", "mvns", "tst", "teq", "lsls", "lsrs", "asrs",
    "rors", "muls", "mlas", "smulls", "umulls", "smlals", "umlals",
];
/// q7, which every core with floating point has, is left for helpers' constants.
const KEPT_FOR_CONSTANTS: Range<u8> = SINGLES - 4..SINGLES;

pub fn why_never(instance: &Instance) -> Option<&'static str> {
    let text = instance.text.to_lowercase();
    let listed =
        NEVER.iter().find(|(starts, _)| starts.iter().any(|start| text.starts_with(start)));
    let moves_system_register =
        ["mrs", "msr", "vmrs", "vmsr"].contains(&mnemonic(&text)) || text.contains("fpcxt");
    let is_closed = moves_system_register && !OPEN_REGISTERS.iter().any(|name| text.contains(name));
    listed.map(|(_, reason)| *reason).or((is_closed || text.ends_with('^')).then_some(PRIVILEGED))
}

pub fn is_slow(text: &str) -> bool {
    SERIALISING.contains(&mnemonic(text)) && !text.starts_with("vmrs APSR")
}

pub fn uses_stack(instance: &Instance) -> bool {
    instance.operands.iter().any(|operand| operand.file == File::Special && operand.accepts(SP))
}

/// Whether its flags are an input only because it leaves some as they were.
pub fn only_keeps_flags(text: &str) -> bool {
    KEEP_SOME_FLAGS.contains(&mnemonic(text)) && !text.ends_with("rrx")
}

/// Whether LLVM leaves out that operand `to` depends on operand `from`.
pub fn is_unknown_to_llvm(isa: Arm32, instance: &Instance, from: usize, to: usize) -> bool {
    let (text, name) = (&instance.text, mnemonic(&instance.text));
    match [from, to].map(|index| instance.operands[index].name.as_str()) {
        ["Q" | "GE", _] | [_, "Q" | "GE"] => true,
        // It takes the registers of `vldm` for inputs.
        [_, "regs"] => true,
        ["NZCV", _] if only_keeps_flags(text) => true,
        ["NZCV", _] => {
            let adds_carry = ["adc", "sbc", "rsc"].iter().any(|start| name.starts_with(start));
            (text.ends_with("rrx") && !adds_carry) || (name.starts_with("rrx") && !isa.is_thumb)
        }
        ["Rn", "Rn"] => name == "ldm" && isa.bytes(instance.word).len() == 2,
        _ => from == to && ["vfmal", "vfmsl"].contains(&name),
    }
}

/// The sets of features that each allow the form.
pub fn features(form: &Form) -> Vec<Vec<String>> {
    match form.mnemonic.as_str() {
        // The catalog's instance moves the thread register, which a microcontroller lacks.
        "mrc" | "mcr" => vec![vec!["aclass".to_owned()]],
        _ => form.features.clone(),
    }
}

/// The instance with the operands that Arm's manual gives it, and the registers that it may take.
/// Unless `packs_singles`, each single register has a double one to itself.
pub fn corrected(coder: Coder, form: &Form, instance: &Instance, packs_singles: bool) -> Instance {
    let mut instance = instance.clone();
    let (text, operands) = (&instance.text, &mut instance.operands);
    for operand in operands.iter_mut() {
        match operand.file {
            File::Vector => restrict_vector(coder, operand, packs_singles),
            File::Flags
                if KEEP_SOME_FLAGS.contains(&mnemonic(text)) || text.starts_with("rrxs") =>
            {
                operand.access = Access::ReadWrite
            }
            _ if text.contains(&format!("<{}>!", operand.name)) => {
                operand.access = Access::ReadWrite
            }
            _ => {}
        }
    }
    match form.opcode.as_str() {
        // With two low registers it is unpredictable.
        "tCMPhir" => keep_choices(&mut operands[0], |_, number| number >= LOW_REGISTERS),
        "t2IT" => operands.push(Operand::implicit("NZCV", File::Flags, 0, Access::Read)),
        _ => {}
    }
    if let Some((_, list)) = text.split_once("{r") {
        let mentions = coder.isa.mentions(&format!(" r{list}"));
        let numbers: Vec<_> = mentions.iter().map(|mention| mention.number).collect();
        let is_load = text.starts_with("ld") || text.starts_with("pop");
        let end = |name, number| {
            Operand::implicit(name, File::General, number, Access::of(!is_load, is_load))
        };
        if let [first, ref between @ .., last] = numbers[..] {
            let tuple = between.iter().map(|number| number - first).collect();
            operands.extend([Operand { tuple, ..end("first", first) }, end("last", last)]);
        }
    }
    instance
}

fn restrict_vector(coder: Coder, operand: &mut Operand, packs_singles: bool) {
    let alignment = if packs_singles { 1 } else { 2 };
    if operand.width == 1 && operand.tuple.is_empty() && !packs_singles {
        operand.tuple.push(1);
    }
    keep_choices(operand, |operand, first| {
        let is_usable = |number| number < coder.vector_end && !KEPT_FOR_CONSTANTS.contains(&number);
        first.is_multiple_of(alignment) && operand.span(first).all(is_usable)
    });
}

fn keep_choices(operand: &mut Operand, suits: impl Fn(&Operand, u8) -> bool) {
    let kept = operand.registers.iter().map(|choice| choice.filter(|&n| suits(operand, n)));
    operand.registers = kept.collect();
}
