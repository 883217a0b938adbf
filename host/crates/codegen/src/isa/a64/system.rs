//! What LLVM's descriptions leave out: which forms are safe, and what some really read and need.

use types::form::{Access, File, Form, Instance, Operand};

use super::machine::LINK_REGISTER;
use super::ops;
use super::text::mnemonic;

/// Forms that are never timed, by mnemonic.
const NEVER: [(&[&str], &str); 10] = [
    (
        &["brk", "hlt", "hvc", "smc", "svc", "udf"],
        "it raises an exception, so its cost is the handler's",
    ),
    (
        &["eret", "eretaa", "eretab"],
        "it returns from an exception, which would leave the experiment",
    ),
    (&["dcps1", "dcps2", "dcps3", "drps"], "it exists only while a debugger has halted the core"),
    (&["wfet", "wfit"], "it sleeps, and the cycle counter may stop meanwhile"),
    (
        &["tstart", "tcommit", "tcancel"],
        "it starts or ends a transaction, which may fail at any time",
    ),
    (
        &[
            "gcspopcx", "gcspopm", "gcspopx", "gcspushm", "gcspushx", "gcsss1", "gcsss2", "gcsstr",
            "gcssttr",
        ],
        "it needs a guarded control stack, which the firmware does not set up",
    ),
    (
        &["ld64b", "st64b", "st64bv", "st64bv0"],
        "it is defined only for a device that takes 64-byte accesses",
    ),
    (&["brb", "trcit"], "it acts on trace state that the firmware does not own"),
    (
        &["mrrs", "msrr", "tlbip", "sysp", "sysl"],
        "no operation of this form is known to be harmless on every core",
    ),
    (
        &[
            "autiasppc",
            "autibsppc",
            "autiasppcr",
            "autibsppcr",
            "retaasppc",
            "retabsppc",
            "retaasppcr",
            "retabsppcr",
        ],
        "it checks a signature that depends on a code address, which unrolling moves",
    ),
];

/// Hints and PSTATE fields that LLVM accepts everywhere, by the start of their text.
/// Without its feature a hint runs as a no-op, and would time as one.
const IMPLIED_FEATURES: [(&str, &str); 9] = [
    ("rprfm", "rprfm"),
    ("pacm", "pauth-lr"),
    ("pac", "pauth"),
    ("aut", "pauth"),
    ("xpac", "pauth"),
    ("bti", "bti"),
    ("msr DIT", "dit"),
    ("msr ALLINT", "nmi"),
    ("smstart", "sme"),
];

/// Bulk tag accesses are undefined at EL0.
const PRIVILEGED: [&str; 3] = ["ldgm", "stgm", "stzgm"];
/// These take an address in their only register.
const MAINTENANCE: [&str; 4] = ["dc", "ic", "at", "tlbi"];
const SERIALISING: [&str; 8] = ["dmb", "dsb", "isb", "ssbb", "sb", "tsb", "msr", "mrs"];

pub fn why_never(instance: &Instance) -> Option<&'static str> {
    NEVER
        .iter()
        .find(|(names, _)| names.contains(&mnemonic(&instance.text)))
        .map(|(_, reason)| *reason)
}

/// Says so if it is timed in a state that may make it cheaper than in real code.
pub fn best_case(text: &str) -> Option<&'static str> {
    let is_gather = mnemonic(text) != "adr"
        && text.split_once(" [").is_some_and(|(_, address)| address.contains("z<"));
    Some(match text {
        _ if is_gather => "every lane uses the same address",
        _ if text.starts_with("smstart") => "the mode is already on",
        _ if text.starts_with("msr") && !text.contains("NZCV") => {
            "it writes the value that is already there"
        }
        _ if ["dc c", "ic ", "tlbi"].iter().any(|start| text.starts_with(start)) => {
            "it finds nothing to clean or to invalidate"
        }
        _ => return None,
    })
}

pub fn is_privileged(instance: &Instance) -> bool {
    instance.privileged || PRIVILEGED.contains(&mnemonic(&instance.text))
}

pub fn is_maintenance(name: &str) -> bool {
    MAINTENANCE.contains(&name)
}

pub fn is_slow(name: &str) -> bool {
    is_maintenance(name) || SERIALISING.contains(&name)
}

pub fn is_streaming_feature(feature: &str) -> bool {
    feature.starts_with("sme") || feature.starts_with("ssve")
}

/// The sets of features that each allow the instance, those that need streaming mode last.
pub fn features(form: &Form, instance: &Instance) -> Vec<Vec<String>> {
    let mut alternatives = form.features.clone();
    if alternatives.is_empty() {
        let implied = IMPLIED_FEATURES.iter().find(|(start, _)| instance.text.starts_with(start));
        alternatives.extend(implied.map(|(_, feature)| vec![feature.to_string()]));
    }
    alternatives
        .sort_by_key(|features| features.iter().any(|feature| is_streaming_feature(feature)));
    alternatives
}

/// The instance with the operands that Arm's manual gives it, where LLVM 19 differs.
pub fn corrected(form: &Form, instance: &Instance) -> Instance {
    let mut instance = instance.clone();
    let flags = |access| Operand::implicit("NZCV", File::Flags, 0, access);
    let general = |number: u8, access| {
        Operand::implicit(&format!("X{number}"), File::General, number, access)
    };
    let operands = &mut instance.operands;
    match mnemonic(&instance.text) {
        name @ ("mrs" | "msr" | "smstart") => {
            operands.retain(|operand| operand.file != File::Flags);
            let access = if name == "mrs" { Access::Read } else { Access::Write };
            operands.extend(instance.text.contains("NZCV").then(|| flags(access)));
        }
        "ctermeq" | "ctermne" => {
            operands.retain(|operand| operand.file != File::Flags);
            operands.push(flags(Access::ReadWrite));
        }
        "pacia171615" | "pacib171615" | "autia171615" | "autib171615" => {
            *operands = vec![
                general(15, Access::Read),
                general(16, Access::Read),
                general(17, Access::ReadWrite),
            ];
        }
        // Only a return through the link register is predicted as a return.
        "ret" => {
            instance.word = ops::RET.1;
            instance.text = "ret".to_owned();
            instance.operands =
                vec![Operand::implicit("LR", File::General, LINK_REGISTER, Access::Read)];
        }
        // It keeps the lower half.
        _ if form.opcode == "FMOVXDHighr" => operands[0].access = Access::ReadWrite,
        _ => {}
    }
    instance
}
