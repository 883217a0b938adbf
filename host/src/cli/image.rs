use std::path::PathBuf;

use device::image;
use device::profile::Profile;
use present::output;
use types::error::Result;

/// Write the firmware as one bootable file
#[derive(clap::Args)]
pub struct Command {
    /// The board that will boot it: a name from `boards`, or a profile of your own
    #[arg(long)]
    board: String,
    /// Where to write it
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
}

impl Command {
    pub fn run(self) -> Result<()> {
        let profile = Profile::load(&self.board)?;
        output::save(&self.output, image::bootable(&profile)?, profile.file().as_slice())
    }
}
