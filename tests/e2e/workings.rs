//! Every figure shows its working. These tests redo the sums as a reader would, from their text.

use std::collections::{BTreeSet, HashMap};
use std::fs;

use regex::Regex;
use serde_json::Value;
use tempfile::TempDir;

use crate::export::whole;
use crate::support::{barebench, file_in, json};

/// Each line's value is shown to a thousandth, and later lines start from that.
const ROUNDING: f64 = 0.004;

/// A calculator for the sums, which also gathers their numbers.
struct Calculator<'a> {
    rest: &'a str,
    numbers: Vec<f64>,
}

impl Calculator<'_> {
    fn take(&mut self, token: &str) -> bool {
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn sum(&mut self) -> f64 {
        let mut value = self.quotient();
        while let Some((_, sign)) =
            [(" + ", 1.0), (" − ", -1.0)].into_iter().find(|(token, _)| self.take(token))
        {
            value += sign * self.quotient();
        }
        value
    }

    fn quotient(&mut self) -> f64 {
        let mut value = self.factor();
        while self.take(" ÷ ") {
            value /= self.factor();
        }
        value
    }

    fn factor(&mut self) -> f64 {
        let Some(function) =
            ["(", "min(", "max(", "round(", "ceil("].into_iter().find(|name| self.take(name))
        else {
            let digits;
            (digits, self.rest) =
                self.rest.split_at(self.rest.find([' ', ')', ',']).unwrap_or(self.rest.len()));
            self.numbers.push(digits.parse().unwrap());
            return *self.numbers.last().unwrap();
        };
        let mut value = self.sum();
        while self.take(", ") {
            value = if function == "min(" { value.min(self.sum()) } else { value.max(self.sum()) };
        }
        assert!(self.take(")"), "{}", self.rest);
        match function {
            "round(" => value.round(),
            "ceil(" => value.ceil(),
            _ => value,
        }
    }
}

fn calculate(sum: &str) -> (f64, Vec<f64>) {
    let mut calculator = Calculator { rest: sum, numbers: Vec::new() };
    let value = calculator.sum();
    assert_eq!(calculator.rest, "");
    (value, calculator.numbers)
}

/// The stored counts and the assembly of each experiment, read past the product.
fn stored(file: &str) -> HashMap<String, (Value, String)> {
    let campaign = rusqlite::Connection::open(file).unwrap();
    let mut query = campaign.prepare("SELECT key, outcome, listing FROM experiments").unwrap();
    let rows = query
        .query_map([], |row| <(String, String, String)>::try_from(row))
        .unwrap()
        .map(Result::unwrap);
    rows.map(|(key, outcome, listing)| (key, (serde_json::from_str(&outcome).unwrap(), listing)))
        .collect()
}

