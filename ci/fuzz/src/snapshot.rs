//! The bytes of a snapshot as they are, with their magic, version and blocks. A first byte picks the
//! way to load.

use ecs_nostd::snapshot::json::Document;

use crate::contents::{self, samples_for};
use crate::fixtures::forged::{seal, try_load};

/// The world is as the outcome says, and a document ends where its snapshot does.
pub fn run(bytes: &[u8]) -> bool {
    let [way, ref snapshot @ ..] = *bytes else {
        return false;
    };
    if let Ok(document) = Document::read(snapshot) {
        let exact = &snapshot[..document.summary.bytes as usize];
        assert_eq!(Document::read(exact), Ok(document));
    }
    try_load(way, &samples_for(way)[0], vec![snapshot.to_vec()])
}

/// Each sample in each way, with bytes after its end.
pub fn seeds() -> Vec<Vec<u8>> {
    let sealed = |seed: Vec<u8>| [&seed[..1], &seal(&seed[1..]), &[0xff; 300]].concat();
    contents::seeds().into_iter().map(sealed).collect()
}
