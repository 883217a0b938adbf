//! `compare --reference`, with made-up tables in the layouts of WINIC and insn_bench_aarch64.

use std::fs;

use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

use crate::support::{Finished, barebench, file_in};

/// LLVM's Cortex-A55 has 3 cycles from a factor and 2 from the addend, and issues one a cycle.
const WINIC: &str = "\
---
winicVersion: 0.3.0
isa: aarch64
microArchitecture: cortex-a53
instructions:
  - llvmName: MADDXrrr
    name: madd
    operands:
      - {class: register, read: false, write: true}
      - {class: register, read: true, write: false}
      - {class: register, read: true, write: false}
      - {class: register, read: true, write: false}
    operandLatencies:
      - {sourceOperand: '1', targetOperand: '0', latencyMin: 1, latencyMax: 4}
      - {sourceOperand: '2', targetOperand: '0', latencyMin: null, latencyMax: null}
      - {sourceOperand: '3', targetOperand: '0', latencyMin: 4, latencyMax: 6}
    throughputMin: 1
    throughputMax: 1
  - llvmName: FUTURE_ZZZ
    name: future
    operands: []
    operandLatencies: []
    throughputMin: 1
    throughputMax: 1
...
";

const INSN_BENCH: &str = "\
# AArch64 latency / throughput benchmark report

## Some of each

| instruction | latency | throughput |
|--------|--------|--------|
| madd | 3.00 | 0.25 |
| fmla.s (vec) | 4.01 | 2.00 |
| fmla.s (vec; acc. fwd.) | 9.00 | - |
| udiv | 5.00 | 0.20 |
| sm4e | n/a | n/a |
| str -> ldr (ofs = 0 -> ofs = 0) | 4.00 | 1.00 |
";

struct Desk(TempDir);

impl Desk {
    fn new() -> Desk {
        let desk = Desk(tempdir().unwrap());
        let measure = ["measure", "--board", "sim:cortex-a55", "-o", &file_in(&desk.0, "a55.db")];
        barebench(&[&measure[..], &["MADDXrrr", "FMLAv4f32", "UDIVXr"]].concat()).succeeded();
        desk
    }

    fn compare(&self, table: &str, arguments: &[&str]) -> Finished {
        let [campaign, file] = ["a55.db", "table"].map(|name| file_in(&self.0, name));
        fs::write(&file, table).unwrap();
        barebench(&[&["compare", &campaign, "--reference", &file], arguments].concat())
    }

    #[track_caller]
    fn json(&self, table: &str, arguments: &[&str], code: i32) -> Value {
        self.compare(table, &[arguments, &["--format", "json"]].concat()).json(code)
    }
}

fn fields(items: &Value, names: &[&str]) -> Value {
    let of = |item: &Value| names.iter().map(|name| item[name].clone()).collect::<Value>();
    items.as_array().unwrap().iter().map(of).collect()
}

#[test]
fn winic_is_matched_by_opcode_and_operand_pair_within_its_ranges() {
    let desk = Desk::new();
    let verdict = desk.json(WINIC, &[], 1);
    assert_eq!(
        fields(&verdict["differences"], &["opcode", "from", "value", "other_value", "other_range"]),
        json!([["MADDXrrr", "Ra", 2.0, 4.0, [4.0, 6.0]]])
    );
    let counts = ["rows", "matched", "within_range"].map(|name| &verdict["reference"][name]);
    assert_eq!(json!([counts, verdict["compared"]]), json!([[2, 1, 1], 3]));
    assert_eq!(verdict["reference"]["unmatched"][0]["row"], "FUTURE_ZZZ");
    assert_eq!([&verdict["other"]["tool"], &verdict["other"]["timing"]], ["WINIC", "published"]);

    let shown = desk.compare(WINIC, &["--tolerance", "2", "--unmatched"]).succeeded();
    for words in [
        "measured by WINIC 0.3.0",
        "warning: the campaign was not measured on hardware",
        "warning: the table is of cortex-a53, and the campaign of cortex-a55",
        "Matched 1 of the table's 2 rows",
        "FUTURE_ZZZ",
    ] {
        assert!(shown.contains(words), "{shown}");
    }
    let bare = &WINIC[WINIC.find("  - llvmName").unwrap()..];
    assert_eq!(desk.json(bare, &[], 1)["differences"], verdict["differences"]);
}

#[test]
fn insn_bench_is_matched_by_name_and_takes_the_usual_options() {
    let desk = Desk::new();
    let verdict = desk.json(INSN_BENCH, &[], 1);
    assert_eq!(
        fields(&verdict["differences"], &["row", "figure", "from", "value", "other_value"]),
        json!([
            ["madd", "inverse_throughput", null, 1.0, 4.0],
            ["fmla.s (vec; acc. fwd.)", "latency", "Rd", 4.0, 9.0],
        ])
    );
    let unmatched = &verdict["reference"]["unmatched"];
    assert_eq!(fields(unmatched, &["line"]), json!([[10], [11], [12]]));
    assert!(unmatched[0]["reason"].as_str().unwrap().contains("--values"));

    assert_eq!(desk.json(INSN_BENCH, &["--form", "fmla"], 1)["reference"]["matched"], 2);
    let code = file_in(&desk.0, "code.s");
    fs::write(&code, "fmla v0.4s, v1.4s, v2.4s\n").unwrap();
    let weighed = desk.json(INSN_BENCH, &["--weigh", &code], 1);
    assert_eq!(
        fields(&weighed["differences"], &["opcode", "occurrences"]),
        json!([["FMLAv4f32", 1], ["MADDXrrr", 0]])
    );
    let csv = desk.compare(INSN_BENCH, &["--format", "csv"]).stdout;
    assert!(csv.lines().nth(1).unwrap().ends_with(",insn_bench_aarch64,madd,"), "{csv}");
}

#[test]
fn a_table_reads_the_same_from_windows_and_a_bad_one_is_refused_with_its_line() {
    let desk = Desk::new();
    for table in [WINIC, INSN_BENCH] {
        let saved = format!("\u{feff}{}", table.replace('\n', "\r\n"));
        assert_eq!(desk.json(&saved, &[], 1), desk.json(table, &[], 1));
    }
    desk.compare(&WINIC.replace("Max: 6", "Max: six"), &[]).refused(2, "line 16");
    desk.compare(&INSN_BENCH.replace("4.01", "4,01"), &[])
        .refused(2, "line 8: the latency is `4,01`");
    let bare = &WINIC[WINIC.find("  - llvmName").unwrap()..];
    desk.compare(&bare.replace("MADDXrrr", "ADD64rr"), &[]).refused(2, "not a table of A64");
    desk.compare("", &[]).refused(2, "it is empty");
    desk.compare("opcode,latency\n", &[]).refused(2, "neither WINIC's YAML");
    desk.compare(WINIC, &["--form", "fmla"]).refused(2, "can be compared");
}
