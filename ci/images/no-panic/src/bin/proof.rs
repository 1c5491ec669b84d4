//! Must link: the store, the kernels and the demos have no path to a panic.

#![no_std]
#![no_main]

use ecs_demos::swarm::{self, Flock, Particles};
use ecs_kernels::Q15;
use ecs_no_panic::keep;
use ecs_nostd::{CommandQueue, Resource, schema};

schema! { Swarms: Particles<f32>, Particles<Q15>, Resource<Flock>, CommandQueue[512] }

#[cortex_m_rt::entry]
fn main() -> ! {
    ecs_no_panic::store::keep_all();

    ecs_no_panic::kernels::keep_all();
    ecs_no_panic::reductions::keep_all();
    ecs_no_panic::dispatch::keep_all();
    keep![
        ecs_demos::selftest::run,
        swarm::run::<f32, Swarms>,
        swarm::run::<Q15, Swarms>,
    ];
    ecs_no_panic::exit()
}
