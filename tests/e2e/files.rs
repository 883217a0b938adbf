//! Outputs that harm nothing, and inputs past their limits.

use std::fs::{self, File};
use std::process::Command;

use tempfile::{TempDir, tempdir};

use crate::support::{barebench, command, file_in, finish};

fn campaign(folder: &TempDir) -> String {
    let file = file_in(folder, "campaign.db");
    barebench(&["measure", "MADDXrrr", "--board", "qemu:cortex-a53", "-o", &file]).succeeded();
    file
}

#[test]
fn a_write_that_fails_leaves_the_earlier_file_whole() {
    let folder = tempdir().unwrap();
    let (campaign, output) = (campaign(&folder), file_in(&folder, "output"));
    fs::write(&output, "earlier").unwrap();
    for arguments in [
        &["report", &campaign][..],
        &["export", &campaign, "--to", "gcc"],
        &["image", "--board", "rk3399"],
    ] {
        let mut limited = Command::new("sh");
        limited
            .args(["-c", "trap '' XFSZ; ulimit -f 1; exec \"$@\"", "sh"])
            .arg(command(&[]).get_program());
        finish(limited.args(arguments).args(["-o", &output])).refused(2, "cannot write");
        assert_eq!(fs::read_to_string(&output).unwrap(), "earlier");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
    }
}

#[test]
fn a_log_behind_standard_output_and_a_link_to_nowhere_stay_what_they_are() {
    let folder = tempdir().unwrap();
    let (campaign, [log, link]) =
        (campaign(&folder), ["log", "link"].map(|name| file_in(&folder, name)));
    fs::write(&log, "earlier\n").unwrap();
    let appended = fs::File::options().append(true).open(&log).unwrap();
    finish(
        command(&["report", &campaign, "--format", "csv", "-o", "/dev/stdout"]).stdout(appended),
    )
    .succeeded();
    std::os::unix::fs::symlink("page.html", &link).unwrap();
    barebench(&["report", &campaign, "-o", &link]).succeeded();
    let log = fs::read_to_string(log).unwrap();
    assert!(
        log.starts_with("earlier\n")
            && log.contains("MADDXrrr")
            && folder.path().join("page.html").exists()
    );
}

#[test]
fn no_output_takes_the_place_of_an_input_or_a_campaign() {
    let folder = tempdir().unwrap();
    let (campaign, profile) = (campaign(&folder), file_in(&folder, "board.toml"));
    let text = barebench(&["boards", "rk3399"]).succeeded();
    fs::write(&profile, &text).unwrap();
    barebench(&["image", "--board", &profile, "-o", &file_in(&folder, "./board.toml")])
        .refused(2, "an input");
    barebench(&["survey", "--board", &profile, "--port", &file_in(&folder, "tty"), "-o", &profile])
        .refused(2, "an input");
    barebench(&["catalog", "import", &profile, "-o", &profile]).refused(2, "an input");
    barebench(&["report", &campaign, "-o", &campaign]).refused(2, "a campaign");
    assert_eq!(fs::read_to_string(profile).unwrap(), text);
}

#[test]
fn an_outputs_name_says_what_it_holds() {
    let folder = tempdir().unwrap();
    let campaign = campaign(&folder);
    for (name, format) in
        [("x.csv", "csv"), ("x.JSON", "json"), ("x.md", "markdown"), ("x.html", "html")]
    {
        barebench(&["report", &campaign, "-o", &file_in(&folder, name)]).succeeded();
        assert_eq!(
            fs::read_to_string(folder.path().join(name)).unwrap(),
            barebench(&["report", &campaign, "--format", format]).succeeded()
        );
    }
    for arguments in [
        &["measure", "ADDXri", "--board", "qemu:cortex-a53"][..],
        &["merge", &campaign],
        &["export", &campaign, "--to", "exegesis"],
        &["man"],
    ] {
        finish(command(arguments).args(["-o", "-"]).current_dir(&folder))
            .refused(2, "standard output");
    }
    assert!(!folder.path().join("-").exists());
}

#[test]
fn a_full_standard_error_stops_nothing() {
    for (opcode, code) in [("ADDXri", 0), ("misspelt", 2)] {
        let mut measure = command(&["-v", "measure", opcode, "--board", "qemu:cortex-a53"]);
        assert_eq!(finish(measure.stderr(File::create("/dev/full").unwrap())).code, Some(code));
    }
}

#[test]
fn what_is_past_a_limit_is_refused() {
    let folder = tempdir().unwrap();
    let (huge, output) = (file_in(&folder, "huge.toml"), file_in(&folder, "output"));
    File::create(&huge).unwrap().set_len(2 << 30).unwrap();
    barebench(&["catalog", "import", &huge, "-o", &output]).refused(2, "over 1024 MiB");
    barebench(&["image", "--board", &huge, "-o", &output]).refused(2, "over 1 MiB");
    barebench(&["run", "--board", "qemu", "-e", ".space 400000000"])
        .refused(2, "16 MiB to assemble");
    let long = "a".repeat(10_000);
    for arguments in
        [&["list", &long][..], &["list", "--type", &long], &["run", "-e", "nop", "--board", &long]]
    {
        barebench(arguments).refused(2, "the limit is 256");
    }
    let past_the_end = "// barebench: fill 0xff00 256 0x1\nnop";
    barebench(&["run", "--board", "qemu-mps2-an386", "-e", past_the_end])
        .refused(2, "that a Cortex-M has");
}
