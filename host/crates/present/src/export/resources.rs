//! What an instruction occupies: the inferred pipes, or else stand-ins that give its throughput.

use results::analyse::cost::Rate;
use types::pipeline::{Group, Pairing};
use types::result::case_label;
use types::result::{Figures, whole};

use super::Source;

/// Units of which any one will do.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Pool {
    Pipes(Vec<u32>),
    StandIn { kind: &'static str, units: u32 },
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Usage {
    /// Each pool, and for how many cycles.
    pub uses: Vec<(Pool, u32)>,
    /// How much of the issue width it takes.
    pub slots: u32,
    /// On an in-order core, nothing was seen to issue before it in its cycle.
    pub issues_first: bool,
    pub issues_last: bool,
}

pub const STAND_INS: &str = "Units named for a kind of instruction are stand-ins, for forms whose \
    pipes `measure --pipeline` has not inferred. They give each form the throughput that it has \
    alone. Which forms share one is assumed.";

/// An instruction that holds a unit this long is taken not to share it with quick ones.
const SLOW_CYCLES: f64 = 4.0;
const ASSUMED_WINDOW: u32 = 128;
const MOST_WIDTH: u32 = 16;
/// Pipes that miss a group's mixes by more than this do not explain it.
const POOR_FIT: f64 = 0.1;

/// The cycles that a use takes of each of its units.
pub fn load((pool, cycles): &(Pool, u32)) -> f64 {
    f64::from(*cycles) / pool.units().len() as f64
}

impl Usage {
    pub fn busiest_first(&self) -> Vec<(Pool, u32)> {
        let mut uses = self.uses.clone();
        uses.sort_by(|a, b| load(b).total_cmp(&load(a)));
        uses
    }
}

impl Pool {
    /// The names of its units, which are identifiers.
    pub fn units(&self) -> Vec<String> {
        match self {
            Pool::Pipes(pipes) => pipes.iter().map(|pipe| format!("P{pipe}")).collect(),
            Pool::StandIn { units, .. } => {
                (0..*units).map(|unit| format!("{}_{unit}", self.name())).collect()
            }
        }
    }

    /// `P01` for pipes 0 and 1, and `Vec2` for two stand-in units.
    pub fn name(&self) -> String {
        let digit = |&pipe: &u32| match char::from_digit(pipe, 36) {
            Some(digit) => digit.to_string(),
            None => format!("_{pipe}_"),
        };
        match self {
            Pool::Pipes(pipes) => format!("P{}", pipes.iter().map(digit).collect::<String>()),
            Pool::StandIn { kind, units } => format!("{kind}{units}"),
        }
    }
}

pub fn stand_in(asm: &str, rate: Rate) -> (Pool, u32) {
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| asm.starts_with(prefix));
    let is_vector = |word: &str| {
        let mut letters = word.chars();
        letters.next().is_some_and(|letter| "bhsdqvzp".contains(letter))
            && letters.next().is_some_and(|digit| digit.is_ascii_digit())
    };
    let kinds = match () {
        () if starts(&["ld", "vld", "pop", "vpop", "prf", "pl"]) => ["Load", "SlowLoad"],
        () if starts(&["st", "vst", "push", "vpush"]) => ["Store", "SlowStore"],
        () if asm.split([' ', '{']).any(is_vector) => ["Vec", "SlowVec"],
        () => ["Int", "SlowInt"],
    };
    let kind = kinds[usize::from(rate.inverse_throughput() >= SLOW_CYCLES)];
    (Pool::StandIn { kind, units: rate.units }, rate.cycles)
}

impl Source {
    /// The group of a form or a variant. A variant that has none of its own is in its form's if it
    /// runs at the form's rate.
    pub(super) fn group_of(
        &self,
        opcode: &str,
        variant: Option<&str>,
        figures: &Figures,
    ) -> Option<&Group> {
        let main = &self.result(opcode)?.figures;
        let inherited = || self.group(opcode).filter(|_| Rate::of(main) == Rate::of(figures));
        // Only a branch that is not taken can be mixed. The others are assumed to use its pipes.
        let is_branch = |asm: &str| !asm.is_empty() && self.isa().decode(asm).branch.is_some();
        let of_branches = || {
            let any =
                is_branch(&figures.asm).then(|| self.groups.iter().find(|it| is_branch(&it.asm)));
            any.flatten()
        };
        self.group(&case_label(opcode, variant)).or_else(inherited).or_else(of_branches)
    }

