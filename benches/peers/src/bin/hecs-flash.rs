//! Has the flash of `hecs`.

#![no_std]
#![no_main]

ecs_peer_benches::flash!(ecs_peer_benches::hecs::Peer, allocates = true);
