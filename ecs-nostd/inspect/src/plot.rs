//! The values of some fields over time.

use std::collections::VecDeque;
use std::time::Instant;

use ecs_nostd::snapshot::json::Json;

use crate::condition::number;
use crate::error::unable;
use crate::model::{Owner, Reading};
use crate::{Error, Source, field};

/// The samples that a plot remembers.
const KEPT: usize = 600;

#[derive(Clone, Debug)]
pub(crate) struct Sample {
    /// By the host's clock, from the first sample on.
    pub seconds: f64,
    pub tick: u32,
    /// One for each path, unless that leads nowhere for now.
    pub values: Vec<Option<Json>>,
}

#[derive(Clone, Debug)]
pub(crate) struct Plot {
    pub owner: Owner,
    pub paths: Vec<String>,
    pub samples: VecDeque<Sample>,
    start: Option<Instant>,
}

/// The components and edges of an entity, or the resources, each by its path.
pub(crate) fn whole_values(
    source: &mut dyn Source,
    owner: &mut Owner,
) -> Result<Vec<(String, Reading)>, Error> {
    let (values, edges) = match owner {
        Owner::World => (source.resources()?, Vec::new()),
        Owner::Entity(id) => {
            let details = source.entity(*id)?;
            // Another entity may get its slot.
            *id = details.marked.entity.into();
            (details.components, details.edges)
        }
    };
    let edges = edges.into_iter().map(|edge| (edge.path(), edge.reading));
    Ok(values
        .into_iter()
        .map(|value| (value.name, value.reading))
        .chain(edges)
        .collect())
}

impl Plot {
    pub fn new(owner: Owner, paths: Vec<String>) -> Self {
        Self {
            owner,
            paths,
            samples: VecDeque::new(),
            start: None,
        }
    }

    /// Takes another sample. In the first, each path must lead somewhere.
    pub fn sample(&mut self, source: &mut dyn Source) -> Result<&Sample, Error> {
        let tick = source.device("does not change")?.status()?.ticks;
        let (names, readings): (Vec<_>, Vec<_>) =
            whole_values(source, &mut self.owner)?.into_iter().unzip();
        let value = |path: &String| {
            let (index, steps) = field::split("value", path, &names)?;
            match &readings[index] {
                Ok(whole) => field::part(whole, &steps).cloned(),
                Err(reason) => unable!("cannot show `{path}`: {reason}"),
            }
        };
        let values = self.paths.iter().map(value).map(|value| match self.start {
            None => value.map(Some),
            Some(_) => Ok(value.ok()),
        });
        let values = values.collect::<Result<_, _>>()?;
        let millis = self
            .start
            .get_or_insert_with(Instant::now)
            .elapsed()
            .as_millis();
        if self.samples.len() == KEPT {
            self.samples.pop_front();
        }
        self.samples.push_back(Sample {
            seconds: millis as f64 / 1000.0,
            tick,
            values,
        });
        Ok(&self.samples[self.samples.len() - 1])
    }

    /// The time and the value of each sample in which a path has led to a finite number.
    pub fn points(&self, path: usize) -> Vec<(f64, f64)> {
        let point =
            |sample: &Sample| Some((sample.seconds, number(sample.values[path].as_ref()?)?));
        self.samples
            .iter()
            .filter_map(point)
            .filter(|(_, value)| value.is_finite())
            .collect()
    }
}

/// The least and the greatest value of some points.
pub(crate) fn range(points: &[(f64, f64)]) -> Option<[f64; 2]> {
    let values = || points.iter().map(|&(_, value)| value);
    Some([values().reduce(f64::min)?, values().reduce(f64::max)?])
}
