//! Runs the self-test, whose report is the same on every board.

#![no_std]
#![no_main]
#![forbid(unsafe_code)]

#[cortex_m_rt::entry]
fn main() -> ! {
    ecs_stm32f405::start(defmt::unwrap!(stm32f4xx_hal::pac::Peripherals::take()).RCC);
    ecs_stm32f405::finish(ecs_demos::selftest::run(&mut ecs_nostd::OneCore(0)))
}
