//! Stands in for the library's `dispatch::sync`.

pub use loom::cell::Cell;
pub use loom::sync::atomic::{AtomicBool, AtomicPtr, AtomicU8, fence};

/// A wait may end for no reason, and here it always does, so it orders nothing.
pub fn wait() {
    loom::thread::yield_now();
}

pub fn wake() {}
