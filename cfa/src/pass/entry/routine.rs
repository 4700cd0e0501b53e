//! What an entry calls, and with which arguments.

use super::error::EntryError;
use crate::{Action, Clause, ClauseKind, FunctionId, Operand, Program, Property, Sort};

/// The function that is verified, and the compiled clauses about it.
pub(super) struct Routine {
    pub callee: FunctionId,
    clauses: Vec<(ClauseKind, FunctionId)>,
}

/// What the function is called with.
pub(super) struct Arguments {
    /// One for each declared parameter.
    pub declared: Vec<Operand>,
    /// For each record among them: its position, a slot for the function's own copy, and its size.
    pub copies: Vec<(usize, Operand, u64)>,
    /// Where a record is returned.
    pub result: Option<Operand>,
    /// The sort of any other result.
    pub sort: Option<Sort>,
    /// The arguments for `...`.
    pub rest: Option<Operand>,
}

impl Routine {
    pub fn new(
        program: &mut Program,
        callee: FunctionId,
        clauses: &[Clause],
    ) -> Result<Self, EntryError> {
        let mut compiled = Vec::new();
        for clause in clauses {
            let id = match clause.compiled(program) {
                // It speaks of the variables of some loop.
                None if clause.kind == ClauseKind::Invariant => continue,
                id => id.ok_or(EntryError::NoClause(clause.kind.option()))?,
            };
            if clause.kind != ClauseKind::Init {
                ignore_exceptions(program, id);
            }
            compiled.push((clause.kind, id));
        }
        Ok(Self {
            callee,
            clauses: compiled,
        })
    }

    /// The callee first.
    pub fn functions(&self) -> Vec<FunctionId> {
        std::iter::once(self.callee)
            .chain(self.clauses.iter().map(|it| it.1))
            .collect()
    }

    pub fn of(&self, kind: ClauseKind) -> impl Iterator<Item = FunctionId> {
        self.clauses
            .iter()
            .filter(move |it| it.0 == kind)
            .map(|it| it.1)
    }
}

/// A condition is no part of the program, so a NaN or an overflow in it only decides its value.
fn ignore_exceptions(program: &mut Program, condition: FunctionId) {
    use Property::{DivByZero, Nan, Overflow, Underflow};
    let body = program.functions[condition].body.iter_mut();
    for block in body.flat_map(|body| body.blocks.iter_mut()) {
        block.instructions.retain(|it| {
            !matches!(it.action, Action::Check { check, .. } if matches!(check.property(), Nan | Overflow | DivByZero | Underflow))
        });
    }
}
