//! The model's reading of a query, one entity at a time.

use heapless::Vec;

use crate::members::{ENABLEABLE, KINDS, Set, has, stored, write_groups};
use crate::model::{Head, Model, Slot, Time};
use crate::queries::terms::Term;

/// A query with all that it was given.
#[derive(Clone, Copy, Debug)]
pub struct Question {
    pub data: Term,
    pub filter: Term,
    pub since: Time,
    /// The shared components that it has a value for, and the byte that those are made from.
    pub sharing: (Set, u8),
}

/// The components that a term mentions.
#[derive(Clone, Copy, Default)]
pub struct Mentions {
    pub named: Set,
    pub fetched: Set,
    pub written: Set,
}

impl Term {
    /// Whether `test` holds for it, or for a part of its tuples. Branches are not entered.
    fn any(self, test: &dyn Fn(Term) -> bool) -> bool {
        match self {
            Self::Tuple(parts) => parts.iter().any(|part| part.any(test)),
            _ => test(self),
        }
    }

    fn has(self, option: Term) -> bool {
        self.any(&|term| term == option)
    }

    /// Whether data could match an entity with these components, whatever its bits.
    pub(crate) fn fits(self, set: Set) -> bool {
        !self.any(&|term| match term {
            Self::Read(kind) | Self::Write(kind) | Self::WriteOnly(kind) => !has(set, kind),
            Self::Enabled(kind) | Self::EnabledMut(kind) => !has(set, kind),
            _ => false,
        })
    }

    /// Whether data matches an entity, with no option.
    pub(crate) fn matches(self, slot: &Slot) -> bool {
        self.fits(slot.key.set)
            && !self.any(&|term| match term {
                Self::Read(kind) | Self::Write(kind) | Self::WriteOnly(kind) => {
                    has(slot.disabled, kind)
                }
                _ => false,
            })
    }

    /// What it mentions, less the optional data that does not fit `set`.
    pub(crate) fn mentions(self, set: Set) -> Mentions {
        let of = |kind: usize, fetched: bool, written: bool| Mentions {
            named: 1 << kind,
            fetched: Set::from(fetched) << kind,
            written: Set::from(written) << kind,
        };
        match self {
            Self::Write(kind) | Self::WriteOnly(kind) | Self::EnabledMut(kind) => {
                of(kind, true, true)
            }
            Self::Read(kind) | Self::Enabled(kind) => of(kind, true, false),
            Self::HasComponent(kind)
            | Self::With(kind)
            | Self::Without(kind)
            | Self::Disabled(kind)
            | Self::Present(kind)
            | Self::Absent(kind)
            | Self::Changed(kind)
            | Self::Sharing(kind) => of(kind, false, false),
            Self::Option(data) if data.fits(set) => data.mentions(set),
            Self::Tuple(parts) | Self::Or(parts) => {
                let each = parts.iter().map(|part| part.mentions(set));
                each.fold(Mentions::default(), |a, b| Mentions {
                    named: a.named | b.named,
                    fetched: a.fetched | b.fetched,
                    written: a.written | b.written,
                })
            }
            _ => Mentions::default(),
        }
    }
}

impl Question {
    pub fn new(data: Term, filter: Term) -> Self {
        Self {
            data,
            filter,
            since: 0,
            sharing: (0, 0),
        }
    }

    /// The components that keep an entity from it, where it respects write groups.
    fn overriders(&self) -> Set {
        let (data, filter) = (self.data.mentions(!0), self.filter.mentions(!0));
        let only_read = data.fetched & !data.written;
        let overrides = |&kind: &usize| {
            write_groups(kind) & data.written != 0
                && write_groups(kind) & only_read == 0
                && !has(data.named | filter.named, kind)
        };
        (0..KINDS).filter(overrides).map(|kind| 1 << kind).sum()
    }
}

