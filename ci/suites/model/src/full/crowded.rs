//! The trial of the full schema, with its pools kept near full.

use ecs_nostd::{Entity, Usage, Version, World};

use super::coverage::Coverage;
use super::limits::Limits;
use super::members::{Stock, Town};
use super::model::{Model, Time};
use super::probes::Repertoire;
use super::trial::{Memory, ROLLS, Step};
use crate::crowded::CLEARS;
use crate::{Crowded, Dice, Ledger};

/// A world, and a model that holds `N` entities. It lasts for 65,000 checkpoints, which is 900,000
/// operations or more.
pub struct CrowdedTown<'c, const N: usize> {
    world: World<Town>,
    model: Model<N>,
    memory: Memory,
    ledger: &'static Ledger,
    coverage: &'c mut Coverage,
}

impl<'c, const N: usize> CrowdedTown<'c, N> {
    /// Starts with an empty `world` that has these `limits` and the version `first`, and with a
    /// ledger of its own.
    pub fn new(
        (world, first): (World<Town>, u64),
        limits: Limits,
        ledger: &'static Ledger,
        coverage: &'c mut Coverage,
    ) -> Self {
        const { assert!(N < 256, "a slot is a byte") };
        let mut model = Model::new(limits);
        // If the world runs out of versions, the model does at the same checkpoint.
        if let Ok(left) = Time::try_from(u64::MAX - first) {
            model.now = Time::MAX - left;
        }
        Self {
            world,
            model,
            memory: Memory::new(),
            ledger,
            coverage,
        }
    }

    fn step<'a>(&'a mut self, dice: &'a mut Dice) -> Step<'a, N> {
        let stock = Stock {
            byte: dice.byte(),
            aim: Entity::PLACEHOLDER,
            ledger: self.ledger,
        };
        Step {
            world: &mut self.world,
            model: &mut self.model,
            memory: &mut self.memory,
            coverage: self.coverage,
            dice,
            stock,
        }
    }
}

impl<const N: usize> Crowded for CrowdedTown<'_, N> {
    fn operate(&mut self, seed: u32) {
        let (dice, model) = (&mut Dice::new(seed), &self.model);
        let lacks_entities = model.taken() < model.limits.entities;
        let lacks_edges = model.edges.by_age.len() < model.limits.edges;
        let lacks_chunks = model.chunks.len() < model.limits.chunks;
        let (clears, roll) = (dice.below(CLEARS) == 0, dice.below(12));
        let mut step = self.step(dice);
        let entity = step.pick_entity();
        match roll {
            _ if clears => step.clear(),
            0 if lacks_entities => step.spawn(),
            1..3 if lacks_entities => step.instantiate(entity),
            3..5 if lacks_chunks => step.insert(entity),
            5..8 if lacks_edges => step.relate(entity),
            _ => step.take(Repertoire::FIXED, ROLLS - 1),
        }
    }

    fn compare_all(&mut self) {
        self.step(&mut Dice::new(0)).compare();
    }

    fn age_free_slots(&mut self, lives: u32) {
        self.world.age_free_slots(lives);
        self.model.age(lives);
    }

    fn usage(&self) -> Usage {
        self.world.usage()
    }

    fn retired(&self) -> usize {
        self.model.retired
    }

    fn end(mut self) -> Version {
        let version = self.world.checkpoint();
        drop(self.world);
        assert_eq!(self.ledger.balance(), (0, 0), "a world drops every value");
        version
    }
}
