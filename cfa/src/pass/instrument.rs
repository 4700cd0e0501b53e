//! Surrounds bare operations with the checks and choices that give them their meaning in C.

use super::compiler::{self, Additions, Environment};
use super::emit::{Emitter, constant, rewrite, truth};
use super::float::Arithmetic;
use super::library::Maths;
use super::missing_result;
use crate::{
    Action, BuildChoice, Check, ClauseKind, FileId, FloatOp, Format, GlobalId, Indeterminate, Op,
    Operand, PointerOp, Program, Properties, RegisterId, RoundingMode, Sort, Target, Value, eval,
};

/// The library functions whose integer overflow is the caller's undefined behaviour.
const ABSOLUTE_VALUES: [&str; 4] = ["abs", "labs", "llabs", "imaxabs"];

/// What to check, and on which target.
#[derive(Clone, Copy, Debug, Default)]
pub struct Instrumentation {
    /// The checks that the verdict is about.
    pub properties: Properties,
    /// Whether runs will also be followed past a covered check that fails.
    pub past_failures: bool,
    /// Whether a run may start in a rounding mode other than the default.
    pub directed_rounding: bool,
    /// Whether to cover all that the compiler may make of the program, or only what is written.
    pub covers_compiler: bool,
    /// The error allowed to a transcendental function, if the library is not this machine's.
    pub libm_ulps: Option<u32>,
    /// The 32-bit global that collects the raised exceptions as the target's `FE_*` bits.
    pub exceptions: Option<GlobalId>,
}

/// Instruments every function. Returns how many covered checks constants alone have settled.
pub fn instrument(program: &mut Program, mut settings: Instrumentation) -> usize {
    // What the rest of a library does with the environment must not slow one function down.
    let in_use = super::in_use(program);
    let is_used = |address| in_use.contains(&address);
    let functions: Vec<_> = program
        .functions
        .ids()
        .filter(|&id| is_used(Operand::Function(id)))
        .collect();
    let changes_mode = functions
        .iter()
        .flat_map(|&id| program.functions[id].actions())
        .any(|action| matches!(action, Action::SetRounding(_)));
    settings.directed_rounding |= changes_mode;
    settings
        .exceptions
        .take_if(|flags| !is_used(Operand::Global(*flags)));
    if settings.properties.covers(Check::MissingReturn) {
        missing_result::check(program);
    }
    let is_error = |action: &Action| {
        matches!(
            action,
            Action::Check {
                check: Check::ErrorCall,
                ..
            }
        )
    };
    let abort_discards = program.actions().any(is_error);
    let environment = Environment {
        is_directed: settings.directed_rounding,
        changes_mode,
        flags: settings.exceptions,
    };
    let additions = match settings.covers_compiler {
        true => compiler::cover(program, functions.clone(), environment),
        false => Default::default(),
    };
    let arithmetic = Arithmetic {
        target: program.target(),
        properties: settings.properties,
        directed: settings.directed_rounding,
        flags: settings.exceptions,
        maths: Maths::new(
            program,
            &functions,
            settings.libm_ulps,
            settings.directed_rounding,
        ),
    };
    let is_suggestion =
        |&id: &FileId| program.sources[id].path.as_os_str() == ClauseKind::Invariant.option();
    let suggestions: Vec<_> = program.sources.ids().filter(is_suggestion).collect();
    let mut settled = 0;
    for id in program.functions.ids() {
        let function = &mut program.functions[id];
        let Some(body) = &mut function.body else {
            continue;
        };
        if settings.directed_rounding {
            compiler::round_software_to_nearest(body, arithmetic.target);
        }
        let mut pass = Pass {
            settings,
            arithmetic: &arithmetic,
            additions: additions.get(&id),
            suggestions: &suggestions,
            target: program.types.target,
            is_users: !function.is_model || ABSOLUTE_VALUES.contains(&&*function.name),
            abort_discards,
            settled: 0,
        };
        rewrite(body, |out, action| pass.action(out, action));
        settled += pass.settled;
    }
    settled
}

