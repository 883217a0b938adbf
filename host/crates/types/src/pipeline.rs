//! What was inferred about a core's pipeline, as the JSON output has it.
//!
//! Campaigns store these types, so a new field needs a default. Groups are named by opcode.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::key::Key;
use crate::record::Record;
use crate::result::Kind;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Pipeline {
    pub in_order: Option<bool>,
    /// The most issue slots that the core fills in a cycle.
    pub issue_width: Option<u32>,
    /// Whether an instruction of several slots can start in a cycle that has too few left.
    pub splits_slots: Option<bool>,
    /// How many instructions can wait behind an unfinished one. `None` on an in-order core.
    pub window: Option<u32>,
    /// How many pipes the timings tell apart. They are numbered from 0, in no physical order.
    pub pipes: u32,
    pub groups: Vec<Group>,
    /// Groups that have only variants, which are named as in `ADDXrs (lsl #5)`.
    pub variant_groups: Vec<Group>,
    /// The measured forms that are in no group, each with the reason.
    pub ungrouped: BTreeMap<String, String>,
    /// Ordered pairs of groups. Empty on an out-of-order core.
    pub pairing: Vec<Pairing>,
    pub forwarding: Vec<Forwarding>,
    pub handovers: Vec<Handover>,
    pub fusion: Vec<Fusion>,
    pub validation: Option<Validation>,
    pub warnings: Vec<String>,
    /// Why each value that is `None` is so.
    pub reasons: BTreeMap<String, String>,
}

/// Forms that use the pipes alike and have the same longest latency.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Group {
    /// The opcode of the member that stands for it in mixes.
    pub name: String,
    pub asm: String,
    /// Opcodes, `name` among them.
    pub members: Vec<String>,
    /// The variants in it whose figures are not their forms'.
    pub variants: Vec<String>,
    pub inverse_throughput: f64,
    /// The longest latency of the member that stands for it, or the estimate of that.
    pub latency: Option<f64>,
    /// What is in it, in words. This and the next three follow from the forms' results.
    pub title: String,
    pub latency_kind: Option<Kind>,
    pub throughput_kind: Option<Kind>,
    /// Its mixes fit `uses` too badly for those to be relied on.
    pub is_doubtful: bool,
    /// How much of the issue width one instruction takes.
    pub slots: u32,
    /// An instruction needs all of these. Empty if only the issue width was seen to limit it.
    pub uses: Vec<Use>,
    /// The worst relative error of `slots` and `uses` on the mixes that they were fitted to.
    pub fit_error: f64,
}

/// Work for any of `pipes`. Timings cannot tell one pipe held for two cycles from two held for one.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Use {
    pub pipes: Vec<u32>,
    pub cycles: u32,
}

/// `first` opens a cycle, and `second`, which does not need its result, comes next.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Pairing {
    pub first: String,
    pub second: String,
    /// Whether they issue in one cycle; `None` if the timing is unclear.
    pub together: Option<bool>,
    /// Cycles from the issue of `first` to that of `second`.
    pub delay: Option<f64>,
    pub experiment: Key,
    /// The same frame without `first`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub baseline: Option<Key>,
}

/// A result of `producer` that goes to one input of `consumer`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Forwarding {
    pub producer: String,
    pub consumer: String,
    /// Operand names, as in the latencies of the forms that name the groups.
    pub output: String,
    pub input: String,
    /// How many cycles sooner than the producer's latency the consumer can start, as in LLVM's
    /// `ReadAdvance`. A penalty is negative. Only round trips can be timed, so what two groups'
    /// slowest inputs gain or lose together is shared equally between the two directions.
    pub advance: f64,
    /// The round trip, back through the producer's slowest input, with the two side by side.
    pub adjacent: f64,
    /// The same with a no-op between them. Timed only where `advance` is not zero.
    pub apart: Option<f64>,
    pub experiment: Key,
    /// The round trip through both slowest inputs, and the latencies of those.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub baseline: Option<Key>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub latencies: Option<[f64; 2]>,
}

impl Forwarding {
    /// To the nearest cycle, but the half that each direction gets of one shared cycle is none.
    pub fn whole_advance(&self) -> i32 {
        (self.advance.abs() + 0.25).floor().copysign(self.advance) as i32
    }
}

/// What an instruction does with an input, which may decide how soon it needs it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Consumer {
    Alu,
    Shift,
    Address,
    StoreData,
    Flags,
    OtherFile,
}

impl Consumer {
    pub const ALL: [Consumer; 6] = [
        Consumer::Alu,
        Consumer::Shift,
        Consumer::Address,
        Consumer::StoreData,
        Consumer::Flags,
        Consumer::OtherFile,
    ];

    pub fn name(self) -> &'static str {
        ["ALU", "shift", "address", "store data", "flags", "other file"][self as usize]
    }
}

/// When some like forms give their results and need their inputs.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Handover {
    /// The member that was timed. Members are opcodes, and variants as in `ADDXrs (lsl #5)`.
    pub name: String,
    pub members: Vec<String>,
    pub results: Vec<Ready>,
    /// Only an in-order core shows these, and the next two.
    pub inputs: Vec<Demand>,
    /// The cycles until it has finished, where later instructions must not finish before it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub completes: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retires_out_of_order: Option<bool>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Ready {
    pub output: String,
    /// For a model, which gives each consumer an advance of this less its delivery's cycles.
    pub latency: u32,
    pub deliveries: Vec<Delivery>,
}

/// The cycles from a producer's start to that of one kind of consumer.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Delivery {
    pub consumer: Consumer,
    pub cycles: f64,
    pub experiment: Key,
    /// The same without the producer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub baseline: Option<Key>,
}

/// How long before its latency is up an input can take the result of a plain move.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Demand {
    pub input: String,
    pub advance: i32,
    /// The same for the consumer that stands for this input's kind.
    pub usual_advance: i32,
    pub experiment: Key,
}

/// The limits that all instructions share. A campaign has these even if it has no pipeline.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Front {
    pub in_order: bool,
    pub issue_width: u32,
    pub window: Option<u32>,
}

impl Record for Front {
    const KIND: &'static str = "front";

    fn name(&self) -> &str {
        Front::KIND
    }
}

/// Two forms that some cores run as one. The names are opcodes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Fusion {
    pub first: String,
    pub second: String,
    pub asm: String,
    /// Cycles for the pair and some no-ops, all after the two or with one between them.
    pub adjacent: Option<f64>,
    pub apart: Option<f64>,
    pub fused: Option<bool>,
    /// Why `fused` is `None`.
    pub reason: Option<String>,
    /// Of `adjacent` and of `apart`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub experiments: Option<[Key; 2]>,
}

/// How well the model predicts random mixes that played no part in fitting it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Validation {
    /// Errors are fractions of the timed cycles.
    pub mean_error: f64,
    pub worst_error: f64,
    pub mixes: Vec<Prediction>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Prediction {
    /// How many of each opcode.
    pub mix: BTreeMap<String, u32>,
    pub predicted: f64,
    pub cycles: f64,
    pub experiment: Key,
}

const NAME: &str = "pipeline";

impl Record for Pipeline {
    const KIND: &'static str = NAME;

    fn name(&self) -> &str {
        NAME
    }
}
