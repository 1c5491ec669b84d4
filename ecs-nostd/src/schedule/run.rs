//! Running a schedule, a stage at a time.

use core::hint::cold_path;
use core::ops::Range;

use super::error::Tally;
use super::node::{Node, Note, Pace};
use super::turn::{RunNodes, decide, run_each};
use super::wave::{Caller, Frame, run_wave};
use super::{Moment, Phase, RunError, RunFailure, Schedule};
use crate::dispatch::{Dispatch, OneCore, core_count};
use crate::schema::Schema;
use crate::system::When;
use crate::target::{keep_rolled, rarely};
use crate::world::World;

const BEFORE_RUN: Phase = Phase::new("start", i16::MIN);

impl<S: Schema, E> Schedule<S, E> {
    /// Runs the systems whose turn it is, on this core, and plays back the world's commands after
    /// each phase. First it [builds](Self::build) itself, brings the [world's time](World::time) up to `now`, and plays
    /// back the commands that wait, as the phase "start".
    ///
    /// `now` is a reading of a clock with any unit, which counts up and may wrap, or a
    /// [`Step`](crate::schedule::Step). All schedules of a world are run by the same clock. A reading that is at
    /// most 2³⁰ behind the world's last counts as no time passed, and any other is ahead.
    ///
    /// # Errors
    ///
    /// The first thing that went wrong, and a count of all. A failure stops no other system. The
    /// change filters of a system that fails pass the same changes again in its next run.
    #[inline]
    pub fn run(&mut self, world: &mut World<S>, now: impl Moment) -> Result<(), RunError<E>> {
        self.run_stages(world, now.parts(), &mut OneCore(0), None)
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
        now: impl Moment,
        cores: &mut dyn Dispatch,
    ) -> Result<(), RunError<E>>
    where
        E: Send,
    {
        self.build_waves()?;
        // Only firmware for several cores links it.
        let parallel = (core_count(cores) > 1).then_some(run_in_waves as RunNodes<S, E>);
        self.run_stages(world, now.parts(), cores, parallel)
    }

    fn run_stages(
        &mut self,
        world: &mut World<S>,
        (reading, fixed): (u32, u32),
        dispatch: &mut dyn Dispatch,
        parallel: Option<RunNodes<S, E>>,
    ) -> Result<(), RunError<E>> {
        let step = if self.is_ready {
            self.follow(world, reading, fixed)
        } else {
            self.build()?;
            self.create(world, reading, fixed)
        };
        let (mut ticks, mut quiet) = (step, None);
        if self.is_rated {
            ticks = step.saturating_add(self.uncounted);
            if step < self.quiet && !world.has_commands() {
                (self.quiet, self.uncounted) = (self.quiet - step, ticks);
                return Ok(());
            }
            (self.quiet, self.uncounted) = (0, 0);
            quiet = Some(&mut self.quiet);
        }
        let when = When::Scheduled {
            elapsed: self.elapsed,
            step,
            first: fixed,
        };
        let (settings, other) = (&self.settings, parallel.or(self.settings.run_timed));
        self.arena.edit(|nodes, contents| {
            let frame = Frame {
                contents,
                step: ticks,
                settings,
            };
            let (mut caller, mut tally) = (Caller::new(when, dispatch), Tally::new());
            // The first commands are from outside any system.
            let (mut start, mut phase) = (0, &BEFORE_RUN);
            loop {
                if world.has_commands() {
                    flush(world, phase, &mut tally);
                }
                let Some(first) = nodes.get(start) else {
                    break;
                };
                let stage = start..first.stage_end.into();
                (start, phase) = (stage.end, first.phase);
                match other {
                    Some(run) => run(&frame, nodes, stage, world, &mut caller, &mut tally),
                    None => run_in_turn(&frame, nodes, stage, world, &mut caller, &mut tally),
                }
            }
            if let Some(quiet) = quiet {
                let waits = nodes.iter().inspect(|_| keep_rolled());
                *quiet = waits.fold(u32::MAX, |least, node| least.min(node.wait));
            }
            tally.into_result()
        })
    }

