//! Snapshots in flash, with a power cut at any byte.

use ecs_nostd::World;
use ecs_nostd::snapshot::{Base, Error, Flash, Source};
use embedded_storage::nor_flash::NorFlash;

use super::chip::*;
use super::fleet::*;

fn is_latest(flash: &mut Flash<impl NorFlash>, expected: Option<&Vec<u8>>) -> bool {
    match (flash.latest(), expected) {
        (Some(mut source), Some(expected)) => {
            let mut bytes = vec![0; expected.len()];
            source.read_at(0, &mut bytes).is_ok() && bytes == *expected
        }
        (latest, expected) => latest.is_none() && expected.is_none(),
    }
}

fn save_in_steps(flash: &mut Flash<impl NorFlash>, world: &World<Fleet>) -> Result<(), Error> {
    while !flash.erase_step()? {}
    let mut save = flash.begin(SAVED.saver(world))?;
    while save.step(100)?.is_none() {}
    Ok(())
}

fn save_at_once(flash: &mut Flash<impl NorFlash>, world: &World<Fleet>) -> Result<(), Error> {
    flash.save(SAVED.saver(world)).map(drop)
}

/// Cuts the power at each byte of three saves in a row: to a blank chip, beside one snapshot, and over
/// an older one.
fn cut_everywhere<const R: usize, const W: usize, const ECC: bool>(
    write: fn(&mut Flash<Chip<R, W, ECC>>, &World<Fleet>) -> Result<(), Error>,
) {
    let worlds = [(1, 30), (2, 5), (3, 20)].map(|(seed, steps)| grown(seed, steps, 512));
    let (mut chip, mut previous, mut loaded) = (Chip::<R, W, ECC>::new(), None, world(384));
    for world in &worlds {
        let new = save(world);
        for power in 0.. {
            let mut flash = Flash::open(
                Chip {
                    power,
                    ..chip.clone()
                },
                RANGE,
            )
            .unwrap();
            let outcome = write(&mut flash, world);
            let after = Chip {
                power: usize::MAX,
                ..flash.release()
            };

            let mut flash = Flash::open(after.clone(), RANGE).unwrap();
            let has_new = is_latest(&mut flash, Some(&new));
            assert!(
                has_new || outcome.is_err() && is_latest(&mut flash, previous.as_ref()),
                "cut at {power}"
            );
            if let Some(source) = flash.latest() {
                SAVED.load(&mut loaded, source).unwrap();
            }
            if outcome.is_ok() {
                assert!(power > new.len());
                assert_eq!(state(&loaded), state(world));
                chip = after;
                break;
            }
            // The next save is none the worse.
            if power % 16 == 0 {
                write(&mut flash, world).unwrap();
                assert!(is_latest(
                    &mut Flash::open(flash.release(), RANGE).unwrap(),
                    Some(&new)
                ));
            }
        }
        previous = Some(new);
    }
}

#[test]
fn a_cut_at_any_byte_of_a_save_leaves_the_previous_or_the_new_snapshot() {
    cut_everywhere::<1, 1, false>(save_at_once);
}

#[test]
fn so_does_a_cut_at_any_byte_of_a_save_in_steps_to_a_flash_with_ecc() {
    cut_everywhere::<4, 32, true>(save_in_steps);
}

#[test]
fn a_step_erases_one_sector_and_a_save_in_steps_none() {
    let (mut chip, world) = (Plain::new(), grown(1, 30, 512));
    let mut flash = Flash::open(&mut chip, RANGE).unwrap();
    assert!(matches!(
        flash.begin(SAVED.saver(&world)),
        Err(Error::Misuse(_))
    ));
    assert_eq!(
        [(); 4].map(|()| flash.erase_step().unwrap()),
        [false, false, true, true]
    );
    let mut save = flash.begin(SAVED.saver(&world)).unwrap();
    while save.step(16).unwrap().is_none() {}
    assert!(matches!(
        flash.begin(SAVED.saver(&world)),
        Err(Error::Misuse(_))
    ));
    assert_eq!(chip.erasures, 3);
}

#[test]
fn a_save_that_is_too_large_dropped_or_not_taken_leaves_the_latest() {
    let (small, mut large) = (grown(1, 10, 512), grown(1, 400, 512));
    let mut flash = Flash::open(Plain::new(), RANGE).unwrap();
    assert_eq!(flash.capacity(), 3 * 512 - 16);
    save_at_once(&mut flash, &small).unwrap();

    assert_eq!(save_at_once(&mut flash, &large), Err(Error::NoRoom));
    while !flash.erase_step().unwrap() {}
    assert_eq!(
        flash.begin(SAVED.saver(&large)).unwrap().step(700),
        Ok(None)
    );
    let mut base = Base::NONE;
    SAVED
        .save_changes(&mut large, &mut base, Vec::new())
        .unwrap();
    let delta = flash.save(SAVED.change_saver(&mut large, &mut base));
    assert!(matches!(delta, Err(Error::Misuse(_))));

    let worn = Some(4 * SECTOR + 100);
    let mut flash = Flash::open(
        Chip {
            worn,
            ..flash.release()
        },
        RANGE,
    )
    .unwrap();
    assert_eq!(
        save_at_once(&mut flash, &grown(2, 10, 512)),
        Err(Error::NotWritten)
    );
    let mut flash = Flash::open(flash.release(), RANGE).unwrap();
    assert!(is_latest(&mut flash, Some(&save(&small))));
}

#[test]
fn if_the_latest_snapshot_decays_the_one_before_is_found() {
    let [older, newer] = [1, 2].map(|seed| grown(seed, 10, 512));
    let mut flash = Flash::open(Plain::new(), RANGE).unwrap();
    save_at_once(&mut flash, &older).unwrap();
    save_at_once(&mut flash, &newer).unwrap();
    let mut chip = flash.release();
    chip.bytes[4 * SECTOR + 100] ^= 1;
    assert!(is_latest(
        &mut Flash::open(chip, RANGE).unwrap(),
        Some(&save(&older))
    ));
}

#[test]
fn the_page_does_not_change_what_is_stored() {
    let (mut small, mut large, world) = (Plain::new(), Plain::new(), grown(1, 30, 512));
    let mut flash = Flash::<_, 16>::open_with_page(&mut small, RANGE).unwrap();
    flash.save(SAVED.saver(&world)).unwrap();
    save_at_once(&mut Flash::open(&mut large, RANGE).unwrap(), &world).unwrap();
    assert_eq!(small.bytes, large.bytes);
}

#[test]
fn a_range_is_an_even_number_of_sectors_of_the_chip() {
    for (start, end) in [
        (0, 0),
        (0, 512),
        (0, 1536),
        (4, 1028),
        (0, 1025),
        (3584, 4608),
        (1024, 0),
    ] {
        let opened = Flash::open(Plain::new(), start..end);
        assert!(matches!(opened, Err(Error::Misuse(_))), "{start}..{end}");
    }
}
