//! Bounds the error of a result over one region of the inputs.
//!
//! A forward pass gives each node its state and its link. Unfolding the links, the error of the
//! result is the sum over all nodes of their noise times the derivative of the result by that node.
//! One reverse sweep gives all these derivatives, as in Satire (Das, Briggs, Gopalakrishnan,
//! Krishnamoorthy and Panchekha, "Scalable yet rigorous floating-point error analysis", 2020). The
//! sum is that of FPTaylor's Taylor forms (Solovyev et al., 2018), but the derivatives are intervals
//! that hold for all sizes of the errors, so there is no remainder.

use crate::affine::Affine;
use crate::interval::Interval;
use crate::narrow::{narrowed, restrict};
use crate::rules::{self, Link};
use crate::tape::{Kind, NodeId, State, Tape};
use crate::taylor;
use crate::tuning::{FORWARD, REVERSE};
use fpverify_cfa::IdVec;
use fpverify_cfa::work::{Budget, charge};
use fpverify_domains::view::Exact;

/// Confines a node to some values. A region of the inputs is a list of these, in the order of nodes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Restriction {
    pub node: NodeId,
    /// In the computed and in the exact run.
    pub values: [Interval; 2],
    /// How often the node has been split.
    pub splits: u16,
}

/// How a forward pass is done.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Method {
    /// The most symbols of an affine form. With none, there are only intervals.
    pub symbols: usize,
    /// Whether the pass is on a single point, to estimate the best bound that splitting can reach.
    /// An error is then not bounded by the difference of the two values: that is sharp at a point,
    /// but of no use on a region of any width, so the search could never get near it.
    pub is_sample: bool,
}

/// How the reverse sweep deals with derivatives that are not known exactly.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Sweep {
    /// It carries them as intervals.
    Intervals,
    /// It carries their midpoints, and adds what that leaves out times the node's error from the
    /// forward pass. In a filter that feeds back, interval derivatives grow without end (the
    /// wrapping effect), while midpoints can cancel.
    Middles,
}

pub(crate) struct Evaluator<'t> {
    pub tape: &'t Tape,
    pub states: IdVec<NodeId, State>,
    pub links: IdVec<NodeId, Link>,
    /// The derivatives of the last sweep.
    pub derivatives: IdVec<NodeId, Interval>,
    /// Whether more symbols would have been used in the last pass.
    pub is_truncated: bool,
    /// Once this is overdue, passes do without affine forms.
    budget: Budget,
}

impl<'t> Evaluator<'t> {
    pub fn new(tape: &'t Tape, budget: &Budget) -> Self {
        Self {
            tape,
            states: tape.priors.clone(),
            links: vec![Link::default(); tape.nodes.len()].into(),
            derivatives: IdVec::default(),
            is_truncated: false,
            budget: *budget,
        }
    }

    /// Works out all states in a region. `None` if it is seen to be empty.
    pub fn forward(&mut self, region: &[Restriction], method: Method) -> Option<()> {
        debug_assert!(region.is_sorted_by_key(|it| it.node));
        self.states.copy_from_slice(&self.tape.priors);
        self.pass(region, method)?;
        // What a restriction has taught of earlier nodes must reach their other users.
        if region.iter().any(|it| self.tape.nodes[it.node].arity > 0) {
            self.pass(region, method)?;
        }
        Some(())
    }

    fn pass(&mut self, region: &[Restriction], method: Method) -> Option<()> {
        let tape = self.tape;
        charge(FORWARD * tape.nodes.len() as u64);
        let mut affine = (method.symbols > 0).then(|| Affine::new(tape, method.symbols));
        let mut region = region.iter().peekable();
        for (position, (id, node)) in tape.nodes.entries().enumerate() {
            let restriction = region.next_if(|it| it.node == id);
            if let Some(restriction) = restriction.filter(|_| node.arity == 0) {
                self.states[id] = narrowed(node, self.states[id], restriction.values)?;
            }
            let operands = node.operands.map(|it| &self.states[it]);
            let (mut state, mut link) = rules::apply(tape, node, &self.states[id], operands);
            if matches!(node.kind, Kind::Distance)
                && state.both().is_finite()
                && let Some(apart) =
                    taylor::distance(tape, &self.states, [node.operands[0], node.operands[1]])
            {
                link.noise = link.noise.meet(apart)?;
                state.error = operands[0].error + link.noise;
            }
            let forms = match &affine {
                Some(affine) => Some(affine.derive(tape, id, operands, &mut state, &mut link)?),
                None => None,
            };
            self.states[id] = settle(
                state.meet(&self.states[id])?,
                &mut link,
                method.is_sample && node.sort.format().is_some(),
            )?;
            self.links[id] = link;
            if let Some(restriction) = restriction.filter(|_| node.arity > 0) {
                restrict(
                    tape,
                    &mut self.states,
                    &self.links,
                    (id, restriction.values),
                )?;
            }
            if let Some((affine, forms)) = affine.as_mut().zip(forms) {
                affine.keep(tape, id, forms, &self.states[id]);
                self.is_truncated = affine.is_truncated;
            }
            if position % 4096 == 4095 && self.budget.is_overdue() {
                affine = None;
            }
        }
        Some(())
    }

