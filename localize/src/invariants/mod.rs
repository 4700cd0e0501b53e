//! Error invariants, and the abstract trace that they leave.
//!
//! With the inputs fixed, the state at any point is already an error invariant. Each variable is
//! dropped or widened to a range for as long as evaluating the rest of the path over ranges still
//! shows that it fails. So the steps before imply the invariant, which contains their state, and
//! the invariant with the steps after contradicts the assertion.
//!
//! The notion is that of Ermis, Schäf and Wies, "Error Invariants" (2012). They take interpolants from
//! a solver; here ranges do that work.

mod abridging;
mod wording;

pub(crate) use abridging::abridged;

use crate::case::{Case, Role};
use crate::path::Path;
use crate::runs::number;
use crate::scopes::Scopes;
use crate::trace::{ScalarId, StepId, StepKind};
use crate::tuning::{INVARIANT_STEP_WORK, MAX_INVARIANT_POINTS, MAX_LIVE};
use fpverify_cfa::range::{Range, forward};
use fpverify_cfa::syntax::StatementId;
use fpverify_cfa::work::{Budget, charge};
use fpverify_cfa::{Sort, Value, convert};
use std::collections::{BTreeMap, BTreeSet};

/// Some statements, and an invariant that holds after them.
pub(crate) struct Stretch {
    pub statements: Vec<StatementId>,
    pub steps: usize,
    pub invariant: String,
    pub irrelevant_steps: usize,
    /// The time of the last step before it.
    pub moment: u64,
}

/// The allowed values of each live step that has any bounds. The others are arbitrary.
type Invariant = BTreeMap<StepId, Bounds>;

/// Both ends, as places in the order of the sort. None stands for NaN.
type Bounds = Option<(i128, i128)>;

pub(crate) fn abstract_trace(case: &Case, path: &Path, budget: &Budget) -> Vec<Stretch> {
    let prover = Prover {
        case,
        path,
        scopes: Scopes::new(case.source.program),
    };
    let occurrence = |position: usize| case.trace.steps[path.steps[position]].occurrence;
    let decision = (0..path.steps.len()).rev().take_while(|&at| {
        let step = path.steps[at];
        path.is_in_decision(step) || step > case.decision
    });
    let end = decision.last().unwrap_or(0);
    let is_trusted = |at: usize| {
        let statement = case.trace.steps[path.steps[at]].statement;
        statement.is_none_or(|it| case.roles[it] == Role::Trusted)
    };
    let borders = (1..=end).filter(|&at| {
        occurrence(at) != occurrence(at - 1)
            && (at == end || !is_trusted(at) || !is_trusted(at - 1))
    });
    let points: Vec<_> = borders
        .map(|at| (at, prover.live(at)))
        .filter(|it| it.1.len() <= MAX_LIVE)
        .collect();
    let (mut stretches, mut covered, mut next) = (Vec::new(), None, 0);
    while let Some((point, live)) = points.get(next).filter(|_| !budget.is_spent()) {
        let Some(invariant) = prover.weaken(*point, live) else {
            break;
        };
        let holds = |(later, live): &(usize, Vec<StepId>)| {
            let moved = prover.move_to(&invariant, live);
            moved.is_some_and(|moved| prover.fails(*later, &moved))
        };
        let last = next + points[next..].iter().rposition(holds).unwrap_or(0);
        let (start, until) = (path.steps[*point], path.steps[points[last].0]);
        let (mut statements, steps) = prover.statements(covered, start);
        let before = &case.trace.steps[path.steps[*point - 1]];
        statements.sort_by_key(|&id| Some(id) == before.statement);
        stretches.push(Stretch {
            statements,
            steps,
            invariant: prover.describe(&invariant, before),
            moment: before.time,
            irrelevant_steps: prover.statements(Some(start), until).1,
        });
        covered = Some(until);
        // Where not every point fits, half are spread out and half are the last ones.
        let (left, allowed) = (
            points.len() - last - 1,
            MAX_INVARIANT_POINTS.saturating_sub(stretches.len()),
        );
        let spread = allowed.saturating_sub(MAX_INVARIANT_POINTS / 2).max(1);
        next = last + 1 + left.saturating_sub(allowed.max(1)) / spread;
    }
    stretches
}

struct Prover<'a> {
    case: &'a Case<'a>,
    path: &'a Path<'a>,
    scopes: Scopes<'a>,
}

