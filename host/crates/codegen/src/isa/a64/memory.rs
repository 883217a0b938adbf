//! Loads, stores, atomics and prefetches: addresses that stay valid, and chains through them.

use types::experiment::{Fill, HOME_OFFSET, HOME_POINTER};
use types::form::{Access, Field, File, Instance, Operand};

use super::coder::Coder;
use super::companions;
use super::machine::SCRATCH;
use super::ops::{self, Op};
use super::text::{access_bytes, element, memory_element_bytes, mnemonic};
use crate::isa::Goal;
use crate::isa::access::{LINE_BYTES, Pattern, Shape};
use crate::isa::text::immediates;
use crate::isa::values::DENSE;
use crate::program::{Closing, CodeTemplate, Line, Pace, ProgramBuilder, Value};

/// Atomics on different lines do not wait for each other.
const ATOMIC_STEP: u64 = 128;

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
    Atomic,
    /// Prefetches, exclusive stores, tag stores and block operations: no data to follow.
    Other,
}

/// How a loaded value becomes the next address.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Path {
    /// Memory holds pointers of this many bytes.
    Pointers(u32),
    /// Memory holds zeros, and a helper adds one to the base.
    Zeros,
}

impl Memory {
    pub fn of(instance: &Instance) -> Option<Memory> {
        let name = mnemonic(&instance.text);
        let starts = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
        let address = instance.text.split_once(" [").filter(|_| name != "adr")?.1;
        let is_named =
            |index: &usize| address.contains(&format!("<{}>", instance.operands[*index].name));
        let mut named = (0..instance.operands.len()).filter(is_named);
        let kind = match name {
            _ if companions::is_block_operation(name)
                || starts(&["prf", "rprf", "stx", "stlx"]) =>
            {
                Kind::Other
            }
            "stg" | "stzg" | "st2g" | "stz2g" | "stgm" | "stzgm" => Kind::Other,
            _ if starts(&[
                "cas", "swp", "rcw", "ldadd", "ldclr", "ldeor", "ldset", "ldsm", "ldum",
            ]) =>
            {
                Kind::Atomic
            }
            _ if starts(&["ld"]) => Kind::Load,
            _ => Kind::Store,
        };
        Some(Memory {
            kind,
            base: named.next()?,
            index: named.next(),
            pointer: HOME_POINTER,
            forces_helper: false,
            pattern: Pattern::Usual,
        })
    }

    pub fn variants(self, instance: &Instance) -> Vec<(Option<&'static str>, Memory)> {
        let name = mnemonic(&instance.text);
        let is_common = [
            "ldr", "ldrb", "strb", "ldrh", "ldrsh", "ldrsw", "ldp", "ld1", "str", "strh", "stp",
            "st1",
        ]
        .contains(&name);
        let is_whole_vector = ["ld1b", "ld1h", "ld1w", "ld1d", "st1b", "st1h", "st1w", "st1d"]
            .contains(&name)
            && element(instance, 0) == Some(memory_element_bytes(&instance.text));
        let bytes = u64::from(access_bytes(&instance.text));
        let data = &instance.operands[0];
        let is_plain = (is_common || is_whole_vector)
            && instance.text.ends_with(", [x<Rn>]")
            && matches!(data.file, File::General | File::Vector);
        let shape = Shape {
            is_plain: is_plain && !instance.text.contains("}["),
            is_store: self.kind == Kind::Store,
            bytes: (!is_scalable(instance)).then_some(bytes),
            can_cross: is_plain && bytes > 1,
            loads_pointer: name == "ldr" && data.file == File::General,
            loads_list: self.kind == Kind::Load
                && !data.tuple.is_empty()
                && data.file == File::Vector,
        };
        let variant = |pattern: Pattern| {
            let pointer = HOME_POINTER + pattern.offset((bytes / 2).min(8));
            (
                pattern.name(),
                Memory { pattern, pointer, forces_helper: pattern == Pattern::LoadToUse, ..self },
            )
        };
        Pattern::all(shape).map(variant).collect()
    }

