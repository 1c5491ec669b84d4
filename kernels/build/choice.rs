//! Which back end a build gets.
//!
//! Stable Rust hides Arm's `dsp` and `mve` features from `cfg`, so they are worked out from the
//! target's name and the compiler's flags.

/// Cores of Armv8-M that LLVM takes to have Helium with floats.
const HELIUM_CPUS: [&str; 4] = ["cortex-m52", "cortex-m55", "cortex-m85", "star-mc3"];
/// Cores of Armv8-M that it takes to have the DSP instructions only.
const DSP_CPUS: [&str; 3] = ["cortex-m33", "cortex-m35p", "star-mc1"];

/// What Cargo says of the build.
pub struct Target<'a> {
    /// The name of the target.
    pub triple: &'a str,
    /// The features that `cfg` can see, separated by commas.
    pub stable_features: &'a str,
    /// The compiler's flags, separated by the unit separator.
    pub rustflags: &'a str,
    /// Whether the feature `plain` is on.
    pub force_plain: bool,
}

/// What the crate is built with.
pub struct Choice {
    /// `plain`, `m0`, `wide`, `dsp` or `helium`.
    pub backend: &'static str,
    /// Whether the DSP back end has a scalar FPU for `f32`.
    pub vfp: bool,
    /// Whether the core lacks an instruction that counts zeros.
    pub no_clz: bool,
    /// Whether the compiler may use Helium by itself, although the back end does not.
    pub idle_helium: bool,
    /// Whether a word may be accessed only at a multiple of four.
    pub strict_align: bool,
}

/// The fastest back end that is sure to run on `target`.
pub fn choose(target: &Target<'_>) -> Choice {
    let arch = target.triple.split('-').next().unwrap_or_default();
    let has_stable = |feature| target.stable_features.split(',').any(|f| f == feature);
    let has_wide = match arch {
        "x86_64" | "i586" | "i686" => has_stable("sse2"),
        "aarch64" | "arm64e" => has_stable("neon"),
        _ => false,
    };

    let is_v8_main = arch == "thumbv8m.main";
    let cpu = target.options("target-cpu").last().unwrap_or_default();
    let mut dsp = arch == "thumbv7em" || DSP_CPUS.contains(&cpu) || HELIUM_CPUS.contains(&cpu);
    let mut helium = HELIUM_CPUS.contains(&cpu);
    // Start-up code turns the FPU on, and with it Helium, only for a hard-float target.
    let mut fpu = target.triple.ends_with("eabihf");
    // Helium's loops are those of the extension for low-overhead branches.
    let (mut lob, mut strict_align) = (helium, false);
    for feature in target.options("target-feature").flat_map(|f| f.split(',')) {
        match feature {
            "+mve.fp" => (dsp, helium) = (true, true),
            "+dsp" | "+mve" => dsp = true,
            "-mve.fp" | "-mve" | "-fullfp16" | "-fp-armv8d16sp" => helium = false,
            "+lob" | "-lob" => lob = feature == "+lob",
            "+strict-align" | "-strict-align" => strict_align = feature == "+strict-align",
            "-dsp" => (dsp, helium) = (false, false),
            "-fpregs" | "-vfp2sp" => fpu = false,
            _ => {}
        }
    }

    let is_baseline = matches!(arch, "thumbv6m" | "thumbv8m.base");
    let backend = if target.force_plain {
        "plain"
    } else if has_wide {
        "wide"
    } else if is_v8_main && helium && lob && fpu {
        "helium"
    } else if (is_v8_main || arch == "thumbv7em") && dsp {
        "dsp"
    } else if is_baseline {
        "m0"
    } else {
        "plain"
    };
    Choice {
        backend,
        vfp: backend == "dsp" && fpu,
        no_clz: is_baseline,
        idle_helium: helium && backend != "helium",
        strict_align,
    }
}

impl Target<'_> {
    /// The values of a codegen option, in order, however its `-C` was spelt.
    fn options<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        self.rustflags.split('\x1f').filter_map(move |flag| {
            let option = flag.strip_prefix("-C");
            let option = option.or_else(|| flag.strip_prefix("--codegen="));
            let (key, value) = option.unwrap_or(flag).split_once('=')?;
            (key.replace('_', "-") == name).then_some(value)
        })
    }
}
