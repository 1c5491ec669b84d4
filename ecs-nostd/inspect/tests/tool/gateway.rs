//! The example `gateway` with three bugs planted in it, each of which the program finds as it runs.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::mpsc;

use ecs_nostd::inspect::{Inspector, Queues, View};
use ecs_nostd::{Config, Error, ScheduleBuffer, World};
use gateway::{Alarm, Pack, RADIO, SAVED};
use serde_json::json;
use site::{CELLS, Frame};

use crate::board::{Peer, connect};
use crate::program::Program;
use crate::screen::Screen;

/// The first bug: it takes for granted that the first entity lives.
fn audit(world: &mut World<Pack>) -> Result<(), Error> {
    world
        .is_enabled::<Alarm>(ecs_nostd::Entity::PLACEHOLDER)
        .map(drop)
}

/// The frames of a second. The second bug: the radio's driver delivers those of ten cells twice.
/// The third: the sensor of cell 42 reads a current that grows.
fn frames(second: u32) -> impl Iterator<Item = Frame> {
    let all = (0..CELLS as u32).chain(0..10);
    all.map(move |cell| Frame::Reading {
        id: site::id(cell),
        microvolts: [0x20, 0x75, 0x38],
        milliamps: if cell == 42 {
            second.min(30_000) as i16
        } else {
            [5, -5][second as usize % 2]
        },
    })
}

/// Each exchange is followed by a second of the gateway's life. It returns a way to make links to it.
fn start() -> impl Fn() -> Box<dyn Peer> {
    static LINK: Queues<256> = Queues::new();
    let (requests, inbox) = mpsc::channel::<(Vec<u8>, mpsc::Sender<Vec<u8>>)>();
    std::thread::spawn(move || {
        static CLOCK: AtomicU32 = AtomicU32::new(0);
        let config = Config::new().chunks(5).chunk_bytes(2048).entities(CELLS);
        let (mut world, mut own) = (World::boxed(config).unwrap(), gateway::systems().unwrap());
        let mut schedule = ScheduleBuffer::<Pack, 1024>::new();
        let work = move |world: &mut World<Pack>| -> Result<(), Error> {
            CLOCK.fetch_add(900, Ordering::Relaxed);
            Ok(own.run(world, world.time() as u32)?)
        };
        schedule.set_clock(|| CLOCK.fetch_add(100, Ordering::Relaxed));
        schedule.add("gateway", work).unwrap();
        schedule.add("audit", audit).unwrap();
        let (mut inspector, mut second) = (Inspector::new(&LINK).allow_pause(), 0);
        for (bytes, replies) in inbox {
            bytes.into_iter().for_each(|byte| LINK.receive(byte));
            let view = View::new("pack", &mut world, &SAVED).with_schedule(&mut schedule);
            let Ok(()) = inspector.poll(&mut [&mut view.with_inboxes(&[("radio", &RADIO)])]);
            if inspector.should_tick() {
                frames(second).for_each(|frame| _ = RADIO.send(frame));
                // A firmware that drops its errors looks healthy from outside.
                let _ = schedule.run(&mut world, 1000 * second);
                second += 1;
            }
            replies
                .send(std::iter::from_fn(|| LINK.next_to_send()).collect())
                .unwrap();
        }
    });
    move || {
        let requests = requests.clone();
        Box::new(move |bytes: &[u8]| {
            let (replies, reply) = mpsc::channel();
            requests.send((bytes.to_vec(), replies)).unwrap();
            reply.recv().ok()
        })
    }
}

#[test]
fn a_failing_system_an_overflow_and_a_drift_are_found() {
    let link = start();
    let program = Program::on(link());
    let hit = program.json(&format!(
        "break RadioId={} Cell.millicoulombs >= 499500",
        site::id(42)
    ));
    assert_eq!(
        (&hit["at_breakpoint"], &hit["ticks"]),
        (&json!(true), &json!(1000))
    );

    let health = program.json("health");
    assert_eq!(health["problems"].as_array().unwrap().len(), 2);
    assert_eq!(
        (
            &health["systems"][1]["name"],
            &health["systems"][1]["failures"]
        ),
        (&json!("audit"), &json!(1000))
    );
    let radio = json!({ "name": "radio", "used": 0, "peak": 200, "limit": 200, "refused": 10_000 });
    assert_eq!(health["queues"].as_array().unwrap().last(), Some(&radio));
    let table = program.text("table RadioId --where Cell.millicoulombs>100");
    assert_eq!(table.lines().count(), 2);

    let mut screen = Screen::of(connect(link(), None).unwrap());
    screen.resize(84, 25);
    let manual = include_str!("../../../../docs/inspector.md");
    for shown in [screen.rows(), table] {
        assert!(
            manual.contains(&shown),
            "docs/inspector.md should show:\n{shown}"
        );
    }

    assert_eq!(program.json("break failure audit")["ticks"], 1001);
    program.fails(
        "break failure adit",
        "no system `adit`, only gateway, audit",
    );
}
