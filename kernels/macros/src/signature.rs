//! A kernel's options and parameters, and the instances of it that are compiled.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::{Expr, FnArg, GenericParam, Ident, ItemFn, Lit, Pat, Result, ReturnType, Token, Type};

use crate::format::{BOOL, Format};
use crate::program::Fold;
use crate::{refuse, text};

const MAX_COLUMNS: usize = 32;
const MAX_UNIFORMS: usize = 32;
const MAX_INSTANCES: usize = 729;
/// The generated body imports these, and would take a type parameter of that name for the import.
const IMPORTED: [&str; 4] = ["bool", "u8", "u32", "usize"];

/// How closely floats follow IEEE 754.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Strict,
    Fast,
    Coarse,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Written,
    Read,
    Uniform,
    /// A slice to look things up in.
    Table,
    /// The element's bit in the output before the call.
    Was,
}

/// A format as the author wrote it.
#[derive(Clone, Debug)]
pub enum FormatName {
    Fixed(Format),
    /// The type parameter at this position, or its associated type.
    Generic(usize, Option<Ident>),
}

pub struct Parameter {
    pub name: Ident,
    pub role: Role,
    pub format: FormatName,
    /// The lengths of the arrays that it is, from the outermost. `None` is `N`.
    pub lengths: Vec<Option<usize>>,
    /// Whether it is one slice of arrays, and not an array of slices.
    pub is_interleaved: bool,
}

pub struct Signature {
    pub parameters: Vec<Parameter>,
    /// Each type parameter, with its bound.
    pub types: Vec<(Ident, Ident)>,
    /// The values of `N`, if there is one.
    pub dimensions: Vec<usize>,
    pub modes: Vec<Mode>,
    pub takes_structs: bool,
    pub needs_lanes: bool,
    pub is_test: bool,
    pub fold: Option<(Fold, FormatName)>,
}

/// A value for each generic parameter.
#[derive(Clone, Debug)]
pub struct Instance {
    pub formats: Vec<Format>,
    pub dimension: Option<usize>,
}

/// One column or uniform of an instance.
pub struct Leaf<'a> {
    pub parameter: &'a Parameter,
    pub format: Format,
    /// Its index in each array.
    pub indices: Vec<usize>,
}

impl Signature {
    pub fn parse(options: TokenStream, function: &ItemFn) -> Result<Self> {
        refuse_attributes(function.sig.to_token_stream())?;
        refuse_attributes(function.block.to_token_stream())?;
        let written = &function.sig;
        let is_qualified = written.constness.is_some()
            || written.asyncness.is_some()
            || written.unsafety.is_some()
            || written.abi.is_some();
        if is_qualified || written.generics.where_clause.is_some() {
            return refuse(written, "a kernel is a plain `fn` without `where`");
        }
        let mut this = Self {
            parameters: Vec::new(),
            types: Vec::new(),
            dimensions: Vec::new(),
            modes: Vec::new(),
            takes_structs: false,
            needs_lanes: false,
            is_test: matches!(&written.output, ReturnType::Type(_, ty) if text(ty) == "bool"),
            fold: None,
        };
        for option in Punctuated::<Expr, Token![,]>::parse_terminated.parse2(options)? {
            this.option(&option)?;
        }
        if this.modes.is_empty() {
            this.modes.push(Mode::Strict);
        }
        written
            .generics
            .params
            .iter()
            .try_for_each(|generic| this.generic(generic))?;
        if written.generics.const_params().count() != usize::from(!this.dimensions.is_empty()) {
            return refuse(
                written,
                "`const N: usize` goes with an option such as `N = [2, 3]`",
            );
        }
        written
            .inputs
            .iter()
            .try_for_each(|input| this.parameter(input))?;
        if let (ReturnType::Type(_, ty), false) = (&written.output, this.is_test) {
            this.fold = Some(this.fold(ty)?);
        }
        this.check_limits()
            .or_else(|message| refuse(written, message))?;
        Ok(this)
    }

