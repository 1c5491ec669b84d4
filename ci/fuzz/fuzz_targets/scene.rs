//! Has libFuzzer drive [`ecs_fuzz::scene`].

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    ecs_fuzz::scene::run(bytes);
});
