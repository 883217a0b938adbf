//! Reading instruction descriptions from `llvm-tblgen --dump-json`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use types::error::{Blame, Error, Result};
use types::form::{Access, Field};
use types::text;

use crate::definition::{Immediate, InstructionDef, RegisterOperand};

const MOST_BYTES: u64 = 1 << 30;

pub struct Dump(Value);

#[derive(Deserialize)]
struct Index {
    #[serde(rename = "!instanceof", default)]
    classes: Classes,
}

#[derive(Default, Deserialize)]
struct Classes {
    #[serde(rename = "Instruction", default)]
    instructions: Vec<IgnoredAny>,
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn string(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The pairs of operands that must be one register.
fn ties(record: &Value) -> Vec<[&str; 2]> {
    (string(&record["Constraints"]).split(','))
        .filter_map(|constraint| constraint.split_once('='))
        .map(|(a, b)| [a, b].map(|name| name.trim().trim_start_matches('$')))
        .collect()
}

impl Dump {
    pub fn read(path: &Path) -> Result<Dump> {
        let text = text::read_up_to(path, MOST_BYTES)?;
        let refusal = format!("{} is not from `llvm-tblgen --dump-json`", path.display());
        // A tree takes many times the text, so first a pass that keeps nothing.
        let index: Index = serde_json::from_str(&text).blame_input(&refusal)?;
        if index.classes.instructions.is_empty() {
            return Err(Error::Input(format!("{refusal}: it describes no instruction")));
        }
        Ok(Dump(serde_json::from_str(&text).blame_input(&refusal)?))
    }

    fn records(&self, class: &str) -> impl Iterator<Item = &Value> {
        list(&self.0["!instanceof"][class]).iter().map(|name| &self.0[string(name)])
    }

    /// The record that a `def` value refers to.
    fn follow(&self, reference: &Value) -> &Value {
        &self.0[string(&reference["def"])]
    }

    /// The name of the LLVM target, such as `AArch64`.
    pub fn target(&self) -> &str {
        self.records("Target").next().map_or("", |target| string(&target["!name"]))
    }

    /// The target's real instructions, by opcode, and the names of its pseudo-instructions.
    pub fn instructions(&self) -> (Vec<InstructionDef>, BTreeSet<String>) {
        let own = self.records("Instruction").filter(|record| record["Namespace"] == self.target());
        let (pseudos, real): (Vec<_>, Vec<_>) =
            own.partition(|record| record["isPseudo"] == 1 || record["isCodeGenOnly"] == 1);
        let mut real: Vec<_> = real.into_iter().map(|record| self.describe(record)).collect();
        real.sort_by(|a, b| a.opcode.cmp(&b.opcode));
        (real, pseudos.iter().map(|record| string(&record["!name"]).to_owned()).collect())
    }

    fn describe(&self, record: &Value) -> InstructionDef {
        let (mut fixed_bits, mut open_bits) = (0, 0);
        let mut fields = BTreeMap::<&str, u32>::new();
        for (position, bit) in (0..u32::BITS).zip(list(&record["Inst"])) {
            match (bit.as_u64(), bit["var"].as_str()) {
                (Some(value), _) => fixed_bits |= u32::from(value != 0) << position,
                (None, Some(name)) => *fields.entry(name).or_default() |= 1 << position,
                (None, None) => open_bits |= 1 << position,
            }
        }
        let registers = self.register_operands(record, &mut fields);
        let names = |key: &str| {
            list(&record[key]).iter().map(|name| string(&name["def"])).collect::<Vec<_>>()
        };
        let (uses, defs) = (names("Uses"), names("Defs"));
        let access = |name| Access::of(uses.contains(name), defs.contains(name));
        let inputs = self.operands(&record["InOperandList"]);
        let mnemonic = string(&record["AsmString"]).split([' ', '\t', '{', '$']).next();
        let immediate = |(name, bits): (&str, u32)| {
            let kind = inputs.iter().find(|input| input.0 == name).map_or(&Value::Null, |i| i.1);
            let parts = list(&kind["MIOperandInfo"]["args"]).iter();
            let classes = parts.filter_map(|part| self.register_class(self.follow(&part[0])));
            let mut tied = ties(record).into_iter().flatten();
            Immediate {
                kind: string(&kind["!name"]).to_owned(),
                field: Field(bits),
                classes: classes.map(str::to_owned).collect(),
                is_tied: tied.any(|tied| tied.split('.').next() == Some(name)),
            }
        };
        InstructionDef {
            opcode: string(&record["!name"]).to_owned(),
            variant: None,
            decoder: string(&record["DecoderNamespace"]).to_owned(),
            follower: None,
            mnemonic: mnemonic.unwrap_or_default().trim_end_matches('.').to_owned(),
            asm_string: string(&record["AsmString"]).to_owned(),
            kinds: (self.operands(&record["OutOperandList"]).iter().chain(&inputs))
                .map(|(name, kind)| (name.to_string(), string(&kind["!name"]).to_owned()))
                .collect(),
            features: self.features(record),
            fixed_bits,
            open_bits,
            registers,
            immediates: fields.into_iter().map(immediate).collect(),
            implicit: uses
                .iter()
                .chain(&defs)
                .map(|name| (name.to_string(), access(name)))
                .collect(),
            is_pc_relative: inputs.iter().any(|(_, kind)| kind["OperandType"] == "OPERAND_PCREL"),
        }
    }

    /// Each operand's name and type, with a composite operand replaced by its parts.
    fn operands<'a>(&'a self, dag: &'a Value) -> Vec<(&'a str, &'a Value)> {
        let mut operands = Vec::new();
        for argument in list(&dag["args"]) {
            let (kind, name) = (&argument[0], string(&argument[1]));
            if kind["kind"] == "dag" {
                let parts = list(&self.follow(&kind["operator"])["MIOperandInfo"]["args"]);
                let names = list(&kind["args"]).iter().map(|part| string(&part[1]));
                operands.extend(names.zip(parts.iter().map(|part| self.follow(&part[0]))));
            } else {
                operands.push((name, self.follow(kind)));
            }
        }
        operands
    }

    fn register_class<'a>(&'a self, kind: &'a Value) -> Option<&'a str> {
        let is_a = |class: &str| list(&kind["!superclasses"]).iter().any(|name| name == class);
        if is_a("RegisterOperand") {
            return kind["RegClass"]["def"].as_str();
        }
        is_a("RegisterClass").then(|| string(&kind["!name"]))
    }

    /// The register operands in the order of the assembly string, a tied pair as one.
    /// Takes their fields out of `fields`.
    fn register_operands<'a>(
        &'a self,
        record: &'a Value,
        fields: &mut BTreeMap<&'a str, u32>,
    ) -> Vec<RegisterOperand> {
        let ties = ties(record);
        let words = string(&record["AsmString"]).split(|c: char| !c.is_alphanumeric() && c != '_');
        let words: Vec<_> = words.collect();
        let place = |name: &str| words.iter().position(|word| *word == name).unwrap_or(usize::MAX);

        let (outputs, inputs) =
            (self.operands(&record["OutOperandList"]), self.operands(&record["InOperandList"]));
        let mut operands = Vec::new();
        for &(name, kind) in outputs.iter().chain(&inputs) {
            let Some(class) = self.register_class(kind) else { continue };
            let tie = ties.iter().find(|pair| pair.contains(&name)).copied().unwrap_or([name; 2]);
            if tie.iter().min_by_key(|name| place(name)) != Some(&name) {
                continue;
            }
            let is_in = |side: &[(&str, &Value)]| side.iter().any(|(other, _)| tie.contains(other));
            operands.push(RegisterOperand {
                name: name.to_owned(),
                class: class.to_owned(),
                access: Access::of(is_in(&inputs), is_in(&outputs)),
                field: Field(tie.iter().filter_map(|name| fields.remove(name)).sum()),
                seed: 0,
            });
        }
        operands.sort_by_key(|operand| place(&operand.name));
        for (ordinal, operand) in (1..).zip(&mut operands) {
            // Multiples of four suit pairs and tuples, where the field is wide enough for them.
            operand.seed = if operand.field.width() >= 5 { ordinal * 4 } else { ordinal };
        }
        operands
    }

