//! Harmless starting values for the registers of a user's snippet, and a register for its loop.

use types::experiment::HOME_POINTER;
use types::form::File;

use super::coder::Coder;
use super::machine::{A64, LINK_REGISTER, LOOP_COUNTER, SCRATCH};
use super::ops;
use super::text::mnemonic;
use crate::isa::statement::Usage;
use crate::isa::{Surroundings, Syntax};
use crate::program::{Program, ProgramBuilder, Value};

pub fn surround(setup: &[String], looped: &[String]) -> Surroundings {
    let [own_setup, usage] =
        [setup, looped].map(|lines| Usage::of(lines.iter().map(|line| A64.decode(line))));
    let any_starts = |lines: &[String], starts: &[&str]| {
        lines.iter().any(|line| starts.iter().any(|start| line.starts_with(start)))
    };
    let switches_mode = any_starts(looped, &["smstart"]);
    let uses_za = looped.iter().any(|line| line.contains(" za") || line.contains("{za"));
    let coder = Coder { is_scalable: usage.is_scalable };
    let mut builder = ProgramBuilder::new(&A64);
    // Entering streaming mode wipes the vectors, so it comes first. Entering again does nothing.
    if setup.iter().any(|line| line == "smstart" || line == "smstart sm") {
        builder.setup.push(ops::SMSTART_STREAMING.with([]));
    } else if uses_za && !switches_mode && !any_starts(setup, &["smstart"]) {
        builder.setup.push(ops::SMSTART.with([]));
    }
    let mut registers: Vec<_> =
        usage.named.iter().map(|(&register, &purpose)| (register, purpose)).collect();
    // The others get their values through the scratch register.
    registers.sort_by_key(|&(register, _)| register == (File::General, SCRATCH));
    for ((file, number), purpose) in registers {
        let value = match file {
            _ if usage.indices.contains(&(file, number)) => Value::of(0),
            File::General => Value {
                rewinds: usage.walking.contains(&number) && !own_setup.names_general(number),
                ..Value::of(HOME_POINTER)
            },
            // `smstart` would wipe them, and a core may have them only after it.
            _ if switches_mode => continue,
            File::Predicate if usage.counters.contains(&number) && number >= 8 => {
                builder.setup.push(ops::ptrue_counter(number));
                continue;
            }
            _ => Value::of(purpose.ones()),
        };
        coder.load(&mut builder, file, number, value);
    }
    let is_free = |number: &u8| usage.leaves_alone(*number);
    // A function that the set-up defines may use any register that the set-up names.
    let candidates =
        (0..=LOOP_COUNTER).rev().chain(LOOP_COUNTER + 1..=LINK_REGISTER).filter(is_free);
    let counter = candidates.min_by_key(|&number| own_setup.names_general(number));
    let used = (0..=LINK_REGISTER).filter(|number| !is_free(number)).collect();
    let walking = usage.walking.into_iter().collect();
    Surroundings { setup: builder.setup, reset: builder.reset, counter, used, walking }
}

pub fn doubts(Program { body, .. }: &Program) -> Vec<String> {
    let switches_mode = body.lines.iter().any(|line| mnemonic(line) == "smstart");
    let mut registers = body.lines.iter().flat_map(|line| A64.decode(line).registers);
    let loses_predicates = switches_mode && registers.any(|it| it.file == File::Predicate);
    Vec::from_iter(
        loses_predicates
            .then(|| "`smstart` makes every predicate false, so set them after it".to_owned()),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn around(looped: &[&str]) -> Surroundings {
        surround(&[], &looped.iter().map(|line| line.to_string()).collect::<Vec<_>>())
    }

    #[test]
    fn the_loop_takes_a_register_that_the_snippet_leaves_alone() {
        assert_eq!(around(&["add w28, w27, w0"]).counter, Some(26));
        let all: Vec<_> = (0..31).map(|number| format!("mov x{number}, #1")).collect();
        assert_eq!(surround(&[], &all[1..]).counter, Some(0));
        assert_eq!(surround(&[], &all).counter, None);
    }

    #[test]
    fn an_index_is_zero_and_a_walking_base_comes_back() {
        let found =
            around(&["ldr x0, [x1, x2]", "str x0, [x3], #8", "ldr x0, [x4]", "add x4, x4, #64"]);
        assert!(found.setup.lines.contains(&"movz x2, #0x0".to_owned()));
        let rewound: Vec<_> = found.reset.lines.iter().map(|line| &line[..7]).collect();
        assert_eq!(rewound, ["movk x3", "movk x3", "movk x4", "movk x4"]);
    }

    #[test]
    fn predicates_are_true_in_streaming_mode_and_as_counters() {
        let looped = ["ld1w { z0.s }, p0/z, [x0]", "cntp x1, pn8.b, vlx2"].map(str::to_owned);
        let lines = surround(&["smstart".to_owned()], &looped).setup.lines;
        assert_eq!(lines[0], "smstart sm");
        assert!(lines.ends_with(&["ptrue p0.b".to_owned(), "ptrue pn8.b".to_owned()]), "{lines:?}");
    }

    #[test]
    fn a_vector_holds_ones_of_the_format_that_reads_it() {
        let lines = around(&["fmul d0, d0, d0"]).setup.lines;
        assert_eq!(lines, ["movz x27, #0x3ff0, lsl #48", "dup v0.2d, x27"]);
    }
}
