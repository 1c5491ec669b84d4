//! What the attribute refuses, and which lanes it chooses. `ecs-kernels-checks` tests the results.

use proc_macro2::TokenStream;

use crate::lower::{Lowered, lower};
use crate::program::Op;
use crate::signature::Signature;
use crate::target::Target;
use crate::{body, expand};

const TARGETS: [Target; 6] = [
    Target::Plain,
    Target::M0,
    Target::Dsp,
    Target::DspFpu,
    Target::Wide,
    Target::Helium,
];

/// `source` may start with options and a semicolon.
fn split(source: &str) -> [TokenStream; 2] {
    let (options, function) = source.split_at(source.find("fn ").unwrap());
    let options = options.trim().trim_end_matches(';');
    [options, function].map(|text| text.parse().unwrap())
}

fn lowered(target: Target, source: &str) -> Lowered {
    let [options, function] = split(source);
    let function: syn::ItemFn = syn::parse2(function).unwrap();
    let signature = Signature::parse(options, &function).unwrap();
    let (instance, mode) = (&signature.instances()[0], signature.modes[0]);
    let program = body::record(&signature, instance, mode, target, &function.block)
        .unwrap()
        .program;
    lower(&program, target, mode, true)
}

fn error(target: Target, source: &str) -> String {
    let [options, function] = split(source);
    let result = expand::expand(target, options, function);
    result
        .err()
        .map_or_else(|| "no error".into(), |error| error.to_string())
}

