//! The limit on the stack of a case.

/// The most that a case may take.
const LIMIT_BYTES: usize = 4096;

/// Reports a [`high_water`](ecs_emulated::high_water) mark, and fails the run if it is over the limit.
pub fn report(case: &str, bytes: usize) {
    ecs_target_benches::report(case, bytes as u32, 1);
    defmt::assert!(bytes <= LIMIT_BYTES, "{=str} is {} bytes", case, bytes);
}
