//! The contents of a snapshot, under right checksums, for the tools that have no schema.

use ecs_inspect::Snapshot;
use ecs_nostd::snapshot::json::{Document, seal};

use crate::browse::browse;
use crate::fixtures::forged::unseal;
use crate::fixtures::{fleet, scenes};

/// Its scene is JSON without control codes, and `ecs-inspect` can go through it.
pub fn run(bytes: &[u8]) -> bool {
    let snapshot = seal(bytes);
    let Ok(document) = Document::read(&snapshot) else {
        return false;
    };
    if let Ok(mut file) = Snapshot::new("file", snapshot) {
        // It may fail, for a value that is not as its description says.
        let _ = browse(&mut file);
    }
    let Ok(json) = document.to_json() else {
        return false;
    };
    serde_json::from_str::<serde::de::IgnoredAny>(&json).unwrap();
    assert!(!json.contains(|it: char| it.is_control() && it != '\n'));
    true
}

/// Snapshots of two schemas, with field names and without.
pub fn seeds() -> Vec<Vec<u8>> {
    let snapshots = [
        &scenes::saved(&scenes::loaded(scenes::VERSION_1)),
        &fleet::save(&fleet::grown(1, 40, 384)),
        crate::contents::sample_for(0),
    ];
    snapshots.map(unseal).into()
}
