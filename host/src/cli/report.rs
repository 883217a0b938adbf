use std::path::Path;
use std::path::PathBuf;

use clap::builder::TypedValueParser;
use present::chosen::Chosen;

use present::output;
use present::report::forms::{self, Campaign};
use present::report::{Format, html};
use results::gcc_type::Filter;
use results::store::Store;
use types::error::Result;
use types::result::{FormResult, Status};

use super::choices;
use super::forms::{ChosenArg, TypeArg};

/// Show stored campaigns. With --form, also how each figure was found
#[derive(clap::Args)]
pub struct Command {
    /// Campaigns written by `measure -o`, `run -o` or `probe -o`
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    types: TypeArg,
    #[command(flatten)]
    form: ChosenArg,
    /// Only forms with these statuses
    #[arg(long, value_parser = choices::status(), value_delimiter = ',')]
    status: Vec<Status>,
    /// How to write the results; html is one page that works offline
    /// [default: table; with -o, what its extension says, or else html]
    #[arg(long, value_parser = medium())]
    format: Option<Medium>,
    /// Write the results to this file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

#[derive(Clone, Copy)]
enum Medium {
    Text(Format),
    Html,
}

impl Medium {
    fn of_file(path: &Path) -> Medium {
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("csv") => Medium::Text(Format::Csv),
            Some("json") => Medium::Text(Format::Json),
            Some("md" | "markdown") => Medium::Text(Format::Markdown),
            Some("txt") => Medium::Text(Format::Table),
            _ => Medium::Html,
        }
    }
}

fn medium() -> impl TypedValueParser<Value = Medium> {
    let text = choices::formats().map(|(name, format)| (name, Medium::Text(format)));
    choices::one_of(text.into_iter().chain([("html".into(), Medium::Html)]))
}

impl Command {
    pub fn run(self) -> Result<()> {
        let filter = self.types.filter()?;
        let choose =
            |path: &PathBuf| Ok((path.clone(), self.form.chosen(Store::open(path)?.identity.isa)?));
        let sources: Vec<_> = self.files.iter().map(choose).collect::<Result<_>>()?;
        let admits = |result: &FormResult| {
            let has_type =
                |it: &Filter| result.cases().any(|(_, figures)| it.admits(figures.gcc_type));
            filter.as_ref().is_none_or(has_type)
                && self.types.has_family(&result.figures.asm)
                && (self.status.is_empty() || self.status.contains(&result.figures.status))
        };
        let campaign = |(path, chosen): &(PathBuf, Chosen)| {
            Campaign::read(&Store::open_for_results(path)?, chosen, &admits, !chosen.is_all())
        };
        let usual = self.output.as_deref().map_or(Medium::Text(Format::Table), Medium::of_file);
        let mut content = Vec::new();
        match self.format.unwrap_or(usual) {
            Medium::Text(format) => {
                let campaigns: Vec<_> = sources.iter().map(campaign).collect::<Result<_>>()?;
                forms::write(&mut content, &campaigns, format, None).expect("a vector grows");
            }
            Medium::Html => content = html::page(&sources, &admits)?.into_bytes(),
        }
        output::save(self.output.as_deref().unwrap_or(Path::new("-")), content, &[])
    }
}
