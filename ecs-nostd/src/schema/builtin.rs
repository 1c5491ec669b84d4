//! The members that this crate offers to a schema.

use core::alloc::Layout;
use core::marker::PhantomData;
use core::mem::needs_drop;

use super::{ComponentInfo, Hierarchy, Kind, Relation};

/// Gives a schema room for one value of `T`, which can be any type, such as a display or a pin.
///
/// A world is `Send` only if its resources are. A resource cannot be in a group.
///
/// ```
/// use ecs_nostd::{Error, Resource, schema, storage};
///
/// struct Score(u32);
///
/// schema! { Game: Resource<Score> }
/// storage! { static STORE: Game, chunks = 1, chunk_bytes = 256, entities = 1 }
///
/// let mut world = STORE.take()?;
/// assert!(world.resource::<Score>().is_err());
/// world.insert_resource(Score(0));
/// world.resource_mut::<Score>()?.0 += 10;
/// assert_eq!(world.remove_resource::<Score>()?.0, 10);
/// # Ok::<(), Error>(())
/// ```
pub struct Resource<T>(PhantomData<T>);

crate::opaque_format!([T] Resource<T>, "Resource");

impl<T> Resource<T> {
    /// Its value is an `Option<T>` in the store's header.
    const ENTRY: ComponentInfo = {
        let mut info = ComponentInfo::bare("Resource", Kind::Resource, Layout::new::<Option<T>>());
        // SAFETY: the store passes the place of that value, before anything reads it.
        info.extra.set_up = Some(|at, _| unsafe { at.cast::<Option<T>>().write(None) });
        if needs_drop::<T>() {
            // SAFETY: the store passes the place of that value, and does not use it again.
            info.extra.tear_down = Some(|at, _| unsafe { at.cast::<Option<T>>().drop_in_place() });
        }
        info
    };
}

/// Gives each entity of a schema a bit that can mark it as a
/// [prefab](crate::World::set_prefab). As a bit, the mark takes no chunk of its own.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Prefabs;

/// The relation from a child to its parent. Children keep their order, and are despawned and
/// [instantiated](crate::World::instantiate) with their parent.
///
/// ```
/// use ecs_nostd::{ChildOf, Error, schema, storage};
///
/// schema! { Scene: ChildOf }
/// storage! { static STORE: Scene, chunks = 1, entities = 8, edges = 8 }
///
/// let mut world = STORE.take()?;
/// let (arm, hand, finger) = (world.spawn(())?, world.spawn(())?, world.spawn(())?);
/// world.relate(hand, ChildOf, arm)?;
/// world.relate(finger, ChildOf, hand)?;
/// assert!(world.links::<ChildOf>(arm)?.descendants().eq([hand, finger]));
/// assert!(world.links::<ChildOf>(finger)?.ancestors().eq([hand, arm]));
/// assert_eq!(world.relate(arm, ChildOf, finger), Err(Error::Cycle(arm)));
///
/// world.despawn(arm)?;
/// assert!(world.is_empty());
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[cfg_attr(feature = "snapshot", derive(serde::Serialize, serde::Deserialize))]
pub struct ChildOf;

// SAFETY: its entry is that of a relation without data.
unsafe impl Relation for ChildOf {
    const EXCLUSIVE: bool = true;
    const ACYCLIC: bool = true;
    const DESPAWNS_SOURCES: bool = true;
}

// SAFETY: it is exclusive and acyclic.
unsafe impl Hierarchy for ChildOf {}

/// Makes a type a member that belongs to no group. It must be `Send` or `Sync` only if what its
/// entry stands for may be sent or shared.
macro_rules! group_of_one {
    ([$($parameter:ident $(: $bound:path)?)?] $type:ty, $name:literal, $info:expr) => {
        // SAFETY: it stands first in its own group.
        unsafe impl<$($parameter: 'static $(+ $bound)?)?> $crate::Member for $type {
            type Group = Self;
            const NAME: &'static str = $name;
            const INDEX: usize = 0;
            const INFO: $crate::schema::ComponentInfo = $info;
        }

        // SAFETY: the rule above.
        unsafe impl<$($parameter: 'static $(+ $bound)?)?> $crate::Group for $type {
            const COMPONENTS: &'static [$crate::schema::ComponentInfo] = &[<Self as $crate::Member>::INFO];
        }

        impl<S, $($parameter)?> $crate::schema::WriteGroups<S> for $type {
            const SETS: &'static [$crate::schema::ComponentSet] = &[$crate::schema::ComponentSet::EMPTY];
        }
    };
}
pub(crate) use group_of_one;

group_of_one!([T] Resource<T>, "Resource", Self::ENTRY);
group_of_one!([] Prefabs, "Prefabs", ComponentInfo::bare(Self::NAME, Kind::Prefabs, Layout::new::<()>()));
group_of_one!([] ChildOf, "ChildOf", ComponentInfo::bare(Self::NAME, Kind::ChildOf, Layout::new::<()>()));
