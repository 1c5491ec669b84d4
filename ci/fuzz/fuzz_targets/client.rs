//! Has libFuzzer drive [`ecs_fuzz::client`].

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    ecs_fuzz::client::run(bytes);
});
