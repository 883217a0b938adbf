//! Booting an image from U-Boot's prompt. Nothing is saved: not the image, nor any variable.

use std::thread;
use std::time::{Duration, Instant};

use regex::Regex;
use types::error::Result;

use super::ymodem::{self, Progress};
use crate::link::Link;

/// Stops the countdown like any key, and at a prompt clears the line.
pub const CONTROL_C: u8 = 0x03;
/// How U-Boot answers that, whatever its prompt looks like.
const INTERRUPTED: &str = "<INTERRUPT>";
/// A quarter of a second in an emulated U-Boot that counts instructions can take a minute.
const PATIENCE: Duration = Duration::from_secs(180);
/// What `loady`, `booti` and the shell say when they give up.
const REFUSALS: [&str; 5] = ["Unknown command", "aborted", "ERROR", "Bad Linux", "Usage:"];
/// `booti` prints this as an error on many boards, and goes on.
const HARMLESS: &str = "reserving fdt memory region failed";
/// U-Boot echoes as it reads, and loses what comes faster than that.
const BETWEEN_KEYS: Duration = Duration::from_millis(3);
const QUIET: Duration = Duration::from_millis(250);

pub fn is_waiting(link: &Link) -> bool {
    link.console().contains(INTERRUPTED)
}

/// Returns as the image starts.
pub fn boot(link: &mut Link, image: &[u8], progress: Progress) -> Result<()> {
    link.write(&[CONTROL_C])?;
    settle(link)?;
    let query = "echo at:${kernel_addr_r}:${loadaddr}:${fdtcontroladdr}:${fdt_addr}:";
    let found = command(link, query, r"at:(\w*):(\w*):(\w*):(\w*):")?;
    let first_set = |values: &[String]| values.iter().find(|value| !value.is_empty()).cloned();
    let address = first_set(&found[..2]).ok_or_else(|| {
        link.error("U-Boot has no load address; at its prompt, `setenv kernel_addr_r` one in RAM")
    })?;
    let tree = first_set(&found[2..]).ok_or_else(|| {
        link.error("U-Boot has no device tree; at its prompt, load one and `setenv fdt_addr`")
    })?;

    settle(link)?;
    command(link, &format!("loady {address}"), r"Ready for binary.*\n")?;
    ymodem::send(link, "barebench", image, progress)?;
    // Each block had its CRC, but a transfer that U-Boot gave up ends in the same words.
    let bytes = expect(link, "loady", r"Total Size.* = (\d+) Bytes")?.concat();
    if bytes != image.len().to_string() {
        return Err(link.error(format!("U-Boot received {bytes} bytes of {}", image.len())));
    }
    settle(link)?;
    command(link, &format!("booti {address} - {tree}"), "Starting kernel").map(drop)
}

/// Reads past the prompt.
fn settle(link: &mut Link) -> Result<()> {
    let give_up = Instant::now() + PATIENCE;
    while link.read((Instant::now() + QUIET).min(give_up))?.is_some() {}
    Ok(())
}

fn command(link: &mut Link, line: &str, pattern: &str) -> Result<Vec<String>> {
    log::info!("U-Boot: {line}");
    for key in line.bytes().chain(*b"\r") {
        link.write(&[key])?;
        thread::sleep(BETWEEN_KEYS);
    }
    expect(link, line, pattern)
}

/// Reads up to the end of `pattern`, and gives its groups.
fn expect(link: &mut Link, line: &str, pattern: &str) -> Result<Vec<String>> {
    let pattern = Regex::new(pattern).expect("the pattern is valid");
    let give_up = Instant::now() + PATIENCE;
    let mut text = String::new();
    while let Some(byte) = link.read(give_up)? {
        text.push(byte.into());
        if let Some(groups) = pattern.captures(&text) {
            return Ok(groups.iter().skip(1).flatten().map(|it| it.as_str().to_owned()).collect());
        }
        if byte == b'\n' && text.lines().next_back().is_some_and(is_refusal) {
            break;
        }
    }
    Err(link.error(format!("U-Boot's `{line}` failed, ending \"{}\"", link.last_words())))
}

fn is_refusal(line: &str) -> bool {
    REFUSALS.iter().any(|refusal| line.contains(refusal)) && !line.contains(HARMLESS)
}

#[cfg(test)]
mod tests {
    use super::is_refusal;

    #[test]
    fn only_an_error_that_stops_the_boot_is_a_refusal() {
        assert!(is_refusal("ERROR: Did not find a cmdline Flattened Device Tree"));
        assert!(!is_refusal("ERROR: reserving fdt memory region failed (addr=0 size=1000)"));
    }
}
