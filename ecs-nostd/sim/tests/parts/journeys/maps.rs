//! Maps of rooms and doors.

use ecs_sim::lanes::{Lane, LaneGraph, LaneId, polyline};
use ecs_sim::math::point;

use super::Xy;
use crate::rig::{Dice, graph, lane, whole};

/// The side of a room.
pub const ROOM: f64 = 32.0;

/// What a lane's gate does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rule {
    Open,
    Closed,
    /// It is open and closed in turn, for so many frames each.
    Alternates(usize),
    Limit(u16),
}

/// A lane from the middle of one room to that of the next.
#[derive(Clone, Copy, Debug)]
pub struct Passage {
    pub from: usize,
    pub to: usize,
    pub rule: Rule,
}

pub struct Map {
    pub graph: LaneGraph,
    pub passages: Vec<Passage>,
    pub walls: Vec<[Xy; 2]>,
}

pub fn line<const N: usize>(points: [Xy; N]) -> Lane {
    lane(polyline(points.map(|[x, y]| point(x, y))))
}

/// Builds the wall between two rooms, with a door if any lane passes it.
struct Mason {
    columns: usize,
    lanes: Vec<Lane>,
    passages: Vec<Passage>,
    walls: Vec<[Xy; 2]>,
}

impl Mason {
    /// `rules` are those of the lane from `first` to `second`, which is east or south of it, and back.
    fn part(&mut self, dice: &mut Dice, [first, second]: [usize; 2], rules: [Option<Rule>; 2]) {
        let (columns, is_east) = (self.columns, second == first + 1);
        // From the middle of the first room, towards the second and across that.
        let at = |ahead: f64, aside: f64| {
            let [x, y] = if is_east {
                [ahead, aside]
            } else {
                [aside, ahead]
            };
            let middle = |index: usize| (index as f64 + 0.5) * ROOM;
            [middle(first % columns) + x, middle(first / columns) + y]
        };
        let half = ROOM / 2.0;
        if rules == [None; 2] {
            return self.walls.push([at(half, -half), at(half, half)]);
        }
        let (door, width) = (dice.within(9.0), 3.25 + dice.within(0.75));
        self.walls.push([at(half, -half), at(half, door - width)]);
        self.walls.push([at(half, door + width), at(half, half)]);
        // The lanes run along the wall on both sides of it, unless the door is about in the middle.
        let [near, far] = [-1.0, 1.0].map(|side| half + side * (4.0 + dice.within(1.5)));
        let bend = -2.0 * door.signum();
        let mut points = [
            (0.0, 0.0),
            (near, bend),
            (near, door),
            (far, door),
            (far, bend),
            (ROOM, 0.0),
        ]
        .map(|(ahead, aside)| at(ahead, aside));
        for (rule, [from, to]) in rules.into_iter().zip([[first, second], [second, first]]) {
            if let Some(rule) = rule {
                self.lanes
                    .push(line(points).with_width(whole(3 * dice.below(2) as i32)));
                self.passages.push(Passage { from, to, rule });
            }
            points.reverse();
        }
    }
}

/// A hall of 3 by 3 to 4 by 4 rooms. The four in its first corner are a one-way ring of lanes with
/// limits. The other doors are two-way, and may have gates. A room may have no door, or only one that
/// leads in.
pub fn generate(dice: &mut Dice) -> Map {
    let [columns, rows] = [(); 2].map(|()| 3 + dice.below(2));
    let [width, depth] = [columns, rows].map(|count| count as f64 * ROOM);
    let corners = [[0.0, 0.0], [width, 0.0], [width, depth], [0.0, depth]];
    let walls = (0..4)
        .map(|side| [corners[side], corners[(side + 1) % 4]])
        .collect();
    let mut mason = Mason {
        columns,
        lanes: Vec::new(),
        passages: Vec::new(),
        walls,
    };
    let (ring, trap) = (
        Some(Rule::Limit(1 + dice.below(3) as u16)),
        columns * rows - 1,
    );
    for room in 0..columns * rows {
        let east = (room % columns + 1 < columns).then_some(room + 1);
        let south = (room / columns + 1 < rows).then_some(room + columns);
        for next in [east, south].into_iter().flatten() {
            let rules = match [room, next] {
                pair if pair == [0, 1] || pair == [1, columns + 1] => [ring, None],
                pair if pair == [0, columns] || pair == [columns, columns + 1] => [None, ring],
                _ if next == trap => [dice.percent(60).then_some(Rule::Open), None],
                _ => match dice.below(10) {
                    0..2 => [None; 2],
                    2 => [Some(Rule::Closed); 2],
                    3..5 => [(); 2].map(|()| Some(Rule::Alternates(30 + dice.below(300)))),
                    _ => [Some(Rule::Open); 2],
                },
            };
            mason.part(dice, [room, next], rules);
        }
    }
    let Mason {
        lanes,
        passages,
        walls,
        ..
    } = mason;
    let linked = lanes.iter().zip(&passages).map(|(lane, passage)| {
        let exits = (0..)
            .zip(&passages)
            .filter(|(_, next)| next.from == passage.to);
        lane.with_links(&Vec::from_iter(exits.map(|(id, _): (LaneId, _)| id)))
    });
    Map {
        graph: graph(linked.collect()),
        passages,
        walls,
    }
}

impl Map {
    /// Whether the lane `goal` can be entered from the end of the lane `start`, by gates that ever open.
    pub fn leads(&self, start: usize, goal: usize) -> bool {
        let mut rooms = vec![self.passages[start].to];
        for _ in &self.passages {
            for passage in self.passages.iter().filter(|it| it.rule != Rule::Closed) {
                if rooms.contains(&passage.from) && !rooms.contains(&passage.to) {
                    rooms.push(passage.to);
                }
            }
        }
        self.passages[goal].rule != Rule::Closed && rooms.contains(&self.passages[goal].from)
    }
}
