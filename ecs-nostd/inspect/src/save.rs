//! Writing a snapshot to a file, whole or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use ecs_nostd::snapshot::json::Document;

use crate::error::unable;
use crate::{Error, Source};

/// What has been written.
pub(crate) struct Saved {
    pub path: PathBuf,
    pub entities: usize,
    pub bytes: usize,
    /// That of the snapshot, also if it is written as JSON.
    pub checksum: u32,
}

/// A new file beside the one that it is to replace. It goes when it is dropped.
struct Draft {
    file: File,
    path: PathBuf,
    destination: PathBuf,
}

impl Draft {
    fn new(destination: &Path) -> io::Result<Self> {
        let old = fs::metadata(destination).ok();
        if let Some(old) = old
            .as_ref()
            .filter(|old| !old.is_file() || old.permissions().readonly())
        {
            let fault = if old.is_file() {
                "it is read-only"
            } else {
                "it is not a regular file"
            };
            return Err(io::Error::other(fault));
        }
        // A symbolic link stays one.
        let destination = fs::canonicalize(destination).unwrap_or_else(|_| destination.into());
        let path = destination.with_file_name(format!(".ecs-inspect-{}.tmp", std::process::id()));
        let draft = Self {
            file: File::create_new(&path)?,
            path,
            destination,
        };
        old.map_or(Ok(()), |old| draft.file.set_permissions(old.permissions()))?;
        Ok(draft)
    }

    fn commit(mut self, bytes: &[u8]) -> io::Result<()> {
        self.file.write_all(bytes)?;
        self.file.sync_all()?;
        fs::rename(&self.path, &self.destination)
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        // After a commit it is gone already.
        let _ = fs::remove_file(&self.path);
    }
}

/// Writes JSON if the name ends in `.json`.
pub(crate) fn save(source: &mut dyn Source, path: &Path) -> Result<Saved, Error> {
    let failed = || Error::io(format!("write {}", path.display()));
    // A wrong path shows before the device is paused.
    let draft = Draft::new(path).map_err(failed())?;
    let mut bytes = source.snapshot()?;
    let document =
        Document::read(&bytes).or_else(|error| unable!("nothing is saved, since {error}"))?;
    if path
        .extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("json"))
    {
        bytes = document
            .to_json()
            .or_else(|error| unable!("nothing is saved, since {error}"))?
            .into_bytes();
    }
    draft.commit(&bytes).map_err(failed())?;
    Ok(Saved {
        path: path.into(),
        entities: document.entities().count(),
        bytes: bytes.len(),
        checksum: document.summary.checksum,
    })
}
