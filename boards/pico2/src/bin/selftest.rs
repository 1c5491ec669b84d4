//! Runs the self-test on both cores, whose report is the same on every board.

#![no_std]
#![no_main]
#![forbid(unsafe_code)]

#[rp235x_hal::entry]
fn main() -> ! {
    ecs_pico2::finish(ecs_demos::selftest::run(&mut ecs_pico2::start().cores))
}
