//! LLVM's names for registers. Up to some version `llvm-mc` prints only their numbers, which
//! change from one version to the next, so instructions with known registers are shown to it.

use std::collections::HashMap;
use std::ops::Range;

use llvm::mc::Decoded;
use types::error::Result;
use types::experiment::InstructionSet;

use crate::export::Source;
use crate::export::decode::Decoder;

const NO_REGISTER: &str = "%noreg";

/// Assembly, the name of the first register in it that has none yet, and the values and step of
/// `n`. In both texts `<1>` stands for `n` + 1.
type Witness = (&'static str, &'static str, Range<u32>, usize);

const fn one(asm: &'static str, name: &'static str) -> Witness {
    (asm, name, 0..1, 1)
}

const A64: &[Witness] = &[
    one("mov sp, sp", "SP"),
    one("mov wsp, wsp", "WSP"),
    one("br xzr", "XZR"),
    one("br x29", "FP"),
    one("br x30", "LR"),
    one("ldr wzr, [sp]", "WZR"),
    ("br x<0>", "X<0>", 0..29, 1),
    ("ldr w<0>, [sp]", "W<0>", 0..31, 1),
    ("ldr b<0>, [sp]", "B<0>", 0..32, 1),
    ("ldr h<0>, [sp]", "H<0>", 0..32, 1),
    ("ldr s<0>, [sp]", "S<0>", 0..32, 1),
    ("ldr d<0>, [sp]", "D<0>", 0..32, 1),
    ("ldr q<0>, [sp]", "Q<0>", 0..32, 1),
    ("ldr z<0>, [sp]", "Z<0>", 0..32, 1),
    ("ldr p<0>, [sp]", "P<0>", 0..16, 1),
    ("ptrue pn<0>.b", "PN<0>", 8..16, 1),
    ("casp w<0>, w<1>, w0, w1, [sp]", "W<0>_W<1>", 0..30, 2),
    ("casp x<0>, x<1>, x0, x1, [sp]", "X<0>_X<1>", 0..28, 2),
    ("ld64b x<0>, [sp]", "X<0>_X<1>_X<2>_X<3>_X<4>_X<5>_X<6>_X<7>", 0..22, 2),
    ("ld1 {v<0>.8b-v<1>.8b}, [sp]", "D<0>_D<1>", 0..31, 1),
    ("ld1 {v<0>.8b-v<2>.8b}, [sp]", "D<0>_D<1>_D<2>", 0..30, 1),
    ("ld1 {v<0>.8b-v<3>.8b}, [sp]", "D<0>_D<1>_D<2>_D<3>", 0..29, 1),
    ("ld1 {v<0>.4s-v<1>.4s}, [sp]", "Q<0>_Q<1>", 0..31, 1),
    ("ld1 {v<0>.4s-v<2>.4s}, [sp]", "Q<0>_Q<1>_Q<2>", 0..30, 1),
    ("ld1 {v<0>.4s-v<3>.4s}, [sp]", "Q<0>_Q<1>_Q<2>_Q<3>", 0..29, 1),
    ("ld2b {z<0>.b-z<1>.b}, p0/z, [sp]", "Z<0>_Z<1>", 0..31, 1),
    ("ld3b {z<0>.b-z<2>.b}, p0/z, [sp]", "Z<0>_Z<1>_Z<2>", 0..30, 1),
    ("ld4b {z<0>.b-z<3>.b}, p0/z, [sp]", "Z<0>_Z<1>_Z<2>_Z<3>", 0..29, 1),
    ("ld1b {z<0>.b, z<8>.b}, pn8/z, [sp]", "Z<0>_Z<8>", 0..8, 1),
    ("ld1b {z<0>.b, z<4>.b, z<8>.b, z<12>.b}, pn8/z, [sp]", "Z<0>_Z<4>_Z<8>_Z<12>", 0..4, 1),
    ("pext {p<0>.b, p<1>.b}, pn8[0]", "P<0>_P<1>", 0..15, 1),
    one("ldr za[w12, 0], [sp]", "ZA"),
    one("ldr zt0, [sp]", "ZT0"),
    one("ld1b {za0h.b[w12, 0]}, p0/z, [sp]", "ZAB0"),
    ("ld1h {za<0>h.h[w12, 0]}, p0/z, [sp]", "ZAH<0>", 0..2, 1),
    ("ld1w {za<0>h.s[w12, 0]}, p0/z, [sp]", "ZAS<0>", 0..4, 1),
    ("ld1d {za<0>h.d[w12, 0]}, p0/z, [sp]", "ZAD<0>", 0..8, 1),
    ("ld1q {za<0>h.q[w12, 0]}, p0/z, [sp]", "ZAQ<0>", 0..16, 1),
];

