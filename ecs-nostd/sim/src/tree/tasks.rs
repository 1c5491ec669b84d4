//! Ready tasks. Each asks of the schema only what its own module does.

use core::marker::PhantomData;

use ecs_nostd::{Entity, Has, Includes, Resource, Schema, Signals, World};

use super::{Context, Status, Task};
use crate::lanes::{Place, Traveller, Trip};
use crate::math::{Fix, Number, Point, Real};
use crate::movement::{Gaze, Heading, Mobility, Motion, Position, Steering};
use crate::objects::{self, Claim, Finder, Request, Slot, SlotGrid};
use crate::{Clock, Cue, Error, TagFilter};

/// Succeeds after so many ticks of the `Clock`, fewer than 2³¹.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Wait(pub u32);

impl<S: Schema> Task<S> for Wait {
    fn tick(&self, context: &mut Context<'_, S>) -> Result<Status, Error> {
        if context.elapsed() >= self.0 {
            return Ok(Status::Succeeded);
        }
        context.wake_after(self.0 - context.elapsed());
        Ok(Status::Running)
    }
}

/// Picks something for an entity as a state is entered. It may change the world, such as to draw a
/// random number.
pub type Pick<S, T> = fn(&mut World<S>, Entity) -> Option<T>;

/// Takes a `Traveller` to a place. It fails if there is none, or no route to it. If its state is
/// left before that, the agent stands.
pub struct FollowPath<S: Schema, N>(Pick<S, Place>, TagFilter, PhantomData<N>);

opaque_format!([S: Schema, N] FollowPath<S, N>, "FollowPath");

impl<S: Schema, N> FollowPath<S, N> {
    /// To the place that `goal` picks, by lanes that pass `filter`.
    pub const fn new(goal: Pick<S, Place>, filter: TagFilter) -> Self {
        Self(goal, filter, PhantomData)
    }
}

impl<S: Schema + Has<Traveller> + Includes<Motion<N>>, N: Number> Task<S> for FollowPath<S, N> {
    fn enter(&self, context: &mut Context<'_, S>) -> Result<Status, Error> {
        let Some(goal) = self.0(context.world, context.entity) else {
            return Ok(Status::Failed);
        };
        context
            .world
            .get_mut::<Traveller>(context.entity)?
            .go_to(goal, self.1);
        Ok(Status::Running)
    }

    fn tick(&self, context: &mut Context<'_, S>) -> Result<Status, Error> {
        Ok(
            match context.world.get::<Traveller>(context.entity)?.trip() {
                Trip::Planning | Trip::Moving => Status::Running,
                Trip::Arrived => Status::Succeeded,
                Trip::Idle | Trip::NoRoute => Status::Failed,
            },
        )
    }

    fn exit(&self, context: &mut Context<'_, S>) -> Result<(), Error> {
        let traveller = context.world.get_mut::<Traveller>(context.entity)?;
        if matches!(traveller.trip(), Trip::Planning | Trip::Moving) {
            traveller.stop();
            *context.world.get_mut::<Steering<N>>(context.entity)? = Steering::Stand;
        }
        Ok(())
    }
}

/// Steers straight to a point, and succeeds near it. The agent goes on holding that point until its
/// `Steering` is set again.
pub struct GoTo<S: Schema, N>(Pick<S, Point>, Fix, PhantomData<N>);

opaque_format!([S: Schema, N] GoTo<S, N>, "GoTo");

impl<S: Schema, N> GoTo<S, N> {
    /// To within `tolerance` of the point that `target` picks. It fails if there is none.
    pub const fn new(target: Pick<S, Point>, tolerance: Fix) -> Self {
        Self(target, tolerance, PhantomData)
    }
}

impl<S: Schema + Has<Position<N>> + Has<Claim>, N: Number> GoTo<S, N> {
    /// To the slot that the entity has claimed.
    pub const fn slot(tolerance: Fix) -> Self {
        Self::new(
            |world, entity| {
                let (slot, _) = objects::slot_of(world, entity)?;
                Some(
                    world
                        .get::<Position<N>>(slot)
                        .ok()?
                        .vector()
                        .map(Real::to_fix),
                )
            },
            tolerance,
        )
    }
}

