//! Counts how operations grow with the archetypes, the enabled share, the changed chunks, the
//! systems and the timers, and checks their results. Each case ends in that number.

#![no_std]
#![no_main]

use core::hint::black_box;

use defmt::{assert, assert_eq, unwrap};
use ecs_emulated::InstructionCounter;
use ecs_nostd::{
    Changed, Component, Config, Entity, ResMut, Resource, ScheduleBuffer, Signal, Signals, World,
    schema, storage,
};
use ecs_target_benches::report_at;
use ecs_target_benches::store::{self, Bodies, ENTITIES, Health, Position, Velocity, body};
use rand_xoshiro::Xoshiro128StarStar;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

/// One bit of an archetype's number.
#[derive(Component)]
struct Mark<const BIT: u8>;
/// What only the small query's entities have.
#[derive(Component)]
struct Rare;
/// What comes and goes with its archetype.
#[derive(Component)]
struct Blink;

schema! {
    Varied: Position, Velocity, Health, Rare, Blink, Resource<usize>,
    Mark<0>, Mark<1>, Mark<2>, Mark<3>, Mark<4>, Mark<5>, Mark<6>, Mark<7>, Mark<8>
}

const VARIED: Config = Config::new().chunks(310).chunk_bytes(512).entities(2000);

storage! { static SMALL_CHUNKS: Varied, config = VARIED }
storage! { static LARGE_CHUNKS: Bodies, chunks = 2, entities = ENTITIES }

#[derive(Signal, Clone, Copy)]
struct Silent;

const NODES: usize = 2000;

schema! { Gateway: Signals<Silent>[8, NODES] }
storage! { static WATCHDOGS: Gateway, chunks = 1, entities = NODES }

/// The entities that a case among many archetypes works on.
const FEW: usize = 10;
/// The chunks of a pass with a change filter.
const CHUNKS: usize = 100;

/// A name for each of 100 systems.
static NAMES: [[u8; 2]; 100] = {
    let (mut names, mut n) = ([[0; 2]; 100], 0);
    while n < 100 {
        names[n as usize] = [b'0' + n / 10, b'0' + n % 10];
        n += 1;
    }
    names
};

struct Bench {
    counter: InstructionCounter,
    world: World<Varied>,
}

impl Bench {
    /// Counts a case that does `count` of something, and returns its result.
    #[inline(never)]
    fn case<R>(
        &mut self,
        (name, at): (&str, usize),
        count: usize,
        mut case: impl FnMut(&mut World<Varied>) -> R,
    ) -> R {
        let (world, mut result) = (&mut self.world, None);
        let total = self
            .counter
            .count(|| result = Some(case(black_box(&mut *world))));
        report_at(name, at, total, count);
        unwrap!(result)
    }

    /// Spawns an entity with the marks of `number`.
    fn spawn_marked(&mut self, number: usize) {
        let entity = unwrap!(self.world.spawn(body(0)));
        macro_rules! mark {
            ($($bit:literal)*) => {$(
                assert!(number >> $bit & 1 == 0 || self.world.insert(entity, Mark::<$bit>).is_ok());
            )*};
        }
        mark!(0 1 2 3 4 5 6 7 8);
    }

    /// Beside the `others`, the world has the two archetypes that the cases go to. They are created
    /// halfway through.
    fn archetypes(&mut self, others: usize) {
        self.world.clear();
        (0..=others / 2).for_each(|number| self.spawn_marked(number));
        unwrap!(self.world.spawn((body(0), Rare)));
        unwrap!(self.world.spawn((body(0), Rare, Health(0))));
        (others / 2 + 1..others).for_each(|number| self.spawn_marked(number));
        assert_eq!(self.world.archetypes().count(), others + 2);

        let mut few = [Entity::PLACEHOLDER; FEW - 2];
        self.case(("spawn", others), few.len(), |world| {
            few.fill_with(|| unwrap!(black_box(&mut *world).spawn((body(0), Rare))));
        });
        self.case(("query_small", others), 1, |world| {
            let mut rare =
                world.query_filtered::<(&mut Position, &Velocity), ecs_nostd::With<Rare>>();
            rare.for_each(|(Position(p), Velocity(v))| {
                *p = core::array::from_fn(|axis| p[axis] + v[axis] * 0.5)
            });
        });
        let moved = self
            .world
            .view::<&Position>()
            .into_iter()
            .filter(|position| position.0[2] == 4.0);
        assert_eq!(moved.count(), FEW);

        assert!(self.case(("flicker", others), 1, |world| {
            world.insert(few[0], Blink).is_ok() && black_box(world).remove::<Blink>(few[0]).is_ok()
        }));
        assert!(self.case(("insert", others), few.len(), |world| {
            few.iter()
                .all(|&entity| black_box(&mut *world).insert(entity, Health(1)).is_ok())
        }));
        assert_eq!(self.world.view::<&Health>().count(), FEW - 1);
        let marked = self.case(("bulk_small", others), 1, |world| {
            world.bulk::<ecs_nostd::With<Rare>>().insert(Health(2)).ok()
        });
        assert_eq!(marked, Some(FEW));
        assert_eq!(self.world.view::<&Health>().count(), FEW);
        assert_eq!(self.world.archetypes().count(), others + 1);
        unwrap!(self.world.check());
    }

