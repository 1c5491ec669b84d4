//! How much of the stack some work takes.

use cortex_m::register::msp;

const PAINT: u32 = 0x5aa5_c33c;

unsafe extern "C" {
    /// The lowest word that the stack may take.
    static mut _stack_end: u32;
}

/// The bytes from the stack pointer down to the deepest word that `work` writes. An interrupt's
/// stack would count too.
#[inline(never)]
pub fn high_water(work: &mut dyn FnMut()) -> usize {
    let top = msp::read() as *mut u32;
    let words = (top.addr() - (&raw const _stack_end).addr()) / 4;
    for depth in 1..=words {
        // SAFETY: this is the stack below its pointer, where nothing lives.
        unsafe { top.sub(depth).write_volatile(PAINT) };
    }
    core::hint::black_box(work)();
    let mut depth = words;
    // SAFETY: as above. The loop calls nothing, so it leaves that RAM as it is.
    while depth > 0 && unsafe { top.sub(depth).read_volatile() } == PAINT {
        depth -= 1;
    }
    defmt::assert!(
        0 < depth && depth < words,
        "the stack's use is out of sight"
    );
    4 * depth
}
