//! Proves a goal false by way of lemmas on the values that it is computed from: each term of a sum
//! is at least zero, or the position within a table's cell is from zero to one.
//!
//! Splitting the whole goal costs the product of the cases of such values; a lemma for each costs their
//! sum. This is SAT sweeping (Kuehlmann, "Dynamic transition relation simplification for bounded
//! property checking", 2004) with ranges in place of equivalences. A few runs suggest a range for
//! each product, quotient and divisor, and for each sum that may be a weighted mean. [`Prune`] proves
//! them, the oldest first. A proof first sees only the
//! operations near its subject, with the values beyond those free within their ranges. That
//! only adds runs, so it can refute, but what it finds is no counterexample.

use crate::assumptions::{assumed_box, conjuncts};
use crate::describe::describe_range;
use crate::prune::Prune;
use crate::tableau::conjunction;
use crate::tuning::lemmas::{
    DIVISOR_MARGIN, EARLY_PATIENCE, EVALUATIONS, LANDMARKS, MAX_FAILURES, MAX_TERMS, MEAN_ULPS,
    NEAR, NEAR_GOAL, PATIENCE, RUNS, TERM,
};
use crate::{Answer, Budget, Engine, Model, Query};
use fastrand::Rng;
use fpverify_cfa::axis::Axis;
use fpverify_cfa::range::Range;
use fpverify_cfa::sample::{self, Style};
use fpverify_cfa::work::{Work, charge, measure};
use fpverify_cfa::{FloatOp, IdVec, Op, Value};
use fpverify_domains::reals::power_of_two;
use fpverify_domains::view::{Exact, View};
use fpverify_domains::{Conflict, Literal, Propagator};
use fpverify_encoder::{Term, Terms};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

pub(crate) struct Lemmas {
    query: Arc<Query>,
    seed: u64,
    state: Option<State>,
}

struct State {
    /// The query's terms, and those of the questions about them.
    terms: Terms,
    /// The conjuncts of the goal that some run meets: its assumptions, and not its failure.
    context: Vec<Literal>,
    /// What follows from the context and the lemmas.
    ranges: Propagator,
    /// The lemmas that are proved.
    proved: Vec<Guess>,
    failures: usize,
    /// What is still to be tried, the next one last.
    pending: Vec<Attempt>,
    current: Option<(Attempt, Prune, Work)>,
}

#[derive(Clone, Copy)]
struct Attempt {
    /// A term and its guessed range, or else the goal.
    guess: Option<Guess>,
    reach: Reach,
}

/// Which operations an attempt sees.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reach {
    All,
    Nearby,
    /// Those nearby, for a range that is only what the runs have shown of a sum. What to claim
    /// depends on the lemmas before it: see [`State::as_mean`].
    Sum,
}

impl Lemmas {
    pub fn new(query: Arc<Query>, seed: u64) -> Self {
        Self {
            query,
            seed,
            state: None,
        }
    }
}

impl Engine for Lemmas {
    fn run(&mut self, budget: &Budget) -> Answer {
        let gave_up = || Answer::GaveUp("no lemma helps".into());
        if self.query.terms.ids().len() > MAX_TERMS {
            return gave_up();
        }
        let state = match &mut self.state {
            Some(state) => state,
            none => match State::new(&self.query, self.seed) {
                Ok(state) => none.insert(state),
                Err(Conflict) => return Answer::Unsatisfiable,
            },
        };
        loop {
            match state.advance(self.query.goal, budget) {
                Err(Conflict) => return Answer::Unsatisfiable,
                Ok(false) => return gave_up(),
                Ok(true) if budget.is_spent() => return Answer::Paused,
                Ok(true) => {}
            }
        }
    }
}

