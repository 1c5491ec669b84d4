//! A snapshot as a source.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use ecs_nostd::snapshot;
use ecs_nostd::snapshot::json::{Document, Group, Row};

use crate::device::is_component;
use crate::error::unable;
use crate::model::{
    Archetype, Details, Edge, Id, Marked, Memory, Page, Pool, Query, Reading, Value, World,
};
use crate::source::{ABSENT, PER_CHUNK, unknown};
use crate::{Device, Error, Source};

/// The longest snapshot that is read, from a file or a device.
pub(crate) const MAX_SNAPSHOT_BYTES: u64 = 1 << 30;
const PAGE_ENTITIES: usize = 256;

/// A saved world, of any schema.
pub struct Snapshot {
    name: String,
    bytes: Vec<u8>,
    document: Document,
    /// The slot of each entity, its group and its row, in rising order.
    slots: Vec<(u32, usize, usize)>,
}

impl Snapshot {
    /// Reads a file. Its world is named for it, without the extension.
    ///
    /// # Errors
    ///
    /// [`Error::Io`], and those of [`new`](Self::new).
    pub fn open(path: &Path) -> Result<Self, Error> {
        let read = || {
            let (mut file, mut bytes) = (File::open(path)?, Vec::new());
            // What is no snapshot may also have no end.
            (&mut file).take(16).read_to_end(&mut bytes)?;
            if Document::read(&bytes) != Err(snapshot::Error::NotASnapshot) {
                file.take(MAX_SNAPSHOT_BYTES).read_to_end(&mut bytes)?;
            }
            Ok(bytes)
        };
        let bytes = read().map_err(Error::io(format!("read {}", path.display())))?;
        if bytes.len() as u64 > MAX_SNAPSHOT_BYTES {
            unable!("{} has more than 1 GiB", path.display());
        }
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        Self::new(&name, bytes).or_else(|error| unable!("{}: {error}", path.display()))
    }

    /// Takes the bytes of a snapshot apart.
    ///
    /// # Errors
    ///
    /// [`Error::Unable`], with what is wrong with them.
    pub fn new(name: &str, bytes: Vec<u8>) -> Result<Self, Error> {
        let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        if text.trim_ascii_start().starts_with(b"{") {
            unable!(
                "this is JSON, which has no types: only a program with its catalog can load it"
            );
        }
        let document = Document::read(&bytes).or_else(|error| unable!("{error}"))?;
        let groups = document.groups.iter().enumerate();
        let slots = groups.flat_map(|(index, group)| {
            let rows = group.rows.iter().enumerate();
            rows.map(move |(position, row)| (row.entity.index(), index, position))
        });
        let mut slots: Vec<_> = slots.collect();
        slots.sort_unstable();
        Ok(Self {
            name: name.into(),
            bytes,
            document,
            slots,
        })
    }

    /// The entities from a slot on.
    fn rows(&self, from: u32) -> impl Iterator<Item = (&Group, &Row)> {
        let first = self.slots.partition_point(|&(slot, ..)| slot < from);
        self.slots[first..].iter().map(|&(_, group, row)| {
            let group = &self.document.groups[group];
            (group, &group.rows[row])
        })
    }

    fn name_of(&self, item: usize) -> String {
        self.document.items[item].name.to_string()
    }

    fn names(&self, group: &Group) -> Vec<String> {
        group.items.iter().map(|&item| self.name_of(item)).collect()
    }

    fn reading(&self, item: usize, bytes: &[u8]) -> Reading {
        self.document.items[item]
            .decode(bytes)
            .map_err(|_| "not as its type says".into())
    }

    fn components(&self, names: &[String]) -> Result<Vec<usize>, Error> {
        let items = || {
            self.document
                .items
                .iter()
                .enumerate()
                .filter(|(_, item)| is_component(item.kind))
        };
        let find = |name: &String| {
            let found = items().find(|(_, item)| item.name == name.as_str());
            let known = items().map(|(_, item)| item.name.as_str());
            found
                .map(|(index, _)| index)
                .ok_or_else(|| unknown("component", name, known))
        };
        names.iter().map(find).collect()
    }

