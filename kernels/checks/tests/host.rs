//! The shared checks on the host's back end, and what only a host has the time for.

use ecs_kernels::BACKEND;
use ecs_kernels_checks::{Effort, Outcome, Pool};
use region::Protection;

const EFFORT: Effort = Effort::NATIVE;

fn pool() -> Pool {
    [0; _]
}

/// Runs `checks`, and fails unless they report something and all of it passed.
fn assert_all_pass(checks: impl FnOnce(&mut dyn FnMut(Outcome))) {
    let mut outcomes = Vec::new();
    checks(&mut |outcome| outcomes.push(outcome));
    assert!(!outcomes.is_empty());
    outcomes.retain(|outcome| outcome.result.is_err());
    for outcome in &outcomes {
        println!("{outcome:?}");
    }
    assert!(outcomes.is_empty(), "checks failed on {BACKEND}");
}

#[test]
fn every_kernel_agrees_with_its_reference() {
    println!("back end: {BACKEND}");
    assert_all_pass(|report| ecs_kernels_checks::run(EFFORT, &mut pool(), report));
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
    assert_all_pass(|report| ecs_kernels_checks::at_fences(EFFORT, fenced, &mut pool(), report));
}

#[test]
fn small_kernels_are_right_for_every_narrow_input() {
    assert_all_pass(|report| ecs_kernels_checks::exhaust(|_, _| true, report));
}

/// With `--nocapture`, this shows the worst error of each.
#[test]
fn approximations_keep_their_bounds() {
    let mut show = |accuracy| println!("{accuracy}");
    assert_all_pass(|report| ecs_kernels_checks::measure(EFFORT, &mut show, report));
}
