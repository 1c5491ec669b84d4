//! Schedules: systems in a fixed amount of memory, and the order in which they run.

#[allow(unsafe_code)]
mod arena;
mod dot;
mod entry;
mod error;
mod fixed;
mod node;
mod run;
mod sleep;
mod solve;
mod turn;
#[allow(unsafe_code)]
mod wave;

use core::cell::Cell;
use core::ops::{Deref, DerefMut};

use arena::{Arena, ErrorCopier, Room};
pub use entry::Entry;
pub use error::{RunError, RunFailure, ScheduleError, SystemFailures};
pub use fixed::{FixedStep, Moment, Step, Steps};
use node::{Node, Note};

use crate::capacities::Capacities;
use crate::error::{Error, Rejected, message};
use crate::schema::Schema;
use crate::system::{IntoSystem, Outcome, System};
use crate::target::ChipByte;
use crate::world::World;

/// A stretch of a run, after which the world's commands are played back.
///
/// ```
/// use ecs_nostd::Phase;
///
/// const INPUT: Phase = Phase::new("input", Phase::PRE_PHYSICS.order() - 10);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Phase {
    name: &'static str,
    order: i16,
}

impl Phase {
    /// The default: input and decisions. Its order is 100.
    pub const PRE_PHYSICS: Self = Self::new("pre-physics", 100);
    /// Movement: 200.
    pub const PHYSICS: Self = Self::new("physics", 200);
    /// What follows from it, such as collisions: 300.
    pub const POST_PHYSICS: Self = Self::new("post-physics", 300);
    /// Output: 400.
    pub const FRAME_END: Self = Self::new("frame end", 400);

    /// Phases run by rising `order`. Two with the same are one.
    pub const fn new(name: &'static str, order: i16) -> Self {
        Self { name, order }
    }

    /// Its name.
    pub const fn name(&self) -> &'static str {
        self.name
    }

    /// Its place among the phases.
    pub const fn order(&self) -> i16 {
        self.order
    }
}

/// Systems and resources that are installed together: see [`Schedule::install`].
///
/// ```
/// use ecs_nostd::{Error, Has, Plugin, ResMut, Resource, Schedule, ScheduleError, World};
///
/// pub struct Frames(pub u32);
/// pub struct FrameCounter;
///
/// impl<S: Has<Resource<Frames>>, E: From<Error> + 'static> Plugin<S, E> for FrameCounter {
///     fn is_wanted(&self, _: &World<S>, schedule: &Schedule<S, E>) -> bool {
///         !schedule.contains("count frames")
///     }
///
///     fn install(self, world: &mut World<S>, schedule: &mut Schedule<S, E>) -> Result<(), ScheduleError> {
///         world.insert_resource(Frames(0));
///         schedule.add("count frames", |mut frames: ResMut<Frames>| frames.0 += 1)?;
///         Ok(())
///     }
/// }
/// #
/// # ecs_nostd::schema! { Game: Resource<Frames> }
/// # ecs_nostd::storage! { static STORE: Game, chunks = 1, entities = 1 }
/// # let mut world = STORE.take()?;
/// # let mut schedule = ecs_nostd::ScheduleBuffer::<Game, 256>::new();
///
/// assert!(schedule.install(&mut world, FrameCounter)?);
/// assert!(!schedule.install(&mut world, FrameCounter)?);
/// # Ok::<(), ScheduleError>(())
/// ```
pub trait Plugin<S: Schema, E: 'static = Error> {
    /// If not, it declines to be installed.
    fn is_wanted(&self, _world: &World<S>, _schedule: &Schedule<S, E>) -> bool {
        true
    }

    /// Adds its systems and resources.
    ///
    /// # Errors
    ///
    /// What the schedule or the world has refused.
    fn install(
        self,
        world: &mut World<S>,
        schedule: &mut Schedule<S, E>,
    ) -> Result<(), ScheduleError>;
}

/// How long a system takes, by the [clock](Schedule::set_clock).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Timing {
    /// The system's.
    pub name: &'static str,
    /// The ticks of its last run.
    pub last: u32,
    /// The most of any.
    pub worst: u32,
}

message!([] Timing, |timing, f, say| say!(f, "{}: last {}, worst {}", timing.name, timing.last, timing.worst));

