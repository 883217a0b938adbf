//! Numbers that remember the sum that gave them, so that what is shown is what was worked out.

use std::ops::{Add, Div, Sub};

use types::key::Key;
use types::result::rounded;
use types::working::{Given, Line, Working};

#[derive(Debug, Clone)]
pub struct Term {
    pub value: f64,
    text: String,
    /// Whether it needs brackets in a quotient or after a minus.
    is_sum: bool,
}

impl From<f64> for Term {
    fn from(value: f64) -> Term {
        let text =
            if value < 0.0 { format!("({})", rounded(value)) } else { rounded(value).to_string() };
        Term { value, text, is_sum: false }
    }
}

impl From<&Term> for Term {
    fn from(term: &Term) -> Term {
        term.clone()
    }
}

impl Term {
    fn bracketed(&self) -> String {
        if self.is_sum { format!("({})", self.text) } else { self.text.clone() }
    }

    fn call(name: &str, arguments: &[Term], value: f64) -> Term {
        let texts: Vec<_> = arguments.iter().map(|it| it.text.as_str()).collect();
        Term { value, text: format!("{name}({})", texts.join(", ")), is_sum: false }
    }

    /// A limit is shown only where it takes effect.
    pub fn at_least(self, limit: impl Into<Term>) -> Term {
        let limit = limit.into();
        match self.value {
            f64::NEG_INFINITY => limit,
            own if own >= limit.value => self,
            _ => Term::call("max", &[self, limit.clone()], limit.value),
        }
    }

    pub fn at_most(self, limit: impl Into<Term>) -> Term {
        let limit = limit.into();
        if self.value <= limit.value {
            self
        } else {
            Term::call("min", &[self, limit.clone()], limit.value)
        }
    }

    fn whole(self, name: &str, value: f64) -> Term {
        if value == self.value { self } else { Term::call(name, &[self], value) }
    }

    pub fn round(self) -> Term {
        let value = self.value.round();
        self.whole("round", value)
    }

    pub fn ceil(self) -> Term {
        let value = self.value.ceil();
        self.whole("ceil", value)
    }

    /// The least and the most of `values`, of which there must be one.
    pub fn ends(values: &[f64]) -> [Term; 2] {
        let all = Vec::from_iter(values.iter().copied().map(Term::from));
        let end = |name, pick| {
            Term::call(name, &all, values.iter().copied().reduce(pick).expect("there is one"))
        };
        [end("min", f64::min as fn(f64, f64) -> f64), end("max", f64::max)]
    }
}

impl<T: Into<Term>> Add<T> for Term {
    type Output = Term;

    fn add(self, other: T) -> Term {
        let other = other.into();
        Term {
            value: self.value + other.value,
            text: format!("{} + {}", self.text, other.text),
            is_sum: true,
        }
    }
}

impl<T: Into<Term>> Sub<T> for Term {
    type Output = Term;

    fn sub(self, other: T) -> Term {
        let other = other.into();
        Term {
            value: self.value - other.value,
            text: format!("{} − {}", self.text, other.bracketed()),
            is_sum: true,
        }
    }
}

impl Div<f64> for Term {
    type Output = Term;

    fn div(self, divisor: f64) -> Term {
        if divisor == 1.0 {
            return self;
        }
        Term {
            value: self.value / divisor,
            text: format!("{} ÷ {divisor}", self.bracketed()),
            is_sum: false,
        }
    }
}

/// A [`Working`] being written.
#[derive(Default)]
pub struct Worksheet(pub Working);

impl Worksheet {
    /// Writes a line, and gives its value for later ones to use.
    pub fn line(&mut self, what: &str, term: Term) -> Term {
        self.write(what, term, None, None)
    }

    pub fn count(&mut self, what: &str, experiment: Key, term: Term) -> Term {
        self.write(what, term, Some(experiment), None)
    }

    /// A figure that is just the last line's value takes no line of its own.
    pub fn give(&mut self, what: &str, given: Given, term: Term) -> f64 {
        match self
            .0
            .lines
            .last_mut()
            .filter(|last| last.gives.is_none() && Term::from(last.value).text == term.text)
        {
            Some(last) => last.gives = Some(given),
            None => _ = self.write(what, term.clone(), None, Some(given)),
        }
        rounded(term.value)
    }

    pub fn note(&mut self, text: impl Into<String>) {
        self.0.notes.push(text.into());
    }

    fn write(
        &mut self,
        what: &str,
        term: Term,
        experiment: Option<Key>,
        gives: Option<Given>,
    ) -> Term {
        let line = Line {
            what: what.to_owned(),
            sum: term.text,
            value: rounded(term.value),
            experiment,
            gives,
        };
        if !self.0.lines.contains(&line) {
            self.0.lines.push(line);
        }
        Term::from(term.value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sum_has_the_brackets_and_limits_that_matter() {
        let number = Term::from;
        let term = (number(9.0) - (number(4.0) - -1.0)).at_least(0.0) / 3.0 / 1.0;
        assert_eq!((term.text.as_str(), rounded(term.value)), ("(9 − (4 − (-1))) ÷ 3", 1.333));
        assert_eq!(term.round().at_least(2.0).text, "max(round((9 − (4 − (-1))) ÷ 3), 2)");
    }
}
