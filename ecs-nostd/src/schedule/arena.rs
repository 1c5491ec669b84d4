//! The memory of a schedule. It belongs to the unsafe core.
//!
//! ```text
//! nodes -> | free | <- systems and notes
//! ```
//!
//! A node finds its system and its notes by their offsets. So that those are never used with another
//! arena, nodes are lent to a closure, with a lifetime `'a` that is the closure's alone and marks them and
//! their [`Contents`].

use core::any::Any;
use core::cell::UnsafeCell;
use core::marker::PhantomData;
use core::mem::MaybeUninit;
use core::num::NonZeroU32;
use core::ptr::NonNull;
use core::slice;

use super::node::{Node, Note};
use crate::command::Recording;
use crate::dispatch::Dispatch;
use crate::error::{Error, Pool};
use crate::schema::Schema;
use crate::system::{Footprint, Outcome, System, Turn, When};
use crate::target::{ChipByte, POINTER_SCALE, keep_rolled};
use crate::version::Version;
use crate::world::World;

/// Everything in an arena is aligned to at most this.
const ALIGN: usize = 8;
const MAX_BYTES: usize = 1 << 20;

/// The room that something takes in an arena, in the bytes of a 32-bit chip.
#[derive(Clone, Copy)]
pub(super) struct Room {
    bytes: usize,
    align: usize,
}

impl Room {
    pub const NOTHING: Self = Self::of::<()>();
    pub const NOTE: Self = Self {
        bytes: 16,
        align: 4,
    };

    pub const fn of<T>() -> Self {
        Self {
            bytes: size_of::<T>(),
            align: align_of::<T>(),
        }
    }

    const fn holds<T>(self) -> bool {
        size_of::<T>() <= self.bytes * POINTER_SCALE
            && align_of::<T>() <= self.align * POINTER_SCALE
    }
}

type RunSystem<S, E> =
    unsafe fn(NonNull<u8>, NonNull<World<S>>, &Call<'_>, &mut MaybeUninit<E>) -> bool;
type Offer<S> = unsafe fn(NonNull<u8>, &World<S>, &str);
type HasNews<S> = unsafe fn(NonNull<u8>, &World<S>) -> bool;
/// Takes the parameters as they are, and says nothing of `Send` or `Sync`.
type Invariant<S, E> = fn(S, E) -> (S, E);
/// Marks a value as one arena's, and keeps it on the thread that has that.
type Brand<'a> = PhantomData<*mut &'a ()>;

/// What a system of a schedule is given. It is made once for many, and each takes only the parts that it uses.
pub(super) struct Call<'d> {
    pub version: Version,
    pub when: When,
    /// The part of the world's queue of commands to record in, or `None` for all of it.
    pub share: Option<NonNull<Recording>>,
    pub dispatch: NonNull<dyn Dispatch + 'd>,
}

/// The functions of one type of system. Each takes the address of one.
struct Calls<S: Schema, E> {
    run: RunSystem<S, E>,
    /// Only a system with a cursor has these.
    reader: Option<(Offer<S>, HasNews<S>)>,
    has_caught_up: unsafe fn(NonNull<u8>, Version) -> Option<bool>,
    drop: unsafe fn(NonNull<u8>),
    footprint: Footprint,
    /// The members that it writes, and all that it uses.
    #[cfg(feature = "inspect")]
    touches: [crate::schema::ComponentSet; 2],
}

impl<S: Schema, E: From<Error> + 'static> Calls<S, E> {
    const fn of<T: System<S, Output: Outcome<E>>>(is_local: bool) -> Self {
        assert!(
            align_of::<T>() <= ALIGN,
            "a system's state can be aligned to at most 8 bytes"
        );
        // SAFETY: each is given a `T`, under the contract of the method that it calls.
        unsafe {
            Self {
                run: |system, world, call, place| {
                    let turn = Turn {
                        version: call.version,
                        when: &call.when,
                        recording: call.share.or(world.as_ref().recording()),
                        dispatch: &mut *call.dispatch.as_ptr(),
                        only: None,
                    };
                    let system = system.cast::<T>().as_mut();
                    let since = system.last_run();
                    let error = match system.call(world, turn).map(Outcome::into_result) {
                        Ok(Ok(())) => return false,
                        Ok(Err(own)) => {
                            since.inspect(|&since| system.rewind(since));
                            own
                        }
                        Err(error) => error.into(),
                    };
                    place.write(error);
                    true
                },
                reader: match T::ACCESS.has_cursor {
                    true => Some((
                        |system, world, name| system.cast::<T>().as_mut().offer(world, name),
                        |system, world| system.cast::<T>().as_ref().has_news(world),
                    )),
                    false => None,
                },
                has_caught_up: |system, version| system.cast::<T>().as_ref().has_caught_up(version),
                drop: |system| system.cast::<T>().drop_in_place(),
                footprint: T::ACCESS.footprint::<S>(is_local),
                #[cfg(feature = "inspect")]
                touches: T::ACCESS.touches::<S>(),
            }
        }
    }
}

