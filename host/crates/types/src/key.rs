//! The name under which an experiment is stored.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// The hash under which an experiment is stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Key(#[serde(with = "hex")] pub [u8; 16]);

impl Key {
    pub fn of(experiment: &impl Serialize) -> Key {
        let digest =
            Sha256::digest(serde_json::to_vec(experiment).expect("an experiment is plain data"));
        Key(std::array::from_fn(|index| digest[index]))
    }
}
