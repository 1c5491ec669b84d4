//! The model as JSON for scripts. `docs/inspector.md` lays its keys down.

use ecs_nostd::Entity;
use ecs_nostd::inspect::protocol::Status;
use ecs_nostd::snapshot::json::Json;

use crate::model::{Archetype, Details, Marked, Memory, System, Value, World};
use crate::save::Saved;

pub(crate) trait ToJson {
    fn to_json(&self) -> Json;
}

/// An object of keys and values that are [`ToJson`].
macro_rules! object {
    ($($key:literal: $value:expr),* $(,)?) => {
        ecs_nostd::snapshot::json::Json::Object(vec![
            $(($key.into(), $crate::output::ToJson::to_json(&$value))),*
        ])
    };
}
pub(crate) use object;

macro_rules! written {
    ($variant:ident: $($type:ty),*) => {$(
        impl ToJson for $type {
            fn to_json(&self) -> Json {
                Json::$variant(self.to_string())
            }
        }
    )*};
}

written!(Number: u32, u64, usize, f64);
written!(Text: &str, String, Entity);

impl ToJson for bool {
    fn to_json(&self) -> Json {
        Json::Bool(*self)
    }
}

impl ToJson for Json {
    fn to_json(&self) -> Json {
        self.clone()
    }
}

impl<T: ToJson> ToJson for Option<T> {
    fn to_json(&self) -> Json {
        self.as_ref().map_or(Json::Null, T::to_json)
    }
}

impl<T: ToJson> ToJson for [T] {
    fn to_json(&self) -> Json {
        Json::Array(self.iter().map(T::to_json).collect())
    }
}

impl<T: ToJson> ToJson for Vec<T> {
    fn to_json(&self) -> Json {
        self[..].to_json()
    }
}

pub(super) fn listed(marked: Marked, components: &[String]) -> Json {
    object! { "id": marked.entity, "enabled": marked.is_enabled, "prefab": marked.is_prefab, "components": components.to_json() }
}

/// The values that there are, by their names.
fn values(values: &[Value]) -> Json {
    Json::Object(
        values
            .iter()
            .filter_map(|value| Some((value.name.clone(), value.reading.clone().ok()?)))
            .collect(),
    )
}

/// Why the others have none.
fn unreadable(values: &[Value]) -> Json {
    let reasons = values
        .iter()
        .filter_map(|value| Some((value.name.clone(), value.reading.as_ref().err()?.to_json())));
    Json::Object(reasons.collect())
}

impl ToJson for Details {
    fn to_json(&self) -> Json {
        let disabled = self.components.iter().filter(|value| !value.is_enabled);
        let relations = self
            .edges
            .chunk_by(|a, b| a.relation == b.relation)
            .map(|edges| {
                let each = edges.iter().map(|edge| match &edge.reading {
                    Ok(data) => object! { "target": edge.target, "data": *data },
                    Err(reason) => object! { "target": edge.target, "unreadable": *reason },
                });
                (edges[0].relation.clone(), Json::Array(each.collect()))
            });
        object! {
            "id": self.marked.entity,
            "enabled": self.marked.is_enabled,
            "prefab": self.marked.is_prefab,
            "components": values(&self.components),
            "disabled": disabled.map(|value| value.name.clone()).collect::<Vec<_>>(),
            "unreadable": unreadable(&self.components),
            "relations": Json::Object(relations.collect()),
        }
    }
}

impl ToJson for [Value] {
    fn to_json(&self) -> Json {
        object! { "values": values(self), "unreadable": unreadable(self) }
    }
}

impl ToJson for World {
    fn to_json(&self) -> Json {
        object! { "name": self.name, "entities": self.entities }
    }
}

impl ToJson for Memory {
    fn to_json(&self) -> Json {
        let size = [
            ("bytes", self.bytes.to_json()),
            ("chunk_bytes", self.chunk_bytes.to_json()),
        ];
        let pools = self.pools.iter().map(|pool| {
            (
                pool.name,
                object! { "used": pool.used, "peak": pool.peak, "limit": pool.limit },
            )
        });
        Json::Object(
            size.into_iter()
                .chain(pools)
                .map(|(key, value)| (key.into(), value))
                .collect(),
        )
    }
}

impl ToJson for Archetype {
    fn to_json(&self) -> Json {
        object! {
            "components": self.components,
            "entities": self.entities,
            "chunks": self.chunks.map(|chunks| chunks.count),
            "rows_per_chunk": self.chunks.map(|chunks| chunks.rows),
            "occupancy": self.occupancy(),
            "wasted_bytes": self.chunks.map(|chunks| chunks.wasted_bytes),
        }
    }
}

impl ToJson for System {
    fn to_json(&self) -> Json {
        object! {
            "name": self.name,
            "phase": self.phase,
            "period": self.period,
            "last": self.timing.map(|(last, _)| last),
            "worst": self.timing.map(|(_, worst)| worst),
            "alone": self.is_exclusive,
            "reads": self.reads,
            "writes": self.writes,
            "failures": self.failures,
            "last_error": self.last_error,
        }
    }
}

impl ToJson for Status {
    fn to_json(&self) -> Json {
        object! {
            "paused": self.steps.is_some(),
            "steps": self.steps.unwrap_or(0),
            "ticks": self.ticks,
            "at_breakpoint": self.is_hit,
            "allows_pause": self.allows_pause,
            "allows_edits": self.allows_edits,
        }
    }
}

impl ToJson for Saved {
    fn to_json(&self) -> Json {
        object! {
            "file": self.path.display().to_string(),
            "entities": self.entities,
            "bytes": self.bytes,
            "checksum": self.checksum,
        }
    }
}
