//! The two queries of a pair read each other's versions, which is sound only on one thread.

use ecs_nostd::*;

fn send(query: Query<'_, Entity>) {
    fn require_send(_: impl Send) {}
    require_send(query);
}

fn main() {}
