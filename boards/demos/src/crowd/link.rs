//! The second world, and the lossy link that it is mirrored over.

use ecs_nostd::{Component, Config, Entity, World, schema};
use ecs_sim::Error;
use ecs_sim::math::{Fix, Number, Point, Real, Vec2, fix};
use ecs_sim::movement::{Heading, Position};
use ecs_sim::replication::{
    BitReader, BitWriter, Bubble, Client, Ids, Interest, Mirror, NetId, Networked, Quantiser,
    Replicated, Server,
};

use super::{Fleet, Job, Robot};
use crate::random::Random;

/// The radius of what is mirrored around the camera.
pub(super) const BUBBLE: i32 = 130;
/// The bytes of a tick: what a UART at 115,200 baud carries in that time.
const BUDGET: usize = 576;
const PROTOCOL: u16 = 1;
/// In quarters of a unit.
const PLACE: Quantiser = Quantiser::new(Fix::ZERO, fix(4095.0), 14);
const DIRECTION: Quantiser = Quantiser::new(fix(-1.0), fix(0.99), 4);

/// What is sent of a robot, in 38 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sighting {
    place: Vec2<u16>,
    direction: Vec2<u8>,
    job: Job,
}

impl Replicated for Sighting {
    fn pack(&self, out: &mut BitWriter<'_>) {
        out.put(
            u32::from(self.place.x) << PLACE.bits() | u32::from(self.place.y),
            2 * PLACE.bits(),
        );
        out.put(
            u32::from(self.direction.x << DIRECTION.bits() | self.direction.y) << 2
                | self.job as u32,
            2 * DIRECTION.bits() + 2,
        );
    }

    fn unpack(input: &mut BitReader<'_>) -> Option<Self> {
        let (y, x) = (
            input.take(PLACE.bits())? as u16,
            input.take(PLACE.bits())? as u16,
        );
        let job =
            [Job::Fetching, Job::Carrying, Job::Hungry, Job::Charging][input.take(2)? as usize % 4];
        let (down, across) = (
            input.take(DIRECTION.bits())? as u8,
            input.take(DIRECTION.bits())? as u8,
        );
        Some(Self {
            place: Vec2::new(x, y),
            direction: Vec2::new(across, down),
            job,
        })
    }
}

/// A robot in the second world.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Echo {
    /// Where it is.
    pub place: Point,
    /// About a unit vector.
    pub direction: Point,
    /// What it is about.
    pub job: Job,
}

impl From<&Sighting> for Echo {
    fn from(sighting: &Sighting) -> Self {
        Self {
            place: sighting.place.map(|code| PLACE.decode(code.into())),
            direction: sighting.direction.map(|code| DIRECTION.decode(code.into())),
            job: sighting.job,
        }
    }
}

schema! {
    /// The schema of the second world.
    pub Mirrored: Echo
}

struct Echoes;

impl Mirror<Mirrored> for Echoes {
    type State = Sighting;

    fn spawn(
        &mut self,
        world: &mut World<Mirrored>,
        _: NetId,
        sighting: &Sighting,
    ) -> Result<Entity, Error> {
        Ok(world.spawn(Echo::from(sighting))?)
    }

    fn update(
        &mut self,
        world: &mut World<Mirrored>,
        entity: Entity,
        sighting: &Sighting,
        _: &mut Ids<'_>,
    ) -> Result<(), Error> {
        *world.get_mut::<Echo>(entity)? = sighting.into();
        Ok(())
    }
}

/// A server, a client with a world of up to `SLOTS` robots, and a wire between them.
pub struct Link<const SLOTS: usize> {
    server: Server<Sighting, SLOTS, BUDGET>,
    client: Client<Sighting, SLOTS, BUDGET>,
    mirror: World<Mirrored>,
    wire: Random,
    lost_percent: i16,
}

/// The robots around the camera.
fn sightings<S: Fleet>(world: &World<S>) -> impl Iterator<Item = (NetId, Interest, Sighting)> {
    let bubble = Bubble::new(super::camera(world), Fix::from_int(BUBBLE).into(), 3);
    let robots = world.view::<(
        &Position<S::Number>,
        &Networked,
        &Heading<S::Number>,
        &Robot,
    )>();
    robots
        .into_iter()
        .filter_map(move |(position, networked, heading, robot)| {
            let interest = bubble.interest(position.vector())?;
            let place = position
                .vector()
                .map(|value| PLACE.encode::<<S::Number as Number>::Real>(value) as u16);
            let direction = heading
                .direction
                .map(|value| DIRECTION.encode(value.to_fix()) as u8);
            Some((
                networked.id()?,
                interest,
                Sighting {
                    place,
                    direction,
                    job: robot.job,
                },
            ))
        })
}

impl<const SLOTS: usize> Link<SLOTS> {
    /// The capacities of the second world.
    pub const CONFIG: Config = {
        let config = Config::new().entities(SLOTS).chunk_bytes(512).archetypes(1);
        config.chunks(SLOTS.div_ceil(config.rows_per_chunk::<Mirrored, Echo>()))
    };

    /// Its wire loses so many of a hundred frames, in each direction.
    pub fn new(mirror: World<Mirrored>, lost_percent: u8, seed: u64) -> Self {
        Self {
            server: Server::new(PROTOCOL, 0),
            client: Client::new(PROTOCOL),
            mirror,
            wire: Random::new(seed),
            lost_percent: lost_percent.into(),
        }
    }

    /// The second world.
    pub const fn mirror(&self) -> &World<Mirrored> {
        &self.mirror
    }

    /// Sends a frame each way.
    #[inline(never)]
    pub fn tick<S: Fleet>(&mut self, world: &World<S>) -> Result<(), Error> {
        self.server.update(sightings(world));
        let mut frame = [0; BUDGET];
        let len = self.server.write(&mut frame)?;
        if self.wire.below(100) >= self.lost_percent {
            self.client.receive(frame.get(..len).unwrap_or_default())?;
        }
        self.client.apply(&mut self.mirror, &mut Echoes)?;
        if self.wire.below(100) >= self.lost_percent {
            self.server
                .receive(self.client.acknowledgement(&mut [0; _]));
        }
        Ok(())
    }

    /// Whether the mirror comes to hold just what is in the bubble, within 100 ticks in which `world`
    /// stands still.
    pub fn catches_up<S: Fleet>(&mut self, world: &World<S>) -> Result<bool, Error> {
        for _ in 0..100 {
            self.tick(world)?;
        }
        let report = self.server.report();
        let is_right = sightings(world).all(|(id, interest, sighting)| {
            let echo = self
                .client
                .entity(id)
                .and_then(|entity| self.mirror.get::<Echo>(entity).ok());
            match self.server.contains(id) {
                true => echo == Some(&Echo::from(&sighting)),
                false => echo.is_none() && (!interest.may_enter || report.entities == SLOTS),
            }
        });
        Ok(is_right && report.entities > 0 && self.mirror.len() == report.entities)
    }
}
