//! Taking llvm-exegesis's command lines, which have no command and may have single dashes.

use std::ffi::OsString;

use types::error::{Error, Result};

/// The flags that we share, and the command that each implies.
const SHARED: [(&str, Option<&str>); 3] =
    [("opcode-name", Some("measure")), ("snippets-file", Some("run")), ("mode", None)];

const NO_CHOICE: &str = "code always runs unrolled in a loop, at two lengths";
/// The flags that we lack, and what takes their place.
const REFUSED: [(&str, &str); 17] = [
    ("opcode-index", "use --opcode-name, or `measure --all` for every form"),
    ("mcpu", "the target names its core; --board sim:CPU gives LLVM's model of one"),
    ("mtriple", "use --isa"),
    ("mattr", "the target reports its own features"),
    ("benchmarks-file", "use -o FILE, then `export FILE --to exegesis`"),
    ("benchmark-phase", "`explain` shows the code without running it"),
    ("dump-object-to-disk", "`explain` shows the code"),
    ("repetition-mode", NO_CHOICE),
    ("loop-body-size", NO_CHOICE),
    ("min-instructions", "use --iterations"),
    ("num-repetitions", "use --iterations"),
    ("benchmark-repeat-count", "use --repeats"),
    ("result-aggregation-mode", "the fastest repeat always counts"),
    ("execution-mode", "code always runs on the bare core"),
    ("validation-counter", "use --events"),
    ("max-configs-per-opcode", "every variant is timed, and --values adds more"),
    ("use-dummy-perf-counters", "use --board qemu"),
];

/// The name in `-name`, `--name` or `--name=value`.
fn flag(argument: &OsString) -> Option<&str> {
    argument.to_str()?.strip_prefix('-')?.trim_start_matches('-').split('=').next()
}

/// Our own spelling of a command line. One without a flag of llvm-exegesis's stays as it is.
pub fn translate(mut arguments: Vec<OsString>) -> Result<Vec<OsString>> {
    let position = |name: &str| arguments.iter().position(|it| flag(it) == Some(name));
    let shared: Vec<_> = SHARED.iter().filter_map(|it| Some((position(it.0)?, it.1))).collect();
    if shared.is_empty() {
        return Ok(arguments);
    }
    let is_analysis = position("mode").is_some_and(|place| {
        let mut words = arguments[place..].iter().take(2).flat_map(|word| word.to_str());
        words.any(|word| word.rsplit('=').next() == Some("analysis"))
    });
    let refused = REFUSED.into_iter().find(|(name, _)| position(name).is_some());
    let analysis =
        ("mode=analysis", "use `compare FILE --llvm CPU`, or `export FILE --to exegesis`");
    if let Some((name, instead)) = is_analysis.then_some(analysis).or(refused) {
        return Err(Error::Input(format!("llvm-exegesis's --{name} is not supported: {instead}")));
    }
    for &(place, _) in &shared {
        let spelt = arguments[place].to_string_lossy();
        arguments[place] = format!("--{}", spelt.trim_start_matches('-')).into();
    }
    match shared.iter().filter_map(|(_, command)| *command).collect::<Vec<_>>()[..] {
        [] => {}
        [command] => match arguments[1].to_str() {
            Some("run" | "measure") => arguments[1] = command.into(),
            Some(first) if first.starts_with('-') && !first.starts_with("-v") => {
                arguments.insert(1, command.into());
            }
            _ => {}
        },
        _ => {
            return Err(Error::Input("give --opcode-name or --snippets-file, not both".to_owned()));
        }
    }
    Ok(arguments)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn translated(line: &str) -> Result<String> {
        let arguments = translate(line.split(' ').map(OsString::from).collect())?;
        Ok(arguments.join(" ".as_ref()).into_string().unwrap())
    }

    #[test]
    fn the_flags_choose_the_command() {
        for (line, ours) in [
            ("b -mode=uops -opcode-name A,B", "b measure --mode=uops --opcode-name A,B"),
            ("b run --opcode-name=A", "b measure --opcode-name=A"),
            ("b measure -snippets-file=-", "b run --snippets-file=-"),
            ("b explain --opcode-name=A", "b explain --opcode-name=A"),
            ("b run -e mode --mcpu", "b run -e mode --mcpu"),
        ] {
            assert_eq!(translated(line).unwrap(), ours);
        }
    }

    #[test]
    fn what_we_lack_is_refused_by_name() {
        for (line, words) in [
            ("b -mode=latency -opcode-index=-1", "--opcode-index is not supported"),
            ("b --mode analysis --benchmarks-file=a", "--mode=analysis is not supported"),
            ("b --opcode-name=A --snippets-file=a", "not both"),
        ] {
            assert!(translated(line).unwrap_err().to_string().contains(words), "{line}");
        }
    }
}
