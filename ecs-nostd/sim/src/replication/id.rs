//! The names that entities have on a link.

use core::num::NonZeroU32;

use ecs_nostd::{
    Changed, Component, Entity, Has, IncludeDisabled, Plugin, Query, ResMut, Resource, Schedule,
    ScheduleError, Schema, World,
};

use super::{BitReader, BitWriter, Replicated};
use crate::template::Trait;
use crate::{Error, Failure, phase};

/// What every client knows an entity by. To send a reference, put an `Option` of this in your
/// [`Replicated`] type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[cfg_attr(feature = "snapshot", derive(Serialize, Deserialize, crate::Reflect))]
pub struct NetId(NonZeroU32);

impl NetId {
    /// With a number of your own, which is not zero. Small ones take fewer bits.
    pub const fn new(number: u32) -> Option<Self> {
        match NonZeroU32::new(number) {
            Some(number) => Some(Self(number)),
            None => None,
        }
    }

    /// Its number.
    pub const fn get(self) -> u32 {
        self.0.get()
    }
}

impl Replicated for Option<NetId> {
    fn pack(&self, out: &mut BitWriter<'_>) {
        out.put_short(self.map_or(0, NetId::get));
    }

    fn unpack(input: &mut BitReader<'_>) -> Option<Self> {
        input.take_short().map(NetId::new)
    }
}

/// Has [`NetIds`] give an entity a [`NetId`]. It is its own trait, too.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[cfg_attr(feature = "snapshot", derive(Serialize, Deserialize, crate::Reflect))]
pub struct Networked {
    id: Option<NetId>,
    /// The slot of the entity that it was given to. That of a copy is another.
    index: Holder,
}

stored_as! {
    u32 = "u32";
    /// The slot of the entity that has an id. Its top bit says that [`NetIds`] of this world has vouched
    /// for the id. That bit is not saved, so an entity from a snapshot lacks it.
    #[derive(Clone, Copy, Debug, Default)]
    struct Holder(u32);
}

impl Holder {
    const VOUCHED: u32 = 1 << 31;

    const fn vouched(entity: Entity) -> Self {
        Self(entity.index() | Self::VOUCHED)
    }
}

impl From<u32> for Holder {
    fn from(index: u32) -> Self {
        Self(index & !Self::VOUCHED)
    }
}

impl From<Holder> for u32 {
    fn from(holder: Holder) -> Self {
        holder.0 & !Holder::VOUCHED
    }
}

impl PartialEq for Holder {
    fn eq(&self, other: &Self) -> bool {
        u32::from(*self) == u32::from(*other)
    }
}

impl Eq for Holder {}

impl Networked {
    /// With no id until the end of the frame.
    pub const fn new() -> Self {
        Self {
            id: None,
            index: Holder(0),
        }
    }

    /// Its id, which no other entity has had. A copy or a merged entity has that of its original until
    /// `number` runs.
    #[inline]
    pub const fn id(&self) -> Option<NetId> {
        self.id
    }
}

impl Trait for Networked {
    type Components = (Self,);
    type Shared = ();
    type Requires = ();

    fn build(&self) -> (Self::Components, ()) {
        ((Self::new(),), ())
    }
}

stored_as! {
    SavedIds = "SavedIds";
    /// The plugin that numbers each new, copied or merged [`Networked`] entity, and the resource with its
    /// count. Its system is `number`.
    ///
    /// Entities that are loaded together with this resource keep their ids.
    #[derive(Clone, Copy, Debug)]
    pub struct NetIds {
        given: u32,
        /// Whether it has come from a snapshot since `number` last ran.
        is_loaded: bool,
    }
}

/// What a snapshot has of [`NetIds`]: the count.
#[cfg(feature = "snapshot")]
#[derive(Serialize, Deserialize, crate::Reflect)]
#[reflect(name = "NetIds")]
struct SavedIds(u32);

#[cfg(feature = "snapshot")]
impl From<SavedIds> for NetIds {
    fn from(SavedIds(given): SavedIds) -> Self {
        Self {
            given,
            is_loaded: true,
        }
    }
}

#[cfg(feature = "snapshot")]
impl From<NetIds> for SavedIds {
    fn from(ids: NetIds) -> Self {
        Self(ids.given)
    }
}

impl NetIds {
    /// It starts at 1.
    pub const fn new() -> Self {
        Self {
            given: 0,
            is_loaded: false,
        }
    }
}

impl Default for NetIds {
    fn default() -> Self {
        Self::new()
    }
}

impl PartialEq for NetIds {
    fn eq(&self, other: &Self) -> bool {
        self.given == other.given
    }
}

impl Eq for NetIds {}

type Numbered<'w, 'a> =
    Query<'w, (Entity, &'a mut Networked), (Changed<Networked>, IncludeDisabled)>;

/// Lets the entities of a loaded world keep their ids. A merge may have followed the load, so of
/// those with the same id only the first keeps it.
///
/// Each pass settles a window of ids, from the least that is left.
#[inline(never)]
fn vouch_for_loaded(entities: &mut Numbered, given: u32) {
    const WORDS: usize = 32;
    let mut next = Some(1);
    while let Some(first) = next.take() {
        let mut taken = [0_u32; WORDS];
        entities.for_each(|(entity, own)| {
            let id = own.id.map_or(0, NetId::get);
            if own.index.0 != entity.index() || !(first..=given).contains(&id) {
                return;
            }
            let bit = 1 << ((id - first) % u32::BITS);
            match taken.get_mut(((id - first) / u32::BITS) as usize) {
                Some(word) if *word & bit == 0 => {
                    (*word, own.index) = (*word | bit, Holder::vouched(entity));
                }
                Some(_) => own.id = None,
                None => next = Some(next.map_or(id, |least: u32| least.min(id))),
            }
        });
    }
}

fn number(mut entities: Numbered, mut ids: ResMut<NetIds>) -> Result<(), Error> {
    if ids.is_loaded {
        ids.is_loaded = false;
        vouch_for_loaded(&mut entities, ids.given);
    }
    let mut result = Ok(());
    entities.for_each(|(entity, own)| {
        let index = Holder::vouched(entity);
        if own.id.is_none() || own.index.0 != index.0 {
            let id = NetId::new(ids.given.wrapping_add(1));
            *own = Networked { id, index };
            match id {
                Some(id) => ids.given = id.get(),
                None => {
                    result = Err(Error::Full {
                        what: "network ids",
                        limit: u32::MAX as usize,
                    })
                }
            }
        }
    });
    result
}

impl<S: Schema + Has<Networked> + Has<Resource<NetIds>>, E: Failure> Plugin<S, E> for NetIds {
    fn install(
        self,
        world: &mut World<S>,
        schedule: &mut Schedule<S, E>,
    ) -> Result<(), ScheduleError> {
        schedule.add("number", number)?.in_phase(&phase::SETTLE);
        world.insert_resource(self);
        Ok(())
    }
}
