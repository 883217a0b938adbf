//! Finding the pipes, and which of them each family uses.
//!
//! Every family is mixed with every blocker: a form known to fill one set of pipes. The simplest
//! family that the known sets cannot explain reveals a new set, and becomes its blocker.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use types::error::Result;
use types::pipeline::{Group, Use};
use types::result::{rounded, whole};

use super::families::{Family, grade};
use super::fit::{self, Contest, Evidence};
use super::mix_builder::{Placement, Rotation};
use super::mix_form::MixForm;
use super::pairing::{Delay, Frame, Opener, delays};
use super::runner::MixRunner;
use super::usage::{Issue, Pipes, Usage};

const MOST_SETS: usize = 20;
const MOST_OF_A_FORM: u32 = 96;
const NEARLY: f64 = 0.9;
/// Allows for noise in a throughput.
const FULL: f64 = 0.97;

/// Forms with one usage.
pub struct Class<'a> {
    pub family: Family<'a>,
    pub usage: Usage,
    error: f64,
}

impl Class<'_> {
    pub fn group(&self) -> Group {
        let leader = self.family.leader();
        let [members, variants] = [false, true].map(|is_variant| {
            let forms = self.family.0.iter().filter(|form| form.variant.is_some() == is_variant);
            let mut labels: Vec<_> = forms.map(|form| form.label()).collect();
            labels.sort();
            labels
        });
        let used = |&(pipes, cycles)| Use { pipes: fit::members(pipes).collect(), cycles };
        Group {
            name: leader.label(),
            asm: leader.asm.clone(),
            members,
            variants,
            inverse_throughput: leader.throughput,
            latency: leader.latency(),
            slots: self.usage.slots,
            uses: self.usage.uses.iter().map(used).collect(),
            fit_error: rounded(self.error),
            ..Group::default()
        }
    }
}

/// One leader, and what has been learnt of it.
struct Study<'a> {
    form: &'a MixForm,
    usage: Usage,
    /// With the index of each blocker's study.
    contests: Vec<(usize, Contest)>,
    /// On an in-order core, its delays before and after each blocker.
    delays: Vec<Option<u32>>,
}

struct Search<'a> {
    issue: Issue,
    studies: Vec<Study<'a>>,
    sets: Vec<Pipes>,
}

/// Merges the families that turn out alike, and puts the largest first. An in-order core has a `frame`.
pub fn classify<'a>(
    runner: &mut MixRunner,
    nop: &'a MixForm,
    mut families: Vec<Family<'a>>,
    width: u32,
    frame: Option<&Frame>,
) -> Result<(Vec<Class<'a>>, Issue)> {
    families.sort_by_key(|family| {
        let leader = family.leader();
        (
            leader.is_chained,
            leader.variant.is_some(),
            leader.uops.is_some_and(|uops| uops > 1),
            grade(leader),
            Reverse(family.0.len()),
        )
    });
    let study = |form| Study {
        form,
        usage: Usage { slots: 1, uses: Vec::new() },
        contests: Vec::new(),
        delays: Vec::new(),
    };
    let studies = [nop].into_iter().chain(families.iter().map(Family::leader)).map(study).collect();
    let mut search = Search { issue: Issue { width, splits: true }, studies, sets: Vec::new() };
    search.run(runner, frame)?;

    let mut studied: Vec<_> = families.into_iter().zip(1..).collect();
    studied.sort_by_key(|(family, _)| (family.leader().variant.is_some(), Reverse(family.0.len())));
    let mut classes = BTreeMap::<_, Class>::new();
    for (family, index) in studied {
        let Study { form, usage, delays, .. } = &search.studies[index];
        let error = search.evidence(index).worst_error(usage);
        let key = (usage, grade(form), form.traits(), delays);
        let empty = Class { family: Family(Vec::new()), usage: usage.clone(), error };
        let class = classes.entry(key).or_insert(empty);
        class.family.0.extend(family.0);
        class.error = class.error.max(error);
    }
    let mut classes: Vec<_> = classes.into_values().collect();
    classes.sort_by_key(|class| Reverse(class.family.0.len()));
    Ok((classes, search.issue))
}

