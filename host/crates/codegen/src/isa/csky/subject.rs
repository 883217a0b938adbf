//! The values and helpers that a C-SKY instruction needs round it.

use types::experiment::{Fill, HOME_OFFSET, HOME_POINTER};
use types::form::{File, Form, Instance};
use types::recipe::Refusal;

use super::machine::{LABEL, SCRATCH};
use crate::float::Format;
use crate::isa::text_only::Offer;
use crate::isa::values::{CHANGES_FORMAT, DENSE, FloatOperation, Operands, Operation, data_inputs};
use crate::isa::{Calibration, Goal, Subject};
use crate::program::{Closing, CodeTemplate, Line, ProgramBuilder, Value};

struct Instruction {
    instance: Instance,
    mnemonic: String,
    features: Vec<String>,
    /// The operand that holds an address.
    base: Option<usize>,
}

pub fn of(form: &Form, instance: &Instance) -> Offer {
    let Instance { text, operands, .. } = instance;
    let base = operands.iter().position(|operand| text.contains(&format!("(r<{}>,", operand.name)));
    let reason = match () {
        () if text.contains(LABEL) => "it needs a label, which a repeated body cannot hold",
        () if text.contains(" (") && base.is_none() => {
            "it moves a list of registers, or uses the stack"
        }
        () if ["bpop", "cp", "stex"].iter().any(|start| text.starts_with(start)) => {
            "it needs state that a snippet cannot set up"
        }
        () if base.is_none() && !operands.iter().any(|operand| operand.access.writes()) => {
            "it branches, or acts on the stack or the system"
        }
        () => {
            let (mnemonic, features) =
                (form.mnemonic.clone(), form.features.first().cloned().unwrap_or_default());
            return Ok(Box::new(Instruction {
                instance: instance.clone(),
                mnemonic,
                features,
                base,
            }));
        }
    };
    Err(Refusal::Skipped(reason.to_owned()))
}

fn line(text: String) -> Line {
    Line { text, bytes: Vec::new() }
}

impl Instruction {
    fn is_fpu3(&self) -> bool {
        self.instance.text.contains("fr<")
    }

    /// Chooses between FPUv3's spelling and FPUv2's.
    fn by_fpu<'a>(&self, third: &'a str, second: &'a str) -> &'a str {
        if self.is_fpu3() { third } else { second }
    }

    fn float(&self, register: u8) -> String {
        format!("{}{register}", self.by_fpu("fr", "vr"))
    }

    /// The format of the floats that it reads.
    fn format(&self) -> Option<Format> {
        let name = &self.mnemonic;
        let is_double = name.contains("64")
            || name.starts_with("fdto")
            || !self.is_fpu3() && name.ends_with('d');
        Format::of_size(if is_double { 8 } else { 4 })
    }

    fn set(&self, builder: &mut ProgramBuilder, file: File, register: u8, bits: u64) {
        let word = |builder: &mut ProgramBuilder, register: u8, bits: u64| {
            builder.setup.push(line(format!("movih32 r{register}, {:#x}", (bits >> 16) as u16)));
            builder.setup.push(line(format!("ori32 r{register}, r{register}, {:#x}", bits as u16)));
        };
        match file {
            File::General => word(builder, register, bits),
            File::Vector => {
                let halves = [(self.by_fpu("fmtvr.32.1", "fmtvrl"), bits), ("fmtvrh", bits >> 32)];
                let count = self.format().map_or(1, |format| format.bytes() as usize / 4);
                for (name, half) in halves.into_iter().take(count) {
                    if builder.scratch.replace(half & 0xffff_ffff) != Some(half & 0xffff_ffff) {
                        word(builder, SCRATCH, half);
                    }
                    builder
                        .setup
                        .push(line(format!("{name} {}, r{SCRATCH}", self.float(register))));
                }
            }
            _ => builder.setup.push(line("setc32".to_owned())),
        }
    }

    fn constant(&self, builder: &mut ProgramBuilder, file: File, bits: u64) -> Result<u8, String> {
        builder.constant(
            file,
            Value::of(bits),
            |number| number < 16,
            |builder, register| self.set(builder, file, register, bits),
        )
    }

    fn choose_floats(&self, operation: Operation, template: &mut CodeTemplate) {
        let stem = self.mnemonic.split('.').next().unwrap_or_default();
        let what = match stem {
            _ if stem.starts_with("fdiv") => FloatOperation::Quotient,
            _ if stem.starts_with("fsqrt") => FloatOperation::Root,
            _ if operation.inputs.len() == 3 || stem.starts_with("fadd") => FloatOperation::Sum,
            _ if stem.starts_with("fsub") => FloatOperation::Difference,
            _ if stem.starts_with("fmin") => FloatOperation::Minimum,
            _ => FloatOperation::Other,
        };
        operation.choose_floats(what, &vec![self.format(); operation.inputs.len()], None, template);
        // That would be Arm's rounding mode. Quotients and roots stay normal in any.
        template.state.fpcr = 0;
        template.warning = stem.contains("to").then(|| CHANGES_FORMAT.to_owned());
    }
}

