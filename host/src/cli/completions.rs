use clap_complete::Shell;
use present::report;
use types::error::Result;

/// Print a shell's completion script
#[derive(clap::Args)]
pub struct Command {
    shell: Shell,
}

impl Command {
    pub fn run(self, mut cli: clap::Command) -> Result<()> {
        // The generator panics if it cannot write, as into a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut cli, "barebench", &mut script);
        report::print(|out| out.write_all(&script))
    }
}
