//! Runs the self-test, whose report is the same on every board.

#![no_std]
#![no_main]
#![forbid(unsafe_code)]

#[cortex_m_rt::entry]
fn main() -> ! {
    let _cores = ecs_qemu_m33_dual::start();
    ecs_emulated::finish(ecs_demos::selftest::run())
}
