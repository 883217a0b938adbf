//! Where the work is to run, as the user named it, and the way to a target there.

use std::path::{Path, PathBuf};
use std::time::Duration;

use device::board::{Board, LinkOptions};
use device::cortex_m;
use device::farm::Farm;
use device::flash::{Recovery, Starter};
use device::port::Port;
use device::profile::Profile;
use device::target::Target;
use types::description::TargetDescription;
use types::error::{Error, Result};
use types::experiment::InstructionSet;

use crate::connect;
use crate::sim::Sim;

/// What `--board` names.
#[derive(Clone)]
pub enum Named {
    Qemu {
        cpu: String,
    },
    Sim {
        cpu: String,
    },
    /// The runner, on this machine or, given a CPU, on QEMU.
    Linux {
        emulated_cpu: Option<String>,
    },
    Profile(Box<Profile>),
}

impl Named {
    pub fn parse(board: &str) -> Result<Named> {
        Ok(match board.split_once(':').unwrap_or((board, "")) {
            ("qemu", "") => Named::Qemu { cpu: "max".to_owned() },
            ("qemu", cpu) => match cortex_m::emulator(cpu) {
                Some(machine) => {
                    return Err(Error::Input(format!("QEMU runs a Cortex-M as --board {machine}")));
                }
                None => Named::Qemu { cpu: cpu.to_owned() },
            },
            ("linux", "") => Named::Linux { emulated_cpu: None },
            ("qemu-linux", cpu) => Named::Linux {
                emulated_cpu: Some(if cpu.is_empty() { "max" } else { cpu }.to_owned()),
            },
            ("sim", cpu) => Named::Sim { cpu: cpu.to_owned() },
            _ => Named::Profile(Profile::load(board)?.into()),
        })
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Core {
    Number(u16),
    EachKind,
}

#[derive(Clone)]
pub struct Route {
    pub ports: Vec<String>,
    pub named: Option<Named>,
    pub baud: Option<u32>,
    pub core: Option<Core>,
    pub timeout: Option<Duration>,
    pub recovery: Recovery,
}

impl Route {
    pub fn link_options(&self) -> LinkOptions {
        let advice = match &self.named {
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

    pub fn profile(&self) -> Result<Option<&Profile>> {
        match &self.named {
            Some(Named::Sim { .. }) => Err(Error::Input(
                "--board sim: is a model of one core, so it takes no --port or --core".to_owned(),
            )),
            Some(Named::Profile(profile)) => Ok(Some(profile)),
            _ => Ok(None),
        }
    }

    /// The way to the runner, if it is `--board` that starts one.
    pub fn own_port(&self) -> Option<Port> {
        match &self.named {
            Some(Named::Linux { emulated_cpu }) if self.ports.is_empty() => {
                Some(Port::own_linux(emulated_cpu.as_deref(), self.link_options().baud))
            }
            _ => None,
        }
    }

    pub fn connect(&self, set: InstructionSet) -> Result<Box<dyn Target>> {
        if self.core == Some(Core::EachKind) {
            return Err(Error::Input(
                "only `measure` and `probe` take --core all; give a number".to_owned(),
            ));
        }
        Ok(match &self.named {
            Some(Named::Sim { cpu }) if self.ports.is_empty() => {
                Box::new(Sim::new(cpu, set, &self.link_options())?)
            }
            _ if self.ports.is_empty() => {
                let route = self.clone();
                let name = self.own_port().map_or("QEMU".to_owned(), |port| port.name);
                Box::new(Farm::of_one(&name, move || route.first_board())?)
            }
            _ => Box::new(connect::farm(self.starters()?, &self.link_options())?),
        })
    }

    fn starters(&self) -> Result<Vec<Starter>> {
        self.recovery.starters(&self.ports, self.link_options().baud, self.profile()?)
    }

    fn first_board(&self) -> Result<Board> {
        let options = self.link_options();
        if let Some(port) = self.own_port() {
            return connect::open(port.open()?, &options);
        }
        match (self.starters()?.first(), &self.named) {
            (Some(starter), _) => connect::open(starter.first_link()?, &options),
            (None, Some(Named::Profile(profile))) => connect::emulate(profile, &options),
            (None, Some(Named::Qemu { cpu })) => connect::on_qemu(cpu, &options),
            (None, _) => Err(Error::Input(
                "choose a target: --board linux for this machine, --port DEVICE or ssh://HOST for another, \
                 --board qemu[:CPU] for an emulator, or --board sim:CPU for LLVM's model of a core"
                    .to_owned(),
            )),
        }
    }
}

/// One core to run on, which is connected no sooner than it has to be, and only once.
pub struct Destination {
    route: Route,
    /// The name of the core's kind, where `--core all` found several.
    kind: Option<String>,
    connected: Option<Box<dyn Target>>,
}

impl Destination {
    pub fn new(route: Route) -> Destination {
        Destination { route, kind: None, connected: None }
    }

    /// The instruction set to take where the user names none. A bare `--port` has to be asked, so
    /// `check` first refuses input that suits no answer.
    pub fn usual_set(
        &mut self,
        check: impl Fn(InstructionSet) -> Result<()>,
    ) -> Result<InstructionSet> {
        let route = &self.route;
        let is_cortex_m = match &route.named {
            Some(Named::Sim { cpu }) => cortex_m::emulator(cpu).is_some(),
            Some(Named::Profile(profile)) => profile.cortex_m.is_some(),
            None if !route.ports.is_empty() && route.core != Some(Core::EachKind) => {
                check(InstructionSet::A64)
                    .or_else(|error| check(InstructionSet::T32).or(Err(error)))?;
                let target = self.connected.insert(route.connect(InstructionSet::default())?);
                return Ok(target.description().instruction_sets[0]);
            }
            Some(Named::Qemu { .. } | Named::Linux { .. }) | None => false,
        };
        Ok(if is_cortex_m { InstructionSet::T32 } else { InstructionSet::A64 })
    }

    pub fn connect(self, set: InstructionSet) -> Result<Box<dyn Target>> {
        let target = self.connected.map_or_else(|| self.route.connect(set), Ok)?;
        let TargetDescription { cpu, other_kinds, .. } = target.description();
        if self.route.core.is_none() && !other_kinds.is_empty() {
            log::warn!(
                "this is the chip's {cpu}; left out: {}. `measure --core all` takes each kind",
                other_kinds.join(", ")
            );
        }
        Ok(target)
    }

    /// Itself, or under `--core all` one for a core of each kind.
    pub fn for_each_core(self) -> Result<Vec<Destination>> {
        if self.route.core != Some(Core::EachKind) {
            return Ok(vec![self]);
        }
        let kinds = self.route.first_board()?.kinds_of_core()?;
        let is_mixed = kinds.len() > 1;
        let chosen = kinds.into_iter().map(|(number, name)| Destination {
            route: Route { core: Some(Core::Number(number)), ..self.route.clone() },
            kind: is_mixed.then_some(name),
            connected: None,
        });
        Ok(chosen.collect())
    }

    /// Each kind of core has a campaign of its own: `soc.db` becomes `soc-cortex-a53.db`.
    pub fn campaign_file(&self, path: &Path) -> PathBuf {
        let Some(kind) = &self.kind else { return path.to_owned() };
        let mut name = path.file_stem().unwrap_or_default().to_owned();
        name.push(format!("-{kind}"));
        path.with_file_name(name).with_added_extension(path.extension().unwrap_or_default())
    }
}
