//! What sysfs and procfs say. Any of it may be missing or forbidden.

use core::fmt::{Arguments, Write};

use linux_raw_sys::general::*;
use shared::caches::{self, Cache, Claims};
use shared::linux::{list_event, list_holds};

use crate::system::{self, Descriptor, call};

const PMUS: &str = "/sys/bus/event_source/devices";

type Text = heapless::String<1024>;

/// As `/init`, nobody else will.
pub fn mount_if_first_process() {
    // SAFETY: the strings end in zeros.
    unsafe {
        if call(__NR_getpid, []) != Ok(1) || open(format_args!("{PMUS}")).is_some() {
            return;
        }
        for (kind, place) in [(c"sysfs", c"/sys"), (c"proc", c"/proc")] {
            let (kind, place) = (kind.as_ptr() as usize, place.as_ptr() as usize);
            let _ = call(__NR_mkdirat, [AT_FDCWD as usize, place, 0o555]);
            let _ = call(__NR_mount, [kind, place, kind]);
        }
    }
}

pub fn paranoid() -> Option<i8> {
    read(format_args!("/proc/sys/kernel/perf_event_paranoid"))?.trim().parse().ok()
}

/// The kernel answers a read of the register itself with zero.
pub fn revidr(core: u16) -> Option<u64> {
    let path = "regs/identification/revidr_el1";
    hexadecimal(&read(format_args!("/sys/devices/system/cpu/cpu{core}/{path}"))?)
}

/// What the kernel has from the registers or the firmware's tables.
pub fn caches(core: u16) -> Claims {
    caches::claims((0..8).filter_map(|index| {
        let field = |name: &str| {
            read(format_args!("/sys/devices/system/cpu/cpu{core}/cache/index{index}/{name}"))
        };
        let number = |name: &str| field(name)?.trim().trim_end_matches('K').parse::<u32>().ok();
        Some(Cache {
            level: number("level")? as u8,
            holds_data: field("type")?.trim() != "Instruction",
            bytes: u64::from(number("size")?) << 10,
            line_bytes: number("coherency_line_size").unwrap_or(0),
            ways: number("ways_of_associativity").unwrap_or(0),
        })
    }))
}

/// The events of the core's PMU, if it has the architecture's numbers for them. Apple's has not.
pub fn common_events(core: u16) -> Option<[u64; 2]> {
    let mut found = None;
    for_each_name(format_args!("{PMUS}"), |pmu| {
        let number = |name: &str| {
            hexadecimal(read(format_args!("{PMUS}/{pmu}/events/{name}"))?.strip_prefix("event=")?)
        };
        let cores = read(format_args!("{PMUS}/{pmu}/cpus"));
        if cores.is_some_and(|list| list_holds(&list, core)) && number("cpu_cycles") == Some(0x11) {
            let listed = found.insert([0; 2]);
            for_each_name(format_args!("{PMUS}/{pmu}/events"), |name| {
                number(name).into_iter().for_each(|event| list_event(listed, event as u16));
            });
        }
    });
    found
}

fn hexadecimal(text: &str) -> Option<u64> {
    u64::from_str_radix(text.trim().strip_prefix("0x")?, 16).ok()
}

fn open(path: Arguments) -> Option<Descriptor> {
    let mut text = Text::new();
    write!(text, "{path}\0").ok()?;
    let arguments = [AT_FDCWD as usize, text.as_ptr() as usize, O_RDONLY as usize];
    // SAFETY: the path ends in a zero.
    unsafe { call(__NR_openat, arguments) }.ok().map(Descriptor)
}

fn read(path: Arguments) -> Option<Text> {
    let mut buffer = [0; 1024];
    let bytes = system::read(open(path)?.0, &mut buffer).ok()?;
    str::from_utf8(&buffer[..bytes]).ok()?.try_into().ok()
}

fn for_each_name(folder: Arguments, mut visit: impl FnMut(&str)) {
    const LENGTH: usize = core::mem::offset_of!(linux_dirent64, d_reclen);
    const NAME: usize = core::mem::offset_of!(linux_dirent64, d_name);
    let Some(folder) = open(folder) else { return };
    let mut buffer = [0u8; 2048];
    let list = |buffer: &mut [u8]| {
        // SAFETY: the kernel writes within the buffer.
        unsafe { call(__NR_getdents64, [folder.0, buffer.as_mut_ptr() as usize, buffer.len()]) }
    };
    while let Ok(bytes @ 1..) = list(&mut buffer) {
        let mut rest = &buffer[..bytes];
        while !rest.is_empty() {
            let entry;
            (entry, rest) =
                rest.split_at(u16::from_le_bytes([rest[LENGTH], rest[LENGTH + 1]]).into());
            let name = core::ffi::CStr::from_bytes_until_nul(&entry[NAME..]).unwrap_or_default();
            visit(name.to_str().unwrap_or_default());
        }
    }
}
