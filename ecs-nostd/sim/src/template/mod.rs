//! Templates: constants that say what an entity is made of.
//!
//! A template is a [`Trait`], a tuple of templates, or a [`Child`] of one. Its components are known
//! at compile time, so [a spawner](crate::spawn) makes a batch straight in its archetype.
//!
//! ```
//! use ecs_nostd::Component;
//! use ecs_sim::math::fix;
//! use ecs_sim::movement::{Mobile, Placed};
//! use ecs_sim::template::{Adds, Child, Template};
//!
//! #[derive(Component, Clone)]
//! struct Cargo(u8);
//!
//! type Cart = (Placed<f32>, Mobile<f32>);
//!
//! const CART: Cart = (Placed::new(), Mobile::new(fix(2.0), fix(8.0), fix(8.0)));
//! const LORRY: Child<Cart, Mobile<f32>, Adds<(Cargo,)>> = Child {
//!     parent: CART,
//!     overrides: Mobile::new(fix(1.0), fix(2.0), fix(4.0)),
//!     adds: Adds((Cargo(0),)),
//! };
//!
//! assert_eq!(LORRY.check(), Ok(()));
//! ```
//!
//! A template that lacks a component which one of its traits requires fails the build of a spawner that
//! has it. This one says "the template has no `Position`":
//!
//! ```compile_fail,E0080
//! # use ecs_sim::math::fix;
//! # use ecs_sim::movement::{Mobile, Motion};
//! # use ecs_sim::spawn::{Share, SpawnedBy, Spawner};
//! ecs_nostd::schema! { Yard: Motion<f32>, SpawnedBy }
//!
//! static CARTS: Spawner<Yard> =
//!     Spawner::new(SpawnedBy(0), &[Share::new(1, &Mobile::<f32>::new(fix(2.0), fix(8.0), fix(8.0)))]);
//! # std::hint::black_box(&CARTS);
//! ```
//!
//! The build goes by the names of the components. It leaves it to [`Template::check`], which a spawner
//! calls too, to tell `Position<f32>` from `Position<Px>`.

mod components;
mod names;
mod traits;

use core::any::{Any, TypeId, type_name};

use ecs_nostd::Component;

use crate::Error;
pub use components::Components;
use names::Names;
pub use traits::{Adds, Needs, Shares};

/// One aspect of an entity. Each module has those of its own components, and [`Adds`], [`Shares`]
/// and [`Needs`] serve for yours.
pub trait Trait: Sync + 'static {
    /// What it gives each entity.
    type Components: Components;
    /// The shared components that it gives.
    type Shared: Components;
    /// What the rest of the template must give.
    type Requires: Components;

    /// The values that an entity starts with.
    fn build(&self) -> (Self::Components, Self::Shared);
}

/// Finds the trait that takes the place of one with this type.
type Overrides<'a> = &'a dyn Fn(TypeId) -> Option<&'a dyn Any>;

mod sealed {
    pub trait Sealed {}
}

/// A [`Trait`], a tuple of up to 12 templates, or a [`Child`]. It is sealed: implement [`Trait`].
pub trait Template: sealed::Sealed + Sync + 'static {
    /// The bundle that each entity gets.
    type Components;
    /// The bundle of its shared components.
    type Shared;

    #[doc(hidden)]
    const GIVES: Names;
    #[doc(hidden)]
    const REQUIRES: Names;

    /// Whether it has all that its traits require, and each override has something to replace.
    ///
    /// # Errors
    ///
    /// [`Error::Lacks`] and [`Error::NothingToOverride`].
    fn check(&self) -> Result<(), Error> {
        Self::check_within(&Self::gives)
    }

    /// The values that an entity starts with, for spawning one by hand.
    fn bundle(&self) -> (Self::Components, Self::Shared) {
        self.build_with(&|_| None)
    }

    #[doc(hidden)]
    fn build_with<'a>(&'a self, overrides: Overrides<'a>) -> (Self::Components, Self::Shared);
    #[doc(hidden)]
    fn find_trait(&self, id: TypeId) -> Option<&dyn Any>;
    #[doc(hidden)]
    fn find_component(components: &mut Self::Components, id: TypeId) -> Option<&mut dyn Any>;
    #[doc(hidden)]
    fn gives(component: TypeId) -> bool;
    #[doc(hidden)]
    fn has_trait(id: TypeId) -> bool;
    #[doc(hidden)]
    fn check_within(gives: &dyn Fn(TypeId) -> bool) -> Result<(), Error>;
    #[doc(hidden)]
    fn check_overrides(has_trait: &dyn Fn(TypeId) -> bool) -> Result<(), Error>;
}

impl<T: Trait> sealed::Sealed for T {}

impl<T: Trait> Template for T {
    type Components = T::Components;
    type Shared = T::Shared;

    const GIVES: Names = Names::of(&[T::Components::NAMES, T::Shared::NAMES]);
    const REQUIRES: Names = T::Requires::NAMES;

    #[inline]
    fn build_with<'a>(&'a self, overrides: Overrides<'a>) -> (Self::Components, Self::Shared) {
        overrides(TypeId::of::<T>())
            .and_then(<dyn Any>::downcast_ref)
            .unwrap_or(self)
            .build()
    }

    #[inline]
    fn find_trait(&self, id: TypeId) -> Option<&dyn Any> {
        Self::has_trait(id).then_some(self)
    }

    #[inline]
    fn find_component(components: &mut Self::Components, id: TypeId) -> Option<&mut dyn Any> {
        components.find(id)
    }

    fn gives(component: TypeId) -> bool {
        T::Components::has(component) || T::Shared::has(component)
    }

    #[inline]
    fn has_trait(id: TypeId) -> bool {
        id == TypeId::of::<T>()
    }

    fn check_within(gives: &dyn Fn(TypeId) -> bool) -> Result<(), Error> {
        T::Requires::missing(gives).map_or(Ok(()), |name| Err(Error::Lacks(name)))
    }

    fn check_overrides(has_trait: &dyn Fn(TypeId) -> bool) -> Result<(), Error> {
        has_trait(TypeId::of::<T>())
            .then_some(())
            .ok_or(Error::NothingToOverride(type_name::<T>()))
    }
}

