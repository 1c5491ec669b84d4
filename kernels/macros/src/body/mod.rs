//! Runs a kernel's body for one instance, and records what it does as a [`Program`].

mod calls;
mod convert;
mod exact;
mod flow;
mod maths;
mod operators;
mod patterns;
mod places;
mod roots;
mod scope;
mod term;
mod values;

use std::rc::Rc;

use quote::ToTokens;
use syn::{Block, Error, Expr, Item, Lit, Member, Result, Stmt, UnOp, parse_quote};

use self::scope::{Binding, Closure, Name, Scope};
use self::term::{Literal, Term};
use crate::format::{Format, U8, USIZE};
use crate::program::{Op, Program, Value};
use crate::signature::{Instance, Mode, Role, Signature};
use crate::target::Target;
use crate::{refuse, text};

/// It bounds the time to compile, and the stack that a Helium loop spills to.
const MAX_OPERATIONS: usize = 1000;
/// Expressions that are evaluated, for loops that record nothing.
const MAX_STEPS: usize = 50_000;

const DECLARED_LATER: &str = "declare this before the constant or the function that uses it";
const NO_MACROS: &str =
    "a kernel cannot use macros, and cannot panic: write `match`, and give each case a value";

/// An expression of the author's that is evaluated once for a call.
#[derive(Clone, PartialEq)]
pub struct External {
    pub expression: Rc<Expr>,
    pub format: Format,
    /// For a table whose items are arrays, their length.
    pub fields: Option<usize>,
}

/// The maths of a body, with what it takes from outside.
pub struct Recording {
    pub program: Program,
    /// The uniforms that follow the signature's.
    pub constants: Vec<External>,
    pub tables: Vec<External>,
}

pub fn record(
    signature: &Signature,
    instance: &Instance,
    mode: Mode,
    target: Target,
    block: &Block,
) -> Result<Recording> {
    let columns = signature.leaves(instance, true);
    let formats: Vec<Format> = columns.iter().map(|leaf| leaf.format).collect();
    let mut body = Body {
        signature,
        instance,
        mode,
        target,
        program: Program::new(formats.iter().map(|format| format.kind).collect()),
        scope: Scope {
            names: Vec::new(),
            assigned: vec![None; formats.len()],
        },
        formats,
        uniforms: 0,
        constants: Vec::new(),
        tables: Vec::new(),
        conditions: Vec::new(),
        exits: Vec::new(),
        is_in_prelude: false,
        steps: 0,
        padding: 0,
        branches: 0,
        depth: 0,
    };
    body.bind_parameters();
    let last = body.block(block)?;
    let result = body.with_exits(last, block)?;
    for (column, leaf) in columns.iter().enumerate() {
        match body.scope.assigned[column] {
            Some(value) => drop(body.program.apply(Op::Store(column), &[value])),
            None if leaf.parameter.role == Role::Read => {}
            None => return refuse(&leaf.parameter.name, "this column is never written"),
        }
    }
    if signature.is_test {
        let truth = body
            .truth(&result)
            .or_else(|message| refuse(block, message))?;
        body.program.apply(Op::Test, &[truth]);
    } else if let Some((fold, format)) = &signature.fold {
        let value = body
            .value_in(&result, instance.format(format))
            .or_else(|message| refuse(block, message))?;
        body.program.apply(Op::Fold(*fold), &[value]);
    } else if result != Term::Unit {
        return refuse(
            block,
            format!(
                "the body ends in {}, and the kernel returns nothing",
                result.describe()
            ),
        );
    }
    body.within_limits(Term::Unit, block)?;
    Ok(Recording {
        program: body.program.pruned(),
        constants: body.constants,
        tables: body.tables,
    })
}

/// The state of a walk over a function.
struct Body<'a> {
    signature: &'a Signature,
    instance: &'a Instance,
    mode: Mode,
    target: Target,
    /// Of each column.
    formats: Vec<Format>,
    program: Program,
    scope: Scope,
    /// How many the signature has.
    uniforms: usize,
    constants: Vec<External>,
    tables: Vec<External>,
    /// Those of the branches that it is in, within the present function.
    conditions: Vec<Value>,
    exits: Vec<flow::Exit>,
    is_in_prelude: bool,
    steps: usize,
    /// Operations that count towards the limit, because another back end would have them.
    padding: usize,
    branches: u32,
    depth: usize,
}

