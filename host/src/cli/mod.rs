//! The command line. Each command is a module with a `Command` and its `run`.

mod boards;
mod catalog;
mod choices;
mod compare;
mod completions;
mod doctor;
mod exegesis;
mod explain;
mod export;
mod flash;
mod forms;
mod gcc_types;
mod image;
mod list;
mod logging;
mod man;
mod measure;
mod merge;
mod probe;
mod progress;
mod recovery;
mod report;
mod run;
mod survey;
mod target;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use types::error::Result;
use types::say;

/// Tells you what every instruction costs on an Arm core.
#[derive(Parser)]
#[command(name = "barebench", version, after_help = EXIT_CODES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Show the firmware's log; twice for more
    #[arg(short, long, global = true, action = clap::ArgAction::Count)]
    verbose: u8,
}

const EXIT_CODES: &str = "Exit codes: 0 done, 1 there is no figure or a comparison failed, \
                          2 bad usage or input, 3 the board, the link or a tool failed.";

#[derive(Subcommand)]
enum Command {
    List(list::Command),
    Explain(explain::Command),
    Measure(measure::Command),
    Run(run::Command),
    Probe(probe::Command),
    Report(report::Command),
    Boards(boards::Command),
    Compare(compare::Command),
    Merge(merge::Command),
    Export(export::Command),
    Types(gcc_types::Command),
    Image(image::Command),
    Flash(flash::Command),
    Doctor(doctor::Command),
    Survey(survey::Command),
    #[command(subcommand)]
    Catalog(catalog::Command),
    Completions(completions::Command),
    Man(man::Command),
}

impl Command {
    fn run(self) -> Result<ExitCode> {
        let done = match self {
            Command::Run(command) => return command.run(),
            Command::Measure(command) => return command.run(),
            Command::Probe(command) => return command.run(),
            Command::Compare(command) => return command.run(),
            Command::List(command) => command.run(),
            Command::Explain(command) => command.run(),

            Command::Report(command) => command.run(),
            Command::Boards(command) => command.run(),
            Command::Merge(command) => command.run(),
            Command::Export(command) => command.run(),
            Command::Types(command) => command.run(),
            Command::Image(command) => command.run(),
            Command::Flash(command) => command.run(),
            Command::Doctor(command) => command.run(),
            Command::Survey(command) => command.run(),
            Command::Catalog(command) => command.run(),
            Command::Completions(command) => command.run(Cli::command()),
            Command::Man(command) => command.run(Cli::command()),
        };
        done.map(|()| ExitCode::SUCCESS)
    }
}

/// Runs the command line that the process was given.
pub fn main() -> ExitCode {
    let run = |arguments| {
        let cli = Cli::parse_from(arguments);
        logging::start(cli.verbose);
        cli.command.run()
    };
    exegesis::translate(std::env::args_os().collect()).and_then(run).unwrap_or_else(|error| {
        say!("error: {error}");
        ExitCode::from(error.exit_code())
    })
}
