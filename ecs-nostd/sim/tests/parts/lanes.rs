use ecs_sim::lanes::{Lane, LaneGraph, LaneGrid, LaneId, Place, Search, curve, polyline};
use ecs_sim::math::{Fix, Point, Real, fix, point};
use ecs_sim::{Error, TagFilter, Tags};

use crate::rig::{Dice, assert_near, distance, float, graph, lane, whole};

const ANY: TagFilter = TagFilter::EVERYTHING;

fn place(lane: LaneId, distance: f64) -> Place {
    Place {
        lane,
        distance: fix(distance),
    }
}

fn line(from: Point, to: Point) -> Lane {
    lane(polyline([from, to]))
}

/// Lanes between random junctions: straight, bent or curved.
pub fn random_graph(dice: &mut Dice) -> LaneGraph {
    let junctions: Vec<_> = (0..3 + dice.below(14)).map(|_| dice.point(300.0)).collect();
    let ends: Vec<_> = (0..2 + dice.below(60))
        .map(|_| {
            let from = dice.below(junctions.len());
            (
                from,
                (from + 1 + dice.below(junctions.len() - 1)) % junctions.len(),
            )
        })
        .collect();
    let lanes = ends.iter().map(|&(from, to)| {
        let (start, end) = (junctions[from], junctions[to]);
        let lane = match dice.below(3) {
            0 => line(start, end),
            1 => lane(polyline([start, dice.point(300.0), end])),
            _ => lane(curve::<6>([
                start,
                start + dice.point(50.0),
                end + dice.point(50.0),
                end,
            ])),
        };
        let links: Vec<_> = (0..)
            .zip(&ends)
            .filter(|(_, next)| next.0 == to && dice.percent(80))
            .map(|(id, _)| id)
            .take(6)
            .collect();
        let [left, right] =
            [(); 2].map(|()| dice.percent(15).then(|| dice.below(ends.len()) as LaneId));
        lane.with_links(&links)
            .with_adjacent(left, right)
            .with_tags(Tags(dice.below(16) as u32))
    });
    graph(lanes.collect())
}

pub fn random_place(dice: &mut Dice, graph: LaneGraph) -> Place {
    let lane = dice.below(graph.lanes().len());
    place(
        lane as LaneId,
        dice.within(float(graph.lanes()[lane].length())).abs(),
    )
}

/// The places to which one step leads, and what that costs, in `f64`.
fn steps(graph: LaneGraph, (id, share): (LaneId, f64)) -> Vec<((LaneId, f64), f64)> {
    let lane = graph.lane(id).unwrap();
    let point = |id| {
        let lane = graph.lane(id).unwrap();
        lane.pose::<Fix>(fix(share * float(lane.length()))).point
    };
    let links = lane
        .links()
        .iter()
        .map(|&next| ((next, 0.0), (1.0 - share) * float(lane.length())));
    let sides = [lane.left(), lane.right()].into_iter().flatten();
    links
        .chain(sides.map(|next| ((next, share), distance(point(id), point(next)))))
        .collect()
}

/// Relaxes every step until nothing improves.
fn shortest(graph: LaneGraph, start: Place, goal: Place, filter: TagFilter) -> Option<f64> {
    let length = |id| float(graph.lane(id).unwrap().length());
    let mut known = vec![(
        (start.lane, float(start.distance) / length(start.lane)),
        0.0,
    )];
    let mut has_improved = true;
    while std::mem::take(&mut has_improved) {
        for (from, cost) in known.clone() {
            for (to, way) in steps(graph, from)
                .into_iter()
                .filter(|(to, _)| filter.passes(graph.lane(to.0).unwrap().tags()))
            {
                match known.iter_mut().find(|(entry, _)| *entry == to) {
                    Some((_, best)) if *best <= cost + way => continue,
                    Some((_, best)) => *best = cost + way,
                    None => known.push((to, cost + way)),
                }
                has_improved = true;
            }
        }
    }
    let rests = known
        .iter()
        .filter(|((id, _), _)| *id == goal.lane)
        .map(|((id, share), cost)| (cost, float(goal.distance) - share * length(*id)));
    rests
        .filter(|(_, rest)| *rest >= 0.0)
        .map(|(cost, rest)| cost + rest)
        .min_by(f64::total_cmp)
}

