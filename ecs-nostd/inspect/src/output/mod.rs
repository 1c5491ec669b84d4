//! The model as plain text and as JSON.

pub(crate) mod csv;
mod findings;
mod json;
mod plain;
mod table;

use std::io::{BufWriter, Write};

pub(crate) use json::{ToJson, object};
pub(crate) use plain::{Field, ToPlain, fields_of, listed, marks, resource_fields};

use crate::Error;
use crate::model::Marked;
use crate::text::printable;

/// All that the commands print goes through here, and so through [`printable`].
pub(crate) struct Output<'o> {
    out: BufWriter<&'o mut dyn Write>,
    pub is_json: bool,
}

impl<'o> Output<'o> {
    pub fn new(out: &'o mut dyn Write, is_json: bool) -> Self {
        let out = BufWriter::new(out);
        Self { out, is_json }
    }

    pub fn lines(&mut self, lines: impl IntoIterator<Item = String>) -> Result<(), Error> {
        let written = lines
            .into_iter()
            .try_for_each(|line| writeln!(self.out, "{}", printable(&line)));
        written
            .and_then(|()| self.out.flush())
            .map_err(Error::Output)
    }

    /// As JSON, it is one line.
    pub fn show<T: ToJson + ToPlain + ?Sized>(&mut self, shown: &T) -> Result<(), Error> {
        self.either(shown.to_plain(), shown)
    }

    pub fn either<T: ToJson + ?Sized>(
        &mut self,
        plain: impl IntoIterator<Item = String>,
        json: &T,
    ) -> Result<(), Error> {
        if self.is_json {
            self.lines([json.to_json().to_string()])
        } else {
            self.lines(plain)
        }
    }

    /// Prints entities as they come, since there may be millions. As JSON, they are one array.
    pub fn entities(
        &mut self,
        pages: impl Iterator<Item = Result<Vec<(Marked, Vec<String>)>, Error>>,
    ) -> Result<(), Error> {
        let mut is_first = true;
        for page in pages {
            let (is_json, mut lines) = (self.is_json, Vec::new());
            for (marked, components) in page? {
                let is_first = std::mem::take(&mut is_first);
                lines.push(if is_json {
                    format!(
                        "{} {}",
                        if is_first { '[' } else { ',' },
                        json::listed(marked, &components)
                    )
                } else {
                    listed(marked, &components)
                });
            }
            self.lines(lines)?;
        }
        self.lines(
            self.is_json
                .then(|| if is_first { "[]" } else { "]" }.into()),
        )
    }
}