macro_rules! tuple {
    ($($part:ident $index:tt)*) => {
        impl<$($part: Template),*> sealed::Sealed for ($($part,)*) {}

        #[allow(unused_variables, reason = "for `()`")]
        impl<$($part: Template),*> Template for ($($part,)*) {
            type Components = ($($part::Components,)*);
            type Shared = ($($part::Shared,)*);

            const GIVES: Names = Names::of(&[$($part::GIVES),*]);
            const REQUIRES: Names = Names::of(&[$($part::REQUIRES),*]);

            #[inline]
            fn build_with<'a>(&'a self, overrides: Overrides<'a>) -> (Self::Components, Self::Shared) {
                let built = ($(self.$index.build_with(overrides),)*);
                (($(built.$index.0,)*), ($(built.$index.1,)*))
            }

            #[inline]
            fn find_trait(&self, id: TypeId) -> Option<&dyn Any> {
                None$(.or_else(|| self.$index.find_trait(id)))*
            }

            #[inline]
            fn find_component(components: &mut Self::Components, id: TypeId) -> Option<&mut dyn Any> {
                None$(.or($part::find_component(&mut components.$index, id)))*
            }

            fn gives(component: TypeId) -> bool {
                false $(|| $part::gives(component))*
            }

            fn has_trait(id: TypeId) -> bool {
                false $(|| $part::has_trait(id))*
            }

            fn check_within(gives: &dyn Fn(TypeId) -> bool) -> Result<(), Error> {
                $($part::check_within(gives)?;)*
                Ok(())
            }

            fn check_overrides(has_trait: &dyn Fn(TypeId) -> bool) -> Result<(), Error> {
                $($part::check_overrides(has_trait)?;)*
                Ok(())
            }
        }
    };
}

components::for_tuples!(tuple);

/// A template that is another, with some of its traits replaced and some added. It can be a parent
/// in turn, and the youngest override wins.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Child<P, O, A = ()> {
    /// What it starts from.
    pub parent: P,
    /// A trait or a tuple of them. Each takes the place of the parent's trait of the same type.
    pub overrides: O,
    /// A template whose components the parent does not have.
    pub adds: A,
}

impl<P: Template, O: Template, A: Template> sealed::Sealed for Child<P, O, A> {}

impl<P: Template, O: Template, A: Template> Template for Child<P, O, A> {
    type Components = <(P, A) as Template>::Components;
    type Shared = <(P, A) as Template>::Shared;

    const GIVES: Names = <(P, A)>::GIVES;
    const REQUIRES: Names = <(P, A)>::REQUIRES;

    #[inline]
    fn build_with<'a>(&'a self, overrides: Overrides<'a>) -> (Self::Components, Self::Shared) {
        let both = |id| overrides(id).or_else(|| self.overrides.find_trait(id));
        let (parent, own) = (
            self.parent.build_with(&|id| both(id)),
            self.adds.build_with(overrides),
        );
        ((parent.0, own.0), (parent.1, own.1))
    }

    fn find_trait(&self, id: TypeId) -> Option<&dyn Any> {
        self.overrides
            .find_trait(id)
            .or_else(|| self.parent.find_trait(id))
            .or_else(|| self.adds.find_trait(id))
    }

    #[inline]
    fn find_component(components: &mut Self::Components, id: TypeId) -> Option<&mut dyn Any> {
        <(P, A)>::find_component(components, id)
    }

    fn gives(component: TypeId) -> bool {
        <(P, A)>::gives(component)
    }

    fn has_trait(id: TypeId) -> bool {
        <(P, A)>::has_trait(id)
    }

    fn check_within(gives: &dyn Fn(TypeId) -> bool) -> Result<(), Error> {
        O::check_overrides(&P::has_trait)?;
        <(P, A)>::check_within(gives)
    }

    fn check_overrides(has_trait: &dyn Fn(TypeId) -> bool) -> Result<(), Error> {
        <(P, A)>::check_overrides(has_trait)
    }
}

/// The components of an entity that is about to be spawned, as an initialiser gets them.
pub struct Draft<'a>(&'a mut dyn Find);

opaque_format!([] Draft<'_>, "Draft");

trait Find {
    fn find(&mut self, id: TypeId) -> Option<&mut dyn Any>;
}

struct Built<T: Template>(T::Components);

impl<T: Template> Find for Built<T> {
    fn find(&mut self, id: TypeId) -> Option<&mut dyn Any> {
        T::find_component(&mut self.0, id)
    }
}

impl Draft<'_> {
    /// What `change` makes of a template's components.
    pub(crate) fn edit<T: Template>(
        template: &T,
        change: impl FnOnce(&mut Draft<'_>),
    ) -> T::Components {
        let mut built = Built::<T>(template.bundle().0);
        change(&mut Draft(&mut built));
        built.0
    }

    /// Its component `T`, if the template has one that is not shared.
    pub fn get_mut<T: Component>(&mut self) -> Option<&mut T> {
        self.0.find(TypeId::of::<T>())?.downcast_mut()
    }
}
