//! Systems that are run by hand.

#![forbid(unsafe_code)]

use ecs_nostd::{
    Absent, Changed, Chunk, ChunkJob, CommandQueue, Commands, Entity, Error, IntoSystem, Local,
    OneCore, Pool, Query, Res, ResMut, Resource, Scratch, ScratchSpace, System, Time, With,
    Without, World, schema,
};

use crate::common::{Frozen, Health, ORIGIN, Position, small};

schema! { Lab: Health, Position, Frozen, Resource<u32>, CommandQueue[256], ScratchSpace[32] }

fn world() -> World<Lab> {
    World::boxed(small(8, 200)).unwrap()
}

#[test]
fn a_system_sees_every_change_since_its_own_last_run_but_its_own() -> Result<(), Error> {
    let mut world = world();
    let (a, _) = (world.spawn(Health(0))?, world.spawn((Health(0), Frozen))?);
    let touch = |mut changed: Query<&mut Health, Changed<Health>>| changed.iter_mut().count();
    let (mut first, mut second) = (touch.into_system(), touch.into_system());
    assert_eq!([first.run(&mut world)?, first.run(&mut world)?], [2, 0]);
    world.get_mut::<Health>(a)?;
    assert_eq!(
        [
            first.run(&mut world)?,
            second.run(&mut world)?,
            first.run(&mut world)?
        ],
        [1, 2, 2]
    );
    Ok(())
}

#[test]
fn a_missing_resource_is_an_error_that_costs_the_system_no_change() -> Result<(), Error> {
    let mut world = world();
    world.spawn(Health(0))?;
    let mut needy =
        (|changed: Query<(), Changed<Health>>, gain: Res<u32>| *gain + changed.count() as u32)
            .into_system();
    assert_eq!(needy.run(&mut world), Err(Error::MissingResource("u32")));
    assert_eq!(
        world.run(|gain: Option<ResMut<u32>>| gain.is_none()),
        Ok(true)
    );
    world.insert_resource(10_u32);
    assert_eq!(needy.run(&mut world), Ok(11));
    Ok(())
}

#[test]
fn two_queries_may_write_one_component_of_entities_that_cannot_be_in_both() -> Result<(), Error> {
    fn thaw(
        mut cold: Query<&mut Position, With<Frozen>>,
        warm: Query<&mut Position, (Without<Frozen>, Absent<Health>)>,
        _: Query<(&Position, &Health), Without<Frozen>>,
    ) {
        let mut warm = warm.single().unwrap();
        cold.for_each(|mut cold| std::mem::swap(&mut cold.x, &mut warm.x));
    }
    let mut world = world();
    let cold = world.spawn((ORIGIN, Frozen))?;
    world.spawn(Position { x: 5.0, y: 0.0 })?;
    world.run(thaw)?;
    assert_eq!(world.get::<Position>(cold)?.x, 5.0);
    Ok(())
}

#[test]
fn a_batch_narrows_the_first_query_alone() -> Result<(), Error> {
    let mut world = world();
    let all: Vec<_> = (0..150).map(|n| world.spawn(Health(n)).unwrap()).collect();
    world.insert(all[70], Frozen)?;
    world.set_enabled::<Health>(all[33], false)?;
    world.despawn(all[5])?;
    let mut batch = [147, 70, 5, 33, 0, 32, 31, 0, 36, 37].map(|n| all[n]);
    let visit = |listed: Query<&Health>, others: Query<Entity>| {
        (
            listed
                .into_iter()
                .map(|health| health.0)
                .collect::<Vec<_>>(),
            others.count(),
        )
    };
    let mut visit = visit.into_system();
    assert_eq!(
        visit.run_for(&mut world, &mut batch)?,
        (vec![0, 31, 32, 36, 37, 147, 70], 149)
    );
    assert!(visit.run_for(&mut world, &mut [])?.0.is_empty());
    assert_eq!(visit.run(&mut world)?.0.len(), 148);
    Ok(())
}

