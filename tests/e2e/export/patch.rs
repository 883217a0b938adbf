//! What needs LLVM's source, on a back end in miniature.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use super::{CAMPAIGN, Desk, assert_snapshot};
use crate::llvm;
use crate::support::{Finished, barebench, finish};

const TREE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/data/llvm");

pub fn apply(diff: &str, parent: &Path) {
    fs::write(parent.join("diff"), diff).unwrap();
    finish(
        Command::new("patch")
            .args(["-p1", "--binary", "--fuzz=0", "-i", "diff"])
            .current_dir(parent),
    )
    .succeeded();
}

fn patch(desk: &Desk, tree: &str, options: &[&str]) -> Finished {
    let (campaign, output) = (desk.path("campaign"), desk.path("patch"));
    let arguments =
        ["export", &campaign, "--to", "llvm-patch", "--llvm-source", tree, "-o", &output];
    barebench(&[&arguments, options].concat())
}

#[test]
fn a_patch_changes_what_differs_and_leaves_nothing_for_a_second() {
    let desk = Desk::with(&CAMPAIGN);
    let message = patch(&desk, TREE, &["--base", "toy"]).succeeded();
    let diff = fs::read_to_string(desk.path("patch")).unwrap();
    assert_snapshot("toy.patch", &format!("{message}\n{diff}"));

    finish(Command::new("cp").args(["-r", TREE, &desk.path("")])).succeeded();
    apply(&diff, desk.0.path());
    patch(&desk, &desk.path("llvm"), &["--base", "toy"]).succeeded();
    assert_eq!(fs::read_to_string(desk.path("patch")).unwrap(), "");
}

#[test]
fn a_tree_with_windows_line_ends_gets_a_patch_with_them() {
    let desk = Desk::with(&CAMPAIGN);
    finish(Command::new("cp").args(["-r", TREE, &desk.path("my llvm")])).succeeded();
    let model = desk.path("my llvm/lib/Target/AArch64/AArch64SchedToy.td");
    fs::write(&model, fs::read_to_string(&model).unwrap().replace('\n', "\r\n")).unwrap();
    patch(&desk, &desk.path("my llvm"), &["--base", "toy", "--form", "madd"]).succeeded();
    apply(&fs::read_to_string(desk.path("patch")).unwrap(), desk.0.path());
    let text = fs::read_to_string(&model).unwrap();
    assert!(text.contains("Write_3cyc_1M") && !text.contains("22cyc"), "{text}");
    assert_eq!(text.matches('\n').count(), text.matches("\r\n").count());
}

#[test]
fn a_bound_does_not_replace_a_value_within_its_range() {
    // The divide's chain runs no faster than it issues, so its latency is at most 8. The model has 6.
    let desk = Desk::with(&CAMPAIGN);
    patch(&desk, TREE, &["--base", "toy", "--form", "udiv"]).succeeded();
    assert_eq!(fs::read_to_string(desk.path("patch")).unwrap(), "");
}

#[test]
fn a_model_follows_the_trees_names_and_lists_what_it_lacks() {
    let model = Desk::with(&CAMPAIGN).export("llvm", &["--llvm-source", TREE]);
    let (records, omissions) = model.split_once("The tree lacks it").unwrap();
    assert!(records.contains("(instrs UDIV64)") && !records.contains("LDPXi"), "{model}");
    assert!(omissions.contains("LDPXi"), "{model}");
}

#[test]
fn bad_requests_name_their_cause() {
    let desk = Desk::with(&CAMPAIGN);
    patch(&desk, TREE, &["--base", "toi"]).refused(2, "toy");
    patch(&desk, &desk.path(""), &["--base", "toy"]).refused(2, "the `llvm` folder");
    patch(&desk, TREE, &["--base", "toy", "--form", "nothing"]).refused(2, "matches no form");
    assert!(!Path::new(&desk.path("patch")).exists());
}

fn differences(desk: &Desk, options: &[&str]) -> Vec<Value> {
    let arguments = ["compare", &desk.path("campaign"), "--llvm", "cortex-a57", "--format", "json"];
    barebench(&[&arguments, options].concat()).json(1)["differences"].as_array().unwrap().clone()
}

#[test]
fn compare_names_the_write_and_the_opcodes_that_share_it() {
    let found = differences(&Desk::with(&CAMPAIGN), &["--llvm-source", TREE, "--form", "MADDXrrr"]);
    let file = "AArch64SchedToy.td";
    let origin = json!({
        "opcode": "MADDXrrr",
        "writes": [{"name": "ToyWriteMAC", "file": file, "line": 14}],
        "inst_rw": {"file": file, "line": 21},
        "shared_with": ["MADDWrrr"],
    });
    assert!(!found.is_empty() && found.iter().all(|it| it["llvm"] == origin), "{found:#?}");
}

