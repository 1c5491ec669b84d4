//! Chooses the back end, and tells the crate through `cfg`s.

mod choice;

use std::env;

use choice::{Target, choose};

fn main() {
    let variable = |name: &str| env::var(name).unwrap_or_default();
    let choice = choose(&Target {
        triple: &variable("TARGET"),
        stable_features: &variable("CARGO_CFG_TARGET_FEATURE"),
        rustflags: &variable("CARGO_ENCODED_RUSTFLAGS"),
        force_plain: env::var_os("CARGO_FEATURE_PLAIN").is_some(),
    });

    println!("cargo::rerun-if-changed=build");
    println!(
        r#"cargo::rustc-check-cfg=cfg(backend, values("plain", "m0", "wide", "dsp", "helium"))"#
    );
    println!(r#"cargo::rustc-cfg=backend="{}""#, choice.backend);
    for (name, is_set) in [
        ("vfp", choice.vfp),
        ("no_clz", choice.no_clz),
        ("idle_helium", choice.idle_helium),
        ("strict_align", choice.strict_align),
    ] {
        println!("cargo::rustc-check-cfg=cfg({name})");
        if is_set {
            println!("cargo::rustc-cfg={name}");
        }
    }
}
