//! Running a probe once, whether a user or another probe asks for it, and noting what it finds.

use std::collections::HashMap;

use codegen::isa::kernel::Kernel;
use results::analyse::steps::Estimate;
use types::error::{Error, Result};
use types::probe::{Finding, ProbeRecord, Probes};
use types::result::brief;

use super::meter::{Made, Meter, Sample, Subject};

/// What ends a probe early.
pub enum Halt {
    Failed(Error),
    /// The findings that it has not noted yet have this reason.
    Nothing(String),
}

pub type Probed<T = ()> = Result<T, Halt>;
pub type Run = fn(&mut Prober, &mut Probes) -> Probed;

impl From<Error> for Halt {
    fn from(error: Error) -> Halt {
        Halt::Failed(error)
    }
}

impl From<String> for Halt {
    fn from(reason: String) -> Halt {
        Halt::Nothing(reason)
    }
}

impl From<&str> for Halt {
    fn from(reason: &str) -> Halt {
        Halt::Nothing(reason.to_owned())
    }
}

pub struct Probe {
    pub name: &'static str,
    pub findings: &'static [&'static str],
    pub run: Run,
    /// Whether LLVM's models have what it looks for.
    pub suits_llvm: bool,
}

pub struct Prober<'a> {
    pub subject: Subject,
    meter: &'a mut dyn Meter,
    probes: &'static [Probe],
    records: HashMap<&'static str, ProbeRecord>,
}

/// What later probes are sized by on an emulator, so that their code runs all the same.
const STAND_INS: [(&str, f64); 5] = [
    ("l1d.bytes", 4096.0),
    ("l2.bytes", 16384.0),
    ("l1i.bytes", 8192.0),
    ("l1d.cycles", 1.0),
    ("l2.cycles", 1.0),
];

impl<'a> Prober<'a> {
    pub fn new(meter: &'a mut dyn Meter, probes: &'static [Probe]) -> Prober<'a> {
        Prober { subject: meter.subject(), meter, probes, records: HashMap::new() }
    }

    pub fn record(&mut self, probe: &'static Probe) -> Result<&ProbeRecord> {
        if !self.records.contains_key(probe.name) {
            let rank = self.probes.iter().position(|it| it.name == probe.name).unwrap_or_default();
            let record = ProbeRecord { name: probe.name.to_owned(), rank, found: self.run(probe)? };
            self.meter.keep(&record)?;
            self.records.insert(probe.name, record);
        }
        Ok(&self.records[probe.name])
    }

    fn run(&mut self, probe: &Probe) -> Result<Probes> {
        let mut found = Probes::default();
        let ending = match self.subject.made {
            Made::LlvmModel if !probe.suits_llvm => {
                Err("LLVM's models have no caches, TLBs or predictors".into())
            }
            _ => (probe.run)(self, &mut found),
        };
        let reason = match ending {
            Err(Halt::Failed(error)) => return Err(error),
            Err(Halt::Nothing(reason)) => reason,
            Ok(()) => "its curve shows no such step".to_owned(),
        };
        let first_curve = found.curves.first().map(|curve| curve.name.clone());
        let complete = |&name: &&str| {
            let lacking = || Finding { curve: first_curve.clone(), ..nothing(name, &reason) };
            let finding = found.finding(name).cloned().unwrap_or_else(lacking);
            match self.subject.made {
                Made::Emulator => Finding {
                    curve: finding.curve,
                    ..nothing(name, "an emulator has no caches, predictors or queues")
                },
                _ => held_to_claim(finding, &self.subject),
            }
        };
        found.findings = probe.findings.iter().map(complete).collect();
        Ok(found)
    }

    /// The value of another probe's finding.
    pub fn found(&mut self, name: &str) -> Result<Option<f64>> {
        let probe = self
            .probes
            .iter()
            .find(|probe| probe.findings.contains(&name))
            .expect("a probe finds it");
        let value = self.record(probe)?.found.finding(name).and_then(|finding| finding.value);
        let stand_in =
            STAND_INS.iter().find(|it| it.0 == name && self.subject.made == Made::Emulator);
        Ok(value.or(stand_in.map(|it| it.1)))
    }

    /// The same, for a probe that cannot do without it.
    pub fn needed(&mut self, name: &str) -> Probed<f64> {
        Ok(self.found(name)?.ok_or(format!("it needs {name}, which was not found"))?)
    }

    pub fn time(&mut self, kernels: &[Kernel]) -> Result<Vec<Result<Sample, String>>> {
        self.meter.time(kernels)
    }

    pub fn cycles<const N: usize>(&mut self, kernels: [Kernel; N]) -> Probed<[f64; N]> {
        let samples: Vec<_> = self.time(&kernels)?.into_iter().collect::<Result<_, _>>()?;
        Ok(std::array::from_fn(|index| samples[index].cycles))
    }
}

pub fn nothing(name: &str, reason: &str) -> Finding {
    Finding { name: name.to_owned(), reason: Some(reason.to_owned()), ..Finding::default() }
}

pub fn finding(name: &str, Estimate { value, low, high }: Estimate) -> Finding {
    let rounded = |number: f64| brief(number).parse().ok();
    Finding {
        name: name.to_owned(),
        value: rounded(value),
        low: rounded(low),
        high: rounded(high),
        ..Finding::default()
    }
}

fn held_to_claim(mut finding: Finding, subject: &Subject) -> Finding {
    let cache = match finding.thing() {
        "line" | "l1d" => subject.claim(1, true),
        "l1i" => subject.claim(1, false),
        "l2" => subject.claim(2, true),
        "l3" => subject.claim(3, true),
        _ => None,
    };
    let claimed = cache.and_then(|cache| match (finding.thing(), finding.unit()) {
        ("line", _) => Some(cache.line_bytes.into()),
        (_, "bytes") => Some(cache.bytes as f64),
        (_, "ways") => Some(cache.ways.into()),
        _ => None,
    });
    finding.claimed = claimed.filter(|&claimed| claimed > 0.0);
    match finding.claimed.zip(finding.range()) {
        // Of the sizes that the curve allows, the one that the core names is the likeliest.
        Some((claimed, [low, high])) if (low..=high).contains(&claimed) => {
            finding.value = Some(claimed)
        }
        Some((claimed, _)) => finding
            .warnings
            .push(format!("the core's registers claim {}", finding.written(claimed))),
        None => {}
    }
    finding
}

pub fn warned(mut finding: Finding, warning: Option<impl Into<String>>) -> Finding {
    finding.warnings.extend(warning.map(Into::into));
    finding
}
