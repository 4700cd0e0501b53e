//! Solves for a constant: descends on how far the runs are from passing, then takes the number
//! that is nearest to the old spelling, or the shortest.

use super::edit::Unknown;
use crate::runs::number;
use fpverify_cfa::Sort;

/// The most probes of one descent.
const MAX_PROBES: usize = 120;

/// A constant that works, and how much it looks like what was meant, up to 1.
pub(super) struct Solution {
    pub value: f64,
    pub likelihood: f64,
}

/// The numbers whose spelling is one slip of the fingers away.
fn typos(spelling: &str) -> Vec<f64> {
    let text = spelling.trim_end_matches(['f', 'F']).as_bytes();
    let mut spellings = Vec::new();
    for at in (0..text.len()).filter(|&at| text[at].is_ascii_digit()) {
        let with =
            |middle: &[u8], skipped: usize| [&text[..at], middle, &text[at + skipped..]].concat();
        if let Some(&next) = text.get(at + 1) {
            spellings.push(with(&[next, text[at]], 2));
        }
        spellings.extend([with(&[], 1), with(&[text[at]], 0)]);
    }
    let parse = |text: Vec<u8>| String::from_utf8(text).ok()?.parse().ok();
    spellings.into_iter().filter_map(parse).collect()
}

/// Finds a number at which `cost` is zero and which `accepts`. It gives up early if no step of any
/// size lowers the cost. `accepts` may make the cost stricter, and then the descent goes on.
pub(super) fn solve(
    unknown: &Unknown,
    mut cost: impl FnMut(f64) -> f64,
    mut accepts: impl FnMut(f64) -> bool,
) -> Option<Solution> {
    const ROUNDS: usize = 4;
    let original = number(unknown.original);
    let is_integer = matches!(unknown.original.sort(), Sort::Int(_));
    let fit = |value: f64| {
        if is_integer {
            value.round().clamp(-2e9, 2e9)
        } else {
            value
        }
    };
    // Zero would switch a term off, and that mends nothing.
    let mut cost = |value: f64| {
        if value == 0.0 && original.abs() != 1.0 {
            f64::INFINITY
        } else {
            cost(value)
        }
    };
    let mut slips = typos(&unknown.spelling);
    slips.extend([-1.0, 10.0, 0.1, 2.0, 0.5].map(|factor| fit(original * factor)));
    if let Some(value) = slips
        .into_iter()
        .find(|&it| it != original && cost(it) == 0.0 && accepts(it))
    {
        return Some(Solution {
            value,
            likelihood: 1.0,
        });
    }
    let mut best = original;
    for _ in 0..ROUNDS {
        best = descend(best, fit, &mut cost)?;
        let [low, high] = [-1.0, 1.0].map(|direction| edge(best, direction, fit, &mut cost));
        let middle = low / 2.0 + high / 2.0;
        let shortened = (0..17).filter_map(|digits| {
            Some((digits, format!("{middle:.digits$e}").parse::<f64>().ok()?))
        });
        let (digits, value) = shortened
            .map(|(digits, it)| (digits, fit(it)))
            .find(|&(_, it)| cost(it) == 0.0)
            .unwrap_or((17, best));
        if accepts(value) {
            let own = unknown.spelling.trim_matches(['0', '.', 'f']).len().max(1);
            let likelihood = if digits <= own { 0.85 } else { 0.6 };
            return Some(Solution { value, likelihood });
        }
    }
    None
}

/// A pattern search for a cost of zero, whose first step is the best of many sizes.
fn descend(start: f64, fit: impl Fn(f64) -> f64, cost: &mut impl FnMut(f64) -> f64) -> Option<f64> {
    let scale = if start == 0.0 { 1.0 } else { start.abs() };
    let (mut best, mut least, mut step) = (start, cost(start), 0.0);
    for size in [8.0, 2.0, 0.6, 0.25, 0.06, 1e-2, 1e-3, 1e-5, 1e-8] {
        for tried in [size * scale, -size * scale] {
            let value = fit(start + tried);
            if least > 0.0
                && value != start
                && let here = cost(value)
                && here < least
            {
                (best, least, step) = (value, here, tried);
            }
        }
    }
    for _ in 0..MAX_PROBES / 2 {
        if least == 0.0 || fit(best + step) == best {
            break;
        }
        let mut probes = [step, -step]
            .into_iter()
            .map(|it| (it, cost(fit(best + it))));
        match probes.find(|probe| probe.1 < least) {
            Some((taken, here)) => (best, least, step) = (fit(best + taken), here, taken * 1.5),
            None => step /= 3.0,
        }
    }
    (least == 0.0).then_some(best)
}

/// About where the numbers of no cost end, going from one in a direction.
fn edge(
    inside: f64,
    direction: f64,
    fit: impl Fn(f64) -> f64,
    cost: &mut impl FnMut(f64) -> f64,
) -> f64 {
    let reach =
        |power: i32| fit(inside + direction * inside.abs() * 2f64.powf(f64::from(power) / 4.0));
    let powers: Vec<_> = (-200..=0).collect();
    let count = powers.partition_point(|&power| cost(reach(power)) == 0.0);
    count
        .checked_sub(1)
        .map_or(inside, |last| reach(powers[last]))
}
