//! Pools of scarce objects.

use core::marker::PhantomData;

use ecs_nostd::{
    Entity, Error, Has, Plugin, Query, ResMut, Resource, Schedule, ScheduleError, Schema, World,
};

use super::{Form, Objects, Representation};
use crate::detail::Lod;
use crate::math::Number;
use crate::phase;

/// A scarce object, such as a hardware sprite, a PWM channel or a widget.
pub trait Actor: 'static {
    /// It now stands for `entity`.
    fn take(&mut self, entity: Entity) {
        _ = entity;
    }

    /// It no longer does: the time to hide it, or to switch it off.
    fn release(&mut self) {}
}

/// The resource with a pool of actors, and the entity that each stands for.
#[derive(Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Actors<A, const COUNT: usize> {
    actors: [A; COUNT],
    owners: [Option<Entity>; COUNT],
}

impl<A, const COUNT: usize> Actors<A, COUNT> {
    /// Each actor, with its entity if it has one.
    pub fn iter(&self) -> impl Iterator<Item = (Option<Entity>, &A)> {
        self.owners.iter().copied().zip(&self.actors)
    }

    /// The same, to change.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = (Option<Entity>, &mut A)> {
        self.owners.iter().copied().zip(&mut self.actors)
    }

    /// How many are taken.
    pub fn taken(&self) -> usize {
        self.owners.iter().flatten().count()
    }
}

impl<A: 'static, const COUNT: usize> Objects for Actors<A, COUNT> {
    type Object = A;

    fn linked(&mut self) -> impl Iterator<Item = (Entity, &mut A)> {
        self.iter_mut()
            .filter_map(|(owner, actor)| Some((owner?, actor)))
    }
}

/// The plugin that lends the actors of one pool to the entities whose level asks for one.
///
/// An actor returns in the frame in which its entity changes level, is disabled or is despawned. To
/// have the nearest get them, give the level a maximum count of `COUNT`.
pub struct Casting<N, A, const COUNT: usize> {
    name: &'static str,
    pool: u8,
    actors: [A; COUNT],
    number: PhantomData<N>,
}

opaque_format!([N, A, const COUNT: usize] Casting<N, A, COUNT>, "Casting");

impl<N, A, const COUNT: usize> Casting<N, A, COUNT> {
    /// The pool of `Form::Actor(pool)`, with a system of this name.
    pub const fn new(name: &'static str, pool: u8, actors: [A; COUNT]) -> Self {
        const {
            assert!(
                COUNT <= u16::MAX as usize,
                "a pool has at most 65,535 actors"
            )
        };
        Self {
            name,
            pool,
            actors,
            number: PhantomData,
        }
    }
}

type Cast<'a, N> = (Entity, &'a Lod<N>, &'a mut Representation);

impl<A: Actor, const COUNT: usize> Actors<A, COUNT> {
    fn cast<N: Number>(&mut self, pool: u8, mut entities: Query<Cast<N>>) {
        let wants =
            |lod: &Lod<N>, own: &Representation| own.forms[lod.level as usize] == Form::Actor(pool);
        for (index, (owner, actor)) in self.owners.iter_mut().zip(&mut self.actors).enumerate() {
            let mut keeps = |entity| {
                entities.get_mut(entity).is_ok_and(|(_, lod, own)| {
                    wants(&lod, own) && own.index_in(pool) == Some(index)
                })
            };
            if owner.take_if(|entity| !keeps(*entity)).is_some() {
                actor.release();
            }
        }

        let mut is_any_without = false;
        entities.for_each(|(entity, lod, own)| {
            if let Some(index) = own.index_in(pool) {
                match (self.owners.get_mut(index), self.actors.get_mut(index)) {
                    (Some(Some(owner)), _) if *owner == entity => return,
                    // After a snapshot is loaded, each gets the one that it had.
                    (Some(owner @ None), Some(actor)) if wants(&lod, own) => {
                        *owner = Some(entity);
                        return actor.take(entity);
                    }
                    _ => own.held = None.into(),
                }
            }
            is_any_without |= wants(&lod, own);
        });
        if !is_any_without {
            return;
        }

        let all = (0..u16::MAX).zip(self.owners.iter_mut().zip(&mut self.actors));
        let mut free = all.filter(|(_, (owner, _))| owner.is_none());
        entities.for_each(|(entity, lod, own)| {
            if wants(&lod, own)
                && own.index_in(pool).is_none()
                && let Some((index, (owner, actor))) = free.next()
            {
                (*owner, own.held) = (Some(entity), Some((pool, index)).into());
                actor.take(entity);
            }
        });
    }
}

impl<N: Number, A: Actor, S, E: From<Error> + 'static, const COUNT: usize> Plugin<S, E>
    for Casting<N, A, COUNT>
where
    S: Schema + Has<Lod<N>> + Has<Representation> + Has<Resource<Actors<A, COUNT>>>,
{
    fn install(
        self,
        world: &mut World<S>,
        schedule: &mut Schedule<S, E>,
    ) -> Result<(), ScheduleError> {
        let pool = self.pool;
        let cast = move |entities: Query<Cast<N>>, mut actors: ResMut<Actors<A, COUNT>>| {
            actors.cast(pool, entities)
        };
        schedule
            .add_local(self.name, cast)?
            .in_phase(&phase::SETTLE);
        world.insert_resource(Actors {
            actors: self.actors,
            owners: [None; COUNT],
        });
        Ok(())
    }
}