    /// [`follow`](Self::follow), and then the hooks of the nodes that have not been part of a run, whose turn is now.
    #[cold]
    fn create(&mut self, world: &mut World<S>, reading: u32, fixed: u32) -> u32 {
        if !core::mem::replace(&mut self.has_run, true) {
            // No time has passed for a schedule before its first run.
            let clock = &world.store.clock;
            self.seen = clock
                .elapsed()
                .wrapping_add(clock.ticks_until(reading).into());
        }
        let step = self.follow(world, reading, fixed);
        let uncounted = core::mem::take(&mut self.uncounted);
        (self.quiet, self.is_rated) = (0, true);
        self.arena.edit(|nodes, contents| {
            for node in nodes {
                self.is_rated &= node.period != 0;
                node.wait = node.wait.saturating_sub(uncounted);
                if node.created {
                    continue;
                }
                // This run counts the step down again, but only for a node with a rate.
                (node.created, node.wait) = (true, if node.period == 0 { 0 } else { step });
                for note in contents.notes(node) {
                    if let Note::OnCreate(hook) = note {
                        hook(world);
                    }
                }
            }
        });
        self.is_ready = true;
        step
    }

    /// Brings the world's time up to a reading, and returns the length of this run's step.
    #[inline]
    fn follow(&mut self, world: &mut World<S>, reading: u32, fixed: u32) -> u32 {
        let store = &mut world.store;
        let mut has_slept = false;
        if self.is_idle.get() {
            rarely();
            self.is_idle.set(false);
            has_slept = self.seen == store.clock.elapsed() && !store.header_mut().has_timers();
        }
        let ticks = store.clock.follow(reading, has_slept);
        store.header_mut().advance_timers(ticks.into());
        let elapsed = store.clock.elapsed();
        let gone = elapsed.wrapping_sub(core::mem::replace(&mut self.seen, elapsed));
        let step = if fixed == 0 { gone } else { fixed.into() };
        self.elapsed = self.elapsed.wrapping_add(step);
        u32::try_from(step).unwrap_or(u32::MAX)
    }
}

#[inline(never)]
fn flush<S: Schema, E>(world: &mut World<S>, phase: &Phase, tally: &mut Tally<E>) {
    if let Err(failures) = world.flush() {
        tally.add(RunFailure::Commands {
            phase: phase.name,
            failures,
        });
    }
}

/// Runs the nodes of a stage one after the other, and times none.
#[inline(always)]
fn run_in_turn<'a, S: Schema, E>(
    frame: &Frame<'_, 'a, S, E>,
    nodes: &mut [Node<'a, S, E>],
    mut stage: Range<usize>,
    world: &mut World<S>,
    caller: &mut Caller<'_>,
    tally: &mut Tally<E>,
) {
    loop {
        // Most nodes need to know of no other.
        let mut rest = nodes.get_mut(stage.clone()).unwrap_or_default().iter_mut();
        loop {
            let Some(node) = rest.next() else {
                return;
            };
            keep_rolled();
            if node.pace != Pace::Always {
                if node.pace == Pace::Decided {
                    break;
                } else if !node.count_down(frame.step) {
                    continue;
                }
                node.offer(frame.contents, world);
            }
            node.run_alone::<false>(frame, world, caller, tally);
        }
        cold_path();
        stage.start = stage.end - rest.len();
        if let Some(run) = frame.settings.run_each {
            run(
                frame,
                nodes,
                stage.start - 1..stage.start,
                world,
                caller,
                tally,
            );
        }
    }
}

/// Runs the nodes of a stage a wave at a time.
fn run_in_waves<'a, S: Schema, E: Send>(
    frame: &Frame<'_, 'a, S, E>,
    nodes: &mut [Node<'a, S, E>],
    mut stage: Range<usize>,
    world: &mut World<S>,
    caller: &mut Caller<'_>,
    tally: &mut Tally<E>,
) {
    while let Some([_, later @ ..]) = nodes.get(stage.clone()) {
        let wave = stage.start
            ..stage.start + 1 + later.iter().take_while(|node| !node.starts_wave).count();
        stage.start = wave.end;
        if wave.len() == 1 {
            run_each(frame, nodes, wave, world, caller, tally);
            continue;
        }
        let version = world.store.version;
        wave.clone()
            .for_each(|index| decide(frame, nodes, index, world));
        tally.join(run_wave(
            frame,
            nodes.get_mut(wave.clone()).unwrap_or_default(),
            world,
            caller,
        ));
        if let Some(note_runs) = frame.settings.note_runs {
            note_runs(nodes, frame.contents, wave, version, world);
        }
    }
}
