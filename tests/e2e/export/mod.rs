//! `export` and GCC's types. The snapshots are of exports that `make check-export` shows to the
//! real tools in full; set `BAREBENCH_UPDATE_SNAPSHOTS` to rewrite them.

mod compilers;
pub mod loops;
mod others;
mod patch;
mod readers;
mod real_patch;
mod tables;
mod types;
pub mod whole;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::llvm;
use crate::support::{barebench, finish};

const FORMS: [&str; 14] = [
    "ADDXri",
    "ADDXrs",
    "MADDWrrr",
    "MADDXrrr",
    "UDIVXr",
    "LDRXui",
    "LDPXi",
    "LDURXi",
    "STRXpre",
    "FMLAv4f32",
    "FDIVDrr",
    "LD1Twov4s",
    "MOVZXi",
    "ADD_ZZZ_S",
];
const HOSTILE: &str = "=cmd|'x' <b>\"q\"</b> */ }]\ndef Evil;\r(evil)\\";

/// The bytes of a small campaign on the Cortex-A55's model.
static CAMPAIGN: LazyLock<Vec<u8>> =
    LazyLock::new(|| measured(&FORMS, &["--board", "sim:cortex-a55"]));

fn measured(forms: &[&str], options: &[&str]) -> Vec<u8> {
    let desk = Desk::with(&[]);
    barebench(&[&["measure", "-o", &desk.path("campaign")], forms, options].concat()).succeeded();
    fs::read(desk.path("campaign")).unwrap()
}

/// A folder with a campaign in it.
struct Desk(TempDir);

impl Desk {
    fn with(campaign: &[u8]) -> Desk {
        let desk = Desk(TempDir::new().unwrap());
        fs::write(desk.path("campaign"), campaign).unwrap();
        desk
    }

    fn path(&self, name: &str) -> String {
        self.0.path().join(name).to_str().unwrap().to_owned()
    }

    fn edit(&self, statement: &str, value: &str) {
        let campaign = rusqlite::Connection::open(self.path("campaign")).unwrap();
        assert_eq!(campaign.execute(statement, [value]), Ok(1));
    }

    /// The file that is written; for `exegesis`, the one of latencies.
    fn export(&self, kind: &str, options: &[&str]) -> String {
        let (campaign, output) = (self.path("campaign"), self.path(kind));
        barebench(&[&["export", &campaign, "--to", kind, "-o", &output], options].concat())
            .succeeded();
        let file = if kind == "exegesis" { output + "/latency.yaml" } else { output };
        fs::read_to_string(file).unwrap()
    }
}

/// Made up, so that the snapshots do not follow the inference, and with one of everything.
fn pipeline() -> Value {
    let experiment = "00".repeat(16);
    let group = |members: &[&str], uses: Value| json!({"name": members[0], "members": members, "slots": 1, "uses": uses});
    let pair = |first, second, together| json!({"first": first, "second": second, "together": together, "experiment": experiment});
    let path = |producer, consumer, input, advance| {
        json!({"producer": producer, "consumer": consumer, "output": "Rd", "input": input,
               "advance": advance, "adjacent": 3.0, "experiment": experiment})
    };
    json!({
        "in_order": true, "issue_width": 2, "pipes": 5,
        "groups": [
            group(&["ADDXri", "ADDXrs", "MOVZXi"], json!([{"pipes": [0, 1], "cycles": 1}])),
            group(&["MADDXrrr", "MADDWrrr"], json!([{"pipes": [1], "cycles": 1}])),
            group(&["FMLAv4f32"], json!([{"pipes": [2], "cycles": 1}, {"pipes": [2, 3], "cycles": 1}])),
            group(&["FDIVDrr"], json!([{"pipes": [3], "cycles": 19}])),
            group(&["LDRXui", "LDURXi"], json!([{"pipes": [1, 4], "cycles": 2}])),
        ],
        "pairing": [pair("ADDXri", "FMLAv4f32", false), pair("FMLAv4f32", "ADDXri", true)],
        "forwarding": [path("ADDXri", "MADDXrrr", "Ra", 0.99), path("MADDXrrr", "ADDXri", "Rn", -0.97)],
    })
}

