//! Farms of boards that fail on cue.

use std::sync::{Arc, LazyLock, Mutex};

use types::experiment::Fill;
use types::timing::Timing;

use super::*;
use crate::board::{LinkOptions, Unchecked};

/// Says what goes wrong when a board is given these experiments, known by their `iterations`.
type Mishap = Arc<dyn Fn(&[u32]) -> Option<Error> + Send + Sync>;
type Journal = Arc<Mutex<Vec<Vec<u32>>>>;

#[derive(Clone)]
struct Fake {
    description: TargetDescription,
    mishap: Mishap,
    journal: Journal,
    /// Which a loss changes, unless only the line is at fault.
    boot: u64,
    is_reset_by_loss: bool,
    /// The most that the line carries.
    line_bytes: usize,
}

impl Target for Fake {
    fn description(&self) -> &TargetDescription {
        &self.description
    }

    fn run_some(&mut self, experiments: &[&Experiment]) -> Result<Vec<Outcome>> {
        let numbers: Vec<_> = experiments.iter().take(100).map(|it| it.iterations).collect();
        self.journal.lock().unwrap().push(numbers.clone());
        (self.mishap)(&numbers).map_or_else(|| Ok(numbers.into_iter().map(answer).collect()), Err)
    }

    fn traffic(&self) -> Traffic {
        Traffic::default()
    }
}

impl Member for Fake {
    fn boot(&self) -> [u8; 8] {
        self.boot.to_le_bytes()
    }

    fn passes_control(&mut self, bytes: usize) -> Result<bool> {
        if bytes > self.line_bytes { Err(hang()) } else { Ok(true) }
    }
}

fn answer(number: u32) -> Outcome {
    Outcome::Unmodelled(number.to_string())
}

fn fake(mishap: impl Fn(&[u32]) -> Option<Error> + Send + Sync + 'static) -> Fake {
    static REAL: LazyLock<TargetDescription> = LazyLock::new(|| {
        let board = Unchecked::on_qemu("cortex-a53", &LinkOptions::default()).unwrap();
        board.accept(Timing::Instructions, false).description().clone()
    });
    let description = REAL.clone();
    Fake {
        description,
        mishap: Arc::new(mishap),
        journal: Journal::default(),
        boot: fastrand::u64(..),
        is_reset_by_loss: true,
        line_bytes: usize::MAX,
    }
}

fn hang() -> Error {
    Error::Target("port: the board stopped answering".to_owned())
}

fn station(board: &Fake, revives: bool) -> Station {
    let mut again = board.clone();
    let revive = move || match revives {
        true => {
            again.boot ^= if again.is_reset_by_loss { fastrand::u64(1..) } else { 0 };
            Ok(Box::new(again.clone()) as Box<dyn Member>)
        }
        false => Err(Error::Target("port: it did not come back".to_owned())),
    };
    Station::new("port", Box::new(board.clone()), Box::new(revive))
}

fn run(farm: &mut Farm, count: u32) -> Result<Vec<Outcome>> {
    let experiments: Vec<_> =
        (0..count).map(|iterations| Experiment { iterations, ..Experiment::default() }).collect();
    farm.run_all(&experiments.iter().collect::<Vec<_>>())
}

fn answers(count: u32) -> Vec<Outcome> {
    (0..count).map(answer).collect()
}

#[test]
fn boards_share_the_work_in_whole_groups_and_do_each_experiment_once() {
    let boards = [fake(|_| None), fake(|_| None), fake(|_| None)];
    let mut farm = Farm::new(boards.iter().map(|it| station(it, false)).collect()).unwrap();
    assert_eq!(run(&mut farm, 2000), Ok(answers(2000)));
    let done = boards.map(|board| board.journal.lock().unwrap().concat());
    assert_eq!(done.concat().len(), 2000);
    for done in done {
        let leader = |number| number - number % GROUP as u32;
        assert!(!done.is_empty() && done.iter().all(|&number| done.contains(&leader(number))));
    }
}

#[test]
fn a_board_that_dies_hands_its_work_back_and_the_last_one_ends_the_run() {
    let (dead, sound) = (fake(|_| Some(hang())), fake(|_| None));
    let mut farm = Farm::new(vec![station(&dead, false), station(&sound, false)]).unwrap();
    assert_eq!(run(&mut farm, 900), Ok(answers(900)));
    assert_eq!(dead.journal.lock().unwrap().len(), 1);
    let mut farm = Farm::new(vec![station(&dead, false)]).unwrap();
    assert!(run(&mut farm, 9).unwrap_err().to_string().contains("did not come back"));
}

