//! Board profiles, and the machines that have no device tree.

use std::path::Path;

use tempfile::tempdir;

use crate::machine::{Machine, assert_sound, image};
use crate::support::{barebench, json};

const PROFILE: &str = r#"description = "virt, described by hand"
boot = "qemu"

[qemu]
machine = "virt"
cpu = "cortex-a53"

[platform]
made_of = "emulator"
console = { kind = "pl011", address = 0x0900_0000 }
interrupts.gic-v2 = { distributor = 0x0800_0000, cpu_interface = 0x0801_0000 }
timer_hz = 0x3B9_aca0
"#;

fn save(folder: &Path, text: &str) -> String {
    let path = folder.join("board.toml");
    std::fs::write(&path, text).unwrap();
    path.display().to_string()
}

#[test]
fn machines_without_a_device_tree_count_exactly_on_any_core() {
    for (board, core) in [("qemu-raspi3b", 2), ("qemu-raspi3b-mini", 0), ("qemu-zcu102", 3)] {
        let log = assert_sound(&["--board", board, "--core", &core.to_string()]);
        assert!(log.contains(&format!("on core {core:#x}")), "{log}");
    }
}

#[test]
fn one_boot_goes_from_core_to_core() {
    let folder = tempdir().unwrap();
    let image = image("qemu-virt", folder.path());
    for options in ["virt", "virt,gic-version=3,virtualization=on"] {
        let arguments = ["-machine", options, "-cpu", "cortex-a76", "-smp", "3", "-kernel", &image];
        let machine = Machine::start("tcp", &arguments);
        let file = folder.path().join("soc.db").display().to_string();
        let all =
            json(&["measure", "ADDXri", "--port", &machine.port, "--core", "all", "-o", &file]);
        assert_eq!(all["results"], json(&["report", &file])["results"]);
        assert!(assert_sound(&["--port", &machine.port, "--core", "2"]).contains("on core 0x2"));
        let home = barebench(&["run", "--port", &machine.port, "-v", "-e", "nop"]);
        assert!(home.stderr.contains("on core 0x0"), "{home:?}");
    }
}

/// `virt` has room for 123 redistributors in its first range.
#[test]
fn a_core_in_the_second_range_of_redistributors_is_reached() {
    let folder = tempdir().unwrap();
    let image = image("qemu-virt", folder.path());
    let options = ["-machine", "virt,gic-version=3", "-cpu", "cortex-a76", "-smp", "124"];
    let machine = Machine::start("tcp", &[&options[..], &["-kernel", &image]].concat());
    assert!(assert_sound(&["--port", &machine.port, "--core", "123"]).contains("on core 0x70b"));
}

/// gem5's own profile with the addresses of `virt`, which enters an ELF file at EL3 as gem5 does.
#[test]
fn a_simulator_boots_an_elf_file_and_its_timing_is_a_model() {
    let folder = tempdir().unwrap();
    let profile = include_str!("../../host/crates/device/boards/gem5.toml")
        .replace("0x8000_0000", "0x4020_0000")
        .replace("0x1c09_0000", "0x0900_0000")
        .replace("0x2c00_0000", "0x0800_0000")
        .replace("0x2c01_0000", "0x080a_0000");
    let image = image(&save(folder.path(), &profile), folder.path());
    let options = "virt,secure=on,gic-version=3";
    let machine =
        Machine::start("tcp", &["-machine", options, "-cpu", "cortex-a57", "-kernel", &image]);
    assert!(assert_sound(&["--port", &machine.port]).contains("entered at EL3"));
    let campaign = json(&["measure", "ADDXri", "--port", &machine.port, "--board", "gem5"]);
    assert_eq!(campaign["target"]["timing"], "model");
    assert_eq!(campaign["results"][0]["inverse_throughput"], 1.0);
}

#[test]
fn a_profile_as_people_save_it_gives_the_same_image() {
    let folder = tempdir().unwrap();
    let bytes =
        |text: &str| std::fs::read(image(&save(folder.path(), text), folder.path())).unwrap();
    let saved = format!("\u{feff}{}", PROFILE.replace('\n', "\r\n").replace("3B9_aca", "3b9_ACA"));
    assert!(
        bytes(&saved) == bytes(PROFILE)
            && bytes(PROFILE) != bytes(&PROFILE.replace("aca0", "aca1"))
    );
    assert_eq!(json(&["run", "--board", &save(folder.path(), &saved), "-e", "nop"])["cycles"], 1.0);
}

#[test]
fn a_mistake_in_a_profile_is_named() {
    let folder = tempdir().unwrap();
    let output = folder.path().join("Image").display().to_string();
    let write = |board: &str| barebench(&["image", "--board", board, "-o", &output]);
    for (right, wrong, words) in [
        ("timer_hz", "timer_mhz", "line 12: unknown field `timer_mhz`"),
        ("address =", "adress =", "line 10: unknown field `adress`"),
        ("pl011", "pl012", "line 10: unknown variant `pl012`"),
        ("0x0900_0000", "0x0900_0000, reg_io_width = 3", "reg_io_width must be 1, 2 or 4"),
        ("boot = \"qemu\"", "boot = \"u-boot\"", "[qemu] goes with"),
    ] {
        write(&save(folder.path(), &PROFILE.replace(right, wrong))).refused(2, words);
    }
    write("rasberry-pi-4").refused(2, "nearest: raspberry-pi-4");
    barebench(&["run", "--board", "rk3399", "-e", "nop"]).refused(2, "--port");
}

#[test]
fn the_list_and_the_manual_say_what_each_profile_rests_on() {
    let manual = include_str!("../../docs/boards.md");
    for board in json(&["boards"])["boards"].as_array().unwrap() {
        let [name, checked] = ["name", "checked"].map(|field| board[field].as_str().unwrap());
        let row = manual
            .lines()
            .find(|line| line.starts_with('|') && line.contains(&format!("`{name}`")));
        assert!(row.expect(name).contains(checked) && checked != "hardware", "{name}");
    }
}
