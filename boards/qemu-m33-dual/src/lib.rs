//! The two Cortex-M33 cores of QEMU's `mps2-an521`: starting the second, and a critical section
//! that holds for both.

#![no_std]

#[allow(unsafe_code)]
mod lock;
#[allow(unsafe_code)]
mod second_core;

use ecs_nostd::{Dispatch, FirstCore, Mailbox, Worker};

pub use second_core::{launch, this_core};

/// Starts the second core, and returns a dispatcher for both. A second call fails the run.
pub fn start() -> FirstCore {
    static MAILBOX: Mailbox = Mailbox::new();

    let Some((cores, worker)) = MAILBOX.split() else {
        ecs_emulated::fail("the second core is already running");
    };
    launch(Worker::serve, worker);
    while cores.cores().len() < 2 {
        cortex_m::asm::wfe();
    }
    cores
}
