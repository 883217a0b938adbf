//! Which build of LLVM timed a simulated campaign. One version has as many models as it has builds.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use types::error::Error;
use types::error::Result;
use types::key::Key;
use types::pipeline::Pipeline;
use types::recipe::FormRecipe;
use types::record::Record;
use types::snippet::SnippetRecord;

use super::tables::{Stale, Store};

#[derive(Serialize, Deserialize)]
struct LlvmBuild {
    key: Key,
    /// Otherwise what is stale comes from before builds were recorded, and may well be this one's.
    replaces_another: bool,
}

impl Record for LlvmBuild {
    const KIND: &'static str = "llvm build";

    fn name(&self) -> &str {
        Self::KIND
    }
}

impl Store {
    fn llvm_build(&self) -> Result<Option<LlvmBuild>> {
        self.get(LlvmBuild::KIND)
    }

    /// From now on `build` times this campaign, and what another one timed is stale.
    pub fn use_llvm_build(&self, build: Key) -> Result<()> {
        let earlier = self.llvm_build()?;
        if earlier.as_ref().is_some_and(|earlier| earlier.key == build) {
            return Ok(());
        }
        self.transaction(|| {
            if earlier.is_some() && self.pipeline()?.is_some() {
                self.expect::<Pipeline>()?;
            }
            self.mark_all_stale()?;
            self.put(&LlvmBuild { key: build, replaces_another: earlier.is_some() })
        })
    }

    /// Takes on the build of a campaign that is to join this one, and says if all its counts are stale here.
    pub(super) fn share_llvm_build(&self, other: &Store) -> Result<bool> {
        let (own, Some(mut theirs)) = (self.llvm_build()?, other.llvm_build()?) else {
            return Ok(self.llvm_build()?.is_some());
        };
        match own {
            None => self.mark_all_stale()?,
            Some(own) if own.key == theirs.key => theirs.replaces_another |= own.replaces_another,
            Some(_) => {
                return Err(Error::Input(format!(
                    "{} was timed by another build of LLVM; resume it with the build that timed the rest",
                    other.origin
                )));
            }
        }
        self.put(&theirs).map(|()| false)
    }

    /// How many forms and snippets rest on counts that are known to be another build's.
    pub(super) fn count_stale(&self) -> Result<usize> {
        if !self.llvm_build()?.is_some_and(|build| build.replaces_another) {
            return Ok(0);
        }
        let stale = HashSet::<String>::from_iter(self.names::<Stale>()?);
        let is_stale = |key: Key| stale.contains(&hex::encode(key.0));
        let forms = self.all::<FormRecipe>()?.map(|recipe| Ok(recipe?.keys().any(is_stale)));
        let snippets = self.all::<SnippetRecord>()?.map(|record| Ok(is_stale(record?.experiment)));
        forms.chain(snippets).map(|is_stale: Result<bool>| is_stale.map(usize::from)).sum()
    }

    fn mark_all_stale(&self) -> Result<()> {
        let mark = "INSERT OR IGNORE INTO records SELECT ?1, key, json_quote(key) FROM experiments";
        self.written(self.connection.execute(mark, [Stale::KIND]))
    }
}
