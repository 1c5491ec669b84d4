//! Running a schedule, a wave of systems at a time.

use core::ptr::NonNull;

use super::arena::Back;
use super::node::{Node, Note};
use super::{Phase, RunError, Schedule};
use crate::command::{Tape, TapeShare};
use crate::dispatch::{Work, core_count, spread};
use crate::system::Turn;
use crate::{Commands, Dispatch, OneCore, Schema, Time, Version, World};

const BEFORE_RUN: Phase = Phase::new("start", i16::MIN);
/// The parallel visits with spawns that a system of a wave can count on, by a dispatcher of its own.
const JOINS_IN_WAVE: usize = 64;

/// What all systems of a run have in common.
struct Frame<'a, S: Schema, E> {
    world: NonNull<World<S>>,
    back: Back<'a, S, E>,
    now: u64,
    step: u32,
    clock: Option<fn() -> u32>,
}

/// Runs a wave of several systems, and returns the first failure.
type RunWave<S, E> = unsafe fn(
    &Frame<'_, S, E>,
    &mut [Node<S, E>],
    Version,
    &mut dyn Dispatch,
) -> Result<(), RunError<E>>;

impl<S: Schema, E> Schedule<S, E> {
    /// Runs the systems whose turn it is, on this core, and plays back the world's commands after
    /// each phase. First it [builds](Self::build) itself, [sets the time](World::set_time), and plays
    /// back the commands that wait, as the phase "start".
    ///
    /// `now` is a reading of a clock with any unit, which counts up and may wrap. Runs must be less
    /// than 2³² ticks apart.
    ///
    /// # Errors
    ///
    /// The first thing that went wrong. A failure stops no other system.
    #[inline]
    pub fn run(&mut self, world: &mut World<S>, now: u32) -> Result<(), RunError<E>> {
        self.run_waves(world, now, &mut OneCore(0), None)
    }

    /// [`run`](Self::run) on several cores, with the same result. Systems that follow each other in
    /// one phase and group run at the same time, unless they are ordered, or one writes what another
    /// touches. One with a condition waits for all before it. Those that run at once divide the room
    /// for commands, so a queue that is enough for one core may be reported as full.
    ///
    /// # Errors
    ///
    /// Those of `run`.
    #[inline]
    pub fn run_on(
        &mut self,
        world: &mut World<S>,
        now: u32,
        cores: &mut dyn Dispatch,
    ) -> Result<(), RunError<E>>
    where
        E: Send,
    {
        let parallel = (core_count(cores) > 1).then_some(run_wave as RunWave<S, E>);
        self.run_waves(world, now, cores, parallel)
    }

    fn run_waves(
        &mut self,
        world: &mut World<S>,
        now: u32,
        dispatch: &mut dyn Dispatch,
        parallel: Option<RunWave<S, E>>,
    ) -> Result<(), RunError<E>> {
        self.build()?;
        let (now, clock) = (self.extend(now), self.clock);
        let step = (now - self.now.replace(now).unwrap_or(now)) as u32;
        world.set_time(now);
        let (nodes, back) = self.arena.parts_mut();
        for node in nodes.iter_mut().filter(|node| !node.created) {
            (node.created, node.due) = (true, now);
            for note in back.notes(node) {
                if let Note::OnCreate(hook) = note {
                    hook(world);
                }
            }
        }

        // Commands from outside any system.
        let (mut outcome, mut start) = (flush(world, &BEFORE_RUN), 0);
        while let Some((before, rest)) = nodes.split_at_mut_checked(start)
            && let [first, later @ ..] = &*rest
        {
            let phase = first.phase;
            let more = later
                .iter()
                .take_while(|node| parallel.is_some() && !node.starts_wave)
                .count();
            let flushes = |next: &Node<S, E>| {
                next.system
                    .as_ref()
                    .is_some_and(|system| system.footprint().flushes)
            };
            let plays_commands = later
                .get(more)
                .is_none_or(|next| next.phase.order != phase.order || flushes(next));
            let wave = rest.get_mut(..=more).unwrap_or_default();
            start += more + 1;

            // Each node takes a version, run or not, so that they are the same on any number of cores.
            let version = world.store.version();
            for node in &mut *wave {
                world.checkpoint();
                node.decide(before.get(usize::from(node.parent)), back, world, now);
            }
            let frame = Frame {
                world: NonNull::from_mut(world),
                back,
                now,
                step,
                clock,
            };
            // SAFETY: `&mut` has the world and the arena, on this thread. A wave has no conflicts.
            let result = unsafe {
                match (wave, parallel) {
                    ([node], _) => node.run(&frame, version, frame.world.as_ref().tape(), dispatch),
                    (wave, Some(run_wave)) => run_wave(&frame, wave, version, dispatch),
                    _ => Ok(()),
                }
            };
            outcome = outcome.and(result);
            if plays_commands {
                outcome = outcome.and(flush(world, phase));
            }
        }
        outcome
    }
}

#[inline]
fn flush<S: Schema, E>(world: &mut World<S>, phase: &Phase) -> Result<(), RunError<E>> {
    let (phase, played) = (phase.name, world.has_commands().then(|| world.flush()));
    played
        .unwrap_or(Ok(()))
        .map_err(|failures| RunError::Commands { phase, failures })
}

