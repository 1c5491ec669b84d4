//! The high score, as a snapshot in flash.

use ecs_nostd::snapshot::{self, Catalog, Flash, Item, LoadError, Reflect};
use ecs_nostd::{Config, Resource, World, schema, storage};
use embedded_storage::nor_flash::NorFlash;
use serde::{Deserialize, Serialize};

use super::{Cabinet, Controls, Status};
use crate::Error;

#[derive(Serialize, Deserialize, Reflect)]
struct HighScore(u32);

schema! { Records: Resource<HighScore> }
storage! { static RECORDS: Records, config = Config::new().entities(1).chunk_bytes(256), chunks = 1 }

static SAVED: Catalog<Records> = Catalog::new(&[Item::resource::<HighScore>("HighScore")]);

/// What a [`Scorekeeper`] has to say.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ScoreEvent {
    /// It starts from this high score, which is 0 on a new board.
    Restored(u32),
    /// The flash has a high score that does not load.
    NotRestored(LoadError),
    /// The flash has this new one.
    Saved(u32),
    /// The flash keeps what it had.
    NotSaved(snapshot::Error),
}

message!(ScoreEvent, |event, f, say| match event {
    ScoreEvent::Restored(score) => say!(f, "the high score is {}", score),
    ScoreEvent::NotRestored(error) => say!(f, "the high score is lost: {}", error),
    ScoreEvent::Saved(score) => say!(f, "saved the high score {}", score),
    ScoreEvent::NotSaved(error) => say!(f, "the high score is not saved: {}", error),
});

/// A cabinet that saves a new high score whenever a wave or a life ends. A save that fails is tried again then.
pub struct Scorekeeper<C, F> {
    cabinet: C,
    flash: Flash<F>,
    world: World<Records>,
    is_saved: bool,
    log: fn(ScoreEvent),
}

impl<C: Cabinet, F: NorFlash> Scorekeeper<C, F> {
    /// Takes all of `flash`, and reads the high score from it. It works once.
    pub fn new(cabinet: C, flash: F, log: fn(ScoreEvent)) -> Result<Self, Error> {
        let range = 0..flash.capacity() as u32;
        let flash = Flash::open(flash, range);
        let mut this = Self {
            cabinet,
            flash: flash.map_err(|_| Error::Expected("the flash is an even number of sectors"))?,
            world: RECORDS.take()?,
            is_saved: true,
            log,
        };
        log(match this.flash.restore(&SAVED, &mut this.world) {
            Ok(_) => ScoreEvent::Restored(this.high_score()),
            Err(error) => ScoreEvent::NotRestored(error),
        });
        Ok(this)
    }

    /// The highest score that it has read or been told of.
    pub fn high_score(&self) -> u32 {
        self.world.resource().map_or(0, |&HighScore(score)| score)
    }
}

impl<C: Cabinet, F: NorFlash> Cabinet for Scorekeeper<C, F> {
    fn controls(&mut self) -> Controls {
        self.cabinet.controls()
    }

    fn now_us(&mut self) -> u32 {
        self.cabinet.now_us()
    }

    fn report(&mut self, status: Status, overruns: u32) {
        self.cabinet.report(status, overruns);
        if status.score > self.high_score() {
            self.world.insert_resource(HighScore(status.score));
            self.is_saved = false;
        }
        if !self.is_saved {
            let saved = self.flash.save(SAVED.saver(&self.world));
            self.is_saved = saved.is_ok();
            let event = |_| ScoreEvent::Saved(self.high_score());
            (self.log)(saved.map_or_else(ScoreEvent::NotSaved, event));
        }
    }
}
