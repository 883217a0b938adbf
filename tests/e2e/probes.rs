//! `probe` on emulators and models, and what becomes of its findings.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::rig::Process;
use crate::support::{barebench, command, file_in, json};

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

fn curves(found: &Value) -> Vec<&str> {
    list(&found["curves"]).iter().map(|curve| curve["name"].as_str().unwrap()).collect()
}

#[track_caller]
fn runs_and_finds_nothing(board: &str) -> Value {
    let found = json(&["probe", "--board", board]);
    for finding in list(&found["findings"]) {
        assert!(
            finding["value"].is_null() && finding["reason"].as_str().unwrap().contains("emulator"),
            "{finding}"
        );
    }
    for curve in list(&found["curves"]) {
        assert!(
            list(&curve["failures"]).is_empty() && !list(&curve["points"]).is_empty(),
            "{board}: {curve}"
        );
    }
    found
}

#[test]
fn every_probe_runs_on_an_emulator_and_finds_nothing() {
    let bare = runs_and_finds_nothing("qemu");
    let mut expected = curves(&bare);
    assert_eq!(expected.len(), 26);
    // Linux gives no way to aim lines at one set.
    expected.retain(|name| !name.ends_with("ways"));
    assert_eq!(curves(&runs_and_finds_nothing("qemu-linux:cortex-a72")), expected);
}

#[test]
fn a_cortex_m_gets_the_probes_of_what_it_has() {
    let expected = [
        "line",
        "load",
        "latency",
        "l1d ways",
        "l2 ways",
        "bandwidth",
        "store forwarding",
        "fetch",
        "close branches",
        "return stack",
        "misprediction",
        "loop alignment",
    ];
    for board in ["qemu-mps2-an386", "qemu-mps3-an547"] {
        assert_eq!(curves(&runs_and_finds_nothing(board)), expected);
    }
}

#[test]
fn an_emulators_counts_are_those_of_the_code() {
    let found = json(&["probe", "return_stack", "mispredict.cycles", "--board", "qemu"]);
    assert_eq!(list(&found["findings"]).len(), 2);
    let last = |curve: usize| {
        list(&found["curves"][curve]["points"]).last().unwrap()["y"].as_f64().unwrap()
    };
    // Four instructions a level. Then a test and a no-op or two at each of 16 sites, of which half are taken.
    assert!((last(0) - 4.0).abs() < 0.05 && (last(1) - 46.0).abs() < 1.5, "{found}");
    barebench(&["probe", "l1x", "--board", "qemu"]).refused(2, "l1d");
}

#[test]
fn a_model_gives_its_window_and_no_caches() {
    let found = json(&["probe", "window", "l1d.cycles", "l2", "--board", "sim:neoverse-v2"]);
    let value = |name: &str| {
        list(&found["findings"]).iter().find(|it| it["name"] == name).unwrap()["value"].clone()
    };
    assert_eq!(
        [value("window.entries"), value("l1d.cycles"), value("l2.bytes")],
        [json!(320), json!(4), json!(null)]
    );
}

#[test]
fn findings_alone_are_held_against_a_model() {
    let folder = TempDir::new().unwrap();
    let file = file_in(&folder, "probes.db");
    barebench(&["probe", "window", "--board", "sim:cortex-a57", "-o", &file]).succeeded();
    plant(&file, &[("l1d.bytes", 32768.0)]);
    let against = |cpu| barebench(&["compare", &file, "--llvm", cpu, "--format", "json"]);
    let same = against("cortex-a57").json(0);
    assert_eq!(same["compared"], 1);
    assert!(same["uncompared"].to_string().contains("no caches"), "{same}");
    let wider = &against("neoverse-v2").json(1)["differences"][0];
    assert_eq!((&wider["value"], &wider["other_value"]), (&json!(128.0), &json!(320.0)));
    let unranked = against("auto");
    assert!(unranked.code == Some(2) && unranked.stderr.contains("name a CPU"), "{unranked:?}");
}

