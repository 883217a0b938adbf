//! What this image was told: by the bootloader, by the host and by the linker.

use core::cell::OnceCell;

use shared::platform::{self, Platform};

use crate::memory::Solo;

/// How the bootloader left us.
#[derive(Clone, Copy)]
pub struct Arrival {
    /// The physical address in `x0`.
    pub device_tree: u64,
    pub exception_level: u8,
    /// The core that booted.
    pub affinity: u64,
}

static ARRIVAL: Solo<OnceCell<Arrival>> = Solo(OnceCell::new());

/// Only the first counts, which is that of the core that booted.
pub fn record(arrival: Arrival) {
    ARRIVAL.get_or_init(|| arrival);
}

pub fn arrival() -> Arrival {
    *ARRIVAL.get().expect("it is set before main")
}

/// What the host wrote into the image.
pub fn embedded_platform() -> Platform {
    unsafe extern "C" {
        #[link_name = "image_start"]
        safe static HEAD: [u8; platform::IMAGE_OFFSET + platform::IMAGE_BYTES];
    }
    Platform::embedded(&HEAD).unwrap_or_default()
}

pub fn build_id() -> [u8; 8] {
    unsafe extern "C" {
        #[link_name = "build_id"]
        safe static BUILD_ID: [u8; 8];
    }
    BUILD_ID
}
