//! Fails on purpose, in the way that the buttons choose, to show that both cores stop.

#![no_std]
#![no_main]
#![forbid(unsafe_code)]

use core::convert::Infallible;

use ecs_demos::Error;
use ecs_demos::shooter::Cabinet;

fn run() -> Result<Infallible, Error> {
    let mut board = ecs_pico::start();
    let (_, mut buttons) = board.lcd.start(board.timer)?;
    ecs_demos::faults::provoke(buttons.controls(), &mut board.cores)
}

#[rp2040_hal::entry]
fn main() -> ! {
    ecs_pico::finish(run())
}
