//! Which instructions the kernels were built for.

use core::fmt;

/// A set of instructions that the kernels can be built for. [`BACKEND`] is the one in use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Backend {
    /// One element at a time, in plain Rust: Cortex-M3, any target not named below, and every
    /// target with the feature `plain`.
    Plain,
    /// Single elements and pairs, with saturation in assembly: Cortex-M0, M0+ and M23.
    M0,
    /// The `wide` crate, at the widest lanes that the build allows: x86 and AArch64.
    Wide,
    /// The DSP instructions, and the FPU if the target has one: Cortex-M4 and M7, and Cortex-M33
    /// with `-Ctarget-cpu=cortex-m33`.
    Dsp,
    /// Helium: Cortex-M52, M55 and M85, with their `-Ctarget-cpu` on a hard-float target.
    Helium,
}

/// The back end of this build, which follows from the target and the compiler's flags.
///
/// ```
/// println!("kernels: {}", ecs_kernels::BACKEND);
/// ```
pub const BACKEND: Backend = cfg_select! {
    backend = "wide" => Backend::Wide,
    backend = "dsp" => Backend::Dsp,
    backend = "helium" => Backend::Helium,
    backend = "m0" => Backend::M0,
    backend = "plain" => Backend::Plain,
};

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Plain => "plain",
            Self::M0 => "M0",
            Self::Wide => "wide",
            Self::Dsp => "DSP",
            Self::Helium => "Helium",
        })
    }
}
