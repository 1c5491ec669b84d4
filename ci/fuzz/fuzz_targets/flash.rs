//! Has libFuzzer drive [`ecs_fuzz::flash`].

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    ecs_fuzz::flash::run(bytes);
});
