//! Whole campaigns, and the files that hold them.

use std::fs;
use std::process::Stdio;
use std::thread::sleep;
use std::time::Duration;

use serde_json::Value;

use crate::support::{barebench, command, json};

fn results(campaign: &Value) -> &[Value] {
    campaign["results"].as_array().unwrap()
}

#[test]
fn a_whole_cortex_a72_is_cheap_on_the_wire_and_survives_being_killed() {
    let measure = ["measure", "--all", "--board", "qemu:cortex-a72", "--format", "json"];
    let clean = barebench(&measure);
    let whole = clean.json(0);
    let ok = results(&whole).iter().filter(|result| result["status"] == "ok").count();
    assert!(ok >= 2000, "{ok} forms are ok");
    for result in results(&whole)
        .iter()
        .flat_map(|result| result["variants"].as_array().unwrap().iter().chain([result]))
    {
        match result["status"].as_str().unwrap() {
            "ok" => assert!(
                result["throughput_kind"] != "exact" || result["inverse_throughput"] == 1.0,
                "{result}"
            ),
            "unsupported" | "skipped" => assert!(result["reason"].is_string(), "{result}"),
            _ => panic!("{result}"),
        }
    }
    let summary = clean.stderr.lines().last().unwrap().rsplit("; ").next().unwrap();
    let numbers: Vec<usize> = summary.split(' ').filter_map(|word| word.parse().ok()).collect();
    let [sent, received, round_trips] = numbers[..] else { panic!("{summary}") };
    assert!(sent + received <= 400 * ok && 10 * round_trips <= ok, "{summary}");

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a72.db");
    let stored = [&measure[..], &["-o", path.to_str().unwrap()]].concat();
    let mut finished = 0;
    for bytes in [1 << 20, 3 << 20, 5 << 20] {
        let mut child =
            command(&stored).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        while fs::metadata(&path).map_or(0, |file| file.len()) < bytes {
            assert!(child.try_wait().unwrap().is_none(), "it ended before it could be killed");
            sleep(Duration::from_millis(5));
        }
        child.kill().unwrap();
        child.wait().unwrap();
        let so_far = results(&json(&["report", path.to_str().unwrap()])).len();
        assert!(finished < so_far && so_far < results(&whole).len(), "{finished}, then {so_far}");
        finished = so_far;
    }
    assert!(barebench(&stored).json(0)["results"] == whole["results"]);
    assert!(json(&["report", path.to_str().unwrap()])["results"] == whole["results"]);
}

#[test]
fn a_campaign_grows_and_refuses_another_core() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("grown.db");
    let path = path.to_str().unwrap();
    let measure = |arguments: &[&str]| barebench(&[&["measure", "-o", path], arguments].concat());
    measure(&["UDIVXr", "--values", "--board", "qemu:cortex-a53"]).succeeded();
    measure(&["UDIVXr", "ADDXri", "--events", "sw_incr,l2d_cache", "--board", "qemu:cortex-a53"])
        .succeeded();
    measure(&["ADDXri", "--board", "qemu:cortex-a72"])
        .refused(2, "its CPU is \"cortex-a53\", not \"cortex-a72\"");
    measure(&["ADDXri", "--board", "sim:cortex-a53"]).refused(2, "its timing is \"instructions\"");

    let report = json(&["report", path]);
    let [add, divide] = results(&report) else { panic!("{report}") };
    assert_eq!(divide["variants"][1]["name"], "slow operands");
    assert_eq!(
        (&add["events"]["SW_INCR"], &add["events"]["L2D_CACHE"]),
        (&0.0.into(), &Value::Null)
    );
    assert!(add["reasons"]["L2D_CACHE"].is_string());
    assert_eq!(json(&["report", path, path]).as_array().unwrap().len(), 2);
    for format in ["table", "csv", "markdown"] {
        let text = barebench(&["report", path, "--format", format]).succeeded();
        assert!(text.contains("instructions") && text.contains("add x0, x1, #1"), "{text}");
    }
}