fn with_pipeline() -> Desk {
    let desk = Desk::with(&CAMPAIGN);
    desk.edit("INSERT INTO records VALUES ('pipeline', 'pipeline', ?1)", &pipeline().to_string());
    desk
}

fn with_hostile_cpu() -> Desk {
    let desk = Desk::with(&CAMPAIGN);
    desk.edit(
        "UPDATE meta SET value = json_set(value, '$.cpu', ?1) WHERE name = 'target'",
        HOSTILE,
    );
    desk
}

/// LLVM's models cannot time these, so an emulator counts them.
fn with_classless_forms() -> Desk {
    Desk::with(&measured(&["ADDXri", "LDAPRX", "SB"], &["--board", "qemu"]))
}

#[track_caller]
fn assert_snapshot(name: &str, text: &str) {
    let version = regex::Regex::new(r"\d+\.\d+\.\d+").unwrap();
    let text = version.replace_all(text, "VERSION");
    let path = PathBuf::from_iter([env!("CARGO_MANIFEST_DIR"), "e2e/export/snapshots", name]);
    if std::env::var_os("BAREBENCH_UPDATE_SNAPSHOTS").is_some() {
        fs::write(&path, &*text).unwrap();
    }
    assert!(text == fs::read_to_string(&path).unwrap(), "{name} is now:\n{text}");
}

/// The rows of the table that `program`, an llvm-exegesis, makes of a file.
fn analysed(program: &Path, file: &str) -> Vec<String> {
    let mut command = Command::new(program);
    command.args(["--mode=analysis", "--analysis-clustering=naive", "--benchmarks-file", file]);
    command.args([
        "--analysis-clusters-output-file=-",
        "--analysis-inconsistencies-output-file=/dev/null",
    ]);
    let table = finish(&mut command).succeeded();
    let rows = table.lines().filter(|line| line.starts_with(|c: char| c.is_ascii_digit()));
    rows.map(str::to_owned).collect()
}

#[test]
fn the_models_match_their_snapshots() {
    let (plain, inferred) = (Desk::with(&CAMPAIGN), with_pipeline());
    assert_snapshot("plain.td", &plain.export("llvm", &[]));
    assert_snapshot("plain.md.txt", &plain.export("gcc", &[]));
    assert_snapshot("pipeline.td", &inferred.export("llvm", &["--mispredict-penalty", "8"]));
    assert_snapshot("pipeline.md.txt", &inferred.export("gcc", &[]));
}

#[test]
fn a_form_that_would_leave_llvms_models_incomplete_gets_no_class() {
    let model = with_classless_forms().export("llvm", &[]);
    let (records, omissions) = model.split_once("Timed, but left out").unwrap();
    assert!(records.contains("(instrs ADDXri)") && !records.contains("LDAPRX"), "{model}");
    assert!(omissions.contains("LDAPRX") && omissions.contains("SB"), "{model}");
}

#[test]
fn a_path_from_the_old_value_does_not_outvote_a_types_other_members() {
    let forms = ["INSvi32gpr", "DUPv2i32gpr", "DUPv4i16gpr"];
    let model = Desk::with(&measured(&forms, &["--board", "sim:cortex-a57"])).export("gcc", &[]);
    assert!(
        model.contains("bb_cortex_a57_neon_from_gp\" 8\n") && !model.contains("disagrees: latency"),
        "{model}"
    );
}

#[test]
fn what_is_doubtful_is_marked() {
    let desk = Desk::with(&measured(&["FMOVXDr", "UDIVXr"], &["--board", "sim:cortex-a57"]));
    let unknown_window = json!({"in_order": false}).to_string();
    desk.edit("INSERT INTO records VALUES ('pipeline', 'pipeline', ?1)", &unknown_window);
    for kind in ["llvm", "gcc"] {
        let model = desk.export(kind, &[]);
        assert!(
            model.contains("The latency is an upper bound") && model.contains("depends on its"),
            "{model}"
        );
    }
    assert!(desk.export("llvm", &[]).contains("MicroOpBufferSize = 128;  // Assumed"));
    let rows = desk.export("exegesis", &[]);
    assert!(rows.contains("warning: its time depends") && !rows.contains("- 'FMOVXDr"), "{rows}");
}

