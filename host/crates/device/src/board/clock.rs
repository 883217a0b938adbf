//! Watches the core's clock rate. Cycle counts hold when it moves, but memory then seems nearer or
//! farther, and the cause is often heat or a weak supply.

const TOLERANCE: f64 = 0.02;

#[derive(Default)]
pub struct Clock {
    /// The rate that was last reported.
    known_khz: Option<u32>,
}

impl Clock {
    pub fn mhz(&self) -> Option<u32> {
        self.known_khz.map(whole_mhz)
    }

    /// Takes a new reading, and gives a warning if the rate has moved since the last one.
    pub fn observe(&mut self, khz: u32) -> Option<String> {
        let known = *self.known_khz.get_or_insert(khz);
        (f64::from(known.abs_diff(khz)) > TOLERANCE * f64::from(known)).then(|| {
            self.known_khz = Some(khz);
            let (from, to) = (whole_mhz(known), whole_mhz(khz));
            format!("the clock moved from {from} to {to} MHz; check the board's cooling and supply")
        })
    }
}

pub fn whole_mhz(khz: u32) -> u32 {
    khz.saturating_add(500) / 1000
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_move_is_reported_once_and_a_slow_drift_too() {
        let mut clock = super::Clock::default();
        let readings = [1_499_800, 1_501_000, 600_000, 600_300, 608_000, 616_000];
        let warnings: Vec<_> = readings.iter().filter_map(|&khz| clock.observe(khz)).collect();
        assert_eq!(warnings.len(), 2);
        assert!(warnings[0].contains("1500 to 600") && warnings[1].contains("600 to 616"));
    }
}
