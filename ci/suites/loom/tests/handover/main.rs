//! Runs the library's own hand-over under loom, which fails on any access to a `Cell` that is not
//! ordered after the last write.

#![allow(unsafe_code)]

#[path = "../../../../../ecs-nostd/src/dispatch/handover.rs"]
mod handover;
mod sync;

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Mutex;
use std::{mem, ptr};

use handover::{ABSENT, Channel, Outcome, Receiver, Sender};
use sync::{AtomicBool, AtomicPtr, AtomicU8, Cell};

/// The preemptions to explore with one loan: any number.
const ONE_LOAN: Option<usize> = None;
/// With two, that takes minutes. `LOOM_MAX_PREEMPTIONS` sets another bound.
const TWO_LOANS: Option<usize> = Some(3);

/// Explores the two ends side by side, and asserts that `first` returns each of `expected` in some
/// execution, and nothing else in any.
fn explore<T: PartialEq + std::fmt::Debug + Send + 'static>(
    preemptions: Option<usize>,
    first: fn(&mut Sender<'_>) -> T,
    second: fn(Receiver<'_>),
    expected: &[T],
) {
    let seen = &*Box::leak(Box::new(Mutex::new(Vec::new())));
    let mut model = loom::model::Builder::new();
    model.preemption_bound = model.preemption_bound.or(preemptions);
    model.check(move || {
        let channel = Box::leak(Box::new(Channel {
            offer: AtomicPtr::new(ptr::null_mut()),
            busy: AtomicBool::new(false),
            receiver: AtomicU8::new(ABSENT),
            closed: AtomicBool::new(false),
        }));
        // SAFETY: the channel is new.
        let (mut sender, receiver) = unsafe { handover::ends(channel) };
        let second = loom::thread::spawn(move || second(receiver));
        let result = first(&mut sender);
        drop(sender);
        second.join().unwrap();
        let mut seen = seen.lock().unwrap();
        if !seen.contains(&result) {
            seen.push(result);
        }
    });
    let seen = seen.lock().unwrap();
    let same = seen.len() == expected.len() && expected.iter().all(|one| seen.contains(one));
    assert!(same, "saw {seen:?}, not {expected:?}");
}

/// Lends a job that counts its calls and then calls `end`. `None` if `meanwhile` panicked.
fn lend(sender: &mut Sender<'_>, end: fn(), meanwhile: fn()) -> Option<Outcome> {
    let mut calls = Cell::new(0);
    let lent = &mut calls;
    let mut job = move || {
        lent.set(lent.get() + 1);
        end();
    };
    let outcome = catch(|| sender.lend(&mut job, meanwhile));
    // A write, so that it races with any later use by the other core.
    let calls = calls.replace(9);
    match outcome {
        Some(outcome) => assert_eq!(calls, u32::from(outcome != Outcome::Untouched)),
        None => assert!(calls <= 1),
    }
    outcome
}

fn lend_plainly(sender: &mut Sender<'_>) -> Outcome {
    lend(sender, || (), || ()).unwrap()
}

fn await_receiver(sender: &Sender<'_>) {
    while !sender.is_heard() {
        sync::wait();
    }
}

/// The payload of a panic that a test means. Any other is a failure.
struct Meant;

fn unwind() {
    resume_unwind(Box::new(Meant));
}

fn catch<R>(body: impl FnOnce() -> R) -> Option<R> {
    match catch_unwind(AssertUnwindSafe(body)) {
        Ok(result) => Some(result),
        Err(payload) if payload.is::<Meant>() => None,
        Err(payload) => resume_unwind(payload),
    }
}

fn poll_once(mut receiver: Receiver<'_>) {
    catch(|| receiver.poll());
}

#[test]
fn a_job_is_picked_up_or_taken_back() {
    explore(
        ONE_LOAN,
        lend_plainly,
        poll_once,
        &[Outcome::Done, Outcome::Untouched],
    );
}

#[test]
fn one_loan_is_never_mistaken_for_the_next() {
    use Outcome::{Done, Untouched};
    explore(
        TWO_LOANS,
        |sender| [lend_plainly(sender), lend_plainly(sender)],
        |mut receiver| {
            receiver.poll();
            receiver.poll();
        },
        &[
            [Done, Done],
            [Done, Untouched],
            [Untouched, Done],
            [Untouched, Untouched],
        ],
    );
}

#[test]
fn a_receiver_that_serves_gets_every_job() {
    explore(
        TWO_LOANS,
        |sender| {
            await_receiver(sender);
            [lend_plainly(sender), lend_plainly(sender)]
        },
        |receiver| receiver.serve(),
        &[[Outcome::Done; 2]],
    );
}

#[test]
fn a_forgotten_receiver_holds_nothing_up() {
    explore(
        ONE_LOAN,
        |sender| {
            await_receiver(sender);
            lend_plainly(sender)
        },
        |mut receiver| {
            receiver.poll();
            mem::forget(receiver);
        },
        &[Outcome::Done, Outcome::Untouched],
    );
}

#[test]
fn a_sender_that_unwinds_ends_the_loan_first() {
    explore(
        ONE_LOAN,
        |sender| lend(sender, || (), unwind),
        poll_once,
        &[None],
    );
}

#[test]
fn a_job_that_unwinds_is_reported_and_ends_the_service() {
    explore(
        TWO_LOANS,
        |sender| {
            await_receiver(sender);
            (lend(sender, unwind, || ()), lend_plainly(sender))
        },
        |receiver| assert!(catch(|| receiver.serve()).is_none()),
        &[(Some(Outcome::Panicked), Outcome::Untouched)],
    );
}
