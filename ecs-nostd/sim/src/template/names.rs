//! Finding a template's missing requirement while the program is built.
//!
//! A constant cannot compare types, so this compares the names of components. It runs only in the
//! compiler, and so may recurse and panic.

/// The names of some components.
#[derive(Clone, Copy, Debug)]
pub struct Names {
    pub(super) own: &'static [&'static str],
    pub(super) parts: &'static [Names],
}

const fn is_same(mut first: &[u8], mut second: &[u8]) -> bool {
    while let ([a, first_rest @ ..], [b, second_rest @ ..]) = (first, second)
        && *a == *b
    {
        (first, second) = (first_rest, second_rest);
    }
    first.is_empty() && second.is_empty()
}

const fn fail(name: &str) -> ! {
    let parts = [
        "the template has no `",
        name,
        "`, which one of its traits requires",
    ];
    let (mut text, mut length, mut part) = ([0; 256], 0, 0);
    while part < parts.len() {
        let bytes = parts[part].as_bytes();
        text.split_at_mut(length)
            .1
            .split_at_mut(bytes.len())
            .0
            .copy_from_slice(bytes);
        (length, part) = (length + bytes.len(), part + 1);
    }
    match str::from_utf8(text.split_at(length).0) {
        Ok(message) => panic!("{}", message),
        Err(_) => unreachable!(),
    }
}

impl Names {
    pub(super) const fn of(parts: &'static [Self]) -> Self {
        Self { own: &[], parts }
    }

    const fn has(mut self, name: &str) -> bool {
        while let [own, rest @ ..] = self.own {
            if is_same(own.as_bytes(), name.as_bytes()) {
                return true;
            }
            self.own = rest;
        }
        while let [part, rest @ ..] = self.parts {
            if part.has(name) {
                return true;
            }
            self.parts = rest;
        }
        false
    }

    /// Fails the build unless each of these is among `given`.
    pub(crate) const fn require_of(mut self, given: Self) {
        while let [own, rest @ ..] = self.own {
            if !given.has(own) {
                fail(own);
            }
            self.own = rest;
        }
        while let [part, rest @ ..] = self.parts {
            part.require_of(given);
            self.parts = rest;
        }
    }
}
