//! The buffer of what is drawn in one batch.

use core::marker::PhantomData;

use ecs_nostd::query::InSchema;
use ecs_nostd::{
    Error, Has, Plugin, Query, ReadOnly, ResMut, Resource, Schedule, ScheduleError, Schema, World,
};
use heapless::Vec;

use super::{Form, Representation};
use crate::detail::{Level, Lod};
use crate::math::Number;
use crate::phase;

/// The resource with a row for each entity that is an instance in this frame, up to `COUNT`.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Instances<T, const COUNT: usize> {
    rows: Vec<T, COUNT>,
    left_out: usize,
}

impl<T, const COUNT: usize> Instances<T, COUNT> {
    /// The rows, in visiting order.
    pub fn as_slice(&self) -> &[T] {
        &self.rows
    }

    /// How many more there would be with room for them.
    pub const fn left_out(&self) -> usize {
        self.left_out
    }
}

/// The plugin that fills [`Instances`] in each frame, from the data `D` of each entity.
pub struct Instancing<N, D: ReadOnly, T, const COUNT: usize> {
    name: &'static str,
    row: fn(D::Item<'_>, Level) -> T,
    number: PhantomData<N>,
}

opaque_format!([N, D: ReadOnly, T, const COUNT: usize] Instancing<N, D, T, COUNT>, "Instancing");

impl<N, D: ReadOnly, T, const COUNT: usize> Instancing<N, D, T, COUNT> {
    /// With a system of this name, which calls `row` for each instance.
    pub const fn new(name: &'static str, row: fn(D::Item<'_>, Level) -> T) -> Self {
        Self {
            name,
            row,
            number: PhantomData,
        }
    }
}

impl<N: Number, D, T: 'static, S, E: From<Error> + 'static, const COUNT: usize> Plugin<S, E>
    for Instancing<N, D, T, COUNT>
where
    D: ReadOnly + InSchema<S> + 'static,
    S: Schema + Has<Lod<N>> + Has<Representation> + Has<Resource<Instances<T, COUNT>>>,
{
    fn install(
        self,
        world: &mut World<S>,
        schedule: &mut Schedule<S, E>,
    ) -> Result<(), ScheduleError> {
        let row = self.row;
        let fill = move |mut entities: Query<(&Lod<N>, &Representation, D)>,
                         mut instances: ResMut<Instances<T, COUNT>>| {
            let Instances { rows, left_out } = &mut *instances;
            rows.clear();
            *left_out = 0;
            for (lod, own, data) in &mut entities {
                if own.form(lod.level) == Form::Instance && rows.push(row(data, lod.level)).is_err()
                {
                    *left_out += 1;
                }
            }
        };
        schedule.add_local(self.name, fill)?.in_phase(&phase::WRITE);
        world.insert_resource(Instances::<T, COUNT> {
            rows: Vec::new(),
            left_out: 0,
        });
        Ok(())
    }
}
