//! What a snapshot restores, and the ways to write and read one.

use ecs_nostd::snapshot::{Error, Seekable};
use ecs_nostd::{Changed, ChunkMut, Cursor, Entity, OrderChanged, PerChunk, StoredQuery, World};
use embedded_io::{ErrorKind, ErrorType, Read, Seek, SeekFrom, Write};

use super::fleet::*;
use crate::common::{scaled, thinned};

#[test]
fn a_loaded_world_goes_on_as_the_saved_one_at_any_chunk_size() {
    for seed in scaled(0, 8)..scaled(60, 9) {
        let (mut saved, mut dice, mut cursor) = (world(512), Dice::new(seed), Cursor::new());
        for step in 0..5 * seed {
            change(&mut saved, &mut dice);
            if step % 32 == 0 {
                signals(&saved, &mut cursor);
            }
        }
        let bytes = save(&saved);
        let mut loaded = world([384, 512, 4096][seed as usize % 3]);
        let summary = SAVED.load(&mut loaded, &bytes).unwrap();
        assert_eq!(summary.bytes, bytes.len() as u64);
        assert_eq!(save(&loaded), bytes, "seed {seed}");

        let (mut other_dice, mut other_cursor) = (dice.clone(), Cursor::new());
        for step in 0..scaled(100, 11) {
            if step % 10 == 0 {
                assert_eq!(state(&loaded), state(&saved), "seed {seed}, step {step}");
                let expected = signals(&saved, &mut cursor);
                assert_eq!(signals(&loaded, &mut other_cursor), expected, "seed {seed}");
            }
            change(&mut saved, &mut dice);
            change(&mut loaded, &mut other_dice);
        }
    }
}

#[test]
fn a_load_leaves_nothing_of_the_world_before() {
    for seed in 0..scaled(30, 1) {
        let (saved, mut used) = (grown(seed, 100, 512), grown(seed + 100, 300, 512));
        SAVED.load(&mut used, &save(&saved)).unwrap();
        assert_eq!(state(&used), state(&saved));
        let expected = signals(&saved, &mut Cursor::new());
        assert_eq!(signals(&used, &mut Cursor::new()), expected);
    }
}

#[test]
fn free_slots_keep_their_order_and_retired_ones_stay_retired() {
    let mut saved = world(512);
    let all: Vec<_> = saved.spawn_batch([(); 5]).unwrap().collect();
    saved.despawn(all[0]).unwrap();
    ecs_nostd::test_hooks::age_free_slots(&mut saved, 1);
    let last = saved.spawn(()).unwrap();
    assert_eq!((last.index(), last.generation()), (0, u32::MAX));
    for entity in [all[3], last, all[1]] {
        saved.despawn(entity).unwrap();
    }

    let mut loaded = world(512);
    SAVED.load(&mut loaded, &save(&saved)).unwrap();
    loaded.check().unwrap();
    let next = loaded.spawn_batch([(); 3]).unwrap();
    let next: Vec<_> = next.map(|entity| entity.to_string()).collect();
    assert_eq!(next, ["3v3", "1v3", "5v1"]);
}

#[test]
fn after_a_load_everything_has_changed_and_chunk_values_are_default() {
    let mut world = world(512);
    let bundles = (0..200).map(|n| (Fuel(n), PerChunk::<Bounds>::new()));
    world.spawn_batch(bundles).unwrap();
    let mut chunk_values = world.query::<ChunkMut<Bounds>>();
    chunk_values.for_each(|bounds| bounds.set(Bounds(9)));
    let mut changed = StoredQuery::<&Bounds, (Changed<Fuel>, OrderChanged)>::new();
    assert_eq!(changed.run(&mut world).count(), 200);
    assert_eq!(changed.run(&mut world).count(), 0);

    let bytes = save(&world);
    SAVED.load(&mut world, &bytes).unwrap();
    let values: Vec<_> = changed.run(&mut world).into_iter().copied().collect();
    assert_eq!(values, [Bounds(0); 200]);
}

