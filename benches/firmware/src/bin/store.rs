//! Counts the instructions of the store's operations on 1,000 entities, and checks their results.

#![no_std]
#![no_main]

use core::array;
use core::hint::black_box;

use defmt::{assert, assert_eq, unwrap};
use ecs_emulated::InstructionCounter;
use ecs_nostd::{Entity, World, storage};
use ecs_target_benches::report;
use ecs_target_benches::store::{self, Bodies, ENTITIES, Health, Position, Velocity, body};

const DT: f32 = 0.5;

storage! { static STORE: Bodies, chunks = 4, entities = ENTITIES }

/// An entity, and the number that its components were made from.
type Handle = (Entity, u16);

/// The instructions of some calls.
#[derive(Default)]
struct Tally {
    total: u32,
    worst: u32,
}

struct Bench {
    counter: InstructionCounter,
    world: World<Bodies>,
}

impl Bench {
    /// Counts one call, with the passing of its argument and the storing of its result.
    fn call<A: Copy, R>(
        &mut self,
        tally: &mut Tally,
        argument: A,
        call: impl Fn(&mut World<Bodies>, A) -> R,
    ) -> R {
        let (world, mut result) = (&mut self.world, None);
        let count = self.counter.count(|| {
            result = Some(call(black_box(&mut *world), black_box(argument)));
        });
        tally.total += count;
        tally.worst = tally.worst.max(count);
        unwrap!(result)
    }

    /// Counts a call for each handle, which must return true.
    fn each(
        &mut self,
        handles: &[Handle],
        call: impl Fn(&mut World<Bodies>, Handle) -> bool,
    ) -> Tally {
        let mut tally = Tally::default();
        for &handle in handles {
            assert!(self.call(&mut tally, handle, &call));
        }
        tally
    }

    fn iterate(&mut self) -> u32 {
        let mut tally = Tally::default();
        self.call(&mut tally, DT, store::iterate);
        tally.total
    }

    fn expect_steps(&self, handles: &[Handle], steps: f32) {
        for &(entity, n) in handles {
            let (Position(p), Velocity(v)) = body(n);
            let moved = Position(array::from_fn(|axis| p[axis] + v[axis] * DT * steps));
            assert!(store::get(&self.world, entity) == Some(&moved));
        }
    }

    fn spawn(&mut self, handles: &mut [Handle]) -> Tally {
        let mut tally = Tally::default();
        for (n, handle) in (0..).zip(&mut *handles) {
            *handle = (unwrap!(self.call(&mut tally, n, store::spawn)), n);
        }
        self.expect_steps(handles, 0.0);
        tally
    }
}

fn shuffle(handles: &mut [Handle], mut state: u32) {
    for last in (1..handles.len()).rev() {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        handles.swap(last, (state >> 16) as usize % (last + 1));
    }
}

/// A call that does nothing, to show what the harness adds to each.
#[inline(never)]
fn nothing(world: &mut World<Bodies>, entity: Entity) -> bool {
    let (world, index) = (core::ptr::from_mut(world), entity.index());
    // SAFETY: it is empty. It only keeps the call and its arguments from being optimised away.
    unsafe {
        core::arch::asm!("/* {} {} {} */", in(reg) world, in(reg) index, in(reg) entity.generation())
    };
    true
}

#[cortex_m_rt::entry]
fn main() -> ! {
    let mut bench = Bench {
        counter: InstructionCounter::new(unwrap!(cortex_m::Peripherals::take()).SYST),
        world: unwrap!(STORE.take()),
    };

    let mut handles = [(unwrap!(Entity::from_bits(u64::MAX)), 0); ENTITIES];
    let spawns = bench.spawn(&mut handles);
    shuffle(&mut handles, 1);
    report("iterate", bench.iterate(), ENTITIES);
    bench.expect_steps(&handles, 1.0);

    let mut gets = Tally::default();
    for &(entity, n) in &handles {
        let x = bench.call(&mut gets, entity, |world, entity| {
            Some(store::get(world, entity)?.0[0])
        });
        assert_eq!(x, Some(f32::from(n) + 1.0));
    }
    report("get", gets.total, ENTITIES);

    let inserts = bench.each(&handles, |world, (entity, n)| {
        store::insert(world, entity, n.into())
    });
    assert_eq!(bench.world.view::<&Health>().count(), ENTITIES);
    let removes = bench.each(&handles, |world, (entity, n)| {
        store::remove(world, entity) == Some(n.into())
    });
    assert_eq!(bench.world.view::<&Health>().count(), 0);
    bench.expect_steps(&handles, 1.0);
    report("add_remove", inserts.total + removes.total, ENTITIES);

    shuffle(&mut handles, 2);
    let despawns = bench.each(&handles, |world, (entity, _)| store::despawn(world, entity));
    assert!(bench.world.is_empty());
    report("despawn", despawns.total, ENTITIES);
    report("despawn_worst", despawns.worst, 1);

    // Into slots that have been used, which costs more than into fresh ones.
    let respawns = bench.spawn(&mut handles);
    report("spawn", spawns.total.max(respawns.total), ENTITIES);
    report("spawn_worst", spawns.worst.max(respawns.worst), 1);

    shuffle(&mut handles, 3);
    let offs = bench.each(&handles, |world, (entity, _)| {
        store::set_enabled::<false>(world, entity)
    });
    assert_eq!(bench.world.view::<&Velocity>().count(), 0);
    let (on, off) = handles.split_at(ENTITIES / 2);
    let switch_on = |world: &mut _, (entity, _)| store::set_enabled::<true>(world, entity);
    let ons = bench.each(on, switch_on).total;
    report("iterate_half", bench.iterate(), ENTITIES);
    bench.expect_steps(on, 1.0);
    bench.expect_steps(off, 0.0);
    report(
        "toggle",
        offs.total + ons + bench.each(off, switch_on).total,
        ENTITIES,
    );
    assert_eq!(bench.world.view::<&Velocity>().count(), ENTITIES);

    // The same operations where bits have been cleared, so that they must be read and moved.
    report("iterate_masked", bench.iterate(), ENTITIES);
    bench.expect_steps(on, 2.0);
    let idle = bench.each(&handles, |world, (entity, _)| nothing(world, entity));
    let despawns = bench.each(&handles, |world, (entity, _)| store::despawn(world, entity));
    assert!(bench.world.is_empty());
    report("despawn_masked", despawns.total, ENTITIES);

    let few = &mut handles[..10];
    bench.spawn(few);
    report("query_small", bench.iterate(), 1);
    bench.expect_steps(few, 1.0);
    unwrap!(bench.world.check());

    bench.world.clear();
    let mut batch = Tally::default();
    assert!(bench.call(&mut batch, ENTITIES as u16, store::spawn_batch));
    let spawned = bench.world.view::<(&Position, &Velocity)>().into_iter();
    assert!(
        spawned
            .map(|(p, v)| (*p, *v))
            .eq((0..ENTITIES as u16).map(body))
    );
    report("spawn_batch", batch.total, ENTITIES);

    report("harness", idle.total, ENTITIES);
    ecs_emulated::exit()
}
