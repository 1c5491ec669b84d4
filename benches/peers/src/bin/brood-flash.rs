//! Has the flash of `brood`.

#![no_std]
#![no_main]

ecs_peer_benches::flash!(ecs_peer_benches::brood::Peer, allocates = true);
