//! Finds the [`Platform`] in ACPI's static tables: SPCR for the console, MADT for the GIC and the
//! cores, FADT for PSCI and GTDT for the timer and watchdogs. Offsets are those of ACPICA's headers.

#[cfg(test)]
mod tests;

use crate::platform::{
    Conduit, Console, Core, InterruptController, MOST_CORES, PRIVATE_INTERRUPTS, Platform,
    UartKind, Watchdog, WatchdogKind,
};
use crate::redistributors::{self, MOST_RANGES, Range, Ranges};

const HEADER_BYTES: usize = 36;
const MADT_ENTRIES: usize = 44;
const GIC_CPU_INTERFACE: u8 = 11;
const GIC_DISTRIBUTOR: u8 = 12;
const GIC_REDISTRIBUTORS: u8 = 14;
const GTDT_WATCHDOG: u8 = 1;
const SECURE_WATCHDOG: u64 = 1 << 2;
const AFFINITY_BITS: u64 = 0xff_00ff_ffff;
/// The OEM that QEMU's tables name.
const VIRTUAL_MACHINE: &[u8] = b"BOCHS ";

/// `memory` gives so many bytes at a physical address. `root` is the address of the RSDP.
pub fn discover<'a>(root: u64, memory: impl Fn(u64, usize) -> &'a [u8]) -> Option<Platform> {
    let table = |address: u64| {
        let address = Some(address).filter(|&address| address != 0)?;
        Some(memory(address, field::<4>(memory(address, HEADER_BYTES), 4)? as usize))
    };
    let xsdt = table(field::<8>(memory(root, HEADER_BYTES), 24)?)?;
    let addresses = xsdt.get(HEADER_BYTES..)?.as_chunks().0;
    let find = |signature: &[u8]| {
        let mut tables = addresses.iter().filter_map(|&address| table(u64::from_le_bytes(address)));
        tables.find(|table| table.starts_with(signature)).unwrap_or_default()
    };
    let (spcr, madt, gtdt) = (find(b"SPCR"), find(b"APIC"), find(b"GTDT"));
    let redistributor_ranges = redistributor_ranges(madt);
    let virtual_timer = field::<4>(gtdt, 64).map(|number| number as u32);
    let console = console(spcr);
    let can_doze = console.is_some_and(|console| console.kind == UartKind::Pl011)
        && spcr.get(10..16) == Some(VIRTUAL_MACHINE);
    let mut platform = Platform {
        console,
        interrupts: interrupt_controller(madt, &redistributor_ranges),
        redistributor_ranges,
        timer_interrupt: virtual_timer.filter(|number| PRIVATE_INTERRUPTS.contains(number)),
        wake_interrupt: field::<4>(spcr, 54).filter(|_| can_doze).map(|number| number as u32),
        psci: conduit(find(b"FACP")),
        ..Platform::default()
    };
    let affinities = usable_cores(madt).filter_map(|entry| field::<8>(entry, 68));
    let core = |mpidr| Core { affinity: mpidr & AFFINITY_BITS, release_address: None };
    platform.cores.extend(affinities.map(core).take(platform.cores.capacity()));
    let classes = usable_cores(madt).map(|entry| entry.get(76).copied().unwrap_or_default());
    platform.kinds = crate::platform::kinds(
        classes.map(|class| heapless::format!(24; "efficiency class {class}").unwrap_or_default()),
    );
    platform.watchdogs.extend(watchdogs(gtdt).take(platform.watchdogs.capacity()));
    Some(platform)
}

/// A little-endian number of `BYTES` bytes.
fn field<const BYTES: usize>(table: &[u8], offset: usize) -> Option<u64> {
    let bytes = table.get(offset..)?.first_chunk::<BYTES>()?;
    Some(bytes.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte)))
}

