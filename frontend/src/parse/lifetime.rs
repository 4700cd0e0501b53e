//! Which objects a pointer can reach, and where those of a block stop living.

use super::function::FunctionContext;
use super::{Meaning, Parsed, Parser};
use crate::tree::{ExitId, ExprId, ExprKind, LabelId, LocalId, Statement};
use crate::types::Type;
use fpverify_cfa::Span;
use rustc_hash::FxHashMap;

#[derive(Default)]
pub(super) struct Lifetimes {
    /// The locals of the open blocks, in order.
    living: Vec<LocalId>,
    /// How many of them come before a label of the program's own, so that a jump can pass them.
    passable: usize,
    /// The jumps so far, and their targets.
    jumps: Vec<(ExitId, LabelId)>,
    /// The token at which each label was placed.
    positions: FxHashMap<LabelId, usize>,
}

impl Lifetimes {
    pub fn begin(&mut self, local: LocalId) {
        self.living.push(local);
    }

    /// Notes a label to which a jump can come past the declarations so far.
    pub fn admit_jumps(&mut self) {
        self.passable = self.living.len();
    }

    pub fn place(&mut self, label: LabelId, position: usize) {
        self.positions.insert(label, position);
    }
}

impl Parser<'_> {
    pub(super) fn take_address(&mut self, object: ExprId, pointer: Type, span: Span) -> ExprId {
        if let ExprKind::Local(local) | ExprKind::CompoundLiteral(local, _) =
            *self.tree.whole(object)
        {
            self.tree.addressed.insert(local);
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

    /// Parses a block. Its locals expire at its end, and at each jump to a label outside it.
    pub(super) fn block<T>(&mut self, production: fn(&mut Self) -> Parsed<T>) -> Parsed<()> {
        let (first, lifetimes) = (self.position, &self.context().lifetimes);
        let (survivors, earlier_jumps) = (lifetimes.living.len(), lifetimes.jumps.len());
        self.nested(|parser| parser.scoped(production))?;
        let lifetimes = &mut self.context().lifetimes;
        let (own, passable) = (lifetimes.living.split_off(survivors), lifetimes.passable);
        lifetimes.passable = passable.min(survivors);
        // The others cannot be named again before their declaration has reset them.
        let is_exposed = |(at, local): &(usize, LocalId)| {
            survivors + at < passable || self.tree.addressed.contains(local)
        };
        let own = own.into_iter().enumerate().rev().filter(is_exposed);
        let own: Vec<_> = own.map(|(_, local)| local).collect();
        if let Some(FunctionContext { lifetimes, .. }) =
            self.function.as_ref().filter(|_| !own.is_empty())
        {
            for (exit, target) in &lifetimes.jumps[earlier_jumps..] {
                if lifetimes
                    .positions
                    .get(target)
                    .is_none_or(|&at| at <= first)
                {
                    self.tree.exits[*exit].extend(&own);
                }
            }
            let exit = self.tree.exits.push(own);
            self.emit(Statement::Exit(exit, self.since(self.position - 1)));
        }
        Ok(())
    }

    /// Leaves the blocks between here and a label. Which they are is known once they have ended.
    pub(super) fn leave_blocks(&mut self, label: LabelId, span: Span) {
        let exit = self.tree.exits.push(Vec::new());
        self.context().lifetimes.jumps.push((exit, label));
        self.emit(Statement::Exit(exit, span));
    }
}
