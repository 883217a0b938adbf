//! Loads, stores and prefetches: addresses that stay valid, and chains through them.

use shared::layout::DATA_ADDRESS;
use types::experiment::{Fill, HOME_POINTER};
use types::form::{Access, Field, File, Instance, Operand};

use super::coder::{Coder, EQUAL, Register};
use super::machine::{Arm32, SCRATCH, STACK_POINTER};
use super::ops::{self, Op};
use super::text::{access_bytes, is_one_of, mnemonic, register_bytes, types};
use crate::isa::access::{LINE_BYTES, Pattern, Shape};
use crate::isa::text::immediates;
use crate::isa::values::{DENSE, repeated};
use crate::isa::{Goal, Syntax};
use crate::program::{Closing, CodeTemplate, Line, ProgramBuilder, Value};

/// A form that reaches below its base starts this much higher. On some microcontrollers the bank
/// of RAM below the usual pointer also holds the code.
const HEADROOM: u64 = 0x2000;

#[derive(Debug, Clone, Copy)]
pub struct Memory {
    kind: Kind,
    /// The operand that holds the address.
    base: usize,
    /// The operand that is added to it, before or after the access.
    index: Option<usize>,
    pointer: u64,
    /// Whether to use a helper even where the loaded value could be the next address.
    forces_helper: bool,
    pattern: Pattern,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Kind {
    Load,
    Store,
    /// Prefetches, swaps and exclusive stores: no data to follow.
    Other,
}

fn is_list(text: &str) -> bool {
    text.ends_with('}')
}

/// One access, or one bank of a microcontroller's memory if that is wider.
fn span_bytes(text: &str) -> u64 {
    access_bytes(text).max(4).into()
}

fn is_post_index(text: &str) -> bool {
    text.contains("], ") || (text.ends_with("]!") && text.contains('{'))
}

fn reaches_down(text: &str) -> bool {
    let name = mnemonic(text).trim_end_matches('x');
    text.contains("#-") || ["push", "mdb", "mda"].iter().any(|part| name.contains(part))
}

fn is_exclusive_store(text: &str) -> bool {
    text.starts_with("strex") || text.starts_with("stlex")
}

impl Memory {
    pub fn of(instance: &Instance) -> Option<Memory> {
        let starts = |starts: &[&str]| starts.iter().any(|start| instance.text.starts_with(start));
        let kind = match () {
            () if is_exclusive_store(&instance.text) || starts(&["pl", "swp"]) => Kind::Other,
            () if starts(&["ld", "vld", "fld", "pop"]) => Kind::Load,
            () if starts(&["st", "vst", "fst", "push"]) => Kind::Store,
            () => return None,
        };
        let named = |name: &str| instance.operands.iter().position(|operand| operand.name == name);
        let base = named("Rn").or(named("SP"))?;
        let pointer = HOME_POINTER + if reaches_down(&instance.text) { HEADROOM } else { 0 };
        Some(Memory {
            kind,
            base,
            index: named("Rm"),
            pointer,
            forces_helper: false,
            pattern: Pattern::Usual,
        })
    }

    pub fn variants(self, instance: &Instance) -> Vec<(Option<&'static str>, Memory)> {
        let text = &instance.text;
        let is_whole_bytes = types(text) == [('8', 1)] && text.matches('[').count() == 1;
        let is_common = ["ldr", "ldrb", "ldrh", "str", "strb", "strh"].contains(&mnemonic(text))
            || (["vld1", "vst1"].contains(&mnemonic(text)) && is_whole_bytes);
        let (bytes, data) = (u64::from(access_bytes(text)), &instance.operands[0]);
        let is_plain = is_common && text.ends_with(", [r<Rn>]");
        let is_vector_list = |operand: &Operand| {
            operand.file == File::Vector
                && operand.access.writes()
                && text
                    .split('}')
                    .next()
                    .is_some_and(|list| list.contains(", d") || list.contains(", s"))
        };
        let shape = Shape {
            is_plain,
            is_store: self.kind == Kind::Store,
            bytes: Some(bytes),
            can_cross: is_plain && bytes > 1,
            loads_pointer: mnemonic(text) == "ldr" && data.file == File::General,
            loads_list: self.kind == Kind::Load
                && text.contains('{')
                && instance.operands.iter().any(is_vector_list),
        };
        let variant = |pattern: Pattern| {
            let pointer = self.pointer + pattern.offset((bytes / 2).min(4));
            (
                pattern.name(),
                Memory { pattern, pointer, forces_helper: pattern == Pattern::LoadToUse, ..self },
            )
        };
        Pattern::all(shape).map(variant).collect()
    }

