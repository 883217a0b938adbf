//! Connecting to the firmware. What it counts is not believed until a self-test has judged it.

use std::ffi::OsString;
use std::num::NonZeroU32;
use std::time::Duration;

use shared::handshake::CoreIdentity;
use shared::linux::Counting;
use types::description::{RunSizes, TargetDescription};
use types::error::{Error, Result};
use types::experiment::{Experiment, InstructionSet};
use types::outcome::Outcome;
use types::timing::Timing;

use super::clock::Clock;
use super::options::LinkOptions;
use super::session::{Board, EMULATED_PATIENCE, PATIENCE, greet_core};
use super::window::Window;
use crate::link::Link;
use crate::profile::Profile;
use crate::qemu;
use crate::{cores, features, image};

/// gem5's console holds 16 KiB.
const SIMULATED_BATCH_BYTES: u32 = 12 << 10;

const LONGEST_RUN_TIMEOUT: Duration = Duration::from_secs(3600);

pub struct Unchecked {
    board: Board,
    /// The firmware was built for a simulator, which is too slow for long loops.
    pub is_simulated: bool,
    has_unlisted_events: bool,
}

impl Unchecked {
    /// Connects to firmware that has booted at the far end of a port.
    pub fn open(link: Link, options: &LinkOptions) -> Result<Unchecked> {
        Unchecked::connect(link, PATIENCE, options)
    }

    /// Boots the firmware on QEMU's `virt` machine, which ends when the board is dropped.
    pub fn on_qemu(cpu: &str, options: &LinkOptions) -> Result<Unchecked> {
        Unchecked::emulate(&qemu::virt(cpu)?, options)
    }

    /// The same on the machine that a profile names.
    pub fn emulate(profile: &Profile, options: &LinkOptions) -> Result<Unchecked> {
        Unchecked::emulate_with(profile, options, &[])
    }

    pub(crate) fn emulate_with(
        profile: &Profile,
        options: &LinkOptions,
        for_qemu: &[OsString],
    ) -> Result<Unchecked> {
        let Some(machine) = &profile.qemu else {
            let name = &profile.name;
            return Err(Error::Input(format!(
                "--board {name} needs --port: where is its console?"
            )));
        };
        let qemu = qemu::boot(machine, &image::bootable(profile)?, for_qemu)?;
        Unchecked::connect(
            Link::new(Box::new(qemu), "QEMU", options.baud),
            EMULATED_PATIENCE,
            options,
        )
    }

    pub(super) fn connect(
        mut link: Link,
        patience: Duration,
        options: &LinkOptions,
    ) -> Result<Unchecked> {
        if options.timeout.is_some_and(|limit| limit.is_zero() || limit > LONGEST_RUN_TIMEOUT) {
            return Err(Error::Input("the timeout must be above zero and at most an hour".into()));
        }
        let identity = greet_core(&mut link, options.core, options.patience.unwrap_or(patience))?;
        if identity.pmu.is_none() && identity.cortex_m.is_none() && identity.linux.is_none() {
            return Err(link.error("this core has no standard PMU, or a hypervisor hides it"));
        }
        let CoreIdentity { mut limits, simulated, .. } = identity;
        let counting = identity.linux.as_ref().map(|hosting| hosting.counting);
        let cores = match &identity.linux {
            Some(hosting) => hosting.kinds.iter().map(|&(core, _)| core).collect(),
            None => (0..identity.cores).collect(),
        };
        let mut advice = options.clone();
        if simulated {
            limits.batch_bytes = limits.batch_bytes.min(SIMULATED_BATCH_BYTES);
            // An emulator's sizes would give a pipeline wrong figures.
            if advice.runs == RunSizes::default() {
                advice = LinkOptions::for_profile(&Profile::load("gem5")?);
            }
        }
        let board = Board {
            link,
            description: TargetDescription {
                runs: advice.runs,
                other_kinds: cores::other_kinds(&identity),
                ..features::describe(&identity)
            },
            limits,
            is_simulated: simulated,
            cores,
            counting,
            timeout: options.timeout,
            patience: options.patience.or(advice.patience),
            clock: Clock::default(),
            window: Window::default(),
            self_test: Vec::new(),
        };
        let has_unlisted_events = identity.pmu.is_some_and(|pmu| pmu.counters > 0)
            && counting.is_none_or(|it| it == Counting::Pmu { has_unlisted_events: true });
        Ok(Unchecked { board, is_simulated: simulated, has_unlisted_events })
    }

    /// The first that the core runs.
    pub fn instruction_set(&self) -> InstructionSet {
        self.board.description.instruction_sets[0]
    }

    pub fn is_under_linux(&self) -> bool {
        self.board.counting.is_some()
    }

    /// Whether cycles are worked out from a timer.
    pub fn is_timed(&self) -> bool {
        matches!(self.board.counting, Some(Counting::Absent | Counting::Forbidden { .. }))
    }

    /// Runs one experiment of the self-test.
    pub fn run(&mut self, experiment: &Experiment, timeout: Duration) -> Result<Outcome> {
        let outcome = self.board.run_batch(&[experiment], timeout, !self.is_simulated)?.remove(0);
        self.board.self_test.push((experiment.clone(), outcome.clone()));
        Ok(outcome)
    }

    /// The error for a self-test that failed.
    pub fn refuse(&self, cause: &str) -> Error {
        self.board.link.error(cause)
    }

    /// Raises the iterations that the profile fixes, if it does.
    pub fn loop_at_least(&mut self, iterations: u32) {
        let fixed = &mut self.board.description.runs.iterations;
        *fixed = fixed.and_then(|own| NonZeroU32::new(own.get().max(iterations)));
    }

    /// `timing` is what the self-test found the counts to be.
    pub fn accept(self, timing: Timing, is_throttled: bool) -> Board {
        let is_timed = self.is_timed();
        let mut board = self.board;
        board.description.timing = if is_timed { Timing::Timer } else { timing };
        board.description.is_emulated = is_timed && timing != Timing::Pmu;
        board.description.is_throttled = is_throttled;
        if board.description.is_hardware() {
            board.description.clock_mhz = board.clock.mhz();
            if self.has_unlisted_events {
                board.description.events.extend(cores::unlisted_events(&board.description.cpu));
            }
        }
        board
    }
}