fn console(spcr: &[u8]) -> Option<Console> {
    let is_in_memory = *spcr.get(40)? == 0;
    let address = field::<8>(spcr, 44).filter(|&address| is_in_memory && address != 0)?;
    Some(match spcr[36] {
        0x03 => Console::new(UartKind::Pl011, address),
        0x0d | 0x0e => Console::new(UartKind::Sbsa, address),
        // Its data register lies at 0x40 in the Pi's block of auxiliary devices.
        0x10 => Console::new(UartKind::MiniUart, address | 0x40),
        0x00 | 0x01 | 0x05 | 0x12 => {
            // As in Linux, registers lie as far apart as an access is wide.
            let reg_shift = if let size @ 2..=3 = spcr[43] { size - 1 } else { 0 };
            let plain = Console::new(UartKind::Ns16550, address);
            Console { reg_shift, reg_io_width: 1 << reg_shift, ..plain }
        }
        _ => return None,
    })
}

fn entries(madt: &[u8], kind: u8) -> impl Iterator<Item = &[u8]> {
    let mut rest = madt.get(MADT_ENTRIES..).unwrap_or_default();
    let all = core::iter::from_fn(move || {
        let bytes = *rest.get(1).filter(|&&bytes| bytes >= 2)?;
        rest.split_off(..usize::from(bytes))
    });
    all.filter(move |entry| entry[0] == kind)
}

fn usable_cores(madt: &[u8]) -> impl Iterator<Item = &[u8]> {
    entries(madt, GIC_CPU_INTERFACE).filter(|entry| entry.get(12).is_some_and(|it| it & 1 != 0))
}

/// They are given either as ranges or core by core.
fn redistributor_ranges(madt: &[u8]) -> Ranges {
    let range = |entry| Some(Range::new(field::<8>(entry, 4)?, field::<4>(entry, 12)?));
    let ranges = entries(madt, GIC_REDISTRIBUTORS).filter_map(range);
    let ranges: Ranges = ranges.filter(|range| range.address != 0).take(MOST_RANGES).collect();
    if !ranges.is_empty() {
        return ranges;
    }
    let by_core = usable_cores(madt).filter_map(|entry| field::<8>(entry, 60));
    let mut addresses: heapless::Vec<u64, MOST_CORES> =
        by_core.filter(|&address| address != 0).take(MOST_CORES).collect();
    redistributors::gather(&mut addresses)
}

fn interrupt_controller(madt: &[u8], ranges: &[Range]) -> Option<InterruptController> {
    let entry = entries(madt, GIC_DISTRIBUTOR).next()?;
    let (distributor, version) = (field::<8>(entry, 8)?, *entry.get(20)?);
    match (version, ranges.first().map(|range| range.address)) {
        (0 | 3 | 4, Some(redistributors)) => {
            Some(InterruptController::GicV3 { distributor, redistributors })
        }
        (0..=2, _) => {
            let cpu_interface = field::<8>(usable_cores(madt).next()?, 32)?;
            Some(InterruptController::GicV2 { distributor, cpu_interface })
        }
        _ => None,
    }
}

fn watchdogs(gtdt: &[u8]) -> impl Iterator<Item = Watchdog> {
    let [count, offset] = [88, 92].map(|at| field::<4>(gtdt, at).unwrap_or(0) as usize);
    let mut rest = gtdt.get(offset..).unwrap_or_default();
    let timers = core::iter::from_fn(move || {
        let bytes = field::<2>(rest, 1).filter(|&bytes| bytes > 0)?;
        rest.split_off(..bytes as usize)
    });
    timers.take(count).filter_map(|timer| {
        let is_ours = timer[0] == GTDT_WATCHDOG && field::<4>(timer, 24)? & SECURE_WATCHDOG == 0;
        let address = field::<8>(timer, 12).filter(|&address| is_ours && address != 0)?;
        Some(Watchdog { kind: WatchdogKind::Sbsa, address })
    })
}

fn conduit(fadt: &[u8]) -> Option<Conduit> {
    let flags = fadt.get(129)?;
    (flags & 1 != 0).then_some(if flags & 2 != 0 { Conduit::Hvc } else { Conduit::Smc })
}
