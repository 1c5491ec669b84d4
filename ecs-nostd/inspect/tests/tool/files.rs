//! Saving snapshots, and reading them as a source.

use std::fs;
use std::path::Path;

use ecs_nostd::snapshot::json::Document;
use serde_json::json;

use crate::board::Board;
use crate::firmware::{Health, SAVED, empty_game};
use crate::program::{Program, folder};

fn saving(program: &Program, path: &Path) -> Program {
    program.and(&["save", path.to_str().unwrap()])
}

#[test]
fn a_running_device_is_saved_whole_and_runs_on() {
    let (board, path) = (Board::new(), folder("running").join("world.ecs"));
    let program = Program::on(board.peer());
    assert_eq!(saving(&program, &path).json("")["entities"], 303);
    assert_eq!(program.json("status")["paused"], false);
    let mut world = empty_game();
    SAVED
        .load(&mut world, &fs::read(&path).unwrap()[..])
        .unwrap();
    assert_eq!(world.usage().entities.used, 303);

    program.text("pause");
    saving(&program, &path).text("");
    assert_eq!(
        fs::read(&path).unwrap(),
        board.with(|firmware| firmware.snapshot())
    );
    assert_eq!(program.json("status")["paused"], true);
}

#[test]
fn a_name_that_ends_in_json_gives_a_scene() {
    let (board, folder) = (Board::still(), folder("scene"));
    let (binary, scene) = (folder.join("world.ecs"), folder.join("world.json"));
    let bytes = board.with(|firmware| firmware.snapshot());
    fs::write(&binary, &bytes).unwrap();
    for program in [Program::on(board.peer()), Program::on_file(&binary)] {
        saving(&program, &scene).text("");
        let expected = Document::read(&bytes[..]).unwrap().to_json().unwrap();
        assert_eq!(fs::read_to_string(&scene).unwrap(), expected);
        Program::on_file(&scene).fails("memory", "this is JSON");
        fs::remove_file(&scene).unwrap();
    }
}

#[test]
fn a_save_that_fails_leaves_the_old_file_and_no_other() {
    let (board, folder) = (Board::new(), folder("failed"));
    let path = folder.join("world.ecs");
    fs::write(&path, "old").unwrap();
    let (mut peer, mut received) = (board.peer(), 0);
    let program = Program::on(move |bytes: &[u8]| {
        let reply = peer(bytes)?;
        received += reply.len();
        (received < 700).then_some(reply)
    });
    saving(&program, &path).fails("", "it may stay paused for some seconds");
    assert_eq!(fs::read_to_string(&path).unwrap(), "old");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);

    let program = Program::on(board.peer());
    saving(&program, &folder).fails("", "not a regular file");
    saving(&program, &folder.join("absent/world.ecs")).fails("", "cannot write");
}

#[test]
fn a_file_shows_what_its_device_does() {
    let (board, path) = (Board::still(), folder("same").join("saved.ecs"));
    board.with(|firmware| {
        let ship = firmware.ship;
        firmware.game.remove::<crate::firmware::Pin>(ship).unwrap();
        firmware.game.set_enabled::<Health>(ship, false).unwrap();
    });
    fs::write(&path, board.with(|firmware| firmware.snapshot())).unwrap();
    let (device, file) = (Program::on(board.peer()), Program::on_file(&path));
    for command in [
        "entities",
        "entities --all --without Health",
        "entities --with Health",
        "entity 0",
        "entity 1",
        "entity 2",
        "resources",
    ] {
        assert_eq!(file.text(command), device.text(command), "{command}");
        assert_eq!(file.json(command), device.json(command), "{command}");
    }
    assert_eq!(
        file.json("worlds"),
        json!([{ "name": "saved", "entities": 303 }])
    );
    assert_eq!(
        file.json("memory")["bytes"],
        fs::metadata(&path).unwrap().len()
    );
    assert!(
        file.lines("archetypes")
            .contains(&"300 - - - - Health".into())
    );
    for command in [
        "systems",
        "dot",
        "set 0 Health 1",
        "disable 0",
        "pause",
        "step",
        "select 0",
        "trace 0",
        "entity 0 --watch",
    ] {
        file.fails(command, "that takes a device");
    }
}

#[test]
fn a_file_that_is_no_whole_snapshot_is_named() {
    let (path, bytes) = (
        folder("broken").join("broken.ecs"),
        Board::still().with(|it| it.snapshot()),
    );
    let program = Program::on_file(&path);
    program.fails("memory", "cannot read");
    let mut flipped = bytes.clone();
    flipped[400] ^= 1;
    for broken in [
        &b""[..],
        b"some text, which is no snapshot",
        &bytes[..bytes.len() / 2],
        &flipped,
    ] {
        fs::write(&path, broken).unwrap();
        program.fails("entities", "broken.ecs: ");
    }
}
