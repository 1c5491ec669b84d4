//! A world's one clock, and its timers.

#![forbid(unsafe_code)]

use ecs_nostd::snapshot::{Catalog, Item, Reflect};
use ecs_nostd::{
    CommandQueue, Commands, Config, Cursor, Entity, Error, FixedStep, IntoSystem, Pool, ResMut,
    Resource, ScheduleBuffer, Signal, SignalReader, Signals, System, Time, World, schema,
};

use crate::common::{scaled, thinned};

#[derive(Signal, Clone, Copy, Reflect)]
enum Alarm {
    Silent,
    Beat,
}

schema! { Gateway: Resource<Vec<Time>>, Resource<Vec<Entity>>, CommandQueue[512], Signals<Alarm>[256, 200] }

static SAVED: Catalog<Gateway> = Catalog::new(&[
    Item::signals::<Alarm>("Alarm"),
    Item::skip::<Resource<Vec<Time>>>(),
    Item::skip::<Resource<Vec<Entity>>>(),
]);

type Buffer = ScheduleBuffer<Gateway, 1024>;

fn world() -> World<Gateway> {
    let mut world = World::boxed(Config::new().chunks(1).entities(256)).unwrap();
    world.insert_resource(Vec::<Time>::new());
    world.insert_resource(Vec::<Entity>::new());
    world
}

fn spawn(world: &mut World<Gateway>, count: usize) -> Vec<Entity> {
    world.spawn_batch((0..count).map(|_| ())).unwrap().collect()
}

fn save(world: &World<Gateway>) -> Vec<u8> {
    let mut bytes = Vec::new();
    SAVED.save(world, &mut bytes).unwrap();
    bytes
}

fn rung(world: &World<Gateway>, cursor: &mut Cursor) -> usize {
    world.signal_reader::<Alarm>(cursor).count()
}

fn note(time: Time, mut all: ResMut<Vec<Time>>) {
    all.push(time);
}

#[test]
fn a_timer_keeps_its_delay_beside_fixed_steps_frames_and_a_stall() {
    const DELAY: u32 = scaled(60_000, 2000);
    for (boot, stall) in [(500, 0), (500, 1000), (u32::MAX - DELAY / 2, 1000)] {
        let (world, physics, frames) = (&mut world(), &mut Buffer::new(), &mut Buffer::new());
        let (node, cursor) = (world.spawn(()).unwrap(), &mut Cursor::new());
        let (mut fixed, mut passed) = (FixedStep::new(16, 4), 0);
        world
            .signal_writer()
            .send_after(node, Alarm::Silent, DELAY)
            .unwrap();
        while rung(world, cursor) == 0 {
            let now = boot.wrapping_add(passed);
            fixed
                .advance(now)
                .for_each(|step| physics.run(world, step).unwrap());
            frames.run(world, now).unwrap();
            passed += if passed == 200 { 20 + stall } else { 20 };
        }
        assert_eq!(passed - 20, DELAY);
    }
}

#[test]
fn a_reading_that_is_a_little_behind_is_no_wrap() {
    let (world, schedule) = (&mut world(), &mut Buffer::new());
    let node = world.spawn(()).unwrap();
    schedule.run(world, 1000).unwrap();
    world
        .signal_writer()
        .send_after(node, Alarm::Silent, u32::MAX)
        .unwrap();
    for now in [999, 1000_u32.wrapping_sub(1 << 30), 1000] {
        schedule.run(world, now).unwrap();
        assert_eq!(
            (world.time(), world.time_left(node, Alarm::Silent)),
            (1000, Some(u32::MAX))
        );
        assert_eq!(schedule.next_work(world, now), Some(1 << 31));
    }
    schedule.run(world, 999 + (3 << 30)).unwrap();
    assert_eq!(world.time(), 999 + (3 << 30));
}

#[test]
fn time_goes_on_after_an_idle_sleep_of_any_length() {
    let (world, schedule) = (&mut world(), &mut Buffer::new());
    let node = world.spawn(()).unwrap();
    schedule.run(world, 1 << 20).unwrap();
    assert_eq!(schedule.next_work(world, 1 << 20), None);
    schedule.run(world, 0).unwrap();
    world
        .signal_writer()
        .send_after(node, Alarm::Silent, 10)
        .unwrap();
    schedule.run(world, 10).unwrap();
    assert_eq!(rung(world, &mut Cursor::new()), 1);
}