impl Search<'_> {
    fn run(&mut self, runner: &mut MixRunner, frame: Option<&Frame>) -> Result<()> {
        // No-ops block the issue slots.
        self.meet(runner, 0, frame)?;
        self.issue.splits =
            frame.is_some() || self.error_with_nops(true) <= self.error_with_nops(false);
        // In order, pairs say too little to place a no-op, and a wrong place would mislead the rest.
        let first = usize::from(frame.is_some());
        if frame.is_some() {
            let own_pipes = !(Pipes::MAX >> self.studies[0].form.rate());
            self.studies[0].usage.uses = vec![(own_pipes, 1)];
        }
        for index in first..self.studies.len() {
            let evidence = self.evidence(index);
            let usage = evidence.fit(&self.sets);
            let may_reveal = self.sets.len() < MOST_SETS && !self.studies[index].form.is_chained;
            match may_reveal.then(|| evidence.discover(&self.sets, &usage)).flatten() {
                None => self.studies[index].usage = usage,
                Some((pipes, usage)) => {
                    self.studies[index].usage = usage;
                    self.sets.push(pipes);
                    if index > 0 {
                        self.meet(runner, index, frame)?;
                        self.widen(index);
                    }
                }
            }
        }
        // The early families have met more blockers since they were fitted.
        for index in first..self.studies.len() {
            self.studies[index].usage =
                self.evidence(index).refit(&self.studies[index].usage, &self.sets);
        }
        Ok(())
    }

    /// How badly the counted micro-ops foretell the mixes with no-ops.
    fn error_with_nops(&self, splits: bool) -> f64 {
        let error = |study: &Study| {
            let (_, Contest { own, other, cycles, .. }) = *study.contests.first()?;
            let mix = [(self.likely_slots(study.form), own), (1, other)];
            let issued = Issue { splits, ..self.issue }.cycles(&mix);
            Some((issued.max(f64::from(own) * study.form.throughput) / cycles - 1.0).abs())
        };
        self.studies.iter().filter(|study| !study.form.is_chained).filter_map(error).sum()
    }

    /// What looks like one pipe is several, all held at once, if a quicker form has to wait for it.
    /// That form could not reveal them itself where the width limits it just as much.
    fn widen(&mut self, blocker: usize) {
        let Some((&newest, older)) = self.sets.split_last() else { return };
        let Study { form: slow, usage, .. } = &self.studies[blocker];
        let waits = |study: &&Study| {
            study.contests.last().is_some_and(|&(met, Contest { own, other, cycles, floor })| {
                let apart =
                    f64::from(own) * study.form.throughput + f64::from(other) * slow.throughput;
                let slots = own * self.likely_slots(study.form) + other * usage.slots;
                let otherwise = floor.max(f64::from(slots) / f64::from(self.issue.width));
                met == blocker && cycles > apart * NEARLY && otherwise < apart * NEARLY
            })
        };
        let pipeless = self.studies[..blocker].iter().filter(|study| study.usage.uses.is_empty());
        let count = pipeless.filter(waits).map(|study| study.form.rate()).max().unwrap_or(1);
        let is_alone = newest.count_ones() == 1 && older.iter().all(|set| set & newest == 0);
        if is_alone && count <= newest.leading_zeros() {
            let wider = (newest << count) - newest;
            let cycles = whole(slow.throughput * f64::from(count));
            self.studies[blocker].usage = usage.with(newest, 0).with(wider, cycles);
            self.sets = [older, &[wider]].concat();
        }
    }

    fn likely_slots(&self, form: &MixForm) -> u32 {
        form.uops.unwrap_or(1).min(whole(form.throughput * f64::from(self.issue.width))).max(1)
    }

    fn evidence(&self, index: usize) -> Evidence<'_> {
        let Study { form, contests, .. } = &self.studies[index];
        let contests = (contests.iter().filter(|(blocker, _)| *blocker != index))
            .map(|&(blocker, contest)| (&self.studies[blocker].usage, contest));
        let floor = if form.is_chained { form.throughput } else { 0.0 };
        let alone = Contest { own: 1, other: 0, cycles: form.throughput, floor };
        Evidence::new(self.issue, alone, self.likely_slots(form), contests)
    }

    /// Times every leader against a new blocker.
    fn meet(
        &mut self,
        runner: &mut MixRunner,
        blocker: usize,
        frame: Option<&Frame>,
    ) -> Result<()> {
        let other = self.studies[blocker].form;
        let forms: Vec<_> = self.studies.iter().map(|study| study.form).collect();
        let contests = match frame {
            None => {
                let shares: Vec<_> = forms.iter().map(|form| self.shares(form, other)).collect();
                mixed(runner, &forms, other, shares)?
            }
            Some(frame) => self.paired(runner, frame, &forms, other)?,
        };
        for (study, contest) in self.studies.iter_mut().zip(contests) {
            study.contests.extend(contest.map(|contest| (blocker, contest)));
        }
        Ok(())
    }

    fn paired(
        &mut self,
        runner: &mut MixRunner,
        frame: &Frame,
        forms: &[&MixForm],
        other: &MixForm,
    ) -> Result<Vec<Option<Contest>>> {
        let (mut both_ways, mut crowds) = ([Vec::new(), Vec::new()], vec![false; forms.len()]);
        for (side, found) in both_ways.iter_mut().enumerate() {
            let pairs: Vec<_> =
                forms.iter().map(|&form| [(form, other), (other, form)][side]).collect();
            let pairings = frame.pairings(runner, &pairs)?;
            *found = pairings.into_iter().map(|pairing| Some(whole(pairing?.delay?))).collect();
            // Two that issue together may still share a set of pipes, which several of the first would fill.
            let is_open = |&index: &usize| {
                let first = pairs[index].0;
                found[index] == Some(0) && (2..self.issue.width).contains(&first.rate())
            };
            let open: Vec<_> = (0..forms.len()).filter(is_open).collect();
            let flood = |&index: &usize| {
                frame.plan(
                    Opener::Flood(pairs[index].0),
                    Placement::of(pairs[index].1, Rotation::Outputs),
                )
            };
            for (&index, delay) in open.iter().zip(delays(runner, open.iter().map(flood))?) {
                crowds[index] |= delay.and_then(Delay::whole) > Some(0);
            }
        }
        let mut contests = Vec::new();
        for (index, &form) in forms.iter().enumerate() {
            let [after, before] = both_ways.each_ref().map(|side| side[index]);
            self.studies[index].delays.extend([after, before]);
            contests.push(
                after
                    .zip(before)
                    .map(|delays| self.implied([form, other], delays.into(), crowds[index])),
            );
        }
        Ok(contests)
    }

    /// Equal shares, or more of the blocker where the slots would otherwise hide what a form takes of its pipes.
    fn shares(&self, form: &MixForm, blocker: &MixForm) -> [u32; 2] {
        let [own, other] = equal_shares(form, blocker);
        let issue = Issue { splits: false, ..self.issue };
        let is_blocked = |&count: &u32| {
            let slots = [(self.likely_slots(form), own), (self.likely_slots(blocker), count)];
            f64::from(count) * blocker.throughput >= issue.cycles(&slots) * FULL
        };
        let more =
            (self.likely_slots(form) > 1).then(|| (other..=MOST_OF_A_FORM / 2).find(is_blocked));
        [own, more.flatten().unwrap_or(other)]
    }

    /// In order, a mix also stalls for reasons that are no pipe's, such as results that must arrive
    /// in turn. Those hold up one order of a pair, whereas a shared pipe holds up both.
    /// If one only `crowds` the other out, the pipes of the slower are among those of the quicker.
    fn implied(&self, pair: [&MixForm; 2], delays: [u32; 2], crowds: bool) -> Contest {
        let counts = equal_shares(pair[0], pair[1]);
        let blocks = |side: usize| delays[side] >= whole(pair[side].throughput).max(1);
        let [own, other] = [0, 1].map(|side| f64::from(counts[side]) * pair[side].throughput);
        let slots: u32 = (0..2).map(|side| counts[side] * self.likely_slots(pair[side])).sum();
        let apart = own.max(other).max(f64::from(slots) / f64::from(self.issue.width));
        let rates = pair.map(|form| f64::from(form.rate()));
        let cycles = match blocks(0) && blocks(1) {
            true => own + other,
            false if crowds => {
                apart.max((own * rates[0] + other * rates[1]) / rates[0].max(rates[1]))
            }
            false => apart,
        };
        let floor = if pair[0].is_chained { own } else { 0.0 };
        Contest { own: counts[0], other: counts[1], cycles, floor }
    }
}

