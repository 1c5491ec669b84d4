//! The shooter's high score reaches the flash once, also when a save fails.

use std::cell::{Cell, RefCell};

use ecs_demos::shooter::{Cabinet, Controls, ScoreEvent, Scorekeeper, Status};
use embedded_storage::nor_flash::{ErrorType, NorFlash, NorFlashErrorKind, ReadNorFlash};

thread_local! {
    static LOG: RefCell<Vec<ScoreEvent>> = const { RefCell::new(Vec::new()) };
}

/// A flash that refuses writes while it is broken.
struct Chip<'a> {
    bytes: Vec<u8>,
    is_broken: &'a Cell<bool>,
}

impl ErrorType for Chip<'_> {
    type Error = NorFlashErrorKind;
}

impl ReadNorFlash for Chip<'_> {
    const READ_SIZE: usize = 1;

    fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), NorFlashErrorKind> {
        bytes.copy_from_slice(&self.bytes[offset as usize..][..bytes.len()]);
        Ok(())
    }

    fn capacity(&self) -> usize {
        self.bytes.len()
    }
}

impl NorFlash for Chip<'_> {
    const WRITE_SIZE: usize = 1;
    const ERASE_SIZE: usize = 4096;

    fn erase(&mut self, from: u32, to: u32) -> Result<(), NorFlashErrorKind> {
        self.write(from, &vec![0xff; (to - from) as usize])
    }

    fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), NorFlashErrorKind> {
        if self.is_broken.get() {
            return Err(NorFlashErrorKind::Other);
        }
        self.bytes[offset as usize..][..bytes.len()].copy_from_slice(bytes);
        Ok(())
    }
}

struct Deserted;

impl Cabinet for Deserted {
    fn controls(&mut self) -> Controls {
        Controls::default()
    }

    fn now_us(&mut self) -> u32 {
        0
    }

    fn report(&mut self, _: Status, _: u32) {}
}

#[test]
fn only_a_higher_score_is_saved_and_a_failed_save_is_tried_again() {
    let is_broken = &Cell::new(false);
    let bytes = vec![0xff; 4 * Chip::ERASE_SIZE];
    let log = |event| LOG.with_borrow_mut(|log| log.push(event));
    let mut keeper = Scorekeeper::new(Deserted, Chip { bytes, is_broken }, log).unwrap();
    assert_eq!(LOG.take(), [ScoreEvent::Restored(0)]);
    let mut report = |score| {
        keeper.report(
            Status {
                score,
                ..Status::default()
            },
            0,
        );
        LOG.take()
    };
    assert_eq!(report(50), [ScoreEvent::Saved(50)]);
    assert_eq!((report(50), report(20)), (vec![], vec![]));
    is_broken.set(true);
    assert!(matches!(report(70)[..], [ScoreEvent::NotSaved(_)]));
    is_broken.set(false);
    assert_eq!(report(0), [ScoreEvent::Saved(70)]);
    assert_eq!(report(60), []);
}
