//! Mirrors of a world, over any byte link.
//!
//! | End | The schema lists |
//! | --- | --- |
//! | A [`Server`] for each client | [`Networked`] and `Resource<NetIds>`, for the plugin [`NetIds`] |
//! | [`Client`] | what your [`Mirror`] spawns |
//!
//! Neither end does any I/O: each writes frames into your buffer, and takes whatever bytes you have
//! received. The link may lose, repeat, reorder and corrupt them, and either end may start again.
//! The checksum is against accidents, not against forgery.
//!
//! ```
//! use ecs_nostd::{Component, Entity, World, schema, storage};
//! use ecs_sim::Error;
//! use ecs_sim::replication::{
//!     BitReader, BitWriter, Client, Ids, Interest, Mirror, NetId, Replicated, Server,
//! };
//!
//! #[derive(Component, Clone, Copy, PartialEq)]
//! struct Lamp(u8);
//!
//! impl Replicated for Lamp {
//!     fn pack(&self, out: &mut BitWriter<'_>) {
//!         out.put(self.0.into(), 4);
//!     }
//!
//!     fn unpack(input: &mut BitReader<'_>) -> Option<Self> {
//!         Some(Self(input.take(4)? as u8))
//!     }
//! }
//!
//! schema! { Panel: Lamp }
//! storage! { static STORE: Panel, chunks = 1, chunk_bytes = 256, entities = 8 }
//!
//! struct Lamps;
//!
//! impl Mirror<Panel> for Lamps {
//!     type State = Lamp;
//!
//!     fn spawn(&mut self, world: &mut World<Panel>, _: NetId, lamp: &Lamp) -> Result<Entity, Error> {
//!         Ok(world.spawn(*lamp)?)
//!     }
//!
//!     fn update(&mut self, world: &mut World<Panel>, entity: Entity, lamp: &Lamp, _: &mut Ids<'_>) -> Result<(), Error> {
//!         Ok(world.insert(entity, *lamp)?)
//!     }
//! }
//!
//! let (mut server, mut client) = (Server::<Lamp, 8, 64>::new(1, 0), Client::<Lamp, 8, 64>::new(1));
//! let (mut panel, mut link) = (STORE.take()?, [0; 64]);
//!
//! server.update([(NetId::new(1).unwrap(), Interest::ALWAYS, Lamp(9))]);
//! let sent = server.write(&mut link)?;
//! client.receive(&link[..sent])?;
//! client.apply(&mut panel, &mut Lamps)?;
//! server.receive(client.acknowledgement(&mut [0; _]));
//! assert_eq!(panel.view::<&Lamp>().single()?.0, 9);
//! # Ok::<(), Error>(())
//! ```

mod bits;
mod client;
mod id;
mod interest;
mod outbox;
mod server;
mod session;
mod wire;

pub use bits::{BitReader, BitWriter, Quantiser, Replicated};
pub use client::{Client, Ids, Mirror};
pub use id::{NetId, NetIds, Networked};
pub use interest::{Bubble, Interest};
pub use server::{Report, Server};
pub use wire::ACKNOWLEDGEMENT_BYTES;
