//! What must hold of firmware images, checked without running them.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::board::Board;
use crate::firmware::{self, Firmware, Goal};
use crate::{disassembly, elf};

/// The image links no allocator, and its world takes RAM in `.bss` but no flash.
pub fn is_static(image: &Path) -> Result<()> {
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

    let world = symbols
        .iter()
        .find(|symbol| symbol.name.ends_with("::STORE::REGION"));
    let world = world.context("the image has no symbol for the region of `STORE`")?;
    ensure!(
        world.section.as_deref() == Some(".bss") && world.bytes > 0,
        "the world of {} bytes is in {:?}, not in .bss",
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
    use super::allocates;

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
