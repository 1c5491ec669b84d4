//! What the demos say to the devices that no emulator has.

use std::cell::RefCell;
use std::convert::Infallible;
use std::rc::Rc;

use ecs_demos::Error;
use ecs_demos::matrix::{Leds, Matrix, Picture, Wire};
use ecs_demos::st7789::Link;
use ecs_demos::swarm::{Flock, Particles, Swarm};
use ecs_demos::tilt::{self, Acceleration, Tilt};
use ecs_nostd::hal::{Fault, Health, I2cSensor, Level, Output};
use ecs_nostd::{CommandQueue, Config, Resource, ScheduleBuffer, World, schema};
use embedded_hal::digital::{self, OutputPin};
use embedded_hal::i2c::ErrorKind;
use embedded_hal::spi::{self, SpiBus};
use embedded_hal_mock::eh1::delay::NoopDelay;
use embedded_hal_mock::eh1::i2c::{Mock as I2c, Transaction};

#[derive(Clone, Debug, PartialEq)]
enum Step {
    Set(usize, bool),
    Byte(u8),
    Flush,
}

/// A numbered pin or a bus, which shares a record with others.
#[derive(Clone, Default)]
struct Probe(usize, Rc<RefCell<Vec<Step>>>);

impl Probe {
    fn note(&self, steps: impl IntoIterator<Item = Step>) -> Result<(), Infallible> {
        self.1.borrow_mut().extend(steps);
        Ok(())
    }
}

impl digital::ErrorType for Probe {
    type Error = Infallible;
}

impl OutputPin for Probe {
    fn set_low(&mut self) -> Result<(), Infallible> {
        self.note([Step::Set(self.0, false)])
    }

    fn set_high(&mut self) -> Result<(), Infallible> {
        self.note([Step::Set(self.0, true)])
    }
}

impl spi::ErrorType for Probe {
    type Error = Infallible;
}

impl SpiBus for Probe {
    fn write(&mut self, bytes: &[u8]) -> Result<(), Infallible> {
        self.note(bytes.iter().copied().map(Step::Byte))
    }

    fn flush(&mut self) -> Result<(), Infallible> {
        self.note([Step::Flush])
    }

    fn read(&mut self, _: &mut [u8]) -> Result<(), Infallible> {
        panic!("the display has no output")
    }

    fn transfer(&mut self, bytes: &mut [u8], _: &[u8]) -> Result<(), Infallible> {
        self.read(bytes)
    }

    fn transfer_in_place(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        self.read(bytes)
    }
}

schema! {
    Board: Particles<f32>, Resource<Flock>, CommandQueue[512], Wire, Resource<Matrix>,
    Output<Probe>, Level, Health, Acceleration, I2cSensor<I2c>, Resource<I2c>
}

/// With the rows of a matrix on the pins 0 to 4, and its columns on 5 to 9.
fn board(record: &Probe) -> (World<Board>, ScheduleBuffer<Board, 2048, Error>) {
    let mut world = World::boxed(Config::new().entities(256).chunks(4)).unwrap();
    let [rows, columns] =
        [0, 5].map(|first| std::array::from_fn(|nth| Probe(first + nth, record.1.clone())));
    let wiring = [0, 1, 2, 3, 4].map(|row| [0, 1, 2, 3, 4].map(|column| (row, column)));
    let mut schedule = ScheduleBuffer::new();
    schedule
        .install(
            &mut world,
            Leds::<_, 5, 5> {
                rows,
                columns,
                wiring,
            },
        )
        .unwrap();
    (world, schedule)
}

