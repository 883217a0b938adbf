//! Cortex-M: the second image, on QEMU's MPS machines and for real boards.

use std::ops::Range;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::llvm::modelled;
use crate::rig::{Rig, Setup, write_image};
use crate::support::{barebench, command, exact, finish, form, json, latency};

const MACHINES: [&str; 3] = ["qemu-mps2-an386", "qemu-mps2-an500", "qemu-mps3-an547"];
/// Each real board's flash and first RAM, as probe-rs 0.32 describes its chip.
const BOARDS: [(&str, Range<u32>, Range<u32>); 3] = [
    ("nucleo-f446re", 0x0800_0000..0x0808_0000, 0x2000_0000..0x2002_0000),
    ("nucleo-h743zi", 0x0800_0000..0x0820_0000, 0x2000_0000..0x2002_0000),
    ("nrf52840-dk", 0..0x10_0000, 0x2000_0000..0x2004_0000),
];

#[test]
fn a_snippet_of_n_instructions_reads_exactly_n_and_says_where_it_lay() {
    let lines = ["adds r0, r0, r1", "smlad r2, r0, r1, r2", "vmul.f32 s0, s0, s1", "ldr r3, [r3]"];
    for (board, count) in MACHINES.into_iter().zip([1, 7, 61]) {
        let code = lines.into_iter().cycle().take(count).collect::<Vec<_>>().join(";");
        let result = json(&["run", "--board", board, "-e", &code]);
        assert_eq!(result["cycles"], count as f64, "{result:#}");
        assert_eq!(result["events"]["INST_RETIRED"], count as f64);
        let target = &result["target"];
        assert_eq!((&target["isa"], &target["timing"]), (&json!("t32"), &json!("instructions")));
        assert_eq!(target["cortex_m"]["counter"], "systick");
        assert_eq!(target["cortex_m"]["code"]["address"], "0x00040000");
        assert_eq!(target["cortex_m"]["data"]["address"], "0x20018000");
    }
}

#[test]
fn a_bare_port_takes_t32_and_its_boot_outlives_hostile_snippets() {
    let folder = tempfile::tempdir().unwrap();
    let image = write_image(MACHINES[1], &folder.path().join("image"));
    let boot = ["-machine", "mps2-an500", "-m", "16", "-kernel", &image].map(str::to_owned).into();
    let rig = Rig::new(Setup { boot, cpu: Some("cortex-m7"), ..Setup::default() });
    let run = |code| {
        barebench(&[
            "run",
            "--port",
            &rig.port,
            "--timeout",
            "0.01",
            "--format",
            "json",
            "-e",
            code,
        ])
    };
    assert_eq!(run("b .").json(1)["status"], "timeout");
    assert_eq!(run("movs r0, #0; str r0, [r0]").json(1)["status"], "fault");
    assert_eq!(run("nop; nop").json(0)["cycles"], 2.0);
    assert_eq!(json(&["measure", "--port", &rig.port, "t2MUL"])["target"]["isa"], "t32");

    let checks = json(&["doctor", "--port", &rig.port]);
    assert!(checks["checks"].as_array().unwrap().iter().all(|it| it["status"] == "ok"), "{checks}");
    let survey = tempfile::NamedTempFile::new().unwrap();
    barebench(&["survey", "--port", &rig.port, "-o", survey.path().to_str().unwrap()]).succeeded();
    let survey: Value = serde_json::from_slice(&std::fs::read(&survey).unwrap()).unwrap();
    assert!(survey["cores"][0]["registers"]["cpuid"][0].as_str().unwrap().starts_with("0x41"));
    assert_eq!(form(&survey["cores"][0], "t2MLA")["status"], "ok");
    assert_eq!(rig.boots(), 1);
}

#[test]
fn what_a_cortex_m_cannot_do_is_refused() {
    let run = |more: &[&str]| barebench(&[&["run", "--board", MACHINES[0]], more].concat());
    run(&["--isa", "a32", "-e", "nop"]).refused(2, "cortex-m4 runs only T32");
    run(&["--el", "1", "-e", "nop"]).refused(2, "unprivileged");
    run(&["-e", ".fill 6000, 2, 0xbf00"]).refused(2, "too large");
}

