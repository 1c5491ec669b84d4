//! Edits and breakpoints for a field of each form, on a device that runs and cannot be held for an edit.

use std::sync::{Arc, Mutex};

use ecs_inspect::model::Owner;
use ecs_inspect::{Device, Source};
use ecs_nostd::inspect::{Inspector, Queues, View};
use ecs_nostd::snapshot::{Catalog, Item, Reflect};
use ecs_nostd::{Config, Entity, Resource, World, schema};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::board::connect;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Reflect)]
enum Drive {
    Off,
    Slow(i16),
    Path {
        stops: Vec<(u8, String)>,
        next: Option<Entity>,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Reflect)]
struct Pair([i32; 2]);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Reflect)]
struct Machine {
    before: u64,
    is_on: bool,
    small: (u8, i8),
    wide: (u128, i64),
    floats: (f32, f64),
    sign: char,
    drives: [Drive; 3],
    maybe: Option<Option<u16>>,
    pair: Option<Pair>,
    nothing: (),
    after: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Reflect)]
struct Filter {
    gain: u8,
    #[serde(skip)]
    state: u32,
}

schema! { Shop: Resource<Machine>, Resource<[Filter; 1]>, Resource<Filter> }
static SAVED: Catalog<Shop> = Catalog::new(&[
    Item::resource::<Machine>("M"),
    Item::resource::<[Filter; 1]>("F"),
    Item::resource::<Filter>("Own"),
]);

fn machine() -> Machine {
    let stops = vec![(1, "a".into()), (200, "größer".into())];
    Machine {
        before: 0,
        is_on: false,
        small: (200, -100),
        wide: (u128::MAX, i64::MIN),
        floats: (-0.0, 2.5),
        sign: '界',
        drives: [
            Drive::Slow(-300),
            Drive::Path {
                stops,
                next: Some(Entity::PLACEHOLDER),
            },
            Drive::Off,
        ],
        maybe: Some(Some(300)),
        pair: Some(Pair([5, -70_000])),
        nothing: (),
        after: 0,
    }
}

/// After each poll a tick counts `before` and `after` up, so that their lengths change too.
fn start(allows_pause: bool) -> (Device, Arc<Mutex<World<Shop>>>) {
    let mut world = World::boxed(Config::new().chunks(1).entities(1)).unwrap();
    world.insert_resource(machine());
    let world = Arc::new(Mutex::new(world));
    let (link, own): (&Queues<256>, _) = (Box::leak(Box::default()), world.clone());
    let service = Inspector::new(link).allow_edits();
    let mut service = if allows_pause {
        service.allow_pause()
    } else {
        service
    };
    let peer = move |bytes: &[u8]| {
        let world = &mut *own.lock().unwrap();
        bytes.iter().for_each(|&byte| link.receive(byte));
        let Ok(()) = service.poll(&mut [&mut View::new("shop", world, &SAVED)]);
        if service.should_tick() {
            let machine = world.resource_mut::<Machine>().unwrap();
            (machine.before, machine.after) = (machine.before + 50, machine.after + 1);
        }
        Some(std::iter::from_fn(|| link.next_to_send()).collect())
    };
    (connect(peer, None).unwrap(), world)
}