#[test]
fn a_damaged_campaign_is_named_and_left_as_it_is() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("damaged.db");
    let measure =
        ["measure", "ADD*Xr*", "--board", "qemu:cortex-a53", "-o", path.to_str().unwrap()];
    barebench(&measure).succeeded();
    let whole = fs::read(&path).unwrap();
    let overwritten = [&whole[..8192], &vec![0x55; whole.len() - 8192]].concat();
    // SQLite keeps `user_version` in bytes 60 to 63.
    let newer = [&whole[..63], &[99], &whole[64..]].concat();
    let cases = [
        (&whole[..whole.len() / 2], "damaged"),
        (&overwritten, "damaged"),
        (&newer, "format 99"),
        (b"my notes, which are not a database at all\n", "not a campaign"),
    ];
    for (bytes, cause) in cases {
        fs::write(&path, bytes).unwrap();
        barebench(&["report", path.to_str().unwrap()]).refused(2, cause);
        barebench(&measure).refused(2, cause);
        assert!(fs::read(&path).unwrap() == bytes);
    }
    barebench(&["report", "no-such-campaign.db"]).refused(2, "no-such-campaign.db");
}

#[test]
fn a_misspelt_name_gets_the_nearest() {
    barebench(&["measure", "MADXrrr", "--board", "qemu"]).refused(2, "MADDXrrr");
    barebench(&["measure", "MADDXrrr", "--board", "sim:cortex-a5S"]).refused(2, "cortex-a55");
    barebench(&["measure", "MADDXrrr", "--board", "qemu", "--events", "INST_RETIRD"])
        .refused(2, "INST_RETIRED");
}

/// Whether `new` has all that `old` has, unchanged. It may have more fields.
fn keeps(new: &Value, old: &Value) -> bool {
    match (new, old) {
        (Value::Object(new), Value::Object(old)) => {
            old.iter().all(|(key, old)| new.get(key).is_some_and(|new| keeps(new, old)))
        }
        (Value::Array(new), Value::Array(old)) => {
            new.len() == old.len() && new.iter().zip(old).all(|(new, old)| keeps(new, old))
        }
        _ => new == old,
    }
}

/// The files are never regenerated: they stand for what users have stored.
#[test]
fn a_campaign_of_the_first_format_opens_with_the_same_results() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("old.db");
    fs::write(&path, include_bytes!("../data/format-1.db")).unwrap();
    let then: Value = serde_json::from_str(include_str!("../data/format-1.json")).unwrap();
    let now = json(&["report", path.to_str().unwrap()]);
    assert!(keeps(&now, &then), "{now:#}");
}

#[test]
fn findings_under_dit_outlast_a_run_without_it() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("dit.db");
    let path = path.to_str().unwrap();
    for flag in ["--dit", "--values"] {
        barebench(&["measure", "UDIVXr", flag, "--board", "qemu", "-o", path]).succeeded();
    }
    let divide = &json(&["report", path])["results"][0];
    let names: Vec<_> =
        divide["variants"].as_array().unwrap().iter().map(|variant| &variant["name"]).collect();
    assert_eq!(
        names,
        ["fast operands", "slow operands", "fast operands, with DIT", "slow operands, with DIT"]
    );
    assert_eq!((&divide["dit"], &divide["data_dependent"]), (&true.into(), &false.into()));
}

#[test]
fn a_timeout_is_tried_again() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("slow.db");
    let measure = [
        "measure",
        "ADDXri",
        "--iterations",
        "20000",
        "--board",
        "qemu:cortex-a53",
        "-o",
        path.to_str().unwrap(),
    ];
    let status = |timeout, code| {
        barebench(&[&measure[..], &["--timeout", timeout, "--format", "json"]].concat()).json(code)
            ["results"][0]["status"]
            .take()
    };
    assert_eq!([status("0.001", 1), status("1", 0)], ["timeout", "ok"]);
}
