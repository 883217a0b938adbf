//! Closing the loop without touching the flags.

use super::machine::{Arm32, LOW_REGISTERS};
use super::ops;
use crate::program::Code;

impl Arm32 {
    /// A32 can branch on a register without the flags only by adding it to `pc`. The count ends
    /// at -1, whose top three bits are made to say 4.
    pub(super) fn close_a32_loop(self, counter: u8, loop_bytes: i32) -> Code {
        Code::from_iter([
            self.op(ops::DECREMENT, [counter, counter]),
            self.op(ops::CLEAR_BITS_29_AND_30, [counter, counter]),
            self.op(ops::SKIP_BY_TOP_BITS, [counter]),
            self.op(ops::NOP, []),
            self.branch(-loop_bytes - 16),
        ])
    }

    /// `cbz` goes only forwards and tests only a low register, so a high one changes places.
    pub(super) fn close_t32_loop(self, counter: u8, loop_bytes: i32) -> Code {
        let low = counter.min(LOW_REGISTERS - 1);
        let swap: Code = [[low, low, counter], [counter, counter, low], [low, low, counter]]
            .into_iter()
            .filter(|_| low != counter)
            .map(|registers| self.op(ops::EOR, registers))
            .collect();
        let mut code = Code::from_iter([self.op(ops::DECREMENT, [counter, counter])]);
        code.append(swap.clone());
        code.push(ops::cbz(low, swap.bytes.len() as u32 + 6));
        code.append(swap.clone());
        code.push(self.branch(-loop_bytes - code.bytes.len() as i32));
        code.append(swap);
        code
    }
}
