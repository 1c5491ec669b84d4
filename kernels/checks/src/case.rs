//! A kernel beside its reference, with its types erased.
//!
//! A case asks [`Arguments`] for each of its kernel's arguments in turn. One call without elements
//! therefore tells the checks its [`Signature`], and they deal in bytes from then on.

use core::any::TypeId;
use core::{array, mem};

use bytemuck::Pod;
use ecs_kernels::{Error, Homogeneous, Mask};

use crate::format::Format;
use crate::reference::Row;

pub const MAX_COLUMNS: usize = 8;
pub const MAX_UNIFORMS: usize = 32;

pub type Columns<'a> = [&'a mut [u8]; MAX_COLUMNS];
pub type Uniforms = [u32; MAX_UNIFORMS];
type Run = fn(&mut Arguments<'_, '_>) -> Result<(), Error>;

/// Hands cases to a check.
pub struct Table<'a> {
    /// The generic arguments of the cases that come next.
    pub format: &'static str,
    visit: &'a mut dyn FnMut(&Case),
}

impl<'a> Table<'a> {
    pub fn new(visit: &'a mut dyn FnMut(&Case)) -> Self {
        Self { format: "", visit }
    }

    #[inline(never)]
    pub fn add(&mut self, name: &'static str, run: Run, reference: fn(&mut Row)) {
        let mut signature = Signature::default();
        let mut arguments = Arguments::new(no_columns(), &[0; MAX_UNIFORMS], None, &mut []);
        arguments.signature = Some(&mut signature);
        // The sweep has a length of zero too, and judges the result.
        let _ = run(&mut arguments);
        let mode = match name {
            _ if name.contains("fast") => Mode::Fast,
            _ if name.contains("coarse") => Mode::Coarse,
            _ => Mode::Strict,
        };
        (self.visit)(&Case {
            name,
            format: self.format,
            mode,
            signature,
            run,
            reference,
        });
    }
}

/// Adds rows of `[kernels] (arguments) => reference;` to a table.
///
/// Each argument names a method of [`Arguments`]. The mask follows them, and then `out` for a test.
macro_rules! cases {
    ($table:ident: $([$($kernel:path),+] $arguments:tt => $reference:expr;)+) => {$(
        let reference: fn(&mut $crate::reference::Row) = $reference;
        $($table.add(stringify!($kernel), cases!(@run $kernel, $arguments), reference);)+
    )+};
    (@run $kernel:path, ($($kind:ident($type:ty $(; $count:tt)?)),+ $(; $out:ident)?)) => {
        |next| $kernel($(next.$kind::<$type $(, $count)?>(),)+ next.mask $(, next.$out())?)
    };
}

/// Calls a function that adds cases, once for each list of generic arguments.
macro_rules! instances {
    ($table:ident, $function:ident: $([$($argument:tt)+])+) => {$(
        $table.format = stringify!($($argument)+);
        $function::<$($argument)+>($table);
    )+};
}

pub(crate) use {cases, instances};

/// How exact a kernel's floats are, which its name tells.
#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Strict,
    Fast,
    Coarse,
}

pub struct Case {
    pub name: &'static str,
    pub format: &'static str,
    pub mode: Mode,
    pub signature: Signature,
    run: Run,
    pub reference: fn(&mut Row),
}

impl Case {
    pub fn call<'a>(
        &self,
        columns: Columns<'a>,
        uniforms: &'a Uniforms,
        mask: Mask<'a>,
        out: &'a mut [u32],
    ) -> Result<(), Error> {
        (self.run)(&mut Arguments::new(columns, uniforms, mask, out))
    }

    /// Whether this is the library's kernel of that name, in any mode.
    pub fn is(&self, kernel: &str) -> bool {
        self.name.rsplit("::").next() == Some(kernel)
    }

    pub fn columns(&self) -> &[Format] {
        &self.signature.columns[..self.signature.column_count]
    }

    pub fn uniforms(&self) -> &[Format] {
        &self.signature.uniforms[..self.signature.uniform_count]
    }

    /// The size of `len` elements of a column.
    pub fn bytes(&self, column: usize, len: usize) -> usize {
        len * self.signature.fields * self.columns()[column].size()
    }
}

#[derive(Default)]
pub struct Signature {
    columns: [Format; MAX_COLUMNS],
    column_count: usize,
    uniforms: [Format; MAX_UNIFORMS],
    uniform_count: usize,
    /// The numbers in an element.
    pub fields: usize,
    pub is_test: bool,
}

/// Empty columns that are aligned for every format.
pub fn no_columns<'a>() -> Columns<'a> {
    array::from_fn(|_| bytemuck::cast_slice_mut::<u32, u8>(&mut []))
}

pub struct Arguments<'a, 's> {
    columns: array::IntoIter<&'a mut [u8], MAX_COLUMNS>,
    uniforms: &'a [u32],
    pub mask: Mask<'a>,
    out: &'a mut [u32],
    /// Where to note what is asked for.
    signature: Option<&'s mut Signature>,
}

impl<'a> Arguments<'a, '_> {
    fn new(columns: Columns<'a>, uniforms: &'a [u32], mask: Mask<'a>, out: &'a mut [u32]) -> Self {
        Self {
            columns: columns.into_iter(),
            uniforms,
            mask,
            out,
            signature: None,
        }
    }

    #[inline(never)]
    fn column<T: Pod, Field: Pod>(&mut self) -> &'a mut [T] {
        if let Some(signature) = &mut self.signature {
            signature.columns[signature.column_count] = Format::of(TypeId::of::<Field>());
            signature.column_count += 1;
            signature.fields = size_of::<T>() / size_of::<Field>();
        }
        bytemuck::cast_slice_mut(self.columns.next().expect("at most eight columns"))
    }

    pub fn write<T: Pod>(&mut self) -> &'a mut [T] {
        self.column::<T, T>()
    }

    pub fn read<T: Pod>(&mut self) -> &'a [T] {
        self.write()
    }

    pub fn writes<T: Pod, const N: usize>(&mut self) -> [&'a mut [T]; N] {
        array::from_fn(|_| self.write())
    }

    pub fn reads<T: Pod, const N: usize>(&mut self) -> [&'a [T]; N] {
        array::from_fn(|_| self.read())
    }

    pub fn write_structs<S: Homogeneous>(&mut self) -> &'a mut [S] {
        self.column::<S, S::Field>()
    }

    pub fn read_structs<S: Homogeneous>(&mut self) -> &'a [S] {
        self.write_structs()
    }

    #[inline(never)]
    pub fn uniform<T: Pod>(&mut self) -> T {
        if let Some(signature) = &mut self.signature {
            signature.uniforms[signature.uniform_count] = Format::of(TypeId::of::<T>());
            signature.uniform_count += 1;
        }
        let bits = self
            .uniforms
            .split_off_first()
            .expect("at most 32 uniforms");
        bytemuck::pod_read_unaligned(&bits.to_le_bytes()[..size_of::<T>()])
    }

    pub fn uniforms<T: Pod, const N: usize>(&mut self) -> [T; N] {
        array::from_fn(|_| self.uniform())
    }

    pub fn matrix<T: Pod, const N: usize>(&mut self) -> [[T; N]; N] {
        array::from_fn(|_| self.uniforms())
    }

    pub fn out(&mut self) -> &'a mut [u32] {
        if let Some(signature) = &mut self.signature {
            signature.is_test = true;
        }
        mem::take(&mut self.out)
    }
}
