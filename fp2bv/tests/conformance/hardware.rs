//! Seeded cases near the edges, against this machine, its C compiler and its C library.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use fastrand::Rng;
use fp2bv::{Exception, Format, RoundingMode, soft};

use crate::circuit::{Case, Fixed, on_both};
use crate::operation::{Answer, Operation};

const FORMATS: [Format; 5] = [
    Format::BINARY16,
    Format::BINARY32,
    Format::BINARY64,
    Format::X87,
    Format::BINARY128,
];
const MODES: [RoundingMode; 4] = [
    RoundingMode::NearestEven,
    RoundingMode::Upward,
    RoundingMode::Downward,
    RoundingMode::TowardZero,
];

fn operations(format: Format) -> Vec<Operation> {
    use Operation::*;
    let mut all = vec![Add, Sub, Mul, Div];
    all.extend(FORMATS.map(Convert));
    all.extend([
        FromInt {
            width: 64,
            signed: true,
        },
        ToInt {
            width: 64,
            signed: true,
        },
        Equal,
        Less,
        LessEqual,
    ]);
    // The C library has no functions of binary16.
    if format != Format::BINARY16 {
        all.extend([
            Fma,
            Sqrt,
            Remainder,
            Fmod,
            RoundToIntegral,
            Min,
            Max,
            NextAfter,
            Scalb { width: 16 },
        ]);
    }
    all
}

/// Mostly runs of equal bits, which make ties, carries and cancellations likely.
fn edgy_bits(random: &mut Rng, width: u32) -> u128 {
    let mut run = || (1u128 << random.u32(..width)) - 1;
    let runs = run() ^ run();
    let bits = [
        0,
        !0,
        1,
        runs,
        !runs,
        runs ^ 1,
        random.u128(..),
        random.u128(..) & !runs,
    ];
    bits[random.usize(..bits.len())] & u128::MAX >> (128 - width)
}

fn edgy_float(random: &mut Rng, format: Format, near: Option<u128>) -> u128 {
    let (fraction_bits, top) = (
        format.precision() - 1,
        (1i128 << format.exponent_bits()) - 1,
    );
    let field_position = format.width() - 1 - format.exponent_bits();
    let spread = i128::from(format.precision()) + 3;
    let near = near.map_or(top / 2, |bits| (bits >> field_position) as i128 & top);
    let centre = [
        0,
        top,
        top / 2,
        near,
        near,
        top - near,
        top / 2 - near,
        random.i128(0..=top),
    ][random.usize(..8)];
    let offset = [0, random.i128(-2..=2), random.i128(-spread..=spread)][random.usize(..3)];
    let field = (centre + offset).clamp(0, top) as u128;
    let leading = format.has_explicit_leading_bit() && (field != 0) != (random.u8(..50) == 0);
    u128::from(random.bool()) << (format.width() - 1)
        | field << field_position
        | u128::from(leading) << fraction_bits
        | edgy_bits(random, fraction_bits)
}

fn edgy_case(random: &mut Rng, operation: Operation, format: Format) -> Case {
    let x = edgy_float(random, format, None);
    let y = edgy_float(random, format, Some(x));
    let nearest = RoundingMode::NearestEven;
    let mode = random.choice(MODES).unwrap();
    match operation {
        Operation::FromInt { width, .. } => (mode, [edgy_bits(random, width), 0, 0]),
        Operation::Scalb { width } => (mode, [x, edgy_bits(random, width), 0]),
        Operation::ToInt { .. } => (RoundingMode::TowardZero, [x, 0, 0]),
        Operation::Fma => {
            let product = Operation::Mul.on_numbers(format, nearest, [x, y, 0]).0;
            let cancelling = product ^ 1 << (format.width() - 1);
            (
                mode,
                [
                    x,
                    y,
                    if random.u8(..4) == 0 {
                        cancelling
                    } else {
                        edgy_float(random, format, Some(product))
                    },
                ],
            )
        }
        _ => (mode, [x, y, 0]),
    }
}