#[test]
fn a_star_agrees_with_brute_force() {
    let (mut search, mut found, mut changes) = (Search::<128>::new(), 0, 0);
    for seed in 0..150 {
        let dice = &mut Dice::new(seed);
        let graph = random_graph(dice);
        for filter in [
            ANY,
            ANY,
            ANY.without(Tags(1)),
            TagFilter::any(Tags(6)),
            TagFilter::all(Tags(8)),
        ] {
            let (start, goal) = (random_place(dice, graph), random_place(dice, graph));
            let path = search.find(graph, start, goal, filter);
            let Some(expected) = shortest(graph, start, goal, filter) else {
                assert_eq!(path.unwrap_err(), Error::NoRoute, "seed {seed}");
                continue;
            };
            let (length, lanes) = (
                path.unwrap().length(),
                path.unwrap().lanes().collect::<Vec<_>>(),
            );
            assert!(
                (float(length) - expected).abs() < 0.05,
                "seed {seed}: {length} for {expected}"
            );
            assert_eq!([lanes[0], lanes[lanes.len() - 1]], [start.lane, goal.lane]);
            for [from, to] in lanes.array_windows() {
                assert!(
                    steps(graph, (*from, 0.0))
                        .iter()
                        .any(|((next, _), _)| next == to)
                );
                assert!(filter.passes(graph.lane(*to).unwrap().tags()));
                changes += usize::from(!graph.lane(*from).unwrap().links().contains(to));
            }
            found += 1;
        }
    }
    assert!(
        (200..700).contains(&found) && changes > 50,
        "{found} {changes}"
    );
}

#[test]
fn the_nearest_place_agrees_with_sampling() {
    for seed in 0..20 {
        let dice = &mut Dice::new(seed);
        let (graph, from, filter) = (
            random_graph(dice),
            dice.point(400.0),
            ANY.without(Tags(16 - seed as u32 % 2 * 15)),
        );
        let passing = graph
            .lanes()
            .iter()
            .filter(|lane| filter.passes(lane.tags()));
        let samples = passing.flat_map(|lane| {
            (0..=lane.length().floor() + 1).map(|along| lane.pose::<Fix>(whole(along)).point)
        });
        let least = samples
            .map(|sample| distance(sample, from))
            .min_by(f64::total_cmp)
            .unwrap();
        let (place, gap) = graph.nearest(from, filter).unwrap();
        assert!(
            (least - 0.51..least + 0.01).contains(&float(gap)),
            "seed {seed}"
        );
        assert!((distance(graph.pose(place).unwrap().point, from) - float(gap)).abs() < 0.01);
        assert_eq!(graph.nearest(from, TagFilter::all(Tags(16))), None);
    }
}

#[test]
fn a_grid_finds_the_same_nearest_place() {
    for seed in 0..30 {
        let dice = &mut Dice::new(seed);
        let (spread, size) = [(400.0, 10.0), (20.0, 30.0), (400_000.0, 900.0)][seed as usize % 3];
        let lanes: &[Lane; 200] = Box::leak(Box::new(std::array::from_fn(|index| {
            // A few are far longer than a cell.
            let (from, size) = (
                dice.point(spread),
                if index % 25 == 0 { 20.0 * size } else { size },
            );
            let line = polyline([from, from + dice.point(size), from + dice.point(size)]);
            lane(line).with_tags(Tags(1 << dice.below(3)))
        })));
        let plain = LaneGraph::try_new(lanes).unwrap();
        let indexed = LaneGraph::try_with_grid(Box::leak(Box::new(LaneGrid::new(lanes)))).unwrap();
        for filter in [0, 1, 8]
            .map(|tags| TagFilter::all(Tags(tags)))
            .into_iter()
            .cycle()
            .take(60)
        {
            let from = dice.point(1.3 * spread);
            assert_eq!(
                indexed.nearest(from, filter),
                plain.nearest(from, filter),
                "seed {seed}"
            );
        }
    }
    const EMPTY: LaneGraph = LaneGraph::with_grid(&LaneGrid::new(&[]));
    assert_eq!(EMPTY.nearest(point(0.0, 0.0), ANY), None);
}

