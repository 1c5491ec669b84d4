use ecs_nostd::{Entity, Resource, Signals, World, schema};
use ecs_sim::lanes::{Lane, LaneGraph, Place, Search, Travel, Traveller, Trip, polyline};
use ecs_sim::math::{Px, fix, point};
use ecs_sim::movement::{Gaze, Heading, Motion, Movement, Position, Steering, Turning};
use ecs_sim::objects::{self, Claim, Request, Slot};
use ecs_sim::tree::tasks::{ClaimObject, FollowPath, GoTo, LookAt, UseObject};
use ecs_sim::tree::{Mind, Minds, State, Status, Transition, Tree, Trigger};
use ecs_sim::{Clock, Cue, TagFilter, Tags};

use crate::rig::{Rig, assert_near, at, mover, whole};

schema! {
    Cafe: Position<Px>, Motion<Px>, Heading<Px>, Traveller, Slot, Claim, Mind, Resource<Search<4>>,
    Resource<Clock>, Signals<Cue>[8]
}

const ANY: TagFilter = TagFilter::EVERYTHING;
const STREET: LaneGraph =
    LaneGraph::new(&[Lane::new(&polyline([point(0.0, 0.0), point(100.0, 0.0)]))]);

static VISIT: [Tree<Cafe>; 1] = [Tree::new(
    &State::new("visit")
        .tasks(&[&ClaimObject::<Px>::new(
            Request::new(ANY, fix(99.0)).with_priority(1),
        )])
        .children(&[
            State::new("walk")
                .tasks(&[&FollowPath::<_, Px>::new(
                    |_, _| {
                        Some(Place {
                            lane: 0,
                            distance: fix(60.0),
                        })
                    },
                    ANY,
                )])
                .transitions(&[Transition::to("step in", Trigger::Succeeded)]),
            State::new("step in")
                .tasks(&[&GoTo::<_, Px>::slot(fix(0.5))])
                .transitions(&[Transition::to("sit", Trigger::Succeeded)]),
            State::new("sit").tasks(&[
                &UseObject(2000),
                &LookAt::<_, Px>::new(|_, _| Some(Gaze::Point(point(0.0, 20.0)))),
            ]),
        ]),
)];

fn cafe() -> (Rig<Cafe>, Entity, Entity) {
    let mut rig = Rig::new()
        .with(Clock::fixed(1000, 50))
        .with(Minds::<_, 4>::new(&VISIT))
        .with(Movement::<Px>::new())
        .with(Turning::<Px>::new(whole(4), whole(1)))
        .with(Travel::<Px, 4, 1>::new(STREET, whole(6), whole(1)));
    let seat = rig
        .world
        .spawn((Slot { tags: Tags::NONE }, at::<Px>(60.0, 20.0)))
        .unwrap();
    let guest = rig.world.spawn((
        mover::<Px>(at(0.0, 0.0), 20.0, Steering::Stand),
        Heading::<Px>::default(),
        Traveller::new(),
        Mind::new(0),
    ));
    (rig, seat, guest.unwrap())
}

fn status(world: &World<Cafe>, guest: Entity) -> Status {
    world.get::<Mind>(guest).unwrap().status()
}

#[test]
fn a_guest_walks_to_a_seat_uses_it_and_frees_it() {
    let (mut rig, seat, guest) = cafe();
    rig.run_until(200, |world| {
        objects::user_of(world, seat).unwrap().1.is_occupied()
    });
    assert_near(
        rig.world.get::<Position<Px>>(guest).unwrap().vector(),
        [60.0, 20.0],
        0.5,
    );
    assert_eq!(
        rig.run_until(200, |world| status(world, guest) == Status::Succeeded),
        40
    );
    let heading = rig.world.get::<Heading<Px>>(guest).unwrap();
    assert_near(heading.direction, [-1.0, 0.0], 0.02);
    assert_eq!(
        (heading.gaze, objects::user_of(&rig.world, seat)),
        (Gaze::Ahead, None)
    );
}

#[test]
fn one_who_loses_the_seat_stops_and_leaves_it_to_the_winner() {
    let (mut rig, seat, guest) = cafe();
    rig.run(20);
    let rival = rig.world.spawn(()).unwrap();
    objects::claim(&mut rig.world, rival, seat, 2).unwrap();
    rig.run(1);
    assert_eq!(
        (
            status(&rig.world, guest),
            rig.world.get::<Traveller>(guest).unwrap().trip()
        ),
        (Status::Failed, Trip::Idle)
    );
    assert_eq!(
        (
            rig.world.get::<Steering<Px>>(guest),
            objects::user_of(&rig.world, seat).unwrap().0
        ),
        (Ok(&Steering::<Px>::Stand), rival)
    );

    rig.world.insert(guest, Mind::new(0)).unwrap();
    rig.run(1);
    assert_eq!(status(&rig.world, guest), Status::Failed);
}

#[test]
fn a_tree_that_is_started_again_finds_the_slot_that_it_has() {
    let (mut rig, seat, guest) = cafe();
    rig.run(20);
    rig.world.insert(guest, Mind::new(0)).unwrap();
    rig.run(1);
    assert_eq!(
        (
            status(&rig.world, guest),
            objects::user_of(&rig.world, seat).map(|(user, _)| user)
        ),
        (Status::Running, Some(guest))
    );
}