impl State {
    fn new(query: &Query, seed: u64) -> Result<Self, Conflict> {
        let (context, guesses, sums) = guesses(query, seed).ok_or(Conflict)?;
        let mut ranges = Propagator::new(&query.terms, &[query.goal]);
        ranges.assume_all(context.iter().copied())?;
        let terms = &query.terms;
        let quotients = terms
            .ids()
            .filter_map(|it| terms.operands_of(it, Op::Float(FloatOp::Div)));
        let all_divisors: FxHashSet<_> = quotients.map(|[_, divisor, _]| divisor).collect();
        let is_divisor = |guess: &Guess| all_divisors.contains(&guess.0);
        let (divisors, others): (Vec<_>, Vec<_>) = guesses.into_iter().partition(is_divisor);
        let attempt = |guess, reach| Attempt { guess, reach };
        let both = |guess| [Reach::Nearby, Reach::All].map(|reach| attempt(guess, reach));
        // Often all that the goal lacks is that its divisors keep away from zero.
        let early = attempt(None, Reach::All);
        let mut pending: Vec<_> = divisors.into_iter().map(Some).flat_map(both).collect();
        pending.extend((!others.is_empty()).then_some(early));
        pending.extend(others.into_iter().map(Some).flat_map(both));
        pending.extend(sums.into_iter().map(|seen| attempt(Some(seen), Reach::Sum)));
        pending.extend(both(None));
        pending.reverse();
        Ok(Self {
            terms: query.terms.clone(),
            context,
            ranges,
            proved: Vec::new(),
            failures: 0,
            pending,
            current: None,
        })
    }

    /// Does some work, and says whether more is left. A conflict refutes the goal.
    fn advance(&mut self, goal: Term, budget: &Budget) -> Result<bool, Conflict> {
        let Some((attempt, mut engine, mut spent)) = self.current.take() else {
            let is_hopeless = self.failures > self.proved.len() + MAX_FAILURES;
            let mut pending = std::mem::take(&mut self.pending);
            let with_claim = |it: Attempt| match it.guess.filter(|_| it.reach == Reach::Sum) {
                Some(seen) => Some(Attempt {
                    guess: Some(self.as_mean(seen)?),
                    ..it
                }),
                None => Some(it),
            };
            let is_due = |it: &Attempt| match it.guess {
                Some((term, range)) => !is_hopeless && !self.ranges.range(term).is_subset(&range),
                None => !self.proved.is_empty(),
            };
            let next = std::iter::from_fn(|| pending.pop())
                .filter_map(with_claim)
                .find(is_due);
            self.pending = pending;
            self.current =
                next.map(|it| (it, Prune::new(self.question(it, goal).into()), Work::ZERO));
            return Ok(self.current.is_some());
        };
        let is_last = self.pending.is_empty();
        let patience = match (attempt.guess, attempt.reach) {
            (None, Reach::All) => {
                (EARLY_PATIENCE * (1 + self.pending.len() as u64)).min(PATIENCE[1])
            }
            (Some(_), Reach::Nearby | Reach::Sum) => PATIENCE[0],
            _ => PATIENCE[1],
        };
        let (answer, work) = measure(|| engine.run(&budget.slice(patience)));
        spent += work;
        match (answer, attempt.guess) {
            (Answer::Paused, _) if is_last || spent < patience => {
                self.current = Some((attempt, engine, spent));
            }
            (Answer::Unsatisfiable, None) => return Err(Conflict),
            (Answer::Unsatisfiable, Some((term, range))) => {
                self.proved.push((term, range));
                self.ranges.assume(term, &range)?;
                self.ranges.propagate()?;
            }
            (_, Some(_)) if attempt.reach != Reach::Nearby => self.failures += 1,
            _ => {}
        }
        Ok(true)
    }

    /// Guesses that a sum stays among the values that it weighs, but for rounding, as an interpolation
    /// does. `None` if a run has left them.
    fn as_mean(&self, (sum, seen): Guess) -> Option<Guess> {
        let (low, high) = self.weighed(sum, NEAR).finite_bounds()?;
        let format = self.terms.sort(sum).format()?;
        let slack = high.max(-low) * MEAN_ULPS * power_of_two(1 - format.precision() as i32);
        let range = Range::reals(format, low - slack, high + slack);
        seen.is_subset(&range).then_some((sum, range))
    }

