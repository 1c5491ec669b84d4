//! Transforms in 2D and 3D, propagated from parent to child by `ChildOf`.
//!
//! | Plugin | The schema lists |
//! | --- | --- |
//! | [`Propagation`] | [`Transform2`] or [`Transform3`], [`Globals`] of that, `ChildOf` |
//! | [`Following`] | the same for [`Transform2`], `Position` and `Heading` |
//!
//! ```
//! use ecs_nostd::{ChildOf, ScheduleBuffer, schema, storage};
//! use ecs_sim::math::Vec2;
//! use ecs_sim::transform::{Global, Globals, Propagation, Transform, Transform2};
//!
//! type Pose = Transform2<f32>;
//!
//! schema! { Rig: Pose, Globals<Pose>, ChildOf }
//! storage! { static STORE: Rig, chunks = 1, chunk_bytes = 1024, entities = 8, edges = 8 }
//!
//! let (mut world, mut schedule) = (STORE.take()?, ScheduleBuffer::<Rig, 256>::new());
//! schedule.install(&mut world, Propagation::<Pose>::new())?;
//! let arm = world.spawn(Pose { scale: 2.0, ..Pose::at(Vec2::new(10.0, 0.0)) }.bundle())?;
//! let hand = world.spawn(Pose::at(Vec2::new(3.0, 0.0)).bundle())?;
//! world.relate(hand, ChildOf, arm)?;
//!
//! schedule.run(&mut world, 0)?;
//! assert_eq!(world.get::<Global<Pose>>(hand)?.0.translation.x, 16.0);
//! # Ok::<(), ecs_nostd::Error>(())
//! ```

mod plane;
mod space;

use core::marker::PhantomData;

use ecs_nostd::component::Whole;
use ecs_nostd::{
    Changed, ChildOf, Component, Entity, Error, Has, IncludeDisabled, IncludePrefabs, Includes,
    Plugin, Query, Related, Schedule, ScheduleError, Schema, With, World, group,
};

use crate::math::Data;
use crate::phase;
use crate::template::Trait;
pub use plane::{Following, Transform2};
pub use space::Transform3;

// What `Data` asks for depends on the features, so no other crate could be sure to meet it.
mod sealed {
    use crate::math::Real;

    pub trait Sealed {}
    impl<R: Real> Sealed for super::Transform2<R> {}
    impl<R: Real> Sealed for super::Transform3<R> {}
}

/// A component that places an entity relative to its parent: [`Transform2`] or [`Transform3`]. It is
/// sealed.
pub trait Transform: sealed::Sealed + Component<Layout = Whole> + Data {
    /// The name of the system that propagates it.
    #[doc(hidden)]
    const SYSTEM: &'static str;

    /// Where `child` is, if this is where its parent is.
    fn then(&self, child: &Self) -> Self;

    /// The components of an entity with this transform.
    fn bundle(self) -> (Self, Global<Self>, Lineage<Self>) {
        (
            self,
            Global(self),
            Lineage {
                parent: None,
                is_stale: true,
                transform: PhantomData,
            },
        )
    }
}

/// Where an entity is in the world, as of the last propagation.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(clone, group = Globals<T>)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[cfg_attr(feature = "snapshot", derive(Serialize, Deserialize, crate::Reflect))]
#[cfg_attr(feature = "snapshot", serde(bound = ""))]
pub struct Global<T: Transform>(pub T);

/// The parent that an entity's [`Global`] was computed from. Edges have no versions, so this is how
/// a new parent is noticed.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(clone, group = Globals<T>)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[cfg_attr(feature = "snapshot", derive(Serialize, Deserialize, crate::Reflect))]
#[cfg_attr(feature = "snapshot", serde(bound = ""))]
pub struct Lineage<T: Transform> {
    parent: Option<Entity>,
    is_stale: bool,
    transform: PhantomData<T>,
}

group! {
    /// What propagation keeps beside the transform `T`.
    pub Globals<T: Transform>: Global<T>, Lineage<T>
}

opaque_format!([T: Transform] Globals<T>, "Globals");

/// The trait of what starts with this transform.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Transformed<T>(pub T);

impl<T: Transform> Trait for Transformed<T> {
    type Components = (T, Global<T>, Lineage<T>);
    type Shared = ();
    type Requires = ();

