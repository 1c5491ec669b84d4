//! The grammar of a snapshot: the fields of each record, and the values that go with it. It knows no
//! schema.

use super::format::{Header, Identity, ItemSet, MAX_RUN, Marks, Record, TimerRecord, tag};
use super::input::{Input, UNDECODABLE};
use super::output::Refused;
use super::{Error, Kind, LoadError, Name, Source};
use crate::entity::Entity;
use crate::event::{SavedReader, Stop};

/// Takes the first of some entities in consecutive slots and of one generation, and their number.
pub(crate) type VisitSpan<'v, 'i> =
    &'v mut dyn FnMut(&mut Input<'i>, Entity, u32) -> Result<(), Refused>;

/// Reads a snapshot record by record. What the caller leaves of a record is skipped.
pub(crate) struct Records<'i> {
    /// That of the format, or 0 before the header.
    version: u16,
    /// The rows of the last record, which are 1 unless it is `Rows` or `Updates`.
    rows: u32,
    /// Its entities that are yet to be read, unless its marks have been read too.
    entities: Option<u32>,
    /// The items whose columns are yet to come.
    values: ItemSet,
    /// The items that are plain components, and those that are shared ones.
    plain: ItemSet,
    shared: ItemSet,
    /// The plain components of the group, and those that the last `Keep` updates.
    columns: ItemSet,
    updated: ItemSet,
    /// The name of the last `Item`, or of the last node of a description.
    pub name: Name,
    pub input: Input<'i>,
}

impl<'i> Records<'i> {
    #[inline(always)]
    pub fn new(source: &'i mut dyn Source, added: &'i mut [u32]) -> Self {
        let none = ItemSet::default();
        Self {
            version: 0,
            rows: 1,
            entities: None,
            values: none,
            plain: none,
            shared: none,
            columns: none,
            updated: none,
            name: Name::EMPTY,
            input: Input::new(source, added),
        }
    }

    /// Reads the entities of the last record that are left, and returns its marks.
    pub fn entities(&mut self, visit: VisitSpan<'_, 'i>) -> Result<Marks, Refused> {
        let (input, Some(mut left)) = (&mut self.input, self.entities.take()) else {
            return Ok(Marks::default());
        };
        while left != 0 {
            // An even generation stands for the next, and says that a count follows.
            let (slot, generation) = (input.number(), input.number());
            let count = if generation % 2 == 0 {
                input.number()
            } else {
                1
            };
            input.require(
                (1..=left).contains(&count) && slot < Entity::PENDING,
                UNDECODABLE,
            )?;
            visit(input, Entity::new(slot, generation | 1), count)?;
            left -= count;
        }
        let marks = input.byte();
        input.require(marks < 4, UNDECODABLE)?;
        let disabled = input.mask(self.rows, marks & 1 != 0);
        Ok(Marks {
            disabled,
            prefabs: input.mask(self.rows, marks & 2 != 0),
        })
    }

    /// Starts the next column of the last record. Returns its item, and the rows in which that is disabled.
    #[inline(never)]
    pub fn next_column(&mut self) -> Option<(u8, u32)> {
        self.input.skip_values();
        let item = self.values.next()?;
        Some((item, self.input.open_column(self.rows)))
    }

    /// Reads a name of `len` bytes, of which it keeps as many as fit.
    pub fn read_name(&mut self, len: u32) {
        let end = self.input.position().wrapping_add(len as usize);
        self.input.fill(self.name.resize(len));
        self.input.skip_to(end);
    }

    /// The failure of its input. After [`Error::Changed`], its name is that of the field, or is empty.
    pub fn failure(&self, emptied: bool) -> LoadError {
        let cause = self.input.fault.unwrap_or(Error::Truncated);
        let field = (matches!(cause, Error::Changed(_)) && !self.name.is("")).then_some(self.name);
        LoadError {
            cause,
            emptied,
            field,
        }
    }

    #[inline(never)]
    fn flag(&mut self) -> bool {
        self.input.byte() != 0
    }

    #[inline(never)]
    fn entity(&mut self) -> Entity {
        let (slot, generation) = (self.input.number(), self.input.number());
        let _ = self.input.require(generation % 2 == 1, UNDECODABLE);
        Entity::new(slot, generation | 1)
    }

    fn time(&mut self) -> Result<u64, Refused> {
        self.input
            .wide_number()
            .map_err(|Refused| self.input.malformed(UNDECODABLE))
    }

    /// Reads a list of items. The plain ones are the next columns, and the shared ones the next values.
    #[inline(never)]
    fn items(&mut self) -> ItemSet {
        let mut items = ItemSet::default();
        self.updated = ItemSet::default();
        for _ in 0..self.input.number().min(256) {
            let item = self.input.byte();
            items.insert(item);
            if self.plain.contains(item) {
                self.updated.insert(item);
            } else if self.shared.contains(item) {
                self.values.insert(item);
            }
        }
        items
    }

