//! The systems of state trees.

use core::cmp::Reverse;
use core::marker::PhantomData;

use ecs_nostd::query::InSchema;
use ecs_nostd::{
    Entity, Has, IncludeDisabled, Plugin, Query, Res, Resource, Schedule, ScheduleError, Schema,
    Signal, SignalReader, Signals, World,
};

use super::run::run;
use super::{Mind, Status, Tree};
use crate::detail::{ByLevel, EveryFrame, Pace};
use crate::least::Least;
use crate::{Clock, Cue, Error, Failure, phase};

/// The plugin that runs the tree of each [`Mind`]. Its systems are `listen` and `think`.
///
/// Up to `RUNS` trees run in a frame, those that have been due longest first. The others keep their
/// cues, and so does an entity while it is disabled. After 2³¹ ticks of that, its run may be late by
/// as many.
pub struct Minds<S: Schema, const RUNS: usize, P = EveryFrame>(&'static [Tree<S>], PhantomData<P>);

opaque_format!([S: Schema, const RUNS: usize, P] Minds<S, RUNS, P>, "Minds");

impl<S: Schema, const RUNS: usize> Minds<S, RUNS> {
    /// With these trees.
    pub const fn new(trees: &'static [Tree<S>]) -> Self {
        const { assert!(RUNS > 0, "there must be a run in a frame") };
        Self(trees, PhantomData)
    }

    /// Runs a tree that has a cue or a timer to attend to only when its entity is
    /// [`Due`](crate::detail::Due). Its tasks and delays still count all the time that has passed.
    pub const fn paced(self) -> Minds<S, RUNS, ByLevel> {
        Minds(self.0, PhantomData)
    }
}

fn listen(
    signals: SignalReader<Cue>,
    mut minds: Query<&mut Mind, IncludeDisabled>,
    clock: Res<Clock>,
) -> Result<(), Error> {
    let hear = |mind: &mut Mind, cues: u32| {
        mind.cues |= cues;
        mind.due = mind
            .due
            .time()
            .filter(|&due| clock.since(due) >= 0)
            .or(Some(clock.now()))
            .into();
    };
    if let Some(convert) = clock.conversion() {
        let saved_at = clock.now().wrapping_sub(clock.passed());
        minds.for_each(|mind| mind.convert_times(saved_at, &convert));
    }
    let missed = signals.missed();
    for (entity, cues) in signals {
        if let Ok(mind) = minds.get_mut(entity) {
            hear(mind, cues.bits());
        }
    }
    if missed > 0 {
        minds.for_each(|mind| hear(mind, Cue::WAKE.mask()));
        return Err(Error::MissedCues(missed));
    }
    Ok(())
}

fn think<S, const RUNS: usize, P: Pace>(
    trees: &[Tree<S>],
    world: &mut World<S>,
) -> Result<(), Error>
where
    P::Filter: InSchema<S>,
    S: Schema + Has<Mind> + Has<Resource<Clock>>,
{
    let (clock, mut chosen) = (*world.resource::<Clock>()?, Least::<_, _, RUNS>::new());
    world
        .query_filtered::<(Entity, &mut Mind), P::Filter>()
        .for_each(|(entity, mind)| {
            // A new one is due from when it is first seen, so a stream of them starves no other.
            if mind.active.len() == 0 && mind.due.time().is_none() {
                mind.due = Some(clock.now()).into();
            }
            let overdue = mind.due.time().map_or(-1, |due| clock.since(due));
            if overdue >= 0 && mind.status == Status::Running {
                chosen.offer(Reverse(overdue), entity);
            }
        });
    let mut result = Ok(());
    for &(_, entity) in chosen.as_slice() {
        // An earlier run may have despawned it.
        let Ok(&(mut mind)) = world.get::<Mind>(entity) else {
            continue;
        };
        let before = mind;
        result = result.and(match trees.get(usize::from(mind.tree)) {
            Some(tree) => run(tree, world, entity, &mut mind, clock.now()),
            None => {
                mind.status = Status::Failed;
                Err(Error::NoSuchTree(mind.tree))
            }
        });
        if let Ok(stored) = world.get_mut::<Mind>(entity)
            && *stored == before
        {
            *stored = mind;
        }
    }
    result
}

impl<S, E: Failure, const RUNS: usize, P: Pace> Plugin<S, E> for Minds<S, RUNS, P>
where
    P::Filter: InSchema<S>,
    S: Schema + Has<Mind> + Has<Resource<Clock>> + Has<Signals<Cue>>,
{
    fn install(self, _: &mut World<S>, schedule: &mut Schedule<S, E>) -> Result<(), ScheduleError> {
        let trees = self.0;
        schedule.add("listen", listen)?.in_phase(&phase::THINK);
        schedule
            .add("think", move |world: &mut World<S>| {
                think::<S, RUNS, P>(trees, world)
            })?
            .in_phase(&phase::THINK);
        Ok(())
    }
}
