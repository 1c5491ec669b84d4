//! Start-up and exit: what the size of `store-flash` is measured against.

#![no_std]
#![no_main]

use ecs_target_benches::bare;

#[cortex_m_rt::entry]
fn main() -> ! {
    bare::exit(core::hint::black_box(true))
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    bare::exit(false)
}
