//! Has libFuzzer drive [`ecs_fuzz::description`].

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    ecs_fuzz::description::run(bytes);
});
