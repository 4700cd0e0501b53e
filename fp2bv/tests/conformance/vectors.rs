//! The vectors of Berkeley TestFloat, read from `../shared/corpus/ieee754` if that exists.

use std::collections::BTreeMap;
use std::fs;

use fp2bv::{Exception, Format, RoundingMode};

use crate::circuit::{Case, Fixed, on_both};
use crate::operation::{Answer, Operation};

fn parse_format(name: &str) -> Option<Format> {
    let formats = [
        ("f16", Format::BINARY16),
        ("f32", Format::BINARY32),
        ("f64", Format::BINARY64),
        ("extF80", Format::X87),
        ("f128", Format::BINARY128),
    ];
    formats
        .iter()
        .find(|format| format.0 == name)
        .map(|format| format.1)
}

fn parse_function(name: &str) -> (Format, Operation) {
    let integer = |name: &str| {
        (
            name[name.len() - 2..].parse().unwrap(),
            name.starts_with('i'),
        )
    };
    if let Some((from, to)) = name.split_once("_to_") {
        return match (parse_format(from), parse_format(to)) {
            (Some(from), Some(to)) => (from, Operation::Convert(to)),
            (Some(from), None) => (
                from,
                Operation::ToInt {
                    width: integer(to).0,
                    signed: integer(to).1,
                },
            ),
            (None, to) => (
                to.unwrap(),
                Operation::FromInt {
                    width: integer(from).0,
                    signed: integer(from).1,
                },
            ),
        };
    }
    let (format, name) = name.split_once('_').unwrap();
    let operation = match name {
        "add" => Operation::Add,
        "sub" => Operation::Sub,
        "mul" => Operation::Mul,
        "div" => Operation::Div,
        "mulAdd" => Operation::Fma,
        "sqrt" => Operation::Sqrt,
        "rem" => Operation::Remainder,
        "roundToInt" => Operation::RoundToIntegral,
        "eq" => Operation::Equal,
        "lt" => Operation::Less,
        "le" => Operation::LessEqual,
        _ => panic!("unknown function {name}"),
    };
    (parse_format(format).unwrap(), operation)
}

fn parse_case(fields: &[&str]) -> (Case, Answer) {
    use Exception::*;
    let mode = ["RNE", "RNA", "RTP", "RTN", "RTZ"]
        .iter()
        .position(|&mode| mode == fields[0])
        .unwrap();
    let numbers: Vec<u128> = fields[1..]
        .iter()
        .map(|field| u128::from_str_radix(field, 16).unwrap())
        .collect();
    let [given @ .., result, flags] = &numbers[..] else {
        panic!("too few fields in {fields:?}")
    };
    let operands = std::array::from_fn(|index| given.get(index).copied().unwrap_or(0));
    let exceptions = [Inexact, Underflow, Overflow, DivisionByZero, Invalid]
        .into_iter()
        .enumerate();
    let flags = exceptions
        .filter(|(bit, _)| flags >> bit & 1 == 1)
        .map(|(_, exception)| exception)
        .collect();
    ((RoundingMode::ALL[mode], operands), (*result, flags))
}

#[test]
fn testfloat_vectors_hold_on_numbers_and_gates() {
    let Some(folder) = fpverify_system::testing::corpus("ieee754") else {
        return;
    };
    let files = fs::read_dir(folder).unwrap();
    let mut groups: BTreeMap<(Format, Operation), (Vec<Case>, Vec<Answer>)> = BTreeMap::new();
    for file in files {
        for line in fs::read_to_string(file.unwrap().path()).unwrap().lines() {
            let fields: Vec<&str> = line.split_whitespace().collect();
            groups
                .entry(parse_function(fields[0]))
                .or_default()
                .extend([parse_case(&fields[1..])]);
        }
    }
    let mut checked = 0;
    for ((format, operation), (cases, expected)) in groups {
        let answers = on_both(operation, format, Fixed::default(), &cases);
        for ((case, expected), answer) in cases.iter().zip(expected).zip(answers) {
            let unspecified = matches!(operation, Operation::ToInt { .. })
                && expected.1.contains(Exception::Invalid);
            let agree = if unspecified {
                answer.1 == expected.1
            } else {
                operation.agree(format, answer, expected)
            };
            assert!(
                agree,
                "{format} {operation:?} {case:x?}: {answer:x?}, not {expected:x?}"
            );
            checked += 1;
        }
    }
    assert_eq!(checked, 97_002);
}
