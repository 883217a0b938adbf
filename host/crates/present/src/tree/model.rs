//! One of the tree's scheduling models, with its aliases, variants and sequences worked out.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use llvm::mca::Listed;
use types::error::{Error, Result};

use super::Tree;
use super::records::{Place, Record, names};

/// Variants nest a few deep at most, so this only stops a cycle of aliases.
const MOST_DEPTH: usize = 12;

/// Resources, each with its cycles.
pub type Uses = BTreeMap<String, u32>;

#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Write {
    /// How a list of operands may name it. `None` for one that has no name, or is yet to be defined.
    pub name: Option<String>,
    /// The record by which reads know it.
    pub identity: String,
    pub latency: u32,
    pub micro_ops: u32,
    pub uses: Uses,
    /// The other fields that are set, such as `BeginGroup`.
    pub flags: Vec<&'static str>,
    pub place: Place,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Read {
    pub name: Option<String>,
    pub advance: i32,
    /// Empty for any write at all.
    pub writes: Vec<String>,
    pub place: Place,
}

impl Read {
    pub fn advance_after(&self, write: &Write) -> i32 {
        if self.writes.is_empty() || self.writes.contains(&write.identity) {
            self.advance
        } else {
            0
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Operands {
    pub writes: Vec<Write>,
    pub reads: Vec<Read>,
}

/// Opcodes that the model schedules alike.
pub struct Class<'a> {
    /// Of its `InstRW`, if it has one.
    pub place: Option<&'a Place>,
    pub opcodes: BTreeSet<&'a str>,
    pub listed: Vec<String>,
}

pub struct SchedModel<'a> {
    pub tree: &'a Tree,
    pub cpu: &'a str,
    pub name: &'a str,
    pub issue_width: u32,
    /// Of its `SchedMachineModel`.
    pub place: Option<&'a Place>,
    pub is_in_order: bool,
    pub classes: Vec<Class<'a>>,
    class_of: HashMap<&'a str, usize>,
    /// What the model makes of each of the target's generic writes and reads.
    generic: HashMap<&'a str, &'a Record>,
    /// Each resource's single units, or sets of like units, with how many each has.
    pub resources: BTreeMap<String, BTreeMap<String, u32>>,
}

impl<'a> SchedModel<'a> {
    pub(super) fn of(tree: &'a Tree, cpu: &'a str, name: &'a str) -> Result<SchedModel<'a>> {
        let header = tree.records["SchedMachineModel"].get(name);
        let mut model = SchedModel {
            tree,
            cpu,
            name,
            place: header.map(|it| &it.place),
            issue_width: header.map_or(1, |it| it.issue_width.max(1) as u32),
            is_in_order: header.is_some_and(|it| it.micro_op_buffer_size == Some(0)),
            classes: Vec::new(),
            class_of: HashMap::new(),
            generic: HashMap::new(),
            resources: BTreeMap::new(),
        };
        let generic = ["WriteRes", "ReadAdvance", "SchedAlias"]
            .into_iter()
            .flat_map(|class| model.own(class));
        model.generic = generic
            .filter_map(|(_, it)| Some((it.write_type.as_ref()?.def.as_str(), it)))
            .collect();
        if model.generic.is_empty() {
            return Err(Error::Input(format!(
                "the tree has no scheduling model for {cpu}, or only itineraries"
            )));
        }
        // Where a model lets two overlap, TableGen takes the first. Their names end in their number.
        let mut inst_rws: Vec<_> = model.own("InstRW").collect();
        inst_rws.sort_by_key(|(name, _)| (name.len(), *name));
        for (_, record) in inst_rws {
            let class = Class {
                place: Some(&record.place),
                opcodes: tree.expand(&record.instrs)?,
                listed: names(&record.variants),
            };
            for &opcode in &class.opcodes {
                model.class_of.entry(opcode).or_insert(model.classes.len());
            }
            model.classes.push(class);
        }
        let mut others = BTreeMap::<_, BTreeSet<_>>::new();
        for (opcode, it) in
            tree.opcodes.iter().filter(|(name, _)| !model.class_of.contains_key(name.as_str()))
        {
            others.entry(&it.operands).or_default().insert(opcode.as_str());
        }
        for (listed, opcodes) in others.into_iter().filter(|(listed, _)| !listed.is_empty()) {
            model.class_of.extend(opcodes.iter().map(|&opcode| (opcode, model.classes.len())));
            model.classes.push(Class { place: None, opcodes, listed: listed.clone() });
        }
        model.resources = model.find_resources();
        Ok(model)
    }

    /// Its records of one class.
    fn own(&self, class: &str) -> impl Iterator<Item = (&'a String, &'a Record)> + use<'a> {
        let name = self.name;
        self.tree.records[class]
            .iter()
            .filter(move |(_, it)| it.sched_model.as_ref().is_some_and(|it| it.def == name))
    }

