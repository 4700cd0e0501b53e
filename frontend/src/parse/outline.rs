//! Records the [`Syntax`] of what is parsed, in terms of the text before preprocessing.
//!
//! Each production notes itself when it ends, so operands are noted before their operator. They
//! wait on a stack until something that starts at or before them adopts them. A production that
//! begins or ends in the middle of a macro's body has no text of its own: it is passed over, and
//! whatever contains it adopts its operands.

use super::Parser;
use crate::text::{Provenance, Token};
use crate::tree::ExprId;
use crate::types::{Kind, Type};
use fpverify_cfa::syntax::{
    Declaration, Expression, ExpressionId, Form, Signedness, Statement, StatementId, StatementKind,
    TypeClass,
};
use fpverify_cfa::{Id, Span};

/// What is still to be joined up in one translation unit.
#[derive(Default)]
pub(super) struct Outline {
    /// The expressions that have no parent yet, each with the position of its first token.
    orphans: Vec<(usize, ExpressionId)>,
    /// The position of the first token of each statement of this unit.
    starts: Vec<usize>,
    /// The declarations whose scope has not ended, with those positions.
    in_scope: Vec<(usize, StatementId)>,
    /// The last token of the last production that was passed over.
    last_gap: Option<usize>,
}

/// Whether two tokens come from the same use of a macro.
fn share_macro(a: &Token, b: &Token) -> bool {
    a.provenance != Provenance::Text && (a.file, a.extent) == (b.file, b.extent)
}

