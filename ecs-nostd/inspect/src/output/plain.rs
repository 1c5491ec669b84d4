//! The model as lines for people.

use std::fmt::Display;
use std::iter::once;

use ecs_nostd::Entity;
use ecs_nostd::inspect::protocol::Status;
use ecs_nostd::snapshot::json::Json;

use super::table::table;
use crate::field::leaves;
use crate::model::{Archetype, Details, Marked, Memory, Reading, System, Value, World};
use crate::save::Saved;

pub(crate) trait ToPlain {
    fn to_plain(&self) -> Vec<String>;
}

macro_rules! row {
    ($($cell:expr),* $(,)?) => { vec![$($cell.to_string()),*] };
}
pub(super) use row;

pub(super) fn or_dash(value: Option<impl Display>) -> String {
    value.map_or("-".into(), |value| value.to_string())
}

fn names(names: &[String]) -> String {
    or_dash((!names.is_empty()).then(|| names.join(", ")))
}

/// With a number, for a part from 0 to 1.
pub(super) fn bar(part: f64) -> String {
    let filled = (part.clamp(0.0, 1.0) * 10.0).ceil() as usize;
    format!("{:3.0}% {:.<10}", part.min(1.0) * 100.0, "#".repeat(filled))
}

/// What follows the handle of an entity.
pub(crate) fn marks(marked: Marked) -> &'static str {
    match (marked.is_enabled, marked.is_prefab) {
        (true, false) => "",
        (false, false) => " (disabled)",
        (true, true) => " (prefab)",
        (false, true) => " (disabled prefab)",
    }
}

pub(crate) fn listed(marked: Marked, components: &[String]) -> String {
    format!(
        "{:<9} {}{}",
        marked.entity.to_string(),
        names(components),
        marks(marked)
    )
}

/// A line of an entity or of the resources.
#[derive(Clone, Debug)]
pub(crate) struct Field {
    /// As `set` takes it.
    pub path: String,
    /// That of the component, the edge or the resource.
    pub whole: String,
    /// As JSON, or why there is none.
    pub text: Result<String, String>,
    pub is_enabled: bool,
    /// For an edge.
    pub target: Option<Entity>,
}

impl Field {
    fn all(whole: &str, reading: &Reading, is_enabled: bool, target: Option<Entity>) -> Vec<Self> {
        let field = |path, text| Self {
            path,
            whole: whole.into(),
            text,
            is_enabled,
            target,
        };
        match reading {
            Ok(value) => {
                let leaves = leaves(whole, value).into_iter();
                leaves
                    .map(|(path, leaf)| field(path, Ok(leaf.to_string())))
                    .collect()
            }
            Err(reason) => vec![field(whole.into(), Err(reason.clone()))],
        }
    }

