//! From an instruction form to the experiments that time it. Planning is deterministic.

mod crossing;
mod generator;

mod probing;
mod rings;
mod sizing;
#[cfg(test)]
pub(crate) mod tests;

use self::crossing::Crossing;
use types::form::File;
use types::form::Form;
use types::key::Key;
use types::recipe::{Case, FormRecipe, LatencyRecipe, MEMORY, Microbenchmark, Refusal, Share};
use types::recipe::{Helper, Part};
use types::trial::Trial;

use self::generator::{Generated, generate, helper_alone};
pub use self::probing::{PlannedKernel, ProbePlanner};
pub use self::rings::Rings;
pub use self::sizing::Sizing;
use crate::isa::{Goal, Isa, Subject};
use crate::options::Options;
use crate::program::{Closing, CodeTemplate, Program};

/// See [`FormRecipe::method`].
const METHOD: u8 = 1;

pub struct Planner {
    pub isa: &'static dyn Isa,
    pub options: Options,
    pub sizing: Sizing,
}

pub struct Plan {
    pub recipe: FormRecipe,
    /// Every experiment that the recipe names, once.
    pub trials: Vec<Trial>,
}

impl Planner {
    pub fn plan(&self, form: &Form) -> Plan {
        let mut plan = PlanBuilder { planner: self, trials: Vec::new() };
        let mut cases = Vec::new();
        for instance in &form.instances {
            let refused = |name: Option<&str>, refusal| {
                let (asm, word) = instance.example();
                let (name, encoding) = (name.map(str::to_owned), self.isa.bytes(word));
                Case { name, asm, encoding, refusal: Some(refusal), ..Case::default() }
            };
            match self.isa.subjects(form, instance, &self.options) {
                Err(refusal) => cases.push(refused(instance.name.as_deref(), refusal)),
                Ok(subjects) => cases.extend(subjects.iter().map(|subject| {
                    plan.case(subject.as_ref())
                        .unwrap_or_else(|reason| refused(subject.name(), Refusal::Skipped(reason)))
                })),
            }
            // Where the core lacks the form, its variants have nothing to add.
            if matches!(cases[0].refusal, Some(Refusal::Unsupported(_))) {
                break;
            }
        }
        if cases.is_empty() {
            let refusal = Some(Refusal::Skipped("no valid encoding was found".to_owned()));
            cases.push(Case { asm: form.mnemonic.clone(), refusal, ..Case::default() });
        }
        let recipe = FormRecipe {
            opcode: form.opcode.clone(),
            mnemonic: form.mnemonic.clone(),
            method: METHOD,
            cases,
            flags: Default::default(),
        };
        Plan { recipe, trials: plan.trials }
    }
}

struct PlanBuilder<'a> {
    planner: &'a Planner,
    trials: Vec<Trial>,
}

