//! Snapshots as JSON, on the desktop. The manual's page on scenes lays down the format.
//!
//! A *scene* is a world as text, to be read, compared and written by hand. A [`Catalog`] writes one
//! with [`to_json`](Catalog::to_json), and reads one with [`load_json`](Catalog::load_json),
//! [`merge_json`](Catalog::merge_json) or, for a device, [`parse_json`](Catalog::parse_json).
//!
//! ```
//! use ecs_nostd::snapshot::{Catalog, Item, Reflect};
//! use ecs_nostd::{Component, Config, World, schema};
//! use serde::{Deserialize, Serialize};
//!
//! #[derive(Component, Serialize, Deserialize, Reflect)]
//! struct Position { x: i16, y: i16 }
//!
//! schema! { Game: Position }
//! static SAVED: Catalog<Game> = Catalog::new(&[Item::component::<Position>()]);
//!
//! let mut world = World::boxed(Config::new().chunks(1).entities(100))?;
//! let ids = SAVED.load_json(&mut world, r#"{
//!     "version": 3,
//!     "entities": [{"id": "ship", "components": {"Position": {"x": 3, "y": 4}}}]
//! }"#)?;
//! assert_eq!(world.get::<Position>(ids.get("ship").unwrap())?.y, 4);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A tool needs no schema. A [`Document`] is any snapshot taken apart, and a [`Description`] turns
//! the bytes of one value into [`Json`], and text back into bytes.

mod decode;
mod description;
mod document;
mod encode;
mod error;
mod export;
mod import;
mod number;
mod saves;
mod scene;
mod seal;
mod syntax;
mod tree;
mod types;

#[cfg(doc)]
use super::Catalog;
pub use super::flash::saves_in;
pub use description::Description;
pub use document::{Document, Edge, Group, ItemInfo, Queue, Row, Sent, Stored};
pub use error::{Error, Mistake};
pub use scene::{Ids, Scene};
pub use seal::seal;
pub use tree::Json;

/// The `"version"` of the scenes that this release writes, and the newest that it reads.
pub const SCENE_VERSION: u32 = 3;
/// The most bytes of JSON that are read or written: 512 MiB.
pub const MAX_SCENE_BYTES: usize = 1 << 29;