#[test]
fn a_timer_keeps_its_delay_when_the_world_goes_back_to_a_snapshot() {
    let (world, schedule) = (&mut world(), &mut Buffer::new());
    let node = world.spawn(()).unwrap();
    schedule.run(world, 1000).unwrap();
    world
        .signal_writer()
        .send_after(node, Alarm::Silent, 60_000)
        .unwrap();
    let bytes = save(world);
    schedule.run(world, 2000).unwrap();
    world.set_time(1000);
    SAVED.load(world, &bytes).unwrap();
    schedule.run(world, 1001).unwrap();
    assert_eq!(world.time_left(node, Alarm::Silent), Some(59_999));
}

#[test]
fn every_fixed_step_has_its_length() {
    let (world, physics, mut fixed) = (&mut world(), &mut Buffer::new(), FixedStep::new(16, 4));
    physics.add("note", note).unwrap();
    for frame in [0, 20, 55, 54] {
        fixed
            .advance(frame)
            .for_each(|step| physics.run(world, step).unwrap());
    }
    assert_eq!(
        world.resource::<Vec<Time>>().unwrap(),
        &[16, 32, 48].map(|now| Time::new(now, 16))
    );
}

#[test]
fn a_system_that_is_run_by_hand_has_the_worlds_time() {
    let (world, mut system) = (&mut world(), note.into_system());
    for now in [200, 230] {
        world.set_time(now);
        system.run(world).unwrap();
    }
    world.run(note).unwrap();
    let expected = [Time::new(200, 0), Time::new(230, 30), Time::new(230, 0)];
    assert_eq!(world.resource::<Vec<Time>>().unwrap(), &expected);
}

#[test]
fn watchdogs_that_are_restarted_on_each_frame_ring_only_for_the_silent() {
    let (world, cursor) = (&mut world(), &mut Cursor::new());
    let nodes = spawn(world, 201);
    for frame in thinned(0..100, 35) {
        world.set_time(frame * 10);
        for &node in nodes[..200].iter().skip(usize::from(frame > 20)) {
            world
                .signal_writer()
                .restart(node, Alarm::Silent, 500)
                .unwrap();
        }
        let silent: Vec<_> = world
            .signal_reader::<Alarm>(cursor)
            .map(|(node, _)| node)
            .collect();
        assert_eq!(silent, nodes[..usize::from(frame == 70)]);
    }
    world
        .signal_writer()
        .restart(nodes[0], Alarm::Silent, 1)
        .unwrap();
    let full = Err(Error::Full {
        pool: Pool::Timers,
        limit: 200,
        needed: 201,
    });
    assert_eq!(
        world.signal_writer().restart(nodes[200], Alarm::Silent, 1),
        full
    );
    world.despawn(nodes[7]).unwrap();
    assert_eq!(
        world.signal_writer().restart(nodes[200], Alarm::Silent, 1),
        Ok(())
    );
}

#[test]
fn commands_arm_and_cancel_timers_and_a_snapshot_keeps_them() {
    let (saved, loaded) = (&mut world(), &mut world());
    let arm = |mut commands: Commands<Gateway>| {
        let node = commands.spawn(())?;
        commands.repeat_timer(node, Alarm::Beat, 30)?;
        commands.restart_timer(node, Alarm::Silent, 5)?;
        commands.cancel_timer(node, Alarm::Silent)
    };
    saved.set_time(100);
    saved.run(arm).unwrap().unwrap();
    saved.set_time(110);
    SAVED.load(loaded, &save(saved)).unwrap();
    let (node, cursor) = (loaded.entities().iter().next().unwrap(), &mut Cursor::new());
    assert_eq!(loaded.time_left(node, Alarm::Silent), None);
    for (now, rings, left) in [(129, 0, 1), (131, 1, 29), (225, 1, 25)] {
        loaded.set_time(now);
        assert_eq!(
            (rung(loaded, cursor), loaded.time_left(node, Alarm::Beat)),
            (rings, Some(left))
        );
    }
    assert!(loaded.signal_writer().repeat(node, Alarm::Beat, 0).is_err());
}

#[test]
fn signals_that_a_reader_leaves_come_next_time() {
    let (world, schedule) = (&mut world(), &mut Buffer::new());
    let take_two = |alarms: SignalReader<Alarm>, mut all: ResMut<Vec<Entity>>| {
        assert_eq!(alarms.missed(), 0);
        all.extend(alarms.take(2).map(|(node, _)| node));
    };
    schedule.add("take two", take_two).unwrap();
    let nodes = spawn(world, 5);
    for &node in &nodes {
        world.signal_writer().send(node, Alarm::Silent).unwrap();
    }
    for taken in [2, 4, 5] {
        assert_eq!(schedule.next_work(world, 0), Some(0));
        schedule.run(world, 0).unwrap();
        assert_eq!(world.resource::<Vec<Entity>>().unwrap(), &nodes[..taken]);
    }
    assert_eq!(schedule.next_work(world, 0), None);
}

