use ecs_sim::Error;
use ecs_sim::math::{Number, Real, Rect, Vec2, fix};
use ecs_sim::spatial::{Bounded, Grid};

use crate::rig::Dice;

const ITEMS: usize = 60;

/// Spread out, in a heap, on the edges of cells, or far beyond them all.
fn place<R: Real>(dice: &mut Dice) -> Vec2<R> {
    match dice.below(8) {
        0 => dice.point(0.01),
        1 => dice
            .point(6.0)
            .map(|value| fix(8.0 * f64::from(value.floor()))),
        2 => dice.point(200_000.0),
        _ => dice.point(50.0),
    }
    .cast()
}

fn size<R: Real>(dice: &mut Dice) -> R {
    let most = [0.0, 3.0, 8.0, 20.0, 100.0, 100_000.0][dice.below(6)];
    fix(if dice.percent(20) {
        most
    } else {
        dice.within(most).abs()
    })
    .into()
}

fn area<R: Real>(dice: &mut Dice) -> Rect<R> {
    let min = place(dice);
    Rect {
        min,
        max: min + Vec2::new(size(dice), size(dice)),
    }
}

fn sorted<T: Ord>(mut found: Vec<T>) -> Vec<T> {
    found.sort();
    found
}

fn agrees<R: Real, B: Copy>(shape: fn(&mut Dice) -> B)
where
    (usize, B): Bounded<Real = R>,
{
    let mut results = 0;
    for seed in 0..120 {
        let dice = &mut Dice::new(seed);
        let mut grid =
            Grid::<_, ITEMS>::new(fix([0.0, 0.3, 8.0, 8.0, 25.0, 1e6][seed as usize % 6]).into());
        grid.insert((99, shape(dice))).unwrap();
        grid.clear();
        let items: Vec<_> = (0..dice.below(ITEMS + 1))
            .map(|key| (key, shape(dice)))
            .collect();
        items.iter().for_each(|&item| grid.insert(item).unwrap());
        let keys = |passes: &dyn Fn(&(usize, B)) -> bool| {
            items
                .iter()
                .filter(|item| passes(item))
                .map(|item| item.0)
                .collect::<Vec<_>>()
        };

        for _ in 0..10 {
            let (area, centre, radius) = (area::<R>(dice), place::<R>(dice), size::<R>(dice));
            let (mut in_box, mut in_radius) = (Vec::new(), Vec::new());
            grid.in_box(area, |item| in_box.push(item.0));
            grid.in_radius(centre, radius, |item| in_radius.push(item.0));
            results += in_box.len().min(in_radius.len());
            assert_eq!(
                sorted(in_box),
                keys(&|item| item.bounds().meets(&area)),
                "seed {seed}"
            );
            let mut near =
                keys(&|item| item.bounds().gap(&Rect::at(centre)).squared() <= radius.squared());
            assert_eq!(sorted(in_radius), near, "seed {seed}");

            near.retain(|key| key % 3 != 0);
            let square = |key: usize| items[key].squared_distance(centre);
            near.sort_by(|&a, &b| square(a).partial_cmp(&square(b)).unwrap());
            let expected: Vec<_> = near
                .iter()
                .take(4)
                .map(|&key| (key, R::root(square(key))))
                .collect();
            let nearest = grid.nearest::<4>(centre, radius, |item| item.0 % 3 != 0);
            assert_eq!(
                nearest
                    .iter()
                    .map(|(item, gap)| (item.0, *gap))
                    .collect::<Vec<_>>(),
                expected,
                "seed {seed}"
            );
        }

        let (gap, mut pairs) = (size::<R>(dice), Vec::new());
        grid.pairs(gap, |a, b| pairs.push((a.0, b.0)));
        let all = items
            .iter()
            .flat_map(|a| items[a.0 + 1..].iter().map(move |b| (a, b)));
        let near = all.filter(|(a, b)| a.bounds().gap(&b.bounds()).squared() <= gap.squared());
        assert_eq!(
            sorted(pairs),
            near.map(|(a, b)| (a.0, b.0)).collect::<Vec<_>>(),
            "seed {seed}"
        );
    }
    assert!(results > 200, "{results}");
}

fn points_agree_with_brute_force<N: Number>() {
    agrees::<N::Real, _>(place::<N::Real>);
}

fn boxes_agree_with_brute_force<N: Number>() {
    agrees::<N::Real, _>(area::<N::Real>);
}

in_each_number!(points_agree_with_brute_force, boxes_agree_with_brute_force);

#[test]
fn what_does_not_fit_is_refused() {
    let mut grid = Grid::<(u8, Vec2<f32>), 1>::new(1.0);
    assert_eq!(
        grid.insert((0, Vec2::new(f32::NAN, 0.0))),
        Err(Error::InvalidBounds)
    );
    grid.insert((1, Vec2::new(-3e38, 3e38))).unwrap();
    let full = grid.insert((2, Vec2::ZERO)).unwrap_err();
    assert_eq!(
        full.to_string(),
        "out of places in the grid: the limit is 1"
    );

    let mut found = Vec::new();
    grid.in_radius(Vec2::new(-3e38, 3e38), 0.0, |item| found.push(item.0));
    grid.in_radius(Vec2::new(f32::NAN, 0.0), 1.0, |item| found.push(item.0));
    grid.in_radius(Vec2::new(-3e38, 3e38), -1.0, |item| found.push(item.0));
    assert_eq!(found, [1]);
}

#[test]
fn the_nearest_is_found_from_any_distance() {
    for (cell, far) in [(1.0, 1e12), (0.0001, 1e7)] {
        let mut grid = Grid::<(u8, Vec2<f32>), 4>::new(cell);
        grid.insert((1, Vec2::ZERO)).unwrap();
        let found = grid.nearest::<1>(Vec2::new(far, far), f32::MAX, |_| true);
        assert_eq!(found.len(), 1, "from {far}");
    }
}
