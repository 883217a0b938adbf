//! A board that has passed its self-test, and takes batches of experiments.

use std::time::Duration;

use shared::frame::Kind;
use shared::handshake::{CoreIdentity, Limits};
use shared::job::BatchHeader;
use shared::linux::Counting;
use shared::session::Nonce;
use types::description::TargetDescription;
use types::error::{Error, Result};
use types::experiment::Fill;
use types::experiment::Timed;
use types::experiment::{Experiment, InstructionSet};
use types::key::Key;
use types::outcome::Outcome;
use types::timing::Timing;

use super::batch::{self, Reply};
use super::clock::Clock;
use super::clock::whole_mhz;
use super::upload;
use super::window::Window;
use crate::link::Link;
use crate::target::Member;
use crate::target::Target;
use crate::traffic::Traffic;
use crate::{cores, image};

const RUN_TIMEOUT: Duration = Duration::from_secs(1);
/// An emulator's clock counts a nanosecond for each instruction, and runs slower than ours.
const EMULATED_RUN_TIMEOUT: Duration = Duration::from_millis(50);
const SIMULATED_RUN_TIMEOUT: Duration = Duration::from_micros(200);
/// How long the firmware may stay silent, beyond the time that its work can take.
pub(super) const PATIENCE: Duration = Duration::from_secs(3);
/// An emulator shares its processor, and takes a hundred times as long over some instructions.
pub(super) const EMULATED_PATIENCE: Duration = Duration::from_secs(30);
const EMULATED_SLOWDOWN: u32 = 100;
/// Under Linux a timeout counts only the time for which the runner has its core.
const SHARED_SLOWDOWN: u32 = 10;
/// Bytes of regions that the slowest board, a microcontroller, writes and sums in that time.
const FILLED_A_MILLISECOND: u64 = 250;
const APPLICATION_CORES_GAIN: u64 = 20;
/// A call or a probe may work through megabytes, where generated code takes milliseconds.
const LONG_TIMEOUTS: u32 = 20;
/// The most padding in one control experiment.
const CONTROL_BYTES: usize = 2048;

pub struct Board {
    pub(super) link: Link,
    pub(super) description: TargetDescription,
    pub(super) limits: Limits,
    pub(super) is_simulated: bool,
    /// Those to visit in order to meet every kind.
    pub(super) cores: Vec<u16>,
    /// `None` on bare metal.
    pub counting: Option<Counting>,
    pub(super) timeout: Option<Duration>,
    pub(super) patience: Option<Duration>,
    pub(super) clock: Clock,
    pub(super) window: Window,
    /// What ran at connection, and what came of it.
    pub self_test: Vec<(Experiment, Outcome)>,
}

impl Board {
    /// The first core of each kind, by number, with the kind's name.
    pub fn kinds_of_core(mut self) -> Result<Vec<(u16, String)>> {
        let patience = self.patience(Duration::ZERO);
        let identities =
            self.cores.iter().map(|&core| greet_core(&mut self.link, Some(core), patience));
        Ok(cores::kinds_of_core(&identities.collect::<Result<Vec<_>>>()?))
    }

    pub fn runs_our_image(&self) -> bool {
        self.link.build_id().is_some_and(|build| build == image::build_id())
    }

    /// The firmware gives a sign of life between runs, every half of the timeout.
    fn patience(&self, timeout: Duration) -> Duration {
        if self.description.timing.counts_instructions() || self.description.is_emulated {
            self.patience.unwrap_or(EMULATED_PATIENCE) + timeout * EMULATED_SLOWDOWN
        } else if self.counting.is_some() {
            self.patience.unwrap_or(EMULATED_PATIENCE) + timeout * SHARED_SLOWDOWN
        } else {
            self.patience.unwrap_or(PATIENCE) + timeout * 2
        }
    }

    /// Sends a batch, and gives the reply.
    fn ask(
        &mut self,
        header: BatchHeader,
        experiments: &[&Experiment],
        patience: Duration,
    ) -> Result<Reply> {
        let events = &self.description.events;
        let (reply, sent) = self.link.persist(|link| {
            let offered = &experiments[..experiments.len().min(self.window.jobs)];
            let (request, sent) =
                batch::encode(header, offered, events, self.limits, self.is_simulated)?;
            let reply = link.attempt(Kind::Batch, &request, Kind::Reports, patience)?;
            match reply {
                Some(_) => self.window.grow(),
                None => self.window.shrink_below(sent),
            }
            Ok(reply.map(|reply| (reply, sent)))
        })?;
        batch::decode(&reply, &experiments[..sent], events)
            .ok_or_else(|| self.link.error("the firmware's reply does not fit the request"))
    }

