//! Counts the instructions of `brood`, with the flag first in its registry.

#![no_std]
#![no_main]

ecs_peer_benches::counts!(ecs_peer_benches::brood::Peer);
