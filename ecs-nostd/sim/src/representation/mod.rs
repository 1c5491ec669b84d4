//! What stands for an entity outside the world, by its level of detail.
//!
//! | Plugin | The schema lists |
//! | --- | --- |
//! | [`Casting`] | `Lod`, [`Representation`], `Resource<Actors<A, COUNT>>` |
//! | [`Instancing`] | `Lod`, [`Representation`], `Resource<Instances<T, COUNT>>` |
//! | [`Translator`] | its components, and the resource of its [`Objects`] |
//!
//! ```
//! use ecs_nostd::{Resource, ScheduleBuffer, schema, storage};
//! use ecs_sim::detail::{Level, Lod};
//! use ecs_sim::movement::Position;
//! use ecs_sim::representation::{Actor, Actors, Casting, Form, Representation, Translator};
//!
//! struct Servo { angle: f32 }
//! impl Actor for Servo {}
//! type Servos = Actors<Servo, 1>;
//!
//! schema! { Stage: Position<f32>, Lod<f32>, Representation, Resource<Servos> }
//! storage! { static STORE: Stage, chunks = 1, chunk_bytes = 512, entities = 8 }
//!
//! let (mut world, mut schedule) = (STORE.take()?, ScheduleBuffer::<Stage, 512>::new());
//! schedule.install(&mut world, Casting::<f32, _, 1>::new("servos", 0, [Servo { angle: 0.0 }]))?;
//! let aim = Translator::<Servos, &Position<f32>>::outward("aim", |at, servo| servo.angle = at.x);
//! schedule.install(&mut world, aim)?;
//!
//! world.spawn((
//!     Position { x: 30.0_f32, y: 0.0 },
//!     Lod::<f32> { level: Level::High, ..Lod::default() },
//!     Representation::new([Form::Actor(0), Form::Instance, Form::Instance, Form::Nothing]),
//! ))?;
//! schedule.run(&mut world, 0)?;
//! assert!(world.resource::<Servos>()?.iter().all(|(_, servo)| servo.angle == 30.0));
//! # Ok::<(), ecs_nostd::Error>(())
//! ```

mod actors;
mod instances;
mod translator;

use core::marker::PhantomData;

use ecs_nostd::Component;

use crate::detail::{Level, Lod};
use crate::math::Number;
use crate::template::Trait;
pub use actors::{Actor, Actors, Casting};
pub use instances::{Instances, Instancing};
pub use translator::{Objects, Translator};

/// What stands for an entity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[cfg_attr(feature = "snapshot", derive(Serialize, Deserialize, crate::Reflect))]
#[non_exhaustive]
pub enum Form {
    /// An object from the pool with this number. While none is free, it is an instance.
    Actor(u8),
    /// A row in the buffer of instances.
    Instance,
    /// Nothing.
    Nothing,
}

/// An entity's form at each level, and the actor that it has.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[cfg_attr(feature = "snapshot", derive(Serialize, Deserialize, crate::Reflect))]
pub struct Representation {
    /// From high to off.
    pub forms: [Form; 4],
    /// The pool, and the index there. The pool has the last word, since this can be copied.
    held: Held,
}

stored_as! {
    Option<(u8, u16)> = "Option<(u8, u16)>";
    /// A pool and an index there, in three bytes. No pool has the greatest index, which stands for none.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    struct Held(u8, [u8; 2]);
}

impl Held {
    const NONE: Self = Self(0, u16::MAX.to_ne_bytes());
}

impl From<Option<(u8, u16)>> for Held {
    #[inline]
    fn from(held: Option<(u8, u16)>) -> Self {
        held.map_or(Self::NONE, |(pool, index)| Self(pool, index.to_ne_bytes()))
    }
}

impl From<Held> for Option<(u8, u16)> {
    #[inline]
    fn from(Held(pool, index): Held) -> Self {
        Some((pool, u16::from_ne_bytes(index))).filter(|held| held.1 != u16::MAX)
    }
}

impl Representation {
    /// With these forms, from high to off.
    pub const fn new(forms: [Form; 4]) -> Self {
        Self {
            forms,
            held: Held::NONE,
        }
    }

    /// The form that it really has at `level`, which is that of its `Lod`.
    #[inline]
    pub fn form(&self, level: Level) -> Form {
        match self.forms[level as usize] {
            Form::Actor(pool) if self.index_in(pool).is_none() => Form::Instance,
            form => form,
        }
    }

    /// The index of its actor, if it has one of this pool.
    #[inline]
    pub fn index_in(&self, pool: u8) -> Option<usize> {
        Option::<(u8, u16)>::from(self.held)
            .filter(|held| held.0 == pool)
            .map(|held| held.1.into())
    }
}

/// The trait of what has a [`Representation`].
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Represented<N>([Form; 4], PhantomData<N>);

impl<N> Represented<N> {
    /// With these forms, from high to off.
    pub const fn new(forms: [Form; 4]) -> Self {
        Self(forms, PhantomData)
    }
}

impl<N: Number> Trait for Represented<N> {
    type Components = (Representation,);
    type Shared = ();
    type Requires = (Lod<N>,);

    fn build(&self) -> (Self::Components, ()) {
        ((Representation::new(self.0),), ())
    }
}
