//! C-SKY: a catalog and plans, with nothing to run them on.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::{barebench, json};

const CATALOG: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/../host/crates/codegen/data/csky.jsonl");

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

/// Each instruction of a listing's body, as its mnemonic and operands.
fn body(experiment: &Value) -> Vec<Vec<&str>> {
    let lines = experiment["listing"].as_str().unwrap().split("body\n").nth(1).unwrap().lines();
    lines.map(|line| line.split([' ', ',']).filter(|word| !word.is_empty()).collect()).collect()
}

#[test]
fn every_register_only_fpuv3_form_passes_each_result_to_each_input() {
    let [listed, planned] =
        ["list", "explain"].map(|command| json(&[command, "f2*", "--catalog", CATALOG]));
    assert_eq!(list(&listed["forms"]).len(), 132);
    let mut chained = 0;
    for (form, plan) in list(&listed["forms"]).iter().zip(list(&planned["forms"])) {
        let asm = form["asm"].as_str().unwrap();
        if asm.contains('(') || asm.contains("label") {
            continue;
        }
        let operands = list(&form["operands"]);
        let with = |letter| {
            (0..operands.len())
                .filter(move |&index| operands[index]["access"].as_str().unwrap().contains(letter))
        };
        for (from, to) in with('r').flat_map(|from| with('w').map(move |to| (from, to))) {
            let name = |index: usize| operands[index]["name"].as_str().unwrap();
            let purpose = format!("latency {} to {}", name(from), name(to));
            let chain = list(&plan["experiments"])
                .iter()
                .find(|experiment| experiment["purpose"] == purpose.as_str());
            let body = body(chain.unwrap_or_else(|| panic!("{asm} lacks {purpose}")));
            // The carry is not written, so it has no place among an instruction's words.
            let register =
                |line: usize, operand: usize| body[line % body.len()].get(operand + 1).copied();
            if operands[from]["file"] == operands[to]["file"] {
                assert!(
                    (0..body.len()).all(|link| register(link, to) == register(link + 1, from)),
                    "{body:?}"
                );
            } else {
                let helper = &body[1];
                assert!(
                    register(0, to).is_none_or(|result| helper[1..].contains(&result)),
                    "{body:?}"
                );
                assert!(register(2, from).is_none_or(|input| helper[1] == input), "{body:?}");
            }
        }
        chained += usize::from(with('r').count() > 0 && with('w').count() > 0);
    }
    assert_eq!(chained, 114);
}

#[test]
fn accumulators_and_the_carry_are_operands_and_every_helper_is_a_real_instruction() {
    let plans = barebench(&["explain", "--all", "--catalog", CATALOG]).succeeded();
    for heading in [
        "f2FFMULA_S, latency vrz to vrz",
        "ADDC32, latency C to C",
        "f2FF32TOSI32_RPI, latency vrx to vrz",
    ] {
        assert!(plans.contains(heading), "{heading}");
    }
    let forms = json(&["list", "--isa", "csky"]);
    let known: BTreeSet<_> =
        list(&forms["forms"]).iter().map(|form| form["mnemonic"].as_str().unwrap()).collect();
    for line in plans.lines().filter(|line| line.starts_with("    ")) {
        assert!(
            known.contains(line.split_whitespace().next().unwrap()) && !line.contains('$'),
            "{line}"
        );
    }
}

#[test]
fn measure_says_that_nothing_executes_it() {
    barebench(&["measure", "f2FADD_S", "--catalog", CATALOG, "--board", "qemu"])
        .refused(2, "nothing here executes C-SKY");
    barebench(&["run", "-e", "setc32", "--isa", "csky", "--board", "qemu"])
        .refused(2, "nothing here executes C-SKY");
}
