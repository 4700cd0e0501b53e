//! The whole engine against brute force, with bounds on and just off the true extremes.

mod generator;

use super::*;
use fpverify_cfa::work::Work;
use fpverify_cfa::{FloatOp, Op, Sort};
use fpverify_domains::Propagator;
use fpverify_encoder::{Term, Terms};
use generator::Computation;

fn solve(terms: &Terms, goal: Term) -> Answer {
    let answer = Prune::new(Arc::new(Query {
        terms: terms.clone(),
        goal,
    }))
    .run(&Budget::new(Work::seconds(30.0)));
    if let Answer::Satisfiable(model) = &answer {
        assert!(terms.evaluate(|variable| model[variable])[goal].is_true());
    }
    answer
}

fn check(seed: u64) {
    let mut computation = Computation::new(seed);
    let graph = &mut computation.graph;
    if graph.rng.bool() {
        let [a, b, c, d] = [(); 4].map(|()| graph.operand());
        let tests = [graph.test(a, b), graph.test(c, d)];
        let op = graph.pick(&[Op::And, Op::Or]);
        computation.assume(op, &tests);
    }
    let (runs, assumption) = (computation.runs(), computation.assumption);
    let result = *computation.graph.made.last().unwrap();
    let mut terms = computation.graph.terms;

    let mut ranges = Propagator::new(&terms, &[assumption, result]);
    let (mut affine, order) = (Affine::default(), ranges.graph.order.clone());
    let narrowed = (ranges.assume(assumption, &Range::truth(true)))
        .and_then(|()| ranges.propagate())
        .and_then(|()| affine.tighten(&mut ranges, &order))
        .and_then(|()| ranges.propagate());
    for (term, &value) in runs.iter().flat_map(|values| values.entries()) {
        assert!(
            narrowed.is_ok() && ranges.range(term).contains(value),
            "seed {seed}: {term:?} lacks {value:?}"
        );
    }

    for values in &runs {
        assert_eq!(affine.first_misfit(values), None, "seed {seed}");
    }

    let numbers = || {
        runs.iter()
            .map(|values| values[result])
            .filter(|value| !value.is_nan())
    };
    let Some((least, greatest)) = numbers()
        .min_by_key(|value| value.ordinal())
        .zip(numbers().max_by_key(|value| value.ordinal()))
    else {
        let is_number = terms.apply(Op::FEq, &[result; 2]);
        let goal = terms.and(assumption, is_number);
        return assert_eq!(solve(&terms, goal), Answer::Unsatisfiable, "seed {seed}");
    };
    let [least, greatest] = [least, greatest].map(|bound| terms.constant(bound));
    let [beyond, reaches] = [Op::FLt, Op::FLe].map(|op| {
        [
            terms.apply(op, &[result, least]),
            terms.apply(op, &[greatest, result]),
        ]
    });
    let outside = terms.or(beyond[0], beyond[1]);
    let goal = terms.and(assumption, outside);
    assert_eq!(solve(&terms, goal), Answer::Unsatisfiable, "seed {seed}");
    for failure in [reaches[0], reaches[1]] {
        let goal = terms.and(assumption, failure);
        assert!(
            matches!(solve(&terms, goal), Answer::Satisfiable(_)),
            "seed {seed}"
        );
    }
}

#[test]
fn agrees_with_brute_force() {
    (0..300).for_each(check);
}

#[test]
#[ignore = "long"]
fn long_agrees_with_brute_force() {
    (300..6000).for_each(check);
}

#[test]
fn a_contracting_iteration_is_followed_over_a_wide_range_of_doubles() {
    let mut terms = Terms::default();
    let input = terms.variable(Sort::F64);
    let [half, one, hundred, tolerance] =
        [0.5f64, 1.0, 100.0, 1e-10].map(|real| terms.constant(real));
    let mut float = |op, a, b| terms.apply(Op::Float(op), &[a, b]);
    let mut root = one;
    for _ in 0..12 {
        let quotient = float(FloatOp::Div, input, root);
        let sum = float(FloatOp::Add, root, quotient);
        root = float(FloatOp::Mul, half, sum);
    }
    let square = float(FloatOp::Mul, root, root);
    let error = float(FloatOp::Sub, square, input);
    let conditions = [[one, input], [input, hundred], [tolerance, error]]
        .map(|sides| terms.apply(Op::FLe, &sides));
    let goal = conditions
        .into_iter()
        .fold(terms.truth(true), |all, one| terms.and(all, one));
    assert_eq!(solve(&terms, goal), Answer::Unsatisfiable);
}

