//! The names that entities have on a link.

use core::num::NonZeroU32;

use ecs_nostd::{
    Component, Entity, Has, IncludeDisabled, Plugin, Query, ResMut, Resource, Schedule,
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
    index: u32,
}

impl Networked {
    /// With no id until the end of the frame.
    pub const fn new() -> Self {
        Self { id: None, index: 0 }
    }

    /// Its id, which no other entity has had. A copy has that of its original until `number` runs.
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

/// The plugin that numbers each new or copied [`Networked`] entity, and the resource with its count.
/// Its system is `number`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[cfg_attr(feature = "snapshot", derive(Serialize, Deserialize, crate::Reflect))]
pub struct NetIds(u32);

impl NetIds {
    /// It starts at 1.
    pub const fn new() -> Self {
        Self(0)
    }
}

fn number(
    mut entities: Query<(Entity, &mut Networked), IncludeDisabled>,
    mut given: ResMut<NetIds>,
) -> Result<(), Error> {
    let mut result = Ok(());
    entities.for_each(|(entity, own)| {
        if own.id.is_none() || own.index != entity.index() {
            *own = Networked {
                id: NetId::new(given.0.wrapping_add(1)),
                index: entity.index(),
            };
            match own.id {
                Some(id) => given.0 = id.get(),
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
