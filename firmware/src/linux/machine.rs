//! The process as the request loop sees it.

use shared::handshake::{CoreIdentity, Greeting, Limits, PROTOCOL_VERSION, Pmu};
use shared::job::Job;
use shared::layout::{CODE_ADDRESS, CODE_BYTES};
use shared::linux::{Hosting, Surroundings, Want};
use shared::region::{Arena, Span};
use shared::report::{REGISTER_BYTES, Stop};
use shared::server::Machine;
use shared::session::Nonce;

use crate::console::Console;
use crate::cores::{self, Cores};
use crate::counters::INST_RETIRED;
use crate::extensions::Extensions;
use crate::memory::Memory;
use crate::meter::{self, Meter};
use crate::{files, sandbox, snippet, system};

pub const BATCH_BYTES: usize = 64 << 10;
pub const REPLY_BYTES: usize = 32 << 10;
/// The exception class of `svc`.
const SUPERVISOR_CALL: u64 = 0x15;

pub struct Process {
    pub console: Console,
    cores: Cores,
    meter: Meter,
    extensions: Extensions,
    memory: Memory,
    boot: Option<Nonce>,
    is_cache_disturbed: bool,
    surroundings: Option<Surroundings>,
    registers: [u8; REGISTER_BYTES],
}

impl Process {
    pub fn start(page_bytes: usize) -> Self {
        files::mount_if_first_process();
        snippet::catch_signals();
        let cores = Cores::survey();
        let (meter, memory) =
            (Meter::on(cores.current, files::paranoid()), Memory::new(page_bytes));
        sandbox::enter();
        Process {
            // Last, so that a failure to start leaves the terminal as it was.
            console: Console::open(),
            meter,
            cores,
            extensions: Extensions::find(),
            memory,
            boot: None,
            is_cache_disturbed: true,
            surroundings: None,
            registers: [0; _],
        }
    }

    fn attempt(&mut self, job: &Job, timeout_us: u32, counts: &mut [u64]) -> Result<u64, Stop> {
        self.memory.write_data(job)?;
        let end = CODE_ADDRESS + self.memory.loaded.end as u64;
        let (disturbances, start_us) = (cores::disturbances(), meter::microseconds());
        snippet::set_timeout(timeout_us);
        // One repeat is asked for only where there is no noise to look for.
        let before = (job.repeats > 1 || !self.meter.has_pmu()).then(|| self.meter.look());
        // As late as can be, since each trip through the kernel displaces some lines.
        self.memory.settle_caches(job, core::mem::take(&mut self.is_cache_disturbed));
        // The timer, unlike the PMU, would see the trap that this may take.
        self.extensions.reset(&job.state);
        let (ending, watched) = self.meter.watch(counts, || {
            self.extensions.reset(&job.state);
            snippet::run(&mut self.memory)
        });

        if job.read_registers {
            ending.copy_registers(&mut self.registers);
        }
        let Some(exception) = ending.exception() else {
            // The kernel charges a whole tick to whatever it finds running.
            let is_due = meter::microseconds() - start_us >= timeout_us.into();
            return Err(if is_due { Stop::Timeout } else { Stop::Disturbed });
        };
        let is_exit = exception.return_address == end || job.exits_at(exception.return_address);
        if exception.syndrome >> 26 != SUPERVISOR_CALL || !is_exit {
            return Err(Stop::Exception(exception));
        }
        let looks = before.map(|before| [before, self.meter.look()]);
        let is_alone = cores::disturbances() == disturbances && !self.cores.has_strayed();
        let watched = watched.filter(|_| is_alone).ok_or(Stop::Disturbed)?;
        let settled = looks
            .map(|looks| self.meter.settle(watched, looks).ok_or(Stop::Disturbed))
            .transpose()?;
        self.surroundings = settled.map(|(_, surroundings)| surroundings);
        Ok(settled.map_or(watched, |(cycles, _)| cycles))
    }
}

impl Machine for Process {
    fn send(&mut self, bytes: &[u8]) {
        self.console.send(bytes);
    }

    fn introduce(&mut self, core: Option<u16>) -> (Greeting, CoreIdentity) {
        self.cores.move_to(core);
        self.meter.move_to(self.cores.current);
        let kind = self.cores.kind();
        let common_events = kind
            .common_events
            .filter(|&listed| self.meter.honours(listed))
            .unwrap_or([1 << INST_RETIRED, 0]);
        let Arena { address, memory } = self.memory.arena();
        let arena = Span { address, bytes: memory.len() as u64 };
        let identity = CoreIdentity {
            midr: kind.midr,
            revidr: kind.revidr,
            id_registers: self.extensions.ids,
            pmu: self
                .meter
                .has_pmu()
                .then_some(Pmu { counters: self.meter.counters as u8, common_events }),
            vector_lengths: self.extensions.lengths[0],
            streaming_vector_lengths: self.extensions.lengths[1],
            limits: Limits {
                batch_bytes: BATCH_BYTES as u32,
                reply_bytes: REPLY_BYTES as u32,
                code_bytes: CODE_BYTES,
                arena,
                page_bytes: self.memory.page_bytes as u32,
            },
            caches: kind.caches,
            core: self.cores.current,
            cores: self.cores.count(),
            linux: Some(Hosting {
                counting: self.meter.counting,
                kinds: self.cores.kinds.iter().map(|kind| (kind.first_core, kind.midr)).collect(),
            }),
            ..CoreIdentity::default()
        };
        (Greeting { protocol_version: PROTOCOL_VERSION, build_id: system::build_id() }, identity)
    }

    fn name_boot(&mut self, name: Nonce) -> Nonce {
        *self.boot.get_or_insert(name)
    }

    fn microseconds(&self) -> u64 {
        meter::microseconds()
    }

    /// The kernel changes it at will, so one reading says nothing of the next run.
    fn clock_khz(&mut self) -> Option<u32> {
        None
    }

    fn counters(&self) -> usize {
        self.meter.counters
    }

    fn prepare(&mut self, job: &Job) -> Result<(), Stop> {
        if job.state.privileged {
            return Err(Stop::Unsupported(Want::Privilege));
        }
        self.extensions.prepare(&job.state);
        self.memory.prepare(job, job.state.tagged_memory && self.extensions.ids.has_tag_storage())
    }

    fn load(&mut self, job: &Job, length: usize) -> Result<(), Stop> {
        self.is_cache_disturbed = true;
        self.memory.load(job, length).ok_or(Stop::OutOfBounds)
    }

    fn select_events(&mut self, events: &[u16]) {
        self.meter.select(events);
    }

    fn run(&mut self, job: &Job, timeout_us: u32, counts: &mut [u64]) -> Result<u64, Stop> {
        let ending = self.attempt(job, timeout_us, counts);
        if ending == Err(Stop::Disturbed) {
            self.cores.make_way();
            self.is_cache_disturbed = true;
        }
        ending
    }

    fn surroundings(&self) -> Option<Surroundings> {
        self.surroundings
    }

    fn registers(&self) -> &[u8] {
        &self.registers
    }

    fn arena(&mut self) -> Arena<'_> {
        self.memory.arena()
    }
}
