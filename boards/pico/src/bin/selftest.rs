//! Runs the self-test on both cores, whose report is the same on every board.

#![no_std]
#![no_main]
#![forbid(unsafe_code)]

#[rp2040_hal::entry]
fn main() -> ! {
    ecs_pico::finish(ecs_demos::selftest::run(&mut ecs_pico::start().cores))
}
