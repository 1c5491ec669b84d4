//! The queries of a trial, each run in every way and checked entity by entity.

use ecs_nostd::{
    Absent, Changed, Disabled, Enableable, Enabled, EnabledMut, Entity, Error, Has, IgnoreEnabled,
    IncludeDisabled, Matches, Or, OrderChanged, Present, With, Without,
};
use heapless::Vec;

use crate::Dice;
use crate::components::{
    Aligned, Byte, Flag, InColumns, Mixed, Owner, Set, Tag, Triple, Value, Word, Zoo, pick,
};
use crate::filters::{Filter, Subject};
use crate::model::{MAX_ENTITIES, Model, Slot};
use crate::trial::Trial;

fn enabled(slot: &Slot) -> Set {
    slot.set & !slot.disabled
}

/// The slots that pass `F` and have the `data` of the query, last first.
fn matching<F: Filter>(model: &Model, data: fn(Subject) -> bool) -> Vec<u8, MAX_ENTITIES> {
    let matches = |&slot: &u8| {
        let subject = model.subject(slot);
        subject.selected_by::<F>() && data(subject.under::<F>())
    };
    model.living().rev().filter(matches).collect()
}

/// Takes the next slot that a visit should reach, which must be that of `entity`.
fn reach(expected: &mut Vec<u8, MAX_ENTITIES>, model: &Model, entity: Entity) -> u8 {
    let slot = expected
        .pop()
        .expect("the query visits no more than the model");
    assert_eq!(entity, model.entity(slot));
    slot
}

fn is_set(words: &[u32], row: usize) -> bool {
    words[row / 32] >> (row % 32) & 1 == 1
}

impl Trial {
    pub(crate) fn query(&mut self, dice: &mut Dice) {
        match dice.below(20) {
            0 | 6 => self.rewrite::<Byte, Flag, ()>(dice),
            1 | 7 => self.rewrite::<Byte, Mixed, Without<Flag>>(dice),
            2 => self.rewrite::<Mixed, Byte, (Without<Tag>, IncludeDisabled)>(dice),
            3 | 8 => self.rewrite::<Flag, Word, With<Byte>>(dice),
            4 => self.rewrite::<Owner, Triple, (With<Mixed>, Without<Byte>)>(dice),
            5 => self.rewrite::<Aligned, Owner, ()>(dice),
            9 => self.rewrite::<Byte, Flag, (IgnoreEnabled, Without<Mixed>)>(dice),
            10 => self
                .rewrite::<Byte, Flag, Or<(Changed<Byte>, (Disabled<Flag>, IncludeDisabled))>>(
                    dice,
                ),
            11..17 => self.select_any(dice),
            _ => pick!(dice.below(3), T in [Byte, Flag, Mixed] => self.switch_bits::<T>(dice)),
        }
    }

    /// Runs a random filter out of a list that has each term alone, in unions and under options.
    fn select_any(&mut self, dice: &mut Dice) {
        pick!(dice.below(1000), F in [
            Disabled<Byte>,
            (Present<Flag>, Absent<Byte>),
            (Disabled<Mixed>, IgnoreEnabled),
            Or<(With<Byte>, With<Flag>)>,
            Or<(Without<Byte>, (With<Mixed>, Absent<Tag>))>,
            (With<Flag>, Or<((With<Byte>, IncludeDisabled), Without<Byte>)>),
            Or<((With<Byte>, IgnoreEnabled), Or<(Disabled<Flag>, (With<Mixed>, IncludeDisabled))>)>,
            (Or<(With<Byte>, Without<Flag>)>, (IgnoreEnabled, Without<Tag>)),
            Changed<Byte>,
            (Changed<Flag>, (Changed<Mixed>, Without<Byte>)),
            (OrderChanged, With<Byte>),
            Or<((OrderChanged, Changed<Tag>), (With<Flag>, Changed<Flag>))>
        ] => self.select::<F>(dice));
    }

    /// Asks a query everything that it answers.
    fn select<F: Filter>(&mut self, dice: &mut Dice) {
        let asked = [self.pick_entity(dice), self.pick_entity(dice)];
        let Self {
            world,
            model,
            checkpoint,
            ..
        } = self;
        let slots = matching::<F>(model, |_| true);
        let expected = slots.iter().rev().map(|&slot| model.entity(slot));
        let mut query = world.view_filtered::<Entity, F>().since(*checkpoint);

        assert!(query.iter().eq(expected.clone()));
        let mut buffer = [Entity::PLACEHOLDER; MAX_ENTITIES];
        assert!(
            query
                .copy_entities(&mut buffer)
                .unwrap()
                .iter()
                .copied()
                .eq(expected.clone())
        );
        let mut left = expected.clone();
        query.for_each(|entity| assert_eq!(Some(entity), left.next()));
        assert_eq!((left.len(), query.count()), (0, slots.len()));
        assert_eq!(query.is_empty(), slots.is_empty());
        for slot in model.living() {
            assert_eq!(query.contains(model.entity(slot)), slots.contains(&slot));
        }

        let [first, second] = asked.map(|entity| match model.find(entity)? {
            slot if slots.contains(&slot) => Ok(entity),
            _ => Err(Error::NoMatch(entity)),
        });
        assert_eq!(query.get(asked[0]), first);
        let distinct = if asked[0] == asked[1] {
            Err(Error::Repeated(asked[0]))
        } else {
            Ok(asked)
        };
        assert_eq!(query.get_many_mut(asked), first.and(second).and(distinct));
        let single = expected.clone().next().filter(|_| slots.len() == 1);
        assert_eq!(query.single(), single.ok_or(Error::NotSingle(slots.len())));
    }

