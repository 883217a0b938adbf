//! `report --format html`, in Chromium. What the browser does is in `browser/`.

use std::fs;
use std::process::Command;

use serde_json::json;
use tempfile::TempDir;

use crate::export::whole;
use crate::support::{barebench, file_in, finish};
use crate::{probes, search};

const MARKUP: &str =
    "=</script><img src=x onerror=\"document.title='broken'\"> /* data */ <!-- packs --> <!--";
const FORMS: [&str; 6] = ["ADDXri", "ADDXrs", "MADDXrrr", "UDIVXr", "LDRBBui", "ADD_ZZZ_B"];

fn browse(script: &str, arguments: &[&str]) {
    let script = format!("{}/browser/{script}.js", env!("CARGO_MANIFEST_DIR"));
    print!("{}", finish(Command::new("node").arg(script).args(arguments)).succeeded());
}

fn measure(board: &str, file: &str, arguments: &[&str]) {
    barebench(&[&["measure", "--board", board, "-o", file], arguments].concat()).succeeded();
}

/// No silicon is at hand, so a model's counts stand in for a page with such timing. It is never published.
fn relabel(file: &str, cpu: &str, timing: &str) {
    let patch = json!({"cpu": cpu, "timing": timing, "llvm_version": null, "llvm_model": null});
    let update = "UPDATE meta SET value = json_patch(value, ?1) WHERE json_valid(value) AND value LIKE '%timing%'";
    assert_eq!(
        rusqlite::Connection::open(file).unwrap().execute(update, [patch.to_string()]),
        Ok(1)
    );
}

#[test]
fn the_page_works_offline_by_keyboard_and_on_a_phone() {
    let folder = TempDir::new().unwrap();
    let [a55, v2, counted, timed, page] =
        ["a55", "v2", "counted", "timed", "report.html"].map(|name| file_in(&folder, name));
    measure("sim:cortex-a55", &a55, &[&FORMS[..], &["--pipeline"]].concat());
    measure("sim:neoverse-v2", &v2, &[&FORMS[..], &["CPY[EFMP]*", "--values"]].concat());
    for (file, cpu, timing, kib) in
        [(&counted, "counted-core", "pmu", 32.0), (&timed, "timed-core", "timer", 64.0)]
    {
        measure("sim:cortex-a55", file, &FORMS);
        relabel(file, cpu, timing);
        probes::plant(file, &[("l1d.bytes", 1024.0 * kib)]);
    }
    barebench(&["run", "-e", "nop", "--name", MARKUP, "--board", "sim:cortex-a55", "-o", &a55])
        .succeeded();
    let swept = ["-e", ".rept {N}; mul x0, x0, x1; .endr", "--sweep", "N=1,2,4", "--name", MARKUP];
    let function =
        ["-e", "f: add x0, x0, x0; ret", "--function", "f", "--arg", "21", "--name", "twice"];
    for code in [&swept[..], &function] {
        barebench(&[&["run", "--board", "sim:neoverse-v2", "-o", &v2], code].concat()).succeeded();
    }

    barebench(&["report", &a55, "--format", "html", "-o", &v2]).refused(2, "it is a campaign");
    barebench(&["report", &a55, &v2, &counted, &timed, "--format", "html", "-o", &page])
        .succeeded();
    browse("report", &[&page, MARKUP]);
    let copied = file_in(&folder, "copied.s");
    browse("behaviour", &[&page, &copied]);
    assert_eq!(
        barebench(&["run", &copied, "--board", "sim:cortex-a55", "--format", "json"]).json(0)["status"],
        "ok"
    );
    browse("sums", &[&page]);
}

#[test]
fn the_page_finds_the_commonest_instructions_of_a_libc() {
    let folder = TempDir::new().unwrap();
    let [campaign, page, wanted] =
        ["campaign", "report.html", "wanted.json"].map(|name| file_in(&folder, name));
    let lines = search::commonest_in_libc("aarch64-linux-gnu-objdump");
    // With every form of their mnemonics, so that there are wrong ones to find.
    let mnemonics = lines.iter().map(|(line, _)| line.split_whitespace().nth(2).unwrap());
    measure(
        "qemu",
        &campaign,
        &Vec::from_iter(mnemonics.collect::<std::collections::BTreeSet<_>>()),
    );
    barebench(&["report", &campaign, "-o", &page]).succeeded();
    fs::write(&wanted, json!(lines).to_string()).unwrap();
    browse("search", &[&page, &wanted]);
}

#[test]
#[ignore = "needs whole campaigns; `make check-report` runs it"]
fn every_sum_on_the_page_of_three_whole_campaigns_gives_its_figure() {
    let folder = TempDir::new().unwrap();
    let ([a55, a57, v2], page) = (
        ["cortex-a55", "cortex-a57", "neoverse-v2"].map(whole::campaign),
        file_in(&folder, "report.html"),
    );
    barebench(&["report", &a55, &a57, &v2, "-o", &page]).succeeded();
    browse("sums", &[&page]);
}
