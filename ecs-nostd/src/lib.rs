//! An entity component system for microcontrollers.
//!
//! Its goals, in order: no undefined behaviour and no panic; no heap and no unbounded work; the
//! speed and size of hand-written arrays; and a first program that fits a screen.
//!
//! ```
//! use ecs_nostd::{Component, Error, Without, schema, storage};
//!
//! #[derive(Component)]
//! struct Position(i32);
//! #[derive(Component)]
//! #[component(enableable)]
//! struct Velocity(i32);
//! #[derive(Component)]
//! struct Frozen;
//!
//! schema! { Game: Position, Velocity, Frozen }
//! storage! { static STORE: Game, chunks = 4, entities = 2000 }
//!
//! let mut world = STORE.take()?;
//! let ship = world.spawn((Position(0), Velocity(3)))?;
//! world
//!     .query_filtered::<(&mut Position, &Velocity), Without<Frozen>>()
//!     .for_each(|(position, velocity)| position.0 += velocity.0);
//! assert_eq!(world.get::<Position>(ship)?.0, 3);
//! # Ok::<(), Error>(())
//! ```
//!
//! # The parts
//!
//! - A [`Component`](macro@Component) is any `'static` type. A [`schema!`] lists those of an
//!   application, so that ids, sizes and aliasing are settled at compile time.
//! - [`storage!`] reserves a static for a [`World`], with the capacities of a [`Config`]. No other
//!   signature mentions them.
//! - Entities with the same set of components form an archetype, whose rows are packed into
//!   chunks of one size, a column per component or per field.
//! - A [`Query`] visits them entity by entity, or [`Chunk`] by chunk as aligned slices and a
//!   [`Mask`]. [`Bulk`] changes all that pass a filter.
//! - A value can also be [shared](schema::Shared) by many entities, belong to
//!   [a chunk](schema::OncePerChunk), or be the world's one [`Resource`].
//! - A [`Relation`](macro@Relation), such as [`ChildOf`], joins entities by edges.
//!   [`World::instantiate`] copies a tree of them.
//! - A [`System`] is a function of queries, resources, [`Commands`], [`Events`] and [`Signals`]. A
//!   [`Schedule`] runs systems in order, on one core or by a [`Dispatch`] on several.
//!
//! `use ecs_nostd::prelude::*` brings in what most programs need. The root has every name that the manual
//! uses, and the modules have those again by topic, with the types that are rarely written out.
//!
//! # Features
//!
//! - `alloc`: `World::boxed`, a world on the heap that is sized at run time.
//! - `async`: `Schedule::run_next`, and the async forms of the modules `hal` and `snapshot`.
//! - `bitvec`: a chunk's mask as a `bitvec` slice.
//! - `defmt`: `defmt::Format` for public types and errors.
//! - `embedded-hal`: the module `hal`, whose entities stand for pins, sensors and LED strips.
//! - `fixed`: snapshots of the numbers of the crate `fixed`. It implies `snapshot`.
//! - `frame`: the module `frame`, with checksummed frames for any byte link.
//! - `inspect`: the module `inspect`, the device's end of `ecs-inspect`. It implies `frame` and `snapshot`.
//! - `inspect-async`: its link for a UART with the traits of `embedded-io-async`. It implies `inspect` and `async`.
//! - `json`: the module `snapshot::json`, for scenes as text. It implies `snapshot` and `std`.
//! - `kernels`: `?` turns an error of `ecs-kernels` into an [`Error`].
//! - `snapshot`: the module `snapshot`, which saves and loads worlds.
//! - `std`: `Threads`, a dispatcher over rayon. It implies `alloc`.

#![no_std]

#[cfg(feature = "alloc")]
extern crate alloc;
#[cfg(any(test, feature = "std"))]
extern crate std;
// The derives name the crate.
#[cfg(any(test, feature = "embedded-hal", feature = "snapshot"))]
extern crate self as ecs_nostd;

