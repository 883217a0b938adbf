//! The user's own command for switching a board off and on.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::process::{ExitStatus, Stdio};
use std::time::{Duration, Instant};

use types::error::{Blame, Error, Result};
use types::process;

const PORT_VARIABLE: &str = "BAREBENCH_PORT";
const PATIENCE: Duration = Duration::from_secs(120);
const SHELL: [&str; 2] = if cfg!(windows) { ["cmd", "/C"] } else { ["sh", "-c"] };

/// Runs `command`, calling `meanwhile`, which should take a moment, until it ends.
pub fn cycle(command: &str, port: &str, meanwhile: impl FnMut()) -> Result<()> {
    let doing = format!("{port}: --power-cycle failed");
    // Not our own streams, which what it leaves running would hold open, or write results into.
    let mut output = tempfile::tempfile().blame_target(&doing)?;
    let status = run(command, port, &output, meanwhile).blame_target(&doing)?;
    if status.success() {
        return Ok(());
    }
    let mut bytes = Vec::new();
    output.rewind().and_then(|()| output.read_to_end(&mut bytes)).blame_target(&doing)?;
    let text = String::from_utf8_lossy(&bytes);
    Err(Error::Target(format!(
        "{doing} ({status}): {}",
        text.lines().last().unwrap_or("no message")
    )))
}

fn run(
    command: &str,
    port: &str,
    output: &File,
    mut meanwhile: impl FnMut(),
) -> io::Result<ExitStatus> {
    let mut child = process::command(SHELL[0])
        .args([SHELL[1], command])
        .env(PORT_VARIABLE, port)
        .stdin(Stdio::null())
        .stdout(output.try_clone()?)
        .stderr(output.try_clone()?)
        .spawn()?;
    let give_up = Instant::now() + PATIENCE;
    while Instant::now() < give_up {
        meanwhile();
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
    }
    child.kill()?;
    child.wait()?;
    Err(io::Error::other(format!("it had not ended after {} seconds", PATIENCE.as_secs())))
}
