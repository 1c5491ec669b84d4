//! Counts the instructions of `arrays`.

#![no_std]
#![no_main]

ecs_peer_benches::counts!(ecs_peer_benches::arrays::Peer);
