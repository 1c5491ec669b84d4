//! One world of the full schema and its model, stepped together.

use ecs_nostd::{ChunkId, Entity, Error, Version, World};

use super::coverage::Coverage;
use super::limits::Limits;
use super::members::{Part, Set, Stock, Team, Town, Zone};
use super::model::{Model, Time};
use super::probes::{Given, Repertoire};
use super::selection::Question;
use super::terms::Term;
use super::visits::StoredQueries;
use crate::{Dice, Ledger};

/// What a trial keeps from earlier steps.
pub(super) struct Memory {
    /// Two checkpoints, in the world and in the model.
    pub marks: [(Version, Time); 2],
    /// Handles that were valid once.
    pub entities: [Entity; 4],
    /// A chunk's handle, and the entity that it then started with.
    pub chunk: (ChunkId, Entity),
    pub stored: StoredQueries,
}

impl Memory {
    pub fn new() -> Self {
        Self {
            marks: [(Version::ZERO, 0); 2],
            entities: [Entity::PLACEHOLDER; 4],
            chunk: (ChunkId::PLACEHOLDER, Entity::PLACEHOLDER),
            stored: StoredQueries::default(),
        }
    }
}

/// The number of rolls that stand for an operation. The last clears the world.
pub(super) const ROLLS: usize = 300;

/// A trial during one step. It borrows the world, so that a visit can take steps of its own.
pub(super) struct Step<'a, const N: usize> {
    pub world: &'a mut World<Town>,
    pub model: &'a mut Model<N>,
    pub memory: &'a mut Memory,
    pub coverage: &'a mut Coverage,
    pub dice: &'a mut Dice,
    pub stock: Stock,
}

/// Does the operation that each seed stands for to an empty `world` with these `limits`, and to a
/// model that holds `N` entities. The ledger is the trial's own.
///
/// # Panics
///
/// Where the two disagree.
pub fn run<const N: usize>(
    mut world: World<Town>,
    limits: Limits,
    repertoire: Repertoire,
    seeds: impl IntoIterator<Item = u32>,
    ledger: &'static Ledger,
    coverage: &mut Coverage,
) {
    const { assert!(N < 256, "a slot is a byte") };
    let model = &mut Model::<N>::new(limits);
    let memory = &mut Memory::new();
    for seed in seeds {
        let dice = &mut Dice::new(seed);
        let stock = Stock {
            byte: dice.byte(),
            aim: Entity::PLACEHOLDER,
            ledger,
        };
        let world = &mut world;
        let mut step = Step {
            world,
            model,
            memory,
            coverage,
            dice,
            stock,
        };
        step.take(repertoire, ROLLS);
        step.compare();
    }
    drop(world);
    assert_eq!(ledger.balance(), (0, 0), "a world drops every value");
}

// Steps with large frames are `#[inline(never)]`, so that their sum need not fit a board's stack.
impl<const N: usize> Step<'_, N> {
    /// Does the operation of one of the first `rolls`.
    #[inline(never)]
    pub fn take(&mut self, Repertoire { probes, pickers }: Repertoire, rolls: usize) {
        let entity = self.pick_entity();
        self.stock.aim = self.pick_near(entity);
        let (roll, choice) = (self.dice.below(rolls), self.dice.next() as usize);
        let picker = &pickers[choice % pickers.len()];
        match roll {
            0..160 => self.change(entity),
            160..192 => self.bulk(picker),
            192..195 => self.try_for_each(picker),
            // One for every 16 in the repertoire.
            195..235 => (0..probes.len().div_ceil(16)).for_each(|_| self.query(probes)),
            235..241 => self.stored_query(),
            241..244 => self.query_pair(),
            244..262 => self.look_up(entity),
            262..277 => self.buffer(),
            277..285 => self.resource(),
            285..299 => {
                self.memory.marks[choice % 2] = (self.world.checkpoint(), self.model.checkpoint());
            }
            _ => self.clear(),
        }
    }
}

/// Random choices.
impl<const N: usize> Step<'_, N> {
    /// Mostly a living entity. Each chunk is as likely as any other, so that small ones matter.
    pub fn pick_entity(&mut self) -> Entity {
        let (chunks, dice) = (&self.model.chunks, &mut *self.dice);
        let old = &mut self.memory.entities[dice.below(4)];
        if chunks.is_empty() || dice.below(10) == 0 {
            return *old;
        }
        let rows = &chunks[dice.below(chunks.len())].rows;
        let entity = self.model.entity(rows[dice.below(rows.len())]);
        if dice.below(16) == 0 {
            *old = entity;
        }
        entity
    }

    /// Often `entity` itself, or one that shares an edge with it.
    pub fn pick_near(&mut self, entity: Entity) -> Entity {
        let slot = self.model.find(entity).ok();
        let edges = self.model.edges.by_age.iter();
        let ends = edges.flat_map(|(it, _)| [(it.source, it.target), (it.target, it.source)]);
        let mut near = ends.filter(|&(own, _)| Some(own) == slot);
        match (self.dice.below(8), near.nth(self.dice.below(2))) {
            (0, _) => entity,
            (1..4, Some((_, other))) => self.model.entity(other),
            _ => self.pick_entity(),
        }
    }

    /// A checkpoint and shared values for a query, in the terms of the world and of the model.
    pub fn pick_given(&mut self, data: Term, filter: Term, sharing: Set) -> (Given, Question) {
        let mark = self.memory.marks.get(self.dice.below(5) / 2);
        let (version, since) = mark.copied().unwrap_or((Version::ZERO, 0));
        let given = Given {
            since: version,
            team: Team::new(self.stock),
            zone: Zone::new(self.stock),
        };
        let question = Question {
            data,
            filter,
            since,
            sharing: (sharing, self.stock.byte),
        };
        (given, question)
    }

    /// The length of a buffer that must hold `needed`, of at most `most`, and what comes of it.
    pub fn pick_len(&mut self, needed: usize, most: usize) -> (usize, Result<(), Error>) {
        let len = [needed.saturating_sub(1), needed, needed, most][self.dice.below(4)];
        let short = Error::BufferTooShort { needed, len };
        (len, if len < needed { Err(short) } else { Ok(()) })
    }
}
