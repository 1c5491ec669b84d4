//! Where commands wait: in the world's own queue, or in a buffer of the user's.

use core::marker::PhantomData;
use core::mem::MaybeUninit;
use core::ptr::NonNull;

use super::tape::{MAX_BYTES, Tape};
use super::{Commands, Failures};
use crate::schema::{ComponentInfo, Kind, Uses, group_of_one};
use crate::store::{Finally, Parts, Pooled};
use crate::{Has, Schema, World};

/// Gives a schema the queue that systems and observers record their [`Commands`] in:
/// `CommandQueue[1024]` for that many bytes.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct CommandQueue;

group_of_one!([] CommandQueue, "CommandQueue", {
    let mut info = ComponentInfo::pooled::<Self>(Kind::Commands);
    // SAFETY: the store passes the member's value and its extra, and the bytes never move.
    info.extra.set_up = Some(|at, extra| unsafe {
        let parts = Parts::<Self>::at(at, extra);
        parts.head.write(Tape::EMPTY);
        (*parts.head.as_ptr()).place(parts.slots().cast(), parts.slots().len());
    });
    // SAFETY: the store passes the member's value, which starts with its head.
    info.extra.tear_down = Some(|at, _| unsafe { at.cast::<Tape>().as_mut().clear() });
    info
});

// SAFETY: that is its entry. What it holds is `Send`, and cannot be reached through a `&World`.
unsafe impl Pooled for CommandQueue {
    type Head = Tape;
    type Slot = MaybeUninit<u8>;
    type Spare = ();
    const HEAD: Tape = Tape::EMPTY;
    const SLOT: Self::Slot = MaybeUninit::uninit();
    const SPARE: () = ();
    const LIMITS: [usize; 2] = [MAX_BYTES, 0];
}

/// Commands.
impl<S: Schema> World<S> {
    /// The tape of its queue, if the schema has one.
    #[inline(always)]
    pub(crate) fn tape(&self) -> Option<NonNull<Tape>> {
        // SAFETY: that id is of `CommandQueue`.
        Uses::<S>::COMMANDS.map(|id| unsafe { self.store.parts_of::<CommandQueue>(id) }.head)
    }

    /// Whether [`flush`](Self::flush) has something to do or to report.
    #[inline]
    pub(crate) fn has_commands(&self) -> bool {
        // SAFETY: `&self` excludes writers.
        self.tape()
            .is_some_and(|tape| unsafe { tape.as_ref() }.has_work())
    }

    /// Records in the world's own queue.
    #[inline]
    pub fn commands(&mut self) -> Commands<'_, S>
    where
        S: Has<CommandQueue>,
    {
        // SAFETY: the tape is this world's, and `&mut self` has it alone.
        unsafe { Commands::new(self.store.parts::<CommandQueue>().head.as_mut()) }
    }

    /// Plays back the world's own queue, if it has one. A schedule does so after each phase.
    ///
    /// What observers record meanwhile is played too. The queue gets its room back only at the end,
    /// so its size bounds such a cascade. Called by one of those commands, it does nothing, and so it
    /// does for a world that a command has moved out, if that is later put back in the same place.
    ///
    /// # Errors
    ///
    /// The commands that failed, or that the queue had no room for. All others have been done.
    pub fn flush(&mut self) -> Result<(), Failures> {
        let mut failures = None;
        self.flush_into(&mut failures);
        failures.map_or(Ok(()), Err)
    }

    fn flush_into(&mut self, failures: &mut Option<Failures>) {
        // A command may put another world in this place. So the tape is looked up each time, and is
        // marked by that place, which a world that has left it no longer has.
        let world = NonNull::from_mut(self);
        // SAFETY: `&mut self` has the world alone, and its tape, whenever no command is running.
        unsafe {
            let tape = || world.as_ref().tape();
            let mark = |flusher| {
                tape().map(|mut tape| core::mem::replace(&mut tape.as_mut().flusher, flusher))
            };
            if mark(world.addr().get()) == Some(world.addr().get()) {
                return;
            }
            let _done = Finally(|| _ = mark(0));
            while tape().is_some_and(|tape| Tape::step(tape, Some(world.cast()), failures)) {
                mark(world.addr().get());
            }
        }
    }
}

/// [`Commands`] in `BYTES` bytes of their own, to be played back by hand.
///
/// ```
/// # use ecs_nostd::{CommandBuffer, Component, Entity, Error, schema, storage};
/// #[derive(Component)]
/// struct Fuse(u8);
///
/// # schema! { Game: Fuse }
/// # storage! { static STORE: Game, chunks = 1, entities = 8 }
/// # let mut world = STORE.take()?;
/// world.spawn_batch([Fuse(0), Fuse(5)])?;
/// let mut buffer = CommandBuffer::<Game, 256>::new();
/// for (bomb, fuse) in world.view::<(Entity, &Fuse)>() {
///     if fuse.0 == 0 {
///         buffer.commands().despawn(bomb)?;
///     }
/// }
/// buffer.play(&mut world)?;
/// assert_eq!(world.len(), 1);
/// # Ok::<(), Error>(())
/// ```
pub struct CommandBuffer<S: Schema, const BYTES: usize> {
    tape: Tape,
    bytes: [MaybeUninit<u8>; BYTES],
    schema: PhantomData<fn(S) -> S>,
}

impl<S: Schema, const BYTES: usize> CommandBuffer<S, BYTES> {
    /// An empty buffer.
    pub const fn new() -> Self {
        const { assert!(BYTES <= MAX_BYTES, "a command buffer has at most 1 GiB") };
        Self {
            tape: Tape::EMPTY,
            bytes: [MaybeUninit::uninit(); BYTES],
            schema: PhantomData,
        }
    }

    #[inline]
    fn tape(&mut self) -> &mut Tape {
        // SAFETY: the bytes move with the tape, and stay borrowed with it.
        unsafe {
            self.tape
                .place(NonNull::from_mut(&mut self.bytes).cast(), BYTES)
        };
        &mut self.tape
    }

    /// Records in it.
    #[inline]
    pub fn commands(&mut self) -> Commands<'_, S> {
        // SAFETY: the tape is for worlds of `S`.
        unsafe { Commands::new(self.tape()) }
    }

    /// The bytes in use.
    #[inline]
    pub fn used_bytes(&self) -> usize {
        self.tape.len()
    }

    /// Does the commands in the order recorded, which empties it, and then [`World::flush`].
    ///
    /// # Errors
    ///
    /// The commands that failed, or that there was no room for. All others have been done.
    pub fn play(&mut self, world: &mut World<S>) -> Result<(), Failures> {
        let (tape, mut failures) = (NonNull::from_mut(self.tape()), None);
        // SAFETY: both are borrowed mutably, and no command can reach this buffer.
        while unsafe { Tape::step(tape, Some(NonNull::from_mut(world).cast()), &mut failures) } {}
        world.flush_into(&mut failures);
        failures.map_or(Ok(()), Err)
    }

    /// Drops the commands without doing them.
    pub fn clear(&mut self) {
        self.tape().clear();
    }
}

impl<S: Schema, const BYTES: usize> Default for CommandBuffer<S, BYTES> {
    fn default() -> Self {
        Self::new()
    }
}

impl<S: Schema, const BYTES: usize> Drop for CommandBuffer<S, BYTES> {
    fn drop(&mut self) {
        self.clear();
    }
}

crate::opaque_format!([S: Schema, const BYTES: usize] CommandBuffer<S, BYTES>, "CommandBuffer");