/// A system in the arena `'a`.
pub(super) struct Stored<'a, S: Schema, E: 'static> {
    calls: &'static Calls<S, E>,
    at: u32,
    arena: Brand<'a>,
}

/// The first note of a node, or the next.
#[derive(Default)]
pub(super) struct NoteLink<'a>(Option<NonZeroU32>, Brand<'a>);

struct Linked<S: Schema> {
    note: Note<S>,
    next: Option<NonZeroU32>,
}

/// Copies an error for its system to keep, if it can.
pub(super) struct ErrorCopier<E>(fn(&E) -> Option<E>);

crate::raw::handle!([E] ErrorCopier<E>);

impl<E: 'static> ErrorCopier<E> {
    /// It copies an [`Error`], and nothing else.
    pub const PLAIN: Self = Self(|error| {
        let mut copy = (error as &dyn Any).downcast_ref::<Error>().copied();
        (&mut copy as &mut dyn Any)
            .downcast_mut::<Option<E>>()?
            .take()
    });

    pub fn cloning() -> Self
    where
        E: Clone + Send,
    {
        Self(|error| Some(error.clone()))
    }

    #[inline]
    pub fn copy(self, error: &E) -> KeptError<E> {
        KeptError((self.0)(error))
    }
}

/// An error that is `Send`, whether or not every `E` is.
pub(super) struct KeptError<E>(Option<E>);

impl<E> KeptError<E> {
    pub const NONE: Self = Self(None);

    pub fn get(&self) -> Option<&E> {
        self.0.as_ref()
    }
}

/// Where the offsets of the systems and notes in the arena `'a` count from, while that is borrowed.
pub(super) struct Contents<'a, S, E> {
    start: NonNull<ChipByte>,
    arena: PhantomData<(Brand<'a>, Invariant<S, E>)>,
}

crate::raw::handle!(['a, S, E] Contents<'a, S, E>);

impl<'a, S: Schema, E> Contents<'a, S, E> {
    #[inline]
    fn at(self, offset: u32) -> NonNull<u8> {
        // SAFETY: each offset that this file has is of something in the arena.
        unsafe { self.start.add(offset as usize).cast() }
    }

    /// The offset of each note of a node, and a copy of the note.
    #[inline]
    fn links(self, node: &Node<'a, S, E>) -> impl Iterator<Item = (u32, Note<S>)> + use<'a, S, E> {
        let mut link = node.notes.0;
        core::iter::from_fn(move || {
            let at = link?.get();
            // SAFETY: a link is the offset of a note, and no reference to one is kept.
            let linked = unsafe { self.at(at).cast::<Linked<S>>().as_ref() };
            link = linked.next;
            Some((at, linked.note))
        })
    }

    /// The notes of a node, oldest first.
    #[inline]
    pub fn notes(self, node: &Node<'a, S, E>) -> impl Iterator<Item = Note<S>> + use<'a, S, E> {
        self.links(node).map(|(_, note)| note)
    }

    /// Sets each `Since` among the notes of a node.
    pub fn set_since(self, node: &Node<'a, S, E>, version: Version) {
        for (at, _) in self
            .links(node)
            .filter(|(_, note)| matches!(note, Note::Since(_)))
        {
            // SAFETY: the arena's bytes are a cell on this thread, and notes are lent only as copies.
            unsafe { self.at(at).cast::<Linked<S>>().as_mut() }.note =
                Note::Since(version.to_words());
        }
    }
}

impl<'a, S: Schema, E> Stored<'a, S, E> {
    #[inline]
    pub fn footprint(&self) -> &'static Footprint {
        &self.calls.footprint
    }

    #[cfg(feature = "inspect")]
    pub fn touches(&self) -> &'static [crate::schema::ComponentSet; 2] {
        &self.calls.touches
    }

    /// Returns whether the system has failed, and only then has written its `error`.
    ///
    /// # Safety
    ///
    /// The caller has what [`System::call`] asks for this system, with the parts of `call` for its turn.
    #[inline]
    pub unsafe fn run(
        &mut self,
        contents: Contents<'a, S, E>,
        world: NonNull<World<S>>,
        call: &Call<'_>,
        error: &mut MaybeUninit<E>,
    ) -> bool {
        // SAFETY: the function is the system's own, and `&mut self` has the system alone.
        unsafe { (self.calls.run)(contents.at(self.at), world, call, error) }
    }

    #[inline]
    pub fn has_reader(&self) -> bool {
        self.calls.reader.is_some()
    }

    #[inline]
    pub fn offer(&mut self, contents: Contents<'a, S, E>, world: &World<S>, name: &str) {
        if let Some((offer, _)) = self.calls.reader {
            // SAFETY: the function is the system's own, and `&mut self` has the system alone.
            unsafe { offer(contents.at(self.at), world, name) }
        }
    }

    #[inline]
    pub fn has_news(&self, contents: Contents<'a, S, E>, world: &World<S>) -> bool {
        // SAFETY: the function is the system's own, and `&self` excludes writers of the system.
        self.calls
            .reader
            .is_some_and(|(_, has_news)| unsafe { has_news(contents.at(self.at), world) })
    }

    /// See [`System::has_caught_up`].
    pub fn has_caught_up(&self, contents: Contents<'a, S, E>, version: Version) -> Option<bool> {
        // SAFETY: the function is the system's own, and `&self` excludes writers of the system.
        unsafe { (self.calls.has_caught_up)(contents.at(self.at), version) }
    }
}

/// An arena in the bytes `M`. All that it holds is `Send`, and may not be `Sync`.
#[repr(C)]
pub(super) struct Arena<S: Schema, E: 'static, M: ?Sized = [ChipByte]> {
    nodes: usize,
    /// The bytes from here on are in use.
    back: usize,
    contents: PhantomData<Invariant<S, E>>,
    aligned: [Aligned; 0],
    /// A system may hold a cell, and is looked at through `&self`.
    bytes: UnsafeCell<M>,
}

