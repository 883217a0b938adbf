//! What a campaign keeps beside its experiments.

use serde::Serialize;
use serde::de::DeserializeOwned;

/// Something that a campaign keeps by name, and that refers to its experiments.
pub trait Record: Serialize + DeserializeOwned {
    const KIND: &'static str;
    fn name(&self) -> &str;
}
