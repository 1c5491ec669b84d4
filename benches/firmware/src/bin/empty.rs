//! Start-up, fault handlers and exit: what the size of `store-flash` is measured against.

#![no_std]
#![no_main]

use core::hint::black_box;

#[cortex_m_rt::entry]
fn main() -> ! {
    if black_box(false) {
        ecs_emulated::fail(());
    }
    ecs_emulated::exit()
}
