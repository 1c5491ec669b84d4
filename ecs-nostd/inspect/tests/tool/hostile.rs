//! Text that would steer a terminal or break a graph. [`Program`] and [`Screen`] check all that they
//! are shown; these tests show that such text gets there.

use std::fs;

use ecs_inspect::{Error, dot};
use ratatui::crossterm::event::KeyCode;

use crate::board::{Board, connect};
use crate::firmware::HOSTILE;
use crate::program::{Program, folder};
use crate::screen::Screen;

#[test]
fn a_type_with_control_codes_in_the_name_of_a_field_is_refused() {
    let program = Program::on(Board::new().forging(|answer| {
        if let Some(start) = answer.windows(5).position(|part| part == b"inscr") {
            answer[start..][..5].copy_from_slice(b"\x1b[31m");
        }
    }));
    assert!(program.lines("entity 0")[4].starts_with("Label (its type is unreadable: "));
}

#[test]
fn names_and_values_of_a_device_are_escaped_in_text_and_errors_and_intact_in_json() {
    let any = Program::on(Board::new().peer());
    let program = any.and(&["--world", HOSTILE]);
    let name = r"evil\u001b[2J\u0007\u000d\u000a\u009b1m\u202e\u2066";
    for (command, part, lines) in [
        ("worlds", name, 4),
        ("systems", name, 2),
        ("archetypes", r"evil\u202e", 2),
        ("entities", r"evil\u202e", 1),
        ("entity 0", r"evil\u202e.inscription", 2),
    ] {
        let text = program.text(command);
        assert!(
            text.contains(part) && text.lines().count() == lines,
            "{text}"
        );
    }
    assert_eq!(program.json("worlds")[2]["name"], HOSTILE);
    assert_eq!(program.json("systems")[0]["phase"], HOSTILE);
    assert_eq!(program.json("entities")[0]["components"][0], "evil\u{202e}");
    assert_eq!(
        program.json("entity 0")["components"]["evil\u{202e}"]["inscription"],
        HOSTILE
    );

    any.fails("--world other memory", name);
    program.fails("entities --with Other", r"only evil\u202e");
}

#[test]
fn those_of_a_file_are_too() {
    let (folder, device) = (folder("hostile"), Program::on(Board::new().peer()));
    let [binary, scene] = ["trap.ecs", "trap.json"].map(|name| folder.join(name));
    for path in [&binary, &scene] {
        device
            .and(&["--world", HOSTILE, "save", path.to_str().unwrap()])
            .text("");
    }
    let program = Program::on_file(&binary);
    assert!(
        program
            .text("entity 0")
            .contains(r#"evil\u202e.inscription  "evil\u001b[2J"#)
    );
    assert_eq!(
        program.json("entity 0")["components"]["evil\u{202e}"]["inscription"],
        HOSTILE
    );
    program.fails("entities --with Other", r"only evil\u202e");
    crate::program::assert_harmless(&fs::read_to_string(scene).unwrap());
}

#[test]
fn the_view_escapes_them_everywhere() {
    let peer = Board::new().peer();
    let mut screen = Screen::of(connect(peer, Some(HOSTILE)).unwrap());
    screen.resize(200, 24);
    screen.shows(&[r"│evil\u001b[2J"]);
    screen.types("2");
    screen.shows(&[
        r"evil\u001b[2J",
        r"0v1 evil\u202e",
        r"evil\u202e.inscription",
    ]);
    screen.types("\n\n");
    screen.shows(&[r#"inscription = "evil\u001b"#]);
    screen.press(KeyCode::Esc);
    screen.types("/Other\n");
    screen.shows(&[r"only evil\u202e"]);
    for (tab, part) in [
        ("7", r"evil\u202e"),
        ("8", r"reads evil\u202e"),
        ("9", "label=\"evil\u{fffd}"),
    ] {
        screen.types(tab);
        screen.shows(&[part]);
    }
}

#[test]
fn a_name_stays_within_its_label() {
    let program = Program::on(Board::new().peer()).and(&["--world", HOSTILE]);
    let label = r#""evil?[2J????1m??\"]&amp;#27;\\""#.replace('?', "\u{fffd}");
    let graph = format!(
        "digraph schedule {{\nsubgraph cluster_phase0 {{ label={label}\nn0 [label={label}]\n}}\n}}\n"
    );
    assert_eq!(program.text("dot"), graph);
}

#[test]
fn only_the_statements_of_a_schedule_pass_as_dot() {
    let checked = |line: &str| dot::checked(&format!("digraph schedule {{\n{line}\n}}\n"));
    let nested = "subgraph cluster_n0 { label=\"a\"\n".repeat(300) + &"}\n".repeat(300);
    for line in [
        r#"n0 [image="picture.png"]"#,
        r#"n0 [label="a" URL="b"]"#,
        r#"n0 [label="a"] n1 [label="b"]"#,
        r#"n0 [label="a\"]"#,
        r#"n0 [label="\N"]"#,
        "n0 [label=<a>]",
        "n0 -> n12345678901",
        "n0 -> n1\x1b",
        "}",
        "subgraph cluster_n0 { label=\"a\"",
        nested.trim_end(),
    ] {
        assert!(matches!(checked(line), Err(Error::Protocol(_))), "{line}");
    }
    let label = |text: &str| checked(&format!("n0 [label=\"{text}\"]")).unwrap();
    assert!(label("&#27;\x1b&amp;").contains("\"&amp;#27;\u{fffd}&amp;\""));
    assert!(label(&"&".repeat(20_000)).contains(&format!("\"{}…\"", "&amp;".repeat(256))));

    let forged = Program::on(Board::new().forging(|answer| {
        if answer.starts_with(b"digraph") {
            answer.extend(b"digraph other {}\n");
        }
    }));
    forged
        .and(&["--world", HOSTILE])
        .fails("dot", "breaks the protocol");
}
