//! What a tableau leaves open has exactly the models of its goal.

use super::*;
use fpverify_cfa::{Format, Id, Value};
use fpverify_cfa::{Op, Sort};
use fpverify_encoder::random::Generator;
use fpverify_encoder::{Term, Terms};

const SORT_BITS: usize = 4;

/// A truth value of some comparisons.
fn condition(graph: &mut Generator, depth: u8) -> Term {
    if depth == 0 {
        let [a, b] = [(); 2].map(|()| graph.operand());
        return graph.test(a, b);
    }
    let [a, b, c] = [(); 3].map(|()| {
        let below = graph.rng.u8(..depth);
        condition(graph, below)
    });
    match graph.rng.u8(..3) {
        0 => graph.terms.and(a, b),
        1 => graph.terms.or(a, b),
        _ => graph.terms.select(a, b, c),
    }
}

/// An assumption, and the failure of a specification that repeats some assignments, at times
/// wrongly.
fn controller(seed: u64) -> (Terms, Term, Term) {
    let mut graph = Generator::new(seed, &[Format::new(2, 2).unwrap()]);
    let sort = Sort::Float(graph.format);
    let [x, _] = [(); 2].map(|()| graph.variable(sort));
    let [low, high, other] = [(); 3].map(|()| {
        let end = graph.constant();
        graph.test(x, end)
    });
    let within = graph.terms.and(low, high);
    let (context, mut holds) = (graph.terms.or(within, other), graph.terms.truth(true));
    for _ in 0..graph.rng.usize(1..5) {
        let (test, arms) = (
            condition(&mut graph, 2),
            [(); 2].map(|()| graph.arithmetic()),
        );
        let result = graph.terms.select(test, arms[0], arms[1]);
        graph.made.push(result);
        let [then, otherwise] = arms.map(|arm| {
            let claimed = if graph.rng.u8(..8) == 0 {
                graph.operand()
            } else {
                arm
            };
            let is_less = graph.terms.apply(Op::FLt, &[result, claimed]);
            let is_equal = graph.terms.apply(Op::FEq, &[result, claimed]);
            let is_not_less = graph.terms.not(is_less);
            graph.pick(&[is_equal, is_not_less])
        });
        let conjunct = graph.terms.select(test, then, otherwise);
        holds = graph.terms.and(holds, conjunct);
    }
    let (path, fails) = (condition(&mut graph, 1), graph.terms.not(holds));
    let goal = graph.terms.and(path, fails);
    (graph.terms, context, goal)
}

/// Compares what is left of each goal with the goal, on all inputs.
fn check(seeds: std::ops::Range<u64>) {
    let (mut refuted, mut reduced, count) = (0, 0, seeds.clone().count());
    for seed in seeds {
        let (mut terms, context, goal) = controller(seed);
        let mut tableau = Tableau::new(&terms, context);
        tableau.begin(&terms, goal);
        while tableau.advance(&mut terms) {}
        let Some((residue, cases)) = tableau
            .residue(&mut terms)
            .zip(tableau.open_cases(&mut terms))
        else {
            continue;
        };
        refuted += usize::from(cases.is_empty());
        reduced += usize::from(!cases.is_empty());
        let any = terms.any(cases);
        let sort = terms.sort(*terms.variables().iter().next().unwrap());
        for bits in 0..1 << (2 * SORT_BITS) {
            let values = terms.evaluate(|it| Value::new(sort, bits >> (SORT_BITS * it.index())));
            let agree = values[residue] == values[goal] && values[any] == values[goal];
            assert!(
                agree || !values[context].is_true(),
                "seed {seed}, inputs {bits:#x}"
            );
        }
    }
    assert!(
        refuted > count / 10 && reduced > count / 10,
        "{refuted} and {reduced} of {count}"
    );
}

#[test]
fn no_model_is_lost_or_gained() {
    check(0..500);
}

#[test]
#[ignore = "long"]
fn long_no_model_is_lost_or_gained() {
    check(500..20_000);
}
