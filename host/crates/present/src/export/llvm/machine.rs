//! The records that describe the core as a whole, each value with where it comes from.

use std::collections::BTreeSet;

use results::analyse::cost;
use types::error::{Error, Result};
use types::result::Kind;

use super::Model;
use crate::export::text::{Text, words};

/// The defaults of LLVM's `MCSchedModel`.
const DEFAULT_LOAD_LATENCY: u32 = 4;
const DEFAULT_MISPREDICT_PENALTY: u32 = 10;

impl Model<'_> {
    pub fn machine(&self, text: &mut Text) -> Result<()> {
        let source = self.source;
        let window = source.window().ok_or_else(|| {
            let advice = "repeat its `measure` command, which adds just that, or give --window";
            Error::Input(format!(
                "the campaign does not say whether the core is in-order: {advice}"
            ))
        })?;
        let given =
            source.settings.mispredict_penalty.map(|cycles| (cycles, "From --mispredict-penalty."));
        let penalty = given.or(source.probed("mispredict.cycles"));
        let load = source.probed("l1d.cycles").or(self.load_latency());
        let fields = [
            (
                "IssueWidth",
                source.issue_width().unwrap_or_else(|| {
                    (source.most_issued(), "Assumed: the most seen; see --issue-width.")
                }),
            ),
            ("MicroOpBufferSize", window),
            ("LoadLatency", load.unwrap_or((DEFAULT_LOAD_LATENCY, "Assumed: LLVM's default."))),
            (
                "MispredictPenalty",
                penalty.unwrap_or((
                    DEFAULT_MISPREDICT_PENALTY,
                    "Assumed: see `probe` or --mispredict-penalty.",
                )),
            ),
            ("CompleteModel", (0, "What was not measured is listed last.")),
        ];
        text.blank();
        text.line(format_args!("def {}Model : SchedMachineModel {{", self.prefix));
        for (field, (value, origin)) in fields {
            text.line(format_args!("  {:<29} // {origin}", format!("let {field} = {value};")));
        }
        text.line("}");
        Ok(())
    }

    /// `llvm-mca` takes the size of each queue from the buffer of a resource that nothing else uses.
    pub fn queues(&self, text: &mut Text) {
        for (class, name) in
            [("LoadQueue", "load_queue.entries"), ("StoreQueue", "store_queue.entries")]
        {
            let Some((entries, origin)) = self.source.probed(name) else { continue };
            let resource = format!("{}{class}", self.prefix);
            text.blank();
            text.line(format_args!(
                "def {resource} : ProcResource<1> {{ let BufferSize = {entries}; }} // {origin}"
            ));
            text.line(format_args!("def : {class}<{resource}>;"));
        }
    }

    fn load_latency(&self) -> Option<(u32, &'static str)> {
        let load = self.target.loads.iter().find_map(|opcode| self.source.result(opcode))?;
        let output = cost::longest(&load.figures).filter(|output| output.kind == Kind::Exact)?;
        Some((output.cycles, "From a chain of plain loads."))
    }

    pub fn processor(&self, text: &mut Text) {
        let timed = self
            .source
            .catalog
            .forms
            .iter()
            .filter(|form| self.source.result(&form.opcode).is_some());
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