#[test]
fn a_signal_that_was_taken_is_not_sent_again() {
    let (mut saved, mut loaded) = (world(512), world(512));
    let [a, b] = [(); 2].map(|()| saved.spawn(()).unwrap());
    saved.signal_writer().send(a, Alarm::Low).unwrap();
    assert_eq!(signals(&saved, &mut Cursor::new()), [(a, 1)]);
    saved.signal_writer().send(b, Alarm::Hit).unwrap();
    SAVED.load(&mut loaded, &save(&saved)).unwrap();
    assert_eq!(signals(&loaded, &mut Cursor::new()), [(b, 2)]);
}

#[test]
fn a_timer_keeps_its_delay_whatever_the_clock_has_done() {
    let mut saved = world(512);
    let ship = saved.spawn(()).unwrap();
    saved.set_time(1000);
    let mut writer = saved.signal_writer();
    writer.send_after(ship, Alarm::Low, 50).unwrap();
    saved.set_time(1020);
    let bytes = save(&saved);

    // The clock goes on, starts again after the load, or has run before it.
    for (before, after, due) in [(None, 1021, 1050), (None, 3, 33), (Some(7000), 7001, 7030)] {
        let mut loaded = world(512);
        before.inspect(|&now| loaded.set_time(now));
        SAVED.load(&mut loaded, &bytes).unwrap();
        loaded.set_time(after);
        assert_eq!(loaded.next_timer(), Some(due));
    }
}

#[test]
fn a_part_is_the_world_without_the_others() {
    for seed in 0..scaled(30, 1) {
        let (saved, mut loaded) = (grown(seed, 200, 512), world(384));
        let filter = |entity: Entity| !entity.index().is_multiple_of(3);
        let mut bytes = Vec::new();
        let saver = SAVED.part_saver(&saved, &filter);
        saver.finish(&mut bytes).unwrap();
        SAVED.load(&mut loaded, &bytes).unwrap();

        let (mut expected, left_out): (Vec<_>, Vec<_>) =
            (entities(&saved).into_iter()).partition(|seen| filter(seen.entity));
        for seen in &mut expected {
            let mut targets = seen.edges[1][0].iter();
            seen.feeds.retain(|_| filter(*targets.next().unwrap()));
            let lists = seen.edges.as_flattened_mut().iter_mut();
            lists.for_each(|list| list.retain(|&other| filter(other)));
        }
        assert_eq!(entities(&loaded), expected, "seed {seed}");
        loaded.spawn_batch([(); 200]).unwrap();
        assert!(!left_out.iter().any(|seen| loaded.contains(seen.entity)));
    }
}

#[test]
fn what_is_skipped_is_left_out() {
    let (mut saved, mut loaded) = (world(512), world(512));
    let lamp = saved.spawn((Fuel(1), Pin)).unwrap();
    saved.spawn(Fuel(2)).unwrap();
    SAVED.load(&mut loaded, &save(&saved)).unwrap();
    assert_eq!(state(&loaded), state(&saved));
    assert!(!loaded.has::<Pin>(lamp));
}

#[test]
fn steps_are_bounded_and_do_not_change_the_bytes() {
    let world = grown(1, 400, 512);
    let expected = save(&world);
    assert!(expected.len() > 1500);
    for budget in [0, 1, 64, 500] {
        let (mut saver, mut bytes, mut steps) = (SAVED.saver(&world), Vec::new(), 0);
        let summary = loop {
            let before = bytes.len();
            let outcome = saver.step(&mut bytes, budget).unwrap();
            // A record may overshoot, and bytes leave by the block.
            assert!(bytes.len() - before <= budget + 1024 + 2 * 266);
            steps += 1;
            if let Some(summary) = outcome {
                break summary;
            }
        };
        assert_eq!(bytes, expected);
        assert!(steps >= expected.len() / (budget + 400));
        assert_eq!(saver.step(&mut bytes, budget), Ok(Some(summary)));
        assert_eq!(bytes, expected);
    }
}

#[test]
fn without_field_names_it_is_smaller_and_loads_the_same() {
    let (saved, mut loaded, mut bytes) = (grown(2, 200, 512), world(512), Vec::new());
    let saver = SAVED.saver(&saved).without_field_names();
    saver.finish(&mut bytes).unwrap();
    assert!(bytes.len() < save(&saved).len());
    SAVED.load(&mut loaded, &bytes).unwrap();
    assert_eq!(state(&loaded), state(&saved));
}