impl Parser<'_> {
    /// The text from the token at `first` to the last one taken, with any macro at its ends.
    fn extent_since(&self, first: usize) -> Option<Span> {
        let (from, to) = (
            &self.tokens[first],
            &self.tokens[self.position.checked_sub(1)?],
        );
        let ([start, _], [_, end]) = (from.extent, to.extent);
        let is_placed = first < self.position && from.file == to.file && start < end;
        (is_placed && !from.in_system_header).then_some(Span {
            file: from.file,
            start,
            end,
            focus: start,
        })
    }

    /// Takes the orphans from `first` on off the stack, in the order of the text. A macro can
    /// repeat its arguments, and each is kept once.
    fn adopt(&mut self, first: usize) -> Vec<ExpressionId> {
        let orphans = &mut self.outline.orphans;
        let older = orphans.iter().rposition(|orphan| orphan.0 < first);
        let adopted = orphans.drain(older.map_or(0, |at| at + 1)..);
        let mut adopted: Vec<_> = adopted.map(|orphan| orphan.1).collect();
        let start = |id: &ExpressionId| self.tree.syntax.expressions[*id].span.start;
        adopted.sort_by_key(start);
        adopted.dedup_by_key(|id| start(id));
        adopted
    }

    /// Drops the expressions from `first` on, which are no part of what a statement computes.
    pub(super) fn forget_expressions(&mut self, first: usize) {
        self.adopt(first);
    }

    pub(super) fn type_class(&self, ty: Type) -> TypeClass {
        match (&self.types()[ty], self.types().sort(ty)) {
            (Kind::Bool | Kind::Int(_) | Kind::Float(_), Some(sort)) => TypeClass::Number(sort),
            _ => TypeClass::Other,
        }
    }

    /// Notes the expression that started at the token `first` and has just ended. `focus` is the
    /// position of its operator.
    pub(super) fn note(&mut self, form: Form, [first, focus]: [usize; 2], id: ExprId) -> ExprId {
        let Some(extent) = self.extent_since(first) else {
            return id;
        };
        let (tokens, last) = (self.tokens, self.position - 1);
        let cuts_macro = first > 0 && share_macro(&tokens[first], &tokens[first - 1])
            || share_macro(&tokens[last], &tokens[last + 1]);
        let is_argument = |at: usize| tokens[at].provenance == Provenance::MacroArgument;
        let has_gap = self.outline.last_gap.is_some_and(|gap| gap >= first);
        let (form, span) = if cuts_macro {
            let is_whole = [first, focus, last].into_iter().all(is_argument)
                && share_macro(&tokens[first], &tokens[last])
                && tokens[first].start <= tokens[last].start;
            if !is_whole || has_gap {
                self.outline.last_gap = Some(last);
                return id;
            }
            (form, self.since(first))
        } else if share_macro(&tokens[first], &tokens[last]) {
            (Form::Macro, extent)
        } else if has_gap || tokens[focus].provenance != Provenance::Text {
            (Form::Other, extent)
        } else {
            (form, extent)
        };
        if has_gap {
            self.outline.last_gap = None;
        }
        let (class, operands) = (self.type_class(self.ty(id)), self.adopt(first));
        let signedness = match self.types()[self.ty(id)] {
            Kind::Bool => Signedness::Boolean,
            _ if self.types().is_signed(self.ty(id)) => Signedness::Signed,
            _ => Signedness::Unsigned,
        };
        let (syntax, operator) = (&mut self.tree.syntax, &tokens[focus]);
        let (focus, focus_end) = match form {
            Form::Macro | Form::Other => (span.start, span.start),
            _ => (operator.start, operator.end),
        };
        let first_operand = syntax.operands.len() as u32;
        syntax.operands.extend(&operands);
        let own = syntax.expressions.push(Expression {
            form,
            span: Span { focus, ..span },
            focus_end,
            class,
            signedness,
            operands: first_operand..syntax.operands.len() as u32,
            parent: None,
        });
        for operand in operands {
            syntax.expressions[operand].parent = Some(own);
        }
        self.outline.orphans.push((first, own));
        id
    }

    /// Notes the statement that started at the token `first` and has just ended.
    pub(super) fn note_statement(
        &mut self,
        kind: StatementKind,
        first: usize,
    ) -> Option<&mut Statement> {
        let (span, expressions) = (self.extent_since(first), self.adopt(first));
        let (span, statements) = (span?, &mut self.tree.syntax.statements);
        let Outline {
            starts, in_scope, ..
        } = &mut self.outline;
        // Those of a statement expression are part of this one.
        while starts.pop_if(|start| *start >= first).is_some() {
            statements.pop();
        }
        while in_scope.pop_if(|open| open.0 >= first).is_some() {}
        let is_from_macro = self.tokens[first].provenance != Provenance::Text;
        let previous = statements
            .last_mut()
            .filter(|it| is_from_macro && it.span.file == span.file && span.start < it.span.end);
        if let Some(previous) = previous.filter(|_| !starts.is_empty()) {
            // One use of a macro is one statement, however many it makes.
            previous.span.end = previous.span.end.max(span.end);
            (previous.kind, previous.declaration) = (StatementKind::Expression, None);
            previous.expressions.clear();
            return None;
        }
        starts.push(first);
        let id = statements.push(Statement {
            kind,
            span,
            keyword: None,
            expressions,
            declaration: None,
        });
        Some(&mut statements[id])
    }

    /// Notes the declaration that has just ended. Its specifiers are the tokens in `specifiers`.
    pub(super) fn note_declaration(
        &mut self,
        kind: StatementKind,
        specifiers: std::ops::Range<usize>,
        names: Vec<(Span, TypeClass)>,
    ) {
        let end = self.tokens[specifiers.end.max(specifiers.start + 1) - 1].extent[1];
        let Some(statement) = self.note_statement(kind, specifiers.start) else {
            return;
        };
        statement.declaration = Some(Declaration {
            specifiers: Span {
                end,
                ..statement.span
            },
            names,
            scope_end: u32::MAX,
        });
        let id = StatementId::new(self.tree.syntax.statements.len() - 1);
        self.outline.in_scope.push((specifiers.start, id));
    }

    /// Ends the scope of the declarations from the token `first` on.
    pub(super) fn note_scope_end(&mut self, first: usize) {
        let end = self.tokens[self.position.saturating_sub(1)].extent[1];
        while let Some((_, id)) = self.outline.in_scope.pop_if(|open| open.0 >= first) {
            if let Some(declaration) = &mut self.tree.syntax.statements[id].declaration {
                declaration.scope_end = end;
            }
        }
    }

    /// Counts an implicit conversion that a compiler warns of.
    pub(super) fn note_conversion(&mut self, id: ExprId, to: Type) {
        let types = self.types();
        let is_unrelated = match [self.ty(id), to].map(|ty| types.pointee(ty)) {
            [Some(from), Some(to)] => {
                let is_generic = types.is_void(from) || types.is_void(to);
                !is_generic && !types.compatible(from.unqualified(), to.unqualified())
                    || from.is_const && !to.is_const
            }
            [None, Some(_)] => self.integer_value(id) != Some(0),
            [Some(_), None] => types[to] != Kind::Bool,
            [None, None] => false,
        };
        self.tree.syntax.type_warnings += usize::from(is_unrelated);
    }
}
