//! Counts the instructions of `brood`.

#![no_std]
#![no_main]

ecs_peer_benches::counts!(ecs_peer_benches::brood::Peer);
