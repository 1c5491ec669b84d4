//! Trials that keep their pools near full, and leave it to the caller when to compare.

use ecs_nostd::{Usage, Version};

use crate::trial::GENTLE_ROLLS;
use crate::{Dice, Trial};

/// One step in so many clears the world.
pub(crate) const CLEARS: usize = 20_000;

/// A world and its model, under pressure. Every method panics where the two disagree.
pub trait Crowded {
    /// Does the one operation that `seed` stands for, and compares its result. While a pool has
    /// room, that is often one that fills it.
    fn operate(&mut self, seed: u32);

    /// Compares everything.
    fn compare_all(&mut self);

    /// Leaves each free slot at most `lives` more entities.
    fn age_free_slots(&mut self, lives: u32);

    /// How full the world is.
    fn usage(&self) -> Usage;

    /// How many slots have used up their generations.
    fn retired(&self) -> usize;

    /// Drops the world, which must drop every value, and returns its last version.
    fn end(self) -> Version;
}

impl Crowded for Trial {
    fn operate(&mut self, seed: u32) {
        let dice = &mut Dice::new(seed);
        if dice.below(CLEARS) == 0 {
            self.clear();
        } else if self.model.room() != 0 && dice.below(3) == 0 {
            self.grow(dice);
        } else {
            self.take(dice, GENTLE_ROLLS);
        }
    }

    fn compare_all(&mut self) {
        self.compare();
    }

    fn age_free_slots(&mut self, lives: u32) {
        self.world.age_free_slots(lives);
        self.model.age(lives);
    }

    fn usage(&self) -> Usage {
        self.world.usage()
    }

    fn retired(&self) -> usize {
        self.model.retired()
    }

    fn end(mut self) -> Version {
        let version = self.world.checkpoint();
        self.finish();
        version
    }
}
