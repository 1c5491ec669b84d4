//! Mistakes that fail the build, each with the message that it gets.
//!
//! `TRYBUILD=overwrite` rewrites the expected messages.

#[test]
fn mistakes_fail_the_build() {
    let cases = trybuild::TestCases::new();
    // Errors in constants need `cargo build`, which trybuild runs only if some case must pass.
    cases.pass("tests/compile-pass/*.rs");
    cases.compile_fail("tests/compile-fail/*.rs");
}
