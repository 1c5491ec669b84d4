//! What a firmware can add to a view: inboxes to watch, and components to insert.

use serde::de::DeserializeOwned;

use super::protocol::Refusal;
use crate::entity::Entity;
use crate::event::Inbox;
use crate::raw::{Bundle, Id};
use crate::schema::{Component, Has, Schema};
use crate::store::PoolUsage;
use crate::world::World;

/// An [`Inbox`] of any type and size: see [`View::with_inboxes`](super::View::with_inboxes).
#[expect(private_bounds, reason = "it is sealed")]
pub trait AnyInbox: Gauge {}

impl<T, const N: usize> AnyInbox for Inbox<T, N> {}

pub(crate) trait Gauge {
    /// Its use, and the values that it has refused.
    fn read(&self) -> (PoolUsage, u32);
}

impl<T, const N: usize> Gauge for Inbox<T, N> {
    fn read(&self) -> (PoolUsage, u32) {
        self.usage()
    }
}

/// A component that the host may spawn, insert and remove: see
/// [`View::with_insertable`](super::View::with_insertable).
pub struct Insertable<S: Schema> {
    pub(super) member: u8,
    pub(super) insert: Insert<S>,
    pub(super) remove: fn(&mut World<S>, Entity) -> Result<(), Refusal>,
}

/// Gives a value to an entity, or to a new one, and returns that.
type Insert<S> = fn(&mut World<S>, Option<Entity>, &[u8]) -> Result<Entity, Refusal>;

crate::util::opaque_format!([S: Schema] Insertable<S>, "Insertable");

impl<S: Schema> Insertable<S> {
    /// The component `T`, which the catalog lists too.
    pub const fn of<T: Component + Bundle<S> + DeserializeOwned>() -> Self
    where
        S: Has<T>,
    {
        Self {
            member: Id::<S>::of::<T>().get(),
            insert: |world, entity, bytes| {
                let Ok((value, [])) = postcard::take_from_bytes::<T>(bytes) else {
                    return Err(Refusal::BadValue);
                };
                let done = match entity {
                    Some(entity) => world.insert(entity, value).map(|()| entity),
                    None => world.spawn(value),
                };
                done.map_err(|rejected| rejected.error.into())
            },
            remove: |world, entity| Ok(world.remove::<T>(entity).map(drop)?),
        }
    }
}
