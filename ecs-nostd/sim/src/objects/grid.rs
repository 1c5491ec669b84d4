//! Finding slots among many.

use core::marker::PhantomData;

use ecs_nostd::{
    Changed, Entity, Has, OrderChanged, Plugin, Query, Related, ResMut, Resource, Schedule,
    ScheduleError, Schema, With, World,
};

use super::{Claim, Request, Slot, find};
use crate::math::{Fix, Number, Vector};
use crate::movement::Position;
use crate::spatial::Grid;
use crate::{Failure, phase};

/// The resource with a grid of up to `SLOTS` slots, which [`Slots`] keeps.
#[derive(Clone)]
pub struct SlotGrid<N: Number, const SLOTS: usize> {
    grid: Grid<(Entity, Vector<N>), SLOTS>,
    cell: Fix,
    /// Whether every slot has found room in it.
    is_whole: bool,
}

opaque_format!([N: Number, const SLOTS: usize] SlotGrid<N, SLOTS>, "SlotGrid");

impl<N: Number, const SLOTS: usize> SlotGrid<N, SLOTS> {
    /// The same as [`find`], but it tests only the slots around `centre`.
    ///
    /// It knows the slots where they were at the start of the frame, and their claims as they are now.
    /// While the grid is yet to be filled or is too small, it tests every slot.
    pub fn find<S>(&self, world: &World<S>, centre: Vector<N>, request: &Request) -> Option<Entity>
    where
        S: Schema + Has<Slot> + Has<Position<N>> + Has<Claim>,
    {
        if !self.is_whole {
            return find::<S, N>(world, centre, request);
        }
        let slots = world.view_filtered::<(&Slot, Related<Claim>), With<Position<N>>>();
        let radius = request.radius.max(Fix::ZERO).into();
        let nearest = self.grid.nearest::<1>(centre, radius, |&(entity, _)| {
            slots
                .get(entity)
                .is_ok_and(|(slot, claims)| request.admits(slot, claims))
        });
        nearest.first().map(|(item, _)| item.0)
    }
}

/// The plugin that keeps a [`SlotGrid`]. Its system is `slots`, which fills the grid anew in a frame in
/// which a slot has come, moved or been enabled, and reports slots beyond `SLOTS`.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Slots<N, const SLOTS: usize>(Fix, PhantomData<N>);

impl<N, const SLOTS: usize> Slots<N, SLOTS> {
    /// The slots are indexed in cells of this size, which is best about as far as a free one usually is.
    pub const fn new(cell: Fix) -> Self {
        Self(cell, PhantomData)
    }
}

type Touched<N> = (
    With<Slot>,
    Changed<Slot>,
    Changed<Position<N>>,
    OrderChanged,
);

fn index<N: Number, const SLOTS: usize>(
    touched: Query<Entity, Touched<N>>,
    slots: Query<(Entity, &Position<N>), With<Slot>>,
    mut index: ResMut<SlotGrid<N, SLOTS>>,
) -> Result<(), crate::Error> {
    if index.is_whole && touched.is_empty() {
        return Ok(());
    }
    let SlotGrid { grid, cell, .. } = &mut *index;
    grid.clear();
    let result = grid.gather_points(
        slots
            .iter()
            .map(|(slot, position)| (slot, position.vector())),
    );
    grid.index_points((*cell).into());
    index.is_whole = result.is_ok();
    result
}

impl<N: Number, S, E: Failure, const SLOTS: usize> Plugin<S, E> for Slots<N, SLOTS>
where
    S: Schema + Has<Slot> + Has<Position<N>> + Has<Resource<SlotGrid<N, SLOTS>>>,
{
    fn install(
        self,
        world: &mut World<S>,
        schedule: &mut Schedule<S, E>,
    ) -> Result<(), ScheduleError> {
        schedule
            .add("slots", index::<N, SLOTS>)?
            .in_phase(&phase::SENSE);
        world.insert_resource(SlotGrid::<N, SLOTS> {
            grid: Grid::new(self.0.into()),
            cell: self.0,
            is_whole: false,
        });
        Ok(())
    }
}

mod sealed {
    pub trait Sealed {}
    impl Sealed for () {}
    impl<N: super::Number, const SLOTS: usize> Sealed for super::SlotGrid<N, SLOTS> {}
}

/// How a task finds a slot: among all for `()`, or by a [`SlotGrid`]. It is sealed.
pub trait Finder<S: Schema, N: Number>: sealed::Sealed {
    #[doc(hidden)]
    fn nearest(
        world: &World<S>,
        centre: Vector<N>,
        request: &Request,
    ) -> Result<Option<Entity>, crate::Error>;
}

impl<S: Schema + Has<Slot> + Has<Position<N>> + Has<Claim>, N: Number> Finder<S, N> for () {
    fn nearest(
        world: &World<S>,
        centre: Vector<N>,
        request: &Request,
    ) -> Result<Option<Entity>, crate::Error> {
        Ok(find::<S, N>(world, centre, request))
    }
}

impl<S, N: Number, const SLOTS: usize> Finder<S, N> for SlotGrid<N, SLOTS>
where
    S: Schema + Has<Slot> + Has<Position<N>> + Has<Claim> + Has<Resource<Self>>,
{
    fn nearest(
        world: &World<S>,
        centre: Vector<N>,
        request: &Request,
    ) -> Result<Option<Entity>, crate::Error> {
        Ok(world.resource::<Self>()?.find(world, centre, request))
    }
}