impl PlanBuilder<'_> {
    fn case(&mut self, subject: &dyn Subject) -> Result<Case, String> {
        let isa = self.planner.isa;
        let template = subject.template(Goal::Throughput)?;
        let plain = generate(isa, subject, Goal::Throughput, &template, false)?;
        // Under their own names, a campaign keeps these beside the same operands without DIT.
        let suffix = if template.state.dit && subject.varies_values() { ", with DIT" } else { "" };
        let mut case = Case {
            name: subject.name().map(|name| format!("{name}{suffix}")),
            dit: template.state.dit,
            asm: plain.asm.clone(),
            encoding: plain.encoding.clone(),
            features: subject.features().to_vec(),
            varies_values: subject.varies_values(),
            warnings: template.warning.iter().cloned().collect(),
            ..Case::default()
        };
        let may_be_cut = plain.carried.iter().any(|carried| carried.slack == 1);
        let cut = may_be_cut
            .then(|| generate(isa, subject, Goal::Throughput, &template, true))
            .transpose()?;
        let cut = cut.filter(|cut| cut.breakers != plain.breakers);
        for generated in [plain].into_iter().chain(cut) {
            let helper = [&generated.breakers[..], &generated.companions].concat();
            case.throughput.push(self.benchmark(generated, &helper, &template));
        }
        for goal in subject.chains() {
            let operands = &subject.instance().operands;
            let (from, to) = match goal {
                Goal::Latency { from, to } => (&operands[from].name, operands[to].name.as_str()),
                Goal::Forwarding { from } => (&operands[from].name, MEMORY),
                Goal::Throughput => continue,
            };
            let (mut share, mut helpers) = (None, Vec::new());
            let chain = subject.template(goal).and_then(|template| {
                let generated = generate(isa, subject, goal, &template, true)?;
                // A companion's share cannot be found, so the whole chain is then a round trip.
                if template.closing == Closing::Helped && generated.companions.is_empty() {
                    share = Some(self.share(subject, goal, &template)?);
                } else if to != MEMORY {
                    helpers = self.helpers(subject, goal, &generated, &template);
                }
                let chain = self.chain(generated, &template);
                case.warnings
                    .extend(template.warning.filter(|warning| !case.warnings.contains(warning)));
                Ok(chain)
            });
            case.latency.push(LatencyRecipe {
                from: from.clone(),
                to: to.to_owned(),
                chain,
                share,
                helpers,
                is_unknown_to_llvm: subject.is_unknown_to_llvm(goal),
            });
        }
        Ok(case)
    }

    fn chain(&mut self, generated: Generated, template: &CodeTemplate) -> Microbenchmark {
        let helper = [&generated.companions[..], &generated.bridge].concat();
        self.benchmark(generated, &helper, template)
    }

    fn share(
        &mut self,
        subject: &dyn Subject,
        goal: Goal,
        template: &CodeTemplate,
    ) -> Result<Share, String> {
        let alone = self.alone(&helper_alone(self.planner.isa, subject, goal, template)?);
        let calibration = self.calibration(subject, goal);
        Ok(Share { alone, calibration, may_be_free: template.may_be_free })
    }

    fn calibration(&mut self, subject: &dyn Subject, goal: Goal) -> Option<[Microbenchmark; 2]> {
        let (isa, like) = (self.planner.isa, subject.calibration(goal)?);
        let mut chain = |subject: &dyn Subject| {
            let template = subject.template(like.goal).ok()?;
            Some(self.chain(generate(isa, subject, like.goal, &template, true).ok()?, &template))
        };
        Some([chain(like.bare.as_ref())?, chain(like.helped.as_ref())?])
    }

    /// What tells the parts of a chain that leads through another register file.
    fn helpers(
        &mut self,
        subject: &dyn Subject,
        goal: Goal,
        chain: &Generated,
        template: &CodeTemplate,
    ) -> Vec<Helper> {
        let crossing = Crossing { isa: self.planner.isa, subject, state: template.state };
        let mut helpers: Vec<_> =
            chain.crossings.iter().filter_map(|&files| self.crossing(&crossing, files)).collect();
        // A load of a narrow vector also needs its base added back.
        if !helpers.is_empty() && chain.bridge.last().is_some_and(|line| line.starts_with("add")) {
            helpers.extend(self.calibration(subject, goal).map(Helper::Calibrated));
        }
        helpers
    }

    fn crossing(&mut self, crossing: &Crossing, (from, to): (File, File)) -> Option<Helper> {
        let trip = self.alone(&crossing.round_trip([from, to])?);
        let part = match (crossing.selection(from, to), crossing.selection(to, from)) {
            (Some(own), _) => Part::Selection(self.alone(&own)),
            (_, Some(back)) => Part::BesideSelection(self.alone(&back)),
            // Arm's optimisation guides give the way out of the general registers as the slower.
            _ if from < to => Part::LargerHalf,
            _ => Part::SmallerHalf,
        };
        Some(Helper::Crossing { trip, part })
    }

    /// A program of helpers, with no instance of the form.
    fn alone(&mut self, program: &Program) -> Microbenchmark {
        Microbenchmark {
            experiment: self.add(program),
            links: 1,
            helper: None,
            has_breakers: false,
            carried: Vec::new(),
            is_bound: false,
        }
    }

    fn benchmark(
        &mut self,
        generated: Generated,
        helper: &[String],
        template: &CodeTemplate,
    ) -> Microbenchmark {
        Microbenchmark {
            experiment: self.add(&generated.program),
            links: generated.links,
            helper: (!helper.is_empty()).then(|| helper.join("; ")),
            has_breakers: !generated.breakers.is_empty(),
            carried: generated.carried,
            is_bound: template.is_bound,
        }
    }

    fn add(&mut self, program: &Program) -> Key {
        let trial = self.planner.sizing.trial(program);
        let key = trial.key;
        if self.trials.iter().all(|known| known.key != key) {
            self.trials.push(trial);
        }
        key
    }
}
