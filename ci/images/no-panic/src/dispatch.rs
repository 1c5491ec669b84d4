//! The mailbox, parallel loops and jobs.

use core::hint::black_box;
use core::ops::Range;

use ecs_nostd::{Dispatch, FirstCore, Mailbox, OneCore, Worker, job, par_range, par_slice};

use crate::keep;

fn range(dispatch: &mut dyn Dispatch, range: Range<usize>, batch: usize) -> Option<f32> {
    let range = par_range(range).batch(batch);
    range.clone().for_each(dispatch, |core, index| {
        black_box((core, index));
    });
    range.clone().for_each_batch(dispatch, |core, batch| {
        black_box((core, batch));
    });
    range.reduce(dispatch, |part| black_box(part).end as f32, |a, b| a + b)
}

fn slice(dispatch: &mut dyn Dispatch, slice: &mut [u16], batch: usize) {
    par_slice(slice).for_each(dispatch, |core, index, element| {
        black_box((core, index, element));
    });
    let batches = par_slice(slice).batch(batch);
    batches.for_each_batch(dispatch, |core, start, batch| {
        black_box((core, start, batch));
    });
}

fn jobs(dispatch: &mut dyn Dispatch, data: &mut [u16]) -> (usize, u8) {
    job(data, |data| data.fill(1)).run();
    job(data, |data| data.reverse())
        .then(|data| black_box(data).len())
        .run_while(dispatch, || black_box(1))
}

/// Keeps them all in the image.
pub fn keep_all() {
    keep![
        Mailbox::new,
        Mailbox::split,
        OneCore::cores,
        OneCore::join,
        FirstCore::cores,
        FirstCore::join,
        drop::<FirstCore>,
        Worker::serve,
        Worker::serve_until_closed,
        Worker::poll,
        drop::<Worker>,
        range,
        slice,
        jobs,
    ];
}
