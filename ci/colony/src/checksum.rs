//! A checksum of a world by its queries, which owes nothing to snapshots.

use crc::{CRC_32_ISO_HDLC, Crc, NoTable};
use ecs_nostd::{ChildOf, Entity, IncludeDisabled, IncludePrefabs, World};

use crate::{Ants, Cargo, Follows, Pace, Position, Team};

const CRC: Crc<u32, NoTable> = Crc::<u32, NoTable>::new(&CRC_32_ISO_HDLC);

pub fn fold(checksum: u32, number: u32) -> u32 {
    CRC.checksum([checksum, number].map(u32::to_le_bytes).as_flattened())
}

pub fn handle(entity: Entity) -> u32 {
    entity.generation() << 16 | entity.index()
}

/// Of the handles, bits, values and edges in their order.
pub fn checksum(world: &World<Ants>) -> u32 {
    let mut sum = 0;
    let mut add = |number| sum = fold(sum, number);
    for ant in world.view_filtered::<Entity, (IncludeDisabled, IncludePrefabs)>() {
        add(handle(ant));
        let bits = [
            world.is_entity_enabled(ant),
            world.is_prefab(ant),
            world.is_enabled::<Pace>(ant),
        ];
        add(bits
            .into_iter()
            .fold(0, |all, bit| all << 1 | u32::from(bit == Ok(true))));
        add(world
            .get::<Position>(ant)
            .map_or(0, |at| (at.x as u32) << 16 ^ at.y as u32));
        add(world.get::<Pace>(ant).map_or(0, |pace| pace.0.to_bits()));
        add(world
            .get::<Team>(ant)
            .map_or(u32::MAX, |team| team.0.into()));
        add(world.get::<Cargo>(ant).map_or(0, |cargo| match *cargo {
            Cargo::Leaves { count, grams } => !(count as u32) ^ (grams >> 16) as u32,
            Cargo::Ant(other) => handle(other),
        }));
        if let (Ok(follows), Ok(family)) =
            (world.links::<Follows>(ant), world.links::<ChildOf>(ant))
        {
            for (other, edge) in follows.outgoing().chain(follows.incoming()) {
                add(handle(other) ^ u32::from(edge.distance) << 8);
            }
            family
                .targets()
                .chain(family.sources())
                .for_each(|other| add(handle(other)));
        }
    }
    sum
}
