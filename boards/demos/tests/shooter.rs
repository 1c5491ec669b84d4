//! The shooter plays itself.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use ecs_demos::screen::{SIDE, STRIP_BYTES, STRIP_ROWS, Screen, Strip};
use ecs_demos::shooter::{
    self, Bomb, CONFIG, Cabinet, Controls, Enemy, Game, SPRITES, Ship, Status,
};
use ecs_nostd::{Dispatch, Mailbox, OneCore, World};
use embedded_hal_mock::eh1::delay::{CheckedDelay, Transaction};

const IDLE: Controls = Controls {
    left: false,
    right: false,
    fire: false,
};

fn game(seed: u64) -> Game {
    Game::new(World::boxed(CONFIG).unwrap(), seed).unwrap()
}

/// Keeps every strip.
struct Recorder(Strip, Vec<u8>);

impl Screen for Recorder {
    fn spare(&mut self) -> &mut Strip {
        &mut self.0
    }

    fn send_spare(&mut self, is_first: bool) {
        assert_eq!(is_first, self.1.len().is_multiple_of(2 * SIDE * SIDE));
        self.1.extend(self.0);
        // A strip comes back with whatever it held.
        self.0.fill(0xff);
    }
}

fn frame(game: &Game, cores: &mut dyn Dispatch) -> Vec<[u8; 2]> {
    let mut screen = Recorder([0xff; STRIP_BYTES], Vec::new());
    game.show(&mut screen, cores);
    assert_eq!(screen.1.len(), 2 * SIDE * SIDE);
    screen.1.as_chunks().0.into()
}

/// The columns in which the ship can be seen. It lies across the last two strips.
fn ship_columns(game: &Game) -> Vec<usize> {
    let frame = frame(game, &mut OneCore(0));
    let pixels = frame
        .iter()
        .enumerate()
        .skip(SIDE * (SIDE - 2 * STRIP_ROWS));
    let ship = pixels.filter(|(_, pixel)| **pixel == [0x67, 0x9f]);
    let mut columns: Vec<_> = ship.map(|(index, _)| index % SIDE).collect();
    assert_eq!(columns.len(), 43);
    columns.sort();
    columns.dedup();
    columns
}

#[test]
fn it_scores_loses_three_lives_and_starts_again_with_300_sprites_throughout() {
    for seed in [3, 5] {
        let (mut game, mut last) = (
            game(seed),
            Status {
                score: 0,
                wave: 1,
                lives: 3,
            },
        );
        let mut enemies = 60;
        for tick in 0.. {
            assert!(tick < 20_000, "the game does not end");
            let status = game.tick(game.autopilot(), &mut OneCore(0)).unwrap();
            let world = game.world();
            assert_eq!(world.len(), SPRITES);
            assert_eq!(world.view::<&Ship>().count(), usize::from(status.lives > 0));
            if last.lives == 0 && status.lives > 0 {
                assert_eq!(
                    status,
                    Status {
                        score: 0,
                        wave: 1,
                        lives: 3
                    }
                );
                assert!(last.wave >= 3 && world.view::<&Bomb>().is_empty());
                break;
            }
            // Only an enemy's end scores, and only the last one's brings a wave.
            let left = if status.wave == last.wave {
                world.view::<&Enemy>().count()
            } else {
                0
            };
            let points = 10 * u32::from(last.wave) * (enemies - left) as u32;
            assert_eq!(status.score, last.score + points);
            assert!(last.lives - status.lives <= 1);
            (last, enemies) = (status, world.view::<&Enemy>().count());
        }
        game.world().check().unwrap();
    }
}

#[test]
fn a_ship_that_does_nothing_is_bombed_and_its_game_stays_over() {
    let mut game = game(1);
    let statuses = (0..1500).map(|_| game.tick(IDLE, &mut OneCore(0)).unwrap());
    let mut lives: Vec<_> = statuses
        .map(|status| (status.lives, status.score))
        .collect();
    lives.dedup();
    assert_eq!(lives, [(3, 0), (2, 0), (1, 0), (0, 0)]);
}