    fn features(&self, record: &Value) -> Vec<Vec<String>> {
        let predicates = list(&record["Predicates"]).iter().map(|predicate| self.follow(predicate));
        let conditions = predicates.filter(|predicate| predicate["AssemblerMatcherPredicate"] == 1);
        let mut alternatives =
            all_of(conditions.map(|p| self.alternatives(&p["AssemblerCondDag"])));
        // "all" is the assembler's switch for accepting everything, not a feature of a core.
        alternatives.retain(|features| !features.is_empty() && !features.contains("all"));
        let minimal = |features: &&BTreeSet<String>| {
            !alternatives
                .iter()
                .any(|other| other.len() < features.len() && other.is_subset(features))
        };
        alternatives
            .iter()
            .filter(minimal)
            .map(|features| features.iter().cloned().collect())
            .collect()
    }

    /// A condition over features, as the sets of features that each satisfy it.
    fn alternatives(&self, condition: &Value) -> Vec<BTreeSet<String>> {
        let parts = list(&condition["args"]).iter().map(|argument| self.alternatives(&argument[0]));
        match condition["operator"]["def"].as_str() {
            Some("any_of") => parts.flatten().collect(),
            Some("all_of") => all_of(parts),
            Some(_) => {
                let lacking = parts.flatten().flatten().map(|feature| format!("not {feature}"));
                vec![lacking.collect()]
            }
            None => vec![BTreeSet::from([string(&self.follow(condition)["Name"]).to_owned()])],
        }
    }
}

fn all_of(conditions: impl Iterator<Item = Vec<BTreeSet<String>>>) -> Vec<BTreeSet<String>> {
    conditions.fold(vec![BTreeSet::new()], |so_far, next| {
        so_far.iter().flat_map(|earlier| next.iter().map(move |later| earlier | later)).collect()
    })
}
