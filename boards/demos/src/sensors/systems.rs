//! What happens to the channels in a tick.

use ecs_kernels::{Q15, calibrate, low_pass, threshold};
use ecs_nostd::hal::Level;
use ecs_nostd::{
    EnabledMut, Entity, Matches, Query, Res, ResMut, SignalReader, SignalWriter, With,
};

use super::{
    Alarm, CHANNELS, Calibration, Crossing, Filtered, Plant, SMOOTHING, Sample, Siren, Source,
    THRESHOLDS,
};
use crate::Error;

/// Rows move, so each channel finds its input by its [`Source`].
pub fn acquire(
    mut channels: Query<(&Source, &mut Sample)>,
    plant: Res<Plant>,
) -> Result<(), Error> {
    Ok(channels.gather(&plant.inputs, |&reading| Sample {
        value: Q15::from_bits((reading.min(0xfff) << 3).cast_signed()),
    })?)
}

pub fn condition(
    mut channels: Query<(&mut Sample, &Calibration, &mut Filtered)>,
) -> Result<(), Error> {
    for mut chunk in channels.chunks() {
        let (mask, (sample, calibration, filtered)) = chunk.columns();
        calibrate(sample.value, calibration.offset, calibration.gain, mask)?;
        low_pass(filtered.level, sample.value, SMOOTHING, mask)?;
    }
    Ok(())
}

/// The alarms' bits are the state of the hysteresis. Those that flip are signalled.
pub fn watch(
    mut channels: Query<(Entity, &Filtered, EnabledMut<Alarm>)>,
    mut crossings: SignalWriter<Crossing>,
) -> Result<(), Error> {
    let [low, high] = THRESHOLDS;
    for mut chunk in channels.chunks() {
        let (mask, (entities, filtered, mut alarms)) = chunk.columns();
        let mut flipped = [0; CHANNELS / 32];
        let mut toggle = |bits: &[u32]| flipped.iter_mut().zip(bits).for_each(|(a, b)| *a ^= b);
        alarms.update(|bits| {
            toggle(bits);
            threshold(filtered.level, low, high, mask, bits).map(|()| toggle(bits))
        })?;
        for row in Matches::new(Some(&flipped), filtered.level.len()).indices() {
            if let (Some(entity), Some(&level)) = (entities.get(row), filtered.level.get(row)) {
                let crossing = if level >= high {
                    Crossing::Raised
                } else {
                    Crossing::Cleared
                };
                crossings.send(entity, crossing)?;
            }
        }
    }
    Ok(())
}

pub fn count(
    crossings: SignalReader<Crossing>,
    sources: Query<&Source>,
    mut plant: ResMut<Plant>,
) -> Result<(), Error> {
    let report = &mut plant.report;
    for (channel, names) in crossings {
        if names.contains(Crossing::Raised) {
            report.raised = report.raised.wrapping_add(1);
            report.last_raised = sources.get(channel)?.0;
        } else {
            report.cleared = report.cleared.wrapping_add(1);
        }
    }
    Ok(())
}

pub fn sound(
    alarms: Query<&Alarm>,
    mut sirens: Query<&mut Level, With<Siren>>,
    mut plant: ResMut<Plant>,
) {
    plant.report.alarms = alarms.count();
    sirens.for_each(|level| level.0 = plant.report.alarms > 0);
}
