//! Counts the instructions of `bevy_ecs`.

#![no_std]
#![no_main]

ecs_peer_benches::counts!(ecs_peer_benches::bevy_ecs::Peer);