#[test]
fn each_real_boards_image_fits_its_flash_and_starts_with_a_vector_table() {
    let folder = tempfile::tempdir().unwrap();
    for (board, flash, ram) in BOARDS {
        let path = folder.path().join(board);
        barebench(&["image", "--board", board, "-o", path.to_str().unwrap()]).succeeded();
        let image = std::fs::read(path).unwrap();
        let written = flash.start..flash.start + image.len() as u32;
        assert!(written.end <= flash.end, "{board}");

        let table: Vec<_> =
            image.as_chunks().0[..256].iter().map(|&word| u32::from_le_bytes(word)).collect();
        assert!(table[0].is_multiple_of(8) && ram.contains(&(table[0] - 1)), "{board}");
        for (number, &handler) in table.iter().enumerate().skip(1) {
            let is_reserved = matches!(number, 7..=10 | 13);
            let is_thumb_code =
                handler & 1 == 1 && (written.start + 1024..written.end).contains(&handler);
            assert!(if is_reserved { handler == 0 } else { is_thumb_code }, "{board}: {number}");
        }
    }
}

#[test]
fn a_profile_that_would_leave_the_board_silent_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let (profile, image) = (folder.path().join("mine.toml"), folder.path().join("image"));
    for (from, to, cause) in [
        ("code_address = 0x8000", "code_address = 0x2001_0000", "overlaps the firmware"),
        ("code_address = 0x8000", "code_address = 0x0800_8000", "overlaps the firmware"),
        ("code_address = 0x8000", "code_address = 0x1000", "multiple of 0x8000"),
        ("flash_bytes = 0x8_0000", "flash_bytes = 0x8000", "flash_bytes is 32768"),
        ("flash_address = 0x0800_0000", "flash_address = 0x0800_4000", "multiple of 0x10000"),
        ("mask = 0x7,", "mask = 0x1,", "outside its mask"),
        ("\"probe-rs\"", "\"u-boot\"", "[cortex_m] goes with"),
    ] {
        let text =
            include_str!("../../host/crates/device/boards/nucleo-f446re.toml").replace(from, to);
        std::fs::write(&profile, text).unwrap();
        let [profile, image] = [&profile, &image].map(|path| path.to_str().unwrap());
        barebench(&["image", "--board", profile, "-o", image]).refused(2, cause);
    }
}

/// Checks that nothing faults, and that the rest have reasons. Gives the opcodes that are `ok`.
fn whole_campaign(board: &str) -> (Value, Vec<String>) {
    let campaign = json(&["measure", "--all", "--board", board]);
    let mut good = Vec::new();
    for result in campaign["results"].as_array().unwrap() {
        for case in [result].into_iter().chain(result["variants"].as_array().unwrap()) {
            let is_refused = case["status"] == "unsupported" || case["status"] == "skipped";
            assert!(case["status"] == "ok" || is_refused && case["reason"].is_string(), "{case:#}");
        }
        good.extend((result["status"] == "ok").then(|| result["opcode"].as_str().unwrap().into()));
    }
    (campaign, good)
}

#[test]
fn a_whole_campaign_on_the_cortex_m55_covers_mve_and_its_loops() {
    let (campaign, good) = whole_campaign(MACHINES[2]);
    assert!(good.iter().filter(|opcode| opcode.starts_with("MVE")).count() >= 750);
    for opcode in ["t2SMLALD", "VFMAD", "VADDH", "t2CSEL", "t2WLS", "MVE_DLSTP_8", "MVE_VPST"] {
        assert!(good.iter().any(|it| it == opcode), "{opcode}");
    }
    assert_eq!(form(&campaign, "VADDv4i32")["status"], "unsupported");
    let gather = form(&campaign, "MVE_VLDRWU32_qi");
    assert_eq!(exact(gather, "Qn", "Qd"), 1.0);
    assert_eq!(gather["variants"][0]["asm"], "vldrwt.u32 q0, [q1]");
    assert_eq!(latency(form(&campaign, "MVE_VCMPi32"), "Qn", "P0")["kind"], "round_trip");
    // Each turn of these loops is one other instruction, or two, and the loop's end.
    for (opcode, instructions) in [("t2LEUpdate", 2.0), ("MVE_LETP", 2.0), ("t2LE", 3.0)] {
        let turn = form(&campaign, opcode)["inverse_throughput"].as_f64().unwrap();
        assert!((turn - instructions).abs() < 0.03, "{opcode}: {turn}");
    }
}

