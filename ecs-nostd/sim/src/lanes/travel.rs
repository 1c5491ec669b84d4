//! The systems of travellers.

use core::cmp::Reverse;
use core::marker::PhantomData;

use ecs_nostd::{
    Entity, Has, Includes, Plugin, Query, ResMut, Resource, Schedule, ScheduleError, Schema,
    SignalWriter, Signals, World,
};

use super::follow::Follower;
use super::{LaneGraph, Search, Traveller, Trip};
use crate::least::Least;
use crate::math::{Fix, Number, Real};
use crate::movement::{Motion, Position, Steering};
use crate::{Cue, Error, Failure, phase};

/// The plugin that finds each [`Traveller`] a route and steers it along. Its systems are `plan` and
/// `follow`.
///
/// It runs up to `SEARCHES` searches of `NODES` nodes in a frame, for those that have waited
/// longest. A traveller keeps 21 steps of a route, and searches again after those. If a search runs out
/// of nodes, the trip ends as with no route, and `plan` reports the error.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Travel<N, const NODES: usize, const SEARCHES: usize>(Follower, PhantomData<N>);

type Agent<'a, N> = (
    Entity,
    &'a mut Traveller,
    &'a Position<N>,
    &'a mut Steering<N>,
);

impl<N, const NODES: usize, const SEARCHES: usize> Travel<N, NODES, SEARCHES> {
    /// Travellers head for the point that is `lookahead` farther along their route, which should be
    /// several frames' way. They have arrived within `tolerance` of their goal along its lane, unless
    /// they are farther from it than the two together.
    pub const fn new(graph: LaneGraph, lookahead: Fix, tolerance: Fix) -> Self {
        const { assert!(SEARCHES > 0, "there must be a search in a frame") };
        Self(
            Follower {
                graph,
                lookahead,
                tolerance,
            },
            PhantomData,
        )
    }
}

impl<N: Number, const NODES: usize, const SEARCHES: usize> Travel<N, NODES, SEARCHES> {
    fn plan(
        graph: LaneGraph,
        mut agents: Query<Agent<N>>,
        search: &mut Search<NODES>,
        mut cues: SignalWriter<Cue>,
    ) -> Result<(), Error> {
        let mut chosen = Least::<_, _, SEARCHES>::new();
        agents.for_each(|(entity, traveller, _, steering)| {
            if traveller.trip == Trip::Planning {
                traveller.waited = traveller.waited.saturating_add(1);
                chosen.offer(Reverse(traveller.waited), entity);
                *steering = Steering::Stand;
            }
        });
        let mut result = Ok(());
        for &(_, entity) in chosen.as_slice() {
            let (_, traveller, position, _) = agents.get_mut(entity)?;
            let nearest = || {
                Some(
                    graph
                        .nearest(position.vector().map(Real::to_fix), traveller.filter)?
                        .0,
                )
            };
            traveller.place = traveller.place.or_else(nearest);
            let start = traveller.place.ok_or(Error::NoRoute);
            match start
                .and_then(|start| search.find(graph, start, traveller.goal, traveller.filter))
            {
                Ok(path) => {
                    (traveller.route, traveller.is_partial) = path.route();
                    traveller.trip = Trip::Moving;
                }
                Err(error) => {
                    traveller.trip = Trip::NoRoute;
                    cues.send(entity, Cue::NO_ROUTE)?;
                    result = result.and(if error == Error::NoRoute {
                        Ok(())
                    } else {
                        Err(error)
                    });
                }
            }
        }
        result
    }

    fn follow(
        follower: &Follower,
        mut agents: Query<Agent<N>>,
        mut cues: SignalWriter<Cue>,
    ) -> Result<(), ecs_nostd::Error> {
        let mut result = Ok(());
        agents.for_each(|(entity, traveller, position, steering)| {
            if traveller.trip != Trip::Moving {
                return;
            }
            match follower.follow(traveller, position.vector()) {
                Some(next) => *steering = next,
                // It comes from a snapshot with another map.
                None => traveller.set_place(None),
            }
            if traveller.trip == Trip::Arrived {
                result = result.and(cues.send(entity, Cue::ARRIVED));
            }
        });
        result
    }
}

impl<N: Number, S, E: Failure, const NODES: usize, const SEARCHES: usize> Plugin<S, E>
    for Travel<N, NODES, SEARCHES>
where
    S: Schema
        + Has<Position<N>>
        + Includes<Motion<N>>
        + Has<Traveller>
        + Has<Resource<Search<NODES>>>
        + Has<Signals<Cue>>,
{
    fn install(
        self,
        world: &mut World<S>,
        schedule: &mut Schedule<S, E>,
    ) -> Result<(), ScheduleError> {
        let Self(follower @ Follower { graph, .. }, _) = self;
        let plan =
            move |agents: Query<Agent<N>>,
                  mut search: ResMut<Search<NODES>>,
                  cues: SignalWriter<Cue>| Self::plan(graph, agents, &mut search, cues);
        let follow = move |agents: Query<Agent<N>>, cues: SignalWriter<Cue>| {
            Self::follow(&follower, agents, cues)
        };
        schedule.add("plan", plan)?.in_phase(&phase::PLAN);
        schedule.add("follow", follow)?.in_phase(&phase::FOLLOW);
        world.insert_resource(Search::<NODES>::new());
        Ok(())
    }
}
