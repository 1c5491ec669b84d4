//! Loading the newest save that a firmware can take.

use embedded_storage::nor_flash::NorFlash;

#[cfg(feature = "async")]
use super::driver::{Fault, Target};
use super::{Flash, Save, State};
use crate::schema::Schema;
use crate::snapshot::{Catalog, Error, LoadError, Summary};
use crate::world::World;

type Restored = Result<Option<Summary>, LoadError>;

impl State {
    /// Takes the outcome of loading a save, and returns whether to try an older one.
    fn goes_on(
        &self,
        outcome: &mut Restored,
        save: &Save,
        loaded: &Result<Summary, LoadError>,
    ) -> bool {
        let error = match loaded {
            Ok(summary) => {
                let is_outdated = self.has_outdated(save);
                *outcome = Ok(Some(Summary {
                    is_outdated,
                    ..*summary
                }));
                return false;
            }
            Err(error) => error,
        };
        // Only the firmware's own verdict on a save makes it look further.
        let goes_on = !error.emptied
            && !matches!(
                error.cause,
                Error::Flash(_) | Error::NoRoom | Error::Corrupt(_)
            );
        if !goes_on || outcome.is_ok() {
            *outcome = Err(*error);
        }
        goes_on
    }

    fn conclude(&mut self, outcome: &mut Restored) {
        self.is_locked |= outcome.is_err();
        if let (Ok(None), Some(error)) = (&outcome, self.lack()) {
            *outcome = Err(error.into());
        }
    }
}

impl<F: NorFlash, const PAGE: usize> Flash<F, PAGE> {
    /// Loads the newest save that the catalog takes, so that firmware which has been rolled back finds its own.
    /// The summary says if that [is outdated](Summary::is_outdated). `None` means that nothing was ever saved.
    ///
    /// # Errors
    ///
    /// [`Error::Damaged`] and [`Error::Unread`] if no save is sound. Otherwise the error is why the newest
    /// does not load, or [`Error::Flash`], and the flash then takes [no new save](Error::Unread).
    pub fn restore<S: Schema>(
        &mut self,
        catalog: &Catalog<S>,
        world: &mut World<S>,
    ) -> Result<Option<Summary>, LoadError> {
        let (mut next, mut outcome) = (self.newest(), Ok(None));
        while let Some(save) = next {
            let loaded = catalog.load(world, self.source(save));
            next = if self.state.goes_on(&mut outcome, &save, &loaded) {
                self.before(save)
            } else {
                None
            };
        }
        self.state.conclude(&mut outcome);
        outcome
    }
}

#[cfg(feature = "async")]
impl<F: embedded_storage_async::nor_flash::NorFlash, const PAGE: usize> super::AsyncFlash<F, PAGE> {
    /// [`Flash::restore`] through a buffer, since a load cannot wait.
    ///
    /// # Errors
    ///
    /// Those of `Flash::restore`, and [`Error::NoRoom`] if a save does not fit the buffer.
    pub async fn restore<S: Schema>(
        &mut self,
        catalog: &Catalog<S>,
        world: &mut World<S>,
        buffer: &mut [u8],
    ) -> Result<Option<Summary>, LoadError> {
        let (mut next, mut outcome) = (self.newest(), Ok(None));
        while let Some(save) = next {
            let read = match buffer.len() >= save.len as usize {
                true => self.scan(&save, 0, save.len, Target::Buffer(buffer)).await,
                false => Err(Fault::NoRoom),
            };
            let loaded = match read {
                Ok(()) => catalog.load(world, &*buffer),
                Err(fault) => Err(Error::from(fault).into()),
            };
            next = if self.state.goes_on(&mut outcome, &save, &loaded) {
                self.before(save).await
            } else {
                None
            };
        }
        self.state.conclude(&mut outcome);
        outcome
    }
}
