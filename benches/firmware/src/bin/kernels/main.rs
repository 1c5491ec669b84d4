//! Counts the instructions of each kernel, and of the plain Rust loop that does the same.
//!
//! Each line of the log is `<case> <impl> <instructions> <count>`. A case's name is its kernel, its
//! format, and then:
//!
//! - `_strict` or `_coarse` for that mode of `f32`. Otherwise it is fast, if the kernel can be.
//! - `_100`, `_50` or `_5` for the percentage of elements that are on. Otherwise it has no mask.
//!
//! | `impl` | Counts |
//! | --- | --- |
//! | `ours` | the whole call of the kernel, with its checks |
//! | `overhead` | what `ours` takes more, if its elements are split between two calls |
//! | `plain` | an ordinary loop, which under a mask visits only the bits that are set |
//! | `scalar` | `plain` without vectorisation, for unmasked element-wise cases of 8 or 16 bits |

#![no_std]
#![no_main]

mod arithmetic;
mod case;
mod colour;
mod custom;
mod formats;
mod geometry;
mod harness;
mod motion;
mod plain;
mod predicates;
mod quaternion;
mod signal;

use ecs_emulated::InstructionCounter;

#[cortex_m_rt::entry]
fn main() -> ! {
    let counter = InstructionCounter::new(cortex_m::Peripherals::take().unwrap().SYST);
    let bench = &mut harness::Bench::new(counter);
    arithmetic::cases(bench);
    motion::cases(bench);
    geometry::cases(bench);
    quaternion::cases(bench);
    predicates::cases(bench);
    signal::cases(bench);
    colour::cases(bench);
    custom::cases(bench);
    ecs_emulated::exit()
}
