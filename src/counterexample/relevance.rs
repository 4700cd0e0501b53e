//! Finds, by trying other values, the inputs that a failure does not depend on.

use super::trials::{Outcome, Probe, Trials};
use super::tuning::FEW_INPUTS;
use fpverify_solver::Budget;
use std::collections::VecDeque;

/// For each input, whether a reader can do without it. Only those at their simplest values can be
/// left out, so that what is shown still says what the whole run is.
pub(super) fn incidental(trials: &mut Trials, budget: &Budget) -> Vec<bool> {
    let count = trials.run.inputs.len();
    let simplest: Vec<_> = (0..count).filter(|&at| trials.is_simplest(at)).collect();
    // In a group, one change can make up for another.
    let mut pending: VecDeque<_> = simplest
        .chunks(simplest.len().div_ceil(FEW_INPUTS).max(1))
        .collect();
    let (mut incidental, mut needed) = (vec![false; count], 0);
    while let Some(group) = pending
        .pop_front()
        .filter(|_| !budget.is_spent() && needed <= FEW_INPUTS)
    {
        if is_free(trials, group) {
            group.iter().for_each(|&at| incidental[at] = true);
        } else if group.len() > 1 {
            pending.extend(group.chunks(group.len().div_ceil(2)));
        } else {
            needed += 1;
        }
    }
    // Among many zeros, the inputs that are not would be lost.
    if simplest.iter().filter(|&&at| !incidental[at]).count() > FEW_INPUTS && simplest.len() < count
    {
        simplest.iter().for_each(|&at| incidental[at] = true);
    }
    incidental
}

/// Whether some other values of these inputs are seen to fail too, and none to pass.
fn is_free(trials: &mut Trials, group: &[usize]) -> bool {
    const GOLDEN: f64 = 0.618_033_988_749_895;
    let probes: [Probe; 4] = [
        |at, (low, high)| {
            let step = (high - low).min(1.0) * (0.5 + (GOLDEN * (at + 1) as f64).fract() / 2.0);
            0f64.max(low).min(high) + if high > 0.0 { step } else { -step }
        },
        |_, (_, high)| high,
        |_, (low, _)| low,
        |at, (low, high)| [high, low][at % 2].clamp(-1e3, 1e3),
    ];
    let mut has_failed = false;
    for probe in probes {
        let change =
            |&at: &usize| trials.near(at, probe(at, trials.axis(&trials.run.inputs[at]).reals));
        let changes: Vec<_> = group
            .iter()
            .filter_map(change)
            .filter(|&it| !trials.is_same(it))
            .collect();
        match (!changes.is_empty()).then(|| trials.attempt(&changes)) {
            Some(Outcome::Passes) => return false,
            Some(Outcome::Fails(_)) => has_failed = true,
            _ => {}
        }
    }
    has_failed
}