#[test]
fn a_campaign_without_a_pipeline_still_knows_its_header_or_asks() {
    let desk = Desk::with(&measured(&["ADDXri", "FDIVDrr"], &["--board", "sim:neoverse-v2"]));
    let model = desk.export("llvm", &[]);
    assert!(
        model.contains("MicroOpBufferSize = 320;") && model.contains("IssueWidth = 16;"),
        "{model}"
    );
    desk.edit("DELETE FROM records WHERE kind = ?1", "front");
    barebench(&["export", &desk.path("campaign"), "--to", "llvm", "-o", "-"])
        .refused(2, "--window");
    assert!(desk.export("llvm", &["--window", "64"]).contains("MicroOpBufferSize = 64;"));
}

#[test]
fn gcc_gets_branches_and_the_moves_between_files() {
    let forms = ["FMOVXDr", "FMOVWSr", "FMOVXDHighr", "Bcc", "BL"];
    let model = Desk::with(&measured(&forms, &["--board", "sim:cortex-a57"])).export("gcc", &[]);
    assert!(
        model.contains("bb_cortex_a57_f_mcr\" 5\n") && !model.contains("define_bypass"),
        "{model}"
    );
    let (described, missing) = model.split_once("Types without a reservation").unwrap();
    for name in ["branch", "call", "multiple", "block"] {
        assert!(
            described.contains(&format!("{name}\"")) || described.contains(&format!("\"{name},")),
            "{model}"
        );
        assert!(!missing.split_whitespace().any(|word| word == name), "{model}");
    }
}

#[test]
fn an_interrupted_campaign_says_so() {
    let desk = Desk::with(&CAMPAIGN);
    assert_eq!(barebench(&["report", &desk.path("campaign")]).stderr, "");
    desk.edit("DELETE FROM records WHERE name = ?1", "UDIVXr");
    assert!(barebench(&["report", &desk.path("campaign")]).stderr.contains("unfinished: 1 of"));
    assert!(desk.export("llvm", &[]).contains("unfinished: 1 of"));

    let options = ["--pipeline", "--board", "sim:cortex-a57"];
    let desk = Desk::with(&measured(&["ADDXri", "MADDXrrr"], &options));
    assert_eq!(barebench(&["report", &desk.path("campaign")]).stderr, "");
    desk.edit("DELETE FROM records WHERE kind = ?1", "pipeline");
    assert!(barebench(&["report", &desk.path("campaign")]).stderr.contains("no pipeline yet"));
}

#[test]
fn report_filters_by_name_and_status() {
    let desk = Desk::with(&CAMPAIGN);
    let opcodes = |options: &[&str]| {
        let campaign =
            crate::support::json(&[&["report", &desk.path("campaign")], options].concat());
        json!(Vec::from_iter(
            campaign["results"].as_array().unwrap().iter().map(|it| &it["opcode"])
        ))
    };
    assert_eq!(opcodes(&["--form", "udiv,ldp*"]), json!(["LDPXi", "UDIVXr"]));
    assert_eq!(opcodes(&["--form", "add", "--status", "unsupported"]), json!(["ADD_ZZZ_S"]));
}

#[test]
fn a_thumb_campaign_matches_its_snapshots() {
    let forms = [
        "t2ADDrr",
        "t2ADDrs",
        "tADDrr",
        "t2MLA",
        "t2UMULL",
        "t2LDRi12",
        "t2LDMIA_UPD",
        "VMLAS",
        "VADDv4i32",
    ];
    let desk = Desk::with(&measured(&forms, &["--isa", "t32", "--board", "sim:cortex-a57"]));
    assert_snapshot("thumb.td", &desk.export("llvm", &[]));
    assert_snapshot("thumb.md.txt", &desk.export("gcc", &[]));
    let loads = crate::support::json(&["report", &desk.path("campaign"), "--form", "ldr"]);
    assert_eq!(loads["results"][0]["opcode"], "t2LDRi12");
    let latencies = desk.export("exegesis", &[]);
    assert!(latencies.contains("- 't2MLA R0 R1 R2 R3 i_0xe %noreg'"), "{latencies}");
}

