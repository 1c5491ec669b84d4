//! The live view, key by key.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use ecs_inspect::{Error, Snapshot, Source};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use ratatui::crossterm::event::KeyCode;

use crate::board::{Board, connect};
use crate::firmware::{Firmware, Health, Position};
use crate::program::folder;
use crate::screen::Screen;

#[test]
fn each_tab_shows_its_part() {
    let mut screen = Screen::on(&Board::new());
    screen.shows(&[
        "game running at tick",
        "3 worlds",
        "2v1 Mode (prefab)",
        "Position.x 1.5",
        "Likes:1v1.amount 5",
    ]);
    for part in [
        "Score 40",
        "Press c to choose",
        "┌ Tree",
        "Press v on a field",
        "OCCUPANCY",
        "7 7 writes Position",
        "digraph schedule {",
        "entities 303 303 400",
        "Position.x",
    ] {
        screen.press(KeyCode::Tab);
        screen.shows(&[part]);
    }
    screen.types("w");
    screen.shows(&["menu running", "Volume 70"]);
    screen.types("?");
    screen.shows(&["pause or resume"]);
    screen.types(" q");
    assert!(screen.app.has_quit());
}

#[test]
fn the_entity_under_the_cursor_is_selected_once_and_is_live() {
    let board = Board::new();
    let mut screen = Screen::on(&board);
    screen.types("jp");
    let ticks = board.with(|firmware| firmware.ticks);
    screen.shows(&[
        &format!("paused at tick {ticks}"),
        &format!("Position.x {ticks}.0"),
    ]);
    screen.types("nn");
    screen.shows(&[&format!("Position.x {}.0", ticks + 2)]);
    screen.types("t\nnp");
    screen.shows(&["running at tick"]);
    let log = board.with(|firmware| firmware.log.clone());
    assert_eq!(
        log[..3],
        ["0v1 is selected", "1v1 is selected", "1v1 changes Position"]
    );
}

#[test]
fn the_list_turns_pages_filters_and_follows_edges() {
    let mut screen = Screen::on(&Board::new());
    screen.press(KeyCode::PageDown);
    screen.shows(&["┌ 17v1 ", "↑ more"]);
    screen.types("k");
    screen.shows(&["┌ 16v1 "]);
    screen.types("g302\n");
    screen.shows(&["┌ 302v1 "]);
    screen.types("/Position, !Health\n");
    screen.shows(&["Entities: Position, !Health", "┌ 1v1 "]);
    screen.types("g0\n\njjjjjjf");
    screen.shows(&["┌ 1v1 "]);
}

#[test]
fn fields_and_bits_are_edited() {
    let board = Board::new();
    let mut screen = Screen::on(&board);
    screen.types("\nj\n");
    screen.shows(&["Position.y = -2.0"]);
    screen.types("6.5\nj ");
    screen.shows(&["Position.y 6.5", "Health 9 (disabled)"]);
    screen.types("\n999\n");
    screen.shows(&["cannot set `Health`", "Health = 999"]);
    // The digits go to the prompt, and not to the tabs.
    screen.types("21\n");
    screen.shows(&["Health is set", "Health 21 (disabled)"]);
    screen.types("3\n7\n");
    board.with(|Firmware { game, ship, .. }| {
        assert_eq!(
            *game.get::<Position>(*ship).unwrap(),
            Position { x: 1.5, y: 6.5 }
        );
        assert_eq!(game.is_enabled::<Health>(*ship), Ok(false));
        assert_eq!(game.resource::<u32>(), Ok(&7));
    });

    board.with(Firmware::reset_as_read_only);
    screen.refresh();
    screen.types("\n");
    screen.shows(&["does not call `allow_edits`"]);
}

#[test]
fn a_table_a_plot_and_a_breakpoint_are_asked_for_by_keys() {
    let mut screen = Screen::on(&Board::new());
    screen.types("cPosition.y, Health > 1, -Health\n");
    screen.shows(&["ID Position.y Health", "0v1 -2.0 9"]);
    screen.types("2j\nb9999\n");
    screen.shows(&["running to a breakpoint"]);
    screen.types("pb");
    screen.press(KeyCode::Backspace);
    screen.types("= 900\n");
    (0..200).for_each(|_| screen.refresh());
    screen.shows(&["paused by the breakpoint at tick 900", "Position.x 900.0"]);
    screen.types("vnn");
    screen.shows(&["┌ Position.x = 902.0", "902│", "900│"]);
}

#[test]
fn a_field_that_its_pane_cuts_is_shown_below() {
    let mut screen = Screen::on(&Board::new());
    screen.resize(50, 24);
    screen.types("\njjjjj");
    screen.shows(&["Pin: (not in the firmware's catalog)"]);
}

#[test]
fn a_snapshot_is_saved_and_viewed() {
    let (board, path) = (Board::still(), folder("view").join("saved.ecs"));
    let mut screen = Screen::on(&board);
    screen.types(&format!("s{}\n", path.display()));
    assert_eq!(
        std::fs::read(&path).unwrap(),
        board.with(|firmware| firmware.snapshot())
    );

    let mut screen = Screen::of(Snapshot::open(&path).unwrap());
    screen.refresh();
    screen.types("\n\n");
    screen.shows(&[
        "saved a snapshot file",
        "Position.x 1.5",
        "cannot be edited",
    ]);
}

#[test]
fn a_device_that_is_unplugged_is_reported_and_found_again() {
    let (board, is_plugged) = (Board::new(), Arc::new(AtomicBool::new(true)));
    let (own_board, plug) = (board.clone(), is_plugged.clone());
    let open = move |world: &str| {
        let (mut peer, plug) = (own_board.peer(), plug.clone());
        connect(
            move |bytes: &[u8]| peer(bytes).filter(|_| plug.load(Ordering::Relaxed)),
            Some(world),
        )
    };
    let first = open("game").unwrap();
    let mut screen = Screen::new(
        first,
        Box::new(move |world| Ok(Box::new(open(world)?) as Box<dyn Source>)),
    );
    screen.types("2");
    is_plugged.store(false, Ordering::Relaxed);
    screen.refresh();
    screen.shows(&["OUT OF REACH", "the link to the device is lost"]);
    screen.types("p");
    screen.shows(&["not done"]);

    board.with(|firmware| *firmware = Firmware::new());
    is_plugged.store(true, Ordering::Relaxed);
    screen.refresh();
    screen.shows(&["game running"]);
    assert_eq!(
        board.with(|firmware| firmware.log.clone()),
        ["0v1 is selected"]
    );

    is_plugged.store(false, Ordering::Relaxed);
    screen.refresh();
    assert!(matches!(screen.app.finish(), Err(Error::Lost(_))));
}

/// All but the one that would write a file.
fn key() -> impl Strategy<Value = KeyCode> {
    use KeyCode::*;
    let others = vec![
        Enter, Enter, Esc, Tab, BackTab, Up, Down, Left, Right, PageUp, PageDown, Home, End,
        Backspace, Delete,
    ];
    let characters: Vec<char> = "012456 bcefgtpnvw/?!>é界".chars().collect();
    prop_oneof![select(others), select(characters).prop_map(Char)]
}

proptest! {
    #![proptest_config(Config { cases: 32, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_keys_break_it_at_any_size(width in 0..50_u16, height in 0..12_u16, keys in vec(key(), 0..40)) {
        let mut screen = Screen::on(&Board::new());
        screen.resize(width, height);
        keys.into_iter().for_each(|key| screen.press(key));
        screen.resize(100, 24);
        screen.shows(&["at tick"]);
    }
}