fn mixed(
    runner: &mut MixRunner,
    forms: &[&MixForm],
    blocker: &MixForm,
    shares: Vec<[u32; 2]>,
) -> Result<Vec<Option<Contest>>> {
    let plan = |(&form, &[own, other]): (&&MixForm, &[u32; 2])| {
        runner.mix(&[(form, own), (blocker, other)])
    };
    let timings = runner.time(forms.iter().zip(&shares).map(plan).collect::<Vec<_>>())?;
    let contests = timings.into_iter().zip(shares).map(|(timed, [own, other])| {
        timed.ok().map(|timed| Contest { own, other, cycles: timed.cycles, floor: timed.floor })
    });
    Ok(contests.collect())
}

/// Small counts of two forms that take about as long as each other, which shows sharing best.
fn equal_shares(first: &MixForm, second: &MixForm) -> [u32; 2] {
    let is_slower = first.throughput > second.throughput;
    let ratio = (first.throughput / second.throughput).powi(if is_slower { 1 } else { -1 });
    let is_close = |&few: &u32| {
        let many = f64::from(few) * ratio;
        (many.round() / many - 1.0).abs() < 0.13
    };
    let few = (1..4).find(is_close).unwrap_or(4);
    let many = whole(f64::from(few) * ratio).min(MOST_OF_A_FORM);
    if is_slower { [few, many] } else { [many, few] }
}