#[test]
fn adding_zero_changes_no_comparison() {
    let mut terms = Terms::default();
    let (x, zero) = (terms.variable(Sort::F64), terms.constant(0f64));
    let (difference, negated) = (
        terms.apply(Op::Float(FloatOp::Sub), &[zero, x]),
        terms.apply(Op::FNeg, &[x]),
    );
    let less = terms.apply(Op::FLt, &[difference, negated]);
    assert_eq!(solve(&terms, less), Answer::Unsatisfiable);

    let is_number = terms.apply(Op::FEq, &[x, zero]);
    let bits = [difference, negated].map(|term| terms.bits(term));
    let same_bits = terms.equal(bits[0], bits[1]);
    let differs = terms.not(same_bits);
    let goal = terms.and(is_number, differs);
    assert_eq!(
        solve(&terms, goal),
        Answer::Satisfiable(vec![0f64.into()].into())
    );
}

/// The rectified weighted sum, as a dense layer computes it.
fn neuron(terms: &mut Terms, inputs: &[Term], weight: impl Fn(usize) -> f32, bias: f32) -> Term {
    let (zero, bias) = (terms.constant(0f32), terms.constant(bias));
    let sum = inputs.iter().enumerate().fold(zero, |sum, (at, &input)| {
        let weight = terms.constant(weight(at));
        let product = terms.apply(Op::Float(FloatOp::Mul), &[input, weight]);
        terms.apply(Op::Float(FloatOp::Add), &[sum, product])
    });
    let sum = terms.apply(Op::Float(FloatOp::Add), &[sum, bias]);
    let positive = terms.apply(Op::FLt, &[zero, sum]);
    terms.select(positive, sum, zero)
}

#[test]
fn a_network_that_encodes_clauses_is_decided() {
    // Each clause rules out one of the 16 assignments of the last four inputs.
    for clauses in [15, 16] {
        let mut terms = Terms::default();
        let inputs = [(); 24].map(|()| terms.variable(Sort::F32));
        let mut hidden = Vec::new();
        for clause in 0..clauses {
            let sign = |bit| if clause >> bit & 1 == 1 { 1.0 } else { -1.0 };
            let weight = |at: usize| at.checked_sub(20).map_or(0.0, sign);
            hidden.push(neuron(
                &mut terms,
                &inputs,
                weight,
                1.0 - u32::count_ones(clause) as f32,
            ));
        }
        let broken = neuron(&mut terms, &hidden, |_| 1.0, 0.0);
        let hidden = [(1.0, 0.0), (2.0, -1.0)].map(|(gain, bias)| {
            let copy = |own| {
                neuron(
                    &mut terms,
                    &inputs,
                    |at| if at == own { gain } else { 0.0 },
                    bias,
                )
            };
            (0..inputs.len()).map(copy).collect::<Vec<_>>()
        });
        let fractional = neuron(
            &mut terms,
            &hidden.concat(),
            |at| if at < 24 { 1.0 } else { -1.0 },
            0.0,
        );
        let [zero, one] = [0f32, 1.0].map(|real| terms.constant(real));
        let bounds = inputs
            .iter()
            .flat_map(|&input| [[zero, input], [input, one]]);
        let goal = bounds.chain([[broken, zero], [fractional, zero]]).fold(
            terms.truth(true),
            |all, sides| {
                let holds = terms.apply(Op::FLe, &sides);
                terms.and(all, holds)
            },
        );
        match solve(&terms, goal) {
            Answer::Satisfiable(_) => assert_eq!(clauses, 15),
            answer => assert_eq!((answer, clauses), (Answer::Unsatisfiable, 16)),
        }
    }
}
