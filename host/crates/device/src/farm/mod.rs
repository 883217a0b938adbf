//! One or more like boards as a single target, which outlasts the loss of any of them.
//!
//! Each board works through its share on a thread of its own, and goes on between calls. Outcomes
//! wait here until all before them have come.

mod station;

#[cfg(test)]
mod tests;

use std::collections::VecDeque;
use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

use types::description::TargetDescription;
use types::error::{Error, Result};
use types::experiment::Experiment;
use types::outcome::Outcome;
use types::suspects::Suspects;

use self::station::News;
pub use self::station::Station;
use crate::target::Member;
use crate::target::{GROUP, Target};
use crate::traffic::Traffic;

/// About one batch.
const LARGEST_SHARE: usize = 15 * GROUP;

pub struct Farm {
    description: TargetDescription,
    #[expect(clippy::vec_box, reason = "stations travel to their threads and back")]
    free: Vec<Box<Station>>,
    /// Free, working or being revived.
    stations: usize,
    /// What became of the last station to be given up.
    farewell: Option<Error>,
    slots: VecDeque<Slot>,
    /// The number of the first slot. No number is used twice, so late news finds none.
    first: usize,
    suspects: Suspects,
    traffic: Traffic,
    news: (Sender<News>, Receiver<News>),
}

struct Slot {
    experiment: Experiment,
    is_given_out: bool,
    outcome: Option<Result<Outcome>>,
}

impl Farm {
    /// `stations` must not be empty.
    pub fn new(stations: Vec<Station>) -> Result<Farm> {
        let description = stations[0].description().clone();
        if let Some(misfit) = stations.iter().find_map(|station| station.misfit(&description)) {
            return Err(Error::Input(misfit));
        }
        for (index, station) in stations.iter().enumerate() {
            if let Some(double) =
                stations[..index].iter().find_map(|other| station.double_of(other))
            {
                return Err(Error::Input(double));
            }
        }
        let mut free: Vec<_> = stations.into_iter().map(Box::new).collect();
        let traffic =
            free.iter_mut().map(|it| it.fresh_traffic()).fold(Traffic::default(), Traffic::plus);
        Ok(Farm {
            description,
            stations: free.len(),
            free,
            farewell: None,
            slots: VecDeque::new(),
            first: 0,
            suspects: Suspects::default(),
            traffic,
            news: mpsc::channel(),
        })
    }