    /// The values that a term adds up, once factors from zero to one are left out.
    fn weighed(&self, term: Term, depth: usize) -> Range {
        let is_weight = |it| {
            self.ranges
                .range(it)
                .finite_bounds()
                .is_some_and(|(low, high)| low >= 0.0 && high <= 1.0)
        };
        let is_open = depth > 0 && self.proved.iter().all(|it| it.0 != term);
        match View::of(&self.terms, term)
            .filter(|_| is_open)
            .map(|(view, operands)| (view.exact, operands))
        {
            Some((Exact::Sum(_), [a, b, _])) => {
                self.weighed(a, depth - 1).join(&self.weighed(b, depth - 1))
            }
            Some((Exact::Product, [a, b, _])) if is_weight(a) => self.weighed(b, depth - 1),
            Some((Exact::Product, [a, b, _])) if is_weight(b) => self.weighed(a, depth - 1),
            _ => *self.ranges.range(term),
        }
    }

    /// A query that has no model if the guess, or the goal's denial, is true.
    fn question(&mut self, Attempt { guess, reach }: Attempt, goal: Term) -> Query {
        charge(TERM * self.terms.ids().len() as u64);
        let terms = &mut self.terms;
        let subject = guess.map_or(goal, |(term, _)| term);
        let mut claim = guess.map_or(goal, |(term, range)| {
            let within = describe_range(terms, term, &range);
            terms.not(within)
        });
        let known = if reach != Reach::All {
            let depth = if guess.is_some() { NEAR } else { NEAR_GOAL };
            let is_settled = |term| self.proved.iter().any(|it| it.0 == term);
            let (mut border, uses) = border_of(terms, subject, depth, is_settled);
            if guess.is_some() {
                // A lemma mostly holds for any values of what its own operations share.
                let own = terms.node(subject).operands();
                let is_shared = |term| uses.get(&term) > Some(&1) && !own.contains(&term);
                border = border_of(terms, subject, depth, |it| is_settled(it) || is_shared(it)).0;
            }
            let free = |&term: &Term| (term, terms.variable(terms.sort(term)));
            let variables: Vec<_> = border.iter().map(free).collect();
            claim = terms.substitute(claim, &FxHashMap::from_iter(variables.iter().copied()));
            let range = |&(term, variable): &(Term, Term)| (variable, *self.ranges.range(term));
            variables.iter().map(range).collect()
        } else {
            let mut is_built_on: IdVec<Term, bool> = IdVec::default();
            for term in terms.ids() {
                let inherits = terms
                    .node(term)
                    .operands()
                    .iter()
                    .any(|&it| is_built_on[it]);
                is_built_on.push(term == subject || inherits);
            }
            let others = self.context.iter().filter(|it| !is_built_on[it.term]);
            let context = conjunction(terms, &Vec::from_iter(others.copied()));
            claim = terms.and(context, claim);
            let cone = FxHashSet::from_iter(terms.cone(&[subject]));
            Vec::from_iter(
                self.proved
                    .iter()
                    .filter(|it| cone.contains(&it.0))
                    .copied(),
            )
        };
        for (term, range) in known {
            let within = describe_range(terms, term, &range);
            claim = terms.and(within, claim);
        }
        Query::slice(terms, claim).0
    }
}

/// Where a local proof stops looking: at inputs, at the `settled` terms, at entries of tables, and
/// more than `depth` operations below its subject. Also gives how often each term is used within that.
fn border_of(
    terms: &Terms,
    subject: Term,
    depth: usize,
    is_settled: impl Fn(Term) -> bool,
) -> (Vec<Term>, FxHashMap<Term, usize>) {
    let is_lookup = |term| {
        let is_entry = |&arm: &Term| {
            terms.value(arm).is_some() || terms.operands_of(arm, Op::Select).is_some()
        };
        terms.sort(term).format().is_some()
            && terms
                .operands_of(term, Op::Select)
                .is_some_and(|it| it[1..].iter().all(is_entry))
    };
    let (mut pending, mut uses) = (VecDeque::from([(subject, 0)]), FxHashMap::default());
    let mut border = Vec::new();
    while let Some((term, distance)) = pending.pop_front() {
        let operands = terms.node(term).operands();
        let count = uses.entry(term).or_insert(0);
        *count += 1;
        if terms.value(term).is_some() || *count > 1 {
        } else if operands.is_empty()
            || distance > depth
            || distance > 0 && (is_settled(term) || is_lookup(term))
        {
            border.push(term);
        } else {
            pending.extend(operands.iter().map(|&operand| (operand, distance + 1)));
        }
    }
    (border, uses)
}

