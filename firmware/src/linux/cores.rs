//! The cores that the process may use, and staying alone on one of them.

use core::arch::asm;

use linux_raw_sys::general::*;
use shared::linux::MOST_KINDS;

use crate::files;
use crate::system::call;

/// The most that an arm64 kernel can be built for.
const MOST_CORES: usize = 4096;

type Mask = [u64; MOST_CORES / 64];

#[derive(Clone, Copy)]
pub struct Kind {
    pub first_core: u16,
    pub midr: u64,
    pub revidr: u64,
    pub common_events: Option<[u64; 2]>,
    pub caches: shared::caches::Claims,
}

pub struct Cores {
    pub kinds: heapless::Vec<Kind, MOST_KINDS>,
    /// For each core that may be used, its place among the kinds.
    places: [Option<u8>; MOST_CORES],
    usual: u16,
    pub current: u16,
}

impl Cores {
    /// Visits each core, and settles on the usual one.
    pub fn survey() -> Cores {
        let (mut allowed, given): (Mask, _) = ([0; _], running_on());
        // SAFETY: the kernel writes within the mask.
        let _ = unsafe {
            call(__NR_sched_getaffinity, [0, size_of::<Mask>(), &raw mut allowed as usize])
        };
        let mut cores =
            Cores { kinds: heapless::Vec::new(), places: [None; _], usual: given, current: given };
        let is_allowed = |core: &u16| allowed[usize::from(core / 64)] >> (core % 64) & 1 != 0;
        for core in (0..MOST_CORES as u16)
            .filter(is_allowed)
            .filter(|&core| pin(core) && running_on() == core)
        {
            cores.places[usize::from(core)] = cores.classify(core);
        }
        // The last kind is the fastest on most chips, and the same each time, as resuming needs. Among
        // its cores the scheduler's choice stands, so that two runners seldom share one.
        let Some(last) = cores.places.iter().rposition(Option::is_some) else {
            panic!("the kernel does not let it keep to one core")
        };
        if cores.places[usize::from(given)] != cores.places[last] {
            cores.usual = last as u16;
        }
        cores.current = last as u16;
        cores.move_to(None);
        cores
    }

    fn classify(&mut self, core: u16) -> Option<u8> {
        let midr;
        // SAFETY: the kernel answers for the register.
        unsafe { asm!("mrs {}, midr_el1", out(reg) midr) };
        let revidr = files::revidr(core).unwrap_or(0);
        let known = self.kinds.iter().position(|kind| (kind.midr, kind.revidr) == (midr, revidr));
        if known.is_none() {
            let common_events = files::common_events(core);
            self.kinds
                .push(Kind {
                    first_core: core,
                    midr,
                    revidr,
                    common_events,
                    caches: files::caches(core),
                })
                .ok()?;
        }
        Some(known.unwrap_or(self.kinds.len() - 1) as u8)
    }

    /// Stays where it is if it may not use that core.
    pub fn move_to(&mut self, core: Option<u16>) {
        let core = core.unwrap_or(self.usual);
        if self.places.get(usize::from(core)).is_some_and(Option::is_some) && pin(core) {
            self.current = core;
        }
    }

    pub fn kind(&self) -> Kind {
        self.kinds[usize::from(self.places[usize::from(self.current)].expect("it was surveyed"))]
    }

    /// One more than the highest number.
    pub fn count(&self) -> u16 {
        self.places.iter().rposition(Option::is_some).map_or(0, |last| last as u16 + 1)
    }

    /// A change of cpuset or a core going offline overrides the pinning.
    pub fn has_strayed(&self) -> bool {
        running_on() != self.current
    }

    /// Lets whatever is waiting run, so that the next attempt starts a fresh time slice.
    pub fn make_way(&self) {
        pin(self.current);
        // SAFETY: it takes no argument.
        let _ = unsafe { call(__NR_sched_yield, []) };
    }
}

/// Rises whenever the process loses its core or takes a page fault. It needs no privilege, unlike
/// the software event for context switches.
pub fn disturbances() -> i64 {
    // SAFETY: zeros are valid, and the call fills them in.
    let usage = unsafe {
        let mut usage: rusage = core::mem::zeroed();
        let _ = call(__NR_getrusage, [RUSAGE_THREAD as usize, &raw mut usage as usize]);
        usage
    };
    usage.ru_nvcsw + usage.ru_nivcsw + usage.ru_minflt + usage.ru_majflt
}

fn running_on() -> u16 {
    let mut core = 0u32;
    // SAFETY: the call writes the number.
    let _ = unsafe { call(__NR_getcpu, [&raw mut core as usize]) };
    core as u16
}

fn pin(core: u16) -> bool {
    let mut mask: Mask = [0; _];
    mask[usize::from(core / 64)] = 1 << (core % 64);
    // SAFETY: the kernel reads within the mask.
    unsafe { call(__NR_sched_setaffinity, [0, size_of::<Mask>(), &raw const mask as usize]) }
        .is_ok()
}
