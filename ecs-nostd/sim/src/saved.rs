//! What each module has to save, as lists for `Catalog::joined`.
//!
//! With those of its modules, a loaded world goes on exactly as the saved one would. Install the same
//! plugins first: grids, searches, actors and instances are not saved, but made again. So the catalog
//! skips their resources, as in `Item::skip::<Resource<Search<64>>>()`.
//!
//! ```
//! use ecs_nostd::snapshot::Catalog;
//! use ecs_nostd::{Resource, schema};
//! use ecs_sim::movement::{Motion, Position};
//! use ecs_sim::{Clock, saved};
//!
//! schema! { Yard: Position<f32>, Motion<f32>, Resource<Clock> }
//!
//! static SAVED: Catalog<Yard> = Catalog::joined(&[&saved::clock(), &saved::movement::<_, f32>()]);
//! ```
//!
//! The rate and the step of a loaded [`Clock`] give way to those of the firmware in the next frame.
//!
//! Any other component, such as a `Traveller` or a `Mind`, is an `Item::component`, and a `Claim` is an
//! `Item::relation`. Routes and minds hold indices, so they suit only the map and the trees that they
//! were saved with. With others, they do no harm, but agents may go astray.

use ecs_nostd::snapshot::Item;
use ecs_nostd::{Has, Includes, Resource, Schema, Signals};

use crate::math::{Number, Vec2};
use crate::movement::{Force, Mobility, Motion, Position, Steering, Velocity};
use crate::traffic::{Queuing, Traffic};
use crate::transform::{Global, Globals, Lineage, Transform};
use crate::{Clock, Cue};

/// The [`Clock`].
pub const fn clock<S: Schema + Has<Resource<Clock>>>() -> [Item<S>; 1] {
    [Item::resource::<Clock>("Clock")]
}

/// The signals that are on their way.
pub const fn cues<S: Schema + Has<Signals<Cue>>>() -> [Item<S>; 1] {
    [Item::signals::<Cue>("Cues")]
}

/// [`Position`] and [`Motion`].
pub const fn movement<S: Schema + Has<Position<N>> + Includes<Motion<N>>, N: Number>()
-> [Item<S>; 6] {
    [
        Item::component::<Position<N>>(),
        Item::component::<Velocity<N>>(),
        Item::component::<Force<N>>(),
        Item::component::<Mobility<N>>(),
        Item::component::<Steering<N>>(),
        Item::old_component::<FirstSteering<N>, Steering<N>>("Steering").without_field_names(),
    ]
}

/// [`Steering`] as release 0.1 stored it. A snapshot without field names loads only by this.
#[derive(Serialize, Deserialize, crate::Reflect)]
#[serde(bound = "")]
#[reflect(name = "Steering")]
enum FirstSteering<N: Number> {
    Free,
    Stand,
    Seek(Vec2<N>),
    Arrive(Vec2<N>),
}

impl<N: Number> From<FirstSteering<N>> for Steering<N> {
    fn from(old: FirstSteering<N>) -> Self {
        match old {
            FirstSteering::Free => Self::Free,
            FirstSteering::Stand => Self::Stand,
            FirstSteering::Seek(target) => Self::Seek(target),
            FirstSteering::Arrive(target) => Self::Arrive(target),
        }
    }
}

/// The transform `T`, and its [`Globals`], under these three names.
pub const fn transforms<S: Schema + Has<T> + Includes<Globals<T>>, T: Transform>(
    names: [&'static str; 3],
) -> [Item<S>; 3] {
    [
        Item::component::<T>().named(names[0]),
        Item::component::<Global<T>>().named(names[1]),
        Item::component::<Lineage<T>>().named(names[2]),
    ]
}

/// [`Queuing`] and [`Traffic`].
pub const fn traffic<
    S: Schema + Has<Queuing> + Has<Resource<Traffic<LANES>>>,
    const LANES: usize,
>() -> [Item<S>; 2] {
    [
        Item::component::<Queuing>(),
        Item::resource::<Traffic<LANES>>("Traffic"),
    ]
}

/// What gives entities their network ids. Servers and clients are not saved: they start again.
#[cfg(feature = "replication")]
pub const fn replication<S>() -> [Item<S>; 2]
where
    S: Schema + Has<crate::replication::Networked> + Has<Resource<crate::replication::NetIds>>,
{
    use crate::replication::{NetIds, Networked};
    [
        Item::component::<Networked>(),
        Item::resource::<NetIds>("NetIds"),
    ]
}
