//! A request and its answer, over a line that may damage either.
//!
//! On any sign of damage the host sends a reminder, which for a batch is its ticket alone. The
//! firmware repeats its answer if it has served the request, and rejects the reminder if not, so
//! the host learns which was lost without waiting for a timeout.

use std::time::{Duration, Instant};

use serde::Serialize;
use shared::frame::Kind;
use shared::session::Ticket;
use types::error::{Error, Result};

use super::frames::{Heard, Link};

/// A request of 2 KiB gets through a line that damages one byte in 1,000 all but one time in 5,000.
const MOST_ATTEMPTS: usize = 64;
/// The share of the patience for which the line may pause inside a frame or after a reminder.
const PAUSES_IN_PATIENCE: u32 = 32;
/// How many times the pause the last reminder gets, before the board is given up.
const LAST_PAUSES: u32 = 4;

impl Link {
    /// Sends a request until its `answer` comes. `patience` is how long the firmware may work
    /// without a sign of life.
    pub fn exchange(
        &mut self,
        request: Kind,
        payload: &[u8],
        answer: Kind,
        patience: Duration,
    ) -> Result<Vec<u8>> {
        self.persist(|link| link.attempt(request, payload, answer, patience))
    }

    /// Repeats an attempt for as long as the line may yet let it through.
    pub fn persist<T>(
        &mut self,
        mut attempt: impl FnMut(&mut Link) -> Result<Option<T>>,
    ) -> Result<T> {
        for _ in 0..MOST_ATTEMPTS {
            if let Some(answer) = attempt(self)? {
                return Ok(answer);
            }
        }
        let advice = "the line damages every frame; check the wiring and --baud";
        Err(Error::Line(format!("{}: {advice}", self.name)))
    }

    /// Whether 1 KiB of every value reaches the firmware whole. It goes as a batch that cannot be
    /// inflated, which is rejected under its own number only if its checksum was right.
    pub fn carries_test_frame(&mut self, patience: Duration) -> Result<bool> {
        let payload: Vec<_> = (0..=u8::MAX).rev().cycle().take(1024).collect();
        self.next_sequence();
        let ticket = encoded(&self.next_ticket());
        self.send(Kind::Batch, &[&ticket[..], &payload].concat())?;
        let deadline = Instant::now() + patience + self.line_time(payload.len());
        loop {
            match self.listen(deadline)? {
                Heard::Frame { sequence, .. } if sequence == self.sequence => return Ok(true),
                Heard::Frame { sequence: 1.., .. } => {}
                // A greeting clears whatever else the damage has brought.
                _ => return self.greet(patience).map(|_| false),
            }
        }
    }

    fn next_ticket(&mut self) -> Ticket {
        let ticket = self.ticket.as_mut().expect("a batch follows a greeting");
        ticket.number += 1;
        *ticket
    }

    /// Sends a request once. `None` if the line damaged it, or its answer twice.
    pub fn attempt(
        &mut self,
        request: Kind,
        payload: &[u8],
        answer: Kind,
        patience: Duration,
    ) -> Result<Option<Vec<u8>>> {
        self.next_sequence();
        // Other requests are short, and safe to repeat.
        let (whole, reminder, receipt) = match (request == Kind::Batch).then(|| self.next_ticket())
        {
            Some(ticket) => (
                [&encoded(&ticket), payload].concat(),
                encoded(&ticket),
                encoded(&ticket.receipt(payload)),
            ),
            None => (payload.to_vec(), payload.to_vec(), Vec::new()),
        };
        self.send(request, &whole)?;
        let sent = Instant::now() + self.line_time(payload.len());
        let first_pause = patience / PAUSES_IN_PATIENCE + self.line_time(reminder.len());
        let (mut give_up, mut pause) = (sent + patience, first_pause);
        let (mut is_reminded, mut is_last_chance) = (false, false);
        loop {
            let received = self.traffic.bytes_received;
            let deadline = match is_last_chance {
                true => give_up,
                false => (Instant::now().max(sent) + pause).min(give_up),
            };
            match self.listen(deadline)? {
                Heard::Frame { kind, sequence, payload } if sequence == self.sequence => match kind
                {
                    Kind::Busy => {
                        give_up = Instant::now() + patience;
                        (is_reminded, is_last_chance) = (false, false);
                        continue;
                    }
                    Kind::Rejected => return Ok(None),
                    Kind::Taken if payload == reminder => {
                        let cause = "another host, or another port to the same board, has taken it";
                        return Err(Error::Taken(format!("{} is in use: {cause}", self.name)));
                    }
                    _ if kind == answer && payload.starts_with(&receipt) => {
                        return Ok(Some(payload[receipt.len()..].to_vec()));
                    }
                    _ => continue,
                },
                Heard::Frame { kind: Kind::Booted, .. } => {
                    return Err(self.error("the board restarted"));
                }
                Heard::Frame { kind: Kind::Rejected, sequence: 0, .. } if !is_reminded => {}
                Heard::Frame { .. } => continue,
                Heard::Damage if is_reminded => return Ok(None),
                Heard::Damage => {}
                Heard::Nothing if is_last_chance => {
                    return Err(self.error("the board stopped answering"));
                }
                Heard::Nothing if Instant::now() >= give_up => {
                    is_last_chance = true;
                    give_up = Instant::now() + first_pause * LAST_PAUSES;
                }
                Heard::Nothing => {
                    let is_cut_short = self.console.last().is_some_and(|&byte| byte != 0);
                    let is_quiet = self.traffic.bytes_received == received;
                    if !(is_quiet && (is_reminded || is_cut_short)) {
                        continue;
                    }
                    // Firmware that is only slow will answer every reminder, so send few.
                    pause *= 2;
                }
            }
            is_reminded = true;
            self.send(request, &reminder)?;
        }
    }
}

pub(super) fn encoded(message: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(message).expect("a vector grows")
}