#[test]
fn a_reader_that_always_stops_early_gets_every_signal_once() {
    for seed in 0..scaled(200, 1) {
        let (world, cursor, dice) = (
            &mut world(),
            &mut Cursor::new(),
            &mut crate::snapshots::fleet::Dice::new(seed),
        );
        let (nodes, mut owed) = (spawn(world, 8), [0; 8]);
        for round in 0..100 {
            for _ in 0..if round < 80 { dice.below(4) } else { 0 } {
                let (node, name) = (dice.below(8), [Alarm::Silent, Alarm::Beat][dice.below(2)]);
                if owed[node] & name.mask() == 0 {
                    owed[node] |= name.mask();
                    world.signal_writer().send(nodes[node], name).unwrap();
                }
            }
            for (node, names) in world.signal_reader::<Alarm>(cursor).take(1) {
                let owed = &mut owed[node.index() as usize];
                assert_eq!(*owed & names.bits(), names.bits(), "seed {seed}");
                *owed &= !names.bits();
            }
        }
        assert_eq!(owed, [0; 8], "seed {seed}");
    }
}

#[test]
fn readers_at_different_rates_lose_nothing_by_a_reset_between_their_turns() {
    let firmware = || {
        let mut schedule = Buffer::new();
        let read = |alarms: SignalReader<Alarm>, mut all: ResMut<Vec<Entity>>| {
            all.extend(alarms.map(|(node, _)| node))
        };
        schedule.add("fast", read).unwrap();
        schedule.add("slow", read).unwrap().every(100);
        (world(), schedule)
    };
    let ((mut world, mut schedule), (mut reset, mut again)) = (firmware(), firmware());
    let node = world.spawn(()).unwrap();
    schedule.run(&mut world, 0).unwrap();
    world.signal_writer().send(node, Alarm::Silent).unwrap();
    schedule.run(&mut world, 10).unwrap();
    SAVED.load(&mut reset, &save(&world)).unwrap();
    again.run(&mut reset, 0).unwrap();
    for world in [world, reset] {
        assert_eq!(world.resource::<Vec<Entity>>().unwrap(), &[node]);
    }
}

#[test]
fn a_clone_of_a_cursor_takes_no_signal_from_its_original() {
    let (mut world, mut cursor) = (world(), Cursor::new());
    let nodes = spawn(&mut world, 3);
    world.signal_writer().send(nodes[0], Alarm::Beat).unwrap();
    assert_eq!(rung(&world, &mut cursor), 1);
    for &node in &nodes[1..] {
        world.signal_writer().send(node, Alarm::Beat).unwrap();
    }
    assert_eq!(rung(&world, &mut cursor.clone()), 2);
    let bytes = save(&world);
    SAVED.load(&mut world, &bytes).unwrap();
    assert_eq!(rung(&world, &mut cursor), 2);
    assert_eq!(rung(&world, &mut cursor.clone()), 0);
}

#[test]
fn a_timer_of_a_scene_rings_with_all_its_names_however_far_away_it_is() {
    for (due, every) in [(5, ""), (5, r#", "every": 9"#), (3 << 32, "")] {
        let timer =
            format!(r#"{{"entity": "a", "names": ["Silent", "Beat"], "due": {due}{every}}}"#);
        let scene = format!(
            r#"{{"version": 2, "entities": [{{"id": "a"}}], "signals": {{"Alarm": {{"timers": [{timer}]}}}}}}"#
        );
        let (mut world, mut cursor) = (world(), Cursor::new());
        world.set_time(0);
        SAVED.load_json(&mut world, scene).unwrap();
        world.set_time(due - 1);
        assert_eq!(rung(&world, &mut cursor), 0);
        world.set_time(due);
        let names = world.signal_reader::<Alarm>(&mut cursor);
        assert_eq!(
            names.map(|(_, names)| names.bits()).collect::<Vec<_>>(),
            [0b11]
        );
    }
}

#[test]
fn a_system_without_a_rate_never_waits_whenever_it_is_added() -> Result<(), ecs_nostd::RunError> {
    let (world, mut schedule) = (&mut world(), Buffer::new());
    schedule.run(world, 0)?;
    let note = |time: Time, mut times: ResMut<Vec<Time>>| times.push(time);
    schedule.add("late", note)?.wake_if(|_| true);
    schedule.run(world, 60_000)?;
    assert_eq!(schedule.next_work(world, 60_000), Some(0));
    // With a clock, each turn is decided in full.
    schedule.set_clock(|| 0);
    schedule.run(world, 60_001)?;
    assert_eq!(world.resource::<Vec<Time>>()?.len(), 2);
    Ok(())
}