#[test]
fn llvm_exegesis_reads_the_worst_path_of_each_form() {
    let desk = Desk::with(&CAMPAIGN);
    let latencies = desk.export("exegesis", &[]);
    for line in ["- 'MADDXrrr X0 X1 X2 X3'", "timing: model", "only a round trip", "ADD_ZZZ_S"] {
        assert!(latencies.contains(line), "{line} is not in {latencies}");
    }
    let rows = analysed(&llvm::tool("llvm-exegesis"), &desk.path("exegesis/latency.yaml"));
    let madd = rows.iter().find(|row| row.contains("madd\tx0, x1, x2, x3"));
    assert!(madd.is_some_and(|row| row.ends_with(",3.00")), "{rows:?}");
    for mode in ["inverse_throughput", "uops"] {
        let rows =
            analysed(&llvm::tool("llvm-exegesis"), &desk.path(&format!("exegesis/{mode}.yaml")));
        assert_eq!(rows.len(), FORMS.len() - 1, "{rows:?}");
    }
}

#[test]
fn an_emulated_campaign_says_so_and_leaves_no_earlier_uops() {
    let desk = Desk::with(&measured(&["ADDXri"], &["--board", "qemu"]));
    fs::create_dir(desk.path("exegesis")).unwrap();
    fs::write(desk.path("exegesis/uops.yaml"), "of another campaign").unwrap();
    for kind in ["llvm", "gcc", "exegesis"] {
        assert!(
            desk.export(kind, &[]).contains("timing: instructions (an emulator's count"),
            "{kind}"
        );
    }
    assert!(!Path::new(&desk.path("exegesis/uops.yaml")).exists());
}

#[test]
fn a_name_stays_text_in_every_format() {
    let desk = with_hostile_cpu();
    for (kind, comment) in [("llvm", "//"), ("gcc", ";;"), ("exegesis", "#")] {
        let text = desk.export(kind, &["--name", HOSTILE]);
        assert!(text.contains("=cmd|'x' <b>\"q\"</b> */ }] def Evil; (evil)\\"), "{text}");
        let is_code = |line: &&str| !line.starts_with(comment) && !line.starts_with("info: '");
        let escaped = text
            .lines()
            .filter(is_code)
            .find(|line| ["=cmd", "<b>", "Evil;", "(evil"].iter().any(|it| line.contains(it)));
        assert_eq!(escaped, None, "{kind}");
    }
    assert!(
        !analysed(&llvm::tool("llvm-exegesis"), &desk.path("exegesis/latency.yaml")).is_empty()
    );
}

#[test]
fn bad_requests_are_refused_and_nothing_is_lost() {
    let desk = Desk::with(&CAMPAIGN);
    let campaign = desk.path("campaign");
    let export = |options: &[&str]| barebench(&[&["export", &campaign], options].concat());
    export(&["--to", "gcc", "-o", &campaign]).refused(2, "is a campaign");
    export(&["--to", "exegesis", "-o", &campaign]).refused(2, "cannot make the folder");
    export(&["--to", "gcc", "-o", &desk.path("no/such.md")]).refused(2, "cannot write");
    export(&["--to", "exegesis", "-o", &desk.path("x"), "--cpu", "cortex-a5"])
        .refused(2, "cortex-a55");
    barebench(&["image", "--board", "u-boot", "-o", &campaign]).refused(2, "is a campaign");
    assert!(fs::read(&campaign).unwrap() == *CAMPAIGN);
    let damaged = Desk::with(&CAMPAIGN[..100]);
    export(&["--to", "gcc", "-o", &damaged.path("campaign")]).refused(2, "is a campaign");
}