    /// A board that `start` makes, and makes again whenever it is lost.
    pub fn of_one<T: Member + 'static>(
        name: &str,
        start: impl Fn() -> Result<T> + Send + 'static,
    ) -> Result<Farm> {
        let start = move || Ok(Box::new(start()?) as Box<dyn Member>);
        Farm::new(vec![Station::new(name, start()?, Box::new(start))])
    }

    /// Keeps the work under way if `experiments` begin with it, as they do within a campaign.
    fn take_on(&mut self, experiments: &[&Experiment]) {
        let known = self.slots.iter().map(|slot| &slot.experiment);
        if self.slots.is_empty() || !known.eq(experiments.iter().copied().take(self.slots.len())) {
            self.first = (self.first + self.slots.len()).next_multiple_of(GROUP);
            self.slots.clear();
        }
        self.slots.extend(experiments[self.slots.len()..].iter().map(|&experiment| Slot {
            experiment: experiment.clone(),
            is_given_out: false,
            outcome: None,
        }));
    }

    fn give_out(&mut self) {
        while let Some(start) = self.slots.iter().position(|slot| !slot.is_given_out) {
            let slot = &mut self.slots[start];
            if let Some(cause) = self.suspects.verdict(&slot.experiment) {
                (slot.is_given_out, slot.outcome) =
                    (true, Some(Ok(Outcome::Hung(cause.to_owned()))));
                continue;
            }
            let Some(station) = self.free.pop() else { break };
            if let Some((accusation, bytes)) = self.suspects.hearing(station.place) {
                self.spawn(move |farm| station.testify(accusation, bytes, farm));
                continue;
            }
            // Shares shrink towards the end, so that the boards finish together.
            let waiting = self.slots.iter().filter(|slot| !slot.is_given_out).count();
            let fair = waiting.div_ceil(self.stations).min(LARGEST_SHARE);
            let first = self.first + start;
            let most = (first + fair).next_multiple_of(GROUP) - first;
            let plain =
                self.slots.range(start..).take(most).take_while(|slot| {
                    !slot.is_given_out && !self.suspects.include(&slot.experiment)
                });
            let count = plain.count().max(1);
            let give = |slot: &mut Slot| {
                slot.is_given_out = true;
                slot.experiment.clone()
            };
            let share: Vec<_> = self.slots.range_mut(start..start + count).map(give).collect();
            self.spawn(move |farm| station.work(first, &share, farm));
        }
    }

    fn spawn(&self, work: impl FnOnce(&Sender<News>) + Send + 'static) {
        let farm = self.news.0.clone();
        thread::spawn(move || {
            let work = AssertUnwindSafe(|| work(&farm));
            panic::catch_unwind(work).or_else(|panic| farm.send(News::Panicked(panic))).ok()
        });
    }

    fn hear(&mut self, news: News) {
        match news {
            News::Ran { first, outcomes, traffic, free } => {
                self.traffic = self.traffic.plus(traffic);
                self.free.extend(free);
                let Some(start) = first.checked_sub(self.first) else { return };
                for (slot, outcome) in self.slots.range_mut(start..).zip(outcomes) {
                    self.suspects.clear(&slot.experiment);
                    slot.outcome = Some(Ok(outcome));
                }
            }
            News::Judged { accusation, is_upheld } => self.suspects.judge(accusation, is_upheld),
            News::Failed { first, count, error, accusation } => {
                accusation.into_iter().for_each(|it| self.suspects.accuse(it));
                if let Some(start) = first.checked_sub(self.first) {
                    self.take_back(start, count, error);
                }
            }
            News::Panicked(panic) => panic::resume_unwind(panic),
            News::Free(station) => self.free.push(station),
            News::Gone(error) => {
                self.stations -= 1;
                if self.stations > 0 {
                    log::warn!("{error}; going on without this board");
                }
                self.farewell = Some(error);
            }
        }
    }

    fn take_back(&mut self, start: usize, count: usize, error: Error) {
        if matches!(error, Error::Target(_)) {
            self.slots
                .range(start..start + count)
                .for_each(|slot| self.suspects.isolate(&slot.experiment));
        }
        let outcome = matches!(error, Error::Input(_)).then_some(Err(error));
        let undone = start + usize::from(outcome.is_some())..start + count;
        self.slots.range_mut(undone).for_each(|slot| slot.is_given_out = false);
        self.slots[start].outcome = outcome;
    }

    /// The outcomes that are ready, up to an error, which waits until it is the first.
    fn collect(&mut self) -> Result<Vec<Outcome>> {
        let mut outcomes = Vec::new();
        while let Some(slot) = self.slots.front_mut()
            && let Some(outcome) = slot.outcome.take_if(|it| it.is_ok() || outcomes.is_empty())
        {
            self.slots.pop_front();
            self.first += 1;
            outcomes.push(outcome?);
        }
        Ok(outcomes)
    }
}

impl Target for Farm {
    fn description(&self) -> &TargetDescription {
        &self.description
    }

    fn run_some(&mut self, experiments: &[&Experiment]) -> Result<Vec<Outcome>> {
        self.take_on(experiments);
        self.give_out();
        while self.slots.front().is_some_and(|slot| slot.outcome.is_none()) {
            if self.stations == 0 {
                return Err(self.farewell.clone().expect("the last station left one"));
            }
            let news = self.news.1.recv().expect("the farm holds a sender");
            let is_evidence = matches!(news, News::Failed { .. } | News::Judged { .. });
            self.hear(news);
            // The boards work on while the caller stores what has come.
            self.give_out();
            if is_evidence {
                break;
            }
        }
        self.collect()
    }

    fn traffic(&self) -> Traffic {
        self.traffic
    }

    fn suspects(&mut self) -> Option<&mut Suspects> {
        Some(&mut self.suspects)
    }
}
