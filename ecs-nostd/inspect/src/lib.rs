//! The host's end of the inspector of `ecs-nostd`: all of the program `ecs-inspect` but its `main`.
//! It is a library for the sake of its tests, and no stable interface.
//!
//! | Layer | Does |
//! | --- | --- |
//! | [`link`] | moves bytes over a serial port or a socket |
//! | [`client`] | turns requests into answers, whatever the link loses |
//! | [`Device`], [`Snapshot`] | are each a [`Source`] of the [`model`], with names and decoded values |
//! | [`cli`], [`view`] | show that as text, as JSON, or live |
//!
//! Nothing from a device or a file is trusted: see [`text`] and [`dot`].

pub mod cli;
pub mod client;
mod commands;
pub mod condition;
mod device;
mod diff;
pub mod dot;
mod error;
mod field;
mod file;
pub mod link;
pub mod model;
mod output;
mod plot;
mod save;
mod select;
mod snapshot;
mod source;
pub mod text;
pub mod view;

pub use device::Device;
pub use error::Error;
pub use snapshot::Snapshot;
pub use source::Source;
