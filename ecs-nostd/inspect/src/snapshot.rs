//! A snapshot as a source.

use std::path::Path;

use ecs_nostd::Entity;
use ecs_nostd::snapshot::Kind;
use ecs_nostd::snapshot::json::{self, Document, Group, Row};

use crate::device::is_component;
use crate::error::unable;
use crate::file::Saves;
use crate::model::{
    Archetype, Details, Edge, Id, Marked, Memory, Page, Pool, Query, Reading, Value, World,
};
use crate::source::{ABSENT, PER_CHUNK, unknown};
use crate::{Device, Error, Source};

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
    /// Reads a snapshot, or the newest save of an image of flash. Its world is named for the file, without the
    /// extension.
    ///
    /// # Errors
    ///
    /// [`Error::Io`], and those of [`new`](Self::new).
    pub fn open(path: &Path) -> Result<Self, Error> {
        Saves::read(path)?.open(1)
    }

    /// Takes the bytes of a snapshot apart.
    ///
    /// # Errors
    ///
    /// [`Error::Unable`], with what is wrong with them.
    pub fn new(name: &str, bytes: Vec<u8>) -> Result<Self, Error> {
        let mut document = Document::read(&bytes).or_else(|error| unable!("{error}"))?;
        document.edges.sort_by_key(|edge| (edge.source, edge.item));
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

    fn edges_from(&self, source: Entity) -> &[json::Edge] {
        let edges = &self.document.edges;
        let rest = &edges[edges.partition_point(|edge| edge.source < source)..];
        &rest[..rest.partition_point(|edge| edge.source == source)]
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
        let edges = self.edges_from(row.entity).iter().map(|edge| Edge {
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

    fn component_names(&mut self) -> Result<Vec<String>, Error> {
        let components = self
            .document
            .items
            .iter()
            .filter(|item| is_component(item.kind));
        Ok(components.map(|item| item.name.to_string()).collect())
    }

    fn values(&mut self, component: &str, entities: &[Entity]) -> Result<Vec<Reading>, Error> {
        let item = self.components(&[component.into()])?[0];
        let value = |entity: &Entity| {
            let found = self.rows(entity.index()).next();
            let (group, row) = found
                .filter(|(_, row)| row.entity == *entity)
                .ok_or(ABSENT)?;
            let stored = row
                .values
                .iter()
                .chain(&group.shared)
                .find(|value| value.item == item);
            self.reading(item, &stored.ok_or(PER_CHUNK)?.bytes)
        };
        Ok(entities.iter().map(value).collect())
    }

    fn first_targets(
        &mut self,
        relation: &str,
        entities: &[Entity],
    ) -> Result<Vec<Option<Entity>>, Error> {
        let items = self.document.items.iter().enumerate();
        let relations = items.filter(|(_, item)| matches!(item.kind, Kind::Relation { .. }));
        let Some((item, _)) = relations.clone().find(|(_, item)| item.name == relation) else {
            return Err(unknown(
                "relation",
                relation,
                relations.map(|(_, item)| item.name.as_str()),
            ));
        };
        let target = |&entity| {
            self.edges_from(entity)
                .iter()
                .find(|edge| edge.item == item)
        };
        Ok(entities
            .iter()
            .map(|entity| Some(target(entity)?.target))
            .collect())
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
