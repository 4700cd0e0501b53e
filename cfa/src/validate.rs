//! Checks the rules of form that the interpreter and the encoder rely on.

use crate::{Action, Body, Id, Op, Operand, PointerOp, Program, Sort, Transfer};

/// A broken rule of form. It is a fault of the frontend or of a pass, never of the user's program.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("in `{function}`, {culprit} {rule}")]
pub struct Malformed {
    /// The function's name.
    pub function: String,
    /// The instruction, or the end of a block.
    pub culprit: String,
    /// What is wrong with it.
    pub rule: &'static str,
}

type Checked = Result<(), &'static str>;

fn require(holds: bool, rule: &'static str) -> Checked {
    holds.then_some(()).ok_or(rule)
}

impl Program {
    /// Checks that whatever the code names exists, that each register that is read is written
    /// somewhere, and that operands and results have the sorts that their instructions need.
    pub fn validate(&self) -> Result<(), Malformed> {
        for function in self.functions.iter() {
            let Some(body) = &function.body else { continue };
            let blame = |culprit: &dyn std::fmt::Debug, rule| Malformed {
                function: function.name.clone(),
                culprit: format!("{culprit:?}"),
                rule,
            };
            let validator = Validator::new(self, body);
            for action in body.actions() {
                let checked = validator.action(action);
                checked.map_err(|rule| blame(action, rule))?;
            }
            for block in body.blocks.iter() {
                let transfer = &block.terminator.transfer;
                let checked = validator.transfer(transfer);
                checked.map_err(|rule| blame(transfer, rule))?;
            }
        }
        Ok(())
    }
}

struct Validator<'a> {
    program: &'a Program,
    body: &'a Body,
    is_written: Vec<bool>,
}

impl<'a> Validator<'a> {
    fn new(program: &'a Program, body: &'a Body) -> Self {
        let mut is_written = vec![false; body.registers.len()];
        let dests = body.actions().filter_map(Action::dest);
        for dest in dests.chain(body.parameters.iter().copied()) {
            if let Some(flag) = is_written.get_mut(dest.index()) {
                *flag = true;
            }
        }
        Self {
            program,
            body,
            is_written,
        }
    }

    fn sort(&self, operand: &Operand) -> Result<Sort, &'static str> {
        let exists = match *operand {
            // A variable that only dead code reads may have no value at all.
            Operand::Register(id) => {
                self.body.registers.get(id.index()).is_some_and(|register| {
                    self.is_written[id.index()] || register.variable.is_some()
                })
            }
            Operand::Slot(id) => id.index() < self.body.slots.len(),
            Operand::Global(id) => id.index() < self.program.globals.len(),
            Operand::Function(id) => id.index() < self.program.functions.len(),
            Operand::Constant(_) | Operand::Null => true,
        };
        require(exists, "names what does not exist, or is never written")?;
        Ok(self.body.sort(operand))
    }

    fn action(&self, action: &Action) -> Checked {
        use Sort::Pointer;
        let mut operands = Vec::new();
        action.for_each_operand(|operand| operands.push(self.sort(operand)));
        let sorts = operands.into_iter().collect::<Result<Vec<_>, _>>()?;
        let dest = action.dest().map(|id| self.sort(&Operand::Register(id)));
        let dest = dest.transpose()?;
        let target = self.program.target();
        let word = Sort::Int(target.pointer_width());
        let takes = |wanted: &[Sort]| require(sorts == wanted, "has an operand of the wrong sort");
        let gives = |sort| require(dest == Some(sort), "has a result of the wrong sort");
        match *action {
            Action::Assign { .. } => gives(sorts[0]),
            Action::Compute { op, .. } => {
                require(
                    sorts.len() == op.arity(),
                    "has the wrong number of operands",
                )?;
                require(fits(op, &sorts), "has an operand of the wrong sort")?;
                gives(op.result_sort(|at| sorts[at]))
            }
            Action::Pointer { op, .. } => {
                match op {
                    PointerOp::Offset | PointerOp::IsAligned => takes(&[Pointer, word]),
                    PointerOp::Shadow => require(sorts[0] == Pointer, "shadows what is no pointer"),
                    PointerOp::FromInt => takes(&[word]),
                    PointerOp::Difference
                    | PointerOp::Eq
                    | PointerOp::Lt
                    | PointerOp::SameObject => takes(&[Pointer, Pointer]),
                    _ => takes(&[Pointer]),
                }?;
                gives(op.result_sort(target))
            }
            Action::Load { .. } | Action::Store { .. } | Action::Call(_) => {
                require(sorts[0] == Pointer, "goes through what is no pointer")
            }
            Action::Copy { .. } => takes(&[Pointer, Pointer, word]),
            Action::Fill { .. } => takes(&[Pointer, Sort::Int(8), word]),
            Action::Declare(slot) | Action::Expire(slot) => {
                self.sort(&Operand::Slot(slot)).map(drop)
            }
            Action::Protect { .. } | Action::Free { .. } => takes(&[Pointer]),
            Action::Allocate {
                placement: None, ..
            } => takes(&[word]).and(gives(Pointer)),
            Action::Allocate { .. } => takes(&[word, word]).and(gives(Pointer)),
            Action::Input { .. } => require(dest != Some(Pointer), "reads a pointer"),
            Action::Choose { .. } | Action::Assume(_) | Action::Check { .. } => {
                takes(&[Sort::BOOL])
            }
            Action::GetRounding { .. } | Action::IsKnown { .. } => gives(Sort::Int(8)),
            Action::SetRounding(_) => takes(&[Sort::Int(8)]),
        }
    }

    fn transfer(&self, transfer: &Transfer) -> Checked {
        let sort = transfer.operand().map(|it| self.sort(it)).transpose()?;
        if let Transfer::Branch { .. } = transfer {
            require(sort == Some(Sort::BOOL), "branches on no truth value")?;
        }
        let mut targets = transfer.successors();
        let exist = targets.all(|target| target.index() < self.body.blocks.len());
        require(exist, "leads to a block that does not exist")
    }
}

/// Whether an operation can take operands of these sorts.
fn fits(op: Op, sorts: &[Sort]) -> bool {
    use crate::FloatOp::Scalb;
    !sorts.contains(&Sort::Pointer)
        && match op {
            Op::Select => sorts[0] == Sort::BOOL && sorts[1] == sorts[2],
            Op::Shl | Op::LShr | Op::AShr | Op::Concat => true,
            Op::Float(Scalb) | Op::Raises(Scalb, _) => true,
            _ => sorts.iter().all(|&sort| sort == sorts[0]),
        }
}
