//! Every operand of tiny formats, in every mode.

use fp2bv::gates::Gates;
use fp2bv::{BitVectors, Float, Format, Mode, RoundingMode, soft};

use crate::circuit::{Case, Fixed, on_both};
use crate::exact::Reference;
use crate::operation::{Operation, format};

fn all_cases(operation: Operation, format: Format, fixed: Fixed) -> Vec<Case> {
    let modes = RoundingMode::ALL
        .into_iter()
        .filter(|&mode| fixed.mode.is_none_or(|only| only == mode));
    let mut cases: Vec<Case> = modes.map(|mode| (mode, [0; 3])).collect();
    for (index, width) in operation.operand_widths(format).into_iter().enumerate() {
        let values = fixed.operands[index].map_or(0..1 << width, |value| value..value + 1);
        let with_each_value = |(mode, mut operands): Case| {
            values.clone().map(move |value| {
                operands[index] = value;
                (mode, operands)
            })
        };
        cases = cases.into_iter().flat_map(with_each_value).collect();
    }
    cases
}

fn check_against_fractions(format: Format, operations: impl IntoIterator<Item = Operation>) {
    let reference = Reference::new(format);
    for operation in operations {
        let cases = all_cases(operation, format, Fixed::default());
        for (&(mode, operands), answer) in
            cases
                .iter()
                .zip(on_both(operation, format, Fixed::default(), &cases))
        {
            let expected = reference.answer(operation, mode, operands);
            assert!(
                operation.agree(format, answer, expected),
                "{format} {operation:?} {mode:?} {operands:x?}: {answer:x?}, not {expected:x?}"
            );
        }
    }
}

fn all_but_fma() -> impl Iterator<Item = Operation> {
    Operation::all()
        .into_iter()
        .filter(|&operation| operation != Operation::Fma)
}

#[test]
fn tiny_formats_agree_with_fractions() {
    check_against_fractions(format(2, 2), Operation::all());
    check_against_fractions(format(2, 3), all_but_fma());
    check_against_fractions(format(3, 3), all_but_fma());
}

#[test]
#[ignore = "long"]
fn long_small_formats_agree_with_fractions() {
    for (exponent_bits, precision) in [(2, 3), (3, 2), (3, 3)] {
        check_against_fractions(format(exponent_bits, precision), [Operation::Fma]);
    }
    for (exponent_bits, precision) in [(2, 5), (3, 5), (4, 4), (5, 2)] {
        check_against_fractions(format(exponent_bits, precision), all_but_fma());
    }
}

/// Constants take other paths through the gates than inputs do.
#[test]
fn constant_operands_and_modes_change_no_result() {
    let format = format(3, 4);
    let mut random = fastrand::Rng::with_seed(1);
    for operation in Operation::all() {
        let widths = operation.operand_widths(format);
        for value in 0..1 << format.width() {
            let mut fixed = Fixed {
                mode: random.choice(RoundingMode::ALL),
                operands: [None; 3],
            };
            let free = random.usize(..widths.len().max(2));
            for (index, width) in widths
                .iter()
                .enumerate()
                .filter(|(index, _)| *index != free)
            {
                let value = if index == 2 { random.u128(..) } else { value };
                fixed.operands[index] = Some(value % (1 << width));
            }
            on_both(
                operation,
                format,
                fixed,
                &all_cases(operation, format, fixed),
            );
        }
    }
}

