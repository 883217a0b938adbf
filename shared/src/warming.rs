//! When and where to read a snippet's memory, so that it lies in the first-level cache.
//!
//! `dc zva` and long fills start write streaming, in which a store that misses allocates nothing.
//! A warm-up run of stores would then leave its lines out too, and only a load brings them in. A
//! cache may be indexed by virtual address, so the loads use the addresses that the snippet does.

use crate::job::{Caching, Job, Mapping};
use crate::layout::{DATA_ADDRESS, DATA_BYTES, HOME_OFFSET, PAGE_BYTES, STACK_POINTER};
use crate::pattern::Pattern;
use crate::region::{Arena, Contents, Region, Role};

const LINE_BYTES: usize = 64;
/// On each side of the stack pointer. More would push the data out of a small cache.
const STACK_REACH: u64 = 1024;
/// What translates a mapping's address.
const PAGE_NUMBER_BITS: u64 = (1 << 48) - PAGE_BYTES as u64;

/// `is_disturbed` if memory has been cleared or code written since the last run.
pub fn is_needed(job: &Job, is_disturbed: bool) -> bool {
    // One repeat is asked for only where nothing can be cold.
    job.repeats > 1 && job.caching != Caching::Untouched && (is_disturbed || !job.fills.is_empty())
}

/// Reads an address in each line of the regions that are written before each run.
pub fn warm_regions(job: &Job, mut read: impl FnMut(u64)) {
    for region in job.regions().filter(|region| region.role.is_refilled()) {
        let first_line = region.address - region.address % LINE_BYTES as u64;
        (first_line..region.end()).step_by(LINE_BYTES).for_each(&mut read);
    }
}

/// The regions that last for the whole job, each with the bytes between its words and its count of reads.
pub fn settled(job: &Job) -> impl Iterator<Item = (Region, usize, u8)> {
    job.regions().filter_map(|region| {
        let Role::Settled { reads, .. } = region.role else { return None };
        let stride = match region.contents {
            Contents::Pattern(Pattern::Spaced { stride, .. }) => stride.max(1) as usize,
            _ => LINE_BYTES,
        };
        Some((region, stride, reads))
    })
}

/// Writes each of those, lets `flush` push its words out, and reads it as often as it asks. A cache
/// that replaces lines at random needs several passes to hold nothing else.
pub fn settle(
    job: &Job,
    mut arena: Arena,
    flush: fn(&[u8], usize),
    mut read: impl FnMut(u64),
) -> Option<()> {
    for (region, stride, reads) in settled(job) {
        arena.write(&region)?;
        flush(arena.bytes(&region)?, stride);
        for _ in 0..reads {
            (region.address..region.end()).step_by(stride).for_each(&mut read);
        }
    }
    Some(())
}

/// Reads an address in each line. Those nearest to where snippets point come last, and stay.
pub fn warm(mappings: &[Mapping], mut read: impl FnMut(u64)) {
    let (home, below) = (DATA_ADDRESS + u64::from(HOME_OFFSET), u64::from(HOME_OFFSET));
    let inwards = |bytes: u32| (0..bytes).step_by(LINE_BYTES).rev().map(u64::from);
    for distance in inwards(DATA_BYTES - HOME_OFFSET) {
        read(home + distance);
        if distance < below {
            read(home - 1 - distance);
        }
        if distance < STACK_REACH {
            read(STACK_POINTER + distance);
            read(STACK_POINTER - 1 - distance);
        }
    }
    for &Mapping { address, bytes, .. } in mappings {
        let first_page = address & PAGE_NUMBER_BITS;
        inwards(bytes).for_each(|offset| read((first_page + offset) % (1 << 48)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::job::{Code, State};
    use crate::layout::STACK_ADDRESS;

    const HOME: u64 = DATA_ADDRESS + HOME_OFFSET as u64;
    const ELSEWHERE: Mapping = Mapping { address: 0x7_1000, offset: 0x8000, bytes: PAGE_BYTES };

    /// Four ways, indexed by virtual address, after write streaming has left it empty.
    struct Cache(Vec<Vec<u64>>);

    impl Cache {
        fn place(&self, address: u64) -> (usize, u64) {
            let physical = match address {
                0x7_1000..0x7_2000 => address - 0x7_1000 + DATA_ADDRESS + 0x8000,
                DATA_ADDRESS..0x2002_8000 | STACK_ADDRESS..0x2005_0000 => address,
                _ => panic!("{address:#x} is not the snippet's"),
            };
            (address as usize / 64 % self.0.len(), physical / 64)
        }

        fn read(&mut self, address: u64) {
            let (set, line) = self.place(address);
            self.0.iter_mut().for_each(|ways| ways.retain(|&held| held != line));
            self.0[set].insert(0, line);
            self.0[set].truncate(4);
        }

        fn store_hits(&self, address: u64) -> bool {
            let (set, line) = self.place(address);
            self.0[set].contains(&line)
        }
    }

    #[test]
    fn stores_near_each_pointer_hit_in_caches_of_16_to_64_kib() {
        for sets in [64, 128, 256] {
            let mut cache = Cache(vec![Vec::new(); sets]);
            warm(&[ELSEWHERE], |address| cache.read(address));
            let near = [HOME - 2048..HOME + 4096, STACK_POINTER - 1024..STACK_POINTER + 1024];
            for address in near.into_iter().flatten().chain(0x7_1000..0x7_2000) {
                assert!(cache.store_hits(address), "{address:#x} with {sets} sets");
            }
        }
    }

    #[test]
    fn a_job_of_stores_has_no_fills_and_is_warmed_all_the_same() {
        let nothing = Code(&[]);
        let stores = Job {
            state: State::default(),
            repeats: 5,
            read_registers: false,
            events: Default::default(),
            fills: &[],
            mappings: Default::default(),
            regions: &[],
            caching: Caching::Warm,
            copies: [1, 2],
            tails: [nothing; 2],
            setup: nothing,
            reset: nothing,
            body: nothing,
        };
        assert!(is_needed(&stores, true) && !is_needed(&stores, false));
        assert!(is_needed(&Job { fills: &[0, 8, 1], ..stores.clone() }, false));
        assert!(!is_needed(&Job { repeats: 1, ..stores }, true));
    }
}
