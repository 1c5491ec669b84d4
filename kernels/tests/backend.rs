//! Which back end each build gets.

#[path = "../build/choice.rs"]
mod choice;

use choice::{Choice, Target};
use ecs_kernels::{BACKEND, Backend};

const M4: &str = "thumbv7em-none-eabihf";
const V8: &str = "thumbv8m.main-none-eabihf";

fn choose(triple: &str, flags: &str, force_plain: bool) -> Choice {
    choice::choose(&Target {
        triple,
        stable_features: "",
        rustflags: &flags.replace(' ', "\x1f"),
        force_plain,
    })
}

#[test]
fn the_back_end_follows_from_the_target_and_its_flags() {
    for (triple, flags, backend, vfp) in [
        ("thumbv6m-none-eabi", "", "m0", false),
        ("thumbv8m.base-none-eabi", "", "m0", false),
        ("thumbv6m-none-eabi", "-Ctarget-cpu=cortex-m55", "m0", false),
        ("thumbv7m-none-eabi", "", "plain", false),
        ("thumbv7em-none-eabi", "", "dsp", false),
        (M4, "", "dsp", true),
        (M4, "-Ctarget-cpu=cortex-m7", "dsp", true),
        (M4, "-Ctarget-cpu=cortex-m55", "dsp", true),
        (V8, "", "plain", false),
        (V8, "-Ctarget-feature=+dsp", "dsp", true),
        (V8, "-C target-cpu=cortex-m33", "dsp", true),
        (
            V8,
            "-Ctarget-cpu=cortex-m33 -Ctarget-feature=-dsp",
            "plain",
            false,
        ),
        (
            V8,
            "-Ctarget-cpu=cortex-m55 -Clink-arg=-Tlink.x",
            "helium",
            false,
        ),
        (V8, "-Ctarget-feature=+mve.fp", "dsp", true),
        (V8, "-Ctarget-feature=+mve.fp,+lob", "helium", false),
        (
            V8,
            "-Ctarget-cpu=cortex-m55 -Ctarget-feature=-lob",
            "dsp",
            true,
        ),
        (M4, "-Ctarget-feature=+strict-align", "dsp", true),
        (V8, "--codegen=target_cpu=cortex-m85", "helium", false),
        (
            V8,
            "-Ctarget-cpu=cortex-m55 -Ctarget-cpu=cortex-m33",
            "dsp",
            true,
        ),
        (
            V8,
            "-Ctarget-cpu=cortex-m55 -Ctarget-feature=+dsp,-mve.fp",
            "dsp",
            true,
        ),
        (
            "thumbv8m.main-none-eabi",
            "-Ctarget-cpu=cortex-m55",
            "dsp",
            false,
        ),
        ("riscv32imac-unknown-none-elf", "", "plain", false),
        ("x86_64-unknown-none", "", "plain", false),
    ] {
        let choice = choose(triple, flags, false);
        assert_eq!(
            (choice.backend, choice.vfp),
            (backend, vfp),
            "{triple} {flags}"
        );
        assert_eq!(choice.no_clz, backend == "m0", "{triple}");
        assert_eq!(
            choice.strict_align,
            flags.contains("+strict-align"),
            "{flags}"
        );
        let forced = choose(triple, flags, true);
        assert_eq!((forced.backend, forced.vfp), ("plain", false), "{triple}");
        if backend == "helium" {
            assert!(forced.idle_helium && !choice.idle_helium, "{flags}");
        }
    }
}

#[test]
fn this_build_has_the_back_end_that_it_asked_for() {
    let has_vectors = cfg!(any(target_feature = "sse2", target_feature = "neon"));
    let (expected, name) = match has_vectors && !cfg!(feature = "plain") {
        true => (Backend::Wide, "wide"),
        false => (Backend::Plain, "plain"),
    };
    assert_eq!(BACKEND, expected);
    assert_eq!(BACKEND.to_string(), name);
}
