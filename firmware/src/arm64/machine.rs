//! The core as the request loop sees it.

use core::cell::OnceCell;
use core::ops::Range;

use shared::handshake::{CoreIdentity, Greeting, Limits, PROTOCOL_VERSION, Pmu};
use shared::job::{Caching, Job};
use shared::layout::{CODE_ADDRESS, CODE_BYTES, PAGE_BYTES};
use shared::platform::Substance;
use shared::region::Arena;
use shared::report::{Exception, REGISTER_BYTES, Stop};
use shared::server::Machine;
use shared::session::Nonce;
use shared::warming;

use crate::board::Board;
use crate::cores::Cores;
use crate::exceptions::{self, Ending};
use crate::extensions::Extensions;
use crate::interrupts::Interrupts;
use crate::memory::Solo;
use crate::memory::{self, BATCH_BYTES, REPLY_BYTES, Snippet};
use crate::mmu::arena::Ram;
use crate::sysreg::{self, *};
use crate::update::Updater;
use crate::{image, mmu, pmu};

/// The exception classes of `svc` in AArch32 and in AArch64 state.
const SUPERVISOR_CALLS: [u64; 2] = [0x11, 0x15];
/// How often a run is started, since a stray interrupt or a first use of SVE or SME spoils it.
const MOST_ATTEMPTS: usize = 16;

/// A region of more lines is meant for a farther cache, which would keep what it took to receive the job.
const FIRST_CACHE_LINES: usize = 1024;

/// A static, since all else starts afresh on each core that takes over.
static BOOT: Solo<OnceCell<Nonce>> = Solo(OnceCell::new());

pub struct Core<'a> {
    board: &'a Board<'a>,
    cores: Cores<'a>,
    updater: Updater,
    extensions: Extensions,
    pmu: Option<Pmu>,
    memory: &'static mut Snippet,
    ram: Ram,
    /// The part of the code area that is not zero, which is `udf`.
    code: Range<usize>,
    is_cache_disturbed: bool,
    is_probing: bool,
    privileged: bool,
    registers: [u8; REGISTER_BYTES],
}

impl<'a> Core<'a> {
    pub fn start(
        board: &'a Board,
        cores: Cores<'a>,
        memory: &'static mut Snippet,
        ram: Ram,
        updater: Updater,
    ) -> Self {
        let extensions = Extensions::enable();
        memory.clear_code();
        Core {
            board,
            cores,
            updater,
            pmu: extensions.ids.has_pmu().then(pmu::start),
            extensions,
            memory,
            ram,
            code: 0..0,
            is_cache_disturbed: true,
            is_probing: false,
            privileged: false,
            registers: [0; _],
        }
    }

    fn write_fills(&mut self, job: &Job) -> Result<(), Stop> {
        firmware::write_fills(job, &mut self.memory.data, &mut self.memory.stack)?;
        if warming::is_needed(job, core::mem::take(&mut self.is_cache_disturbed)) {
            memory::warm(|read| warming::warm(&job.mappings, read));
        }
        Ok(())
    }

    fn write_regions(&mut self, job: &Job) -> Option<()> {
        for region in job.regions().filter(|region| region.role.is_refilled()) {
            self.ram.arena().write(&region)?;
            self.board.feed_watchdogs();
        }
        if job.caching == Caching::Cold {
            for region in job.regions().filter(|region| !region.role.is_code()) {
                memory::flush(self.ram.arena().bytes(&region)?.as_ptr_range());
            }
        } else if job.repeats > 1 {
            memory::warm(|read| warming::warm_regions(job, read));
        }
        Some(())
    }

    fn load_regions(&mut self, job: &Job, length: usize) -> Option<()> {
        for region in job.regions().filter(|region| region.role.is_loaded_at(length)) {
            let mut arena = self.ram.arena();
            arena.write(&region)?;
            memory::publish_code(arena.bytes(&region)?);
        }
        Some(())
    }

    fn clear_memory(&mut self) {
        self.memory.clear_data();
        self.extensions.clear_tags();
        self.is_cache_disturbed = true;
    }

    /// `None` if the run was spoilt, and must start again.
    fn attempt(&mut self, job: &Job, timeout_us: u32) -> Option<Result<(), Stop>> {
        let entry = CODE_ADDRESS + self.code.start as u64;
        let state = self.extensions.processor_state(&job.state);
        let mut general = [0; _];
        self.extensions.reset_registers(&job.state);
        self.board.timer.arm(timeout_us);
        let ending = exceptions::run(entry, state, self.memory, &mut general);
        let expired = self.board.timer.disarm();
        if job.read_registers {
            let vectors = self.extensions.read_vectors();
            let halves = vectors.iter().flat_map(|&vector| [vector as u64, (vector >> 64) as u64]);
            let words = general.into_iter().chain(halves);
            for (bytes, word) in self.registers.as_chunks_mut().0.iter_mut().zip(words) {
                *bytes = word.to_le_bytes();
            }
        }
        self.extensions.leave_streaming_mode();
        if ending == Ending::Interrupt {
            self.board.interrupts.iter().for_each(Interrupts::dismiss);
            return expired.then_some(Err(Stop::Timeout));
        }
        let (syndrome, return_address) = (ESR_EL1.get(), ELR_EL1.get());
        if self.extensions.open_after(syndrome, &job.state) {
            self.clear_memory();
            return None;
        }
        let end = CODE_ADDRESS + self.code.end as u64;
        let is_exit = return_address == end || job.exits_at(return_address);
        Some(if SUPERVISOR_CALLS.contains(&(syndrome >> 26 & 0x3f)) && is_exit {
            Ok(())
        } else {
            Err(Stop::Exception(Exception {
                syndrome,
                return_address,
                fault_address: FAR_EL1.get(),
            }))
        })
    }
}