    pub(super) fn usage(&self, opcode: &str, variant: Option<&str>, figures: &Figures) -> Usage {
        // A branch that waits for whatever is ahead of it seems to share every pipe.
        let is_sound = |group: &&Group| {
            group.fit_error <= POOR_FIT
                || !self.is_in_order()
                || self.isa().decode(&group.asm).branch.is_none()
        };
        let Some((group, pipeline)) =
            self.group_of(opcode, variant, figures).filter(is_sound).zip(self.pipeline.as_ref())
        else {
            return Usage {
                uses: Rate::of(figures)
                    .map(|rate| stand_in(&figures.asm, rate))
                    .into_iter()
                    .collect(),
                slots: figures.uops.map_or(1, whole).max(1),
                issues_first: false,
                issues_last: false,
            };
        };
        let never_pairs = |side: fn(&Pairing) -> &String| {
            let pairs = pipeline.pairing.iter().filter(|pair| *side(pair) == group.name);
            pairs.filter_map(|pair| pair.together).max() == Some(false)
        };
        Usage {
            uses: group.uses.iter().map(|it| (Pool::Pipes(it.pipes.clone()), it.cycles)).collect(),
            slots: group.slots.max(1),
            issues_first: never_pairs(|pair| &pair.second),
            issues_last: never_pairs(|pair| &pair.first),
        }
    }

    /// What the campaign says to distrust about a form.
    pub(super) fn warnings(&self, opcode: &str, figures: &Figures) -> Vec<String> {
        let fits_poorly =
            self.group_of(opcode, None, figures).is_some_and(|it| it.fit_error > POOR_FIT);
        let poor_fit = fits_poorly.then_some("these pipes do not explain all of its mixes");
        let all = figures.warnings.iter().map(String::as_str).chain(poor_fit);
        all.map(|warning| format!("Warning: {warning}.")).collect()
    }

    /// The issue width and where it comes from, unless nothing says.
    pub(super) fn issue_width(&self) -> Option<(u32, &'static str)> {
        let inferred = self.pipeline.as_ref().and_then(|pipeline| pipeline.issue_width);
        // It may have been found before the campaign had its quickest forms.
        let inferred =
            inferred.or(self.front.as_ref().map(|it| it.issue_width.max(self.most_issued())));
        let given = self.settings.issue_width.map(|width| (width, "From --issue-width."));
        given.or(inferred.map(|width| (width, "Inferred from mixes.")))
    }

    /// The most micro-ops a cycle that any form reached alone, which the core can at least issue.
    pub(super) fn most_issued(&self) -> u32 {
        let rates = self.results.iter().chain(&self.others).filter_map(|result| {
            let cycles = result.figures.inverse_throughput.filter(|cycles| *cycles > 0.0)?;
            Some(whole(result.figures.uops.unwrap_or(1.0) / cycles))
        });
        // A form that takes no slot at all says nothing of the width.
        rates.filter(|&rate| rate <= MOST_WIDTH).fold(1, u32::max)
    }

    /// The out-of-order window, 0 on an in-order core, and where it comes from.
    pub(super) fn window(&self) -> Option<(u32, &'static str)> {
        let of_pipeline = self.pipeline.as_ref().and_then(|it| Some((it.in_order?, it.window)));
        let found = of_pipeline.or(self.front.as_ref().map(|it| (it.in_order, it.window)));
        let inferred = found.map(|found| match found {
            (true, _) => (0, "Inferred: the core is in-order."),
            (false, Some(window)) => (window, "Inferred, in instructions."),
            (false, None) => {
                (ASSUMED_WINDOW, "Assumed: it is out of order; see `probe` or --window.")
            }
        });
        self.settings
            .window
            .map(|window| (window, "From --window."))
            .or(self.probed("window.entries"))
            .or(inferred)
    }

    pub(super) fn is_in_order(&self) -> bool {
        matches!(self.window(), Some((0, _)))
    }

    /// What the pipeline's inference says that a model has no place for.
    pub(super) fn pipeline_remarks(&self) -> Vec<String> {
        let Some(pipeline) = &self.pipeline else { return Vec::new() };
        let mut remarks =
            vec!["The pipes are those that timings tell apart, in no physical order.".to_owned()];
        remarks.extend(pipeline.validation.iter().map(|validation| {
            format!(
                "They predict {} unseen mixes with a mean error of {:.1}%.",
                validation.mixes.len(),
                validation.mean_error * 100.0
            )
        }));
        let fused = pipeline.fusion.iter().filter(|pair| pair.fused == Some(true));
        remarks.extend(fused.map(|pair| format!("The core fuses `{}`.", pair.asm)));
        remarks.extend(pipeline.warnings.iter().map(|warning| format!("Warning: {warning}")));
        remarks
    }
}
