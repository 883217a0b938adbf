//! A snippet's memory, at the firmware's addresses, in pages of whatever size the kernel has.
//!
//! It is shared anonymous memory, which can have a second address: the runner writes code through
//! one that the snippet does not know.

use core::arch::asm;
use core::ops::Range;

use linux_raw_sys::general::*;
use linux_raw_sys::prctl::*;
use linux_raw_sys::system::sysinfo;
use shared::job::Caching;
use shared::job::{Job, MOST_MAPPINGS, Mapping};
use shared::layout::*;
use shared::linux::Want;
use shared::region::Arena;
use shared::report::Stop;
use shared::warming;

use crate::system::{call, control, give_up};

const READ_WRITE: u32 = PROT_READ | PROT_WRITE;
const READ_EXECUTE: u32 = PROT_READ | PROT_EXEC;
const PROT_MTE: u32 = 0x20;
const LARGEST_ARENA: usize = 1 << 30;
/// After the code area, a page of the largest size ends in the way into a snippet.
const CODE_AND_DOOR: usize = CODE_BYTES as usize + (64 << 10);
const DOOR_OFFSET: usize = CODE_AND_DOOR - 8;
pub const DOOR_ADDRESS: u64 = CODE_ADDRESS + DOOR_OFFSET as u64;

pub struct Memory {
    pub page_bytes: usize,
    code: &'static mut [u8],
    /// The part of the code area that is not zero, which is `udf`.
    pub loaded: Range<usize>,
    /// Whole pages. With those of 64 KiB, there is slack on both sides of the data area.
    data_pages: &'static mut [u8],
    stack: &'static mut [u8],
    is_tagged: bool,
    mappings: heapless::Vec<Range<usize>, MOST_MAPPINGS>,
    arena: &'static mut [u8],
    has_regions: bool,
}

/// At `address` if that is given, and only if nothing lies there.
fn map(address: Option<usize>, bytes: usize, access: u32, flags: u32) -> Option<&'static mut [u8]> {
    let flags = (flags | MAP_ANONYMOUS | MAP_NORESERVE) as usize;
    // SAFETY: without `MAP_FIXED` the pages are new, and zero.
    let pages = unsafe {
        let start =
            call(__NR_mmap, [address.unwrap_or(0), bytes, access as usize, flags, usize::MAX])
                .ok()?;
        core::slice::from_raw_parts_mut(start as *mut u8, bytes)
    };
    if address.is_some_and(|wanted| wanted != pages.as_ptr() as usize) {
        unmap(addresses(pages));
        return None;
    }
    Some(pages)
}

fn addresses(pages: &[u8]) -> Range<usize> {
    pages.as_ptr() as usize..pages.as_ptr() as usize + pages.len()
}

fn unmap(pages: Range<usize>) {
    // SAFETY: callers have done with these pages.
    let _ = unsafe { call(__NR_munmap, [pages.start, pages.len()]) };
}

fn protect(pages: Range<usize>, access: u32) -> Option<()> {
    // SAFETY: it is used on a snippet's pages, of which the runner's own view stays writable.
    unsafe { call(__NR_mprotect, [pages.start, pages.len(), access as usize]) }.ok().map(drop)
}

/// Gives shared pages a second address.
fn alias(pages: Range<usize>, address: usize, access: u32) -> Option<Range<usize>> {
    let place = addresses(map(Some(address), pages.len(), PROT_NONE, MAP_PRIVATE)?);
    let flags = (MREMAP_MAYMOVE | MREMAP_FIXED) as usize;
    // SAFETY: it replaces only the pages that were just reserved. A length of zero keeps the old address.
    let moved = unsafe { call(__NR_mremap, [pages.start, 0, pages.len(), flags, address]) };
    let done = moved.ok().and_then(|_| protect(place.clone(), access));
    done.map(|()| place.clone()).or_else(|| {
        unmap(place);
        None
    })
}

fn needed<T>(mapped: Option<T>) -> T {
    mapped.unwrap_or_else(|| {
        give_up(format_args!("the kernel refuses it memory, or memory to execute"))
    })
}

/// For the runner's own use, at an address that the kernel picks at random.
pub fn private(bytes: usize) -> &'static mut [u8] {
    needed(map(None, bytes, READ_WRITE, MAP_PRIVATE))
}

