//! `bench`: the main cases of the emulated benchmarks, by a chip's own clock.

pub mod cores;
pub mod store;

use core::array;
use core::hint::black_box;

use ecs_kernels::{Q7, Q15, add, clamp, fast, integrate, reduce};
use ecs_nostd::{Entity, Storage, World};

use crate::Error;
use crate::error::expect;
use store::{Bodies, Position, Velocity};

/// SysTick has no more bits than these, and no measurement needs more.
const CLOCK_MASK: u32 = 0xff_ffff;
/// A prime, whose multiples visit the handles out of order.
const STRIDE: usize = 617;

/// The cycles of one case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Figure {
    /// Its name in the manual's tables.
    pub case: &'static str,
    /// The cycles of all its entities or elements.
    pub cycles: u32,
    /// How many those are.
    pub count: u32,
}

message!(Figure, |figure, f, say| {
    let hundredths = u64::from(figure.cycles) * 100 / u64::from(figure.count.max(1));
    let [whole, part] = [hundredths / 100, hundredths % 100].map(|number| number as u32);
    say!(
        f,
        "{}: {}.{:02} cycles each, of {}",
        figure.case,
        whole,
        part,
        figure.count
    )
});

struct Meter<'a> {
    clock: &'a mut dyn FnMut() -> u32,
    report: &'a mut dyn FnMut(Figure),
    /// What a measurement of nothing gives.
    overhead: u32,
    /// Whether the cases run only to warm the cache, and are not reported.
    is_rehearsal: bool,
}

impl Meter<'_> {
    /// Out of line and type-erased, so that no work moves across the two readings.
    #[inline(never)]
    fn cycles(&mut self, work: &mut dyn FnMut() -> bool) -> Result<u32, Error> {
        let work = black_box(work);
        let start = (self.clock)();
        let has_worked = work();
        let cycles = (self.clock)().wrapping_sub(start) & CLOCK_MASK;
        expect(has_worked, "each operation that is measured succeeds")?;
        Ok(cycles.saturating_sub(self.overhead))
    }

    /// The cycles of a second call. The first brings the code into the flash's cache.
    fn warm_cycles(&mut self, work: &mut dyn FnMut() -> bool) -> Result<u32, Error> {
        self.cycles(work)?;
        self.cycles(work)
    }

    fn note(&mut self, case: &'static str, cycles: u32, count: usize) {
        if !self.is_rehearsal {
            let count = count as u32;
            (self.report)(Figure {
                case,
                cycles,
                count,
            });
        }
    }

    /// Measures a call that handles `count` items, and that can be repeated.
    fn all(
        &mut self,
        case: &'static str,
        count: usize,
        mut work: impl FnMut() -> bool,
    ) -> Result<(), Error> {
        let cycles = self.warm_cycles(&mut work)?;
        self.note(case, cycles, count);
        Ok(())
    }

    /// Measures a call for each index below `count`, out of order.
    fn each(
        &mut self,
        case: &'static str,
        count: usize,
        work: &mut dyn FnMut(usize) -> bool,
    ) -> Result<(), Error> {
        let mut cycles = 0_u32;
        for index in (0..count).map(|nth| nth * STRIDE % count) {
            cycles = cycles.saturating_add(self.cycles(&mut || work(index))?);
        }
        self.note(case, cycles, count);
        Ok(())
    }
}

/// Measures the store with `ENTITIES`, and the kernels over `ELEMENTS`. The manual's figures are for
/// 1,000 and 512. `clock` counts the core's cycles upwards, in at least 24 bits.
pub fn run<const ENTITIES: usize, const ELEMENTS: usize>(
    storage: &Storage<Bodies>,
    clock: &mut dyn FnMut() -> u32,
    report: &mut dyn FnMut(Figure),
) -> Result<(), Error> {
    const { assert!(!ENTITIES.is_multiple_of(STRIDE)) };
    let meter = &mut Meter {
        clock,
        report,
        overhead: 0,
        is_rehearsal: true,
    };
    meter.overhead = meter.warm_cycles(&mut || true)?;
    // Spawning and despawning cannot be repeated by themselves, so all of the store's cases are.
    let world = &mut storage.take()?;
    entities::<ENTITIES>(meter, world)?;
    world.clear();
    meter.is_rehearsal = false;
    entities::<ENTITIES>(meter, world)?;
    fixed_point::<ELEMENTS>(meter)?;
    floats::<ELEMENTS>(meter)
}

