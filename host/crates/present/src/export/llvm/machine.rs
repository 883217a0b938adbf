//! The records that describe the core as a whole, each value with where it comes from.

use std::collections::BTreeSet;

use codegen::catalog::Catalog;
use results::analyse::cost;
use types::result::{Kind, whole};

use super::Model;
use crate::export::text::{Text, words};

/// The defaults of LLVM's `MCSchedModel`.
const DEFAULT_LOAD_LATENCY: u32 = 4;
const DEFAULT_MISPREDICT_PENALTY: u32 = 10;

impl Model<'_> {
    pub fn machine(&self, text: &mut Text) {
        let source = self.source;
        let penalty = source.settings.mispredict_penalty;
        let fields = [
            (
                "IssueWidth",
                source.issue_width().unwrap_or_else(|| {
                    (self.most_issued(), "Assumed: the most seen; see --issue-width.")
                }),
            ),
            (
                "MicroOpBufferSize",
                source.window().unwrap_or((0, "Assumed: in-order; see --window.")),
            ),
            (
                "LoadLatency",
                self.load_latency().unwrap_or((DEFAULT_LOAD_LATENCY, "Assumed: LLVM's default.")),
            ),
            (
                "MispredictPenalty",
                penalty.map_or(
                    (DEFAULT_MISPREDICT_PENALTY, "Assumed: see --mispredict-penalty."),
                    |cycles| (cycles, "From --mispredict-penalty."),
                ),
            ),
            ("CompleteModel", (0, "What was not measured is listed last.")),
        ];
        text.blank();
        text.line(format_args!("def {}Model : SchedMachineModel {{", self.prefix));
        for (field, (value, origin)) in fields {
            text.line(format_args!("  {:<29} // {origin}", format!("let {field} = {value};")));
        }
        text.line("}");
    }

    /// The most micro-ops a cycle that any form reached alone, which the core can at least issue.
    fn most_issued(&self) -> u32 {
        let rates = self.source.measured().filter_map(|result| {
            let cycles = result.figures.inverse_throughput.filter(|cycles| *cycles > 0.0)?;
            Some(whole(result.figures.uops.unwrap_or(1.0) / cycles))
        });
        rates.fold(1, u32::max)
    }

    fn load_latency(&self) -> Option<(u32, &'static str)> {
        let load = self.target.loads.iter().find_map(|opcode| self.source.result(opcode))?;
        let output = cost::longest(&load.figures).filter(|output| output.kind == Kind::Exact)?;
        Some((output.cycles, "From a chain of plain loads."))
    }

    pub fn processor(&self, text: &mut Text, catalog: &Catalog) {
        let timed = catalog.forms.iter().filter(|form| self.source.result(&form.opcode).is_some());
        // A form that has a choice of features proves only those that every choice has.
        let proven: BTreeSet<_> = timed
            .flat_map(|form| {
                let is_needed =
                    |feature: &&String| form.features.iter().all(|all| all.contains(feature));
                form.features.iter().flatten().filter(is_needed).map(String::as_str)
            })
            .collect();
        let features = self.target.features.iter().filter(|(name, _)| proven.contains(name));
        let features = features.map(|(_, record)| *record);
        let features: Vec<_> = self.target.architecture.into_iter().chain(features).collect();
        text.section("Processor");
        text.paragraph("These are the main features that the timed forms prove. It may have more.");
        let code = format!(
            "def : ProcessorModel<\"{}\", {}Model, [{}]>;",
            words(&self.source.name()).join("-"),
            self.prefix,
            features.join(", ")
        );
        text.wrapped(&code, "", "    ");
    }
}