    fn find_resources(&self) -> BTreeMap<String, BTreeMap<String, u32>> {
        let [units, groups] =
            ["ProcResourceUnits", "ProcResGroup"].map(|class| &self.tree.records[class]);
        let used = self
            .own("SchedWriteRes")
            .chain(self.own("WriteRes"))
            .flat_map(|(_, it)| names(&it.proc_resources));
        let declared = self
            .own("ProcResourceUnits")
            .chain(self.own("ProcResGroup"))
            .map(|(name, _)| name.clone());
        let members =
            |name: &String| groups.get(name).map_or(vec![name.clone()], |it| names(&it.resources));
        let all = used.chain(declared).flat_map(|name| members(&name).into_iter().chain([name]));
        let counted = |name: String| (units.get(&name).map_or(1, |it| it.num_units), name);
        all.map(|name| {
            (
                name.clone(),
                members(&name)
                    .into_iter()
                    .map(counted)
                    .map(|(count, name)| (name, count))
                    .collect(),
            )
        })
        .collect()
    }

    /// The other CPUs that it times.
    pub fn sharers(&self) -> Vec<&'a str> {
        let all = self
            .tree
            .processors
            .iter()
            .filter(|(cpu, model)| *model == self.name && *cpu != self.cpu);
        all.map(|(cpu, _)| cpu.as_str()).collect()
    }

    /// An index into `classes`.
    pub fn class_of(&self, opcode: &str) -> Option<usize> {
        self.class_of.get(opcode).copied()
    }

    /// The writes that it defines by name.
    pub fn named_writes(&self) -> impl Iterator<Item = Write> {
        let named =
            self.own("SchedWriteRes").filter(|(_, it)| !it.is_anonymous && it.unsupported == 0);
        named.map(|(name, record)| write(name, record))
    }

    /// Its reads that have an advance.
    pub fn advances(&self) -> impl Iterator<Item = Read> {
        let all = self
            .own("SchedReadAdvance")
            .chain(self.own("ReadAdvance"))
            .filter(|(_, it)| it.cycles != 0);
        all.map(|(name, record)| {
            read(record.write_type.as_ref().map_or(name, |it| &it.def), record)
        })
    }

