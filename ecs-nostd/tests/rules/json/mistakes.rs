//! Each mistake in a scene is named, with its place.

use ecs_nostd::snapshot::json::{Error, MAX_SCENE_BYTES, Mistake};

use super::fleet::{SAVED, VERSION_1};
use crate::common::{scaled, thinned};

#[track_caller]
fn mistake(json: impl AsRef<[u8]>) -> Mistake {
    match SAVED.parse_json(json) {
        Err(Error::Mistake(mistake)) => mistake,
        other => panic!("{other:?}"),
    }
}

/// Puts `wrong` in place of `right` in the checked-in scene. A `^` in it marks the mistake.
#[track_caller]
fn finds(right: &str, wrong: &str, words: &str) {
    let marked = VERSION_1.replacen(right, wrong, 1);
    let (before, after) = marked
        .split_once('^')
        .expect("the scene has what is replaced");
    let place = (
        before.split('\n').count(),
        before.chars().rev().take_while(|&it| it != '\n').count() + 1,
    );
    let json = format!("{before}{after}");
    for (start, line_end) in thinned([("", "\n"), ("\u{feff}", "\r\n"), ("", "\r")], 3) {
        let found = mistake(start.to_owned() + &json.replace('\n', line_end));
        assert!(found.message.contains(words), "{found}");
        assert_eq!((found.line, found.column), place, "{found}");
    }
}

#[test]
fn of_syntax() {
    finds("[3, 4]", "[3 ^4]", "expected `,` or `]`");
    finds("[3, 4]", "[3, 4^,\n]", "no comma after the last");
    finds("250", "250^, ", "no comma after the last");
    finds("\"Möwe\",", "\"Möwe\", ^// a bird", "no comments");
    finds("\"Möwe\"", "^“Möwe”", "straight double quotes");
    finds("\"Möwe\",", "\"Möwe,^", "control character");
    finds("\"NaN\"", "^NaN", "in quotes");
    finds("\"-inf\"", "-^inf", "in quotes");
    finds("{", "^```json\n{", "Markdown fence");
    finds(" 250", "^\u{a0}250", "invisible character");
    finds("\"Score\"", "^\u{feff}\"Score\"", "invisible character");
    finds("8\n}", "8^\n", "the text ends within an object");
    finds("8\n}", "8\n}^}", "trailing characters");
    for empty in ["", "\u{feff}\r\n"] {
        let message = mistake(empty).to_string();
        assert_eq!(message, "line 1, column 1: the text is empty");
    }
}

#[test]
fn of_encoding() {
    let latin = mistake(Vec::from_iter(VERSION_1.chars().map(|it| it as u8)));
    assert_eq!(
        latin.to_string(),
        "line 9, column 23: this is not UTF-8, or UTF-16 with a BOM: save the file as UTF-8"
    );
    for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
        let wide = Vec::from_iter(
            format!("\u{feff}{VERSION_1}")
                .encode_utf16()
                .flat_map(to_bytes),
        );
        assert_eq!(SAVED.parse_json(&wide), SAVED.parse_json(VERSION_1));
        assert!(mistake(&wide[2..]).message.contains("UTF-16 with a BOM"));
    }
    assert!(
        mistake(SAVED.parse_json(VERSION_1).unwrap().snapshot)
            .message
            .contains("binary snapshot")
    );
}

#[test]
fn of_keys() {
    finds(
        "\"version\": 1",
        "\"novelty\": 0, \"version\": ^4",
        "has version 4, and this release reads up to 3",
    );
    finds("{\n  \"version\": 1,", "^{", "needs `\"version\": 3`");
    finds(
        "\"entities\"",
        "^\"entites\"",
        "unknown key `entites`: expected one of `version`, `entities`",
    );
    finds(
        "\"Health\"",
        "^\"Helth\"",
        "unknown component `Helth`: expected one of `Position`, `Health`",
    );
    finds(
        "\"Health\"",
        "^\"ChildOf\"",
        "is a relation: it belongs in `relations`",
    );
    finds("\"Health\"", "^\"Pin\"", "skips `Pin`");
    finds("\"Team\"", "^\"Health\"", "the key `Health` comes twice");
    finds(
        "\"y\"",
        "^\"z\"",
        "unknown field `z`: expected one of `x`, `y`",
    );
    finds("\"y\"", "^\"\\u0078\"", "the key `x` comes twice");
    finds("{\"x\": 1.5, ", "^{", "lacks `x`");
    finds("\"Score\"", "^\"Points\"", "unknown resource");
    finds("\"Leader\"", "^\"Score\"", "given already");
    finds("\"Pings\"", "^\"Pongs\"", "unknown queue");
}

