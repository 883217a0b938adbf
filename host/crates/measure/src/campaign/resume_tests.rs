//! Campaigns that are stopped and taken up again.

use codegen::isa;
use codegen::plan::Sizing;
use device::board::LinkOptions;
use device::farm::{Farm, Station};
use device::target::Member;
use device::target::Target;
use device::traffic::Traffic;
use types::description::TargetDescription;
use types::error::{Error, Result};
use types::experiment::Experiment;
use types::outcome::Outcome;

use super::{Bench, RunChoices};
use crate::connect;

/// A board that is lost whenever it is given an experiment of 20, 30 or 40 iterations.
struct Frail(TargetDescription, [u8; 8]);

impl Target for Frail {
    fn description(&self) -> &TargetDescription {
        &self.0
    }

    fn run_some(&mut self, experiments: &[&Experiment]) -> Result<Vec<Outcome>> {
        match experiments.iter().any(|it| [20, 30, 40].contains(&it.iterations)) {
            true => Err(Error::Target("port: the board stopped answering".to_owned())),
            false => Ok(vec![Outcome::Unmodelled(String::new()); experiments.len()]),
        }
    }

    fn traffic(&self) -> Traffic {
        Traffic::default()
    }
}

impl Member for Frail {
    fn boot(&self) -> [u8; 8] {
        self.1
    }

    fn passes_control(&mut self, _: usize) -> Result<bool> {
        Ok(true)
    }
}

#[test]
fn a_campaign_resumed_by_hand_gets_past_the_experiment_that_hangs_the_board() {
    let real = connect::on_qemu("cortex-a53", &LinkOptions::default()).unwrap();
    let program = isa::of(Default::default()).yardstick();
    let trials: Vec<_> =
        (0..50).map(|number| Sizing::for_silicon().trial_of(&program, 1, number)).collect();
    let folder = tempfile::tempdir().unwrap();
    let resume = || {
        let gone = || Err(Error::Target("port: it did not come back".to_owned()));
        let station = Station::new(
            "port",
            Box::new(Frail(real.description().clone(), fastrand::u64(..).to_le_bytes())),
            Box::new(gone),
        );
        let (farm, file) = (Box::new(Farm::new(vec![station])?), folder.path().join("campaign"));
        let mut bench = Bench::open(farm, Default::default(), &RunChoices::default(), Some(&file))?;
        bench.run(&trials.iter().collect::<Vec<_>>(), |_, _| Ok(()))?;
        bench.store.observation(trials[20].key)
    };
    // One fall for the batch and three for each; then each resume gives each verdict one more run.
    for falls in [10, 3] {
        assert!((0..falls).all(|_| resume().is_err()));
        assert!(matches!(resume().unwrap().outcome, Outcome::Hung(_)));
    }
}