/// An entity, as a query or one of its branches sees it.
#[derive(Clone, Copy)]
struct Subject<'a> {
    question: &'a Question,
    overriders: Set,
    slot: &'a Slot,
    head: &'a Head,
    ignore_bits: bool,
    include_disabled: bool,
    include_prefabs: bool,
}

impl Subject<'_> {
    /// With the options of a query or a branch too.
    fn under(mut self, filter: Term) -> Self {
        self.ignore_bits |= filter.has(Term::IgnoreEnabled);
        self.include_disabled |= filter.has(Term::IncludeDisabled);
        self.include_prefabs |= filter.has(Term::IncludePrefabs) || filter.has(Term::OnlyPrefabs);
        self
    }

    /// Whether a component is there with this bit, or with any if bits are ignored.
    fn is(self, kind: usize, enabled: bool) -> bool {
        self.slot.has(kind) && (self.ignore_bits || has(self.slot.disabled, kind) != enabled)
    }

    fn is_without(self, kind: usize) -> bool {
        !self.slot.has(kind) || has(ENABLEABLE, kind) && self.is(kind, false)
    }

    /// Whether the chunk passes a term, if that is a change filter.
    fn saw_change(self, term: Term) -> Option<bool> {
        let since = self.question.since;
        match term {
            Term::Changed(kind) => Some(self.slot.has(kind) && self.head.stamps[kind] > since),
            Term::OrderChanged => Some(self.head.order > since),
            _ => None,
        }
    }

    /// Whether it passes one term that is no tuple and no change filter.
    fn passes_term(self, term: Term) -> bool {
        let (slot, (given, byte)) = (self.slot, self.question.sharing);
        match term {
            Term::With(kind) => self.is(kind, true),
            Term::Without(kind) => self.is_without(kind),
            Term::Disabled(kind) => self.is(kind, false),
            Term::Present(kind) => slot.has(kind),
            Term::Absent(kind) => !slot.has(kind),
            Term::Sharing(kind) => {
                slot.has(kind) && (!has(given, kind) || slot.bytes[kind] == stored(kind, byte))
            }
            Term::OnlyPrefabs => slot.prefab,
            Term::RespectWriteGroups => {
                (0..KINDS).all(|kind| !has(self.overriders, kind) || self.is_without(kind))
            }
            Term::Or(branches) => branches.iter().any(|&it| self.under(it).passes(it)),
            _ => true,
        }
    }

    /// Whether it passes the filter that it is under, hidden or not.
    fn passes(self, filter: Term) -> bool {
        !filter.any(&|term| !self.passes_term(term))
            && (filter.any(&|term| self.saw_change(term) == Some(true))
                || !filter.any(&|term| self.saw_change(term).is_some()))
    }

    /// Whether the filter that it is under opts in to it, or a branch that it passes does so with
    /// the options around that branch.
    fn is_shown(self, filter: Term) -> bool {
        let shows = |&it: &Term| self.under(it).passes(it) && self.under(it).is_shown(it);
        (self.slot.enabled || self.include_disabled) && (!self.slot.prefab || self.include_prefabs)
            || filter.any(&|term| matches!(term, Term::Or(branches) if branches.iter().any(shows)))
    }

    fn is_selected(self) -> bool {
        let Question { data, filter, .. } = *self.question;
        let it = self.under(filter);
        (data.matches(it.slot) || it.ignore_bits && data.fits(it.slot.key.set))
            && it.passes(filter)
            && it.is_shown(filter)
    }
}

impl<const N: usize> Model<N> {
    /// The slots that a query selects, in visiting order.
    pub fn select(&self, question: &Question) -> Vec<u8, N> {
        let (overriders, mut selected) = (question.overriders(), Vec::new());
        for chunk in &self.chunks {
            selected.extend(chunk.rows.iter().copied().filter(|&slot| {
                let subject = Subject {
                    question,
                    overriders,
                    slot: &self[slot],
                    head: &chunk.head,
                    ignore_bits: false,
                    include_disabled: false,
                    include_prefabs: false,
                };
                subject.is_selected()
            }));
        }
        selected
    }
}
