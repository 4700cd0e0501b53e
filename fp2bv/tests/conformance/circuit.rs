//! Evaluates an operation through its gates.

use fp2bv::gates::{Gates, Wire};
use fp2bv::{BitVectors, Exception, Format, Mode, RoundingMode};

use crate::operation::{Answer, Operands, Operation, selected_mode};

pub type Case = (RoundingMode, Operands);

/// What is constant while a circuit is built. Cases must agree with it.
#[derive(Clone, Copy, Default)]
pub struct Fixed {
    pub mode: Option<RoundingMode>,
    pub operands: [Option<u128>; 3],
}

pub fn on_gates(operation: Operation, format: Format, fixed: Fixed, cases: &[Case]) -> Vec<Answer> {
    let b = &Gates::default();
    let widths = operation.operand_widths(format);
    let selector = b.input(3);
    let mode = fixed
        .mode
        .map_or(selected_mode(b, selector), |mode| Mode::constant(b, mode));
    let operand = |(&width, fixed): (&u32, Option<u128>)| {
        let input = b.input(width);
        fixed.map_or(input, |value| b.constant(width, value))
    };
    let operands: Vec<_> = widths.iter().zip(fixed.operands).map(operand).collect();
    let (result, raised) = operation.build(b, format, mode, &operands);
    let result = b.wires(result);

    let mut answers = Vec::new();
    for batch in cases.chunks(64) {
        let lanes = |bit: &dyn Fn(&Case) -> u128| {
            batch
                .iter()
                .rfold(0, |lanes, case| lanes << 1 | (bit(case) & 1) as u64)
        };
        let mut inputs: Vec<u64> = (0..3)
            .map(|bit| lanes(&|case| case.0 as u128 >> bit))
            .collect();
        for (index, &width) in widths.iter().enumerate() {
            inputs.extend((0..width).map(|bit| lanes(&|case| case.1[index] >> bit)));
        }
        let mut inputs = inputs.into_iter();
        let simulation = b.simulate(|_| inputs.next().unwrap());
        answers.extend((0..batch.len()).map(|lane| {
            let holds = |wire: Wire| simulation.value(wire) >> lane & 1 == 1;
            let bits = result
                .iter()
                .rfold(0, |bits, &wire| bits << 1 | u128::from(holds(wire)));
            (
                bits,
                Exception::ALL
                    .into_iter()
                    .filter(|&exception| holds(raised[exception as usize]))
                    .collect(),
            )
        }));
    }
    answers
}

/// Answers on numbers, after checking that the gates give the very same bits and flags.
pub fn on_both(operation: Operation, format: Format, fixed: Fixed, cases: &[Case]) -> Vec<Answer> {
    let answers = on_gates(operation, format, fixed, cases);
    for (&(mode, operands), &answer) in cases.iter().zip(&answers) {
        let expected = operation.on_numbers(format, mode, operands);
        assert_eq!(
            answer, expected,
            "gates and numbers differ: {format} {operation:?} {mode:?} {operands:x?}"
        );
    }
    answers
}
