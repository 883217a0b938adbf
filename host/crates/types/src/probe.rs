//! What probes found of a core's caches, predictors and queues, as the JSON output has it.
//!
//! Campaigns store these types, so a new field needs a default.

use serde::{Deserialize, Serialize, Serializer};

use crate::key::Key;
use crate::record::Record;
use crate::result::brief;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Probes {
    pub findings: Vec<Finding>,
    pub curves: Vec<Curve>,
    pub store_forwarding: Vec<Forwarded>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Finding {
    /// The thing, a dot, and the unit.
    pub name: String,
    #[serde(serialize_with = "plainly")]
    pub value: Option<f64>,
    /// The range that the curve allows.
    #[serde(serialize_with = "plainly")]
    pub low: Option<f64>,
    #[serde(serialize_with = "plainly")]
    pub high: Option<f64>,
    /// Why there is no value.
    pub reason: Option<String>,
    pub warnings: Vec<String>,
    /// What the core's registers say.
    #[serde(serialize_with = "plainly")]
    pub claimed: Option<f64>,
    /// The name of the curve that it was read from.
    pub curve: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Curve {
    pub name: String,
    /// What was timed, and how to read it.
    pub method: String,
    pub x_unit: String,
    pub y_unit: String,
    /// The PMU event that `count` is of.
    pub event: Option<String>,
    /// By `x`.
    pub points: Vec<Point>,
    /// The findings that are places along `x`.
    pub steps: Vec<String>,
    /// Why points are missing.
    pub failures: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Point {
    pub x: u32,
    pub y: f64,
    pub count: Option<f64>,
    pub experiment: Key,
}

/// A store, and a load of some of its bytes. Offsets count from the start of a cache line.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Forwarded {
    pub store_bytes: u32,
    pub store_offset: u32,
    pub load_bytes: u32,
    pub load_offset: u32,
    pub cycles: f64,
    pub experiment: Key,
}

/// What one probe found.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ProbeRecord {
    pub name: String,
    /// Its place among the probes in a report.
    pub rank: usize,
    pub found: Probes,
}

impl Record for ProbeRecord {
    const KIND: &'static str = "probe";

    fn name(&self) -> &str {
        &self.name
    }
}

/// A size is written without a fraction.
fn plainly<S: Serializer>(value: &Option<f64>, serializer: S) -> Result<S::Ok, S::Error> {
    match value {
        Some(whole) if whole.fract() == 0.0 => serializer.serialize_i64(*whole as i64),
        other => other.serialize(serializer),
    }
}

impl Probes {
    pub fn joined(mut records: Vec<ProbeRecord>) -> Probes {
        records.sort_by_key(|record| record.rank);
        let mut all = Probes::default();
        for ProbeRecord { found, .. } in records {
            all.findings.extend(found.findings);
            all.curves.extend(found.curves);
            all.store_forwarding.extend(found.store_forwarding);
        }
        all
    }

    pub fn is_empty(&self) -> bool {
        self.findings.is_empty()
    }

    pub fn finding(&self, name: &str) -> Option<&Finding> {
        self.findings.iter().find(|finding| finding.name == name)
    }

    /// The value of a finding that has no warning, and a narrow range or the core's own word for it.
    pub fn sure(&self, name: &str) -> Option<f64> {
        const NARROW: f64 = 1.5;
        let is_pinned = |it: &Finding| {
            it.claimed == it.value || it.range().is_some_and(|[low, high]| high <= NARROW * low)
        };
        self.finding(name)
            .filter(|finding| finding.warnings.is_empty() && is_pinned(finding))?
            .value
    }
}

impl Finding {
    pub fn thing(&self) -> &str {
        self.name.split('.').next().unwrap_or_default()
    }

    pub fn unit(&self) -> &str {
        self.name.rsplit('.').next().unwrap_or_default()
    }

    pub fn range(&self) -> Option<[f64; 2]> {
        Some([self.low?, self.high?])
    }

    /// One of its numbers, as people write it: "48 KiB", "yes" or "3.5".
    pub fn written(&self, number: f64) -> String {
        match self.unit() {
            "eliminated" => if number > 0.0 { "yes" } else { "no" }.to_owned(),
            "bytes" => size(number),
            _ => brief(number),
        }
    }
}

/// "64 B", "48 KiB" or "1.5 MiB".
pub fn size(bytes: f64) -> String {
    let units = [("MiB", f64::from(1 << 20)), ("KiB", 1024.0)];
    let (name, unit) = units.into_iter().find(|(_, unit)| bytes >= *unit).unwrap_or(("B", 1.0));
    let digits = if bytes / unit < 10.0 { 100.0 } else { 1.0 };
    format!("{} {name}", (bytes / unit * digits).round() / digits)
}
