//! A scene's file.

use ecs_nostd::snapshot;
use ecs_nostd::snapshot::json::Error;

use crate::fixtures::scenes::{SAVED, VERSION_1, loaded, saved, world};

/// It has a mistake in a place that exists, or is too large, or gives a world that survives being
/// written and read.
pub fn run(bytes: &[u8]) -> bool {
    let mut world = world();
    let ids = match SAVED.load_json(&mut world, bytes) {
        Ok(ids) => ids,
        Err(Error::Mistake(mistake)) => {
            let lines = bytes.split(|byte| b"\r\n".contains(byte)).count();
            assert!(mistake.line <= lines && mistake.column <= bytes.len() + 1);
            assert!(!mistake.message.contains(char::is_control));
            return false;
        }
        Err(Error::Load(error)) if matches!(error.cause, snapshot::Error::TooLarge(_)) => {
            assert!(!error.emptied);
            return false;
        }
        Err(error) => panic!("a mistake has no line: {error}"),
    };
    assert_eq!(world.len(), ids.entities().len());
    let json = SAVED.to_json(&world).unwrap();
    assert_eq!(saved(&loaded(&json)), saved(&world), "{json}");

    match SAVED.merge_json(&mut world, bytes) {
        Ok(merged) => assert_eq!(world.len(), 2 * merged.entities().len()),
        Err(Error::Load(error)) if matches!(error.cause, snapshot::Error::TooLarge(_)) => {}
        Err(error) => panic!("it loads, and does not merge: {error}"),
    }
    world.check().unwrap();
    true
}

/// One scene as it is written by hand, and as the library writes it.
pub fn seeds() -> Vec<Vec<u8>> {
    let written = SAVED.to_json(&loaded(VERSION_1)).unwrap();
    let short = r#"{"version": 1, "entities": [{"id": "2v1"}, {"components": {"Team": 1}}]}"#;
    [VERSION_1, &written, short].map(Vec::from).into()
}
