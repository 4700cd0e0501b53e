//! Expressions whose parts interfere: each order of evaluation, and the accesses that have none.

use super::builder::{Builder, number};
use super::journal::Deed;
use super::place::Place;
use crate::tree::{ExprId, Interference};
use fpverify_cfa::{Action, Check, Indeterminate, Op, Operand, Sort, Span};

impl Builder<'_, '_> {
    /// Evaluates the interfering parts of an expression in any order, and binds their values.
    #[inline(never)]
    pub fn interfere(&mut self, interference: &Interference, span: Span) {
        self.watch(&interference.apart, span);
        let Interference {
            operands,
            orders,
            is_incomplete,
            ..
        } = interference;
        if orders.is_empty() && !is_incomplete {
            return;
        }
        let sort = Sort::Int(8);
        let choice = self.choose(sort, Indeterminate::Order, span);
        let branch_off = |builder: &mut Self, position: usize| {
            let (this, next) = (builder.new_block(), builder.new_block());
            let is_chosen =
                builder.compute(Op::Eq, &[choice, number(sort, position as i128)], span);
            builder.branch(is_chosen, this, next, span);
            builder.enter(this, span);
            next
        };
        if *is_incomplete {
            let next = branch_off(self, orders.len().max(1));
            self.unsupported(
                "the many orders in which the parts of this expression can be evaluated",
                self.types.void,
                span,
            );
            self.enter(next, span);
        }
        let rooms: Vec<_> = operands
            .iter()
            .map(|&id| self.room_for(self.expr(id).ty, span))
            .collect();
        let end = self.new_block();
        for (position, order) in orders.iter().enumerate().rev() {
            let next = (position > 0).then(|| branch_off(self, position));
            for &at in order {
                self.evaluate_into(operands[at], rooms[at]);
                self.bindings.insert(operands[at], rooms[at]);
            }
            self.jump(end, span);
            next.inspect(|&next| self.enter(next, span));
        }
        self.enter(end, span);
    }

    /// Gives each object two registers for the bytes that it turns out to be. They start as none.
    fn watch(&mut self, pairs: &[[ExprId; 2]], span: Span) {
        for pair in pairs {
            let registers = pair.map(|_| {
                [Operand::Null, self.word(0)].map(|value| {
                    let dest = self.body.temporary(self.body.sort(&value));
                    self.emit(Action::Assign { dest, value }, span);
                    dest
                })
            });
            for own in 0..2 {
                let watch = [registers[own], registers[1 - own]];
                self.watches.entry(pair[own]).or_default().push(watch);
            }
        }
    }

    /// Notes that an object is about to be read or written.
    pub fn note_access(&mut self, id: ExprId, place: Place) {
        let (function, span) = (self.frame.function, self.expr(id).span);
        self.linker
            .journal
            .note(id, function, || Some(Deed::Access(place.access)));
        for [own, other] in self.watches.get(&id).cloned().unwrap_or_default() {
            // Bit-fields can share a byte and still be distinct.
            let size = self
                .types
                .size(place.ty)
                .filter(|_| place.bit_width.is_none())
                .unwrap_or(0);
            let run = [self.address(place.access, span), self.word(size)];
            for (dest, value) in own.into_iter().zip(run) {
                self.emit(Action::Assign { dest, value }, span);
            }
            let runs = [run, other.map(Operand::Register)].map(<(_, _)>::from);
            self.check_apart(Check::Unsequenced, runs, span);
        }
    }

    /// Notes what a call that has just been lowered does to memory.
    pub fn note_call(&mut self, id: ExprId) {
        let instructions = self
            .current
            .map(|block| &self.body.blocks[block].instructions);
        self.linker.journal.note(id, self.frame.function, || {
            let mut actions = instructions?.iter().rev().map(|step| &step.action);
            let last = actions.find(|own| {
                matches!(
                    own,
                    Action::Call(_)
                        | Action::Copy { .. }
                        | Action::Fill { .. }
                        | Action::Store { .. }
                )
            });
            last.cloned().map(Deed::Action)
        });
    }
}