#[repr(align(8))]
struct Aligned;

impl<S: Schema, E, const BYTES: usize> Arena<S, E, [ChipByte; BYTES]> {
    pub const fn new() -> Self {
        const {
            assert!(BYTES <= MAX_BYTES, "a schedule has at most 1 MiB");
            assert!(
                align_of::<Node<'_, S, E>>() <= ALIGN && align_of::<Aligned>() == ALIGN,
                "a schedule's error can be aligned to at most 8 bytes"
            );
        }
        Self {
            nodes: 0,
            back: BYTES,
            contents: PhantomData,
            aligned: [],
            bytes: UnsafeCell::new([MaybeUninit::uninit(); BYTES]),
        }
    }
}

impl<S: Schema, E, M: ?Sized> Arena<S, E, M> {
    /// The nodes, without the means to reach their systems and notes.
    #[inline]
    pub fn nodes(&self) -> &[Node<'static, S, E>] {
        // SAFETY: the bytes are aligned, and start with that many nodes.
        unsafe { slice::from_raw_parts(self.bytes.get().cast(), self.nodes) }
    }

    #[inline]
    pub fn read<R>(
        &self,
        read: impl for<'a> FnOnce(&[Node<'a, S, E>], Contents<'a, S, E>) -> R,
    ) -> R {
        read(
            self.nodes(),
            Contents {
                start: NonNull::from_ref(&self.bytes).cast(),
                arena: PhantomData,
            },
        )
    }

    #[inline]
    fn parts_mut(&mut self) -> (&mut [Node<'static, S, E>], Contents<'static, S, E>) {
        let (start, arena) = (
            NonNull::from_mut(&mut self.bytes).cast::<ChipByte>(),
            PhantomData,
        );
        // SAFETY: the bytes are aligned, and start with that many nodes.
        (
            unsafe { slice::from_raw_parts_mut(start.cast().as_ptr(), self.nodes) },
            Contents { start, arena },
        )
    }

    #[inline]
    pub fn edit<R>(
        &mut self,
        edit: impl for<'a> FnOnce(&mut [Node<'a, S, E>], Contents<'a, S, E>) -> R,
    ) -> R {
        let (nodes, contents) = self.parts_mut();
        edit(nodes, contents)
    }

    /// Drops the last node with its system, if there are more than `len`. Its bytes stay in use.
    fn pop(&mut self, len: usize) -> Option<()> {
        let last = self.nodes.checked_sub(1).filter(|&last| last >= len)?;
        let node = self.parts_mut().0.get_mut(last)?;
        let (system, _error) = (node.system.take(), node.last_error.0.take());
        self.nodes = last;
        if let Some(system) = system {
            // SAFETY: the function is the system's own, and no node has the system any more.
            unsafe { (system.calls.drop)(self.parts_mut().1.at(system.at)) };
        }
        Some(())
    }
}

