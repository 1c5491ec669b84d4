//! Hand-written arrays: dense rows, generations and an enabled bit, and no archetypes. The third
//! component is an `Option` beside each slot, which its `ram` includes.

use ecs_target_benches::store::ENTITIES;
use ecs_target_benches::subject::Subject;

use crate::parts::{Position, Velocity, body, step};

const NONE: u16 = u16::MAX;

/// A slot, and its generation.
#[derive(Clone, Copy)]
pub struct Handle(u32, u32);

#[derive(Clone, Copy)]
struct Slot {
    generation: u32,
    /// Its row, or the next free slot.
    link: u16,
    has_health: bool,
}

/// The arrays.
pub struct Peer {
    len: usize,
    fresh: usize,
    free: u16,
    /// Set for each row that is switched off.
    off: [u32; ENTITIES.div_ceil(32)],
    slots: [Slot; ENTITIES],
    owners: [u16; ENTITIES],
    positions: [Position; ENTITIES],
    velocities: [Velocity; ENTITIES],
    healths: [u32; ENTITIES],
}

impl Default for Peer {
    fn default() -> Self {
        Self {
            len: 0,
            fresh: 0,
            free: NONE,
            off: [0; _],
            slots: [Slot {
                generation: 0,
                link: 0,
                has_health: false,
            }; _],
            owners: [0; _],
            positions: [Position([0.0; 3]); _],
            velocities: [Velocity([0.0; 3]); _],
            healths: [0; _],
        }
    }
}

impl Peer {
    #[inline(always)]
    fn row(&self, Handle(index, generation): Handle) -> Option<usize> {
        let slot = self
            .slots
            .get(index as usize)
            .filter(|slot| slot.generation == generation)?;
        Some(usize::from(slot.link)).filter(|&row| row < ENTITIES)
    }

    #[inline(always)]
    fn push(&mut self, n: u16) -> Option<Handle> {
        let row = Some(self.len).filter(|&row| row < ENTITIES)?;
        let index = if self.free == NONE {
            self.fresh
        } else {
            self.free.into()
        };
        let slot = self.slots.get_mut(index)?;
        if self.free == NONE {
            self.fresh += 1;
        } else {
            self.free = slot.link;
        }
        *slot = Slot {
            generation: slot.generation.wrapping_add(1),
            link: row as u16,
            has_health: false,
        };
        (self.positions[row], self.velocities[row]) = body(n);
        (self.owners[row], self.len) = (index as u16, row + 1);
        Some(Handle(index as u32, slot.generation))
    }

    #[inline(always)]
    fn set_off(&mut self, row: usize, is_off: bool) {
        self.off[row / 32] =
            self.off[row / 32] & !(1 << (row % 32)) | u32::from(is_off) << (row % 32);
    }
}

impl Subject for Peer {
    const NAME: &str = "arrays";
    type Entity = Handle;

    #[inline(never)]
    fn spawn(&mut self, n: u16) -> Option<Handle> {
        self.push(n)
    }

    #[inline(never)]
    fn spawn_batch(&mut self, count: u16) -> bool {
        let end = self.len + usize::from(count);
        if self.free != NONE || end > ENTITIES {
            return (0..count).all(|n| self.push(n).is_some());
        }
        // With no slot free, the fresh ones start at the number of rows.
        for (row, n) in (self.len..end).zip(0..) {
            self.slots[row] = Slot {
                generation: 1,
                link: row as u16,
                has_health: false,
            };
            (self.positions[row], self.velocities[row]) = body(n);
            self.owners[row] = row as u16;
        }
        (self.len, self.fresh) = (end, end);
        true
    }

    #[inline(never)]
    fn iterate(&mut self, dt: f32) {
        for row in 0..self.len.min(ENTITIES) {
            step(&mut self.positions[row], &self.velocities[row], dt);
        }
    }

    #[inline(never)]
    fn get(&mut self, entity: Handle) -> Option<&[f32; 3]> {
        Some(&self.positions[self.row(entity)?].0)
    }

    #[inline(never)]
    fn insert(&mut self, entity: Handle, health: u32) -> bool {
        let index = entity.0 as usize;
        self.row(entity)
            .map(|_| (self.slots[index].has_health, self.healths[index]) = (true, health))
            .is_some()
    }

    #[inline(never)]
    fn remove(&mut self, entity: Handle, health: u32) -> bool {
        let index = entity.0 as usize;
        self.row(entity).is_some_and(|_| {
            core::mem::take(&mut self.slots[index].has_health) && self.healths[index] == health
        })
    }

    #[inline(never)]
    fn despawn(&mut self, entity: Handle) -> bool {
        let (Some(row), last @ ..ENTITIES) = (self.row(entity), self.len.wrapping_sub(1)) else {
            return false;
        };
        (self.positions[row], self.velocities[row], self.owners[row]) = (
            self.positions[last],
            self.velocities[last],
            self.owners[last],
        );
        self.set_off(row, self.off[last / 32] >> (last % 32) & 1 != 0);
        self.set_off(last, false);
        self.slots[usize::from(self.owners[row])].link = row as u16;
        let slot = &mut self.slots[entity.0 as usize];
        (slot.generation, slot.link) = (slot.generation.wrapping_add(1), self.free);
        (self.free, self.len) = (entity.0 as u16, last);
        true
    }

    #[inline(never)]
    fn switch<const ON: bool>(&mut self, entity: Handle) -> bool {
        self.row(entity).map(|row| self.set_off(row, !ON)).is_some()
    }

    #[inline(never)]
    fn iterate_switched(&mut self, dt: f32) {
        let len = self.len.min(ENTITIES);
        for (first, off) in (0..len).step_by(32).zip(self.off) {
            let mut on = !off & !u32::MAX.unbounded_shl((len - first) as u32);
            while on != 0 {
                let row = first + on.trailing_zeros() as usize;
                on &= on - 1;
                // SAFETY: only the bits of rows below `len` are set.
                unsafe {
                    step(
                        self.positions.get_unchecked_mut(row),
                        self.velocities.get_unchecked(row),
                        dt,
                    )
                };
            }
        }
    }

    fn reset(&mut self) {
        (self.len, self.fresh, self.free, self.off) = (0, 0, NONE, [0; _]);
        self.slots.iter_mut().for_each(|slot| slot.generation = 0);
    }

    fn survey(&mut self, visit: &mut dyn FnMut(&[f32; 3], bool)) {
        for (position, &owner) in self.positions.iter().zip(&self.owners).take(self.len) {
            visit(&position.0, self.slots[usize::from(owner)].has_health);
        }
    }
}
