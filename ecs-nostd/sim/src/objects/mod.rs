//! Smart objects: things with slots that agents find, claim, occupy and release.
//!
//! The schema lists `Position`, [`Slot`], [`Claim`] and `Signals<Cue>`, and `ChildOf` for
//! [`add_slot`]. A slot is an entity and a claim is an edge, so despawning either side frees the
//! other, and no system has to run.
//!
//! [`find`] tests every slot. Where there are many, list `Resource<SlotGrid<N, SLOTS>>`, install [`Slots`],
//! and ask [`SlotGrid::find`].
//!
//! A copy of a user has no slot, but it has the edge: [`release`] the copy, or it inherits the slot
//! when its original is despawned.
//!
//! ```
//! use ecs_nostd::{ChildOf, Signals, schema, storage};
//! use ecs_sim::math::{Vec2, fix};
//! use ecs_sim::movement::Position;
//! use ecs_sim::objects::{self, Claim, Request, Slot};
//! use ecs_sim::{Cue, TagFilter, Tags};
//!
//! const SEAT: Tags = Tags(1);
//!
//! schema! { Park: Position<f32>, Slot, Claim, ChildOf, Signals<Cue>[8] }
//! storage! { static STORE: Park, chunks = 2, chunk_bytes = 512, entities = 8, edges = 8 }
//!
//! let mut world = STORE.take()?;
//! let (bench, walker) = (world.spawn(())?, world.spawn(())?);
//! objects::add_slot(&mut world, bench, SEAT, Position { x: 3.0_f32, y: 4.0 })?;
//!
//! let rest = Request::new(TagFilter::all(SEAT), fix(10.0));
//! let seat = objects::find::<_, f32>(&world, Vec2::ZERO, &rest).unwrap();
//! objects::claim(&mut world, walker, seat, rest.priority)?;
//! objects::occupy(&mut world, walker)?;
//! assert_eq!(objects::find::<_, f32>(&world, Vec2::ZERO, &rest), None);
//!
//! world.despawn(walker)?;
//! assert_eq!(objects::user_of(&world, seat), None);
//! # Ok::<(), ecs_sim::Error>(())
//! ```

mod grid;

use ecs_nostd::{
    ChildOf, Component, Entity, Has, Links, Observing, Related, Relation, Schema, Signals, World,
};

use crate::math::{Fix, Number, Real, Vector};
use crate::movement::Position;
use crate::{Cue, Error, TagFilter, Tags};
pub use grid::{Finder, SlotGrid, Slots};

/// Makes an entity with a `Position` a place for one user. While it is disabled, it is not found.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[component(enableable)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[cfg_attr(feature = "snapshot", derive(Serialize, Deserialize, crate::Reflect))]
pub struct Slot {
    /// What can be done there.
    pub tags: Tags,
}

/// The edge from a user to its slot. Each has at most one.
#[derive(Relation, Clone, Copy, Debug, PartialEq, Eq)]
#[relation(exclusive)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[cfg_attr(feature = "snapshot", derive(Serialize, Deserialize, crate::Reflect))]
pub struct Claim {
    priority: u8,
    is_occupied: bool,
}

impl Claim {
    /// What it was claimed with.
    pub const fn priority(&self) -> u8 {
        self.priority
    }

    /// Whether the user has begun to use it.
    pub const fn is_occupied(&self) -> bool {
        self.is_occupied
    }

    const fn yields_to(&self, priority: u8) -> bool {
        !self.is_occupied && self.priority < priority
    }
}

/// What an agent looks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Request {
    /// The tags of the slot.
    pub filter: TagFilter,
    /// How far it may be.
    pub radius: Fix,
    /// A slot that is claimed with less, and not yet occupied, counts as free.
    pub priority: u8,
}

impl Request {
    /// For a slot within `radius` that passes `filter`, with a priority of 0.
    pub const fn new(filter: TagFilter, radius: Fix) -> Self {
        Self {
            filter,
            radius,
            priority: 0,
        }
    }

    /// The same with this priority.
    pub const fn with_priority(mut self, priority: u8) -> Self {
        self.priority = priority;
        self
    }

    /// Whether a slot with these claims will do, wherever it is.
    fn admits(&self, slot: &Slot, claims: Links<'_, Claim>) -> bool {
        let first = claims.incoming().next();
        self.filter.passes(slot.tags)
            && first.is_none_or(|(_, claim)| claim.yields_to(self.priority))
    }
}

/// Spawns a slot that goes when `object` does.
///
/// # Errors
///
/// What the world has refused. Nothing is left then.
pub fn add_slot<S, N: Number>(
    world: &mut World<S>,
    object: Entity,
    tags: Tags,
    position: Position<N>,
) -> Result<Entity, Error>
where
    S: Schema + Has<Slot> + Has<Position<N>> + Has<ChildOf>,
{
    let slot = world.spawn((Slot { tags }, position))?;
    if let Err(error) = world.relate(slot, ChildOf, object) {
        world.despawn(slot)?;
        return Err(error.into());
    }
    Ok(slot)
}

