//! What running a user's code needs of an instruction set.

use std::collections::BTreeMap;

use super::effect::Effect;
use super::interface::Isa;
use super::kernel::Kernels;
use crate::program::{Code, Line};

pub trait Harness: Isa + Kernels {
    fn pointer_bytes(&self) -> u32;

    fn stack_pointer(&self) -> u8;

    fn general_name(&self, number: u8) -> String;

    /// The general registers, in the order in which to borrow one.
    fn spare_registers(&self) -> Vec<u8>;

    /// Takes a line as LLVM prints it.
    fn effects(&self, text: &str, vector_bytes: u32) -> Vec<Effect>;

    /// Whether the line takes effect only if the flags allow.
    fn is_conditional(&self, _text: &str) -> bool {
        false
    }

    /// It leaves the flags alone, like all that follow.
    fn load_general(&self, register: u8, value: u64) -> Code;

    /// The same, in as many instructions for one value as for another.
    fn set_general(&self, register: u8, value: u64) -> Code;

    /// Brings a register back to `value`, from one whose upper word is the same unless `is_wide`.
    /// Each step reads the old value, so a chain runs on unbroken.
    fn step_back(&self, register: u8, value: u64, is_wide: bool) -> Code;

    /// Either may be the stack pointer.
    fn copy_general(&self, to: u8, from: u8) -> Line;

    /// Loads or stores a word of 4 or 8 bytes at the address in `base`.
    fn move_word(&self, is_store: bool, bytes: u32, register: u8, base: u8) -> Line;

    /// Gives the vectors their bits, and the predicates that the code names theirs. It runs ahead of
    /// the user's `setup`, and may change any general register.
    fn start_vectors(
        &self,
        vectors: &BTreeMap<u8, u64>,
        setup: &[String],
        looped: &[String],
    ) -> Code;

    /// Nothing after it starts until all before it has finished.
    fn barrier(&self) -> Code;

    fn no_op(&self) -> Line;

    /// The same branch, to the next instruction. `None` if it has no such encoding.
    fn fall_through(&self, branch: &[u8]) -> Option<Vec<u8>>;

    /// Why code may not mean, once it is repeated, what its author wrote.
    fn doubts(&self, body: &Code) -> Vec<String>;
}
