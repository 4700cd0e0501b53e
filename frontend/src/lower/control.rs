//! The verifier's functions, and the others that steer or end a run.

use super::Yield;
use super::builder::{Builder, truth};
use crate::library::Intrinsic;
use crate::tree::{Expr, ExprId, ExprKind};
use crate::types::Type;
use fpverify_cfa::{Action, Caveat, Check, Operand, Span, Transfer};

impl Builder<'_, '_> {
    /// A call of an intrinsic that takes any type.
    pub fn control(
        &mut self,
        intrinsic: Intrinsic,
        name: &str,
        call: ExprId,
        arguments: &[ExprId],
    ) -> Yield {
        let Expr { ty, span, .. } = *self.expr(call);
        let condition = arguments
            .first()
            .copied()
            .filter(|&id| self.types.is_scalar(self.expr(id).ty));
        let receiver = self
            .receiver
            .take_if(|(id, _)| *id == call)
            .map(|(_, name)| name);
        let holds = match (intrinsic, condition) {
            (Intrinsic::Assume, Some(condition)) => {
                self.assume(condition, span);
                return self.placeholder(ty);
            }
            (Intrinsic::Assert, Some(condition)) => Some(self.condition(condition)),
            _ => {
                for &argument in arguments.iter().rev() {
                    if self.literal(argument).is_none() {
                        self.value(argument);
                    }
                }
                None
            }
        };
        self.steer(
            intrinsic,
            receiver.as_deref().unwrap_or(name),
            (arguments, holds),
            ty,
            span,
        )
    }

    /// Assumes each conjunct by itself, so that no branch is needed.
    fn assume(&mut self, condition: ExprId, span: Span) {
        if let ExprKind::Logical {
            is_and: true,
            left,
            right,
        } = self.expr(self.without_widening(condition)).kind
        {
            self.assume(left, span);
            return self.assume(right, span);
        }
        let holds = self.condition(condition);
        self.emit(Action::Assume(holds), span);
    }

    pub fn steer(
        &mut self,
        intrinsic: Intrinsic,
        name: &str,
        (arguments, holds): (&[ExprId], Option<Operand>),
        ty: Type,
        span: Span,
    ) -> Yield {
        let failing = match (intrinsic, holds) {
            (Intrinsic::Input, _) => return self.input(name, ty, span),
            (Intrinsic::Assert, Some(holds)) => {
                self.check(Check::Assertion, holds, span);
                return self.placeholder(ty);
            }
            (Intrinsic::Assume, Some(holds)) => {
                self.emit(Action::Assume(holds), span);
                return self.placeholder(ty);
            }
            (Intrinsic::Fail(check), _) => Some(check),
            (Intrinsic::Exit, _) => None,
            (Intrinsic::Unsupported(what), _) if name.starts_with("__fpverify_") => {
                return self.unsupported(what, ty, span);
            }
            (Intrinsic::Unsupported(what), _) => {
                return self.refuse(&format!("{what} (`{name}`)"), arguments, ty, span);
            }
            _ => return self.unsupported(&format!("`{name}` with no condition"), ty, span),
        };
        if let Some(check) = failing {
            self.check(check, truth(false), span);
        }
        self.terminate(Transfer::Exit, span);
        self.placeholder(ty)
    }

    /// An assertion that is not in the build. It is checked if evaluating it changes nothing.
    pub fn disabled_assertion(&mut self, condition: Option<ExprId>, span: Span) {
        let tree = self.linker.tree;
        match condition.filter(|&id| self.linker.purity.of_expression(tree, id)) {
            _ if tree.real_library => {}
            Some(condition) => {
                let holds = self.condition(condition);
                self.check(Check::DisabledAssertion, holds, span);
            }
            None => self.note_caveat(Caveat::UncheckedAssertion, span),
        }
    }

    pub fn note_caveat(&mut self, caveat: Caveat, span: Span) {
        self.linker
            .program
            .caveats
            .push((self.frame.function, span, caveat));
    }
}
