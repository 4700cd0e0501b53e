//! The checked program: typed expressions with every conversion explicit, and flat statements.

use crate::library::Intrinsic;
use crate::types::{Type, TypeTable};
use fpverify_cfa::{Dimensions, IdVec, Span, Target, Value, define_id};
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use crate::operator::Operator;
pub(crate) use crate::types::LocalId;

define_id!(pub(crate) ExprId);
define_id!(pub(crate) SymbolId);
define_id!(pub(crate) LabelId);
define_id!(pub(crate) ExitId);

/// All the translation units of a program.
#[derive(Default)]
pub(crate) struct Tree {
    pub types: TypeTable,
    pub exprs: IdVec<ExprId, Expr>,
    pub locals: IdVec<LocalId, Local>,
    pub symbols: IdVec<SymbolId, Symbol>,
    /// The symbols with external linkage.
    pub externals: FxHashMap<String, SymbolId>,
    /// Whether each label was placed.
    pub labels: IdVec<LabelId, bool>,
    /// The text as it was written.
    pub syntax: fpverify_cfa::syntax::Syntax,
    /// The locals whose address is taken.
    pub addressed: FxHashSet<LocalId>,
    /// The operands of each unsupported operation. They are never evaluated.
    pub left_out: FxHashMap<ExprId, Vec<ExprId>>,
    /// The locals that stop living at each way out of blocks, where that can show.
    pub exits: IdVec<ExitId, Vec<LocalId>>,
    /// The symbols that a second file defines, and where it does.
    pub clashes: Vec<(SymbolId, Span)>,
    /// The values of `const` numbers, which gcc lets constant expressions use.
    pub constants: FxHashMap<Object, Value>,
    /// The functions that run outside `main`.
    pub hooks: Vec<SymbolId>,
    /// See [`Options::real_library`](crate::Options::real_library).
    pub real_library: bool,
}

impl Tree {
    pub fn new(target: Target) -> Self {
        Self {
            types: TypeTable::new(target),
            ..Self::default()
        }
    }

    /// The symbol that another may be an alias of.
    pub fn original(&self, mut id: SymbolId) -> SymbolId {
        while let Definition::Alias(original) = self.symbols[id].definition {
            id = original;
        }
        id
    }

    /// An expression without the conversions around it.
    pub fn unconverted(&self, mut id: ExprId) -> ExprId {
        while let ExprKind::Convert(inner) = self.exprs[id].kind {
            id = inner;
        }
        id
    }

    /// The function that a callee names, unless it is computed.
    pub fn named_function(&self, mut id: ExprId) -> Option<SymbolId> {
        loop {
            let Expr { ref kind, ty, .. } = self.exprs[id];
            match *kind {
                ExprKind::Symbol(symbol) if self.types.is_function(ty) => {
                    return Some(self.original(symbol));
                }
                ExprKind::Address(inner) | ExprKind::Dereference(inner) => id = inner,
                ExprKind::Convert(inner) if self.types.pointee(ty).is_some() => id = inner,
                _ => return None,
            }
        }
    }

    /// The expression for the whole object of which this one designates a member or an element.
    pub fn whole(&self, mut id: ExprId) -> &ExprKind {
        while let ExprKind::Member { base, .. } | ExprKind::Element { array: base, .. } =
            self.exprs[id].kind
        {
            id = base;
        }
        &self.exprs[id].kind
    }

    /// Whether an object lies in a local that no pointer can reach.
    pub fn is_private(&self, object: ExprId) -> bool {
        matches!(*self.whole(object), ExprKind::Local(id) if !self.addressed.contains(&id))
    }
}

/// A named object.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Object {
    Local(LocalId),
    Static(SymbolId),
}

/// An object of automatic storage. A hidden one has an empty name.
pub(crate) struct Local {
    pub name: String,
    pub ty: Type,
    pub align: u64,
    pub span: Span,
}

/// A function, or an object of static storage.
pub(crate) struct Symbol {
    pub name: String,
    pub ty: Type,
    pub align: u64,
    pub span: Span,
    pub definition: Definition,
    /// Whether another definition may replace this one; with none, whether it may stay so.
    pub is_weak: bool,
    pub inlining: fpverify_cfa::Inlining,
    /// Whether it belongs to the program even if nothing uses it.
    pub is_root: bool,
    /// Whether it is a function that is declared `_Noreturn`.
    pub never_returns: bool,
    /// Once it has been used: the type of the library's function of this name, if there is one.
    pub library_type: Option<Option<Type>>,
}

