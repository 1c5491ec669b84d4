//! How the game looks.

use core::array;

use ecs_nostd::{Component, With, Without, World};
use embedded_graphics::mono_font::MonoTextStyle;
use embedded_graphics::mono_font::ascii::FONT_9X15_BOLD;
use embedded_graphics::pixelcolor::{Rgb565, RgbColor};
use embedded_graphics::prelude::{Drawable, Point};
use embedded_graphics::text::{Baseline, Text};

use super::{Position, Shooter, Star, State};
use crate::screen::{Band, SIDE};

/// The height of the tallest sprite.
const MAX_ROWS: i32 = 8;

/// What an entity looks like.
#[derive(Component, Clone, Copy, PartialEq)]
pub enum Sprite {
    Ship,
    Beetle,
    Moth,
    Gnat,
    Shot,
    Bomb,
    Spark,
    NearStar,
    FarStar,
}

impl Sprite {
    /// Its colour, its width, and its rows, whose lowest bit is their right end.
    #[rustfmt::skip]
    const fn art(self) -> (Rgb565, i16, &'static [u16]) {
        match self {
            Self::Ship => (Rgb565::new(12, 60, 31), 11, &[
                0b00000100000,
                0b00000100000,
                0b10001110001,
                0b10001010001,
                0b10111111101,
                0b11111111111,
                0b11101110111,
                0b10000100001,
            ]),
            Self::Beetle => (Rgb565::new(29, 16, 26), 9, &[
                0b100111001,
                0b011111110,
                0b111101111,
                0b011101110,
                0b111101111,
                0b001111100,
                0b010000010,
            ]),
            Self::Moth => (Rgb565::new(31, 44, 4), 9, &[
                0b110000011,
                0b111010111,
                0b101111101,
                0b011111110,
                0b001111100,
                0b011010110,
                0b010000010,
            ]),
            Self::Gnat => (Rgb565::new(8, 58, 10), 9, &[
                0b011000110,
                0b100101001,
                0b011111110,
                0b000111000,
                0b001111100,
                0b000111000,
                0b000010000,
            ]),
            Self::Shot => (Rgb565::WHITE, 1, &[1; 6]),
            Self::Bomb => (Rgb565::new(31, 12, 6), 3, &[0b111; 3]),
            Self::Spark => (Rgb565::new(31, 56, 14), 2, &[0b11; 2]),
            Self::NearStar => (Rgb565::new(12, 26, 16), 1, &[1; 2]),
            Self::FarStar => (Rgb565::new(7, 14, 10), 1, &[1]),
        }
    }

    pub const fn width(self) -> i16 {
        self.art().1
    }

    fn draw(self, band: &mut Band, left: i32, top: i32) {
        let (colour, width, rows) = self.art();
        for (y, row) in (top..).zip(rows) {
            for bit in (0..width).filter(|bit| row >> bit & 1 == 1) {
                band.set(left + i32::from(width - 1 - bit), y, colour);
            }
        }
    }
}

pub fn draw(world: &World<Shooter>, band: &mut Band) {
    let Ok(State {
        status,
        grace,
        high_score,
        ..
    }) = world.resource::<State>()
    else {
        return;
    };
    let mut draw = |position: Position, sprite: Sprite| {
        let top = position.y.to_num();
        // The ship flashes while it cannot be hit.
        if band.meets(top..top + MAX_ROWS) && (sprite != Sprite::Ship || grace & 2 == 0) {
            sprite.draw(band, position.x.to_num(), top);
        }
    };
    let mut behind = world.view_filtered::<(&Position, &Sprite), With<Star>>();
    behind.for_each(|(position, sprite)| draw(*position, *sprite));
    let mut in_front = world.view_filtered::<(&Position, &Sprite), Without<Star>>();
    in_front.for_each(|(position, sprite)| draw(*position, *sprite));

    if band.meets(0..15) {
        write_score(band, status.score, Point::new(2, 0));
        for life in 1..=i32::from(status.lives) {
            Sprite::Ship.draw(band, SIDE as i32 - 14 * life, 3);
        }
    }
    if status.lives == 0 && band.meets(150..165) {
        write(band, "GAME OVER", Point::new(80, 150));
    }
    if status.lives == 0 && band.meets(176..191) {
        write(band, "BEST", Point::new(71, 176));
        write_score(band, *high_score, Point::new(116, 176));
    }
}

fn write_score(band: &mut Band, score: u32, corner: Point) {
    let mut left = score.min(999_999);
    let mut digits: [u8; 6] = array::from_fn(|_| {
        let digit = left % 10;
        left /= 10;
        b'0' + digit as u8
    });
    digits.reverse();
    write(band, str::from_utf8(&digits).unwrap_or_default(), corner);
}

fn write(band: &mut Band, text: &str, corner: Point) {
    let style = MonoTextStyle::new(&FONT_9X15_BOLD, Rgb565::WHITE);
    let Ok(_) = Text::with_baseline(text, corner, style, Baseline::Top).draw(band);
}
