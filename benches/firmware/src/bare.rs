//! The least that an image needs to run. Images whose size is compared use this, not a logger,
//! which would bring routines such as `memcpy` that the code under test must pay for itself.

// For its implementation of `critical-section`.
use cortex_m as _;
use cortex_m_semihosting::debug;

/// Ends the run, with status 0 only if it `passed`.
pub fn exit(passed: bool) -> ! {
    loop {
        debug::exit(if passed {
            debug::EXIT_SUCCESS
        } else {
            debug::EXIT_FAILURE
        });
    }
}
