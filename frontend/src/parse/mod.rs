//! Parses and checks a translation unit in one pass, by recursive descent.
//!
//! Functions take the name of their production. Depth is counted, so that the stack is bounded.

mod access;
mod assembly;
mod assertion;
mod atomic;
mod attribute;
mod builtin;
mod call;
mod clause;
mod conversion;
mod declaration;
mod declarator;
mod designator;
mod expression;
mod function;
mod initializer;
mod lifetime;
mod linkage;
mod literal;
mod number;
mod operator;
mod outline;
mod scope;
mod specifier;
mod statement;
mod switch;
mod tagged;

pub(crate) use number::encode;

pub(crate) use attribute::runs_outside_main;

use crate::Options;
use crate::commands::Dialect;
use crate::error::Fault;
use crate::library::Intrinsic;
use crate::text::{Packing, Token, TokenKind, Unit};
use crate::tree::{Expr, ExprId, ExprKind, Local, LocalId, SymbolId, Tree};
use crate::types::{Kind, Type, TypeTable};
use fpverify_cfa::{Span, Value};
use function::FunctionContext;
use rustc_hash::{FxHashMap, FxHashSet};
use scope::Scopes;

/// The most levels of parentheses, blocks, `else if` and initializers.
pub(crate) const MAX_NESTING: u32 = 20_000;
/// The most operations on a path through one expression.
pub(crate) const MAX_EXPRESSION_DEPTH: u32 = 200_000;
/// The most pointers, dimensions and functions that one type is derived through.
pub(crate) const MAX_TYPE_DEPTH: u32 = 256;

type Parsed<T> = Result<T, Fault>;

/// What an ordinary identifier names.
#[derive(Clone, Copy)]
enum Meaning {
    Typedef(Type),
    Local(LocalId),
    /// With the type that this scope knows.
    Symbol(SymbolId, Type),
    /// A function declared by its call.
    Implicit(SymbolId, Type),
    Enumerator(Value, Type),
}

#[derive(Clone, Copy)]
struct Tag<'a> {
    keyword: &'a [u8],
    ty: Type,
}

struct Parser<'a> {
    tree: &'a mut Tree,
    tokens: &'a [Token<'a>],
    packing: &'a Packing,
    position: usize,
    dialect: Dialect,
    error_label: Option<&'a str>,
    /// The function that clauses are about: its name, and its definition once that is seen.
    entry: Option<&'a str>,
    subject: Option<clause::Subject<'a>>,
    clauses: &'a [clause::ClauseBody<'a>],
    names: Scopes<'a, Meaning>,
    tags: Scopes<'a, Tag<'a>>,
    /// The symbols with internal linkage.
    internals: FxHashMap<&'a [u8], SymbolId>,
    /// The symbols that this unit has defined.
    defined: FxHashSet<SymbolId>,
    /// The assignments of array lengths that the enclosing construct must still evaluate.
    lengths: Vec<ExprId>,
    function: Option<FunctionContext<'a>>,
    outline: outline::Outline,
    nesting: u32,
    /// The first expression that passed [`MAX_EXPRESSION_DEPTH`].
    too_deep: Option<Span>,
}

/// Adds a translation unit to `tree`. Returns what its build allows, with what its attributes add.
pub(crate) fn parse(
    unit: Unit,
    dialect: Dialect,
    options: &Options,
    tree: &mut Tree,
) -> Parsed<fpverify_cfa::Build> {
    let clauses = unit
        .clauses
        .iter()
        .map(|(clause, tokens)| clause::ClauseBody::new(clause, tokens));
    let clauses: Vec<_> = clauses.collect();
    let mut parser = Parser::new(&unit, dialect, tree);
    parser.error_label = options.error_label.as_deref();
    parser.entry = (!clauses.is_empty()).then(|| options.entry.as_deref().unwrap_or("main"));
    parser.clauses = &clauses;
    while parser.peek().kind != TokenKind::End {
        parser.external_declaration()?;
        if let Some(span) = parser.too_deep {
            let limit = MAX_EXPRESSION_DEPTH;
            return fail(
                span,
                format!("this expression is deeper than the limit of {limit}"),
            );
        }
    }
    if let Some(subject) = parser.subject.take() {
        clauses
            .iter()
            .try_for_each(|clause| parser.clause(clause, subject.clone()))?;
    }
    Ok(parser.dialect.build)
}

