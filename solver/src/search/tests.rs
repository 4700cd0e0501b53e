//! Goals with few models, each of a kind that one part of the search is there for.

use super::*;
use fpverify_cfa::work::Work;
use fpverify_cfa::{FloatClass, FloatOp, LibmFunction, Op, Sort, Value};
use fpverify_encoder::{Term, Terms};

const ADD: Op = Op::Float(FloatOp::Add);
const SUB: Op = Op::Float(FloatOp::Sub);
const MUL: Op = Op::Float(FloatOp::Mul);

/// A conjunction in the making.
#[derive(Default)]
struct Goal {
    terms: Terms,
    conjuncts: Vec<Term>,
}

impl Goal {
    fn with(&mut self, op: Op, term: Term, constant: impl Into<Value>) -> Term {
        let constant = self.terms.constant(constant);
        self.terms.apply(op, &[term, constant])
    }

    fn require(&mut self, op: Op, term: Term, constant: impl Into<Value>) {
        let conjunct = self.with(op, term, constant);
        self.conjuncts.push(conjunct);
    }

    fn require_within(&mut self, term: Term, low: f32, high: f32) {
        self.require(Op::FLe, term, high);
        let negated = self.terms.apply(Op::FNeg, &[term]);
        self.require(Op::FLe, negated, -low);
    }

    fn input(&mut self, low: f32, high: f32) -> Term {
        let input = self.terms.variable(Sort::F32);
        self.require_within(input, low, high);
        input
    }

    fn weighted_sum(&mut self, parts: impl IntoIterator<Item = (Term, f32)>, bias: f32) -> Term {
        let bias = self.terms.constant(bias);
        parts.into_iter().fold(bias, |sum, (term, weight)| {
            let product = self.with(MUL, term, weight);
            self.terms.apply(ADD, &[sum, product])
        })
    }

    fn relu(&mut self, term: Term) -> Term {
        let (negative, zero) = (self.with(Op::FLt, term, 0f32), self.terms.constant(0f32));
        self.terms.apply(Op::Select, &[negative, zero, term])
    }

    fn query(&self) -> Arc<Query> {
        let mut terms = self.terms.clone();
        let goal = self.conjuncts.iter().fold(terms.truth(true), |all, &one| {
            terms.apply(Op::And, &[all, one])
        });
        Arc::new(Query { terms, goal })
    }

    /// A checked model, found within so many generations.
    fn solve_with(&self, seed: u64, generations: usize) -> Vec<Value> {
        let query = self.query();
        let mut search = Search::new(query.clone(), seed);
        let mut answers = (0..generations).map(|_| search.run(&Budget::new(Work::ZERO)));
        match answers.find(|answer| *answer != Answer::Paused) {
            Some(Answer::Satisfiable(model)) => {
                assert!(query.terms.evaluate(|id| model[id])[query.goal].is_true());
                model.into_iter().collect()
            }
            other => panic!("seed {seed}: {other:?}"),
        }
    }

    fn solve(&self, generations: usize) {
        for seed in 0..10 {
            self.solve_with(seed, generations);
        }
    }
}

#[test]
fn a_common_bug_shows_in_the_first_batch_as_a_round_number() {
    let mut goal = Goal::default();
    let x = goal.input(-100.0, 100.0);
    let square = goal.terms.apply(MUL, &[x, x]);
    goal.require_within(square, 200.0, 800.0);
    assert_eq!(goal.solve_with(0, 1)[0].to_f32().abs(), 20.0);
}

#[test]
fn special_values_are_tried() {
    for class in [
        FloatClass::Nan,
        FloatClass::Infinite,
        FloatClass::Zero,
        FloatClass::Subnormal,
    ] {
        let mut goal = Goal::default();
        let [x, y] = [(); 2].map(|()| goal.terms.variable(Sort::F64));
        let product = goal.terms.apply(MUL, &[x, y]);
        goal.conjuncts
            .push(goal.terms.apply(Op::Is(class), &[product]));
        goal.solve(20);
    }
}

#[test]
fn descent_reaches_one_double() {
    let mut goal = Goal::default();
    let x = goal.terms.variable(Sort::F64);
    let exponential = goal
        .terms
        .apply(Op::Float(FloatOp::Libm(LibmFunction::Exp)), &[x]);
    let sum = goal.terms.apply(ADD, &[exponential, x]);
    goal.require(Op::FEq, sum, 7.123_456_789f64.exp() + 7.123_456_789);
    goal.solve(500);
}

#[test]
fn descent_reaches_one_integer_behind_a_branch() {
    let mut goal = Goal::default();
    let n = goal.terms.variable(Sort::Int(32));
    let wide = goal.terms.apply(Op::SignExtend(64), &[n]);
    let square = goal.terms.apply(Op::Mul, &[wide, wide]);
    let hit = goal.with(Op::Eq, square, Value::int(64, 1_234_577 * 1_234_577));
    let (five, other) = (goal.terms.constant(5f32), goal.input(0.0, 1.0));
    let result = goal.terms.apply(Op::Select, &[hit, five, other]);
    goal.require(Op::FEq, result, 5f32);
    goal.solve(500);
}

