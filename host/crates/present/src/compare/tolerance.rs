//! How far two figures may lie apart and still agree.

use std::fmt;
use std::str::FromStr;

use serde::{Serialize, Serializer};

/// A model counts whole cycles, which moves a small inverse throughput by up to this.
const GRAIN_CYCLES: f64 = 0.02;
/// Figures are decimal, so a gap that equals the tolerance must not pass it by a rounding error.
const ROUNDING: f64 = 1e-9;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Tolerance {
    Cycles(f64),
    /// Of the smaller figure.
    Percent(f64),
}

impl Tolerance {
    pub fn allows(self, a: f64, b: f64) -> bool {
        let gap = match self {
            Tolerance::Cycles(cycles) => cycles,
            Tolerance::Percent(percent) => (a.min(b) * percent / 100.0).max(GRAIN_CYCLES),
        };
        (a - b).abs() <= gap + ROUNDING
    }
}

impl FromStr for Tolerance {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Tolerance, Self::Err> {
        let number = |text: &str| text.parse().ok().filter(|n: &f64| n.is_finite() && *n >= 0.0);
        match text.strip_suffix('%') {
            Some(percent) => number(percent).map(Tolerance::Percent),
            None => number(text).map(Tolerance::Cycles),
        }
        .ok_or("expected cycles, such as 0.5, or a percentage, such as 10%")
    }
}

impl fmt::Display for Tolerance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Tolerance::Cycles(cycles) => write!(f, "{cycles} cycles"),
            Tolerance::Percent(percent) => write!(f, "{percent}%"),
        }
    }
}

impl Serialize for Tolerance {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gap_of_just_the_tolerance_agrees() {
        let allows = |text: &str, a, b| text.parse::<Tolerance>().unwrap().allows(a, b);
        assert!(allows("0.1", 1.0, 1.1) && !allows("0.1", 1.0, 1.101));
        assert!(allows("10%", 22.0, 20.0) && !allows("10%", 22.1, 20.0));
        assert!(allows("3%", 0.167, 0.18) && !allows("0", 0.167, 0.168));
    }

    #[test]
    fn only_a_size_is_a_tolerance() {
        for text in ["-1", "NaN", "inf%", "%", "1,5"] {
            assert!(text.parse::<Tolerance>().is_err(), "{text}");
        }
    }
}
