//! Numbers that are short in decimal.

use std::sync::LazyLock;

pub(super) fn scientific(digits: i64, exponent: i32) -> f64 {
    format!("{digits}e{exponent}")
        .parse()
        .expect("it is a number")
}

/// The exponent of the first digit of a finite number.
pub(super) fn exponent(number: f64) -> i32 {
    let text = format!("{number:e}");
    text.rsplit('e')
        .next()
        .and_then(|it| it.parse().ok())
        .unwrap_or(0)
}

/// The numbers of so many digits on each side of a finite one, the nearer first.
pub(super) fn neighbours(number: f64, digits: usize) -> [f64; 2] {
    let text = format!("{number:.*e}", digits - 1).replace('.', "");
    let (whole, exponent) = text.split_once('e').expect("there is an exponent");
    let whole: i64 = whole.parse().expect("it has few digits");
    let exponent = exponent.parse::<i32>().expect("it is small") + 1 - digits as i32;
    let nearer = scientific(whole, exponent);
    [
        nearer,
        scientific(whole + if nearer < number { 1 } else { -1 }, exponent),
    ]
}

/// Round numbers, in order: of two digits at everyday sizes, and of one at any other.
pub(super) static LADDER: LazyLock<Vec<f64>> = LazyLock::new(|| {
    let decade = |exponent| match exponent {
        -2..=5 => (10..100)
            .map(|digits| scientific(digits, exponent - 1))
            .collect::<Vec<_>>(),
        _ => (1..10).map(|digit| scientific(digit, exponent)).collect(),
    };
    let positive: Vec<_> = (-323..308).flat_map(decade).collect();
    positive
        .iter()
        .rev()
        .map(|it| -it)
        .chain([0.0])
        .chain(positive.iter().copied())
        .collect()
});
