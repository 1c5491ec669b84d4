//! What `ecs-inspect` and a device say to each other. Firmware needs nothing from here.
//!
//! The host sends a [`Packet`], and the device answers with a [`Reply`] that is followed by a piece of
//! the answer. Each is in postcard, between a byte for its [`Direction`] and a CRC-32, and is sent as a
//! COBS frame between zeros. A packet with the id of the one before gets the same frame again and is
//! not carried out twice, so the host can repeat whatever may have been lost. A device takes nothing
//! before a [`Request::Hello`], so a host learns of each reset before it acts on what it knew.
//!
//! An answer that does not fit a frame is asked for again with a higher offset. The device then makes
//! it anew, and its digest tells whether the pieces belong together.
//!
//! A *member* is a position in the schema. Postcard numbers variants by their order, so a later
//! version only adds some at the end.

use core::cmp::Ordering;

use serde::{Deserialize, Serialize};

use crate::checksum::crc_of;
use crate::entity::Entity;
use crate::error::message;
pub use crate::frame::frame_bytes;
use crate::frame::{self};
use crate::snapshot::Kind;

/// The version of the protocol.
pub const VERSION: u8 = 3;
/// The most targets in one answer, and the most requests of a batch that are answered.
pub const PAGE: usize = 16;
/// The longest frame of any device.
pub const MAX_FRAME_BYTES: usize = 1 << 16;
/// The longest path to the field of a breakpoint.
pub const MAX_PATH_BYTES: usize = 15;
/// The most slots that one request looks at.
pub const SLOTS_PER_PAGE: u32 = 256;

/// Which way a frame goes. A link that echoes would else have each end answer itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Direction {
    /// With a [`Packet`].
    ToDevice = 0x51,
    /// With a [`Reply`].
    ToHost = 0x52,
}

/// The CRC-32 of frames and of answers.
pub fn checksum(bytes: &[u8]) -> u32 {
    crc_of(bytes)
}

/// Makes a frame of `pieces`, and returns its length, unless it does not fit.
pub fn encode_frame(direction: Direction, pieces: &[&[u8]], frame: &mut [u8]) -> Option<usize> {
    frame::encode(direction as u8, pieces, frame)
}

/// The contents of the bytes between two zeros, if they are a frame that goes this way. It decodes them in place.
pub fn decode_frame(direction: Direction, frame: &mut [u8]) -> Option<&[u8]> {
    frame::decode(direction as u8, frame)
}

/// From the host.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Packet<'p> {
    /// Another for each new packet. A host starts at a random one.
    pub id: u32,
    /// The position of a world among those that the device offers.
    pub world: u8,
    /// Where in the answer the piece is to start.
    pub offset: u32,
    /// What is asked.
    #[serde(borrow)]
    pub request: Request<'p>,
}

