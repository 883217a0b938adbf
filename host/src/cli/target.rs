//! Options that choose a target and say how to run on it.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use clap::{Args, value_parser};
use types::error::{Error, Result};
use types::events;
use types::experiment::InstructionSet;
use types::identity::Identity;

use super::recovery::{self, RecoveryArgs};
use crate::campaign::Bench;
use crate::flash::Starter;
use crate::plan::Sizing;
use crate::profile::Profile;
use crate::store::Store;
use crate::target::board::{Board, LinkOptions};
use crate::target::farm::Farm;
use crate::target::sim::Sim;
use crate::target::{Target, cortex_m};

#[derive(Clone, Args)]
#[command(next_help_heading = "Target")]
pub struct TargetArgs {
    /// Firmware that is already running: a serial device, tcp://HOST:PORT or rfc2217://HOST:PORT.
    /// Several boards of one kind share the work
    #[arg(long, value_name = "DEVICE")]
    pub port: Vec<String>,
    /// qemu[:CPU] counts instructions on an emulator; sim:CPU gives LLVM's model of CPU;
    /// anything else is a profile from `boards`, or the path of your own
    #[arg(long)]
    pub board: Option<String>,
    /// The serial line's speed [default: the profile's, or 115200]
    #[arg(long, value_parser = value_parser!(u32).range(1..))]
    baud: Option<u32>,
    /// The core to run on, from 0; `measure` also takes `all`, for one core of each kind
    /// [default: the core that booted]
    #[arg(long, value_name = "N|all", value_parser = core)]
    core: Option<Core>,
    /// The name of that core's kind, where `--core all` found several.
    #[arg(skip)]
    kind: Option<String>,
    /// How long one run of a snippet may take
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    #[command(flatten)]
    recovery: RecoveryArgs,
    /// The connection that [`TargetArgs::usual_set`] had to make, until it is wanted.
    #[arg(skip)]
    connected: Arc<Mutex<Option<Box<dyn Target>>>>,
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
    /// Timed runs of each length, of which the fastest counts [default: 5 on silicon]
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(1..))]
    repeats: Option<u8>,
    /// Times round the loop in each run [default: enough for the target]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=1 << 29))]
    iterations: Option<u32>,
}

#[derive(Clone, Copy, PartialEq)]
enum Core {
    Number(u16),
    EachKind,
}

fn core(text: &str) -> Result<Core, &'static str> {
    if text.eq_ignore_ascii_case("all") {
        return Ok(Core::EachKind);
    }
    text.parse().map(Core::Number).or(Err("expected a core's number, or all"))
}

pub fn seconds(text: &str) -> Result<Duration, String> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration
        .filter(|duration| !duration.is_zero())
        .ok_or("expected a number of seconds above 0".to_owned())
}

