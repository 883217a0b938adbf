//! The firmware at the far end of a link, on a board or in an emulator.

mod batch;
mod clock;
mod fault;
#[cfg(test)]
mod tests;
mod trap;
pub mod update;
mod window;

use std::time::Duration;

use shared::frame::Kind;
use shared::handshake::{CoreIdentity, Limits};
use shared::job::BatchHeader;
use types::description::{RunSizes, TargetDescription};
use types::error::{Error, Result};
use types::experiment::{Experiment, InstructionSet};
use types::outcome::Outcome;
use types::timing::Timing;

use super::qemu::{self, Qemu};
use super::{Target, Traffic, features, selftest};
use crate::image;
use crate::link::Link;
use crate::profile::Profile;
use clock::Clock;
use window::Window;

const RUN_TIMEOUT: Duration = Duration::from_secs(1);
/// An emulator's clock counts a nanosecond for each instruction, and runs slower than ours.
const EMULATED_RUN_TIMEOUT: Duration = Duration::from_millis(50);
const SIMULATED_RUN_TIMEOUT: Duration = Duration::from_micros(200);
/// gem5's console holds 16 KiB.
const SIMULATED_BATCH_BYTES: u32 = 12 << 10;
const LONGEST_RUN_TIMEOUT: Duration = Duration::from_secs(3600);
/// How long the firmware may stay silent, beyond the time that its work can take.
const PATIENCE: Duration = Duration::from_secs(3);
/// An emulator shares its processor, and takes a hundred times as long over some instructions.
const EMULATED_PATIENCE: Duration = Duration::from_secs(30);
const EMULATED_SLOWDOWN: u32 = 100;

#[derive(Debug, Clone)]
pub struct LinkOptions {
    pub baud: u32,
    /// The limit for one run of a snippet, by the board's clock.
    pub timeout: Option<Duration>,
    /// The core to run on, if not the one that booted.
    pub core: Option<u16>,
    /// How long the firmware may stay silent, if not the usual time.
    pub patience: Option<Duration>,
    pub runs: RunSizes,
}

impl Default for LinkOptions {
    fn default() -> Self {
        LinkOptions {
            baud: 115_200,
            timeout: None,
            core: None,
            patience: None,
            runs: RunSizes::default(),
        }
    }
}

impl LinkOptions {
    pub fn for_profile(profile: &Profile) -> Self {
        let usual = LinkOptions::default();
        LinkOptions {
            baud: profile.baud.map_or(usual.baud, Into::into),
            patience: profile.patience_seconds.map(|limit| Duration::from_secs(limit.get().into())),
            runs: profile.runs,
            ..usual
        }
    }
}

pub struct Board {
    link: Link,
    description: TargetDescription,
    limits: Limits,
    cores: u16,
    timeout: Option<Duration>,
    patience: Option<Duration>,
    clock: Clock,
    window: Window,
    /// What ran at connection, and what came of it.
    pub self_test: Vec<(Experiment, Outcome)>,
}

impl Board {
    /// Connects to firmware that has booted at the far end of a port.
    pub fn open(link: Link, options: &LinkOptions) -> Result<Board> {
        Board::connect(link, PATIENCE, options)
    }

    /// Boots the firmware on QEMU's `virt` machine, which ends when the board is dropped.
    pub fn on_qemu(cpu: &str, options: &LinkOptions) -> Result<Board> {
        Board::emulate(&qemu::virt(cpu)?, options)
    }

    /// The same on the machine that a profile names.
    pub fn emulate(profile: &Profile, options: &LinkOptions) -> Result<Board> {
        let Some(machine) = &profile.qemu else {
            let name = &profile.name;
            return Err(Error::Input(format!(
                "--board {name} needs --port: where is its console?"
            )));
        };
        let qemu = Qemu::boot(machine, &image::bootable(profile)?)?;
        Board::connect(Link::new(Box::new(qemu), "QEMU", options.baud), EMULATED_PATIENCE, options)
    }

