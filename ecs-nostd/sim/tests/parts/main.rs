//! Each module, with a schema that lists only what its docs name.

/// Makes a test for each `Number` of each function that is generic over one.
macro_rules! in_each_number {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            #[test]
            fn in_floats() {
                super::$test::<f32>();
            }

            #[test]
            fn in_i16f16() {
                super::$test::<ecs_sim::math::I16F16>();
            }

            #[test]
            fn in_px() {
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
mod first_release;
mod journeys;
mod lanes;
mod math;
mod movement;
mod objects;
mod replication;
mod representation;
mod rig;
mod saves;
mod spatial;
mod spawn;
mod tasks;
mod traffic;
mod transform;
mod travel;
mod tree;
mod walkers;
