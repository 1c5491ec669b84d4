//! The capacities of a world, and the memory that they take.

use core::alloc::Layout;

use crate::error::fail_build;
use crate::geometry::{CHUNK_ALIGN, Demand, Geometry, MAX_CHUNK_BYTES, WIDE_INDICES};
use crate::schema::Uses;
use crate::store::{
    Bundle, BundleAccess, Header, Index, MAX_CHUNKS, MAX_EDGES, PoolLayout, element_layouts,
};
use crate::{Error, Schema};

const DEFAULT_CHUNK_BYTES: usize = 16384;
const MIN_CHUNK_BYTES: usize = 256;
const MAX_NARROW_ENTITIES: usize = 1 << 16;
const MAX_ENTITIES: usize = 1 << 28;
const MAX_SHARED_VALUES: usize = 1 << 24;

/// The capacities of a world. [`storage!`](crate::storage!) takes the same settings by name.
///
/// No default depends on the target, so a desktop test fills up exactly where the firmware does.
///
/// ```
/// # use ecs_nostd::{Component, Config, schema};
/// #[derive(Component)]
/// struct Position([f32; 3]);
///
/// schema! { Game: Position }
///
/// const CONFIG: Config = Config::new().chunks(8).chunk_bytes(2048).entities(1000);
/// const _: () = assert!(8 * CONFIG.rows_per_chunk::<Game, Position>() >= 1000);
/// const _: () = assert!(CONFIG.bytes::<Game>() < 32 * 1024);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[must_use]
pub struct Config {
    chunks: usize,
    entities: usize,
    chunk_bytes: usize,
    column_align: Option<usize>,
    archetypes: Option<usize>,
    edges: usize,
    shared_values: Option<usize>,
}

impl Default for Config {
    fn default() -> Self {
        Self::new()
    }
}

impl Config {
    /// The defaults. [`chunks`](Self::chunks) and [`entities`](Self::entities) have none, and
    /// must be set. So must [`edges`](Self::edges), for a schema with relations.
    pub const fn new() -> Self {
        Self {
            chunks: 0,
            entities: 0,
            chunk_bytes: DEFAULT_CHUNK_BYTES,
            column_align: None,
            archetypes: None,
            edges: 0,
            shared_values: None,
        }
    }

    /// The number of chunks: 1 to 32,768 on Cortex-M, and to 65,535 elsewhere.
    ///
    /// Each set of components in use takes at least one, and `insert` and `remove` may need one
    /// to spare.
    pub const fn chunks(mut self, chunks: usize) -> Self {
        self.chunks = chunks;
        self
    }

    /// The most entities alive at once: 1 to 65,536 on Cortex-M, and to 268,435,456 elsewhere.
    ///
    /// Each takes a slot of 8 bytes, and 2 bytes in its chunk, or 4 if this is over 65,536.
    pub const fn entities(mut self, entities: usize) -> Self {
        self.entities = entities;
        self
    }

    /// The size of a chunk: a multiple of 64 from 256 to 65,536. The default is 16,384.
    pub const fn chunk_bytes(mut self, bytes: usize) -> Self {
        self.chunk_bytes = bytes;
        self
    }

    /// The least alignment of every column: 4, 8, 16, 32 or 64 bytes.
    ///
    /// The default is the greatest of those within a 256th of the chunk's size, and at least 4.
    /// A component that needs more gets more.
    pub const fn column_align(mut self, bytes: usize) -> Self {
        self.column_align = Some(bytes);
        self
    }

    /// The most sets of components in use at once: 1 to the number of chunks.
    ///
    /// The default is the number of chunks, which is always enough. Fewer save memory where
    /// chunks are small and the schema is large.
    pub const fn archetypes(mut self, archetypes: usize) -> Self {
        self.archetypes = Some(archetypes);
        self
    }

    /// The most edges at once, of all relations together: 1 to 65,535 on Cortex-M, and to
    /// 268,435,456 elsewhere. A schema without relations ignores it.
    pub const fn edges(mut self, edges: usize) -> Self {
        self.edges = edges;
        self
    }

    /// The most different values in use at once, of all shared components together: 1 to
    /// 16,777,216. A schema without shared components ignores it.
    ///
    /// The default is always enough: for each shared component, one more than the number of
    /// archetypes. Each takes the size of the largest shared component.
    pub const fn shared_values(mut self, values: usize) -> Self {
        self.shared_values = Some(values);
        self
    }

    /// How many entities with exactly the components of `B` fit a chunk: 0 if none does, or if
    /// the chunk size or the alignment is invalid.
    pub const fn rows_per_chunk<S: Schema, B: Bundle<S>>(self) -> usize {
        let Ok(geometry) = self.geometry() else {
            return 0;
        };
        match geometry.rows_of::<S>(&B::Access::SET) {
            Ok(rows) => rows as usize,
            Err(_) => 0,
        }
    }

    /// The size of the memory that a world keeps its data in, on this target, or `usize::MAX`
    /// if the configuration is invalid. The [`World`](crate::World) value itself is not counted.
    pub const fn bytes<S: Schema>(self) -> usize {
        match self.plan::<S>() {
            Ok(plan) => plan.layout.size(),
            Err(_) => usize::MAX,
        }
    }