    /// Where its records stand that name a write or a read.
    pub fn mappings(&self) -> impl Iterator<Item = &'a Place> {
        let all =
            ["WriteRes", "ReadAdvance", "SchedAlias", "SchedReadAdvance", "InstRW"].into_iter();
        all.flat_map(|class| self.own(class)).map(|(_, record)| &record.place)
    }

    /// What the operands can be: one for each way through their variants, the default last.
    /// None if the model does not support them.
    pub fn resolve(&self, listed: &[String]) -> Vec<Operands> {
        self.resolve_list(listed, 0)
    }

    fn resolve_list(&self, listed: &[String], depth: usize) -> Vec<Operands> {
        listed.iter().fold(vec![Operands::default()], |so_far, name| {
            let arms = self.resolve_one(name, depth + 1);
            let joined = |before: &Operands, next: &Operands| Operands {
                writes: [&before.writes[..], &next.writes].concat(),
                reads: [&before.reads[..], &next.reads].concat(),
            };
            so_far
                .iter()
                .flat_map(|before| arms.iter().map(move |next| joined(before, next)))
                .collect()
        })
    }

    fn resolve_one(&self, name: &String, depth: usize) -> Vec<Operands> {
        let records = &self.tree.records;
        let generic = self.generic.get(name.as_str()).copied();
        let own = |class: &str| generic.or(records[class].get(name));
        if depth > MOST_DEPTH {
            Vec::new()
        } else if let Some(alias) = generic.and_then(|it| it.alias.as_ref()) {
            let mut arms = self.resolve_one(&alias.def, depth + 1);
            // The generic name serves where the model's own has none.
            if let [Operands { writes, .. }] = &mut arms[..]
                && let [only] = &mut writes[..]
            {
                only.name.get_or_insert_with(|| name.clone());
            }
            arms
        } else if let Some(variant) = records["SchedVariant"].get(name) {
            let arms = variant.variants.iter().filter_map(|arm| records["SchedVar"].get(&arm.def));
            arms.flat_map(|arm| self.resolve_list(&names(&arm.variants), depth)).collect()
        } else if let Some(sequence) =
            records["WriteSequence"].get(name).filter(|_| generic.is_none())
        {
            let steps = vec![names(&sequence.variants); sequence.repeat as usize].concat();
            self.resolve_list(&steps, depth)
                .into_iter()
                .map(|steps| summed(name, sequence, steps))
                .collect()
        } else if records["SchedRead"].contains_key(name) {
            let none = Read { name: Some(name.clone()), ..Read::default() };
            vec![Operands {
                writes: Vec::new(),
                reads: vec![own("SchedReadAdvance").map_or(none, |it| read(name, it))],
            }]
        } else {
            let found = own("SchedWriteRes").filter(|it| it.unsupported == 0);
            found
                .map(|it| Operands { writes: vec![write(name, it)], reads: Vec::new() })
                .into_iter()
                .collect()
        }
    }

    /// The cycles that `writes` take of each unit of `resource`, with those of the resources inside it.
    pub fn pressure(&self, resource: &str, writes: &[Write]) -> f64 {
        let Some(units) = self.resources.get(resource) else { return 0.0 };
        let is_inside = |name: &str| {
            self.resources
                .get(name)
                .is_some_and(|it| it.keys().all(|unit| units.contains_key(unit)))
        };
        let inside =
            writes.iter().flat_map(|write| &write.uses).filter(|(name, _)| is_inside(name));
        f64::from(inside.map(|(_, cycles)| cycles).sum::<u32>()) / f64::from(self.units(resource))
    }

    pub fn units(&self, resource: &str) -> u32 {
        self.resources.get(resource).map_or(1, |units| units.values().sum())
    }

    /// What `llvm-mca` lists for an instruction with these writes.
    pub fn listed(&self, writes: &[Write]) -> Listed {
        let micro_ops = writes.iter().map(|write| write.micro_ops).sum();
        let busiest =
            self.resources.keys().map(|name| self.pressure(name, writes)).fold(0.0, f64::max);
        Listed {
            micro_ops,
            latency: writes.iter().map(|write| write.latency).max().unwrap_or(0),
            inverse_throughput: if busiest > 0.0 {
                busiest
            } else {
                f64::from(micro_ops) / f64::from(self.issue_width)
            },
        }
    }

    /// Whether `llvm-mca` would list `operands` so.
    pub fn lists_as(&self, operands: &Operands, listed: Listed) -> bool {
        let own = self.listed(&operands.writes);
        (own.micro_ops, own.latency) == (listed.micro_ops, listed.latency)
            && (own.inverse_throughput - listed.inverse_throughput).abs() < 0.011
    }
}

/// `name` is the record's own, or the generic one that it defines.
fn write(name: &str, record: &Record) -> Write {
    let mut uses = Uses::new();
    for (place, resource) in record.proc_resources.iter().enumerate() {
        *uses.entry(resource.def.clone()).or_default() +=
            record.release_at_cycles.get(place).unwrap_or(&1);
    }
    let flags = [
        ("BeginGroup", record.begin_group),
        ("EndGroup", record.end_group),
        ("SingleIssue", record.single_issue),
        ("RetireOOO", record.retires_out_of_order),
    ];
    Write {
        name: (!record.is_anonymous || record.write_type.is_some()).then(|| name.to_owned()),
        identity: name.to_owned(),
        latency: record.latency.max(0) as u32,
        micro_ops: record.num_micro_ops,
        uses,
        flags: flags.into_iter().filter(|(_, value)| *value != 0).map(|(flag, _)| flag).collect(),
        place: record.place.clone(),
    }
}

fn read(name: &str, record: &Record) -> Read {
    Read {
        name: (!record.is_anonymous || record.write_type.is_some()).then(|| name.to_owned()),
        advance: record.cycles,
        writes: names(&record.valid_writes),
        place: record.place.clone(),
    }
}

/// A sequence is one write, which reads know by its last step.
fn summed(name: &str, sequence: &Record, steps: Operands) -> Operands {
    let mut sum =
        Write { name: Some(name.to_owned()), place: sequence.place.clone(), ..Write::default() };
    for step in steps.writes {
        sum.identity = step.identity;
        sum.latency += step.latency;
        sum.micro_ops += step.micro_ops;
        step.uses
            .into_iter()
            .for_each(|(name, cycles)| *sum.uses.entry(name).or_default() += cycles);
        sum.flags.extend(
            step.flags.into_iter().filter(|it| !sum.flags.contains(it)).collect::<Vec<_>>(),
        );
    }
    Operands { writes: vec![sum], reads: Vec::new() }
}
