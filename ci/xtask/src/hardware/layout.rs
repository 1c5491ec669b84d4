//! Whether an image lies where its chip has memory, and has what the chip needs to start it.

use std::collections::BTreeSet;
use std::fs;
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use crc::{CRC_32_MPEG_2, Crc};
use object::elf::PT_LOAD;
use object::read::elf::{ElfFile32, ProgramHeader};
use object::{LittleEndian, Object, ObjectSection, ObjectSymbol, SymbolKind};

use super::Boot;
use super::chip::Chip;
use crate::elf;

/// The loader's size, which ends in its checksum.
const LOADER_BYTES: usize = 256;
/// A block with one item, "executable, secure, Arm, RP2350", that links to itself.
const IMAGE_BLOCK: [u32; 5] = [0xffff_ded3, 0x1021_0142, 0x0000_01ff, 0, 0xab12_3579];
/// The entries of a vector table that are zero on every Cortex-M, and those that may be.
const RESERVED: [usize; 4] = [8, 9, 10, 13];
const OPTIONAL: [usize; 5] = [4, 5, 6, 7, 12];

/// What the checks need of an ELF file.
#[derive(Clone)]
pub struct Image {
    /// The bytes to program, and their address.
    programmed: Vec<(u64, Vec<u8>)>,
    /// Where each segment is used.
    segments: Vec<Range<u64>>,
    statics: Vec<Range<u64>>,
    /// The first core's stack, with the second's below it if there is one.
    stack: Range<u64>,
    /// The flash that is set aside for saves.
    saves: Option<Range<u64>>,
    vector_table: Range<u64>,
    entry: u64,
    /// With their Thumb bit.
    functions: BTreeSet<u64>,
}

impl Image {
    pub fn read(path: &Path) -> Result<Self> {
        let data = fs::read(path)?;
        let (file, endian) = (ElfFile32::<LittleEndian>::parse(&*data)?, LittleEndian);
        let symbol = |name| anyhow::Ok(file.symbol_by_name(name).context(name)?.address());
        let table = file
            .section_by_name(".vector_table")
            .context("no vector table")?;
        let functions = file
            .symbols()
            .filter(|symbol| symbol.kind() == SymbolKind::Text);
        let mut image = Self {
            programmed: Vec::new(),
            segments: Vec::new(),
            statics: elf::statics(path)?,
            stack: symbol("_second_stack_end").or_else(|_| symbol("_stack_end"))?
                ..symbol("_stack_start")?,
            saves: (symbol("_saves_start").ok())
                .zip(symbol("_saves_end").ok())
                .map(|(start, end)| start..end),
            vector_table: table.address()..table.address() + table.size(),
            entry: file.entry(),
            functions: functions.map(|symbol| symbol.address()).collect(),
        };
        let segments = file.elf_program_headers().iter();
        for segment in segments.filter(|segment| segment.p_type(endian) == PT_LOAD) {
            let bytes = segment
                .data(endian, &*data)
                .ok()
                .context("a segment is cut off")?;
            let start = u64::from(segment.p_vaddr(endian));
            image
                .segments
                .push(start..start + u64::from(segment.p_memsz(endian)));
            if !bytes.is_empty() {
                image
                    .programmed
                    .push((segment.p_paddr(endian).into(), bytes.into()));
            }
        }
        Ok(image)
    }

    /// Writes it into the bytes of a flash, which start where it does.
    pub fn program(&self, flash: &mut Vec<u8>) {
        let origin = self.programmed.iter().map(|&(start, _)| start).min();
        for (start, bytes) in &self.programmed {
            let start = (start - origin.unwrap_or(0)) as usize;
            flash.resize(flash.len().max(start + bytes.len()), 0xff);
            flash[start..][..bytes.len()].copy_from_slice(bytes);
        }
    }

