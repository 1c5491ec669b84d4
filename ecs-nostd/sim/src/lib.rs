//! Ready-made components and systems for many agents, on `ecs-nostd`.
//!
//! [`walkers`] is the quickest way to a crowd. Each other module is usable alone:
//! list what its docs name in your schema, and install its plugin.
//! What you do not list costs nothing. Components are generic over a [`Number`](math::Number):
//! `f32`, or `I16F16` or `Px` for a chip without an FPU. Settings, maps, trees and templates are constants in
//! [`Fix`](math::Fix), which serve all three.
//!
//! ```
//! use ecs_nostd::{Resource, ScheduleBuffer, schema, storage};
//! use ecs_sim::Clock;
//! use ecs_sim::math::Vec2;
//! use ecs_sim::movement::{Force, Mobility, Motion, Movement, Position, Steering, Velocity};
//!
//! schema! { Yard: Position<f32>, Motion<f32>, Resource<Clock> }
//! storage! { static STORE: Yard, chunks = 1, chunk_bytes = 1024, entities = 16 }
//!
//! let (mut world, mut schedule) = (STORE.take()?, ScheduleBuffer::<Yard, 512>::new());
//! schedule.install(&mut world, Clock::fixed(1000, 50))?;
//! schedule.install(&mut world, Movement::<f32>::new())?;
//!
//! let cart = world.spawn((
//!     (Position::<f32>::ZERO, Velocity::<f32>::ZERO, Force::<f32>::ZERO),
//!     Mobility { max_speed: 2.0_f32, max_force: 8.0, agility: 8.0 },
//!     Steering::Arrive(Vec2::new(3.0_f32, 0.0)),
//! ))?;
//! (0..200).try_for_each(|step| schedule.run(&mut world, step * 50))?;
//! assert!((world.get::<Position<f32>>(cart)?.x - 3.0).abs() < 0.01);
//! # Ok::<(), ecs_nostd::Error>(())
//! ```
//!
//! # Features
//!
//! - `defmt`: `defmt::Format` for every public type.
//! - `replication`: the module `replication`.
//! - `snapshot`: the module `saved`, which lists each module's items for a catalog.

#![no_std]
#![forbid(unsafe_code)]
#![warn(missing_debug_implementations)]

#[cfg(feature = "snapshot")]
#[macro_use]
extern crate serde;

#[cfg(feature = "snapshot")]
use ecs_nostd::snapshot::Reflect;

#[macro_use]
mod macros;

pub mod avoidance;
mod chains;
mod clock;
mod cue;
pub mod detail;
mod error;
pub mod lanes;
mod least;
pub mod math;
pub mod movement;
pub mod objects;
pub mod phase;
#[cfg(feature = "replication")]
pub mod replication;
pub mod representation;
#[cfg(feature = "snapshot")]
pub mod saved;
pub mod spatial;
pub mod spawn;
mod tags;
pub mod template;
pub mod traffic;
pub mod transform;
pub mod tree;
pub mod walkers;

/// The names that a first crowd needs.
pub mod prelude {
    pub use crate::lanes::{Lane, LaneGraph, Place, Traveller, Trip, curve, polyline};
    pub use crate::math::{Fix, I16F16, Px, fix, point};
    pub use crate::movement::Position;
    pub use crate::walkers::Walkers;
    pub use crate::{Clock, Cue, Error, TagFilter};
}

pub use clock::Clock;
pub use cue::Cue;
pub use error::{Error, Failure};
pub use tags::{TagFilter, Tags};
