//! Generators of places. They use no floating point, and the same seed gives the same places on
//! every target.

use rand_xoshiro::Xoshiro128PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

use super::Spot;
use crate::TagFilter;
use crate::lanes::{LaneGraph, Place};
use crate::math::{Fix, Point, Rect, Vec2};

/// How many points in a row [`random`] lets its filter refuse before it ends.
pub const MAX_TRIES: usize = 256;

/// Rows of `columns` places each, from `first` on, `spacing` apart along each axis.
pub fn grid(first: Point, spacing: Point, columns: u16) -> impl Iterator<Item = Spot> + Clone {
    let rows = if columns == 0 { 0 } else { u16::MAX };
    (0..rows).flat_map(move |row| {
        (0..columns).map(move |column| {
            let steps = Vec2::new(column, row).map(|count| Fix::from_int(count.into()));
            Spot::at(first + Vec2::new(spacing.x * steps.x, spacing.y * steps.y))
        })
    })
}

/// Random places in `area` that `is_free` passes. It ends after [`MAX_TRIES`] that do not.
pub fn random(
    area: Rect<Fix>,
    seed: u64,
    is_free: impl Fn(Point) -> bool + Clone,
) -> impl Iterator<Item = Spot> + Clone {
    let mut dice = Xoshiro128PlusPlus::seed_from_u64(seed);
    let mut between = move |min: Fix, max: Fix| {
        let (min, max) = (min.min(max).to_bits(), min.max(max).to_bits());
        let part = (u64::from(dice.next_u32()) * u64::from(max.abs_diff(min))) >> 32;
        Fix::from_bits(min.wrapping_add_unsigned(part as u32))
    };
    core::iter::from_fn(move || {
        let mut tries = (0..MAX_TRIES).map(|_| {
            Vec2::new(
                between(area.min.x, area.max.x),
                between(area.min.y, area.max.y),
            )
        });
        tries.find(|&point| is_free(point)).map(Spot::at)
    })
}

/// `count` places at equal distances along all the lanes that pass `filter`, or none if none does.
pub fn along_lanes(
    graph: LaneGraph,
    filter: TagFilter,
    count: usize,
) -> impl Iterator<Item = Spot> + Clone {
    let mut lanes = graph
        .iter()
        .filter(move |(_, lane)| filter.passes(lane.tags()));
    let bits = |length: Fix| u64::from(length.to_bits().unsigned_abs());
    let total: u64 = lanes.clone().map(|(_, lane)| bits(lane.length())).sum();
    let gap = total.checked_div(count as u64).unwrap_or(0);
    let (mut current, mut along) = (lanes.next(), gap / 2);
    (0..count).map_while(move |_| {
        let (mut id, mut lane) = current?;
        while along >= bits(lane.length()) {
            along -= bits(lane.length());
            (id, lane) = lanes.next()?;
        }
        let distance = Fix::from_bits(along as i32);
        (current, along) = (Some((id, lane)), along + gap);
        let pose = lane.pose(distance);
        Some(Spot {
            position: pose.point,
            direction: pose.direction,
            on_lane: Some(Place { lane: id, distance }),
        })
    })
}
