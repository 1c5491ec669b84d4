//! Health, tables, plots, saves and differences, as lines and as JSON.

use std::iter::once;

use ecs_nostd::snapshot::json::Json;

use super::plain::{bar, or_dash, row};
use super::table::table;
use super::{ToJson, ToPlain, marks, object};
use crate::diff::Difference;
use crate::file::Listed;
use crate::model::{Health, Queue};
use crate::plot::{Plot, range};
use crate::select::Table;

/// A deeper entity is indented no further, so that a long chain takes no square of its length.
const MAX_INDENT: usize = 16;
/// The samples in a line of a plot.
const SPARKS: usize = 40;

impl Health {
    /// What has gone wrong, in a sentence each, with the last error of a system.
    fn problems(&self) -> Vec<(String, Option<&String>)> {
        let failed = self.systems.iter().filter(|it| it.failures != 0).map(|it| {
            let sentence = format!("`{}` has failed in {} of its runs", it.name, it.failures);
            (sentence, it.last_error.as_ref())
        });
        let overflown = self.queues.iter().filter_map(
            |Queue {
                 name,
                 peak,
                 limit,
                 refused,
                 ..
             }| {
                match refused {
                    Some(count @ 1..) => {
                        Some(format!("`{name}` has been full, and has refused {count}"))
                    }
                    _ if peak > limit => Some(format!(
                        "`{name}` has overflowed: it had room for {limit} of {peak}"
                    )),
                    _ => None,
                }
            },
        );
        failed.chain(overflown.map(|it| (it, None))).collect()
    }
}

impl ToPlain for Health {
    fn to_plain(&self) -> Vec<String> {
        let problems = self.problems();
        let mut lines = Vec::new();
        for (sentence, error) in &problems {
            lines.push(format!("! {sentence}"));
            lines.extend(error.map(|error| format!("!   {error}")));
        }
        lines.extend(
            problems
                .is_empty()
                .then(|| "No system has failed, and no queue has overflowed.".into()),
        );

        let times = self.systems.iter().filter_map(|system| system.timing);
        let total: f64 = times.map(|(last, _)| f64::from(last)).sum();
        let systems = self.systems.iter().map(|system| {
            let (last, worst) = system.timing.unzip();
            let share = last.map(|last| bar(f64::from(last) / total.max(1.0)));
            row![
                system.name,
                system.failures,
                or_dash(last),
                or_dash(worst),
                or_dash(share)
            ]
        });
        if !self.systems.is_empty() {
            lines.push(String::new());
            lines.extend(table(
                "<>>><",
                once(row!["SYSTEM", "FAILURES", "LAST", "WORST", "TIME"]).chain(systems),
            ));
        }

        let pools = self
            .memory
            .pools
            .iter()
            .map(|it| (it.name, it.used, it.peak, it.limit));
        let queues = self
            .queues
            .iter()
            .map(|it| (&*it.name, it.used, Some(it.peak), Some(it.limit)));
        let rows = pools.chain(queues).map(|(name, used, peak, limit)| {
            let full = peak
                .zip(limit)
                .map(|(peak, limit)| bar(f64::from(peak) / f64::from(limit.max(1))));
            row![name, used, or_dash(peak), or_dash(limit), or_dash(full)]
        });
        lines.push(String::new());
        lines.extend(table(
            "<>>><",
            once(row![
                "POOL OR QUEUE",
                "USED",
                "PEAK",
                "LIMIT",
                "AT ITS PEAK"
            ])
            .chain(rows),
        ));
        lines
    }
}

impl ToJson for Queue {
    fn to_json(&self) -> Json {
        object! { "name": self.name, "used": self.used, "peak": self.peak, "limit": self.limit, "refused": self.refused }
    }
}

impl ToJson for Health {
    fn to_json(&self) -> Json {
        let problems: Vec<_> = self.problems().into_iter().map(|(it, _)| it).collect();
        object! { "problems": problems, "systems": self.systems, "memory": self.memory, "queues": self.queues }
    }
}

/// The values that there are, by their paths.
fn by_path(paths: &[String], values: &[Option<Json>]) -> Json {
    let each = paths.iter().zip(values);
    Json::Object(
        each.filter_map(|(path, value)| Some((path.clone(), value.clone()?)))
            .collect(),
    )
}

