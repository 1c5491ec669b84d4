//! The sensors demo, against plain arrays.

use std::cell::RefCell;
use std::convert::Infallible;
use std::rc::Rc;

use ecs_demos::sensors::{
    Alarm, CHANNELS, CONFIG, Channels, Crossing, Filtered, Generator, Plant, Report, Sensors,
    Source,
};
use ecs_nostd::hal::{Health, Level, Output};
use ecs_nostd::{Enabled, Resource, Signals, World, schema};
use embedded_hal::digital::{ErrorType, OutputPin};

/// Every level that was written.
#[derive(Clone, Default)]
struct Pin(Rc<RefCell<Vec<bool>>>);

impl ErrorType for Pin {
    type Error = Infallible;
}

impl OutputPin for Pin {
    fn set_low(&mut self) -> Result<(), Infallible> {
        self.0.borrow_mut().push(false);
        Ok(())
    }

    fn set_high(&mut self) -> Result<(), Infallible> {
        self.0.borrow_mut().push(true);
        Ok(())
    }
}

schema! { Board: Channels, Resource<Plant>, Signals<Crossing>[CHANNELS], Output<Pin>, Level, Health }

/// Runs the demo and the arrays side by side, and returns the reports at which the pin has changed,
/// and the last.
fn compare(own: usize, ticks: u32, reading: fn(u32) -> u16) -> Vec<Report> {
    let (pin, mut generator) = (Pin::default(), Generator::new(own, 1));
    let world = World::<Board>::boxed(CONFIG).unwrap();
    let mut sensors = Sensors::new(world, pin.clone(), Generator::new(own, 1)).unwrap();
    let (mut channels, mut expected) = ([(0, false); CHANNELS], Report::default());
    let (mut levels, mut reports) = (vec![false], Vec::new());
    for tick in 1..=ticks {
        let mut inputs = [reading(tick); CHANNELS];
        let report = sensors.tick(&inputs[..own]).unwrap();
        generator.fill(&mut inputs);
        for (channel, (level, is_on)) in channels.iter_mut().enumerate() {
            let calibration = generator.calibration(channel);
            let raw =
                8 * i32::from(inputs[channel].min(4095)) - i32::from(calibration.offset.to_bits());
            let sample = (raw * i32::from(calibration.gain.to_bits()) + 2048) >> 12;
            *level += match (sample - *level + 4) >> 3 {
                0 => (sample - *level).signum(),
                step => step,
            };
            if !*is_on && *level >= 22_938 {
                (*is_on, expected.last_raised) = (true, channel as u16);
                expected.raised += 1;
            } else if *is_on && *level <= 19_661 {
                *is_on = false;
                expected.cleared += 1;
            }
        }
        (expected.ticks, expected.alarms) = (tick, (expected.raised - expected.cleared) as usize);
        assert_eq!(report, expected);
        let mut found = sensors
            .world()
            .view::<(&Source, &Filtered, Enabled<Alarm>)>();
        found.for_each(|(source, filtered, is_on)| {
            assert_eq!(
                (filtered.level.to_bits().into(), is_on),
                channels[usize::from(source.0)]
            );
        });
        let changes = levels.last() != Some(&(report.alarms > 0));
        levels.extend(changes.then_some(report.alarms > 0));
        reports.extend((changes || tick == ticks).then_some(report));
        assert_eq!(*pin.0.borrow(), levels);
    }
    reports
}

#[test]
fn the_output_that_the_emulated_board_must_print_is_right() {
    let expected = include_str!("../expected/sensors.txt").lines();
    let reports = compare(0, 630, |_| 0);
    assert!(reports.len() == 7 && expected.clone().count() == 7);
    for (line, report) in expected.zip(reports) {
        assert!(line.ends_with(&report.to_string()), "{line}\n{report}");
    }
}

#[test]
fn no_signal_is_lost_when_every_channel_crosses_at_once() {
    // Beyond 12 bits, between the thresholds, and at rest.
    let reports = compare(CHANNELS, 90, |tick| {
        [u16::MAX, 2600, 0, 0][tick as usize / 30]
    });
    let counts: Vec<_> = reports
        .iter()
        .map(|report| (report.raised, report.cleared))
        .collect();
    assert_eq!(counts, [(512, 0), (512, 512), (512, 512)]);
    assert!(reports[1].ticks >= 60);
}
