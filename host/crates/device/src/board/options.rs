//! How to talk to a board.

use std::time::Duration;

use types::description::RunSizes;

use crate::profile::Profile;

#[derive(Debug, Clone)]
pub struct LinkOptions {
    pub baud: u32,
    /// The limit for one run of a snippet, by the board's clock.
    pub timeout: Option<Duration>,
    /// The core to run on, if not the one that booted.
    pub core: Option<u16>,
    /// How long the firmware may stay silent, if not the usual time.
    pub patience: Option<Duration>,
    pub runs: RunSizes,
}

impl Default for LinkOptions {
    fn default() -> Self {
        LinkOptions {
            baud: 115_200,
            timeout: None,
            core: None,
            patience: None,
            runs: RunSizes::default(),
        }
    }
}

impl LinkOptions {
    pub fn for_profile(profile: &Profile) -> Self {
        let usual = LinkOptions::default();
        LinkOptions {
            baud: profile.baud.map_or(usual.baud, Into::into),
            patience: profile.patience_seconds.map(|limit| Duration::from_secs(limit.get().into())),
            runs: profile.runs,
            ..usual
        }
    }
}
