//! A robot: what it is made of, its battery, and what it does.

use core::marker::PhantomData;

use ecs_nostd::{Component, Entity, Query, SignalWriter, World};
use ecs_sim::avoidance::Solid;
use ecs_sim::detail::{Detailed, Due};
use ecs_sim::lanes::{Place, Traveller, Travels};
use ecs_sim::math::{Fix, Number, Point, fix};
use ecs_sim::movement::{Faces, Gaze, Mobile, Placed};
use ecs_sim::objects::{self, Request};
use ecs_sim::replication::Networked;
use ecs_sim::representation::{Form, Represented};
use ecs_sim::spawn::{Share, SpawnedBy, Spawner};
use ecs_sim::template::{Adds, Child};
use ecs_sim::traffic::HeedsTraffic;
use ecs_sim::tree::tasks::{ClaimObject, FollowPath, GoTo, LookAt, UseObject, Wait};
use ecs_sim::tree::{Context, State, Status, Task, Thinks, Transition, Tree, Trigger};
use ecs_sim::{Cue, Error, TagFilter};

use super::map::{Plan, SHELF, at_shelf};
use super::{CHARGER, CrowdSchema, Floor};
use crate::random::Random;

/// The radius of a robot.
pub const RADIUS: i32 = 3;
/// The milliseconds that a full battery lasts.
pub const FULL: u32 = 120_000;
const LOW: u32 = FULL / 4;
const CRITICAL: u32 = FULL / 10;
const CHARGING_MS: u32 = 6000;
const RUNNING_LOW: Cue = Cue::custom::<0>();

/// What a robot is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "inspect",
    derive(serde::Serialize, serde::Deserialize, ecs_nostd::snapshot::Reflect)
)]
pub enum Job {
    /// It goes for a crate.
    Fetching,
    /// It has one.
    Carrying,
    /// It has claimed a charger.
    Hungry,
    /// It is plugged in.
    Charging,
}

/// The demo's own state of a robot.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "inspect",
    derive(serde::Serialize, serde::Deserialize, ecs_nostd::snapshot::Reflect)
)]
// Without padding, a chunk of 4 KiB holds one more robot.
#[repr(C, packed)]
pub struct Robot {
    /// The milliseconds that its battery has left.
    pub charge: u32,
    /// What it is about.
    pub job: Job,
    /// How often it has been to a shelf.
    pub picks: u16,
    /// And to a charger.
    pub charges: u16,
    /// What its next goal is drawn from.
    pub(super) seed: u32,
}

/// The place on a lane from which a charger is reached.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "inspect",
    derive(serde::Serialize, serde::Deserialize, ecs_nostd::snapshot::Reflect)
)]
pub struct Dock(pub(super) Place);

/// Drains and fills the batteries whose turn it is.
pub(super) fn batteries(
    mut robots: Query<(Entity, &mut Robot, &Due)>,
    mut cues: SignalWriter<Cue>,
) -> Result<(), Error> {
    for (entity, robot, due) in &mut robots {
        let was_low = robot.charge < LOW;
        robot.charge = match robot.job {
            Job::Charging => robot
                .charge
                .saturating_add(due.elapsed().saturating_mul(FULL / CHARGING_MS))
                .min(FULL),
            _ => robot.charge.saturating_sub(due.elapsed()),
        };
        if robot.charge < LOW && !was_low {
            cues.send(entity, RUNNING_LOW)?;
        }
    }
    Ok(())
}

type Chassis<N> = (
    Placed<N>,
    Mobile<N>,
    Faces<N>,
    Solid<N>,
    Travels<N>,
    HeedsTraffic,
);
type Runner<N> = (
    Chassis<N>,
    Thinks,
    Detailed<N>,
    Represented<N>,
    Networked,
    Adds<(Robot,)>,
);

/// The templates and the tree, for one schema.
pub(super) struct Robots<S, N>(PhantomData<(S, N)>);

/// Sets the job while its state is active.
struct Doing(Job);

impl<S: ecs_nostd::Schema + ecs_nostd::Has<Robot>> Task<S> for Doing {
    fn enter(&self, context: &mut Context<'_, S>) -> Result<Status, Error> {
        let robot = context.world.get_mut::<Robot>(context.entity())?;
        robot.job = self.0;
        robot.charges = robot.charges.wrapping_add((self.0 == Job::Charging).into());
        Ok(Status::Running)
    }

    fn exit(&self, context: &mut Context<'_, S>) -> Result<(), Error> {
        context.world.get_mut::<Robot>(context.entity())?.job = Job::Fetching;
        Ok(())
    }
}

/// Takes or leaves a crate.
struct Pick;

impl<S: ecs_nostd::Schema + ecs_nostd::Has<Robot>> Task<S> for Pick {
    fn exit(&self, context: &mut Context<'_, S>) -> Result<(), Error> {
        let robot = context.world.get_mut::<Robot>(context.entity())?;
        robot.job = if robot.job == Job::Carrying {
            Job::Fetching
        } else {
            Job::Carrying
        };
        robot.picks = robot.picks.wrapping_add(1);
        Ok(())
    }
}

/// Claims a charger. One that is nearly empty takes it from one that is not.
struct ClaimCharger<N>(PhantomData<N>);

impl<N> ClaimCharger<N> {
    const fn with(priority: u8) -> ClaimObject<N> {
        ClaimObject::new(Request::new(TagFilter::all(CHARGER), fix(160.0)).with_priority(priority))
    }
}

