//! Types that change from one firmware to the next, through snapshots and through scenes alike.

use ecs_nostd::snapshot::json::{self, Document};
use ecs_nostd::snapshot::{Base, Catalog, Error, Flash, Item, Mapping, Reflect};
use ecs_nostd::{Component, Cursor, Resource, Schema, Signal, Signals, World, schema};
use serde::{Deserialize, Serialize};

use super::chip::{Plain, RANGE};
use super::fleet::roomy;
use crate::common::scaled;

/// Declares types that can be saved.
macro_rules! saved {
    ($($item:item)*) => {$(
        #[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize, Reflect)]
        $item
    )*};
}

/// The catalog of a schema of one component, which is called `V`, with some more items.
macro_rules! catalog {
    ($type:ty $(, version $version:literal)? $(; $item:expr)*) => {{
        schema! { One: $type }
        static SAVED: Catalog<One> = Catalog::new(&[Item::component::<$type>().named("V")$(.version($version))?, $($item),*]);
        &SAVED
    }};
}

fn empty<S: Schema>() -> World<S> {
    World::boxed(roomy(1024).chunks(4).entities(64)).unwrap()
}

fn save<S: Schema>(catalog: &Catalog<S>, world: &World<S>) -> Vec<u8> {
    let mut bytes = Vec::new();
    catalog.save(world, &mut bytes).unwrap();
    bytes
}

/// A snapshot of these values.
macro_rules! snapshot {
    ($catalog:expr, $values:expr) => {{
        let mut world = empty();
        assert!(world.spawn_batch($values).is_ok());
        save($catalog, &world)
    }};
}

/// What a catalog makes of a snapshot, or the message of its refusal. The snapshot's scene must give the same.
fn load<S: Schema>(catalog: &Catalog<S>, snapshot: &[u8]) -> Result<World<S>, String> {
    let (mut world, mut other) = (empty(), empty());
    let scene = Document::read(snapshot).unwrap().to_json().unwrap();
    match (
        catalog.load(&mut world, snapshot),
        catalog.load_json(&mut other, scene),
    ) {
        (Ok(_), Ok(_)) => assert_eq!(save(catalog, &world), save(catalog, &other)),
        (Err(error), Err(mistake)) if mistake.to_string().ends_with(&error.to_string()) => {
            return Err(error.to_string());
        }
        (loaded, other) => panic!("the snapshot gives {loaded:?}, and its scene {other:?}"),
    }
    Ok(world)
}

/// The values of the component of a [`catalog`].
macro_rules! values {
    ($world:expr, $type:ty) => {
        Vec::from_iter($world.view::<&$type>().into_iter().cloned())
    };
}

fn changed(name: &str, field: &str) -> Option<String> {
    let field = if field.is_empty() {
        String::new()
    } else {
        format!(" in `{field}`")
    };
    Some(format!(
        "`{name}` has changed{field} since the snapshot was saved: migrate it, or discard it"
    ))
}

saved! {
    struct Litres(u32);
    struct Millilitres(u32);
}

impl From<Litres> for Millilitres {
    fn from(old: Litres) -> Self {
        Self(old.0 * 1000)
    }
}

#[test]
fn a_version_runs_a_migration_of_the_same_fields_just_once() {
    let new = catalog!(Millilitres, version 1; Item::old_component::<Litres, Millilitres>("V"));
    let mut bytes = snapshot!(catalog!(Litres), [Litres(40)]);
    assert_eq!(
        load(catalog!(Millilitres, version 1), &bytes).err(),
        changed("V", "")
    );
    for _ in 0..3 {
        let world = load(new, &bytes).unwrap();
        assert_eq!(values!(world, Millilitres), [Millilitres(40_000)]);
        bytes = save(new, &world);
    }
    assert_eq!(load(catalog!(Litres), &bytes).err(), changed("V", ""));
}

