//! What a run reports, what a failure leaves for the next run, and settings that are refused.

#![forbid(unsafe_code)]

use ecs_nostd::schedule::{Entry, RunFailure};
use ecs_nostd::{
    Changed, CommandQueue, Commands, Entity, Error, IntoSystem, Phase, Query, ResMut, Resource,
    RunError, ScheduleBuffer, ScheduleError, StoredQuery, World, schema,
};

use crate::common::{Health, small};

schema! { Ward: Health, Resource<u32>, CommandQueue[128] }

type Buffer<E = Error> = ScheduleBuffer<Ward, 2048, E>;

fn ward() -> (World<Ward>, Entity) {
    let mut world = World::boxed(small(2, 8)).unwrap();
    world.insert_resource(0_u32);
    let patient = world.spawn(Health(0)).unwrap();
    (world, patient)
}

#[test]
fn a_run_counts_every_failure_and_each_system_keeps_its_own() {
    let ((mut world, _), mut schedule) = (ward(), <Buffer>::new());
    let fail = |mut runs: ResMut<u32>| {
        *runs += 1;
        Err(Error::NotSingle(*runs as usize))
    };
    schedule.add("fail", fail).unwrap();
    schedule
        .add("litter", |mut commands: Commands<Ward>| {
            commands.remove::<Health>(Entity::PLACEHOLDER)
        })
        .unwrap();
    for run in 1..3 {
        let (name, error) = ("fail", Error::NotSingle(run));
        let first = RunFailure::System { name, error };
        assert_eq!(
            schedule.run(&mut world, 0),
            Err(RunError::Several { count: 2, first })
        );
        let kept: Vec<_> = schedule
            .failures()
            .map(|it| (it.name, it.count, it.last))
            .collect();
        assert_eq!(kept, [(name, run as u32, Some(&error))]);
    }
    let text = "2 failures, and the first: `fail` failed: the query has 3 entities, not one";
    assert_eq!(schedule.run(&mut world, 0).unwrap_err().to_string(), text);
}

#[test]
fn a_pipe_reports_its_own_error_beside_those_of_its_commands() {
    fn fail(mut commands: Commands<Ward>) -> Result<(), Error> {
        commands.remove::<Health>(Entity::PLACEHOLDER)?;
        commands.remove::<Health>(Entity::PLACEHOLDER)?;
        commands.spawn(Health(1))?;
        Err(Error::NotSingle(7))
    }
    fn rest() {}
    let ((mut world, _), mut schedule) = (ward(), <Buffer>::new());
    schedule.add("first", fail.pipe(rest)).unwrap();
    schedule.add("last", rest.pipe(fail)).unwrap();
    let count = |all: Query<&Health>, mut seen: ResMut<u32>| *seen = all.count() as u32;
    schedule.add("count", count).unwrap();

    let (name, error) = ("first", Error::NotSingle(7));
    let first = RunFailure::System { name, error };
    assert_eq!(
        schedule.run(&mut world, 0),
        Err(RunError::Several { count: 6, first })
    );
    assert!(schedule.failures().map(|it| it.last).eq([Some(&error); 2]));
    assert_eq!(world.resource::<u32>(), Ok(&3));
}

#[test]
fn errors_of_the_users_type_are_kept_on_request_and_dropped_with_the_schedule() {
    #[derive(Clone, Debug)]
    struct Fault(Option<std::sync::Arc<()>>);
    impl From<Error> for Fault {
        fn from(_: Error) -> Self {
            Self(None)
        }
    }
    let ((mut world, _), mut schedule, token) =
        (ward(), Buffer::<Fault>::new(), std::sync::Arc::new(()));
    let fault = Fault(Some(token.clone()));
    schedule.add("fail", move || Err(fault.clone())).unwrap();
    for is_kept in [false, true, true] {
        assert!(schedule.run(&mut world, 0).is_err());
        assert_eq!(
            schedule
                .failures()
                .next()
                .unwrap()
                .last
                .is_some_and(|last| last.0.is_some()),
            is_kept
        );
        schedule.keep_errors();
    }
    drop(schedule);
    assert_eq!(std::sync::Arc::strong_count(&token), 1);
}