type Guess = (Term, Range);

/// The conjuncts of the goal that random runs meet, and guesses from the runs that meet them all: the
/// landmarks that a product or quotient of two unknowns stays between, and how far a divisor stays
/// above zero. Last come the values seen of each sum that has such a product. None if the goal cannot hold.
fn guesses(query: &Query, seed: u64) -> Option<(Vec<Literal>, Vec<Guess>, Vec<Guess>)> {
    let (terms, literals) = (&query.terms, conjuncts(query));
    let is_open = |term: Term| terms.value(term).is_none();
    let mut subjects = BTreeMap::new();
    for term in terms.ids() {
        if let Some((Op::Float(op @ (FloatOp::Mul | FloatOp::Div)), [a, b, _])) =
            terms.operation(term)
        {
            subjects.extend((is_open(a) && is_open(b)).then_some((term, false)));
            subjects.extend(
                (op == FloatOp::Div && !terms.node(b).operands().is_empty()).then_some((b, true)),
            );
        }
    }
    let is_product = |it: &Term| {
        subjects.contains_key(it) && terms.operands_of(*it, Op::Float(FloatOp::Mul)).is_some()
    };
    let has_product = |&term: &Term| {
        terms
            .operands_of(term, Op::Float(FloatOp::Add))
            .is_some_and(|it| it[..2].iter().any(is_product))
    };
    let sums: Vec<_> = terms.ids().filter(has_product).collect();
    let axes: Vec<_> = assumed_box(query, &literals)?
        .iter()
        .map(Axis::new)
        .collect();
    let count = if subjects.is_empty() {
        0
    } else {
        (EVALUATIONS / terms.ids().len()).clamp(RUNS.0, RUNS.1)
    };
    let mut rng = Rng::with_seed(seed);
    let run = |nth: usize| -> (Vec<bool>, Vec<Value>) {
        charge(TERM * terms.ids().len() as u64);
        let style = [Style::ByValue, Style::ByValue, Style::Corner, Style::Round][nth % 4];
        let point: Model = axes
            .iter()
            .map(|axis| axis.value(sample::draw(axis, style, &mut rng)))
            .collect();
        let values = terms.evaluate(|variable| point[variable]);
        (
            literals
                .iter()
                .map(|it| values[it.term].is_true() == it.truth)
                .collect(),
            subjects
                .keys()
                .chain(&sums)
                .map(|&term| values[term])
                .collect(),
        )
    };
    let mut runs: Vec<_> = (0..count).map(run).collect();
    let mut context = Vec::new();
    for (at, &literal) in literals.iter().enumerate() {
        if runs.iter().any(|run| run.0[at]) {
            runs.retain(|run| run.0[at]);
            context.push(literal);
        }
    }
    let seen = |at: usize| {
        runs.iter()
            .map(|run| Range::constant(run.1[at]))
            .reduce(|a, b| a.join(&b))
    };
    let guess = |(at, (&term, &is_divisor)): (usize, (&Term, &bool))| {
        let (least, most) = seen(at)?.finite_bounds()?;
        let mut low = LANDMARKS.into_iter().rfind(|&it| it <= least);
        let mut high = LANDMARKS.into_iter().find(|&it| it >= most);
        if is_divisor {
            (low, high) = (Some(least / DIVISOR_MARGIN).filter(|&it| it > 0.0), None);
        }
        low.or(high)?;
        let (low, high) = (
            low.unwrap_or(f64::NEG_INFINITY),
            high.unwrap_or(f64::INFINITY),
        );
        Some((term, Range::reals(terms.sort(term).format()?, low, high)))
    };
    Some((
        context,
        subjects.iter().enumerate().filter_map(guess).collect(),
        sums.iter()
            .zip(subjects.len()..)
            .filter_map(|(&sum, at)| Some((sum, seen(at)?)))
            .collect(),
    ))
}
