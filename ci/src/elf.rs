//! The sections and symbols of an image.

use std::fs;
use std::path::Path;

use anyhow::Result;
use object::{Object, ObjectSection, ObjectSegment, ObjectSymbol};

/// A named thing in an image.
pub struct Symbol {
    /// Its demangled name.
    pub name: String,
    /// The section that it is in, if any.
    pub section: Option<String>,
    /// Its address, or the number that a linker script gave it.
    pub value: u64,
    /// Its size in bytes.
    pub bytes: u64,
}

/// The bytes that `elf` takes in flash: code, constants, and the first values of statics.
pub fn flash_bytes(elf: &Path) -> Result<u64> {
    let data = fs::read(elf)?;
    let file = object::File::parse(&*data)?;
    Ok(file.segments().map(|segment| segment.file_range().1).sum())
}

/// Every symbol of `elf`.
pub fn symbols(elf: &Path) -> Result<Vec<Symbol>> {
    let data = fs::read(elf)?;
    let file = object::File::parse(&*data)?;
    let symbols = file.symbols().map(|symbol| {
        let section = symbol
            .section_index()
            .map(|index| file.section_by_index(index)?.name());
        Ok(Symbol {
            name: format!("{:#}", rustc_demangle::demangle(symbol.name()?)),
            section: section.transpose()?.map(str::to_owned),
            value: symbol.address(),
            bytes: symbol.size(),
        })
    });
    symbols.collect()
}