    #[inline(always)]
    fn item(&mut self) -> Result<Record, Refused> {
        let number = self.input.byte();
        let kind = match self.input.byte() {
            0 => {
                self.plain.insert(number);
                Kind::Component {
                    enableable: self.flag(),
                }
            }
            1 => {
                self.shared.insert(number);
                Kind::Shared
            }
            2 => Kind::PerChunk,
            3 => Kind::Relation {
                exclusive: self.flag(),
                acyclic: self.flag(),
            },
            4 => Kind::Resource,
            5 => Kind::Signals,
            _ => return Err(self.input.malformed(UNDECODABLE)),
        };
        let mut identity = Identity {
            kind,
            fingerprint: self.input.number(),
            version: 0,
            type_name: 0,
        };
        if self.version >= 3 {
            (identity.version, identity.type_name) = (self.input.number(), self.input.number());
        }
        let len = self.input.number() >> 1;
        self.input
            .require((1..=Name::MAX_BYTES as u32).contains(&len), UNDECODABLE)?;
        self.read_name(len);
        self.values.insert(number);
        Ok(Record::Item(number, identity))
    }

    /// The next record. After `End` it starts again. An `Item` has its description as its one value.
    #[inline]
    pub fn next(&mut self) -> Result<Record, Refused> {
        if self.entities.is_some() {
            self.entities(&mut |_, _, _| Ok(()))?;
        }
        while self.next_column().is_some() {}
        self.rows = 1;
        let record = if self.version == 0 {
            self.version = self.input.start();
            let base = self.flag().then(|| self.input.number());
            Record::Header(Header {
                base,
                slots: self.input.number(),
                shared_values: self.input.number(),
            })
        } else {
            self.tagged()?
        };
        self.input.ok().map(|()| record)
    }

    #[inline(always)]
    fn tagged(&mut self) -> Result<Record, Refused> {
        let tag = self.input.number();
        Ok(match tag {
            tag::END => {
                self.version = 0;
                Record::End
            }
            tag::ITEM => self.item()?,
            tag::KEEP_FREE => Record::KeepFree {
                count: self.input.number(),
                digest: self.input.number(),
            },
            tag::FREE => Record::Free {
                slot: self.input.number(),
                generation: self.input.number(),
            },
            tag::GROUP => {
                let items = self.items();
                self.columns = self.updated;
                Record::Group {
                    items,
                    is_kept: self.flag(),
                    is_partial: self.flag(),
                }
            }
            tag::ROWS | tag::UPDATES => {
                // Before version 3, each record has one row.
                let rows = if self.version >= 3 {
                    self.input.number()
                } else {
                    1
                };
                self.input
                    .require((1..=MAX_RUN).contains(&rows), UNDECODABLE)?;
                let (record, entities, values) = match tag {
                    tag::ROWS => (Record::Rows(rows), rows, &self.columns),
                    _ => (Record::Updates(rows), 0, &self.updated),
                };
                (self.rows, self.entities, self.values) = (rows, Some(entities), *values);
                record
            }
            tag::KEEP => {
                let (first, rows, is_updated) = (self.entity(), self.input.number(), self.flag());
                Record::Keep {
                    first,
                    rows,
                    updated: is_updated.then(|| self.items()),
                }
            }
            tag::CLEAR_EDGES => Record::ClearEdges,
            tag::EDGE | tag::ORDER => {
                let (item, ends) = (self.input.byte(), [self.entity(), self.entity()]);
                if tag == tag::ORDER {
                    return Ok(Record::Order(item, ends));
                }
                self.values.insert(item);
                Record::Edge(item, ends)
            }
            tag::RESOURCE => {
                let (item, is_present) = (self.input.byte(), self.flag());
                if is_present {
                    self.values.insert(item);
                }
                Record::Resource { item, is_present }
            }
            tag::QUEUE => {
                let item = self.input.byte();
                Record::Queue {
                    item,
                    now: self.flag().then(|| self.time()).transpose()?,
                }
            }
            tag::SIGNAL => Record::Signal {
                entity: self.entity(),
                names: self.input.number(),
            },
            tag::LISTED_TIMER | tag::TIMER => {
                let (entity, names, due) = (self.entity(), self.input.number(), self.time()?);
                let (period, order) = match tag {
                    tag::TIMER => (self.input.number(), Some(self.input.number())),
                    _ => (0, None),
                };
                Record::Timer(TimerRecord {
                    entity,
                    names,
                    due,
                    period,
                    order,
                })
            }
            tag::READER => {
                let mut number = || self.input.number();
                let (id, missed, behind) = (number(), number(), number());
                let stops = core::array::from_fn(|_| Stop {
                    passed: number() as u16,
                    end: number() as u16,
                });
                Record::Reader(SavedReader {
                    id,
                    missed,
                    behind,
                    stops,
                })
            }
            _ => return Err(self.input.malformed(UNDECODABLE)),
        })
    }
}
