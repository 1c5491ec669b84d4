//! The shared checks on the host's back end, and what only a host has the time for.

use ecs_kernels::{BACKEND, Q15};
use ecs_kernels_checks::Outcome;
use region::Protection;

/// Runs `checks`, and fails unless they report something and all of it passed.
fn assert_all_pass(checks: impl FnOnce(&mut dyn FnMut(Outcome))) {
    let mut outcomes = Vec::new();
    checks(&mut |outcome| outcomes.push(outcome));
    assert!(!outcomes.is_empty());
    outcomes.retain(|outcome| outcome.result.is_err());
    assert!(outcomes.is_empty(), "on {BACKEND}: {outcomes:#?}");
}

#[test]
fn every_kernel_agrees_with_its_reference() {
    assert_all_pass(|report| {
        let checksum = ecs_kernels_checks::run::<16_384>(2, report);
        println!("back end: {BACKEND}\nq15 checksum: {checksum:#010x}");
    });
}

#[test]
#[allow(unsafe_code)]
fn no_kernel_reads_outside_its_slices() {
    let page = region::page::size();
    let mut pages = region::alloc(3 * page, Protection::NONE).unwrap();
    // SAFETY: the middle page belongs to `pages`, is zeroed, and has no other user.
    let fenced = unsafe {
        let middle = pages.as_mut_ptr::<u32>().byte_add(page);
        region::protect(middle, page, Protection::READ_WRITE).unwrap();
        std::slice::from_raw_parts_mut(middle, page / size_of::<u32>())
    };
    assert_all_pass(|report| ecs_kernels_checks::at_fences(fenced, report));
}

#[test]
fn every_q15_rate_is_rounded_to_nearest() {
    let rates: Vec<Q15> = (i16::MIN..=i16::MAX).map(Q15::from_bits).collect();
    for dt in [i16::MIN, -0x4000, -1, 1, 546, 0x4000, i16::MAX] {
        for value in [i16::MIN, -1, 0, i16::MAX] {
            let mut values = vec![Q15::from_bits(value); rates.len()];
            ecs_kernels::integrate(&mut values, &rates, Q15::from_bits(dt), None).unwrap();
            for (found, rate) in values.iter().zip(&rates) {
                let exact = f64::from(value) + rate.to_num::<f64>() * f64::from(dt);
                let expected = (exact + 0.5).floor() as i16;
                assert_eq!(found.to_bits(), expected, "{value} + {rate} * {dt}");
            }
        }
    }
}
