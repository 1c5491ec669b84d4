//! Tags of lanes and slots.

/// A set of 32 tags, whose meanings are yours: `const ROAD: Tags = Tags(1 << 0)`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[cfg_attr(feature = "snapshot", derive(Serialize, Deserialize, crate::Reflect))]
pub struct Tags(pub u32);

impl Tags {
    /// The empty set.
    pub const NONE: Self = Self(0);

    /// Those that are in either set.
    pub const fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// Whether the sets have a tag in common.
    pub const fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

/// Which sets of tags pass.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[cfg_attr(feature = "snapshot", derive(Serialize, Deserialize, crate::Reflect))]
pub struct TagFilter {
    /// A set needs each of these.
    pub all: Tags,
    /// It needs one of these, unless there are none.
    pub any: Tags,
    /// It may have none of these.
    pub none: Tags,
}

impl TagFilter {
    /// Passes every set.
    pub const EVERYTHING: Self = Self::all(Tags::NONE);

    /// Passes those that have each of `tags`.
    pub const fn all(tags: Tags) -> Self {
        Self {
            all: tags,
            any: Tags::NONE,
            none: Tags::NONE,
        }
    }

    /// Passes those that have one of `tags`.
    pub const fn any(tags: Tags) -> Self {
        Self {
            any: tags,
            ..Self::EVERYTHING
        }
    }

    /// The same, but refuses those that have one of `tags`.
    pub const fn without(self, tags: Tags) -> Self {
        Self {
            none: self.none.union(tags),
            ..self
        }
    }

    /// Whether `tags` pass.
    #[inline]
    pub const fn passes(&self, tags: Tags) -> bool {
        tags.0 & self.all.0 == self.all.0
            && (self.any.0 == 0 || tags.meets(self.any))
            && !tags.meets(self.none)
    }
}
