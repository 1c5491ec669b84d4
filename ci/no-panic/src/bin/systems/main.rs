//! Must link: systems, commands, events and schedules have no path to a panic. With the rest of
//! `proof`, they would outgrow 256 KB of flash.

#![no_std]
#![no_main]

mod commands;
mod events;
mod schedule;
mod systems;

#[cortex_m_rt::entry]
fn main() -> ! {
    systems::keep_all();
    commands::keep_all();
    events::keep_all();
    schedule::keep_all();
    ecs_no_panic::exit()
}
