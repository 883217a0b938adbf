//! C-SKY's registers, and the names that generated code keeps for itself.

use types::form::File;

/// Carries constants during set-up.
pub const SCRATCH: u8 = 24;

pub const STACK_POINTER: u8 = 14;

/// Stands for a code or data address in a form's text.
pub const LABEL: &str = "label";

pub fn registers(file: File) -> Vec<u8> {
    match file {
        // r14 and r15 are the stack pointer and the link register.
        File::General => (0..STACK_POINTER).chain(16..SCRATCH).collect(),
        File::Vector => (0..32).collect(),
        _ => vec![0],
    }
}
