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

/// A world and its model, which holds `N` entities. Every method panics where the two disagree.
pub struct Trial<'c, const N: usize> {
    world: World<Town>,
    model: Model<N>,
    memory: Memory,
    repertoire: Repertoire,
    ledger: &'static Ledger,
    coverage: &'c mut Coverage,
}

/// A trial during one step. It borrows the world, so that a visit can take steps of its own.
pub(super) struct Step<'a, const N: usize> {
    pub world: &'a mut World<Town>,
    pub model: &'a mut Model<N>,
    pub memory: &'a mut Memory,
    pub coverage: &'a mut Coverage,
    pub dice: &'a mut Dice,
    pub stock: Stock,
}

impl<'c, const N: usize> Trial<'c, N> {
    /// Starts with an empty `world` that has these `limits`, and a ledger of its own.
    pub fn new(
        world: World<Town>,
        limits: Limits,
        repertoire: Repertoire,
        ledger: &'static Ledger,
        coverage: &'c mut Coverage,
    ) -> Self {
        const { assert!(N < 256, "a slot is a byte") };
        Self {
            world,
            model: Model::new(limits),
            memory: Memory {
                marks: [(Version::ZERO, 0); 2],
                entities: [Entity::PLACEHOLDER; 4],
                chunk: (ChunkId::PLACEHOLDER, Entity::PLACEHOLDER),
                stored: StoredQueries::default(),
            },
            repertoire,
            ledger,
            coverage,
        }
    }

    /// Does the one operation that `seed` stands for, then compares everything.
    pub fn step(&mut self, seed: u32) {
        let dice = &mut Dice::new(seed);
        let mut step = Step {
            world: &mut self.world,
            model: &mut self.model,
            memory: &mut self.memory,
            coverage: self.coverage,
            stock: Stock {
                byte: dice.byte(),
                aim: Entity::PLACEHOLDER,
                ledger: self.ledger,
            },
            dice,
        };
        let entity = step.pick_entity();
        step.stock.aim = step.pick_near(entity);
        let Repertoire { probes, pickers } = self.repertoire;
        let (roll, choice) = (step.dice.below(300), step.dice.next() as usize);
        match roll {
            0..160 => step.change(entity),
            160..195 => step.bulk(&pickers[choice % pickers.len()]),
            195..235 => {
                // One for every 16 in the repertoire.
                for _ in 0..probes.len().div_ceil(16) {
                    step.query(probes);
                }
            }
            235..241 => step.stored_query(),
            241..244 => step.query_pair(),
            244..262 => step.look_up(entity),
            262..277 => step.buffer(),
            277..285 => step.resource(),
            285..299 => {
                step.memory.marks[choice % 2] = (step.world.checkpoint(), step.model.checkpoint());
            }
            _ => step.clear(),
        }
        step.compare();
    }

    /// Drops the world, which must drop every value.
    pub fn finish(self) {
        drop(self.world);
        assert_eq!(self.ledger.balance(), (0, 0));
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