#[test]
fn contents_may_end_anywhere_in_a_block() {
    for len in thinned(0..600, 97) {
        let (mut saved, mut loaded) = (small(), small());
        saved.spawn(Cargo(vec!["x".repeat(len)])).unwrap();
        SAVED.load(&mut loaded, &save(&saved)).unwrap();
        assert_eq!(state(&loaded), state(&saved));
    }
}

fn small() -> World<Fleet> {
    World::boxed(roomy(512).chunks(1).entities(1).edges(1)).unwrap()
}

/// A file that moves three bytes at a time, and fails at `limit`.
pub struct Slow {
    pub bytes: Vec<u8>,
    pub at: usize,
    pub limit: usize,
    pub flushes: u32,
}

impl Slow {
    pub fn new(bytes: Vec<u8>, limit: usize) -> Self {
        Self {
            bytes,
            at: 0,
            limit,
            flushes: 0,
        }
    }

    fn take(&mut self, wanted: usize) -> Result<usize, ErrorKind> {
        let len = wanted.min(3);
        self.limit = self.limit.checked_sub(len).ok_or(ErrorKind::TimedOut)?;
        self.at += len;
        Ok(len)
    }
}

impl ErrorType for Slow {
    type Error = ErrorKind;
}

impl Read for Slow {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, ErrorKind> {
        let len = self.take(buffer.len().min(self.bytes.len() - self.at))?;
        buffer[..len].copy_from_slice(&self.bytes[self.at - len..self.at]);
        Ok(len)
    }
}

impl Write for Slow {
    fn write(&mut self, bytes: &[u8]) -> Result<usize, ErrorKind> {
        let len = self.take(bytes.len())?;
        self.bytes.extend(&bytes[..len]);
        Ok(len)
    }

    fn flush(&mut self) -> Result<(), ErrorKind> {
        self.flushes += 1;
        Ok(())
    }
}

impl Seek for Slow {
    fn seek(&mut self, place: SeekFrom) -> Result<u64, ErrorKind> {
        self.at = match place {
            SeekFrom::Start(at) => at as usize,
            SeekFrom::Current(by) => self.at.strict_add_signed(by as isize),
            SeekFrom::End(_) => return Err(ErrorKind::Unsupported),
        };
        Ok(self.at as u64)
    }
}

#[test]
fn snapshots_can_follow_each_other_in_a_file_or_a_stream() {
    let worlds = [3, 4, 5].map(|seed| grown(seed, scaled(150, 20), 512));
    let mut file = Slow::new(Vec::new(), usize::MAX);
    for world in &worlds {
        SAVED.save(world, &mut file).unwrap();
    }
    assert_eq!(file.flushes, 3);

    file.at = 0;
    for saved in &worlds {
        let mut loaded = world(384);
        SAVED.load_stream(&mut loaded, &mut file).unwrap();
        assert_eq!(state(&loaded), state(saved));
    }
    file.at = 0;
    let mut loaded = world(384);
    for saved in &worlds {
        let source = Seekable::new(&mut file).unwrap();
        SAVED.load(&mut loaded, source).unwrap();
        assert_eq!(state(&loaded), state(saved));
    }
}

#[test]
fn a_writer_that_is_full_or_fails_ends_the_save_for_good() {
    let world = grown(6, 100, 512);
    let mut room = save(&world);
    let len = room.len();
    assert!(SAVED.save(&world, &mut room[..]).is_ok());
    for short in [0, 5, 300, len - 1] {
        assert_eq!(SAVED.save(&world, &mut room[..short]), Err(Error::NoRoom));
    }

    let (mut saver, failure) = (SAVED.saver(&world), Err(Error::Io(ErrorKind::TimedOut)));
    assert_eq!(saver.step(Slow::new(Vec::new(), 100), usize::MAX), failure);
    assert_eq!(saver.step(Vec::new(), usize::MAX), failure);
}
