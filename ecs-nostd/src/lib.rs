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
//! - A value can also be [`Shared`] by many entities, belong to [a chunk](ChunkWide), or be the
//!   world's one [`Resource`].
//! - A [`Relation`](macro@Relation), such as [`ChildOf`], joins entities by edges.
//!   [`World::instantiate`] copies a tree of them.
//! - A [`System`] is a function of queries, resources, [`Commands`], [`Events`] and [`Signals`]. A
//!   [`Schedule`] runs systems in order, on one core or by a [`Dispatch`] on several.
//!
//! # Features
//!
//! - `alloc`: `World::boxed`, a world on the heap that is sized at run time.
//! - `bitvec`: a chunk's mask as a `bitvec` slice.
//! - `defmt`: `defmt::Format` for public types and errors.
//! - `embedded-hal`: the module `hal`, whose entities stand for pins, sensors and LED strips.
//! - `fixed`: snapshots of the numbers of the crate `fixed`. It implies `snapshot`.
//! - `frame`: the module `frame`, with checksummed frames for any byte link.
//! - `inspect`: the module `inspect`, the device's end of `ecs-inspect`. It implies `frame` and `snapshot`.
//! - `json`: the module `snapshot::json`, for scenes as text. It implies `snapshot` and `std`.
//! - `kernels`: `?` turns an error of `ecs-kernels` into an [`Error`].
//! - `snapshot`: the module `snapshot`, which saves and loads worlds.
//! - `std`: `Threads`, a dispatcher over rayon. It implies `alloc`.

#![no_std]

#[cfg(feature = "alloc")]
extern crate alloc;
#[cfg(feature = "std")]
extern crate std;
// The derives name the crate.
#[cfg(any(feature = "embedded-hal", feature = "snapshot"))]
extern crate self as ecs_nostd;

mod budget;
#[cfg(any(feature = "frame", feature = "snapshot"))]
mod checksum;
mod clock;
#[allow(unsafe_code)]
mod command;
mod config;
mod dispatch;
mod entity;
mod error;
mod event;
#[cfg(feature = "frame")]
pub mod frame;
mod geometry;
#[cfg(feature = "embedded-hal")]
pub mod hal;
mod handles;
#[cfg(feature = "inspect")]
pub mod inspect;
mod macros;
mod query;
mod schedule;
#[allow(unsafe_code)]
mod schema;
#[cfg(feature = "snapshot")]
pub mod snapshot;
mod storage;
#[allow(unsafe_code)]
mod store;
#[allow(unsafe_code)]
mod system;
mod usage;
mod version;
mod world;

pub use budget::Budget;
pub use command::{CommandBuffer, CommandQueue, Commands, Failures};
pub use config::Config;
#[cfg(feature = "std")]
pub use dispatch::Threads;
pub use dispatch::{
    Dispatch, FirstCore, Job, Mailbox, OneCore, ParRange, ParSlice, Worker, job, par_range,
    par_slice,
};
pub use entity::Entity;
pub use error::{Corruption, Error, Pool, Rejected};
pub use event::{
    Cursor, EventReader, EventWriter, Events, Inbox, Members, Membership, Signal, SignalReader,
    SignalSet, SignalWriter, Signals,
};
pub use geometry::MAX_ROWS;
pub use handles::MapEntities;
pub use macros::{Component, MapEntities, QueryData, Relation, Signal, group, schema, storage};
use macros::{for_tuples, opaque_format};
pub use query::{
    Absent, Batch, BitMut, BitsMut, BufferIndex, Bulk, Changed, Chunk, ChunkLinks, ChunkMut,
    ChunkNumber, Chunks, CoreCommands, Disabled, Enabled, EnabledMut, Entities, Fields,
    HasComponent, IgnoreEnabled, InSchema, IncludeDisabled, IncludePrefabs, Iter, Lookup, Mask,
    Matches, OnlyPrefabs, Or, OrderChanged, Output, Parallel, PerCore, PerEntity, Present, Query,
    QueryData, QueryFilter, ReadOnly, Related, RespectWriteGroups, Share, Sharing, StoredQuery,
    Term, With, Without, WriteOnly,
};
pub use schedule::{
    Entry, FixedStep, Moment, Phase, Plugin, RunError, RunFailure, Schedule, ScheduleBuffer,
    ScheduleError, Step, Steps, SystemFailures, Timing,
};
pub use schema::{
    ChildOf, Component, Enableable, Group, Has, Hierarchy, Includes, MAX_COMPONENTS, Member,
    Prefabs, Relation, Resource, Schema,
};
pub use storage::Storage;
pub use store::{
    Bundle, ByField, ChunkId, ChunkWide, Gathered, GatheredMut, Layout, Links, Mut, Observer,
    ObserverId, Observers, On, PerChunk, RawColumn, Ref, Refs, RefsMut, Shared, Slice, SliceMut,
    Slices, SlicesMut, Spawned, Split, View, Whole,
};
pub use system::{
    ChunkJob, Cores, EntityJob, ExclusiveSystem, FunctionSystem, IntoSystem, Local, Outcome,
    ParamIn, Pipe, Res, ResMut, Scratch, ScratchSpace, System, SystemParam, Task, Time,
};
pub use usage::{ArchetypeUsage, PoolUsage, Usage};
pub use version::Version;
pub use world::{Observing, World};

/// What the macros expand to. It is no part of the stable interface.
#[doc(hidden)]
pub mod __private {
    pub use crate::handles::probe;
    pub use crate::query::{Access, Context, NamedQuery};
    pub use crate::schema::{
        Cloner, ComponentInfo, ComponentSet, Copier, Extra, NoClone, Shape, WriteGroups, base,
        concat, copiers, count, extra_count, extras, member, names, shapes, signature_words,
        with_capacity,
    };
    pub use crate::store::{
        ArchetypePtr, ChunkPtr, Column, Page, Region, StaticRegion, Taken, field_layout,
        read_field, region_bytes, view_field, write_field,
    };
}