#[test]
fn only_the_experiment_that_hangs_the_board_is_blamed() {
    let board = fake(|numbers| numbers.contains(&130).then(hang));
    let mut expected = answers(600);
    expected[130] = Outcome::Hung("the board stopped answering".to_owned());
    assert_eq!(run(&mut Farm::new(vec![station(&board, true)]).unwrap(), 600), Ok(expected));
    let journal = board.journal.lock().unwrap();
    let tries = journal.iter().filter(|batch| batch.contains(&130)).map(Vec::len);
    assert_eq!(tries.collect::<Vec<_>>(), [100, 1, 1, 1]);
    assert!(journal.last().unwrap().len() > 1, "batches grow back");
}

#[test]
fn neither_three_accidents_nor_a_bad_line_blame_an_experiment() {
    for (error, times) in [(hang(), 3), (Error::Line("port: noise".to_owned()), 9)] {
        let left = Mutex::new(vec![error; times]);
        let board = fake(move |_| left.lock().unwrap().pop());
        assert_eq!(run(&mut Farm::new(vec![station(&board, true)]).unwrap(), 40), Ok(answers(40)));
    }
}

#[test]
fn nothing_is_blamed_unless_the_board_fell_and_the_line_carries_a_control() {
    let frail = || fake(|numbers| numbers.contains(&0).then(hang));
    let boards = [
        Fake { is_reset_by_loss: false, ..frail() },
        Fake { line_bytes: 330, ..frail() },
        Fake { line_bytes: 1200, ..frail() },
    ];
    for board in boards {
        let alone = run(&mut Farm::new(vec![station(&board, true)]).unwrap(), 1);
        assert_eq!(alone.unwrap_err().exit_code(), 3);
    }
}

#[test]
fn the_control_outweighs_an_experiment_that_is_mostly_data() {
    let board = Fake { line_bytes: 9000, ..fake(|_| Some(hang())) };
    let fill = |index: u32| Fill { offset: 8 * index, bytes: 8, word: u64::MAX };
    let heavy = Experiment { fills: (0..1024).map(fill).collect(), ..Experiment::default() };
    let mut farm = Farm::new(vec![station(&board, true)]).unwrap();
    assert_eq!(farm.run_all(&[&heavy]).unwrap_err().exit_code(), 3);
}

#[test]
fn a_form_whose_every_experiment_hangs_does_not_use_up_the_board() {
    let board = fake(|numbers| numbers.iter().any(|&number| number < 40).then(hang));
    let outcomes = run(&mut Farm::new(vec![station(&board, true)]).unwrap(), 50).unwrap();
    assert!(outcomes[..40].iter().all(|outcome| matches!(outcome, Outcome::Hung(_))));
    assert_eq!(outcomes[40..], answers(50)[40..]);
}

#[test]
fn a_board_that_is_reached_twice_is_refused_and_one_that_is_taken_is_left_alone() {
    let board = fake(|_| None);
    let refusal = Farm::new(vec![station(&board, false), station(&board, false)]).err().unwrap();
    assert!(refusal.to_string().contains("reach the same board"));

    let taken = fake(|_| Some(Error::Taken("port is in use".to_owned())));
    let mut farm = Farm::new(vec![station(&board, false), station(&taken, true)]).unwrap();
    assert_eq!(run(&mut farm, 900), Ok(answers(900)));
    assert_eq!(taken.journal.lock().unwrap().len(), 1);
}

#[test]
fn a_board_that_fails_whatever_it_is_given_is_given_up() {
    let mut farm = Farm::new(vec![station(&fake(|_| Some(hang())), true)]).unwrap();
    assert!(run(&mut farm, 500).unwrap_err().to_string().contains("times in a row"));
}

#[test]
fn bad_input_is_no_reason_to_restart_a_board() {
    let refusal = Error::Input("too large".to_owned());
    let expected = Err(refusal.clone());
    let board = fake(move |numbers| (numbers.len() == 5).then(|| refusal.clone()));
    let mut farm = Farm::new(vec![station(&board, false)]).unwrap();
    assert_eq!(run(&mut farm, 5), expected);
    assert_eq!(run(&mut farm, 3), Ok(answers(3)));
}

#[test]
fn boards_of_different_kinds_are_refused() {
    let (one, mut other) = (fake(|_| None), fake(|_| None));
    other.description.revidr = Some(0x80);
    let refusal = Farm::new(vec![station(&one, false), station(&other, false)]).err().unwrap();
    assert!(refusal.exit_code() == 2 && refusal.to_string().contains("REVIDR"), "{refusal}");
}