pub(crate) enum Definition {
    None,
    /// An object with no initializer.
    Tentative,
    Object(Vec<Item>),
    Function(Box<FunctionDefinition>),
    /// Another name of a symbol.
    Alias(SymbolId),
}

pub(crate) struct FunctionDefinition {
    /// The type through which calls arrive. In old style, it has the promoted parameters.
    pub ty: Type,
    /// Each parameter, with the array type that it is written as if that states a length.
    pub parameters: Vec<(LocalId, Option<Type>)>,
    /// The parameters that are written with a variable length, by name.
    pub shapes: Vec<(String, Dimensions)>,
    pub statements: Vec<Statement>,
    /// The closing brace.
    pub end: Span,
    pub wrapping: bool,
}

impl FunctionDefinition {
    /// The full expressions of its statements, in order.
    pub fn roots(&self) -> Vec<ExprId> {
        let mut roots = Vec::new();
        for statement in &self.statements {
            statement.for_each_operand(&mut |root| roots.push(root));
        }
        roots
    }
}

/// A scalar or a whole record within an initializer. Items are in order and do not overlap.
#[derive(Clone, Copy)]
pub(crate) struct Item {
    pub bit_offset: u64,
    pub bit_width: Option<u8>,
    pub value: ExprId,
}

impl Item {
    /// The same value, some bits further on.
    pub fn moved(self, bits: u64) -> Self {
        let bit_offset = self.bit_offset + bits;
        Self { bit_offset, ..self }
    }
}

pub(crate) enum Statement {
    Evaluate(ExprId),
    Declare(LocalId, Option<Vec<Item>>),
    /// Blocks are left.
    Exit(ExitId, Span),
    Label(LabelId, Span),
    /// The label that must not be reached.
    ErrorLabel(Span),
    Goto(LabelId, Span),
    Branch {
        condition: ExprId,
        then: LabelId,
        otherwise: LabelId,
    },
    /// The cases are sorted and disjoint.
    Switch {
        value: ExprId,
        cases: Vec<Case>,
        default: LabelId,
    },
    Return(Option<ExprId>, Span),
}

pub(crate) struct Case {
    pub low: Value,
    pub high: Value,
    pub label: LabelId,
    pub span: Span,
}

pub(crate) struct Expr {
    pub kind: ExprKind,
    pub ty: Type,
    pub span: Span,
    /// The height of the tree.
    pub depth: u32,
    /// Whether it calls or assigns.
    pub has_effects: bool,
}

pub(crate) enum ExprKind {
    // These designate objects or functions.
    Local(LocalId),
    Symbol(SymbolId),
    /// The code units, with the final zero.
    String(Box<[u32]>),
    CompoundLiteral(LocalId, Box<[Item]>),
    Dereference(ExprId),
    /// An element of an operand of array type.
    Element {
        array: ExprId,
        index: ExprId,
    },
    /// A member, or a part of a complex number.
    Member {
        base: ExprId,
        bit_offset: u64,
        bit_width: Option<u8>,
        /// Its position among the members.
        position: u32,
    },

    Constant(Value),
    /// The value of an object.
    Read(ExprId),
    Address(ExprId),
    Convert(ExprId),
    /// A conversion from `float` that is skipped if the value is used in further arithmetic.
    Excess(ExprId),
    Complex(ExprId, ExprId),
    Negate(ExprId),
    /// `~`, which conjugates a complex number.
    Complement(ExprId),
    Not(ExprId),
    /// The operands have one type, except in a shift and where a real meets a complex number.
    Binary(Operator, ExprId, ExprId),
    /// A pointer moved by a number of elements.
    Advance {
        pointer: ExprId,
        count: ExprId,
        backwards: bool,
    },
    Distance(ExprId, ExprId),
    Logical {
        is_and: bool,
        left: ExprId,
        right: ExprId,
    },
    Conditional(ExprId, ExprId, ExprId),
    /// Evaluates the first, then the second, in which [`ExprKind::Bound`] can name the first.
    Sequence(ExprId, ExprId),
    /// The same, where C does not say that the first comes first.
    Let(ExprId, ExprId),
    /// An expression whose operands may interfere.
    Unordered(Box<Interference>, ExprId),
    /// The value that an enclosing expression has computed for this one.
    Bound(ExprId),
    Assign(ExprId, ExprId),
    /// Stores `value`, in which [`ExprKind::Bound`] names `target` for its former value.
    Update {
        target: ExprId,
        value: ExprId,
        yields_former: bool,
    },
    Call(ExprId, Box<[ExprId]>),
    Intrinsic(Intrinsic, Box<[ExprId]>),
    /// The bytes of a type whose size varies.
    SizeOf(Type),
    Statements(Box<[Statement]>, Option<ExprId>),
    Unsupported(Box<str>),
}

