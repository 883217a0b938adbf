//! Passes the firmware's `defmt` messages to the `log` crate.

use std::sync::LazyLock;

use defmt_decoder::Table;

use crate::image;

/// The decoder needs the file aligned, as a copy on the heap is.
static TABLE: LazyLock<Option<Table>> =
    LazyLock::new(|| Table::parse(&Vec::from(image::ARM64_ELF)).ok().flatten());

/// A message is only a number and its arguments, so only our own build's can be read.
pub fn forward(message: &[u8], build_id: &[u8]) {
    if !log::log_enabled!(log::Level::Info) {
        return;
    }
    let table = TABLE.as_ref().filter(|_| build_id == image::build_id());
    match table.and_then(|table| table.decode(message).ok()) {
        Some((frame, _)) => log::info!("firmware: {}", frame.display_message()),
        None => log::info!("firmware: a message that this build cannot decode"),
    }
}
