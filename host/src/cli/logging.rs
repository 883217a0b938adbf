//! Warnings, and under `-v` the firmware's log, on standard error.

use log::{Level, LevelFilter, Log, Metadata, Record};
use types::say;

struct Stderr;

impl Log for Stderr {
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.level() <= Level::Warn || !metadata.target().starts_with("globset")
    }

    fn log(&self, record: &Record) {
        if self.enabled(record.metadata()) {
            say!("{}: {}", record.level().as_str().to_lowercase(), record.args());
        }
    }

    fn flush(&self) {}
}

pub fn start(verbosity: u8) {
    log::set_logger(&Stderr).expect("the logger is set once");
    log::set_max_level(match verbosity {
        0 => LevelFilter::Warn,
        1 => LevelFilter::Debug,
        _ => LevelFilter::Trace,
    });
}
