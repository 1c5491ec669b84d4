//! Sizes that would wrap. A release build has no check of its own for that, not even in constants.

use ecs_nostd::*;

type Huge<const N: usize> = ([u8; 1 << 60], [(); N]);

#[derive(Relation, Clone, Copy)]
struct Heavy([u8; 1 << 36]);

schema! { Queue: Events<[u8; 1 << 40]>[1 << 24] }
schema! { Edges: Heavy }
schema! {
    Resources:
    Resource<Huge<0>>, Resource<Huge<1>>, Resource<Huge<2>>, Resource<Huge<3>>,
    Resource<Huge<4>>, Resource<Huge<5>>, Resource<Huge<6>>, Resource<Huge<7>>,
}

fn main() {}
