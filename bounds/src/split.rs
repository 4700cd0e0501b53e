//! The ways to split a region.
//!
//! An input is split in two. A decision, such as a comparison or the `floor` of an index, is split in
//! four: each of the two runs is on either side of a threshold. The parts in which they are on
//! different sides are the slivers where rounding has turned the decision.

use crate::arithmetic::to_grid;
use crate::evaluation::{Evaluator, Restriction};
use crate::interval::Interval;
use crate::tape::{Kind, Node, NodeId};
use crate::tuning::{FEW_TRIALS, HALVINGS, MAX_DECISIONS, MAX_TRIALS, WIDE_RATIO};
use fpverify_cfa::{RoundingMode, Sort};

/// The nodes by which to try to split a region.
pub(crate) struct Choices(Vec<NodeId>);

fn splits_of(region: &[Restriction], node: NodeId) -> u16 {
    region
        .binary_search_by_key(&node, |it| it.node)
        .map_or(0, |at| region[at].splits)
}

/// The greatest value of a node's sort that is at most a number, if a `f64` can hold that.
fn at_most(node: &Node, number: f64) -> f64 {
    match node.sort {
        Sort::Float(format) => to_grid(number, format, RoundingMode::Downward).unwrap_or(number),
        _ => number.floor(),
    }
}

/// A value of an input, about this share of the way through its values.
pub(crate) fn member(node: &Node, values: Interval, share: f64) -> Option<f64> {
    let number = values.low * (1.0 - share) + values.high * share;
    values
        .is_finite()
        .then(|| at_most(node, number).clamp(values.low, values.high))
}

/// Two intervals that share out the values of an input. With `by_exponent`, a range that ends at
/// zero is cut at a geometric mean too, which reaches a singularity at zero in few cuts.
fn halves(node: &Node, values: Interval, by_exponent: bool) -> Option<[Interval; 2]> {
    let (near, far) = (values.least(), values.most());
    let at = match node.sort {
        _ if values.low < 0.0 && values.high > 0.0 => 0.0,
        Sort::Float(format) if far > WIDE_RATIO * near && (near > 0.0 || by_exponent) => {
            let least = 2f64
                .powi(format.min_subnormal_exponent().max(-1022))
                .max(near)
                .min(far);
            (least.sqrt() * far.sqrt()).copysign(values.middle())
        }
        _ => values.middle(),
    };
    let at = at_most(node, at).clamp(values.low, values.high.next_down());
    // Between two neighbouring doubles, a wider sort has other values.
    let is_discrete = match node.sort {
        Sort::Float(format) => format.precision() <= 53 && format.min_exponent() >= -1022,
        _ => far < 2f64.powi(53),
    };
    let next = if is_discrete { at.next_up() } else { at };
    (next > values.low).then(|| {
        [
            Interval::new(values.low, at),
            Interval::new(next, values.high),
        ]
    })
}

impl Choices {
    /// Looks at what `roots` depend on in the region that was evaluated last.
    pub fn of(
        evaluator: &Evaluator,
        roots: impl Iterator<Item = NodeId>,
        region: &[Restriction],
    ) -> Self {
        let (live, states) = (evaluator.live(roots), &evaluator.states);
        let is_open = |&id: &NodeId| {
            let both = states[id].both();
            evaluator.tape.nodes[id].is_decision()
                && both.most() < 2f64.powi(52)
                && !(states[id].computed.is_point() && states[id].exact.is_point())
        };
        let is_input = |&id: &NodeId| {
            matches!(evaluator.tape.nodes[id].kind, Kind::Input(_))
                && states[id].computed.is_finite()
                && !states[id].computed.is_point()
        };
        let decisions: Vec<_> = live.iter().copied().filter(is_open).collect();
        let mut inputs: Vec<_> = live.iter().copied().filter(is_input).collect();
        let depth: usize = region.iter().map(|it| usize::from(it.splits)).sum();
        if !decisions.is_empty()
            && (decisions.len() <= MAX_DECISIONS || depth.is_multiple_of(2) || inputs.is_empty())
        {
            return Self(vec![decisions[0]]);
        }
        inputs.sort_by_key(|&id| splits_of(region, id));
        if inputs.len() > MAX_TRIALS {
            let influence = |id: NodeId| {
                evaluator
                    .derivatives
                    .get(fpverify_cfa::Id::index(id))
                    .map_or(0.0, |it| it.most() * states[id].computed.width())
            };
            inputs[1..]
                .select_nth_unstable_by(FEW_TRIALS, |&a, &b| influence(b).total_cmp(&influence(a)));
            inputs.truncate(1 + FEW_TRIALS);
        }
        Self(inputs)
    }

    /// For each choice, the parts into which it splits the region that was evaluated last.
    pub fn splits(
        &self,
        evaluator: &Evaluator,
        region: &[Restriction],
        is_unbounded: bool,
    ) -> Vec<Vec<Vec<Restriction>>> {
        let split = |&id: &NodeId| {
            let (node, state, splits) = (
                &evaluator.tape.nodes[id],
                evaluator.states[id],
                splits_of(region, id),
            );
            let parts: Vec<[Interval; 2]> = if node.arity == 0 {
                let by_exponent = splits % 2 == 1 && (is_unbounded || splits > HALVINGS);
                halves(node, state.computed, by_exponent)?
                    .map(|half| [half, Interval::UNKNOWN])
                    .into()
            } else {
                let wider = if state.computed.width() >= state.exact.width() {
                    state.computed
                } else {
                    state.exact
                };
                let last = wider.middle().floor();
                let sides = [
                    Interval::new(f64::NEG_INFINITY, last),
                    Interval::new(last + 1.0, f64::INFINITY),
                ];
                let pairs = sides
                    .into_iter()
                    .flat_map(|computed| sides.map(|exact| (computed, exact)));
                let is_possible = |[computed, exact]: &[Interval; 2]| {
                    (*computed - *exact).meet(state.error).is_some()
                };
                pairs
                    .filter_map(|(computed, exact)| {
                        Some([state.computed.meet(computed)?, state.exact.meet(exact)?])
                    })
                    .filter(is_possible)
                    .collect()
            };
            let restricted = |values| {
                let (mut region, new) = (
                    region.to_vec(),
                    Restriction {
                        node: id,
                        values,
                        splits: splits.saturating_add(1),
                    },
                );
                match region.binary_search_by_key(&id, |it| it.node) {
                    Ok(at) => region[at] = new,
                    Err(at) => region.insert(at, new),
                }
                region
            };
            Some(parts.into_iter().map(restricted).collect())
        };
        self.0.iter().filter_map(split).collect()
    }
}
