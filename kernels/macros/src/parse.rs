//! From the function that the author wrote to a [`Program`].

use std::collections::HashMap;

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::{
    BinOp, Error, Expr, ExprBinary, ExprMethodCall, FnArg, GenericParam, Ident, ItemFn, Local, Pat,
    Result, ReturnType, Stmt, Type, UnOp,
};

use crate::program::{Format, Op, Program, Relation, Value};

/// What a parameter is to the kernel. Columns and uniforms are numbered apart.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Written(usize),
    Read(usize),
    Uniform(usize),
}

/// A function that has been understood.
#[derive(Debug)]
pub struct Kernel {
    pub parameters: Vec<(Ident, Role)>,
    pub columns: usize,
    pub uniforms: usize,
    /// The one format that it is for, or `None` if it is generic.
    pub format: Option<Format>,
    /// Whether it has the parameter `const FAST: bool`.
    pub has_fast_mode: bool,
    /// Whether it returns `bool`.
    pub is_test: bool,
    pub program: Program,
}

/// Checks `function`, and extracts its maths.
pub fn parse(function: &ItemFn) -> Result<Kernel> {
    refuse_attributes(function.sig.to_token_stream())?;
    refuse_attributes(function.block.to_token_stream())?;
    let mut body = Body::new(signature(function)?);
    let mut statements = function.block.stmts.as_slice();
    let mut result = None;
    if body.kernel.is_test {
        let [rest @ .., Stmt::Expr(last, None)] = statements else {
            return refuse(&function.block, "the body must end in a comparison");
        };
        (statements, result) = (rest, Some(last));
    }
    statements.iter().try_for_each(|s| body.statement(s))?;
    result.map_or(Ok(()), |last| body.comparison(last))?;

    let mut kernel = body.kernel;
    kernel.program = kernel.program.pruned();
    for (name, role) in &kernel.parameters {
        let (op, message) = match *role {
            Role::Written(column) => (Op::Store(column), "this column is never written"),
            Role::Read(column) => (Op::Load(column), "this column is never used"),
            Role::Uniform(uniform) => (Op::Uniform(uniform), "this uniform is never used"),
        };
        if !kernel.program.has(|other| other == op) {
            return refuse(name, message);
        }
    }
    Ok(kernel)
}