    /// Gives at least one outcome.
    pub(super) fn run_batch(
        &mut self,
        experiments: &[&Experiment],
        timeout: Duration,
        measure_clock: bool,
    ) -> Result<Vec<Outcome>> {
        let timeout_us = timeout.as_nanos().div_ceil(1000) as u32;
        let header = BatchHeader { timeout_us, measure_clock };
        let filled = |experiment: &&Experiment| {
            experiment.regions.iter().map(|it| u64::from(it.bytes)).sum()
        };
        let most_filled: u64 =
            experiments.iter().take(self.window.jobs).map(filled).max().unwrap_or(0);
        let is_quick = self.description.is_hardware() && !self.description.is_microcontroller();
        let pace = FILLED_A_MILLISECOND * if is_quick { APPLICATION_CORES_GAIN } else { 1 };
        let patience = self.patience(timeout) + Duration::from_millis(most_filled / pace);
        let mut uploaded = Vec::new();
        let Reply { header, mut outcomes, .. } = loop {
            match self.ask(header, experiments, patience)? {
                Reply { lacking: Some(region), outcomes, .. } if outcomes.is_empty() => {
                    if uploaded.contains(&region) {
                        return Err(self
                            .link
                            .error("the board's RAM does not keep what is uploaded to it"));
                    }
                    upload::send(&mut self.link, experiments[0], region, self.limits, patience)?;
                    uploaded.push(region);
                }
                reply => break reply,
            }
        };
        let moved = header.clock_khz.and_then(|khz| self.clock.observe(khz));
        if self.description.is_hardware() {
            moved.into_iter().for_each(|warning| log::warn!("{warning}"));
            for outcome in &mut outcomes {
                if let Outcome::Counted(counts) = outcome {
                    counts.clock_mhz = header.clock_khz.map(whole_mhz);
                }
            }
        }
        Ok(outcomes)
    }
}

pub(super) fn greet_core(
    link: &mut Link,
    core: Option<u16>,
    patience: Duration,
) -> Result<CoreIdentity> {
    link.core = core;
    let identity = link.greet(patience)?;
    match core {
        Some(core) if core >= identity.cores && identity.linux.is_none() => {
            Err(Error::Input(format!(
                "--core {core}: the board's cores are 0 to {}",
                identity.cores.saturating_sub(1)
            )))
        }
        Some(core) if core != identity.core && identity.linux.is_some() => {
            Err(Error::Input(format!(
                "--core {core}: it is missing or offline, or this user's processes may not run on it"
            )))
        }
        Some(core) if core != identity.core => {
            Err(link.error(format!("core {core} did not start")))
        }
        _ => Ok(identity),
    }
}

impl Target for Board {
    fn description(&self) -> &TargetDescription {
        &self.description
    }

    fn run_some(&mut self, experiments: &[&Experiment]) -> Result<Vec<Outcome>> {
        if experiments.is_empty() {
            return Ok(Vec::new());
        }
        let is_kernel_aarch32 = |experiment: &&Experiment| {
            experiment.state.isa != InstructionSet::A64 && experiment.state.exception_level > 0
        };
        if experiments.iter().any(is_kernel_aarch32) {
            return Err(Error::Input("A32 and T32 code runs only at EL0, unprivileged".into()));
        }
        let usual = match self.description.timing {
            Timing::Timer if self.description.is_emulated => EMULATED_RUN_TIMEOUT,
            Timing::Pmu | Timing::Timer => RUN_TIMEOUT,
            Timing::Instructions => EMULATED_RUN_TIMEOUT,
            Timing::Model => SIMULATED_RUN_TIMEOUT,
        };
        let is_long = |experiment: &Experiment| {
            experiment.is_probe || matches!(experiment.timed, Timed::Call | Timed::LoopAt(_))
        };
        let usual = usual * if is_long(experiments[0]) { LONG_TIMEOUTS } else { 1 };
        let alike =
            experiments.chunk_by(|a, b| is_long(a) == is_long(b)).next().unwrap_or_default();
        self.run_batch(alike, self.timeout.unwrap_or(usual), self.description.is_hardware())
    }

    fn traffic(&self) -> Traffic {
        self.link.traffic()
    }
}

impl Member for Board {
    fn boot(&self) -> Nonce {
        self.link.boot()
    }

    fn passes_control(&mut self, bytes: usize) -> Result<bool> {
        // The self-test's first chain, padded with fills that do not deflate.
        let padding = (0..bytes.min(CONTROL_BYTES) / 8).map(|index| {
            let word =
                u64::from_le_bytes(*Key::of(&index).0.first_chunk().expect("a key is longer"));
            Fill { offset: 0, bytes: 8, word }
        });
        let control = Experiment { fills: padding.collect(), ..self.self_test[0].0.clone() };
        for _ in 0..bytes.div_ceil(CONTROL_BYTES) {
            if !matches!(self.run_some(&[&control])?[..], [Outcome::Counted(_)]) {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