#[test]
fn a_field_or_a_resource_of_another_type_is_refused_until_that_is_declared_a_rename() {
    saved! {
        struct Old { id: u8, tank: Option<Litres> }
        struct New { id: u8, tank: Option<Millilitres> }
        #[reflect(name = "Litres")]
        struct Liters(u32);
        struct Renamed { id: u8, tank: Option<Liters> }
    }
    let bytes = snapshot!(
        catalog!(Old),
        [Old {
            id: 1,
            tank: Some(Litres(40))
        }]
    );
    assert_eq!(load(catalog!(New), &bytes).err(), changed("V", "tank"));
    assert_eq!(
        values!(load(catalog!(Renamed), &bytes).unwrap(), Renamed)[0].tank,
        Some(Liters(40))
    );

    macro_rules! tank {
        ($type:ty) => {{
            schema! { Pump: Resource<$type> }
            static SAVED: Catalog<Pump> = Catalog::new(&[Item::resource::<$type>("Tank")]);
            &SAVED
        }};
    }
    let mut world = empty();
    let old = tank!(Litres);
    old.save(&world, Vec::new()).unwrap();
    world.insert_resource(Litres(40));
    assert_eq!(
        load(tank!(Millilitres), &save(old, &world)).err(),
        changed("Tank", "")
    );
    assert_eq!(
        load(tank!(Liters), &save(old, &world)).unwrap().resource(),
        Ok(&Liters(40))
    );
}

