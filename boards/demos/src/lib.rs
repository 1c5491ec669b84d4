//! The demos, written once for every board. A board adds only its memory, display and log.

#![no_std]
#![forbid(unsafe_code)]

/// Implements `Display` and `defmt::Format` from one text. `$write` stands for either's `write!`.
macro_rules! message {
    ($type:ty, |$this:ident, $f:ident, $write:ident| $body:expr) => {
        impl core::fmt::Display for $type {
            fn fmt(&self, $f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                use core::write as $write;
                let $this = self;
                $body
            }
        }

        #[cfg(feature = "defmt")]
        impl defmt::Format for $type {
            fn format(&self, $f: defmt::Formatter<'_>) {
                use defmt::write as $write;
                let $this = self;
                $body
            }
        }
    };
}

pub mod bench;
#[cfg(feature = "crowd")]
pub mod crowd;
pub mod dodge;
mod error;
pub mod faults;
pub mod matrix;
mod random;
pub mod screen;
pub mod selftest;
pub mod sensors;
#[cfg(feature = "inspect")]
pub mod serial;
pub mod shooter;
pub mod st7789;
pub mod swarm;
mod text;
pub mod tilt;

pub use error::Error;
pub use text::TextScreen;

/// The examples of the README and the manual, as doctests. This crate has all that they use.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../../../README.md")]
    struct Readme;
    #[doc = include_str!("../../../docs/store.md")]
    struct Store;
    #[doc = include_str!("../../../docs/queries.md")]
    struct Queries;
    #[doc = include_str!("../../../docs/keys.md")]
    struct Keys;
    #[doc = include_str!("../../../docs/relations.md")]
    struct Relations;
    #[doc = include_str!("../../../docs/systems.md")]
    struct Systems;
    #[doc = include_str!("../../../docs/events.md")]
    struct Events;
    #[doc = include_str!("../../../docs/memory.md")]
    struct Memory;
    #[doc = include_str!("../../../docs/kernels.md")]
    struct Kernels;
    #[doc = include_str!("../../../docs/cores.md")]
    struct Cores;
    #[doc = include_str!("../../../docs/simulation.md")]
    struct Simulation;
    #[doc = include_str!("../../../docs/hal.md")]
    struct Hal;
    #[doc = include_str!("../../../docs/snapshots.md")]
    struct Snapshots;
    #[doc = include_str!("../../../docs/flash.md")]
    struct Flash;
    #[doc = include_str!("../../../docs/scenes.md")]
    struct Scenes;
    #[doc = include_str!("../../../docs/inspector.md")]
    struct Inspector;
    #[doc = include_str!("../../../docs/when.md")]
    struct When;
    #[doc = include_str!("../../../docs/bevy-and-hecs.md")]
    struct BevyAndHecs;
    #[doc = include_str!("../../../ecs-nostd/README.md")]
    struct StoreReadme;
    #[doc = include_str!("../../../kernels/README.md")]
    struct KernelsReadme;
}
