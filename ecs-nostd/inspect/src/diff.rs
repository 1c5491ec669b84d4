//! What differs between two worlds.

use std::collections::{BTreeMap, HashMap, HashSet};

use ecs_nostd::Entity;
use ecs_nostd::snapshot::json::Json;

use crate::model::{Marked, Query, Value};
use crate::select::all_entities;
use crate::{Error, Source, field};

/// A value that one world lacks, or that the two have differently.
pub(crate) struct Difference {
    /// None for a resource.
    pub entity: Option<Entity>,
    /// A path as `entity` shows it, or that of a bit, such as `Health (enabled)`, or `(alive)`.
    pub path: String,
    pub before: Option<Json>,
    pub after: Option<Json>,
}

fn leaves(values: impl IntoIterator<Item = Value>) -> Vec<(String, Json)> {
    let mut all = Vec::new();
    for Value {
        name,
        is_enabled,
        reading,
    } in values
    {
        let whole = reading.unwrap_or_else(|reason| Json::Text(format!("({reason})")));
        all.extend(
            field::leaves(&name, &whole)
                .into_iter()
                .map(|(path, leaf)| (path, leaf.clone())),
        );
        all.extend((!is_enabled).then(|| (format!("{name} (disabled)"), Json::Bool(true))));
    }
    all
}

fn leaves_of(source: &mut dyn Source, marked: Marked) -> Result<Vec<(String, Json)>, Error> {
    let details = source.entity(marked.entity.into())?;
    let edges = details.edges.into_iter().map(|edge| Value {
        name: edge.path(),
        is_enabled: true,
        reading: edge.reading,
    });
    let bits = [
        ("(alive)", true),
        ("(disabled)", !marked.is_enabled),
        ("(prefab)", marked.is_prefab),
    ];
    let bits = bits
        .into_iter()
        .filter(|&(_, is_set)| is_set)
        .map(|(name, _)| (name.into(), Json::Bool(true)));
    Ok(bits
        .chain(leaves(details.components.into_iter().chain(edges)))
        .collect())
}

fn compare(
    entity: Option<Entity>,
    [before, after]: [Vec<(String, Json)>; 2],
    found: &mut Vec<Difference>,
) {
    let mut seen = HashSet::new();
    let paths = before
        .iter()
        .chain(&after)
        .map(|(path, _)| path)
        .filter(|&path| seen.insert(path));
    let [old, new] = [&before, &after].map(|all| {
        all.iter()
            .map(|(path, value)| (path, value))
            .collect::<HashMap<_, _>>()
    });
    found.extend(
        paths
            .filter(|path| old.get(path) != new.get(path))
            .map(|path| Difference {
                entity,
                path: path.clone(),
                before: old.get(path).copied().cloned(),
                after: new.get(path).copied().cloned(),
            }),
    );
}

/// Entities are matched by their handles.
pub(crate) fn differences(mut sources: [&mut dyn Source; 2]) -> Result<Vec<Difference>, Error> {
    let (mut entities, mut found) = (BTreeMap::<_, [Option<Marked>; 2]>::new(), Vec::new());
    let all = Query {
        all: true,
        ..Query::default()
    };
    for (side, source) in sources.iter_mut().enumerate() {
        for (marked, _) in all_entities(*source, &all)? {
            entities
                .entry((marked.entity.index(), marked.entity))
                .or_default()[side] = Some(marked);
        }
    }
    let [old, new] = sources;
    compare(
        None,
        [leaves(old.resources()?), leaves(new.resources()?)],
        &mut found,
    );
    for ((_, entity), [before, after]) in entities {
        let before = before.map_or(Ok(Vec::new()), |marked| leaves_of(old, marked))?;
        let after = after.map_or(Ok(Vec::new()), |marked| leaves_of(new, marked))?;
        compare(Some(entity), [before, after], &mut found);
    }
    Ok(found)
}
