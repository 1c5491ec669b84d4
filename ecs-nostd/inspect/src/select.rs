//! Entities by their values: as a table, as a tree, or the one that has a key.

use std::collections::{HashMap, HashSet};
use std::str::FromStr;

use ecs_nostd::Entity;
use ecs_nostd::snapshot::json::Json;

use crate::condition::{Condition, order};
use crate::error::unable;
use crate::model::{Id, Marked, Owner, Query};
use crate::source::ABSENT;
use crate::{Error, Source, field};

/// Which entities a table has, in which order, and what it shows of them.
#[derive(Clone, Debug, Default, PartialEq, Eq, clap::Args)]
pub struct Selection {
    /// The columns, such as Position.x
    #[arg(value_name = "PATH", value_delimiter = ',')]
    pub fields: Vec<String>,
    /// Keeps the entities that meet a condition, such as 'Volt.0 > 4200'. It can be given again
    #[arg(long = "where", value_name = "CONDITION")]
    pub conditions: Vec<Condition>,
    /// Sorts by a field, from the least on
    #[arg(long, value_name = "PATH")]
    pub sort: Option<String>,
    /// Sorts from the greatest on
    #[arg(long, requires = "sort")]
    pub reverse: bool,
    /// Which entities are looked at.
    #[command(flatten)]
    pub query: Query,
}

/// As the live view takes it: paths, conditions, and `+path` or `-path` to sort, between commas.
impl FromStr for Selection {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let mut this = Self::default();
        for term in text
            .split(',')
            .map(str::trim)
            .filter(|term| !term.is_empty())
        {
            if let Some(path) = term.strip_prefix(['+', '-']) {
                (this.sort, this.reverse) = (Some(path.trim().into()), term.starts_with('-'));
            } else if term.contains(['<', '=', '>']) {
                this.conditions.push(term.parse()?);
            } else {
                this.fields.push(term.into());
            }
        }
        Ok(this)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Row {
    pub marked: Marked,
    /// One for each column, if the entity has that.
    pub cells: Vec<Option<Json>>,
    /// In a tree, the entity above it, and how many are.
    pub parent: Option<Entity>,
    pub depth: usize,
}

#[derive(Clone, Debug)]
pub(crate) struct Table {
    pub columns: Vec<String>,
    pub rows: Vec<Row>,
}

pub(crate) fn all_entities(
    source: &mut dyn Source,
    query: &Query,
) -> Result<Vec<(Marked, Vec<String>)>, Error> {
    let (mut entities, mut next) = (Vec::new(), Some(0));
    while let Some(from) = next {
        let page = source.entities(query, from)?;
        entities.extend(page.entities);
        next = page.next;
    }
    Ok(entities)
}

impl Selection {
    /// Its fields, then those that it filters or sorts by.
    fn columns(&self) -> Vec<String> {
        let filtered = self.conditions.iter().map(|condition| &condition.path);
        let mut seen = HashSet::new();
        let all = self.fields.iter().chain(filtered).chain(&self.sort);
        all.filter(|&path| seen.insert(path)).cloned().collect()
    }

    /// All that pass, even without a value in any column.
    fn rows(&self, source: &mut dyn Source) -> Result<Table, Error> {
        let (columns, names) = (self.columns(), source.component_names()?);
        let paths = columns
            .iter()
            .map(|path| field::split("component", path, &names));
        let paths = paths.collect::<Result<Vec<_>, _>>()?;
        let entities = all_entities(source, &self.query)?;
        let blank = |&(marked, _): &(Marked, _)| Row {
            marked,
            cells: vec![None; columns.len()],
            parent: None,
            depth: 0,
        };
        let mut rows: Vec<_> = entities.iter().map(blank).collect();

        // Each component is read once, so that its fields are of one moment.
        for component in paths
            .iter()
            .map(|(component, _)| *component)
            .collect::<HashSet<_>>()
        {
            let name = &names[component];
            let owners = entities
                .iter()
                .enumerate()
                .filter(|(_, (_, own))| own.contains(name));
            let (places, owners): (Vec<_>, Vec<_>) =
                owners.map(|(at, (marked, _))| (at, marked.entity)).unzip();
            let readings = source.values(name, &owners)?;
            for (column, (_, steps)) in paths
                .iter()
                .enumerate()
                .filter(|(_, path)| path.0 == component)
            {
                // Variants and lists differ, so a path is wrong only if it leads nowhere in any value.
                let (mut fault, mut is_found) = (None, false);
                for (&at, reading) in places.iter().zip(&readings) {
                    match reading.as_ref().map(|value| field::part(value, steps)) {
                        Ok(Ok(value)) => {
                            (rows[at].cells[column], is_found) = (Some(value.clone()), true)
                        }
                        Ok(Err(error)) => fault = Some(error.to_string()),
                        Err(reason) if reason == ABSENT => {}
                        Err(reason) => fault = Some(reason.clone()),
                    }
                }
                if let Some(fault) = fault.filter(|_| !is_found) {
                    unable!("cannot show `{}`: {fault}", columns[column]);
                }
            }
        }

        let column_of = |path: &String| columns.iter().take_while(|&own| own != path).count();
        for condition in &self.conditions {
            let (column, mut kept) = (column_of(&condition.path), Vec::new());
            for row in rows {
                if row.cells[column]
                    .as_ref()
                    .map_or(Ok(false), |value| condition.holds(value))?
                {
                    kept.push(row);
                }
            }
            rows = kept;
        }
        if let Some(column) = self.sort.as_ref().map(column_of) {
            rows.sort_by(|a, b| {
                order(
                    a.cells[column].as_ref(),
                    b.cells[column].as_ref(),
                    self.reverse,
                )
            });
        }
        Ok(Table { columns, rows })
    }

