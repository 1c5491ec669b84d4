//! The cases of `cargo xtask bench host`, for this library, its peers, and hand-written arrays.

mod arrays;
mod bevy;
mod cases;
mod hecs;
mod ours;
mod parts;
mod sky;

use std::time::Duration;

use criterion::Criterion;

fn main() {
    let criterion = Criterion::default()
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_secs(1))
        .sample_size(30)
        .nresamples(2000);
    let criterion = &mut criterion.configure_from_args();
    ours::bench(&mut cases::Bench::new(criterion, "ours"));
    ours::bench_threads(&mut cases::Bench::new(criterion, "ours"), 2);
    ours::bench_threads(&mut cases::Bench::new(criterion, "one_thread"), 1);
    hecs::bench(&mut cases::Bench::new(criterion, "hecs"));
    bevy::bench(&mut cases::Bench::new(criterion, "bevy_ecs"));
    sky::bench(&mut cases::Bench::new(criterion, "sky_ecs"));
    arrays::bench(&mut cases::Bench::new(criterion, "arrays"));
}
