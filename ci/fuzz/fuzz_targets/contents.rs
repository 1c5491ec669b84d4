//! Has libFuzzer drive [`ecs_fuzz::contents`].

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    ecs_fuzz::contents::run(bytes);
});
