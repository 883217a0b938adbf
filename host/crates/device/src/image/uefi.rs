//! The UEFI application: the loader's ELF file and an arm64 image, made into one PE file.

use object::write::pe::{NtHeaders, Writer};
use object::{Object, ObjectSection, pe};

static LOADER_ELF: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/uefi.elf"));

const PAGE_BYTES: u32 = 4096;
const DIRECTORIES: usize = 16;

pub fn application(image: &[u8]) -> Vec<u8> {
    let loader = object::File::parse(LOADER_ELF).expect("the linker wrote it");
    let [text, data] = [".text", ".data"].map(|name| {
        let section = loader.section_by_name(name).expect("the linker script has it");
        section.data().expect("the linker wrote it")
    });
    // From the image's header.
    let room = u32::from_le_bytes(*image[0x10..].first_chunk().expect("it has a header"));

    let mut file = Vec::new();
    let mut writer = Writer::new(true, PAGE_BYTES, PAGE_BYTES, &mut file);
    writer.reserve_dos_header();
    writer.reserve_nt_headers(DIRECTORIES);
    writer.reserve_section_headers(4);
    // No page is both writable and executable, which some machines forbid. The image runs only
    // once UEFI's MMU is off.
    let sections = [
        (writer.reserve_text_section(text.len() as u32), text),
        (writer.reserve_data_section(data.len() as u32, data.len() as u32), data),
        (writer.reserve_data_section(room, image.len() as u32), image),
    ];
    // Each is a pointer, which the linker has set as if the file were loaded at 0.
    for (address, _) in loader.dynamic_relocations().into_iter().flatten() {
        writer.add_reloc(address as u32, pe::IMAGE_REL_BASED_DIR64);
    }
    writer.reserve_reloc_section();

    writer.write_empty_dos_header().expect("a vector grows");
    writer.write_nt_headers(headers(loader.entry() as u32));
    writer.write_section_headers();
    for (place, bytes) in sections {
        writer.write_section(place.file_offset, bytes);
    }
    writer.write_reloc_section();
    file
}

fn headers(address_of_entry_point: u32) -> NtHeaders {
    NtHeaders {
        machine: pe::IMAGE_FILE_MACHINE_ARM64,
        characteristics: pe::IMAGE_FILE_EXECUTABLE_IMAGE | pe::IMAGE_FILE_LARGE_ADDRESS_AWARE,
        subsystem: pe::IMAGE_SUBSYSTEM_EFI_APPLICATION,
        dll_characteristics: pe::IMAGE_DLLCHARACTERISTICS_NX_COMPAT,
        address_of_entry_point,
        image_base: 0,
        time_date_stamp: 0,
        major_linker_version: 0,
        minor_linker_version: 0,
        major_operating_system_version: 0,
        minor_operating_system_version: 0,
        major_image_version: 0,
        minor_image_version: 0,
        major_subsystem_version: 0,
        minor_subsystem_version: 0,
        size_of_stack_reserve: 0,
        size_of_stack_commit: 0,
        size_of_heap_reserve: 0,
        size_of_heap_commit: 0,
    }
}
