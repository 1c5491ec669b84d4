//! The commands that change a device's world.

use serde_json::json;

use crate::board::Board;
use crate::firmware::{Firmware, Health, Label, Mode, Pin, Position};
use crate::program::{Program, folder};

#[test]
fn fields_components_edges_and_resources_are_set_by_name() {
    let board = Board::new();
    let program = Program::on(board.peer());
    assert_eq!(
        program.lines("set 0 Position.x -7.25"),
        ["Position.x -7.25", "Position.y -2.0"]
    );
    assert_eq!(
        program.json("set 0v1 Mode.Patrol.route.1 -9"),
        json!({ "Patrol": { "route": [3, -9] } })
    );
    for command in [
        "set 0 Health 255",
        "set 0 Mode Idle",
        "set 0 Likes:1.amount 6",
        "set resource Score 41",
    ] {
        program.text(command);
    }
    // A string needs no quotes, even if it looks like a number.
    program.text("set 0 Label.inscription 12");
    board.with(|Firmware { game, ship, .. }| {
        assert_eq!(
            *game.get::<Position>(*ship).unwrap(),
            Position { x: -7.25, y: -2.0 }
        );
        assert_eq!(*game.get::<Health>(*ship).unwrap(), Health(255));
        assert_eq!(*game.get::<Mode>(*ship).unwrap(), Mode::Idle);
        assert_eq!(game.get::<Label>(*ship).unwrap().inscription, "12");
        assert_eq!(game.resource::<u32>(), Ok(&41));
    });
    assert_eq!(
        program.json("entity 0")["relations"]["Likes"][0]["data"]["amount"],
        6
    );

    program.text(r#"set 0 Position {"y":"-inf","x":"NaN"}"#);
    let position = board.with(|firmware| *firmware.game.get::<Position>(firmware.ship).unwrap());
    assert!(position.x.is_nan() && position.y == f32::NEG_INFINITY);
}

#[test]
fn setting_a_field_loses_no_change_of_its_neighbour_and_leaves_the_device_as_it_was() {
    let board = Board::new();
    let program = Program::on(board.peer());
    // A tick runs after each request, and adds 1 to `x`.
    program.text("set 1 Position.y 8");
    assert_eq!(program.json("status")["paused"], false);
    let ticks = program.json("pause")["ticks"].as_f64().unwrap();
    assert_eq!(
        program.json("set 1 Position.y 9"),
        json!({ "x": ticks, "y": 9.0 })
    );
    assert_eq!(program.json("status")["paused"], true);
}

#[test]
fn a_mistake_is_named_and_changes_nothing() {
    let board = Board::still();
    board.with(|it| _ = it.game.remove::<Pin>(it.ship).unwrap());
    let (program, path) = (
        Program::on(board.peer()),
        folder("mistakes").join("before.ecs"),
    );
    std::fs::write(&path, board.with(|it| it.snapshot())).unwrap();
    for (command, message) in [
        ("set 0 Position.z 1", "there is no field `z`, only x, y"),
        (
            "set 0 Position.x far",
            "cannot set `Position.x`: expected a number",
        ),
        ("set 0 Speed 1", "no component or relation `Speed`"),
        ("set 0 Health 256", "cannot set `Health`"),
        ("set 0 Mode Asleep", "Asleep"),
        ("set 0 Position {x:1}", "the value is not JSON"),
        ("set 0 Mode.Patrol.route.2 1", "no element `2` among 2"),
        ("set 0 Pin {}", "not in the firmware's catalog"),
        ("set 0 Likes.amount 1", "an edge is named with its target"),
        ("set 1 Health 1", "the entity does not have it"),
        ("set 1 Label.inscription a", "the entity does not have it"),
        ("set resource Health 1", "no resource `Health`, only Score"),
        (
            &format!("set 0 Label.inscription {}", "x".repeat(300)),
            "the device's frames have 256",
        ),
        (
            "set 2 Mode.Patrol.route.0 1",
            "the value has no such field now",
        ),
        (
            "spawn Health=1 Mode=Idle",
            "cannot insert `Mode=Idle`: the firmware does not list",
        ),
        ("insert 1 Health=256", "cannot insert `Health`"),
        ("insert 0 Label", "give it a value"),
        (
            "break 0 Label.inscription = a",
            "a breakpoint takes a number",
        ),
        ("remove 1 Health", "1v1 has no `Health`"),
        ("remove 0 Mode", "with_insertable"),
        (
            "despawn Health=1",
            "300 entities have Health=1, such as 3v1 and 4v1",
        ),
        ("despawn Health=2", "no entity has Health=2"),
        ("disable 0 Position", "not `enableable`"),
    ] {
        program.fails(command, message);
    }
    assert_eq!(
        program.and(&["diff", path.to_str().unwrap()]).json(""),
        json!([])
    );
    assert_eq!(program.json("status")["paused"], false);
}

#[test]
fn entities_and_components_are_disabled_and_enabled() {
    let program = Program::on(Board::new().peer());
    assert_eq!(
        program.lines("disable 0 Health"),
        ["Health of 0v1 is disabled"]
    );
    assert_eq!(program.json("entity 0")["disabled"], json!(["Health"]));
    assert_eq!(program.text("entities --with Position,Health"), "");
    program.text("enable 0 Health");
    assert_eq!(program.lines("entity 0")[3], "Health 9");

    program.text("disable 1");
    assert_eq!(program.lines("entity 1")[0], "1v1 (disabled)");
    assert_eq!(
        program.json("enable 1"),
        json!({ "id": "1v1", "component": null, "enabled": true })
    );
    assert_eq!(program.lines("entity 1")[0], "1v1");
}

#[test]
fn entities_are_spawned_changed_and_despawned() {
    let board = Board::new();
    let program = Program::on(board.peer());
    assert_eq!(
        program.lines(r#"spawn Health=77 Position={"x":1,"y":2}"#),
        ["303v1 is spawned"]
    );
    assert_eq!(
        program.json("insert Health=77 Drifting"),
        json!({ "id": "303v1" })
    );
    assert_eq!(
        program.lines("remove Position.y=2 Health"),
        ["Health of 303v1 is removed"]
    );
    assert_eq!(
        program.lines("entities --with Drifting")[1],
        "303v1 Position, Drifting"
    );
    assert_eq!(
        program.lines("despawn Label.inscription=Argo"),
        ["0v1 is despawned"]
    );
    program.fails("entity 0", "there is no entity 0");
    assert_eq!(program.json("status")["paused"], false);
    assert_eq!(board.with(|firmware| firmware.game.check()), Ok(()));
}

#[test]
fn a_device_that_has_not_opted_in_is_only_read() {
    let board = Board::new();
    board.with(Firmware::reset_as_read_only);
    let program = Program::on(board.peer());
    assert!(
        program
            .text("status")
            .ends_with("read-only, cannot pause\n")
    );
    for command in [
        "set 0 Health 1",
        "despawn 0",
        "spawn Drifting",
        "remove 0 Health",
        "disable 0",
        "disable 0 Health",
    ] {
        program.fails(command, "does not call `allow_edits`");
    }
    for command in ["pause", "step", "resume", "break failure"] {
        program.fails(command, "does not call `allow_pause`");
    }
    assert_eq!(program.lines("entity 0")[3], "Health 9");

    let path = folder("read-only").join("world.ecs");
    let save = program.and(&["save", path.to_str().unwrap()]);
    save.fails("", "does not stand still");
    board.with(|firmware| firmware.is_ticking = false);
    save.text("");
    assert_eq!(
        std::fs::read(path).unwrap(),
        board.with(|firmware| firmware.snapshot())
    );
}