#[test]
fn mistakes_are_explained_alike_on_every_target() {
    for (source, expected) in [
        ("fn f(a: f32) {}", "needs a column"),
        (
            "fn f<T: Element>(a: &mut T, b: &mut u8) { *a += *a; *b = b.saturating_mul(*b); }",
            "may be a level",
        ),
        (
            "fn f(a: &mut i32) { const A: i32 = B * 2; const B: i32 = 5; *a += A; }",
            "declare this before",
        ),
        (
            "fn f(a: &mut f32) { fn g(x: f32) -> f32 { length([x]) } fn length(v: [f32; 1]) -> f32 { v[0] } *a = g(*a); }",
            "declare this before",
        ),
        (
            "fn f(a: &mut i64) { *a &= (1 << 31) as i64; }",
            "as an `i32`",
        ),
        (
            "fn f(a: &mut f32) { if 0.1 + 0.2 <= 0.3 { *a = 1.0; } }",
            "differs between",
        ),
        (
            "fn f(a: &mut i32) { *a += (0.29 * 100.0) as i32; }",
            "differs between",
        ),
        (
            "fn f(a: [&mut i32; 2]) { let mut i = 0; a[{ i += 1; i - 1 }] += 1; }",
            "not within it",
        ),
        (
            "fn f(a: &mut u16) { let mut n = 0; for i in 0..12 { if *a >> i & 1 == 1 { n += 1; } } *a = n; }",
            "`let n: i32 = 0`",
        ),
        (
            "fn f<T: Element>(a: &mut T, b: T::Fine) {}",
            "expected a format",
        ),
        (
            "fn f(a: &f32, b: bool, c: bool) -> bool { b }",
            "so it has only one",
        ),
        (
            "fn f(a: [&mut f32; 32], b: &f32) {}",
            "33 columns, and the limit is 32",
        ),
        (
            "fields; fn f(a: &mut [u8; 3]) {}",
            "each column is one number",
        ),
        (
            "fn f(a: &f32) -> u8 { 0 }",
            "`Sum<T>`, `Min<T>` or `Max<T>`",
        ),
        ("fn f(a: &mut f32) { *a = a.gamma(); }", "no method `gamma`"),
        (
            "fn f(a: &mut Q15) { *a = a.exp(); }",
            "write `f32::from(a)`",
        ),
        (
            "fn f<T: Channel>(a: &mut T) { *a *= 2; }",
            "would be times 2/255",
        ),
        (
            "fn f(row: &mut u8, width: u8, col: u8) { *row = *row * width + col; }",
            "`a as u16 * b as u16` or `a.saturating_mul(b)`, and for `a * b / 255` write `a.scale(b)`",
        ),
        (
            "fn f(a: &mut f32, b: &u8) { *a = f32::from(*b); }",
            "`a as f32` for 0 to 255, and `f32::from_level(a)`",
        ),
        (
            "fn f(a: &mut Px, b: &u8) { *a = Px::from(*b); }",
            "`Px::from_level(a)`",
        ),
        (
            "fn f(a: &mut Px) { *a += 0.01; }",
            "0.01 rounds to nothing in `Px`",
        ),
        (
            "fn f(a: &Px) -> bool { *a == 0.01 }",
            "compare with `Px::from(0.01)`",
        ),
        (
            "fn f(a: &mut f32) { *a = gravity; }",
            "no variable `gravity`",
        ),
        (
            "fn f(a: &mut f32) { *a = f32::from(COUNT); }",
            "give the constant its format",
        ),
        ("fn f(a: &mut f32) { loop {} }", "write `for`"),
        (
            "fn f(a: &mut u8) { *a = match *a { 0 => 1, 1..=255 => 2 }; }",
            "ends in `_ => ..`",
        ),
        (
            "fn f(a: &mut u8) { *a = match *a { 0 => 1, _ => unreachable!() }; }",
            "cannot panic",
        ),
        ("fn f(a: &mut u8) { *a = TABLE[*a]; }", "write `as usize`"),
        ("fn f(a: &mut i16) { *a /= 0; }", "divides by zero"),
        (
            "fn f<T: Sample>(a: &mut T) { *a = 2.0; }",
            "cannot hold 2.0, where `T` is `Q15`",
        ),
        (
            "fn f(a: &mut Q31) { *a = a.powi(5); }",
            "round a part of it",
        ),
        (
            "fn f(a: &mut i32) { let mut n = 0; if *a > 1 { n += 1; } *a = n + n; }",
            "`let n: i32 = 0`",
        ),
        ("fn f(#[cfg(x)] a: &mut f32) {}", "no attributes"),
        (
            "fn f(a: &mut f32) { #[cfg(x)] let b = *a; }",
            "no attributes",
        ),
        ("fn f(a: &mut f64) {}", "expected a format"),
        ("fn f<U>(a: &mut U) {}", "a type bound by"),
        ("fn f<u8: Element>(a: &mut u8) {}", "primitive's name"),
        ("fn f<const N: usize>(a: [&mut f32; N]) {}", "`N = [2, 3]`"),
        ("quick; fn f(a: &mut f32) {}", "expected `fields`"),
        ("fast, fast; fn f(a: &mut f32) {}", "listed twice"),
        (
            "fields; fn f(a: &f32) -> bool { true }",
            "cannot take structs",
        ),
        ("fn f(a: [&mut f32; 0]) {}", "a length from 1 to 32"),
        ("fn f(a: &mut f32, b: [[f32; 6]; 6]) {}", "36 uniforms"),
        (
            "fn f(a: &f32) -> bool { *a }",
            "expected `bool`, found `f32`",
        ),
        ("fn f(a: &mut f32) { *a = 1.0; *a }", "returns nothing"),
        ("fn f(a: &mut f32) where u8: Copy {}", "a plain `fn`"),
        ("fn f(a: &mut f32) {}", "never written"),
        ("fn f(a: &mut f32, b: f32) { *a += *a; }", "no effect"),
        ("fn f(a: &mut f32) { a.abs(); }", "not used"),
        ("fn f(a: &f32) { *a += *a; }", "`&mut` column"),
        ("fn f(a: &mut f32) { let b = *a; b = 1.0; }", "`let mut`"),
        (
            "fn f(a: &mut f32) { let g = || *a = 1.0; g(); }",
            "not from a closure",
        ),
        ("fn f(a: &mut f32) { *a += a; }", "write `*name`"),
        ("fn f(a: &mut f32) { *a = g(*a); }", "no function `g`"),
        (
            "fn f(a: &mut f32) { *a = _long(*a); }",
            "no function `_long`",
        ),
        (
            "fn f(a: &mut f32, b: Q15) { *a += b; }",
            "expected `f32`, found `Q15`",
        ),
        ("fn f(a: &mut i16) { *a <<= 16; }", "cannot be shifted"),
        ("fn f(a: &mut Q15) { *a &= *a; }", "expected an integer"),
        (
            "fn f(a: &mut Q15, b: &f32) { *a = *b as Q15; }",
            "use `from`",
        ),
        (
            "fn f(a: [&mut f32; 2]) { a[2] = 1.0; }",
            "a constant below 2",
        ),
        (
            "fn f(a: &mut f32) { *a = dot([*a], [*a, *a]); }",
            "expected an array of 1",
        ),
        (
            "fn f(a: [&mut Px; 4]) { a = with_length(a, 1); }",
            "at most three fields",
        ),
        (
            "fn f(a: &mut Px) { *a = sin_cos(*a)[0]; }",
            "expected `Q15`, found `Px`",
        ),
        (
            "fn f(a: &mut f32) { let g = |g| g(g); g(g); }",
            "no recursion",
        ),
        (
            "fn f(a: &mut f32) { for _ in 0..1000000000 {} }",
            "at most 1000 rounds",
        ),
        (
            "fn f(a: &mut f32) { for _ in 0..1000 { *a += *a; } }",
            "split it",
        ),
        (
            "fn f(a: &mut f32) { for _ in 0..999 { for _ in 0..999 {} } }",
            "split it",
        ),
        (
            "fn f(a: &mut f32) { let mut b = 0; for _ in 0..99 { b = [b, b]; } }",
            "split it",
        ),
        (
            "fn f(a: &mut Q15) { for _ in 0..13 { *a = a.sqrt(); } }",
            "split it",
        ),
        (
            "fn f(a: &mut Q15) { for _ in 0..12 { *a = a.sqrt(); } }",
            "no error",
        ),
        (
            "fn f(a: &mut f32) { let mut s = 0.0; for i in 0..32 { if *a > i { *a += 1.0; } } *a += s; }",
            "no error",
        ),
        (
            "fn f(a: &mut f32) { let mut s = 0; for i in 1..99 { if *a > 0 { if *a > i { s = i; } } } }",
            "split it",
        ),
    ] {
        for target in TARGETS {
            let error = error(target, source);
            assert!(error.contains(expected), "{source} on {target:?}: {error}");
        }
    }
}

