//! The figures of some forms, on each of gem5's cores.

use serde_json::Value;

use super::{Gem5, number};
use crate::support::{form, json, latency};

/// The cycles by which one end of a run may shift, over the 256 instructions between its lengths.
const TOLERANCE: f64 = 0.03;

/// A form, gem5's class for it, and the pair of operands to check.
const FORMS: [(&str, &str, Option<[&str; 2]>); 12] = [
    ("ADDXri", "IntAlu", Some(["Rn", "Rd"])),
    ("SMULHrr", "IntMult", Some(["Rm", "Rd"])),
    ("MADDWrrr", "IntMult", Some(["Rm", "Rd"])),
    ("UDIVXr", "IntDiv", Some(["Rm", "Rd"])),
    ("FADDDrr", "FloatAdd", Some(["Rm", "Rd"])),
    ("FMULDrr", "FloatMult", Some(["Rm", "Rd"])),
    ("FMADDDrrr", "FloatMultAcc", Some(["Rm", "Rd"])),
    ("FDIVDrr", "FloatDiv", None),
    ("ADDv4i32", "SimdAdd", Some(["Rm", "Rd"])),
    ("MULv4i32", "SimdMult", Some(["Rm", "Rd"])),
    ("LDURXi", "MemRead", Some(["Rn", "Rt"])),
    ("STURXi", "MemWrite", None),
];

struct Configured {
    latency: f64,
    inverse_throughput: f64,
}

fn list(value: &Value) -> impl Iterator<Item = &Value> + Clone {
    value.as_array().unwrap().iter()
}

impl Gem5 {
    fn is_in_order(&self) -> bool {
        self.core()["fuPool"].is_null()
    }

    fn configured(&self, opcode: &str, class: &str) -> Configured {
        if self.is_in_order() { self.in_order(opcode, class) } else { self.out_of_order(class) }
    }

    fn out_of_order(&self, class: &str) -> Configured {
        let mut units = list(&self.core()["fuPool"]["FUList"]);
        let (unit, operation) = units
            .find_map(|unit| Some((unit, list(&unit["opList"]).find(|it| it["opClass"] == class)?)))
            .unwrap();
        let cycles = number(&operation["opLat"]);
        let cache =
            if class == "MemRead" { number(&self.core()["dcache"]["data_latency"]) } else { 0.0 };
        let held = if operation["pipelined"] == true { 1.0 } else { cycles };
        Configured { latency: cycles + cache, inverse_throughput: held / number(&unit["count"]) }
    }

    /// As gem5's `FUPipeline::findTiming` and `Scoreboard::canInstIssue` read the configuration.
    fn in_order(&self, opcode: &str, class: &str) -> Configured {
        const A64: u64 = 1 << 34;
        let body = json(&["explain", opcode])["forms"][0]["experiments"][0]["body"].take();
        let word = A64
            | u64::from(
                u32::from_str_radix(&body.as_str().unwrap()[..8], 16).unwrap().swap_bytes(),
            );
        let units = list(&self.core()["executeFuncUnits"]["funcUnits"])
            .filter(|unit| list(&unit["opClasses"]["opClasses"]).any(|it| it["opClass"] == class));
        let unit = units.clone().next().unwrap();
        let timing =
            list(&unit["timings"]).find(|it| it["match"] == word & it["mask"].as_u64().unwrap());
        let extra = |name: &str| timing.map_or(0.0, |timing| number(&timing[name]));
        // An addition's input is its first source. The other inputs here come late in gem5's lists.
        let mut early =
            timing.into_iter().flat_map(|timing| list(&timing["srcRegsRelativeLats"])).map(number);
        let early = if class == "IntAlu" { early.next() } else { early.reduce(f64::min) };
        Configured {
            latency: number(&unit["opLat"]) + extra("extraCommitLat") + extra("extraAssumedLat")
                - early.unwrap_or(0.0),
            inverse_throughput: (number(&unit["issueLat"]) + extra("extraCommitLat"))
                / units.count() as f64,
        }
    }
}

