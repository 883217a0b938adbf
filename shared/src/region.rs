//! Memory that a job brings beside its fixed areas: a user's code, constants and buffers.
//!
//! Regions lie in the arena, which is as much of the board's RAM as the firmware could find. The
//! host lays them out. Bytes that no seed can give are uploaded once, to a place in the arena above
//! the regions, and each job that copies them names their hash.

use crc::{CRC_32_ISO_HDLC, CRC_64_XZ, Crc};
use serde::{Deserialize, Serialize};

use crate::pattern::Pattern;

/// The most regions of one job whose checksums come back.
pub const MOST_CHECKSUMS: usize = 64;
/// The CRC-32 of zlib and Ethernet.
pub static CHECKSUM: Crc<u32> = Crc::<u32>::new(&CRC_32_ISO_HDLC);
pub static UPLOAD_HASH: Crc<u64> = Crc::<u64>::new(&CRC_64_XZ);

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Span {
    pub address: u64,
    pub bytes: u64,
}

impl Span {
    pub fn end(self) -> u64 {
        self.address.saturating_add(self.bytes)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Region<C = Contents> {
    pub address: u64,
    pub bytes: u32,
    pub role: Role,
    pub contents: C,
}

/// Regions that share a page must all be code, or all be data.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// Read and executed. It is written when a length is loaded.
    Code,
    /// A supervisor call that lies over code at this length, and ends the run as the tail's does.
    Exit { length: u8 },
    /// Read and written, and written afresh before each run.
    Data,
    /// The same, and the report has its checksum after the last run.
    Output,
    /// Read and written, and left as it is, like a stack.
    Scratch,
    /// Written once for the whole job, and then read through so many times. `in_blocks` asks for
    /// it to be mapped in 2 MiB blocks, as only the firmware can.
    Settled { reads: u8, in_blocks: bool },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Contents {
    Pattern(Pattern),
    /// A copy of the bytes at this offset into the arena.
    Upload {
        offset: u32,
        hash: u64,
    },
}

/// Part of an upload. It is answered with one byte: 1 if it fitted, 0 if not.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Piece<'a> {
    pub offset: u32,
    pub deflated: &'a [u8],
}

/// The firmware's own view of the arena.
pub struct Arena<'a> {
    /// Where a snippet sees its first byte.
    pub address: u64,
    pub memory: &'a mut [u8],
}

impl Role {
    pub fn is_code(self) -> bool {
        matches!(self, Role::Code | Role::Exit { .. })
    }

    pub fn is_loaded_at(self, length: usize) -> bool {
        self == Role::Code || self == Role::Exit { length: length as u8 }
    }

    pub fn is_refilled(self) -> bool {
        matches!(self, Role::Data | Role::Output)
    }
}

impl<C> Region<C> {
    pub fn end(&self) -> u64 {
        self.address.saturating_add(self.bytes.into())
    }

    /// Its place in memory that starts at `base`.
    pub fn offsets(&self, base: u64) -> Option<core::ops::Range<usize>> {
        let start = usize::try_from(self.address.checked_sub(base)?).ok()?;
        Some(start..start.checked_add(self.bytes as usize)?)
    }
}

impl Region {
    /// `uploads` is the arena from offset `first` on. `None` if the upload is not within that.
    pub fn write_to(&self, target: &mut [u8], uploads: &[u8], first: usize) -> Option<()> {
        match self.contents {
            Contents::Pattern(pattern) => pattern.write(target, self.address),
            Contents::Upload { offset, .. } => {
                let rest = uploads.get((offset as usize).checked_sub(first)?..)?;
                target.copy_from_slice(rest.get(..target.len())?);
            }
        }
        Some(())
    }
}

impl Arena<'_> {
    /// `None` unless the region lies inside.
    pub fn bytes(&self, region: &Region) -> Option<&[u8]> {
        self.memory.get(region.offsets(self.address)?)
    }

    pub fn write(&mut self, region: &Region) -> Option<()> {
        let place = region.offsets(self.address)?;
        let (below, above) = self.memory.split_at_mut_checked(place.end)?;
        region.write_to(&mut below[place.start..], above, place.end)
    }

    /// Whether the region copies an upload that is not there, or no longer.
    pub fn lacks(&self, region: &Region) -> bool {
        let Contents::Upload { offset, hash } = region.contents else { return false };
        let rest = self.memory.get(offset as usize..);
        let held = rest.and_then(|rest| rest.get(..region.bytes as usize));
        held.is_none_or(|bytes| UPLOAD_HASH.checksum(bytes) != hash)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_upload_is_known_by_its_hash_and_copied_only_from_above_its_region() {
        let mut arena = Arena { address: 0x100, memory: &mut [0; 16] };
        let contents = Contents::Upload { offset: 12, hash: UPLOAD_HASH.checksum(b"data") };
        let region = Region { address: 0x102, bytes: 4, role: Role::Output, contents };
        assert!(arena.lacks(&region));
        arena.memory[12..].copy_from_slice(b"data");
        assert!(!arena.lacks(&region) && arena.write(&region).is_some());
        assert_eq!(arena.bytes(&region), Some(&b"data"[..]));
        for address in [0xff, 0x10a, 0x10d, u64::MAX] {
            assert_eq!(arena.write(&Region { address, ..region }), None, "{address:#x}");
        }
        assert_eq!(CHECKSUM.checksum(b"123456789"), 0xcbf4_3926);
    }
}