    fn build(&self) -> (Self::Components, ()) {
        (self.0.bundle(), ())
    }
}

/// The plugin that keeps each [`Global`] up to date. Its system is `propagate 2D` or
/// `propagate 3D`.
///
/// It looks up each entity's parent, and computes only those whose chunk of transforms or of
/// [`Globals`] has changed or whose parent is another, with all below them. The work is in proportion
/// to the number of entities, at any depth. An entity whose parent has no such transform is a root.
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Propagation<T>(PhantomData<T>);

impl<T> Propagation<T> {
    /// It has no settings.
    pub const fn new() -> Self {
        Self(PhantomData)
    }
}

type Placed<T> = (With<Global<T>>, With<Lineage<T>>, IncludeDisabled);
type Nodes<'w, 'a, T> = Query<'w, (Entity, &'a T, Related<ChildOf>), Placed<T>>;
type Computed<'w, 'a, T> = Query<'w, (Entity, &'a mut Global<T>), IncludeDisabled>;
type Lineages<'w, 'a, T> = Query<'w, &'a mut Lineage<T>, IncludeDisabled>;

/// Marks the entities whose transform, parent or `Global` has changed, and returns whether there are any.
fn mark_stale<T: Transform>(
    changed: &Query<Entity, (Changed<T>, Placed<T>)>,
    nodes: &Nodes<T>,
    lineages: &mut Lineages<T>,
    globals: &mut Computed<T>,
) -> Result<bool, Error> {
    // A system does not see its own writes, so other code has inserted or overwritten these.
    for mut chunk in globals
        .chunks()
        .filter(|chunk| chunk.changed::<Global<T>>())
    {
        for entity in chunk.columns().1.0.iter() {
            if let Ok(lineage) = lineages.get_mut(entity) {
                lineage.is_stale = true;
            }
        }
    }
    for mut chunk in lineages
        .chunks()
        .filter(|chunk| chunk.changed::<Lineage<T>>())
    {
        chunk
            .columns()
            .1
            .iter_mut()
            .for_each(|lineage| lineage.is_stale = true);
    }
    let mut is_any_stale = false;
    for (entity, _, links) in nodes {
        let parent = links.target().filter(|&parent| nodes.contains(parent));
        let lineage = lineages.get_mut(entity)?;
        lineage.is_stale |= lineage.parent != parent || changed.contains(entity);
        lineage.parent = parent;
        is_any_stale |= lineage.is_stale;
    }
    Ok(is_any_stale)
}

fn propagate<T: Transform>(
    changed: Query<Entity, (Changed<T>, Placed<T>)>,
    nodes: Nodes<T>,
    everything: Query<(Entity, Related<ChildOf>), (IncludeDisabled, IncludePrefabs)>,
    mut lineages: Lineages<T>,
    mut globals: Computed<T>,
) -> Result<(), Error> {
    if !mark_stale(&changed, &nodes, &mut lineages, &mut globals)? {
        return Ok(());
    }
    // One walk from the very top of each hierarchy meets each entity once, after its parent.
    for (top, links) in everything
        .iter()
        .filter(|(_, links)| links.target().is_none())
    {
        for entity in core::iter::once(top).chain(links.descendants()) {
            let Ok((_, local, _)) = nodes.lookup().get(entity) else {
                continue;
            };
            let Lineage {
                parent, is_stale, ..
            } = *lineages.get_mut(entity)?;
            let global = match parent {
                Some(parent) if is_stale || lineages.get_mut(parent)?.is_stale => {
                    lineages.get_mut(entity)?.is_stale = true;
                    globals.get_mut(parent)?.1.0.then(local)
                }
                None if is_stale => *local,
                _ => continue,
            };
            globals.get_mut(entity)?.1.0 = global;
        }
    }
    lineages.for_each(|lineage| lineage.is_stale = false);
    Ok(())
}

impl<T: Transform, S, E: From<Error> + 'static> Plugin<S, E> for Propagation<T>
where
    S: Schema + Has<T> + Includes<Globals<T>> + Has<ChildOf>,
{
    fn install(self, _: &mut World<S>, schedule: &mut Schedule<S, E>) -> Result<(), ScheduleError> {
        schedule
            .add(T::SYSTEM, propagate::<T>)?
            .in_phase(&phase::PROPAGATE);
        Ok(())
    }
}
