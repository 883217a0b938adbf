use std::path::PathBuf;

use present::output;
use present::report;
use types::error::Result;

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
        let mut cli = cli.disable_help_subcommand(true);
        cli.build();
        let mut pages = Vec::new();
        render(cli, &mut pages);
        let files: Vec<_> =
            pages.iter().map(|(name, page)| (name.as_str(), Some(&page[..]))).collect();
        output::save_in(&folder, &files, &[])
    }
}

fn render(command: clap::Command, pages: &mut Vec<(String, Vec<u8>)>) {
    command
        .get_subcommands()
        .filter(|it| !it.is_hide_set())
        .for_each(|it| render(it.clone(), pages));
    let (man, mut page) = (clap_mangen::Man::new(command), Vec::new());
    man.render(&mut page).expect("a vector grows");
    pages.push((man.get_filename(), page));
}
