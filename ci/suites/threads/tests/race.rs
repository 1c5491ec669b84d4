//! A mistake that ThreadSanitizer must report. Without that, do not run it.

#![allow(unsafe_code)]

use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use ecs_nostd::{Dispatch, Threads};

#[test]
fn both_halves_of_a_join_write_one_word() {
    static mut WORD: u64 = 0;
    // The halves take turns, in a way that orders no other memory.
    static TURN: AtomicU8 = AtomicU8::new(0);
    let half = |turn: u8| {
        move |_: &mut dyn Dispatch| {
            while TURN.load(Relaxed) != turn {
                std::thread::yield_now();
            }
            // SAFETY: none. The other half writes it too.
            unsafe { (&raw mut WORD).write_volatile(turn.into()) };
            TURN.store(turn + 1, Relaxed);
        }
    };
    Threads::new(2).unwrap().join(&mut half(0), &mut half(1));
}
