//! Options for boards that nobody is watching, and the farm that they make of some ports.

use std::thread;
use std::time::Duration;

use clap::Args;
use types::error::{Error, Result};

use super::target::seconds;
use crate::flash::Starter;
use crate::image;
use crate::link::Port;
use crate::profile::Profile;
use crate::target::Target;
use crate::target::board::{Board, LinkOptions};
use crate::target::farm::{Farm, Station};

#[derive(Clone, Args)]
#[command(next_help_heading = "Recovery")]
pub struct RecoveryArgs {
    /// A shell command that switches the board at $BAREBENCH_PORT off and on; or one for each --port
    #[arg(long, value_name = "COMMAND", requires = "port")]
    power_cycle: Vec<String>,
    /// How long a board may take to boot [default: 120 after a power cycle, else 15]
    #[arg(long, value_name = "SECONDS", value_parser = seconds, requires = "port")]
    boot_timeout: Option<Duration>,
    /// What to type to stop a U-Boot that ignores Ctrl-C
    #[arg(long, value_name = "TEXT", requires = "port")]
    stop_string: Option<String>,
}

impl RecoveryArgs {
    /// Claims every port before any board is touched.
    pub fn starters(
        &self,
        ports: &[String],
        baud: u32,
        profile: Option<&Profile>,
    ) -> Result<Vec<Starter>> {
        if self.power_cycle.len() > 1 && self.power_cycle.len() != ports.len() {
            return Err(Error::Input("give one --power-cycle, or one for each --port".to_owned()));
        }
        let image = profile.map_or_else(|| Ok(image::arm64().to_vec()), image::arm64_for)?;
        let starter = |(index, port): (usize, &String)| {
            if ports[..index].contains(port) {
                return Err(Error::Input(format!("--port {port} is given twice")));
            }
            Ok(Starter {
                port: Port::claim(port, baud)?,
                image: image.clone(),
                power_cycle: self.power_cycle.get(index).or(self.power_cycle.first()).cloned(),
                boot_timeout: self.boot_timeout,
                stop_string: self.stop_string.clone().unwrap_or_default(),
            })
        };
        ports.iter().enumerate().map(starter).collect()
    }
}

/// Connects to all the boards at once, and goes on with those that answer.
pub fn farm(starters: Vec<Starter>, options: &LinkOptions) -> Result<Farm> {
    let connected: Vec<_> = thread::scope(|scope| {
        let connect = |starter| scope.spawn(move || station(starter, options.clone()));
        let threads: Vec<_> = starters.into_iter().map(connect).collect();
        threads.into_iter().map(|thread| thread.join().expect("it does not panic")).collect()
    });
    let is_any_up = connected.iter().any(Result::is_ok);
    let mut stations = Vec::new();
    for station in connected {
        match station {
            Ok(station) => stations.push(station),
            Err(error) if !is_any_up || matches!(error, Error::Input(_)) => return Err(error),
            Err(error) => log::warn!("{error}; going on without this board"),
        }
    }
    Farm::new(stations)
}

fn station(starter: Starter, options: LinkOptions) -> Result<Station> {
    let (name, board) = (starter.port.name.clone(), Board::open(starter.first_link()?, &options)?);
    let ran_our_image = board.runs_our_image();
    let revive = move || {
        let (mut link, _) = starter.start(&mut |_| ())?;
        // A reset brings back whatever older firmware the card holds.
        if ran_our_image && link.build_id().is_some_and(|build| build != image::build_id()) {
            starter.replace(&mut link, &mut |_| ())?;
        }
        Ok(Box::new(Board::open(link, &options)?) as Box<dyn Target>)
    };
    Ok(Station::new(&name, Box::new(board), Box::new(revive)))
}