/// Visits each slot around `centre` that could be claimed, with the square of its distance. It tests
/// every slot.
pub fn find_all<S, N: Number>(
    world: &World<S>,
    centre: Vector<N>,
    request: &Request,
    mut visit: impl FnMut(Entity, <N::Real as Real>::Product),
) where
    S: Schema + Has<Slot> + Has<Position<N>> + Has<Claim>,
{
    let limit = <N::Real>::from(request.radius.max(Fix::ZERO)).squared();
    world
        .view::<(Entity, &Slot, &Position<N>, Related<Claim>)>()
        .for_each(|(entity, slot, position, claims)| {
            let square = (position.vector() - centre).squared();
            if square <= limit && request.admits(slot, claims) {
                visit(entity, square);
            }
        });
}

/// The nearest slot around `centre` that could be claimed. It tests every slot, which
/// [`SlotGrid::find`] does not.
pub fn find<S, N: Number>(world: &World<S>, centre: Vector<N>, request: &Request) -> Option<Entity>
where
    S: Schema + Has<Slot> + Has<Position<N>> + Has<Claim>,
{
    let mut nearest = None;
    find_all::<S, N>(world, centre, request, |slot, square| {
        nearest = nearest
            .filter(|&(_, least)| least <= square)
            .or(Some((slot, square)));
    });
    nearest.map(|(slot, _)| slot)
}

/// Who has a slot, and how.
pub fn user_of<S: Schema + Has<Claim>>(world: &World<S>, slot: Entity) -> Option<(Entity, Claim)> {
    // A copy of a user has its edges, but only the first of a slot counts.
    let (user, claim) = world.links::<Claim>(slot).ok()?.incoming().next()?;
    Some((user, *claim))
}

/// Which slot a user has, and how.
pub fn slot_of<S: Schema + Has<Claim>>(world: &World<S>, user: Entity) -> Option<(Entity, Claim)> {
    let slot = world.links::<Claim>(user).ok()?.target()?;
    let (first, claim) = user_of(world, slot)?;
    (first == user).then_some((slot, claim))
}

/// Reserves `slot` for `user`, who gives up any other. One who has claimed it with a lower priority
/// loses it, and is sent [`Cue::SLOT_LOST`].
///
/// # Errors
///
/// [`Error::Taken`], or what the world has refused. Nothing has changed then.
pub fn claim<S>(world: &mut World<S>, user: Entity, slot: Entity, priority: u8) -> Result<(), Error>
where
    S: Schema + Has<Slot> + Has<Claim> + Has<Signals<Cue>>,
{
    world.get::<Slot>(slot)?;
    world.links::<Claim>(user)?;
    let mut is_occupied = false;
    match user_of(world, slot) {
        Some((own, claim)) if own == user => is_occupied = claim.is_occupied,
        // Its edge makes the room for the new one.
        Some((loser, claim)) if claim.yields_to(priority) => {
            release(world, loser);
            world.signal_writer().send(loser, Cue::SLOT_LOST)?;
        }
        Some(_) => return Err(Error::Taken(slot)),
        None => {}
    }
    // Copies of the user would inherit its old slot. Its edge makes the room here, too.
    if slot_of(world, user).is_some_and(|(old, _)| old != slot) {
        release(world, user);
    }
    Ok(world.relate(
        user,
        Claim {
            priority,
            is_occupied,
        },
        slot,
    )?)
}

/// Begins to use the slot that `user` has claimed, after which nobody can take it. Returns the slot.
///
/// # Errors
///
/// [`Error::NoClaim`].
pub fn occupy<S: Schema + Has<Claim>>(world: &mut World<S>, user: Entity) -> Result<Entity, Error> {
    let (slot, claim) = slot_of(world, user).ok_or(Error::NoClaim(user))?;
    world.relate(
        user,
        Claim {
            is_occupied: true,
            ..claim
        },
        slot,
    )?;
    Ok(slot)
}

/// Frees the slot that `user` has claimed or occupies, and returns it.
pub fn release<S: Schema + Has<Claim>>(world: &mut World<S>, user: Entity) -> Option<Entity> {
    let slot = world.links::<Claim>(user).ok()?.target()?;
    if user_of(world, slot)?.0 != user {
        // It is a copy, and has only the edge.
        world.unrelate::<Claim>(user, slot).ok()?;
        return None;
    }
    while let Some((source, _)) = user_of(world, slot) {
        world.unrelate::<Claim>(source, slot).ok()?;
    }
    Some(slot)
}

/// An observer that sends [`Cue::SLOT_LOST`] to the user of a slot that goes:
/// `world.observe::<Slot>(On::Remove, objects::signal_user)`. Without it, a tree finds out when it
/// next runs.
pub fn signal_user<S: Schema + Has<Claim> + Has<Signals<Cue>>>(
    world: &mut Observing<'_, S>,
    slot: Entity,
) {
    if let Some((user, _)) = user_of(world, slot) {
        // Only a pending handle is refused.
        _ = world.signal_writer().send(user, Cue::SLOT_LOST);
    }
}
