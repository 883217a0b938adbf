//! A machine model for OSACA 0.7, which finds an instruction by its mnemonic and kinds of operand.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;
use results::analyse::cost;
use types::error::{Error, Result};
use types::experiment::InstructionSet;
use types::result::{brief, rounded};

use super::schedule::{Case, Schedule};
use super::text::{Text, words};
use super::{Source, Written};

const CONDITIONS: &str = "eq ne cs hs cc lo mi pl vs vc hi ls ge lt gt le al";
/// Other names of one opcode with the same kinds of operand.
const ALIASES: [(&str, &str); 5] =
    [("sxtb", "sxth sxtw"), ("uxtb", "uxth"), ("cset", "csetm"), ("mul", "mneg"), ("bfxil", "bfi")];
/// The load that gives `load_latency` for each register prefix.
const LOADS: [(&str, &str); 9] = [
    ("w", "LDRWui"),
    ("x", "LDRXui"),
    ("b", "LDRBui"),
    ("h", "LDRHui"),
    ("s", "LDRSui"),
    ("d", "LDRDui"),
    ("q", "LDRQui"),
    ("v", "LD1Onev16b"),
    ("z", "LD1B"),
];

/// An address with what follows it, a list of registers, or any other operand.
static OPERAND: LazyLock<Regex> = LazyLock::new(|| pattern(r"\[.*|\{[^}]*\}[^,]*|[^ ,][^,]*"));
static REGISTER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^([wxbhsdqvzp])(?:\d+|zr)(?:\.\d*([bhsdq]))?"));

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a constant pattern")
}

fn register(text: &str) -> Option<String> {
    let found = REGISTER.captures(text)?;
    let shape = found.get(2).map_or(String::new(), |it| format!(", shape: {}", it.as_str()));
    Some(format!("{{class: register, prefix: {}{shape}}}", &found[1]))
}

fn memory(text: &str) -> Option<String> {
    let (inside, after) = text.strip_prefix('[')?.split_once(']')?;
    let mut registers =
        inside.split(", ").filter_map(|part| Some(REGISTER.captures(part)?[1].to_owned()));
    let (base, index) = (registers.next()?, registers.next().unwrap_or("~".to_owned()));
    let (is_before, is_after) = (after == "!", after.starts_with(','));
    Some(format!(
        "{{class: memory, base: {base}, offset: '*', index: {index}, scale: '*', pre_indexed: {is_before}, post_indexed: {is_after}}}"
    ))
}

/// The operands as OSACA sees them, or `None` if it has no class for one.
fn operands(source: &Source, asm: &str) -> Option<Vec<String>> {
    let (mnemonic, rest) = asm.split_once(' ').unwrap_or((asm, ""));
    let has_label = source.isa().decode(asm).branch.is_some()
        || (["adr", "adrp", "ldr", "ldrsw", "prfm"].contains(&mnemonic)
            && !rest.contains(['[', ']']));
    let mut all = Vec::new();
    for found in OPERAND.find_iter(rest) {
        let text = found.as_str();
        match text {
            _ if text.starts_with('[') => all.push(memory(text)?),
            _ if text.starts_with('{') && !text.contains(" - ") => {
                let registers = text.split([',', '{']).skip(1).map(|it| register(it.trim()));
                all.extend(registers.collect::<Option<Vec<_>>>()?);
            }
            _ if text.starts_with('#') && has_label && found.end() == rest.len() => {
                all.push("{class: identifier}".to_owned())
            }
            _ if text.starts_with('#') => all.push("{class: immediate, imd: '*'}".to_owned()),
            // A shift or an extension is part of the operand before it.
            _ if ["lsl", "lsr", "asr", "ror", "uxt", "sxt"]
                .iter()
                .any(|it| text.starts_with(it)) => {}
            _ if CONDITIONS.split(' ').any(|it| it == text) => {
                all.push("{class: condition, ccode: '*'}".to_owned())
            }
            _ if mnemonic.starts_with("prf") && all.is_empty() => {
                all.push("{class: prfop, type: '*', target: '*', policy: '*'}".to_owned())
            }
            _ => all.push(register(text)?),
        }
    }
    Some(all)
}

fn names(asm: &str) -> Vec<String> {
    match asm.split(' ').next().unwrap_or_default() {
        "b.eq" => {
            CONDITIONS.split(' ').flat_map(|it| [format!("b.{it}"), format!("b{it}")]).collect()
        }
        name => {
            let aliases = ALIASES.iter().filter(|it| it.0 == name && !asm.contains('.'));
            [name]
                .into_iter()
                .chain(aliases.flat_map(|it| it.1.split(' ')))
                .map(str::to_owned)
                .collect()
        }
    }
}

fn latency(source: &Source, opcode: &str) -> Option<u32> {
    Some(cost::longest(&source.result(opcode)?.figures)?.cycles)
}

