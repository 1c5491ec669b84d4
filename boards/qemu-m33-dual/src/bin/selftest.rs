//! Runs the self-test on both cores. After their shares, its report is the same as on every board.

#![no_std]
#![no_main]
#![forbid(unsafe_code)]

#[cortex_m_rt::entry]
fn main() -> ! {
    let outcome = ecs_demos::selftest::run(&mut ecs_qemu_m33_dual::start());
    if let Ok(report) = &outcome {
        let [first, second] = report.handled;
        defmt::println!("entities by core: {} {}", first, second);
    }
    ecs_emulated::finish(outcome)
}