/// What `--board` names.
enum Named<'a> {
    Qemu { cpu: &'a str },
    Sim { cpu: &'a str },
    Profile(Box<Profile>),
}

impl TargetArgs {
    fn named(&self) -> Result<Option<Named<'_>>> {
        let Some(board) = self.board.as_deref() else { return Ok(None) };
        Ok(Some(match board.split_once(':').unwrap_or((board, "")) {
            ("qemu", "") => Named::Qemu { cpu: "max" },
            ("qemu", cpu) => match cortex_m::emulator(cpu) {
                Some(machine) => {
                    return Err(Error::Input(format!("QEMU runs a Cortex-M as --board {machine}")));
                }
                None => Named::Qemu { cpu },
            },
            ("sim", cpu) => Named::Sim { cpu },
            _ => Named::Profile(Profile::load(board)?.into()),
        }))
    }

    fn options(&self, named: Option<&Named>) -> LinkOptions {
        let advice = match named {
            Some(Named::Profile(profile)) => LinkOptions::for_profile(profile),
            _ => LinkOptions::default(),
        };
        let core = if let Some(Core::Number(number)) = self.core { Some(number) } else { None };
        LinkOptions {
            baud: self.baud.unwrap_or(advice.baud),
            timeout: self.timeout,
            core,
            ..advice
        }
    }

    /// The instruction set to take where the user names none. A bare `--port` has to be asked, so
    /// `check` first refuses input that suits no answer.
    pub fn usual_set(
        &self,
        check: impl Fn(InstructionSet) -> Result<()>,
    ) -> Result<InstructionSet> {
        let is_cortex_m = match self.named()? {
            Some(Named::Sim { cpu }) => cortex_m::emulator(cpu).is_some(),
            Some(Named::Profile(profile)) => profile.cortex_m.is_some(),
            None if !self.port.is_empty() && self.core != Some(Core::EachKind) => {
                check(InstructionSet::A64)
                    .or_else(|error| check(InstructionSet::T32).or(Err(error)))?;
                let target = self.connect(InstructionSet::default())?;
                let is_cortex_m = target.description().conditions.is_some();
                *self.connected.lock().expect("only this thread takes it") = Some(target);
                is_cortex_m
            }
            Some(Named::Qemu { .. }) | None => false,
        };
        Ok(if is_cortex_m { InstructionSet::T32 } else { InstructionSet::A64 })
    }

    pub fn connect(&self, set: InstructionSet) -> Result<Box<dyn Target>> {
        if let Some(target) = self.connected.lock().expect("only this thread takes it").take() {
            return Ok(target);
        }
        if self.core == Some(Core::EachKind) {
            return Err(Error::Input("only `measure` takes --core all; give a number".to_owned()));
        }
        let options = self.link_options()?;
        Ok(match self.named()? {
            Some(Named::Sim { cpu }) if self.port.is_empty() => {
                Box::new(Sim::new(cpu, set, &options)?)
            }
            _ if self.port.is_empty() => {
                let target = self.clone();
                Box::new(Farm::of_one("QEMU", move || target.open())?)
            }
            _ => Box::new(recovery::farm(self.starters()?, &options)?),
        })
    }

    pub fn link_options(&self) -> Result<LinkOptions> {
        Ok(self.options(self.named()?.as_ref()))
    }

    pub fn profile(&self) -> Result<Option<Profile>> {
        match self.named()? {
            Some(Named::Sim { .. }) => Err(Error::Input(
                "--board sim: is a model of one core, so it takes no --port or --core".to_owned(),
            )),
            Some(Named::Profile(profile)) => Ok(Some(*profile)),
            _ => Ok(None),
        }
    }

    fn starters(&self) -> Result<Vec<Starter>> {
        self.recovery.starters(&self.port, self.link_options()?.baud, self.profile()?.as_ref())
    }

    /// The board, or the first of several.
    fn open(&self) -> Result<Board> {
        let options = self.link_options()?;
        match (self.starters()?.first(), self.profile()?, self.named()?) {
            (Some(starter), ..) => Board::open(starter.first_link()?, &options),
            (None, Some(profile), _) => Board::emulate(&profile, &options),
            (None, _, Some(Named::Qemu { cpu })) => Board::on_qemu(cpu, &options),
            (None, ..) => Err(Error::Input(
                "choose a target: --port DEVICE for a board, --board qemu[:CPU] for an emulator, \
                 or --board sim:CPU for LLVM's model of a core"
                    .to_owned(),
            )),
        }
    }

    /// These options, or under `--core all` a copy for one core of each kind.
    pub fn for_each_core(&self) -> Result<Vec<TargetArgs>> {
        if self.core != Some(Core::EachKind) {
            return Ok(vec![self.clone()]);
        }
        let kinds = self.open()?.kinds_of_core()?;
        let is_mixed = kinds.len() > 1;
        let chosen = kinds.into_iter().map(|(number, name)| TargetArgs {
            core: Some(Core::Number(number)),
            kind: is_mixed.then_some(name),
            ..self.clone()
        });
        Ok(chosen.collect())
    }

    /// Each kind of core has a campaign of its own: `soc.db` becomes `soc-cortex-a53.db`.
    fn campaign_file(&self, path: &Path) -> PathBuf {
        let Some(kind) = &self.kind else { return path.to_owned() };
        let mut name = path.file_stem().unwrap_or_default().to_owned();
        name.push(format!("-{kind}"));
        path.with_file_name(name).with_added_extension(path.extension().unwrap_or_default())
    }
}

impl RunArgs {
    pub fn events(&self) -> Result<Vec<u16>> {
        self.events.iter().map(|name| events::parse(name)).collect()
    }

    /// Connects, and opens the campaign in `file`, or one in memory.
    pub fn bench(
        &self,
        target: &TargetArgs,
        set: InstructionSet,
        file: Option<&Path>,
    ) -> Result<Bench> {
        let events = self.events()?;
        let file = file.map(|path| target.campaign_file(path));
        let target = target.connect(set)?;
        let identity = Identity::of(target.description(), set, self.vl)?;
        let mut sizing = Sizing::for_target(target.description());
        sizing.also_count(&events);
        sizing.repeats = self.repeats.or(sizing.repeats);
        sizing.iterations = self.iterations.or(sizing.iterations);
        let store = match file {
            Some(path) => Store::resume(&path, identity)?,
            None => Store::in_memory(identity)?,
        };
        Ok(Bench { target, store, sizing })
    }
}
