use super::*;

const ROOT: usize = 0x10;
const SPCR: usize = 0x100;

/// A server unlike QEMU: a 16550, a redistributor for each core, and one core switched off.
fn server() -> Vec<u8> {
    let mut memory = vec![0; 0x800];
    let mut put = |at: usize, value: u64| {
        let bytes = value.to_le_bytes();
        memory[at..].iter_mut().zip(bytes).for_each(|(byte, value)| *byte |= value);
    };
    let (xsdt, fadt, madt, gtdt) = (0x40, 0x200, 0x400, 0x600);
    put(ROOT + 24, xsdt as u64);
    let tables = [
        (xsdt, b"XSDT", 76),
        (SPCR, b"SPCR", 80),
        (fadt, b"FACP", 276),
        (madt, b"APIC", 308),
        (gtdt, b"GTDT", 152),
    ];
    for (index, (at, signature, bytes)) in tables.into_iter().enumerate() {
        put(at, u64::from(u32::from_le_bytes(*signature)) | bytes << 32);
        // The first slot is left empty, as firmware does to withdraw a table.
        put(xsdt + 36 + 8 * index, if index == 0 { 0 } else { at as u64 });
    }
    for (offset, value) in [(36, 0x12), (43, 3), (44, 0x1_0c28_0000)] {
        put(SPCR + offset, value);
    }
    put(fadt + 129, 1);
    put(gtdt + 56, 30);
    put(gtdt + 64, 19);
    put(gtdt + 88, 2 | 96 << 32);
    for (entry, control, flags) in [(gtdt + 96, 0x2a48_0000, 4), (gtdt + 124, 0x2a44_0000, 0)] {
        put(entry, 1 | 28 << 8);
        put(entry + 12, control);
        put(entry + 24, flags);
    }
    for (offset, value) in [(44, 12 | 24 << 8), (52, 0x3000_0000), (64, 3)] {
        put(madt + offset, value);
    }
    for (index, enabled) in [1, 0, 1].into_iter().enumerate() {
        let (entry, number) = (madt + 68 + 80 * index, index as u64);
        put(entry, 11 | 80 << 8);
        put(entry + 12, enabled);
        put(entry + 60, 0x3014_0000 + 0x4_0000 * number);
        put(entry + 68, 0x8100_0000 | number << 16);
    }
    memory
}

fn platform(memory: &[u8]) -> Option<Platform> {
    let view = |at, bytes| memory.get(at as usize..).and_then(|rest| rest.get(..bytes));
    discover(ROOT as u64, |at, bytes| view(at, bytes).unwrap_or_default())
}

#[test]
fn a_servers_tables_give_its_console_gic_cores_and_watchdog() {
    let found = platform(&server()).unwrap();
    let uart = Console::new(UartKind::Ns16550, 0x1_0c28_0000);
    assert_eq!(found.console, Some(Console { reg_shift: 2, reg_io_width: 4, ..uart }));
    let (distributor, redistributors) = (0x3000_0000, 0x3014_0000);
    assert_eq!(found.interrupts, Some(InterruptController::GicV3 { distributor, redistributors }));
    assert_eq!((found.psci, found.wake_interrupt), (Some(Conduit::Smc), None));
    assert!(found.cores.iter().map(|core| core.affinity).eq([0, 0x2_0000]));
    assert_eq!(found.watchdogs, [Watchdog { kind: WatchdogKind::Sbsa, address: 0x2a44_0000 }]);
}

#[test]
fn the_timers_interrupt_is_the_gtdts_unless_that_is_no_private_one() {
    let mut memory = server();
    assert_eq!(platform(&memory).unwrap().timer_interrupt, Some(19));
    memory[0x600 + 64] = 0;
    assert_eq!(platform(&memory).unwrap().timer_interrupt, None);
}

#[test]
fn redistributors_are_taken_core_by_core_or_from_every_range() {
    let mut memory = server();
    let by_core = Range { stride: Some(0x8_0000), ..Range::new(0x3014_0000, 0x9_0000) };
    let found = platform(&memory).unwrap().redistributor_ranges;
    assert_eq!(found, [Range { is_full: true, ..by_core }]);

    let sockets = [0x1001_0014_0000, 0x5001_0014_0000].map(|at| Range::new(at, 0x100_0000));
    let entry =
        |range: Range| [&[14, 16, 0, 0][..], &range.address.to_le_bytes(), &[0, 0, 0, 1]].concat();
    memory[0x400 + 308..][..32].copy_from_slice(&sockets.map(entry).concat());
    memory[0x400 + 4] += 32;
    assert_eq!(platform(&memory).unwrap().redistributor_ranges, sockets);
}

#[test]
fn a_console_that_is_switched_off_or_in_port_space_is_none() {
    let (mut off, mut ported) = (server(), server());
    off[SPCR + 44..][..8].fill(0);
    ported[SPCR + 40] = 1;
    assert_eq!([off, ported].map(|memory| platform(&memory).unwrap().console), [None; 2]);
}

#[test]
fn no_wrong_byte_makes_discovery_panic_or_loop() {
    for (at, value) in (0..0x6a0).flat_map(|at| [0, 1, 40, 0xff].map(|value| (at, value))) {
        let mut memory = server();
        memory[at] = value;
        assert!(platform(&memory).is_none_or(|found| found.cores.len() <= 3));
    }
}