/// Checks that each line follows from counts or from earlier lines, and that they end in `parts`.
fn redo(working: &Value, parts: &[(&str, &Value)], stored: &HashMap<String, (Value, String)>) {
    let lines = working["lines"].as_array().expect("it has a working");
    // Besides earlier values a sum may have a floor, a cycle, a half, or a share among up to four.
    let mut known = vec![0.0, 1.0, 2.0, 3.0, 4.0];
    for line in lines {
        let (value, numbers) = calculate(line["sum"].as_str().unwrap());
        assert!((value - line["value"].as_f64().unwrap()).abs() < ROUNDING, "{line}");
        if let Some(key) = line["experiment"].as_str() {
            let [shorter, longer] =
                [0, 1].map(|length| &stored[key].0["counted"]["samples"][length]);
            let mut counts = vec![(&longer["cycles"], &shorter["cycles"])];
            if line["what"].as_str().unwrap().contains("OP_RETIRED") {
                counts = longer["events"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .zip(shorter["events"].as_array().unwrap())
                    .collect();
            }
            assert!(
                counts
                    .iter()
                    .any(|(a, b)| (a.as_f64(), b.as_f64()) == (Some(numbers[0]), Some(numbers[1]))),
                "{line}"
            );
        } else if !["least", "most"].iter().any(|part| line["gives"] == *part) {
            assert!(numbers.iter().all(|number| known.contains(number)), "{line} in {working}");
        }
        known.push(line["value"].as_f64().unwrap());
    }
    for (part, figure) in parts.iter().filter(|(_, figure)| !figure.is_null()) {
        let giving = Vec::from_iter(
            lines.iter().filter(|line| line["gives"] == *part).map(|line| &line["value"]),
        );
        assert_eq!(giving, [*figure], "{part} in {working}");
    }
}

fn says(working: &Value, mark: &str) -> bool {
    working["notes"].as_array().unwrap().iter().any(|note| note.as_str().unwrap().starts_with(mark))
}

/// Redoes every figure, and runs every experiment behind one from its assembly.
fn check(file: &str, board: &str) -> usize {
    let (report, stored) = (json(&["report", file, "--form", "*"]), stored(file));
    let results = report["results"].as_array().unwrap();
    let (mut figures, mut experiments) = (0, BTreeSet::new());
    for case in results
        .iter()
        .flat_map(|result| [result].into_iter().chain(result["variants"].as_array().unwrap()))
    {
        let latencies = case["latency"].as_array().unwrap().iter().map(|it| {
            (
                format!(
                    "latency {} to {}",
                    it["from"].as_str().unwrap(),
                    it["to"].as_str().unwrap()
                ),
                &it["cycles"],
                &it["kind"],
                &it["estimate"],
                &it["range"],
            )
        });
        let rest = [
            (
                "inverse_throughput".to_owned(),
                &case["inverse_throughput"],
                &case["throughput_kind"],
                &Value::Null,
                &case["throughput_range"],
            ),
            ("uops".to_owned(), &case["uops"], &Value::Null, &Value::Null, &Value::Null),
        ];
        for (label, figure, kind, estimate, range) in
            latencies.chain(rest).filter(|it| !it.1.is_null())
        {
            let working = &case["workings"][&label];
            let parts = [
                ("figure", figure),
                ("estimate", &estimate["cycles"]),
                ("low", &estimate["low"]),
                ("high", &estimate["high"]),
                ("least", &range[0]),
                ("most", &range[1]),
            ];
            redo(working, &parts, &stored);
            assert_eq!(
                [says(working, "Exact"), says(working, "≤")],
                [kind == "exact", kind == "upper_bound"],
                "{working}"
            );
            experiments.extend(
                working["lines"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .filter_map(|line| line["experiment"].as_str()),
            );
            figures += 1;
        }
    }
    let folder = TempDir::new().unwrap();
    let source = file_in(&folder, "copied.s");
    for some in Vec::from_iter(&experiments).chunks(2000) {
        fs::write(
            &source,
            String::from_iter(
                some.iter()
                    .map(|key| format!("// barebench: experiment {key}\n{}", stored[**key].1)),
            ),
        )
        .unwrap();
        let ran = barebench(&["run", &source, "--board", board, "--format", "json"]);
        let documents: Vec<Value> = serde_json::from_str(&ran.stdout).expect(&ran.stderr);
        let failed = Vec::from_iter(
            documents
                .iter()
                .filter(|it| it["status"] != "ok")
                .map(|it| format!("{} {}", it["name"], it["reason"])),
        );
        assert_eq!((documents.len(), failed), (some.len(), Vec::new()));
    }
    println!(
        "{file}: {figures} figures redone, and {} experiments run from their assembly",
        experiments.len()
    );
    figures
}

#[test]
fn the_sums_of_every_kind_of_figure_give_it() {
    let folder = TempDir::new().unwrap();
    let file = file_in(&folder, "campaign");
    let forms = [
        "LDRBBui",
        "FCCMPDrr",
        "LD1Onev1d_POST",
        "ADDXrs",
        "ORRXrs",
        "UDIVXr",
        "FMOVXDr",
        "CSELXr",
        "STRXpre",
        "fcvtzs",
        "ldp",
    ];
    barebench(
        &[&["measure", "--values", "--board", "sim:cortex-a57", "-o", &file], &forms[..]].concat(),
    )
    .succeeded();
    assert!(check(&file, "qemu") > 200);

    let shown = barebench(&["report", &file, "--form", "LDRBBui"]).succeeded();
    let sums = Regex::new(r"(?s)latency Rn to Rt: 4 .*with its helper \(add x1, x2, x0\): \(\d+ − \d+\) ÷ .* = 5\n.*less its helper: 5 − 1 = 4\n").unwrap();
    assert!(sums.is_match(&shown), "{shown}");
    assert!(json(&["report", &file])["results"][0].get("workings").is_none());
}

#[test]
#[ignore = "needs whole campaigns; `make check-report` runs it"]
fn the_sums_of_three_whole_campaigns_give_their_figures() {
    for cpu in ["cortex-a55", "cortex-a57", "neoverse-v2"] {
        assert!(check(&whole::campaign(cpu), "qemu") > 5000);
    }
}
