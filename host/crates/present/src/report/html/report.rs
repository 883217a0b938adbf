//! What a page holds as plain JSON: its cores, and a row for each form.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use codegen::catalog::spelling;
use rayon::prelude::*;
use results::analyse::SnippetResult;
use results::analyse::mixes::Workings;
use results::family;
use results::store::Store;
use serde::Serialize;
use types::error::Result;
use types::identity::Identity;
use types::probe::{Finding, Probes};
use types::result::{FormResult, Status};
use types::snippet::{SnippetRecord, without_folders};
use types::working::COUNTS;

use super::evidence::Listings;
use super::forms::{self, Summary};
use super::packs::Packs;
use super::pipeline;
use crate::chosen::Chosen;
use crate::report::forms::{Admits, Campaign};
use crate::report::probes;
use crate::tuning::Tuning;

const FORMS_A_PART: usize = 96;

#[derive(Serialize)]
pub struct Report {
    version: &'static str,
    how_to_read_counts: &'static str,
    cores: Vec<Core>,
    forms: Vec<Form>,
    /// Many forms have the same figures, which stand here once.
    summaries: Vec<Summary>,
}

#[derive(Serialize)]
struct Core {
    file: String,
    target: Identity,
    headline: String,
    /// The first opcode in each pack of details, and the pack's name.
    details: Vec<(String, String)>,
    /// Each with the name of its evidence's pack.
    snippets: Vec<(SnippetResult, String)>,
    pipeline: Option<String>,
    probes: Option<String>,
}

#[derive(Serialize)]
struct Form {
    opcode: String,
    asm: String,
    #[serde(rename = "type")]
    gcc_type: Option<&'static str>,
    family: &'static str,
    /// Its variants, and the other ways to write it.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    also: BTreeSet<String>,
    /// For each core, an index into the summaries.
    summaries: Vec<Option<usize>>,
}

#[derive(Serialize)]
struct Probed<'a> {
    #[serde(flatten)]
    probes: &'a Probes,
    /// Each finding as a table shows it.
    texts: Vec<String>,
    tuning: Vec<String>,
}

impl Report {
    pub fn of(sources: &[(PathBuf, Chosen)], admits: Admits) -> Result<(Report, Packs)> {
        let packs = Packs::default();
        let read: Vec<_> =
            sources.par_iter().map(|(path, chosen)| read(path, chosen, admits, &packs)).collect();
        let (mut cores, mut forms) = (Vec::new(), BTreeMap::<String, Form>::new());
        let (mut summaries, mut places) = (Vec::new(), HashMap::new());
        for (index, campaign) in read.into_iter().enumerate() {
            let (core, rows) = campaign?;
            cores.push(core);
            for (mut row, summary) in rows {
                let also = std::mem::take(&mut row.also);
                let form = forms
                    .entry(row.opcode.clone())
                    .or_insert(Form { summaries: vec![None; sources.len()], ..row });
                form.also.extend(also);
                form.summaries[index] = Some(*places.entry(summary.clone()).or_insert_with(|| {
                    summaries.push(summary);
                    summaries.len() - 1
                }));
            }
        }
        let forms = forms.into_values().collect();
        Ok((
            Report {
                version: env!("CARGO_PKG_VERSION"),
                how_to_read_counts: COUNTS,
                cores,
                forms,
                summaries,
            },
            packs,
        ))
    }
}

fn read(
    path: &Path,
    chosen: &Chosen,
    admits: Admits,
    packs: &Packs,
) -> Result<(Core, Vec<(Form, Summary)>)> {
    let store = Store::open_for_results(path)?;
    let Campaign { identity, results, pipeline, probes, .. } =
        Campaign::read(&store, chosen, admits, true)?;
    let details = |some: &[FormResult]| {
        Ok((some[0].opcode.clone(), packs.add(&forms::details(&store, some, pipeline.as_ref())?)))
    };
    let text = |finding: &Finding| probes::figure(finding) + probes::unit(finding);
    let probed = (!probes.is_empty()).then(|| Probed {
        probes: &probes,
        texts: probes.findings.iter().map(text).collect(),
        tuning: Tuning::of(&identity, &probes).lines().collect(),
    });
    let core = Core {
        // A page gets passed on, and the folders are nobody's business.
        file: path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
        headline: identity.headline(),
        details: results.chunks(FORMS_A_PART).map(details).collect::<Result<_>>()?,
        snippets: snippets(&store, packs)?,
        pipeline: pipeline.as_ref().map(|it| pipeline::pack(&store, it, packs)).transpose()?,
        probes: probed.map(|it| packs.add(&it)),
        target: identity,
    };
    let others = Vec::from_iter(spelling::others(core.target.isa));
    let row = |result: &FormResult| {
        let (opcode, asm) = (result.opcode.clone(), result.figures.asm.clone());
        let aliases = others.iter().filter(|it| it.0 == opcode).map(|it| it.1.to_owned());
        let also = result
            .variants
            .iter()
            .map(|it| it.figures.asm.clone())
            .chain(aliases)
            .filter(|it| *it != asm)
            .collect();
        let (gcc_type, family) = (result.figures.gcc_type, family::of(&asm));
        (Form { opcode, asm, gcc_type, family, also, summaries: Vec::new() }, Summary::of(result))
    };
    Ok((core, results.iter().map(row).collect()))
}

fn snippets(store: &Store, packs: &Packs) -> Result<Vec<(SnippetResult, String)>> {
    let records: Vec<SnippetRecord> = store.all()?.collect::<Result<_>>()?;
    let snippet = |record: &SnippetRecord| {
        let named = SnippetRecord { name: public_name(record, &records), ..record.clone() };
        let result =
            SnippetResult::of(&named, &store.observation(record.experiment)?, &store.identity);
        let mut listings = Listings::new(store);
        let evidence = match result.cycles {
            Some(_) if result.status == Status::Ok => listings
                .evidence(&Workings(&|key| store.observation(key)).snippet(record.experiment)?)?,
            _ => listings.failure(
                result.reasons.get("cycles"),
                [("The code".to_owned(), record.experiment)],
            )?,
        };
        Ok((result, packs.add(&listings.part(vec![evidence]))))
    };
    records.iter().map(snippet).collect()
}

/// With no more of its folders than tell it from the others.
fn public_name(record: &SnippetRecord, all: &[SnippetRecord]) -> String {
    if !record.is_named_after_a_file() {
        return record.name.clone();
    }
    let is_unique = |kept: &usize| {
        let own = without_folders(&record.name, *kept);
        own == record.name
            || all.iter().filter(|other| without_folders(&other.name, *kept) == own).count() == 1
    };
    without_folders(&record.name, (0..).find(is_unique).expect("the whole name ends the search"))
        .to_owned()
}
