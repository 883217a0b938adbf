//! The words by which flags name the values of the layers below, which know nothing of `clap`.

use std::time::Duration;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use present::report::Format;
use types::experiment::InstructionSet;
use types::result::{Mode, Status};

/// Takes one of `choices` by its name.
pub fn one_of<T: Copy + Send + Sync + 'static>(
    choices: impl IntoIterator<Item = (impl Into<PossibleValue>, T)>,
) -> impl TypedValueParser<Value = T> {
    let choices: Vec<(PossibleValue, T)> =
        choices.into_iter().map(|(name, value)| (name.into(), value)).collect();
    let names = PossibleValuesParser::new(choices.iter().map(|(name, _)| name.clone()));
    names.map(move |given| {
        let chosen = choices.iter().find(|(name, _)| name.matches(&given, false));
        chosen.expect("clap lets no other name through").1
    })
}

pub fn instruction_set() -> impl TypedValueParser<Value = InstructionSet> {
    use InstructionSet::*;
    one_of([("a64", A64), ("a32", A32), ("t32", T32), ("csky", Csky)])
}

pub fn mode() -> impl TypedValueParser<Value = Mode> {
    use Mode::*;
    one_of([("latency", Latency), ("inverse_throughput", InverseThroughput), ("uops", Uops)])
}

pub fn status() -> impl TypedValueParser<Value = Status> {
    use Status::*;
    one_of([Ok, Unsupported, Skipped, Fault, Timeout].map(|status| (status.name(), status)))
}

pub fn formats() -> [(PossibleValue, Format); 4] {
    [
        ("table".into(), Format::Table),
        ("csv".into(), Format::Csv),
        (PossibleValue::new("markdown").alias("md"), Format::Markdown),
        ("json".into(), Format::Json),
    ]
}

pub fn seconds(text: &str) -> Result<Duration, String> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration
        .filter(|duration| !duration.is_zero())
        .ok_or("expected a number of seconds above 0".to_owned())
}

#[derive(clap::Args)]
pub struct FormatArg {
    /// How to print the results
    #[arg(long, default_value = "table", value_parser = one_of(formats()))]
    pub format: Format,
}