    /// What is added after each store.
    pub fn follower(&self, isa: Arm32, instance: &Instance, registers: &[u8]) -> Option<Line> {
        let offset = self.pattern.follower(span_bytes(&instance.text))?;
        Some(isa.load(false, 4, [SCRATCH, registers[self.base]], offset))
    }

    fn is_data(&self, instance: &Instance, operand: usize) -> bool {
        operand != self.base
            && Some(operand) != self.index
            && instance.operands[operand].file != File::Flags
    }

    pub fn chains(&self, instance: &Instance) -> Vec<Goal> {
        let is_real = |goal: &Goal| match *goal {
            Goal::Latency { from, to } if to == self.base => from == to || Some(from) == self.index,
            _ if self.kind != Kind::Load => false,
            Goal::Latency { from, .. } if Some(from) == self.index => {
                !is_post_index(&instance.text)
            }
            Goal::Latency { from, to } => from == to || !self.is_data(instance, from),
            _ => false,
        };
        // A store whose condition may fail has nothing to forward.
        let is_certain = instance.operands.iter().all(|operand| operand.file != File::Flags);
        let first = (0..instance.operands.len()).find(|&index| self.is_data(instance, index));
        let stored = first.filter(|_| self.kind == Kind::Store && is_certain);
        Goal::pairs(instance)
            .filter(is_real)
            .chain(stored.map(|from| Goal::Forwarding { from }))
            .filter(|&goal| self.pattern.bears_on(goal, self.base))
            .collect()
    }

    /// Whether memory can hold pointers, each the next address. If not, it holds zeros, and a
    /// helper adds one to the base.
    fn follows_pointers(&self, instance: &Instance, to: usize) -> bool {
        let (text, output) = (&instance.text, &instance.operands[to]);
        let keeps_words = !["vld2", "vld3", "vld4"].contains(&mnemonic(text))
            || types(text).iter().all(|&(_, bytes)| bytes == 4);
        // A list's registers are fixed, so none of them can be the next base.
        let can_be_base = output.file == File::Vector || !is_list(text) || text.starts_with("pop");
        register_bytes(text) >= 4 && keeps_words && can_be_base && !self.forces_helper
    }

    pub fn template(&self, instance: &Instance, goal: Goal) -> CodeTemplate {
        let operands = &instance.operands;
        let value = |index: usize| match operands[index].file {
            _ if index == self.base => Value {
                rewinds: operands[index].access.writes() && self.index.is_none(),
                ..Value::of(self.pointer)
            },
            File::Flags => Value::of(EQUAL),
            // Some cores treat a store of zeros specially.
            _ if self.kind == Kind::Store && self.is_data(instance, index) => {
                Value::of(repeated(DENSE, 4))
            }
            _ => Value::of(0),
        };
        let mut template = CodeTemplate {
            values: (0..operands.len()).map(value).collect(),
            ..CodeTemplate::default()
        };
        let mut word = 0;
        match goal {
            Goal::Throughput => {
                if self.kind != Kind::Other {
                    template.values[self.base] =
                        self.pattern.walk(template.values[self.base], span_bytes(&instance.text));
                }
                return template;
            }
            Goal::Forwarding { .. } => template.closing = Closing::Crossing,
            Goal::Latency { from, to } if from == to => {}
            Goal::Latency { from, to } => {
                let has_pointers = from == self.base && self.follows_pointers(instance, to);
                template.closing = match () {
                    () if operands[from].file != operands[to].file => Closing::Crossing,
                    () if to == self.base || (from == self.base && !has_pointers) => {
                        Closing::Helped
                    }
                    () => Closing::Direct,
                };
                if has_pointers {
                    word = repeated(self.pointer, 4).rotate_left(8 * (self.pointer % 4) as u32);
                    // A load whose condition fails leaves what was there.
                    template.values[to] = Value::of(self.pointer);
                }
            }
        }
        if self.kind == Kind::Load {
            let line = (self.pointer - DATA_ADDRESS) / LINE_BYTES * LINE_BYTES;
            template.fills.push(Fill {
                offset: (line - LINE_BYTES) as u32,
                bytes: 3 * LINE_BYTES as u32,
                word,
            });
            template.fills.extend(self.pattern.ring(self.pointer));
        }
        template
    }

