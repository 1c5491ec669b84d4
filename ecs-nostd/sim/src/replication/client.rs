//! The receiving end.

use ecs_nostd::{Entity, Schema, World};

use super::session::{Session, Verdict};
use super::wire::{ACKNOWLEDGEMENT_BYTES, Acknowledgement, Header, Receiver, Record, TO_CLIENT};
use super::{BitReader, NetId, Replicated};
use crate::Error;
use crate::chains::Chains;

/// How a client's world shows what it is sent.
pub trait Mirror<S: Schema> {
    /// What is sent of an entity.
    type State: Replicated;

    /// Makes an entity that has entered the bubble. [`update`](Self::update) follows, once all have
    /// been made.
    ///
    /// # Errors
    ///
    /// Any. It is tried again in each [`Client::apply`].
    fn spawn(
        &mut self,
        world: &mut World<S>,
        id: NetId,
        state: &Self::State,
    ) -> Result<Entity, Error>;

    /// Gives it a state. It is called again when an entity that it has asked `ids` for comes or goes.
    ///
    /// # Errors
    ///
    /// The same.
    fn update(
        &mut self,
        world: &mut World<S>,
        entity: Entity,
        state: &Self::State,
        ids: &mut Ids<'_>,
    ) -> Result<(), Error>;

    /// It has left the bubble, or is gone.
    fn despawn(&mut self, world: &mut World<S>, entity: Entity) {
        // Its parent may have taken it along.
        _ = world.despawn(entity);
    }
}

/// Turns references into the client's own handles.
pub struct Ids<'c> {
    find: &'c dyn Fn(NetId) -> Option<Entity>,
    asked: IdSet,
}

opaque_format!([] Ids<'_>, "Ids");

impl Ids<'_> {
    /// The mirror of that entity, unless it is outside the bubble.
    pub fn entity(&mut self, id: NetId) -> Option<Entity> {
        self.asked |= id_set(id);
        (self.find)(id)
    }
}

/// Has a bit for each of some ids, which it shares with many others.
type IdSet = u16;

fn id_set(id: NetId) -> IdSet {
    1 << (id.get() % IdSet::BITS)
}

#[derive(Clone, Copy, Debug)]
struct Slot<T> {
    content: Option<(NetId, T)>,
    entity: Option<Entity>,
    /// What its last update has asked for.
    references: IdSet,
    is_changed: bool,
    /// Whether the entity stands for one that the slot had before.
    is_left_over: bool,
}

#[derive(Clone, Debug)]
struct Slots<T, const SLOTS: usize> {
    slots: [Slot<T>; SLOTS],
    by_id: Chains<SLOTS>,
    /// Those that have come or gone since the last updates.
    moved: IdSet,
}

impl<T: Replicated, const SLOTS: usize> Slots<T, SLOTS> {
    fn find(&self, id: NetId) -> Option<usize> {
        let holds = |slot: &Slot<T>| slot.content.is_some_and(|(own, _)| own == id);
        self.by_id
            .candidates(id.get())
            .find(|&at| self.slots.get(at).is_some_and(holds))
    }

    fn entity(&self, id: NetId) -> Option<Entity> {
        self.slots
            .get(self.find(id)?)
            .filter(|slot| !slot.is_left_over)?
            .entity
    }

    fn vacate(&mut self, at: usize) {
        if let Some(slot) = self.slots.get_mut(at)
            && let Some((id, _)) = slot.content.take()
        {
            self.by_id.remove(id.get(), at);
            self.moved |= id_set(id);
            slot.is_left_over = true;
        }
    }

    fn set(&mut self, Record { slot: at, content }: Record<T>) {
        let known = content.and_then(|(id, _)| self.find(id));
        if known != Some(at) {
            // The record that has emptied its other slot may be yet to come.
            known.into_iter().chain([at]).for_each(|at| self.vacate(at));
        }
        if let (Some(slot), Some((id, _))) = (self.slots.get_mut(at), content) {
            slot.is_changed |= core::mem::replace(&mut slot.content, content) != content;
            if known != Some(at) {
                self.by_id.insert(id.get(), at);
            }
        }
    }
}

/// Keeps a mirror of up to `SLOTS` entities, from frames of up to `FRAME` bytes, which must be no
/// fewer than its server's. With fewer slots than that has, it gets the nearest.
///
/// Pass what the server sends to [`receive`](Self::receive). In each tick, call
/// [`apply`](Self::apply) and send the [`acknowledgement`](Self::acknowledgement). A slot takes about
/// 22 bytes and a `T`.
#[derive(Clone)]
pub struct Client<T, const SLOTS: usize, const FRAME: usize> {
    slots: Slots<T, SLOTS>,
    receiver: Receiver<FRAME>,
    session: Session,
    protocol: u16,
    missing: u16,
}

