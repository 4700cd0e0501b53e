//! Whatever a move proves of a random loop must be true of every state that a simulation reaches.

use super::sample::Sample;
use super::*;
use crate::invariants::induction::Attempt;
use crate::invariants::system::conditions;
use crate::open_checks::Failure;
use crate::options::Options;
use fastrand::Rng;
use fpverify_cfa::range::Range;

/// Checks the moves on one loop, and gives the number of exact bounds that they prove.
fn check(seed: u64) -> usize {
    let mut sample = Sample::random(seed);
    let (states, observed) = sample.simulate(&mut Rng::with_seed(seed));
    let [real, beyond] = sample.failures(&observed);
    let failures = [real.clone(), beyond.clone()].concat();
    let currents: Vec<_> = sample
        .summary
        .variables
        .iter()
        .map(|variable| variable.current)
        .collect();
    let system = System::new(sample.terms, vec![sample.summary], Vec::new(), Vec::new());
    let system = system.reduced(&failures);
    let executor = Executor::new(&Options::default());
    let failures = failures.iter().map(|&condition| Failure {
        condition,
        cause: condition,
        site: None,
    });
    let mut proof = Proof::new(system, failures.collect(), &executor);
    let curves = Method {
        splitting: Splitting {
            limit: 6,
            bisects: true,
        },
        ..FILTERS
    };
    let moves = [
        Move::Solve(RANGES),
        Move::Solve(FILTERS),
        Move::Solve(COUNTERS),
        Move::SolveByEachFlag(FLAGS),
        Move::SolveByEachPhase(FLAGS),
        Move::Relate(Template::Comparisons, 0),
        Move::Relate(Template::Norms, 0),
        Move::Relate(Template::Ellipsoid, 0),
        Move::SolveByAllFlags(curves),
    ];
    for next in moves {
        executor.finish(make(&mut proof, next));
        assert!(
            real.iter()
                .all(|failure| conditions(&proof.failures).contains(failure)),
            "seed {seed}: {next:?} refutes a real failure"
        );
        for (summary, invariant) in proof.system.loops.iter().zip(&proof.invariants) {
            let kept: Vec<_> = summary
                .variables
                .iter()
                .map(|kept| {
                    currents
                        .iter()
                        .position(|&term| term == kept.current)
                        .unwrap()
                })
                .collect();
            for state in &states {
                let holds = |part: &Vec<Range>| {
                    part.iter()
                        .zip(&kept)
                        .all(|(range, &variable)| range.contains(state[variable]))
                };
                assert!(
                    invariant.parts.values().any(holds),
                    "seed {seed}: {next:?} gives {:?}, without {state:?}",
                    invariant.parts
                );
            }
        }
    }
    for &failure in &real {
        let attempt = executor.finish(
            proof
                .induction(Work::millis(seed % 2))
                .refute(failure, seed as usize % 3),
        );
        assert_ne!(
            attempt,
            Attempt::Refuted,
            "seed {seed}: induction refutes a real failure"
        );
    }
    beyond
        .iter()
        .filter(|failure| !conditions(&proof.failures).contains(failure))
        .count()
}

fn check_all(seeds: std::ops::Range<u64>) {
    let count = seeds.clone().count();
    let proved: usize = seeds.map(check).sum();
    assert!(
        proved > count / 3,
        "only {proved} exact bounds are proved of {count} loops"
    );
}

#[test]
fn invariants_hold_of_simulated_states() {
    check_all(0..150);
}

#[test]
#[ignore = "long"]
fn long_invariants_hold_of_simulated_states() {
    check_all(150..5_000);
}
