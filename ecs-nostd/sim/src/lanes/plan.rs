//! Finding a traveller its place on the lanes, and its route from there.

use core::cmp::Reverse;

use ecs_nostd::{Entity, Query, SignalWriter};

use super::{LaneGraph, Notes, Place, Search, Traveller, Trip};
use crate::least::Least;
use crate::math::{Number, Point, Real};
use crate::movement::{Position, Purpose, Sight, Steering, Waypoint};
use crate::{Cue, Error};

/// At how many of the nearest pieces of lanes a traveller looks for a way to join them.
const CANDIDATES: usize = 12;
/// How often it goes through those, since a crowd may move it while it looks.
const ROUNDS: usize = 3;

pub(super) type Agent<'a, N> = (
    Entity,
    &'a mut Traveller,
    &'a Position<N>,
    &'a mut Steering<N>,
);

/// The point at which the traveller is trying to join the lanes.
fn attempt<N: Number>(steering: &Steering<N>) -> Option<Waypoint<N>> {
    match *steering {
        Steering::Follow(point) if matches!(point.purpose, Purpose::Join | Purpose::Rejoin) => {
            Some(point)
        }
        _ => None,
    }
}

/// Has the walls look at the way to the place that is the `rank`th nearest to `position`.
fn try_joining<N: Number>(
    graph: LaneGraph,
    traveller: &mut Traveller,
    steering: &mut Steering<N>,
    position: Point,
    (purpose, rank): (Purpose, u8),
) -> Result<(), Error> {
    let nearest = graph.nearest_few::<CANDIDATES>(position, traveller.filter);
    let mut all = (0..ROUNDS).flat_map(|_| nearest.as_slice());
    traveller.put(all.nth(usize::from(rank)).map(|&(_, place)| place));
    let pose = graph.pose(traveller.place().ok_or(Error::NoRoute)?)?;
    *steering = Steering::Follow(Waypoint {
        retries: rank,
        ..Waypoint::new(pose.point.map(N::from_real), purpose)
    });
    Ok(())
}

/// Gives a traveller its route, or else the next place at which it may join the lanes.
///
/// One that starts a trip takes the nearest place that it can see. One that was pushed behind a wall
/// takes the nearest that it can see and that has a route, since it had one before.
fn plan_one<N: Number, const NODES: usize>(
    graph: LaneGraph,
    search: &mut Search<NODES>,
    traveller: &mut Traveller,
    steering: &mut Steering<N>,
    position: Point,
) -> Result<(), Error> {
    let (attempt, is_placed) = (attempt(steering), traveller.place().is_some());
    let start: Option<Place> = match attempt {
        Some(attempt) => traveller.place().filter(|_| attempt.sight != Sight::Hidden),
        // Most can see the nearest place, and the others find that out as they set off.
        None => traveller
            .place()
            .or_else(|| Some(graph.nearest(position, traveller.filter)?.0)),
    };
    if let Some(start) = start {
        match search.find(graph, start, traveller.destination(), traveller.filter) {
            Ok(path) => {
                (traveller.route, traveller.is_partial) = path.route();
                traveller.put(Some(start));
                traveller.trip = Trip::Moving;
                *steering = Steering::Stand;
                return Ok(());
            }
            Err(Error::NoRoute)
                if attempt.map_or(!is_placed, |it| it.purpose == Purpose::Rejoin) => {}
            Err(error) => return Err(error),
        }
    }
    let next = attempt.map_or((Purpose::Join, 0), |attempt| {
        (
            attempt.purpose,
            attempt.retries.saturating_add(is_placed.into()),
        )
    });
    try_joining(graph, traveller, steering, position, next)
}

/// Plans for the `SEARCHES` travellers that have waited longest. The others stand.
pub(super) fn plan<N: Number, const NODES: usize, const SEARCHES: usize>(
    graph: LaneGraph,
    mut agents: Query<Agent<N>>,
    search: &mut Search<NODES>,
    mut cues: SignalWriter<Cue>,
) -> Result<(), Error> {
    let mut chosen = Least::<_, _, SEARCHES>::new();
    agents.for_each(|(entity, traveller, _, steering)| {
        if traveller.trip == Trip::Planning {
            chosen.offer(Reverse(traveller.notes.wait()), entity);
            if attempt(steering).is_none() {
                *steering = Steering::Stand;
            }
        }
    });
    let mut result = Ok(());
    for &(_, entity) in chosen.as_slice() {
        let (_, traveller, position, steering) = agents.get_mut(entity)?;
        let position = position.vector().map(Real::to_fix);
        traveller.notes.stop_waiting();
        traveller.notes.set(Notes::SEEN | Notes::REVIEWED, false);
        if let Err(error) = plan_one(graph, search, traveller, steering, position) {
            (traveller.trip, *steering) = (Trip::NoRoute, Steering::Stand);
            cues.send(entity, Cue::NO_ROUTE)?;
            if error != Error::NoRoute {
                result = result.and(Err(error));
            }
        }
    }
    result
}
