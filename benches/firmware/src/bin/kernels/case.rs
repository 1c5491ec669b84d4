//! The macro that states a case.

/// Measures one kernel in one format.
///
/// ```text
/// case! { bench, element_wise "integrate" T;
///     writes(values: T = FULL) reads(rates: T = FULL) uniforms(dt: T::Ratio = DT);
///     ours [Fast 2e-6, Strict 0.0] integrate(values, rates, dt);
///     plain { *values = values.plus_product(rates, dt) }
/// }
/// ```
///
/// - The kind is `element_wise` if the kernel takes whole structs, `test` if it yields a mask, and
///   otherwise `general`. The type after the name gives the name its format.
/// - Each column has the range of its random values.
/// - Each mode has the most that its `f32` results may differ from the plain loop's, which has an
///   error of its own. All but the first run only for `f32`, and only `if` a constant says so.
///   Fixed point must be exact, unless `within 2` or the like follows the call.
/// - `plain` is the loop's body. It sees raw numbers: a reference to each that it writes, and the
///   others by value. That of a test yields a `bool`, and may name its old bit: `plain(was_set)`.
///
/// The counter hides each closure's captures from the compiler, and so every argument.
macro_rules! case {
    (
        $bench:ident, $kind:ident $name:literal $format:ty;
        $(writes($($write:ident: $write_type:ty = $write_range:expr),*))?
        $(reads($($read:ident: $read_type:ty = $read_range:expr),*))?
        $(uniforms($($uniform:ident: $uniform_type:ty = $value:expr),*))?;
        ours [$first:ident $first_bound:literal $(, $mode:ident $bound:literal $(if $only:expr)?)*]
            $($kernel:ident)::+ ($($argument:expr),*) $(within $steps:literal)?;
        plain $(($was_set:ident))? $body:block
    ) => {
        case! { @run $bench, $kind, $name, $format, 0 $(+ $steps)?,
            [$($($write: $write_type = $write_range,)*)?]
            [$($($read: $read_type = $read_range,)*)?]
            [$($($uniform: $uniform_type = $value,)*)?]
            [
                $first $first_bound if true,
                $($mode $bound if <$format>::FORMAT.is_float() $(&& $only)?,)*
            ]
            [$($kernel)::+] [$($argument),*] [$($was_set)?] $body
        }
    };

    (
        @run $bench:ident, $kind:ident, $name:literal, $format:ty, $steps:expr,
        [$($write:ident: $write_type:ty = $write_range:expr,)*]
        [$($read:ident: $read_type:ty = $read_range:expr,)*]
        [$($uniform:ident: $uniform_type:ty = $value:expr,)*]
        [$($mode:ident $bound:literal if $runs:expr,)*]
        $kernel:tt $arguments:tt $was_set:tt $body:block
    ) => {{
        use $crate::formats::Number;
        use $crate::harness::{Call, Case, Column, Implementation, Mode, VECTORISES};

        let case = const {
            &Case {
                kernel: $name,
                format: <$format>::FORMAT.name,
                columns: &[
                    $(case!(@column $write_type, $write_range),)*
                    $(case!(@column $read_type, $read_range),)*
                ],
                modes: &[$(if $runs { Some((Mode::$mode, $bound)) } else { None }),*],
                steps: $steps,
                has_scalar: case!(@has_scalar $kind $($write_type,)* $($read_type,)*),
            }
        };
        $bench.run(case, |call| {
            let Call { implementation, mut columns, mask, out, counter } = call;
            $(let $write = columns.take::<$write_type>();)*
            $(let $read = &*columns.take::<$read_type>();)*
            $(let $uniform = $crate::formats::uniform::<$uniform_type>($value);)*
            match implementation {
                $(Implementation::Ours(Mode::$mode) if const { $runs } => counter.count(move || {
                    if case!(@ours $kind $mode $kernel $arguments mask out).is_err() {
                        ecs_emulated::fail("a kernel refused its arguments");
                    }
                }),)*
                Implementation::Plain => case!(
                    @plain $kind, counter, mask, mask, out, {},
                    [$($write: $write_type,)*] [$($read: $read_type,)*]
                    [$($uniform: $uniform_type,)*] $was_set $body
                ),
                Implementation::Scalar if const {
                    VECTORISES && case!(@has_scalar $kind $($write_type,)* $($read_type,)*)
                } => case!(
                    @plain $kind, counter, _mask, None, out, $crate::plain::stay_scalar(),
                    [$($write: $write_type,)*] [$($read: $read_type,)*]
                    [$($uniform: $uniform_type,)*] $was_set $body
                ),
                _ => unreachable!(),
            }
        });
    }};

    (@column $type:ty, $range:expr) => {
        Column { format: &<$type>::FORMAT, element_bytes: size_of::<$type>(), range: $range }
    };

    (@has_scalar element_wise $($type:ty,)*) => { $(<$type>::FORMAT.bytes() <= 2)&&* };
    (@has_scalar $($other:tt)*) => { false };

    (@ours test $mode:ident $kernel:tt [$($argument:expr),*] $mask:ident $out:ident) => {
        case!(@path $mode $kernel)($($argument,)* $mask, $out)
    };
    (@ours $kind:ident $mode:ident $kernel:tt [$($argument:expr),*] $mask:ident $out:ident) => {
        case!(@path $mode $kernel)($($argument,)* $mask)
    };

    (@path Strict [$kernel:ident]) => { ecs_kernels::$kernel };
    (@path Fast [$kernel:ident]) => { ecs_kernels::fast::$kernel };
    (@path Coarse [$kernel:ident]) => { ecs_kernels::coarse::$kernel };
    (@path $mode:ident [$path:path]) => { $path };

    // The loop has a function of its own, whose parameters tell the compiler that no slices overlap.
    (
        @plain $kind:ident, $counter:ident, $parameter:ident, $mask:expr, $out:ident, $first:expr,
        [$($write:ident: $write_type:ty,)*] [$($read:ident: $read_type:ty,)*]
        [$($uniform:ident: $uniform_type:ty,)*] [$($was_set:ident)?] $body:block
    ) => {{
        let function = core::convert::identity(
            #[inline(never)]
            |$($write: &mut [<$write_type as Number>::Raw],)*
             $($read: &[<$read_type as Number>::Raw],)*
             $($uniform: <$uniform_type as Number>::Raw,)*
             $parameter: ecs_kernels::Mask<'_>,
             $out: &mut [u32]| {
                let len = [$($write.len(),)* $($read.len(),)*][0];
                $(let $write = &mut $write[..len];)*
                $(let $read = &$read[..len];)*
                case!(@loop $kind)(len, $mask, $out, #[inline(always)] |index, _was_set| {
                    $first;
                    $(let $write = &mut $write[index];)*
                    $(let $read = $read[index];)*
                    $(let $was_set = _was_set;)?
                    $body
                });
            },
        );
        $(let $write = bytemuck::cast_slice_mut($write);)*
        $(let $read = bytemuck::cast_slice($read);)*
        $(let $uniform = bytemuck::cast($uniform);)*
        $counter.count(move || function($($write,)* $($read,)* $($uniform,)* $mask, $out))
    }};

    (@loop test) => { $crate::plain::test_each };
    (@loop $kind:ident) => { $crate::plain::each };
}

pub(crate) use case;
