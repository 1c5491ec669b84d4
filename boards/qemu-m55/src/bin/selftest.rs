//! Runs the self-test, whose report is the same on every board.

#![no_std]
#![no_main]
#![forbid(unsafe_code)]

#[cortex_m_rt::entry]
fn main() -> ! {
    ecs_qemu_m55::start();
    ecs_emulated::finish(ecs_demos::selftest::run(&mut ecs_nostd::OneCore(0)))
}