fn fail<T>(span: Span, message: impl Into<String>) -> Parsed<T> {
    Err(Fault::new(span, message))
}

/// Fails at a name, with a sentence that starts with it.
fn blame<T>(name: &Token, predicate: &str) -> Parsed<T> {
    fail(name.span(), format!("`{}` {predicate}", name.spelling()))
}

impl<'a> Parser<'a> {
    fn new(unit: &'a Unit<'a>, dialect: Dialect, tree: &'a mut Tree) -> Self {
        Self {
            tree,
            tokens: &unit.tokens,
            packing: &unit.packing,
            position: 0,
            dialect,
            error_label: None,
            entry: None,
            subject: None,
            clauses: &[],
            names: Scopes::default(),
            tags: Scopes::default(),
            internals: FxHashMap::default(),
            defined: FxHashSet::default(),
            lengths: Vec::new(),
            function: None,
            outline: Default::default(),
            nesting: 0,
            too_deep: None,
        }
    }

    fn peek(&self) -> &'a Token<'a> {
        &self.tokens[self.position]
    }

    fn ahead(&self, distance: usize) -> &'a Token<'a> {
        &self.tokens[(self.position + distance).min(self.tokens.len() - 1)]
    }

    fn advance(&mut self) -> &'a Token<'a> {
        let token = self.peek();
        self.position += usize::from(token.kind != TokenKind::End);
        token
    }

    #[inline]
    fn at(&self, text: &str) -> bool {
        self.peek().text == text.as_bytes()
    }

    #[inline]
    fn eat(&mut self, text: &str) -> bool {
        let found = self.at(text);
        self.position += usize::from(found);
        found
    }