/// Systems for worlds of the schema `S`, which fail with an `E`. A [`ScheduleBuffer`] holds one.
///
/// They run by [phase](Phase), then as their [entries](Entry) ask, then in the order added. The
/// result is the same on any number of cores. Use a schedule with one world only.
///
/// ```
/// use ecs_nostd::{Component, Phase, Query, ScheduleBuffer, Time, schema, storage};
///
/// #[derive(Component)]
/// struct Angle(u32);
///
/// fn turn(mut wheels: Query<&mut Angle>, time: Time) {
///     wheels.for_each(|angle| angle.0 += 2 * time.delta);
/// }
///
/// fn wrap(mut wheels: Query<&mut Angle>) {
///     wheels.for_each(|angle| angle.0 %= 360);
/// }
///
/// # schema! { Cart: Angle }
/// # storage! { static STORE: Cart, chunks = 1, entities = 8 }
/// # let mut world = STORE.take()?;
/// let mut schedule = ScheduleBuffer::<Cart, 512>::new();
/// schedule.add("wrap", wrap)?.in_phase(&Phase::PHYSICS).after("turn");
/// schedule.add("turn", turn)?.in_phase(&Phase::PHYSICS);
///
/// let wheel = world.spawn(Angle(0))?;
/// for now in [0, 100, 200] {
///     schedule.run(&mut world, now)?;
/// }
/// assert_eq!(world.get::<Angle>(wheel)?.0, 40);
/// # Ok::<(), ecs_nostd::Error>(())
/// ```
pub struct Schedule<S: Schema, E: 'static = Error, Bytes: ?Sized = [ChipByte]> {
    /// The ticks that had elapsed in the world at the last run, if it `has_run`.
    seen: u64,
    /// The sum of its steps.
    elapsed: u64,
    /// What an entry could not do.
    mistake: Option<ScheduleError>,
    is_built: bool,
    has_run: bool,
    /// Whether it is built, and has called the `on_create` hooks of all nodes.
    is_ready: bool,
    /// Whether its nodes say where each wave starts.
    has_waves: bool,
    /// Whether each node has a rate, once it is built. Only then can a run have nothing to do.
    is_rated: bool,
    /// The ticks from the last run until a node is due, if that is known, and those that the nodes have yet to count down.
    quiet: u32,
    uncounted: u32,
    settings: Settings<S, E>,
    /// Whether `next_work` has found none since the last run, so that any time may have passed.
    is_idle: Cell<bool>,
    arena: Arena<S, E, Bytes>,
}

/// The code that only some schedules need. The method that asks for a part puts it here, so that other firmware
/// links none of it.
struct Settings<S: Schema, E: 'static> {
    clock: Option<fn() -> u32>,
    copy_error: ErrorCopier<E>,
    #[cfg(feature = "inspect")]
    show_error: Option<fn(&E) -> &dyn core::fmt::Debug>,
    sort: Option<solve::Sort<S, E>>,
    /// For a node that is not plain.
    run_each: Option<turn::RunNodes<S, E>>,
    run_timed: Option<turn::RunNodes<S, E>>,
    note_runs: Option<turn::NoteRuns<S, E>>,
}

/// A [`Schedule`] in `BYTES` bytes, to which it derefs. It is `Send`, and can be moved.
///
/// A system takes about 80 bytes and its state, and each name, condition or hook of its entry 16.
/// Those are the bytes of a 32-bit chip, on the desktop too. [`Schedule::capacities`] tells how many it needs.
pub struct ScheduleBuffer<S: Schema, const BYTES: usize, E: 'static = Error>(
    Schedule<S, E, [ChipByte; BYTES]>,
);

impl<S: Schema, const BYTES: usize, E> ScheduleBuffer<S, BYTES, E> {
    /// An empty schedule.
    pub const fn new() -> Self {
        Self(Schedule {
            seen: 0,
            elapsed: 0,
            mistake: None,
            is_built: false,
            has_run: false,
            is_ready: false,
            has_waves: false,
            is_rated: false,
            quiet: 0,
            uncounted: 0,
            settings: Settings {
                clock: None,
                copy_error: ErrorCopier::PLAIN,
                #[cfg(feature = "inspect")]
                show_error: None,
                sort: None,
                run_each: None,
                run_timed: None,
                note_runs: None,
            },
            is_idle: Cell::new(false),
            arena: Arena::new(),
        })
    }
}

impl<S: Schema, const BYTES: usize, E> Default for ScheduleBuffer<S, BYTES, E> {
    fn default() -> Self {
        Self::new()
    }
}

impl<S: Schema, const BYTES: usize, E> Deref for ScheduleBuffer<S, BYTES, E> {
    type Target = Schedule<S, E>;

    #[inline]
    fn deref(&self) -> &Schedule<S, E> {
        &self.0
    }
}