#[test]
fn compare_ranks_by_a_users_assembly_or_object() {
    let desk = Desk::with(&CAMPAIGN);
    let (source, object) = (desk.path("code.s"), desk.path("code.o"));
    fs::write(&source, "f: mul x0, x1, x2\nmadd x0, x1, x2, x3\nfdiv d0, d1, d2\nb elsewhere\n")
        .unwrap();
    let options = ["-triple=aarch64", "-filetype=obj", &source, "-o", &object];
    finish(Command::new(llvm::tool("llvm-mc")).args(options)).succeeded();
    for file in [&source, &object] {
        let found = differences(&desk, &["--weigh", file]);
        let mut ranked: Vec<_> =
            found.iter().map(|it| json!([it["opcode"], it["occurrences"]])).collect();
        ranked.dedup();
        ranked.retain(|it| it[1] != 0);
        assert_eq!(json!(ranked), json!([["MADDXrrr", 2], ["FDIVDrr", 1]]));
        assert_eq!(found[0]["opcode"], "MADDXrrr");
    }
    let weigh = |file: &str| {
        barebench(&["compare", &desk.path("campaign"), "--llvm", "cortex-a57", "--weigh", file])
    };
    fs::write(&source, "int main() {}\n").unwrap();
    weigh(&source).refused(2, "code.s, line 1");
}

#[test]
fn overlapping_classes_shared_test_inputs_and_taken_names_are_followed() {
    let desk = Desk::with(&CAMPAIGN);
    finish(Command::new("cp").args(["-r", TREE, &desk.path("")])).succeeded();
    let edit = |name: &str, old: &str, new: &str| {
        let path = desk.path(&format!("llvm/{name}"));
        let text = fs::read_to_string(&path).unwrap();
        assert!(text.contains(old), "{text}");
        fs::write(&path, text.replace(old, new)).unwrap();
    };
    let later =
        "def : InstRW<[ToyWrite_4cyc_1M], (instrs UDIV64)>;\n}\ndef ToyWrite_3cyc_1M_MADDWrrr;";
    edit("lib/Target/AArch64/AArch64SchedToy.td", "\n\n}", &format!("\n{later}"));
    let tests = "llvm/test/tools/llvm-mca/AArch64";
    fs::write(desk.path(&format!("{tests}/input.s")), "madd x0, x1, x2, x3\n").unwrap();
    fs::write(desk.path(&format!("{tests}/shared.s")), "# RUN: llvm-mca -mcpu=toy < %p/input.s\n")
        .unwrap();
    let found = differences(&desk, &["--llvm-source", &desk.path("llvm"), "--form", "UDIVXr"]);
    assert_eq!(found[0]["llvm"]["writes"][0]["name"], "ToyWrite_6cyc_8M");
    let message =
        patch(&desk, &desk.path("llvm"), &["--base", "toy", "--form", "madd"]).succeeded();
    assert!(message.contains("AArch64/shared.s"), "{message}");
    let diff = fs::read_to_string(desk.path("patch")).unwrap();
    assert!(diff.contains("+def ToyWrite_3cyc_1M_MADDWrrr_2 "), "{diff}");
}

#[test]
fn what_probes_found_reaches_a_model_and_a_patch() {
    let desk = Desk::with(&CAMPAIGN);
    let found = [
        ("window.entries", 160.0),
        ("l1d.cycles", 5.0),
        ("mispredict.cycles", 13.4),
        ("load_queue.entries", 68.0),
    ];
    crate::probes::plant(&desk.path("campaign"), &found);
    let model = desk.export("llvm", &[]);
    for line in [
        "MicroOpBufferSize = 160;",
        "LoadLatency = 5;",
        "MispredictPenalty = 13;",
        "let BufferSize = 68;",
        "def : LoadQueue<",
    ] {
        assert!(model.contains(line), "{line}");
    }
    assert!(!model.contains("StoreQueue") && desk.export("osaca", &[]).contains("ROB_size: 160"));

    fs::remove_file(desk.path("llvm")).unwrap();
    finish(Command::new("cp").args(["-r", TREE, &desk.path("")])).succeeded();
    let file = desk.path("llvm/lib/Target/AArch64/AArch64SchedToy.td");
    let header = "= 2;\n  // let MispredictPenalty = 1;\n  let MispredictPenalty = 8; // A guess.\n  let LoadLatency = 4;\n}";
    fs::write(&file, fs::read_to_string(&file).unwrap().replacen("= 2; }", header, 1)).unwrap();
    // A patch needs no forms.
    let campaign = desk.path("campaign");
    fs::remove_file(&campaign).unwrap();
    crate::support::barebench(&["probe", "l2.bytes", "--board", "sim:cortex-a57", "-o", &campaign])
        .succeeded();
    crate::probes::plant(&campaign, &found);
    let message = patch(&desk, &desk.path("llvm"), &["--base", "toy"]).succeeded();
    assert!(message.contains("MispredictPenalty: 8 before, 13 after"), "{message}");
    apply(&fs::read_to_string(desk.path("patch")).unwrap(), desk.0.path());
    // The planted latency's range holds the model's 4.
    assert!(fs::read_to_string(&file).unwrap().contains(&header.replace("8; // A guess.", "13;")));
}
