//! Named queries: structs that stand for a tuple of terms.

use super::QueryData;

/// What `#[derive(QueryData)]` says of a struct. It only repacks what the terms lend, so any
/// implementation is sound.
pub trait NamedQuery {
    /// The terms of its fields.
    type Terms: QueryData;
    /// Their items, by name.
    type Item<'a>;
    /// Their columns, by name.
    type Columns<'a>;

    /// Names the items.
    fn item<'a>(terms: <Self::Terms as QueryData>::Item<'a>) -> Self::Item<'a>;
    /// Names the columns.
    fn columns<'a>(terms: <Self::Terms as QueryData>::Columns<'a>) -> Self::Columns<'a>;
}
