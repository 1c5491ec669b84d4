//! Has the flash of `bevy_ecs`.

#![no_std]
#![no_main]

ecs_peer_benches::flash!(ecs_peer_benches::bevy_ecs::Peer, allocates = true);