    /// Understands `Sum<T>`, `Min<T>` or `Max<T>`.
    fn fold(&self, ty: &Type) -> Result<(Fold, FormatName)> {
        let parse = |input: syn::parse::ParseStream<'_>| {
            let (name, _, format, _): (Ident, Token![<], Type, Token![>]) = (
                input.parse()?,
                input.parse()?,
                input.parse()?,
                input.parse()?,
            );
            Ok((name.to_string(), format))
        };
        let folds = [("Sum", Fold::Sum), ("Min", Fold::Min), ("Max", Fold::Max)];
        if let Ok((name, format)) = parse.parse2(ty.to_token_stream())
            && let Some(&(_, fold)) = folds.iter().find(|(own, _)| *own == name)
            && text(&format) != "bool"
        {
            return Ok((fold, self.format_name(format)?));
        }
        refuse(
            ty,
            "a kernel returns nothing, `bool`, `Sum<T>`, `Min<T>` or `Max<T>`: write each element's result to a `&mut` column",
        )
    }

    fn option(&mut self, option: &Expr) -> Result<()> {
        let mode = match (text(option).as_str(), option) {
            ("strict", _) => Mode::Strict,
            ("fast", _) => Mode::Fast,
            ("coarse", _) => Mode::Coarse,
            ("lanes", _) => {
                self.needs_lanes = true;
                return Ok(());
            }
            ("fields", _) if self.is_test => return refuse(option, "a test cannot take structs"),
            ("fields", _) => {
                self.takes_structs = true;
                return Ok(());
            }
            (_, Expr::Assign(assign)) if text(&assign.left) == "N" => {
                let Expr::Array(values) = &*assign.right else {
                    return refuse(&assign.right, "expected a list, such as `[2, 3]`");
                };
                self.dimensions = values.elems.iter().map(length).collect::<Result<_>>()?;
                return Ok(());
            }
            _ => {
                return refuse(
                    option,
                    "expected `fields`, `lanes`, `N = [..]`, `strict`, `fast` or `coarse`",
                );
            }
        };
        if self.modes.contains(&mode) {
            return refuse(option, "this mode is listed twice");
        }
        self.modes.push(mode);
        Ok(())
    }

    fn generic(&mut self, generic: &GenericParam) -> Result<()> {
        match generic {
            GenericParam::Const(constant) if text(constant) == "const N : usize" => {}
            GenericParam::Type(ty) if IMPORTED.iter().any(|name| ty.ident.unraw() == name) => {
                return refuse(
                    &ty.ident,
                    "a type parameter cannot have this primitive's name",
                );
            }
            GenericParam::Type(ty) if Format::within(&text(&ty.bounds)).is_some() => {
                let bound = syn::parse2(ty.bounds.to_token_stream())?;
                self.types.push((ty.ident.clone(), bound));
            }
            _ => {
                let bounds = "`Element`, `Coordinate`, `Reading`, `Sample` or `Channel`";
                return refuse(
                    generic,
                    format!("expected `const N: usize`, or a type bound by {bounds}"),
                );
            }
        }
        Ok(())
    }

    fn parameter(&mut self, input: &FnArg) -> Result<()> {
        let FnArg::Typed(input) = input else {
            return refuse(input, "a kernel has no `self`");
        };
        let name = match &*input.pat {
            Pat::Ident(plain) if plain.ident == text(&input.pat) => plain.ident.clone(),
            pattern => return refuse(pattern, "expected a plain name"),
        };
        let mut lengths = Vec::new();
        let outer = self.within_arrays(&input.ty, &mut lengths)?;
        let (role, mut ty) = match outer {
            Type::Reference(to) => match (ungrouped(&to.elem), to.mutability) {
                (Type::Slice(table), None) if lengths.is_empty() => (Role::Table, &*table.elem),
                (column, Some(_)) => (Role::Written, column),
                (column, None) => (Role::Read, column),
            },
            _ if text(&input.ty) == "bool" && self.is_test => (Role::Was, outer),
            _ => (Role::Uniform, outer),
        };
        let is_interleaved = role != Role::Table && matches!(ty, Type::Array(_));
        if is_interleaved || role == Role::Table {
            ty = self.within_arrays(ty, &mut lengths)?;
        }
        let format = self.format_name(ty)?;
        let is_truth = matches!(format, FormatName::Fixed(BOOL));
        if self.takes_structs
            && (is_interleaved || is_truth && matches!(role, Role::Read | Role::Written))
        {
            return refuse(input, "with `fields`, each column is one number");
        }
        if role == Role::Was && self.parameters.iter().any(|other| other.role == role) {
            return refuse(
                input,
                "a test's `bool` is the old bit of its output, so it has only one: write `[bool; 1]` for a uniform",
            );
        }
        if lengths.len() > if role == Role::Uniform { 2 } else { 1 } {
            return refuse(input, "these arrays are nested too deeply");
        }
        self.parameters.push(Parameter {
            name,
            role,
            format,
            lengths,
            is_interleaved,
        });
        Ok(())
    }

    /// The innermost item of nested arrays, whose lengths it notes.
    fn within_arrays<'t>(
        &self,
        ty: &'t Type,
        lengths: &mut Vec<Option<usize>>,
    ) -> Result<&'t Type> {
        let mut ty = ungrouped(ty);
        while let Type::Array(array) = ty {
            let is_generic = text(&array.len) == "N" && !self.dimensions.is_empty();
            lengths.push((!is_generic).then(|| length(&array.len)).transpose()?);
            ty = ungrouped(&array.elem);
        }
        Ok(ty)
    }

    /// Understands `Q15`, `T` or `T::Ratio`.
    pub fn format_name(&self, ty: impl ToTokens) -> Result<FormatName> {
        let path = Punctuated::<Ident, Token![::]>::parse_separated_nonempty;
        let path = path.parse2(ty.to_token_stream()).unwrap_or_default();
        let generic = |name: &Ident| self.types.iter().position(|(own, _)| own == name);
        let name = match path.iter().collect::<Vec<_>>()[..] {
            [name] => match generic(name) {
                Some(nth) => Some(FormatName::Generic(nth, None)),
                None => Format::named(&name.to_string()).map(FormatName::Fixed),
            },
            [name, member] => generic(name)
                .filter(|&nth| {
                    let mut formats = self.formats_of(nth).iter();
                    formats.all(|format| format.associated(&member.to_string()).is_some())
                })
                .map(|nth| FormatName::Generic(nth, Some(member.clone()))),
            _ => None,
        };
        name.map_or_else(
            || refuse(ty, "expected a format, such as `f32`, `Q15` or `T::Ratio`"),
            Ok,
        )
    }

    fn formats_of(&self, nth: usize) -> &'static [Format] {
        Format::within(&self.types[nth].1.to_string()).expect("the bound has been checked")
    }

    fn check_limits(&self) -> std::result::Result<(), String> {
        let choices = (0..self.types.len()).map(|nth| self.formats_of(nth).len());
        if choices.fold(self.dimensions.len().max(1), usize::saturating_mul) > MAX_INSTANCES {
            return Err(format!(
                "a kernel has at most {MAX_INSTANCES} combinations of generics"
            ));
        }
        let count = |roles: &[Role]| -> usize {
            let widest = self.dimensions.iter().copied().max().unwrap_or(1);
            let parameters = self.parameters.iter().filter(|p| roles.contains(&p.role));
            let size = |p: &Parameter| {
                p.lengths
                    .iter()
                    .map(|len| len.unwrap_or(widest))
                    .product::<usize>()
            };
            parameters.map(size).sum()
        };
        match (count(&[Role::Written, Role::Read]), count(&[Role::Uniform])) {
            (0, _) => Err("a kernel needs a column".into()),
            (columns, _) if columns > MAX_COLUMNS => Err(format!(
                "this kernel has {columns} columns, and the limit is {MAX_COLUMNS}"
            )),
            (_, uniforms) if uniforms > MAX_UNIFORMS => Err(format!(
                "this kernel has {uniforms} uniforms, and the limit is {MAX_UNIFORMS}"
            )),
            _ => Ok(()),
        }
    }

    pub fn instances(&self) -> Vec<Instance> {
        let dimensions = self.dimensions.iter().copied().map(Some);
        let dimensions = dimensions.chain(self.dimensions.is_empty().then_some(None));
        let mut instances: Vec<Instance> = dimensions
            .map(|dimension| Instance {
                formats: Vec::new(),
                dimension,
            })
            .collect();
        for nth in 0..self.types.len() {
            let extended = instances.iter().flat_map(|instance| {
                self.formats_of(nth).iter().map(|&format| Instance {
                    formats: [&instance.formats[..], &[format]].concat(),
                    dimension: instance.dimension,
                })
            });
            instances = extended.collect();
        }
        instances
    }

    /// The columns, or else the uniforms, in the order in which a program numbers them.
    pub fn leaves(&self, instance: &Instance, columns: bool) -> Vec<Leaf<'_>> {
        let mut leaves = Vec::new();
        for parameter in &self.parameters {
            if matches!(parameter.role, Role::Was | Role::Table)
                || (parameter.role == Role::Uniform) == columns
            {
                continue;
            }
            let mut paths = vec![Vec::new()];
            for &length in &parameter.lengths {
                let extend = |path: &Vec<usize>| -> Vec<Vec<usize>> {
                    (0..instance.length(length))
                        .map(|index| [&path[..], &[index]].concat())
                        .collect()
                };
                paths = paths.iter().flat_map(extend).collect();
            }
            let format = instance.format(&parameter.format);
            leaves.extend(paths.into_iter().map(|indices| Leaf {
                parameter,
                format,
                indices,
            }));
        }
        leaves
    }

    /// A format, for the generated signature.
    pub fn path(&self, format: &FormatName) -> TokenStream {
        match format {
            FormatName::Fixed(format) => format.path(),
            FormatName::Generic(nth, member) => {
                let (name, member) = (&self.types[*nth].0, member.iter());
                quote!(#name #(::#member)*)
            }
        }
    }
}