/// What the host can ask, and the answer to each. Those that name none have an empty one.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Request<'r> {
    /// A [`Status`]. It comes first.
    Hello,
    /// A [`Status`].
    Status,
    /// Several requests that [may be batched](Self::is_batchable), one after the other. A
    /// `Result<&[u8], Refusal>` for each of the first, as far as those fit a frame.
    Batch(&'r [u8]),
    /// A [`WorldInfo`].
    World,
    /// A [`MemberInfo`].
    Member(u8),
    /// The type of a member, described as in a snapshot.
    Description(u8),
    /// By visiting order: an [`ArchetypeInfo`], then a byte for each of its members.
    Archetype(u32),
    /// As many [`Entry`]s as fit a frame, for the entities that pass a query, by their slots.
    Entities {
        /// The first slot to look at.
        from: u32,
        /// Members that must be there and enabled.
        with: &'r [u8],
        /// Members that must be missing or disabled.
        without: &'r [u8],
        /// Whether disabled entities and prefabs pass too.
        hidden: bool,
    },
    /// For a slot: an [`EntityInfo`], then for each component its member and whether it is enabled.
    Entity(u32),
    /// Up to [`PAGE`] targets of an entity, one after the other.
    Targets {
        /// The entity.
        source: Entity,
        /// The relation.
        member: u8,
        /// The last target of the answer before.
        after: Option<Entity>,
    },
    /// The value of a member, in postcard.
    Value(u8, Place),
    /// Replaces that value.
    Set(u8, Place, &'r [u8]),
    /// Sets the enabled bit of a component, or without one of the entity.
    SetEnabled(Option<u8>, Entity, bool),
    /// By the order of the schedule: a [`SystemInfo`], then for each member that it touches that
    /// member and whether it writes it.
    System(u16),
    /// The last error of that system, if it has kept one: a text, then an
    /// [`Argument`] for each `{}` in it.
    LastError(u16),
    /// The schedule as Graphviz DOT.
    Dot,
    /// Holds the firmware's ticks.
    Pause,
    /// Lets them run, and ends a breakpoint.
    Resume,
    /// Pauses after this many more.
    Step(u32),
    /// Tells the firmware which entity is looked at.
    Select(Option<Entity>),
    /// Has the changes in `count` slots reported to the firmware, in place of any others.
    Trace {
        /// The first slot.
        first: u32,
        /// With 0, it ends.
        count: u32,
    },
    /// Starts a snapshot, for which the world must stand still.
    StartSave,
    /// Whether the snapshot has ended, then more of its contents, or nothing for now. The host cuts
    /// those into blocks.
    ContinueSave,
    /// Has a pause and a breakpoint end once so many ticks have been due without a packet.
    Lease(u32),
    /// Lets the ticks run, and keeps a breakpoint.
    Continue,
    /// Replaces one field, and leaves the others as they are at that moment.
    SetField(#[serde(borrow)] Field<'r>, &'r [u8]),
    /// Lets the ticks run until this happens, in place of any other breakpoint.
    Break(#[serde(borrow)] Trigger<'r>),
    /// A [`QueueInfo`]: by their order, for the members that have a capacity, and then for the inboxes.
    Queue(u16),
    /// Gives a component to an entity, or to a new one. The answer is that entity.
    Insert(u8, Option<Entity>, &'r [u8]),
    /// Takes a component from an entity.
    Remove(u8, Entity),
    /// Despawns an entity.
    Despawn(Entity),
}

impl Request<'_> {
    /// Whether it only reads a world, and takes little work.
    pub const fn is_batchable(&self) -> bool {
        matches!(
            self,
            Self::World
                | Self::Member(_)
                | Self::Description(_)
                | Self::Archetype(_)
                | Self::Entity(_)
                | Self::Targets { .. }
                | Self::Value(..)
                | Self::System(_)
                | Self::Queue(_)
        )
    }

    /// Whether it changes a world.
    pub const fn is_edit(&self) -> bool {
        matches!(
            self,
            Self::Set(..)
                | Self::SetEnabled(..)
                | Self::SetField(..)
                | Self::Insert(..)
                | Self::Remove(..)
                | Self::Despawn(_)
        )
    }
}

/// A part of a value that fits a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Field<'f> {
    /// The value's member.
    pub member: u8,
    /// Whose it is.
    pub place: Place,
    /// A number in postcard for each step into its type: the position of a field, an element or a
    /// variant, or 0 for what an option holds.
    pub path: &'f [u8],
}

/// What a breakpoint waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Trigger<'t> {
    /// A failure of the system at this position, or of any.
    Failure(Option<u16>),
    /// That a number, a `bool` or a variant compares in this way with another of its type.
    Value(#[serde(borrow)] Field<'t>, Comparison, &'t [u8]),
}

/// The outcomes of a comparison that count. With both `less` and `greater`, so does one without an order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Comparison {
    /// The field is less than the value.
    pub less: bool,
    /// It is equal.
    pub equal: bool,
    /// It is greater.
    pub greater: bool,
}

impl Comparison {
    /// Whether this outcome counts.
    pub const fn holds(self, outcome: Option<Ordering>) -> bool {
        match outcome {
            Some(Ordering::Less) => self.less,
            Some(Ordering::Equal) => self.equal,
            Some(Ordering::Greater) => self.greater,
            None => self.less && self.greater,
        }
    }
}

/// Whose value is meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Place {
    /// That of an entity's component.
    Component(Entity),
    /// That of the edge from the first entity to the second.
    Edge(Entity, Entity),
    /// The world's.
    Resource,
}

/// From the device.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Reply {
    /// That of the packet.
    pub id: u32,
    /// The length and the CRC-32 of the whole answer, or why there is none.
    pub outcome: Result<(u32, u32), Refusal>,
}

/// Why a request was not carried out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Refusal {
    /// The device does not know it.
    Unknown,
    /// It has had no [`Request::Hello`] since it started.
    Restarted,
    /// It has fewer worlds.
    NoSuchWorld,
    /// The entity does not live.
    NoSuchEntity,
    /// The schema, the entity or the schedule lacks what is named.
    Missing,
    /// The catalog does not list the member.
    NotListed,
    /// The firmware does not allow edits.
    ReadOnly,
    /// The firmware does not allow pauses.
    NoPause,
    /// The type refuses the value.
    BadValue,
    /// A pool of the world, or the inspector's table for tracing, is too small.
    Full,
    /// The world is offered without a schedule, or with one that does not build.
    NoSchedule,
    /// The world is offered without a callback.
    NoCallback,
    /// The world has changed during the save, or has commands that wait.
    Moving,
    /// The component is a key, which only the firmware can change.
    IsKey,
    /// The value has no such field now, as it is another variant or a shorter list.
    NoSuchField,
    /// The view does not list the component as insertable.
    NotInsertable,
    /// Another entity has that key.
    KeyTaken,
    /// The value has fields that serde skips, which setting another field would reset.
    HasSkipped,
}

