//! The arm64 firmware on QEMU's `virt`: every way in, exact counts and containment.

use std::io::Write;
use std::net::TcpListener;
use std::thread;

use shared::frame::{Frame, Kind, Receiver};
use tempfile::tempdir;

use crate::machine::{Machine, assert_sound, image};
use crate::support::{barebench, command, file_in, finish, json};

fn with_kernel(serial: &str, machine: &str, cpu: &str, image: &str) -> Machine {
    Machine::start(serial, &["-machine", machine, "-cpu", cpu, "-kernel", image])
}

#[test]
fn streaming_mode_that_a_snippet_opens_for_itself_does_not_outlast_it() {
    let open = "movz x0, #0x333, lsl #16; msr cpacr_el1, x0; isb; smstart";
    let source = format!(
        "// barebench: experiment a\n// barebench: el 1\n{open}\n// barebench: experiment b\nnop"
    );
    let finished = barebench(&["run", "--board", "qemu", "--format", "json", "-e", &source]);
    assert!(
        finished.json(0)[1]["cycles"] == 1.0 && !finished.stderr.contains("panicked"),
        "{finished:?}"
    );
}

#[test]
fn n_instructions_are_n_cycles_and_n_retired() {
    let thirty_registers: String = (0..30).map(|n| format!("add x{n}, x{n}, #1\n")).collect();
    for (snippet, count) in [
        ("add x0, x0, x1; mul x2, x2, x3; fmul d0, d0, d1; nop; udiv x4, x4, x5", 5.0),
        ("mov x0, #10; 1: subs x0, x0, #1; b.ne 1b", 21.0),
        (&thirty_registers, 30.0),
    ] {
        let result = json(&["run", "--board", "qemu:cortex-a72", "-e", snippet]);
        assert_eq!([&result["cycles"], &result["events"]["INST_RETIRED"]], [count; 2]);
        assert_eq!(result["target"]["timing"], "instructions");
    }
}

#[test]
fn hostile_snippets_leave_the_same_boot_working() {
    let folder = tempdir().unwrap();
    let image = image("qemu-virt", folder.path());
    let machine = with_kernel("tcp", "virt,virtualization=on", "cortex-a53", &image);
    for (snippet, cause) in [
        ("udf #0", "undefined instruction"),
        ("str x0, [x9]", "unmapped address on a write to 0x0"),
        ("svc #0", "supervisor call"),
        ("hvc #0", "undefined instruction"),
        ("msr vbar_el1, x0", "privileged"),
        ("msr daifset, #2", "privileged"),
        ("msr pmcr_el0, xzr", "privileged"),
        ("wfi", "wait instruction"),
        ("str x0, [x10]", "permission fault on a write"),
        ("ldr x0, [x11]", "permission fault on a read of 0xffffffffc0000000"),
    ] {
        // Nothing, its own code and the firmware.
        let snippet = format!("mov x9, #0; adr x10, .; mov x11, #0xffffffffc0000000; {snippet}");
        let arguments = ["run", "--port", &machine.port, "--format", "json", "-e", &snippet];
        let result = barebench(&arguments).json(1);
        let reason = result["reason"].as_str().unwrap();
        assert_eq!(result["status"], "fault");
        assert!(reason.contains(cause) && reason.contains("offset 12"), "{reason}");
    }
    assert_sound(&["--port", &machine.port]);
}

#[test]
fn it_boots_with_either_gic_at_either_level_on_six_cpus() {
    let folder = tempdir().unwrap();
    let image = image("qemu-virt", folder.path());
    let cpus = ["cortex-a35", "cortex-a57", "cortex-a76", "neoverse-n1", "a64fx", "max"];
    for (choice, cpu) in (0..8).zip(cpus.into_iter().cycle()) {
        let (gic, [el2, secure]) = (2 + choice % 2, [2, 4].map(|bit| choice & bit != 0));
        let options = format!("virt,gic-version={gic},virtualization={el2},secure={secure}");
        let machine = with_kernel("tcp", &options, cpu, &image);
        let log = assert_sound(&["--port", &machine.port]);
        assert!(log.contains(&format!("entered at EL{}", 1 + u8::from(el2))), "{options}: {log}");
    }
}

/// Fills the image's spare memory, and every register that a shim at `level` can spare.
fn junk(level: u8, image_end: u64, memory_end: u64) -> String {
    let everywhere = "cpacr_el1, cntkctl_el1, cntv_ctl_el0, pmccfiltr_el0, pmcntenset_el0, \
        pmintenset_el1, pmovsset_el0, pmuserenr_el0, pmselr_el0, pmcr_el0, tcr_el1, mair_el1, \
        ttbr0_el1, ttbr1_el1, vbar_el1, tpidr_el0, spsr_el1, elr_el1, mdscr_el1";
    let from_el2 = "hstr_el2, mdcr_el2, cntvoff_el2, cnthctl_el2, vpidr_el2, vmpidr_el2, vttbr_el2";
    let from_el3 = "hcr_el2, sctlr_el1, sctlr_el2, cptr_el2, mdcr_el3";
    let registers = [everywhere, from_el2, from_el3][..level.into()].join(", ");
    let numbers: Vec<_> = (2..30).map(|number| number.to_string()).collect();
    format!(
        "ldr x1, =0xa5a5a5a5a5a5f7e7
         ldr x2, ={image_end}
         ldr x3, ={memory_end}
      1: str x1, [x2], #8
         cmp x2, x3
         b.lo 1b
         .irp register, {registers}
         msr \\register, x1
         .endr
         .irp n, {}
         mov x\\n, x1
         .endr
         mov sp, x1",
        numbers.join(", ")
    )
}

