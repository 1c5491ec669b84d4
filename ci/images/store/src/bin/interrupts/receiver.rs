//! A reader of signals, and its record of what it has had.

use ecs_nostd::{Res, ResMut, SignalReader};

use crate::names::{self, ENTITIES, Name, PAIRS, Targets};

/// Each `READER` is a resource of its own.
pub struct Account<const READER: u8> {
    pub received: [u16; PAIRS],
    /// The library tells only how many. Which they were follows from the order.
    pub missed: [u16; PAIRS],
    pub merged: u32,
    next: usize,
}

impl<const READER: u8> Account<READER> {
    pub const EMPTY: Self = Self {
        received: [0; PAIRS],
        missed: [0; PAIRS],
        merged: 0,
        next: 0,
    };

    /// The system. It must get each entity once, with just the names that follow those it missed.
    pub fn read(signals: SignalReader<Name>, targets: Res<Targets>, mut account: ResMut<Self>) {
        for _ in 0..signals.missed() {
            let pair = account.advance();
            account.missed[pair] += 1;
        }
        let mut sets = [0; ENTITIES];
        for (entity, set) in signals {
            let target = defmt::unwrap!(targets.iter().position(|&target| target == entity));
            defmt::assert_eq!(sets[target], 0, "an entity came twice");
            sets[target] = set.bits();
            account.merged += set.bits().count_ones() - 1;
        }
        while sets.iter().any(|&set| set != 0) {
            let pair = account.advance();
            let (target, Name(bit)) = names::split(pair);
            defmt::assert!(sets[target] & 1 << bit != 0, "pair {} is lost", pair);
            sets[target] ^= 1 << bit;
            account.received[pair] += 1;
        }
    }

    fn advance(&mut self) -> usize {
        let pair = self.next;
        self.next = (pair + 1) % PAIRS;
        pair
    }
}
