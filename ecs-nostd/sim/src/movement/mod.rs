//! Force, velocity and position in the plane, and steering towards a point.
//!
//! | Plugin | The schema lists |
//! | --- | --- |
//! | [`Movement`] | [`Position`], [`Motion`], `Resource<Clock>` |
//! | [`Turning`] | the same, and [`Heading`] |
//!
//! In each frame, any system may add to an agent's [`Force`]. In `PHYSICS`, the system `move`
//! limits the force, integrates it, limits the speed, moves the agent, and sets the force to zero.
//!
//! In fixed point, a step that falls between two values is rounded up in some frames and down in
//! the others, so that slow agents keep their speed at a high frame rate.

mod heading;
mod systems;
mod waypoint;

use core::marker::PhantomData;

use ecs_nostd::component::View;
use ecs_nostd::{Component, group};

use crate::math::{Fix, Number, Vec2, Vector};
use crate::template::Trait;
pub use heading::{Faces, Gaze, Heading, Turning};
pub use systems::Movement;
pub use waypoint::Waypoint;

pub(crate) use waypoint::{Purpose, Sight};

macro_rules! vector {
    ($(#[$meta:meta])* $name:ident) => {
        #[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
        #[cfg_attr(feature = "defmt", derive(defmt::Format))]
        #[cfg_attr(feature = "snapshot", derive(Serialize, Deserialize, crate::Reflect))]
        #[cfg_attr(feature = "snapshot", serde(bound = ""))]
        $(#[$meta])*
        pub struct $name<N: Number> {
            /// Along the first axis.
            pub x: N,
            /// Along the second.
            pub y: N,
        }

        impl<N: Number> $name<N> {
            /// Zero on both axes.
            pub const ZERO: Self = Self { x: N::ZERO, y: N::ZERO };

            /// The nearest to `vector`.
            #[inline]
            pub fn new(vector: Vector<N>) -> Self {
                Self { x: N::from_real(vector.x), y: N::from_real(vector.y) }
            }

            /// To compute with.
            #[inline]
            pub fn vector(&self) -> Vector<N> {
                Vec2::new(self.x.real(), self.y.real())
            }
        }
    };
}

vector! {
    /// Where an entity is. It is in no group, since most modules need it.
    #[component(by_field, clone)]
    Position
}

vector! {
    /// How far it moves in a second. While this is disabled, it neither steers nor moves.
    #[component(by_field, clone, enableable, group = Motion<N>)]
    Velocity
}

vector! {
    /// How much its velocity is to change in a second: every agent has a mass of 1.
    #[component(by_field, clone, group = Motion<N>)]
    Force
}

opaque_format!([V: View, N: Number] PositionFields<V, N>, "PositionFields");
opaque_format!([V: View, N: Number] VelocityFields<V, N>, "VelocityFields");
opaque_format!([V: View, N: Number] ForceFields<V, N>, "ForceFields");

/// The limits of an agent. It is shared, so it takes no room in a row.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(shared, clone, group = Motion<N>)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[cfg_attr(feature = "snapshot", derive(Serialize, Deserialize, crate::Reflect))]
#[cfg_attr(feature = "snapshot", serde(bound = ""))]
pub struct Mobility<N: Number> {
    /// The longest [`Velocity`].
    pub max_speed: N,
    /// The longest [`Force`].
    pub max_force: N,
    /// The force of steering for each unit of velocity that is missing. At 8, a change takes about
    /// an eighth of a second.
    pub agility: N,
}

/// Where an agent wants to go.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[component(clone, group = Motion<N>)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[cfg_attr(feature = "snapshot", derive(Serialize, Deserialize, crate::Reflect))]
#[cfg_attr(feature = "snapshot", serde(bound = ""))]
#[non_exhaustive]
pub enum Steering<N: Number> {
    /// Nowhere: it coasts.
    Free,
    /// It brakes to a halt.
    #[default]
    Stand,
    /// At full speed towards a point.
    Seek(Vec2<N>),
    /// To a point, where it stops and stays.
    Arrive(Vec2<N>),
    /// Along a route. Only [`Travel`](crate::lanes::Travel) sets this.
    Follow(Waypoint<N>),
}

group! {
    /// The components of movement, but for [`Position`].
    pub Motion<N: Number>: Velocity<N>, Force<N>, Mobility<N>, Steering<N>
}

opaque_format!([N: Number] Motion<N>, "Motion");

/// The trait of what has a [`Position`].
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Placed<N>(PhantomData<N>);

impl<N> Placed<N> {
    /// At zero, until an initialiser says otherwise.
    pub const fn new() -> Self {
        Self(PhantomData)
    }
}

impl<N: Number> Trait for Placed<N> {
    type Components = (Position<N>,);
    type Shared = ();
    type Requires = ();

    fn build(&self) -> (Self::Components, ()) {
        ((Position::ZERO,), ())
    }
}

/// The trait of what moves. It starts standing.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Mobile<N>([Fix; 3], PhantomData<N>);

impl<N> Mobile<N> {
    /// With this [`Mobility`].
    pub const fn new(max_speed: Fix, max_force: Fix, agility: Fix) -> Self {
        Self([max_speed, max_force, agility], PhantomData)
    }
}

impl<N: Number> Trait for Mobile<N> {
    type Components = (Velocity<N>, Force<N>, Steering<N>);
    type Shared = (Mobility<N>,);
    type Requires = (Position<N>,);

    fn build(&self) -> (Self::Components, Self::Shared) {
        let [max_speed, max_force, agility] = self.0.map(N::from_fix);
        (
            (Velocity::ZERO, Force::ZERO, Steering::Stand),
            (Mobility {
                max_speed,
                max_force,
                agility,
            },),
        )
    }
}
