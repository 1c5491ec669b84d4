//! Tables, trees, plots and differences.

use std::fs;

use ecs_nostd::ChildOf;
use serde_json::json;

use crate::board::Board;
use crate::firmware::{Firmware, Health, Label, Mode, Pin, Position};
use crate::program::{Program, folder};

/// A small world, on a device and in a file.
fn both(name: &str, change: fn(&mut Firmware)) -> (Board, [Program; 2]) {
    let (board, path) = (Board::still(), folder(name).join("world.ecs"));
    let bytes = board.with(move |firmware| {
        firmware.dismiss_crowd();
        firmware.game.remove::<Pin>(firmware.ship).unwrap();
        change(firmware);
        firmware.snapshot()
    });
    fs::write(&path, bytes).unwrap();
    let programs = [Program::on(board.peer()), Program::on_file(&path)];
    (board, programs)
}

#[test]
fn a_table_is_filtered_and_sorted_by_value() {
    let (_, programs) = both("table", |Firmware { game, .. }| {
        for (health, x) in [(100, f32::NAN), (20, -3.0), (9, f32::INFINITY)] {
            game.spawn((Health(health), Position { x, y: 0.1 }, Mode::Idle))
                .unwrap();
        }
    });
    for program in programs {
        let ids = |words: &str| {
            let lines = program.lines(words);
            lines[1..].iter().map(|line| &line[..1]).collect::<String>()
        };
        assert_eq!(ids("table Health --sort Health"), "340765");
        assert_eq!(ids("table Health --sort Position.x --reverse"), "7016534");
        assert_eq!(
            ids("table --where Health.0>=9 --where Position.y=0.1"),
            "567"
        );
        assert_eq!(ids("table --where Position.x>1"), "07");
        assert_eq!(ids("table --where Position.x!=1.5"), "1567");
        assert_eq!(ids("table --where Position.x=NaN"), "5");
        assert_eq!(ids("table --where Mode=Patrol"), "0");
        assert_eq!(ids("table --where Mode!=Patrol --all"), "2567");
        assert_eq!(
            program.json("table Mode.Patrol.route.1,Label.inscription --where Health=9"),
            json!([
                { "id": "0v1", "values": { "Mode.Patrol.route.1": 4, "Label.inscription": "Argo", "Health": 9 } },
                { "id": "7v1", "values": { "Health": 9 } },
            ])
        );
        program.fails("table Position.z", "there is no field `z`, only x, y");
        program.fails("table Speed", "there is no component `Speed`");
        program.fails(
            "table --where Health>many",
            "`Health` is a number, and `many` is not",
        );
        program.ends("table --where Health", 2, "is no condition");
    }
}

#[test]
fn a_tree_has_each_entity_once_below_its_parent() {
    let (_, programs) = both("tree", |Firmware { game, ship, .. }| {
        let mut parent = *ship;
        for health in 10..30 {
            let child = game.spawn(Health(health)).unwrap();
            game.relate(child, ChildOf, parent).unwrap();
            parent = child;
        }
        let rock = game
            .view::<(ecs_nostd::Entity, &crate::firmware::Drifting)>()
            .iter()
            .next()
            .unwrap()
            .0;
        game.relate(rock, crate::firmware::Likes { amount: 1 }, *ship)
            .unwrap();
    });
    for program in programs {
        let text = program.text("tree Health");
        let lines: Vec<_> = text.lines().collect();
        assert!(
            lines[1].starts_with("0v1 ")
                && lines[2].starts_with("  5v1 ")
                && lines[3].starts_with("    6v1 ")
        );
        assert!(lines[21].contains("(20 deep) 24v1") && lines[22].starts_with("1v1 "));
        assert_eq!(
            program.json("tree Health")[2],
            json!({ "id": "6v1", "parent": "5v1", "depth": 2, "values": { "Health": 11 } })
        );
        // The ship and the rock like each other.
        assert_eq!(program.lines("tree --by Likes").len(), 1 + 24);
        program.fails(
            "tree --by Hates",
            "no relation `Hates`, only Likes, ChildOf",
        );
    }
}

#[test]
fn a_plot_follows_a_number_and_its_csv_keeps_text_as_text() {
    let board = Board::new();
    let program = Program::on(board.peer());
    let lines = program.lines("plot 1 Position.x --count 3 --interval 0.001");
    assert!(
        lines.len() == 3 && lines[2].contains('▁') && lines[2].contains('█'),
        "{lines:?}"
    );
    let sample = program.json("plot resource Score --count 1");
    assert_eq!(
        (&sample["seconds"], &sample["values"]),
        (&json!(0), &json!({ "Score": 40 }))
    );
    program.fails("plot 1 Position.z --csv", "there is no field `z`");

    for (inscription, cell) in [
        ("=1+1", r#""'=1+1""#),
        (" @x", r#""' @x""#),
        ("-5", r#""'-5""#),
        ("007", r#""007""#),
        ("a,\"b\"\n", r#""a,""b""\u000a""#),
    ] {
        let label = Label {
            inscription: inscription.into(),
        };
        board.with(|it| it.game.insert(it.ship, label).unwrap());
        let text =
            program.text("plot 0 Position.y Label.inscription Likes:1v1.amount --csv --count 1");
        let (head, row) = text.split_once('\n').unwrap();
        assert_eq!(
            head,
            r#"seconds,tick,"Position.y","Label.inscription","Likes:1v1.amount""#
        );
        assert!(row.ends_with(&format!(",-2.0,{cell},5\n")), "{row}");
        assert_eq!(
            program.text("table Label.inscription --csv"),
            format!("id,\"Label.inscription\"\n0v1,{cell}\n")
        );
    }
}

#[test]
fn a_device_is_compared_with_a_save() {
    let (_, [device, _]) = both("diff", |_| {});
    let path = format!("{}/inspect/diff/world.ecs", env!("CARGO_TARGET_TMPDIR"));
    let diff = device.and(&["diff", &path]);
    assert_eq!(
        diff.lines(""),
        ["They have the same entities, edges and resources."]
    );
    for command in [
        "set 0 Position.y 3",
        "disable 0 Health",
        "set resource Score 1",
        "despawn 3",
        "spawn Health=1",
    ] {
        device.text(command);
    }
    assert_eq!(
        diff.lines(""),
        [
            "ID PATH BEFORE AFTER",
            "resource Score 40 1",
            "0v1 Position.y -2.0 3.0",
            "0v1 Health (disabled) - true",
            "3v1 (alive) true -",
            "3v1 Health 1 -",
            "3v3 (alive) - true",
            "3v3 Health - 1",
        ]
    );
    assert_eq!(
        diff.json("")[1],
        json!({ "id": "0v1", "path": "Position.y", "before": -2.0, "after": 3.0 })
    );
}
