//! The board's spare RAM: the firmware's view of all of it, and a snippet's of its regions.
//!
//! A region lies as far into the RAM as into the arena's addresses, so it is contiguous in both.
//! Nothing is mapped until a job needs it, lest the core stray into a carve-out that nobody listed.

use shared::job::Job;
use shared::layout::ARENA_ADDRESS;
use shared::ram::{self, BLOCK_BYTES, Free};
use shared::region::{Arena, Role, Span};

use super::*;

/// The firmware's entries before this one are for its image and its window.
const FIRST_ENTRY: usize = 8;
const VIEW_ADDRESS: u64 = IMAGE_ADDRESS + FIRST_ENTRY as u64 * BLOCK_BYTES;
/// A block's entry is a page's without this bit.
const NOT_A_BLOCK: u64 = 0b10;

/// Its first block holds tables: one of blocks, then one of pages for each block of the arena.
pub struct Ram {
    span: Span,
    is_in_view: bool,
}

impl Ram {
    /// For `main` alone. `tree` is where the device tree lies, which later cores read again.
    pub fn take(free: &Free, tree: Span) -> Ram {
        let mut free = free.clone();
        ram::reserve(&mut free, Span { address: load_address(), bytes: IMAGE_BYTES });
        ram::reserve(&mut free, tree);
        // The last entry stays empty, for no slice may end at the top of the address space.
        let longest = ram::longest(&free, (ENTRIES - 1 - FIRST_ENTRY) as u64 * BLOCK_BYTES);
        Ram { span: longest.unwrap_or_default(), is_in_view: false }
    }

    pub fn room(&self) -> Span {
        Span { address: ARENA_ADDRESS, bytes: self.span.bytes.saturating_sub(BLOCK_BYTES) }
    }

    fn bring_into_view(&mut self) {
        if !core::mem::replace(&mut self.is_in_view, true) {
            let blocks = (self.span.address..self.span.end()).step_by(BLOCK_BYTES as usize);
            for (entry, block) in TABLES.firmware[FIRST_ENTRY..].iter().zip(blocks) {
                entry.store(block | PAGE & !NOT_A_BLOCK | NO_EXECUTE, Relaxed);
            }
            dsb();
            isb();
        }
    }

    pub fn arena(&mut self) -> Arena<'_> {
        self.bring_into_view();
        let start = (VIEW_ADDRESS + BLOCK_BYTES) as *mut u8;
        // SAFETY: just mapped, and nothing else of the firmware's lies there. A snippet changes it
        // only while it runs, when this borrow has ended.
        let memory = unsafe { core::slice::from_raw_parts_mut(start, self.room().bytes as usize) };
        Arena { address: ARENA_ADDRESS, memory }
    }

    /// Takes the last job's regions away.
    pub fn unmap(&self) {
        let root = &TABLES.snippet[1][index(ARENA_ADDRESS, 1)];
        if root.load(Relaxed) == self.span.address | TABLE {
            root.store(0, Relaxed);
            forget_translations();
            isb();
        }
    }

    /// `None` if a region is out of bounds, or a mapping lies among the arena's addresses.
    pub fn map(&mut self, job: &Job) -> Option<()> {
        if job.regions.is_empty() {
            return Some(());
        }
        let root = &TABLES.snippet[1][index(ARENA_ADDRESS, 1)];
        let is_inside = job.regions().all(|region| self.arena().bytes(&region).is_some());
        (is_inside && self.span.bytes > 0 && root.load(Relaxed) == 0).then_some(())?;
        // SAFETY: the first block is in view by now, and any bits make an atomic.
        let [blocks, pages @ ..] = unsafe { &*(VIEW_ADDRESS as *const [Table; ENTRIES]) };
        let clear = |table: &Table| table.iter().for_each(|entry| entry.store(0, Relaxed));
        clear(blocks);
        for region in job.regions() {
            let access = if region.role.is_code() { READ_ONLY } else { NO_EXECUTE };
            let physical =
                |address: u64| self.span.address + BLOCK_BYTES + (address - ARENA_ADDRESS);
            if let Role::Settled { in_blocks: true, .. } = region.role {
                let first = region.address - region.address % BLOCK_BYTES;
                for address in (first..region.end()).step_by(BLOCK_BYTES as usize) {
                    let entry =
                        physical(address) | PAGE & !NOT_A_BLOCK | FOR_EL0 | NOT_GLOBAL | access;
                    blocks[index(address, 2)].store(entry, Relaxed);
                }
                continue;
            }
            let first = region.address - region.address % PAGE_BYTES;
            for address in (first..region.end()).step_by(PAGE_BYTES as usize) {
                let block = index(address, 2);
                if blocks[block].load(Relaxed) == 0 {
                    clear(&pages[block]);
                    let table = self.span.address + (1 + block as u64) * PAGE_BYTES;
                    blocks[block].store(table | TABLE, Relaxed);
                }
                let page = physical(address);
                pages[block][index(address, 3)]
                    .store(page | PAGE | FOR_EL0 | NOT_GLOBAL | access, Relaxed);
            }
        }
        // No walk may reach the tables before they are whole.
        dsb();
        root.store(self.span.address | TABLE, Relaxed);
        dsb();
        isb();
        Some(())
    }
}
