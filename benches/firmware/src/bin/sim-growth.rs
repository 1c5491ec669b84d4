//! Counts the instructions of each module of `ecs-sim`, for 100 entities and for ten times as many.
//!
//! The maps grow with the entities, so the density stays the same, except in the heap.

#![no_std]
#![no_main]

use defmt::unwrap;
use ecs_demos::crowd::sim;
use ecs_emulated::InstructionCounter;
use ecs_nostd::{
    ChildOf, Entity, Resource, ScheduleBuffer, Schema, Signals, World, schema, storage,
};
use ecs_target_benches::report_at;
use sim::avoidance::{Avoidance, Body, Neighbours, Repulsion, Solid, Wall, WallGrid, Walls};
use sim::detail::{Detailed, Due, Level, LevelOfDetail, Lod, Rates, Viewer};
use sim::lanes::{
    Lane, LaneGraph, LaneGrid, LaneId, Place, Search, Travel, Traveller, Travels, Trip, Vertex,
    polyline,
};
use sim::math::{Fix, Point, Vec2, fix};
use sim::movement::{
    Faces, Heading, Mobile, Motion, Movement, Placed, Position, Steering, Turning,
};
use sim::objects::{Claim, Request, Slot, SlotGrid, Slots};
use sim::replication::{Client, Ids, Interest, Mirror, NetId, NetIds, Networked, Server};
use sim::representation::{
    Actor, Actors, Casting, Form, Instances, Instancing, Representation, Represented,
};
use sim::spawn::{Share, SpawnedBy, Spawner, Spot};
use sim::traffic::{HeedsTraffic, Queues, Queuing, Traffic};
use sim::transform::{Global, Globals, Propagation, Transform, Transform2};
use sim::tree::{Context, Mind, Minds, State, Status, Thinks, Tree};
use sim::{Clock, Cue, Error, TagFilter, Tags};

type Pose = Transform2<f32>;

const ANY: TagFilter = TagFilter::EVERYTHING;
const ELBOWS: Repulsion = Repulsion::new(fix(1.0), fix(40.0)).with_evasion(fix(0.5), fix(20.0));
/// The frames that each case is counted for.
const FRAMES: usize = 8;
/// From one agent to the next.
const PITCH: i32 = 6;
const COLUMNS: usize = 20;

/// A place of a road that winds through a block, row by row.
const fn corner(index: usize) -> Point {
    let (row, column) = (index / COLUMNS, index % COLUMNS);
    let column = if row % 2 == 0 {
        column
    } else {
        COLUMNS - 1 - column
    };
    Vec2::new(
        Fix::from_int(column as i32 * PITCH),
        Fix::from_int(row as i32 * PITCH),
    )
}

/// A lane and a wall for each piece of that road.
const fn pieces<const COUNT: usize>() -> ([[Vertex; 2]; COUNT], [Wall; COUNT]) {
    let (mut lines, mut walls) = (
        [[Vertex::ORIGIN; 2]; COUNT],
        [Wall {
            from: Vec2::ZERO,
            to: Vec2::ZERO,
        }; COUNT],
    );
    let mut index = 0;
    while index < COUNT {
        let Vec2 { x, y } = corner(index);
        let y = Fix::from_bits(y.to_bits() + Fix::from_int(PITCH / 2).to_bits());
        let end = Fix::from_bits(x.to_bits() + Fix::ONE.to_bits());
        lines[index] = polyline([corner(index), corner(index + 1)]);
        walls[index] = Wall {
            from: Vec2::new(x, y),
            to: Vec2::new(end, y),
        };
        index += 1;
    }
    (lines, walls)
}

const fn road<const COUNT: usize>(lines: &'static [[Vertex; 2]; COUNT]) -> [Lane; COUNT] {
    let (mut lanes, mut index) = ([Lane::new(&[]); COUNT], 0);
    while index < COUNT {
        lanes[index] = Lane::new(&lines[index]);
        if index + 1 < COUNT {
            lanes[index] = lanes[index].with_links(&[index as LaneId + 1]);
        }
        index += 1;
    }
    lanes
}

fn start_of(lane: usize) -> Place {
    Place {
        lane: lane as LaneId,
        distance: Fix::ZERO,
    }
}

#[derive(Clone, Copy)]
struct Puppet;

impl Actor for Puppet {}

impl<S: Schema> Mirror<S> for Puppet {
    type State = Option<NetId>;