impl Subject for Instruction {
    fn name(&self) -> Option<&str> {
        None
    }

    fn instance(&self) -> &Instance {
        &self.instance
    }

    fn features(&self) -> &[String] {
        &self.features
    }

    fn varies_values(&self) -> bool {
        false
    }

    fn chains(&self) -> Vec<Goal> {
        Goal::pairs(&self.instance).collect()
    }

    fn template(&self, goal: Goal) -> Result<CodeTemplate, String> {
        let Instruction { instance, mnemonic, .. } = self;
        let operands = &instance.operands;
        let mut template = CodeTemplate {
            values: vec![Value::of(DENSE); operands.len()],
            ..CodeTemplate::default()
        };
        let mut inputs = data_inputs(instance);
        if let Some(base) = self.base {
            template.values[base..].fill(Value::of(0));
            template.values[base] = Value::of(HOME_POINTER);
            let chases = goal.input() == Some(base);
            if chases && (mnemonic.contains(".b") || mnemonic.contains(".h")) {
                return Err("it loads less than a pointer".to_owned());
            }
            let word = if chases { HOME_POINTER << 32 | HOME_POINTER } else { 0 };
            template.fills.push(Fill { offset: HOME_OFFSET, bytes: 64, word });
        } else if mnemonic.starts_with("div") {
            Operation { instance, inputs: &inputs, goal, operands: Operands::Typical }
                .choose_for_divide(4, &mut template);
        } else if mnemonic.starts_with('f') {
            inputs.retain(|&index| operands[index].file == File::Vector);
            self.choose_floats(
                Operation { instance, inputs: &inputs, goal, operands: Operands::Typical },
                &mut template,
            );
        }
        if matches!(goal, Goal::Latency { from, to } if operands[from].file != operands[to].file) {
            template.closing = Closing::Crossing;
        }
        Ok(template)
    }

    fn begin(&self, _: &mut ProgramBuilder) {}

    fn load(&self, builder: &mut ProgramBuilder, operand: usize, register: u8, value: Value) {
        self.set(builder, self.instance.operands[operand].file, register, value.bits);
    }

    fn emit(&self, builder: &mut ProgramBuilder, registers: &[u8]) -> Result<(), String> {
        builder.push(builder.line(&self.instance, registers));
        Ok(())
    }

    fn bridge(
        &self,
        builder: &mut ProgramBuilder,
        goal: Goal,
        registers: &[u8],
        next: u8,
    ) -> Result<(), String> {
        let Goal::Latency { from, to } = goal else {
            return Err("it has no such chain".to_owned());
        };
        let (operands, result) = (&self.instance.operands, registers[to]);
        let text = match (operands[to].file, operands[from].file) {
            (File::General, File::Vector) => {
                format!("{} {}, r{result}", self.by_fpu("fmtvr.32.1", "fmtvrl"), self.float(next))
            }
            (File::Vector, File::General) => {
                format!("{} r{next}, {}", self.by_fpu("fmfvr.32.1", "fmfvrl"), self.float(result))
            }
            (File::General, _) => format!("cmpnei32 r{result}, 0"),
            (File::Vector, _) => {
                format!("{} {}", self.by_fpu("fcmpnez.32", "fcmpznes"), self.float(result))
            }
            (_, File::General) => format!("mvc32 r{next}"),
            _ if !self.is_fpu3() => {
                builder.push(line(format!("mvc32 r{SCRATCH}")));
                format!("fmtvrl vr{next}, r{SCRATCH}")
            }
            _ => {
                let constant =
                    self.constant(builder, File::Vector, self.template(goal)?.values[from].bits)?;
                let bits = self.format().map_or(32, |format| 8 * format.bytes());
                format!("fsel.{bits} fr{next}, fr{constant}, fr{constant}")
            }
        };
        builder.push(line(text));
        Ok(())
    }

    fn renew(
        &self,
        builder: &mut ProgramBuilder,
        operand: usize,
        _: u8,
        _: Value,
    ) -> Result<bool, String> {
        let is_carry = self.instance.operands[operand].file == File::Flags;
        if is_carry {
            builder.push(line("setc32".to_owned()));
        }
        Ok(is_carry)
    }

    fn calibration(&self, _: Goal) -> Option<Calibration> {
        None
    }
}