    /// What is added after each store.
    pub fn follower(&self, instance: &Instance, registers: &[u8]) -> Option<Line> {
        let offset = self.pattern.follower(span_bytes(instance))?;
        Some(ops::load(false, 8, SCRATCH, registers[self.base], offset))
    }

    fn is_data(&self, instance: &Instance, operand: usize) -> bool {
        let is_governing = operand != 0 && instance.operands[operand].file == File::Predicate;
        let is_slice = instance.operands[0].file == File::Matrix && operand != 0;
        let is_state =
            matches!(instance.operands[operand].file, File::Flags | File::Special) && operand != 0;
        operand != self.base
            && Some(operand) != self.index
            && !is_governing
            && !is_slice
            && !is_state
    }

    fn is_post_index(&self, instance: &Instance) -> bool {
        instance.text.contains("], ") && instance.operands[self.base].access.writes()
    }

    pub fn chains(&self, instance: &Instance) -> Vec<Goal> {
        if companions::is_block_operation(mnemonic(&instance.text)) {
            return Vec::new();
        }
        let is_real = |goal: &Goal| match *goal {
            Goal::Latency { from, to } if to == self.base => from == to || Some(from) == self.index,
            Goal::Latency { to, .. } if !self.is_data(instance, to) || self.kind == Kind::Other => {
                false
            }
            Goal::Latency { from, .. } if Some(from) == self.index => !self.is_post_index(instance),
            Goal::Latency { from, to } if self.is_data(instance, from) => from == to,
            Goal::Latency { from, .. } => {
                from == self.base || instance.operands[from].file == File::Predicate
            }
            _ => false,
        };
        let stored = (self.kind == Kind::Store || self.kind == Kind::Atomic)
            .then_some(Goal::Forwarding { from: 0 });
        // What a compare-and-swap stores is its second register, and only if the first matches.
        let stored = stored.filter(|_| instance.operands[0].access == Access::Read);
        Goal::pairs(instance)
            .filter(is_real)
            .chain(stored)
            .filter(|&goal| self.pattern.bears_on(goal, self.base))
            .collect()
    }

    fn path(&self, instance: &Instance, to: usize) -> Path {
        let name = mnemonic(&instance.text);
        let bytes = memory_element_bytes(&instance.text);
        let is_whole = ["ldr", "ldur", "ldp", "ldnp", "ld1", "ld1d", "ld1w", "ld1h", "ld1b"]
            .contains(&name)
            && !instance.text.contains("}[")
            && (!instance.text.contains("z<")
                || element(instance, to).is_none_or(|element| element == bytes))
            && Some(true) != self.index.map(|index| instance.operands[index].file == File::Vector);
        match (instance.operands[self.base].file, instance.operands[to].file) {
            _ if self.forces_helper
                || self.kind == Kind::Atomic
                || ["ldraa", "ldrab", "ldgm"].contains(&name) =>
            {
                Path::Zeros
            }
            (base, loaded) if base == loaded && bytes >= 4 => Path::Pointers(bytes.min(8)),
            // One move brings the first eight bytes of a vector back.
            (File::General, File::Vector)
                if is_whole && (bytes >= 8 || instance.text.contains('{')) =>
            {
                Path::Pointers(8)
            }
            _ => Path::Zeros,
        }
    }

    fn base_value(&self, instance: &Instance) -> u64 {
        let is_narrow = instance.operands[self.base].file == File::Vector
            && element(instance, self.base) == Some(4);
        if is_narrow { self.pointer << 32 | self.pointer } else { self.pointer }
    }

