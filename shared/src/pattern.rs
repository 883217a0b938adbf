//! Contents of memory that the firmware expands from a few bytes.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Pattern {
    /// One little-endian word, over and over.
    Word(u64),
    /// Any bytes, from this seed.
    Random(u64),
    /// Bytes that are positive normal numbers in every float format of 16 bits or more, and normal in those of 8.
    Normal(u64),
    /// Lower-case letters, and a zero at the end.
    Text(u64),
    /// Pointers `stride` bytes apart, which lead through one another in one random cycle.
    Ring { seed: u64, stride: u32, pointer_bytes: u8 },
    /// A little-endian word every `stride` bytes, each `step` more than the last. The bytes between
    /// them are left as they are. The stride and the address are multiples of four.
    Spaced { first: u32, step: u32, stride: u32 },
}

const EACH_BYTE: u64 = 0x0101_0101_0101_0101;

/// Steele, Lea and Flood's SplitMix64.
fn numbers(mut state: u64) -> impl FnMut() -> u64 {
    move || {
        state = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (state ^ state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }
}

fn write_words(memory: &mut [u8], mut next: impl FnMut() -> u64) {
    let (words, rest) = memory.as_chunks_mut();
    words.iter_mut().for_each(|word| *word = next().to_le_bytes());
    rest.copy_from_slice(&next().to_le_bytes()[..rest.len()]);
}

impl Pattern {
    /// `address` is where a snippet sees `memory`.
    pub fn write(self, memory: &mut [u8], address: u64) {
        match self {
            Pattern::Word(word) => write_words(memory, || word),
            Pattern::Random(seed) => write_words(memory, numbers(seed)),
            Pattern::Normal(seed) => {
                // Each halfword is 0x3f and a byte whose exponent has both a one and a zero.
                let mut next = numbers(seed);
                write_words(memory, || {
                    let bits = next() & 0x00df_00df_00df_00df;
                    bits | (!bits >> 1 & 0x0020_0020_0020_0020) | 0x3f00_3f00_3f00_3f00
                });
            }
            Pattern::Text(seed) => {
                let mut next = numbers(seed);
                write_words(memory, || (next() & (15 * EACH_BYTE)) + u64::from(b'a') * EACH_BYTE);
                memory.last_mut().into_iter().for_each(|last| *last = 0);
            }
            Pattern::Spaced { first, step, stride } => {
                // The firmware would otherwise store each word a byte at a time.
                let (_, words, _) = bytemuck::pod_align_to_mut::<u8, u32>(memory);
                let mut value = first;
                for word in words.iter_mut().step_by((stride as usize / 4).max(1)) {
                    *word = value.to_le();
                    value = value.wrapping_add(step);
                }
            }
            Pattern::Ring { seed, stride, pointer_bytes } => {
                let width = usize::from(pointer_bytes).min(8);
                write_ring(
                    memory,
                    address,
                    numbers(seed),
                    (stride as usize).max(width).max(1),
                    width,
                );
            }
        }
    }
}

/// Sattolo's shuffle of pointers to themselves leaves exactly one cycle.
fn write_ring(
    memory: &mut [u8],
    address: u64,
    mut next: impl FnMut() -> u64,
    stride: usize,
    width: usize,
) {
    memory.fill(0);
    let count = memory.len() / stride;
    for at in (0..count).map(|slot| slot * stride) {
        memory[at..][..width].copy_from_slice(&(address + at as u64).to_le_bytes()[..width]);
    }
    for slot in (1..count).rev() {
        let other = (next() % slot as u64) as usize;
        (0..width).for_each(|byte| memory.swap(slot * stride + byte, other * stride + byte));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn written(pattern: Pattern, bytes: usize) -> Vec<u8> {
        let mut memory = vec![0xee; bytes];
        pattern.write(&mut memory, 0x1000);
        memory
    }

    #[test]
    fn the_usual_bytes_are_normal_in_every_format() {
        for seed in 0..20 {
            let bytes = written(Pattern::Normal(seed), 4096);
            assert!(bytes.as_chunks().0.iter().all(|it| f64::from_le_bytes(*it).is_normal()));
            assert!(bytes.as_chunks().0.iter().all(|it| f32::from_le_bytes(*it).is_normal()));
            // The exponents of half precision and E5M2, and of E4M3.
            assert!(bytes.iter().all(|it| (1..31).contains(&(it >> 2 & 31)) && it >> 3 & 15 != 0));
            assert_ne!(bytes, written(Pattern::Normal(seed + 1), 4096));
        }
    }

    #[test]
    fn text_of_any_length_ends_at_its_last_byte() {
        for bytes in 1..40 {
            let text = written(Pattern::Text(1), bytes);
            assert_eq!(text.iter().position(|it| !it.is_ascii_lowercase()), Some(bytes - 1));
            assert_eq!(text[bytes - 1], 0);
        }
    }

    #[test]
    fn a_ring_visits_every_slot_once() {
        for count in 1..50 {
            let ring = Pattern::Ring { seed: count as u64, stride: 16, pointer_bytes: 4 };
            let memory = written(ring, 16 * count + 3);
            let follow = |at: &usize| {
                Some(u32::from_le_bytes(*memory[*at..].first_chunk()?) as usize - 0x1000)
            };
            let steps = std::iter::successors(follow(&0), follow).position(|at| at == 0);
            assert_eq!(steps, Some(count - 1));
        }
    }

    #[test]
    fn spaced_words_count_up_and_leave_the_gaps_alone() {
        let mut words = [7u32; 7];
        Pattern::Spaced { first: 1, step: 10, stride: 12 }
            .write(bytemuck::cast_slice_mut(&mut words), 0);
        assert_eq!(words.map(u32::from_le), [1, 7, 7, 11, 7, 7, 21]);
    }
}
