//! Timing straight-line code on one of LLVM's pipeline models, with `llvm-mca`.

use std::fmt::Write;

use types::description::ModelName;
use types::error::Result;
use types::key::Key;

use crate::tool::{Dialect, Tool};

#[derive(Debug, Clone)]
pub struct Mca {
    tool: Tool,
    arguments: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Totals {
    pub instructions: u64,
    pub cycles: u64,
    pub micro_ops: u64,
}

impl Mca {
    /// `subtarget` holds LLVM's `-mcpu` and `-mattr` options.
    pub fn new(dialect: Dialect, subtarget: &[String]) -> Result<Mca> {
        let mut arguments = subtarget.to_vec();
        arguments.push(format!("-mtriple={}", dialect.triple));
        // One line without scheduling data would fail the whole call. Skipped, it shows in the count.
        let options = ["-all-views=false", "-summary-view", "-skip-unsupported-instructions=any"];
        arguments.extend(options.map(str::to_owned));
        Ok(Mca { tool: Tool::find("llvm-mca")?, arguments })
    }

    pub fn version(&self) -> &str {
        &self.tool.version
    }

    pub fn build(&self) -> Key {
        self.tool.build()
    }

    /// The model of `cpu`, if it has one that can time `block`.
    pub fn model_name(&self, cpu: &str, block: &[String]) -> Result<Option<ModelName>> {
        let options = [format!("-mcpu={cpu}"), "-resource-pressure".to_owned()];
        let arguments: Vec<_> = self.arguments.iter().chain(&options).map(String::as_str).collect();
        let output = self.tool.run_to_end(&arguments, &block.join("\n"))?;
        let report = String::from_utf8_lossy(&output.stdout);
        let pipes = report.split_once("Resources:").map(|(_, pipes)| pipes);
        Ok(pipes
            .and_then(|pipes| pipes.split_whitespace().nth(2))
            .map(crate::models::by_first_pipe))
    }

    /// Runs each block `iterations` times. `None` where the model lacks one of its instructions.
    pub fn time(&self, blocks: &[&[String]], iterations: u64) -> Result<Vec<Option<Totals>>> {
        let mut input = String::new();
        for (index, block) in blocks.iter().enumerate() {
            writeln!(input, "# LLVM-MCA-BEGIN {index}\n{}\n# LLVM-MCA-END", block.join("\n"))
                .expect("writing to a string");
        }
        let count = format!("-iterations={iterations}");
        let arguments: Vec<_> = self.arguments.iter().chain([&count]).map(String::as_str).collect();
        let output = self.tool.run_to_end(&arguments, &input)?;
        // The call also fails if the model lacks every instruction, which is an answer.
        if !output.succeeded && !output.stderr.contains("no assembly instructions found") {
            return Err(self.tool.failure(&output));
        }
        let mut totals = vec![None; blocks.len()];
        for summary in String::from_utf8_lossy(&output.stdout).split("Code Region - ").skip(1) {
            if let Some((index, found)) = read_summary(summary)
                && blocks
                    .get(index)
                    .is_some_and(|block| block.len() as u64 * iterations == found.instructions)
            {
                totals[index] = Some(found);
            }
        }
        Ok(totals)
    }
}

fn read_summary(summary: &str) -> Option<(usize, Totals)> {
    let number = |label: &str| summary.split_once(label)?.1.split_whitespace().next()?.parse().ok();
    let totals = Totals {
        instructions: number("Instructions:")?,
        cycles: number("Total Cycles:")?,
        micro_ops: number("Total uOps:")?,
    };
    Some((summary.lines().next()?.parse().ok()?, totals))
}
