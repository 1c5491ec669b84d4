//! What a [`Source`](crate::Source) tells, and how things are named to it. Text is as the source has
//! it, control codes included.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use ecs_nostd::Entity;
use ecs_nostd::snapshot::json::Json;

use crate::Error;
use crate::condition::Condition;
use crate::error::unable;

/// An entity as the user names it: `7v3`, or `7` for whichever has that slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Id {
    /// Its index.
    pub slot: u32,
    /// Its generation, if that matters.
    pub generation: Option<u32>,
}

impl Id {
    pub(crate) fn missing(self) -> Error {
        Error::Unable(format!("there is no entity {self}"))
    }

    /// Fails unless it names the entity that has its slot.
    pub(crate) fn check(self, found: Entity) -> Result<(), Error> {
        if self.generation.is_some_and(|own| own != found.generation()) {
            unable!("there is no entity {self}: its slot has {found}");
        }
        Ok(())
    }
}

impl From<Entity> for Id {
    fn from(entity: Entity) -> Self {
        let (slot, generation) = (entity.index(), Some(entity.generation()));
        Self { slot, generation }
    }
}

impl FromStr for Id {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let (slot, generation) = text
            .split_once('v')
            .map_or((text, None), |(a, b)| (a, Some(b)));
        match (slot.parse(), generation.map(str::parse).transpose()) {
            (Ok(slot), Ok(generation)) => Ok(Self { slot, generation }),
            _ => unable!("`{text}` is no entity: write a slot such as 7, or a handle such as 7v3"),
        }
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.slot)?;
        self.generation
            .map_or(Ok(()), |generation| write!(f, "v{generation}"))
    }
}

/// Whose value is set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner<E = Id> {
    /// An entity's: a component, or the data of an edge from it.
    Entity(E),
    /// The world's. It is written `resource`.
    World,
}

impl<E: FromStr<Err = Error>> FromStr for Owner<E> {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text.parse() {
            Ok(id) => Ok(Self::Entity(id)),
            Err(_) if text == "resource" => Ok(Self::World),
            Err(error) => unable!("{error}, or `resource`"),
        }
    }
}

/// What a device runs until.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Breakpoint<E = Id> {
    /// A failure of the system of this name, or of any. It is written `failure NAME`.
    Failure(Option<String>),
    /// That a field meets a condition, as in `7 Volt.0 > 4200`.
    Value(Owner<E>, Condition),
}

impl<E: FromStr<Err = Error>> FromStr for Breakpoint<E> {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let (first, rest) = text.trim().split_once(' ').unwrap_or((text.trim(), ""));
        Ok(match (first, rest.trim()) {
            ("failure", "") => Self::Failure(None),
            ("failure", system) => Self::Failure(Some(system.into())),
            (owner, condition) => Self::Value(owner.parse()?, condition.parse()?),
        })
    }
}

/// What is traced.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Traced {
    /// The slot of an entity.
    Entity(Id),
    /// These slots: `4..8`, `4..=7`, or for none `off`.
    Slots(Range<u32>),
}

impl FromStr for Traced {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let range = |(first, last): (&str, &str)| {
            let end = match last.strip_prefix('=') {
                Some(last) => last.parse::<u32>().ok()?.checked_add(1)?,
                None => last.parse().ok()?,
            };
            Some(first.parse().ok()?..end).filter(|slots| !slots.is_empty())
        };
        match (text.parse(), text.split_once("..").and_then(range)) {
            (Ok(id), _) => Ok(Self::Entity(id)),
            (_, Some(slots)) => Ok(Self::Slots(slots)),
            _ if text == "off" => Ok(Self::Slots(0..0)),
            _ => unable!("write an entity such as 7, slots such as 4..8 or 4..=7, or `off`"),
        }
    }
}

/// Which entities are listed.
#[derive(Clone, Debug, Default, PartialEq, Eq, clap::Args)]
pub struct Query {
    /// Components that must be there and enabled
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub with: Vec<String>,
    /// Components that must be missing or disabled
    #[arg(long, value_name = "C,D", value_delimiter = ',')]
    pub without: Vec<String>,
    /// Lists disabled entities and prefabs too
    #[arg(long)]
    pub all: bool,
}

