//! The steps that give a query a buffer, which is often too short.

use core::array::from_fn;

use ecs_nostd::{Entity, IncludePrefabs};
use heapless::Vec;

use crate::Town;
use crate::coverage::Case;
use crate::members::{Heat, Owned, Part, Pin, Stock};
use crate::model::selection::Question;
use crate::queries::terms::{Described, Term};
use crate::steps::Step;

type Filter = IncludePrefabs;

impl<const N: usize> Step<'_, Town, N> {
    pub fn buffer(&mut self) {
        match self.dice.below(6) {
            0 => self.copy_entities(),
            1 => self.copy_values(),
            2 => self.write_values(),
            3 => self.gather(),
            4 => self.scatter(),
            _ => self.for_each_sorted(),
        }
    }

    fn selected(&self, data: Term) -> Vec<u8, N> {
        self.model.select(&Question::new(data, Filter::TERM))
    }

    /// Another stock for each place of a buffer.
    fn stock_at(&self, place: usize) -> Stock {
        let byte = self.stock.byte.wrapping_add(place as u8);
        Stock { byte, ..self.stock }
    }

    fn copy_entities(&mut self) {
        let slots = self.selected(<&mut Heat>::TERM);
        let (len, fits) = self.pick_len(slots.len(), N);
        let buffer = &mut [Entity::PLACEHOLDER; N][..len];
        let query = self.world.query_filtered::<&mut Heat, Filter>();
        let actual = query.copy_entities(buffer).map(<[_]>::len);
        let case = (Case::CopyEntities, !slots.is_empty());
        self.coverage
            .agree(case, actual, fits.map(|()| slots.len()));
        for (place, &entity) in buffer.iter().enumerate() {
            let slot = slots.get(place).filter(|_| fits.is_ok());
            let expected = slot.map(|&slot| self.model.entity(slot));
            assert_eq!(entity, expected.unwrap_or(Entity::PLACEHOLDER));
        }
    }

    fn copy_values(&mut self) {
        let slots = self.selected(<&Owned>::TERM);
        let (len, fits) = self.pick_len(slots.len(), N);
        let buffer = &mut from_fn::<_, N, _>(|_| Owned::new(self.stock))[..len];
        let query = self.world.view_filtered::<&Owned, Filter>();
        let actual = query.copy_values(buffer).map(|values| values.len());
        let case = (Case::CopyValues, !slots.is_empty());
        self.coverage
            .agree(case, actual, fits.map(|()| slots.len()));
        for (place, value) in buffer.iter().enumerate() {
            let slot = slots.get(place).filter(|_| fits.is_ok());
            let expected = slot.map(|&slot| self.model.byte(slot, Owned::KIND));
            assert_eq!(value.byte(), expected.unwrap_or(self.stock.byte));
            self.model.clones += usize::from(slot.is_some());
        }
    }

    fn write_values(&mut self) {
        let slots = self.selected(<&mut Owned>::TERM);
        let (len, fits) = self.pick_len(slots.len(), N);
        let buffer = &from_fn::<_, N, _>(|place| Owned::new(self.stock_at(place)))[..len];
        let mut query = self.world.query_filtered::<&mut Owned, Filter>();
        let case = (Case::WriteValues, !slots.is_empty());
        self.coverage.agree(case, query.write_values(buffer), fits);
        for (place, &slot) in slots.iter().enumerate().filter(|_| fits.is_ok()) {
            self.model.write(slot, Owned::BIT, self.stock_at(place));
            self.model.clones += 1;
        }
    }

    /// The slots with a pin and heat, each with its place in a buffer, and the length that has all.
    fn places(&self) -> (Vec<(u8, u8), N>, usize) {
        let place = |slot| (slot, self.model.byte(slot, Pin::KIND) % Pin::PLACES as u8);
        let slots = self.selected(<(&Pin, &Heat)>::TERM);
        let places: Vec<_, N> = slots.into_iter().map(place).collect();
        let needed = places.iter().map(|&(_, place)| place + 1).max();
        (places, needed.unwrap_or(0).into())
    }

    fn gather(&mut self) {
        let (places, needed) = self.places();
        let (len, fits) = self.pick_len(needed, Pin::PLACES);
        let buffer = &from_fn::<_, { Pin::PLACES }, _>(|place| self.stock_at(place))[..len];
        let mut query = self.world.query_filtered::<(&Pin, &mut Heat), Filter>();
        let actual = query.gather(buffer, |&stock| Heat::new(stock));
        self.coverage
            .agree((Case::Gather, needed != 0), actual, fits);
        for &(slot, place) in places.iter().filter(|_| fits.is_ok()) {
            self.model
                .write(slot, Heat::BIT, buffer[usize::from(place)]);
        }
    }

    fn scatter(&mut self) {
        let (places, needed) = self.places();
        let (len, fits) = self.pick_len(needed, Pin::PLACES);
        let [mut buffer, mut expected] = [[None; Pin::PLACES]; 2];
        let query = self.world.view_filtered::<(&Pin, &Heat), Filter>();
        let actual = query.scatter(&mut buffer[..len], |heat| Some(heat.byte()));
        self.coverage
            .agree((Case::Scatter, needed != 0), actual, fits);
        for &(slot, place) in places.iter().filter(|_| fits.is_ok()) {
            expected[usize::from(place)] = Some(self.model.byte(slot, Heat::KIND));
        }
        assert_eq!(buffer, expected);
    }

    fn for_each_sorted(&mut self) {
        let mut left = self.selected(<&mut Heat>::TERM);
        let (len, fits) = self.pick_len(left.len(), N);
        let (case, stock) = ((Case::ForEachSorted, left.len() > 1), self.stock);
        let (model, scratch) = (&mut *self.model, &mut [None; N][..len]);
        let mut query = self.world.query_filtered::<(Entity, &mut Heat), Filter>();
        let actual = query.for_each_sorted(
            scratch,
            |(_, heat)| heat.byte() % 5,
            |(entity, heat)| {
                let rank = |&slot: &u8| (model.byte(slot, Heat::KIND) % 5, slot);
                let slot = left.iter().copied().min_by_key(rank).expect("one is left");
                assert_eq!((fits, entity), (Ok(()), model.entity(slot)));
                left.retain(|&other| other != slot);
                *heat = Heat::new(stock);
                model.write(slot, Heat::BIT, stock);
            },
        );
        self.coverage.agree(case, actual, fits);
        assert!(fits.is_err() || left.is_empty());
    }
}