#[test]
fn a_kernel_at_the_limits_compiles_for_every_target() {
    let source = "fn f(a: [&mut Q15; 8], b: [Q12; 32]) {
        for i in 0..32 { for j in 1..4 { a[j] = a[j - 1] * b[i] + a[j + 4] * b[31 - i]; } }
        for j in 4..8 { a[j] = a[j - 3]; }
        a[0] = a[3];
    }";
    for target in TARGETS {
        assert_eq!(error(target, source), "no error", "{target:?}");
    }
}

#[test]
fn a_kernel_runs_in_the_narrowest_lanes_that_the_back_end_has_for_it() {
    let targets = [Target::M0, Target::Dsp, Target::Wide, Target::Helium];
    for (source, expected) in [
        ("fn f(a: &mut Q15, b: &Q15) { *a += *b; }", [16, 16, 16, 16]),
        ("fn f(a: &mut Q7, b: &Q7) { *a += *b; }", [0, 8, 8, 8]),
        (
            "fn f(a: &mut Px, b: &Px, c: Q15) { *a += *b * c; }",
            [0, 16, 16, 16],
        ),
        (
            "fn f(a: &mut Px, b: &Px) { *a -= *b * 0.3; }",
            [0, 16, 16, 16],
        ),
        (
            "fn f(a: &mut u16, b: &u16) { *a = *a - (*b >> 3) + *b; }",
            [0, 16, 16, 16],
        ),
        (
            "fn f(a: &mut Q31, b: &Q31, c: Q31) { *a += *b * c; }",
            [0, 0, 0, 32],
        ),
        ("fn f(a: &mut i16, b: &i16) { *a /= *b; }", [0; 4]),
        (
            "fn f(a: &mut u8, b: u8) { *a = a.scale(b); }",
            [0, 16, 16, 16],
        ),
        ("fn f(a: &mut Q7, b: Q7) { *a *= b; }", [0, 16, 16, 8]),
        (
            "fn f(a: &mut Q15, b: Q15) { *a = *a * b + *a * *a; }",
            [0, 0, 32, 32],
        ),
        // Helium has products of the even and of the odd lanes, but only of two vectors.
        (
            "fn f(a: &mut Q15, b: &Q15) { *a = *a * *b - *a * *a; }",
            [0, 0, 32, 16],
        ),
        // The floats are uniforms, so they are not in the loop.
        (
            "fn f(a: &mut Q15, b: f32) { *a += Q15::from(b / 3.0); }",
            [16, 16, 16, 16],
        ),
    ] {
        let bits = targets.map(|target| lowered(target, source).vector.map_or(0, |(bits, _)| bits));
        assert_eq!(bits, expected, "{source}");
    }
}