const ARM32: &[Witness] = &[
    ("bx r<0>", "R<0>", 0..13, 1),
    one("mov r0, sp", "SP"),
    one("mov r0, lr", "LR"),
    one("mov r0, pc", "PC"),
    one("adds r0, r0, r0", "CPSR"),
    ("vabs.f32 s<0>, s0", "S<0>", 0..32, 1),
    ("vabs.s8 d<0>, d0", "D<0>", 0..32, 1),
    ("vabs.s8 q<0>, q0", "Q<0>", 0..16, 1),
    ("vld2.8 {d<0>, d<1>}, [r0]", "D<0>_D<1>", 1..31, 2),
    ("vld2.8 {d<0>, d<2>}, [r0]", "D<0>_D<2>", 0..30, 1),
];

pub struct RegisterNames(HashMap<String, String>);

fn fill(template: &str, n: u32) -> String {
    let pieces = template.split(['<', '>']).enumerate();
    let filled = pieces.map(|(place, piece)| match (place % 2, piece.parse::<u32>()) {
        (1, Ok(offset)) => (n + offset).to_string(),
        _ => piece.to_owned(),
    });
    filled.collect()
}

impl RegisterNames {
    pub fn find(source: &Source, decoder: &Decoder) -> Result<RegisterNames> {
        let set = source.identity.isa;
        let witnesses = if set == InstructionSet::A64 { A64 } else { ARM32 };
        let each = witnesses.iter().flat_map(|(asm, name, values, step)| {
            values.clone().step_by(*step).map(|n| (fill(asm, n), fill(name, n)))
        });
        let (lines, names): (Vec<_>, Vec<_>) = each.unzip();
        let tool = &decoder.tools[0];
        let code = tool.assemble(&lines.join("\n"), "the list of registers")?;
        let decoded = tool.disassemble(&codegen::isa::of(set).split(&code))?;
        let mut known = HashMap::from(["Reg:0", "Reg:"].map(|it| (it.into(), NO_REGISTER.into())));
        for (decoded, name) in decoded.into_iter().zip(names) {
            let mut operands = decoded.into_iter().flat_map(|decoded| decoded.operands);
            if let Some(new) = operands.find(|it| it.starts_with("Reg:") && !known.contains_key(it))
            {
                known.insert(new, name);
            }
        }
        Ok(RegisterNames(known))
    }

    /// The opcode and operands, as llvm-exegesis writes them.
    pub fn instruction(&self, decoded: &Decoded) -> Result<String, String> {
        let spell = |operand: &String| match operand.split_once(':')? {
            ("Imm", value) => {
                let value: i64 = value.parse().ok()?;
                Some(format!("i_0x{}{:x}", if value < 0 { "-" } else { "" }, value.unsigned_abs()))
            }
            ("Reg", name) if name.starts_with(char::is_alphabetic) => Some(name.to_owned()),
            _ => self.0.get(operand).cloned(),
        };
        let operands: Option<Vec<_>> = decoded.operands.iter().map(spell).collect();
        let operands = operands.ok_or("llvm-mc does not name one of its operands")?;
        Ok([vec![decoded.opcode.clone()], operands].concat().join(" "))
    }
}
