//! One side of a comparison: a stored campaign, or its experiments as a model times them.

use std::collections::BTreeMap;

use llvm::mc::Mc;
use measure::model::Model;
use measure::probe::{self, Wanted};
use results::analyse::{self, Observation, Observations, SnippetResult};
use results::store::Store;
use serde::Serialize;
use types::error::Result;
use types::identity::Identity;
use types::key::Key;
use types::outcome::Outcome;
use types::probe::Finding;
use types::recipe::{Case, FormRecipe, Microbenchmark};
use types::result::{Estimate, Figures, FormResult, Kind, Status};
use types::snippet::SnippetRecord;
use types::timing::Timing;

/// Keeps every core busy, and progress visible.
const REPLAYED_AT_ONCE: usize = 2048;

pub struct Side {
    pub identity: Identity,
    forms: Vec<FormRecipe>,
    snippets: Vec<SnippetRecord>,
    observations: Observations,
    /// Those of its probes.
    probed: Vec<Finding>,
}

/// A case of a form, a snippet, or a probe's finding.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Item {
    pub opcode: Option<String>,
    pub variant: Option<String>,
    pub snippet: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub probe: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Quantity {
    Latency,
    InverseThroughput,
    Uops,
    /// Of one execution of a snippet.
    Cycles,
    /// One side ran it, and on the other it faulted or hung.
    #[default]
    Status,
    /// Of a probe, in its own unit.
    Finding,
}

/// What one side found for a subject.
pub struct Findings {
    pub asm: Option<String>,
    pub status: Status,
    pub reason: Option<String>,
    pub figures: Vec<Figure>,
    pub warnings: Vec<String>,
    /// The first experiment behind it.
    pub benchmark: Option<(Key, u32)>,
}

pub struct Figure {
    pub quantity: Quantity,
    /// The operands of a latency.
    pub pair: Option<(String, String)>,
    /// Or why there is none.
    pub value: Result<f64, String>,
    pub kind: Option<Kind>,
    /// The whole chain, where it has a helper.
    pub chain_cycles: Option<f64>,
    /// The form's own part of a latency that is not exact.
    pub estimate: Option<Estimate>,
    /// The least and the most over the operand values tried.
    pub range: Option<[f64; 2]>,
    /// The experiment, and how many instances its body holds.
    pub benchmark: Option<(Key, u32)>,
}

impl Side {
    /// Takes the forms that `admits` by their opcode and assembly. A snippet has neither.
    pub fn load(store: &Store, admits: &dyn Fn(&str, &str) -> bool) -> Result<Side> {
        let mut forms: Vec<FormRecipe> = store.all()?.collect::<Result<_>>()?;
        forms.retain(|form| form.cases.first().is_some_and(|main| admits(&form.opcode, &main.asm)));
        let mut snippets: Vec<SnippetRecord> = store.all()?.collect::<Result<_>>()?;
        snippets.retain(|_| admits("", ""));
        let probed = if admits("", "") { store.probes()?.findings } else { Vec::new() };
        Ok(Side {
            probed,
            ..Side::gather(store.identity.clone(), forms, snippets, |key| store.observation(key))?
        })
    }

    fn gather(
        identity: Identity,
        forms: Vec<FormRecipe>,
        snippets: Vec<SnippetRecord>,
        observe: impl Fn(Key) -> Result<Observation>,
    ) -> Result<Side> {
        let keys = forms.iter().flat_map(FormRecipe::keys);
        let keys = keys.chain(snippets.iter().map(|snippet| snippet.experiment));
        let observations = keys.map(|key| Ok((key, observe(key)?))).collect::<Result<_>>()?;
        Ok(Side { identity, forms, snippets, observations, probed: Vec::new() })
    }

