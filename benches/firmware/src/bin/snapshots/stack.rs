//! How much of the stack some work takes.

use cortex_m::register::msp;

const PAINT: u32 = 0x5aa5_c33c;
/// How far down it looks. The images of the benchmarks have hundreds of kilobytes.
const WORDS: usize = 2048;
/// The most that a case may take.
const LIMIT_BYTES: u32 = 4096;

/// Reports a [`high_water`] mark, and fails the run if it is over the limit.
pub fn report(case: &str, bytes: u32) {
    ecs_target_benches::report(case, bytes, 1);
    defmt::assert!(bytes <= LIMIT_BYTES, "{=str} is {} bytes", case, bytes);
}

/// The bytes from the stack pointer down to the deepest word that `work` writes.
#[inline(never)]
pub fn high_water(work: &mut dyn FnMut()) -> u32 {
    let top = msp::read() as *mut u32;
    for depth in 1..=WORDS {
        // SAFETY: this is RAM below the stack pointer, and no interrupt is enabled.
        unsafe { top.sub(depth).write_volatile(PAINT) };
    }
    core::hint::black_box(work)();
    let mut depth = WORDS;
    // SAFETY: as above. The loop calls nothing, so it leaves that RAM as it is.
    while depth > 0 && unsafe { top.sub(depth).read_volatile() } == PAINT {
        depth -= 1;
    }
    defmt::assert!(
        0 < depth && depth < WORDS,
        "the stack's use is out of sight"
    );
    4 * depth as u32
}
