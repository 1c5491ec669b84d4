//! Images of flash as a source.

use std::fs;

use ecs_nostd::snapshot::Flash;
use embedded_storage::nor_flash::{ErrorType, NorFlash, NorFlashErrorKind, ReadNorFlash};
use serde_json::json;

use crate::board::Board;
use crate::program::{Program, folder};

struct Chip<const WORD: usize, const SECTOR: usize>(Vec<u8>);

impl<const WORD: usize, const SECTOR: usize> ErrorType for Chip<WORD, SECTOR> {
    type Error = NorFlashErrorKind;
}

impl<const WORD: usize, const SECTOR: usize> ReadNorFlash for Chip<WORD, SECTOR> {
    const READ_SIZE: usize = 1;

    fn read(&mut self, at: u32, bytes: &mut [u8]) -> Result<(), Self::Error> {
        bytes.copy_from_slice(&self.0[at as usize..][..bytes.len()]);
        Ok(())
    }

    fn capacity(&self) -> usize {
        self.0.len()
    }
}

impl<const WORD: usize, const SECTOR: usize> NorFlash for Chip<WORD, SECTOR> {
    const WRITE_SIZE: usize = WORD;
    const ERASE_SIZE: usize = SECTOR;

    fn erase(&mut self, from: u32, to: u32) -> Result<(), Self::Error> {
        self.0[from as usize..to as usize].fill(0xff);
        Ok(())
    }

    fn write(&mut self, at: u32, bytes: &[u8]) -> Result<(), Self::Error> {
        self.0[at as usize..][..bytes.len()].copy_from_slice(bytes);
        Ok(())
    }
}

/// After so many saves of scores from 0 on, and how many of them the firmware itself still finds.
fn image<const WORD: usize, const SECTOR: usize>(
    sectors: usize,
    saves: u32,
    is_crowded: bool,
) -> (Vec<u8>, usize) {
    let chip = Chip::<WORD, SECTOR>(vec![0xff; sectors * SECTOR]);
    let (mut flash, board) = (
        Flash::open(chip, 0..(sectors * SECTOR) as u32).unwrap(),
        Board::still(),
    );
    for score in 0..saves {
        let bytes = board.with(move |firmware| {
            if !is_crowded {
                firmware.dismiss_crowd();
            }
            firmware.game.insert_resource(score);
            firmware.snapshot()
        });
        flash.save_bytes(&bytes).unwrap();
    }
    let found = std::iter::successors(flash.newest(), |&save| flash.before(save)).count();
    (flash.release().0, found)
}

#[test]
fn an_image_of_any_chip_shows_its_newest_save_and_lists_the_others() {
    let path = folder("images").join("flash.bin");
    let program = Program::on_file(&path);
    for ((image, found), saves) in [
        (image::<1, 4096>(4, 50, false), 50),
        (image::<4, 512>(14, 9, true), 9),
        (image::<8, 2048>(6, 2, true), 2),
        (image::<32, 16384>(2, 70, false), 70),
        (image::<256, 4096>(8, 30, true), 30),
        (image::<2, 64>(96, 30, false), 30),
    ] {
        fs::write(&path, image).unwrap();
        assert_eq!(program.json("resources")["values"]["Score"], saves - 1);
        assert_eq!(program.json("saves").as_array().unwrap().len(), found);
        assert_eq!(
            program.json(&format!("--save {found} resources"))["values"]["Score"],
            saves - found
        );
        assert_eq!(
            program.json("diff"),
            json!([{ "id": null, "path": "Score", "before": saves - 2, "after": saves - 1 }])
        );
        program.fails(&format!("--save {} resources", found + 1), "has no save");
    }
}

#[test]
fn an_image_is_read_as_words_in_hexadecimal_too() {
    let ((image, _), path) = (
        image::<4, 1024>(4, 3, false),
        folder("hex").join("flash.txt"),
    );
    let words = |line: &[u8]| {
        let each = line
            .as_chunks()
            .0
            .iter()
            .map(|&word| format!("{:08x} ", u32::from_le_bytes(word)));
        each.collect::<String>()
    };
    let table = image
        .chunks(16)
        .zip((0x1000_0000..).step_by(16))
        .map(|(line, at)| format!("{at:08x}: {}\r\n", words(line)));
    let bytes = image.iter().map(|byte| format!("{byte:02x} "));
    for text in [words(&image), table.collect(), bytes.collect()] {
        fs::write(&path, text).unwrap();
        assert_eq!(
            Program::on_file(&path).json("resources")["values"]["Score"],
            2
        );
    }
    // As a shell of Windows redirects it.
    let wide = format!("\u{feff}{}", words(&image));
    fs::write(
        &path,
        wide.encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<_>>(),
    )
    .unwrap();
    assert_eq!(Program::on_file(&path).json("saves")[2]["save"], 3);
    fs::write(&path, ":00000001FF\n").unwrap();
    Program::on_file(&path).fails("saves", "--format binary");
}

#[test]
fn a_damaged_save_is_named_and_never_passed_over_in_silence() {
    let ((mut image, _), path) = (
        image::<4, 4096>(2, 3, false),
        folder("damaged").join("flash.bin"),
    );
    let last = image.iter().rposition(|&byte| byte != 0xff).unwrap();
    image[last - 20] ^= 1;
    fs::write(&path, &image).unwrap();
    let program = Program::on_file(&path);
    program.fails("resources", "save 1 is damaged");
    assert_eq!(program.lines("saves")[1], "1 - - (it is damaged)");
    assert_eq!(program.json("--save 2 resources")["values"]["Score"], 1);
    for other in [&image[100..], &[0xff; 8192], &[]] {
        fs::write(&path, other).unwrap();
        program.fails("saves", "nor an image of flash with a save");
    }
}

#[test]
fn a_newest_save_that_only_the_firmware_would_miss_is_listed_as_lost() {
    let path = folder("lost").join("flash.bin");
    // The second save is in a sector of its own, which is erased.
    let (mut erased, _) = image::<4, 1024>(4, 1, false);
    let (mut saves, first) = (2, erased.clone());
    while erased[1024..] == first[1024..] {
        (erased, saves) = (image::<4, 1024>(4, saves, false).0, saves + 1);
    }
    erased[1024..].fill(0xff);
    // Both seals of the second save in a sector are unreadable.
    let end = |image: &[u8]| image.iter().rposition(|&byte| byte != 0xff).unwrap() + 1;
    let start = end(&image::<1, 4096>(2, 1, false).0);
    let (mut broken, _) = image::<1, 4096>(2, 2, false);
    broken[start..start + 32].fill(0x55);
    for image in [erased, broken] {
        fs::write(&path, image).unwrap();
        let program = Program::on_file(&path);
        program.fails("resources", "save 1 is damaged");
        program.text("--save 2 resources");
    }
}

#[test]
fn images_of_both_layouts_that_firmware_has_left_are_read() {
    let path = folder("layouts").join("flash.bin");
    for (chip, newest) in [
        (
            &include_bytes!("../../../tests/version-1/flash.bin")[..],
            588,
        ),
        (include_bytes!("../../../tests/version-3/flash.bin"), 657),
    ] {
        fs::write(&path, &chip[512..3584]).unwrap();
        let saves = Program::on_file(&path).json("saves");
        assert_eq!(saves[0]["bytes"], newest, "{saves}");
    }
}
