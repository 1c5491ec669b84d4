//! Has libFuzzer drive [`ecs_fuzz::snapshot`].

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    ecs_fuzz::snapshot::run(bytes);
});
