//! The time of a tick of `crowd` for each robot, at three sizes of equal density.

use std::time::Instant;

use anyhow::{Result, ensure};
use ecs_demos::crowd::Census;
use ecs_desktop::fleets::{Boxed, Large, Medium, Shift, Small};

/// Until the robots are spread over all their states.
const WARM_UP: usize = 600;
const ROUNDS: usize = 15;
/// Each round of each size has this many ticks of a robot.
const WORK: usize = 400_000;
/// The most that a robot among 10,000 may cost, over one among 1,000.
const LIMIT: f64 = 1.5;

/// Each call is a round, and gives its nanoseconds for a robot.
fn rounds<S: Boxed>() -> Result<impl FnMut() -> Result<f64>> {
    let mut shift = Shift::<S>::new(1)?;
    (0..WARM_UP).try_for_each(|_| shift.tick())?;
    Ok(move || {
        let (before, start) = (Census::of(&shift.world), Instant::now());
        (0..WORK / S::ROBOTS).try_for_each(|_| shift.tick())?;
        let nanos = start.elapsed().as_secs_f64() * 1e9 / WORK as f64;
        ensure!(
            Census::of(&shift.world).picks > before.picks,
            "the robots do no work"
        );
        Ok(nanos)
    })
}

fn main() -> Result<()> {
    let mut sizes: [&mut dyn FnMut() -> Result<f64>; 3] = [
        &mut rounds::<Small>()?,
        &mut rounds::<Medium>()?,
        &mut rounds::<Large>()?,
    ];
    let mut times = [[0.0; ROUNDS]; 3];
    // In turns, so that a busy moment of the machine hits all alike.
    for round in 0..ROUNDS {
        for (size, times) in sizes.iter_mut().zip(&mut times) {
            times[round] = size()?;
        }
    }
    let [small, medium, large] =
        times.map(|mut times| *times.select_nth_unstable_by(ROUNDS / 2, f64::total_cmp).1);
    println!(
        "ns for a robot's tick, median of {ROUNDS}: {small:.0} among 200, {medium:.0} among 1,000, {large:.0} among 10,000"
    );
    println!("10,000 over 1,000: {:.2}", large / medium);
    ensure!(large / medium <= LIMIT, "that may be {LIMIT}");
    Ok(())
}
