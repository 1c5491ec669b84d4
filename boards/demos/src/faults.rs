//! `faults`: a panic or a stack overflow on purpose, on either of two cores.

use core::convert::Infallible;
use core::hint::{black_box, spin_loop};

use ecs_nostd::Dispatch;

use crate::Error;
use crate::error::expect;
use crate::shooter::Controls;

/// Fails on the second core, or with `left` on the first: by a panic, or with `fire` by a stack overflow.
/// The other core is busy for ever, unless the board stops it.
pub fn provoke(pressed: Controls, cores: &mut dyn Dispatch) -> Result<Infallible, Error> {
    expect(cores.cores() == (0..2), "there are two cores")?;
    let half = |fails: bool| {
        move |_: &mut dyn Dispatch| match (fails, pressed.fire) {
            (true, true) => overflow(),
            (true, false) => panic!("this is on purpose"),
            (false, _) => loop {
                spin_loop();
            },
        }
    };
    cores.join(&mut half(!pressed.left), &mut half(pressed.left));
    Err(Error::Expected("a fault stops both cores"))
}

/// Uses up any stack. It touches one word in each KB, and so would step over a small guard.
#[inline(never)]
fn overflow() {
    let mut frame = [core::mem::MaybeUninit::<u32>::uninit(); 256];
    if black_box(true) {
        overflow();
    }
    black_box(&mut frame);
}
