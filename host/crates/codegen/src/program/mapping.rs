//! Which second addresses the data area can have.

use shared::job::MOST_MAPPINGS;
use shared::layout::*;
use types::experiment::Mapping;

const ADDRESS_LIMIT: u64 = 1 << 48;
/// What one table of pages covers.
const BLOCK_BYTES: u64 = 2 << 20;
const OWN_AREAS: [(u64, u32); 3] =
    [(DATA_ADDRESS, DATA_BYTES), (STACK_ADDRESS, STACK_BYTES), (CODE_ADDRESS, CODE_BYTES)];

/// Adds `new` to `mappings`, or says why the firmware could not.
pub fn add(mappings: &mut Vec<Mapping>, new: Mapping) -> Result<(), String> {
    let Mapping { address, offset, bytes } = new;
    let end = address.saturating_add(bytes.into());
    let overlaps = |(start, bytes): (u64, u32)| address < start + u64::from(bytes) && start < end;
    let is_in_pages = (address | u64::from(offset | bytes)).is_multiple_of(PAGE_BYTES.into());
    let cause = if mappings.len() == MOST_MAPPINGS {
        format!("at most {MOST_MAPPINGS} mappings are possible")
    } else if bytes == 0 || !is_in_pages {
        format!("it is not in whole pages of {PAGE_BYTES} bytes")
    } else if offset.saturating_add(bytes) > DATA_BYTES {
        format!("it goes past the {DATA_BYTES} bytes of data")
    } else if end > ADDRESS_LIMIT {
        "addresses have 48 bits".to_owned()
    } else if address / BLOCK_BYTES != (end - 1) / BLOCK_BYTES {
        "it crosses a multiple of 2 MiB".to_owned()
    } else if OWN_AREAS.into_iter().any(overlaps) {
        "the snippet's own data, stack or code lies there".to_owned()
    } else if mappings.iter().any(|earlier| overlaps((earlier.address, earlier.bytes))) {
        "an earlier mapping lies there".to_owned()
    } else {
        mappings.push(new);
        return Ok(());
    };
    Err(format!("cannot map memory at {address}: {cause}"))
}