    fn changes(&mut self) {
        self.world.clear();
        let rows = VARIED.rows_per_chunk::<Varied, (Position, Velocity)>();
        let mut firsts = [Entity::PLACEHOLDER; CHUNKS];
        let spawned = unwrap!(
            self.world
                .spawn_batch((0..(CHUNKS * rows) as u16).map(body))
        );
        firsts
            .iter_mut()
            .zip(spawned.step_by(rows))
            .for_each(|(first, entity)| *first = entity);
        for changed in [0, 1, CHUNKS] {
            let since = self.world.checkpoint();
            for &entity in &firsts[CHUNKS - changed..] {
                unwrap!(self.world.get_mut::<Position>(entity)).0[0] = 0.0;
            }
            let sum = self.case(("changed", changed), CHUNKS, |world| {
                let positions = world
                    .view_filtered::<&Position, Changed<Position>>()
                    .since(since);
                positions
                    .into_iter()
                    .map(|position| position.0[1])
                    .sum::<f32>()
            });
            assert_eq!(sum as usize, changed * rows);
        }
    }

    fn systems(&mut self, count: usize) {
        let mut schedule = ScheduleBuffer::<Varied, 10_240>::new();
        for name in &NAMES[..count] {
            let name = unwrap!(str::from_utf8(name).ok());
            unwrap!(schedule.add(name, |mut runs: ResMut<usize>| *runs += 1));
        }
        self.world.insert_resource(0_usize);
        unwrap!(schedule.run(&mut self.world, 0));
        unwrap!(self.case(("system", count), count, |world| schedule.run(world, 1)));
        assert_eq!(self.world.insert_resource(0_usize), Some(2 * count));
    }
}

/// The pass of `store-m4`, as ever more entities are switched on in random order.
fn masks(counter: &mut InstructionCounter, world: &mut World<Bodies>) {
    let mut all = [Entity::PLACEHOLDER; ENTITIES];
    let mut random = Xoshiro128StarStar::seed_from_u64(1);
    for n in 0..ENTITIES {
        all[n] = unwrap!(store::spawn(world, 0));
        assert!(store::set_enabled::<false>(world, all[n]));
        all.swap(n, random.next_u32() as usize % (n + 1));
    }
    let mut visits = 0;
    for percent in [0, 1, 10, 25, 50, 75, 90, 99, 100] {
        let on = &all[..ENTITIES * percent / 100];
        assert!(
            on.iter()
                .all(|&entity| store::set_enabled::<true>(world, entity))
        );
        report_at(
            "masked",
            percent,
            counter.count(|| store::iterate(world, black_box(0.5))),
            ENTITIES,
        );
        visits += on.len();
        let xs = world
            .view::<&Position>()
            .into_iter()
            .map(|position| position.0[0] as usize);
        assert_eq!(xs.sum::<usize>(), visits);
    }
}

/// Restarts the watchdog of each of `count` nodes, with delays in random order.
fn timers(counter: &mut InstructionCounter, world: &mut World<Gateway>, count: usize) {
    let mut all = [Entity::PLACEHOLDER; NODES];
    let mut random = Xoshiro128StarStar::seed_from_u64(1);
    world.clear();
    all[..count].fill_with(|| unwrap!(world.spawn(()).ok()));
    let mut restart = || {
        for &node in &all[..count] {
            unwrap!(
                world
                    .signal_writer()
                    .restart(node, Silent, random.next_u32() >> 16)
            );
        }
    };
    restart();
    report_at("timer", count, counter.count(&mut restart), count);
    assert!(
        all[..count]
            .iter()
            .all(|&node| world.time_left(node, Silent).is_some())
    );
}

#[cortex_m_rt::entry]
fn main() -> ! {
    let mut bench = Bench {
        counter: InstructionCounter::new(unwrap!(cortex_m::Peripherals::take()).SYST),
        world: unwrap!(SMALL_CHUNKS.take()),
    };
    [1, 30, 300]
        .into_iter()
        .for_each(|others| bench.archetypes(others));
    masks(&mut bench.counter, &mut unwrap!(LARGE_CHUNKS.take()));
    bench.changes();
    [1, 10, 100]
        .into_iter()
        .for_each(|count| bench.systems(count));
    let gateway = &mut unwrap!(WATCHDOGS.take());
    for count in [20, 200, NODES] {
        timers(&mut bench.counter, gateway, count);
    }
    ecs_emulated::exit()
}
