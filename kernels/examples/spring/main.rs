//! A kernel of your own, written once for `f32` and `Q15`.

#![forbid(unsafe_code)]

mod kernel;

use ecs_kernels::{BACKEND, Error, Q15};

fn main() -> Result<(), Error> {
    let (quarter, half) = (Q15::lit("0.25"), Q15::lit("0.5"));
    println!("back end: {BACKEND}");
    println!("f32: {:?}", kernel::swing(0.25_f32, 0.5, 0.5, 2)?);
    println!("q15: {:?}", kernel::swing(quarter, half, half, 2)?);
    Ok(())
}
