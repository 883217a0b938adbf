//! The broad kind of an instruction, by which people look for one.

use std::sync::LazyLock;

use regex::Regex;

/// A family, a pattern for the whole mnemonic, and one for some of the operands. The first that fits wins.
#[rustfmt::skip]
const RULES: [(&str, &str, &str); 15] = [
    ("atomics", "(ld|st)(add|clr|eor|set|[su]max|[su]min).*|cas.*|swp.*|rcw.*", ""),
    ("loads", "(v|f)?ld.*|v?pop|prf.*|pl[di].*|rprfm", ""),
    ("stores", "(v|f)?st.*|v?push", ""),
    ("branches", "(b|bl|bx|blx|bc)(eq|ne|cs|hs|cc|lo|mi|pl|vs|vc|hi|ls|ge|lt|gt|le)?|bl?r(a[ab]z?)?|ret(a[ab].*)?|[ct]bn?z|tb[bh]|le(tp)?|[dw]ls(tp)?", ""),
    ("crypto", "aes.*|sha(1|256|512).*|sm[34].*|crc32.*|rax1|xar|bcax|eor3", ""),
    ("sme", ".*", r"\bza|\bzt0"),
    ("sve", ".*", r"\b(z|pn?)\d+\b"),
    ("sve", "(sq|uq)?(cnt|inc|dec)[bhwd]|(rd|add)s?[vp]l|setffr|cterm.*", ""),
    ("vector", ".*", r"\b(v\d+\.|q\d+\b)"),
    ("float", "f.*|bfcvt|[su]cvtf", ""),
    ("vector", "v.*", r"\bd\d+\b.*\bd\d+\[|\{"),
    ("float", "v.*", ""),
    ("vector", ".*", r"\b[bhsd]\d+\b"),
    ("system", "nop|hint|yield|wf[ei]t?|sevl?|[di]sb|dmb|sb|csdb|p?ssbb|clrex|m[rs][rs]r?|sys.*|dc|ic|at|tlbi.*|svc|hvc|smc|brk|bkpt|hlt|udf|eret.*|drps|dcps.|bti|cps.*|m[cr]+[cr]2?", ""),
    ("integer", ".*", ""),
];

static PATTERNS: LazyLock<Vec<(&str, Regex, Regex)>> = LazyLock::new(|| {
    let compile = |pattern: &str| Regex::new(pattern).expect("a valid pattern");
    RULES
        .iter()
        .map(|&(name, mnemonic, operands)| {
            (name, compile(&format!("^(?:{mnemonic})$")), compile(operands))
        })
        .collect()
});

pub const NAMES: [&str; 11] = [
    "integer", "loads", "stores", "atomics", "branches", "float", "vector", "sve", "sme", "crypto",
    "system",
];

pub fn of(asm: &str) -> &'static str {
    let (word, operands) = asm.split_once(' ').unwrap_or((asm, ""));
    let (mnemonic, lanes) = word.split_once('.').unwrap_or((word, ""));
    let rule =
        PATTERNS.iter().find(|(_, name, rest)| name.is_match(mnemonic) && rest.is_match(operands));
    match rule.map_or("integer", |rule| rule.0) {
        // AArch32 names a double and a short vector alike, and only the lanes' type tells them apart.
        "float"
            if mnemonic.starts_with('v')
                && operands.starts_with('d')
                && !lanes.is_empty()
                && !lanes.contains("f64") =>
        {
            "vector"
        }
        name => name,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn instructions_are_filed_where_people_look() {
        let examples = [
            (
                "integer",
                "madd x0, x1, x2, x3; bfi w0, w1, #1, #2; bic r0, r1, r2; bfxil x0, x1, #1, #1; bfc r0, #1, #2",
            ),
            ("loads", "ldp q0, q1, [x0]; ld1b { z0.b }, p0/z, [x0]; vld1.8 {d0}, [r0]; pop {r0}"),
            ("stores", "stlr w0, [x1]; vpush {d0}"),
            ("atomics", "ldaddal w0, w1, [x2]; casp x0, x1, x2, x3, [x4]"),
            ("branches", "b.eq #16; blr x0; cbz r0, #4; bne.w #8; ret"),
            (
                "float",
                "fmadd d0, d1, d2, d3; fcmp s0, #0.0; scvtf d0, x0; vadd.f64 d0, d1, d2; vmov s0, r0; bfcvt h0, s1",
            ),
            (
                "vector",
                "mul v0.4s, v1.4s, v2.4s; vadd.i8 d0, d1, d2; sqadd b0, b1, b2; vadd.f32 q0, q1, q2",
            ),
            ("sve", "add z0.b, z1.b, z2.b; cntb x0; whilelo p0.b, x0, x1"),
            ("sme", "fmopa za0.s, p0/m, p1/m, z0.s, z1.s"),
            ("crypto", "aese v0.16b, v1.16b"),
            ("system", "dmb ish; mrs x0, NZCV; nop"),
        ];
        assert_eq!(examples.map(|(name, _)| name), NAMES);
        for (name, all) in examples {
            all.split("; ").for_each(|asm| assert_eq!(of(asm), name, "{asm}"));
        }
    }
}
