//! Facts that a line of A32 or T32 assembly shows. Registers may be numbers or a catalog's holes.

const CONDITIONS: [&str; 14] =
    ["eq", "ne", "hs", "lo", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le"];

/// The first word, without its data types or width.
pub fn mnemonic(text: &str) -> &str {
    text.split([' ', '.']).next().unwrap_or_default()
}

/// Whether the mnemonic is one of `names`, with or without a condition.
pub fn is_one_of(text: &str, names: &[&str]) -> bool {
    let mut endings = names.iter().filter_map(|name| mnemonic(text).strip_prefix(name));
    endings.any(|ending| ending.is_empty() || CONDITIONS.contains(&ending))
}

pub fn is_branch(text: &str) -> bool {
    let names = ["b", "bl", "blx", "bx", "bxj", "cbz", "cbnz", "tbb", "tbh", "le", "letp"];
    let writes_pc = text.split(' ').nth(1) == Some("pc,") || text.ends_with("pc}");
    is_one_of(text, &names) || mnemonic(text).starts_with("wls") || writes_pc
}

/// How many instructions an `it` makes conditional. It is 0 for any other line.
pub fn block_length(text: &str) -> usize {
    mnemonic(text).strip_prefix("it").map_or(0, |letters| 1 + letters.len())
}

/// The data types after the mnemonic, as their letter and bytes: `f` and 4 for `.f32`.
/// The letter of bfloat16 is `b`, and of a bare size its first digit.
pub fn types(text: &str) -> Vec<(char, u32)> {
    let suffixes = text.split(' ').next().unwrap_or_default().split('.').skip(1);
    let read = |suffix: &str| {
        let bits: u32 = suffix.trim_start_matches(char::is_alphabetic).parse().ok()?;
        Some((suffix.chars().next()?, bits / 8))
    };
    suffixes.filter_map(read).collect()
}

/// How many single-precision registers one with this letter covers.
pub fn width(letter: char) -> Option<u8> {
    match letter {
        's' => Some(1),
        'd' => Some(2),
        'q' => Some(4),
        _ => None,
    }
}

/// The registers that a load or store moves.
fn data(text: &str) -> impl Iterator<Item = &str> {
    let operands = text.split_once(' ').unwrap_or_default().1;
    let list = operands.split(['{', '}']).nth(1);
    let named = list.or(operands.split('[').next()).unwrap_or_default();
    // An exclusive store names its status first.
    let skipped = usize::from(text.starts_with("st") && mnemonic(text).contains("ex"));
    named.split(',').map(str::trim).filter(|name| !name.is_empty()).skip(skipped)
}

/// The bytes of memory behind each register of a load or store.
pub fn register_bytes(text: &str) -> u32 {
    let (name, first) = (mnemonic(text), data(text).next().unwrap_or_default());
    let element = types(text).first().map(|&(_, bytes)| bytes);
    match (first.chars().next(), name.trim_end_matches('t').chars().last()) {
        _ if first.contains('[') => element.unwrap_or(4),
        (Some('d'), _) => 8,
        (Some('q'), _) => 16,
        _ if text.contains('{') => 4,
        (_, Some('b')) => 1,
        (_, Some('h')) => 2,
        _ => element.unwrap_or(4),
    }
}

/// How many bytes a load or store moves.
pub fn access_bytes(text: &str) -> u32 {
    register_bytes(text) * data(text).count().max(1) as u32
}

pub fn general_name(number: u8) -> String {
    match number {
        13 => "sp".to_owned(),
        14 => "lr".to_owned(),
        15 => "pc".to_owned(),
        _ => format!("r{number}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_size_of_an_access_follows_from_its_text() {
        for (text, bytes) in [
            ("ldrsbt r0, [r1], #1", 1),
            ("ldrd r<Rt>, r<Rt+1>, [r<Rn>]", 8),
            ("strexh r0, r1, [r2]", 2),
            ("ldmdb r4!, {r0, r1, r2}", 12),
            ("vldr.16 s0, [r0]", 2),
            ("vld2.16 {d0[1], d2[1]}, [r0]!", 4),
            ("vst1.8 {d0, d1, d2}, [r0], r1", 24),
        ] {
            assert_eq!(access_bytes(text), bytes, "{text}");
        }
    }

    #[test]
    fn only_branches_are_branches() {
        let branches = ["bls #8", "blls #8", "bne.w #4", "pop {r4, pc}", "add pc, pc, r0", "bx lr"];
        assert!(branches.into_iter().all(is_branch));
        let others = ["bic r0, r1, r2", "bfi r0, r1, #1, #1", "ldr r0, [pc, #4]", "bkpt #0"];
        assert!(!others.into_iter().any(is_branch));
    }
}
