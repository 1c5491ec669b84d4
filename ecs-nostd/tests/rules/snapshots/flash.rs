//! Saves in flash: a power cut at any byte, wear, damage and older saves.

use ecs_nostd::World;
use ecs_nostd::snapshot::{Base, Error, Flash, Loss};
use embedded_storage::nor_flash::NorFlash;

use super::chip::*;
use super::fleet::*;
use super::forged::CRC;
use crate::common::{scaled, thinned};

fn newest(flash: &mut Flash<impl NorFlash>) -> Option<Vec<u8>> {
    let save = flash.newest()?;
    let mut bytes = vec![0; save.bytes() as usize];
    flash.read(save, 0, &mut bytes).unwrap();
    Some(bytes)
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

/// A snapshot of about 50 bytes, which differs for each number.
fn small(number: u32) -> Vec<u8> {
    let [slots, values] =
        [number, 0].map(|number| postcard::to_extend(&number, Vec::new()).unwrap());
    super::forged::seal(&[&[0], &slots[..], &values, &[0], &[0; 32]].concat())
}

/// Writes a half of a range as release 0.1 does.
pub fn write_layout_1<F: NorFlash>(chip: &mut F, start: u32, sequence: u32, snapshot: &[u8]) {
    let head = [
        *b"ECSF",
        sequence.to_le_bytes(),
        (snapshot.len() as u32).to_le_bytes(),
    ]
    .concat();
    let mut bytes = [
        &head[..],
        &CRC.checksum(&[snapshot, &head].concat()).to_le_bytes(),
    ]
    .concat();
    let word = F::WRITE_SIZE.max(F::READ_SIZE);
    bytes.resize(16_usize.next_multiple_of(word), 0xff);
    bytes.extend(snapshot);
    bytes.resize(bytes.len().next_multiple_of(word), 0xff);
    chip.erase(
        start,
        start + bytes.len().next_multiple_of(F::ERASE_SIZE) as u32,
    )
    .unwrap();
    chip.write(start, &bytes).unwrap();
}

/// Cuts the power at each byte of some saves in a row, of one sector and of several, which go round the range.
fn cut_everywhere<const R: usize, const W: usize, const ECC: bool>(
    mut chip: Chip<R, W, ECC>,
    write: fn(&mut Flash<Chip<R, W, ECC>>, &World<Fleet>) -> Result<(), Error>,
) {
    let worlds = [(1, 30), (2, 0), (3, 20), (4, 0), (5, 10), (1, 30)]
        .map(|(seed, steps)| grown(seed, steps, 512));
    let mut previous = newest(&mut Flash::open(chip.clone(), RANGE).unwrap());
    for world in worlds.iter().take(scaled(6, 1)) {
        let new = save(world);
        for power in thinned(0.., 997) {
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
            let found = newest(&mut flash);
            assert!(
                found.as_ref() == Some(&new) || outcome.is_err() && found == previous,
                "cut at {power}"
            );
            if outcome.is_ok() {
                assert!(power > new.len() && flash.loss().is_none());
                chip = after;
                break;
            }
            // Nothing tells the very first erasure, if that is torn, from a save that cannot be read.
            if ECC && found.is_none() {
                flash.accept_loss().unwrap();
            } else {
                assert_eq!(flash.loss(), None, "cut at {power}");
            }
            // The next save is none the worse.
            if power % 16 == 0 {
                write(&mut flash, world).unwrap();
                let mut flash = Flash::open(flash.release(), RANGE).unwrap();
                assert_eq!(
                    (newest(&mut flash).as_ref(), flash.loss()),
                    (Some(&new), None)
                );
            }
        }
        previous = Some(new);
    }
}

#[test]
fn a_cut_at_any_byte_of_a_save_leaves_the_previous_or_the_new_snapshot() {
    cut_everywhere(Chip::<1, 1, false>::new(), save_at_once);
}

#[test]
fn so_does_a_cut_at_any_byte_of_a_save_in_steps_to_a_flash_with_ecc() {
    cut_everywhere(Chip::<4, 16, true>::new(), save_in_steps);
}

#[test]
fn so_does_a_cut_on_the_way_from_layout_1_whichever_half_has_the_newest() {
    fn from<const ECC: bool>(sequences: [u32; 2]) {
        let mut chip = Chip::<4, 8, ECC>::new();
        for (start, sequence) in [512, 2048].into_iter().zip(sequences) {
            write_layout_1(
                &mut chip,
                start,
                sequence,
                &save(&grown(sequence.into(), 15, 512)),
            );
        }
        cut_everywhere(chip, if ECC { save_in_steps } else { save_at_once });
    }
    // One that lies in a single sector is whole until that has been half erased.
    let mut chip = Plain::new();
    write_layout_1(&mut chip, 512, 0, &small(0));
    cut_everywhere(chip, save_at_once);
    from::<true>([8, 7]);
    from::<false>([u32::MAX, 0]);
}

#[test]
fn small_saves_share_sectors_and_wear_all_alike_also_with_a_reset_after_each() {
    for in_steps in [false, true] {
        let mut chip = Plain::holding(&[0x5a; 66 * SECTOR]);
        let (range, saves) = (chip.range(), scaled(2000_u32, 8));
        for number in 0..saves {
            let mut flash = Flash::open(&mut chip, range.clone()).unwrap();
            assert_eq!(newest(&mut flash), number.checked_sub(1).map(small));
            while in_steps && !flash.erase_step().unwrap() {}
            flash.save_bytes(&small(number)).unwrap();
        }
        let wear = &chip.erasures[1..65];
        assert!(
            wear.iter().max().unwrap() - wear.iter().min().unwrap() <= 1,
            "{wear:?}"
        );
        // Six fit a sector, and half the range is erased ahead.
        assert!(
            wear.iter().sum::<usize>() <= saves as usize / 6 + 34,
            "{wear:?}"
        );
    }
}

/// A chip that has had so many small saves.
fn used<const ECC: bool>(saves: u32) -> Chip<1, 4, ECC> {
    let mut flash = Flash::open(Chip::new(), RANGE).unwrap();
    (0..saves).for_each(|number| _ = flash.save_bytes(&small(number)).unwrap());
    flash.release()
}

#[test]
fn a_flipped_bit_anywhere_gives_the_newest_save_or_is_reported_until_the_next() {
    for saves in thinned([1, 2, 7, 37], 4) {
        let (chip, mut older) = (used::<false>(saves), 0);
        for at in thinned(RANGE, 600).map(|at| at as usize) {
            let mut chip = chip.clone();
            chip.bytes[at] ^= 1 << (at % 8);
            for _ in 0..2 {
                let mut flash = Flash::open(&mut chip, RANGE).unwrap();
                let found = newest(&mut flash);
                if found != Some(small(saves - 1)) {
                    assert_eq!(
                        flash.loss(),
                        Some(Loss::Damaged),
                        "{saves} saves, byte {at}"
                    );
                    assert_eq!(found, saves.checked_sub(2).map(small));
                    assert!(flash.latest().is_some());
                    older += 1;
                }
                // The report outlasts the erasure of the damaged save.
                while !flash.erase_step().unwrap() {}
            }
            Flash::open(&mut chip, RANGE)
                .unwrap()
                .save_bytes(&small(99))
                .unwrap();
            assert_eq!(
                newest(&mut Flash::open(chip, RANGE).unwrap()),
                Some(small(99))
            );
        }
        // Only the bytes of its snapshot matter, and not those of a seal.
        assert!(cfg!(miri) || older == 2 * small(saves - 1).len());
    }
}

#[test]
fn a_load_says_that_its_save_is_outdated_or_that_all_are_damaged() {
    let ([older, newer], loaded) = ([1, 2].map(|seed| grown(seed, 10, 512)), &mut world(512));
    let mut flash = Flash::open(Plain::new(), RANGE).unwrap();
    assert!(flash.latest().is_none() && flash.restore(&SAVED, loaded) == Ok(None));
    [&older, &newer]
        .into_iter()
        .for_each(|world| save_at_once(&mut flash, world).unwrap());
    assert!(
        !SAVED
            .load(loaded, flash.latest().unwrap())
            .unwrap()
            .is_outdated
    );

    let mut chip = flash.release();
    let mut decay = |world| {
        let start = &save(world)[..40];
        let at = chip.bytes.windows(40).rposition(|bytes| bytes == start);
        chip.bytes[at.unwrap() + 20] ^= 1;
        Flash::open(chip.clone(), RANGE).unwrap()
    };
    assert!(
        SAVED
            .load(loaded, decay(&newer).latest().unwrap())
            .unwrap()
            .is_outdated
    );
    assert_eq!(state(loaded), state(&older));
    let mut flash = decay(&older);
    assert_eq!(
        SAVED.load(loaded, flash.latest().unwrap()),
        Err(Error::Damaged.into())
    );
    assert_eq!(flash.restore(&SAVED, loaded), Err(Error::Damaged.into()));
}

#[test]
fn a_save_that_cannot_be_read_is_reported_and_never_erased_or_outranked() {
    let mut old = Plain::new();
    write_layout_1(&mut old, 512, 0, &small(0));
    write_layout_1(&mut old, 2048, 1, &small(1));
    for (mut chip, saves) in
        thinned([1, 2, 7, 37].map(|saves| (used(saves), saves)), 4).chain([(old, 2)])
    {
        let whole = chip.bytes.clone();
        Flash::open(&mut chip, RANGE).unwrap();
        let (reads, mut locked) = (chip.reads, 0);
        // One failed read does no harm. Three in a row, or a whole sector, may hide a save.
        let faults = [1, 3, 1000]
            .into_iter()
            .flat_map(|count| (0..reads).map(move |read| (read..read + count, 0..0)));
        for (failing, unreadable) in thinned(
            faults.chain((1..7).map(|sector| (0..0, sector * SECTOR..(sector + 1) * SECTOR))),
            50,
        ) {
            let is_harmless = failing.len() == 1;
            let mut chip = Chip {
                reads: 0,
                failing,
                unreadable,
                ..chip.clone()
            };
            let mut flash = Flash::open(&mut chip, RANGE).unwrap();
            let is_found = flash.newest().map(|save| (save.bytes(), flash.loss()))
                == Some((small(0).len() as u32, None));
            assert!(is_found || !is_harmless && flash.loss().is_some() && flash.latest().is_some());
            if flash.loss() == Some(Loss::Unread) {
                assert_eq!(
                    (flash.erase_step(), flash.save_bytes(&small(99)).err()),
                    (Err(Error::Unread), Some(Error::Unread))
                );
                assert!(chip.bytes == whole);
                locked += 1;
                continue;
            }
            // Whatever else it says, it has found the newest.
            let (save, mut bytes) = (flash.newest().unwrap(), small(0));
            match flash.read(save, 0, &mut bytes) {
                Ok(()) => assert_eq!(bytes, small(saves - 1)),
                Err(_) => assert_eq!(flash.erase_step(), Err(Error::Unread)),
            }
        }
        assert!(cfg!(miri) || locked > 0);
    }
}

#[test]
fn a_save_that_a_cut_erasure_has_spared_does_not_pass_for_the_newest() {
    let mut chip = Plain::holding(&[0x5a; 4 * SECTOR]);
    let (range, mut flash) = (
        chip.range(),
        Flash::open(chip.clone(), chip.range()).unwrap(),
    );
    // The last of these starts the second sector.
    let mut numbers = 0..;
    let last = loop {
        let last = small(numbers.next().unwrap());
        flash.save_bytes(&last).unwrap();
        chip = flash.release();
        if chip.erasures[2] != 0 {
            break last;
        }
        flash = Flash::open(chip, range.clone()).unwrap();
    };
    let erasures = (1..SECTOR).flat_map(|len| [0..len, len..SECTOR]);
    for erased in thinned(erasures, 97) {
        let mut chip = chip.clone();
        chip.bytes[SECTOR..][erased.clone()].fill(0xff);
        assert_eq!(
            newest(&mut Flash::open(&mut chip, range.clone()).unwrap()).unwrap(),
            last
        );
        chip.unreadable = 2 * SECTOR..3 * SECTOR;
        let flash = Flash::open(chip, range.clone()).unwrap();
        assert_eq!(flash.loss(), Some(Loss::Unread), "{erased:?}");
    }
}

#[test]
fn a_save_that_fills_its_sector_to_the_byte_is_followed_in_the_next() {
    for len in thinned(400..500, 33) {
        let mut chip = Plain::holding(&[0xff; 8 * SECTOR]);
        let mut flash = Flash::open(&mut chip, RANGE).unwrap();
        flash
            .save_bytes(&super::forged::seal(&vec![0; len]))
            .unwrap();
        flash.save_bytes(&small(1)).unwrap();
        assert_eq!(
            newest(&mut Flash::open(chip, RANGE).unwrap()),
            Some(small(1)),
            "{len}"
        );
    }
}

#[test]
fn saves_go_on_once_the_loss_is_accepted_and_the_lost_one_cannot_come_back() {
    let mut chip = used::<true>(8);
    chip.is_torn[2 * SECTOR..3 * SECTOR].fill(true);
    let mut flash = Flash::open(&mut chip, RANGE).unwrap();
    assert_eq!(
        (newest(&mut flash), flash.loss()),
        (Some(small(5)), Some(Loss::Unread))
    );
    flash.accept_loss().unwrap();
    flash.save_bytes(&small(99)).unwrap();
    chip.is_torn.fill(false);
    let mut flash = Flash::open(chip, RANGE).unwrap();
    assert_eq!((newest(&mut flash), flash.loss()), (Some(small(99)), None));
}

#[test]
fn older_saves_are_listed_newest_first_down_to_those_of_layout_1() {
    let mut chip = Plain::new();
    write_layout_1(&mut chip, 2048, 40, &small(0));
    write_layout_1(&mut chip, 512, 41, &small(1));
    let mut flash = Flash::open(chip, RANGE).unwrap();
    (2..10).for_each(|number| _ = flash.save_bytes(&small(number)).unwrap());
    let (mut next, mut found) = (flash.newest(), Vec::new());
    while let Some(save) = next {
        found.push(vec![0; save.bytes() as usize]);
        flash.read(save, 0, found.last_mut().unwrap()).unwrap();
        next = flash.before(save);
    }
    assert!(found.into_iter().eq((0..10).rev().map(small)));

    let older = flash.newest().and_then(|save| flash.before(save)).unwrap();
    flash.save_bytes(&small(10)).unwrap();
    assert!(matches!(
        flash.read(older, 0, &mut [0]),
        Err(Error::Misuse(_))
    ));

    // Firmware of release 0.1 comes back, finds its own, and saves to the other half.
    let mut chip = flash.release();
    write_layout_1(&mut chip, 2048, 42, &small(11));
    for number in 11..14 {
        let mut flash = Flash::open(&mut chip, RANGE).unwrap();
        assert_eq!(
            (newest(&mut flash), flash.loss()),
            (Some(small(number)), None)
        );
        flash.save_bytes(&small(number + 1)).unwrap();
    }
}

#[test]
fn a_step_erases_one_sector_and_a_save_in_steps_none() {
    let (mut chip, mut world) = (Plain::new(), grown(1, 30, 512));
    let mut flash = Flash::open(&mut chip, RANGE).unwrap();
    assert!(matches!(
        flash.begin(SAVED.saver(&world)),
        Err(Error::Misuse(_))
    ));
    assert_eq!(
        [(); 4].map(|()| flash.erase_step().unwrap()),
        [false, false, true, true]
    );

    // A save of a buffer lets the world go on.
    let (snapshot, mut buffer) = (save(&world), [0x77; 2000]);
    let saved = SAVED.save(&world, &mut buffer[..]).unwrap();
    let mut write = flash.begin_bytes(&buffer).unwrap();
    while write.step(16).unwrap().is_none() {
        world.clear();
    }
    assert_eq!(write.step(16), Ok(Some(saved)));
    assert_eq!(newest(&mut flash), Some(snapshot));
    assert!(matches!(
        flash.begin(SAVED.saver(&world)),
        Err(Error::Misuse(_))
    ));
    assert_eq!(chip.erasures.iter().sum::<usize>(), 3);
}

#[test]
fn a_save_that_is_too_large_dropped_or_no_whole_snapshot_leaves_the_newest() {
    let (small, mut large) = (grown(1, 10, 512), grown(1, 400, 512));
    let mut flash = Flash::open(Plain::new(), RANGE).unwrap();
    assert_eq!(flash.capacity(), 3 * (512 - 48));
    save_at_once(&mut flash, &small).unwrap();
    assert_eq!(save_at_once(&mut flash, &large), Err(Error::NoRoom));

    while !flash.erase_step().unwrap() {}
    assert_eq!(
        flash.begin_bytes(&save(&small)).unwrap().step(200),
        Ok(None)
    );

    let (mut base, mut delta) = (Base::NONE, Vec::new());
    SAVED
        .save_changes(&mut large, &mut base, Vec::new())
        .unwrap();
    SAVED
        .save_changes(&mut large, &mut base, &mut delta)
        .unwrap();
    assert!(matches!(
        flash.save(SAVED.change_saver(&mut large, &mut base)),
        Err(Error::Misuse(_))
    ));
    assert!(matches!(flash.save_bytes(&delta), Err(Error::Misuse(_))));
    assert_eq!(flash.save_bytes(&[0; 100]), Err(Error::NotASnapshot));
    assert_eq!(
        flash.save_bytes(&save(&small)[..200]),
        Err(Error::Truncated)
    );
    let mut flash = Flash::open(flash.release(), RANGE).unwrap();
    assert_eq!(
        (newest(&mut flash), flash.loss()),
        (Some(save(&small)), None)
    );
}

#[test]
fn a_worn_sector_fails_one_save_in_each_lap() {
    let mut flash = Flash::open(
        Chip {
            worn: Some(3 * SECTOR + 50),
            ..Plain::new()
        },
        RANGE,
    )
    .unwrap();
    let failures: Vec<_> = (0..50)
        .filter_map(|number| flash.save_bytes(&small(number)).err())
        .collect();
    assert_eq!(failures, [Error::NotWritten; 2]);
    let mut flash = Flash::open(flash.release(), RANGE).unwrap();
    assert_eq!((newest(&mut flash), flash.loss()), (Some(small(49)), None));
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
