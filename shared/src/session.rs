//! What ties a reply to its request. A console may replay its history, and may have several
//! clients, so a sequence number alone proves nothing.

use serde::{Deserialize, Serialize};

use crate::frame::CRC;
use crate::handshake::{CoreIdentity, Greeting};

/// Random bytes that a host draws for each connection.
pub type Nonce = [u8; 8];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Claim {
    pub session: Nonce,
    /// The core to run on, if not the one that booted.
    pub core: Option<u16>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Claimed {
    pub session: Nonce,
    /// The first session since the board was reset. A board has no randomness of its own.
    pub boot: Nonce,
    pub greeting: Greeting,
    pub identity: CoreIdentity,
}

/// Opens a batch, and is never used for another. Alone, it asks for that batch's reply again.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ticket {
    pub session: Nonce,
    pub number: u32,
}

/// Opens a reply.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Receipt {
    ticket: Ticket,
    /// Of the jobs that were run, as they crossed the line.
    checksum: u32,
}

/// The most that a ticket or a receipt takes when encoded.
pub const MOST_RECEIPT_BYTES: usize = 18;

impl Ticket {
    pub fn receipt(self, jobs: &[u8]) -> Receipt {
        Receipt { ticket: self, checksum: CRC.checksum(jobs) }
    }
}