    /// Writes every `W` that passes `F`, and reads an optional `O` beside it.
    fn rewrite<W: InColumns, O: Value, F: Filter>(&mut self, dice: &mut Dice)
    where
        Zoo: Has<W> + Has<O>,
    {
        let Self {
            world,
            model,
            ledger,
            coverage,
            checkpoint,
            ..
        } = self;
        let mut expected = matching::<F>(model, |it| it.is::<W>(true));
        let mut query = world
            .query_filtered::<(Entity, &mut W, Option<&O>), F>()
            .since(*checkpoint);
        assert_eq!(query.count(), expected.len());
        let (way, byte) = (dice.below(6).saturating_sub(2), dice.byte());

        if way == 0 {
            let total = expected.len();
            for (index, (number, mut chunk)) in query.chunks().numbered().enumerate() {
                assert_eq!(
                    (number.index, number.first_entity),
                    (index, total - expected.len())
                );
                let first = *expected.last().expect("a chunk has a match");
                let changed = chunk.version_of::<W>().map(|version| version > *checkpoint);
                assert_eq!(changed, Some(*model.changed(first) >> W::KIND & 1 == 1));
                assert_eq!(changed, Some(chunk.changed::<W>()));
                let (len, left) = (chunk.len(), expected.len());
                let (mask, (entities, mut values, others)) = chunk.columns();
                assert_eq!(W::addresses(&values) % model.limits.column_align, 0);
                let set = model.slots[usize::from(first)].set;
                assert_eq!(others.is_some(), set >> O::KIND & 1 == 1);
                for row in Matches::new(mask, len).indices() {
                    let slot = reach(&mut expected, model, entities.get(row).expect("a row"));
                    let old = W::new(byte, ledger).swap(&mut values, row);
                    assert_eq!(old, model.slots[usize::from(slot)].bytes[W::KIND]);
                    model.write(slot, 1 << W::KIND, byte);
                }
                let visited = left - expected.len();
                assert_eq!(mask.is_none(), visited == len);
                if let Some(words) = mask {
                    assert_eq!(words.len(), len.div_ceil(32));
                    let ones = words.iter().map(|word| word.count_ones() as usize);
                    assert_eq!(ones.sum::<usize>(), visited);
                    coverage.mask_of_several_words += u32::from(words.len() > 1);
                }
            }
        } else {
            // By `fold` alone, by `next` alone, or by a few of `next` and then `fold`.
            let by_next = [0, usize::MAX, dice.below(40)][way - 1];
            let mut visit = |entity, value: &mut W, other: Option<u8>| {
                let index = reach(&mut expected, model, entity);
                let slot = model.slots[usize::from(index)];
                assert_eq!(value.byte(), slot.bytes[W::KIND]);
                assert_eq!(
                    other,
                    (enabled(&slot) >> O::KIND & 1 == 1).then_some(slot.bytes[O::KIND])
                );
                *value = W::new(byte, ledger);
                model.write(index, 1 << W::KIND, byte);
            };
            let mut items = query.iter_mut();
            for _ in 0..by_next {
                let Some((entity, mut value, other)) = items.next() else {
                    break;
                };
                visit(entity, &mut value, other.map(|other| other.byte()));
            }
            items.for_each(|(entity, mut value, other)| {
                visit(entity, &mut value, other.map(|other| other.byte()));
            });
        }
        assert!(
            expected.is_empty(),
            "the query visits all that the model does"
        );
    }

    /// Reads the bits of `T` through a query, and writes random ones.
    fn switch_bits<T: Value + Enableable>(&mut self, dice: &mut Dice)
    where
        Zoo: Has<T>,
    {
        let Self { world, model, .. } = self;
        let is_on =
            |model: &Model, slot: u8| enabled(&model.slots[usize::from(slot)]) >> T::KIND & 1 == 1;
        let mut expected = matching::<()>(model, Subject::has::<T>);
        // All, most, half or few end up enabled.
        let odds = [0, 1, 8, 15][dice.below(4)];
        match dice.below(3) {
            0 => world
                .view::<(Entity, Enabled<T>)>()
                .for_each(|(entity, on)| {
                    assert_eq!(on, is_on(model, reach(&mut expected, model, entity)));
                }),
            1 => world
                .query::<(Entity, EnabledMut<T>)>()
                .for_each(|(entity, mut bit)| {
                    let (slot, on) = (reach(&mut expected, model, entity), dice.below(16) >= odds);
                    assert_eq!(bit.get(), is_on(model, slot));
                    bit.set(on);
                    model.switch(slot, 1 << T::KIND, on);
                }),
            _ => {
                expected = matching::<IncludeDisabled>(model, Subject::has::<T>);
                let mut query = world.query_filtered::<(Entity, EnabledMut<T>), IncludeDisabled>();
                for mut chunk in query.chunks() {
                    let (_, (entities, mut bits)) = chunk.columns();
                    for (row, entity) in entities.iter().enumerate() {
                        let slot = model.find(entity).expect("it is alive");
                        assert_eq!(is_set(bits.words(), row), is_on(model, slot));
                    }
                    bits.update(|words| {
                        // This clears the bits past the last row too, which must not last.
                        words.fill(0);
                        for (row, entity) in entities.iter().enumerate() {
                            let on = dice.below(16) >= odds;
                            words[row / 32] |= u32::from(on) << (row % 32);
                            model.switch(reach(&mut expected, model, entity), 1 << T::KIND, on);
                        }
                    });
                }
            }
        }
        assert!(
            expected.is_empty(),
            "the query visits all that the model does"
        );
    }
}