    const fn geometry(self) -> Result<Geometry, Error> {
        let bytes = self.chunk_bytes;
        if !matches!(bytes, MIN_CHUNK_BYTES..=MAX_CHUNK_BYTES) || !bytes.is_multiple_of(CHUNK_ALIGN)
        {
            return invalid("`chunk_bytes` must be a multiple of 64 from 256 to 65536");
        }
        let align = match self.column_align {
            Some(align @ (4 | 8 | 16 | 32 | 64)) => align,
            Some(_) => return invalid("`column_align` must be 4, 8, 16, 32 or 64"),
            None => match bytes / 256 {
                ..8 => 4,
                8..16 => 8,
                16..32 => 16,
                32..64 => 32,
                _ => 64,
            },
        };
        Ok(Geometry {
            chunk_bytes: bytes as u32,
            pad: align as u8 - 1,
            wide: self.entities > MAX_NARROW_ENTITIES,
        })
    }

    /// Checks every setting, and divides a region among the pools.
    pub(crate) const fn plan<S: Schema>(self) -> Result<Plan, Error> {
        let geometry = match self.geometry() {
            Ok(geometry) => geometry,
            Err(error) => return Err(error),
        };
        if !matches!(self.chunks, 1..=MAX_CHUNKS) {
            return invalid("`chunks` must be from 1 to 32768 on Cortex-M, and to 65535 elsewhere");
        }
        if !matches!(self.entities, 1..=MAX_ENTITIES) {
            return invalid("`entities` must be from 1 to 268435456");
        }
        if geometry.wide && !WIDE_INDICES {
            return invalid("`entities` must be at most 65536 on Cortex-M");
        }
        let archetypes = match self.archetypes {
            None => self.chunks,
            Some(count) if count >= 1 && count <= self.chunks => count,
            Some(_) => return invalid("`archetypes` must be from 1 to the number of chunks"),
        };
        let edges = match self.edges {
            _ if !Uses::<S>::RELATIONS => 0,
            count @ 1..=MAX_EDGES => count,
            0 => return invalid("a schema with relations needs `edges`"),
            _ => {
                return invalid(
                    "`edges` must be at most 65535 on Cortex-M, and 268435456 elsewhere",
                );
            }
        };
        let shared_values = match self.shared_values {
            _ if !Uses::<S>::SHARED => 0,
            None => (archetypes + 1) * const { Uses::<S>::SHARED_IDS.len() },
            Some(count @ 1..=MAX_SHARED_VALUES) => count,
            Some(_) => return invalid("`shared_values` must be from 1 to 16777216"),
        };
        if let Some((_, error)) = misfit::<S>(geometry) {
            return Err(error);
        }

        // At least two, so that the hash is never shifted by its whole width.
        let bucket_bits = u32::BITS - ((archetypes as u32 - 1) | 1).leading_zeros();
        let [head, record, bucket, slot] = element_layouts::<S>();
        // These follow each other in order of falling alignment, so none needs padding.
        let heads = self.chunks as u64 * geometry.chunk_stride() as u64 + Header::<S>::BYTES as u64;
        let records = heads + self.chunks as u64 * head.size() as u64;
        let buckets = records + archetypes as u64 * record.size() as u64;
        let pages = buckets + ((bucket.size() as u64) << bucket_bits);
        let slots = pages + Index::<S>::bytes(archetypes) as u64;
        let end = slots + self.entities as u64 * slot.size() as u64;
        let (edges, shared_values) = (edges as u32, shared_values as u32);
        let bytes = PoolLayout::new::<S>(end, edges, shared_values).end;
        match Layout::from_size_align(bytes as usize, CHUNK_ALIGN) {
            Ok(layout) if layout.size() as u64 == bytes => Ok(Plan {
                geometry,
                chunks: self.chunks as u32,
                archetypes: archetypes as u32,
                entities: self.entities as u32,
                edges,
                shared_values,
                bucket_bits,
                heads_at: heads as usize,
                records_at: records as usize,
                buckets_at: buckets as usize,
                slots_at: slots as usize,
                layout,
            }),
            _ => invalid("the world must fit the address space"),
        }
    }

    /// [`plan`](Self::plan) for constants: what is wrong fails the build.
    #[track_caller]
    pub(crate) const fn plan_or_fail_build<S: Schema>(self) -> Plan {
        if let Ok(geometry) = self.geometry()
            && let Some((name, _)) = misfit::<S>(geometry)
        {
            fail_build(&["one `", name, "` does not fit a chunk: raise `chunk_bytes`"]);
        }
        match self.plan::<S>() {
            Ok(plan) => plan,
            Err(Error::InvalidConfig(rule)) => fail_build(&[rule]),
            Err(_) => unreachable!(),
        }
    }
}

const fn invalid<T>(rule: &'static str) -> Result<T, Error> {
    Err(Error::InvalidConfig(rule))
}

/// A component of the schema that does not fit a chunk even alone.
const fn misfit<S: Schema>(geometry: Geometry) -> Option<(&'static str, Error)> {
    let mut rest = S::COMPONENTS;
    while let [component, others @ ..] = rest {
        let mut demand = Demand::new::<S>(geometry);
        demand.add(&component.shape);
        demand.add_chunk_wide(&component.extra);
        if let Err(error) = demand.rows() {
            return Some((component.name, error));
        }
        rest = others;
    }
    None
}

/// A valid configuration for one schema, and the offset of each pool in its region. The chunks
/// come first.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Plan {
    pub geometry: Geometry,
    pub chunks: u32,
    pub archetypes: u32,
    pub entities: u32,
    pub edges: u32,
    pub shared_values: u32,
    pub bucket_bits: u32,
    pub heads_at: usize,
    pub records_at: usize,
    pub buckets_at: usize,
    pub slots_at: usize,
    pub layout: Layout,
}
