//! Ties the back ends together where they must agree, but only a bound is documented.
//!
//! After a change to such an algorithm, write the new checksums:
//!
//! ```sh
//! cargo run -p ecs-kernels-checks --example checksums > kernels/checks/checksums.txt
//! ```

use crate::batch::Batch;
use crate::case::{Case, Mode};
use crate::inputs::Rng;
use crate::{Failure, ensure};

/// Lines of `checksum kernel<format>`.
const EXPECTED: &str = include_str!("../checksums.txt");
const BATCHES: u32 = 64;

/// Whether the kernel has a checksum. In fixed point, every mode must give that of the strict one.
pub fn applies(case: &Case) -> bool {
    let has_sines = case.is("sin_cos") || case.is("spin");
    if case.columns()[0].is_float() {
        has_sines && case.mode == Mode::Strict
    } else {
        has_sines || case.is("normalize") || case.is("limit_speed")
    }
}

pub fn compute(case: &Case) -> Result<u32, Failure> {
    static CRC: crc::Crc<u32> = crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC);
    let (mut digest, mut rng, mut batch) = (CRC.digest(), Rng::new(3), Batch::new(case));
    let format = case.columns()[0];
    for _ in 0..BATCHES {
        batch.draw(&mut rng);
        if format.is_float() {
            // Without small numbers, no result on the way is subnormal.
            for bits in batch.before.iter_mut().flatten().chain(&mut batch.uniforms) {
                if format.is_nan(*bits) || f32::from_bits(*bits).abs() < 0.001 {
                    *bits = 0;
                }
            }
        }
        batch.run()?;
        for &bits in batch.after[..case.columns().len()].as_flattened() {
            let bits = if format.is_nan(bits) { u32::MAX } else { bits };
            digest.update(&bits.to_le_bytes());
        }
    }
    Ok(digest.finalize())
}

pub fn run(case: &Case) -> Result<(), Failure> {
    let expected = EXPECTED.lines().find_map(|line| {
        let (checksum, kernel) = line.split_once(' ')?;
        let (name, format) = kernel.strip_suffix('>')?.split_once('<')?;
        let checksum = u32::from_str_radix(checksum, 16).ok();
        checksum.filter(|_| case.is(name) && case.format == format)
    });
    let found = compute(case)?;
    let what = "not the checksum in checksums.txt, which the example `checksums` writes";
    ensure(expected == Some(found), what, 0, 0).map_err(|failure| Failure {
        expected: expected.unwrap_or_default(),
        found,
        ..failure
    })
}