#[test]
fn a_field_of_any_form_is_set_and_no_other_is_touched() {
    let (mut device, world) = start(false);
    let read = |device: &mut Device| {
        let text = device.resources().unwrap()[0]
            .reading
            .as_ref()
            .unwrap()
            .to_string();
        serde_json::from_str::<Value>(&text).unwrap()
    };
    let mut expected = read(&mut device);
    for (path, pointer, value) in [
        ("is_on", "/is_on", json!(true)),
        ("small.1", "/small/1", json!(127)),
        ("wide.1", "/wide/1", json!(3)),
        ("floats.1", "/floats/1", json!(-1e300)),
        ("sign", "/sign", json!("x")),
        ("drives.0.Slow", "/drives/0/Slow", json!(4)),
        ("drives.0.Slow.0", "/drives/0/Slow", json!(-32768)),
        (
            "drives.1.Path.stops.1.1",
            "/drives/1/Path/stops/1/1",
            json!("a much longer name"),
        ),
        (
            "drives.1.Path.stops.0",
            "/drives/1/Path/stops/0",
            json!([9, ""]),
        ),
        ("drives.1.Path.next", "/drives/1/Path/next", json!(null)),
        ("drives.2", "/drives/2", json!({ "Slow": 1 })),
        ("maybe.Some", "/maybe/Some", json!(7)),
        ("maybe.Some", "/maybe/Some", json!(null)),
        ("pair.1", "/pair/1", json!(0)),
        ("pair", "/pair", json!(null)),
    ] {
        let ticks = device.status().unwrap().ticks;
        device
            .set(Owner::World, &format!("M.{path}"), &value.to_string())
            .unwrap();
        let mut found = read(&mut device);
        *expected.pointer_mut(pointer).unwrap() = value;
        for counter in ["before", "after"] {
            expected[counter] = found[counter].take();
            found[counter] = expected[counter].clone();
        }
        assert_eq!(found, expected, "{path}");
        assert!(device.status().unwrap().ticks > ticks + 2);
    }
    for path in ["pair.0", "drives.1.Slow", "drives.1.Path.stops.2.0"] {
        let message = device
            .set(Owner::World, &format!("M.{path}"), "1")
            .unwrap_err()
            .to_string();
        assert!(
            message.ends_with("the value has no such field now"),
            "{message}"
        );
    }
    // No tick has been undone. One follows the status.
    let ticks = device.status().unwrap().ticks + 1;
    let machine = world.lock().unwrap().resource::<Machine>().unwrap().clone();
    assert_eq!(
        (machine.before, machine.after),
        (50 * u64::from(ticks), ticks)
    );
}

#[test]
fn setting_a_field_never_resets_one_that_is_skipped() {
    let ((mut device, world), filters) = (start(false), [Filter { gain: 1, state: 99 }]);
    world.lock().unwrap().insert_resource(filters.clone());
    let message = device
        .set(Owner::World, "F.0.gain", "2")
        .unwrap_err()
        .to_string();
    assert!(
        message.contains("would reset the fields that serde skips"),
        "{message}"
    );
    assert_eq!(world.lock().unwrap().resource(), Ok(&filters));

    // A resource keeps those that are its own.
    world.lock().unwrap().insert_resource(filters[0].clone());
    device.set(Owner::World, "Own.gain", "2").unwrap();
    assert_eq!(
        world.lock().unwrap().resource(),
        Ok(&Filter { gain: 2, state: 99 })
    );
}

#[test]
fn a_breakpoint_compares_as_rust_does() {
    let (mut device, world) = start(true);
    world
        .lock()
        .unwrap()
        .resource_mut::<Machine>()
        .unwrap()
        .floats
        .1 = f64::NAN;
    for (condition, holds) in [
        ("is_on = false", true),
        ("is_on != false", false),
        ("small.0 > 127", true),
        ("small.0 >= 201", false),
        ("small.1 < -99", true),
        ("small.1 > 0", false),
        ("wide.1 < -5", true),
        ("wide.1 >= 0", false),
        ("floats.0 = 0", true),
        ("floats.0 > -1e-40", true),
        ("floats.0 < -3", false),
        ("floats.0 < inf", true),
        ("floats.1 > 0", false),
        ("floats.1 <= 0", false),
        ("floats.1 != 0", true),
        ("drives.0 = Slow", true),
        ("drives.1 = Off", false),
        ("drives.0.Slow <= -300", true),
        ("maybe > 299", true),
        ("pair.1 > -70000", false),
    ] {
        device
            .set_breakpoint(&format!("resource M.{condition}").parse().unwrap())
            .unwrap();
        assert_eq!(device.status().unwrap().is_hit, holds, "{condition}");
        device.resume().unwrap();
    }
    let text = device.set_breakpoint(&"resource M.sign = x".parse().unwrap());
    assert!(
        text.unwrap_err()
            .to_string()
            .starts_with("a breakpoint takes a number")
    );

    let goal = device.status().unwrap().ticks + 40;
    device
        .set_breakpoint(&format!("resource M.after >= {goal}").parse().unwrap())
        .unwrap();
    assert_eq!(
        device
            .await_breakpoint(crate::board::FOREVER)
            .unwrap()
            .ticks,
        goal
    );
}
