//! A form's figures in the whole cycles that compilers count.

use std::cmp::{Ordering, Reverse};

use types::recipe::MEMORY;
use types::result::{Figures, Kind, Latency, whole};

/// When one of a form's results is ready.
pub struct Output<'a> {
    pub cycles: u32,
    pub kind: Kind,
    pub slowest: &'a Latency,
    /// The paths to it that have the most trustworthy figures, `slowest` among them.
    paths: Vec<&'a Latency>,
    /// Only its own old value has such a path, and another input may take longer.
    pub is_understated: bool,
}

impl<'a> Output<'a> {
    /// The inputs that take fewer cycles to reach it, and how many.
    pub fn sooner_paths(&self) -> impl Iterator<Item = (&'a str, u32)> {
        let all =
            self.paths.iter().filter_map(|path| Some((path.from.as_str(), whole(path.cycles?))));
        // Round trips differ by their helpers too.
        all.filter(|&(_, cycles)| cycles < self.cycles && self.kind != Kind::RoundTrip)
    }

    pub fn is_vague_flag(&self) -> bool {
        // Implicit registers are named in capitals, as `NZCV` is.
        self.kind == Kind::RoundTrip && !self.slowest.to.contains(char::is_lowercase)
    }
}

/// A bound that has a helper in it may be far too high, so it must not outvote a plain chain.
fn doubt(path: &Latency) -> u8 {
    match (path.kind, &path.helper) {
        (Some(Kind::RoundTrip), _) => 2,
        (Some(Kind::UpperBound), Some(_)) => 1,
        _ => 0,
    }
}

/// `None` if no path to the operand `name` has a figure.
pub fn output<'a>(figures: &'a Figures, name: &str) -> Option<Output<'a>> {
    let known = figures.latency.iter().filter(|path| path.to == name && path.cycles.is_some());
    let least_doubt = known.clone().map(doubt).min()?;
    let rank = |path: &&Latency| (Reverse(path.cycles.map(whole)), path.kind != Some(Kind::Exact));
    let (paths, others): (Vec<_>, Vec<_>) = known.partition(|path| doubt(path) == least_doubt);
    let slowest = paths.iter().copied().min_by_key(rank)?;
    // A governing predicate is ready long before the data, in all but rare code.
    let is_longer = |path: &&Latency| path.cycles > slowest.cycles && path.from != "Pg";
    let is_understated = paths.iter().all(|path| path.from == name) && others.iter().any(is_longer);
    Some(Output {
        cycles: whole(slowest.cycles?),
        kind: slowest.kind?,
        slowest,
        paths,
        is_understated,
    })
}

/// The result that comes last. Flags that only a round trip has timed, mostly the helper's time,
/// count only if there is no other.
pub fn longest(figures: &Figures) -> Option<Output<'_>> {
    let registers = figures.latency.iter().filter(|path| path.to != MEMORY);
    let outputs = registers.filter_map(|path| output(figures, &path.to));
    outputs.min_by_key(|output| (output.is_vague_flag(), Reverse(output.cycles), output.kind as u8))
}

/// What to say beside the latency of `timed` and the throughput of `paced`, if not exact.
pub fn caveats(timed: &Figures, paced: &Figures) -> impl Iterator<Item = &'static str> {
    let latency = longest(timed).and_then(|output| match output.kind {
        _ if output.is_understated => {
            Some("The latency is from the result's old value. Other inputs may take longer.")
        }
        Kind::UpperBound => Some("The latency is an upper bound."),
        Kind::RoundTrip => Some("The latency is a round trip, with a helper's time in it."),
        Kind::Exact => None,
    });
    let throughput = match paced.throughput_kind {
        Some(Kind::Exact) => None,
        Some(_) => Some("The inverse throughput is an upper bound."),
        None => Some("The throughput was not measured."),
    };
    latency.into_iter().chain(throughput)
}

/// An inverse throughput as a fraction: `units` instructions in `cycles`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Rate {
    pub cycles: u32,
    pub units: u32,
}

impl Rate {
    /// More units than this are taken to be pipelined, which keeps GCC's automata small.
    const MOST_HELD_UNITS: u32 = 4;
    const MOST_UNITS: u32 = 10;
    const CLOSE_ENOUGH: f64 = 0.05;

    pub fn of(figures: &Figures) -> Option<Rate> {
        figures.inverse_throughput.filter(|cycles| *cycles > 0.0).and_then(Rate::nearest)
    }

    /// The simplest fraction that is close enough, or else the closest.
    pub fn nearest(wanted: f64) -> Option<Rate> {
        let with_units = |units: u32| match units <= Rate::MOST_HELD_UNITS {
            true => Rate { cycles: whole(wanted * f64::from(units)).max(1), units },
            false => Rate { cycles: 1, units },
        };
        let error =
            |rate: &Rate| (rate.inverse_throughput() / wanted - 1.0).abs().max(Rate::CLOSE_ENOUGH);
        (1..=Rate::MOST_UNITS).map(with_units).min_by(|a, b| error(a).total_cmp(&error(b)))
    }

    pub fn inverse_throughput(self) -> f64 {
        f64::from(self.cycles) / f64::from(self.units)
    }
}

impl Ord for Rate {
    fn cmp(&self, other: &Rate) -> Ordering {
        let slowness = self.inverse_throughput().total_cmp(&other.inverse_throughput());
        slowness.then(self.units.cmp(&other.units))
    }
}

impl PartialOrd for Rate {
    fn partial_cmp(&self, other: &Rate) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}
