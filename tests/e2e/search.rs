//! Finding forms by what people type and paste.

use std::collections::BTreeMap;
use std::process::Command;

use ::llvm::mc::Mc;
use codegen::isa;
use regex::Regex;
use tempfile::TempDir;
use types::experiment::InstructionSet;

use crate::support::{barebench, file_in, finish, json};

const LIBC: &str = "/usr/aarch64-linux-gnu/lib/libc.so.6";

/// A line for each of the 300 commonest ways to write an instruction, whatever its registers and
/// numbers, and the opcode that LLVM decodes from its bytes.
pub fn commonest_in_libc(objdump: &str) -> Vec<(String, String)> {
    let listing = finish(Command::new(objdump).args(["-d", "-j", ".text", LIBC])).succeeded();
    let [line, detail] =
        [r"^ +[0-9a-f]+:\s+([0-9a-f]{8})\s+(\S+)(.*)", r"//.*|\w+ <.*|-?0x\w+|-?\b\d+|(?-u:\B)\d+"]
            .map(|it| Regex::new(it).unwrap());
    let mut ways = BTreeMap::<_, (usize, &str, u32)>::new();
    for parts in listing.lines().filter_map(|it| line.captures(it)) {
        let first =
            (0, parts.get(0).unwrap().as_str(), u32::from_str_radix(&parts[1], 16).unwrap());
        ways.entry(format!("{}{}", &parts[2], detail.replace_all(&parts[3], "").trim_end()))
            .or_insert(first)
            .0 += 1;
    }
    let mut ways = Vec::from_iter(ways.into_values());
    ways.sort_by(|a, b| b.cmp(a));
    let encodings: Vec<_> = ways.iter().take(300).map(|way| way.2.to_le_bytes()).collect();
    let decoded =
        Mc::new(isa::of(InstructionSet::A64).dialect()).unwrap().disassemble(&encodings).unwrap();
    ways.iter()
        .zip(decoded)
        .map(|(way, decoded)| (way.1.to_owned(), decoded.unwrap().opcode))
        .collect()
}

#[test]
fn the_commonest_instructions_of_a_libc_lead_to_their_forms() {
    for objdump in ["aarch64-linux-gnu-objdump", "llvm-objdump-19"] {
        let (lines, opcodes): (Vec<_>, Vec<_>) = commonest_in_libc(objdump).into_iter().unzip();
        let listed = barebench(&Vec::from_iter(
            ["list"].into_iter().chain(lines.iter().map(String::as_str)),
        ));
        assert_eq!(listed.code, Some(0), "{}", listed.stderr);
        let found = Vec::from_iter(
            listed
                .stderr
                .lines()
                .map(|line| line.split_once("` is ").unwrap().1.split(' ').next().unwrap()),
        );
        assert_eq!(
            (found.len(), found),
            (300, Vec::from_iter(opcodes.iter().map(String::as_str))),
            "{objdump}"
        );
    }
}

#[test]
fn every_command_takes_an_instruction_and_a_family() {
    let folder = TempDir::new().unwrap();
    let file = file_in(&folder, "campaign");
    let opcodes = |arguments: &[&str]| {
        let document = json(arguments);
        Vec::from_iter(
            document["results"]
                .as_array()
                .unwrap()
                .iter()
                .map(|it| it["opcode"].as_str().unwrap().to_owned()),
        )
        .join(" ")
    };
    assert_eq!(
        opcodes(&["measure", "ldr x0, [x1, #8]", "mul w0", "b.ne", "--board", "qemu", "-o", &file]),
        "Bcc LDRXui MADDWrrr"
    );
    assert_eq!(
        opcodes(&["report", &file, "--form", "mul w3, w4, w5", "--form", "nosuch*, b.gt"]),
        "Bcc MADDWrrr"
    );
    assert_eq!(opcodes(&["report", &file, "--family", "loads"]), "LDRXui");
    assert_eq!(
        opcodes(&["measure", "ldr*Xui", "ldaddx", "--family", "atomics", "--board", "qemu"]),
        "LDADDX"
    );
    barebench(&["compare", &file, &file, "--form", "fmla.4s"])
        .refused(2, "fmla.4s matches no form");
}