#[track_caller]
fn assert_near(what: &str, found: &Value, configured: f64) {
    println!("{what}: {found}, configured {configured}");
    assert!((number(found) - configured).abs() <= TOLERANCE, "{what}: {found}, not {configured}");
}

fn check(cpu: &str, options: &[&str]) {
    let gem5 = Gem5::start(cpu, options);
    let opcodes = FORMS.map(|(opcode, ..)| opcode);
    let campaign = gem5.barebench(&[&["measure", "CBZX"], &opcodes[..]].concat()).json(0);
    assert_eq!(campaign["target"]["timing"], "model");
    for (opcode, class, pair) in FORMS {
        let (result, configured) = (form(&campaign, opcode), gem5.configured(opcode, class));
        assert_near(
            &format!("{cpu} {opcode} throughput"),
            &result["inverse_throughput"],
            configured.inverse_throughput,
        );
        if let Some([from, to]) = pair {
            assert_near(
                &format!("{cpu} {opcode} latency"),
                &latency(result, from, to)["cycles"],
                configured.latency,
            );
        }
    }
    check_branches(cpu, &gem5, form(&campaign, "CBZX"));

    // Each connection is greeted with all the earlier answers.
    let run = |code: &str| gem5.barebench(&["run", "-e", code]);
    assert_near(
        &format!("{cpu} pointer chase"),
        &run("ldr x0, [x0]").json(0)["cycles"],
        gem5.configured("LDURXi", "MemRead").latency,
    );
    for (code, cause) in
        [("udf #0", "undefined"), ("mov x0, #0; ldr x0, [x0]", "unmapped address on a read of 0x0")]
    {
        let result = run(code).json(1);
        assert!(
            result["status"] == "fault" && result["reason"].as_str().unwrap().contains(cause),
            "{result}"
        );
    }
    assert_eq!(
        gem5.barebench(&["run", "-e", "b .", "--timeout", "0.000005"]).json(1)["status"],
        "timeout"
    );
    assert_near(
        &format!("{cpu} two adds"),
        &run("add x0, x0, x1; add x0, x0, x1").json(0)["cycles"],
        2.0 * gem5.configured("ADDXri", "IntAlu").latency,
    );
}

fn check_branches(cpu: &str, gem5: &Gem5, branch: &Value) {
    let variant = |name: &str| list(&branch["variants"]).find(|it| it["name"] == name).unwrap();
    assert_near(
        &format!("{cpu} branch, not taken"),
        &variant("not taken")["inverse_throughput"],
        gem5.configured("CBZX", "IntAlu").inverse_throughput,
    );
    // No setting gives a taken branch's time, but it is at least what steering the fetch takes.
    let stages = ["fetch1ToFetch2ForwardDelay", "fetch1ToFetch2BackwardDelay"];
    let least = if gem5.is_in_order() {
        stages.map(|it| number(&gem5.core()[it])).iter().sum()
    } else {
        1.0
    };
    for taken in [branch, variant("short loop")] {
        println!(
            "{cpu} branch, taken: {}, configured at least {least}",
            taken["inverse_throughput"]
        );
        assert!(
            number(&taken["inverse_throughput"]) >= least - TOLERANCE
                && taken["throughput_kind"] == "upper_bound",
            "{taken}"
        );
        assert_near(&format!("{cpu} branch, retired"), &taken["events"]["INST_RETIRED"], 1.0);
    }
}

#[test]
#[ignore = "needs gem5; `make check-gem5` runs it"]
fn o3() {
    // As it comes, it has four vector registers to rename into, and those set every vector throughput.
    check("o3", &["--param", "system.cpu_cluster[0].cpus[0].numPhysVecRegs=128"]);
}

#[test]
#[ignore = "needs gem5; `make check-gem5` runs it"]
fn minor() {
    check("minor", &[]);
}

#[test]
#[ignore = "needs gem5; `make check-gem5` runs it"]
fn hpi() {
    check("hpi", &[]);
}
