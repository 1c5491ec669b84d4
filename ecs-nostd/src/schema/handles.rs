//! The handles within values, and how a derive finds them by a field's type.

use core::cell::{Cell, RefCell};

use crate::entity::Entity;

/// A value that refers to entities, so that [instantiating](crate::World::instantiate) can point
/// it at the copies, and a command can resolve its pending handles.
///
/// A component or a relation needs none: its derive finds the handles in each field that is an
/// [`Entity`], that implements this trait or `Reflect`, or that is a tuple, an `Option`, an array or
/// a vector of such. [Derive it](macro@crate::MapEntities) for a struct within a component.
pub trait MapEntities {
    /// Replaces each handle with what `map` makes of it.
    fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity);
}

impl MapEntities for Entity {
    #[inline]
    fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
        *self = map(*self);
    }
}

macro_rules! map_each {
    ($([$($generics:tt)*] $type:ty: |$this:ident| $parts:expr),* $(,)?) => {$(
        impl<T: MapEntities, $($generics)*> MapEntities for $type {
            #[inline]
            fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
                let $this = self;
                for each in $parts {
                    each.map_entities(map);
                }
            }
        }
    )*};
}

map_each! {
    [] Option<T>: |option| option.iter_mut(),
    [] [T]: |slice| slice,
    [const N: usize] [T; N]: |array| array,
    [] Cell<T>: |cell| [cell.get_mut()],
    [] RefCell<T>: |cell| [cell.get_mut()],
}

/// Each probe's `FOUND` is the inherent constant where a type is known to meet its bounds, and else
/// that of [`NotFound`](probe::NotFound).
#[expect(missing_docs, reason = "only derives name it")]
pub mod probe {
    use core::marker::PhantomData;
    use core::panic::UnwindSafe;

    use super::{Entity, MapEntities};
    use crate::schema::ComponentInfo;

    /// Whether a type has handles that are to follow a copy.
    #[derive(Clone, Copy, Debug)]
    pub enum Handles {
        None,
        Mapped,
        /// It may have some that cannot be reached.
        Hidden,
    }

    impl Handles {
        /// For a type that can be mapped as a `whole`, or has `parts` that can, or neither.
        pub const fn of(whole: bool, parts: Option<Self>, has_entity: bool) -> Self {
            match parts {
                _ if whole => Self::Mapped,
                Some(Self::None) | None if has_entity => Self::Hidden,
                Some(parts) => parts,
                None => Self::None,
            }
        }

        #[track_caller]
        pub const fn refuse_hidden(self) {
            assert!(
                !matches!(self, Self::Hidden),
                "a field may have handles that cannot be mapped: derive `MapEntities` for what holds them, or mark the field `#[entities(keep)]`"
            );
        }

        pub const fn within(self, is_reached: bool) -> Option<Self> {
            if is_reached { Some(self) } else { None }
        }

        pub const fn and(self, other: Self) -> Self {
            if self as u8 > other as u8 {
                self
            } else {
                other
            }
        }
    }

    pub type Mapper<T> = fn(&mut T, &mut dyn FnMut(Entity) -> Entity);
    type Visitor<C, T> = fn(&mut C, &mut dyn FnMut(&mut T));
    type Lender<T> = unsafe fn(*mut T, &mut dyn FnMut(&mut T));

    pub const fn either<F: Copy>(first: Option<F>, second: Option<F>) -> Option<F> {
        if first.is_some() { first } else { second }
    }

    pub const fn or<F: Copy>(found: Option<F>, otherwise: F) -> F {
        match found {
            Some(found) => found,
            None => otherwise,
        }
    }

    /// For a field whose handles are kept in a copy.
    #[inline]
    pub fn only_pending(map: &mut dyn FnMut(Entity) -> Entity) -> impl FnMut(Entity) -> Entity {
        |entity| {
            if entity.is_pending() {
                map(entity)
            } else {
                entity
            }
        }
    }

    pub trait NotFound<F> {
        const FOUND: Option<F> = None;
    }

    pub struct ByTrait<T: ?Sized>(PhantomData<T>);
    pub struct ByItems<C: ?Sized>(PhantomData<C>);
    pub struct ByReflect<T: ?Sized>(PhantomData<T>);
    /// The items `T` of a collection `C`.
    pub struct Each<C: ?Sized, T: ?Sized>(PhantomData<C>, PhantomData<T>);
    /// A field of a packed struct.
    pub struct Unaligned<T>(PhantomData<T>);

    impl<T: ?Sized> NotFound<Mapper<T>> for ByTrait<T> {}
    impl<T: ?Sized> NotFound<Mapper<T>> for ByItems<T> {}
    impl<T: ?Sized> NotFound<Mapper<T>> for ByReflect<T> {}
    impl<C: ?Sized, T: ?Sized> NotFound<Visitor<C, T>> for Each<C, T> {}
    impl<T> NotFound<Lender<T>> for Unaligned<T> {}

    /// A type that this finds cannot hold an [`Entity`], since it lacks the mark of one.
    pub struct Cleared<T: ?Sized>(PhantomData<T>);

    impl<T: ?Sized> NotFound<()> for Cleared<T> {}

    impl<T: UnwindSafe + ?Sized> Cleared<T> {
        pub const FOUND: Option<()> = Some(());
    }

    /// A generic member or group whose arguments are cleared. Its own entries must assume that they
    /// have handles, so the list that names it takes these in their place.
    ///
    /// # Safety
    ///
    /// They differ from its own entries only in what they say of handles.
    pub unsafe trait PlainArguments {
        const MEMBERS: Members;
    }

    type Members = &'static [ComponentInfo];

    pub struct ByArguments<T>(PhantomData<T>);

    impl<T> NotFound<Members> for ByArguments<T> {}

    impl<T: PlainArguments> ByArguments<T> {
        pub const FOUND: Option<Members> = Some(T::MEMBERS);
    }

    impl<T: MapEntities + ?Sized> ByTrait<T> {
        pub const FOUND: Option<Mapper<T>> = Some(T::map_entities);
    }

    /// What a collection of values with handles gives for each.
    pub trait Item {
        fn map(self, map: &mut dyn FnMut(Entity) -> Entity);
    }

    impl<T: MapEntities + ?Sized> Item for &mut T {
        #[inline]
        fn map(self, map: &mut dyn FnMut(Entity) -> Entity) {
            self.map_entities(map);
        }
    }

    impl<C: ?Sized> ByItems<C>
    where
        for<'c> &'c mut C: IntoIterator<Item: Item>,
    {
        pub const FOUND: Option<Mapper<C>> =
            Some(|all, map| all.into_iter().for_each(|item| item.map(map)));
    }

    impl<C: ?Sized, T: ?Sized> Each<C, T>
    where
        for<'c> &'c mut C: IntoIterator<Item = &'c mut T>,
    {
        pub const FOUND: Option<Visitor<C, T>> = Some(|all, visit| all.into_iter().for_each(visit));
    }

    impl<T: Copy> Unaligned<T> {
        /// Its pointer must be to a `T` that nothing else borrows.
        // SAFETY: the pointer is to a `T`, which is `Copy`, and nothing else uses it meanwhile.
        pub const FOUND: Option<Lender<T>> = Some(|field, visit| unsafe {
            let mut value = field.read_unaligned();
            visit(&mut value);
            field.write_unaligned(value);
        });
    }
}
