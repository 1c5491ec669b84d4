//! What the RP2040 and the RP2350 need beside their HALs once both cores run: a fault on either core
//! stops both, and the flash can be written.
//!
//! Both use the FIFO between the cores. A word for the first core says that the second has faulted, and
//! a word for the second parks it in RAM. This crate also defines the handler of hard faults.
//!
//! The board's `memory.x` must put the second core's stack at the bottom of RAM, from `_second_stack_end`
//! to `_second_stack_start`, and set whole sectors of flash aside from `_saves_start` to `_saves_end`.

#![no_std]

mod fault;
mod fifo;
mod flash;
mod park;

pub use fault::second_stack;
pub use fifo::{listen, on_interrupt};
pub use flash::{Flash, Rom};