    /// The words of flash in `range`. What is not programmed is erased.
    fn words(&self, range: Range<u64>) -> Vec<u32> {
        let byte = |address: u64| {
            let mut parts = self.programmed.iter();
            let byte =
                parts.find_map(|(start, bytes)| bytes.get(address.checked_sub(*start)? as usize));
            byte.copied().unwrap_or(0xff)
        };
        let word = |address| u32::from_le_bytes([0, 1, 2, 3].map(|nth| byte(address + nth)));
        range.step_by(4).map(word).collect()
    }
}

pub fn check(image: &Image, chip: &Chip, boot: Boot) -> Result<()> {
    let programmed = image
        .programmed
        .iter()
        .map(|(start, bytes)| *start..start + bytes.len() as u64);
    for range in &image.segments {
        ensure!(
            holds(&chip.flash, range) || holds(&chip.ram, range),
            "the segment {range:#x?} is outside the chip's memory"
        );
    }
    for range in programmed {
        ensure!(
            holds(&chip.flash, &range),
            "{range:#x?} is outside the chip's flash"
        );
        let is_apart = |saves: &Range<u64>| range.end <= saves.start || range.start >= saves.end;
        ensure!(
            image.saves.iter().all(is_apart),
            "{range:#x?} would overwrite the saves"
        );
    }
    for range in image.statics.iter().chain([&image.stack]) {
        ensure!(
            holds(&chip.ram, range),
            "{range:#x?} is outside the chip's RAM"
        );
    }
    let stack = &image.stack;
    let is_lowest = chip.ram.iter().any(|ram| ram.start == stack.start);
    ensure!(
        is_lowest,
        "the stack does not end where RAM does, so an overflow would not fault"
    );
    let is_apart = |range: &Range<u64>| range.end <= stack.start || range.start >= stack.end;
    ensure!(
        image.statics.iter().all(is_apart),
        "the stack overlaps a static"
    );

    let start = chip.flash.first().context("the chip has no flash")?.start;
    let loader_bytes = if boot == Boot::Loader {
        LOADER_BYTES as u64
    } else {
        0
    };
    ensure!(
        image.vector_table.start == start + loader_bytes,
        "the vector table is not where the chip looks for it"
    );
    vectors(image)?;
    match boot {
        Boot::Vectors => Ok(()),
        Boot::Loader => loader(&image.words(start..start + loader_bytes)),
        Boot::ImageBlock => {
            let words = image.words(start..start + 4096);
            let has_block = words
                .windows(IMAGE_BLOCK.len())
                .any(|words| words == IMAGE_BLOCK);
            ensure!(has_block, "the first 4 KB have no image block");
            Ok(())
        }
    }
}

fn holds(regions: &[Range<u64>], range: &Range<u64>) -> bool {
    regions
        .iter()
        .any(|region| region.start <= range.start && range.end <= region.end)
}

fn vectors(image: &Image) -> Result<()> {
    let vectors = image.words(image.vector_table.clone());
    ensure!(vectors.len() > 16, "the vector table has no interrupts");
    let stack = u64::from(vectors[0]);
    ensure!(
        stack == image.stack.end && stack.is_multiple_of(8),
        "the first stack pointer is {stack:#x}"
    );
    ensure!(
        u64::from(vectors[1]) == image.entry,
        "the reset vector is not the entry"
    );
    for (index, &vector) in vectors.iter().enumerate().skip(1) {
        let is_function = vector & 1 == 1 && image.functions.contains(&vector.into());
        let is_sound = match vector {
            0 => index >= 16 || RESERVED.contains(&index) || OPTIONAL.contains(&index),
            _ => is_function && !RESERVED.contains(&index),
        };
        ensure!(is_sound, "vector {index} is {vector:#x}");
    }
    Ok(())
}

fn loader(words: &[u32]) -> Result<()> {
    let (&stored, code) = words.split_last().context("there is no loader")?;
    let bytes: Vec<u8> = code.iter().flat_map(|word| word.to_le_bytes()).collect();
    let computed = Crc::<u32>::new(&CRC_32_MPEG_2).checksum(&bytes);
    ensure!(
        stored == computed,
        "the loader's checksum is {stored:#x}, not {computed:#x}"
    );
    Ok(())
}

