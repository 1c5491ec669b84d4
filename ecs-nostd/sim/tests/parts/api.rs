//! What a program may rely on in every release.

use ecs_nostd::schema;
use ecs_sim::avoidance::Repulsion;
use ecs_sim::math::{Fix, Vec2, fix};
use ecs_sim::objects::Request;
use ecs_sim::replication::{Bubble, Client, Interest, Report, Server};
use ecs_sim::representation::Casting;
use ecs_sim::spatial::Grid;
use ecs_sim::spawn::{Spawner, Stopped};
use ecs_sim::template::Needs;
use ecs_sim::tree::{Mind, Tree};
use ecs_sim::{Error, TagFilter, Tags};

#[test]
fn options_and_reports_can_be_statics() {
    static SOFT: Repulsion = Repulsion::new(fix(1.0), fix(2.0));
    static WARY: Repulsion = SOFT.with_evasion(fix(3.0), fix(4.0));
    static REQUEST: Request = Request::new(TagFilter::EVERYTHING, fix(5.0));
    static INTEREST: Interest = Interest::new(fix(6.0), 7);
    static BUBBLE: Bubble<f32> = Bubble::new(Vec2::ZERO, 8.0, 9);
    static REPORT: Report = Report::new();
    static STOPPED: Stopped = Stopped::new(Error::NoShares, 10);

    assert_eq!((SOFT.horizon, SOFT.evasion), (Fix::ZERO, Fix::ZERO));
    assert_eq!(
        [WARY.margin, WARY.separation, WARY.horizon, WARY.evasion],
        [1, 2, 3, 4].map(Fix::from_int)
    );
    assert_eq!((REQUEST.radius, REQUEST.priority), (fix(5.0), 0));
    assert_eq!(REQUEST.with_priority(3).priority, 3);
    assert_eq!((INTEREST.rank, INTEREST.period), (fix(6.0), 7));
    assert_eq!((BUBBLE.radius, BUBBLE.max_period), (8.0, 9));
    assert_eq!((REPORT.is_connected, REPORT.entities), (false, 0));
    assert_eq!((STOPPED.error, STOPPED.spawned), (Error::NoShares, 10));
}

#[test]
fn a_union_has_the_tags_of_either_set() {
    assert_eq!(Tags(0b011).union(Tags(0b110)), Tags(0b111));
}

#[test]
fn large_types_print_their_name_whatever_they_hold() {
    #[derive(Clone, Copy)]
    struct Mute;
    schema! { Hall: Mind }
    fn is_debug<T: std::fmt::Debug>() {}

    is_debug::<(Server<Mute, 1, 64>, Client<Mute, 1, 64>)>();
    is_debug::<(Casting<f32, Mute, 1>, Needs<Mute>)>();
    is_debug::<(Tree<Hall>, Spawner<Hall>)>();
    let mut grid = Grid::<_, 1>::new(1.0_f32);
    grid.insert((Mute, Vec2::ZERO)).unwrap();
    assert_eq!(format!("{grid:?}"), "Grid { .. }");
}
