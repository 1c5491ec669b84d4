use ecs_sim::math::{Fix, fix};
use ecs_sim::replication::{BitReader, BitWriter, Quantiser};

use crate::rig::{Dice, float};

#[test]
fn bits_are_read_as_they_were_written() {
    let dice = &mut Dice::new(1);
    let fields: Vec<_> = (0..500)
        .map(|_| (dice.below(1 << 32) as u32, dice.below(33) as u32))
        .collect();
    let mut bytes = [0xff; 5000];
    let mut writer = BitWriter::new(&mut bytes);
    for &(value, bits) in &fields {
        writer.put(value, bits);
        writer.put_short(value.unbounded_shr(bits));
    }
    let mut reader = BitReader::new(writer.finish().unwrap());
    for (value, bits) in fields {
        assert_eq!(
            reader.take(bits),
            Some((u64::from(value) % (1 << bits)) as u32)
        );
        assert_eq!(reader.take_short(), Some(value.unbounded_shr(bits)));
    }
    assert_eq!(
        (reader.take(8), BitReader::new(&[0xff; 9]).take_short()),
        (None, None)
    );

    let mut writer = BitWriter::new(&mut bytes[..1]);
    writer.put(0, 9);
    assert_eq!(writer.finish(), None);
}

#[test]
fn a_quantiser_is_within_a_step_and_clamps() {
    let dice = &mut Dice::new(2);
    for bits in 1..=32 {
        let (min, max) = (dice.within(500_000.0), dice.within(100.0));
        let quantiser = Quantiser::new(fix(min), fix(max), bits);
        assert!(
            float(quantiser.step())
                <= ((max - min).abs() * 2.0 / 2_f64.powi(bits as i32)).max(1.0 / 4096.0)
        );
        for value in [min, max, (min + max) / 2.0, min * 0.9 + max * 0.1].map(fix) {
            let error = float(quantiser.decode::<Fix>(quantiser.encode(value))) - float(value);
            assert!(
                error.abs() <= float(quantiser.step()),
                "{bits} bits, {value}"
            );
        }
    }
    let byte = Quantiser::new(fix(-16.0), fix(15.9), 8);
    assert_eq!(
        [-99.0, -16.0, 0.06, 0.07, 99.0, f32::NAN].map(|value| byte.encode(value)),
        [0, 0, 128, 129, 255, 128]
    );
}
