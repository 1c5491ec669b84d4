//! The steps that use resources.

use core::any::type_name;

use ecs_nostd::{Entity, Error, Has, Resource};

use crate::Town;
use crate::coverage::Case;
use crate::members::{Heat, Owned, Part, Zone, stored};
use crate::model::selection::Question;
use crate::queries::terms::Described;
use crate::steps::Step;
use crate::steps::visits::check_query;

impl<const N: usize> Step<'_, Town, N> {
    pub fn resource(&mut self) {
        if self.dice.flip() {
            self.use_resource::<Owned>(0);
        } else {
            self.use_resource::<Zone>(1);
        }
    }

    fn use_resource<T: Part + 'static>(&mut self, index: usize)
    where
        Town: Has<Resource<T>>,
    {
        let (old, stock) = (self.model.resources[index], self.stock);
        let (new, missing) = (
            stored(T::KIND, stock.byte),
            Error::MissingResource(type_name::<T>()),
        );
        let swap = |value: &mut T| core::mem::replace(value, T::new(stock)).byte();
        let (case, actual, held) = match self.dice.below(4) {
            0 => {
                let old = self.world.insert_resource(T::new(stock));
                let old = old.map(|value| value.byte());
                assert_eq!(old, self.model.resources[index].replace(new));
                return self.coverage.note(Case::InsertResource, true);
            }
            1 => {
                let actual = self.world.remove_resource::<T>();
                (Case::RemoveResource, actual.map(|value| value.byte()), None)
            }
            2 => {
                let actual = self.world.resource_mut().map(swap);
                (Case::WriteResource, actual, old.and(Some(new)))
            }
            _ => {
                let both = self
                    .world
                    .resource_and_query::<T, (Entity, &mut Heat), ()>();
                let actual = both.map(|(value, mut query)| {
                    let question = Question::new(<&mut Heat>::TERM, <()>::TERM);
                    check_query(&mut query, self.model, &question, stock, self.dice);
                    swap(value)
                });
                (Case::ResourceAndQuery, actual, old.and(Some(new)))
            }
        };
        self.model.resources[index] = held;
        self.coverage
            .agree((case, true), actual, old.ok_or(missing));
    }
}