impl<S, N: Number> Task<S> for GoTo<S, N>
where
    S: Schema + Has<Position<N>> + Includes<Motion<N>> + Has<Resource<Clock>>,
{
    fn enter(&self, context: &mut Context<'_, S>) -> Result<Status, Error> {
        let Some(target) = self.0(context.world, context.entity) else {
            return Ok(Status::Failed);
        };
        *context.world.get_mut::<Steering<N>>(context.entity)? =
            Steering::Arrive(target.map(N::from_fix));
        self.tick(context)
    }

    fn tick(&self, context: &mut Context<'_, S>) -> Result<Status, Error> {
        let (world, entity) = (&*context.world, context.entity);
        let Steering::Arrive(target) = *world.get::<Steering<N>>(entity)? else {
            return Ok(Status::Failed);
        };
        let way = (target.map(N::real) - world.get::<Position<N>>(entity)?.vector()).length()
            - self.1.into();
        if way <= Real::ZERO {
            return Ok(Status::Succeeded);
        }
        // It looks again when it could first be there.
        let seconds = (way / world.get::<Mobility<N>>(entity)?.max_speed.real())
            .at_most(Real::ONE)
            .to_fix();
        let ticks = u64::from(seconds.to_bits().unsigned_abs())
            * u64::from(world.resource::<Clock>()?.ticks_per_second());
        context.wake_after((ticks >> Fix::FRACTION_BITS) as u32);
        Ok(Status::Running)
    }
}

/// Turns an agent towards something while its state is active. It fails if there is nothing to look
/// at, and never succeeds.
pub struct LookAt<S: Schema, N>(Pick<S, Gaze>, PhantomData<N>);

opaque_format!([S: Schema, N] LookAt<S, N>, "LookAt");

impl<S: Schema, N> LookAt<S, N> {
    /// At what `gaze` picks.
    pub const fn new(gaze: Pick<S, Gaze>) -> Self {
        Self(gaze, PhantomData)
    }
}

impl<S: Schema + Has<Heading<N>>, N: Number> Task<S> for LookAt<S, N> {
    fn enter(&self, context: &mut Context<'_, S>) -> Result<Status, Error> {
        let Some(gaze) = self.0(context.world, context.entity) else {
            return Ok(Status::Failed);
        };
        context.world.get_mut::<Heading<N>>(context.entity)?.gaze = gaze;
        Ok(Status::Running)
    }

    fn exit(&self, context: &mut Context<'_, S>) -> Result<(), Error> {
        context.world.get_mut::<Heading<N>>(context.entity)?.gaze = Gaze::Ahead;
        Ok(())
    }
}

fn while_claimed<S: Schema + Has<Claim>>(context: &Context<'_, S>) -> Status {
    objects::slot_of(context.world, context.entity).map_or(Status::Failed, |_| Status::Running)
}

/// Claims the nearest slot, and holds it while its state is active. It fails if there is none or that
/// is lost, and never succeeds: the states below go there and [use it](UseObject).
#[derive(Clone, Copy)]
pub struct ClaimObject<N, F = ()>(Request, PhantomData<fn() -> (N, F)>);

opaque_format!([N, F] ClaimObject<N, F>, "ClaimObject");

impl<N> ClaimObject<N> {
    /// Of those around the entity that meet `request`.
    pub const fn new(request: Request) -> Self {
        Self(request, PhantomData)
    }

    /// The same, but it asks the world's [`SlotGrid`], and does not test every slot.
    pub const fn by_grid<const SLOTS: usize>(self) -> ClaimObject<N, SlotGrid<N, SLOTS>>
    where
        N: Number,
    {
        ClaimObject(self.0, PhantomData)
    }
}

impl<S, N: Number, F: Finder<S, N>> Task<S> for ClaimObject<N, F>
where
    S: Schema + Has<Position<N>> + Has<Slot> + Has<Claim> + Has<Signals<Cue>>,
{
    fn enter(&self, context: &mut Context<'_, S>) -> Result<Status, Error> {
        let centre = context.world.get::<Position<N>>(context.entity)?.vector();
        // One that it has from before would count as taken.
        objects::release(context.world, context.entity);
        let Some(slot) = F::nearest(context.world, centre, &self.0)? else {
            return Ok(Status::Failed);
        };
        objects::claim(context.world, context.entity, slot, self.0.priority)?;
        Ok(Status::Running)
    }

    fn tick(&self, context: &mut Context<'_, S>) -> Result<Status, Error> {
        Ok(while_claimed(context))
    }

    fn exit(&self, context: &mut Context<'_, S>) -> Result<(), Error> {
        objects::release(context.world, context.entity);
        Ok(())
    }
}

/// Occupies the slot that the entity has claimed, and succeeds after so many ticks of the `Clock`.
/// It fails without one. The slot stays occupied until it is released.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct UseObject(pub u32);

impl<S: Schema + Has<Claim>> Task<S> for UseObject {
    fn tick(&self, context: &mut Context<'_, S>) -> Result<Status, Error> {
        if while_claimed(context) == Status::Failed {
            return Ok(Status::Failed);
        }
        objects::occupy(context.world, context.entity)?;
        Wait(self.0).tick(context)
    }
}