impl<S: Schema, const BYTES: usize, E> DerefMut for ScheduleBuffer<S, BYTES, E> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Schedule<S, E> {
        &mut self.0
    }
}

crate::util::opaque_format!([S: Schema, E] Schedule<S, E>, "Schedule");
crate::util::opaque_format!([S: Schema, const BYTES: usize, E] ScheduleBuffer<S, BYTES, E>, "ScheduleBuffer");

impl<S: Schema, E: From<Error>> Schedule<S, E> {
    /// Adds a system under a name of its own. It may run on any core, so what it writes must be
    /// `Send`, and what it reads `Sync`.
    ///
    /// # Errors
    ///
    /// [`Error::Full`].
    // Inlined, a release build would report parameters that alias without the caller's line.
    #[inline(never)]
    pub fn add<T, Kind>(
        &mut self,
        name: &'static str,
        system: T,
    ) -> Result<Entry<'_, S, E>, Rejected<T>>
    where
        T: IntoSystem<Kind, System: System<S, Output: Outcome<E>, Borrows: Send> + Send + 'static>,
    {
        let _ = const { T::System::ACCESS };
        self.push(system, |arena, system| arena.push_system(name, system))
    }

    /// [`add`](Self::add) for a system that uses what is not `Send`, such as a display. It stays
    /// [on the main core](Entry::on_main_core). What it captures must still be `Send`.
    ///
    /// # Errors
    ///
    /// [`Error::Full`].
    #[inline(never)]
    pub fn add_local<T, Kind>(
        &mut self,
        name: &'static str,
        system: T,
    ) -> Result<Entry<'_, S, E>, Rejected<T>>
    where
        T: IntoSystem<Kind, System: System<S, Output: Outcome<E>> + Send + 'static>,
    {
        let _ = const { T::System::ACCESS };
        self.push(system, |arena, system| {
            arena.push_local_system(name, system)
        })
    }

    fn push<T, Kind>(
        &mut self,
        value: T,
        push: impl FnOnce(&mut Arena<S, E>, T::System) -> Option<()>,
    ) -> Result<Entry<'_, S, E>, Rejected<T>>
    where
        T: IntoSystem<Kind, System: System<S, Output: Outcome<E>> + Send + 'static>,
    {
        if let Err(error) = self.arena.require(Room::of::<T::System>(), 1) {
            return Err(Rejected { error, value });
        }
        self.unbuild();
        push(&mut self.arena, value.into_system());
        Ok(Entry(self))
    }
}

impl<S: Schema, E> Schedule<S, E> {
    fn unbuild(&mut self) {
        (self.is_built, self.is_ready, self.has_waves) = (false, false, false);
    }