#[test]
fn the_buttons_move_the_ship_up_to_each_edge() {
    let (left, right) = (
        Controls { left: true, ..IDLE },
        Controls {
            right: true,
            ..IDLE
        },
    );
    for (controls, ticks, first) in [
        (IDLE, 5, 115),
        (left, 2, 109),
        (left, 45, 0),
        (right, 45, 229),
    ] {
        let mut game = game(1);
        (0..ticks).for_each(|_| _ = game.tick(controls, &mut OneCore(0)).unwrap());
        assert_eq!(ship_columns(&game), Vec::from_iter(first..first + 11));
    }
}

#[test]
fn two_cores_play_and_draw_what_one_does() {
    static MAILBOX: Mailbox = Mailbox::new();
    let (mut cores, worker) = MAILBOX.split().unwrap();
    let second = std::thread::spawn(move || worker.serve_until_closed());
    while cores.cores().len() < 2 {
        std::thread::yield_now();
    }
    let (mut one, mut two) = (game(2), game(2));
    for _ in 0..120 {
        let controls = one.autopilot();
        assert_eq!(
            one.tick(controls, &mut OneCore(0)),
            two.tick(controls, &mut cores)
        );
    }
    assert!(frame(&one, &mut OneCore(0)) == frame(&two, &mut cores));
    drop(cores);
    second.join().unwrap();
}

/// Holds the left button in the sixth frame, and ends the loop at the eleventh.
struct Visitor {
    frames: u32,
    reports: Vec<(Status, u32)>,
}

impl Cabinet for Visitor {
    fn now_us(&mut self) -> u32 {
        if self.frames == 10 {
            resume_unwind(Box::new(()));
        }
        // Each frame takes 3,333 µs.
        (self.frames * shooter::TICK_US).saturating_sub(30_000)
    }

    fn controls(&mut self) -> Controls {
        self.frames += 1;
        Controls {
            left: self.frames == 6,
            ..IDLE
        }
    }

    fn report(&mut self, status: Status, overruns: u32) {
        self.reports.push((status, overruns));
    }
}

#[test]
fn on_a_board_it_keeps_its_pace_and_plays_itself_until_a_button_is_pressed() {
    let (mut played, mut expected) = (game(1), game(1));
    let mut visitor = Visitor {
        frames: 0,
        reports: Vec::new(),
    };
    let mut screen = Recorder([0; STRIP_BYTES], Vec::new());
    let mut delay = CheckedDelay::new(&vec![Transaction::delay_ns(30_000_000); 9]);
    let play = || {
        shooter::play(
            &mut played,
            &mut visitor,
            &mut screen,
            &mut delay,
            &mut OneCore(0),
        )
    };
    assert!(catch_unwind(AssertUnwindSafe(play)).unwrap_err().is::<()>());
    delay.done();

    assert_eq!(screen.1.len(), 10 * 2 * SIDE * SIDE);
    for (nth, shown) in screen.1.chunks(2 * SIDE * SIDE).enumerate() {
        let pressed = Controls {
            left: nth == 5,
            ..IDLE
        };
        let controls = if nth < 5 {
            expected.autopilot()
        } else {
            pressed
        };
        expected.tick(controls, &mut OneCore(0)).unwrap();
        assert!(
            shown == frame(&expected, &mut OneCore(0)).as_flattened(),
            "frame {nth}"
        );
    }
    assert_eq!(
        visitor.reports,
        [(
            Status {
                score: 0,
                wave: 1,
                lives: 3
            },
            0
        )]
    );
}

#[test]
fn the_high_score_is_shown_only_once_a_game_is_over() {
    let (mut new, mut champion) = (game(1), game(1));
    champion.set_high_score(987_650);
    let cores = &mut OneCore(0);
    assert!(frame(&new, cores) == frame(&champion, cores));
    let is_over = (0..10_000).any(|_| {
        champion.tick(IDLE, cores).unwrap();
        new.tick(IDLE, cores).unwrap().lives == 0
    });
    assert!(is_over && frame(&new, cores) != frame(&champion, cores));
}