/// Its latency and its `port_pressure`. OSACA takes a written-back base's latency from the header.
fn cost(case: &Case, ports: &mut BTreeSet<String>) -> (u32, String) {
    let is_base =
        |name: &str| case.instance.text.split_once(" [").is_some_and(|it| it.1.contains(name));
    let results = case.outputs.iter().filter(|output| !is_base(output.name));
    let timed = results.clone().filter_map(|it| cost::output(case.figures, it.name));
    let timed = timed.min_by_key(|it| (it.is_vague_flag(), Reverse(it.cycles))).map(|it| it.cycles);
    let latency = timed.or(results.map(|it| it.latency.unwrap_or(1)).max()).unwrap_or(0);
    let uses = case.uses().into_iter().map(|(pool, cycles)| {
        let units = pool.units();
        ports.extend(units.iter().cloned());
        format!("[{cycles}, [{}]]", units.join(", "))
    });
    (latency, format!("[{}]", uses.collect::<Vec<_>>().join(", ")))
}

pub fn export(source: &Source) -> Result<Written> {
    if source.identity.isa != InstructionSet::A64 {
        return Err(Error::Input(format!(
            "OSACA reads A64, and the campaign is of {}",
            source.identity.isa
        )));
    }
    let schedule = Schedule::of(source);
    let mut cases: Vec<_> = schedule.cases().collect();
    // OSACA sees neither a shift nor how many lanes a vector has. The plain and full forms stand for all.
    let is_narrow = |case: &Case| {
        [".8b", ".4h", ".2s", ".1d"].iter().filter(|it| case.figures.asm.contains(**it)).count()
    };
    cases.sort_by_key(|case| {
        (case.figures.asm.matches(", ").count(), is_narrow(case), case.variant.is_some())
    });
    let (mut entries, mut ports, mut left_out) = (BTreeMap::new(), BTreeSet::new(), Vec::new());
    for case in cases {
        let Some(operands) = operands(source, &case.figures.asm) else {
            left_out.extend(
                case.variant
                    .is_none()
                    .then(|| ("OSACA has no class for an operand".to_owned(), case.opcode)),
            );
            continue;
        };
        let own = cost(case, &mut ports);
        let (_, kept) =
            entries.entry((names(&case.figures.asm), operands)).or_insert((case, own.clone()));
        if *kept != own && case.variant.is_none() {
            left_out.push((
                "OSACA cannot tell it from a form with other figures".to_owned(),
                case.opcode,
            ));
        }
    }
    left_out.sort();

    let mut text = Text::new("#");
    source.introduce(&mut text, "a machine model for OSACA");
    text.paragraph(
        "A form has one latency here, that of its slowest input, so a quick accumulator is lost.",
    );
    let name = words(&source.name()).join("-");
    let loads = LOADS
        .iter()
        .filter_map(|(prefix, opcode)| Some(format!("{prefix}: {}", latency(source, opcode)?)));
    let base = source.result("LDRXpost").and_then(|it| cost::output(&it.figures, "Rn"));
    text.line(format_args!(
        "osaca_version: 0.7.1\nmicro_architecture: '{name}'\narch_code: '{name}'\nisa: AArch64"
    ));
    text.line(format_args!(
        "hidden_loads: false\nload_latency: {{{}}}",
        loads.collect::<Vec<_>>().join(", ")
    ));
    if let Some((entries, _)) = source.probed("window.entries") {
        text.line(format_args!("ROB_size: {entries}"));
    }
    text.line(format_args!("p_index_latency: {}", base.map_or(1, |output| output.cycles)));
    text.line("load_throughput: []\nload_throughput_default: []\nstore_throughput: []\nstore_throughput_default: []");
    text.line(format_args!("ports: [{}]\ninstruction_forms:", Vec::from_iter(ports).join(", ")));
    for ((names, operands), (case, (latency, pressure))) in &entries {
        let caveats: Vec<_> = cost::caveats(case.figures, case.figures).collect();
        text.remark(format_args!("{} {}", case.opcode, caveats.join(" ")));
        text.line(format_args!(
            "- name: {names:?}\n  operands:{}",
            if operands.is_empty() { " []" } else { "" }
        ));
        operands.iter().for_each(|operand| text.line(format_args!("  - {operand}")));
        let throughput =
            case.figures.inverse_throughput.map_or("~".to_owned(), |it| brief(rounded(it)));
        text.line(format_args!(
            "  latency: {latency}.0\n  throughput: {throughput}\n  port_pressure: {pressure}"
        ));
    }
    let summary =
        format!("{} entries for {} forms", entries.len(), schedule.forms.len() - left_out.len());
    source.list_omissions(&mut text, left_out);
    Ok(Written { text: text.finish(), summary })
}
