//! The statements and expressions of the user's files, as they were written.
//!
//! The parser records them beside the program. Nothing here has a meaning for a run: it lets a
//! fault be named as a statement, and a repair be made as an edit of the text.

use crate::{IdVec, Sort, Span, define_id};
use std::ops::Range;

define_id!(
    /// A statement of a [`Syntax`].
    pub StatementId
);
define_id!(
    /// An expression of a [`Syntax`].
    pub ExpressionId
);

/// What the parser saw outside system headers.
#[derive(Clone, Debug, Default)]
pub struct Syntax {
    /// In the order of the text. None lies within another.
    pub statements: IdVec<StatementId, Statement>,
    /// The expressions that the statements refer to.
    pub expressions: IdVec<ExpressionId, Expression>,
    /// The operands of all expressions, one after another.
    pub operands: Vec<ExpressionId>,
    /// How often a compiler would warn of a type: a function is called with no declaration, or a
    /// pointer is converted to an unrelated type with no cast.
    pub type_warnings: usize,
    /// The type of each argument that no prototype converts, such as those of `scanf`.
    pub unconverted_arguments: Vec<String>,
}

/// A simple statement, a declaration, or one part of the head of a compound statement.
#[derive(Clone, Debug)]
pub struct Statement {
    /// What it is for.
    pub kind: StatementKind,
    /// Its text, without the semicolon. It includes the whole use of any macro that it touches.
    pub span: Span,
    /// The keyword of the `for` whose condition it is.
    pub keyword: Option<Span>,
    /// Its full expressions. Those of a declaration initialize its scalars.
    pub expressions: Vec<ExpressionId>,
    /// What it declares.
    pub declaration: Option<Declaration>,
}

/// What a statement is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StatementKind {
    /// A declaration of automatic variables.
    Declaration,
    /// A declaration whose initializers are constants: it is `static`, or outside any function.
    Static,
    /// An expression, or a macro that stands for statements.
    Expression,
    /// A `return`.
    Return,
    /// The head of an `if`.
    If,
    /// The head of a `switch`.
    Switch,
    /// The first part of a `for`, unless that is a declaration.
    LoopStart,
    /// The condition of any loop.
    LoopCondition,
    /// The last part of a `for`.
    LoopStep,
}

/// The parts of a declaration.
#[derive(Clone, Debug)]
pub struct Declaration {
    /// What precedes the first declarator, such as `const float`.
    pub specifiers: Span,
    /// The place of each name, and the type that it gets.
    pub names: Vec<(Span, TypeClass)>,
    /// The byte at which the names go out of scope.
    pub scope_end: u32,
}

/// As much of a type as choosing an edit takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeClass {
    /// An integer or a real floating type.
    Number(Sort),
    /// Any other type.
    Other,
}

/// What the bits of an integer stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signedness {
    /// A number in two's complement.
    Signed,
    /// A number that is not negative.
    Unsigned,
    /// A `_Bool`.
    Boolean,
}

/// An expression whose text can be replaced.
#[derive(Clone, Debug)]
pub struct Expression {
    /// Its outermost construct.
    pub form: Form,
    /// Its text.
    pub span: Span,
    /// The end of its operator, or of its member's name. That token starts at the span's focus.
    pub focus_end: u32,
    /// Its type, before any implicit conversion.
    pub class: TypeClass,
    /// How the bits of that type read, if it is an integer.
    pub signedness: Signedness,
    /// Its operands, from left to right, as positions in [`Syntax::operands`].
    pub operands: Range<u32>,
    /// The expression that it is an operand of.
    pub parent: Option<ExpressionId>,
}

/// The outermost construct of an expression.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// A variable, a function or an enumerator.
    Name,
    /// An integer or floating constant.
    Number,
    /// `(a)`.
    Parentheses,
    /// `f(a, b)`; the function is the first operand.
    Call,
    /// `a[b]`.
    Subscript,
    /// `a.member` or `a->member`.
    Member,
    /// `a++` or `a--`.
    Postfix,
    /// `-a`, `&a`, `++a` and the like.
    Prefix,
    /// `(type)a`.
    Cast,
    /// An operator between two operands, assignments and the comma included.
    Binary,
    /// `a ? b : c`.
    Conditional,
    /// The use of a macro. Its operands are the expressions within its arguments.
    Macro,
    /// Anything else, such as a string or `sizeof`.
    Other,
}

/// How tightly an operator binds, the loosest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[expect(missing_docs, reason = "they are named as in the C standard")]
pub enum Precedence {
    Comma,
    Assignment,
    Conditional,
    LogicalOr,
    LogicalAnd,
    InclusiveOr,
    ExclusiveOr,
    And,
    Equality,
    Relational,
    Shift,
    Additive,
    Multiplicative,
    Unary,
    Postfix,
}

impl Precedence {
    /// That of a binary operator.
    pub fn of_binary(operator: &[u8]) -> Option<Self> {
        Some(match operator {
            b"," => Self::Comma,
            b"||" => Self::LogicalOr,
            b"&&" => Self::LogicalAnd,
            b"|" => Self::InclusiveOr,
            b"^" => Self::ExclusiveOr,
            b"&" => Self::And,
            b"==" | b"!=" => Self::Equality,
            b"<" | b"<=" | b">" | b">=" => Self::Relational,
            b"<<" | b">>" => Self::Shift,
            b"+" | b"-" => Self::Additive,
            b"*" | b"/" | b"%" => Self::Multiplicative,
            [.., b'='] => Self::Assignment,
            _ => return None,
        })
    }
}