    pub fn template(&self, instance: &Instance, goal: Goal) -> Result<CodeTemplate, String> {
        let name = mnemonic(&instance.text);
        let operands = &instance.operands;
        let is_block = companions::is_block_operation(name);
        let value = |index: usize| match self.kind {
            _ if is_block => Value::of(0),
            _ if index == self.base => Value {
                bits: self.base_value(instance),
                step: if self.kind == Kind::Atomic { ATOMIC_STEP } else { 0 },
                rewinds: operands[index].access.writes(),
                ..Value::default()
            },
            _ if name == "ldg" => Value::of(self.pointer),
            // Some cores treat a store of zeros specially.
            Kind::Store if self.is_data(instance, index) => Value::of(DENSE),
            _ => Value::of(0),
        };
        let mut template = CodeTemplate {
            values: (0..operands.len()).map(value).collect(),
            ..CodeTemplate::default()
        };
        let mut word = 0;
        match goal {
            Goal::Throughput if matches!(self.kind, Kind::Load | Kind::Store) => {
                for index in self.index.into_iter().chain([self.base]) {
                    template.values[index].spreads = operands[index].file == File::Vector;
                }
                if operands[self.base].file == File::General {
                    template.values[self.base] =
                        self.pattern.walk(template.values[self.base], span_bytes(instance));
                }
            }
            Goal::Throughput => {}
            Goal::Forwarding { .. } if self.kind == Kind::Atomic => {
                template.closing = Closing::Crossing
            }
            Goal::Forwarding { from } => {
                if matches!(operands[from].file, File::Matrix | File::Special)
                    || operands[self.base].file != File::General
                {
                    return Err("no plain load reads back what it stores".to_owned());
                }
                template.closing = Closing::Crossing;
            }
            Goal::Latency { from, to } if from == to => {}
            Goal::Latency { from, to } => {
                let path = (from == self.base).then(|| self.path(instance, to));
                template.closing = match path {
                    _ if operands[from].file != operands[to].file => Closing::Crossing,
                    Some(Path::Zeros) => Closing::Helped,
                    _ if to == self.base => Closing::Helped,
                    _ => Closing::Direct,
                };
                if let Some(Path::Pointers(bytes)) = path {
                    let repeated =
                        if bytes == 4 { self.pointer << 32 | self.pointer } else { self.pointer };
                    word = repeated.rotate_left(8 * (self.pointer % 8) as u32);
                }
            }
        }
        if self.kind == Kind::Atomic || (self.kind == Kind::Load && goal != Goal::Throughput) {
            let bytes = if self.kind == Kind::Atomic { 24 * ATOMIC_STEP } else { 6 * LINE_BYTES };
            template.fills.push(Fill { offset: HOME_OFFSET, bytes: bytes as u32, word });
            template.fills.extend(self.pattern.ring(self.pointer));
        }
        // An atomic also waits for the one before it through memory.
        template.is_bound = self.kind == Kind::Atomic && goal != Goal::Throughput;
        if is_block {
            template.pace = Some(Pace::Slow);
            template.warning = Some(format!(
                "timed as the whole three-part operation, on {} bytes",
                companions::BLOCK_BYTES
            ));
        }
        Ok(template)
    }

