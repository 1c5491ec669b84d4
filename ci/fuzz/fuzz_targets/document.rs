//! Has libFuzzer drive [`ecs_fuzz::document`].

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    ecs_fuzz::document::run(bytes);
});
