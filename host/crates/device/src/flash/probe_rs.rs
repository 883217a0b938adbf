//! Writing a microcontroller's flash with the `probe-rs` command.

use std::process::Command;

use types::error::{Blame, Error, Result};
use types::process;

use crate::image;

const PROGRAM: &str = "probe-rs";

/// Writes `image` at `address`, checks it and starts it. The tool's own `PROBE_RS_*` variables
/// reach it, and choose among several probes.
pub fn flash(chip: &str, address: u32, image: &[u8]) -> Result<()> {
    let file = image::in_temporary_file(image)?;
    run("download", chip, |command| {
        command.args(["--binary-format=bin", &format!("--base-address={address:#x}"), "--verify"]);
        command.arg(file.path());
    })?;
    run("reset", chip, |_| ())
}

fn run(action: &str, chip: &str, more: impl FnOnce(&mut Command)) -> Result<()> {
    let mut command = process::command(PROGRAM);
    command.args([action, &format!("--chip={chip}"), "--non-interactive"]);
    more(&mut command);
    // Its progress and its advice are for the user, and standard output is for results.
    let status = command.stdout(std::io::stderr()).status();
    match status.blame_target("cannot run probe-rs (`cargo install probe-rs-tools` installs it)")? {
        status if status.success() => Ok(()),
        status => Err(Error::Target(format!("`{PROGRAM} {action}` failed ({status})"))),
    }
}
