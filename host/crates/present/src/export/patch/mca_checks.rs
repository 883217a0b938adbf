//! Bringing the tree's tests of `llvm-mca` up to date.
//!
//! A test of the instruction tables follows from the model. One that simulates code needs an
//! `llvm-mca` that was built with the patch, so it is only named.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use llvm::mc::Decoded;
use types::error::Result;
use types::text;

use super::files::Files;
use super::plan::{Arm, Plan};
use super::tables::{Pressure, Tables};
use crate::export::Source;
use crate::export::decode::Decoder;
use crate::tree::{SchedModel, Write};

#[derive(Default)]
pub struct Tests {
    /// By their paths in the `llvm` folder.
    pub updated: Vec<PathBuf>,
    pub to_regenerate: Vec<PathBuf>,
}

fn sources(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> =
        fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path()).collect();
    paths.sort();
    let inside = |path: PathBuf| if path.is_dir() { sources(&path) } else { vec![path] };
    paths
        .into_iter()
        .flat_map(inside)
        .filter(|path| path.extension().is_some_and(|it| it == "s"))
        .collect()
}

fn pressure(model: &SchedModel, writes: &[Write]) -> Pressure {
    let mut pressure = Pressure::new();
    for (resource, &cycles) in writes.iter().flat_map(|write| &write.uses) {
        // `llvm-mca` shares a group's cycles evenly among all its members' units.
        let members = &model.resources[resource];
        let share = f64::from(cycles) / members.values().copied().map(f64::from).sum::<f64>();
        for (name, &count) in members {
            (0..count as usize)
                .for_each(|unit| *pressure.entry((name.clone(), unit)).or_default() += share);
        }
    }
    pressure
}

pub fn update(
    source: &Source,
    model: &SchedModel,
    plan: &Plan,
    new_units: &[String],
    has_new_header: bool,
    files: &mut Files,
) -> Result<Tests> {
    let decoder = Decoder::new(source)?;
    let [in_tree, in_use] = [Some(model.tree), None].map(|tree| decoder.names(source, tree));
    let in_tree = in_tree?.0;
    let arms_of =
        |(opcode, name): (&str, String)| Some((name, plan.arms.get(in_tree.get(opcode)?)?));
    let changed: HashMap<_, _> = in_use?.0.into_iter().filter_map(arms_of).collect();
    let arm = |it: &Decoded| -> Option<&Arm> {
        let arms = changed.get(&it.opcode)?;
        arms.iter()
            .find(|arm| arm.test.as_ref().is_some_and(|test| test.passes(&it.text)))
            .or(arms.first())
    };
    let cpus: Vec<_> = model.sharers().into_iter().chain([model.cpu]).collect();
    let mut tests = Tests::default();
    for path in sources(&model.tree.folder.join("test/tools/llvm-mca").join(model.tree.target)) {
        let file = files.open(&path)?;
        let runs: Vec<_> = file.text.lines().filter(|line| line.contains("RUN:")).collect();
        let is_ours =
            |word: &str| word.split_once("mcpu=").is_some_and(|(_, cpu)| cpus.contains(&cpu));
        if !runs.iter().flat_map(|run| run.split(' ')).any(is_ours) {
            continue;
        }
        // A test may take its instructions from a file that several share.
        let input = runs
            .iter()
            .flat_map(|run| run.split([' ', '<']))
            .find_map(|word| word.strip_prefix("%p/").or(word.strip_prefix("%S/")));
        let text =
            input.map_or(Ok(file.text.clone()), |input| text::read(&path.with_file_name(input)));
        let instructions =
            text.and_then(|text| decoder.tools[0].parse(&text, "a test")).unwrap_or_default();
        let shows_new_units = !new_units.is_empty() && file.text.contains("Resources:");
        let simulates = runs.iter().any(|run| !run.contains("-instruction-tables"));
        let is_touched = shows_new_units || (has_new_header && simulates);
        if !is_touched
            && !instructions.is_empty()
            && !instructions.iter().any(|it| arm(it).is_some_and(|arm| arm.before != arm.after))
        {
            continue;
        }
        let is_tables = matches!(runs[..], [only] if only.contains("-instruction-tables") && !only.contains("tables="));
        let name = path.strip_prefix(&model.tree.folder).unwrap_or(&path).to_owned();
        let Some(mut tables) =
            Tables::read(&file.text).filter(|it| is_tables && it.rows.len() == instructions.len())
        else {
            tests.to_regenerate.push(name);
            continue;
        };
        tables
            .resources
            .extend(new_units.iter().map(|name| (name.clone(), model.units(name) as usize)));
        for (row, arm) in
            instructions.iter().enumerate().filter_map(|(row, it)| Some((row, arm(it)?)))
        {
            tables.set_figures(row, model.listed(&arm.after.writes));
            tables.rows[row].0 = pressure(model, &arm.after.writes);
        }
        file.replace(0..file.text.len(), &tables.write());
        tests.updated.push(name);
    }
    Ok(tests)
}