    /// Gives a replay what its model shows of the things that probes found in `original`.
    pub fn with_findings_like(self, original: &Side) -> Result<Side> {
        let found = original.probed.iter().filter(|finding| finding.value.is_some());
        let names: Vec<_> = found.map(|finding| finding.name.clone()).collect();
        if names.is_empty() {
            return Ok(self);
        }
        let probed =
            probe::of_model(&self.identity.cpu, self.identity.isa, &Wanted::named(&names)?)?
                .findings;
        Ok(Side { probed, ..self })
    }

    /// The snippets, and at most `most` of the forms that were timed, evenly spread.
    pub fn sample(&self, most: usize) -> Result<Side> {
        let was_timed =
            |form: &&FormRecipe| form.keys().next().is_some_and(|key| self.counted(key));
        let timed: Vec<_> = self.forms.iter().filter(was_timed).collect();
        let stride = timed.len().div_ceil(most).max(1);
        let forms = timed.into_iter().step_by(stride).cloned().collect();
        Side::gather(self.identity.clone(), forms, self.snippets.clone(), |key| {
            Ok(self.observations[&key].clone())
        })
    }

    fn counted(&self, key: Key) -> bool {
        matches!(self.observations[&key].outcome, Outcome::Counted(_))
    }

    /// Each opcode of the campaign, and what this LLVM calls its encoding.
    pub fn names_in(&self, mc: &Mc) -> Result<Vec<(&str, String)>> {
        let encoded = self.forms().filter(|(_, case)| !case.encoding.is_empty());
        let (opcodes, encodings): (Vec<_>, Vec<_>) =
            encoded.map(|(opcode, case)| (opcode, &case.encoding)).unzip();
        let decoded = opcodes.into_iter().zip(mc.disassemble(&encodings)?);
        Ok(decoded.filter_map(|(ours, it)| Some((ours, it?.opcode))).collect())
    }

    /// The experiments that have counts, in a fixed order.
    pub fn replayable(&self) -> Vec<Key> {
        let mut keys: Vec<_> =
            self.observations.keys().copied().filter(|&key| self.counted(key)).collect();
        keys.sort_unstable();
        keys
    }

    /// The same experiments on `model`. `progress` hears how many more are done.
    pub fn replay(&self, model: &Model, mut progress: impl FnMut(usize)) -> Result<Side> {
        let mut observations = self.observations.clone();
        for keys in self.replayable().chunks(REPLAYED_AT_ONCE) {
            let experiments: Vec<_> =
                keys.iter().map(|key| &self.observations[key].experiment).collect();
            for (key, outcome) in keys.iter().zip(model.time(&experiments)?) {
                observations.entry(*key).and_modify(|replayed| {
                    (replayed.outcome, replayed.is_stale) = (outcome, false)
                });
            }
            progress(keys.len());
        }
        let identity = Identity {
            timing: Timing::Model,
            emulated: false,
            environment: Default::default(),
            cpu: model.cpu.clone(),
            midr: None,
            revidr: None,
            cortex_m: None,
            llvm_version: Some(model.llvm_version().to_owned()),
            llvm_model: Some(model.name.clone()),
            clock_mhz: None,
            throttled: false,
            unfinished: None,
            ..self.identity.clone()
        };
        Ok(Side {
            identity,
            forms: self.forms.clone(),
            snippets: self.snippets.clone(),
            observations,
            probed: Vec::new(),
        })
    }

    /// The opcode and the main case of each form.
    pub fn forms(&self) -> impl Iterator<Item = (&str, &Case)> + Clone {
        self.forms.iter().filter_map(|form| Some((form.opcode.as_str(), form.cases.first()?)))
    }

    pub fn results(&self) -> impl Iterator<Item = FormResult> {
        self.forms.iter().map(|form| analyse::form(form, &self.observations, &self.identity))
    }