    /// The error of a node after a forward pass. The second kind of sweep runs only if the first
    /// does badly, and `derivatives` is left as the last one to run has it.
    pub fn error(&mut self, result: NodeId) -> Interval {
        let forward = self.states[result].error;
        let mut best = self.sweep(result, Sweep::Intervals);
        if best.most() > 1.5 * forward.most() {
            let other = self.sweep(result, Sweep::Middles);
            best = best.meet(other).unwrap_or(best);
        }
        match self.states[result].both().is_finite() {
            true => forward.meet(best).unwrap_or(forward),
            false => Interval::UNKNOWN,
        }
    }

    fn sweep(&mut self, result: NodeId, sweep: Sweep) -> Interval {
        let nodes = &self.tape.nodes;
        charge(REVERSE * nodes.len() as u64);
        if self.derivatives.is_empty() {
            self.derivatives = vec![Interval::ZERO; nodes.len()].into();
        }
        self.derivatives.fill(Interval::ZERO);
        self.derivatives[result] = Interval::ONE;
        let mut total = Interval::ZERO;
        for (id, node) in nodes.entries().rev() {
            let (mut derivative, link, error) =
                (self.derivatives[id], &self.links[id], self.states[id].error);
            if derivative.is_zero() {
                continue;
            }
            if sweep == Sweep::Middles && derivative.is_finite() {
                let middle = Interval::point(derivative.middle());
                total = total + (derivative - middle) * error;
                derivative = middle;
            }
            // A node without error passes none on, but its derivative tells which inputs matter.
            if error.is_zero() && !node.is_shared {
                continue;
            } else if !node.is_shared {
                total = total + derivative * link.noise;
            }
            for (&operand, &slope) in node.operands().iter().zip(&link.slopes) {
                if !slope.is_zero() {
                    self.derivatives[operand] = self.derivatives[operand] + slope * derivative;
                }
            }
        }
        total
    }

    /// The operands that a node depends on in the last region: not the arm that neither run takes.
    pub fn live_operands(&self, id: NodeId) -> &'t [NodeId] {
        let node = &self.tape.nodes[id];
        match (node.exact(), self.states[node.operands[0]].as_point()) {
            (Some(Exact::Choice), Some(truth)) => {
                std::slice::from_ref(&node.operands[2 - truth as usize])
            }
            _ => node.operands(),
        }
    }

    /// The nodes that some roots depend on in the last region, in order.
    pub fn live(&self, roots: impl Iterator<Item = NodeId>) -> Vec<NodeId> {
        let mut is_live: IdVec<NodeId, bool> = vec![false; self.states.len()].into();
        roots.for_each(|root| is_live[root] = true);
        for id in is_live.ids().rev() {
            if is_live[id] {
                self.live_operands(id)
                    .iter()
                    .for_each(|&it| is_live[it] = true);
            }
        }
        is_live.ids().filter(|&id| is_live[id]).collect()
    }
}

/// Makes the computed value, the exact value and the error of a state agree. `None` if they cannot.
///
/// If the two values are much closer than the link says, the link is replaced by their difference,
/// so that the reverse sweep gains too. That happens where the runs take different branches and the
/// jumps of several values cancel.
#[inline]
pub(crate) fn settle(mut state: State, link: &mut Link, is_sample: bool) -> Option<State> {
    let is_kept = state.error.is_zero() || is_sample && state.error.is_finite();
    if !is_kept {
        let apart = state.computed - state.exact;
        let is_better = apart.most() < 0.5 * state.error.most();
        state.error = state.error.meet(apart)?;
        if is_better {
            *link = Link {
                rounding: link.rounding,
                ..Link::source(state.error)
            };
        }
    }
    state.reconciled()
}