#[test]
fn a_required_change_is_one_since_the_last_run_and_not_its_own() {
    fn heal(mut all: Query<&mut Health>, mut runs: ResMut<u32>) {
        all.for_each(|health| health.0 += 1);
        *runs += 1;
    }
    fn heal_alone(world: &mut World<Ward>) -> Result<(), Error> {
        world.run(heal)
    }
    let set_ups: [fn(&mut Buffer) -> Entry<'_, Ward>; 3] = [
        |schedule| schedule.add("heal", heal).unwrap(),
        |schedule| schedule.add("heal", heal_alone).unwrap(),
        |schedule| {
            schedule.add("heal", heal).unwrap().in_group("care");
            schedule.add_group("care").unwrap()
        },
    ];
    for set_up in set_ups {
        let ((mut world, patient), mut schedule) = (ward(), <Buffer>::new());
        set_up(&mut schedule).requires::<Changed<Health>>();
        for (run, runs) in [1, 1, 1, 2, 2].into_iter().enumerate() {
            if run == 3 {
                world.get_mut::<Health>(patient).unwrap().0 = 0;
            }
            schedule.run(&mut world, 0).unwrap();
            assert_eq!(world.resource::<u32>(), Ok(&runs));
        }
    }
}

#[test]
fn a_group_that_requires_a_change_runs_again_if_any_member_has_failed() {
    let ((mut world, _), mut schedule) = (ward(), <Buffer>::new());
    schedule
        .add_group("care")
        .unwrap()
        .requires::<Changed<Health>>();
    let fail_once = |mut runs: ResMut<u32>| {
        *runs += 1;
        (*runs > 1)
            .then_some(())
            .ok_or(Error::NoMatch(Entity::PLACEHOLDER))
    };
    schedule.add("before", || ()).unwrap().in_group("care");
    schedule
        .add("fail once", fail_once)
        .unwrap()
        .in_group("care");
    schedule.add("after", || ()).unwrap().in_group("care");
    assert_eq!(
        [0; 3].map(|now| schedule.run(&mut world, now).is_ok()),
        [false, true, true]
    );
    assert_eq!(world.resource::<u32>(), Ok(&2));
}

#[test]
fn changes_come_again_after_a_buffer_that_is_too_short() {
    let ((mut world, patient), mut schedule) = (ward(), <Buffer>::new());
    let mut changed = StoredQuery::<(), Changed<Health>>::new();
    assert!(changed.run(&mut world).copy_entities(&mut []).is_err());
    assert_eq!(
        changed
            .run(&mut world)
            .copy_entities(&mut [patient])
            .unwrap(),
        [patient]
    );
    assert!(changed.is_empty(&world));

    let list = move |changed: Query<(), Changed<Health>>, mut places: ResMut<u32>| {
        *places = changed
            .copy_entities(&mut [patient][..*places as usize])
            .map_or(1, |all| 10 + all.len() as u32);
    };
    schedule
        .add("list", list)
        .unwrap()
        .requires::<Changed<Health>>();
    (0..3).for_each(|now| schedule.run(&mut world, now).unwrap());
    assert_eq!(world.resource::<u32>(), Ok(&11));
}

#[test]
fn a_setting_that_would_overwrite_another_is_refused() {
    type SetUp = fn(Entry<'_, Ward>) -> Entry<'_, Ward>;
    let cases: [(SetUp, _); 5] = [
        (|entry| entry.every(5).every(7), Some("rates")),
        (
            |entry| entry.in_phase(&Phase::PHYSICS).in_phase(&Phase::FRAME_END),
            Some("phases"),
        ),
        (
            |entry| entry.in_group("early").in_group("late"),
            Some("groups"),
        ),
        (
            |entry| entry.in_group("late").in_phase(&Phase::PRE_PHYSICS),
            Some("phases"),
        ),
        (
            |entry| {
                entry
                    .in_group("late")
                    .in_phase(&Phase::FRAME_END)
                    .every(5)
                    .every(5)
            },
            None,
        ),
    ];
    for (set_up, setting) in cases {
        let mut schedule = <Buffer>::new();
        schedule.add_group("early").unwrap();
        schedule
            .add_group("late")
            .unwrap()
            .in_phase(&Phase::FRAME_END);
        set_up(schedule.add("idle", || ()).unwrap());
        assert_eq!(
            schedule.build().err(),
            setting.map(|setting| ScheduleError::Conflict {
                system: "idle",
                setting
            })
        );
    }
}
