//! An image whose only kernel is the one of the example `spring`, for a look at its instructions.

#![no_std]
#![no_main]

#[path = "../../../../../kernels/examples/spring/kernel.rs"]
mod kernel;

use core::hint::black_box;

use ecs_kernels::Q15;

#[cortex_m_rt::entry]
fn main() -> ! {
    // The velocity is 1/8 and then 7/32, and half of each is added to the position.
    let (exact, expected) = (black_box([0.25_f32, 0.5]), [0.0, 11.0 / 64.0]);
    let fixed = exact.map(Q15::from_num);
    if kernel::swing(exact[0], exact[1], exact[1], 2) != Ok(expected)
        || kernel::swing(fixed[0], fixed[1], fixed[1], 2) != Ok(expected.map(Q15::from_num))
    {
        ecs_emulated::fail("the spring is wrong");
    }
    ecs_emulated::exit()
}
