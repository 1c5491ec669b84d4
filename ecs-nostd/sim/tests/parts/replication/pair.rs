//! A server and a client, and what the one is to tell the other.

use std::collections::BTreeMap;

use ecs_nostd::{Component, Entity, World, schema};
use ecs_sim::Error;
use ecs_sim::replication::{
    BitReader, BitWriter, Client, Ids, Interest, Mirror, NetId, Replicated, Server,
};

use super::link::Link;
use crate::rig::world;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Thing {
    pub value: u32,
    pub friend: Option<NetId>,
}

impl Replicated for Thing {
    fn pack(&self, out: &mut BitWriter<'_>) {
        out.put(self.value, 20);
        self.friend.pack(out);
    }

    fn unpack(input: &mut BitReader<'_>) -> Option<Self> {
        Some(Self {
            value: input.take(20)?,
            friend: Replicated::unpack(input)?,
        })
    }
}

#[derive(Component, Debug, PartialEq)]
pub struct Image {
    value: u32,
    friend: Option<Entity>,
}

schema! { pub Far: Image }

struct Images;

impl Mirror<Far> for Images {
    type State = Thing;

    fn spawn(&mut self, world: &mut World<Far>, _: NetId, _: &Thing) -> Result<Entity, Error> {
        Ok(world.spawn(Image {
            value: u32::MAX,
            friend: None,
        })?)
    }

    fn update(
        &mut self,
        world: &mut World<Far>,
        entity: Entity,
        thing: &Thing,
        ids: &mut Ids<'_>,
    ) -> Result<(), Error> {
        Ok(world.insert(
            entity,
            Image {
                value: thing.value,
                friend: thing.friend.and_then(|id| ids.entity(id)),
            },
        )?)
    }
}

pub fn id(number: usize) -> NetId {
    NetId::new(number as u32).unwrap()
}

pub struct Pair<const SLOTS: usize> {
    pub truth: BTreeMap<NetId, (Interest, Thing)>,
    pub server: Server<Thing, 48, 256>,
    pub client: Client<Thing, SLOTS, 256>,
    pub world: World<Far>,
    pub budget: usize,
    /// The server's bytes so far.
    pub sent: usize,
    link: Link,
}

impl<const SLOTS: usize> Pair<SLOTS> {
    pub fn new(entities: usize, link: Link) -> Self {
        Self {
            truth: BTreeMap::new(),
            server: Server::new(1, 0),
            client: Client::new(1),
            world: world(entities),
            budget: 80,
            sent: 0,
            link,
        }
    }

    pub fn restart_client(&mut self) {
        self.client = Client::new(1);
        self.world.clear();
    }

    pub fn tick(&mut self) -> Result<(), Error> {
        self.server.update(
            self.truth
                .iter()
                .map(|(&id, &(interest, thing))| (id, interest, thing)),
        );
        let mut frame = vec![0; self.budget];
        let len = self.server.write(&mut frame)?;
        self.sent += len;
        self.link
            .carry(0, &frame[..len])
            .iter()
            .try_for_each(|piece| self.client.receive(piece))?;
        let applied = self.client.apply(&mut self.world, &mut Images);
        self.link
            .carry(1, self.client.acknowledgement(&mut [0; _]))
            .iter()
            .for_each(|piece| self.server.receive(piece));
        applied
    }

    fn is_mirrored(&self) -> bool {
        self.world.len() == self.truth.len()
            && self.truth.iter().all(|(&id, (_, thing))| {
                let expected = Image {
                    value: thing.value,
                    friend: thing.friend.and_then(|id| self.client.entity(id)),
                };
                self.client
                    .entity(id)
                    .is_some_and(|entity| self.world.get::<Image>(entity) == Ok(&expected))
            })
    }

    #[track_caller]
    pub fn converge(&mut self, ticks: usize) {
        let has_converged = (0..ticks).any(|_| self.tick().is_ok() && self.is_mirrored());
        assert!(has_converged, "{:?}", self.server.report());
    }
}
