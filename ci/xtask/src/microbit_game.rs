//! Plays the micro:bit's game under QEMU, by its pins. Each step waits for what it expects, so no
//! speed of the host can fail it.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use crate::rtt::Machine;

const BUTTON_A: u8 = 17;
const BUTTON_B: u8 = 26;
const GPIO_OUT: u64 = 0x5000_0504;
const ROW_PINS: [u32; 3] = [13, 14, 15];
const COLUMN_PINS: std::ops::Range<u32> = 4..13;
/// The pins of each LED in the bottom row, from the left.
const BOTTOM_LEDS: [(u32, u32); 5] = [(15, 6), (14, 10), (15, 4), (14, 9), (15, 5)];
/// Each takes 2 ms, so these outlast the debouncing.
const SETTLING_ROWS: usize = 30;
const PATIENCE: Duration = Duration::from_secs(60);

struct Player<'m, 't> {
    machine: &'m mut Machine<'t>,
    log: Vec<String>,
    /// How many lines of it have been expected or passed over.
    seen: usize,
}

/// Steers, and loses two games.
pub fn play(machine: &mut Machine<'_>) -> Result<()> {
    let mut player = Player {
        machine,
        log: Vec::new(),
        seen: 0,
    };
    let outcome = player.play();
    outcome.with_context(|| format!("the log so far:\n{}", player.log.join("\n")))
}

impl Player<'_, '_> {
    fn play(&mut self) -> Result<()> {
        self.hold(&[])?;
        self.wait_for("ship in column 2: press")?;
        for (button, column) in [(BUTTON_A, 1), (BUTTON_A, 0), (BUTTON_A, 0), (BUTTON_B, 1)] {
            self.hold(&[button])?;
            self.hold(&[])?;
            let leds = self.lit_leds()?;
            ensure!(
                leds == [BOTTOM_LEDS[column]],
                "the ship is not in column {column}: {leds:?}"
            );
        }
        for _ in 0..2 {
            self.hold(&[BUTTON_A, BUTTON_B])?;
            self.hold(&[])?;
            self.wait_for("ship in column 2, score 0")?;
            // The third rock, at the latest, comes straight at the ship.
            let score: usize = self.wait_for("game over: score ")?.parse()?;
            self.hold(&[BUTTON_B])?;
            self.hold(&[])?;
            let dots = self.lit_leds()?.len();
            ensure!(
                score <= 2 && dots == score,
                "a score of {score} is shown as {dots} dots"
            );
            ensure!(
                self.log.len() == self.seen,
                "one button has changed a game that is over"
            );
        }
        Ok(())
    }

    /// Calls `done` until it gives something.
    fn until<T>(
        &mut self,
        what: &str,
        mut done: impl FnMut(&mut Self) -> Result<Option<T>>,
    ) -> Result<T> {
        let start = Instant::now();
        loop {
            self.log.extend(self.machine.new_lines()?);
            if let Some(result) = done(self)? {
                return Ok(result);
            }
            ensure!(start.elapsed() < PATIENCE, "no {what} within {PATIENCE:?}");
            thread::sleep(Duration::from_micros(300));
        }
    }

    /// The rest of the next line of the log that starts with `start`.
    fn wait_for(&mut self, start: &str) -> Result<String> {
        self.until(&format!("`{start}`"), |player| {
            let mut lines = player.log.iter().enumerate().skip(player.seen);
            let found =
                lines.find_map(|(nth, line)| Some((nth, line.strip_prefix(start)?.to_owned())));
            Ok(found.map(|(nth, rest)| {
                player.seen = nth + 1;
                rest
            }))
        })
    }

    /// Presses just these buttons, until the game must have noticed.
    fn hold(&mut self, buttons: &[u8]) -> Result<()> {
        for button in [BUTTON_A, BUTTON_B] {
            self.machine.set_pin(button, !buttons.contains(&button))?;
        }
        let (mut last, mut changes) = (None, 0);
        self.until("scan of the LEDs", |player| {
            if let Some((row, _)) = player.lit_row()? {
                changes += usize::from(last.replace(row) != Some(row));
            }
            Ok((changes > SETTLING_ROWS).then_some(()))
        })
    }

    /// The pin of the one row that is on, and all the pins' levels.
    fn lit_row(&mut self) -> Result<Option<(u32, u32)>> {
        let pins = self.machine.word(GPIO_OUT)?;
        let mut rows = ROW_PINS.into_iter().filter(|row| pins >> row & 1 == 1);
        let row = rows.next();
        ensure!(rows.next().is_none(), "two rows are on at once");
        Ok(row.map(|row| (row, pins)))
    }

    /// The pins of each LED that is on, once each row has been seen.
    fn lit_leds(&mut self) -> Result<Vec<(u32, u32)>> {
        let mut leds = Vec::new();
        for wanted in ROW_PINS {
            let is_wanted = |&(row, _): &(u32, u32)| row == wanted;
            let (row, pins) =
                self.until("lit row", |player| Ok(player.lit_row()?.filter(is_wanted)))?;
            leds.extend(
                COLUMN_PINS
                    .filter(|column| pins >> column & 1 == 0)
                    .map(|column| (row, column)),
            );
        }
        Ok(leds)
    }
}