    /// What is shown beside its path.
    pub fn shown(&self) -> String {
        let parts = [
            match &self.text {
                // A tag has nothing to show.
                Ok(text)
                    if self.path == self.whole && *text == Json::Object(Vec::new()).to_string() =>
                {
                    None
                }
                Ok(text) => Some(text.clone()),
                Err(reason) => Some(format!("({reason})")),
            },
            (!self.is_enabled).then(|| "(disabled)".into()),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }
}

pub(crate) fn resource_fields(values: &[Value]) -> Vec<Field> {
    values
        .iter()
        .flat_map(|value| Field::all(&value.name, &value.reading, value.is_enabled, None))
        .collect()
}

pub(crate) fn fields_of(details: &Details) -> Vec<Field> {
    let edges = details
        .edges
        .iter()
        .flat_map(|edge| Field::all(&edge.path(), &edge.reading, true, Some(edge.target)));
    resource_fields(&details.components)
        .into_iter()
        .chain(edges)
        .collect()
}

fn field_lines(fields: &[Field]) -> Vec<String> {
    table(
        "<<",
        fields.iter().map(|field| row![field.path, field.shown()]),
    )
}

impl ToPlain for Details {
    fn to_plain(&self) -> Vec<String> {
        let lines = field_lines(&fields_of(self))
            .into_iter()
            .map(|line| format!("  {line}"));
        once(format!("{}{}", self.marked.entity, marks(self.marked)))
            .chain(lines)
            .collect()
    }
}

impl ToPlain for [Value] {
    fn to_plain(&self) -> Vec<String> {
        field_lines(&resource_fields(self))
    }
}

impl ToPlain for [World] {
    fn to_plain(&self) -> Vec<String> {
        let rows = self.iter().map(|world| row![world.name, world.entities]);
        table("<>", once(row!["WORLD", "ENTITIES"]).chain(rows))
    }
}

impl ToPlain for Memory {
    fn to_plain(&self) -> Vec<String> {
        let size = match self.chunk_bytes {
            Some(chunk_bytes) => format!("{} bytes, with chunks of {chunk_bytes}", self.bytes),
            None => format!(
                "{} bytes in the file, which has no chunks or limits",
                self.bytes
            ),
        };
        let rows = self.pools.iter().map(|pool| {
            let full = pool
                .limit
                .map(|limit| bar(f64::from(pool.used) / f64::from(limit.max(1))));
            row![
                pool.name,
                pool.used,
                or_dash(pool.peak),
                or_dash(pool.limit),
                or_dash(full)
            ]
        });
        let pools = table(
            "<>>><",
            once(row!["POOL", "USED", "PEAK", "LIMIT", "FULL"]).chain(rows),
        );
        once(size).chain(pools).collect()
    }
}

impl ToPlain for [Archetype] {
    fn to_plain(&self) -> Vec<String> {
        let rows = self.iter().map(|archetype| {
            let chunks = archetype.chunks;
            row![
                archetype.entities,
                or_dash(chunks.map(|chunks| chunks.count)),
                or_dash(chunks.map(|chunks| chunks.rows)),
                or_dash(archetype.occupancy().map(bar)),
                or_dash(chunks.map(|chunks| chunks.wasted_bytes)),
                names(&archetype.components),
            ]
        });
        let head = row![
            "ENTITIES",
            "CHUNKS",
            "ROWS/CHUNK",
            "OCCUPANCY",
            "WASTED",
            "COMPONENTS"
        ];
        table(">>><><", once(head).chain(rows))
    }
}

impl ToPlain for [System] {
    fn to_plain(&self) -> Vec<String> {
        let rows = self.iter().map(|system| {
            let list = |verb, members: &[String]| {
                (!members.is_empty()).then(|| format!("{verb} {}", names(members)))
            };
            let alone = system.is_exclusive.then(|| "runs alone".into());
            let access = [
                alone,
                list("writes", &system.writes),
                list("reads", &system.reads),
            ];
            row![
                system.name,
                system.phase,
                or_dash((system.period != 0).then_some(system.period)),
                or_dash(system.timing.map(|(last, _)| last)),
                or_dash(system.timing.map(|(_, worst)| worst)),
                access.into_iter().flatten().collect::<Vec<_>>().join("; "),
            ]
        });
        let mut lines = table(
            "<<>>><",
            once(row!["SYSTEM", "PHASE", "EVERY", "LAST", "WORST", "ACCESS"]).chain(rows),
        );
        let failed = self.iter().filter(|system| system.failures != 0);
        let mut failed = failed
            .map(|it| row![it.name, it.failures, or_dash(it.last_error.as_ref())])
            .peekable();
        if failed.peek().is_some() {
            lines.push(String::new());
            lines.extend(table(
                "<><",
                once(row!["SYSTEM", "FAILURES", "LAST ERROR"]).chain(failed),
            ));
        }
        lines
    }
}

impl ToPlain for Status {
    fn to_plain(&self) -> Vec<String> {
        let state = match self.steps {
            None if self.has_breakpoint => "running to a breakpoint".into(),
            None => "running".into(),
            Some(0) if self.is_hit => "paused by the breakpoint".into(),
            Some(0) => "paused".into(),
            Some(left) => format!("stepping, {left} to go,"),
        };
        let limits = match (self.allows_edits, self.allows_pause) {
            (true, true) => "",
            (false, true) => ", read-only",
            (true, false) => ", cannot pause",
            (false, false) => ", read-only, cannot pause",
        };
        vec![format!("{state} at tick {}{limits}", self.ticks)]
    }
}

impl ToPlain for Saved {
    fn to_plain(&self) -> Vec<String> {
        let Self {
            path,
            entities,
            bytes,
            checksum,
        } = self;
        vec![format!(
            "saved {}: {entities} entities, {bytes} bytes, checksum {checksum:08x}",
            path.display()
        )]
    }
}
