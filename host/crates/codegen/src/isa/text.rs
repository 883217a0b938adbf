//! What assembly shows in the same way in every Arm instruction set.

/// Every number after a `#`.
pub fn immediates(text: &str) -> impl Iterator<Item = f64> {
    text.split('#').skip(1).filter_map(|rest| {
        let number = rest.split([',', ']', ' ']).next()?;
        match number.strip_prefix("0x") {
            Some(digits) => u64::from_str_radix(digits, 16).ok().map(|value| value as f64),
            None => number.parse().ok(),
        }
    })
}

/// How far `value` is from what is typical. Zero comes late, for it often makes an idiom.
pub fn distance(value: f64, typical: f64) -> u64 {
    let penalty = if value <= 0.0 { 1000.0 } else { 0.0 };
    ((penalty + (value - typical).abs()) * 16.0).min(1e6) as u64
}

/// How many words and operands a line has.
pub fn parts(text: &str) -> u64 {
    text.split([' ', ',']).filter(|part| !part.is_empty()).count() as u64
}

/// The number after the last `#`, if that ends the line.
pub fn last_immediate(text: &str) -> Option<isize> {
    text.rsplit_once('#')?.1.parse().ok()
}