impl<S: CrowdSchema<N>, N: Number> Task<S> for ClaimCharger<N> {
    fn enter(&self, context: &mut Context<'_, S>) -> Result<Status, Error> {
        let is_critical = context.world.get::<Robot>(context.entity())?.charge < CRITICAL;
        Self::with(is_critical.into()).enter(context)
    }

    fn tick(&self, context: &mut Context<'_, S>) -> Result<Status, Error> {
        Self::with(0).tick(context)
    }

    fn exit(&self, context: &mut Context<'_, S>) -> Result<(), Error> {
        Self::with(0).exit(context)
    }
}

impl<S: CrowdSchema<N>, N: Number> Robots<S, N> {
    const RUNNER: Runner<N> = (
        (
            Placed::new(),
            Mobile::new(fix(34.0), fix(160.0), fix(7.0)),
            Faces::new(),
            Solid::new(Fix::from_int(RADIUS)),
            Travels::new(),
            HeedsTraffic,
        ),
        Thinks(0),
        Detailed::new(),
        Represented::new([
            Form::Actor(0),
            Form::Instance,
            Form::Instance,
            Form::Nothing,
        ]),
        Networked::new(),
        Adds((Robot {
            charge: FULL,
            job: Job::Fetching,
            picks: 0,
            charges: 0,
            seed: 0,
        },)),
    );
    const HAULER: Child<Runner<N>, Mobile<N>> = Child {
        parent: Self::RUNNER,
        overrides: Mobile::new(fix(26.0), fix(140.0), fix(7.0)),
        adds: (),
    };

    pub const SPAWNER: Spawner<S> = Spawner::new(
        SpawnedBy(0),
        &[Share::new(3, &Self::RUNNER), Share::new(1, &Self::HAULER)],
    );

    const FACE_SHELF: LookAt<S, N> =
        LookAt::new(|world, robot| Self::shelf(world, robot, 100).map(Gaze::Point));

    const CHARGE: State<S> = State::new("charge")
        .enter_if(|world, robot| {
            world
                .get::<Robot>(robot)
                .is_ok_and(|robot| robot.charge < LOW)
        })
        .tasks(&[&ClaimCharger::<N>(PhantomData), &Doing(Job::Hungry)])
        .transitions(&[Transition::to("work", Trigger::Completed)])
        .children(&[
            State::new("to charger")
                .tasks(&[&FollowPath::<S, N>::new(Self::dock, TagFilter::EVERYTHING)])
                .transitions(&[Transition::to("dock", Trigger::Succeeded)]),
            State::new("dock")
                .tasks(&[&GoTo::<S, N>::slot(fix(1.5))])
                .transitions(&[
                    Transition::to("plugged in", Trigger::Succeeded),
                    Transition::to("work", Trigger::After(5000)),
                ]),
            State::new("plugged in").tasks(&[
                &UseObject(CHARGING_MS),
                &Self::FACE_SHELF,
                &Doing(Job::Charging),
            ]),
        ]);

    const WORK: State<S> = State::new("work")
        .transitions(&[
            Transition::to("charge", Trigger::Cue(RUNNING_LOW)),
            Transition::to("robot", Trigger::Completed),
        ])
        .children(&[
            State::new("to shelf")
                .tasks(&[&FollowPath::<S, N>::new(
                    Self::errand,
                    TagFilter::EVERYTHING,
                )])
                .transitions(&[Transition::to("pull over", Trigger::Succeeded)]),
            State::new("pull over")
                .tasks(&[&GoTo::<S, N>::new(
                    |world, robot| Self::shelf(world, robot, 0),
                    fix(1.5),
                )])
                // Another may be at that very spot.
                .transitions(&[
                    Transition::to("pick", Trigger::Succeeded),
                    Transition::to("pick", Trigger::After(2000)),
                ]),
            State::new("pick").tasks(&[&Wait(1200), &Self::FACE_SHELF, &Pick]),
        ]);

    pub const TREES: &'static [Tree<S>] = &[Tree::new(
        &State::new("robot").children(&[Self::CHARGE, Self::WORK]),
    )];

    /// A place at a shelf that is two or three crossings on.
    fn errand(world: &mut World<S>, robot: Entity) -> Option<Place> {
        let plan = world.resource::<Floor>().ok()?.plan;
        let mut crossing = Plan::crossing_of(world.get::<Traveller>(robot).ok()?.place()?.lane);
        let own = world.get_mut::<Robot>(robot).ok()?;
        own.seed = own.seed.wrapping_add(1);
        let (mut random, mut lane) = (Random::new(own.seed.into()), None);
        for _ in 0..3 {
            let first = random.below(4) as usize;
            let (direction, next) = (first..first + 4)
                .find_map(|direction| Some((direction, plan.neighbour(crossing, direction)?)))?;
            (lane, crossing) = (Some(Plan::aisle(crossing, direction)), next);
        }
        Some(Place {
            lane: lane?,
            distance: Fix::from_int(SHELF * 3 / 8 + i32::from(random.below(SHELF as u16 * 3 / 8))),
        })
    }

    fn dock(world: &mut World<S>, robot: Entity) -> Option<Place> {
        Some(world.get::<Dock>(objects::slot_of(world, robot)?.0).ok()?.0)
    }

    fn shelf(world: &World<S>, robot: Entity, beyond: i32) -> Option<Point> {
        at_shelf(
            world.resource::<Floor>().ok()?.graph,
            world.get::<Traveller>(robot).ok()?.goal()?,
            beyond,
        )
    }
}