fn ring() -> LaneGraph {
    let corners = [
        point(0.0, 0.0),
        point(10.0, 0.0),
        point(10.0, 10.0),
        point(0.0, 10.0),
    ];
    graph(
        (0..4)
            .map(|at| {
                line(corners[at], corners[(at + 1) % 4]).with_links(&[(at as LaneId + 1) % 4])
            })
            .collect(),
    )
}

#[test]
fn a_goal_behind_the_start_is_reached_round_the_block() {
    let mut search = Search::<5>::new();
    let path = search
        .find(ring(), place(0, 6.0), place(0, 2.0), ANY)
        .unwrap();
    assert_eq!(
        (path.length(), path.lanes().collect()),
        (whole(36), vec![0, 1, 2, 3, 0])
    );
    assert_eq!(
        search
            .find(ring(), place(0, -6.0), place(0, 99.0), ANY)
            .unwrap()
            .length(),
        whole(10)
    );
}

#[test]
fn a_search_says_what_stops_it() {
    let mut search = Search::<4>::new();
    let mut find = |goal| {
        search
            .find(ring(), place(0, 6.0), goal, ANY)
            .map(|path| path.length())
    };
    assert_eq!(
        find(place(0, 2.0)),
        Err(Error::Full {
            what: "nodes of the search",
            limit: 4
        })
    );
    assert_eq!(find(place(4, 0.0)), Err(Error::NoSuchLane(4)));
    assert_eq!(find(place(2, 1.0)), Ok(whole(15)));
}

#[test]
fn advancing_takes_the_chosen_links_and_is_bounded() {
    let mut at = place(0, 6.0);
    assert_eq!(
        (ring().advance(&mut at, whole(17), |_| Some(0)), at),
        (Ok(Fix::ZERO), place(2, 3.0))
    );
    assert_eq!(
        (ring().advance(&mut at, whole(9), |_| Some(1)), at),
        (Ok(whole(2)), place(2, 10.0))
    );
    assert_eq!(
        ring().advance(&mut at, whole(1000), |_| Some(0)),
        Ok(whole(960))
    );
}

#[test]
fn a_curve_keeps_to_its_shape() {
    // These control points make a quarter of a circle, to within 0.03 %.
    let arc = lane(curve::<17>([
        point(100.0, 0.0),
        point(100.0, 55.23),
        point(55.23, 100.0),
        point(0.0, 100.0),
    ]));
    assert!((float(arc.length()) - 157.08).abs() < 0.1);
    for along in (0..=150).step_by(10) {
        let (pose, angle) = (arc.pose::<f32>(whole(along)), f64::from(along) / 100.0);
        assert_near(pose.point, [100.0 * angle.cos(), 100.0 * angle.sin()], 0.2);
        assert_near(pose.direction, [-angle.sin(), angle.cos()], 0.06);
        assert_near(pose.aside(100.0), [0.0, 0.0], 6.0);
    }
    assert_eq!(arc.pose::<Fix>(Fix::MAX).point, point(0.0, 100.0));
}

#[test]
fn a_wrong_lane_is_named() {
    let (a, b) = (point(0.0, 0.0), point(1.0, 0.0));
    let bent = lane(polyline([a, b, a])).vertices();
    for (wrong, fault) in [
        (lane(polyline([a])), "fewer than two"),
        (line(a, a), "coincide"),
        (Lane::new(&bent[1..]), "a part of a line"),
        (line(point(-4e5, 0.0), point(4e5, 0.0)), "too long"),
        (line(a, b).with_width(-Fix::ONE), "negative"),
        (line(b, a).with_links(&[0; 7]), "more than six"),
        (line(b, a).with_links(&[LaneId::MAX]), "does not have"),
        (line(b, a).with_adjacent(None, Some(2)), "does not have"),
        (line(a, b).with_links(&[0]), "does not start at its end"),
    ] {
        let text = LaneGraph::try_new(vec![line(a, b), wrong].leak())
            .unwrap_err()
            .to_string();
        assert!(
            text.starts_with("lane 1: ") && text.contains(fault),
            "{text}"
        );
    }
    let many = LaneGraph::try_new(vec![line(a, b); 65_536].leak());
    assert_eq!(
        many.unwrap_err(),
        Error::Full {
            what: "lanes",
            limit: 65_535
        }
    );
}
