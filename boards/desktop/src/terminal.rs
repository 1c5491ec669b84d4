//! Showing frames in the terminal, two pixels to a character.

use std::io::{self, Write};
use std::time::Instant;
use std::{env, thread};

use crossterm::cursor::{Hide, MoveTo, Show};
use crossterm::event::{self, Event, KeyCode, KeyModifiers};
use crossterm::style::{Color, Print, ResetColor, SetBackgroundColor, SetForegroundColor};
use crossterm::terminal::{self, Clear, ClearType, EnterAlternateScreen, LeaveAlternateScreen};
use crossterm::{execute, queue};
use embedded_graphics::prelude::Size;

use crate::picture::{Colour, Picture, cube_index};

/// A key that the demos know.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Key {
    /// The arrow, or `a`.
    Left,
    /// The arrow, or `d`.
    Right,
    /// Space.
    Stop,
    /// `q`, Escape or Ctrl-C.
    Quit,
}

/// The alternate screen, which is left again on drop.
pub struct Terminal {
    true_colour: bool,
    /// Whether keys can be read. If not, Ctrl-C stays a signal.
    raw: bool,
}

impl Terminal {
    /// Switches to it.
    pub fn open() -> io::Result<Self> {
        let terminal = Self {
            true_colour: env::var("COLORTERM")
                .is_ok_and(|kind| kind == "truecolor" || kind == "24bit"),
            raw: terminal::enable_raw_mode().is_ok(),
        };
        execute!(io::stdout(), EnterAlternateScreen, Hide)?;
        Ok(terminal)
    }

    /// The pixels that fit above the status line now.
    pub fn size() -> Size {
        let known = terminal::size()
            .ok()
            .filter(|&(columns, rows)| columns > 0 && rows > 0);
        let (columns, rows) = known.unwrap_or((80, 24));
        Size::new(
            columns.min(1000).into(),
            2 * (u32::from(rows.clamp(2, 500)) - 1),
        )
    }

    /// Draws a picture of an even height, and a line of text below it.
    pub fn show(&self, picture: &Picture, status: &str) -> io::Result<()> {
        let (width, columns) = (picture.width, Self::size().width as usize);
        let colours: Vec<_> = picture
            .colours
            .iter()
            .map(|&colour| self.nearest(colour))
            .collect();
        let mut out = Vec::new();
        let (mut ink, mut paper, mut line) = (None, None, 0);
        for rows in colours.chunks_exact(2 * width) {
            queue!(out, MoveTo(0, line))?;
            let (tops, bottoms) = rows.split_at(width);
            for (&top, &bottom) in tops.iter().zip(bottoms) {
                if paper.replace(bottom) != Some(bottom) {
                    queue!(out, SetBackgroundColor(bottom))?;
                }
                if top != bottom && ink.replace(top) != Some(top) {
                    queue!(out, SetForegroundColor(top))?;
                }
                queue!(out, Print(if top == bottom { ' ' } else { '▀' }))?;
            }
            if width < columns {
                queue!(out, ResetColor, Clear(ClearType::UntilNewLine))?;
                (ink, paper) = (None, None);
            }
            line += 1;
        }
        // Short of the last column, where a character would scroll the screen.
        let status = format_args!("{status:.*}", columns - 1);
        queue!(
            out,
            ResetColor,
            MoveTo(0, line),
            Print(status),
            Clear(ClearType::FromCursorDown)
        )?;
        let mut stdout = io::stdout().lock();
        stdout.write_all(&out)?;
        stdout.flush()
    }

    fn nearest(&self, colour: Colour) -> Color {
        if self.true_colour {
            let [r, g, b] = colour;
            Color::Rgb { r, g, b }
        } else {
            Color::AnsiValue(16 + cube_index(colour))
        }
    }

    /// Waits for the next key, but not beyond `deadline`.
    pub fn key_before(&self, deadline: Instant) -> Option<Key> {
        let left = || deadline.saturating_duration_since(Instant::now());
        while self.raw && event::poll(left()).unwrap_or(false) {
            let Ok(Event::Key(key)) = event::read() else {
                break;
            };
            return Some(
                match (key.code, key.modifiers.contains(KeyModifiers::CONTROL)) {
                    _ if key.is_release() => continue,
                    (KeyCode::Char('q') | KeyCode::Esc, _) | (KeyCode::Char('c'), true) => {
                        Key::Quit
                    }
                    (KeyCode::Left | KeyCode::Char('a'), _) => Key::Left,
                    (KeyCode::Right | KeyCode::Char('d'), _) => Key::Right,
                    (KeyCode::Char(' '), _) => Key::Stop,
                    _ => continue,
                },
            );
        }
        thread::sleep(left());
        None
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        // If the terminal is gone, there is nothing to restore and no one to tell.
        let _ = execute!(io::stdout(), ResetColor, Show, LeaveAlternateScreen);
        let _ = terminal::disable_raw_mode();
    }
}
