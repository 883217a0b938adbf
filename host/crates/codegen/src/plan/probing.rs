//! A probe's kernel as an experiment: the same loop at two counts of passes.

use std::collections::BTreeSet;

use types::description::TargetDescription;
use types::events;
use types::experiment::{Experiment, InstructionSet, Length, RunState, Timed};
use types::timing::Timing;
use types::trial::Trial;

use crate::isa::kernel::{Kernel, Room, Routine};
use crate::isa::{self, Harness};
use crate::program::{Code, listing};

/// On a Cortex-M a loop in regions shares the code area, of which this much is left to its caller.
const CALLER_BYTES: u32 = 1024;
/// A silicon core reads through this many slots beforehand at most, and never more than `MOST_READS` times.
const SLOTS_READ: u32 = 2 << 20;
const MOST_READS: u32 = 12;

pub struct ProbePlanner {
    isa: &'static dyn Harness,
    set: InstructionSet,
    timing: Timing,
    is_hardware: bool,
    countable: BTreeSet<u16>,
    room: Room,
    pub repeats: u8,
    /// The most that a loop in regions may take.
    pub code_bytes: u32,
}

pub struct PlannedKernel {
    pub trial: Trial,
    /// In one pass.
    pub units: u32,
}

fn is_random(kernel: &Kernel) -> bool {
    use Kernel::*;
    matches!(kernel, Scatter(_) | Clocked(_) | Pairs { .. } | Bursts { .. } | Guesses { .. })
}

/// The events that count what the kernel may miss.
fn witnesses(kernel: &Kernel) -> &'static [u16] {
    match kernel {
        Kernel::Scatter(_) => {
            &[events::L1D_CACHE_REFILL, events::L1D_TLB_REFILL, events::L2D_CACHE_REFILL]
        }
        Kernel::Pairs { .. } => &[events::L1D_CACHE_REFILL],
        Kernel::Straight { .. } => &[events::L1I_CACHE_REFILL],
        Kernel::Hops { .. } => &[events::L1I_CACHE_REFILL, events::L1I_TLB_REFILL],
        Kernel::Nest { .. } | Kernel::Guesses { .. } => &[events::BR_MIS_PRED],
        _ => &[],
    }
}

impl ProbePlanner {
    pub fn new(
        target: &TargetDescription,
        set: InstructionSet,
    ) -> types::error::Result<ProbePlanner> {
        let memory = target.memory;
        let (code_address, code_bytes) = match target.is_microcontroller() {
            true => (
                memory.code_address + u64::from(CALLER_BYTES),
                target.code_bytes as u32 - CALLER_BYTES,
            ),
            // A branch reaches 128 MiB.
            false => (memory.arena.address, memory.arena.bytes.min(120 << 20) as u32),
        };
        Ok(ProbePlanner {
            isa: isa::executable(set)?,
            set,
            timing: target.timing,
            is_hardware: target.is_hardware(),
            countable: target.events.clone(),
            room: Room { data_address: memory.arena.address, code_address, reads: 1 },
            repeats: if target.is_hardware() { 5 } else { 1 },
            code_bytes,
        })
    }

    /// `None` if the instruction set has no such kernel.
    pub fn plan(&self, kernel: &Kernel) -> Option<PlannedKernel> {
        let routine = self.isa.routine(kernel, Room { reads: self.reads(kernel), ..self.room })?;
        // A draw's error shrinks with the passes between the lengths, so the shorter is kept short.
        let ratio = if is_random(kernel) { 8 } else { 2 };
        let iterations = self.longer_instructions(kernel).div_ceil(ratio * routine.instructions);
        let mut setup = routine.setup.clone();
        setup.append(self.isa.start_count(ratio * iterations));
        let tails = [ratio, 1].map(|step| self.isa.finish(&routine, step));
        let listing = write_listing(&routine, &setup, &tails[1]);
        let experiment = Experiment {
            setup: setup.bytes,
            reset: routine.lead.bytes,
            body: routine.body.bytes,
            lengths: tails.map(|tail| Length { copies: 1, tail: tail.bytes }),
            iterations,
            repeats: self.repeats,
            state: RunState { isa: self.set, ..RunState::default() },
            events: witnesses(kernel)
                .iter()
                .copied()
                .filter(|it| self.countable.contains(it))
                .collect(),
            read_registers: matches!(kernel, Kernel::Clocked(_)),
            regions: routine.regions,
            is_probe: true,
            timed: Timed::Steady,
            passes: Some(u64::from((ratio - 1) * iterations)),
            ..Experiment::default()
        };
        Some(PlannedKernel {
            trial: Trial::unplanned(experiment, listing, false),
            units: routine.units,
        })
    }