    fn connect(mut link: Link, patience: Duration, options: &LinkOptions) -> Result<Board> {
        if options.timeout.is_some_and(|limit| limit.is_zero() || limit > LONGEST_RUN_TIMEOUT) {
            return Err(Error::Input("the timeout must be above zero and at most an hour".into()));
        }
        let identity = greet_core(&mut link, options.core, options.patience.unwrap_or(patience))?;
        if identity.pmu.is_none() && identity.cortex_m.is_none() {
            return Err(link.error("this core has no standard PMU, or a hypervisor hides it"));
        }
        let CoreIdentity { mut limits, cores, simulated, .. } = identity;
        let mut advice = options.clone();
        if simulated {
            limits.batch_bytes = limits.batch_bytes.min(SIMULATED_BATCH_BYTES);
            // An emulator's sizes would give a pipeline wrong figures.
            if advice.runs == RunSizes::default() {
                advice = LinkOptions::for_profile(&Profile::load("gem5")?);
            }
        }
        let mut board = Board {
            link,
            description: TargetDescription { runs: advice.runs, ..features::describe(&identity) },
            limits,
            cores,
            timeout: options.timeout,
            patience: options.patience.or(advice.patience),
            clock: Clock::default(),
            window: Window::default(),
            self_test: Vec::new(),
        };
        let set = board.description.instruction_sets[0];
        let verdict = selftest::run(set, simulated, &mut |experiment, timeout| {
            let outcome = board.run_batch(&[experiment], timeout, !simulated)?.remove(0);
            board.self_test.push((experiment.clone(), outcome.clone()));
            Ok(outcome)
        })?;
        board.description.timing = verdict.map_err(|cause| board.link.error(cause))?;
        if board.is_silicon() {
            board.description.clock_mhz = board.clock.mhz();
            if identity.pmu.is_some_and(|pmu| pmu.counters > 0) {
                board.description.events.extend(features::unlisted_events(&board.description.cpu));
            }
        }
        Ok(board)
    }

    /// The first core of each kind, by number, with the kind's name.
    pub fn kinds_of_core(mut self) -> Result<Vec<(u16, String)>> {
        let patience = self.patience(Duration::ZERO);
        let identities =
            (0..self.cores).map(|core| greet_core(&mut self.link, Some(core), patience));
        Ok(features::kinds_of_core(&identities.collect::<Result<Vec<_>>>()?))
    }

    pub fn runs_our_image(&self) -> bool {
        self.link.build_id().is_some_and(|build| build == image::build_id())
    }

    fn is_silicon(&self) -> bool {
        self.description.timing == Timing::Pmu
    }

    /// The firmware gives a sign of life between runs, every half of the timeout.
    fn patience(&self, timeout: Duration) -> Duration {
        if self.is_emulated() {
            self.patience.unwrap_or(EMULATED_PATIENCE) + timeout * EMULATED_SLOWDOWN
        } else {
            self.patience.unwrap_or(PATIENCE) + timeout * 2
        }
    }

    fn is_emulated(&self) -> bool {
        self.description.timing == Timing::Instructions
    }

    /// Gives at least one outcome.
    fn run_batch(
        &mut self,
        experiments: &[&Experiment],
        timeout: Duration,
        measure_clock: bool,
    ) -> Result<Vec<Outcome>> {
        let timeout_us = timeout.as_nanos().div_ceil(1000) as u32;
        let header = BatchHeader { timeout_us, measure_clock };
        let events = &self.description.events;
        let patience = self.patience(timeout);
        let (reply, sent) = self.link.persist(|link| {
            let offered = &experiments[..experiments.len().min(self.window.jobs)];
            let (request, sent) = batch::encode(header, offered, events, self.limits)?;
            let reply = link.attempt(Kind::Batch, &request, Kind::Reports, patience)?;
            match reply {
                Some(_) => self.window.grow(),
                None => self.window.shrink_below(sent),
            }
            Ok(reply.map(|reply| (reply, sent)))
        })?;
        let (header, outcomes) = batch::decode(&reply, &experiments[..sent], events)
            .ok_or_else(|| self.link.error("the firmware's reply does not fit the request"))?;
        if let Some(warning) = header.clock_khz.and_then(|khz| self.clock.observe(khz))
            && self.is_silicon()
        {
            log::warn!("{warning}");
        }
        Ok(outcomes)
    }
}

fn greet_core(link: &mut Link, core: Option<u16>, patience: Duration) -> Result<CoreIdentity> {
    link.core = core;
    let identity = link.greet(patience)?;
    match core {
        Some(core) if core >= identity.cores => Err(Error::Input(format!(
            "--core {core}: the board's cores are 0 to {}",
            identity.cores.saturating_sub(1)
        ))),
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
            Timing::Pmu => RUN_TIMEOUT,
            Timing::Instructions => EMULATED_RUN_TIMEOUT,
            Timing::Model => SIMULATED_RUN_TIMEOUT,
        };
        self.run_batch(experiments, self.timeout.unwrap_or(usual), self.is_silicon())
    }

    fn traffic(&self) -> Traffic {
        self.link.traffic()
    }
}
