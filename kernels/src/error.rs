//! Why a kernel refused its arguments.

use core::fmt;

/// Why a kernel refused its arguments. It has written nothing.
///
/// ```
/// use ecs_kernels::{Error, add};
///
/// let error = add(&mut [0.0; 3], &[0.0; 2], None).unwrap_err();
/// assert_eq!(error, Error::UnequalLengths { expected: 3, found: 2 });
/// assert_eq!(error.to_string(), "a slice has length 2, but the first has length 3");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Error {
    /// The slices of elements differ in length.
    UnequalLengths {
        /// The length of the first slice.
        expected: usize,
        /// The length of the first slice that differs from it.
        found: usize,
    },
    /// The mask has fewer bits than there are elements.
    ShortMask {
        /// The words that the elements need.
        needed_words: usize,
        /// The words that the mask has.
        found_words: usize,
    },
    /// The output has fewer bits than there are elements.
    ShortOutput {
        /// The words that the elements need.
        needed_words: usize,
        /// The words that the output has.
        found_words: usize,
    },
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnequalLengths { expected, found } => write!(
                f,
                "a slice has length {found}, but the first has length {expected}"
            ),
            Self::ShortMask {
                needed_words,
                found_words,
            } => write!(f, "the mask has {found_words} of {needed_words} words"),
            Self::ShortOutput {
                needed_words,
                found_words,
            } => write!(f, "the output has {found_words} of {needed_words} words"),
        }
    }
}

impl core::error::Error for Error {}