message!([] Refusal, |refusal, f, say| say!(f, "{}", match refusal {
    Refusal::Unknown => "the device does not know this request",
    Refusal::Restarted => "the device has restarted",
    Refusal::NoSuchWorld => "the device offers no such world",
    Refusal::NoSuchEntity => "the entity does not exist",
    Refusal::Missing => "that is not there",
    Refusal::NotListed => "the firmware's catalog does not list that",
    Refusal::ReadOnly => "the device is read-only: its firmware does not call `allow_edits`",
    Refusal::NoPause => "the device cannot be paused: its firmware does not call `allow_pause`",
    Refusal::BadValue => "the type has refused the value",
    Refusal::Full => "the device has no room for that",
    Refusal::NoSchedule => "the firmware offers no schedule for this world, or one that does not build",
    Refusal::NoCallback => "the firmware takes no notices for this world",
    Refusal::Moving => "the world does not stand still, so it cannot be saved",
    Refusal::IsKey => "that is a key, which only the firmware can change",
    Refusal::NoSuchField => "the value has no such field now",
    Refusal::NotInsertable => "the firmware does not list that component in `with_insertable`",
    Refusal::HasSkipped => "that would reset the fields that serde skips: set the whole value, if that is meant",
    Refusal::KeyTaken => "another entity has that key",
}));

impl core::error::Error for Refusal {}

/// The state of the device's service.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Status {
    /// Its [`VERSION`]. It comes first in every version.
    pub version: u8,
    /// The longest frame that it takes.
    pub frame_bytes: u32,
    /// How many worlds it offers.
    pub worlds: u8,
    /// Whether it can be paused.
    pub allows_pause: bool,
    /// Whether it can be edited.
    pub allows_edits: bool,
    /// While it is paused, the steps that are left.
    pub steps: Option<u32>,
    /// The ticks that it has let run. It wraps.
    pub ticks: u32,
    /// Those and the ones that it has held. It wraps.
    pub due: u32,
    /// Whether a breakpoint waits.
    pub has_breakpoint: bool,
    /// Whether it has been paused by one.
    pub is_hit: bool,
}

/// The use, the peak and the limit of a pool.
pub type PoolInfo = [u32; 3];

/// A member with a capacity, or an inbox.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct QueueInfo<'q> {
    /// As the schema or the view lists it.
    pub name: &'q str,
    /// A peak above the limit is what has been wanted.
    pub usage: PoolInfo,
    /// Its timers, if it has any.
    pub timers: Option<PoolInfo>,
    /// For an inbox, the values that it has had no room for.
    pub refused: Option<u32>,
}

/// A world.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct WorldInfo<'w> {
    /// What the firmware calls it.
    pub name: &'w str,
    /// All its memory.
    pub bytes: u64,
    /// The size of a chunk.
    pub chunk_bytes: u32,
    /// Its slots.
    pub entities: PoolInfo,
    /// Its chunks.
    pub chunks: PoolInfo,
    /// Its archetypes.
    pub archetypes: PoolInfo,
    /// Its edges.
    pub edges: Option<PoolInfo>,
    /// Its shared values.
    pub shared_values: Option<PoolInfo>,
}

/// A member of a schema.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct MemberInfo<'m> {
    /// Its name in the catalog, or else in the schema, where names can repeat.
    pub name: &'m str,
    /// Queues of events, and what is built in, count as resources.
    pub kind: Kind,
    /// Whether the catalog lists it, so that its values can be read.
    pub is_listed: bool,
    /// Whether it is the queue of commands, the observers or the prefab marks, which have no value.
    pub is_built_in: bool,
}

/// An archetype: see [`ArchetypeUsage`](crate::world::ArchetypeUsage).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct ArchetypeInfo {
    /// Its entities.
    pub entities: u32,
    /// Its chunks, of which all but the last are full.
    pub chunks: u32,
    /// The entities that each has room for.
    pub rows_per_chunk: u32,
    /// The bytes of its chunks that hold no value.
    pub wasted_bytes: u32,
}

/// A part of the answer to [`Request::Entities`]. There may be no entity, and yet more to come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Entry {
    /// So many bytes follow: the members of the next entities.
    Components(u16),
    /// An entity.
    Entity(EntityInfo),
    /// Last, if any slot is left: the one to go on from.
    Next(u32),
}

/// An entity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct EntityInfo {
    /// Its handle.
    pub entity: Entity,
    /// Its own enabled bit.
    pub is_enabled: bool,
    /// Its prefab mark.
    pub is_prefab: bool,
}

/// A system.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct SystemInfo<'s> {
    /// Its name.
    pub name: &'s str,
    /// That of its phase.
    pub phase: &'s str,
    /// The ticks between its runs, or 0 for every run.
    pub period: u32,
    /// Its last and its worst run, if the schedule has a [clock](crate::Schedule::set_clock).
    pub timing: Option<(u32, u32)>,
    /// Whether it runs alone, as one does that takes the whole world or all cores.
    pub is_exclusive: bool,
    /// The runs in which it has failed.
    pub failures: u32,
}

/// A value in the text of an error. The host puts them together, so the device formats nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Argument<'s> {
    /// A name, or a part of a sentence.
    Text(&'s str),
    /// A count or a size.
    Number(u64),
    /// A handle.
    Entity(Entity),
}

message!([] Argument<'_>, |argument, f, say| match argument {
    Argument::Text(text) => say!(f, "{}", text),
    Argument::Number(number) => say!(f, "{}", number),
    Argument::Entity(entity) => say!(f, "{}", entity),
});