    /// Signs the base of a load that authenticates it, unless each use needs a new signature.
    pub fn sign_base(
        &self,
        instance: &Instance,
        builder: &mut ProgramBuilder,
        operand: usize,
        register: u8,
    ) {
        let name = mnemonic(&instance.text);
        if matches!(name, "ldraa" | "ldrab")
            && operand == self.base
            && !instance.text.ends_with('!')
        {
            builder.setup.push(companions::sign_data_pointer(name, register));
        }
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
        let Goal::Latency { from, to } = goal else {
            builder.push(self.read_back(instance, registers[self.base], next));
            return Ok(());
        };
        // The registers of a list arrive one after another.
        let last = instance.operands[to].span(registers[to]).last().filter(|_| {
            self.pattern != Pattern::FirstRegister && instance.operands[to].file == File::Vector
        });
        let (file, result) = (
            instance.operands[from].file,
            (instance.operands[to].file, last.unwrap_or(registers[to])),
        );
        if to == self.base {
            let zero = coder.constant(builder, File::General, 0)?;
            builder.push(ops::AND.with([next, registers[to], zero]));
            return Ok(());
        }
        let mut zero = registers[to];
        if result.0 != file {
            coder.cross(builder, result, (file, next), 0)?;
            zero = next;
        }
        if from == self.base && self.path(instance, to) == Path::Zeros {
            let value = Value::of(self.base_value(instance));
            let anchor = builder.constant(
                file,
                value,
                |_| true,
                |builder, register| {
                    coder.load(builder, file, register, value);
                    self.sign_base(instance, builder, from, register);
                },
            )?;
            builder.push(
                if file == File::General { ops::ADD } else { ops::ADD_Z }
                    .with([next, anchor, zero]),
            );
        }
        Ok(())
    }

    /// A load of the first register, or the first element, that a store has just written.
    fn read_back(&self, instance: &Instance, base: u8, register: u8) -> Line {
        let text = &instance.text;
        let file = instance.operands[0].file;
        if text.starts_with("str z") {
            return Op("ldr z{0}, [x{5}]", 0x8580_4000).with([register, base]);
        } else if file == File::Predicate {
            return Op("ldr p{0}, [x{5}]", 0x8580_0000).with([register, base]);
        }
        let walked = if self.is_post_index(instance) {
            immediates(text).last().unwrap_or(0.0) as i32
        } else {
            0
        };
        let is_whole_neon = text.starts_with("st1 ") && !text.contains("}[");
        let bytes = match is_whole_neon {
            true => access_bytes(text) / instance.operands[0].span(0).count() as u32,
            false => memory_element_bytes(text),
        };
        ops::load(file == File::Vector, bytes, register, base, -walked)
    }

    /// A plain load in the same register file, which chains with the helper and without it.
    pub fn calibration(
        &self,
        instance: &Instance,
        goal: Goal,
    ) -> Option<(Instance, Goal, [Memory; 2])> {
        if goal.input() != Some(self.base) || self.kind != Kind::Load {
            return None;
        }
        let operand = |name: &str, file, access, field: u32| Operand {
            fields: vec![Field(field)],
            registers: (0..Field(field).extract(u32::MAX) as u8).map(Some).collect(),
            ..Operand::implicit(name, file, 0, access)
        };
        let file = instance.operands[self.base].file;
        let mut operands = vec![
            operand("Rt", file, Access::Write, 0x1f),
            operand("Rn", file, Access::Read, 0x3e0),
        ];
        let (text, word) = match file {
            File::General => ("ldr x<Rt>, [x<Rn>]", 0xf940_0000),
            _ => {
                operands.push(operand("Pg", File::Predicate, Access::Read, 0x1c00));
                ("ld1d { z<Rt>.d }, p<Pg>/z, [z<Rn>.d]", 0xc5a0_c000)
            }
        };
        let load =
            Instance { name: None, text: text.to_owned(), word, operands, privileged: false };
        let bare = Memory::of(&load)?;
        let helped = Memory { forces_helper: true, ..bare };
        Some((load, Goal::Latency { from: 1, to: 0 }, [bare, helped]))
    }
}

fn is_scalable(instance: &Instance) -> bool {
    instance.text.contains("z<")
        || !matches!(instance.operands[0].file, File::General | File::Vector)
}

/// How far the next access lies from this one: past it, and as aligned as the form demands.
fn span_bytes(instance: &Instance) -> u64 {
    let name = mnemonic(&instance.text);
    match ["ldr", "str", "ldur", "stur"].iter().any(|start| name.starts_with(start)) {
        _ if is_scalable(instance) || name.contains("64b") => 64,
        true => access_bytes(&instance.text).max(8).into(),
        false => access_bytes(&instance.text).max(16).into(),
    }
}