fn whole_pages(address: u64, bytes: u32, page_bytes: usize) -> Range<usize> {
    let start = address as usize;
    start - start % page_bytes..(start + bytes as usize).next_multiple_of(page_bytes)
}

fn area(address: u64, bytes: u32, page_bytes: usize) -> &'static mut [u8] {
    let pages = whole_pages(address, bytes, page_bytes);
    needed(map(Some(pages.start), pages.len(), READ_WRITE, MAP_SHARED))
}

/// Pages are given only once they are used. It is empty if a limit on the process forbids it.
fn arena(page_bytes: usize) -> &'static mut [u8] {
    // SAFETY: zeros are valid, and the call fills them in.
    let machine = unsafe {
        let mut machine: sysinfo = core::mem::zeroed();
        let _ = call(__NR_sysinfo, [&raw mut machine as usize]);
        machine
    };
    let half_of_ram = machine.totalram as usize * machine.mem_unit as usize / 2;
    let bytes = half_of_ram.min(LARGEST_ARENA).next_multiple_of(page_bytes);
    let pages = map(None, bytes, READ_WRITE, MAP_SHARED);
    pages
        .filter(|pages| alias(addresses(pages), ARENA_ADDRESS as usize, PROT_NONE).is_some())
        .unwrap_or_default()
}

impl Memory {
    pub fn new(page_bytes: usize) -> Memory {
        // Tags may be set and drawn, but are never checked. It fails only where there are none.
        let _ =
            control(PR_SET_TAGGED_ADDR_CTRL, (PR_TAGGED_ADDR_ENABLE | PR_MTE_TAG_MASK) as usize);
        let code = needed(map(None, CODE_AND_DOOR, READ_WRITE, MAP_SHARED));
        needed(alias(addresses(code), CODE_ADDRESS as usize, READ_EXECUTE));
        Memory {
            page_bytes,
            code,
            loaded: 0..0,
            data_pages: area(DATA_ADDRESS, DATA_BYTES, page_bytes),
            stack: area(STACK_ADDRESS, STACK_BYTES, page_bytes),
            is_tagged: false,
            mappings: heapless::Vec::new(),
            arena: arena(page_bytes),
            has_regions: false,
        }
    }

