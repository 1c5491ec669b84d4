//! What the store and the kernels are to achieve.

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

/// The most that each case of the store may take on the M4.
pub const STORE_M4: &[(&str, f64)] = &[
    ("spawn", 100.0),
    ("spawn_worst", 400.0),
    ("spawn_batch", 40.0),
    ("iterate", 12.9),
    ("iterate_half", 10.5),
    ("get", 45.0),
    ("toggle", 90.0),
    ("add_remove", 480.0),
    ("despawn", 160.0),
    ("despawn_worst", 300.0),
    ("query_small", 180.0),
    ("flash", 6144.0),
    ("ram", 38_000.0),
];

/// On the desktop, the most of our time over that of the fastest peer.
pub const HOST: &[(&str, f64)] = &[
    ("spawn", 0.6),
    ("spawn_batch", 0.95),
    ("simple_iter", 0.95),
    ("frag_iter", 1.0),
    ("add_remove", 0.4),
    ("move_1k", 0.65),
    ("move_1m", 1.0),
    ("get", 1.0),
    ("toggle", 0.1),
    ("rotate", 0.22),
    ("two_threads", 0.56),
];

/// Those of a suite of kernels.
pub fn of(suite: Suite) -> Option<&'static Targets> {
    match suite {
        Suite::KernelsM4 => Some(&M4),
        Suite::KernelsM55 => Some(&M55),
        Suite::KernelsM0 => Some(&M0),
        _ => None,
    }
}