#[test]
fn it_boots_from_junk_at_every_level_and_any_address() {
    let folder = tempdir().unwrap();
    let image = image("qemu-virt", folder.path());
    let bytes = std::fs::metadata(&image).unwrap().len().next_multiple_of(8);
    for (options, cpu, level, address) in [
        ("virt", "cortex-a72", 1, 0x4020_0000),
        ("virt,virtualization=on,gic-version=3", "cortex-a76", 2, 0x4345_7000),
        ("virt,virtualization=on,secure=on", "cortex-a53", 3, 0x4020_0000),
        ("virt,virtualization=on,secure=on,gic-version=3,mte=on", "max", 3, 0x4345_7000),
    ] {
        let junk = junk(level, address + bytes, address + (2 << 20));
        let machine = Machine::through_shim(options, cpu, &image, address, &junk);
        let log = assert_sound(&["--port", &machine.port]);
        assert!(log.contains(&format!("loaded at {address:#x}, entered at EL{level}")), "{log}");
        if cpu == "max" {
            let snippet = "paciza x0; irg x1, sp; add z0.d, z0.d, z1.d; smstart; zero {za}; smstop";
            assert_eq!(json(&["run", "--port", &machine.port, "-e", snippet])["cycles"], 6.0);
        }
    }
}

/// The SVE instructions that QEMU has met, apart from those that only read a vector's length.
fn sve_instructions(log: &str) -> Vec<u32> {
    let log = std::fs::read_to_string(log).unwrap();
    let word = |line: &str| u32::from_str_radix(line.split_whitespace().nth(1)?, 16).ok();
    let words = log.lines().filter(|line| line.starts_with("0x")).filter_map(word);
    words.filter(|word| word >> 25 & 0xf == 0b0010 && word >> 12 != 0x04bf5).collect()
}

#[test]
fn only_a_job_that_uses_sve_executes_any_and_each_starts_clean() {
    let folder = tempdir().unwrap();
    let (image, log) = (image("qemu-virt", folder.path()), file_in(&folder, "log"));
    let arguments = ["-machine", "virt", "-cpu", "max", "-kernel", &image];
    let machine = Machine::start("tcp", &[&arguments[..], &["-d", "in_asm", "-D", &log]].concat());
    let cycles = |snippet| json(&["run", "--port", &machine.port, "-e", snippet])["cycles"].take();
    assert_eq!(cycles("add x0, x0, x1; fadd v0.4s, v0.4s, v1.4s"), 2.0);
    assert_eq!(sve_instructions(&log), [0; 0]);

    let ptrue_p15 = 0x2518_e3ef;
    assert_eq!(cycles("ptrue p15.b; pfalse p0.b; wrffr p0.b; smstart za"), 4.0);
    assert!(sve_instructions(&log).contains(&ptrue_p15));
    // The host gives these no values of its own: FFR must be all true again, and ZA off.
    let clean =
        "rdffr p1.b; cntp x9, p1, p1.b; cbz x9, 2f; mrs x10, svcr; cbz x10, 1f; 2: udf #0; 1:";
    assert_eq!(cycles(clean), 5.0);
}

#[test]
fn a_pseudo_terminal_serves_as_a_serial_port() {
    let folder = tempdir().unwrap();
    let machine = with_kernel("pty", "virt", "cortex-a53", &image("qemu-virt", folder.path()));
    let result = json(&["run", "--port", &machine.port, "--baud", "1500000", "-e", "nop; nop"]);
    assert_eq!(result["cycles"], 2.0);
}

/// A port that answers each frame with boot text, then with a frame of its own.
fn impostor(kind: Kind, payload: &'static [u8]) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = format!("tcp://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        let (line, _) = listener.accept().unwrap();
        let mut receiver = Receiver::new([0; 64]);
        for byte in std::io::Read::bytes(std::io::BufReader::new(&line)).map_while(Result::ok) {
            if let Some(Ok(Frame { sequence, .. })) = receiver.feed(byte) {
                let frame = Frame { kind, sequence, payload }.encode(&mut [0; 64]).to_vec();
                let _ = (&line).write_all(&[b"U-Boot 2026.10\r\n", &frame[..]].concat());
            }
        }
    });
    port
}

#[test]
fn each_failure_of_a_board_a_port_or_a_tool_has_one_line() {
    let folder = tempdir().unwrap();
    let run = |target: &[&str]| barebench(&[&["measure", "ADDXri"], target].concat());
    let absent = folder.path().join("ttyUSB0").display().to_string();
    run(&["--port", &absent]).refused(3, &absent);
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    run(&["--port", &format!("tcp://{}", silent.local_addr().unwrap())]).refused(3, "silent");
    let other_version = impostor(Kind::Greeting, b"\x63build id");
    run(&["--port", &other_version]).refused(3, "speaks protocol 99 and this barebench speaks");
    run(&["--port", &impostor(Kind::Panic, b"out of\nluck")]).refused(3, "panicked: out of luck");
    run(&["--board", "qemu:cortex_a72"]).refused(2, "nearest: cortex-a72");
    run(&["--board", "qemu:cortex-a53", "--core", "1"]).refused(2, "cores are 0 to 0");
    let mut without_tools = command(&["measure", "ADDXri", "--board", "qemu"]);
    finish(without_tools.env("PATH", folder.path())).refused(3, "qemu-system-aarch64");
    let no_pmu =
        with_kernel("tcp", "virt", "cortex-a53,pmu=off", &image("qemu-virt", folder.path()));
    run(&["--port", &no_pmu.port]).refused(3, "PMU");
}
