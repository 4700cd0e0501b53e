//! The question for a verifier: is there a point at which the function breaks down?
//!
//! Sampling can miss a NaN, an infinity or a failed check that only a sliver of the domain has.

use super::code::compute;
use super::{Role, Subject};
use fpverify_cfa::axis::Key;
use fpverify_cfa::{
    Action, Body, Check, FloatClass, Instruction, Op, Operand, Program, RegisterId, Sort, Task,
    Value,
};

impl Subject {
    /// The program, with a check that each output is finite. No input may have the value that it
    /// has at one of the `known` points: that keeps a verifier off a pole that it has found.
    pub fn with_finite_outputs(&self, known: &[Vec<Key>]) -> Program {
        let mut program = self.program.clone();
        let body = program.functions[self.entry].body.as_mut();
        let body = body.expect("an entry has a body");
        let mut blocks = std::mem::take(&mut body.blocks);
        for block in blocks.iter_mut() {
            for instruction in std::mem::take(&mut block.instructions) {
                let (span, dest) = (instruction.span, instruction.action.dest());
                let mut added = Vec::new();
                match dest.and_then(|dest| Some((dest, self.roles.get(&dest)?))) {
                    Some((dest, Role::Fetches(_))) => require_finite(body, dest, &mut added),
                    Some((dest, &Role::Reads(input))) => {
                        let axis = self.inputs[input].axis;
                        for point in known.iter().filter(|_| axis.low < axis.high) {
                            exclude(body, dest, axis.value(point[input]), &mut added);
                        }
                    }
                    _ => {}
                }
                let added = added.into_iter().map(|action| Instruction { action, span });
                block.instructions.push(instruction);
                block.instructions.extend(added);
            }
        }
        body.blocks = blocks;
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
fn fails(body: &mut Body, op: Op, operands: &[Operand], out: &mut Vec<Action>) -> Operand {
    let [holds, negated] = [(); 2].map(|()| body.temporary(Sort::BOOL));
    let sides = [Operand::Register(holds), Operand::Constant(false.into())];
    out.extend([
        compute(holds, op, operands),
        compute(negated, Op::Eq, &sides),
    ]);
    Operand::Register(negated)
}

fn require_finite(body: &mut Body, output: RegisterId, out: &mut Vec<Action>) {
    for class in [FloatClass::Nan, FloatClass::Infinite] {
        let holds = fails(body, Op::Is(class), &[Operand::Register(output)], out);
        let check = Check::Assertion;
        out.push(Action::Check { check, holds });
    }
}

fn exclude(body: &mut Body, input: RegisterId, value: Value, out: &mut Vec<Action>) {
    if value.sort().format().is_some() {
        let sides = [Operand::Register(input), Operand::Constant(value)];
        let differs = fails(body, Op::FEq, &sides, out);
        out.push(Action::Assume(differs));
    }
}