#[test]
fn of_values() {
    finds("100", "^256", "u8 goes from 0 to 255");
    finds("100", "^99.5", "a whole number");
    finds("2.25", "^40000", "out of range");
    finds("\"Wait\"", "^\"Rest\"", "unknown variant `Rest`");
    finds("\"Frozen\": {}", "\"Frozen\": ^true", "expected `{}`");
    finds(
        "\"Hit\"",
        "^\"Miss\"",
        "expected one of `Hit`, `Low`, `Empty`",
    );
    finds("1200", "^-1", "a whole number (u64)");
    finds("false", "^0", "`true` or `false`");
    finds("[\"Health\"]", "[^\"Team\"]", "not enableable");
    finds(
        "[\"Health\"]",
        "[^\"Frozen\"]",
        "this entity has no `Frozen`",
    );
}

#[test]
fn that_only_the_real_type_knows() {
    finds("\"Möwe\"", "^\"Albatross\"", "`Callsign` refuses this");
    finds("\"Möwe\"", &format!("^\"{}\"", "a".repeat(999)), "too long");
    finds("[3, 4]", "[1, 2, 3,\n^4, 5]", "`Cargo` refuses this");
    finds("18446744073709551615", "^0", "`Cargo` refuses this");
}

#[test]
fn of_ids() {
    finds(
        "\"whom\": \"4v3\"",
        "\"whom\": ^\"4v1\"",
        "no entity has the id `4v1`",
    );
    finds("\"whom\": \"4v3\"", "\"whom\": ^4", "the id of an entity");
    finds("\"gone 0v5\"", "^\"gone 4v3\"", "is not gone");
    finds("\"gone 0v5\"", "^\"gone ship\"", "a handle after `gone`");
    finds("\"shell\"", "^\"ship\"", "another entity has the id `ship`");
    finds("\"shell\"", "^\"gone\"", "stale handle");
    finds("\"shell\"", "^\"4v5\"", "slot 4");
    finds("\"shell\"", "^\"7v2\"", "odd generation");
    finds("\"shell\"", "^\"4000000000v1\"", "no world has");
    finds("\"6v8\"", "^\"4v8\"", "slot 4");
    finds("\"6v8\"", "^\"6v7\"", "even generation");
    finds(
        "\"6v8\"],\n  \"slots\": 8",
        "^\"2000000000v2\"]",
        "too many slots",
    );
    finds("\"slots\": 8", "\"slots\": ^6", "from 7");
    finds(
        "\"entity\": \"radar\"",
        "\"entity\": ^\"gone\"",
        "no entity has the id",
    );
}

#[test]
fn of_edges() {
    let edge = |source, target| format!(r#"{{"source": "{source}", "target": "{target}"}}"#);
    let last = edge("turret", "ship");
    for (source, target, words) in [
        ("ship", "turret", "closes a cycle"),
        ("shell", "shell", "closes a cycle"),
        ("turret", "radar", "has a target already"),
        ("turret", "ship", "comes twice"),
    ] {
        finds(&last, &format!("{last},\n^{}", edge(source, target)), words);
    }
    let aim = edge("turret", "4v3");
    finds(
        &aim,
        &format!("{aim}, ^{}", edge("turret", "ship")),
        "`Aims` is exclusive",
    );
    finds(
        "\"Feeds\": [",
        &format!("\"Feeds\": [^{last},"),
        "lacks `value`",
    );
    finds(
        "\"target\": \"ship\"",
        "\"target\": ^\"boat\"",
        "no entity has the id `boat`",
    );
}

#[test]
fn a_message_is_short_and_printable() {
    finds(
        "\"Health\"",
        "^\"\\u001b[2J\u{9b}\u{202e}\"",
        r"`\u{1b}[2J\u{9b}\u{202e}`",
    );
    assert!(
        mistake(VERSION_1.replace("100", &"9".repeat(9999)))
            .message
            .len()
            < 200
    );
}

#[test]
fn endless_input_is_refused() {
    let depth = scaled(100_000, 200);
    let deep = format!("^{}{}", "[".repeat(depth), "]".repeat(depth));
    finds("100", &deep, "found an array");
}

#[test]
#[cfg_attr(miri, ignore = "Miri would keep track of each byte")]
fn a_text_that_is_too_long_is_refused() {
    // The pages of zeroes are never touched.
    assert_eq!(
        SAVED.parse_json(vec![0; MAX_SCENE_BYTES + 1]),
        Err(Error::TooLong)
    );
}
