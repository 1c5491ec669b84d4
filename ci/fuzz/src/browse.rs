//! What a user of `ecs-inspect` would look at.

use ecs_inspect::model::Query;
use ecs_inspect::{Error, Source};

/// Goes through the world, and each entity that it lists.
pub fn browse(source: &mut dyn Source) -> Result<(), Error> {
    source.worlds()?;
    source.memory()?;
    for archetype in source.archetypes()? {
        assert!(archetype.occupancy().is_none_or(f64::is_finite));
    }
    let query = Query {
        all: true,
        ..Query::default()
    };
    let mut next = Some(0);
    while let Some(from) = next {
        let page = source.entities(&query, from)?;
        next = page.next;
        assert!(next.is_none_or(|next| next > from));
        for (marked, _) in page.entities {
            source.entity(marked.entity.into())?;
        }
    }
    source.resources().map(drop)
}