#[test]
fn the_matrix_lights_each_led_of_its_picture_and_no_other_even_for_a_moment() {
    let record = Probe::default();
    let (mut world, mut schedule) = board(&record);
    let picture: Picture = [0, 1, 2, 3, 4].map(|y| [0, 1, 2, 3, 4].map(|x| (x * x + y) % 3 == 0));
    world.resource_mut::<Matrix>().unwrap().picture = picture;
    (0..10)
        .try_for_each(|now| schedule.run(&mut world, now))
        .unwrap();

    let (mut is_high, mut lit) = ([false; 10], Picture::default());
    for step in record.1.take() {
        let Step::Set(pin, level) = step else {
            panic!("{step:?}")
        };
        is_high[pin] = level;
        for (y, x) in (0..25).map(|led| (led / 5, led % 5)) {
            lit[y][x] |= is_high[y] && !is_high[5 + x];
        }
    }
    assert_eq!(lit, picture);
}

#[test]
fn tilt_blows_the_swarm_to_one_side_and_a_lost_sensor_stops_only_the_wind() {
    let read = || Transaction::write_read(0x19, vec![0xa8], vec![0x00, 0x40, 9, 0, 0, 0]);
    let mut calls = [[0x20, 0x57], [0x23, 0x80]]
        .map(|bytes| Transaction::write(0x19, bytes.into()))
        .to_vec();
    calls.extend(
        (20..100)
            .map(|_| read())
            .chain([read().with_error(ErrorKind::Bus)]),
    );
    let mut bus = I2c::new(&calls);
    let (mut world, mut schedule) = board(&Probe::default());
    schedule
        .install(&mut world, Swarm::<f32>::new(200, 32, 1))
        .unwrap();
    schedule
        .install(&mut world, Tilt::<_, f32>::new(bus.clone()))
        .unwrap();
    (0..100)
        .try_for_each(|now| schedule.run(&mut world, now))
        .unwrap();
    let picture = world.resource::<Matrix>().unwrap().picture;
    let lit = |x: usize| picture.iter().filter(|row| row[x]).count();
    assert!(lit(0) + lit(1) == 0 && lit(4) >= 2, "{picture:?}");
    assert_eq!(
        (world.resource::<Flock>().unwrap().wind, tilt::fault(&world)),
        ([16_384, -9], None)
    );

    schedule.run(&mut world, 100).unwrap();
    let fault = Some(Fault::I2c(ErrorKind::Bus));
    assert_eq!(
        (world.resource::<Flock>().unwrap().wind, tilt::fault(&world)),
        ([0, 0], fault)
    );
    assert_eq!(Swarm::<f32>::census(&world).unwrap().ticks, 101);
    bus.done();
}

#[test]
fn the_display_is_set_up_for_whole_frames_and_its_pin_changes_only_on_an_idle_bus() {
    let (mut bus, mut reset) = (Probe::default(), Probe::default());
    let mut pin = bus.clone();
    Link(&mut bus, &mut pin)
        .start(&mut reset, &mut NoopDelay)
        .unwrap();
    Link(&mut bus, &mut pin).start_frame();
    assert_eq!(reset.1.take(), [Step::Set(0, false), Step::Set(0, true)]);

    let (mut commands, mut is_data, mut is_idle) = (Vec::<Vec<u8>>::new(), true, false);
    for step in bus.1.take() {
        match step {
            Step::Set(_, level) => {
                assert!(is_idle);
                is_data = level;
            }
            Step::Byte(byte) if is_data => commands.last_mut().unwrap().push(byte),
            Step::Byte(byte) => commands.push(vec![byte]),
            Step::Flush => {}
        }
        is_idle = step == Step::Flush;
    }
    // Sixteen bits a pixel, and the display on. Then all columns, all rows, and the start of pixels.
    assert!(commands.contains(&vec![0x3a, 0x55]) && commands.contains(&vec![0x29]));
    let end: [&[u8]; 4] = [
        &[0x2a, 0, 0, 0, 239],
        &[0x2b, 0, 0, 0, 239],
        &[0x2c],
        &[0x2c],
    ];
    assert!(
        is_data && commands[commands.len() - 4..] == end,
        "{commands:x?}"
    );
}