impl ToPlain for Table {
    fn to_plain(&self) -> Vec<String> {
        let rows = self.rows.iter().map(|row| {
            let indent = match row.depth {
                0..=MAX_INDENT => "  ".repeat(row.depth),
                depth => format!("{}({depth} deep) ", "  ".repeat(MAX_INDENT)),
            };
            let id = format!("{indent}{}{}", row.marked.entity, marks(row.marked));
            once(id)
                .chain(row.cells.iter().map(|cell| or_dash(cell.as_ref())))
                .collect()
        });
        let head = once("ID".into())
            .chain(self.columns.iter().cloned())
            .collect();
        table(
            &format!("<{}", ">".repeat(self.columns.len())),
            once(head).chain(rows),
        )
    }
}

impl Table {
    pub(crate) fn to_json(&self, is_tree: bool) -> Json {
        let rows = self.rows.iter().map(|row| {
            let (id, values) = (row.marked.entity, by_path(&self.columns, &row.cells));
            match is_tree {
                true => {
                    object! { "id": id, "parent": row.parent, "depth": row.depth, "values": values }
                }
                false => object! { "id": id, "values": values },
            }
        });
        Json::Array(rows.collect())
    }
}

/// The newest sample, with a line for each path that shows the last ones.
impl ToPlain for Plot {
    fn to_plain(&self) -> Vec<String> {
        let Some(newest) = self.samples.back() else {
            return Vec::new();
        };
        let rows =
            self.paths
                .iter()
                .zip(&newest.values)
                .enumerate()
                .map(|(index, (path, value))| {
                    let points = self.points(index);
                    let points = &points[points.len().saturating_sub(SPARKS)..];
                    let sparks = range(points).map(|[least, most]| {
                        let spark = |&(_, value): &(f64, f64)| {
                            let height = ((value - least) / (most - least) * 7.0).round() as usize;
                            ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'][height.min(7)]
                        };
                        format!(
                            "{}  {least} to {most}",
                            points.iter().map(spark).collect::<String>()
                        )
                    });
                    row![
                        format!("tick {}", newest.tick),
                        path,
                        or_dash(value.as_ref()),
                        sparks.unwrap_or_default()
                    ]
                });
        table("<<><", rows)
    }
}

impl ToJson for Plot {
    fn to_json(&self) -> Json {
        self.samples.back().map_or(Json::Null, |it| {
            object! { "seconds": it.seconds, "tick": it.tick, "values": by_path(&self.paths, &it.values) }
        })
    }
}

impl ToPlain for [Listed] {
    fn to_plain(&self) -> Vec<String> {
        let rows = self.iter().map(|save| match &save.contents {
            Ok((entities, bytes, checksum)) => {
                row![save.number, entities, bytes, format!("{checksum:08x}")]
            }
            Err(reason) => row![save.number, "-", "-", format!("({reason})")],
        });
        table(
            ">>><",
            once(row!["SAVE", "ENTITIES", "BYTES", "CHECKSUM"]).chain(rows),
        )
    }
}

impl ToJson for Listed {
    fn to_json(&self) -> Json {
        match &self.contents {
            Ok((entities, bytes, checksum)) => {
                object! { "save": self.number, "entities": *entities, "bytes": *bytes, "checksum": *checksum }
            }
            Err(reason) => object! { "save": self.number, "unreadable": *reason },
        }
    }
}

impl ToPlain for [Difference] {
    fn to_plain(&self) -> Vec<String> {
        let rows = self.iter().map(|it| {
            let owner = it
                .entity
                .map_or("resource".into(), |entity| entity.to_string());
            row![
                owner,
                it.path,
                or_dash(it.before.as_ref()),
                or_dash(it.after.as_ref())
            ]
        });
        match self {
            [] => vec!["They have the same entities, edges and resources.".into()],
            _ => table(
                "<<>>",
                once(row!["ID", "PATH", "BEFORE", "AFTER"]).chain(rows),
            ),
        }
    }
}

impl ToJson for Difference {
    fn to_json(&self) -> Json {
        let sides = [("before", &self.before), ("after", &self.after)];
        let sides = sides
            .into_iter()
            .filter_map(|(key, value)| Some((key, value.clone()?)));
        let all = [("id", self.entity.to_json()), ("path", self.path.to_json())]
            .into_iter()
            .chain(sides);
        Json::Object(all.map(|(key, value)| (key.into(), value)).collect())
    }
}
