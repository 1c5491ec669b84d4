//! A device with three worlds. It ticks after each request, so that no test depends on time.

use std::cell::Cell;
use std::collections::VecDeque;
use std::convert::Infallible;

use ecs_nostd::inspect::{Insertable, Inspector, Notice, View};
use ecs_nostd::snapshot::{Catalog, Item, Reflect};
use ecs_nostd::{
    ChildOf, Component, Config, Entity, Phase, Prefabs, Query, Relation, Resource, ScheduleBuffer,
    World, schema,
};
use embedded_io::{ErrorType, Read, ReadReady, Write, WriteReady};
use serde::{Deserialize, Serialize};

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Reflect)]
#[component(by_field)]
pub struct Position {
    pub x: f32,
    pub y: f32,
}

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Reflect)]
#[component(enableable)]
pub struct Health(pub u8);

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize, Reflect)]
pub struct Label {
    pub inscription: String,
}

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Reflect)]
pub enum Mode {
    Idle,
    Patrol { route: [i16; 2] },
}

/// Entities that have it move.
#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Reflect)]
pub struct Drifting;

/// It is not in the catalog.
#[derive(Component)]
pub struct Pin;

#[derive(Relation, Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Reflect)]
pub struct Likes {
    pub amount: u8,
}

schema! {
    pub Game: Position, Health, Label, Mode, Drifting, Pin, Likes, ChildOf, Resource<u32>, Prefabs
}

pub static SAVED: Catalog<Game> = Catalog::new(&[
    Item::component::<Position>(),
    Item::component::<Health>(),
    Item::component::<Label>(),
    Item::component::<Mode>(),
    Item::component::<Drifting>(),
    Item::skip::<Pin>(),
    Item::relation::<Likes>(),
    Item::relation::<ChildOf>(),
    Item::resource::<u32>("Score"),
]);

static INSERTABLE: [Insertable<Game>; 3] = [
    Insertable::of::<Position>(),
    Insertable::of::<Health>(),
    Insertable::of::<Drifting>(),
];

schema! { pub Menu: Health }
static MENU: Catalog<Menu> = Catalog::new(&[Item::component::<Health>().named("Volume")]);

/// C0 and C1 controls, marks of direction, and what would end a label of DOT.
pub const HOSTILE: &str = "evil\x1b[2J\x07\r\n\u{9b}1m\u{202e}\u{2066}\"]&#27;\\";
static HOSTILE_PHASE: Phase = Phase::new(HOSTILE, 0);

schema! { pub Trap: Label }
/// A catalog refuses control codes in a name.
static TRAP: Catalog<Trap> = Catalog::new(&[Item::component::<Label>().named("evil\u{202e}")]);

pub const SHIP: &str = "0v1";
pub const ROCK: &str = "1v1";
/// The entities of the game that have only `Health`. They follow the ship, the rock and the prefab.
pub const CROWD: u32 = 300;

#[derive(Default)]
pub struct Port {
    incoming: VecDeque<u8>,
    outgoing: Vec<u8>,
}

impl ErrorType for Port {
    type Error = Infallible;
}

impl ReadReady for Port {
    fn read_ready(&mut self) -> Result<bool, Infallible> {
        Ok(!self.incoming.is_empty())
    }
}

impl Read for Port {
    fn read(&mut self, bytes: &mut [u8]) -> Result<usize, Infallible> {
        bytes[0] = self.incoming.pop_front().expect("a read would block");
        Ok(1)
    }
}

impl WriteReady for Port {
    fn write_ready(&mut self) -> Result<bool, Infallible> {
        Ok(true)
    }
}

