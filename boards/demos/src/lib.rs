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

mod error;
pub mod selftest;
pub mod swarm;
mod text;

pub use error::Error;
pub use text::TextScreen;