#[test]
fn the_option_lanes_names_what_has_none() {
    for (source, on_desktop, on_helium) in [
        (
            "fn f(a: &mut Q15, b: Q15) { *a += b; }",
            "no error",
            "no error",
        ),
        (
            "fn f(a: &mut Q15) { *a = *a * *a * *a; }",
            "more than 32 bits",
            "more than 32 bits",
        ),
        ("fn f(a: &mut f32) { *a = a.exp(); }", "`libm`", "`libm`"),
        (
            "fast; fn f(a: &mut f32) { *a = a.exp(); }",
            "no error",
            "no error",
        ),
        (
            "fn f(a: &mut [u8; 2]) { *a = [a[1], a[0]]; }",
            "column of arrays",
            "column of arrays",
        ),
        (
            "fn f(a: &mut Q31, b: Q31) { *a *= b; }",
            "product of 64 bits",
            "no error",
        ),
        (
            "fn f(a: [&mut f32; 9]) { a = [0.0; 9]; }",
            "no error",
            "more columns",
        ),
    ] {
        for (target, expected) in [(Target::Wide, on_desktop), (Target::Helium, on_helium)] {
            let error = error(target, &format!("lanes, {source}"));
            assert!(error.contains(expected), "{source} on {target:?}: {error}");
        }
    }
}

#[test]
fn only_fast_floats_on_a_vector_unit_are_fused() {
    for (options, target, is_fused) in [
        ("", Target::Helium, false),
        ("fast;", Target::Helium, true),
        ("fast;", Target::Wide, true),
        ("fast;", Target::DspFpu, false),
    ] {
        let source = format!("{options} fn f(a: &mut f32, b: &f32) {{ *a += *b * *b; }}");
        let (_, program) = lowered(target, &source).vector.unwrap();
        assert_eq!(
            program.has(|op| op == Op::Fma),
            is_fused,
            "{options} {target:?}"
        );
    }
}

#[test]
fn what_cannot_overflow_does_not_saturate() {
    let saturates = |sum: &str| {
        let source = format!("fn f(a: &mut i16) {{ *a = {sum}; }}");
        let program = lowered(Target::Plain, &source).scalar.unwrap();
        program.has(|op| matches!(op, Op::Saturate(_)))
    };
    assert!(!saturates("(*a >> 1) + 0x4000"));
    assert!(saturates("(*a >> 1) + 0x4001"));
}
