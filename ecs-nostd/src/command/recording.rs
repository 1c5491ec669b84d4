//! The bytes of a command buffer.
//!
//! ```text
//! entities spawned so far | played | records to play | free
//! record: function | [id of its spawn] | closure and value
//! ```
//!
//! Nothing is aligned, so records can be moved as bytes. A *pending* handle stands for an entity
//! that is yet to be spawned: its index is that spawn's id, and its generation the recording's tag. Ids
//! rise along the recording, so the spawns that have been played form a sorted table, which takes the
//! place of their own records.

use core::ptr::NonNull;
use core::sync::atomic::{AtomicU32, Ordering};

use super::Failures;
use crate::entity::Entity;
use crate::error::{Error, Pool, Rejected};
use crate::raw::{Bundle, BundleAccess};
use crate::schema::Schema;
use crate::target::{ChipByte, read_unaligned};
use crate::world::World;

/// Below this, no pending handle is [`Entity::PLACEHOLDER`].
const ID_LIMIT: u32 = Entity::PENDING - 1;
pub(super) const MAX_BYTES: usize = 1 << 30;

#[derive(Clone, Copy)]
#[repr(C, packed)]
struct Spawned {
    id: u32,
    entity: Entity,
}

/// Takes the next record off a recording, and applies it to the world, or without one drops it.
type Play = unsafe fn(NonNull<Recording>, Option<NonNull<()>>) -> Result<(), Error>;

const PLAY_BYTES: usize = 4;
const _: () = assert!(size_of::<Play>() <= PLAY_BYTES * size_of::<ChipByte>());

/// Records for worlds of one schema, in memory that it does not own.
#[repr(C)]
pub(crate) struct Recording {
    bytes: NonNull<ChipByte>,
    capacity: usize,
    len: usize,
    /// The records that it has had no room for. One instruction loads it with `len`.
    refused: u32,
    played: usize,
    spawned: usize,
    /// Its ids start at the first, and stay below the end.
    first_id: u32,
    next_id: u32,
    id_end: u32,
    /// The address of the world that is flushing it, or 0.
    pub(super) flusher: usize,
    /// Odd, and no other recording's; or 0 until one is needed.
    tag: u32,
    /// The bytes of the records that it has had no room for.
    refused_bytes: u32,
    /// The most bytes that it has wanted, up to its last playback.
    peak: u32,
    /// The capacity of the whole buffer, of which this may be a part.
    limit: u32,
}

// SAFETY: its bytes are its own to use, and all that it records is `Send`.
unsafe impl Send for Recording {}

/// A tag that the next 2³¹ do not repeat.
fn new_tag() -> u32 {
    static NEXT: AtomicU32 = AtomicU32::new(1);
    #[cfg(target_has_atomic = "32")]
    return NEXT.fetch_add(2, Ordering::Relaxed);
    #[cfg(not(target_has_atomic = "32"))]
    critical_section::with(|_| {
        let tag = NEXT.load(Ordering::Relaxed);
        NEXT.store(tag.wrapping_add(2), Ordering::Relaxed);
        tag
    })
}

/// About `total * part / whole`, and at most `total`, without a division of 64 bits.
fn share(total: usize, part: usize, whole: usize) -> usize {
    let shift = whole.checked_ilog2().unwrap_or(0).saturating_sub(15);
    let (part, whole) = (part.min(whole) >> shift, (whole >> shift).max(1));
    total / whole * part + total % whole * part / whole
}

/// The bytes of a record with the payload `P`.
const fn record_bytes<P>(spawns: bool) -> usize {
    let bytes = PLAY_BYTES + size_of::<P>();
    match bytes + size_of::<u32>() {
        _ if !spawns => bytes,
        bytes if bytes < size_of::<Spawned>() => size_of::<Spawned>(),
        bytes => bytes,
    }
}

impl Recording {
    /// One without room.
    pub(crate) const EMPTY: Self = Self {
        bytes: NonNull::dangling(),
        capacity: 0,
        len: 0,
        played: 0,
        spawned: 0,
        first_id: 0,
        next_id: 0,
        id_end: ID_LIMIT,
        flusher: 0,
        tag: 0,
        refused: 0,
        refused_bytes: 0,
        peak: 0,
        limit: 0,
    };

    /// Says where its bytes are now.
    ///
    /// # Safety
    ///
    /// They hold what it has written, are at most [`MAX_BYTES`], and are its own while it is used.
    #[inline(always)]
    pub(super) unsafe fn place(&mut self, bytes: NonNull<ChipByte>, capacity: usize) {
        (self.bytes, self.capacity, self.limit) = (bytes, capacity, capacity as u32);
    }

    /// The bytes in use.
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    /// Whether playback has something to do or to report.
    #[inline]
    pub(crate) fn has_work(&self) -> bool {
        self.len | self.refused as usize != 0
    }

    /// The bytes in use, with those that have been refused.
    #[inline]
    fn wanted(&self) -> u32 {
        self.refused_bytes.saturating_add(self.len as u32)
    }