#[inline(never)]
fn entities<const N: usize>(meter: &mut Meter<'_>, world: &mut World<Bodies>) -> Result<(), Error> {
    let mut handles = [None::<Entity>; N];
    meter.each("spawn", N, &mut |n| {
        let entity = store::spawn(world, n as u16);
        handles.get_mut(n).is_some_and(|handle| {
            *handle = entity;
            entity.is_some()
        })
    })?;
    meter.all("iterate", N, || {
        store::iterate(world, black_box(0.5));
        true
    })?;
    let mut bodies = world.view::<(&Position, &Velocity)>().into_iter();
    expect(
        bodies.all(|(p, v)| p.0 == [v.0[1] + 2.0, 1.0 + v.0[1], 6.0]),
        "each body moves twice",
    )?;

    let mut each = |case, work: fn(&mut World<Bodies>, Entity) -> bool| {
        meter.each(
            case,
            N,
            &mut |n| matches!(handles.get(n), Some(&Some(entity)) if work(world, entity)),
        )
    };
    each("get", |world, entity| store::get(world, entity).is_some())?;
    each("add_remove", |world, entity| {
        store::insert(world, entity, 7) && store::remove(world, entity) == Some(7)
    })?;
    each("toggle", |world, entity| {
        store::set_enabled::<false>(world, entity) && store::set_enabled::<true>(world, entity)
    })?;
    // Bits have been cleared by now.
    each("despawn_masked", store::despawn)?;
    let cycles = meter.cycles(&mut || store::spawn_batch(world, N as u16))?;
    meter.note("spawn_batch", cycles, N);
    Ok(world.check()?)
}

/// Word-aligned, as the columns of a chunk are.
#[repr(align(4))]
struct Column<T, const N: usize>([T; N]);

impl<T, const N: usize> Column<T, N> {
    /// Numbers from all over the range of 16 bits.
    fn scattered(seed: usize, of: fn(i16) -> T) -> Self {
        Self(array::from_fn(|nth| {
            of((((nth + seed) * (nth + 3)).wrapping_mul(40_503) >> 3) as i16)
        }))
    }

    fn slice(&mut self) -> &mut [T] {
        black_box(&mut self.0)
    }
}

#[inline(never)]
fn fixed_point<const N: usize>(meter: &mut Meter<'_>) -> Result<(), Error> {
    let [mut a, mut b] = [1, 2].map(|seed| Column::<_, N>::scattered(seed, Q15::from_bits));
    let [dt, low, high] = black_box([546, -16_384, 16_384].map(Q15::from_bits));
    meter.all("add_q15", N, || add(a.slice(), b.slice(), None).is_ok())?;
    meter.all("integrate_q15", N, || {
        integrate(a.slice(), b.slice(), dt, None).is_ok()
    })?;
    meter.all("dot_q15", N, || {
        black_box(reduce::dot(a.slice(), b.slice(), None)).is_ok()
    })?;
    meter.all("clamp_q15", N, || clamp(a.slice(), low, high, None).is_ok())?;
    expect(
        a.0.iter().all(|value| (low..=high).contains(value)),
        "`clamp` clamps",
    )?;
    let byte = |bits| Q7::from_bits(bits as i8);
    let [mut a, mut b] = [1, 2].map(|seed| Column::<_, N>::scattered(seed, byte));
    meter.all("add_q7", N, || add(a.slice(), b.slice(), None).is_ok())
}

#[inline(never)]
fn floats<const N: usize>(meter: &mut Meter<'_>) -> Result<(), Error> {
    let mut a = Column::<_, N>::scattered(1, f32::from);
    let mut b = Column::<_, N>::scattered(2, f32::from);
    let dt = black_box(1.0 / 60.0);
    meter.all("integrate_f32", N, || {
        fast::integrate(a.slice(), b.slice(), dt, None).is_ok()
    })
}
