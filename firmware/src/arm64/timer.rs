//! The virtual timer: wall time, and the deadline of a run.

use crate::sysreg::*;

/// The commonest rate, for a board that tells us none.
const USUAL_HZ: u64 = 24_000_000;
const COUNTER_READABLE_AT_EL0: u64 = 1 << 1;

#[derive(Clone, Copy)]
pub struct Timer {
    pub hz: u64,
}

impl Timer {
    pub fn start(stated_hz: Option<u32>) -> Self {
        CNTKCTL_EL1.set(COUNTER_READABLE_AT_EL0);
        CNTV_CTL_EL0.set(0);
        let hz = stated_hz.unwrap_or(CNTFRQ_EL0.get() as u32);
        Timer { hz: if hz == 0 { USUAL_HZ } else { hz.into() } }
    }

    pub fn ticks(&self) -> u64 {
        isb();
        // The Allwinner A64's counter can read wrongly while its low bits roll over.
        let steady = |ticks: &u64| ticks.wrapping_add(1) & 0x1ff > 1;
        (0..150).map(|_| CNTVCT_EL0.get()).find(steady).unwrap_or_else(|| CNTVCT_EL0.get())
    }

    pub fn microseconds(&self) -> u64 {
        let ticks = self.ticks();
        ticks / self.hz * 1_000_000 + ticks % self.hz * 1_000_000 / self.hz
    }

    /// Raises the interrupt once this long has passed.
    pub fn arm(&self, microseconds: u32) {
        let ticks = (u64::from(microseconds) * self.hz).div_ceil(1_000_000);
        CNTV_CVAL_EL0.set(self.ticks().wrapping_add(ticks));
        CNTV_CTL_EL0.write(CNTV_CTL_EL0::ENABLE::SET);
        isb();
    }

    /// Lowers the interrupt, and tells whether the time had passed.
    pub fn disarm(&self) -> bool {
        let expired = CNTV_CTL_EL0.is_set(CNTV_CTL_EL0::ISTATUS);
        CNTV_CTL_EL0.set(0);
        isb();
        expired
    }
}
