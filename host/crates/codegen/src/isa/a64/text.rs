//! Facts that a line of A64 assembly shows. Registers may be numbers or a catalog's holes.

use types::form::Instance;

use crate::isa::values;

/// The bytes that stand in for an SVE vector, which has at least as many.
const SCALABLE_BYTES: u32 = 16;

pub fn mnemonic(text: &str) -> &str {
    text.split(' ').next().unwrap_or_default()
}

pub fn is_branch(text: &str) -> bool {
    let name = mnemonic(text);
    ["b", "bl", "br", "cbz", "cbnz", "tbz", "tbnz"].contains(&name)
        || ["b.", "bc.", "blr", "bra", "ret"].iter().any(|start| name.starts_with(start))
}

/// The bytes in the element or scalar register that `letter` names.
pub fn letter_bytes(letter: char) -> Option<u32> {
    match letter {
        'b' => Some(1),
        'h' => Some(2),
        's' | 'w' => Some(4),
        'd' | 'x' => Some(8),
        'q' => Some(16),
        _ => None,
    }
}

/// The element size of the register whose number stands between `before` and `after`.
pub fn element_between(before: &str, after: &str) -> Option<u32> {
    let suffix = after.trim_start_matches(['h', 'v']).strip_prefix('.');
    match suffix {
        Some(suffix) => suffix.chars().find(|c| !c.is_ascii_digit()).and_then(letter_bytes),
        None => before.chars().last().and_then(letter_bytes),
    }
}

/// The bytes in each element of an operand, or in the whole of a scalar one.
pub fn element(instance: &Instance, operand: usize) -> Option<u32> {
    let (before, after) =
        instance.text.split_once(&format!("<{}>", instance.operands[operand].name))?;
    element_between(before, after)
}

/// The general and vector operands that it reads, which for a divide are dividend and divisor.
pub fn data_inputs(instance: &Instance) -> Vec<usize> {
    let mut inputs = values::data_inputs(instance);
    inputs.retain(|&index| !is_za_index(instance, index));
    if mnemonic(&instance.text).ends_with("divr") {
        inputs.reverse();
    }
    inputs
}

pub fn is_za_index(instance: &Instance, operand: usize) -> bool {
    instance.text.contains(&format!("[w<{}>", instance.operands[operand].name))
}

pub fn is_counter_predicate(instance: &Instance, operand: usize) -> bool {
    instance.text.contains(&format!("pn<{}>", instance.operands[operand].name))
}

/// The registers that a load or store names before its address.
fn data(text: &str) -> &str {
    text[mnemonic(text).len()..].split(", [").next().unwrap_or_default().trim()
}

/// The bytes of memory behind each element, or each scalar register, of a load or store.
pub fn memory_element_bytes(text: &str) -> u32 {
    let (name, data) = (mnemonic(text), data(text));
    let suffix = name.chars().last().and_then(letter_bytes);
    if data.starts_with("{ z") || data.starts_with("{z") {
        return suffix.unwrap_or(1);
    } else if let Some((_, shape)) = data.split_once('.') {
        return element_between("", &format!(".{shape}")).unwrap_or(1);
    }
    let letter = data.rsplit(", ").next().and_then(|register| register.chars().next());
    match letter {
        Some('w' | 'x') if name != "ldrab" && name.ends_with(['b', 'h', 'w']) => {
            suffix.unwrap_or(1)
        }
        Some('z') => SCALABLE_BYTES,
        letter => letter.and_then(letter_bytes).unwrap_or(8),
    }
}

/// How many bytes a load or store moves.
pub fn access_bytes(text: &str) -> u32 {
    let (name, data) = (mnemonic(text), data(text));
    if let Some((list, lane)) = data.strip_prefix('{').and_then(|rest| rest.split_once('}')) {
        let count = if list.contains(" - ") { 4 } else { list.split(',').count() as u32 };
        if list.trim().starts_with('z') {
            return count * SCALABLE_BYTES;
        }
        let shape = list.trim().rsplit('.').next().unwrap_or_default();
        let lanes = shape.trim_end_matches(char::is_alphabetic).parse().unwrap_or(1);
        let is_whole = lane.is_empty() && !name.ends_with('r');
        return count * memory_element_bytes(text) * if is_whole { lanes } else { 1 };
    }
    let pairs = [
        "ldp", "stp", "ldnp", "stnp", "ldxp", "stxp", "ldaxp", "stlxp", "ldiapp", "stilp", "casp",
        "stgp",
    ];
    match name {
        "st2g" | "stz2g" => 32,
        "stg" | "stzg" | "ldg" => 16,
        _ if pairs.iter().any(|pair| name.starts_with(pair)) => 2 * memory_element_bytes(text),
        _ => memory_element_bytes(text),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_sizes_of_an_access_and_of_its_elements_follow_from_its_text() {
        for (text, whole, element) in [
            ("ldr x0, [x1], #8", 8, 8),
            ("ldrsb x0, [x1]", 1, 1),
            ("ldrab x0, [x1]", 8, 8),
            ("ldpsw x0, x1, [x2]", 8, 4),
            ("stp q0, q1, [x2, #32]!", 32, 16),
            ("stxr w0, x1, [x2]", 8, 8),
            ("ldr h<Rt>, [x<Rn>]", 2, 2),
            ("ld3 { v0.4h, v1.4h, v2.4h }, [x0]", 24, 2),
            ("ld2 { v0.s, v1.s }[1], [x0]", 8, 4),
            ("ld4r { v0.2d, v1.2d, v2.2d, v3.2d }, [x0]", 32, 8),
            ("ld2w { z0.s, z1.s }, p0/z, [x0]", 32, 4),
        ] {
            assert_eq!(
                (access_bytes(text), memory_element_bytes(text)),
                (whole, element),
                "{text}"
            );
        }
    }

    #[test]
    fn only_branches_are_branches() {
        assert!(["b.ne #8", "blraaz x0", "retab", "tbz x0, #1, #8"].into_iter().all(is_branch));
        assert!(
            !["brka p0.b, p1/z, p2.b", "brk #0", "bfi x0, x1, #1, #1", "brb iall"]
                .into_iter()
                .any(is_branch)
        );
    }
}