#[test]
fn a_run_that_is_killed_says_so_and_resumes() {
    let folder = TempDir::new().unwrap();
    let file = file_in(&folder, "probes.db");
    let arguments = ["probe", "--board", "qemu", "-o", &file, "-vv"];
    let mut first =
        Process(command(&arguments).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap());
    // Most of the probes are still to come then.
    let mut log = BufReader::new(first.0.stderr.take().unwrap()).lines();
    assert!(log.any(|line| line.unwrap().contains("Stream")));
    drop(first);
    let unfinished = json(&["report", &file])["target"]["unfinished"].clone();
    assert!(unfinished.as_str().unwrap().contains("probes have not finished"), "{unfinished}");

    let sent = |arguments: &[&str]| {
        let finished = barebench(arguments);
        assert_eq!(finished.code, Some(0), "{finished:?}");
        finished
            .stderr
            .rsplit_once(" bytes sent")
            .unwrap()
            .0
            .rsplit(' ')
            .next()
            .unwrap()
            .parse::<u32>()
            .unwrap()
    };
    let (rest, nothing) = (sent(&arguments[..5]), sent(&arguments[..5]));
    assert!(nothing < rest && rest < sent(&[&arguments[..5], &["--again"]].concat()));
    assert!(json(&["report", &file])["target"]["unfinished"].is_null());
}

/// Stores findings that no emulator has, each with a range of 3% and a curve that has a step there.
pub fn plant(file: &str, values: &[(&str, f64)]) {
    let finding = |&(name, value): &(&str, f64)| json!({"name": name, "value": value, "low": (value * 0.97).floor(), "high": (value * 1.03).ceil(), "curve": "latency"});
    let edge = values.iter().find(|(name, _)| *name == "l1d.bytes").map_or(1e9, |it| it.1);
    let point = |x: u32| json!({"x": x, "y": 4.0 + 10.0 * (1.0 - edge / f64::from(x)).max(0.0), "count": null, "experiment": "0".repeat(32)});
    let curve = json!({"name": "latency", "method": "Random loads.", "x_unit": "bytes", "y_unit": "cycles a load",
        "steps": ["l1d.bytes"], "points": Vec::from_iter((11..20).map(|power| point(1 << power)))});
    let record = json!({"name": "caches", "rank": 2, "found": {"findings": Vec::from_iter(values.iter().map(finding)), "curves": [curve]}});
    let insert = "INSERT OR REPLACE INTO records VALUES ('probe', 'caches', ?1)";
    rusqlite::Connection::open(file).unwrap().execute(insert, [record.to_string()]).unwrap();
}

#[test]
fn findings_are_reported_merged_and_compared() {
    let folder = TempDir::new().unwrap();
    let [first, second, both] = ["first", "second", "both"].map(|name| file_in(&folder, name));
    for file in [&first, &second] {
        barebench(&["probe", "l1d.cycles", "--board", "qemu", "-o", file]).succeeded();
    }
    plant(&first, &[("l1d.bytes", 32768.0), ("dram.cycles", 200.0), ("line.bytes", 64.0)]);
    barebench(&["merge", &second, &first, "-o", &both]).succeeded();
    let report = barebench(&["report", &both]).succeeded();
    for line in [
        "l1d    32 KiB",
        "For llc: -cache-line-size=64\n",
        "--param=l1-cache-size=32 --param=prefetch-latency=200\n",
    ] {
        assert!(report.contains(line), "{report}");
    }
    assert!(
        barebench(&["report", &both, "--format", "csv"])
            .succeeded()
            .contains(",l1d.bytes,,,32768,")
    );

    // The ranges of the two DRAM latencies meet, though they lie 5% apart.
    plant(&second, &[("l1d.bytes", 65536.0), ("dram.cycles", 210.0), ("line.bytes", 64.0)]);
    let verdict = barebench(&["compare", &first, &second, "--format", "json"]).json(1);
    let [difference] = list(&verdict["differences"]) else { panic!("{verdict}") };
    assert_eq!(
        (&verdict["compared"], &difference["probe"], &difference["other_value"]),
        (&json!(3), &json!("l1d.bytes"), &json!(65536.0))
    );
}
