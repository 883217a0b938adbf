//! The core as the request loop sees it.

use core::ops::Range;

use cortex_m::peripheral::Peripherals;
use shared::cortex_m::{CODE_BYTES, Chip, Counter, SMALL_ARENA, STACK_POINTER, Trap, Vernier};
use shared::handshake::{CoreIdentity, Greeting, Limits, PROTOCOL_VERSION, Pmu};
use shared::job::Job;
use shared::layout::DATA_ADDRESS;
use shared::platform::Substance;
use shared::region::Arena;
use shared::region::Role;
use shared::report::{REGISTER_BYTES, Stop};
use shared::server::Machine;
use shared::session::Nonce;
use shared::warming;

use crate::board::{self, Uart};
use crate::exceptions::{self, Ending, SUPERVISOR_CALL, SYSTICK};
use crate::memory;
use crate::memory::{Memory, UNDEFINED};
use crate::system::{self, System};

pub const BATCH_BYTES: usize = 11 << 10;
pub const REPLY_BYTES: usize = 4 << 10;

/// What the core stacks on an exception: r0 to r3, r12, lr, the return address and xPSR.
type Frame = [u32; 8];
/// What the slowest pattern takes.
const REGION_TICKS_A_BYTE: u64 = 16;
const THUMB_STATE: u32 = 1 << 24;
/// An emulator's cycles are its instructions, so it has INST_RETIRED and CPU_CYCLES to offer.
const EMULATED_PMU: Pmu = Pmu { counters: 2, common_events: [1 << 0x08 | 1 << 0x11, 0] };

pub struct Core {
    chip: Chip,
    uart: Uart,
    system: System,
    memory: Memory,
    vernier: Vernier,
    /// The part of the code area that is not `udf`.
    code: Range<usize>,
    /// Where the last of the regions in the code area ends.
    regions_end: usize,
    /// SysTick runs only with a snippet, so this charges a tick for each byte that is filled.
    busy_ticks: u64,
    boot: Option<Nonce>,
    registers: [u8; REGISTER_BYTES],
}

impl Core {
    pub fn start(chip: Chip, uart: Uart, peripherals: Peripherals) -> Self {
        let system = System::start(peripherals);
        Core {
            memory: Memory::take(&chip, &system),
            vernier: Vernier::of(&chip).expect("the host checked the clock"),
            chip,
            uart,
            system,
            code: 0..0,
            regions_end: 0,
            busy_ticks: 0,
            boot: None,
            registers: [0; _],
        }
    }

    /// Called while no byte is waiting.
    pub fn idle(&self) {
        if let Some(interrupt) = self.chip.wake_interrupt {
            self.uart.interrupt_on_input(true);
            if !self.uart.has_input() {
                system::wait_for(interrupt);
            }
            self.uart.interrupt_on_input(false);
        }
    }

    fn address(&self, code_offset: usize) -> u32 {
        self.chip.placement.code_address + code_offset as u32
    }

    fn write_data(&mut self, job: &Job) -> Option<()> {
        for fill in job.fills() {
            let [start, end] = [fill.offset, fill.offset.saturating_add(fill.bytes)]
                .map(|offset| self.memory.data.len().min(offset as usize));
            firmware::fill(&mut self.memory.data[start..end], fill.word);
            self.busy_ticks += (end - start) as u64;
        }
        for region in job.regions().filter(|region| region.role.is_refilled()) {
            self.memory.arena().write(&region)?;
            self.busy_ticks += REGION_TICKS_A_BYTE * u64::from(region.bytes);
        }
        Some(())
    }

    /// `None` unless the whole frame lies in the data area.
    fn frame_at(&mut self, address: u32) -> Option<&mut [[u8; 4]; 8]> {
        let offset = address.checked_sub(DATA_ADDRESS as u32)?;
        self.memory.data.get_mut(offset as usize..)?.as_chunks_mut().0.first_chunk_mut()
    }

    /// r0 to r12, `sp` and lr, then the vector registers.
    fn keep_registers(&mut self, ending: &Ending, frame: Frame, vectors: [u32; 32]) {
        let [r0, r1, r2, r3, r12, lr, _, status] = frame;
        let padding = status >> 9 & 1;
        let sp = ending.frame + 4 * (ending.frame_words + padding);
        let words = [r0, r1, r2, r3].into_iter().chain(ending.high).chain([r12, sp, lr]);
        let (general, vector) = self.registers.split_at_mut(32 * 8);
        for (bytes, word) in general.as_chunks_mut().0.iter_mut().zip(words) {
            *bytes = u64::from(word).to_le_bytes();
        }
        for (bytes, word) in vector.as_chunks_mut().0.iter_mut().zip(vectors) {
            *bytes = word.to_le_bytes();
        }
    }
}

impl Machine for Core {
    fn send(&mut self, bytes: &[u8]) {
        self.uart.send(bytes);
    }