impl Prover<'_> {
    /// The statements of the slice from one step up to another, and how often they run.
    fn statements(&self, from: Option<StepId>, until: StepId) -> (Vec<StatementId>, usize) {
        let ids = self
            .case
            .slice
            .ids()
            .skip_while(|&id| Some(id) < from)
            .take_while(|&id| id < until);
        let steps = ids.map(|id| &self.case.trace.steps[id]);
        let mut runs: Vec<_> = steps
            .filter_map(|it| Some((it.statement?, it.occurrence)))
            .collect();
        runs.dedup();
        let mut seen = BTreeSet::new();
        let statements = runs.iter().map(|run| run.0).filter(|&id| seen.insert(id));
        (statements.collect(), runs.len())
    }

    /// The numbers that are computed before a point and read after it. Addresses are as they were.
    fn live(&self, point: usize) -> Vec<StepId> {
        let (trace, first) = (self.path.trace, self.path.steps[point]);
        let read = self.path.steps[point..]
            .iter()
            .flat_map(|&id| trace.sources(id));
        let live: BTreeSet<_> = read
            .filter(|&id| id < first && !trace.steps[id].is_address)
            .collect();
        live.into_iter().collect()
    }

    /// Whether the rest of the path fails from every state that an invariant allows.
    fn fails(&self, point: usize, invariant: &Invariant) -> bool {
        let (trace, steps) = (self.path.trace, &self.path.steps[point..]);
        // For a branch, the range says whether it goes as it did.
        let mut ranges: Vec<Range> = Vec::with_capacity(steps.len());
        let mut operands = Vec::new();
        for &id in steps {
            charge(INVARIANT_STEP_WORK);
            let (step, read) = (&trace.steps[id], trace.operands(id));
            operands.clear();
            operands.extend(read.iter().map(|operand| match operand.from {
                Some(from) if trace.steps[from].value != operand.value => {
                    Range::constant(operand.value)
                }
                Some(from) if let Ok(at) = steps.binary_search(&from) => ranges[at],
                Some(from) if let Some(&bounds) = invariant.get(&from) => self.range(from, bounds),
                Some(from) if !trace.steps[from].is_address => Range::full(operand.value.sort()),
                _ => Range::constant(operand.value),
            }));
            let same_from = |first: usize| {
                let mut pairs = operands.iter().zip(read).skip(first);
                pairs.all(|(range, operand)| range.as_constant() == Some(operand.value))
            };
            let guard = self.path.guard(id).and_then(|at| at.checked_sub(point));
            let runs = guard.is_none_or(|at| ranges[at].as_truth() == Some(true));
            let range = match step.kind {
                StepKind::Branch | StepKind::Failure => Range::truth(runs && same_from(0)),
                StepKind::Copy if runs && same_from(1) => operands[0],
                StepKind::Compute { op, mode, .. } if runs && !same_from(0) => {
                    forward(op, mode, &operands)
                }
                _ if runs && same_from(0) => Range::constant(step.value),
                _ => Range::full(step.value.sort()),
            };
            if self.path.decides(id) && range.as_truth() != Some(true) {
                return false;
            }
            ranges.push(range);
        }
        true
    }

    fn is_unsigned(&self, id: StepId) -> bool {
        let trace = self.path.trace;
        trace.is_unsigned(&trace.steps[id]) && trace.steps[id].value.sort().width() < 128
    }

    fn place(&self, id: StepId, value: Value) -> Option<i128> {
        match value.sort() {
            Sort::Float(_) => (!value.is_nan()).then(|| value.ordinal()),
            _ if self.is_unsigned(id) => Some(value.bits() as i128),
            _ => Some(value.signed()),
        }
    }

    fn value(&self, id: StepId, place: i128) -> Value {
        match self.path.trace.steps[id].value.sort() {
            Sort::Float(format) => Value::from_ordinal(format, place),
            sort => Value::new(sort, place as u128),
        }
    }

    /// The first and the last place of a step's sort.
    fn ends(&self, id: StepId) -> (i128, i128) {
        match self.path.trace.steps[id].value.sort() {
            Sort::Float(format) => (
                !Value::infinity(format).ordinal(),
                Value::infinity(format).ordinal(),
            ),
            sort if self.is_unsigned(id) => (0, sort.mask() as i128),
            sort => (!(sort.mask() >> 1) as i128, (sort.mask() >> 1) as i128),
        }
    }

    fn range(&self, id: StepId, bounds: Bounds) -> Range {
        match (bounds, self.path.trace.steps[id].value.sort()) {
            (None, Sort::Float(format)) => Range::nans(format),
            (None, sort) => Range::full(sort),
            (Some((low, high)), Sort::Int(width)) if self.is_unsigned(id) => {
                Range::unsigned(width, low as u128, high as u128)
            }
            (Some((low, high)), _) => Range::between(self.value(id, low), self.value(id, high)),
        }
    }

    /// The state at a point, made as weak as it can be. None if ranges cannot show that it fails.
    fn weaken(&self, point: usize, live: &[StepId]) -> Option<Invariant> {
        let own = |id: StepId| self.place(id, self.path.trace.steps[id].value);
        let mut invariant: Invariant = live
            .iter()
            .map(|&id| (id, own(id).map(|at| (at, at))))
            .collect();
        if !self.fails(point, &invariant) {
            return None;
        }
        for id in live {
            let bounds = invariant.remove(id)?;
            if !self.fails(point, &invariant) {
                invariant.insert(*id, bounds);
            }
        }
        for &id in live.iter().rev() {
            let Some(&Some((start, _))) = invariant.get(&id) else {
                continue;
            };
            let mut allows = |bounds| {
                invariant.insert(id, Some(bounds));
                self.fails(point, &invariant)
            };
            let (least, greatest) = self.ends(id);
            let low = self.stretch(id, start, least, |low| allows((low, start)));
            let high = self.stretch(id, start, greatest, |high| allows((low, high)));
            invariant.insert(id, Some((low, high)));
        }
        Some(invariant)
    }

    /// A place as far from `start` toward `end` as is allowed, or a shorter number not far from it.
    fn stretch(
        &self,
        id: StepId,
        start: i128,
        end: i128,
        mut allows: impl FnMut(i128) -> bool,
    ) -> i128 {
        const REFINEMENTS: u32 = 20;
        let toward = |distance: u128| match end < start {
            true => start.saturating_sub_unsigned(distance).max(end),
            false => start.saturating_add_unsigned(distance).min(end),
        };
        if allows(end) {
            return end;
        }
        let mut good = start;
        let mut tries = |distance| {
            allows(toward(distance)) && {
                good = toward(distance);
                true
            }
        };
        let powers: Vec<u32> = (0..=start.abs_diff(end).max(1).ilog2()).collect();
        let Some(power) = powers
            .partition_point(|&power| tries(1 << power))
            .checked_sub(1)
        else {
            return start;
        };
        let mut distance = 1u128 << power;
        for bit in (power.saturating_sub(REFINEMENTS as usize)..power).rev() {
            if tries(distance | 1 << bit) {
                distance |= 1 << bit;
            }
        }
        let Sort::Float(format) = self.value(id, good).sort() else {
            return good;
        };
        // Each short number is tried as a bound that is included, and as one that is not.
        let (bound, inward) = (
            number(self.value(id, good)),
            if end < start { 1 } else { -1 },
        );
        let place = |number: f64| convert(number.into(), format, Default::default()).ordinal();
        let short = (0..17).flat_map(|digits| {
            let nearest: f64 = format!("{bound:.digits$e}").parse().unwrap_or(bound);
            let unit = 10f64.powi((bound.abs().log10().floor().max(-300.0) - digits as f64) as i32);
            let further_in = format!("{:.digits$e}", nearest + inward as f64 * unit)
                .parse()
                .unwrap_or(bound);
            [place(nearest), place(nearest) + inward, place(further_in)]
        });
        let zeros = if end < start { [-1, 1] } else { [0, -2] };
        let within = start.min(end)..=start.max(end);
        let is_near = |at: &i128| at.abs_diff(good) <= distance.min(1 << (format.precision() - 1));
        let mut places = zeros
            .into_iter()
            .chain(short)
            .filter(|at| is_near(at) && within.contains(at));
        places.find(|&at| allows(at)).unwrap_or(good)
    }

    /// The same condition on the variables as they are at a later point, if it is true there.
    fn move_to(&self, invariant: &Invariant, live: &[StepId]) -> Option<Invariant> {
        let steps = &self.path.trace.steps;
        let name = |id: StepId| -> Result<ScalarId, StepId> { steps[id].scalar.ok_or(id) };
        let moved = |(&id, &bounds): (&StepId, &Bounds)| {
            let later = live.iter().copied().rfind(|&it| name(it) == name(id))?;
            let range = self.range(id, bounds);
            let value = steps[later].value;
            (range.sort() == value.sort() && range.contains(value)).then_some((later, bounds))
        };
        invariant.iter().map(moved).collect()
    }
}
