//! What has crossed a line.

use std::ops::{Add, Sub};

use serde::Serialize;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Traffic {
    pub bytes_sent: u64,
    pub bytes_received: u64,
    pub round_trips: u64,
}

impl Traffic {
    fn combine(self, other: Traffic, operation: fn(u64, u64) -> u64) -> Traffic {
        Traffic {
            bytes_sent: operation(self.bytes_sent, other.bytes_sent),
            bytes_received: operation(self.bytes_received, other.bytes_received),
            round_trips: operation(self.round_trips, other.round_trips),
        }
    }

    pub fn plus(self, other: Traffic) -> Traffic {
        self.combine(other, u64::add)
    }

    pub fn since(self, earlier: Traffic) -> Traffic {
        self.combine(earlier, u64::sub)
    }
}

impl std::fmt::Display for Traffic {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Traffic { bytes_sent, bytes_received, round_trips } = self;
        write!(
            f,
            "{bytes_sent} bytes sent and {bytes_received} received in {round_trips} round trips"
        )
    }
}
