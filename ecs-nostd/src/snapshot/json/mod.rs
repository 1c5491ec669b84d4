//! Snapshots as JSON, on the desktop.
//!
//! A tool needs no schema. A [`Document`] is any snapshot taken apart, and a [`Description`] turns
//! the bytes of one value into [`Json`], and text back into bytes.

mod decode;
mod description;
mod document;
mod encode;
mod error;
mod export;
mod number;
mod seal;
mod syntax;
mod tree;

pub use description::Description;
pub use document::{Document, Edge, Group, ItemInfo, Queue, Row, Sent, Stored};
pub use error::{Error, Mistake};
pub use seal::seal;
pub use tree::Json;

/// The `"version"` of the scenes that this release writes, and the newest that it reads.
pub const SCENE_VERSION: u32 = 1;
/// The most bytes of JSON that are read or written: 512 MiB.
pub const MAX_SCENE_BYTES: usize = 1 << 29;