    fn introduce(&mut self, _: Option<u16>) -> (Greeting, CoreIdentity) {
        let core = shared::cortex_m::Core {
            ids: self.system.ids,
            counter: self.system.start_counter(),
            placement: self.chip.placement.clone(),
        };
        let identity = CoreIdentity {
            pmu: (self.chip.made_of == Substance::Emulator).then_some(EMULATED_PMU),
            limits: Limits {
                batch_bytes: BATCH_BYTES as u32,
                reply_bytes: REPLY_BYTES as u32,
                code_bytes: CODE_BYTES,
                arena: self.chip.arena.unwrap_or(SMALL_ARENA),
                page_bytes: 0,
            },
            caches: self.system.claimed_caches(),
            cores: 1,
            simulated: self.chip.made_of == Substance::Simulator,
            cortex_m: Some(core),
            ..CoreIdentity::default()
        };
        (Greeting { protocol_version: PROTOCOL_VERSION, build_id: board::build_id() }, identity)
    }

    fn name_boot(&mut self, name: Nonce) -> Nonce {
        *self.boot.get_or_insert(name)
    }

    fn microseconds(&self) -> u64 {
        self.busy_ticks / u64::from(self.chip.clock_hz.get().div_ceil(1_000_000))
    }

    /// There is no second clock to hold the core's against.
    fn clock_khz(&mut self) -> Option<u32> {
        None
    }

    fn counters(&self) -> usize {
        EMULATED_PMU.counters.into()
    }

    fn prepare(&mut self, job: &Job) -> Result<(), Stop> {
        let holds_uploads = self.chip.arena.is_none() && !job.regions.is_empty();
        let kept = if holds_uploads { SMALL_ARENA.bytes as usize } else { 0 };
        firmware::fill(&mut self.memory.data[kept..], 0);
        self.busy_ticks += self.memory.data.len() as u64;
        self.system.use_data_cache(job.regions().any(|it| matches!(it.role, Role::Settled { .. })));
        let busy_ticks = &mut self.busy_ticks;
        let read = |address| {
            *busy_ticks += REGION_TICKS_A_BYTE;
            memory::read(address);
        };
        warming::settle(job, self.memory.arena(), |_, _| (), read).ok_or(Stop::OutOfBounds)
    }

    fn load(&mut self, job: &Job, length: usize) -> Result<(), Stop> {
        let new = firmware::code_place(job, length, self.memory.code.len())?;
        let old = core::mem::replace(&mut self.code, new.clone());
        let (base, regions_end) = (self.address(0).into(), &mut self.regions_end);
        let written = self.memory.write_code(&self.system, |code, uploads| {
            code[old].fill(UNDEFINED);
            code[..core::mem::take(regions_end)].fill(UNDEFINED);
            job.write_code(length, &mut code[new]);
            job.regions().filter(|region| region.role.is_loaded_at(length)).try_for_each(|region| {
                let place = region.offsets(base).filter(|place| place.end <= code.len())?;
                *regions_end = place.end.max(*regions_end);
                region.write_to(&mut code[place], uploads, 0)
            })
        });
        self.system.publish_code();
        written.ok_or(Stop::OutOfBounds)
    }

    fn select_events(&mut self, _: &[u16]) {}

    fn run(&mut self, job: &Job, timeout_us: u32, counts: &mut [u64]) -> Result<u64, Stop> {
        self.write_data(job).ok_or(Stop::OutOfBounds)?;
        let frame_address = STACK_POINTER - size_of::<Frame>() as u32;
        let entry: Frame = [0, 0, 0, 0, 0, 0, self.address(self.code.start), THUMB_STATE];
        *self.frame_at(frame_address).expect("the stack is data") = entry.map(u32::to_le_bytes);
        self.system.reset_vectors(job.state.fpcr);
        let counter = self.system.start_counter();
        let deadline = u64::from(timeout_us) * u64::from(self.chip.clock_hz.get()) / 1_000_000;
        let systick = &mut self.system.peripherals.SYST;
        let ending = exceptions::run(frame_address, deadline, self.vernier.readings, systick);
        let vectors = self.system.read_vectors();
        self.busy_ticks += ending.ticks;

        let faults = self.system.take_faults();
        let frame = self.frame_at(ending.frame).filter(|_| faults.is_stacked);
        let frame = frame.map(|words| words.map(u32::from_le_bytes));
        let return_address = frame.map(|[.., address, _]| address);
        let is_call = ending.exception == SUPERVISOR_CALL;
        if ending.exception == SYSTICK {
            return Err(Stop::Timeout);
        }
        let is_exit =
            |address: u32| address == self.address(self.code.end) || job.exits_at(address.into());
        let has_finished = is_call && return_address.is_some_and(is_exit);
        let Some(frame) = frame.filter(|_| has_finished) else {
            return Err(Stop::Trap(Trap {
                is_call,
                status: faults.status,
                fault_address: faults.address,
                return_address,
                code_address: self.address(0),
            }));
        };
        self.keep_registers(&ending, frame, vectors);
        let ticked = self.vernier.cycles(ending.ticks, ending.sum);
        let cycles = match counter {
            Counter::SysTick => ticked,
            // The DWT has 32 bits, and SysTick tells how often they wrapped.
            Counter::Dwt => ticked
                .wrapping_add_signed((ending.cycles.wrapping_sub(ticked as u32) as i32).into()),
        };
        counts.fill(cycles);
        Ok(cycles)
    }

    fn registers(&self) -> &[u8] {
        &self.registers
    }

    fn arena(&mut self) -> Arena<'_> {
        self.memory.arena()
    }
}
