//! Following a visit in the model, reading by reading.

use ecs_nostd::{ChunkNumber, Entities, Entity, Mask, Matches};
use heapless::Deque;

use super::members::{Heat, Part, Stock, has};
use super::model::{Model, Slot};
use super::selection::Question;
use super::terms::Term;

/// What a chunk says of itself before it lends its columns.
pub struct ChunkFacts {
    pub number: Option<ChunkNumber>,
    pub len: usize,
    pub capacity: usize,
    pub heat_changed: bool,
}

/// Is told all that a visit sees, and panics where the model sees something else.
pub trait Judge {
    /// What to write.
    fn stock(&self) -> Stock;
    /// The visit has reached an entity.
    fn enter(&mut self, entity: Entity);
    /// It has read the next thing of that entity.
    fn read(&mut self, byte: u8);
    /// It has reached a chunk, and can `visit` its rows.
    fn chunk(
        &mut self,
        facts: ChunkFacts,
        mask: Mask<'_>,
        entities: Entities<'_>,
        visit: &mut dyn FnMut(usize, &mut dyn Judge),
    );
}

/// The judge of one visit.
pub struct Follower<'a, const N: usize> {
    model: &'a mut Model<N>,
    question: &'a Question,
    stock: Stock,
    /// The slots that it must reach, in order.
    slots: &'a [u8],
    reached: usize,
    chunks: usize,
    readings: Deque<u8, 32>,
}

impl<'a, const N: usize> Follower<'a, N> {
    /// Follows `visit`, which must reach just `slots`.
    pub fn follow(
        model: &'a mut Model<N>,
        question: &'a Question,
        stock: Stock,
        slots: &'a [u8],
        visit: &mut dyn FnMut(&mut dyn Judge),
    ) {
        let mut follower = Self {
            model,
            question,
            stock,
            slots,
            reached: 0,
            chunks: 0,
            readings: Deque::new(),
        };
        visit(&mut follower);
        let done = (follower.reached, follower.readings.len());
        assert_eq!(done, (slots.len(), 0), "{question:?}");
    }

    fn next_slot(&self) -> u8 {
        let slot = self.slots.get(self.reached);
        *slot.unwrap_or_else(|| panic!("too many entities: {:?}", self.question))
    }

    fn reach(&mut self, entity: Entity, by_chunk: bool) {
        let (slot, data) = (self.next_slot(), self.question.data);
        let expected = (self.model.entity(slot), 0);
        assert_eq!(
            (entity, self.readings.len()),
            expected,
            "{:?}",
            self.question
        );
        self.reached += 1;
        let before = self.model[slot];
        self.model
            .stamp(slot, data.mentions(before.key.set).written);
        self.fetch(data, slot, &before, by_chunk);
    }

    fn expect(&mut self, byte: impl Into<u8>) {
        self.readings.push_back(byte.into()).expect("few terms");
    }

    /// Does in the model what `Fetch` does in the world.
    fn fetch(&mut self, term: Term, slot: u8, before: &Slot, by_chunk: bool) {
        match term {
            Term::Read(kind) => self.expect(self.model.byte(slot, kind)),
            Term::Write(kind) => {
                self.expect(self.model.byte(slot, kind));
                self.model.write(slot, 1 << kind, self.stock);
            }
            Term::WriteOnly(kind) => self.model.write(slot, 1 << kind, self.stock),
            Term::HasComponent(kind) => self.expect(before.has(kind)),
            Term::Enabled(kind) => self.expect(!has(before.disabled, kind)),
            Term::EnabledMut(kind) => {
                self.expect(!has(before.disabled, kind));
                self.model
                    .set_enabled(slot, kind, has(before.disabled, kind));
            }
            Term::Related(relation) => {
                let target = self.model.edges.targets(relation, slot).next();
                self.expect(target.unwrap_or(u8::MAX));
                self.expect(self.model.edges.sources(relation, slot).count() as u8);
            }
            Term::Option(&data) => {
                let is_some = data.matches(before) || by_chunk && data.fits(before.key.set);
                self.expect(is_some);
                if is_some {
                    self.fetch(data, slot, before, by_chunk);
                }
            }
            Term::Tuple(parts) => {
                for &part in parts {
                    self.fetch(part, slot, before, by_chunk);
                }
            }
            _ => unreachable!("a filter is no data"),
        }
    }
}

impl<const N: usize> Judge for Follower<'_, N> {
    fn stock(&self) -> Stock {
        self.stock
    }

    fn enter(&mut self, entity: Entity) {
        self.reach(entity, false);
    }

    fn read(&mut self, byte: u8) {
        assert_eq!(Some(byte), self.readings.pop_front(), "{:?}", self.question);
    }

    fn chunk(
        &mut self,
        facts: ChunkFacts,
        mask: Mask<'_>,
        entities: Entities<'_>,
        visit: &mut dyn FnMut(usize, &mut dyn Judge),
    ) {
        let (question, first) = (self.question, self.reached);
        let chunk = &self.model.chunks[self.model.home(self.next_slot())];
        let (head, len) = (chunk.head, chunk.rows.len());
        let selected = chunk.rows.iter().filter(|row| self.slots.contains(row));
        let selected = selected.count();

        if let Some(number) = facts.number {
            assert_eq!((number.index, number.first_entity), (self.chunks, first));
        }
        assert_eq!((facts.len, facts.capacity), (len, head.capacity.into()));
        let fetches_heat = has(question.data.mentions(head.key.set).fetched, Heat::KIND);
        let heat_changed = fetches_heat && head.stamps[Heat::KIND] > question.since;
        assert_eq!(facts.heat_changed, heat_changed, "{question:?}");
        let ones = |words: &[u32]| words.iter().map(|it| it.count_ones() as usize).sum();
        assert_eq!(
            mask.map(|words| (words.len(), ones(words))),
            (selected != len).then_some((len.div_ceil(32), selected)),
            "{question:?}"
        );

        self.chunks += 1;
        for row in Matches::new(mask, len).indices() {
            self.reach(entities.get(row).expect("it is a row"), true);
            visit(row, self);
        }
    }
}
