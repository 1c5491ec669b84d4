//! What the benchmark images share.

#![no_std]

pub mod bare;
#[cfg(feature = "snapshots")]
pub mod saved;
pub use ecs_demos::bench::store;

/// Logs a row of ours for `cargo xtask bench`, which divides `total` by `count`.
pub fn report(case: &str, total: u32, count: usize) {
    defmt::println!("{=str} ours {=u32} {=usize}", case, total, count);
}
