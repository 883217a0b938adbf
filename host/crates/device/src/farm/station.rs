//! One board of a farm, and the way to get it back.

use std::any::Any;
use std::sync::mpsc::Sender;

use types::description::TargetDescription;
use types::error::{Error, Result};
use types::experiment::Experiment;
use types::identity::Identity;
use types::key::Key;
use types::outcome::Outcome;
use types::suspects::Accusation;

use crate::target::Member;
use crate::traffic::Traffic;

/// Past this, the fault is taken to be the board's, whatever it is given.
const MOST_LOSSES_IN_A_ROW: usize = 24;
/// The same for losses that were proved to be an experiment's doing: enough for all of a form's.
const MOST_FALLS_IN_A_ROW: usize = 200;

pub type Revive = Box<dyn FnMut() -> Result<Box<dyn Member>> + Send>;

pub struct Station {
    name: String,
    /// Stands for the name in a campaign, which may be published.
    pub(super) place: Key,
    board: Box<dyn Member>,
    revive: Revive,
    /// Since it last gave an outcome, and how many of those an experiment was found to have caused.
    losses: usize,
    falls: usize,
    /// How much of the board's traffic the farm has been told of.
    told: Traffic,
}

/// What a station's thread tells the farm. `first` numbers the experiment that it is about.
pub enum News {
    Ran {
        first: usize,
        outcomes: Vec<Outcome>,
        traffic: Traffic,
        free: Option<Box<Station>>,
    },
    /// `count` experiments come back undone.
    Failed {
        first: usize,
        count: usize,
        error: Error,
        accusation: Option<Accusation>,
    },
    Judged {
        accusation: Accusation,
        is_upheld: bool,
    },
    Free(Box<Station>),
    Gone(Error),
    Panicked(Box<dyn Any + Send>),
}

impl Station {
    pub fn new(name: &str, board: Box<dyn Member>, revive: Revive) -> Station {
        let name = name.to_owned();
        Station {
            place: Key::of(&name),
            name,
            board,
            revive,
            losses: 0,
            falls: 0,
            told: Traffic::default(),
        }
    }

    pub fn description(&self) -> &TargetDescription {
        self.board.description()
    }

    /// Why this board's figures may not join those of one so described.
    pub fn misfit(&self, description: &TargetDescription) -> Option<String> {
        Some(format!(
            "{} is another kind of board: {}",
            self.name,
            difference(self.description(), description)?
        ))
    }

    /// Why the two may not be in one farm, if they are one board.
    pub fn double_of(&self, other: &Station) -> Option<String> {
        (self.board.boot() == other.board.boot())
            .then(|| format!("{} and {} reach the same board", other.name, self.name))
    }

    pub fn fresh_traffic(&mut self) -> Traffic {
        let told = std::mem::replace(&mut self.told, self.board.traffic());
        self.told.since(told)
    }

    /// Runs its share. If the board is lost, the rest goes back before the wait for it begins.
    pub fn work(mut self: Box<Self>, mut first: usize, share: &[Experiment], farm: &Sender<News>) {
        // Nobody hears this once the command has failed for another reason.
        let tell = |news| drop(farm.send(news));
        let mut rest: Vec<_> = share.iter().collect();
        let error = loop {
            let outcomes = match self.board.run_some(&rest) {
                Ok(outcomes) => outcomes,
                Err(error) => break error,
            };
            (self.losses, self.falls) = (0, 0);
            let (count, traffic) = (outcomes.len(), self.fresh_traffic());
            if count == rest.len() {
                return tell(News::Ran { first, outcomes, traffic, free: Some(self) });
            }
            tell(News::Ran { first, outcomes, traffic, free: None });
            rest.drain(..count);
            first += count;
        };
        let accusation = match (&error, &rest[..]) {
            (Error::Target(loss), [alone]) => Some(Accusation {
                place: self.place,
                boot: self.board.boot(),
                experiment: Key::of(alone),
                bytes: postcard::to_stdvec(alone).expect("a vector grows").len(),
                // What follows the port's name, which a campaign has no use for.
                cause: loss.split_once(": ").map_or(&**loss, |(_, cause)| cause).to_owned(),
            }),
            _ => None,
        };
        tell(News::Failed { first, count: rest.len(), error: error.clone(), accusation });
        tell(self.after(error));
    }

    /// Finds out whether it was the board that fell, and not its line.
    pub fn testify(
        mut self: Box<Self>,
        accusation: Accusation,
        control_bytes: usize,
        farm: &Sender<News>,
    ) {
        let has_fallen = self.board.boot() != accusation.boot;
        let control = if has_fallen { self.board.passes_control(control_bytes) } else { Ok(false) };
        let is_upheld = control == Ok(true);
        self.falls += usize::from(is_upheld);
        let _ = farm.send(News::Judged { accusation, is_upheld });
        let _ = farm.send(match control {
            Ok(_) => News::Free(self),
            Err(error) => self.after(error),
        });
    }

    fn after(self: Box<Self>, error: Error) -> News {
        match error {
            Error::Input(_) => News::Free(self),
            Error::Taken(_) => News::Gone(error),
            Error::Target(_) | Error::Line(_) => {
                self.recover(&error).map_or_else(News::Gone, News::Free)
            }
        }
    }

    fn recover(self, loss: &Error) -> Result<Box<Station>> {
        let Station { name, board, mut revive, losses, falls, .. } = self;
        if losses >= MOST_LOSSES_IN_A_ROW + falls.min(MOST_FALLS_IN_A_ROW) {
            return Err(Error::Target(format!("{loss}, {losses} times in a row")));
        }
        log::warn!("{loss}; trying to get it back");
        let description = board.description().clone();
        // The line must close before it can open again.
        drop(board);
        let mut station = Station::new(&name, revive()?, revive);
        (station.losses, station.falls) = (losses + 1, falls);
        if let Some(misfit) = station.misfit(&description) {
            return Err(Error::Target(misfit));
        }
        log::warn!("{name}: the board is back");
        Ok(Box::new(station))
    }
}

fn difference(own: &TargetDescription, other: &TargetDescription) -> Option<String> {
    let identity = |description| Identity::of(description, Default::default(), None).ok();
    let abilities =
        |it: &TargetDescription| (it.features.clone(), it.events.clone(), it.code_bytes);
    identity(own)?.mismatch(&identity(other)?).or_else(|| {
        (abilities(own) != abilities(other)).then(|| "its features or PMU events differ".to_owned())
    })
}