    fn spawn(&mut self, world: &mut World<S>, _: NetId, _: &Self::State) -> Result<Entity, Error> {
        Ok(world.spawn(())?)
    }

    fn update(
        &mut self,
        _: &mut World<S>,
        _: Entity,
        _: &Self::State,
        _: &mut Ids<'_>,
    ) -> Result<(), Error> {
        Ok(())
    }
}

/// A task that counts its runs, and asks for one in each frame.
fn fidget<S: ecs_nostd::Has<Resource<usize>>>(
    context: &mut Context<'_, S>,
) -> Result<Status, Error> {
    *context.world.resource_mut::<usize>()? += 1;
    context.wake_after(0);
    Ok(Status::Running)
}

/// A schedule with these plugins, and the clock.
macro_rules! schedule {
    ($world:ident: $($plugin:expr),*) => {{
        let mut schedule = ScheduleBuffer::<_, 2048, Error>::new();
        unwrap!(schedule.install($world, Clock::fixed(1000, 50)));
        $(unwrap!(schedule.install($world, $plugin));)*
        schedule
    }};
}

macro_rules! at_size {
    ($module:ident: $count:literal) => {
        mod $module {
            use defmt::{assert, assert_eq};

            use super::*;

            const COUNT: usize = $count;
            const TENTH: usize = COUNT / 10;

            schema! {
                Town: Position<f32>, Motion<f32>, Heading<f32>, Body<f32>, Traveller, Queuing, Mind, Lod<f32>, Due, Viewer,
                Representation, Networked, SpawnedBy, Slot, Claim, Pose, Globals<Pose>, ChildOf, Signals<Cue>[COUNT],
                Resource<Clock>, Resource<NetIds>, Resource<usize>, Resource<Search<COUNT>>, Resource<Traffic<COUNT>>,
                Resource<Neighbours<f32, COUNT>>, Resource<WallGrid<f32, COUNT>>, Resource<SlotGrid<f32, COUNT>>,
                Resource<Actors<Puppet, TENTH>>, Resource<Instances<f32, COUNT>>
            }
            storage! { static STORE: Town, chunks = 4 + COUNT / 15, chunk_bytes = 4096, entities = 2 * COUNT, edges = COUNT }

            static PIECES: ([[Vertex; 2]; COUNT], [Wall; COUNT]) = pieces();
            static LANES: [Lane; COUNT] = road(&PIECES.0);
            static ROAD: LaneGraph = LaneGraph::with_grid(&LaneGrid::new(&LANES));
            static TREES: [Tree<Town>; 1] = [Tree::new(&State::new("fidget").tasks(&[&fidget]))];
            const AGENTS: Spawner<Town> = Spawner::new(SpawnedBy(0), &[Share::new(1, &(
                Placed::<f32>::new(), Mobile::<f32>::new(fix(10.0), fix(40.0), fix(8.0)), Faces::<f32>::new(),
                Solid::<f32>::new(Fix::ONE), Travels::<f32>::new(), HeedsTraffic, Thinks(0), Detailed::<f32>::new(),
                Represented::<f32>::new([Form::Actor(0), Form::Instance, Form::Instance, Form::Instance]), Networked::new(),
            ))]);

            /// Replaces the world's entities with agents that each head for the corner three ahead.
            fn populate(world: &mut World<Town>, place: fn(usize) -> Point) {
                world.clear();
                unwrap!(AGENTS.spawn(world, COUNT, 0.., |index: usize, draft| {
                    Spot::at(place(index)).place::<f32>(draft);
                    *unwrap!(draft.get_mut()) = Steering::<f32>::Seek(corner(index + 3).cast());
                    let traveller = unwrap!(draft.get_mut::<Traveller>());
                    traveller.set_place(Some(start_of(index)));
                    traveller.go_to(start_of((index + 15).min(COUNT - 1)), ANY);
                }));
            }

            /// Reports the instructions of a frame for each entity, after `skipped` frames.
            fn frames(
                counter: &mut InstructionCounter,
                case: &str,
                skipped: usize,
                world: &mut World<Town>,
                mut schedule: ScheduleBuffer<Town, 2048, Error>,
            ) {
                (0..skipped).for_each(|_| unwrap!(schedule.run(world, 0)));
                let total = (0..FRAMES).map(|_| counter.count(|| unwrap!(schedule.run(world, 0))));
                report_at(case, COUNT, total.sum(), FRAMES * COUNT);
            }

            fn agents(counter: &mut InstructionCounter, world: &mut World<Town>) {
                let has_moved = |world: &World<Town>| {
                    let places = world.view::<&Position<f32>>();
                    places.iter().zip(0..).filter(|(at, index)| at.vector() != corner(*index).cast()).count() > COUNT * 9 / 10
                };
                let total = counter.count(|| populate(world, corner));
                assert_eq!(world.len(), COUNT);
                report_at("spawn", COUNT, total, COUNT);

                let schedule = schedule!(world: Movement::<f32>::new(), Turning::<f32>::new(fix(7.0), fix(1.0)));
                frames(counter, "movement", 1, world, schedule);
                assert!(has_moved(world));

                for (case, place) in [("avoidance", corner as fn(usize) -> Point), ("avoidance_heap", |_| Vec2::ZERO)] {
                    populate(world, place);
                    let schedule = schedule!(world: Movement::<f32>::new(), Avoidance::<f32, COUNT>::new(fix(8.0), ELBOWS));
                    frames(counter, case, 0, world, schedule);
                    assert_eq!(unwrap!(world.resource::<Neighbours<f32, COUNT>>()).len(), COUNT);
                }

                populate(world, corner);
                let schedule = schedule!(world: Movement::<f32>::new(), Walls::<f32, COUNT>::new(&PIECES.1, fix(8.0), ELBOWS));
                frames(counter, "walls", 8, world, schedule);
                assert!(has_moved(world));

                for case in ["lanes", "traffic"] {
                    populate(world, corner);
                    let mut schedule = schedule!(world: Movement::<f32>::new(), Travel::<f32, COUNT, TENTH>::new(ROAD, fix(4.0), fix(1.0)));
                    if case == "traffic" {
                        unwrap!(schedule.install(world, Queues::<COUNT>::new(ROAD, fix(3.0), fix(8.0))));
                        let traffic = unwrap!(world.resource_mut::<Traffic<COUNT>>());
                        (0..COUNT as LaneId).for_each(|lane| unwrap!(traffic.gate_mut(lane)).limit = 1);
                    }
                    frames(counter, case, 12, world, schedule);
                    assert!(world.view::<&Traveller>().iter().filter(|one| one.trip() == Trip::Moving).count() > COUNT * 9 / 10);
                }
            }

            fn minds_and_looks(counter: &mut InstructionCounter, world: &mut World<Town>) {
                populate(world, corner);
                world.insert_resource(0_usize);
                let schedule = schedule!(world: Minds::<Town, TENTH>::new(&TREES));
                frames(counter, "tree", 10, world, schedule);
                assert_eq!(*unwrap!(world.resource::<usize>()), (10 + FRAMES) * TENTH);

                unwrap!(world.spawn((Viewer::Everything, Position::<f32>::ZERO)).map_err(Error::from));
                let levels = LevelOfDetail::<f32>::new([fix(200.0), fix(250.0), fix(300.0)]).max_counts([TENTH, COUNT, COUNT]);
                let schedule = schedule!(world: levels, Rates::<f32>::new([1, 2, 4, 8]));
                frames(counter, "detail", 1, world, schedule);
                assert_eq!(world.view::<&Lod<f32>>().iter().filter(|lod| lod.level == Level::High).count(), TENTH);

                let dots = Instancing::<f32, &Position<f32>, f32, COUNT>::new("dots", |position, _| position.x);
                let schedule = schedule!(world: Casting::<f32, _, TENTH>::new("cast", 0, [Puppet; TENTH]), dots);
                frames(counter, "representation", 1, world, schedule);
                assert_eq!(unwrap!(world.resource::<Instances<f32, COUNT>>()).as_slice().len(), COUNT - TENTH);
            }

            /// Each entity changes in each frame.
            fn replication(counter: &mut InstructionCounter, world: &mut World<Town>) {
                populate(world, corner);
                unwrap!(schedule!(world: NetIds::new()).run(world, 0));
                let mut server = Server::<Option<NetId>, COUNT, { 8 * COUNT }>::new(1, 0);
                let mut client = Client::<Option<NetId>, COUNT, { 8 * COUNT }>::new(1);
                let mut frame = [0; 8 * COUNT];
                let costs = (1..=2 * FRAMES as u32).map(|tick| counter.count(|| {
                    let all = world.view::<&Networked>();
                    server.update(all.iter().filter_map(|own| Some((own.id()?, Interest::new(Fix::ZERO, 1), NetId::new(tick)))));
                    let length = unwrap!(server.write(&mut frame));
                    unwrap!(client.receive(&frame[..length]));
                    unwrap!(client.apply(world, &mut Puppet));
                    server.receive(client.acknowledgement(&mut [0; _]));
                }));
                let total = costs.enumerate().filter(|(tick, _)| *tick >= FRAMES).map(|(_, cost)| cost).sum();
                report_at("replication", COUNT, total, FRAMES * COUNT);
                assert_eq!(world.len(), 2 * COUNT);
            }

            fn queries(counter: &mut InstructionCounter, world: &mut World<Town>) {
                world.clear();
                let slot = |index| (Slot { tags: Tags::NONE }, Position::<f32>::new(corner(index).cast()));
                (0..COUNT).for_each(|index| _ = unwrap!(world.spawn(slot(index)).map_err(Error::from)));
                unwrap!(schedule!(world: Slots::<f32, COUNT>::new(fix(8.0))).run(world, 0));
                let (grid, request) = (unwrap!(world.resource::<SlotGrid<f32, COUNT>>()), Request::new(ANY, fix(100.0)));
                let mut each = |case: &str, ask: &dyn Fn(Point) -> bool| {
                    let beside = |index| corner(index) + Vec2::new(Fix::ONE, Fix::ONE);
                    report_at(case, COUNT, (0..COUNT).map(|index| counter.count(|| assert!(ask(beside(index))))).sum(), COUNT);
                };
                each("objects_find", &|point| grid.find(world, point.cast(), &request).is_some());
                each("lanes_nearest", &|point| ROAD.nearest(point, ANY).is_some_and(|(_, gap)| gap < fix(2.0)));

                let mut points = sim::spatial::Grid::<((), Vec2<f32>), COUNT>::new(16.0);
                let mut pairs = 0;
                let total = counter.count(|| {
                    (0..COUNT).for_each(|index| unwrap!(points.insert(((), corner(index).cast()))));
                    points.pairs(7.0, |_, _| pairs += 1);
                });
                assert_eq!(pairs, 2 * COUNT - COLUMNS - COUNT / COLUMNS);
                report_at("spatial", COUNT, total, COUNT);

                let mut search = Search::<COUNT>::new();
                let total = counter.count(|| {
                    let path = unwrap!(search.find(ROAD, start_of(0), start_of(COUNT - 1), ANY));
                    assert!(path.length() == Fix::from_int(PITCH * (COUNT as i32 - 1)));
                });
                report_at("lanes_search", COUNT, total, COUNT);
            }

            /// Half are a chain that stays still, and each link of that has a leaf that moves.
            fn transforms(counter: &mut InstructionCounter, world: &mut World<Town>) {
                world.clear();
                let mut link = None;
                for _ in 0..COUNT / 2 {
                    let node = Pose::at(Vec2::X).bundle();
                    let next = unwrap!(world.spawn(node).map_err(Error::from));
                    let leaf = unwrap!(world.spawn((node, Networked::new())).map_err(Error::from));
                    unwrap!(world.relate(leaf, ChildOf, next));
                    link.replace(next).into_iter().for_each(|above| unwrap!(world.relate(next, ChildOf, above)));
                }
                let mut schedule = schedule!(world: Propagation::<Pose>::new());
                let wave = |mut leaves: ecs_nostd::Query<&mut Pose, ecs_nostd::With<Networked>>| {
                    leaves.for_each(|leaf| leaf.translation.y += 1.0);
                };
                unwrap!(schedule.add("wave", wave));
                frames(counter, "transform", 1, world, schedule);
                let moved = world.view::<&Global<Pose>>().iter().filter(|it| it.0.translation.y == 1.0 + FRAMES as f32).count();
                assert_eq!(moved, COUNT / 2);
            }

            pub fn run(counter: &mut InstructionCounter) {
                let world = &mut unwrap!(STORE.take());
                for cases in [agents, minds_and_looks, replication, queries, transforms] {
                    cases(counter, world);
                }
            }
        }
    };
}

at_size!(usual: 100);
at_size!(tenfold: 1000);

#[cortex_m_rt::entry]
fn main() -> ! {
    let mut counter = InstructionCounter::new(unwrap!(cortex_m::Peripherals::take()).SYST);
    usual::run(&mut counter);
    tenfold::run(&mut counter);
    ecs_emulated::exit()
}