    /// The nodes that are systems, and not groups.
    fn systems(&self) -> impl Iterator<Item = &Node<'static, S, E>> {
        self.arena
            .nodes()
            .iter()
            .filter(|node| node.system.is_some())
    }

    /// Adds a group, for systems and other groups to be [in](Entry::in_group).
    ///
    /// # Errors
    ///
    /// [`Error::Full`].
    pub fn add_group(&mut self, name: &'static str) -> Result<Entry<'_, S, E>, Error> {
        self.arena.require(Room::NOTHING, 1)?;
        self.arena.push(name);
        self.settings.run_each = Some(turn::run_each);
        self.unbuild();
        Ok(Entry(self))
    }

    /// Installs a plugin unless it declines, and returns whether it has.
    ///
    /// # Errors
    ///
    /// The plugin's. The systems that it has added are then taken out again.
    pub fn install(
        &mut self,
        world: &mut World<S>,
        plugin: impl Plugin<S, E>,
    ) -> Result<bool, ScheduleError> {
        if !plugin.is_wanted(world, self) {
            return Ok(false);
        }
        let (len, before) = (self.arena.nodes().len(), self.mistake);
        let mut outcome = plugin.install(world, self);
        if let Some(mistake) =
            core::mem::replace(&mut self.mistake, before).filter(|_| before.is_none())
        {
            outcome = outcome.and(Err(mistake));
        }
        if outcome.is_err() {
            self.roll_back(len);
        }
        outcome.map(|()| true)
    }

    /// Takes out all but the first `len` nodes that were added.
    #[inline(never)]
    fn roll_back(&mut self, len: usize) {
        self.unbuild();
        self.arena
            .edit(|nodes, _| solve::sort_by_index(nodes, |node| node.added));
        self.arena.truncate(len);
    }

    /// Works out the order, if anything has been added. A run does so too; calling this first finds
    /// mistakes at start-up, and keeps the work out of that run.
    ///
    /// # Errors
    ///
    /// The first mistake.
    pub fn build(&mut self) -> Result<(), ScheduleError> {
        if !self.is_built {
            if let Some(mistake) = self.mistake {
                return Err(mistake);
            }
            let sort = self.settings.sort;
            self.arena
                .edit(|nodes, contents| solve::build(nodes, contents, sort))?;
            self.is_built = true;
        }
        Ok(())
    }

    /// Builds it, and works out which systems can run at the same time.
    fn build_waves(&mut self) -> Result<(), ScheduleError> {
        self.build()?;
        if !self.has_waves {
            self.arena.edit(solve::mark_waves)?;
            self.has_waves = true;
        }
        Ok(())
    }

    /// Calls the [`on_destroy`](Entry::on_destroy) hooks of what has been part of a run, from the
    /// last to the first. Another run would call their `on_create` hooks anew.
    pub fn destroy(&mut self, world: &mut World<S>) {
        self.is_ready = false;
        self.arena.edit(|nodes, contents| {
            for node in nodes.iter_mut().rev() {
                if core::mem::take(&mut node.created) {
                    for note in contents.notes(node) {
                        if let Note::OnDestroy(hook) = note {
                            hook(world);
                        }
                    }
                }
            }
        });
    }

    /// Whether a system or a group has this name.
    pub fn contains(&self, name: &str) -> bool {
        self.arena.nodes().iter().any(|node| node.name == name)
    }

    /// The bytes in use.
    pub fn used_bytes(&self) -> usize {
        self.arena.used_bytes()
    }

    /// The least capacities that would have done so far, for the world and for this schedule, as text to paste.
    pub fn capacities<'w>(&self, world: &'w World<S>) -> Capacities<'w, S> {
        let mut capacities = world.capacities();
        capacities.schedule_bytes = Some(self.used_bytes().next_multiple_of(8));
        capacities
    }

    /// Has each system timed by `clock`, such as a cycle counter. That counts up, may wrap, and is
    /// read on the core that runs the system.
    pub fn set_clock(&mut self, clock: fn() -> u32) {
        self.settings.clock = Some(clock);
        self.settings.run_timed = Some(turn::run_each);
    }

    /// The timing of each system, once built in the order in which they run.
    pub fn timings(&self) -> impl Iterator<Item = Timing> {
        self.systems().map(|node| Timing {
            name: node.name,
            last: node.last_ticks,
            worst: node.worst_ticks,
        })
    }

    /// The systems that have failed, each with how often and its last error.
    pub fn failures(&self) -> impl Iterator<Item = SystemFailures<'_, E>> {
        let failed = self.systems().filter(|node| node.failures != 0);
        failed.map(|node| SystemFailures {
            name: node.name,
            count: node.failures,
            last: node.last_error.get(),
        })
    }

    /// Has each system keep a clone of its last error, for [`failures`](Self::failures) and the inspector. A schedule
    /// whose error is an [`Error`] does so from the start.
    pub fn keep_errors(&mut self)
    where
        E: Clone + core::fmt::Debug + Send,
    {
        self.settings.copy_error = ErrorCopier::cloning();
        #[cfg(feature = "inspect")]
        if core::any::TypeId::of::<E>() != core::any::TypeId::of::<Error>() {
            self.settings.show_error = Some(|error| error);
        }
    }
}

/// What the inspector shows of a system.
#[cfg(feature = "inspect")]
pub(crate) struct SystemReport<'s, E> {
    pub name: &'static str,
    pub phase: &'static str,
    pub period: u32,
    /// The ticks of its last run and of its longest, if systems are timed.
    pub timing: Option<(u32, u32)>,
    pub is_exclusive: bool,
    pub failures: u32,
    pub last_error: Option<&'s E>,
    pub show_error: Option<fn(&E) -> &dyn core::fmt::Debug>,
    /// The members that it writes, and all that it uses.
    pub touches: &'static [crate::schema::ComponentSet; 2],
}

#[cfg(feature = "inspect")]
impl<S: Schema, E> Schedule<S, E> {
    pub(crate) fn report(&self, index: usize) -> Option<SystemReport<'_, E>> {
        let node = self.systems().nth(index)?;
        let system = node.system.as_ref()?;
        Some(SystemReport {
            name: node.name,
            phase: node.phase.name,
            period: node.period,
            timing: self
                .settings
                .clock
                .map(|_| (node.last_ticks, node.worst_ticks)),
            is_exclusive: system.footprint().alone,
            failures: node.failures,
            last_error: node.last_error.get(),
            show_error: self.settings.show_error,
            touches: system.touches(),
        })
    }
}
