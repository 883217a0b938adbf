use std::collections::HashSet;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::ArgGroup;
use clap::builder::NonEmptyStringValueParser;
use codegen::isa;
use codegen::program::listing;
use measure::campaign::Bench;
use measure::destination::Destination;
use measure::snippet::{Snippet, Source};
use present::report::snippets;
use results::store::Store;
use types::error::{Error, Result};
use types::experiment::InstructionSet;
use types::key::Key;
use types::result::Mode;
use types::snippet::SnippetRecord;
use types::{events, text};

use super::choices::{self, FormatArg};
use super::target::{RunArgs, TargetArgs};

/// Time your own assembly
#[derive(clap::Args)]
#[command(group(ArgGroup::new("source").required(true)))]
pub struct Command {
    /// A file of assembly, or - for standard input
    #[arg(group = "source")]
    file: Option<PathBuf>,
    /// The same as FILE, as llvm-exegesis spells it
    #[arg(long, value_name = "FILE", group = "source")]
    snippets_file: Option<PathBuf>,
    /// The assembly itself, with `;` or newlines between instructions
    #[arg(short = 'e', long, allow_hyphen_values = true, group = "source")]
    asm: Option<String>,
    /// Untimed code to run first
    #[arg(long, value_name = "ASM")]
    init: Option<String>,
    /// Code to run once each time round the loop, whose cost cancels
    #[arg(long, value_name = "ASM")]
    reset: Option<String>,
    /// The instruction set [default: a64, or t32 on Cortex-M]
    #[arg(long, value_parser = choices::instruction_set())]
    isa: Option<InstructionSet>,
    /// The exception level to run at. At 1, a snippet can harm the firmware
    #[arg(long, value_name = "LEVEL", value_parser = clap::value_parser!(u8).range(0..=1))]
    el: Option<u8>,
    /// Set PSTATE.DIT
    #[arg(long)]
    dit: bool,
    /// Also give this figure for each instruction, as llvm-exegesis does
    #[arg(long, value_parser = choices::mode())]
    mode: Option<Mode>,
    /// Add the result to a campaign, for `compare` and `report`
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// What the campaign calls the snippet [default: its file or its instructions, and the options that change it]
    #[arg(long, allow_hyphen_values = true, value_parser = NonEmptyStringValueParser::new())]
    name: Option<String>,
    #[command(flatten)]
    format: FormatArg,
    #[command(flatten)]
    target: TargetArgs,
    #[command(flatten)]
    runs: RunArgs,
}