    /// What must come first: the load that lets an exclusive store succeed.
    pub fn companion(&self, isa: Arm32, instance: &Instance, registers: &[u8]) -> Option<Line> {
        let (text, base) = (&instance.text, registers[self.base]);
        let load = match is_exclusive_store(text).then(|| access_bytes(text))? {
            1 => Op("ldrexb {t}, [{n}]", 0xe1d0_0f9f, 0xe8d0_0f4f),
            2 => Op("ldrexh {t}, [{n}]", 0xe1f0_0f9f, 0xe8d0_0f5f),
            4 => Op("ldrex {t}, [{n}]", 0xe190_0f9f, 0xe850_0f00),
            // No pair is spare, so it loads the one that is stored. A32 implies the second.
            _ => {
                let pair = [registers[1], isa.pick(registers[1] + 1, registers[2]), base];
                let line = isa.op(Op("ldrexd {t}, {d}, [{n}]", 0xe1b0_0f9f, 0xe8d0_007f), pair);
                return Some(isa.line(line.text, isa.word(&line.bytes) & !isa.pick(1 << 12, 0)));
            }
        };
        Some(isa.op(load, [SCRATCH, base]))
    }

    pub fn bridge(
        &self,
        coder: Coder,
        instance: &Instance,
        builder: &mut ProgramBuilder,
        goal: Goal,
        registers: &[u8],
        next: u8,
    ) -> Result<(), String> {
        let (isa, operands) = (coder.isa, &instance.operands);
        let is_on_stack = operands[self.base].file == File::Special;
        let (from, to) = match goal {
            Goal::Latency { from, to } => (from, to),
            _ => {
                let base = if is_on_stack { STACK_POINTER } else { registers[self.base] };
                let stored = &operands[goal.input().unwrap_or_default()];
                builder.push(read_back(isa, &instance.text, Register::of(stored, next), base)?);
                return Ok(());
            }
        };
        let (mut result, next) =
            (Register::of(&operands[to], registers[to]), Register::of(&operands[from], next));
        if to == self.base {
            let zero = coder.constant(builder, next, 0)?;
            builder.push(isa.op(ops::AND, [next.number, result.number, zero]));
            return Ok(());
        } else if from == self.base && is_on_stack {
            builder.push(isa.copy(STACK_POINTER, result.number));
            return Ok(());
        } else if result.file != next.file {
            // The registers of a list arrive one after another.
            if result.file == File::Vector && self.pattern != Pattern::FirstRegister {
                result.number = last_register(&instance.text, &operands[to], result);
            }
            coder.cross(builder, result, next, 0)?;
            result = next;
        }
        if from == self.base && !self.follows_pointers(instance, to) {
            let anchor = coder.constant(builder, next, self.pointer)?;
            builder.push(isa.op(ops::ADD, [next.number, anchor, result.number]));
        }
        Ok(())
    }