impl<S: Schema, E> Arena<S, E> {
    /// The bytes of a node. An error that is aligned like a pointer is taken to consist of those.
    const NODE_BYTES: usize = {
        let error = Room::of::<Option<E>>();
        let scale = if error.align == align_of::<usize>() {
            POINTER_SCALE
        } else {
            1
        };
        let align = if error.align / scale > 4 {
            error.align / scale
        } else {
            4
        };
        let bytes = (60 + error.bytes / scale).next_multiple_of(align);
        assert!(Room { bytes, align }.holds::<Node<'_, S, E>>());
        bytes
    };

    pub fn capacity(&self) -> usize {
        self.bytes.get().len()
    }

    pub fn used_bytes(&self) -> usize {
        self.nodes * Self::NODE_BYTES + self.capacity() - self.back
    }

    /// The error, unless there is this `room` at the back, and room for `nodes` more nodes.
    #[inline]
    pub fn require(&self, room: Room, nodes: usize) -> Result<(), Error> {
        let padding = self.back.wrapping_sub(room.bytes) & (room.align - 1);
        let needed = self.used_bytes() + room.bytes + padding + nodes * Self::NODE_BYTES;
        Error::unless_full(Pool::Schedule, self.capacity() as u32, needed)
    }

    /// Puts a value at the back, if there is its `room` and that for `nodes` more nodes, and returns its offset.
    /// It is a note, or a system whose alignment [`Calls::of`] has checked.
    fn put<T>(&mut self, room: Room, nodes: usize, value: T) -> Option<u32> {
        self.require(room, nodes)
            .ok()
            .filter(|()| room.holds::<T>())?;
        self.back = (self.back - room.bytes) & !(room.align - 1);
        // SAFETY: those bytes are free, and aligned for a `T`.
        unsafe {
            self.bytes
                .get()
                .cast::<ChipByte>()
                .add(self.back)
                .cast::<T>()
                .write(value)
        };
        Some(self.back as u32)
    }

    /// Adds a node without a system, if it fits.
    pub fn push(&mut self, name: &'static str) -> Option<()> {
        self.push_node(name).map(drop)
    }

    fn push_node(&mut self, name: &'static str) -> Option<&mut Node<'static, S, E>> {
        self.require(Room::NOTHING, 1).ok()?;
        let node = Node::new(name, self.nodes as u16);
        // SAFETY: there is room for one more.
        unsafe {
            self.bytes
                .get()
                .cast::<Node<'_, S, E>>()
                .add(self.nodes)
                .write(node)
        };
        self.nodes += 1;
        self.parts_mut().0.last_mut()
    }

    /// Adds a node with a system that may run on any core, if both fit.
    pub fn push_system<T>(&mut self, name: &'static str, system: T) -> Option<()>
    where
        T: System<S, Output: Outcome<E>, Borrows: Send> + Send + 'static,
        E: From<Error>,
    {
        self.push_with(name, system, const { &Calls::of::<T>(false) })
    }

    /// Adds a node with a system that runs only on the thread that has the world, if both fit.
    pub fn push_local_system<T>(&mut self, name: &'static str, system: T) -> Option<()>
    where
        T: System<S, Output: Outcome<E>> + Send + 'static,
        E: From<Error>,
    {
        self.push_with(name, system, const { &Calls::of::<T>(true) })
    }

    fn push_with<T>(
        &mut self,
        name: &'static str,
        system: T,
        calls: &'static Calls<S, E>,
    ) -> Option<()> {
        let at = self.put(Room::of::<T>(), 1, system)?;
        self.push_node(name)?.system = Some(Stored {
            calls,
            at,
            arena: PhantomData,
        });
        Some(())
    }

    /// Adds a note to the last node, if it fits.
    pub fn push_note(&mut self, note: Note<S>) -> Option<()> {
        const { assert!(Room::NOTE.holds::<Linked<S>>()) };
        let new = NonZeroU32::new(self.put(Room::NOTE, 0, Linked { note, next: None })?);
        let (nodes, contents) = self.parts_mut();
        let mut link = &mut nodes.last_mut()?.notes.0;
        while let Some(next) = *link {
            // SAFETY: a link is the offset of a note, and `&mut self` has them alone.
            link = &mut unsafe { contents.at(next.get()).cast::<Linked<S>>().as_mut() }.next;
        }
        *link = new;
        Some(())
    }

    /// Drops all nodes but the first `len`, and frees the bytes beyond all that those use.
    pub fn truncate(&mut self, len: usize) {
        while self.pop(len).is_some() {}
        let mut least = self.capacity() as u32;
        let (nodes, contents) = self.parts_mut();
        for node in &*nodes {
            keep_rolled();
            let system = node.system.as_ref().map(|system| system.at);
            least = contents
                .links(node)
                .map(|(at, _)| at)
                .chain(system)
                .fold(least, u32::min);
        }
        self.back = least as usize;
    }
}

impl<S: Schema, E, M: ?Sized> Drop for Arena<S, E, M> {
    fn drop(&mut self) {
        while self.pop(0).is_some() {}
    }
}
