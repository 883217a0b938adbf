//! What a load costs after a store to some of the same bytes.

use codegen::isa::kernel::{Kernel, Transfer};
use results::analyse::steps::Estimate;
use types::probe::{Forwarded, Probes};
use types::result::rounded;

use super::meter::Made;
use super::prober::{Probed, Prober};
use super::sweep::Sweep;

pub fn matrix(prober: &mut Prober, found: &mut Probes) -> Probed {
    let word = if prober.subject.is_microcontroller() { 4 } else { 8 };
    let at_start = |bytes| Transfer { bytes, offset: 0 };
    let method = format!(
        "A store of so many bytes, and a load of {word} from the same address, which gives the next store its data."
    );
    let kernel = move |bytes| Kernel::Forward { store: at_start(bytes), load: at_start(word) };
    let mut sweep =
        Sweep::plain("store forwarding", ["bytes stored", "cycles a pair"], &method, kernel);
    let widths: Vec<u32> = [1, 2, 4, 8].into_iter().filter(|&bytes| bytes <= word).collect();
    sweep.add(prober, widths.clone())?;
    for (name, bytes) in [("store_forwarding.cycles", word), ("store_forwarding.failed_cycles", 1)]
    {
        found
            .findings
            .extend(sweep.y(bytes).map(|cycles| sweep.height(name, Estimate::about(cycles, 0.02))));
    }

    let mut pairs: Vec<_> = widths
        .iter()
        .flat_map(|&store| widths.iter().map(move |&load| [store, load].map(at_start)))
        .collect();
    // Both ends of a line, which has every boundary that matters. A simulator gets one row of each.
    let offsets = if prober.subject.made == Made::Simulator {
        vec![0, 60]
    } else {
        (0..16).chain(56..64).collect()
    };
    for offset in offsets {
        let overlapping = (offset + 1u32).saturating_sub(word / 2)..offset + word;
        let loads = overlapping
            .filter(|&at| (offset, at) != (0, 0))
            .map(|offset| Transfer { bytes: word / 2, offset });
        pairs.extend(loads.map(|load| [Transfer { bytes: word, offset }, load]));
    }
    let samples = prober.time(&Vec::from_iter(
        pairs.iter().map(|&[store, load]| Kernel::Forward { store, load }),
    ))?;
    for ([store, load], sample) in pairs.into_iter().zip(samples) {
        match sample {
            Ok(sample) => found.store_forwarding.push(Forwarded {
                store_bytes: store.bytes,
                store_offset: store.offset,
                load_bytes: load.bytes,
                load_offset: load.offset,
                cycles: rounded(sample.cycles),
                experiment: sample.experiment,
            }),
            Err(cause) => sweep.note_failure(cause),
        }
    }
    sweep.end(found, "bytes")
}