impl Body<'_> {
    fn format(&self, name: impl ToTokens) -> Result<Format> {
        match Format::named(&text(&name)).filter(|_| self.is_in_prelude) {
            Some(format) => Ok(format),
            None if text(&name) == "usize" => Ok(USIZE),
            None if text(&name) == "u64" => refuse(name, "a kernel has no `u64`: use `i64`"),
            None => Ok(self.instance.format(&self.signature.format_name(name)?)),
        }
    }

    /// Whether a `u8` stands for a type parameter here, and so is a level.
    fn has_levels(&self) -> bool {
        self.instance.formats.contains(&U8)
    }

    /// The names that a closure or a function can read.
    fn captured(&self) -> Vec<Name> {
        let frozen = |name: &Name| Name {
            is_mutable: false,
            ..name.clone()
        };
        self.scope.names.iter().map(frozen).collect()
    }

    /// Declares a block's constants and then its functions, which all of it can name.
    fn items(&mut self, block: &Block) -> Result<()> {
        let items = block.stmts.iter().filter_map(|statement| match statement {
            Stmt::Item(item) => Some(item),
            _ => None,
        });
        // Until an item is declared, its name must not mean something from outside.
        for item in items.clone() {
            if let Item::Const(syn::ItemConst { ident, .. })
            | Item::Fn(syn::ItemFn {
                sig: syn::Signature { ident, .. },
                ..
            }) = item
            {
                self.declare(ident, Binding::Later, false);
            }
        }
        for item in items.clone() {
            match item {
                Item::Const(constant) => {
                    let term = self.term(&constant.expr)?;
                    let term = self.typed(term, &constant.ty)?;
                    self.declare(&constant.ident, Binding::Local(term), false);
                }
                Item::Fn(function) if function.sig.generics.params.is_empty() => {}
                _ => {
                    return refuse(
                        item,
                        "a body can declare only constants, and functions without generics",
                    );
                }
            }
        }
        for item in items {
            if let Item::Fn(function) = item {
                let closure = Closure::of_function(function, self.captured());
                self.declare(
                    &function.sig.ident,
                    Binding::Local(Term::Closure(Rc::new(closure))),
                    false,
                );
            }
        }
        Ok(())
    }

    fn block(&mut self, block: &Block) -> Result<Term> {
        let (outer, mut result) = (self.scope.names.len(), Term::Unit);
        self.items(block)?;
        for statement in &block.stmts {
            result = match statement {
                Stmt::Item(_) => continue,
                Stmt::Local(syn::Local {
                    pat,
                    init: Some(init),
                    ..
                }) if init.diverge.is_none() => match self.term(&init.expr)? {
                    Term::Never => Term::Never,
                    term => self.bind(pat, term).map(|()| Term::Unit)?,
                },
                Stmt::Expr(expression, None) => self.term(expression)?,
                Stmt::Expr(expression, Some(_)) => match self.term(expression)? {
                    term @ (Term::Unit | Term::Never) => term,
                    _ => return refuse(expression, "this value is not used"),
                },
                Stmt::Local(_) => {
                    return refuse(statement, "a kernel's `let` has a value and no `else`");
                }
                Stmt::Macro(_) => return refuse(statement, NO_MACROS),
            };
            if result == Term::Never {
                break;
            }
        }
        self.scope.names.truncate(outer);
        Ok(result)
    }

    fn term(&mut self, expression: &Expr) -> Result<Term> {
        let term = self.evaluate(expression)?;
        self.within_limits(term, expression)
    }

    fn within_limits(&mut self, term: Term, place: impl ToTokens) -> Result<Term> {
        self.steps += usize::from(!self.is_in_prelude);
        let operations = self.program.nodes.len() + self.padding;
        if operations.max(term.size()) > MAX_OPERATIONS || self.steps > MAX_STEPS {
            return refuse(
                place,
                format!("a kernel has at most {MAX_OPERATIONS} operations: split it"),
            );
        }
        if self.program.is_too_wide {
            return refuse(
                place,
                "this needs over 125 bits to be exact: round a part of it, as by `Q15::from(a * b)`",
            );
        }
        Ok(term)
    }

    fn evaluate(&mut self, expression: &Expr) -> Result<Term> {
        let here = |message| Error::new_spanned(expression, message);
        match expression {
            Expr::Paren(inner) => self.term(&inner.expr),
            Expr::Group(inner) => self.term(&inner.expr),
            Expr::Block(inner) if inner.label.is_none() => self.block(&inner.block),
            Expr::Lit(literal) => self.literal(&literal.lit),
            Expr::Path(path) => match self.name(expression).map(|name| name.binding.clone()) {
                Some(Binding::Local(term)) => Ok(term),
                Some(Binding::Columns(columns)) => {
                    Ok(Term::Array(columns.map(|c| self.column(c)).collect()))
                }
                Some(Binding::Column(_)) => refuse(path, "a column is a reference: write `*name`"),
                Some(Binding::Later) => refuse(path, DECLARED_LATER),
                None => self.constant(path),
            },
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => {
                match self.dereferenced(&unary.expr) {
                    Some(term) => Ok(term),
                    None => refuse(unary, "`*` goes only before the name of a column"),
                }
            }
            Expr::Unary(unary) => match (unary.op, self.term(&unary.expr)?) {
                (UnOp::Neg(_), term) => self.negate(&term).map_err(here),
                (_, term) => self.not(&term).map_err(here),
            },
            Expr::Binary(binary) => self.binary(binary),
            Expr::Assign(assign) => {
                let term = self.term(&assign.right)?;
                self.assign(&assign.left, term).map(|()| Term::Unit)
            }
            Expr::Cast(cast) => {
                let (term, format) = (self.term(&cast.expr)?, self.format(&cast.ty)?);
                let is_computed = !matches!(&*cast.expr, Expr::Lit(_) | Expr::Unary(_));
                if is_computed
                    && term
                        .as_whole()
                        .is_some_and(|whole| i32::try_from(whole).is_err())
                {
                    return refuse(
                        &cast.expr,
                        "Rust computes this as an `i32`: give a literal its type, as in `1_i64`",
                    );
                }
                if text(&cast.ty) == "usize" && term.as_whole().is_some_and(|whole| whole >= 0) {
                    return Ok(term);
                }
                Ok(Term::number(
                    format,
                    self.cast_as(&term, format).map_err(here)?,
                ))
            }
            Expr::Tuple(tuple) if tuple.elems.is_empty() => Ok(Term::Unit),
            Expr::Array(syn::ExprArray { elems, .. })
            | Expr::Tuple(syn::ExprTuple { elems, .. }) => Ok(Term::Array(
                elems
                    .iter()
                    .map(|item| self.term(item))
                    .collect::<Result<_>>()?,
            )),
            Expr::Repeat(repeat) => {
                match (self.term(&repeat.expr)?, self.term(&repeat.len)?.as_whole()) {
                    (item, Some(len)) if (0..=MAX_OPERATIONS as i128).contains(&len) => {
                        Ok(Term::Array(vec![item; len as usize]))
                    }
                    _ => refuse(
                        &repeat.len,
                        format!("expected a constant up to {MAX_OPERATIONS}"),
                    ),
                }
            }
            Expr::Index(index) => self.item(index),
            Expr::Field(field) => match (&self.term(&field.base)?, &field.member) {
                (Term::Named(named), member) => {
                    Ok(Term::Named(Rc::new(parse_quote!(#named.#member))))
                }
                (Term::Array(items), Member::Unnamed(at))
                    if let Some(item) = items.get(at.index as usize) =>
                {
                    Ok(item.clone())
                }
                _ => refuse(
                    field,
                    "only a tuple or a constant has fields here: give each field a column",
                ),
            },
            Expr::If(branch) => self.branch(branch),
            Expr::Match(choice) => self.term(&patterns::as_branches(choice)?),
            Expr::Return(exit) => self.exit(exit.expr.as_deref()),
            Expr::ForLoop(each) if each.label.is_none() => self.each(each),
            Expr::Call(call) => self.call(call),
            Expr::MethodCall(call) => self.method_call(call),
            Expr::Closure(closure) => Ok(Term::Closure(Rc::new(Closure {
                parameters: closure.inputs.iter().cloned().collect(),
                body: (*closure.body).clone(),
                output: closure.output.clone(),
                captured: self.captured(),
            }))),
            Expr::Loop(_) | Expr::While(_) => refuse(
                expression,
                "a kernel has no `loop` or `while`: write `for` over a constant range",
            ),
            Expr::Break(_) | Expr::Continue(_) => refuse(
                expression,
                "a kernel has no `break` or `continue`: write `if` or `return`",
            ),
            Expr::Let(_) => refuse(expression, "a kernel has no `if let`: write `match`"),
            Expr::Macro(_) => refuse(expression, NO_MACROS),
            Expr::Reference(_) => {
                refuse(expression, "a kernel takes no references: pass the value")
            }
            Expr::Struct(_) => refuse(expression, "a kernel has no structs: write a tuple"),
            _ => refuse(
                expression,
                "a kernel cannot compute this: the docs of `#[kernel]` list what it can",
            ),
        }
    }

    fn literal(&mut self, literal: &Lit) -> Result<Term> {
        let term = match literal {
            Lit::Bool(truth) => Term::Known(truth.value),
            Lit::Int(int) => Term::whole(int.base10_parse::<u64>()?),
            Lit::Float(float) => {
                Term::Literal(Literal::Real(float.base10_parse()?, float.base10_parse()?))
            }
            _ => return refuse(literal, "a kernel has only numbers and truths"),
        };
        if matches!(literal.suffix(), "" | "usize") {
            return Ok(term);
        }
        let Some(format) = Format::named(literal.suffix()) else {
            return refuse(literal, "a kernel has no such format");
        };
        self.stored(&term, format)
            .or_else(|message| refuse(literal, message))
    }
}
