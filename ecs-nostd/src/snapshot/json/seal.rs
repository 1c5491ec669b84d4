//! From the contents of a snapshot to its file.

use alloc::vec::Vec;

use crate::snapshot::output::Blocks;

/// Makes a snapshot of its bare contents, such as an inspector sends: puts the magic and the version
/// in front, and cuts them into blocks with checksums. The contents are not checked.
pub fn seal(contents: &[u8]) -> Vec<u8> {
    let (mut blocks, mut snapshot) = (Blocks::new(), Vec::new());
    let mut emit = |bytes: &[u8]| {
        snapshot.extend_from_slice(bytes);
        Ok(())
    };
    blocks.put(contents, &mut emit);
    // It fails only if `emit` does.
    let _ = blocks.finish(&mut emit);
    snapshot
}
