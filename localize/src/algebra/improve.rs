//! Searches the forms of a formula for accurate ones, and joins two with a branch.

use super::rules::Rules;
use super::samples::Samples;
use super::series::polynomials;
use super::simplify::simplified;
use super::term::Term;
use crate::tuning::{
    BEAM_DEPTH, BEAM_SAMPLES, BEAM_WIDTH, BRANCH_COST, MAX_EXPANSIONS, MAX_GROWTH, NODE_COST,
    REWRITING_WORK,
};
use fpverify_cfa::work::{Budget, charge};
use std::collections::BTreeSet;

pub(super) enum Form {
    Plain(Term),
    /// The first arm is for where the test holds.
    Branched(Test, [Term; 2]),
}

/// Whether a term, or its size, is below a threshold.
pub(super) struct Test {
    pub term: Term,
    pub is_of_size: bool,
    pub threshold: f64,
}

/// The best form without a branch and the best with one, if they are better than the term itself.
/// The better comes first.
pub(super) fn improved(term: &Term, samples: &Samples, budget: &Budget) -> Vec<Form> {
    let before = cost(term, samples);
    if before <= NODE_COST * term.size() as f64 {
        return Vec::new();
    }
    let mut forms = equal_forms(term, &samples.thinned(BEAM_SAMPLES), budget);
    forms.push(term.clone());
    let scored = forms.iter().map(|it| (cost(it, samples), it));
    let plain = scored.min_by(|a, b| a.0.total_cmp(&b.0));
    let plain = plain.map(|(cost, it)| (cost, Form::Plain(it.clone())));
    let bar = plain.as_ref().map_or(before, |it| it.0);
    let branched = best_branch(term, &forms, samples, budget).filter(|it| it.0 < bar);
    // A form that is merely shorter is no repair.
    let is_better =
        |it: &(f64, Form)| it.0 + BRANCH_COST + NODE_COST * (term.size() as f64) < before;
    branched
        .into_iter()
        .chain(plain)
        .filter(is_better)
        .map(|it| it.1)
        .collect()
}

fn cost(term: &Term, samples: &Samples) -> f64 {
    samples.losses(term).iter().sum::<f64>() + NODE_COST * term.size() as f64
}

/// A beam search. It gives the best forms, and for each sample the best that is right there.
fn equal_forms(term: &Term, samples: &Samples, budget: &Budget) -> Vec<Term> {
    let (rules, mut seen) = (Rules::new(), BTreeSet::from([term.clone()]));
    let (mut beam, mut all) = (vec![term.clone()], Vec::new());
    for _ in 0..BEAM_DEPTH {
        let mut level = Vec::new();
        for parent in beam.iter().take_while(|_| !budget.is_spent()) {
            for step in rules.steps(parent).iter().chain([parent]) {
                charge(REWRITING_WORK * step.size() as u64);
                let form = simplified(step);
                // A formula that is constant on paper is there to measure rounding.
                let is_apt = !form.is_constant() && form.size() <= term.size() + MAX_GROWTH;
                if is_apt && !budget.is_spent() && seen.insert(form.clone()) {
                    let losses = samples.losses(&form);
                    let cost = losses.iter().sum::<f64>() + NODE_COST * form.size() as f64;
                    level.push((cost, form, losses));
                }
            }
        }
        level.sort_by(|a, b| a.0.total_cmp(&b.0));
        beam = level
            .iter()
            .take(BEAM_WIDTH)
            .map(|it| it.1.clone())
            .collect();
        all.append(&mut level);
    }
    all.sort_by(|a, b| a.0.total_cmp(&b.0));
    let count = all.first().map_or(0, |it| it.2.len());
    let specialists = (0..count).filter_map(|at| all.iter().position(|it| it.2[at] == 0.0));
    let kept: BTreeSet<_> = (0..all.len().min(BEAM_WIDTH)).chain(specialists).collect();
    kept.into_iter()
        .take(2 * BEAM_WIDTH)
        .map(|at| all[at].1.clone())
        .collect()
}

/// A form with its loss at each sample.
type Arm = (Term, Vec<f64>);