impl<S: Schema, E> Node<S, E> {
    /// Settles whether it runs now. A turn that a condition refuses is used up all the same.
    #[inline]
    fn decide(&mut self, group: Option<&Self>, back: Back<'_, S, E>, world: &World<S>, now: u64) {
        self.is_due = group.is_none_or(|group| group.is_due) && self.due <= now;
        self.is_enabled = self.is_due
            && group.is_none_or(|group| group.is_enabled)
            && back
                .notes(self)
                .all(|note| !matches!(note, Note::RunIf(holds) if !holds(world)));
        if self.is_due {
            let late = u32::try_from(now - self.due).unwrap_or(0);
            self.due = now
                + u64::from(
                    late.checked_rem(self.period)
                        .map_or(0, |late| self.period - late),
                );
            self.is_pinned = self.pinned || group.is_some_and(|group| group.is_pinned);
            if let Some(system) = &mut self.system {
                // SAFETY: a run borrows the arena mutably.
                unsafe { system.offer(back, world) };
            }
        }
    }

    /// # Safety
    ///
    /// That of [`System::call`](crate::System::call), and the frame is of its own arena.
    #[inline]
    unsafe fn run(
        &mut self,
        frame: &Frame<'_, S, E>,
        version: Version,
        tape: Option<NonNull<Tape>>,
        dispatch: &mut dyn Dispatch,
    ) -> Result<(), RunError<E>> {
        let Some(system) = self.system.as_mut().filter(|_| self.is_enabled) else {
            return Ok(());
        };
        let now = frame.now;
        let passed = if self.has_run {
            now - self.last_time
        } else {
            0
        };

        let time = Time {
            now,
            delta: u32::try_from(passed).unwrap_or(u32::MAX),
            step: frame.step,
        };
        let turn = Turn {
            version,
            time,
            tape,
            dispatch,
            only: None,
        };
        let started = frame.clock.map(|clock| (clock, clock()));
        // SAFETY: the caller's promise.
        let result = unsafe { system.run(frame.back, frame.world, turn) };
        if let Some((clock, started)) = started {
            self.last_ticks = clock().wrapping_sub(started);
            self.worst_ticks = self.worst_ticks.max(self.last_ticks);
        }
        if result.is_ok() {
            (self.has_run, self.last_time) = (true, now);
        }
        result.flatten().map_err(|error| RunError::System {
            name: self.name,
            error,
        })
    }
}

/// # Safety
///
/// The caller has the frame's world and arena, and these are two or more nodes of one wave. Their
/// versions count up from `version`.
unsafe fn run_wave<S: Schema, E: Send>(
    frame: &Frame<'_, S, E>,
    nodes: &mut [Node<S, E>],
    version: Version,
    dispatch: &mut dyn Dispatch,
) -> Result<(), RunError<E>> {
    // SAFETY: the tape is the world's, and systems reach it only through their turns.
    let tape = unsafe {
        frame
            .world
            .as_ref()
            .tape()
            .map(|mut tape| TapeShare::new(Commands::new(tape.as_mut())))
    };
    let cores = core_count(dispatch).min(nodes.iter().filter(|node| node.is_enabled).count());
    let mut wave = Wave {
        frame,
        nodes,
        version,
        tape,
        outcome: Ok(()),
    };
    spread(dispatch, cores, &mut wave);
    wave.outcome
}

/// Some consecutive systems of a wave.
struct Wave<'a, S: Schema, E: 'static> {
    frame: &'a Frame<'a, S, E>,
    nodes: &'a mut [Node<S, E>],
    version: Version,
    tape: Option<TapeShare<'a, S>>,
    outcome: Result<(), RunError<E>>,
}

// SAFETY: systems are `Send`, and so is what they borrow from the world unless they are pinned. The
// part that `split` returns has none of those that is to run, and only such parts change threads.
unsafe impl<S: Schema, E: Send> Send for Wave<'_, S, E> {}

impl<S: Schema, E: Send> Work for Wave<'_, S, E> {
    fn split(&mut self, here: usize, cores: usize) -> Self {
        let running = || {
            self.nodes
                .iter()
                .enumerate()
                .filter(|(_, node)| node.is_enabled)
        };
        let share = (running().count() * here).div_ceil(cores.max(1));
        let pinned = running()
            .rfind(|(_, node)| node.is_pinned)
            .map_or(0, |(index, _)| index + 1);
        let kept = running()
            .nth(share)
            .map_or(self.nodes.len(), |(index, _)| index)
            .max(pinned);
        let nodes = self.nodes.split_off_mut(kept..).unwrap_or_default();
        let records = |nodes: &[Node<S, E>]| {
            let systems = nodes
                .iter()
                .filter(|node| node.is_enabled)
                .filter_map(|node| node.system.as_ref());
            systems
                .filter(|system| system.footprint().has_commands)
                .count()
        };
        let (own, others) = (records(self.nodes), records(nodes));
        Self {
            frame: self.frame,
            nodes,
            version: self.version.after(kept),
            tape: self
                .tape
                .as_mut()
                .filter(|_| others != 0)
                .map(|tape| tape.split(own, own + others, JOINS_IN_WAVE)),
            outcome: Ok(()),
        }
    }

    fn run(&mut self, core: usize) {
        for (index, node) in self.nodes.iter_mut().enumerate() {
            let tape = self.tape.as_mut().map(TapeShare::tape);
            // SAFETY: no system of the wave conflicts with another, or is alone. One that takes
            // commands has a tape, which is this part's own.
            let result = unsafe {
                node.run(
                    self.frame,
                    self.version.after(index),
                    tape,
                    &mut OneCore(core),
                )
            };
            if self.outcome.is_ok() {
                self.outcome = result;
            }
        }
    }

    fn join(&mut self, rest: Self) {
        if let (Some(tape), Some(rest)) = (&mut self.tape, rest.tape) {
            tape.join(rest);
        }
        if self.outcome.is_ok() {
            self.outcome = rest.outcome;
        }
    }
}