fn refuse<T>(tokens: impl ToTokens, message: &str) -> Result<T> {
    Err(Error::new_spanned(tokens, message))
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

fn text(tokens: impl ToTokens) -> String {
    tokens.into_token_stream().to_string()
}

fn name(pattern: &Pat) -> Result<&Ident> {
    match pattern {
        Pat::Ident(plain) if plain.ident == text(pattern) => Ok(&plain.ident),
        _ => refuse(pattern, "expected a plain name"),
    }
}

fn signature(function: &ItemFn) -> Result<Kernel> {
    let signature = &function.sig;
    let is_qualified = signature.constness.is_some()
        || signature.asyncness.is_some()
        || signature.unsafety.is_some()
        || signature.abi.is_some();
    if is_qualified || signature.generics.where_clause.is_some() {
        return refuse(signature, "a kernel is a plain `fn` without `where`");
    }

    let (mut has_fast_mode, mut element) = (false, None);
    for generic in &signature.generics.params {
        match generic {
            GenericParam::Const(flag)
                if flag.ident == "FAST" && text(&flag.ty) == "bool" && element.is_none() =>
            {
                has_fast_mode = true;
            }
            GenericParam::Type(ty) if ty.ident == "T" && text(&ty.bounds) == "Element" => {
                element = Some("T".to_owned());
            }
            _ => {
                return refuse(
                    generic,
                    "expected `const FAST: bool`, `T: Element` or both, in that order",
                );
            }
        }
    }
    let is_generic = element.is_some();

    let (mut parameters, mut columns, mut uniforms) = (Vec::new(), 0, 0);
    for argument in &signature.inputs {
        let FnArg::Typed(argument) = argument else {
            return refuse(argument, "a kernel has no `self`");
        };
        let (ty, role, count) = match &*argument.ty {
            Type::Reference(to) if to.mutability.is_some() => {
                (&*to.elem, Role::Written(columns), &mut columns)
            }
            Type::Reference(to) => (&*to.elem, Role::Read(columns), &mut columns),
            ty => (ty, Role::Uniform(uniforms), &mut uniforms),
        };
        *count += 1;
        if *element.get_or_insert_with(|| text(ty)) != text(ty) {
            return refuse(ty, "all parameters must have the same element type");
        }
        parameters.push((name(&argument.pat)?.clone(), role));
    }
    let format = match element.as_deref() {
        _ if columns == 0 => return refuse(signature, "a kernel needs a column"),
        _ if is_generic => None,
        Some("f32") => Some(Format::F32),
        Some("Q15") => Some(Format::Q15),
        _ => return refuse(&signature.inputs, "expected `f32`, `Q15` or `T: Element`"),
    };
    let is_test = match &signature.output {
        ReturnType::Default => false,
        ReturnType::Type(_, ty) if text(ty) == "bool" => true,
        output => return refuse(output, "a kernel returns `bool` or nothing"),
    };
    Ok(Kernel {
        parameters,
        columns,
        uniforms,
        format,
        has_fast_mode,
        is_test,
        program: Program::default(),
    })
}

/// What a name stands for.
#[derive(Clone, Copy)]
enum Binding {
    Parameter(Role),
    Local(Value),
}

/// The state of a walk over a function's statements.
struct Body {
    kernel: Kernel,
    names: HashMap<Ident, Binding>,
    /// What has been assigned to each column so far.
    assigned: HashMap<usize, Value>,
}

impl Body {
    fn new(kernel: Kernel) -> Self {
        let parameters = kernel.parameters.iter();
        let names = parameters.map(|(name, role)| (name.clone(), Binding::Parameter(*role)));
        Self {
            names: names.collect(),
            assigned: HashMap::new(),
            kernel,
        }
    }

    fn statement(&mut self, statement: &Stmt) -> Result<()> {
        let (place, value) = match statement {
            Stmt::Local(Local {
                pat,
                init: Some(init),
                ..
            }) if init.diverge.is_none() => {
                let value = Binding::Local(self.value(&init.expr)?);
                self.names.insert(name(pat)?.clone(), value);
                return Ok(());
            }
            Stmt::Expr(Expr::Assign(assign), _) => (&assign.left, self.value(&assign.right)?),
            Stmt::Expr(Expr::Binary(binary), _) if is_assignment(binary.op) => {
                (&binary.left, self.arithmetic(binary)?)
            }
            _ => return refuse(statement, "expected `let name = ..` or an assignment"),
        };
        let Some(Role::Written(column)) = self.dereferenced(place) else {
            return refuse(place, "only `*name` of a `&mut` parameter can be assigned");
        };
        self.assigned.insert(column, value);
        self.kernel.program.push(Op::Store(column), &[value]);
        Ok(())
    }

    fn comparison(&mut self, expression: &Expr) -> Result<()> {
        let Expr::Binary(ExprBinary {
            left, op, right, ..
        }) = expression
        else {
            return refuse(expression, "the body must end in a comparison");
        };
        let (relation, a, b) = match op {
            BinOp::Gt(_) => (Relation::Greater, left, right),
            BinOp::Lt(_) => (Relation::Greater, right, left),
            BinOp::Ge(_) => (Relation::GreaterOrEqual, left, right),
            BinOp::Le(_) => (Relation::GreaterOrEqual, right, left),
            BinOp::Eq(_) => (Relation::Equal, left, right),
            BinOp::Ne(_) => (Relation::NotEqual, left, right),
            _ => return refuse(op, "the body must end in a comparison"),
        };
        self.apply(expression, Op::Test(relation), [&**a, b])
            .map(drop)
    }

    fn binding(&self, expression: &Expr) -> Option<Binding> {
        match expression {
            Expr::Path(path) => self.names.get(path.path.get_ident()?).copied(),
            _ => None,
        }
    }

    /// The parameter that `*name` refers to.
    fn dereferenced(&self, expression: &Expr) -> Option<Role> {
        if let Expr::Unary(unary) = expression
            && let UnOp::Deref(_) = unary.op
            && let Some(Binding::Parameter(role)) = self.binding(&unary.expr)
        {
            return Some(role);
        }
        None
    }

    fn column(&mut self, column: usize) -> Value {
        let assigned = self.assigned.get(&column).copied();
        assigned.unwrap_or_else(|| self.kernel.program.push(Op::Load(column), &[]))
    }

    fn value(&mut self, expression: &Expr) -> Result<Value> {
        if let Some(Role::Written(column) | Role::Read(column)) = self.dereferenced(expression) {
            return Ok(self.column(column));
        }
        match (expression, self.binding(expression)) {
            (_, Some(Binding::Local(value))) => Ok(value),
            (_, Some(Binding::Parameter(Role::Uniform(uniform)))) => {
                Ok(self.kernel.program.push(Op::Uniform(uniform), &[]))
            }
            (_, Some(_)) => refuse(expression, "a column is a reference: write `*name`"),
            (Expr::Paren(inner), _) => self.value(&inner.expr),
            (Expr::Group(inner), _) => self.value(&inner.expr),
            (Expr::Binary(binary), _) if !is_assignment(binary.op) => self.arithmetic(binary),
            (Expr::MethodCall(call), _) => self.method(call),
            _ => refuse(expression, "a kernel cannot compute this"),
        }
    }

    fn arithmetic(&mut self, binary: &ExprBinary) -> Result<Value> {
        let (left, right) = (&*binary.left, &*binary.right);
        let factors = match right {
            Expr::Binary(product) if matches!(product.op, BinOp::Mul(_)) => {
                Some((&*product.left, &*product.right))
            }
            _ => None,
        };
        match (binary.op, factors) {
            (BinOp::Add(_) | BinOp::AddAssign(_), Some((b, c))) => {
                self.apply(binary, Op::AddProduct, [left, b, c])
            }
            (BinOp::Sub(_) | BinOp::SubAssign(_), Some((b, c))) => {
                self.apply(binary, Op::SubProduct, [left, b, c])
            }
            (BinOp::Add(_) | BinOp::AddAssign(_), _) => self.apply(binary, Op::Add, [left, right]),
            (BinOp::Mul(_) | BinOp::MulAssign(_), _) => self.apply(binary, Op::Mul, [left, right]),
            _ => refuse(binary, "a kernel cannot compute this"),
        }
    }

    fn method(&mut self, call: &ExprMethodCall) -> Result<Value> {
        let op = match (call.method.to_string().as_str(), call.args.len()) {
            ("at_least", 1) => Op::AtLeast,
            ("at_most", 1) => Op::AtMost,
            ("inverse_sqrt", 0) => Op::InverseSqrt,
            _ => return refuse(call, "a kernel cannot compute this"),
        };
        self.apply(call, op, [&*call.receiver].into_iter().chain(&call.args))
    }

    fn apply<'a>(
        &mut self,
        source: impl ToTokens,
        op: Op,
        operands: impl IntoIterator<Item = &'a Expr>,
    ) -> Result<Value> {
        let inputs = operands.into_iter().map(|operand| self.value(operand));
        let mut inputs = inputs.collect::<Result<Vec<Value>>>()?;
        let program = &mut self.kernel.program;
        if self.kernel.format != Some(Format::F32) {
            let is_uniform = |value: Value| matches!(program.nodes[value].op, Op::Uniform(_));
            match op {
                Op::Mul | Op::SubProduct | Op::InverseSqrt => {
                    return refuse(source, "this operation exists only for `f32`");
                }
                // The back ends look for the uniform in the last place.
                Op::AddProduct if is_uniform(inputs[2]) => {}
                Op::AddProduct if is_uniform(inputs[1]) => inputs.swap(1, 2),
                Op::AddProduct => return refuse(source, "in q15, one factor must be a uniform"),
                _ => {}
            }
        }
        Ok(program.push(op, &inputs))
    }
}