#[test]
fn whole_campaigns_on_the_other_cores_have_no_fault() {
    let simulated = ["sim:cortex-m4", "sim:cortex-m7", "sim:cortex-m55", "sim:cortex-m85"];
    for board in MACHINES.into_iter().chain(simulated) {
        let (_, good) = whole_campaign(board);
        let vector = good.iter().filter(|opcode| opcode.starts_with("MVE")).count();
        println!("{board}: {} ok, of which {vector} MVE", good.len());
        assert!(good.len() > 300);
    }
}

/// An opcode, the ends of a latency or none for its throughput, and a chain written by hand.
type Chain<'a> = (&'a str, Option<(&'a str, &'a str)>, &'a str);

fn agrees_with_llvm_mca(triple: &str, cpu: &str, chains: &[Chain]) {
    let board = format!("sim:{cpu}");
    let opcodes = chains.iter().map(|chain| chain.0);
    let campaign =
        json(&["measure", "--board", &board].into_iter().chain(opcodes).collect::<Vec<_>>());
    assert_eq!(campaign["target"]["timing"], "model");
    let cycles = modelled(triple, cpu, &chains.iter().map(|chain| chain.2).collect::<Vec<_>>());
    assert_eq!(cycles.len(), chains.len());
    for (&(opcode, ends, block), cycles) in chains.iter().zip(cycles) {
        let result = form(&campaign, opcode);
        let found =
            ends.map_or(
                &result["inverse_throughput"],
                |(from, to)| &latency(result, from, to)["cycles"],
            );
        assert_eq!(*found, cycles / block.split(';').count() as f64, "{block} on {cpu}");
    }
}

#[test]
fn the_simulated_cortex_m7_gives_what_chains_written_by_hand_do() {
    let chains = [
        ("t2ADDrr", Some(("Rn", "Rd")), "add.w r0, r0, r1"),
        ("t2ADDrr", None, "add.w r0, r2, r3; add.w r1, r2, r3"),
        ("t2ADDrs", Some(("Rn", "Rd")), "add.w r0, r0, r1, lsl #1"),
        ("t2ADDrs", Some(("Rm", "Rd")), "add.w r0, r1, r0, lsl #1"),
        ("t2MLA", Some(("Rn", "Rd")), "mla r0, r0, r1, r2"),
        ("t2MLA", Some(("Ra", "Rd")), "mla r0, r1, r2, r0"),
        ("t2SMLAD", Some(("Rm", "Rd")), "smlad r0, r1, r0, r2"),
        ("t2SMLAD", Some(("Ra", "Rd")), "smlad r0, r1, r2, r0"),
        ("t2QADD16", Some(("Rn", "Rd")), "qadd16 r0, r0, r1"),
        ("t2UDIV", Some(("Rn", "Rd")), "udiv r0, r0, r1"),
        ("t2LDRi12", Some(("Rn", "Rt")), "ldr.w r0, [r0]"),
        ("t2LDRi12", None, "ldr.w r0, [r2]; ldr.w r1, [r2]"),
        ("t2STRi12", None, "str.w r0, [r2]"),
        ("VADDS", Some(("Sn", "Sd")), "vadd.f32 s0, s0, s2"),
        ("VMULD", Some(("Dn", "Dd")), "vmul.f64 d0, d0, d1"),
        ("VFMAS", Some(("Sd", "Sd")), "vfma.f32 s0, s2, s4"),
        ("VDIVS", Some(("Sn", "Sd")), "vdiv.f32 s0, s0, s2"),
    ];
    agrees_with_llvm_mca("thumbv7em", "cortex-m7", &chains);
}

