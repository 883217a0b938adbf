//! From power-on to a result, through real bootloaders; and a Raspberry Pi's card.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::rig::{Mishap, Rig, Setup, write_image};
use crate::support::{barebench, form, json};

const U_BOOT: &str = "/usr/lib/u-boot/qemu_arm64/u-boot.bin";
const EDK2: &str = "/usr/share/qemu-efi-aarch64/QEMU_EFI.fd";

fn booting(arguments: &[&str]) -> Setup {
    Setup { boot: arguments.iter().map(|&word| word.to_owned()).collect(), ..Setup::default() }
}

/// Also shows that the timer interrupts, and so that the GIC was found.
#[track_caller]
fn assert_counts(rig: &Rig, more: &[&str]) {
    let run = ["run", "--port", &rig.port, "-e", "add x0, x0, x1; nop; nop", "--format", "json"];
    let finished = barebench(&[&run, more].concat());
    assert_eq!((&finished.json(0)["cycles"], &*finished.stderr), (&Value::from(3.0), ""));
}

#[track_caller]
fn flash(rig: &Rig) -> String {
    let finished = barebench(&["flash", "--port", &rig.port, "--boot-timeout", "120"]);
    assert_eq!(finished.code, Some(0), "{finished:?}");
    finished.stderr
}

/// The build that answers, and whether the doctor takes it for its own.
fn firmware(rig: &Rig) -> Value {
    let checks = json(&["doctor", "--port", &rig.port])["checks"].take();
    checks.as_array().unwrap().iter().find(|check| check["name"] == "firmware").unwrap().clone()
}

#[test]
fn u_boot_boots_it_by_ymodem() {
    let rig = Rig::new(booting(&["-bios", U_BOOT]));
    assert!(flash(&rig).contains("booted from U-Boot"));
    assert_counts(&rig, &[]);
}

#[test]
fn a_campaign_boots_through_u_boot_and_again_after_a_power_cycle() {
    let (rig, folder) = (Rig::new(booting(&["-bios", U_BOOT])), tempfile::tempdir().unwrap());
    let bytes = fs::read(write_image("u-boot", &folder.path().join("Image"))).unwrap().len();
    rig.befall(bytes + bytes / 100 + 8000, Mishap::Unplug);
    let hook = ["--power-cycle", &rig.power_cycle];
    let campaign = json(&[&["measure", "ADD*", "LD*", "--port", &rig.port], &hook[..]].concat());
    assert!(rig.boots() >= 2 && rig.bytes_from_host() > 2 * bytes);
    assert_eq!(form(&campaign, "ADDXri")["status"], "ok");
}

#[test]
fn running_firmware_replaces_itself_over_a_bad_line_and_again_after_a_reset() {
    let folder = tempfile::tempdir().unwrap();
    let path = write_image("qemu-virt", &folder.path().join("Image"));
    // An older build, as far as anyone can tell: its ID follows the note's type and name.
    let mut old = fs::read(&path).unwrap();
    let note = old.windows(8).position(|bytes| bytes == b"\x03\0\0\0GNU\0").unwrap();
    old[note + 8..][..8].fill(0x11);
    fs::write(&path, old).unwrap();
    let rig = Rig::new(Setup { damage: Some(20_000), ..booting(&["-kernel", &path]) });
    assert!(firmware(&rig)["detail"].to_string().contains("1111111111111111"));
    assert!(flash(&rig).contains("replaced itself"));
    assert_eq!(firmware(&rig)["status"], "ok");
    assert_counts(&rig, &[]);

    rig.befall(1500, Mishap::Reset);
    json(&["measure", "ADD*", "LDR*", "--port", &rig.port]);
    assert_eq!((rig.boots(), &firmware(&rig)["status"]), (2, &"ok".into()));
}

fn through_uefi(machine: &str) {
    let disk = tempfile::tempdir().unwrap();
    fs::create_dir_all(disk.path().join("EFI/BOOT")).unwrap();
    write_image("uefi", &disk.path().join("EFI/BOOT/BOOTAA64.EFI"));
    let drive = format!("if=virtio,format=raw,readonly=on,file=fat:{}", disk.path().display());
    // With no time for the boot menu, which `-icount` would draw out.
    let rig = Rig::new(booting(&[
        "-machine",
        machine,
        "-smp",
        "2",
        "-bios",
        EDK2,
        "-drive",
        &drive,
        "-boot",
        "menu=on,splash-time=0",
    ]));
    assert!(flash(&rig).contains("replaced itself"));
    assert_counts(&rig, &["--core", "1"]);
}

