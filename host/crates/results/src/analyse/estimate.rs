//! Splitting a chain of several instructions, of which only the sum can be timed.
//!
//! A helper gets the same part in every chain that has it, so all the timed cycles add up.

use types::result::Estimate;
use types::working::Given;

use super::term::{Term, Worksheet};

/// No result arrives sooner, unless the chain is too quick for each link to take this long.
const LEAST_CYCLES: f64 = 1.0;

/// A helper's likeliest part of a chain, between the least and the most.
#[derive(Clone)]
pub struct Portion {
    pub cycles: Term,
    pub low: Term,
    pub high: Term,
}

/// One direction, taken to be `cycles`, of a round trip that leaves the other a cycle at least.
pub fn part_of(trip: Term, cycles: Term) -> Portion {
    let low = Term::from(LEAST_CYCLES).at_most(trip.clone() / 2.0);
    let high = trip - &low;
    Portion { cycles: cycles.at_least(&low).at_most(&high), low, high }
}

/// The larger or smaller half of a round trip, which differ if its cycles are odd.
pub fn half_of(trip: Term, is_larger: bool) -> Portion {
    let larger = (trip.clone().round() / 2.0).ceil();
    part_of(trip.clone(), if is_larger { larger } else { trip - larger })
}

/// A helper that adds `cycles` to a like chain. What follows it there may be slow to take its result.
pub fn adding(cycles: Term) -> Portion {
    let cycles = cycles.at_least(0.0);
    Portion { low: Term::from(LEAST_CYCLES).at_most(&cycles), high: cycles.clone(), cycles }
}

/// What is left of `chain` for the form, which shares it equally with the `untimed` helpers.
/// A chain that something else may have held back gives no lower limit.
pub fn remainder(
    sheet: &mut Worksheet,
    chain: &Term,
    helpers: &[Portion],
    untimed: usize,
    is_held: bool,
) -> Estimate {
    let without = |part: fn(&Portion) -> &Term| {
        helpers.iter().map(part).fold(chain.clone(), |rest, part| rest - part).at_least(0.0)
    };
    let likeliest = without(|helper| &helper.cycles) / (1 + untimed) as f64;
    let own = Term::from(likeliest.value);
    let cycles = sheet.give("The form's own part, most likely", Given::Estimate, likeliest);
    let least = Term::from(LEAST_CYCLES).at_most(own.clone().round());
    let low = match (is_held, untimed) {
        (true, _) => Term::from(0.0),
        (false, 0) => without(|helper| &helper.high).at_least(least),
        (false, _) => least,
    };
    let least_is = if is_held {
        "At least, since something else may have set the pace"
    } else {
        "At least, with the helpers as slow as they can be"
    };
    let high = (0..untimed).fold(without(|helper| &helper.low), |rest, _| rest - LEAST_CYCLES);
    Estimate {
        cycles,
        low: sheet.give(least_is, Given::Low, low.at_most(&own)),
        high: sheet.give(
            if helpers.len() + untimed == 0 {
                "At most"
            } else {
                "At most, with the helpers as quick as they can be"
            },
            Given::High,
            high.at_least(&own),
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::{Estimate, Portion, Worksheet};

    fn remainder(chain: f64, helpers: &[Portion], untimed: usize, is_held: bool) -> Estimate {
        super::remainder(&mut Worksheet::default(), &chain.into(), helpers, untimed, is_held)
    }

    fn half_of(trip: f64, is_larger: bool) -> Portion {
        super::half_of(trip.into(), is_larger)
    }

    fn parts(estimate: Estimate) -> [f64; 3] {
        [estimate.low, estimate.cycles, estimate.high]
    }

    #[test]
    fn a_round_trip_of_two_is_one_and_one() {
        assert_eq!(parts(remainder(2.0, &[half_of(2.0, true)], 0, false)), [1.0; 3]);
    }

    #[test]
    fn a_longer_chain_keeps_what_it_has_over_the_helpers_own() {
        assert_eq!(parts(remainder(8.0, &[half_of(5.0, false)], 0, false)), [4.0, 6.0, 7.0]);
        assert_eq!(parts(remainder(8.0, &[half_of(5.0, false)], 0, true)), [0.0, 6.0, 7.0]);
        assert_eq!(
            parts(remainder(9.0, &[half_of(6.0, false), super::adding(3.0.into())], 0, false)),
            [1.0, 3.0, 7.0]
        );
        assert_eq!(parts(remainder(10.0, &[], 1, false)), [1.0, 5.0, 9.0]);
    }

    #[test]
    fn the_range_holds_the_truth_and_the_two_directions_add_up() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..500 {
            let [form, there, back] = [(); 3].map(|()| f64::from(random.u8(1..30)));
            let found = remainder(form + there, &[half_of(there + back, random.bool())], 0, false);
            assert!(found.low <= form && form <= found.high, "{form} {there} {back}: {found:?}");
            assert!(found.low <= found.cycles && found.cycles <= found.high);
            let halves =
                [true, false].map(|is_larger| half_of(there + back, is_larger).cycles.value);
            assert_eq!(halves[0] + halves[1], there + back);
        }
    }
}
