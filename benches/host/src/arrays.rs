//! No library: a vector for each field or component, and generations where there are handles.

use glam::{Mat4, Vec3};

use crate::cases::*;

fn sum(values: &[f32]) -> f64 {
    values.iter().copied().map(f64::from).sum()
}

#[derive(Default)]
struct Bodies {
    generations: Vec<u32>,
    matrices: Vec<Mat4>,
    vectors: [Vec<Vec3>; 3],
}

fn xs((): &mut (), bodies: Bodies) -> f64 {
    bodies.vectors[0].iter().map(|p| f64::from(p.x)).sum()
}

/// Positions and velocities, by field.
type Movers = [[Vec<f32>; 3]; 2];

fn movers(count: usize) -> Movers {
    [(); 2].map(|()| [1.0, 0.0, 0.0].map(|value| vec![value; count]))
}

fn step([positions, velocities]: &mut Movers, dt: f32) {
    for (p, v) in positions.iter_mut().zip(velocities) {
        p.iter_mut().zip(v).for_each(|(p, v)| *p += *v * dt);
    }
}

/// Values by slot, each beside its generation, and a handle for each.
type Slots<T> = (Vec<(u32, T)>, Vec<(u32, u32)>);

fn slots<T: Clone>(value: T) -> Slots<T> {
    (
        vec![(1, value); MANY],
        (0..MANY as u32).map(|index| (index, 1)).collect(),
    )
}

fn find<T>(slots: &mut [(u32, T)], (index, generation): (u32, u32)) -> Option<&mut T> {
    slots
        .get_mut(index as usize)
        .filter(|slot| slot.0 == generation)
        .map(|slot| &mut slot.1)
}

fn come_and_go<T: Copy + 'static>(bench: &mut Bench, case: Case, value: T) {
    let run = move |(slots, handles): &mut Slots<Option<T>>| {
        handles
            .iter()
            .for_each(|&handle| *find(slots, handle).unwrap() = Some(value));
        handles
            .iter()
            .filter_map(|&handle| find(slots, handle)?.take())
            .count()
    };
    bench.add(case, slots(None), run, |_, count| count as f64);
}

pub fn bench(bench: &mut Bench) {
    let spawn = |(): &mut ()| {
        let mut bodies = Bodies {
            generations: Vec::with_capacity(MANY),
            matrices: Vec::with_capacity(MANY),
            vectors: [(); 3].map(|()| Vec::with_capacity(MANY)),
        };
        for _ in 0..MANY {
            bodies.generations.push(1);
            bodies.matrices.push(Mat4::IDENTITY);
            bodies
                .vectors
                .iter_mut()
                .for_each(|column| column.push(Vec3::X));
        }
        bodies
    };
    bench.add(SPAWN, (), spawn, xs);
    let spawn_batch = |(): &mut ()| Bodies {
        generations: vec![1; MANY],
        matrices: vec![Mat4::IDENTITY; MANY],
        vectors: [(); 3].map(|()| vec![Vec3::X; MANY]),
    };
    bench.add(SPAWN_BATCH, (), spawn_batch, xs);

    bench.add(
        SIMPLE_ITER,
        movers(MANY),
        |movers| step(movers, 1.0),
        |movers, ()| sum(&movers[0][0]),
    );
    for case in MOVES {
        bench.add(
            case,
            movers(case.entities),
            |movers| step(movers, DT),
            |movers, ()| sum(&movers[0][0]),
        );
    }
    let double =
        |lists: &mut Vec<Vec<f32>>| lists.iter_mut().flatten().for_each(|data| *data *= 2.0);
    bench.add(FRAG_ITER, vec![vec![1.0; FEW]; 26], double, |lists, ()| {
        sum(&lists.concat())
    });

    come_and_go(bench, ADD_REMOVE, 0.0_f32);
    come_and_go(bench, TOGGLE, ());
    let (positions, handles) = slots(Vec3::X);
    let get = move |(slots, handles): &mut Slots<Vec3>| {
        handles
            .iter()
            .filter_map(|&handle| Some(u64::from(find(slots, handle)?.x.to_bits())))
            .sum::<u64>()
    };
    bench.add(GET, (positions, shuffled(handles)), get, |_, sum| {
        sum as f64
    });

    // The compiler vectorises no sine, so this is the kernel without a world.
    let spin = move |[x, y, z, w, speeds]: &mut [Vec<f32>; 5]| {
        ecs_kernels::spin([x, y, z, w], speeds, [0.0, 1.0, 0.0], DT, None).unwrap()
    };
    bench.add(
        ROTATE,
        [0.0, 0.0, 0.0, 2.0, 1.0].map(|value| vec![value; MANY]),
        spin,
        |fields, ()| sum(&fields[1]),
    );
}