    /// The entities that pass, and have a value in some column.
    pub(crate) fn table(&self, source: &mut dyn Source) -> Result<Table, Error> {
        let mut table = self.rows(source)?;
        table
            .rows
            .retain(|row| row.cells.is_empty() || row.cells.iter().any(Option::is_some));
        Ok(table)
    }

    /// The entities that pass, each below the first target that it has by a relation, if that passes too.
    pub(crate) fn tree(&self, source: &mut dyn Source, relation: &str) -> Result<Table, Error> {
        let Table { columns, rows } = self.rows(source)?;
        let entities: Vec<_> = rows.iter().map(|row| row.marked.entity).collect();
        let places: HashMap<_, _> = entities.iter().zip(0..).collect();
        let targets = source.first_targets(relation, &entities)?;
        let parents: Vec<Option<usize>> = targets
            .iter()
            .map(|target| places.get(&(*target)?).copied())
            .collect();
        let mut children = vec![Vec::new(); rows.len()];
        for (child, parent) in parents.iter().enumerate().rev() {
            parent.inspect(|&parent| children[parent].push(child));
        }
        // What no root reaches is in a circle, or below one.
        let roots = (0..rows.len())
            .filter(|&at| parents[at].is_none())
            .chain(0..rows.len());
        let (mut left, mut rows): (Vec<_>, _) = (rows.into_iter().map(Some).collect(), Vec::new());
        for root in roots {
            let mut open = vec![(root, 0)];
            while let Some((at, depth)) = open.pop() {
                if let Some(row) = left[at].take() {
                    rows.push(Row {
                        parent: targets[at],
                        depth,
                        ..row
                    });
                    open.extend(children[at].iter().map(|&child| (child, depth + 1)));
                }
            }
        }
        Ok(Table { columns, rows })
    }
}

/// An entity by its [`Id`], or by a value that only it has, as in `RadioId=7`.
#[derive(Clone, Debug)]
pub(crate) enum Who {
    Id(Id),
    Meeting(String, Condition),
}

impl FromStr for Who {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text.contains('=') {
            true => Ok(Self::Meeting(text.into(), text.parse()?)),
            false => text.parse().map(Self::Id),
        }
    }
}

impl Who {
    pub fn find(&self, source: &mut dyn Source) -> Result<Id, Error> {
        let (text, condition) = match self {
            Self::Id(id) => return Ok(*id),
            Self::Meeting(text, condition) => (text, condition.clone()),
        };
        let mut selection = Selection::default();
        (selection.conditions, selection.query.all) = (vec![condition], true);
        match &selection.table(source)?.rows[..] {
            [] => unable!("no entity has {text}"),
            [only] => Ok(only.marked.entity.into()),
            all @ [first, second, ..] => unable!(
                "{} entities have {text}, such as {} and {}",
                all.len(),
                first.marked.entity,
                second.marked.entity
            ),
        }
    }
}

impl Owner<Who> {
    pub(crate) fn find(&self, source: &mut dyn Source) -> Result<Owner, Error> {
        match self {
            Self::Entity(who) => who.find(source).map(Owner::Entity),
            Self::World => Ok(Owner::World),
        }
    }
}
