//! Which objects a pointer can reach, and where those of a block stop living.

use super::{Meaning, Parsed, Parser};
use crate::tree::{ExprId, ExprKind, LabelId, LocalId, Statement};
use crate::types::Type;
use fpverify_cfa::Span;
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Default)]
pub(super) struct Lifetimes {
    /// The locals of the open blocks, in order.
    living: Vec<LocalId>,
    addressed: FxHashSet<LocalId>,
    /// How many of the living locals outlive a `break` or `continue` to each label.
    survivors: FxHashMap<LabelId, usize>,
}

impl Lifetimes {
    pub fn begin(&mut self, local: LocalId) {
        self.living.push(local);
    }

    /// Notes a label that lies outside every block opened from now on.
    pub fn surround(&mut self, label: LabelId) {
        self.survivors.insert(label, self.living.len());
    }
}

impl Parser<'_> {
    pub(super) fn take_address(&mut self, object: ExprId, pointer: Type, span: Span) -> ExprId {
        let mut whole = object;
        while let ExprKind::Member { base, .. } | ExprKind::Element { array: base, .. } =
            self.expr(whole).kind
        {
            whole = base;
        }
        if let (&ExprKind::Local(local), Some(context)) =
            (&self.tree.exprs[whole].kind, &mut self.function)
        {
            context.lifetimes.addressed.insert(local);
        }
        self.make(ExprKind::Address(object), pointer, span)
    }

    /// Skips the operands of an unsupported construct. It may write through any variable that it
    /// names, so their addresses escape, and a global among them is not taken for a constant.
    pub(super) fn skip_operands(&mut self) -> Parsed<()> {
        let (first, tokens) = (self.position, self.tokens);
        self.skip_group()?;
        if self.function.is_none() {
            return Ok(());
        }
        for token in &tokens[first..self.position] {
            let (kind, ty) = match self.names.find(token.text) {
                Some(Meaning::Local(id)) => (ExprKind::Local(id), self.tree.locals[id].ty),
                Some(Meaning::Symbol(id, ty)) if !self.types().is_function(ty) => {
                    (ExprKind::Symbol(id), ty)
                }
                _ => continue,
            };
            let (object, pointer) = (
                self.make(kind, ty, token.span()),
                self.tree.types.pointer_to(ty),
            );
            let address = self.take_address(object, pointer, token.span());
            let number = self.convert(address, self.types().size_t);
            self.emit(Statement::Evaluate(number));
        }
        Ok(())
    }

    /// Parses a block, at whose end its locals expire.
    pub(super) fn block<T>(&mut self, production: fn(&mut Self) -> Parsed<T>) -> Parsed<()> {
        let survivors = self.context().lifetimes.living.len();
        self.nested(|parser| parser.scoped(production))?;
        self.expire(survivors, self.since(self.position - 1));
        self.context().lifetimes.living.truncate(survivors);
        Ok(())
    }

    /// Leaves the blocks that lie between here and the label of a `break` or `continue`.
    pub(super) fn leave_blocks(&mut self, label: LabelId, span: Span) {
        if let Some(&survivors) = self.context().lifetimes.survivors.get(&label) {
            self.expire(survivors, span);
        }
    }

    fn expire(&mut self, survivors: usize, span: Span) {
        let context = self.context();
        let Lifetimes {
            living, addressed, ..
        } = &context.lifetimes;
        let reachable = living[survivors..]
            .iter()
            .filter(|id| addressed.contains(id));
        let ends = reachable.map(|&local| Statement::Expire(local, span));
        context.statements.extend(ends);
    }
}