    pub fn findings(&self) -> BTreeMap<Item, Findings> {
        let mut all = BTreeMap::new();
        for (form, result) in self.forms.iter().zip(self.results()) {
            for (case, (variant, figures)) in form.cases.iter().zip(result.cases()) {
                let (opcode, variant) = (Some(form.opcode.clone()), variant.map(str::to_owned));
                all.insert(Item { opcode, variant, ..Item::default() }, of_case(case, figures));
            }
        }
        for record in &self.snippets {
            let result =
                SnippetResult::of(record, &self.observations[&record.experiment], &self.identity);
            let benchmark = Some((record.experiment, 1));
            let cycles = Figure {
                quantity: Quantity::Cycles,
                pair: None,
                value: known(result.cycles, &result.reasons, "cycles"),
                kind: None,
                chain_cycles: None,
                estimate: None,
                range: None,
                benchmark,
            };
            let (status, reason) = (result.status, result.reason);
            all.insert(
                Item { snippet: result.name, ..Item::default() },
                Findings {
                    asm: None,
                    status,
                    reason,
                    figures: vec![cycles],
                    warnings: result.warnings,
                    benchmark,
                },
            );
        }
        all.extend(
            self.probed.iter().map(|it| {
                (Item { probe: Some(it.name.clone()), ..Item::default() }, of_finding(it))
            }),
        );
        all
    }
}

fn known(
    value: Option<f64>,
    reasons: &BTreeMap<String, String>,
    name: &str,
) -> Result<f64, String> {
    value.ok_or_else(|| reasons.get(name).cloned().unwrap_or_default())
}

fn of_finding(finding: &Finding) -> Findings {
    let figure = Figure {
        quantity: Quantity::Finding,
        pair: None,
        value: finding.value.ok_or_else(|| finding.reason.clone().unwrap_or_default()),
        kind: None,
        chain_cycles: None,
        estimate: None,
        range: finding.range(),
        benchmark: None,
    };
    Findings {
        asm: None,
        status: Status::Ok,
        reason: None,
        figures: vec![figure],
        warnings: finding.warnings.clone(),
        benchmark: None,
    }
}

fn of_case(case: &Case, found: &Figures) -> Findings {
    let place = |benchmark: &Microbenchmark| (benchmark.experiment, benchmark.links);
    let latencies = found.latency.iter().zip(&case.latency).map(|(latency, recipe)| Figure {
        quantity: Quantity::Latency,
        pair: Some((latency.from.clone(), latency.to.clone())),
        value: known(latency.cycles, &found.reasons, &latency.label()),
        kind: latency.kind,
        chain_cycles: latency.chain_cycles,
        estimate: latency.estimate,
        range: latency.range,
        benchmark: recipe.chain.as_ref().ok().map(place),
    });
    let of_issue = |quantity: Quantity, value, kind, helper: &Option<String>| Figure {
        quantity,
        pair: None,
        value: known(value, &found.reasons, quantity.name()),
        kind,
        chain_cycles: None,
        estimate: None,
        range: found.throughput_range.filter(|_| quantity == Quantity::InverseThroughput),
        benchmark: case.throughput.iter().find(|benchmark| benchmark.helper == *helper).map(place),
    };
    let rest = [
        of_issue(
            Quantity::InverseThroughput,
            found.inverse_throughput,
            found.throughput_kind,
            &found.throughput_helper,
        ),
        of_issue(Quantity::Uops, found.uops, None, &None),
    ];
    Findings {
        asm: Some(found.asm.clone()),
        status: found.status,
        reason: found.reason.clone(),
        figures: latencies.chain(rest).collect(),
        warnings: found.warnings.clone(),
        benchmark: case.throughput.first().map(place),
    }
}

impl Quantity {
    pub fn name(self) -> &'static str {
        ["latency", "inverse_throughput", "uops", "cycles", "status", "finding"][self as usize]
    }
}

impl Item {
    /// "ADDXrs (shift 4)", or a snippet's name.
    pub fn label(&self) -> String {
        let name = self
            .opcode
            .as_ref()
            .or(self.snippet.as_ref())
            .or(self.probe.as_ref())
            .cloned()
            .unwrap_or_default();
        self.variant.iter().fold(name, |name, variant| format!("{name} ({variant})"))
    }
}
