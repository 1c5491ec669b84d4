//! The link test. Its panic handler calls a function that does not exist, so an image links only
//! if the optimiser has removed every path to a panic.

#![no_std]

pub mod dispatch;
pub mod kernels;
pub mod reductions;
pub mod store;

use core::hint::black_box;

// For its implementation of `critical-section`.
use cortex_m as _;
use cortex_m_semihosting::debug;

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    unsafe extern "C" {
        safe fn a_path_to_a_panic_is_left() -> !;
    }
    a_path_to_a_panic_is_left()
}

/// Keeps a function in the image as it is for any arguments, without calling it.
pub fn keep(function: *const ()) {
    black_box(function);
}

/// [`keep`] for each of a list of functions.
#[macro_export]
macro_rules! keep {
    ($($function:expr),* $(,)?) => { $($crate::keep($function as *const ());)* };
}

/// Ends the run.
pub fn exit() -> ! {
    loop {
        debug::exit(debug::EXIT_SUCCESS);
    }
}
