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
        ("add_q15", 1.5),
        ("add_q7", 0.76),
        ("integrate_q15", 3.5),
        ("dot_q15", 1.26),
        ("clamp_q15", 2.8),
        ("integrate_f32", 3.5),
        ("quat_f32", 49.0),
        ("add_q31", 2.6),
        ("integrate_q31", 6.0),
        ("dot_q31", 3.8),
        ("atan2_f32", 28.0),
        ("exp_f32", 25.0),
    ],
    gain: Some(1.5),
};

const M55: Targets = Targets {
    limits: &[
        ("add_q15", 0.6),
        ("add_q7", 0.32),
        ("integrate_q15", 0.6),
        ("dot_q15", 0.5),
        ("clamp_q15", 0.6),
        ("integrate_f32", 1.15),
        ("quat_f32", 15.0),
        ("add_q31", 1.15),
        ("integrate_q31", 1.25),
        ("dot_q31", 1.0),
        ("atan2_f32", 12.0),
        ("exp_f32", 5.0),
    ],
    gain: Some(3.0),
};

const M0: Targets = Targets {
    limits: &[("add_q15", 7.6), ("integrate_q15", 11.8)],
    gain: None,
};

/// The most that the gateway may take beside its twin.
pub const GATEWAY_M4: &[(&str, f64)] = &[
    ("extra_flash", 10000.0),
    ("extra_flash_saving", 18000.0),
    ("ram_ratio", 1.3),
    ("instruction_ratio", 1.15),
];

/// The most that each case of an application may take at opt-level 3. A build for size may take a third more.
pub const APP_M4: &[(&str, f64)] = &[
    ("for_each", 9.8),
    ("for_loop", 14.0),
    ("by_field_for_loop", 15.0),
    ("masked_for_loop", 18.0),
    ("for_entity_option", 20.0),
    ("iter_find", 6.0),
    ("query_get", 32.0),
    ("query_4x5", 380.0),
    ("query_single", 60.0),
    ("spawn", 120.0),
    ("insert", 350.0),
    ("remove", 350.0),
    ("despawn", 170.0),
    ("command_spawn", 250.0),
    ("system", 50.0),
    ("system_not_due", 15.0),
    ("system_query_5", 200.0),
];

/// The most that each case of the store may take on the M4.
pub const STORE_M4: &[(&str, f64)] = &[
    ("spawn", 80.0),
    ("spawn_worst", 350.0),
    ("spawn_batch", 34.0),
    ("iterate", 12.9),
    ("iterate_half", 10.5),
    ("get", 41.0),
    ("toggle", 80.0),
    ("add_remove", 400.0),
    ("despawn", 120.0),
    ("despawn_worst", 160.0),
    ("query_small", 190.0),
    ("flash", 4328.0),
    ("ram", 37400.0),
];

/// On the desktop, the most of our time over that of the fastest peer.
pub const HOST: &[(&str, f64)] = &[
    ("for_loop", 1.0),
    ("find", 1.0),
    ("query_get", 1.0),
    ("spawn", 0.25),
    ("spawn_batch", 0.4),
    ("simple_iter", 1.05),
    ("frag_iter", 1.0),
    ("add_remove", 0.33),
    ("move_1k", 0.65),
    ("move_1m", 1.05),
    ("get", 1.0),
    ("toggle", 0.08),
    ("rotate", 0.2),
    ("two_threads", 0.53),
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

/// The most instructions of a tick of the crowd, and its bytes.
pub const CROWD_M4: &[(&str, f64)] = &[
    ("tick", 200_000.0),
    ("tick_worst", 280_000.0),
    ("ram", 100_000.0),
];