    /// A plain load, which chains with the helper and without it.
    pub fn calibration(&self, isa: Arm32, goal: Goal) -> Option<(Instance, Goal, [Memory; 2])> {
        if goal.input() != Some(self.base) {
            return None;
        }
        let operand = |name: &str, access, field: u32| Operand {
            fields: vec![Field(field)],
            registers: (0..STACK_POINTER).map(Some).collect(),
            ..Operand::implicit(name, File::General, 0, access)
        };
        let load = Instance {
            name: None,
            text: format!("ldr{} r<Rt>, [r<Rn>]", isa.pick("", ".w")),
            word: isa.pick(0xe590_0000, 0xf8d0_0000),
            operands: vec![
                operand("Rt", Access::Write, 0xf000),
                operand("Rn", Access::Read, 0xf_0000),
            ],
            privileged: false,
        };
        let bare = Memory::of(&load)?;
        let helped = Memory { forces_helper: true, ..bare };
        Some((load, Goal::Latency { from: 1, to: 0 }, [bare, helped]))
    }
}

fn last_register(text: &str, list: &Operand, first: Register) -> u8 {
    if is_list(text) {
        let count = text.split('{').next_back().unwrap_or_default().split(',').count();
        first.number + (count as u8 - 1) * first.width
    } else if text.contains('{') {
        list.span(first.number).last().map_or(first.number, |last| last + 1 - first.width)
    } else {
        first.number
    }
}

/// Where the first register of a store lies, from its base as the store leaves it.
fn stored_at(text: &str) -> i32 {
    let (bytes, walks) = (access_bytes(text) as i32, text.contains('!'));
    let immediate = immediates(text).last().map(|offset| offset as i32);
    // These leave a word free after their registers.
    let whole = bytes + if text.starts_with("fst") { 4 } else { 0 };
    let from_start = |start: i32, step: i32| start - if walks { step } else { 0 };
    match mnemonic(text).trim_end_matches('x') {
        "push" => 0,
        "stmib" => from_start(4, whole),
        "stmda" => from_start(4 - whole, -whole),
        "stmdb" | "vstmdb" | "fstmdb" => from_start(-whole, -whole),
        _ if text.contains('{') => from_start(0, whole),
        _ if is_post_index(text) => -immediate.unwrap_or(0),
        _ if walks || text.contains("lsl") => 0,
        _ => immediate.unwrap_or(0),
    }
}

/// A load of the first register that `store` has just written.
fn read_back(isa: Arm32, store: &str, to: Register, base: u8) -> Result<Line, String> {
    let bytes = register_bytes(store);
    let is_interleaved = is_one_of(store, &["vst2", "vst3", "vst4"]);
    if to.file == File::Vector && (is_interleaved || bytes != 4 * u32::from(to.width)) {
        return Err("no plain load reads back what it stores".to_owned());
    }
    Ok(isa.load(to.file == File::Vector, bytes, [to.number, base], stored_at(store)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn forms_that_reach_below_their_base_are_known() {
        let down = ["ldr r0, [r1, #-4]", "push {r0}", "ldmdb r4, {r0}", "fstmdbx r4!, {d0}"];
        assert!(down.into_iter().all(reaches_down));
        assert!(!["ldr r0, [r1, #4]", "pop {r0}", "ldmib r4, {r0}"].into_iter().any(reaches_down));
    }

    #[test]
    fn a_forwarding_chain_loads_from_where_the_store_wrote() {
        for (store, offset) in [
            ("str r0, [r1, #-4]", -4),
            ("str r0, [r1, #4]!", 0),
            ("strd r0, r1, [r2], #8", -8),
            ("str r0, [r1, r2, lsl #2]", 0),
            ("stm r4!, {r0, r1}", -8),
            ("stmib r4!, {r0, r1}", -4),
            ("stmda r4, {r0, r1}", -4),
            ("stmda r4!, {r0, r1}", 4),
            ("vstmdb r4!, {d0, d1}", 0),
            ("fstmiax r4!, {d0, d1}", -20),
            ("vst1.8 {d0, d1}, [r0]!", -16),
            ("vst1.8 {d0, d1}, [r0], r1", 0),
        ] {
            assert_eq!(stored_at(store), offset, "{store}");
        }
    }
}