impl Write for Port {
    fn write(&mut self, bytes: &[u8]) -> Result<usize, Infallible> {
        self.outgoing.extend(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> Result<(), Infallible> {
        Ok(())
    }
}

pub struct Firmware {
    pub service: Inspector<Port>,
    pub game: World<Game>,
    pub ship: Entity,
    pub schedule: ScheduleBuffer<Game, 2048>,
    menu: World<Menu>,
    trap: World<Trap>,
    trap_schedule: ScheduleBuffer<Trap, 1024>,
    /// Whether ticks are due.
    pub is_ticking: bool,
    /// The ticks that have run.
    pub ticks: u32,
    /// What the game's callback has been told.
    pub log: Vec<String>,
}

pub fn empty_game() -> World<Game> {
    let config = Config::new().chunks(32).chunk_bytes(512).entities(400);
    World::boxed(config.edges(40)).unwrap()
}

/// Returns the ship.
fn populate(game: &mut World<Game>, crowd: u32) -> Entity {
    let inscription = "Argo".into();
    let (position, mode) = (Position { x: 1.5, y: -2.0 }, Mode::Patrol { route: [3, 4] });
    let ship = (position, Health(9), Label { inscription }, mode, Pin);
    let ship = game.spawn(ship).unwrap();
    let rock = game.spawn((Position { x: 0.0, y: 0.0 }, Drifting)).unwrap();
    let prefab = game.spawn(Mode::Idle).unwrap();
    game.set_prefab(prefab, true).unwrap();
    game.spawn_batch((0..crowd).map(|_| Health(1))).unwrap();
    game.relate(ship, Likes { amount: 5 }, rock).unwrap();
    game.insert_resource(40_u32);
    ship
}

pub fn schedule() -> ScheduleBuffer<Game, 2048> {
    thread_local!(static NOW: Cell<u32> = const { Cell::new(0) });
    let drift = |mut query: Query<(&mut Position, &Drifting)>| {
        query.for_each(|(mut position, _)| position.x += 1.0);
    };
    let mut schedule = ScheduleBuffer::new();
    schedule.set_clock(|| NOW.replace(NOW.get() + 7));
    schedule.add("drift", drift).unwrap();
    schedule.add_group("chores").unwrap().after("drift");
    let tidy = schedule.add("tidy", |_: &mut World<Game>| ()).unwrap();
    tidy.in_group("chores").every(5);
    schedule
}

impl Firmware {
    /// It allows pauses and edits.
    pub fn new() -> Self {
        let small = Config::new().chunks(1).chunk_bytes(256).entities(4);
        let (mut menu, mut trap) = (World::boxed(small).unwrap(), World::boxed(small).unwrap());
        menu.spawn(Health(70)).unwrap();
        let inscription = HOSTILE.into();
        trap.spawn(Label { inscription }).unwrap();
        let mut trap_schedule = ScheduleBuffer::new();
        let system = trap_schedule.add(HOSTILE, |_: Query<&Label>| ()).unwrap();
        system.in_phase(&HOSTILE_PHASE);
        let mut game = empty_game();
        let ship = populate(&mut game, CROWD);
        Self {
            service: Inspector::new(Port::default()).allow_pause().allow_edits(),
            game,
            ship,
            schedule: schedule(),
            menu,
            trap,
            trap_schedule,
            is_ticking: true,
            ticks: 0,
            log: Vec::new(),
        }
    }

    /// Starts again with a service that opts into nothing.
    pub fn reset_as_read_only(&mut self) {
        *self = Self::new();
        self.service = Inspector::new(Port::default());
    }

    /// What the device writes when it has read these bytes.
    pub fn exchange(&mut self, bytes: &[u8]) -> Vec<u8> {
        self.service.link_mut().incoming.extend(bytes);
        while !self.service.link_mut().incoming.is_empty() {
            self.poll();
            if self.is_ticking && self.service.should_tick() {
                self.schedule.run(&mut self.game, self.ticks).unwrap();
                self.ticks += 1;
            }
        }
        std::mem::take(&mut self.service.link_mut().outgoing)
    }

    fn poll(&mut self) {
        let mut log = |_: &World<Game>, notice: Notice| self.log.push(notice.to_string());
        let game = View::new("game", &mut self.game, &SAVED).with_schedule(&mut self.schedule);
        let mut game = game.on_notice(&mut log).with_insertable(&INSERTABLE);
        let mut menu = View::new("menu", &mut self.menu, &MENU);
        let trap = View::new(HOSTILE, &mut self.trap, &TRAP);
        let mut trap = trap.with_schedule(&mut self.trap_schedule);
        let Ok(()) = self.service.poll(&mut [&mut game, &mut menu, &mut trap]);
    }

    /// Leaves a world in which most bytes are not those of the crowd.
    pub fn dismiss_crowd(&mut self) {
        self.game = empty_game();
        self.ship = populate(&mut self.game, 2);
    }

    pub fn snapshot(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        SAVED.save(&self.game, &mut bytes).unwrap();
        bytes
    }
}
