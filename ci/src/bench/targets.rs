//! What the kernels are to achieve on each core.

use super::Suite;

/// The targets of one suite.
pub struct Targets {
    /// The most instructions per element that each of these cases may take.
    pub limits: &'static [(&'static str, f64)],
    /// How many times faster than `scalar` each case that has such a row is to be.
    pub gain: Option<f64>,
}

const M4: Targets = Targets {
    limits: &[
        ("add_q15", 2.0),
        ("add_q7", 1.0),
        ("integrate_q15", 4.0),
        ("dot_q15", 1.6),
        ("clamp_q15", 4.0),
        ("integrate_f32", 3.5),
        ("quat_f32", 62.0),
    ],
    gain: Some(1.5),
};

const M55: Targets = Targets {
    limits: &[
        ("add_q15", 0.62),
        ("add_q7", 0.33),
        ("integrate_q15", 0.85),
        ("dot_q15", 0.5),
        ("clamp_q15", 0.7),
        ("integrate_f32", 1.3),
        ("quat_f32", 20.0),
    ],
    gain: Some(3.0),
};

const M0: Targets = Targets {
    limits: &[("add_q15", 8.0), ("integrate_q15", 14.0)],
    gain: None,
};

/// Those of a suite of kernels.
pub fn of(suite: Suite) -> Option<&'static Targets> {
    match suite {
        Suite::KernelsM4 => Some(&M4),
        Suite::KernelsM55 => Some(&M55),
        Suite::KernelsM0 => Some(&M0),
        _ => None,
    }
}
