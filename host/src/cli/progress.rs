//! Progress on standard error: a bar on a terminal, and plain lines elsewhere.

use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressFinish, ProgressStyle};
use types::say;

const BETWEEN_LINES: Duration = Duration::from_secs(2);

pub struct Progress {
    bar: ProgressBar,
    unit: &'static str,
    last_line: Instant,
}

impl Progress {
    pub fn new(total: usize, unit: &'static str) -> Progress {
        let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} {msg}, {eta} left")
            .expect("a valid template");
        let bar = ProgressBar::new(total as u64)
            .with_style(style)
            .with_message(unit)
            .with_finish(ProgressFinish::AndClear);
        bar.tick();
        Progress { bar, unit, last_line: Instant::now() }
    }

    /// Adds work that was not known at the start.
    pub fn extend(&mut self, count: usize) {
        self.bar.inc_length(count as u64);
    }

    pub fn advance(&mut self, count: usize) {
        self.bar.inc(count as u64);
        if self.bar.is_hidden() && self.last_line.elapsed() >= BETWEEN_LINES {
            let (done, total) = (self.bar.position(), self.bar.length().unwrap_or_default());
            say!("{done}/{total} {}, {} left", self.unit, HumanDuration(self.bar.eta()));
            self.last_line = Instant::now();
        }
    }
}
