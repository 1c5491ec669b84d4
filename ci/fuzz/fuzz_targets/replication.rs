//! Has libFuzzer drive [`ecs_fuzz::replication`].

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    ecs_fuzz::replication::run(bytes);
});