    #[inline]
    fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) {
            Ok(())
        } else {
            Err(self.missing(text))
        }
    }

    /// A missing closer is reported where it belongs: after the previous token.
    #[cold]
    fn missing(&self, text: &str) -> Fault {
        let last = &self.tokens[self.position.saturating_sub(1)];
        let ends_line = self.peek().line != last.line || self.peek().file != last.file;
        let span = if ends_line {
            Span {
                focus: last.end,
                ..last.span()
            }
        } else {
            self.here()
        };
        Fault::new(span, format!("expected `{text}` {}", self.before_what()))
    }

    #[cold]
    fn expected<T>(&self, what: &str) -> Parsed<T> {
        fail(
            self.here(),
            format!("expected {what} {}", self.before_what()),
        )
    }

    fn before_what(&self) -> String {
        match self.peek().kind {
            TokenKind::End => "at the end of the file".into(),
            _ => format!("before `{:.40}`", self.peek().spelling()),
        }
    }

    fn at_identifier(&self) -> bool {
        self.peek().kind == TokenKind::Word && !specifier::is_keyword(self.peek().text)
    }

    fn identifier(&mut self) -> Parsed<&'a Token<'a>> {
        if self.at_identifier() {
            Ok(self.advance())
        } else {
            self.expected("a name")
        }
    }

    /// Skips a bracket and everything up to its partner.
    fn skip_group(&mut self) -> Parsed<()> {
        let opener = self.here();
        let mut depth = 0;
        loop {
            match self.advance().text {
                b"(" | b"[" | b"{" => depth += 1,
                b")" | b"]" | b"}" => depth -= 1,
                b"" => return fail(opener, "this bracket is never closed"),
                _ => {}
            }
            if depth <= 0 {
                return Ok(());
            }
        }
    }

    fn here(&self) -> Span {
        self.peek().span()
    }

    /// From the token at `first` to the last one taken.
    fn since(&self, first: usize) -> Span {
        self.around(first, first)
    }

    fn around(&self, first: usize, focus: usize) -> Span {
        let mut span = self.tokens[focus].span();
        // Macros can put tokens out of order.
        for token in [
            &self.tokens[first],
            &self.tokens[self.position.saturating_sub(1).max(first)],
        ] {
            if token.file == span.file {
                (span.start, span.end) = (span.start.min(token.start), span.end.max(token.end));
            }
        }
        span
    }

    #[inline]
    fn nested<T>(&mut self, production: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.nesting == MAX_NESTING {
            return Err(self.too_nested());
        }
        self.nesting += 1;
        let result = production(self);
        self.nesting -= 1;
        result
    }

    #[cold]
    fn too_nested(&self) -> Fault {
        Fault::new(
            self.here(),
            format!("this is nested deeper than the limit of {MAX_NESTING}"),
        )
    }

    fn scoped<T>(&mut self, production: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let marks = (self.names.enter(), self.tags.enter());
        let first = self.position;
        let result = production(self);
        self.note_scope_end(first);
        self.names.leave(marks.0);
        self.tags.leave(marks.1);
        result
    }

    fn types(&self) -> &TypeTable {
        &self.tree.types
    }

    fn intern(&mut self, kind: Kind) -> Type {
        self.tree.types.intern(kind)
    }

    /// A type that can be declared, but not computed with.
    fn opaque_type(&mut self, name: &'static str, size: u64) -> Type {
        self.intern(Kind::Opaque { name, size })
    }

    fn expr(&self, id: ExprId) -> &Expr {
        &self.tree.exprs[id]
    }

    fn ty(&self, id: ExprId) -> Type {
        self.expr(id).ty
    }

    fn make(&mut self, kind: ExprKind, ty: Type, span: Span) -> ExprId {
        use ExprKind::{Assign, Call, Intrinsic, Statements, Unsupported, Update};
        let mut has_effects = matches!(
            kind,
            Assign(..) | Update { .. } | Call(..) | Intrinsic(..) | Statements(..) | Unsupported(_)
        );
        let mut depth = 1;
        kind.for_each_operand(|operand| {
            depth = depth.max(self.expr(operand).depth + 1);
            has_effects |= self.expr(operand).has_effects;
        });
        if depth > MAX_EXPRESSION_DEPTH {
            self.too_deep.get_or_insert(span);
        }
        self.tree.exprs.push(Expr {
            kind,
            ty,
            span,
            depth,
            has_effects,
        })
    }

    fn integer(&mut self, number: i128, ty: Type, span: Span) -> ExprId {
        self.make(ExprKind::Constant(self.wrapped(number, ty)), ty, span)
    }

    /// A number as a value of an integer type.
    fn wrapped(&self, number: i128, ty: Type) -> Value {
        let sort = self.types().sort(ty).expect("an integer type has a sort");
        Value::new(sort, number as u128)
    }

    fn intrinsic(&mut self, which: Intrinsic, operands: &[ExprId], ty: Type, span: Span) -> ExprId {
        self.make(ExprKind::Intrinsic(which, operands.into()), ty, span)
    }

    fn unsupported(&mut self, name: impl Into<Box<str>>, ty: Type, span: Span) -> ExprId {
        self.make(ExprKind::Unsupported(name.into()), ty, span)
    }

    /// Notes operands of an unsupported operation, for it may write through them.
    fn leave_out(&mut self, refusal: ExprId, operands: &[ExprId]) -> ExprId {
        let known = self.tree.left_out.entry(refusal).or_default();
        known.extend(operands);
        refusal
    }

    fn hidden_local(&mut self, ty: Type, span: Span) -> LocalId {
        let align = self.types().align(ty);
        self.tree.locals.push(Local {
            name: String::new(),
            ty,
            align,
            span,
        })
    }

    fn constant(&self, id: ExprId) -> Option<Value> {
        self.too_deep
            .is_none()
            .then(|| crate::lower::constant(self.tree, id))?
    }

    /// The value of an integer expression, if it is constant.
    fn integer_value(&self, id: ExprId) -> Option<i128> {
        let ty = self.ty(id);
        let value = self.types().is_integer(ty).then(|| self.constant(id))??;
        Some(if self.types().is_signed(ty) {
            value.signed()
        } else {
            value.bits() as i128
        })
    }

    fn integer_constant(&mut self) -> Parsed<(i128, ExprId)> {
        let first = self.position;
        let id = self.conditional()?;
        self.forget_expressions(first);
        let id = self.value(id)?;
        match self.integer_value(id) {
            Some(number) => Ok((number, id)),
            None => fail(self.expr(id).span, "this must be an integer constant"),
        }
    }

    /// The ends of `low ... high`, or a single constant twice.
    fn constant_range(&mut self) -> Parsed<(i128, i128)> {
        let (low, _) = self.integer_constant()?;
        match self.eat("...") {
            true => Ok((low, self.integer_constant()?.0)),
            false => Ok((low, low)),
        }
    }
}
