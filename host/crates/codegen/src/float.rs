//! Binary floating-point formats, and the values that experiments use in them.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Format {
    exponent_bits: u32,
    fraction_bits: u32,
}

impl Format {
    pub const SINGLE: Format = Format { exponent_bits: 8, fraction_bits: 23 };
    pub const BRAIN: Format = Format { exponent_bits: 8, fraction_bits: 7 };

    /// IEEE 754's format of that size. For one byte it is E5M2, which FPMR selects by default.
    pub fn of_size(bytes: u32) -> Option<Format> {
        let exponent_bits = match bytes {
            1 | 2 => 5,
            4 => 8,
            8 => 11,
            _ => return None,
        };
        Some(Format { exponent_bits, fraction_bits: 8 * bytes - 1 - exponent_bits })
    }

    pub fn bytes(self) -> u32 {
        (1 + self.exponent_bits + self.fraction_bits) / 8
    }

    fn bias(self) -> u64 {
        (1 << (self.exponent_bits - 1)) - 1
    }

    /// The leading bits of a 64-bit fraction, made odd.
    fn fraction(self, bits: u64) -> u64 {
        bits >> (64 - self.fraction_bits) | 1
    }

    pub fn one(self) -> u64 {
        self.bias() << self.fraction_bits
    }

    /// Eight bytes of them.
    pub fn ones(self) -> u64 {
        (0..8).step_by(self.bytes() as usize).fold(0, |bits, byte| bits | self.one() << (8 * byte))
    }

    pub fn negative(self, bits: u64) -> u64 {
        bits | 1 << (self.exponent_bits + self.fraction_bits)
    }

    /// Its own square root, and a divisor that changes nothing when rounding toward zero.
    pub fn just_under_one(self) -> u64 {
        self.one() - 1
    }

    /// Normal, yet lost when added to one.
    pub fn small(self) -> u64 {
        self.bias().saturating_sub(60).max(1) << self.fraction_bits
    }

    /// About 1.618, with every digit in use.
    pub fn dense(self) -> u64 {
        self.one() | self.fraction(0x9e37_79b9_7f4a_7c15)
    }

    /// About 1.414.
    pub fn other_dense(self) -> u64 {
        self.one() | self.fraction(0x6a09_e667_f3bc_c908)
    }

    pub fn subnormal(self) -> u64 {
        self.fraction(0x1e37_79b9_7f4a_7c15)
    }

    pub fn is_normal(self, bits: u64) -> bool {
        (1..=2 * self.bias())
            .contains(&(bits >> self.fraction_bits & ((1 << self.exponent_bits) - 1)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_agree_with_the_hosts_floats() {
        let (single, double) = (Format::of_size(4).unwrap(), Format::of_size(8).unwrap());
        assert_eq!(double.negative(double.one()), (-1f64).to_bits());
        assert_eq!(f64::from_bits(double.just_under_one()), 1f64.next_down());
        let small = f32::from_bits(single.small() as u32);
        assert!((small * small).is_normal() && 1.0 - small == 1.0);
        assert!((f32::from_bits(single.dense() as u32) - 1.618).abs() < 0.001);
        assert!(
            f64::from_bits(double.subnormal()).is_subnormal()
                && !double.is_normal(double.subnormal())
        );
        assert_eq!((Format::of_size(2).unwrap().one(), Format::BRAIN.one()), (0x3c00, 0x3f80));
    }
}
