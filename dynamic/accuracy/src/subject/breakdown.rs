//! The question for a verifier: is there a point at which the function breaks down?
//!
//! Sampling can miss a NaN, an infinity or a failed check that only a sliver of the domain has.

use super::{Role, Subject};
use fpverify_cfa::axis::Key;
use fpverify_cfa::pass::{Emitter, rewrite};
use fpverify_cfa::{Action, Check, FloatClass, Op, Operand, Program, RegisterId, Task, Value};

impl Subject {
    /// The program, with a check that each output is finite. No input may have the value that it
    /// has at one of the `known` points: that keeps a verifier off a pole that it has found.
    pub fn with_finite_outputs(&self, known: &[Vec<Key>]) -> Program {
        let mut program = self.program.clone();
        let body = program.functions[self.entry].body.as_mut();
        let body = body.expect("an entry has a body");
        rewrite(body, |out, action| {
            let dest = action.dest();
            out.push(action);
            match dest.and_then(|dest| Some((dest, self.roles.get(&dest)?))) {
                Some((dest, Role::Fetches(_))) => require_finite(out, dest),
                Some((dest, &Role::Reads(input))) => {
                    let axis = self.inputs[input].axis;
                    for point in known.iter().filter(|_| axis.low < axis.high) {
                        exclude(out, dest, axis.value(point[input]));
                    }
                }
                _ => {}
            }
        });
        program
    }

    /// The task of verifying such a program.
    pub fn task_on<'a>(&self, program: &'a Program) -> Task<'a> {
        Task {
            program,
            entry: self.entry,
            properties: self.properties,
            sites: fpverify_cfa::Sites::ALL,
            rounding: self.rounding,
        }
    }

    /// The point of a run that read these values first.
    pub fn point(&self, values: impl IntoIterator<Item = Value>) -> Option<Vec<Key>> {
        let pairs = self.inputs.iter().zip(values);
        let keys = pairs.map(|(input, value)| {
            input
                .axis
                .clamp(fpverify_cfa::axis::key(value, input.axis.low < 0))
        });
        Some(keys.collect()).filter(|point: &Vec<_>| point.len() == self.inputs.len())
    }
}

/// The negation of a test.
fn fails(out: &mut Emitter, op: Op, operands: &[Operand]) -> Operand {
    let holds = out.compute(op, operands);
    out.compute(Op::Eq, &[holds, Operand::Constant(false.into())])
}

fn require_finite(out: &mut Emitter, output: RegisterId) {
    for class in [FloatClass::Nan, FloatClass::Infinite] {
        let holds = fails(out, Op::Is(class), &[Operand::Register(output)]);
        out.check(Check::Assertion, holds);
    }
}

fn exclude(out: &mut Emitter, input: RegisterId, value: Value) {
    if value.sort().format().is_some() {
        let sides = [Operand::Register(input), Operand::Constant(value)];
        let differs = fails(out, Op::FEq, &sides);
        out.push(Action::Assume(differs));
    }
}
