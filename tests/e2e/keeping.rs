//! A campaign keeps the better answer, and says what it lacks.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::Value;
use tempfile::tempdir;

use crate::support::{barebench, command, exact, file_in, finish, json};

const BOARD: [&str; 2] = ["--board", "qemu:cortex-a53"];

fn measure(file: &str, options: &[&str]) -> Value {
    json(&[&["measure", "ADDXri", "-o", file], &BOARD[..], options].concat())["results"][0].take()
}

fn stored(file: &str) -> Value {
    json(&["report", file])["results"][0].take()
}

#[test]
fn a_timeout_replaces_no_figure_in_a_rerun_or_a_merge() {
    let folder = tempdir().unwrap();
    let [good, bad, merged] = ["good", "bad", "merged"].map(|name| file_in(&folder, name));
    let figures = measure(&good, &["--iterations", "20000"]);
    assert_eq!(
        measure(&bad, &["--iterations", "20000", "--timeout", "0.001"])["status"],
        "timeout"
    );
    barebench(&["merge", &bad, &good, "-o", &merged]).succeeded();
    assert_eq!(stored(&merged), figures);

    assert_eq!(
        measure(&good, &["--iterations", "30000", "--timeout", "0.001"])["status"],
        "timeout"
    );
    measure(&good, &["--iterations", "20000", "--timeout", "0.001", "--again"]);
    assert_eq!(stored(&good), figures);

    let run = [&["run", "-e", "nop", "-o", &good], &BOARD[..]].concat();
    barebench(&run).succeeded();
    assert_eq!(
        barebench(&[&run[..], &["--iterations", "900000", "--timeout", "0.001"]].concat()).code,
        Some(1)
    );
    assert_eq!(json(&["report", &good])["snippets"][0]["cycles"], 1.0);
}

#[test]
fn counts_of_events_outlast_a_run_without_them() {
    let folder = tempdir().unwrap();
    let file = file_in(&folder, "campaign");
    for options in [&["--events", "CPU_CYCLES"][..], &[]] {
        measure(&file, options);
        barebench(&[&["run", "-e", "nop", "-o", &file], &BOARD[..], options].concat()).succeeded();
    }
    let report = json(&["report", &file]);
    assert_eq!(
        [&report["results"][0], &report["snippets"][0]].map(|it| &it["events"]["CPU_CYCLES"]),
        [1.0; 2]
    );
}

#[test]
fn again_measures_what_a_resume_would_not() {
    let folder = tempdir().unwrap();
    let file = file_in(&folder, "campaign");
    measure(&file, &[]);
    let forge =
        "UPDATE experiments SET outcome = json_set(outcome, '$.counted.samples[1].cycles', 99999)";
    rusqlite::Connection::open(&file).unwrap().execute(forge, []).unwrap();
    assert_ne!(measure(&file, &[])["inverse_throughput"], 1.0);
    assert_eq!(measure(&file, &["--again"])["inverse_throughput"], 1.0);
    assert_eq!(stored(&file)["inverse_throughput"], 1.0);
}

#[test]
fn a_rebuilt_llvm_of_the_same_version_times_everything_afresh() {
    let folder = tempdir().unwrap();
    let latency = |last_options: &str| {
        for (tool, options) in [("llvm-mc", ""), ("llvm-mca", last_options)] {
            let path = folder.path().join(tool);
            fs::write(&path, format!("#!/bin/sh\nexec {tool}-19 \"$@\" {options}\n")).unwrap();
            fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
        }
        let file = file_in(&folder, "campaign");
        let mut measure = command(&[
            "measure",
            "FMULDrr",
            "--board",
            "sim:cortex-a57",
            "--format",
            "json",
            "-o",
            &file,
        ]);
        exact(
            &finish(measure.env("BAREBENCH_LLVM_DIR", folder.path())).json(0)["results"][0],
            "Rn",
            "Rd",
        )
    };
    assert_eq!([latency(""), latency("-mcpu=neoverse-n1")], [5.0, 3.0]);
}

#[test]
fn snippets_that_differ_in_an_option_are_kept_apart() {
    let folder = tempdir().unwrap();
    let file = file_in(&folder, "campaign");
    let options: [&[_]; 5] =
        [&[], &["--reset", "mov x1, #4"], &["--reset", "mov x1, #8"], &["--dit"], &["--el", "1"]];
    for options in options {
        barebench(&[&["run", "--board", "qemu", "-e", "nop", "-o", &file], options].concat())
            .succeeded();
    }
    assert_eq!(json(&["report", &file])["snippets"].as_array().unwrap().len(), 5);
}

#[test]
fn missing_and_mismatched_shards_show_in_every_output() {
    let folder = tempdir().unwrap();
    let shard = |forms, part: &str| {
        let file = file_in(&folder, &format!("{forms}{}", part.replace('/', "of")));
        barebench(&[&["measure", forms, "--shard", part, "-o", &file], &BOARD[..]].concat())
            .succeeded();
        file
    };
    let first = shard("madd", "1/2");
    for (other, missing) in [(shard("madd", "1/3"), "2/2, 2/3"), (shard("msub", "2/2"), "1/2, 2/2")]
    {
        let merged = format!("{other}.merged");
        barebench(&["merge", &first, &other, "-o", &merged]).succeeded();
        let formats = ["table", "markdown", "csv", "json", "html"]
            .map(|format| vec!["report", &merged, "--format", format]);
        for arguments in formats.into_iter().chain([
            vec!["compare", &merged, &merged],
            vec!["export", &merged, "--to", "gcc", "-o", "-"],
        ]) {
            let printed = barebench(&arguments).succeeded().replace("\n;;", "");
            assert!(
                printed.contains(&format!("missing or unfinished: {missing}")),
                "{arguments:?}: {printed}"
            );
        }
    }
}
