//! One world's life in the soak.

use ecs_model::full::{self, CrowdedTown, MAX_EDGES};
use ecs_model::{Crowded, Limits, MAX_CHUNKS, MAX_ENTITIES, Trial, Zoo};
use ecs_nostd::{Config, Schema, Version, World};

use crate::tally::Tally;
use crate::{Dice, clocks};

/// The versions that rounds start just below: where a narrower or a signed number would wrap, and
/// the last. The model of plain components has no versions that could run out.
pub const VERSIONS: [u64; 3] = [1 << 32, 1 << 63, u64::MAX];
/// The most entities of the full schema.
const TOWN_ENTITIES: usize = 64;
/// The operations between two looks at the pools.
const SAMPLE_EVERY: u64 = 16;
/// How often a round starts the free slots just below their last generation.
const AGEINGS: u64 = 8;

pub struct Round {
    pub number: u64,
    pub operations: u64,
    pub compare_every: u64,
    pub dice: Dice,
}

impl Round {
    /// The trials take turns, and so do the limits of versions.
    pub fn run(mut self, tally: &mut Tally) {
        let (is_plain, turn) = (self.number.is_multiple_of(2), self.number as usize / 2);
        let mark = turn % if is_plain { 2 } else { 3 };
        // About one operation in 20 takes a checkpoint.
        let first = VERSIONS[mark] - 1 - self.dice.below(self.operations / 100 + 1);
        let sizes = [(256, 4), (256, 8), (320, 4), (512, 16), (1024, 64)];
        let (chunk_bytes, column_align) = sizes[self.dice.below(5) as usize];
        let chunks = MAX_CHUNKS - self.dice.below(5) as usize;
        let archetypes = chunks - self.dice.below(3) as usize;
        let ledger = Box::leak(Box::default());
        let last = if is_plain {
            let limits = Limits {
                entities: MAX_ENTITIES - self.dice.below(50) as usize,
                chunks,
                archetypes,
                chunk_bytes,
                column_align,
            };
            let trial = Trial::new(world(limits.config(), first), limits, ledger);
            self.press(trial, 0, tally)
        } else {
            let limits = full::Limits {
                entities: TOWN_ENTITIES - self.dice.below(32) as usize,
                chunks,
                archetypes,
                edges: MAX_EDGES - self.dice.below(20) as usize,
                shared_values: 2 + self.dice.below(3) as usize,
                chunk_bytes,
                column_align,
            };
            let (start, mut coverage) =
                ((world(limits.config(), first), first), tally.cases.clone());
            let trial = CrowdedTown::<TOWN_ENTITIES>::new(start, limits, ledger, &mut coverage);
            let last = self.press(trial, 1, tally);
            tally.cases = coverage;
            last
        };
        let has_crossed = (version(first)..=last).contains(&version(VERSIONS[mark]));
        tally.versions[mark] += u64::from(has_crossed);
        clocks::run(&mut self.dice, self.operations / 100, &mut tally.clocks);
    }

    /// Takes a trial through the round, and returns its last version.
    fn press(&mut self, mut trial: impl Crowded, index: usize, tally: &mut Tally) -> Version {
        let (pools, mut ageings) = (&mut tally.trials[index], 0);
        for done in 0..self.operations {
            trial.operate(self.dice.word());
            if done % self.compare_every == 0 {
                trial.compare_all();
            }
            if done % SAMPLE_EVERY == 0 {
                let (usage, retired) = (trial.usage(), trial.retired());
                pools.sample(usage, retired);
                // Only a few slots at a time, or too few would be left by the end.
                let free = (usage.entities.peak - usage.entities.used) as usize - retired;
                if ageings * self.operations <= done * AGEINGS && (1..=2).contains(&free) {
                    trial.age_free_slots(1 + self.dice.below(20) as u32);
                    ageings += 1;
                }
            }
        }
        trial.compare_all();
        pools.retired += trial.retired();
        tally.operations += self.operations;
        trial.end()
    }
}

/// An empty one, at the version with the number `first`.
fn world<S: Schema>(config: Config, first: u64) -> World<S> {
    let mut world = World::boxed(config).unwrap();
    world.skip_to_version(first);
    world
}

/// The version with this number.
fn version(number: u64) -> Version {
    world::<Zoo>(Config::new().entities(1).chunks(1), number).checkpoint()
}
