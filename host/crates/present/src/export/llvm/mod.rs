//! A `SchedMachineModel` in TableGen, to be included after the target's own description.

mod classes;
mod layout;
mod machine;
mod target;

use std::collections::{BTreeMap, BTreeSet, HashSet};

use codegen::catalog::Catalog;
use types::error::Result;

use self::classes::{Classes, Read, Write};
use self::target::Target;
use super::decode::Decoder;
use super::resources::{Pool, STAND_INS};
use super::text::{Text, words};
use super::{Source, Written};

struct Model<'a> {
    source: &'a Source,
    target: &'static Target,
    classes: Classes<'a>,
    /// Starts every record's name.
    prefix: String,
}

pub fn export(source: &Source, catalog: &Catalog) -> Result<Written> {
    let decoder = Decoder::new(source)?;
    let (mut forms, mut left_out) = decoder.forms(source)?;
    // A later LLVM may have one opcode for two forms, and an opcode has one class.
    forms.sort_by_key(|form| form.decoded.opcode != form.result.opcode);
    let mut seen = HashSet::new();
    for twin in forms.extract_if(.., |form| !seen.insert(form.decoded.opcode.clone())) {
        let reason = format!("LLVM {} has one opcode for it and another form", decoder.version());
        left_out.push((reason, &twin.result.opcode));
    }
    let target = target::of(source.identity.isa);
    let classless = target.classless();
    for form in forms.extract_if(.., |form| classless.is_match(&form.result.opcode)) {
        let reason = "LLVM's own models have no class for it, and would be incomplete if one did";
        left_out.push((reason.to_owned(), &form.result.opcode));
    }
    let layouts = layout::find(catalog, |form| source.result(&form.opcode).is_some(), &decoder)?;
    let capitalised = |word: &&str| word[..1].to_uppercase() + &word[1..];
    let model = Model {
        source,
        target,
        classes: Classes::of(source, &forms, &layouts),
        prefix: words(&source.name()).iter().map(capitalised).collect(),
    };

    let mut text = Text::new("//");
    source.introduce(&mut text, "a scheduling model for LLVM");
    text.remark(format_args!("Opcodes are named as in LLVM {}.", decoder.version()));
    text.remark(format_args!("Include this file after {}.", model.target.file));
    model.machine(&mut text);
    text.blank();
    text.line(format_args!("let SchedModel = {}Model in {{", model.prefix));
    model.resources(&mut text);
    model.writes(&mut text);
    let reads = model.reads(&mut text);
    model.generic_classes(&mut text);
    model.instructions(&mut text, &reads);
    text.blank();
    text.line(format_args!("}} // SchedModel = {}Model", model.prefix));
    model.processor(&mut text, catalog);
    source.list_omissions(&mut text, left_out);
    let summary = format!(
        "{} forms in {} classes, named as in LLVM {}",
        forms.len(),
        model.classes.members.len(),
        decoder.version()
    );
    Ok(Written { text: text.finish(), summary })
}