    fn reads(&self, kernel: &Kernel) -> u8 {
        match kernel {
            Kernel::Scatter(slots) | Kernel::Clocked(slots) if self.is_hardware => {
                (SLOTS_READ / slots.count).clamp(1, MOST_READS) as u8
            }

            _ => 1,
        }
    }

    /// A simulator gets just enough to tell a step from the loop's exit, and from the luck of the draw.
    fn longer_instructions(&self, kernel: &Kernel) -> u32 {
        match (self.timing, is_random(kernel)) {
            (Timing::Timer, false) if self.is_hardware => 1 << 21,
            _ if self.is_hardware => 1 << 18,
            (Timing::Model, true) if matches!(kernel, Kernel::Scatter(_)) => 10 << 10,
            _ if matches!(kernel, Kernel::Shadow { links: 1.., .. }) => 1 << 9,
            _ => 2 << 10,
        }
    }
}

fn write_listing(routine: &Routine, setup: &Code, tail: &Code) -> String {
    let notes = routine.notes.iter().map(|note| format!("// {note}\n"));
    let parts =
        [("setup", setup), ("lead-in", &routine.lead), ("body", &routine.body), ("tail", tail)];
    notes.chain(parts.map(|(name, code)| listing::part(name, code))).collect()
}

#[cfg(test)]
mod tests {
    use llvm::mc::Mc;

    use super::*;
    use crate::isa::kernel::{Filler, Slots, Transfer};

    #[test]
    fn every_kernels_text_assembles_to_its_bytes() {
        use Filler::*;
        let slots = Slots { count: 70_000, stride: 4160, in_blocks: true };
        let transfer = |bytes, offset| Transfer { bytes, offset };
        let fillers =
            [Nop, Integer, Vector, Load, Store, IntegerZero, VectorZero].map(|it| (it, 2)).to_vec();
        let kernels = [
            Kernel::Chase,
            Kernel::Scatter(slots),
            Kernel::Clocked(slots),
            Kernel::Pairs { blocks: 100, offset: 512 },
            Kernel::Bursts { bytes: 1 << 20, loads: 20 },
            Kernel::Stream { bytes: 4096 },
            Kernel::Forward { store: transfer(8, 60), load: transfer(1, 63) },
            Kernel::Forward { store: transfer(2, 3), load: transfer(4, 1) },
            Kernel::Straight { bytes: 8192 },
            Kernel::Hops { count: 300, spacing: 4164 },
            Kernel::Nest { depth: 5 },
            Kernel::Guesses { random: 4 },
            Kernel::Loop { offset: 12 },
            Kernel::Adds { nops: 3 },
            Kernel::Shadow { links: 3, fillers },
            Kernel::Moves { is_vector: true, moves: 2 },
            Kernel::Moves { is_vector: false, moves: 2 },
        ];
        for (set, expected) in [(InstructionSet::A64, 17), (InstructionSet::T32, 10)] {
            let isa = isa::executable(set).unwrap();
            let room = Room { data_address: 0x4000_0000, code_address: 0x8400, reads: 1 };
            let routines: Vec<_> =
                kernels.iter().filter_map(|kernel| isa.routine(kernel, room)).collect();
            assert_eq!(routines.len(), expected);
            let mut code = Code::default();
            for routine in routines {
                let tail = isa.finish(&routine, 8);
                [routine.setup, routine.lead, routine.body, tail]
                    .into_iter()
                    .for_each(|part| code.append(part));
            }
            let assembled = Mc::new(isa.dialect())
                .unwrap()
                .assemble(&code.lines.join("\n"), "kernels")
                .unwrap();
            for ((own, theirs), line) in
                isa.split(&code.bytes).iter().zip(isa.split(&assembled)).zip(&code.lines)
            {
                assert_eq!(*own, theirs, "{line}");
            }
            assert_eq!(assembled.len(), code.bytes.len());
        }
    }
}
