//! Opening the conversation, and saying what is there instead when the firmware is not.

use std::time::{Duration, Instant};

use shared::frame::Kind;
use shared::handshake::{CoreIdentity, Greeting, PROTOCOL_VERSION};
use types::error::{Blame, Error, Result};

use super::frames::{Heard, Link};

/// A call to who knows what has this sequence number, with which neither it nor its checksum holds
/// a key that a bootloader or a shell acts on.
pub const FIRST_CALL: u8 = 252;
const HELLO_INTERVAL: Duration = Duration::from_millis(500);
/// What a wrong baud rate makes of text is mostly unprintable.
const LEAST_PRINTABLE_PERCENT: usize = 85;
const QUOTED_CHARACTERS: usize = 60;

impl Link {
    /// The build of the firmware that answered last.
    pub fn build_id(&self) -> Option<[u8; 8]> {
        self.build_id
    }

    /// Calls until firmware that speaks our protocol answers.
    pub fn greet(&mut self, patience: Duration) -> Result<CoreIdentity> {
        let (Greeting { protocol_version, .. }, identity) =
            self.call(patience)?.ok_or_else(|| self.unanswered())?;
        if protocol_version != PROTOCOL_VERSION {
            return Err(self.error(format!(
                "the firmware speaks protocol {protocol_version} and this barebench speaks \
                 {PROTOCOL_VERSION}; replace it with `barebench flash`"
            )));
        }
        postcard::from_bytes(&identity).blame_target(self.malformed())
    }

    /// Calls until firmware of any version answers, skipping boot text and whatever an earlier
    /// host left. Gives its greeting and what follows that.
    pub fn call(&mut self, patience: Duration) -> Result<Option<(Greeting, Vec<u8>)>> {
        match self.build_id {
            Some(_) => self.next_sequence(),
            None => self.sequence = FIRST_CALL,
        }
        let hello = self.core.map(|core| postcard::to_stdvec(&core).expect("a vector grows"));
        let mut give_up = Instant::now() + patience;
        let mut next_hello = Instant::now();
        while Instant::now() < give_up {
            if Instant::now() >= next_hello {
                self.send(Kind::Hello, hello.as_deref().unwrap_or_default())?;
                next_hello = Instant::now() + HELLO_INTERVAL.max(patience / 10);
            }
            match self.listen(next_hello.min(give_up))? {
                Heard::Frame { kind: Kind::Greeting, sequence, payload }
                    if sequence == self.sequence =>
                {
                    let (greeting, rest) = postcard::take_from_bytes::<Greeting>(&payload)
                        .blame_target(self.malformed())?;
                    log::info!("{}: firmware build {}", self.name, hex::encode(greeting.build_id));
                    self.build_id = Some(greeting.build_id);
                    self.forward_logs();
                    return Ok(Some((greeting, rest.to_vec())));
                }
                Heard::Frame { kind: Kind::Booted, .. } => next_hello = Instant::now(),
                Heard::Frame { kind: Kind::Busy, .. } => give_up = Instant::now() + patience,
                _ => {}
            }
        }
        Ok(None)
    }

    fn malformed(&self) -> String {
        format!("{}: the greeting is malformed", self.name)
    }

    /// Why a call may have gone unanswered, going by what did arrive.
    pub fn unanswered(&self) -> Error {
        let is_text = |byte: &&u8| byte.is_ascii_graphic() || byte.is_ascii_whitespace();
        let printable = self.console.iter().filter(is_text).count();
        self.error(if self.console.is_empty() {
            "the board is silent; check its power, the wiring and that it booted barebench".into()
        } else if self.console.ends_with(&self.encode(Kind::Hello, &[])) {
            "the line echoes what is sent; check that TX and RX are not joined".into()
        } else if printable * 100 >= self.console.len() * LEAST_PRINTABLE_PERCENT {
            format!(
                "no answer from barebench, only text, ending \"{}\"; boot it with `barebench flash`",
                self.last_words()
            )
        } else {
            format!(
                "{} bytes arrived but no answer from barebench; check --baud (now {}), the \
                 wiring and that the board booted barebench",
                self.traffic.bytes_received, self.baud
            )
        })
    }

    /// The end of the console's text, safe to print on one line.
    pub fn last_words(&self) -> String {
        let text = self.console().replace(|letter: char| !letter.is_ascii_graphic(), " ");
        let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
        text[text.len().saturating_sub(QUOTED_CHARACTERS)..].to_owned()
    }
}