/// A world among those of a source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct World {
    /// Its name.
    pub name: String,
    /// How many entities it has.
    pub entities: u32,
}

/// How a world uses its memory. A file has no chunks, peaks or limits.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Memory {
    /// The size of the world, or of the file.
    pub bytes: u64,
    /// The size of a chunk.
    pub chunk_bytes: Option<u32>,
    /// The pools that it has.
    pub pools: Vec<Pool>,
}

/// One of a world's capacities.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pool {
    /// As in the storage's configuration.
    pub name: &'static str,
    /// What is in use.
    pub used: u32,
    /// The most that has been.
    pub peak: Option<u32>,
    /// The most that can be.
    pub limit: Option<u32>,
}

/// A member with a capacity, its timers, or an inbox.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Queue {
    /// As the schema or the view lists it.
    pub name: String,
    /// What is in use. For events and signals it is 0, since each reader has its own count.
    pub used: u32,
    /// The most that has been wanted, which may be more than the limit.
    pub peak: u32,
    /// The most that it holds.
    pub limit: u32,
    /// For an inbox, the values that it has had no room for.
    pub refused: Option<u32>,
}

/// What shows whether a world does well.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Health {
    /// Those of its schedule, if it is offered with one.
    pub systems: Vec<System>,
    /// Its pools.
    pub memory: Memory,
    /// Its other capacities.
    pub queues: Vec<Queue>,
}

/// Entities with the same components and shared values.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Archetype {
    /// The names of those.
    pub components: Vec<String>,
    /// How many there are.
    pub entities: u32,
    /// Where they lie, on a device.
    pub chunks: Option<Chunks>,
}

/// The chunks of an [`Archetype`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Chunks {
    /// How many there are.
    pub count: u32,
    /// The entities that each has room for.
    pub rows: u32,
    /// Their bytes that hold no value.
    pub wasted_bytes: u32,
}

impl Archetype {
    /// The part of its chunks' rows that is in use, from 0 to 1.
    pub fn occupancy(&self) -> Option<f64> {
        let rows = self
            .chunks
            .map(|chunks| f64::from(chunks.count) * f64::from(chunks.rows))?;
        Some((f64::from(self.entities) / rows.max(1.0)).min(1.0))
    }
}

/// An entity with its own bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Marked {
    /// Its handle.
    pub entity: Entity,
    /// Whether it is enabled as a whole.
    pub is_enabled: bool,
    /// Whether it is a prefab.
    pub is_prefab: bool,
}

/// Some of the entities that pass a [`Query`], by their slots.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Page {
    /// Each with the names of its components. There may be none, and yet more to come.
    pub entities: Vec<(Marked, Vec<String>)>,
    /// The slot to go on from, if any is left.
    pub next: Option<u32>,
}

/// A value, or why there is none to show.
pub type Reading = Result<Json, String>;

/// A component of an entity, or a resource.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Value {
    /// Its name.
    pub name: String,
    /// Its enabled bit, or `true` if it has none.
    pub is_enabled: bool,
    /// Its fields.
    pub reading: Reading,
}

/// An edge from an entity.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edge {
    /// The name of its relation.
    pub relation: String,
    /// Where it ends.
    pub target: Entity,
    /// Its data.
    pub reading: Reading,
}

impl Edge {
    /// What `set` knows it by, such as `Likes:7v3`.
    pub fn path(&self) -> String {
        format!("{}:{}", self.relation, self.target)
    }
}

/// All about an entity.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Details {
    /// Which it is.
    pub marked: Marked,
    /// Its components.
    pub components: Vec<Value>,
    /// The edges from it, relation by relation.
    pub edges: Vec<Edge>,
}

/// A system of a schedule.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct System {
    /// Its name.
    pub name: String,
    /// That of its phase.
    pub phase: String,
    /// The ticks between its runs, or 0 for every run.
    pub period: u32,
    /// Its last and its worst run by the schedule's clock, if that has one.
    pub timing: Option<(u32, u32)>,
    /// Whether it runs alone.
    pub is_exclusive: bool,
    /// The members that it only reads or filters by.
    pub reads: Vec<String>,
    /// Those that it writes.
    pub writes: Vec<String>,
    /// The runs in which it has failed.
    pub failures: u32,
    /// The error of the last, unless the schedule has an error type of its own.
    pub last_error: Option<String>,
}