    #[inline]
    pub(super) fn peak(&self) -> u32 {
        self.peak.max(self.wanted())
    }

    /// A part of a buffer can be full before the whole is.
    fn full(&self) -> Error {
        Error::Full {
            pool: Pool::Commands,
            limit: self.limit,
            needed: self.wanted().max(self.limit + 1),
        }
    }

    fn tag(&mut self) -> u32 {
        if self.tag == 0 {
            self.tag = new_tag();
        }
        self.tag
    }

    /// Takes room for a record, writes all but its payload, and returns the place of that.
    fn reserve(
        &mut self,
        play: Play,
        bytes: usize,
        spawns: bool,
    ) -> Result<(NonNull<ChipByte>, Entity), Error> {
        if bytes > self.capacity - self.len || spawns && self.next_id >= self.id_end {
            self.refused = self.refused.saturating_add(1);
            self.refused_bytes = self
                .refused_bytes
                .saturating_add(u32::try_from(bytes).unwrap_or(u32::MAX));
            return Err(self.full());
        }
        // SAFETY: the record fits.
        unsafe {
            let record = self.bytes.add(self.len);
            self.len += bytes;
            record.cast().write_unaligned(play);
            let payload = record.add(PLAY_BYTES);
            if !spawns {
                return Ok((payload, Entity::PLACEHOLDER));
            }
            payload.cast().write_unaligned(self.next_id);
            self.next_id += 1;
            Ok((
                payload.add(size_of::<u32>()),
                Entity::new(Entity::PENDING | (self.next_id - 1), self.tag()),
            ))
        }
    }

    /// Appends a command. If it `SPAWNS`, `apply` returns the new entity, and this a handle for it.
    ///
    /// # Safety
    ///
    /// The recording is for worlds of `S`. Once `apply` has lent the world mutably to the user's code,
    /// which could drop it, it does not use its resolver. One that spawns never lends it so.
    #[inline]
    pub(super) unsafe fn record<S, V, A, const SPAWNS: bool>(
        &mut self,
        value: V,
        apply: A,
    ) -> Result<Entity, Rejected<V>>
    where
        S: Schema,
        V: Send + 'static,
        A: FnOnce(&mut World<S>, Resolver, V) -> Result<Entity, Error> + Send + 'static,
    {
        match self.reserve(
            play::<S, V, A, SPAWNS>,
            record_bytes::<(V, A)>(SPAWNS),
            SPAWNS,
        ) {
            Ok((payload, entity)) => {
                // SAFETY: that room was reserved for it.
                unsafe { payload.cast().write_unaligned((value, apply)) };
                Ok(entity)
            }
            Err(error) => Err(Rejected { error, value }),
        }
    }

    /// Plays the next record, if there is one. If not, it empties the recording, and reports the records
    /// that it has refused.
    ///
    /// # Safety
    ///
    /// Nothing borrows the recording. `world` is a `World` of its schema that nothing else uses, and
    /// the recording lives as long as that holds the store that it has now.
    pub(super) unsafe fn step(
        recording: NonNull<Self>,
        world: Option<NonNull<()>>,
        failures: &mut Option<Failures>,
    ) -> bool {
        // SAFETY: nothing borrows the recording, and a record starts where the last has ended.
        unsafe {
            let this = &mut *recording.as_ptr();
            if this.played == this.len {
                this.peak = this.peak();
                if this.refused != 0 {
                    Failures::add(failures, this.refused, this.full());
                    (this.refused, this.refused_bytes) = (0, 0);
                }
                if core::mem::take(&mut this.next_id) != 0 {
                    this.tag = 0;
                }
                (this.len, this.played, this.spawned) = (0, 0, 0);

                return false;
            }
            let play = this.bytes.add(this.played).cast::<Play>().read_unaligned();
            if let Err(error) = play(recording, world) {
                Failures::add(failures, 1, error);
            }
        }
        true
    }

    /// Drops every record.
    pub(super) fn clear(&mut self) {
        let recording = NonNull::from_mut(self);
        // SAFETY: the borrow has become that pointer, and there is no world.
        while unsafe { Self::step(recording, None, &mut None) } {}
    }

    /// Where its bytes and its ids end.
    pub(super) fn room(&self) -> (usize, u32) {
        (self.capacity, self.id_end)
    }

    /// Takes back the room of parts that a panic has lost.
    ///
    /// # Safety
    ///
    /// It has had that room, and no part that was split off since then is used again.
    pub(super) unsafe fn restore(&mut self, room: (usize, u32)) {
        (self.capacity, self.id_end) = room;
    }

