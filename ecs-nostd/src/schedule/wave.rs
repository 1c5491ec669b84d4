//! Running one system, or a wave of them on several cores. It belongs to the unsafe core.

use core::hint::cold_path;
use core::marker::PhantomData;
use core::mem::MaybeUninit;
use core::ptr::NonNull;

use super::Settings;
use super::arena::{Call, Contents};
use super::error::Tally;
use super::node::{Node, State};
use crate::command::{Commands, RecordingShare};
use crate::dispatch::{Dispatch, OneCore, Work, core_count, spread};
use crate::schedule::RunFailure;
use crate::schema::Schema;
use crate::system::{Footprint, When};
use crate::version::Version;
use crate::world::World;

/// The parallel visits with spawns that a system of a wave can count on, by a dispatcher of its own.
const JOINS_IN_WAVE: usize = 64;

/// What all systems of a run have in common.
pub(super) struct Frame<'s, 'a, S: Schema, E: 'static> {
    pub contents: Contents<'a, S, E>,
    pub step: u32,
    pub settings: &'s Settings<S, E>,
}

/// The cores of a run, and what it gives to a system that runs alone.
pub(super) struct Caller<'d>(Call<'d>, PhantomData<&'d mut ()>);

impl<'d> Caller<'d> {
    #[inline(always)]
    pub fn new(when: When, dispatch: &'d mut (dyn Dispatch + 'd)) -> Self {
        let (version, dispatch) = (Version::ZERO, NonNull::from_mut(dispatch));
        Self(
            Call {
                version,
                when,
                share: None,
                dispatch,
            },
            PhantomData,
        )
    }
}

impl<'a, S: Schema, E> Node<'a, S, E> {
    /// Runs its system, if it has one, at the world's version. Only a `TIMED` run reads the
    /// schedule's clock.
    #[inline(always)]
    pub fn run_alone<const TIMED: bool>(
        &mut self,
        frame: &Frame<'_, 'a, S, E>,
        world: &mut World<S>,
        Caller(call, _): &mut Caller<'_>,
        tally: &mut Tally<E>,
    ) {
        call.version = world.checkpoint();
        // SAFETY: `&mut` has the whole world on this thread, and the caller has its dispatcher.
        unsafe { self.run::<TIMED>(frame, NonNull::from_mut(world), call, tally) };
    }

    /// # Safety
    ///
    /// The caller has what [`System::call`](crate::System::call) asks for its system.
    #[inline(always)]
    unsafe fn run<const TIMED: bool>(
        &mut self,
        frame: &Frame<'_, 'a, S, E>,
        world: NonNull<World<S>>,
        call: &Call<'_>,
        tally: &mut Tally<E>,
    ) {
        let Some(system) = &mut self.system else {
            return;
        };
        let (clock, mut started) = (frame.settings.clock.filter(|_| TIMED), 0);
        if let Some(clock) = clock {
            cold_path();
            started = clock();
        }
        let mut error = MaybeUninit::uninit();
        // SAFETY: it has the same contract.
        let has_failed = unsafe { system.run(frame.contents, world, call, &mut error) };
        if let Some(clock) = clock {
            cold_path();
            self.last_ticks = clock().wrapping_sub(started);
            self.worst_ticks = self.worst_ticks.max(self.last_ticks);
        }
        if has_failed {
            // SAFETY: a system that has failed has written its error.
            self.fail(unsafe { error.assume_init_read() }, frame.settings, tally);
        }
    }

    #[cold]
    #[inline(never)]
    fn fail(&mut self, error: E, settings: &Settings<S, E>, tally: &mut Tally<E>) {
        (self.state, self.failures) = (State::Failed, self.failures.saturating_add(1));
        self.last_error = settings.copy_error.copy(&error);
        tally.add(RunFailure::System {
            name: self.name,
            error,
        });
    }
}

