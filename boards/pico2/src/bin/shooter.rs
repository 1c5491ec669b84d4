//! The shooter, on both cores. One strip leaves by DMA while the next is drawn. The high score is
//! kept in flash.

#![no_std]
#![no_main]
#![forbid(unsafe_code)]

use core::convert::Infallible;

use ecs_demos::Error;
use ecs_demos::shooter::{self, Game, Scorekeeper, Shooter};
use ecs_nostd::storage;

storage! { static STORE: Shooter, config = shooter::CONFIG }

fn run() -> Result<Infallible, Error> {
    let mut board = ecs_pico2::start();
    let (mut lcd, buttons) = board.lcd.start(board.timer)?;
    let mut game = Game::new(STORE.take()?, 1)?;
    let log = |event| defmt::println!("{}", event);
    let mut cabinet = Scorekeeper::new(buttons, board.flash, log)?;
    game.set_high_score(cabinet.high_score());
    shooter::play(
        &mut game,
        &mut cabinet,
        &mut lcd,
        &mut board.timer,
        &mut board.cores,
    )
}

#[rp235x_hal::entry]
fn main() -> ! {
    ecs_pico2::finish(run())
}