#[cfg(test)]
#[allow(clippy::single_range_in_vec_init)]
mod tests {
    use super::*;

    const FLASH: u64 = 0x1000_0000;
    const RAM: u64 = 0x2000_0000;

    fn set(image: &mut Image, address: u64, word: u32) {
        let at = (address - FLASH) as usize;
        image.programmed[0].1[at..at + 4].copy_from_slice(&word.to_le_bytes());
    }

    fn sound(boot: Boot) -> Image {
        let table = FLASH + if boot == Boot::Loader { 256 } else { 0 };
        let mut image = Image {
            programmed: vec![(FLASH, vec![0; 1024])],
            segments: vec![FLASH..FLASH + 1024, RAM..RAM + 1024],
            statics: vec![RAM + 512..RAM + 1024],
            stack: RAM..RAM + 512,
            saves: Some(FLASH + 1024..FLASH + 2048),
            vector_table: table..table + 4 * 20,
            entry: FLASH + 801,
            functions: [FLASH + 801].into(),
        };
        set(&mut image, table, RAM as u32 + 512);
        for index in [1, 2, 3, 11, 14, 15, 16] {
            set(&mut image, table + 4 * index, FLASH as u32 + 801);
        }
        if boot == Boot::Loader {
            set(
                &mut image,
                FLASH + 252,
                Crc::<u32>::new(&CRC_32_MPEG_2).checksum(&[0; 252]),
            );
        }
        for (address, word) in (FLASH + 512..).step_by(4).zip(IMAGE_BLOCK) {
            set(&mut image, address, word);
        }
        image
    }

    #[test]
    fn each_flaw_is_found() {
        type Flaw = fn(&mut Image);
        let chip = Chip {
            flash: vec![FLASH..FLASH + 4096],
            ram: vec![RAM..RAM + 1024],
        };
        let flaws: [(Boot, Flaw, &str); 14] = [
            (
                Boot::Vectors,
                |image| image.programmed[0].1.push(0),
                "overwrite the saves",
            ),
            (
                Boot::Vectors,
                |image| image.segments[1].end += 1,
                "chip's memory",
            ),
            (
                Boot::Vectors,
                |image| image.programmed[0].1.resize(4097, 0),
                "chip's flash",
            ),
            (
                Boot::Vectors,
                |image| image.statics[0].end += 1,
                "chip's RAM",
            ),
            (
                Boot::Vectors,
                |image| image.stack.start += 8,
                "would not fault",
            ),
            (
                Boot::Vectors,
                |image| image.statics[0].start -= 1,
                "overlaps",
            ),
            (
                Boot::Vectors,
                |image| image.vector_table.start += 256,
                "looks for it",
            ),
            (
                Boot::Vectors,
                |image| set(image, FLASH, 0),
                "first stack pointer",
            ),
            (Boot::Vectors, |image| image.entry += 2, "reset vector"),
            (Boot::Vectors, |image| set(image, FLASH + 12, 0), "vector 3"),
            (
                Boot::Vectors,
                |image| set(image, FLASH + 64, FLASH as u32 + 800),
                "vector 16",
            ),
            (
                Boot::Vectors,
                |image| set(image, FLASH + 32, FLASH as u32 + 801),
                "vector 8",
            ),
            (Boot::Loader, |image| set(image, FLASH + 8, 1), "checksum"),
            (
                Boot::ImageBlock,
                |image| set(image, FLASH + 516, 0x1121_0142),
                "no image block",
            ),
        ];
        for (boot, flaw, hint) in flaws {
            let mut image = sound(boot);
            check(&image, &chip, boot).unwrap();
            flaw(&mut image);
            let error = check(&image, &chip, boot).unwrap_err().to_string();
            assert!(error.contains(hint), "{hint}: {error}");
        }
    }
}
