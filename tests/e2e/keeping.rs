//! A campaign keeps the better answer, and says what it lacks.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::Value;
use tempfile::tempdir;

use crate::support::Finished;
use crate::support::form;
use crate::support::{barebench, command, exact, file_in, finish, json};

const BOARD: [&str; 2] = ["--board", "qemu:cortex-a53"];

fn measure(file: &str, options: &[&str]) -> Value {
    let finished = barebench(
        &[&["measure", "ADDXri", "--format", "json", "-o", file], &BOARD[..], options].concat(),
    );
    finished.json(finished.stdout.contains(r#""status": "timeout""#).into())["results"][0].take()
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

/// Runs commands on a build of LLVM whose Cortex-A57 is really `cpu`.
fn build_of_llvm(cpu: &str) -> impl Fn(&[&str]) -> Finished {
    let folder = tempdir().unwrap();
    for (tool, options) in [("llvm-mc", String::new()), ("llvm-mca", format!("-mcpu={cpu}"))] {
        let path = folder.path().join(tool);
        fs::write(&path, format!("#!/bin/sh\nexec {tool}-19 \"$@\" {options}\n")).unwrap();
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }
    move |arguments| {
        let mut command = command(arguments);
        finish(
            command
                .args(["--board", "sim:cortex-a57", "--format", "json"])
                .env("BAREBENCH_LLVM_DIR", folder.path()),
        )
    }
}

#[test]
fn a_rebuilt_llvm_of_the_same_version_times_everything_afresh() {
    let (folder, before, after) =
        (tempdir().unwrap(), build_of_llvm("cortex-a57"), build_of_llvm("neoverse-n1"));
    let [file, old, merged] = ["campaign", "old", "merged"].map(|name| file_in(&folder, name));
    let latency = |finished: Finished| exact(&finished.json(0)["results"][0], "Rn", "Rd");
    let measure = ["measure", "FMULDrr", "-o", &file, "--events", "CPU_CYCLES"];
    assert_eq!(latency(before(&measure)), 5.0);
    fs::copy(&file, &old).unwrap();

    after(&["run", "-e", "nop", "-o", &file]).succeeded();
    assert_eq!(
        barebench(&["compare", &old, &file, "--format", "json"]).json(1)["differences"],
        serde_json::json!([])
    );
    assert_eq!(latency(after(&measure[..4])), 3.0);
    let unfinished = || json(&["report", &file])["target"]["unfinished"].take();
    assert_eq!(unfinished(), "1 of its results were timed by an earlier build of LLVM");
    assert!(stored(&file)["events"]["CPU_CYCLES"].is_number());
    after(&measure).succeeded();
    assert_eq!(unfinished(), Value::Null);
    barebench(&["merge", &old, &file, "-o", &merged]).refused(2, "another build of LLVM");
}

#[test]
fn a_merge_prefers_the_present_method_to_the_first_releases() {
    let folder = tempdir().unwrap();
    let [old, new, merged] = ["old", "new", "merged"].map(|name| file_in(&folder, name));
    fs::write(&old, include_bytes!("../data/format-1.db")).unwrap();
    let fresh = json(&["measure", "ADDXri", "STRXui", "--board", "sim:cortex-a55", "-o", &new]);
    barebench(&["merge", &old, &new, "-o", &merged]).succeeded();
    let report = json(&["report", &merged]);
    for opcode in ["ADDXri", "STRXui"] {
        assert_eq!(form(&report, opcode)["warnings"], form(&fresh, opcode)["warnings"]);
    }
    let throughput = |file: &str| -> String {
        let query = "SELECT record ->> '$.cases[0].throughput' FROM records WHERE name = 'STRXui'";
        rusqlite::Connection::open(file).unwrap().query_row(query, [], |row| row.get(0)).unwrap()
    };
    assert!(throughput(&merged) == throughput(&new) && throughput(&new) != throughput(&old));
}

#[test]
fn an_interrupted_again_is_unfinished_until_a_resume_does_the_rest() {
    let folder = tempdir().unwrap();
    let file = file_in(&folder, "campaign");
    let measure = ["measure", "ADDXri", BOARD[0], BOARD[1], "-o", &file];
    barebench(&measure).succeeded();
    let forge = "UPDATE experiments SET outcome = json_set(outcome, '$.counted.samples[1].cycles', 99999); INSERT INTO records VALUES ('due', 'ADDXri', '\"ADDXri\"')";
    rusqlite::Connection::open(&file).unwrap().execute_batch(forge).unwrap();
    assert_eq!(json(&["report", &file])["target"]["unfinished"], "1 of its forms await --again");
    let resumed = json(&measure);
    assert!(
        resumed["results"][0]["inverse_throughput"] == 1.0
            && resumed["target"]["unfinished"].is_null()
    );
}

#[test]
fn snippets_that_share_a_title_or_a_body_are_kept_apart() {
    let folder = tempdir().unwrap();
    let [file, first, second] = ["campaign", "a.s", "b.s"].map(|name| file_in(&folder, name));
    fs::write(&first, "// barebench: experiment loop\nnop").unwrap();
    fs::write(&second, "// barebench: experiment loop\nnop; nop").unwrap();
    let counted = |count| {
        format!(
            "// barebench: setup\nmov x1, #{count}\n// barebench: body\nmov x0, x1; 1: subs x0, x0, #1; b.ne 1b"
        )
    };
    for source in
        [&[&*first][..], &[&second], &[&second], &["-e", &counted(3)], &["-e", &counted(4)]]
    {
        barebench(&[&["run", "-o", &file], &BOARD[..], source].concat()).succeeded();
    }
    let report = json(&["report", &file]);
    let mut cycles: Vec<_> = report["snippets"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["cycles"].as_f64().unwrap())
        .collect();
    cycles.sort_by(f64::total_cmp);
    assert_eq!(cycles, [1.0, 2.0, 7.0, 9.0]);
}

#[test]
fn shards_under_different_flags_do_not_add_up() {
    let folder = tempdir().unwrap();
    let [first, second, merged] = ["first", "second", "merged"].map(|name| file_in(&folder, name));
    let shard = |options: &[&str]| json(&[&["measure", "udiv"], &BOARD[..], options].concat());
    let missing = "these shards are missing or unfinished";
    assert_eq!(
        shard(&["--shard", "1/2", "-o", &first])["target"]["unfinished"],
        format!("{missing}: 2/2")
    );
    shard(&["--shard", "2/2", "--values", "-o", &second]);
    barebench(&["merge", &first, &second, "-o", &merged]).succeeded();
    assert_eq!(json(&["report", &merged])["target"]["unfinished"], format!("{missing}: 1/2"));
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
            let finished = barebench(&arguments);
            assert_eq!(finished.code, Some((arguments[0] == "compare").into()), "{finished:?}");
            let printed = finished.stdout.replace("\n;;", "");
            assert!(
                printed.contains(&format!("missing or unfinished: {missing}")),
                "{arguments:?}: {printed}"
            );
        }
    }
}
