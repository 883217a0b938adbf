//! Harmless starting values for the registers of a user's snippet, and a register for its loop.

use types::experiment::HOME_POINTER;
use types::form::File;

use super::coder::{Coder, Register};
use super::machine::{Arm32, SCRATCH};
use super::ops;
use super::text::{block_length, is_one_of};
use crate::isa::statement::Usage;
use crate::isa::{Surroundings, Syntax};
use crate::options::Options;
use crate::program::{Code, Program, Value};

pub fn surround(isa: Arm32, setup: &[String], looped: &[String]) -> Surroundings {
    let [own_setup, usage] =
        [setup, looped].map(|lines| Usage::of(lines.iter().map(|line| isa.decode(line))));
    let of_file = |file| usage.named.range((file, 0)..=(file, u8::MAX));
    let (coder, mut builder) = (Coder::new(isa, &Options::default()), isa.builder());
    // Vectors come first and the scratch register last, for values pass through general registers.
    for (&(_, number), purpose) in of_file(File::Vector) {
        coder.load(
            &mut builder,
            Register { file: File::Vector, number, width: 2 },
            Value::of(purpose.ones()),
        );
    }
    let used: Vec<_> = of_file(File::General).map(|(&(_, number), _)| number).collect();
    for &number in &used {
        let rewinds = usage.walking.contains(&number) && !own_setup.names_general(number);
        let value = match usage.indices.contains(&(File::General, number)) {
            true => Value::of(0),
            false => Value { rewinds, ..Value::of(HOME_POINTER) },
        };
        coder.load(&mut builder, Register::new(File::General, number), value);
    }
    // The snippet's own set-up keeps the alignment that it was assembled for.
    if !builder.setup.bytes.len().is_multiple_of(4) {
        builder.setup.push(isa.op(ops::NOP, []));
    }
    // A function that the set-up defines may use any register that the set-up names.
    let counter = (0..=12)
        .chain([SCRATCH])
        .filter(|&number| usage.leaves_alone(number))
        .min_by_key(|&number| own_setup.names_general(number));
    let walking = usage.walking.into_iter().collect();
    Surroundings { setup: builder.setup, reset: builder.reset, counter, used, walking }
}

pub fn doubts(Program { setup, reset, body, .. }: &Program) -> Vec<String> {
    let reads_pc = |code: &Code| {
        code.lines.iter().any(|line| line.contains("[pc") || is_one_of(line, &["adr"]))
    };
    let is_uneven = |code: &Code| !code.bytes.len().is_multiple_of(4);
    let may_shift = (reads_pc(setup) && is_uneven(setup))
        || (reads_pc(body) && (is_uneven(reset) || is_uneven(body)));
    let ends_in_block = [setup, reset, body].iter().any(|code| {
        code.lines.iter().rev().enumerate().any(|(after, line)| block_length(line) > after)
    });
    let doubts = [
        (
            may_shift,
            "it addresses from pc and is not a multiple of 4 bytes long, so the address can be 2 \
             off; add a nop",
        ),
        (ends_in_block, "it ends inside an IT block, which makes the code after it conditional"),
    ];
    doubts.into_iter().filter(|(holds, _)| *holds).map(|(_, doubt)| doubt.to_owned()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::isa::arm32::machine::{A32, T32};

    fn around(isa: Arm32, looped: &[&str]) -> Surroundings {
        surround(isa, &[], &looped.iter().map(|line| line.to_string()).collect::<Vec<_>>())
    }

    #[test]
    fn the_loop_takes_a_register_that_the_snippet_leaves_alone() {
        assert_eq!(around(T32, &["adds r0, r1, r3"]).counter, Some(2));
        let all = "push {r0, r1, r2, r3, r4, r5, r6, r7, r8, r9, r10, r11, r12}";
        assert_eq!(around(A32, &[all]).counter, Some(14));
        assert_eq!(around(A32, &[all, "blne #0"]).counter, None);
    }

    #[test]
    fn an_index_is_zero_and_a_walking_base_comes_back() {
        let lines =
            ["ldr r0, [r1, r2]", "stm r3!, {r0}", "vld1.8 {d0}, [r4:64], r2", "ldr r0, [r5]"];
        let found = around(A32, &[&lines[..], &["add r5, r5, #4"]].concat());
        assert!(found.setup.lines.contains(&"movw r2, #0".to_owned()));
        let last_steps = found.reset.lines.iter().filter_map(|line| line.strip_prefix("movt "));
        assert_eq!(last_steps.map(|step| &step[..2]).collect::<Vec<_>>(), ["r3", "r4", "r5"]);
    }

    #[test]
    fn a_vector_holds_ones_of_the_format_that_reads_it() {
        let lines = around(A32, &["vmul.f32 q1, q1, q1"]).setup.lines;
        assert_eq!(lines, ["movw lr, #0", "movt lr, #16256", "vmov d2, lr, lr", "vmov d3, lr, lr"]);
    }
}
