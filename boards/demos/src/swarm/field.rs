//! The moving parts of the scene, as functions of time: the current and the nests. Everything is
//! in 32,768ths, and an angle's full turn is 65,536.

/// A sine to within 6%, as two parabolas.
#[inline]
fn sine(angle: i32) -> i32 {
    let x = i32::from(angle as i16);
    (x * (32768 - x.abs())) >> 13
}

#[inline]
fn cosine(angle: i32) -> i32 {
    sine(angle.wrapping_add(16384))
}

/// The angle of something that turns by `speed` each tick.
fn turned(tick: u32, speed: i32) -> i32 {
    i32::from((tick as i32).wrapping_mul(speed) as i16)
}

/// Drifting whirls over a slow shear. The particles steer to follow it.
#[derive(Clone, Copy)]
pub struct Current {
    phases: [i32; 3],
    wind: [i16; 2],
}

impl Current {
    pub fn at_tick(tick: u32, wind: [i16; 2]) -> Self {
        Self {
            phases: [110, -70, 190].map(|speed| turned(tick, speed)),
            wind,
        }
    }

    /// Its velocity at a point.
    #[inline]
    pub fn velocity(self, x: i16, y: i16) -> [i16; 2] {
        let (x, y) = (i32::from(x), i32::from(y));
        let (u, v) = (x * 3 / 2 + self.phases[0], y * 3 / 2 + self.phases[1]);
        // With a pull to the centre, or the whirls would fling everything against the walls.
        let mix =
            |whirl: i32, shear: i32, place: i32| ((whirl >> 17) + (shear >> 3) - place / 4) as i16;
        [
            mix(sine(u) * cosine(v), sine(y + self.phases[2]), x).saturating_add(self.wind[0]),
            mix(-cosine(u) * sine(v), sine(x - self.phases[2]), y).saturating_add(self.wind[1]),
        ]
    }
}

/// Where a flock's particles are born.
pub fn nest(flock: u8, tick: u32) -> [i16; 2] {
    let start = i32::from(flock) * 21845;
    let angles = [start + turned(tick, 150), start + turned(tick, 100)];
    [(cosine(angles[0]) / 2) as i16, (sine(angles[1]) / 2) as i16]
}