impl Command {
    pub fn run(mut self) -> Result<ExitCode> {
        self.file = self.file.or(self.snippets_file.take());
        let inline = |text: &Option<String>, origin: &str| {
            text.clone().map(|text| Source { text, origin: origin.to_owned() })
        };
        let main = match &self.file {
            Some(path) => Source { text: text::read(path)?, origin: path.display().to_string() },
            None => inline(&self.asm, "the snippet").expect("clap requires a file or -e"),
        };
        let (init, reset) = (inline(&self.init, "--init"), inline(&self.reset, "--reset"));
        let read = |set| Snippet::read(isa::executable(set)?, &main, init.as_ref(), reset.as_ref());
        let set = self.isa.or(listing::declared_set(&main.text, &main.origin)?);
        let mut destination = Destination::new(self.target.route()?);
        let set = set.map_or_else(|| destination.usual_set(|set| read(set).map(drop)), Ok)?;
        let mut snippets = read(set)?;
        self.give_names(&mut snippets, &main.text)?;
        let mut choices = self.runs.choices()?;
        choices.vector_bits =
            choices.vector_bits.or(snippets.iter().find_map(|it| it.program.state.vector_bits));
        let mut shown = [&[events::INST_RETIRED], &choices.events[..]].concat();
        shown.extend((self.mode == Some(Mode::Uops)).then_some(events::OP_RETIRED));

        let mut bench = Bench::open(destination.connect(set)?, set, &choices, None)?;
        let identity = bench.store.identity.clone();
        let lengths = [identity.vector_bits, identity.streaming_vector_bits];
        if let Some(bits) = snippets
            .iter()
            .filter_map(|it| it.program.state.vector_bits)
            .find(|&bits| !lengths.contains(&Some(bits)))
        {
            return Err(Error::Input(format!(
                "{} asks for `vl {bits}`, and --vl or an earlier experiment for another length; a run has only one",
                main.origin
            )));
        }
        // The bench keeps a store of its own, so that code already in the campaign is timed afresh.
        let campaign = self.output.as_ref().map(|path| bench.other_campaign(path));
        let campaign = campaign.transpose()?;
        let mut results = Vec::new();
        for mut snippet in snippets {
            let state = &mut snippet.program.state;
            state.exception_level = self.el.unwrap_or(state.exception_level);
            state.dit |= self.dit;
            bench.check_state(state.dit, state.vector_bits)?;
            state.vector_bits =
                state.vector_bits.or(identity.vector_bits).or(identity.streaming_vector_bits);
            if let Some(campaign) = campaign.as_ref().filter(|_| self.name.is_none()) {
                keep_apart(&mut snippet, campaign)?;
            }
            let mut result = bench.time_snippet(&snippet, &shown, campaign.as_ref())?;
            if let Some(mode) = self.mode {
                result.add_measurement(mode, snippet.instruction_count());
            }
            results.push(result);
        }
        snippets::print(&identity, &results, self.format.format)?;
        let has_failed = results.iter().any(|result| {
            result.cycles.is_none()
                || result.measurement.as_ref().is_some_and(|it| it.value.is_none())
        });
        Ok(ExitCode::from(u8::from(has_failed)))
    }

    /// A campaign keeps snippets by name, so each needs one of its own.
    fn give_names(&self, snippets: &mut [Snippet], text: &str) -> Result<()> {
        let file = self.file.as_ref().filter(|path| path.as_os_str() != "-");
        let changes = [
            self.init.as_ref().map(|init| format!(" (after {init})")),
            self.reset.as_ref().map(|reset| format!(" (reset {reset})")),
            self.dit.then(|| " (DIT)".to_owned()),
        ];
        let changes: String = changes.into_iter().flatten().collect();
        let words: Vec<_> = text.split_whitespace().collect();
        let has_directives = text.contains("barebench:") || text.contains("LLVM-EXEGESIS-");
        let hash = hex::encode(&Key::of(&words).0[..4]);
        let directives =
            if has_directives { format!(" (directives {hash})") } else { String::new() };
        let mut taken = HashSet::new();
        for snippet in snippets {
            let level = self.el.filter(|&level| level != snippet.program.state.exception_level);
            let after =
                level.iter().fold(changes.clone(), |text, level| format!("{text} (EL{level})"));
            let parts: Vec<_> = self.name.iter().chain(&snippet.name).cloned().collect();
            let name = match (parts.is_empty(), file) {
                (true, _) if self.output.is_none() => continue,
                (true, Some(path)) => format!("{}{after}", path.display()),
                (true, None) => snippet.program.body.lines.join("; ") + &directives + &after,
                (false, _) if self.name.is_none() && self.output.is_some() => {
                    parts.join(": ") + &after
                }
                (false, _) => parts.join(": "),
            };
            if self.output.is_some() && !taken.insert(name.clone()) {
                return Err(Error::Input(format!("two experiments are named {name:?}")));
            }
            (snippet.name, snippet.file) =
                (Some(name), file.map(|path| path.display().to_string()));
        }
        Ok(())
    }
}

/// Puts the file's name before an experiment's title, if another file's experiment has that title.
fn keep_apart(snippet: &mut Snippet, campaign: &Store) -> Result<()> {
    let (Some(name), Some(file)) = (&mut snippet.name, &snippet.file) else { return Ok(()) };
    let holder = campaign.get::<SnippetRecord>(name)?.and_then(|record| record.file);
    if holder.is_some_and(|holder| holder != *file) {
        *name = format!("{file}: {name}");
    }
    Ok(())
}
