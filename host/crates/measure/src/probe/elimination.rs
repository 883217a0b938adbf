//! Whether the renamer deals with moves and zeroing by itself.

use codegen::isa::kernel::{Filler, Kernel};
use results::analyse::steps::Estimate;
use types::probe::Probes;

use super::back_end::filler_cycles;
use super::prober::{Probed, Prober};
use super::sweep::Sweep;

/// One rate must be this much above another to count as higher.
const FASTER: f64 = 1.15;
const FILLERS: u32 = 256;

pub fn moves_and_zeros(prober: &mut Prober, found: &mut Probes) -> Probed {
    if prober.subject.is_microcontroller() {
        return Err("a Cortex-M renames no registers".into());
    }
    let verdict = |is_eliminated: bool| Estimate::exactly(u8::from(is_eliminated).into());
    let nop = filler_cycles(prober, &vec![(Filler::Nop, 1.0)])?;
    for (file, work, zero) in [
        ("int", Filler::Integer, Filler::IntegerZero),
        ("vector", Filler::Vector, Filler::VectorZero),
    ] {
        let method = "A chain of adds, with so many moves between them. A move that is eliminated adds no time.";
        let kernel = move |moves| Kernel::Moves { is_vector: work == Filler::Vector, moves };
        let mut moves =
            Sweep::plain(&format!("{file} moves"), ["moves", "cycles an add"], method, kernel);
        moves.add(prober, 0..3)?;
        let added = moves.y(1).zip(moves.y(0)).map(|(with, without)| with - without);
        found.findings.extend(
            added.map(|added| {
                moves.height(&format!("{file}_move.eliminated"), verdict(added < 0.6))
            }),
        );

        let method = format!(
            "{FILLERS} independent instructions, of which so many set a register to zero. \
            Those run faster than the pipes could take them if they are eliminated."
        );
        let kernel = move |zeros| Kernel::Shadow {
            links: 0,
            fillers: vec![(work, FILLERS - zeros), (zero, zeros)],
        };
        let mut zeros =
            Sweep::plain(&format!("{file} zeros"), ["zeroings", "cycles"], &method, kernel);
        zeros.add(prober, [0, FILLERS / 2, FILLERS])?;
        let name = format!("{file}_zero.eliminated");
        found.findings.extend(zeros.y(0).zip(zeros.y(FILLERS)).map(|(working, zeroing)| {
            match working > FASTER * zeroing {
                false if working < FASTER * nop * f64::from(FILLERS) => zeros
                    .lacking(&name, "ordinary instructions are as fast as no-ops here, so saving a pipe would not show"),
                is_eliminated => zeros.height(&name, verdict(is_eliminated)),
            }
        }));
        found.curves.extend([moves.curve, zeros.curve]);
    }
    Err("its curve lacks points".into())
}