    pub fn arena(&mut self) -> Arena<'_> {
        Arena { address: ARENA_ADDRESS, memory: self.arena }
    }

    /// Takes away what the last job had, and gives this one cleared memory.
    pub fn prepare(&mut self, job: &Job, is_tagged: bool) -> Result<(), Stop> {
        self.mappings.drain(..).for_each(unmap);
        // Only new pages are sure to have no tags, and none can stop being tagged.
        if core::mem::replace(&mut self.is_tagged, is_tagged) {
            for pages in [&mut self.data_pages, &mut self.stack] {
                let old: &mut [u8] = core::mem::take(pages);
                unmap(addresses(old));
            }
            self.data_pages = area(DATA_ADDRESS, DATA_BYTES, self.page_bytes);
            self.stack = area(STACK_ADDRESS, STACK_BYTES, self.page_bytes);
        }
        let access = READ_WRITE | if is_tagged { PROT_MTE } else { 0 };
        for pages in [&mut *self.data_pages, &mut *self.stack] {
            if is_tagged {
                protect(addresses(pages), access).ok_or(Stop::Unsupported(Want::Tags))?;
            }
            firmware::fill(pages, 0);
        }
        for &mapping in &job.mappings {
            self.map_again(mapping, access).ok_or(Stop::Unsupported(Want::Mapping))?;
        }
        let opened = self.open_regions(job);
        opened
            .and_then(|()| warming::settle(job, self.arena(), |_, _| (), read))
            .ok_or(Stop::OutOfBounds)
    }

    fn map_again(
        &mut self,
        Mapping { address, offset, bytes }: Mapping,
        access: u32,
    ) -> Option<()> {
        let source = DATA_ADDRESS + u64::from(offset);
        let is_congruent = address.wrapping_sub(source).is_multiple_of(self.page_bytes as u64);
        (is_congruent && offset.checked_add(bytes)? <= DATA_BYTES).then_some(())?;
        let first = address as usize - address as usize % self.page_bytes;
        self.mappings.push(alias(whole_pages(source, bytes, self.page_bytes), first, access)?).ok()
    }

    fn open_regions(&mut self, job: &Job) -> Option<()> {
        if core::mem::replace(&mut self.has_regions, !job.regions.is_empty()) {
            protect(
                whole_pages(ARENA_ADDRESS, self.arena.len() as u32, self.page_bytes),
                PROT_NONE,
            )?;
        }
        job.regions().try_for_each(|region| {
            self.arena().bytes(&region)?;
            let access = if region.role.is_code() { READ_EXECUTE } else { READ_WRITE };
            protect(whole_pages(region.address, region.bytes, self.page_bytes), access)
        })
    }

    pub fn load(&mut self, job: &Job, length: usize) -> Option<()> {
        const CLEAR_X30: u64 = 0xd280_001e;
        const BRANCH: u64 = 0x1400_0000;
        let new = firmware::code_place(job, length, CODE_BYTES as usize).ok()?;
        let old = core::mem::replace(&mut self.loaded, new.clone());
        firmware::fill(&mut self.code[old.clone()], 0);
        job.write_code(length, &mut self.code[new.clone()]);
        publish_code(CODE_ADDRESS, old.end.max(new.end) as u64);
        let words = (new.start.wrapping_sub(DOOR_OFFSET + 4) / 4) as u64 & 0x03ff_ffff;
        firmware::fill(&mut self.code[DOOR_OFFSET..], (BRANCH | words) << 32 | CLEAR_X30);
        publish_code(DOOR_ADDRESS, 8);
        job.regions().filter(|region| region.role.is_loaded_at(length)).try_for_each(|region| {
            self.arena().write(&region)?;
            publish_code(region.address, region.bytes.into());
            Some(())
        })
    }

    pub fn write_data(&mut self, job: &Job) -> Result<(), Stop> {
        let data =
            &mut self.data_pages[DATA_ADDRESS as usize % self.page_bytes..][..DATA_BYTES as usize];
        firmware::write_fills(job, data, self.stack)?;
        let mut refilled = job.regions().filter(|region| region.role.is_refilled());
        refilled.try_for_each(|region| self.arena().write(&region)).ok_or(Stop::OutOfBounds)
    }

    /// Brings the memory of the job that was prepared into the caches, or pushes its regions out.
    pub fn settle_caches(&self, job: &Job, is_disturbed: bool) {
        // SAFETY: a barrier changes nothing. The stores must have landed, or they would stream past.
        unsafe { asm!("dsb ish") };
        if warming::is_needed(job, is_disturbed) {
            warming::warm(&job.mappings, read);
        }
        if job.caching == Caching::Cold {
            job.regions()
                .filter(|it| !it.role.is_code())
                .for_each(|it| flush(it.address, it.bytes));
        } else if job.repeats > 1 {
            warming::warm_regions(job, read);
        }
    }
}

/// By the snippet's own address.
fn read(address: u64) {
    // SAFETY: `prepare` mapped every address that the job names.
    unsafe { (address as *const u8).read_volatile() };
}

/// The start of each cache line that holds any of these bytes. `shift` picks the field of CTR_EL0.
fn lines(address: u64, bytes: u64, shift: u32) -> impl Iterator<Item = u64> {
    let caches: u64;
    // SAFETY: Linux lets every process read it.
    unsafe { asm!("mrs {}, ctr_el0", out(reg) caches) };
    let line = 4 << (caches >> shift & 0xf);
    (address - address % line..address + bytes).step_by(line as usize)
}

/// By the snippet's own addresses, since an instruction cache may be indexed by them.
fn publish_code(address: u64, bytes: u64) {
    // SAFETY: the lines are mapped, and maintenance changes no contents.
    unsafe {
        lines(address, bytes, 16).for_each(|line| asm!("dc cvau, {}", in(reg) line));
        asm!("dsb ish");
        lines(address, bytes, 0).for_each(|line| asm!("ic ivau, {}", in(reg) line));
        asm!("dsb ish", "isb");
    }
}

/// Pushes a snippet's bytes out of the caches.
fn flush(address: u64, bytes: u32) {
    // SAFETY: likewise.
    unsafe {
        lines(address, bytes.into(), 16).for_each(|line| asm!("dc civac, {}", in(reg) line));
        asm!("dsb sy");
    }
}
