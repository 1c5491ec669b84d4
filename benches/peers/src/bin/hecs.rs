//! Counts the instructions of `hecs`.

#![no_std]
#![no_main]

ecs_peer_benches::counts!(ecs_peer_benches::hecs::Peer);