impl Instance {
    pub fn format(&self, name: &FormatName) -> Format {
        match name {
            FormatName::Fixed(format) => *format,
            FormatName::Generic(nth, None) => self.formats[*nth],
            FormatName::Generic(nth, Some(member)) => self.formats[*nth]
                .associated(&member.to_string())
                .expect("the name has been checked"),
        }
    }

    pub fn length(&self, length: Option<usize>) -> usize {
        length.or(self.dimension).expect("`N` has values")
    }
}

/// A `macro_rules` argument arrives in invisible brackets.
fn ungrouped(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => ungrouped(&group.elem),
        _ => ty,
    }
}

fn length(expression: &Expr) -> Result<usize> {
    match syn::parse2(expression.to_token_stream()) {
        Ok(Lit::Int(int)) if matches!(int.base10_parse(), Ok(1..=MAX_UNIFORMS)) => {
            int.base10_parse()
        }
        _ => refuse(
            expression,
            format!("expected a length from 1 to {MAX_UNIFORMS}"),
        ),
    }
}

/// Nothing here evaluates an attribute, so a `#[cfg]` would be silently ignored.
fn refuse_attributes(tokens: TokenStream) -> Result<()> {
    tokens.into_iter().try_for_each(|token| match token {
        TokenTree::Group(group) => refuse_attributes(group.stream()),
        TokenTree::Punct(mark) if mark.as_char() == '#' => {
            refuse(mark, "a kernel has no attributes inside")
        }
        _ => Ok(()),
    })
}
