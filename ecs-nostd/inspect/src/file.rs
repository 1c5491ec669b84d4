//! The saves that a file holds: one snapshot, or those of an image of flash.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use ecs_nostd::snapshot;
use ecs_nostd::snapshot::json::{Document, saves_in};

use crate::error::unable;
use crate::{Error, Snapshot};

/// The longest snapshot that is read, from a file or a device.
pub(crate) const MAX_SNAPSHOT_BYTES: u64 = 1 << 30;
/// The longest file that is taken for an image.
const MAX_IMAGE_BYTES: u64 = 1 << 26;

/// What is known of a save without showing it.
pub(crate) struct Listed {
    /// From 1, for the newest.
    pub number: usize,
    /// Its entities, its length and its checksum, or why it cannot be shown.
    pub contents: Result<(usize, u64, u32), String>,
}

pub(crate) struct Saves<'p> {
    path: &'p Path,
    /// From the newest on. One that is damaged has no bytes.
    all: Vec<Option<Vec<u8>>>,
}

/// The bytes of words in hexadecimal, as a probe's tool prints them, with or without an address before each line.
fn from_hex(file: &[u8]) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    let (text, ..) = encoding_rs::UTF_8.decode(file);
    for word in text.split_whitespace() {
        let word = word.trim_start_matches("0x");
        if !word.ends_with(':') {
            let value = u64::from_str_radix(word, 16).ok()?.to_le_bytes();
            bytes.extend(
                value
                    .get(..word.len() / 2)
                    .filter(|_| word.len() % 2 == 0)?,
            );
        }
    }
    Some(bytes)
}

impl<'p> Saves<'p> {
    pub fn read(path: &'p Path) -> Result<Self, Error> {
        let read = || {
            let (mut file, mut bytes) = (File::open(path)?, Vec::new());
            (&mut file).take(16).read_to_end(&mut bytes)?;
            let is_snapshot =
                !bytes.is_empty() && Document::read(&bytes) != Err(snapshot::Error::NotASnapshot);
            let most = if is_snapshot {
                MAX_SNAPSHOT_BYTES
            } else {
                MAX_IMAGE_BYTES
            };
            // What is too long, or has no end, is not read.
            let is_too_long = file.metadata()?.len() > most || {
                file.take(most).read_to_end(&mut bytes)?;
                bytes.len() as u64 > most
            };
            Ok((bytes, is_snapshot, is_too_long))
        };
        let (bytes, is_snapshot, is_too_long) =
            read().map_err(Error::io(format!("read {}", path.display())))?;
        let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        let is_intel_hex = text.starts_with(b":");
        let is_json = text.trim_ascii_start().starts_with(b"{");
        let all = match (is_snapshot, is_too_long) {
            (true, true) => unable!("{} has more than 1 GiB", path.display()),
            (true, false) => vec![Some(bytes)],
            (false, true) => unable!(
                "{}: this is not a snapshot, and an image of flash has at most 64 MiB",
                path.display()
            ),
            (false, false) => saves_in(from_hex(&bytes).as_deref().unwrap_or(&bytes)),
        };
        let path_name = path.display();
        match all[..] {
            [] if is_intel_hex => {
                unable!("{path_name}: this is Intel HEX: read the flash with `--format binary`")
            }
            [] if is_json => unable!(
                "{path_name}: this is JSON, which has no types: only a program with its catalog can load it"
            ),
            [] => unable!(
                "{path_name}: this is not a snapshot, nor an image of flash with a save. An image is the whole range that the firmware opens, and no more"
            ),
            _ => Ok(Self { path, all }),
        }
    }

    pub fn list(&self) -> Vec<Listed> {
        let listed = (1..).zip(&self.all).map(|(number, bytes)| {
            let document = bytes.as_deref().map(Document::read);
            let contents = match document {
                Some(Ok(it)) => Ok((it.entities().count(), it.summary.bytes, it.summary.checksum)),
                Some(Err(error)) => Err(error.to_string()),
                None => Err("it is damaged".into()),
            };
            Listed { number, contents }
        });
        listed.collect()
    }

    /// The save of this number, from 1. Its world is named for the file, without the extension.
    pub fn open(mut self, number: usize) -> Result<Snapshot, Error> {
        let (path, count) = (self.path.display(), self.all.len());
        let name = self.path.file_stem().unwrap_or_default().to_string_lossy();
        match self.all.get_mut(number.wrapping_sub(1)).map(Option::take) {
            Some(Some(bytes)) => {
                Snapshot::new(&name, bytes).or_else(|error| unable!("{path}: {error}"))
            }
            Some(None) => unable!(
                "{path}: save {number} is damaged. `saves` lists the others, and --save picks one"
            ),
            None => unable!("{path} has no save {number}, only {count}"),
        }
    }
}
