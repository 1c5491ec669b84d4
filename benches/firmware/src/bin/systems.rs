//! Counts the instructions of a schedule, commands, observers, events and signals, and checks their
//! results.

#![no_std]
#![no_main]

use core::hint::black_box;

use defmt::{assert, assert_eq, unwrap};
use ecs_emulated::InstructionCounter;
use ecs_nostd::{
    CommandQueue, Cursor, Entity, Events, Observers, On, Query, ResMut, Resource, ScheduleBuffer,
    Signal, Signals, World, schema, storage,
};
use ecs_target_benches::report;
use ecs_target_benches::store::{ENTITIES, Position, Velocity, body};

#[derive(Signal, Clone, Copy)]
struct Alarm;

schema! {
    Plant: Position, Velocity, Resource<usize>,
    CommandQueue[12 * ENTITIES], Observers[1], Events<u32>[ENTITIES], Signals<Alarm>[ENTITIES]
}
storage! { static STORE: Plant, chunks = 2, entities = ENTITIES }

const NAMES: [&str; 10] = ["0", "1", "2", "3", "4", "5", "6", "7", "8", "9"];

struct Bench {
    counter: InstructionCounter,
    world: World<Plant>,
}

impl Bench {
    /// Counts a case that does `count` of something, and returns its result.
    #[inline(never)]
    fn case<R>(
        &mut self,
        name: &str,
        count: usize,
        mut case: impl FnMut(&mut World<Plant>) -> R,
    ) -> R {
        let (world, mut result) = (&mut self.world, None);
        report(
            name,
            self.counter
                .count(|| result = Some(case(black_box(&mut *world)))),
            count,
        );
        unwrap!(result)
    }

    /// What the resource has counted since the last call.
    fn counted(&mut self) -> Option<usize> {
        self.world.insert_resource(0_usize)
    }

    fn schedule(&mut self) {
        let mut counting = ScheduleBuffer::<Plant, 1024>::new();
        for name in NAMES {
            unwrap!(counting.add(name, |mut runs: ResMut<usize>| *runs += 1));
        }
        unwrap!(counting.run(&mut self.world, 0));
        unwrap!(self.case("system", NAMES.len(), |world| counting.run(world, 1)));
        assert_eq!(self.counted(), Some(2 * NAMES.len()));

        let mut moving = ScheduleBuffer::<Plant, 128>::new();
        let integrate = |mut bodies: Query<(&mut Position, &Velocity)>| {
            bodies.for_each(|(Position(p), Velocity(v))| {
                *p = [p[0] + v[0] * 0.25, p[1] + v[1] * 0.25, p[2] + v[2] * 0.25]
            });
        };
        unwrap!(moving.add("integrate", integrate));
        unwrap!(moving.run(&mut self.world, 0));
        unwrap!(self.case("iterate", ENTITIES, |world| moving.run(world, 1)));
        assert!(
            self.world
                .view::<&Position>()
                .into_iter()
                .all(|position| position.0[2] == 4.0)
        );
    }

    fn queues(&mut self, all: &[Entity]) {
        let sum = self.case("event", ENTITIES, |world| {
            (0..ENTITIES as u32).for_each(|n| black_box(&mut *world).event_writer().send(n));
            world.event_reader::<u32>(&mut Cursor::new()).sum::<u32>()
        });
        assert_eq!(sum as usize, ENTITIES * (ENTITIES - 1) / 2);
        let signalled = self.case("signal", ENTITIES, |world| {
            all.iter()
                .for_each(|&entity| unwrap!(world.signal_writer().send(entity, Alarm)));
            world.signal_reader::<Alarm>(&mut Cursor::new()).count()
        });
        assert_eq!(signalled, ENTITIES);
    }

    fn despawn(&mut self, name: &str, all: &[Entity]) {
        let played = self.case(name, ENTITIES, |world| {
            all.iter()
                .all(|&entity| world.commands().despawn(entity).is_ok())
                && world.flush().is_ok()
        });
        assert!(played && self.world.is_empty());
    }

    fn populate(&mut self, all: &mut [Entity]) {
        let spawned = unwrap!(self.world.spawn_batch((0..ENTITIES as u16).map(body)));
        all.iter_mut()
            .zip(spawned)
            .for_each(|(handle, entity)| *handle = entity);
    }
}

#[cortex_m_rt::entry]
fn main() -> ! {
    let mut bench = Bench {
        counter: InstructionCounter::new(unwrap!(cortex_m::Peripherals::take()).SYST),
        world: unwrap!(STORE.take()),
    };
    let all = &mut [Entity::PLACEHOLDER; ENTITIES];
    bench.counted();
    bench.populate(all);
    bench.schedule();
    bench.queues(all);
    bench.despawn("command", all);

    bench.populate(all);
    unwrap!(
        bench
            .world
            .observe::<Position>(On::Remove, |world, _| *unwrap!(
                world.resource_mut::<usize>()
            ) += 1)
    );
    bench.despawn("command_observed", all);
    assert_eq!(bench.counted(), Some(ENTITIES));
    ecs_emulated::exit()
}