#[test]
fn so_do_the_other_simulated_cores() {
    let scalar = [
        ("t2LDRi12", Some(("Rn", "Rt")), "ldr.w r0, [r0]"),
        ("VMULS", Some(("Sn", "Sd")), "vmul.f32 s0, s0, s2"),
    ];
    agrees_with_llvm_mca("thumbv7em", "cortex-m4", &scalar);
    let vector = [
        ("MVE_VMULf32", Some(("Qn", "Qd")), "vmul.f32 q0, q0, q1"),
        ("MVE_VADDi32", None, "vadd.i32 q0, q2, q3; vadd.i32 q1, q2, q3"),
        ("MVE_VMLADAVas16", Some(("RdaDest", "RdaDest")), "vmlava.s16 r0, q0, q1"),
    ];
    for cpu in ["cortex-m55", "cortex-m85"] {
        agrees_with_llvm_mca("thumbv8.1m.main", cpu, &[&scalar[..], &vector].concat());
    }
}

#[test]
fn the_pipeline_shows_dual_issue_on_the_m7_and_overlapping_vectors_on_the_m55() {
    let delays = |board: &str, opcodes: [&str; 3]| {
        let campaign = json(&[&["measure", "--pipeline", "--board", board], &opcodes[..]].concat());
        let table = campaign["pipeline"]["pairing"].as_array().unwrap().clone();
        move |first: &str, second: &str| {
            let pair = table.iter().find(|it| it["first"] == first && it["second"] == second);
            pair.unwrap_or_else(|| panic!("{first}, {second} in {table:#?}"))["delay"].clone()
        }
    };
    let m7 = delays("sim:cortex-m7", ["t2ADDrr", "t2MUL", "t2UADD8"]);
    // One multiplier, and SIMD only in the first slot.
    assert_eq!([m7("t2ADDrr", "t2MUL"), m7("t2MUL", "t2MUL")], [0.0, 1.0]);
    assert_eq!([m7("t2UADD8", "t2ADDrr"), m7("t2ADDrr", "t2UADD8")], [0.0, 1.0]);
    let (add, multiply) = ("MVE_VADDi32", "MVE_VMULi32");
    let m55 = delays("sim:cortex-m55", [add, multiply, "tMOVr"]);
    assert_eq!([m55(add, multiply), m55(add, add)], [1.0, 2.0]);
}

/// The flags are those of `download` and `reset` in probe-rs 0.32.
#[test]
fn flash_hands_the_image_to_probe_rs_and_reports_its_failure() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    let flash = |board: &str, status: &str| {
        let mut flash = command(&["flash", "--board", board]);
        finish(flash.env("PATH", folder.path()).env("STATUS", status).current_dir(&folder))
    };
    flash(BOARDS[0].0, "0").refused(3, "cargo install probe-rs-tools");
    let script = "#!/bin/sh\necho \"$1 $2 $3 $4 $5 $6\" >>calls\n\
        [ -z \"$7\" ] || /bin/cp \"$7\" sent\nexit $STATUS\n";
    std::fs::write(path("probe-rs"), script).unwrap();
    std::fs::set_permissions(path("probe-rs"), PermissionsExt::from_mode(0o755)).unwrap();

    let chips = ["STM32F446RETx", "STM32H743ZITx", "nRF52840_xxAA"];
    for ((board, memory, _), chip) in BOARDS.into_iter().zip(chips) {
        assert_eq!(flash(board, "0").succeeded(), "");
        let calls = std::fs::read_to_string(path("calls")).unwrap();
        let probe = format!("--chip={chip} --non-interactive");
        let format = format!("--binary-format=bin --base-address={:#x} --verify", memory.start);
        assert!(
            calls.trim().ends_with(&format!("download {probe} {format}\nreset {probe}")),
            "{calls}"
        );
        barebench(&["image", "--board", board, "-o", path("image").to_str().unwrap()]).succeeded();
        assert!(std::fs::read(path("sent")).unwrap() == std::fs::read(path("image")).unwrap());
    }
    flash(BOARDS[0].0, "1").refused(3, "`probe-rs download` failed");
}
