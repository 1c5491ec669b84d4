//! What must hold of firmware images, checked without running them.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::board::Board;
use crate::firmware::{self, Firmware, Goal};
use crate::{disassembly, elf};

/// The image links no allocator.
pub fn has_no_allocator(image: &Path) -> Result<()> {
    let symbols = elf::symbols(image)?;
    let allocators: Vec<_> = symbols
        .iter()
        .map(|symbol| &symbol.name)
        .filter(|name| allocates(name))
        .collect();
    ensure!(
        allocators.is_empty(),
        "the image has an allocator: {allocators:?}"
    );
    Ok(())
}

/// The image links no allocator, and its world takes RAM but no flash.
pub fn is_static(image: &Path) -> Result<()> {
    has_no_allocator(image)?;
    let symbols = elf::symbols(image)?;
    let world = symbols
        .iter()
        .find(|symbol| symbol.name.ends_with("::STORE::REGION"));
    let world = world.context("the image has no symbol for the region of `STORE`")?;
    ensure!(
        matches!(world.section.as_deref(), Some(".bss" | ".ccm")) && world.bytes > 0,
        "the world of {} bytes is in {:?}, not in .bss or .ccm",
        world.bytes,
        world.section
    );
    Ok(())
}

fn allocates(symbol: &str) -> bool {
    let parts = [
        "__rust_alloc",
        "__rust_realloc",
        "__rust_dealloc",
        "__rust_no_alloc",
        "GlobalAlloc",
        "malloc",
    ];
    symbol.trim_start_matches('<').starts_with("alloc::")
        || parts.iter().any(|part| symbol.contains(part))
}

/// The image has no routine that computes with floats in software.
pub fn has_no_soft_float(image: &Path) -> Result<()> {
    let mut symbols = elf::symbols(image)?.into_iter().map(|symbol| symbol.name);
    let routine = symbols.find(|name| is_soft_float(name));
    ensure!(routine.is_none(), "the image links soft float: {routine:?}");
    Ok(())
}

fn is_soft_float(symbol: &str) -> bool {
    let of_abi = symbol.split_once("__aeabi_").is_some_and(|(_, name)| {
        name.starts_with(['f', 'd'])
            || name.starts_with("cf")
            || name.starts_with("cd")
            || name.ends_with("2f")
            || name.ends_with("2d")
    });
    let modules = [
        "compiler_builtins::float",
        "ecs_kernels::soft",
        "libm::",
        "rp2040_hal::float",
    ];
    let of_gcc = symbol.starts_with("__")
        && ["sf2", "sf3", "df2", "df3"]
            .iter()
            .any(|end| symbol.ends_with(end));
    of_abi || of_gcc || modules.iter().any(|module| symbol.contains(module))
}

/// The kernels' own functions in the image have each of `mnemonics`.
pub fn kernels_use(image: &Path, mnemonics: &[&str]) -> Result<()> {
    let functions = disassembly::functions(image)?;
    let kernels = functions
        .iter()
        .filter(|function| function.name.contains("ecs_kernels::"));
    let instructions = kernels.flat_map(|function| &function.instructions);
    let used: Vec<_> = instructions
        .filter_map(|text| text.split_whitespace().next())
        .collect();
    let missing: Vec<_> = mnemonics
        .iter()
        .filter(|mnemonic| !used.contains(mnemonic))
        .collect();
    ensure!(missing.is_empty(), "the kernels have no {missing:?}");
    Ok(())
}

/// The link test: no path to a panic is left, and one that is would be found.
pub fn cannot_panic(board: &'static Board, goal: Goal) -> Result<()> {
    let firmware = Firmware::new(board, firmware::NO_PANIC);
    firmware.build("proof", goal)?;
    let control = firmware.build_command("control", goal)?.output()?;
    let errors = String::from_utf8_lossy(&control.stderr);
    ensure!(
        !control.status.success() && errors.contains("undefined symbol: a_path_to_a_panic_is_left"),
        "an image that can panic was not refused by the linker:\n{errors}"
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::{allocates, is_soft_float};

    #[test]
    fn soft_float_is_told_from_other_routines() {
        for name in [
            "__aeabi_fmul",
            "__aeabi_ui2d",
            "__addsf3",
            "ecs_kernels::soft::add",
        ] {
            assert!(is_soft_float(name), "{name}");
        }
        for name in [
            "__aeabi_uidiv",
            "__aeabi_memcpy4",
            "__udivsi3",
            "ecs_kernels::lanes::masks::update_all",
        ] {
            assert!(!is_soft_float(name), "{name}");
        }
    }

    #[test]
    fn allocators_are_told_from_other_symbols() {
        for name in [
            "__rustc::__rust_alloc",
            "alloc::raw_vec::finish_grow",
            "<alloc::vec::Vec<T> as core::ops::drop::Drop>::drop",
            "<embedded_alloc::llff::Heap as core::alloc::global::GlobalAlloc>::alloc",
            "malloc",
        ] {
            assert!(allocates(name), "{name}");
        }
        for name in [
            "ecs_nostd::store::slots::Slots::allocate",
            "core::alloc::layout::Layout::array",
        ] {
            assert!(!allocates(name), "{name}");
        }
    }
}