/// The footprints of the systems that are to run.
fn footprints<S: Schema, E>(nodes: &[Node<'_, S, E>]) -> impl Iterator<Item = &'static Footprint> {
    let enabled = nodes.iter().filter(|node| node.runs());
    enabled.filter_map(|node| Some(node.system.as_ref()?.footprint()))
}

/// Runs the systems of several nodes at the same time, and returns their failures. Each that runs takes a
/// version, as it would on one core. No two may conflict: if they do, none runs.
pub(super) fn run_wave<'a, S: Schema, E: Send>(
    frame: &Frame<'_, 'a, S, E>,
    nodes: &mut [Node<'a, S, E>],
    world: &mut World<S>,
    Caller(call, _): &mut Caller<'_>,
) -> Tally<E> {
    // SAFETY: the caller has its dispatcher, and is borrowed mutably.
    let dispatch = unsafe { call.dispatch.as_mut() };
    let (mut all, mut systems, version) = (Footprint::default(), 0, world.store.version);
    for footprint in footprints(nodes) {
        if footprint.conflicts(&all) {
            debug_assert!(
                false,
                "the solver has put systems that conflict in one wave"
            );
            return Tally::new();
        }
        all.add(footprint);
        systems += 1;
        world.checkpoint();
    }
    // SAFETY: the recording is the world's, and systems reach it only through their turns.
    let recording = world
        .recording()
        .map(|mut recording| RecordingShare::new(unsafe { Commands::new(recording.as_mut()) }));
    let mut wave = Wave {
        frame,
        nodes,
        world: NonNull::from_mut(world),
        version,
        when: call.when,
        recording,
        tally: Tally::new(),
    };
    let cores = core_count(dispatch).min(systems);
    spread(dispatch, cores, &mut wave);
    wave.tally
}

/// Some consecutive systems of a wave, which no other part of it has.
struct Wave<'w, 'a, S: Schema, E: 'static> {
    frame: &'w Frame<'w, 'a, S, E>,
    nodes: &'w mut [Node<'a, S, E>],
    world: NonNull<World<S>>,
    version: Version,
    when: When,
    recording: Option<RecordingShare<'w, S>>,
    tally: Tally<E>,
}

// SAFETY: systems are `Send`, and so is what they borrow from the world unless they are local. The
// part that `split` returns has none of those that is to run, and `spread` sends only such parts away.
unsafe impl<S: Schema, E: Send> Send for Wave<'_, '_, S, E> {}

impl<S: Schema, E: Send> Work for Wave<'_, '_, S, E> {
    fn split(&mut self, here: usize, cores: usize) -> Self {
        let running = || {
            self.nodes
                .iter()
                .enumerate()
                .filter(|(_, node)| node.runs())
        };
        let share = (running().count() * here).div_ceil(cores.max(1));
        let pinned = running()
            .rfind(|(_, node)| {
                node.pinned
                    || node
                        .system
                        .as_ref()
                        .is_some_and(|system| system.footprint().is_local)
            })
            .map_or(0, |(index, _)| index + 1);
        let kept = running()
            .nth(share)
            .map_or(self.nodes.len(), |(index, _)| index)
            .max(pinned);
        let nodes = self.nodes.split_off_mut(kept..).unwrap_or_default();
        let records = |nodes| {
            footprints(nodes)
                .filter(|footprint| footprint.has_commands)
                .count()
        };
        let (own, others) = (records(self.nodes), records(nodes));
        Self {
            frame: self.frame,
            when: self.when,
            world: self.world,
            nodes,
            version: self.version.after(footprints(self.nodes).count()),
            recording: self
                .recording
                .as_mut()
                .filter(|_| others != 0)
                .map(|recording| recording.split(own, own + others, JOINS_IN_WAVE)),
            tally: Tally::new(),
        }
    }

    fn run(&mut self, core: usize) {
        for (index, node) in self.nodes.iter_mut().filter(|node| node.runs()).enumerate() {
            let dispatch: &mut dyn Dispatch = &mut OneCore(core);
            let call = Call {
                version: self.version.after(index),
                when: self.when,
                share: self.recording.as_mut().map(RecordingShare::recording),
                dispatch: NonNull::from_mut(dispatch),
            };
            // SAFETY: no system of the wave conflicts with another, or is alone. One that takes
            // commands has a recording, which is this part's own.
            unsafe { node.run::<true>(self.frame, self.world, &call, &mut self.tally) };
        }
    }

    fn join(&mut self, rest: Self) {
        if let (Some(recording), Some(rest)) = (&mut self.recording, rest.recording) {
            recording.join(rest);
        }
        self.tally.join(rest.tally);
    }
}
