//! Solves for a constant: descends on how far the failing runs are from passing, finds the ends of
//! the interval that works, and takes the number in it that was most likely meant.

use super::edit::Unknown;
use crate::runs::number;
use crate::tuning::MAX_PROBES;
use fpverify_cfa::Sort;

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

/// Judges the values of a constant.
pub(super) trait Judge {
    /// How far a few of the failing runs are from passing; zero if they pass.
    fn cost(&mut self, value: f64) -> f64;
    /// Whether those and a few of the passing runs pass.
    fn allows(&mut self, value: f64) -> bool;
    /// Whether all runs pass. One that does not joins the few.
    fn accepts(&mut self, value: f64) -> bool;
}

/// Finds a number that the judge accepts, trying those that the program has elsewhere first.
pub(super) fn solve(
    unknown: &Unknown,
    elsewhere: &[f64],
    judge: &mut impl Judge,
) -> Option<Solution> {
    const ROUNDS: usize = 6;
    let original = number(unknown.original);
    let is_integer = matches!(unknown.original.sort(), Sort::Int(_));
    let fit = |value: f64| {
        if is_integer {
            value.round().clamp(-2e9, 2e9)
        } else {
            value
        }
    };
    // Zero would switch a term off, which mends nothing.
    let is_new = |value: f64| value != original && (value != 0.0 || is_integer && original == 1.0);
    let mut slips = typos(&unknown.spelling);
    slips.extend([-1.0, 10.0, 0.1, 2.0, 0.5].map(|factor| fit(original * factor)));
    if let Some(value) = slips
        .into_iter()
        .find(|&it| is_new(it) && judge.allows(it) && judge.accepts(it))
    {
        return Some(Solution {
            value,
            likelihood: 1.0,
        });
    }
    let mut inside = original;
    for _ in 0..ROUNDS {
        inside = descend(inside, fit, &mut |value| judge.cost(value))?;
        let near = edge(inside, original, fit, |value| judge.cost(value) == 0.0);
        inside = [near, inside].into_iter().find(|&it| judge.allows(it))?;
        let beyond = inside + (inside - original).signum() * inside.abs().max(original.abs());
        let far = edge(inside, fit(beyond), fit, |value| judge.allows(value));
        let (middle, interval) = (near / 2.0 + far / 2.0, near.min(far)..=near.max(far));
        let mut known: Vec<_> = elsewhere.iter().map(|&it| (0, fit(it))).collect();
        known.sort_by(|a, b| (a.1 - middle).abs().total_cmp(&(b.1 - middle).abs()));
        let shortened =
            |digits: usize| Some((digits, fit(format!("{middle:.digits$e}").parse().ok()?)));
        let mut values = known
            .into_iter()
            .take(1)
            .chain((0..17).filter_map(shortened));
        let (digits, value) =
            values.find(|&(_, it)| is_new(it) && interval.contains(&it) && judge.allows(it))?;
        if judge.accepts(value) {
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

/// The last number that is good on the way from one that is to another.
fn edge(
    mut good: f64,
    mut bad: f64,
    fit: impl Fn(f64) -> f64,
    mut is_good: impl FnMut(f64) -> bool,
) -> f64 {
    const HALVINGS: usize = 36;
    for _ in 0..HALVINGS {
        match fit(good / 2.0 + bad / 2.0) {
            middle if middle == good || middle == bad => break,
            middle if is_good(middle) => good = middle,
            middle => bad = middle,
        }
    }
    good
}
