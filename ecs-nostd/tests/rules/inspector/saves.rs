//! A snapshot over many polls.

use ecs_nostd::inspect::protocol::{Place, Refusal, Request};

use super::rig::*;
use crate::common::{scaled, thinned};

/// Returns the contents, and calls `between` before each request with the number of those so far.
fn save(rig: &mut Rig, mut between: impl FnMut(&mut Rig, usize)) -> Result<Vec<u8>, Refusal> {
    rig.ask(Request::StartSave)?;
    let mut contents = Vec::new();
    for count in 0..1000 {
        between(rig, count);
        let ((len, _), answer) = rig.piece(0, Request::ContinueSave)?;
        assert_eq!(len as usize, answer.len());
        contents.extend(&answer[1..]);
        if answer[0] == 1 {
            return Ok(contents);
        }
    }
    panic!("the save does not end");
}

/// A snapshot without its start, and without the lengths and checksums of its blocks.
fn contents(snapshot: &[u8]) -> Vec<u8> {
    let blocks = snapshot[6..].chunks(260);
    blocks
        .flat_map(|block| &block[1..block.len() - 4])
        .copied()
        .collect()
}

fn busy() -> Rig {
    let mut rig = Rig::new();
    let many: Vec<_> = rig.game.spawn_batch((0..60).map(Health)).unwrap().collect();
    rig.game.despawn(many[7]).unwrap();
    rig.game.insert_resource("longer than a frame ".repeat(10));
    rig
}

#[test]
fn a_save_has_the_contents_of_a_snapshot_wherever_frames_cut_it() {
    let mut rig = busy();
    for len in thinned(0..90, 45) {
        rig.game.insert_resource("x".repeat(len));
        assert_eq!(save(&mut rig, |_, _| ()), Ok(contents(&rig.snapshot())));
    }
}

#[test]
fn a_world_that_changes_at_any_time_of_a_save_is_refused_or_saved_whole() {
    let mut requests = 0;
    save(&mut busy(), |_, count| requests = count + 1).unwrap();
    let changes: [fn(&mut Rig); 5] = [
        |rig| rig.schedule.run(&mut rig.game, 0).unwrap(),
        |rig| rig.game.despawn(rig.ship).unwrap(),
        |rig| rig.game.clear(),
        |rig| _ = rig.game.insert_resource(String::from("short")),
        |rig| _ = rig.ask(Request::Set(LIKES, Place::Edge(rig.ship, rig.rock), &[0])),
    ];
    for change in changes {
        let mut refusals = 0;
        for time in scaled(0, requests / 2)..scaled(requests, requests / 2 + 1) {
            let mut rig = busy();
            let before = contents(&rig.snapshot());
            match save(&mut rig, |rig, count| {
                if count == time {
                    change(rig)
                }
            }) {
                Ok(saved) => assert!(saved == before || saved == contents(&rig.snapshot())),
                Err(refusal) => {
                    assert_eq!(refusal, Refusal::Moving);
                    refusals += 1;
                }
            }
        }
        assert_ne!(refusals, 0);
    }
}

#[test]
fn a_save_needs_a_start_for_its_own_world_and_no_commands_that_wait() {
    let mut rig = Rig::new();
    assert_eq!(rig.ask(Request::ContinueSave), Err(Refusal::Missing));
    rig.ask(Request::StartSave).unwrap();
    rig.world = 1;
    assert_eq!(rig.ask(Request::ContinueSave), Err(Refusal::Missing));

    rig.world = 0;
    rig.game.commands().despawn(rig.rock).unwrap();
    assert_eq!(rig.ask(Request::StartSave), Err(Refusal::Moving));
}