impl Machine for Core<'_> {
    fn send(&mut self, bytes: &[u8]) {
        self.board.uart.send(bytes);
    }

    fn introduce(&mut self, core: Option<u16>) -> (Greeting, CoreIdentity) {
        self.cores.move_to(core.map(usize::from));
        defmt::info!(
            "loaded at {=u64:#x}, entered at EL{=u8}, on core {=u64:#x}, timer at {=u64} Hz",
            mmu::load_address(),
            image::arrival().exception_level,
            affinity(),
            self.board.timer.hz,
        );
        if self.board.interrupts.is_none() {
            defmt::warn!("found no interrupt controller");
        }
        let (vector_lengths, streaming_vector_lengths) = self.extensions.probe_vector_lengths();
        let identity = CoreIdentity {
            cortex_m: None,
            linux: None,
            midr: MIDR_EL1.get(),
            revidr: REVIDR_EL1.get(),
            id_registers: self.extensions.ids,
            pmu: self.pmu,
            vector_lengths,
            streaming_vector_lengths,
            limits: Limits {
                batch_bytes: BATCH_BYTES as u32,
                reply_bytes: REPLY_BYTES as u32,
                code_bytes: CODE_BYTES,
                arena: self.ram.room(),
                page_bytes: PAGE_BYTES,
            },
            caches: sysreg::claimed_caches(&self.extensions.ids),
            core: self.cores.current as u16,
            cores: self.cores.count() as u16,
            kinds: self.board.platform.kinds.clone(),
            simulated: self.board.platform.made_of == Substance::Simulator,
        };
        (Greeting { protocol_version: PROTOCOL_VERSION, build_id: image::build_id() }, identity)
    }

    fn name_boot(&mut self, name: Nonce) -> Nonce {
        *BOOT.0.get_or_init(|| name)
    }

    fn microseconds(&self) -> u64 {
        self.board.timer.microseconds()
    }

    fn clock_khz(&mut self) -> Option<u32> {
        pmu::clock_khz(&self.board.timer)
    }

    fn counters(&self) -> usize {
        self.pmu.map_or(0, |pmu| pmu.counters.into())
    }

    fn prepare(&mut self, job: &Job) -> Result<(), Stop> {
        self.extensions.prepare(&job.state);
        let was_probing =
            core::mem::replace(&mut self.is_probing, job.caching == Caching::Untouched);
        if !self.is_probing {
            self.clear_memory();
        } else if !was_probing {
            // Whatever stays in a cache makes it seem smaller.
            let [data, stack] = [&self.memory.data, &self.memory.stack].map(|it| it.as_ptr_range());
            [data, stack, mmu::image_bytes()].into_iter().for_each(memory::flush);
        }
        self.privileged = job.state.privileged;
        self.ram.unmap();
        let mapped = mmu::mappings::replace(&job.mappings, job.state.tagged_memory);
        mapped.and_then(|()| self.ram.map(job)).ok_or(Stop::OutOfBounds)?;
        if job.regions.is_empty() {
            return Ok(());
        }
        self.board.feed_watchdogs();
        if warming::settled(job)
            .any(|(region, stride, _)| region.bytes as usize / stride > FIRST_CACHE_LINES)
        {
            mmu::busiest_bytes().into_iter().for_each(memory::flush);
        }
        warming::settle(job, self.ram.arena(), memory::flush_every, memory::read_as_snippet)
            .ok_or(Stop::OutOfBounds)
    }

    fn load(&mut self, job: &Job, length: usize) -> Result<(), Stop> {
        let new = firmware::code_place(job, length, self.memory.code.len())?;
        let old = core::mem::replace(&mut self.code, new.clone());
        firmware::fill(&mut self.memory.code[old.clone()], 0);
        job.write_code(length, &mut self.memory.code[new.clone()]);
        memory::publish_code(&self.memory.code[..old.end.max(new.end)]);
        self.is_cache_disturbed = true;
        self.load_regions(job, length).ok_or(Stop::OutOfBounds)
    }

    fn select_events(&mut self, events: &[u16]) {
        pmu::select(events, self.privileged);
    }

    fn run(&mut self, job: &Job, timeout_us: u32, counts: &mut [u64]) -> Result<u64, Stop> {
        self.board.feed_watchdogs();
        for _ in 0..MOST_ATTEMPTS {
            self.write_fills(job)?;
            self.write_regions(job).ok_or(Stop::OutOfBounds)?;
            let ending = self.attempt(job, timeout_us);
            let cycles = pmu::read(counts);
            if let Some(ending) = ending {
                return ending.map(|()| cycles);
            }
        }
        panic!("an interrupt that cannot be disabled keeps firing")
    }

    fn finish(&mut self, job: &Job) {
        for (region, stride, _) in warming::settled(job) {
            self.ram
                .arena()
                .bytes(&region)
                .into_iter()
                .for_each(|bytes| memory::flush_every(bytes, stride));
        }
    }

    fn registers(&self) -> &[u8] {
        &self.registers
    }

    fn arena(&mut self) -> Arena<'_> {
        self.ram.arena()
    }

    fn staging(&mut self) -> &mut [u8] {
        self.updater.staging
    }

    fn install(&mut self, bytes: usize) {
        self.updater.install(bytes, &self.cores)
    }
}
