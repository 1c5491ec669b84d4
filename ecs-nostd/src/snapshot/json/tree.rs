//! JSON as a tree, and how that is laid out as text.

use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt::{self, Write};

use serde::ser::Error as _;
use serde::{Serialize, Serializer};
use serde_json::value::RawValue;

/// What is longer than this is broken into lines.
const WIDTH: usize = 100;

/// A JSON value that keeps the order of its keys and the digits of its numbers.
///
/// `{}` shows it on one line, and `{:#}` breaks what is long. Both escape every character that could
/// steer a terminal. `Serialize` is meant for `serde_json`, which escapes only those below a space.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Json {
    /// `null`.
    Null,
    /// `true` or `false`.
    Bool(bool),
    /// A number, as it is written.
    Number(String),
    /// A string, without quotes or escapes.
    Text(String),
    /// An array.
    Array(Vec<Json>),
    /// An object.
    Object(Vec<(String, Json)>),
}

/// Control codes, and what breaks or reorders a line unseen.
pub(super) fn is_unprintable(character: char) -> bool {
    character.is_control()
        || matches!(
            character,
            '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}'
        )
}

fn quote(text: &str, out: &mut dyn Write) -> fmt::Result {
    out.write_char('"')?;
    text.chars().try_for_each(|character| match character {
        '"' | '\\' => write!(out, "\\{character}"),
        '\n' => out.write_str("\\n"),
        '\t' => out.write_str("\\t"),
        _ if is_unprintable(character) => write!(out, "\\u{:04x}", u32::from(character)),
        _ => out.write_char(character),
    })?;
    out.write_char('"')
}

/// Takes so many bytes, and then fails.
struct Room(usize);

impl Write for Room {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0 = self.0.checked_sub(text.len()).ok_or(fmt::Error)?;
        Ok(())
    }
}

/// An array or an object that is being written with a line for each part.
pub(super) struct Lines<'o> {
    out: &'o mut dyn Write,
    indent: usize,
    closer: char,
    is_empty: bool,
}

impl<'o> Lines<'o> {
    pub fn open(
        out: &'o mut dyn Write,
        indent: usize,
        [opener, closer]: [char; 2],
    ) -> Result<Self, fmt::Error> {
        out.write_char(opener)?;
        Ok(Self {
            out,
            indent,
            closer,
            is_empty: true,
        })
    }

    fn start(&mut self, key: Option<&str>) -> fmt::Result {
        let comma = if core::mem::take(&mut self.is_empty) {
            ""
        } else {
            ","
        };
        write!(self.out, "{comma}\n{:1$}", "", self.indent + 2)?;
        key.map_or(Ok(()), |key| {
            quote(key, self.out)?;
            self.out.write_str(": ")
        })
    }

    pub fn put(&mut self, key: Option<&str>, value: &Json) -> fmt::Result {
        self.start(key)?;
        let taken = key.map_or(0, |key| key.len() + 4);
        value.lay_out(self.out, self.indent + 2, taken)
    }

    pub fn nest(&mut self, key: &str, brackets: [char; 2]) -> Result<Lines<'_>, fmt::Error> {
        self.start(Some(key))?;
        Lines::open(self.out, self.indent + 2, brackets)
    }

    pub fn close(self) -> fmt::Result {
        if !self.is_empty {
            write!(self.out, "\n{:1$}", "", self.indent)?;
        }
        self.out.write_char(self.closer)
    }
}

pub(super) const ARRAY: [char; 2] = ['[', ']'];
pub(super) const OBJECT: [char; 2] = ['{', '}'];

impl Json {
    pub(super) fn number(number: impl fmt::Display) -> Self {
        Self::Number(number.to_string())
    }

    pub(super) fn text(text: impl fmt::Display) -> Self {
        Self::Text(text.to_string())
    }

    pub(super) fn object<'k>(members: impl IntoIterator<Item = (&'k str, Self)>) -> Self {
        Self::Object(
            members
                .into_iter()
                .map(|(key, value)| (key.into(), value))
                .collect(),
        )
    }

    fn on_one_line(&self, out: &mut dyn Write) -> fmt::Result {
        let comma = |index| if index == 0 { "" } else { ", " };
        match self {
            Self::Null => out.write_str("null"),
            Self::Bool(value) => write!(out, "{value}"),
            Self::Number(digits) => out.write_str(digits),
            Self::Text(text) => quote(text, out),
            Self::Array(elements) => {
                out.write_char('[')?;
                for (index, element) in elements.iter().enumerate() {
                    out.write_str(comma(index))?;
                    element.on_one_line(out)?;
                }
                out.write_char(']')
            }
            Self::Object(members) => {
                out.write_char('{')?;
                for (index, (key, value)) in members.iter().enumerate() {
                    out.write_str(comma(index))?;
                    quote(key, out)?;
                    out.write_str(": ")?;
                    value.on_one_line(out)?;
                }
                out.write_char('}')
            }
        }
    }

    /// Its key has `taken` so much of the line.
    fn lay_out(&self, out: &mut dyn Write, indent: usize, taken: usize) -> fmt::Result {
        let mut room = Room(WIDTH.saturating_sub(indent + taken + 1));
        let is_long = self.on_one_line(&mut room).is_err();
        match self {
            Self::Array(elements) if is_long => {
                let mut lines = Lines::open(out, indent, ARRAY)?;
                if elements.iter().all(|it| matches!(it, Self::Number(_))) {
                    // With a fixed count to a line, one changed number is one changed line.
                    for numbers in elements.chunks(8) {
                        lines.start(None)?;
                        for (index, number) in numbers.iter().enumerate() {
                            write!(lines.out, "{}{number}", if index == 0 { "" } else { ", " })?;
                        }
                    }
                } else {
                    elements.iter().try_for_each(|it| lines.put(None, it))?;
                }
                lines.close()
            }
            Self::Object(members) if is_long => {
                let mut lines = Lines::open(out, indent, OBJECT)?;
                members
                    .iter()
                    .try_for_each(|(key, value)| lines.put(Some(key), value))?;
                lines.close()
            }
            _ => self.on_one_line(out),
        }
    }
}

impl fmt::Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if f.alternate() {
            self.lay_out(f, 0, 0)
        } else {
            self.on_one_line(f)
        }
    }
}

impl Serialize for Json {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => serializer.serialize_unit(),
            Self::Bool(value) => serializer.serialize_bool(*value),
            Self::Number(digits) => serde_json::from_str::<&RawValue>(digits)
                .map_err(S::Error::custom)?
                .serialize(serializer),
            Self::Text(text) => serializer.serialize_str(text),
            Self::Array(elements) => serializer.collect_seq(elements),
            Self::Object(members) => {
                serializer.collect_map(members.iter().map(|(key, value)| (key, value)))
            }
        }
    }
}