opaque_format!([T, const SLOTS: usize, const FRAME: usize] Client<T, SLOTS, FRAME>, "Client");

impl<T: Replicated, const SLOTS: usize, const FRAME: usize> Client<T, SLOTS, FRAME> {
    /// For a server with this `protocol`, and a world that has no mirrored entities.
    pub const fn new(protocol: u16) -> Self {
        let empty = Slot {
            content: None,
            entity: None,
            references: 0,
            is_changed: false,
            is_left_over: false,
        };
        let slots = Slots {
            slots: [empty; SLOTS],
            by_id: Chains::new(),
            moved: 0,
        };
        Self {
            slots,
            receiver: Receiver::new(),
            session: Session::NONE,
            protocol,
            missing: 0,
        }
    }

    /// Takes bytes from the server, in pieces of any size. A frame counts whole or not at all.
    ///
    /// # Errors
    ///
    /// [`Error::OtherProtocol`]. It has still taken the other frames.
    pub fn receive(&mut self, bytes: &[u8]) -> Result<(), Error> {
        let mut result = Ok(());
        self.receiver.feed(TO_CLIENT, bytes, |contents| {
            let mut bits = BitReader::new(contents);
            let Some(header) = Header::unpack(&mut bits) else {
                return false;
            };
            if header.protocol != self.protocol {
                result = Err(Error::OtherProtocol(header.protocol));
                return false;
            }
            if Record::<T>::unpack_all(bits.clone(), drop).is_none() {
                return false;
            }
            match self.session.judge(&header) {
                Verdict::Drop => return true,
                Verdict::Begin => (0..SLOTS).for_each(|at| self.slots.vacate(at)),
                Verdict::Take => {}
            }
            Record::unpack_all(bits, |record| self.slots.set(record)).is_some()
        });
        result
    }

    /// Brings `world` up to what has been received: first what has left, then what has entered, then
    /// the states. An entity that you have despawned comes back.
    ///
    /// # Errors
    ///
    /// The first of `mirror`, such as a full world. It does all the rest, tells the server, and tries
    /// again in the next call.
    pub fn apply<S: Schema>(
        &mut self,
        world: &mut World<S>,
        mirror: &mut impl Mirror<S, State = T>,
    ) -> Result<(), Error> {
        let (slots, mut result) = (&mut self.slots, Ok(()));
        for slot in &mut slots.slots {
            if core::mem::take(&mut slot.is_left_over)
                && let Some(entity) = slot.entity.take()
            {
                mirror.despawn(world, entity);
            }
        }
        self.missing = 0;
        for slot in &mut slots.slots {
            if let Some((id, state)) = &slot.content
                && !slot.entity.is_some_and(|entity| world.contains(entity))
            {
                let spawned = mirror.spawn(world, *id, state);
                if core::mem::replace(&mut slot.entity, spawned.ok()) != slot.entity {
                    slots.moved |= id_set(*id);
                }
                (slot.is_changed, result) = (true, result.and(spawned.map(drop)));
                self.missing += u16::from(spawned.is_err());
            }
        }
        let moved = core::mem::take(&mut slots.moved);
        for at in 0..SLOTS {
            let slot = &slots.slots[at];
            if (slot.is_changed || slot.references & moved != 0)
                && let (Some((_, state)), Some(entity)) = (&slot.content, slot.entity)
            {
                let mut ids = Ids {
                    find: &|id| slots.entity(id),
                    asked: 0,
                };
                let updated = mirror.update(world, entity, state, &mut ids);
                (slots.slots[at].references, slots.slots[at].is_changed) =
                    (ids.asked, updated.is_err());
                result = result.and(updated);
            }
        }
        result
    }

    /// The frame that tells the server what has arrived, and whether the client is full.
    pub fn acknowledgement<'b>(&self, out: &'b mut [u8; ACKNOWLEDGEMENT_BYTES]) -> &'b [u8] {
        let acknowledgement = Acknowledgement {
            taken: self.session.taken,
            slots: SLOTS as u16,
            missing: self.missing,
        };
        acknowledgement.encode(out).unwrap_or_default()
    }

    /// The mirror of an entity, unless it is outside the bubble.
    pub fn entity(&self, id: NetId) -> Option<Entity> {
        self.slots.entity(id)
    }

    /// What it has been sent of each entity in the bubble.
    pub fn states(&self) -> impl Iterator<Item = (NetId, &T)> {
        self.slots
            .slots
            .iter()
            .filter_map(|slot| slot.content.as_ref())
            .map(|(id, state)| (*id, state))
    }

    /// How many frames were damaged, too long or of another protocol. It wraps.
    pub const fn refused_frames(&self) -> u32 {
        self.receiver.refused
    }
}
