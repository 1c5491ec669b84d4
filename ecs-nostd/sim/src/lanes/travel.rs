//! The plugin of travellers, and the system that steers them.

use core::marker::PhantomData;

use ecs_nostd::query::InSchema;
use ecs_nostd::{
    Has, Includes, Plugin, Query, Res, ResMut, Resource, Schedule, ScheduleError, Schema,
    SignalWriter, Signals, World,
};

use super::follow::{Astray, Follower};
use super::plan::{Agent, plan};
use super::{LaneGraph, Notes, Search, Traveller, Trip, stalls};
use crate::detail::{ByLevel, EveryFrame, Pace};
use crate::math::{Fix, Number, Real, Vector, fix};
use crate::movement::{Motion, Position, Purpose, Sight, Steering, Waypoint};
use crate::{Clock, Cue, Failure, phase};

/// The plugin that finds each [`Traveller`] a route and steers it along. Its systems are `plan`,
/// `follow` and `stalls`.
///
/// It runs up to `SEARCHES` searches of `NODES` nodes in a frame, for those that have waited
/// longest. A traveller keeps 21 steps of a route, and searches again after those. If a search runs out
/// of nodes, the trip ends as with no route, and `plan` reports the error.
///
/// Where [`Walls`](crate::avoidance::Walls) is installed, a traveller with a body gets on only towards
/// a point that it can see. If it is pushed behind a wall, it plans again from a place that it can see.
///
/// Travellers that are in a jam back off in turns, by the way that they want to go. One that has arrived
/// comes to rest at its goal, and then has `Steering::Stand`, so that others can push it aside.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Travel<N, const NODES: usize, const SEARCHES: usize, P = EveryFrame>(
    Follower,
    PhantomData<(N, P)>,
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

    /// Has each traveller choose its next waypoint only when it is [`Due`](crate::detail::Due), or
    /// when it is about to reach the last one, must stop for traffic or has a wall in its way. It
    /// goes on moving in between. This adds the system `follow early`.
    pub const fn paced(self) -> Travel<N, NODES, SEARCHES, ByLevel> {
        Travel(self.0, PhantomData)
    }
}

/// Takes a traveller's turn, and returns whether it has arrived.
#[inline(never)]
fn take_turn<N: Number>(
    follower: &Follower,
    traveller: &mut Traveller,
    steering: &mut Steering<N>,
    position: Vector<N>,
    skips_frames: bool,
) -> bool {
    let last = match *steering {
        Steering::Follow(last) => Some(last),
        _ => None,
    };
    match follower.follow(traveller, last, position, skips_frames) {
        Ok(next) => *steering = Steering::Follow(next),
        Err(astray) => {
            traveller.put(None);
            traveller.trip = Trip::Planning;
            traveller.notes.set(Notes::SEEN, false);
            let here = position.map(N::from_real);
            *steering = match astray {
                Astray::OffMap => Steering::Stand,
                Astray::BehindWall => Steering::Follow(Waypoint::new(here, Purpose::Rejoin)),
            };
        }
    }
    traveller.set_halt(None);
    traveller.trip == Trip::Arrived
}

/// Steers the travellers whose turn it is.
fn follow<N: Number, P: Pace>(
    follower: &Follower,
    mut agents: Query<(Agent<N>, P::Data), P::Filter>,
    clock: &Clock,
    mut cues: SignalWriter<Cue>,
) -> Result<(), ecs_nostd::Error> {
    let mut result = Ok(());
    agents.for_each(|((entity, traveller, position, steering), pace)| {
        if traveller.trip == Trip::Moving
            && take_turn(
                follower,
                traveller,
                steering,
                position.vector(),
                P::skipped(pace, clock) > 0,
            )
        {
            result = result.and(cues.send(entity, Cue::ARRIVED));
        }
    });
    result
}

/// Steers those of the others that cannot wait for their turn.
fn follow_early<N: Number, P: Pace>(
    follower: &Follower,
    mut agents: Query<Agent<N>, P::Others>,
    mut cues: SignalWriter<Cue>,
) -> Result<(), ecs_nostd::Error> {
    let near = <N::Real>::from(follower.lookahead * const { fix(0.5) }).squared();
    let mut result = Ok(());
    agents.for_each(|(entity, traveller, position, steering)| {
        if traveller.trip != Trip::Moving {
            return;
        }
        if let Steering::Follow(last) = steering
            && last.sight != Sight::Hidden
            && last.is_queuing() == traveller.halt().is_some()
            && (last.purpose == Purpose::Wait
                || (last.point.map(N::real) - position.vector()).squared() >= near)
        {
            traveller.set_halt(None);
        } else if take_turn(follower, traveller, steering, position.vector(), true) {
            result = result.and(cues.send(entity, Cue::ARRIVED));
        }
    });
    result
}

impl<N: Number, S, E: Failure, const NODES: usize, const SEARCHES: usize, P: Pace> Plugin<S, E>
    for Travel<N, NODES, SEARCHES, P>
where
    P::Data: InSchema<S>,
    P::Filter: InSchema<S>,
    P::Others: InSchema<S>,
    S: Schema
        + Has<Position<N>>
        + Includes<Motion<N>>
        + Has<Traveller>
        + Has<Resource<Search<NODES>>>
        + Has<Resource<Clock>>
        + Has<Signals<Cue>>,
{
    fn install(
        self,
        world: &mut World<S>,
        schedule: &mut Schedule<S, E>,
    ) -> Result<(), ScheduleError> {
        let Self(follower @ Follower { graph, .. }, _) = self;
        let plan = move |agents: Query<Agent<N>>,
                         mut search: ResMut<Search<NODES>>,
                         cues: SignalWriter<Cue>| {
            plan::<N, NODES, SEARCHES>(graph, agents, &mut search, cues)
        };
        let follow = move |agents: Query<(Agent<N>, P::Data), P::Filter>,
                           clock: Res<Clock>,
                           cues: SignalWriter<Cue>| {
            follow::<N, P>(&follower, agents, &clock, cues)
        };
        schedule.add("plan", plan)?.in_phase(&phase::PLAN);
        schedule.add("follow", follow)?.in_phase(&phase::FOLLOW);
        if P::SKIPS_FRAMES {
            let early = move |agents: Query<Agent<N>, P::Others>, cues: SignalWriter<Cue>| {
                follow_early::<N, P>(&follower, agents, cues)
            };
            schedule
                .add("follow early", early)?
                .in_phase(&phase::FOLLOW);
        }
        schedule
            .add("stalls", stalls::watch::<N>)?
            .in_phase(&phase::FOLLOW);
        world.insert_resource(Search::<NODES>::new());
        Ok(())
    }
}
