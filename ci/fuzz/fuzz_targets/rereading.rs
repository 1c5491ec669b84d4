//! Has libFuzzer drive [`ecs_fuzz::rereading`].

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    ecs_fuzz::rereading::run(bytes);
});