    fn groups(&self) -> impl Iterator<Item = &Group> {
        self.document
            .groups
            .iter()
            .filter(|group| !group.rows.is_empty())
    }
}

fn marked(row: &Row) -> Marked {
    Marked {
        entity: row.entity,
        is_enabled: row.is_enabled,
        is_prefab: row.is_prefab,
    }
}

impl Source for Snapshot {
    fn name(&self) -> &str {
        &self.name
    }

    fn worlds(&mut self) -> Result<Vec<World>, Error> {
        let (name, entities) = (self.name.clone(), self.slots.len() as u32);
        Ok(vec![World { name, entities }])
    }

    fn memory(&mut self) -> Result<Memory, Error> {
        let counts = [
            ("entities", self.slots.len()),
            ("archetypes", self.groups().count()),
            ("edges", self.document.edges.len()),
        ];
        let pools = counts.map(|(name, used)| Pool {
            name,
            used: used as u32,
            peak: None,
            limit: None,
        });
        Ok(Memory {
            bytes: self.document.summary.bytes,
            chunk_bytes: None,
            pools: pools.into(),
        })
    }

    fn archetypes(&mut self) -> Result<Vec<Archetype>, Error> {
        let archetypes = self.groups().map(|group| Archetype {
            components: self.names(group),
            entities: group.rows.len() as u32,
            chunks: None,
        });
        Ok(archetypes.collect())
    }

    fn entities(&mut self, query: &Query, from: u32) -> Result<Page, Error> {
        let (with, without) = (
            self.components(&query.with)?,
            self.components(&query.without)?,
        );
        let mut passing = self.rows(from).filter(|(group, row)| {
            let is_off = |item| {
                row.values
                    .iter()
                    .any(|value| value.item == item && !value.is_enabled)
            };
            let is_on = |item: &usize| group.items.contains(item) && !is_off(*item);
            let is_shown = query.all || row.is_enabled && !row.is_prefab;
            is_shown && with.iter().all(is_on) && !without.iter().any(is_on)
        });
        let page = passing.by_ref().take(PAGE_ENTITIES);
        let entities = page
            .map(|(group, row)| (marked(row), self.names(group)))
            .collect();
        let next = passing.next().map(|(_, row)| row.entity.index());
        Ok(Page { entities, next })
    }

    fn entity(&mut self, id: Id) -> Result<Details, Error> {
        let found = self
            .rows(id.slot)
            .next()
            .filter(|(_, row)| row.entity.index() == id.slot);
        let (group, row) = found.ok_or_else(|| id.missing())?;
        id.check(row.entity)?;
        let components = group.items.iter().map(|&item| {
            let stored = row
                .values
                .iter()
                .chain(&group.shared)
                .find(|value| value.item == item);
            Value {
                name: self.name_of(item),
                is_enabled: stored.is_none_or(|value| value.is_enabled),
                reading: stored.map_or(Err(PER_CHUNK.into()), |value| {
                    self.reading(item, &value.bytes)
                }),
            }
        });
        let mut edges: Vec<_> = self
            .document
            .edges
            .iter()
            .filter(|edge| edge.source == row.entity)
            .collect();
        edges.sort_by_key(|edge| edge.item);
        let edges = edges.into_iter().map(|edge| Edge {
            relation: self.name_of(edge.item),
            target: edge.target,
            reading: self.reading(edge.item, &edge.bytes),
        });
        Ok(Details {
            marked: marked(row),
            components: components.collect(),
            edges: edges.collect(),
        })
    }

    fn resources(&mut self) -> Result<Vec<Value>, Error> {
        let resources = self.document.resources.iter().map(|(item, bytes)| Value {
            name: self.name_of(*item),
            is_enabled: true,
            reading: bytes
                .as_ref()
                .map_or(Err(ABSENT.into()), |bytes| self.reading(*item, bytes)),
        });
        Ok(resources.collect())
    }

    fn snapshot(&mut self) -> Result<Vec<u8>, Error> {
        Ok(self.bytes.clone())
    }

    fn as_device(&mut self) -> Option<&mut Device> {
        None
    }
}
