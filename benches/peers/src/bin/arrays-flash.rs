//! Has the flash of `arrays`.

#![no_std]
#![no_main]

ecs_peer_benches::flash!(ecs_peer_benches::arrays::Peer, allocates = false);
