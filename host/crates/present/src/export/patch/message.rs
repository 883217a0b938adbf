//! The commit message of a patch.

use std::collections::BTreeMap;

use super::adjust::Change;
use super::mca_checks::Tests;
use super::plan::Plan;
use crate::export::Source;
use crate::export::text::one_line;
use crate::tree::SchedModel;

const WIDTH: usize = 72;

fn paragraph(text: &str, first: &str, later: &str) -> String {
    let options = textwrap::Options::new(WIDTH).initial_indent(first).subsequent_indent(later);
    let options = options.word_splitter(textwrap::WordSplitter::NoHyphenation).break_words(false);
    textwrap::fill(&one_line(text), options) + "\n"
}

/// What stays unlike the campaign, by reason.
pub fn left(plan: &Plan) -> Vec<String> {
    let reasons = plan.left.chunk_by(|a, b| a.0 == b.0).map(|same| {
        let opcodes: Vec<_> = same.iter().map(|&(_, opcode)| opcode).collect();
        paragraph(&format!("Not patched. {}: {}", same[0].0, opcodes.join(", ")), "", "  ")
    });
    reasons.collect()
}

pub fn write(
    source: &Source,
    model: &SchedModel,
    plan: &Plan,
    header: &[String],
    new_units: &[String],
    tests: &Tests,
) -> String {
    let plain = |text: String| paragraph(&text, "", "");
    let count = plan.arms.len();
    let what = match plan.arms.keys().next().filter(|_| count == 1) {
        Some(only) => only.clone(),
        None if count == 0 => "the core".to_owned(),
        None => format!("{count} instructions"),
    };
    let mut parts =
        vec![format!("[{}] Update the timings of {what} in {}\n", model.tree.target, model.name)];
    let version = env!("CARGO_PKG_VERSION");
    parts.push(plain(format!(
        "The figures are from barebench {version}, on {}.",
        source.identity.headline()
    )));
    let measured = &source.identity.cpu;
    if model.cpu != measured && !model.sharers().contains(&measured.as_str()) {
        parts.push(plain(format!("LLVM does not time {measured} with this model.")));
    }
    parts.extend(
        (!header.is_empty())
            .then(|| header.iter().map(|change| paragraph(change, "- ", "  ")).collect()),
    );
    let mut alike = BTreeMap::<_, Vec<_>>::new();
    for (label, changes) in plan.changes.values().flatten() {
        alike.entry(changes).or_default().push(label.as_str());
    }
    let mut alike: Vec<_> = alike.into_iter().collect();
    alike.sort_by_key(|(_, labels)| labels[0]);
    for (changes, labels) in alike {
        let line = |Change { figure, before, after, evidence }: &Change| {
            paragraph(
                &format!("{figure}: {before} before, {after} after; {evidence}"),
                "  - ",
                "    ",
            )
        };
        parts.push(plain(labels.join(", ")) + &changes.iter().map(line).collect::<String>());
    }
    parts.extend(
        plan.doubts
            .iter()
            .map(|(doubt, opcodes)| plain(format!("Warning for {}: {doubt}.", opcodes.join(", ")))),
    );
    if !new_units.is_empty() {
        let why = "No resource of the model allows these throughputs. The new ones do, but share no work with the old";
        parts.push(plain(format!("{why}: {}.", new_units.join(", "))));
    }
    parts.push(plain(match model.sharers().join(", ") {
        none if none.is_empty() => format!("No other CPU than {} uses this model.", model.cpu),
        others => {
            format!("These CPUs share the model with {}, and change with it: {others}.", model.cpu)
        }
    }));
    let listed = |title: &str, paths: &[std::path::PathBuf]| {
        let lines = paths.iter().map(|path| format!("  {}\n", one_line(path.display())));
        (!paths.is_empty()).then(|| plain(title.to_owned()) + &lines.collect::<String>())
    };
    parts.extend(listed("Tests updated:", &tests.updated));
    parts.extend(listed(
        "Once llvm-mca is built, run utils/update_mca_test_checks.py on:",
        &tests.to_regenerate,
    ));
    parts.extend(left(plan));
    parts.join("\n")
}
