//! Checks the instruction counter, on which every benchmark rests, against code of known length.

#![no_std]
#![no_main]

use core::arch::asm;

use ecs_emulated::InstructionCounter;

macro_rules! check {
    ($counter:ident, $($length:literal),*) => {$(
        // SAFETY: `nop` does nothing.
        let counted = $counter.count(|| unsafe { asm!(concat!(".rept ", $length), "nop", ".endr") });
        defmt::assert_eq!(counted, $length);
    )*};
}

#[cortex_m_rt::entry]
fn main() -> ! {
    let mut counter = InstructionCounter::new(cortex_m::Peripherals::take().unwrap().SYST);
    check!(counter, 1, 2, 3, 4, 5, 17, 100, 5001);
    defmt::println!("the counter is exact");
    ecs_emulated::exit()
}