fn best_branch(
    term: &Term,
    forms: &[Term],
    samples: &Samples,
    budget: &Budget,
) -> Option<(f64, Form)> {
    let arm = |form: &Term| (form.clone(), samples.losses(form));
    let arms: Vec<_> = forms.iter().map(arm).collect();
    let parts = term.subterms();
    let leaves = parts.iter().filter(|it| matches!(it, Term::Leaf(_)));
    let mut variables: BTreeSet<_> = leaves.copied().collect();
    let calls = parts
        .iter()
        .filter(|it| matches!(it, Term::Apply(super::term::Operator::Call(_), _)));
    variables.extend(
        calls
            .map(|it| &it.operands()[0])
            .filter(|it| !it.is_constant()),
    );
    let mut found = Vec::new();
    for variable in variables.into_iter().take_while(|_| !budget.is_spent()) {
        let is_expandable = |part: &&&Term| {
            let rest = part.replaced(variable, &Term::number(0.0));
            let has_sum = rest.subterms().iter().any(|it| it.summands().len() > 1);
            rest.is_constant() && !part.is_constant() && has_sum
        };
        let mut near_zero = arms.clone();
        for part in parts.iter().filter(is_expandable).take(MAX_EXPANSIONS) {
            let all = polynomials(part, variable).into_iter();
            near_zero.extend(all.map(|it| arm(&term.replaced(part, &it))));
        }
        found.extend(best_split(variable, false, [&arms, &arms], samples));
        found.extend(best_split(variable, true, [&near_zero, &arms], samples));
    }
    found.into_iter().min_by(|a, b| a.0.total_cmp(&b.0))
}

/// The threshold for a term, and the arm on each side, that cost the least. A test of the term itself
/// is only ever of its sign.
fn best_split(
    term: &Term,
    is_of_size: bool,
    sides: [&[Arm]; 2],
    samples: &Samples,
) -> Option<(f64, Form)> {
    let values = samples.values(term).into_iter();
    let keys: Vec<_> = values
        .map(|it| if is_of_size { it.abs() } else { it })
        .collect();
    let mut thresholds: Vec<_> = match is_of_size {
        true => keys
            .iter()
            .filter_map(|it| format!("{it:.1e}").parse().ok())
            .collect(),
        false => vec![0.0],
    };
    thresholds.retain(|it: &f64| it.is_finite());
    thresholds.sort_by(f64::total_cmp);
    thresholds.dedup();
    let mut order: Vec<_> = (0..keys.len()).collect();
    order.sort_by(|&a, &b| keys[a].total_cmp(&keys[b]));
    // For each arm, the loss of the first so many samples in that order.
    let totals = sides.map(|arms| {
        let running = |(form, losses): &Arm| {
            let sums = order.iter().scan(0.0, |sum, &at| {
                *sum += losses[at];
                Some(*sum)
            });
            (
                NODE_COST * form.size() as f64,
                [0.0].into_iter().chain(sums).collect::<Vec<_>>(),
            )
        };
        arms.iter().map(running).collect::<Vec<_>>()
    });
    let split = |threshold: f64| {
        let below = order.partition_point(|&at| keys[at] < threshold);
        // Nothing is known between two samples, so each arm must also do for the first one beyond.
        let margin = usize::from(is_of_size);
        let (end, start) = (
            (below + margin).min(keys.len()),
            below.saturating_sub(margin),
        );
        let best = |side: usize, from: usize, to: usize| {
            let costs = totals[side]
                .iter()
                .map(|(size, sums)| size + sums[to] - sums[from]);
            costs.zip(sides[side]).min_by(|a, b| a.0.total_cmp(&b.0))
        };
        let (low, high) = (best(0, 0, end)?, best(1, start, keys.len())?);
        Some((low.0 + high.0 + BRANCH_COST, threshold, [low.1, high.1]))
    };
    let mut splits: Vec<_> = thresholds.into_iter().filter_map(split).collect();
    let least = splits.iter().map(|it| it.0).fold(f64::INFINITY, f64::min);
    splits.retain(|it| it.0 <= least + 1e-9);
    let &(cost, threshold, arms) = splits.get(splits.len() / 2)?;
    let test = Test {
        term: term.clone(),
        is_of_size,
        threshold,
    };
    Some((cost, Form::Branched(test, arms.map(|it| it.0.clone()))))
}
