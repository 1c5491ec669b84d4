//! Runs the self-test, whose report is the same on every board.

#![no_std]
#![no_main]
#![forbid(unsafe_code)]

#[embassy_executor::main]
async fn main(_spawner: embassy_executor::Spawner) -> ! {
    ecs_microbit_v2::start();
    ecs_microbit_v2::finish(ecs_demos::selftest::run(&mut ecs_nostd::OneCore(0)))
}
