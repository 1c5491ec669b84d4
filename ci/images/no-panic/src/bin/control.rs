//! Must not link: it has one bounds check, which shows that the test can fail.

#![no_std]
#![no_main]

fn first(values: &[u8]) -> u8 {
    values[0]
}

#[cortex_m_rt::entry]
fn main() -> ! {
    ecs_no_panic::keep![first];
    ecs_no_panic::exit()
}