fn is_assignment(op: BinOp) -> bool {
    matches!(
        op,
        BinOp::AddAssign(_) | BinOp::SubAssign(_) | BinOp::MulAssign(_)
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ops(source: &str) -> Vec<Op> {
        let kernel = parse(&syn::parse_str(source).unwrap()).unwrap();
        kernel.program.nodes.iter().map(|node| node.op).collect()
    }

    #[test]
    fn a_sum_with_a_product_is_one_operation_unless_in_parentheses() {
        let [a, b, store] = [Op::Load(0), Op::Uniform(0), Op::Store(0)];
        let fused = ops("fn f(a: &mut f32, b: f32) { *a += *a * b; }");
        assert_eq!(fused, [a, b, Op::AddProduct, store]);
        let apart = ops("fn f(a: &mut f32, b: f32) { *a += (*a * b); }");
        assert_eq!(apart, [a, b, Op::Mul, Op::Add, store]);
    }

    #[test]
    fn repeated_and_unused_values_and_overwritten_stores_are_dropped() {
        let source = "fn f(a: &mut f32) { let b = *a * *a; *a = (*a + *a) + (*a + *a); *a += *a; }";
        let expected = [Op::Load(0), Op::Add, Op::Add, Op::Add, Op::Store(0)];
        assert_eq!(ops(source), expected);
    }

    #[test]
    fn mistakes_are_explained() {
        for (source, expected) in [
            ("fn f(a: f32) {}", "needs a column"),
            ("fn f(#[cfg(x)] a: &mut f32) {}", "no attributes"),
            (
                "fn f(a: &mut f32) { #[cfg(x)] let b = *a; }",
                "no attributes",
            ),
            ("fn f(a: &mut f64) {}", "expected `f32`, `Q15`"),
            ("fn f(a: &mut f32, b: Q15) {}", "the same element type"),
            ("fn f<U>(a: &mut U) {}", "expected `const FAST: bool`"),
            ("fn f(a: &f32) -> u8 { 0 }", "`bool` or nothing"),
            ("fn f(a: &f32) -> bool { *a }", "end in a comparison"),
            ("unsafe fn f(a: &mut f32) {}", "a plain `fn`"),
            ("fn f(a: &mut f32) { let mut b = *a; }", "a plain name"),
            ("fn f(a: &mut f32) {}", "never written"),
            ("fn f(a: &mut f32, b: f32) { *a += *a; }", "never used"),
            ("fn f(a: &f32) { *a += *a; }", "`&mut` parameter"),
            ("fn f(a: &mut f32) { *a += a; }", "write `*name`"),
            ("fn f(a: &mut f32) { *a = g(*a); }", "cannot compute"),
            ("fn f(a: &mut f32) { loop {} }", "or an assignment"),
            ("fn f(a: &mut Q15) { *a *= *a; }", "only for `f32`"),
            ("fn f(a: &mut Q15) { *a += *a * *a; }", "be a uniform"),
        ] {
            let error = parse(&syn::parse_str(source).unwrap()).unwrap_err();
            assert!(error.to_string().contains(expected), "{source}: {error}");
        }
    }
}
