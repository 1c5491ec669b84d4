//! What is sent: each pair of an entity and a name in turn. There are more pairs than a queue keeps,
//! so merging hides no signal.

use ecs_nostd::{Entity, Signal};

pub const ENTITIES: usize = 4;
pub const PAIRS: usize = ENTITIES * 32;

pub type Targets = [Entity; ENTITIES];

#[derive(Clone, Copy)]
pub struct Name(pub u8);

impl Signal for Name {
    fn mask(self) -> u32 {
        1 << self.0
    }
}

/// The place of a pair's entity among the targets, and its name.
pub fn split(pair: usize) -> (usize, Name) {
    (pair % ENTITIES, Name((pair / ENTITIES) as u8))
}
