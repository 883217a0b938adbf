use std::fs;
use std::path::PathBuf;

use present::report;
use types::error::{Blame, Result};

/// Print the manual page, or write one for every command
#[derive(clap::Args)]
pub struct Command {
    /// The folder to write them to
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
}

impl Command {
    pub fn run(self, cli: clap::Command) -> Result<()> {
        let Some(folder) = self.output else {
            return report::print(|out| clap_mangen::Man::new(cli).render(out));
        };
        let written =
            fs::create_dir_all(&folder).and_then(|()| clap_mangen::generate_to(cli, &folder));
        written.blame_input(format_args!("cannot write to {}", folder.display()))
    }
}
