//! Each module, with a schema that lists only what its docs name.

/// Makes two tests of each function that is generic over a `Number`.
macro_rules! in_both_numbers {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            #[test]
            fn in_floats() {
                super::$test::<f32>();
            }

            #[test]
            fn in_fixed_point() {
                super::$test::<ecs_sim::math::Px>();
            }
        }
    )*};
}

mod api;
mod avoidance;
mod bits;
mod detail;
mod extremes;
mod lanes;
mod math;
mod movement;
mod objects;
mod replication;
mod representation;
mod rig;
mod spatial;
mod spawn;
mod tasks;
mod traffic;
mod transform;
mod travel;
mod tree;