struct Pass<'a> {
    arithmetic: &'a Arithmetic,
    /// What the compiler's choices have added to the function.
    additions: Option<&'a Additions>,
    /// The texts of the user's suggested invariants.
    suggestions: &'a [FileId],
    target: Target,
    settings: Instrumentation,
    is_users: bool,
    /// Whether the program follows SV-COMP, whose tasks state assumptions with `abort`.
    abort_discards: bool,
    settled: usize,
}

impl Pass<'_> {
    /// Whether a check on an integer operation is wanted. A model's own arithmetic is not the user's.
    fn covers(&self, check: Check) -> bool {
        self.settings.properties.covers(check) && self.is_users
    }

    fn check(&mut self, out: &mut Emitter, check: Check, holds: Operand) {
        self.settled += usize::from(holds == truth(true) && self.covers(check));
        if self.covers(check) || check.loses_track() {
            out.check(check, holds);
        }
    }

    fn action(&mut self, out: &mut Emitter, action: Action) {
        match action {
            Action::Check {
                check: Check::Subscript,
                ..
            } if !self.is_users => {}
            Action::Check {
                check: Check::Suggestion,
                ..
            } => out.push(action),
            // A suggestion is no part of the program, so what arises in it only decides its value.
            Action::Check { check, .. }
                if !check.ends_run() && self.suggestions.contains(&out.span.file) => {}
            Action::Compute { .. } if self.suggestions.contains(&out.span.file) => out.push(action),
            Action::Check { check, .. }
                if !check.ends_run() && !self.settings.properties.covers(check) => {}
            Action::Check {
                check: Check::Abort,
                holds,
            } if self.abort_discards => out.push(Action::Assume(holds)),
            // The run ends after these anyway.
            Action::Check {
                check: check @ (Check::Abort | Check::Trap),
                ..
            } if !self.settings.properties.covers(check) => {}
            Action::Pointer {
                op: PointerOp::Lt | PointerOp::Difference,
                ref operands,
                ..
            } if self.covers(Check::UnrelatedPointers) => {
                let holds = out.pointer(PointerOp::SameObject, operands, self.target);
                out.check(Check::UnrelatedPointers, holds);
                out.push(action);
            }
            Action::Compute {
                dest,
                op,
                mut operands,
                signed,
            } if let Some(happens) = self
                .additions
                .map_or(Some(truth(true)), |all| all.happens(dest)) =>
            {
                self.arithmetic.prepare(out, op, &mut operands);
                let undefined = self.guard(out, op, &operands, signed);
                match op {
                    Op::Float(op) => {
                        let product = self.additions.and_then(|all| all.fused_product(dest));
                        self.arithmetic
                            .compute(out, dest, op, &operands, happens, product)
                    }
                    _ => out.push(Action::Compute {
                        dest,
                        op,
                        operands,
                        signed,
                    }),
                }
                if let Some((check, defined, reason)) = undefined {
                    self.replace_unless(out, dest, check, defined, reason);
                }
            }
            _ => out.push(action),
        }
    }

    /// Writes the checks that come before an operation. If its result can be arbitrary, returns
    /// the check for that, the condition under which it is not, and the reason.
    fn guard(
        &mut self,
        out: &mut Emitter,
        op: Op,
        operands: &[Operand],
        signed: bool,
    ) -> Option<(Check, Operand, Indeterminate)> {
        let sort = out.sort(operands[0]);
        match op {
            Op::Add | Op::Sub | Op::Mul if signed && self.covers(Check::SignedOverflow) => {
                let overflows = match op {
                    Op::Add => Op::AddOverflows,
                    Op::Sub => Op::SubOverflows,
                    _ => Op::MulOverflows,
                };
                let wraps = out.compute(overflows, operands);
                let holds = out.not(wraps);
                self.check(out, Check::SignedOverflow, holds);
            }
            Op::UDiv | Op::URem | Op::SDiv | Op::SRem => {
                let is_zero = out.compute(Op::Eq, &[operands[1], constant(sort, 0)]);
                let holds = out.not(is_zero);
                self.check(out, Check::IntegerDivisionByZero, holds);
                if matches!(op, Op::SDiv | Op::SRem) {
                    let mut traps = out.compute(Op::Eq, &[operands[1], constant(sort, u128::MAX)]);
                    if traps != truth(false) {
                        let least = constant(sort, 1 << (sort.width() - 1));
                        let is_least = out.compute(Op::Eq, &[operands[0], least]);
                        traps = out.and(traps, is_least);
                    }
                    let holds = out.not(traps);
                    if self.abort_discards
                        && !self.settings.properties.covers(Check::DivisionOverflow)
                    {
                        // A trap ends a run as `abort` does. Other processors go on.
                        let wraps = out.decide(traps, BuildChoice::WrappedQuotient);
                        let goes_on = out.or(holds, wraps);
                        out.push(Action::Assume(goes_on));
                    } else {
                        self.check(out, Check::DivisionOverflow, holds);
                    }
                }
            }
            Op::Shl | Op::LShr | Op::AShr => {
                let in_range = self.guard_shift(out, operands, op == Op::Shl && signed);
                return Some((Check::Shift, in_range, Indeterminate::BadShift));
            }
            Op::Float(FloatOp::ToInt { signed, width }) => {
                let (below, above) = cast_limits(sort.format()?, signed, width);
                let is_above = out.compute(Op::FLt, &[Operand::Constant(below), operands[0]]);
                let is_below = out.compute(Op::FLt, &[operands[0], Operand::Constant(above)]);
                let fits = out.and(is_above, is_below);
                self.check(out, Check::Cast, fits);
                return Some((Check::Cast, fits, Indeterminate::BadCast));
            }
            _ => {}
        }
        None
    }

    /// Checks a shift, and returns whether its amount is in range.
    fn guard_shift(
        &mut self,
        out: &mut Emitter,
        operands: &[Operand],
        signed_left: bool,
    ) -> Operand {
        let (value, amount) = (operands[0], operands[1]);
        let (sort, amount_sort) = (out.sort(value), out.sort(amount));
        let in_range = match u128::from(sort.width()) {
            width if width > amount_sort.mask() => truth(true),
            width => out.compute(Op::ULt, &[amount, constant(amount_sort, width)]),
        };
        let mut holds = in_range;
        if signed_left && self.covers(Check::Shift) {
            let is_negative = out.compute(Op::SLt, &[value, constant(sort, 0)]);
            holds = out.and_not(in_range, is_negative);
        }
        self.check(out, Check::Shift, holds);
        if signed_left && self.covers(Check::SignedOverflow) {
            let shifted = out.compute(Op::Shl, operands);
            let back = out.compute(Op::AShr, &[shifted, amount]);
            let holds = out.compute(Op::Eq, &[back, value]);
            self.check(out, Check::SignedOverflow, holds);
        }
        in_range
    }

    fn replace_unless(
        &self,
        out: &mut Emitter,
        dest: RegisterId,
        check: Check,
        defined: Operand,
        reason: Indeterminate,
    ) {
        if defined != truth(true) && (self.settings.past_failures || !self.covers(check)) {
            let when = out.not(defined);
            out.push(Action::Choose { dest, when, reason });
        }
    }
}

/// The two floats between which, strictly, truncation gives an integer of this type.
fn cast_limits(format: Format, signed: bool, width: u8) -> (Value, Value) {
    use RoundingMode::{Downward, Upward};
    let one = Value::from_whole(1, format, Upward);
    let exponent = Value::int(32, i128::from(width) - i128::from(signed));
    let above = eval(Op::Float(FloatOp::Scalb), Upward, &[one, exponent]);
    let least = match signed {
        true => above.negated(),
        false => Value::new(Sort::Float(format), 0),
    };
    (
        eval(Op::Float(FloatOp::Sub), Downward, &[least, one]),
        above,
    )
}
