//! Signals from a timer's interrupt are all accounted for, and an inbox masks interrupts briefly.

#![no_std]
#![no_main]
#![forbid(unsafe_code)]

mod masking;
mod names;
mod receiver;
mod sender;

use core::sync::atomic::Ordering::Relaxed;

use ecs_emulated::InstructionCounter;
use ecs_nostd::{Config, Resource, ScheduleBuffer, SignalWriter, Signals, schema, storage};

use names::{Name, PAIRS, Targets};
use receiver::Account;
use sender::{INBOX, IS_FORWARDING, IS_RUNNING};

/// The runs from one turn of the slow reader to the next.
const SLOW_PERIOD: u32 = 5;
/// How often each case must occur.
const OFTEN: u32 = 100;

type Prompt = Account<0>;
type Slow = Account<1>;

schema! { Board: Signals<Name>[16], Resource<Targets>, Resource<Prompt>, Resource<Slow> }
const CONFIG: Config = Config::new().entities(names::ENTITIES).chunk_bytes(256);

storage! { static STORE: Board, config = CONFIG, chunks = 1 }

fn forward(mut signals: SignalWriter<Name>) {
    IS_FORWARDING.store(true, Relaxed);
    INBOX.forward_signals(&mut signals);
    IS_FORWARDING.store(false, Relaxed);
}

#[cortex_m_rt::entry]
fn main() -> ! {
    let mut world = defmt::unwrap!(STORE.take());
    let targets: Targets = core::array::from_fn(|_| defmt::unwrap!(world.spawn(()).ok()));
    world.insert_resource(targets);
    world.insert_resource(Prompt::EMPTY);
    world.insert_resource(Slow::EMPTY);
    let mut schedule = ScheduleBuffer::<Board, 512>::new();
    defmt::unwrap!(schedule.add("forward", forward).ok());
    defmt::unwrap!(schedule.add("prompt", Prompt::read).ok());
    defmt::unwrap!(schedule.add("slow", Slow::read).ok()).every(SLOW_PERIOD);

    sender::start(defmt::unwrap!(cortex_m::Peripherals::take()).SYST, targets);
    let mut now = 0;
    let mut run = || {
        IS_RUNNING.store(true, Relaxed);
        defmt::unwrap!(schedule.run(&mut world, now));
        IS_RUNNING.store(false, Relaxed);
        now += 1;
    };
    while !sender::IS_DONE.load(Relaxed) {
        run();
    }
    (0..SLOW_PERIOD).for_each(|_| run());

    let sender = sender::finish();
    let prompt = defmt::unwrap!(world.resource::<Prompt>());
    let slow = defmt::unwrap!(world.resource::<Slow>());
    for pair in 0..PAIRS {
        let accepted = sender.sent[pair] - sender.refused[pair];
        defmt::assert_eq!((prompt.received[pair], prompt.missed[pair]), (accepted, 0));
        defmt::assert_eq!(slow.received[pair] + slow.missed[pair], accepted);
    }
    let total = |counts: &[u16]| counts.iter().copied().map(u32::from).sum::<u32>();
    for (case, count) in [
        ("refused by a full inbox", total(&sender.refused)),
        ("received by the slow reader", total(&slow.received)),
        ("missed by the slow reader", total(&slow.missed)),
        ("merged with another for it", slow.merged),
        ("sent during a run", sender.in_a_run),
        (
            "sent while the inbox was being emptied",
            sender.in_a_forward,
        ),
    ] {
        defmt::println!("{=u32} {=str}", count, case);
        defmt::assert!(count >= OFTEN);
    }
    defmt::println!("{=u32} signals are accounted for", total(&sender.sent));

    masking::check(&mut InstructionCounter::new(sender.systick), targets[0]);
    ecs_emulated::exit()
}
