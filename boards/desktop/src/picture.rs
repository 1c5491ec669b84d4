//! A frame of a demo.

/// Red, green and blue.
pub type Colour = [u8; 3];

/// The index of a colour in a cube of six levels per channel.
pub fn cube_index(colour: Colour) -> u8 {
    let level = |channel: u8| ((u16::from(channel) + 25) / 51) as u8;
    colour
        .into_iter()
        .fold(0, |index, channel| index * 6 + level(channel))
}

/// A frame of a demo.
pub struct Picture {
    /// The pixels of a row.
    pub width: usize,
    /// Its pixels, row by row.
    pub colours: Vec<Colour>,
}

impl Picture {
    /// A square picture with a smaller `side`. Each pixel is the brightest of those that it stands
    /// for, so that nothing small is lost.
    pub fn shrunk(&self, side: usize) -> Self {
        let mut colours = vec![[0; 3]; side * side];
        let brightness = |colour: Colour| colour.map(u16::from).iter().sum::<u16>();
        for (index, &colour) in self.colours.iter().enumerate() {
            let [x, y] = [index % self.width, index / self.width].map(|at| at * side / self.width);
            let pixel = &mut colours[y * side + x];
            *pixel = std::cmp::max_by_key(*pixel, colour, |&colour| brightness(colour));
        }
        Self {
            width: side,
            colours,
        }
    }
}
