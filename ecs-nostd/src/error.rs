//! What can go wrong at run time.

use core::fmt;

use crate::entity::Entity;

/// Why an operation was refused. The world is as it was before.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The entity was despawned, or never existed.
    NoSuchEntity(Entity),
    /// The entity lacks the component of this name.
    MissingComponent(&'static str),
    /// The world holds no resource of the type with this name.
    MissingResource(&'static str),
    /// The entity cannot be instantiated, because the component of this name is not `Clone`.
    NotClone(&'static str),
    /// This component or relation may have handles that a copy could not be given its own of. Derive
    /// [`MapEntities`](trait@crate::MapEntities) for the struct that holds them, or mark the field `#[entities(keep)]`.
    NotMappable(&'static str),
    /// This source has no edge of the relation to the target that was given.
    NotRelated(Entity),
    /// This handle is pending, and was used other than by a later command of its own buffer.
    NotSpawned(Entity),
    /// The edge would make this entity its own ancestor.
    Cycle(Entity),
    /// The chunk's handle is out of date, or the query selects nothing in that chunk.
    NoSuchChunk,
    /// The entity is alive, but the query does not select it.
    NoMatch(Entity),
    /// The entity was asked for twice at once.
    Repeated(Entity),
    /// The query should select one entity, and selects this many.
    NotSingle(usize),
    /// Another entity has the same value of the unique [key](crate::Key) of this name.
    DuplicateKey(&'static str),
    /// A buffer of the caller's is too short.
    BufferTooShort {
        /// The length that would do.
        needed: usize,
        /// Its length.
        len: usize,
    },
    /// A pool has too little room left.
    Full {
        /// What ran out.
        pool: Pool,
        /// How many there are.
        limit: u32,
        /// How many the operation would have had in use. One that stops at the first lack may need more.
        needed: u32,
    },
    /// Not even one entity with this set of components fits a chunk.
    RowTooLarge {
        /// The size of a chunk that would hold one.
        bytes: u32,
        /// The size of this world's chunks.
        limit: u32,
    },
    /// The storage has already handed out its world.
    StorageTaken,
    /// A [`Config`](crate::Config) breaks the rule given here.
    InvalidConfig(&'static str),
    /// A kernel has refused this argument. It needs the feature `kernels`.
    Kernel(&'static str),
    /// A schedule cannot be built, because of the system or group of this name. A
    /// [`ScheduleError`](crate::ScheduleError) or a [`RunError`](crate::RunError) says more.
    InvalidSchedule(&'static str),
    /// The region or the heap cannot provide the memory that the configuration takes.
    OutOfMemory {
        /// What it takes.
        bytes: usize,
    },
}

impl Error {
    #[inline]
    pub(crate) fn full(pool: Pool, limit: u32, needed: usize) -> Self {
        let needed = u32::try_from(needed).unwrap_or(u32::MAX);
        Self::Full {
            pool,
            limit,
            needed,
        }
    }

    #[inline(always)]
    pub(crate) const fn one_too_many(pool: Pool, limit: u32) -> Self {
        Self::Full {
            pool,
            limit,
            needed: limit + 1,
        }
    }

    #[inline(always)]
    pub(crate) fn unless_full(pool: Pool, limit: u32, needed: usize) -> Result<(), Self> {
        if needed <= limit as usize {
            Ok(())
        } else {
            Err(Self::full(pool, limit, needed))
        }
    }

    pub(crate) fn missing_resource<T>() -> Self {
        Self::MissingResource(core::any::type_name::<T>())
    }
}

/// Something of which there is a fixed number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Pool {
    /// Entity slots: [`Config::entities`](crate::Config::entities).
    Entities,
    /// Chunks: [`Config::chunks`](crate::Config::chunks).
    Chunks,
    /// Sets of components in use: [`Config::archetypes`](crate::Config::archetypes).
    Archetypes,
    /// Edges of relations: [`Config::edges`](crate::Config::edges).
    Edges,
    /// Values of shared components: [`Config::shared_values`](crate::Config::shared_values).
    SharedValues,
    /// Bytes of a [`CommandQueue`](crate::CommandQueue) or a [`CommandBuffer`](crate::CommandBuffer).
    Commands,
    /// [`Observers`](crate::Observers).
    Observers,
    /// Places in a queue of [`Signals`](crate::Signals). Only a snapshot can have too many for them.
    Signals,
    /// Timers of [`Signals`](crate::Signals).
    Timers,
    /// Places in an [`Inbox`](crate::Inbox).
    Inbox,
    /// Bytes of [`ScratchSpace`](crate::ScratchSpace).
    Scratch,
    /// Bytes of a [`ScheduleBuffer`](crate::ScheduleBuffer).
    Schedule,
    /// Entities with a [key](crate::Key).
    Keys,
    /// Places in a queue of [`Events`](crate::Events). No operation fails for lack of them.
    Events,
}

impl Pool {
    /// What it holds. For one that [`storage!`](crate::storage!) sizes, the name of that setting.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Entities => "entities",
            Self::Chunks => "chunks",
            Self::Archetypes => "archetypes",
            Self::Edges => "edges",
            Self::SharedValues => "shared_values",
            Self::Commands => "command bytes",
            Self::Observers => "observers",
            Self::Signals => "signals",
            Self::Timers => "timers",
            Self::Inbox => "places in the inbox",
            Self::Scratch => "scratch bytes",
            Self::Schedule => "schedule bytes",
            Self::Keys => "keys",
            Self::Events => "events",
        }
    }
}

/// An [`Error`], with the value that could not be stored. `?` turns it into the bare error.
///
/// ```
/// # use ecs_nostd::{Component, Error, Pool, schema, storage};
/// #[derive(Component)]
/// struct Pin(u8);
///
/// schema! { Board: Pin }
/// storage! { static STORE: Board, chunks = 1, entities = 1 }
///
/// let mut world = STORE.take()?;
/// world.spawn(Pin(4))?;
/// let rejected = world.spawn(Pin(5)).unwrap_err();
/// assert_eq!(rejected.error, Error::Full { pool: Pool::Entities, limit: 1, needed: 2 });
/// assert_eq!(rejected.value.0, 5);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Rejected<T> {
    /// Why it was refused.
    pub error: Error,
    /// What the operation was given, untouched.
    pub value: T,
}

impl<T> From<Rejected<T>> for Error {
    #[inline]
    fn from(rejected: Rejected<T>) -> Self {
        rejected.error
    }
}

#[cfg(feature = "kernels")]
impl From<ecs_kernels::Error> for Error {
    fn from(error: ecs_kernels::Error) -> Self {
        Self::Kernel(match error {
            ecs_kernels::Error::UnequalLengths { .. } => "slices of different lengths",
            ecs_kernels::Error::ShortMask { .. } => "a mask that is too short",
            ecs_kernels::Error::ShortOutput { .. } => "an output that is too short",
            _ => "its arguments",
        })
    }
}

/// A rule of the store that [`World::check`](crate::World::check) found broken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Corruption {
    /// What should hold, and does not.
    pub rule: &'static str,
}

impl Corruption {
    #[inline]
    pub(crate) fn unless(holds: bool, rule: &'static str) -> Result<(), Self> {
        holds.then_some(()).ok_or(Self { rule })
    }
}

/// Implements `Display` and `defmt::Format` from one text. `$write` stands for either's `write!`.
macro_rules! message {
    ([$($generics:tt)*] $type:ty, |$this:ident, $f:ident, $write:ident| $body:expr) => {
        impl<$($generics)*> core::fmt::Display for $type {
            fn fmt(&self, $f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                use core::write as $write;
                let $this = self;
                $body
            }
        }

        #[cfg(feature = "defmt")]
        impl<$($generics)*> defmt::Format for $type {
            fn format(&self, $f: defmt::Formatter<'_>) {
                use defmt::write as $write;
                let $this = self;
                $body
            }
        }
    };
}

pub(crate) use message;

/// The text of each error, for a macro like `write!`.
macro_rules! error_text {
    ($error:expr, $f:ident, $say:ident) => {
        match $error {
            Error::NoSuchEntity(entity) => $say!($f, "entity {} does not exist", entity),
            Error::MissingComponent(name) => $say!($f, "the entity has no `{}`", name),
            Error::MissingResource(name) => $say!($f, "the world has no `{}`", name),
            Error::NotClone(name) => $say!($f, "`{}` is not `Clone`, so it cannot be instantiated", name),
            Error::NotMappable(name) => $say!($f, "`{}` may have handles that cannot be remapped: derive `MapEntities` for what holds them, or mark the field `#[entities]` or `#[entities(keep)]`", name),
            Error::NotRelated(entity) => $say!($f, "entity {} has no such edge", entity),
            Error::NotSpawned(entity) => $say!($f, "entity {} is not spawned yet, or by another buffer", entity),
            Error::Cycle(entity) => $say!($f, "entity {} would be its own ancestor", entity),
            Error::NoSuchChunk => $say!($f, "the chunk is gone, or does not match"),
            Error::NoMatch(entity) => $say!($f, "entity {} does not match the query", entity),
            Error::Repeated(entity) => $say!($f, "entity {} is asked for twice", entity),
            Error::NotSingle(count) => $say!($f, "the query has {} entities, not one", count),
            Error::BufferTooShort { needed, len } =>
                $say!($f, "the buffer has {} places, and needs {}", len, needed),
            Error::DuplicateKey(name) => $say!($f, "another entity has the same `{}`", name),
            Error::Full { pool, limit, needed } => $say!($f, "out of {}: it needs {}, and the limit is {}", pool, needed, limit),
            Error::RowTooLarge { bytes, limit } => $say!(
                $f,
                "one entity with these components needs a chunk of {} bytes: the limit is {}",
                bytes,
                limit
            ),
            Error::StorageTaken => $say!($f, "the storage has already handed out its world"),
            Error::InvalidConfig(rule) => $say!($f, "invalid configuration: {}", rule),
            Error::InvalidSchedule(name) => $say!($f, "the name, group or order of `{}` is wrong: a `RunError` says how", name),
            Error::Kernel(what) => $say!($f, "a kernel has refused {}", what),
            Error::OutOfMemory { bytes } => $say!($f, "out of memory: the world takes {} bytes", bytes),
        }
    };
}

#[cfg(feature = "inspect")]
pub(crate) use error_text;

message!([] Error, |error, f, say| error_text!(*error, f, say));
message!([] Pool, |pool, f, say| say!(f, "{}", pool.name()));
message!([T] Rejected<T>, |rejected, f, say| say!(f, "{}", rejected.error));
message!([] Corruption, |broken, f, say| say!(f, "the store is corrupt: {}", broken.rule));

/// Leaves out the value, so that `unwrap` works for any component.
impl<T> fmt::Debug for Rejected<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Rejected");
        fields.field("error", &self.error).finish_non_exhaustive()
    }
}

/// The handle in an error only tells of the past, so a copy of a component keeps it.
impl core::panic::UnwindSafe for Error {}

impl core::error::Error for Error {}
impl<T> core::error::Error for Rejected<T> {}
impl core::error::Error for Corruption {}

/// Fails the build with the concatenation of `parts`. Call it only in constants.
#[track_caller]
pub(crate) const fn fail_build(parts: &[&str]) -> ! {
    let mut text = [0; 1024];
    let (mut len, mut part) = (0, 0);
    while part < parts.len() && len + parts[part].len() <= text.len() {
        let bytes = parts[part].as_bytes();
        let rest = text.split_at_mut(len).1;
        rest.split_at_mut(bytes.len()).0.copy_from_slice(bytes);
        len += bytes.len();
        part += 1;
    }
    match core::str::from_utf8(text.split_at(len).0) {
        Ok(message) => panic!("{}", message),
        Err(_) => unreachable!(),
    }
}