/// The parts of one expression that may use the same memory, in an order that C leaves open.
#[derive(Default)]
pub(crate) struct Interference {
    /// The parts that are evaluated first. [`ExprKind::Bound`] stands for each in the expression.
    pub operands: Vec<ExprId>,
    /// The orders to evaluate them in, by position. The first is the usual one.
    pub orders: Vec<Vec<usize>>,
    /// Whether there are other orders that could make a difference.
    pub is_incomplete: bool,
    /// The objects that must not overlap, since one is written and nothing orders the accesses.
    pub apart: Vec<[ExprId; 2]>,
}

impl ExprKind {
    /// Whether it stands for an object or function, and not yet for its value.
    pub fn designates(&self) -> bool {
        use ExprKind::{CompoundLiteral, Dereference, Element, Local, Member, String, Symbol};
        matches!(
            self,
            Local(_)
                | Symbol(_)
                | String(_)
                | CompoundLiteral(..)
                | Dereference(_)
                | Element { .. }
                | Member { .. }
        )
    }

    /// Visits the operands.
    pub fn for_each_operand(&self, mut visit: impl FnMut(ExprId)) {
        match *self {
            Self::Dereference(a)
            | Self::Member { base: a, .. }
            | Self::Read(a)
            | Self::Address(a)
            | Self::Convert(a)
            | Self::Excess(a)
            | Self::Negate(a)
            | Self::Complement(a)
            | Self::Not(a) => visit(a),
            Self::Statements(ref statements, last) => {
                statements
                    .iter()
                    .for_each(|statement| statement.for_each_operand(&mut visit));
                last.into_iter().for_each(visit);
            }
            Self::Element { array: a, index: b }
            | Self::Complex(a, b)
            | Self::Binary(_, a, b)
            | Self::Advance {
                pointer: a,
                count: b,
                ..
            }
            | Self::Distance(a, b)
            | Self::Logical {
                left: a, right: b, ..
            }
            | Self::Sequence(a, b)
            | Self::Let(a, b)
            | Self::Assign(a, b)
            | Self::Update {
                target: a,
                value: b,
                ..
            } => [a, b].into_iter().for_each(visit),
            Self::Unordered(ref interference, whole) => {
                interference
                    .operands
                    .iter()
                    .copied()
                    .chain([whole])
                    .for_each(visit);
            }
            Self::Conditional(a, b, c) => [a, b, c].into_iter().for_each(visit),
            Self::Call(callee, ref arguments) => {
                arguments.iter().copied().chain([callee]).for_each(visit);
            }
            Self::Intrinsic(_, ref arguments) => arguments.iter().copied().for_each(visit),
            Self::CompoundLiteral(_, ref items) => items.iter().for_each(|item| visit(item.value)),
            _ => {}
        }
    }
}

impl Statement {
    pub fn for_each_operand(&self, visit: &mut dyn FnMut(ExprId)) {
        match self {
            Self::Evaluate(value)
            | Self::Branch {
                condition: value, ..
            }
            | Self::Switch { value, .. }
            | Self::Return(Some(value), _) => visit(*value),
            Self::Declare(_, Some(items)) => items.iter().for_each(|item| visit(item.value)),
            _ => {}
        }
    }
}

impl Symbol {
    pub fn new(name: String, ty: Type, span: Span, definition: Definition) -> Self {
        Self {
            name,
            ty,
            align: 1,
            span,
            definition,
            is_weak: false,
            inlining: Default::default(),
            is_root: false,
            never_returns: false,
            library_type: None,
        }
    }
}
