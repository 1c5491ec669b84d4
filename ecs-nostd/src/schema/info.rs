//! What untyped code knows about a component.

use core::mem::needs_drop;

use super::{Component, MAX_COMPONENTS};
use crate::error::fail_build;
use crate::geometry::CHUNK_ALIGN;
use crate::store::{DropRows, Layout, Relocate, drop_rows, relocate};

/// A component's entry in a schema.
#[derive(Clone, Copy, Debug)]
pub struct ComponentInfo {
    pub(crate) name: &'static str,
    pub(crate) shape: Shape,
}

/// What it takes to lay out, move and drop a component's values.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    /// Moves one value, unless it is up to four whole words in one column.
    pub(crate) relocate: Option<Relocate>,
    pub(crate) drop: Option<DropRows>,
    /// The bytes that one value takes in all its columns.
    pub(crate) row_bytes: u16,
    /// Columns that take room: none for a tag.
    pub(crate) columns: u16,
    /// The alignment that those need, less one.
    pub(crate) pad: u8,
    pub(crate) enableable: bool,
}

impl ComponentInfo {
    /// The entry for `T`. Fails the build if no chunk could hold a `T`.
    #[track_caller]
    pub const fn of<T: Component>() -> Self {
        let (mut row_bytes, mut columns, mut align) = (0, 0, 1);
        let mut rest = T::Layout::COLUMNS;
        while let [column, others @ ..] = rest {
            if column.size() != 0 {
                row_bytes += column.size();
                columns += 1;
                if column.align() > align {
                    align = column.align();
                }
            }
            rest = others;
        }
        if align > CHUNK_ALIGN {
            fail_build(&["`", T::NAME, "` is aligned to more than a chunk's 64 bytes"]);
        }
        if row_bytes > u16::MAX as usize {
            fail_build(&[
                "`",
                T::NAME,
                "` is larger than the largest chunk, of 64 KiB",
            ]);
        }

        let by_words = columns <= 1 && row_bytes % 4 == 0 && row_bytes <= 16;
        let shape = Shape {
            relocate: if by_words { None } else { Some(relocate::<T>) },
            drop: if needs_drop::<T>() {
                Some(drop_rows::<T>)
            } else {
                None
            },
            row_bytes: row_bytes as u16,
            columns,
            pad: align as u8 - 1,
            enableable: T::ENABLEABLE,
        };
        Self {
            name: T::NAME,
            shape,
        }
    }
}

const FILLER: ComponentInfo = ComponentInfo {
    name: "",
    shape: Shape {
        relocate: None,
        drop: None,
        row_bytes: 0,
        columns: 0,
        pad: 0,
        enableable: false,
    },
};

/// The entry for `T` in the group `G`, which must be the group that `T` names.
#[track_caller]
pub const fn member<G, T: Component<Group = G>>() -> ComponentInfo {
    ComponentInfo::of::<T>()
}

/// The number of components in the first `count` entries of a schema.
pub const fn base(groups: &[&[ComponentInfo]], mut count: usize) -> usize {
    let mut base = 0;
    while count > 0 {
        count -= 1;
        base += groups[count].len();
    }
    base
}

/// The number of components in all entries of a schema.
pub const fn count(groups: &[&[ComponentInfo]]) -> usize {
    base(groups, groups.len())
}

/// The components of a schema's entries, `N` in all, as one list.
#[track_caller]
pub const fn concat<const N: usize>(mut groups: &[&[ComponentInfo]]) -> [ComponentInfo; N] {
    assert!(N <= MAX_COMPONENTS, "a schema has at most 256 components");
    let mut all = [FILLER; N];
    let mut len = 0;
    while let [group, others @ ..] = groups {
        let rest = all.split_at_mut(len).1;
        rest.split_at_mut(group.len()).0.copy_from_slice(group);
        len += group.len();
        groups = others;
    }
    all
}

/// The shapes of a schema's `N` components.
pub const fn shapes<const N: usize>(components: &[ComponentInfo]) -> [Shape; N] {
    let mut shapes = [FILLER.shape; N];
    let mut id = 0;
    while id < N {
        shapes[id] = components[id].shape;
        id += 1;
    }
    shapes
}