#[forbid(unsafe_code)]
mod buckets;
#[forbid(unsafe_code)]
mod capacities;
#[cfg(any(feature = "frame", feature = "snapshot"))]
#[forbid(unsafe_code)]
mod checksum;
#[forbid(unsafe_code)]
mod clock;
pub mod command;
pub mod component;
#[forbid(unsafe_code)]
mod config;
pub mod dispatch;
#[forbid(unsafe_code)]
mod entity;
#[forbid(unsafe_code)]
mod error;
#[forbid(unsafe_code)]
pub mod event;
#[cfg(feature = "frame")]
#[forbid(unsafe_code)]
pub mod frame;
#[cfg(feature = "embedded-hal")]
#[forbid(unsafe_code)]
pub mod hal;
#[cfg(feature = "inspect")]
#[forbid(unsafe_code)]
pub mod inspect;
mod macros;
pub mod prelude;
pub mod query;
#[allow(unsafe_code)]
mod raw;
pub mod schedule;
#[allow(unsafe_code)]
mod schema;
#[cfg(feature = "snapshot")]
#[forbid(unsafe_code)]
pub mod snapshot;
#[forbid(unsafe_code)]
mod store;
pub mod system;
#[allow(unsafe_code)]
mod target;
#[cfg(feature = "__test_hooks")]
#[doc(hidden)]
pub mod test_hooks;
#[forbid(unsafe_code)]
mod util;
#[forbid(unsafe_code)]
mod version;
pub mod world;

pub use capacities::Capacities;
pub use command::{CommandBuffer, Commands, Failures};
pub use config::Config;
#[cfg(feature = "std")]
pub use dispatch::Threads;
pub use dispatch::{
    Dispatch, FirstCore, Mailbox, OneCore, ParRange, ParSlice, Worker, job, par_range, par_slice,
};
pub use entity::Entity;
pub use error::{Corruption, Error, Pool, Rejected};
pub use event::{
    Change, Changes, Cursor, EventReader, EventWriter, Inbox, Members, Membership, SignalReader,
    SignalWriter,
};
pub use macros::{
    Bundle, Component, MapEntities, QueryData, Relation, Signal, group, schema, storage,
};
pub use query::{
    Absent, Batch, BufferIndex, ByKey, Changed, Chunk, ChunkId, ChunkMut, Disabled, Enabled,
    EnabledMut, Fields, HasComponent, IgnoreEnabled, IncludeDisabled, IncludePrefabs, Mask,
    Matches, OnlyPrefabs, Or, OrderChanged, Parallel, PerCore, PerEntity, Present, Query,
    QueryData, QueryFilter, ReadOnly, Related, RespectWriteGroups, Share, Sharing, With, Without,
    WriteOnly,
};
pub use raw::{Bundle, RawColumn};
pub use schedule::{FixedStep, Phase, Plugin, RunError, Schedule, ScheduleBuffer, ScheduleError};
pub use schema::{
    ChildOf, CommandQueue, Component, EntityOff, Events, Group, Has, Includes, Key, MapEntities,
    Observers, Off, PerChunk, Prefabs, Ref, Relation, Resource, Schema, ScratchSpace, Signal,
    Signals, SlicesMut,
};
pub use store::{Budget, Links};
pub use system::{
    ChunkJob, Cores, EntityJob, IntoSystem, Local, Res, ResMut, Scratch, Single, System,
    SystemParam, Task, Time,
};
pub use version::Version;
pub use world::{Bulk, Observing, On, Storage, StoredQuery, World};

/// What the macros expand to. It is no part of the stable interface.
#[doc(hidden)]
pub mod __private {
    pub use crate::query::private::*;
    pub use crate::raw::{
        BundleAccess, Cloner, Named, NamedBundle, NoClone, Parts, Region, StaticRegion, Taken,
        Visit, region_bytes,
    };
    pub use crate::schema::{
        Column, ComponentInfo, ComponentSet, Copier, KeyCalls, Placement, Shape, WriteGroups, base,
        concat, copiers, count, field_layout, member, names, next_field, placement_count,
        placements, probe, shapes, signature_words, typed_field, with_capacity,
    };
    pub use crate::system::private::*;
}