impl Model<'_> {
    fn all_writes(&self) -> BTreeSet<&Write> {
        self.classes.members.keys().flat_map(|class| &class.writes).collect()
    }

    fn unit(&self, pool: &Pool) -> String {
        format!("{}Unit{}", self.prefix, pool.name())
    }

    fn resources(&self, text: &mut Text) {
        let usages = self.all_writes().into_iter().filter_map(|write| write.usage.as_ref());
        let (mut groups, mut stand_ins) = (BTreeSet::new(), BTreeSet::new());
        for (pool, _) in usages.flat_map(|usage| &usage.uses) {
            match pool {
                Pool::Pipes(pipes) => groups.insert(pipes.clone()),
                Pool::StandIn { units, .. } => stand_ins.insert((pool, units)),
            };
        }
        let pipes: BTreeSet<_> = groups.iter().flatten().copied().collect();
        // TableGen wants a group that holds any two that overlap.
        let overlap = |a: &Vec<u32>, b: &Vec<u32>| a != b && a.iter().any(|pipe| b.contains(pipe));
        groups.retain(|group| group.len() > 1);
        if groups.iter().any(|a| groups.iter().any(|b| overlap(a, b))) {
            groups.insert(
                groups.iter().flatten().copied().collect::<BTreeSet<_>>().into_iter().collect(),
            );
        }
        let is_in_order = self.source.is_in_order();
        let pipe = |&pipe: &u32| self.unit(&Pool::Pipes(vec![pipe]));

        text.section("Resources");
        self.source.pipeline_remarks().iter().for_each(|remark| text.paragraph(remark));
        if !stand_ins.is_empty() {
            text.paragraph(STAND_INS);
        }
        text.blank();
        if is_in_order {
            text.line("let BufferSize = 0 in {");
        }
        pipes.iter().for_each(|it| text.line(format_args!("def {} : ProcResource<1>;", pipe(it))));
        for group in groups {
            let members = group.iter().map(pipe).collect::<Vec<_>>().join(", ");
            let name = self.unit(&Pool::Pipes(group));
            text.wrapped(&format!("def {name} : ProcResGroup<[{members}]>;"), "", "    ");
        }
        for (pool, units) in stand_ins {
            text.line(format_args!("def {} : ProcResource<{units}>;", self.unit(pool)));
        }
        if is_in_order {
            text.line("}");
        }
    }

    fn write_name(&self, write: &Write) -> String {
        let mut parts = vec![format!("{}Write", self.prefix)];
        parts.push(match (write.latency, write.is_bound) {
            (Some(cycles), false) => format!("{cycles}c"),
            (Some(cycles), true) => format!("AtMost{cycles}c"),
            (None, _) => "Untimed".to_owned(),
        });
        if let Some(usage) = &write.usage {
            parts
                .extend(usage.uses.iter().map(|(pool, cycles)| format!("{cycles}{}", pool.name())));
            parts.extend(
                (usage.slots != 1 || usage.uses.is_empty()).then(|| format!("{}u", usage.slots)),
            );
            parts.extend(usage.issues_first.then(|| "First".to_owned()));
            parts.extend(usage.issues_last.then(|| "Last".to_owned()));
        }
        parts.extend(write.producer.clone());
        parts.join("_")
    }

    fn writes(&self, text: &mut Text) {
        text.section("Writes");
        text.paragraph(
            "A name gives the latency, the cycles on each resource, the micro-ops if not one, and \
             a form if reads name the write. AtMost is an upper bound, often a round trip through \
             a helper. Untimed has no result that a chain could time, so its latency is LLVM's \
             default, assumed. Micro-ops that the target did not count are assumed to be one.",
        );
        text.blank();
        for write in self.all_writes() {
            let uses = write.usage.as_ref().map_or(&[][..], |usage| &usage.uses);
            let units: Vec<_> = uses.iter().map(|(pool, _)| self.unit(pool)).collect();
            let cycles: Vec<_> = uses.iter().map(|&(_, cycles)| cycles).collect();
            let slots = write.usage.as_ref().map_or(0, |usage| usage.slots);
            let usage = write.usage.as_ref();
            let fields = [
                write.latency.map(|latency| format!("Latency = {latency}")),
                (slots != 1).then(|| format!("NumMicroOps = {slots}")),
                cycles.iter().any(|&it| it != 1).then(|| format!("ReleaseAtCycles = {cycles:?}")),
                usage.filter(|it| it.issues_first).map(|_| "BeginGroup = 1".to_owned()),
                usage.filter(|it| it.issues_last).map(|_| "EndGroup = 1".to_owned()),
            ];
            let body: String = fields.iter().flatten().map(|it| format!("  let {it};\n")).collect();
            let body = if body.is_empty() { ";".to_owned() } else { format!(" {{\n{body}}}") };
            let name = self.write_name(write);
            text.line(format_args!("def {name} : SchedWriteRes<[{}]>{body}", units.join(", ")));
        }
    }

    /// Defines the reads, and gives their names.
    fn reads(&self, text: &mut Text) -> BTreeMap<&Read, String> {
        let mut names = BTreeMap::new();
        for (class, opcodes) in &self.classes.members {
            for (index, read) in class.reads.iter().enumerate() {
                let name = || format!("{}Read_{}_{index}", self.prefix, opcodes[0]);
                if let Some(read) = read {
                    names.entry(read).or_insert_with(name);
                }
            }
        }
        if !names.is_empty() {
            text.section("Forwarding");
            text.paragraph(
                "Each read names only the writes that it was timed with. It takes its own name \
                 from the first form and input that have it.",
            );
            text.blank();
        }
        for (Read { advance, producers }, name) in &names {
            let writes: Vec<_> = producers.iter().map(|write| self.write_name(write)).collect();
            let code =
                format!("def {name} : SchedReadAdvance<{advance}, [{}]>;", writes.join(", "));
            text.wrapped(&code, "", "    ");
        }
        names
    }

    fn generic_classes(&self, text: &mut Text) {
        text.section("Generic classes");
        text.paragraph(
            "Only what has no InstRW below gets these. Those that pseudo-instructions need are \
             assumed to cost what the form beside them does. The rest are not guessed.",
        );
        text.blank();
        let mut unsupported: Vec<_> = self.target.other_writes.split_whitespace().collect();
        for (generic, forms) in self.target.stood_for {
            match forms.iter().find_map(|form| Some((form, self.classes.main_writes.get(form)?))) {
                Some((form, write)) => text.line(format_args!(
                    "def : SchedAlias<{generic}, {}>; // {form}",
                    self.write_name(write)
                )),
                None => unsupported.push(generic),
            }
        }
        text.line(format_args!("def : InstRW<[{}], (instrs COPY)>;", self.target.copy));
        text.blank();
        text.wrapped(&format!("foreach write = [{}] in", unsupported.join(", ")), "", "    ");
        text.line("  def : WriteRes<write, []> { let Unsupported = 1; }");
        text.blank();
        let reads = self.target.reads.replace(' ', ", ");
        text.wrapped(&format!("foreach read = [{reads}] in"), "", "    ");
        text.line("  def : ReadAdvance<read, 0>;");
    }

    fn instructions(&self, text: &mut Text, read_names: &BTreeMap<&Read, String>) {
        text.section("Instructions");
        let mut classes: Vec<_> = self.classes.members.iter().collect();
        classes.sort_by_key(|(_, opcodes)| opcodes[0]);
        for (class, opcodes) in classes {
            let writes = class.writes.iter().map(|write| self.write_name(write));
            let reads = class.reads.iter().map(|read| match read {
                Some(read) => read_names[read].clone(),
                None => "ReadDefault".to_owned(),
            });
            class.remarks.iter().for_each(|remark| text.paragraph(remark));
            let operands = writes.chain(reads).collect::<Vec<_>>().join(", ");
            text.wrapped(&format!("def : InstRW<[{operands}],"), "", &" ".repeat(14));
            let instructions = format!("(instrs {})>;", opcodes.join(", "));
            text.wrapped(&instructions, &" ".repeat(13), &" ".repeat(21));
            text.blank();
        }
    }
}
