//! The program in the manual of release 0.1, as it was printed there.

use ecs_nostd::{Resource, ScheduleBuffer, Signals, schema, storage};
use ecs_sim::avoidance::{Avoidance, Body, Neighbours, Repulsion, Solid};
use ecs_sim::lanes::{Lane, LaneGraph, Place, Search, Travel, Traveller, Travels, polyline};
use ecs_sim::math::{fix, point};
use ecs_sim::movement::{Mobile, Motion, Movement, Placed, Position};
use ecs_sim::spawn::{Share, SpawnedBy, Spawner, Spot, places};
use ecs_sim::tree::{Mind, Minds, State, Status, Thinks, Tree, tasks::FollowPath};
use ecs_sim::{Clock, Cue, Error, TagFilter};

/// Or `ecs_sim::math::Px`, on a chip without an FPU.
type N = f32;

schema! {
    Town: Position<N>, Motion<N>, Body<N>, Traveller, Mind, SpawnedBy, Signals<Cue>[16],
    Resource<Clock>, Resource<Search<8>>, Resource<Neighbours<N, 8>>
}
storage! { static STORE: Town, chunks = 1, chunk_bytes = 2048, entities = 8 }

const ANY: TagFilter = TagFilter::EVERYTHING;
const ROAD: LaneGraph = LaneGraph::new(&[
    Lane::new(&polyline([point(0.0, 0.0), point(60.0, 0.0)])).with_links(&[1]),
    Lane::new(&polyline([point(60.0, 0.0), point(60.0, 40.0)])),
]);
const GOAL: Place = Place {
    lane: 1,
    distance: fix(40.0),
};
const ELBOWS: Repulsion = Repulsion::new(fix(1.0), fix(40.0)).with_evasion(fix(0.5), fix(20.0));

static TREES: [Tree<Town>; 1] =
    [Tree::new(&State::new("walk").tasks(&[
        &FollowPath::<_, N>::new(|_, _| Some(GOAL), ANY),
    ]))];

const WALKERS: Spawner<Town> = Spawner::new(
    SpawnedBy(0),
    &[Share::new(
        1,
        &(
            Placed::<N>::new(),
            Mobile::<N>::new(fix(10.0), fix(40.0), fix(8.0)),
            Solid::<N>::new(fix(1.0)),
            Travels::<N>::new(),
            Thinks(0),
        ),
    )],
);

#[test]
fn the_first_crowd_of_the_manual_still_arrives() -> Result<(), Error> {
    let (mut world, mut schedule) = (STORE.take()?, ScheduleBuffer::<Town, 1536, Error>::new());
    schedule.install(&mut world, Clock::fixed(1000, 50))?;
    schedule.install(&mut world, Movement::<N>::new())?;
    schedule.install(&mut world, Avoidance::<N, 8>::new(fix(8.0), ELBOWS))?;
    schedule.install(&mut world, Travel::<N, 8, 2>::new(ROAD, fix(4.0), fix(6.0)))?;
    schedule.install(&mut world, Minds::<_, 4>::new(&TREES))?;
    WALKERS.spawn(
        &mut world,
        6,
        places::along_lanes(ROAD, ANY, 6),
        Spot::place::<N>,
    )?;

    (0..300).try_for_each(|tick| schedule.run(&mut world, tick))?;
    assert!(
        world
            .view::<&Mind>()
            .into_iter()
            .all(|mind| mind.status() == Status::Succeeded)
    );
    Ok(())
}