    /// Gives up the free bytes past the share `keep / of` of them, as a recording of its own. A join skips
    /// ids, so this one keeps those for `joins` times the spawns that it has room for.
    ///
    /// # Safety
    ///
    /// That recording is not played, and is used only while the bytes stay where they are.
    pub(super) unsafe fn split(&mut self, keep: usize, of: usize, joins: usize) -> Self {
        let kept = share(self.capacity - self.len, keep, of);
        let (spawns, ids) = (
            kept / size_of::<Spawned>(),
            (self.id_end - self.next_id) as usize,
        );
        let kept_ids = spawns
            .saturating_mul(joins)
            .min(share(ids, keep, of))
            .max(spawns);
        let first_id = self.next_id + kept_ids.min(ids) as u32;
        let capacity = core::mem::replace(&mut self.capacity, self.len + kept);
        Self {
            // SAFETY: that is within the bytes.
            bytes: unsafe { self.bytes.add(self.capacity) },
            capacity: capacity - self.capacity,
            first_id,
            next_id: first_id,
            id_end: core::mem::replace(&mut self.id_end, first_id),
            tag: self.tag(),
            limit: self.limit,
            ..Self::EMPTY
        }
    }

    /// Appends the records of the recording that was last split off, and takes its bytes back. Those of
    /// any other leak.
    pub(super) fn join(&mut self, rest: Self) {
        if rest.tag != self.tag
            || rest.bytes.as_ptr() != self.bytes.as_ptr().wrapping_add(self.capacity)
        {
            return;
        }
        // SAFETY: its bytes follow these, in the same buffer. A loop, since `memmove` would take 1 KB of flash.
        unsafe {
            for index in 0..rest.len {
                let byte = rest.bytes.add(index).read();
                crate::target::keep_rolled();
                self.bytes.add(self.len + index).write(byte);
            }
        }
        self.len += rest.len;
        self.capacity += rest.capacity;
        self.id_end = rest.id_end;
        self.refused = self.refused.saturating_add(rest.refused);
        self.refused_bytes = self.refused_bytes.saturating_add(rest.refused_bytes);
        if rest.next_id != rest.first_id {
            self.next_id = rest.next_id;
        }
    }
}

/// The [`Play`] of what [`Recording::record`] has written.
///
/// # Safety
///
/// It is called by [`Recording::step`], and the next record was written with these same parameters.
unsafe fn play<S, V, A, const SPAWNS: bool>(
    recording: NonNull<Recording>,
    world: Option<NonNull<()>>,
) -> Result<(), Error>
where
    S: Schema,
    A: FnOnce(&mut World<S>, Resolver, V) -> Result<Entity, Error>,
{
    // SAFETY: the record has this function's types. It leaves the recording before any other code runs.
    unsafe {
        let this = &mut *recording.as_ptr();
        let id_at = this.bytes.add(this.played + PLAY_BYTES);
        let id = SPAWNS.then(|| id_at.cast::<u32>().read_unaligned());
        let (value, apply) = read_unaligned(
            id_at
                .add(usize::from(SPAWNS) * size_of::<u32>())
                .cast::<(V, A)>(),
        );
        this.played += record_bytes::<(V, A)>(SPAWNS);
        let Some(world) = world else {
            return Ok(());
        };
        let entity = apply(world.cast().as_mut(), Resolver(recording), value)?;
        if let Some(id) = id {
            // The recording still lives, and each spawn that has been played has left room for this.
            let this = &mut *recording.as_ptr();
            this.bytes
                .cast::<Spawned>()
                .add(this.spawned)
                .write(Spawned { id, entity });
            this.spawned += 1;
        }
    }
    Ok(())
}

/// Turns the pending handles of the recording that is being played into real ones.
#[derive(Clone, Copy)]
pub(super) struct Resolver(NonNull<Recording>);

impl Resolver {
    pub fn entity(self, entity: Entity) -> Result<Entity, Error> {
        if !entity.is_pending() {
            return Ok(entity);
        }
        // SAFETY: by the contract of `record` the recording lives, and that many entries are written.
        let (tag, table) = unsafe {
            let recording = self.0.as_ref();
            (
                recording.tag,
                NonNull::slice_from_raw_parts(recording.bytes.cast::<Spawned>(), recording.spawned)
                    .as_ref(),
            )
        };
        let index =
            table.binary_search_by_key(&(entity.index() - Entity::PENDING), |spawned| spawned.id);
        let found = index
            .ok()
            .and_then(|index| table.get(index))
            .filter(|_| entity.generation() == tag);
        found
            .map(|spawned| spawned.entity)
            .ok_or(Error::NotSpawned(entity))
    }

    /// Resolves the handles in a bundle's values.
    #[inline]
    pub fn bundle<S: Schema, B: Bundle<S>>(self, bundle: &mut B) -> Result<(), Error> {
        self.all(|map| B::Access::remap(bundle, map))
    }

    /// Resolves the handles in an edge's data.
    #[inline]
    pub fn relation<R: crate::schema::Relation>(self, mut data: R) -> Result<R, Error> {
        self.all(|map| R::map_handles(&mut data, map))?;
        Ok(data)
    }

    #[inline(always)]
    fn all(self, visit: impl FnOnce(&mut dyn FnMut(Entity) -> Entity)) -> Result<(), Error> {
        let mut outcome = Ok(());
        visit(&mut |entity| {
            let resolved = self.entity(entity);
            outcome = outcome.and(resolved.map(drop));
            resolved.unwrap_or(entity)
        });
        outcome
    }
}