#[test]
fn a_chain_of_relational_assumptions_is_met_at_once() {
    let mut goal = Goal::default();
    let mut last = goal.input(1.0, 2.0);
    for link in 0..20 {
        let (next, shifted) = (
            goal.terms.variable(Sort::F32),
            goal.with(ADD, last, 0.37f32),
        );
        if link % 2 == 0 {
            goal.conjuncts
                .push(goal.terms.apply(Op::FEq, &[next, shifted]));
        } else {
            let difference = goal.terms.apply(SUB, &[shifted, next]);
            let distance = goal.terms.apply(Op::FAbs, &[difference]);
            goal.require(Op::FLt, distance, 1e-4f32);
        }
        last = next;
    }
    goal.require_within(last, 9.0, 9.2);
    goal.solve(4);
}

#[test]
fn a_network_of_many_inputs_is_steered_to_a_rare_output() {
    let (mut goal, mut rng) = (Goal::default(), Rng::with_seed(1));
    let mut layer: Vec<_> = (0..80).map(|_| goal.input(-1.0, 1.0)).collect();
    for width in [12, 3] {
        let neuron = |_| {
            let sum = goal.weighted_sum(layer.iter().map(|&input| (input, rng.f32() - 0.5)), 0.1);
            if width > 3 { goal.relu(sum) } else { sum }
        };
        layer = (0..width).map(neuron).collect();
    }
    let corner: Model = (0..80)
        .map(|_| Value::from(if rng.bool() { 0.9f32 } else { -0.9 }))
        .collect();
    let values = goal.terms.evaluate(|id| corner[id]);
    for output in layer {
        let wanted = values[output].to_f32();
        goal.require_within(output, wanted - 1e-3, wanted + 1e-3);
    }
    goal.solve(3000);
}

#[test]
fn clauses_in_floats_are_satisfied_among_the_corners() {
    let (mut goal, mut rng) = (Goal::default(), Rng::with_seed(2));
    let inputs: Vec<_> = (0..50)
        .map(|_| (goal.input(0.0, 1.0), rng.bool()))
        .collect();
    let mut violations = Vec::new();
    while violations.len() < 210 {
        let literals = [(); 3].map(|()| (inputs[rng.usize(..inputs.len())], rng.bool()));
        if literals.iter().any(|&((_, planted), sign)| planted == sign) {
            let negatives = literals.iter().filter(|literal| !literal.1).count() as f32;
            let parts = literals.map(|((input, _), sign)| (input, if sign { -1.0 } else { 1.0 }));
            let sum = goal.weighted_sum(parts, 1.0 - negatives);
            violations.push((goal.relu(sum), 1.0));
        }
    }
    for (input, _) in inputs {
        let above = goal.weighted_sum([(input, 2.0)], -1.0);
        violations.extend([(input, 1.0), (goal.relu(above), -1.0)]);
    }
    let total = goal.weighted_sum(violations, 0.0);
    goal.require(Op::FLe, total, 0f32);
    goal.solve(5000);
}

#[test]
fn assumptions_between_checks_narrow_the_search() {
    let mut goal = Goal::default();
    let (mut sum, mut path, mut failures) = (
        goal.terms.constant(0f32),
        goal.terms.truth(true),
        Vec::new(),
    );
    for _ in 0..100 {
        let input = goal.input(0.25, 0.26);
        path = goal
            .conjuncts
            .drain(..)
            .fold(path, |all, one| goal.terms.and(all, one));
        sum = goal.terms.apply(ADD, &[sum, input]);
        let holds = goal.with(Op::FLt, sum, 25.99f32);
        let fails = goal.terms.not(holds);
        failures.push(goal.terms.and(path, fails));
        path = goal.terms.and(path, holds);
    }
    goal.conjuncts.push(goal.terms.any(failures));
    goal.solve(300);
}

#[test]
fn the_seed_decides_the_model() {
    let mut goal = Goal::default();
    let [x, y] = [(); 2].map(|()| goal.input(1.0, 9.0));
    let [xx, yy] = [x, y].map(|side| goal.terms.apply(MUL, &[side, side]));
    let sum = goal.terms.apply(ADD, &[xx, yy]);
    goal.require(Op::FEq, sum, 47.123f32);
    assert_eq!(goal.solve_with(1, 2000), goal.solve_with(1, 2000));
    assert_ne!(goal.solve_with(1, 2000), goal.solve_with(2, 2000));
}

#[test]
fn contradictory_assumptions_are_no_proof() {
    let mut goal = Goal::default();
    goal.input(2.0, 1.0);
    let answer = Search::new(goal.query(), 0).run(&Budget::new(Work::ZERO));
    assert_eq!(answer, Answer::GaveUp(NOTHING_TO_FIND.into()));
}

/// On graphs of every operation and sort, the search neither panics nor gives a false model.
#[test]
fn models_of_random_goals_are_true() {
    let mut found = 0;
    for seed in 0..1000 {
        let (terms, goal) = crate::simd::tests::random_goal(seed);
        let query = Arc::new(Query { terms, goal });
        let mut search = Search::new(query.clone(), seed);
        let mut answers = (0..20).map(|_| search.run(&Budget::new(Work::ZERO)));
        if let Some(Answer::Satisfiable(model)) = answers.find(|answer| *answer != Answer::Paused) {
            assert!(
                query.terms.evaluate(|id| model[id])[goal].is_true(),
                "seed {seed}"
            );
            found += 1;
        }
    }
    assert!(found > 300, "{found}");
}