fn natively(program: &Path, selector: [usize; 2], cases: &[Case]) -> Vec<Answer> {
    use Exception::*;
    let record = |&(mode, [x, y, z]): &Case| {
        [
            (selector[0] | selector[1] << 8 | (mode as usize) << 16) as u128,
            x,
            y,
            z,
        ]
    };
    let input = program.with_extension("input");
    fs::write(
        &input,
        cases
            .iter()
            .flat_map(record)
            .flat_map(u128::to_le_bytes)
            .collect::<Vec<u8>>(),
    )
    .unwrap();
    let output = Command::new(program)
        .stdin(File::open(input).unwrap())
        .output()
        .unwrap()
        .stdout;
    assert_eq!(output.len(), 32 * cases.len());
    let answer = |record: &[u8]| {
        let exceptions = [
            (1, Invalid),
            (4, DivisionByZero),
            (8, Overflow),
            (16, Underflow),
            (32, Inexact),
        ];
        let flags = exceptions
            .into_iter()
            .filter(|(mask, _)| record[16] & mask != 0)
            .map(|(_, exception)| exception);
        (
            u128::from_le_bytes(record[..16].try_into().unwrap()),
            flags.collect(),
        )
    };
    output.chunks(32).map(answer).collect()
}

/// Whether the machine's answer is ours, as far as the operation and not its compilation decides.
fn matches(
    operation: Operation,
    format: Format,
    (_, operands): Case,
    ours: Answer,
    native: Answer,
) -> bool {
    let floats = operands.map(|bits| soft::Float::from_bits(format, bits));
    let floats = &floats[..if let Operation::Scalb { .. } = operation {
        1
    } else {
        operation.operand_widths(format).len()
    }];
    let native = (
        operation.result_format(format).map_or(native.0, |format| {
            soft::Float::from_bits(format, native.0).bits()
        }),
        native.1,
    );
    let is_canonical =
        |x: &soft::Float| x.bits() >> 63 & 1 == u128::from(x.abs().bits() >> 64 != 0);
    match operation {
        Operation::ToInt { .. } if ours.1.contains(Exception::Invalid) => {
            native.1.contains(Exception::Invalid)
        }
        // glibc 2.36 can give a zero remainder the wrong sign.
        Operation::Remainder if soft::Float::from_bits(format, ours.0).is_zero() => {
            soft::Float::from_bits(format, native.0).is_zero() && ours.1 == native.1
        }
        // These routines take x87 encodings apart in software, and assume canonical ones.
        Operation::Fma
        | Operation::NextAfter
        | Operation::Min
        | Operation::Max
        | Operation::Convert(Format::BINARY16 | Format::BINARY128)
            if format == Format::X87 && !floats.iter().all(is_canonical) =>
        {
            true
        }
        // With several sources of a NaN, the order of instructions decides.
        Operation::Fma if floats[2].is_nan() => soft::Float::from_bits(format, ours.0).is_nan(),
        Operation::Add | Operation::Mul | Operation::Remainder
            if floats.iter().all(|x| x.is_nan()) && format <= Format::BINARY64 =>
        {
            operation.agree(format, ours, native)
        }
        _ => ours == native,
    }
}

fn check_against_hardware(name: &str, count: usize) {
    let program = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/conformance/hardware.c");
    let options = [
        "-O0",
        "-ffp-contract=off",
        "-frounding-math",
        "-fno-builtin",
        source,
        "-lm",
        "-o",
    ];
    assert!(
        Command::new("cc")
            .args(options)
            .arg(&program)
            .status()
            .unwrap()
            .success()
    );
    let mut random = Rng::with_seed(3);
    let mut faults = Vec::new();
    for (format_index, format) in FORMATS.into_iter().enumerate() {
        let operations = operations(format).into_iter().enumerate();
        for (index, operation) in
            operations.filter(|&(_, operation)| operation != Operation::Convert(format))
        {
            let cases: Vec<Case> = (0..count)
                .map(|_| edgy_case(&mut random, operation, format))
                .collect();
            let answers = on_both(operation, format, Fixed::default(), &cases)
                .into_iter()
                .zip(natively(&program, [format_index, index], &cases));
            let wrong = cases
                .iter()
                .zip(answers)
                .filter(|&(&case, (ours, native))| !matches(operation, format, case, ours, native));
            faults.extend(wrong.take(3).map(|(case, (ours, native))| {
                format!("{format} {operation:?} {case:x?}: {ours:x?}, not {native:x?}")
            }));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn hardware_agrees() {
    check_against_hardware("hardware", 2_000);
}

#[test]
#[ignore = "long"]
fn long_hardware_agrees_on_millions_of_cases() {
    check_against_hardware("long_hardware", 50_000);
}