#[test]
fn uefi_boots_it_with_acpi_and_it_can_replace_itself() {
    through_uefi("gic-version=3,virtualization=on");
}

#[test]
fn uefi_boots_it_at_el1_with_acpi_or_a_device_tree() {
    through_uefi("gic-version=2");
    through_uefi("gic-version=3,acpi=off");
}

fn files(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let file = |entry: fs::DirEntry| {
        (entry.file_name().into_string().unwrap(), fs::read(entry.path()).unwrap())
    };
    fs::read_dir(folder).unwrap().flatten().map(file).collect()
}

#[test]
fn a_card_is_flashed_twice_and_restored_to_the_byte() {
    let card = tempfile::tempdir().unwrap();
    let folder = card.path().to_str().unwrap();
    let flash = |board| barebench(&["flash", "--sd", folder, "--board", board]);
    let restore = || barebench(&["flash", "--sd", folder, "--restore"]);
    flash("raspberry-pi-4").refused(2, "not a Pi's boot partition");
    assert!(files(card.path()).is_empty());

    for (name, bytes) in [
        ("config.txt", "\u{feff}over_voltage=6\r\n"),
        ("kernel8.img", "Linux"),
        ("bcm2711-rpi-4-b.dtb", ""),
        ("bcm2710-rpi-3-b.dtb", ""),
    ] {
        fs::write(card.path().join(name), bytes).unwrap();
    }
    let before = files(card.path());
    flash("raspberry-pi-5").refused(2, "lacks this board's device tree, bcm2712");
    assert_eq!(files(card.path()), before);
    flash("raspberry-pi-3").succeeded();
    flash("raspberry-pi-4").succeeded();
    let after = files(card.path());
    let config = String::from_utf8_lossy(&after["config.txt"]);
    assert!(config.ends_with(
        "\narm_64bit=1\nenable_uart=1\ndtoverlay=disable-bt\nforce_turbo=1\nkernel=barebench.img\n"
    ));
    assert!(!config.contains("over_voltage") && after["barebench.img"][0x38..0x3c] == *b"ARM\x64");
    assert_eq!(after["config.txt.before-barebench"], before["config.txt"]);
    let backup = card.path().join("config.txt.before-barebench");
    fs::remove_file(&backup).unwrap();
    restore().refused(2, "is gone");
    fs::write(backup, &before["config.txt"]).unwrap();
    assert_eq!(files(card.path()), after);
    restore().succeeded();
    assert_eq!(files(card.path()), before);
    restore().refused(2, "nothing to restore");

    // An edit to ours is kept, and other line ends are no edit.
    flash("raspberry-pi-4").succeeded();
    let edited = format!("{config}arm_freq=600\n");
    for text in [format!("\u{feff}{}", config.replace('\n', "\r\n")), edited.clone()] {
        fs::write(card.path().join("config.txt"), text).unwrap();
        flash("raspberry-pi-4").succeeded();
    }
    let copies =
        Vec::from_iter(files(card.path()).into_iter().filter(|(name, _)| name.contains("edited")));
    assert_eq!(copies, [("config.txt.edited-1".to_owned(), edited.into_bytes())]);
    restore().succeeded();

    // A config.txt that someone has put in place of ours is not lost, nor is the first backup.
    flash("raspberry-pi-3").succeeded();
    fs::write(card.path().join("config.txt"), "newer").unwrap();
    let edited = files(card.path());
    flash("raspberry-pi-3").refused(2, "in the way");
    restore().refused(2, "nothing to restore");
    assert_eq!(files(card.path()), edited);
}

#[test]
fn only_a_folder_is_taken_for_a_card() {
    let folder = tempfile::tempdir().unwrap();
    let disk = folder.path().join("disk.img");
    fs::write(&disk, "sectors").unwrap();
    let flash = |path: &Path, board| {
        barebench(&["flash", "--sd", path.to_str().unwrap(), "--board", board])
    };
    flash(&disk, "raspberry-pi-4").refused(2, "not a folder");
    flash(folder.path(), "rk3399").refused(2, "needs --board raspberry-pi");
    std::os::unix::fs::symlink(&disk, folder.path().join("config.txt")).unwrap();
    flash(folder.path(), "raspberry-pi-4").refused(2, "not a plain file");
    assert_eq!(fs::read(disk).unwrap(), b"sectors");
}
