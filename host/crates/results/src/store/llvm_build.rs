//! Which build of LLVM timed a simulated campaign. One version has as many models as it has builds.

use serde::{Deserialize, Serialize};
use types::error::Result;
use types::key::Key;
use types::record::Record;

use super::tables::{Stale, Store};

#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct LlvmBuild(Key);

impl Record for LlvmBuild {
    const KIND: &'static str = "llvm build";

    fn name(&self) -> &str {
        Self::KIND
    }
}

impl Store {
    pub(super) fn llvm_build(&self) -> Result<Option<LlvmBuild>> {
        self.get(LlvmBuild::KIND)
    }

    /// From now on `build` times this campaign, and what another one timed is stale.
    pub fn use_llvm_build(&self, build: Key) -> Result<()> {
        if self.llvm_build()? == Some(LlvmBuild(build)) {
            return Ok(());
        }
        self.transaction(|| {
            let mark =
                "INSERT OR IGNORE INTO records SELECT ?1, key, json_quote(key) FROM experiments";
            self.written(self.connection.execute(mark, [Stale::KIND]))?;
            self.put(&LlvmBuild(build))
        })
    }
}
