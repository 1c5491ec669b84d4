//! Must link: `ecs-sim` has no path to a panic. The demo `crowd` has most of it, in the number that
//! suits the core.

#![no_std]
#![no_main]

use ecs_demos::crowd::{Link, Plan};
use ecs_no_panic::keep;
use ecs_nostd::{ChildOf, Entity, Observers, On, Resource, Schedule, Signals, World, schema};
use ecs_sim::lanes::{LaneGraph, LaneGrid, Place};
use ecs_sim::math::{Fix, I16F16, Number, Point, Rect, Vector};
use ecs_sim::movement::{Heading, Position};
use ecs_sim::objects::{self, Claim, Request, Slot, SlotGrid, Slots};
use ecs_sim::spatial::Grid;
use ecs_sim::spawn::{SpawnedBy, Spawner, Spot, places};
use ecs_sim::transform::{Following, Globals, Propagation, Transform2, Transform3};
use ecs_sim::tree::Tree;
use ecs_sim::walkers::Walkers;
use ecs_sim::{Cue, Error, Tags};

#[cfg(target_abi = "eabihf")]
type N = f32;
#[cfg(not(target_abi = "eabihf"))]
type N = ecs_sim::math::Px;
type R = <N as Number>::Real;

ecs_demos::crowd! { Hall, Crowd: N, plan = Plan { columns: 3, rows: 2 }, robots = 48 }

schema! {
    Rest: Position<N>, Heading<N>, Transform2<R>, Globals<Transform2<R>>, Transform3<R>, Globals<Transform3<R>>,
    ChildOf, Slot, Claim, SpawnedBy, Signals<Cue>[4], Observers[1], Resource<SlotGrid<N, 8>>
}

ecs_sim::schema! { Town: Walkers<I16F16, 8> }

fn transforms(
    world: &mut World<Rest>,
    schedule: &mut Schedule<Rest, Error>,
    turned: &mut Transform3<R>,
) -> Result<bool, Error> {
    *turned = turned.with_rotation(turned.translation, turned.scale);
    schedule.install(world, Following::<N>::new())?;
    schedule.install(world, Propagation::<Transform2<R>>::new())?;
    Ok(schedule.install(world, Propagation::<Transform3<R>>::new())?)
}

fn slots(world: &mut World<Rest>, object: Entity, position: Position<N>) -> Result<Entity, Error> {
    world.observe::<Slot>(On::Remove, objects::signal_user)?;
    objects::add_slot(world, object, Tags::NONE, position)
}

fn find(
    world: &mut World<Rest>,
    schedule: &mut Schedule<Rest, Error>,
    centre: Vector<N>,
    request: &Request,
) -> Result<Option<Entity>, Error> {
    schedule.install(world, Slots::<N, 8>::new(request.radius))?;
    Ok(world
        .resource::<SlotGrid<N, 8>>()?
        .find(world, centre, request))
}

fn walk(
    world: &mut World<Town>,
    schedule: &mut Schedule<Town, Error>,
    walkers: Walkers<I16F16, 8>,
    [from, to]: [Point; 2],
) -> Result<Entity, Error> {
    schedule.install(world, walkers)?;
    walkers.spawn(world, from, to)
}

fn spawn(
    world: &mut World<Rest>,
    spawner: &Spawner<Rest>,
    count: usize,
    area: Rect<Fix>,
    is_free: fn(Point) -> bool,
) -> Result<usize, Error> {
    spawner.spawn(
        world,
        count,
        places::grid(area.min, area.max, count as u16),
        Spot::place::<N>,
    )?;
    spawner.spawn(
        world,
        count,
        places::random(area, count as u64, is_free),
        Spot::place::<N>,
    )?;
    Ok(spawner.despawn(world))
}

fn ask(grid: &Grid<(u8, Rect<R>), 16>, centre: Vector<N>, radius: R, visit: fn(u8)) {
    grid.in_radius(centre, radius, |item| visit(item.0));
    grid.nearest::<4>(centre, radius, |item| item.0 > 0)
        .iter()
        .for_each(|(item, _)| visit(item.0));
}

fn advance(graph: LaneGraph, place: &mut Place, distance: Fix, link: usize) -> Result<Fix, Error> {
    graph.advance(place, distance, |_| Some(link))
}

#[cortex_m_rt::entry]
fn main() -> ! {
    keep!(Crowd::install, Crowd::populate, Link::<16>::tick::<Hall>);
    keep!(
        transforms,
        slots,
        find,
        walk,
        LaneGrid::<8>::new,
        LaneGraph::try_with_grid::<8>,
        spawn,
        ask,
        advance,
        LaneGraph::try_new,
        Tree::<Rest>::try_new
    );
    ecs_no_panic::exit()
}
