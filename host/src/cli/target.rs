//! Options that choose a target and say how to run on it.

use std::time::Duration;

use clap::{Args, value_parser};
use measure::campaign::RunChoices;
use measure::destination::{Core, Named, Route};
use types::error::Result;
use types::events;

use super::choices::seconds;
use super::recovery::RecoveryArgs;

#[derive(Args)]
#[command(next_help_heading = "Target")]
pub struct TargetArgs {
    /// Firmware on a serial device, tcp://HOST:PORT or rfc2217://HOST:PORT; a Linux machine at
    /// ssh://[USER@]HOST or adb://[SERIAL]; or exec:COMMAND. Several of one kind share the work
    #[arg(long, value_name = "DEVICE")]
    port: Vec<String>,
    /// linux is this machine; qemu[:CPU] and qemu-linux[:CPU] count instructions on an emulator;
    /// sim:CPU gives LLVM's model of CPU; anything else is a profile from `boards`, or your own
    #[arg(long)]
    board: Option<String>,
    /// The serial line's speed [default: the profile's, or 115200]
    #[arg(long, value_parser = value_parser!(u32).range(1..))]
    baud: Option<u32>,
    /// The core to run on, from 0; `measure` and `probe` also take `all`, for one core of each kind
    /// [default: the core that booted; under Linux, one of the last kind]
    #[arg(long, value_name = "N|all", value_parser = core)]
    core: Option<Core>,

    /// How long one run of a snippet may take
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    #[command(flatten)]
    recovery: RecoveryArgs,
}

#[derive(Args)]
#[command(next_help_heading = "Runs")]
pub struct RunArgs {
    /// PMU events to count as well, by name or as 0xNN
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    events: Vec<String>,
    /// The SVE and streaming vector length [default: the core's longest, up to 512]
    #[arg(long, value_name = "BITS")]
    vl: Option<u16>,
    /// Timed runs of each length, of which the fastest counts [default: 5 on silicon, or 11 with no PMU]
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(1..))]
    repeats: Option<u8>,
    /// Times round the loop in each run [default: enough for the target]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=1 << 29))]
    iterations: Option<u32>,
}

fn core(text: &str) -> Result<Core, &'static str> {
    if text.eq_ignore_ascii_case("all") {
        return Ok(Core::EachKind);
    }
    text.parse().map(Core::Number).or(Err("expected a core's number, or all"))
}

impl TargetArgs {
    pub fn route(&self) -> Result<Route> {
        Ok(Route {
            ports: self.port.clone(),
            named: self.board.as_deref().map(Named::parse).transpose()?,
            baud: self.baud,
            core: self.core,
            timeout: self.timeout,
            recovery: self.recovery.recovery(),
        })
    }
}

impl RunArgs {
    pub fn choices(&self) -> Result<RunChoices> {
        Ok(RunChoices {
            events: self.events.iter().map(|name| events::parse(name)).collect::<Result<_>>()?,
            vector_bits: self.vl,
            repeats: self.repeats,
            iterations: self.iterations,
            again: false,
        })
    }
}