#[test]
fn scratch_is_aligned_bounded_and_free_again_for_the_next_system() -> Result<(), Error> {
    #[derive(Clone, Copy)]
    #[repr(align(8))]
    struct Word(u64);

    fn fill(mut scratch: Scratch) -> Result<usize, Error> {
        let (bytes, words) = (scratch.slice(3, 7_u8)?, scratch.slice(3, Word(9))?);
        assert!(
            bytes == [7; 3] && words.iter().all(|word| word.0 == 9) && words.as_ptr().is_aligned()
        );
        assert_eq!(scratch.slice(usize::MAX, ())?.len(), usize::MAX);
        for (len, needed) in [(1, 34), (usize::MAX, u32::MAX)] {
            assert_eq!(
                scratch.slice(len, 0_u16),
                Err(Error::Full {
                    pool: Pool::Scratch,
                    limit: 32,
                    needed
                })
            );
        }
        Ok(scratch.free_bytes())
    }
    let mut world = world();
    assert_eq!([world.run(fill)??, world.run(fill)??], [0, 0]);
    Ok(())
}

#[test]
fn a_pipe_runs_in_order_with_commands_between_and_stops_at_an_error() -> Result<(), Error> {
    fn hatch(mut commands: Commands<Lab>, mut runs: Local<u32>, time: Time) -> Result<(), Error> {
        *runs += 1;
        commands.spawn(Health(time.delta))?;
        if *runs == 2 {
            Err(Error::NoSuchChunk)
        } else {
            Ok(())
        }
    }
    let double = |mut all: Query<&mut Health>| all.for_each(|health| health.0 *= 2);
    let total = |world: &mut World<Lab>| {
        let sum = world
            .view::<&Health>()
            .into_iter()
            .map(|health| health.0)
            .sum::<u32>();
        world.insert_resource(sum);
    };
    let (mut world, mut frame) = (world(), hatch.pipe(double).pipe(total));
    let time = Time::new(9, 3);
    frame.run_with(&mut world, time, &mut OneCore(0))??;
    assert_eq!(frame.run(&mut world)?, Err(Error::NoSuchChunk));
    assert_eq!((world.len(), world.resource::<u32>()?), (2, &6));
    Ok(())
}

#[test]
fn a_chunk_job_keeps_its_state_and_ends_at_its_first_error() -> Result<(), Error> {
    struct Budgeted(usize);

    impl ChunkJob for Budgeted {
        type Data = &'static Health;
        type Filter = ();
        type Error = usize;

        fn run(&mut self, chunk: Chunk<&Health>) -> Result<(), usize> {
            self.0 = self.0.checked_sub(chunk.len()).ok_or(chunk.len())?;
            Ok(())
        }
    }
    let mut world = world();
    world.spawn_batch((0..40).map(Health))?;
    let mut job = Budgeted(79).into_system();
    assert_eq!(
        [job.run(&mut world)?, job.run(&mut world)?],
        [Ok(()), Err(3)]
    );
    assert_eq!(job.body().0, 2);
    Ok(())
}

#[test]
fn a_helper_can_take_a_query_by_reference() -> Result<(), Error> {
    fn pairs(all: &Query<&Health>) -> usize {
        all.into_iter()
            .map(|a| all.into_iter().filter(|b| a.0 < b.0).count())
            .sum()
    }
    fn shift(one: &mut Query<&mut Position>) -> Result<(), Error> {
        one.reborrow()
            .single()
            .map(|mut position| position.x += 1.0)
    }
    let mut world = world();
    world.spawn_batch((0..4).map(Health))?;
    let entity = world.spawn(ORIGIN)?;
    let system = |all: Query<&Health>, mut one: Query<&mut Position>| {
        shift(&mut one).and(shift(&mut one)).map(|()| pairs(&all))
    };
    assert_eq!(
        (world.run(system)??, world.get::<Position>(entity)?.x),
        (6, 2.0)
    );
    Ok(())
}

#[test]
fn a_system_can_fail_with_the_error_of_a_kernel() -> Result<(), Error> {
    let uneven = || Ok::<(), Error>(ecs_kernels::add(&mut [1.0_f32], &[1.0_f32; 2], None)?);
    let error = world().run(uneven)?.unwrap_err();
    assert_eq!(
        error.to_string(),
        "a kernel has refused slices of different lengths"
    );
    Ok(())
}
