//! Has libFuzzer drive [`ecs_fuzz::service`].

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    ecs_fuzz::service::run(bytes);
});
