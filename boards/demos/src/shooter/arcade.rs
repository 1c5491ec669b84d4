//! The game's main loop on a board.

use core::convert::Infallible;

use ecs_nostd::Dispatch;
use ecs_nostd::hal::Pacer;
use embedded_hal::delay::DelayNs;

use super::{Controls, Game, Status, TICK_US};
use crate::Error;
use crate::screen::Screen;

/// The ticks without a button after which the game plays itself: ten seconds.
const PATIENCE_TICKS: u32 = 300;

/// What a board gives the game beside its screen.
pub trait Cabinet {
    /// The buttons that are down.
    fn controls(&mut self) -> Controls;
    /// A clock of microseconds.
    fn now_us(&mut self) -> u32;
    /// Logs a new wave or a lost life, and how many frames have taken too long so far.
    fn report(&mut self, status: Status, overruns: u32);
}

/// Whoever is at the buttons, or the autopilot until one is pressed and after a while without one.
#[derive(Default)]
pub struct Player {
    patience: u32,
}

impl Player {
    /// The controls for the next tick of `game`.
    pub fn choose(&mut self, pressed: Controls, game: &Game) -> Controls {
        self.patience = match pressed == Controls::default() {
            true => self.patience.saturating_sub(1),
            false => PATIENCE_TICKS,
        };
        match self.patience {
            0 => game.autopilot(),
            _ => pressed,
        }
    }
}

/// Runs `game` for ever. It plays itself until a button is pressed.
pub fn play(
    game: &mut Game,
    cabinet: &mut impl Cabinet,
    screen: &mut impl Screen,
    delay: &mut impl DelayNs,
    cores: &mut dyn Dispatch,
) -> Result<Infallible, Error> {
    let mut pacer = Pacer::new(TICK_US, 1_000_000);
    let (mut player, mut last) = (Player::default(), Status::default());
    loop {
        pacer.wait(cabinet.now_us(), delay);
        let status = game.tick(player.choose(cabinet.controls(), game), cores)?;
        if (status.wave, status.lives) != (last.wave, last.lives) {
            cabinet.report(status, pacer.overruns());
        }
        last = status;
        game.show(screen, cores);
    }
}