/// Between operations values stay unpacked, with bounds on their exponents and NaN payloads.
#[test]
fn chains_of_operations_agree_with_packing_after_each() {
    let mut random = fastrand::Rng::with_seed(2);
    for round in 0..600 {
        let format = [format(3, 4), format(4, 3), format(5, 4), Format::BINARY16][round % 4];
        let b = &Gates::default();
        let inputs: Vec<u64> = (0..2 * format.width()).map(|_| random.u64(..)).collect();
        let mut pool: Vec<(Float<Gates>, Vec<soft::Float>)> = Vec::new();
        for lanes in inputs.chunks(format.width() as usize) {
            let number = |lane: u32| {
                soft::Float::from_bits(
                    format,
                    lanes
                        .iter()
                        .rfold(0, |bits, lanes| bits << 1 | u128::from(lanes >> lane & 1)),
                )
            };
            pool.push((
                Float::from_bits(b, format, b.input(format.width())),
                (0..64).map(number).collect(),
            ));
        }
        let constant = soft::Float::from_bits(format, random.u128(..));
        pool.push((
            Float::from_bits(b, format, b.constant(format.width(), constant.bits())),
            vec![constant; 64],
        ));
        for _ in 0..8 {
            let [x, y, z] = [(); 3].map(|()| &pool[random.usize(..pool.len())]);
            let step = chain_step(b, &mut random, [x.0, y.0, z.0]);
            let numbers = (0..64)
                .map(|lane| step.1(x.1[lane], y.1[lane], z.1[lane]))
                .collect();
            pool.push((step.0, numbers));
        }
        let encodings: Vec<_> = pool
            .iter()
            .map(|value| b.wires(value.0.to_bits(b)))
            .collect();
        let mut inputs = inputs.into_iter();
        let simulation = b.simulate(|_| inputs.next().unwrap());
        for (wires, (_, numbers)) in encodings.iter().zip(&pool) {
            for (lane, number) in numbers.iter().enumerate() {
                let bits = wires.iter().rfold(0, |bits, &wire| {
                    bits << 1 | u128::from(simulation.value(wire) >> lane & 1)
                });
                assert_eq!(bits, number.bits(), "round {round}, lane {lane}");
            }
        }
    }
}

type OnNumbers = Box<dyn Fn(soft::Float, soft::Float, soft::Float) -> soft::Float>;

fn chain_step(
    b: &Gates,
    random: &mut fastrand::Rng,
    [x, y, z]: [Float<Gates>; 3],
) -> (Float<Gates>, OnNumbers) {
    let (rounding, own, other) = (
        random.choice(RoundingMode::ALL).unwrap(),
        x.format(),
        format(3, 3),
    );
    let mode = Mode::constant(b, rounding);
    match random.u8(..14) {
        0 => (
            x.add(b, y, mode).0,
            Box::new(move |x, y, _| x.add(y, rounding).0),
        ),
        1 => (
            x.sub(b, y, mode).0,
            Box::new(move |x, y, _| x.sub(y, rounding).0),
        ),
        2 => (
            x.mul(b, y, mode).0,
            Box::new(move |x, y, _| x.mul(y, rounding).0),
        ),
        3 => (
            x.div(b, y, mode).0,
            Box::new(move |x, y, _| x.div(y, rounding).0),
        ),
        4 => (
            x.fma(b, y, z, mode).0,
            Box::new(move |x, y, z| x.fma(y, z, rounding).0),
        ),
        5 => (
            x.sqrt(b, mode).0,
            Box::new(move |x, _, _| x.sqrt(rounding).0),
        ),
        6 => (x.remainder(b, y).0, Box::new(|x, y, _| x.remainder(y).0)),
        7 => (x.fmod(b, y).0, Box::new(|x, y, _| x.fmod(y).0)),
        8 => (
            x.round_to_integral(b, mode).0,
            Box::new(move |x, _, _| x.round_to_integral(rounding).0),
        ),
        9 => (x.min(b, y).0.neg(b), Box::new(|x, y, _| x.min(y).0.neg())),
        10 => (x.next_after(b, y).0, Box::new(|x, y, _| x.next_after(y).0)),
        11 => (x.abs(b).copysign(b, y), Box::new(|x, y, _| x.copysign(y))),
        12 => (
            x.convert(b, other, mode).0.convert(b, own, mode).0,
            Box::new(move |x, _, _| x.convert(other, rounding).0.convert(own, rounding).0),
        ),
        _ => (
            Float::select(b, b.or(x.less(b, y), x.equal(b, z)), z, y),
            Box::new(|x, y, z| {
                if x.compare(y).is_some_and(|order| order.is_lt())
                    || x.compare(z).is_some_and(|order| order.is_eq())
                {
                    z
                } else {
                    y
                }
            }),
        ),
    }
}