#[test]
fn a_wider_number_is_migrated_and_a_scene_that_does_not_say_its_type_is_asked_for_it() {
    saved! { struct Wide(u64); }
    impl From<Litres> for Wide {
        fn from(old: Litres) -> Self {
            Self(u64::from(old.0) * 1000)
        }
    }
    let new = catalog!(Wide; Item::old_component::<Litres, Wide>("V"));
    assert_eq!(
        values!(
            load(new, &snapshot!(catalog!(Litres), [Litres(40)])).unwrap(),
            Wide
        ),
        [Wide(40_000)]
    );

    let mut world = empty();
    let scene = |value: u64, types: &str| {
        format!(r#"{{"version": 1, "entities": [{{"components": {{"V": {value}}}}}]{types}}}"#)
    };
    let message = new
        .load_json(&mut world, scene(40, ""))
        .unwrap_err()
        .to_string();
    let (current, old) = message
        .split_once("\"types\": ")
        .unwrap()
        .1
        .split_once(", or ")
        .unwrap();
    for (value, types, expected) in [
        (40, current, 40),
        (40, old, 40_000),
        (1 << 40, "{}", 1 << 40),
    ] {
        new.load_json(&mut world, scene(value, &format!(", \"types\": {types}")))
            .unwrap();
        assert_eq!(values!(world, Wide), [Wide(expected)]);
    }
}

mod first {
    use super::*;

    saved! {
        pub struct Limits(pub u8, pub i16);
        pub enum Mode { Off, Ramp { to: u16 } }
        pub struct Valve { pub flow: u32, pub limits: [Limits; 2], pub mode: Option<Mode>, pub note: String }
    }

    pub fn valves() -> impl ExactSizeIterator<Item = Valve> {
        let modes = [None, Some(Mode::Off), Some(Mode::Ramp { to: 300 })];
        (0..scaled(40, 3)).map(move |flow| Valve {
            flow,
            limits: [Limits(1, -2), Limits(3, -400)],
            mode: modes[flow as usize % 3].clone(),
            note: "é".into(),
        })
    }
}

mod second {
    use super::*;

    fn seven() -> u8 {
        7
    }

    saved! {
        pub struct Limits(pub u8, pub i16, #[serde(default = "seven")] pub u8);
        pub enum Mode {
            #[serde(alias = "Off")]
            Shut,
            Ramp { #[serde(default)] from: f32, to: u16 },
            Pulse(u8),
        }
        #[derive(Default)]
        #[serde(default)]
        pub struct Extra { pub a: u8 }
        pub struct Valve {
            #[serde(default)]
            pub extra: Extra,
            #[serde(alias = "flow")]
            pub rate: u32,
            #[serde(skip)]
            pub cache: u8,
            pub limits: [Limits; 2],
            #[serde(default = "seven")]
            pub level: u8,
            pub mode: Option<Mode>,
            pub note: String,
            #[serde(default)]
            pub log: Vec<u8>,
        }
    }

    pub fn valves() -> Vec<Valve> {
        let modes = [
            None,
            Some(Mode::Shut),
            Some(Mode::Ramp { from: 0.0, to: 300 }),
        ];
        let valve = |rate| Valve {
            extra: Extra::default(),
            rate,
            cache: 0,
            limits: [Limits(1, -2, 7), Limits(3, -400, 7)],
            level: 7,
            mode: modes[rate as usize % 3].clone(),
            note: "é".into(),
            log: Vec::new(),
        };
        (0..scaled(40, 3)).map(valve).collect()
    }
}

#[test]
fn fields_with_defaults_aliases_and_last_variants_load_at_any_depth_with_no_further_code() {
    let (bytes, new) = (
        snapshot!(catalog!(first::Valve), first::valves()),
        catalog!(second::Valve),
    );
    let mut world = load(new, &bytes).unwrap();
    assert_eq!(values!(world, second::Valve), second::valves());
    assert_eq!(
        load(catalog!(first::Valve), &save(new, &world)).err(),
        changed("V", "extra")
    );

    // The same by a stream, a merge, and a scene of version 1, which has no types.
    let scene = Document::read(&bytes).unwrap().to_json().unwrap();
    let scene = scene
        .split(",\n  \"types\"")
        .next()
        .unwrap()
        .replace("\"version\": 3", "\"version\": 1")
        + "}";
    for way in 0..3 {
        world.clear();
        match way {
            0 => _ = new.load_stream(&mut world, &bytes[..]).unwrap(),
            1 => {
                _ = new
                    .merge(&mut world, &bytes, &mut [Mapping::EMPTY; 40])
                    .unwrap()
            }
            _ => _ = new.load_json(&mut world, &scene).unwrap(),
        }
        assert_eq!(values!(world, second::Valve), second::valves());
    }
    let mixed = new.load_json(
        &mut world,
        scene.replacen("\"note\"", "\"level\": 1, \"note\"", 1),
    );
    assert!(
        mixed
            .unwrap_err()
            .to_string()
            .contains("`level`, is given everywhere or nowhere")
    );
}

#[test]
fn an_old_form_may_have_grown_too_and_the_smallest_that_agrees_takes_the_value() {
    saved! {
        struct A { a: u8 }
        struct B { a: u8, #[serde(default)] b: u8 }
        struct C { a: u8, #[serde(default)] b: u8, #[serde(default)] c: u8 }
    }
    impl From<B> for C {
        fn from(B { a, b }: B) -> Self {
            Self { a, b, c: 9 }
        }
    }
    let world = load(
        catalog!(C; Item::old_component::<B, C>("V")),
        &snapshot!(catalog!(A), [A { a: 1 }]),
    );
    assert_eq!(values!(world.unwrap(), C), [C { a: 1, b: 0, c: 9 }]);
}

#[test]
fn any_other_change_to_an_enum_names_the_variant_and_none_is_guessed_without_names() {
    saved! {
        enum Old { A, B(u8) }
        enum Inserted { A, C, B(u8) }
        enum Widened { A, B(u16) }
        enum Shorter { A }
        enum Longer { A, B(u8), C }
    }
    let (old, mut world, mut nameless) = (catalog!(Old), empty(), Vec::new());
    world.spawn(Old::B(1)).unwrap();
    let bytes = save(old, &world);
    assert_eq!(load(catalog!(Inserted), &bytes).err(), changed("V", "C"));
    assert_eq!(load(catalog!(Widened), &bytes).err(), changed("V", "B"));
    assert_eq!(load(catalog!(Shorter), &bytes).err(), changed("V", "B"));

    old.saver(&world)
        .without_field_names()
        .finish(&mut nameless)
        .unwrap();
    let error = catalog!(Longer).load(&mut empty(), &nameless).unwrap_err();
    assert_eq!(Some(error.to_string()), changed("V", ""));
    schema! { Bare: Old }
    static BARE: Catalog<Bare> =
        Catalog::new(&[Item::component::<Old>().named("V").without_field_names()]);
    let mut bare = empty();
    BARE.load(&mut bare, &bytes).unwrap();
    assert_eq!(save(&BARE, &bare), nameless);
}

#[test]
fn a_signal_may_gain_a_last_name_and_rename_one() {
    macro_rules! queue {
        ($module:ident: $($variants:tt)*) => {
            mod $module {
                use super::*;
                #[derive(Signal, Clone, Copy, Reflect)]
                pub enum Alarm { $($variants)* }
                schema! { pub Plant: Signals<Alarm>[4] }
                pub static SAVED: Catalog<Plant> = Catalog::new(&[Item::signals::<Alarm>("Alarm")]);
            }
        };
    }
    queue!(old: Low, High);
    queue!(new: Low, #[serde(alias = "High")] Over, Silent);
    let mut world = empty();
    let cell = world.spawn(()).unwrap();
    world.signal_writer().send(cell, old::Alarm::High).unwrap();
    let world = load(&new::SAVED, &save(&old::SAVED, &world)).unwrap();
    let (_, names) = world
        .signal_reader::<new::Alarm>(&mut Cursor::new())
        .next()
        .unwrap();
    assert_eq!(
        [new::Alarm::Low, new::Alarm::Over, new::Alarm::Silent].map(|name| names.contains(name)),
        [false, true, false]
    );
    assert_eq!(old::Alarm::Low.mask(), 1);
}

#[test]
fn a_component_that_is_skipped_or_new_comes_back_with_its_default_in_no_extra_chunk() {
    #[derive(Component, Clone, Debug, Default, PartialEq, Serialize, Deserialize, Reflect)]
    #[component(enableable)]
    struct Alarm(u8);
    #[derive(Component, Clone, Copy, Default, PartialEq)]
    #[component(shared)]
    struct Bank(u8);
    schema! { Pack: Litres, Alarm, Bank }
    const CELL: Item<Pack> = Item::component::<Litres>().named("V");
    static NEW: Catalog<Pack> = Catalog::new(&[
        CELL,
        Item::component::<Alarm>(),
        Item::default_for::<Alarm, Litres>().disabled(),
        Item::skip::<Bank>(),
    ]);
    static SKIPS: Catalog<Pack> = Catalog::new(&[
        CELL,
        Item::skip::<Alarm>(),
        Item::default_for::<Alarm, Litres>(),
        Item::skip::<Bank>(),
        Item::default_for::<Bank, Alarm>(),
    ]);
    static RESETS: Catalog<Pack> =
        Catalog::new(&[CELL, Item::reset::<Alarm>(), Item::skip::<Bank>()]);

    let bytes = snapshot!(catalog!(Litres), (0..60).map(Litres));
    let tight = || World::<Pack>::boxed(roomy(1024).chunks(1).entities(60)).unwrap();
    let (mut world, mut copy) = (tight(), tight());
    NEW.load(&mut world, &bytes).unwrap();
    assert_eq!(world.view::<&Alarm>().count(), 0);
    assert!(
        world
            .entities()
            .into_iter()
            .all(|cell| world.get::<Alarm>(cell) == Ok(&Alarm(0)))
    );

    // Also through deltas, of which one updates the rows.
    let [sent, received] = &mut [Base::NONE; 2];
    for _ in 0..2 {
        let mut delta = Vec::new();
        world
            .query::<&mut Litres>()
            .for_each(|litres| litres.0 += 1);
        SKIPS.save_changes(&mut world, sent, &mut delta).unwrap();
        SKIPS.apply(&mut copy, received, &delta).unwrap();
        assert_eq!(copy.view::<(&Litres, &Alarm, &Bank)>().count(), 60);
    }

    // Once a snapshot knows the component, an entity without it stays so.
    let mut world = empty::<Pack>();
    let bare = world.spawn(Litres(1)).unwrap();
    assert!(
        !NEW.load(&mut copy, &save(&NEW, &world))
            .is_ok_and(|_| copy.has::<Alarm>(bare))
    );
    let [on, off] = [5, 6].map(|level| world.spawn((Litres(2), Alarm(level))).unwrap());
    world.set_enabled::<Alarm>(off, false).unwrap();
    let world = load(&RESETS, &save(&RESETS, &world)).unwrap();
    assert_eq!(
        [bare, on, off].map(|cell| world.is_enabled::<Alarm>(cell).ok()),
        [None, Some(true), Some(false)]
    );
    assert_eq!(world.get::<Alarm>(on), Ok(&Alarm(0)));
}

#[test]
fn firmware_that_is_rolled_back_finds_its_own_save_and_overwrites_none_that_it_has_failed_to_load()
{
    let (old, new) = (catalog!(Litres), catalog!(Millilitres, version 1));
    let (mut flash, mut world) = (Flash::open(Plain::new(), RANGE).unwrap(), empty());
    flash.save_bytes(&snapshot!(old, [Litres(40)])).unwrap();

    assert!(matches!(
        flash.restore(new, &mut empty()).unwrap_err().cause,
        Error::Changed(_)
    ));
    let newer = snapshot!(new, [Millilitres(5)]);
    assert_eq!(flash.save_bytes(&newer), Err(Error::Unread));
    flash.accept_loss().unwrap();
    (0..3).for_each(|_| _ = flash.save_bytes(&newer).unwrap());

    assert!(flash.restore(old, &mut world).unwrap().unwrap().is_outdated);
    assert_eq!(values!(world, Litres), [Litres(40)]);
    flash.save(old.saver(&world)).unwrap();
}

#[test]
fn one_call_loads_a_folder_of_earlier_saves_and_names_the_one_that_fails() {
    let folder = std::env::temp_dir().join(format!("ecs-saves-{}", std::process::id()));
    std::fs::create_dir_all(&folder).unwrap();
    let (new, config) = (
        catalog!(Millilitres, version 1; Item::old_component::<Litres, Millilitres>("V")),
        roomy(256).chunks(1),
    );
    assert!(
        new.load_saves(&folder, config)
            .unwrap_err()
            .to_string()
            .ends_with("the folder has no saves")
    );

    let bytes = snapshot!(catalog!(Litres), [Litres(40)]);
    let scene = Document::read(&bytes).unwrap().to_json().unwrap();
    for (name, contents) in [
        ("1.0.ecss", &bytes[..]),
        ("1.1.JSON", scene.as_bytes()),
        ("README.md", b"Saves"),
        (".keep", b""),
    ] {
        std::fs::write(folder.join(name), contents).unwrap();
    }
    let worlds = new.load_saves(&folder, config).unwrap();
    assert_eq!(
        Vec::from_iter(
            worlds
                .iter()
                .flat_map(|(_, world)| values!(world, Millilitres))
        ),
        [Millilitres(40_000), Millilitres(40_000)]
    );
    let error = catalog!(Millilitres, version 1)
        .load_saves(&folder, config)
        .unwrap_err();
    assert!(matches!(error, json::Error::File(path, _) if path == folder.join("1.0.ecss")));
    std::fs::remove_dir_all(folder).unwrap();
}

#[test]
fn loading_or_merging_shared_values_compares_each_with_few_others() {
    thread_local!(static COMPARISONS: std::cell::Cell<usize> = const { std::cell::Cell::new(0) });
    #[derive(Component, Clone, Copy, Serialize, Deserialize, Reflect)]
    #[component(shared)]
    struct Zone(usize);
    impl PartialEq for Zone {
        fn eq(&self, other: &Self) -> bool {
            COMPARISONS.set(COMPARISONS.get() + 1);
            self.0 == other.0
        }
    }
    const COUNT: usize = scaled(1000, 10);
    let (zones, config) = (
        catalog!(Zone),
        roomy(256)
            .chunks(COUNT)
            .entities(2 * COUNT)
            .shared_values(COUNT),
    );
    let mut world = World::boxed(config).unwrap();
    (0..COUNT).for_each(|number| assert!(world.spawn(Zone(number)).is_ok()));
    let bytes = save(zones, &world);
    COMPARISONS.set(0);
    zones.load(&mut world, &bytes).unwrap();
    zones
        .merge(&mut world, &bytes, &mut vec![Mapping::EMPTY; COUNT])
        .unwrap();
    assert_eq!(
        (world.len(), world.usage().archetypes.used as usize),
        (2 * COUNT, COUNT)
    );
    assert!(COMPARISONS.get() < 10 * COUNT, "{}", COMPARISONS.get());
}
