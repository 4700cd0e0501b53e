//! The engine against evaluation.

use fpverify_cfa::work::Work;
use fpverify_encoder::random::{Generator, operations, value};
use std::sync::Arc;

use fastrand::Rng;
use fp2bv::gates::Gates;
use fpverify_cfa::range::Range;
use fpverify_cfa::{FloatOp, Format, IdVec, LibmFunction, Op, RoundingMode, Sort, Value, eval};
use fpverify_encoder::{Term, Terms};

use super::abstraction::evaluate;
use super::circuits::Circuits;
use super::formula::Theory;
use super::{Backend, Encoding, QueryFormat, SatEngine, SatOptions, emit};
use crate::{Answer, Budget, Engine, EngineKind, Options, Query};

/// Operands are restricted to ranges around them first, as the engine does.
#[test]
fn gates_compute_what_evaluation_does() {
    let mut random = Rng::with_seed(1);
    for (format, width, rounds) in [
        (Format::new(3, 4).unwrap(), 1, 6),
        (Format::BINARY16, 5, 6),
        (Format::BINARY32, 32, 2),
        (Format::X87, 64, 1),
    ] {
        for (op, sorts) in operations(format, width)
            .into_iter()
            .flat_map(|case| vec![case; rounds])
        {
            if format == Format::X87
                && matches!(op, Op::Raises(FloatOp::Fmod | FloatOp::Remainder, _))
            {
                continue;
            }
            let (theory, mode) = (
                Circuits(Gates::default()),
                random.choice(RoundingMode::ALL).unwrap(),
            );
            let distinct = [2, 3, 64][random.usize(..3)];
            let columns: Vec<Vec<Value>> = sorts
                .iter()
                .map(|&sort| (0..distinct).map(|_| value(&mut random, sort)).collect())
                .collect();
            let cases: Vec<Vec<Value>> = (0..64)
                .map(|_| {
                    columns
                        .iter()
                        .map(|column| column[random.usize(..distinct)])
                        .collect()
                })
                .collect();
            let restricted = |column: &Vec<Value>| {
                let sort = column[0].sort();
                let range = column.iter().fold(Range::empty(sort), |range, &value| {
                    range.join(&value.into())
                });
                theory.restrict(theory.decode(sort, theory.0.input(sort.width())), &range)
            };
            let (conditions, operands): (Vec<_>, Vec<_>) = columns.iter().map(restricted).unzip();
            let result = theory
                .0
                .wires(theory.encode(theory.apply(op, mode, &operands)));
            let mut positions = sorts
                .iter()
                .enumerate()
                .flat_map(|(operand, sort)| (0..sort.width()).map(move |bit| (operand, bit)));
            let simulation = theory.0.simulate(|_| {
                let (operand, bit) = positions.next().unwrap();
                cases.iter().rfold(0, |lanes, case| {
                    lanes << 1 | (case[operand].bits() >> bit & 1) as u64
                })
            });
            assert!(
                conditions
                    .iter()
                    .all(|&condition| simulation.value(condition) == !0),
                "{columns:x?}"
            );
            for (lane, case) in cases.iter().enumerate() {
                let bits = result.iter().rfold(0, |bits, &wire| {
                    bits << 1 | u128::from(simulation.value(wire) >> lane & 1)
                });
                assert_eq!(
                    bits,
                    eval(op, mode, case).bits(),
                    "{op:?} {mode:?} {case:x?}"
                );
            }
        }
    }
}

fn query(terms: &Terms, goal: Term) -> Arc<Query> {
    let (terms, roots, _) = terms.slice(&[goal]);
    Arc::new(Query {
        terms,
        goal: roots[0],
    })
}

/// Solves with ranges and without, which must agree.
fn solve(query: &Arc<Query>, sat: SatOptions) -> Result<bool, String> {
    let options = |engine| Options {
        engine,
        sat,
        ..Options::default()
    };
    let with_ranges = solve_with(query, &options(None))?;
    assert_eq!(
        solve_with(query, &options(Some(EngineKind::Sat)))?,
        with_ranges
    );
    Ok(with_ranges)
}

/// Solves in short turns, and checks any model.
fn solve_with(query: &Arc<Query>, options: &Options) -> Result<bool, String> {
    let mut engine = SatEngine::new(query.clone(), options);
    loop {
        match engine.run(&Budget::new(Work::millis(1))) {
            Answer::Paused => {}
            Answer::Unsatisfiable => return Ok(false),
            Answer::GaveUp(why) => return Err(why),
            Answer::Satisfiable(model) => {
                let assignment = query.terms.variables().iter().copied().zip(model).collect();
                assert!(evaluate(&query.terms, &assignment)[query.goal].is_true());
                return Ok(true);
            }
        }
    }
}

/// A conjunction of three random conditions on a tiny float and a tiny integer.
fn random_query(random: &mut Rng, format: Format) -> Arc<Query> {
    let mut it = Generator::new(random.u64(..), &[format]);
    let x = it.variable(Sort::Float(Format::new(3, 3).unwrap()));
    let x = it.float(FloatOp::Convert(format), &[x]);
    it.made.push(x);
    it.variable(Sort::Int(3));
    let mut operations = operations(format, 3);
    operations.retain(|(op, _)| !matches!(op, Op::Raises(..)) || random.u8(..8) == 0);
    let mut truths = Vec::new();
    while it.made.len() < 12 || truths.len() < 3 {
        let term = it.grow(&operations);
        truths.extend((it.terms.sort(term) == Sort::BOOL).then_some(term));
    }
    let mut terms = it.terms;
    // Conditions that hold at one point, but for one that is perhaps turned round.
    let values = evaluate_at(&terms, random.u128(..));
    let mut goal = terms.truth(true);
    for (index, &truth) in truths.iter().rev().take(3).enumerate() {
        let wanted = terms.constant(values[truth].is_true() != (index == 0 && random.u8(..4) != 0));
        let holds = terms.apply_verbatim(Op::Eq, RoundingMode::NearestEven, &[truth, wanted]);
        goal = terms.apply_verbatim(Op::And, RoundingMode::NearestEven, &[goal, holds]);
    }
    query(&terms, goal)
}

/// The values of a random query's terms, where nine bits give its variables.
fn evaluate_at(terms: &Terms, bits: u128) -> IdVec<Term, Value> {
    let value = |&term: &Term| {
        (
            term,
            Value::new(
                terms.sort(term),
                if terms.sort(term) == Sort::Int(3) {
                    bits >> 6
                } else {
                    bits
                },
            ),
        )
    };
    evaluate(terms, &terms.variables().iter().map(value).collect())
}

fn is_satisfiable_by_enumeration(query: &Query) -> bool {
    (0..1 << 9).any(|bits| evaluate_at(&query.terms, bits)[query.goal].is_true())
}

fn check_against_enumeration(backend: Backend, encoding: Encoding, format: Format, count: usize) {
    if let Err(missing) = backend.check_installed() {
        return fpverify_system::testing::skip(&missing.to_string());
    }
    let mut random = Rng::with_seed(2);
    let mut answers = [0; 2];
    for round in 0..count {
        let query = random_query(&mut random, format);
        match solve(&query, SatOptions::new(backend, encoding).unwrap()) {
            Err(why) if encoding == Encoding::Native && why.contains("bits of a NaN") => {}
            answer => {
                assert_eq!(
                    answer,
                    Ok(is_satisfiable_by_enumeration(&query)),
                    "{backend:?} {encoding:?}, round {round}"
                );
                answers[usize::from(answer == Ok(true))] += 1;
            }
        }
    }
    assert!(
        answers.iter().all(|&answers| answers > count / 8),
        "{answers:?}"
    );
}

#[test]
fn built_in_solvers_agree_with_enumeration() {
    check_against_enumeration(
        Backend::Cadical,
        Encoding::Fp2bv,
        Format::new(3, 4).unwrap(),
        600,
    );
    check_against_enumeration(Backend::Cadical, Encoding::Fp2bv, Format::X87, 8);
    check_against_enumeration(Backend::Varisat, Encoding::Fp2bv, Format::BINARY16, 40);
}

#[test]
fn z3_agrees_with_enumeration() {
    check_against_enumeration(Backend::Z3, Encoding::Fp2bv, Format::BINARY16, 12);
    check_against_enumeration(Backend::Z3, Encoding::Native, Format::BINARY32, 12);
}

#[test]
#[ignore = "long"]
fn long_every_solver_agrees_with_enumeration() {
    check_against_enumeration(
        Backend::Cadical,
        Encoding::Fp2bv,
        Format::new(4, 3).unwrap(),
        10_000,
    );
    for (backend, encoding) in Backend::ALL
        .into_iter()
        .flat_map(|backend| Encoding::ALL.map(|encoding| (backend, encoding)))
    {
        // varisat takes minutes on some of these queries in binary32.
        let format = if backend == Backend::Varisat {
            Format::BINARY16
        } else {
            Format::BINARY32
        };
        if SatOptions::new(backend, encoding).is_ok() {
            check_against_enumeration(backend, encoding, format, 60);
        }
    }
}

#[test]
fn libm_is_refined_until_the_answer_is_exact() {
    let mut terms = Terms::default();
    let (x, y) = (terms.variable(Sort::F32), terms.variable(Sort::F32));
    let [sin_x, sin_y] = [x, y]
        .map(|argument| terms.apply(Op::Float(FloatOp::Libm(LibmFunction::Sin)), &[argument]));
    let cos_x = terms.apply(Op::Float(FloatOp::Libm(LibmFunction::Cos)), &[x]);
    let size = terms.apply(Op::FAbs, &[x]);
    let sum = terms.apply(Op::Float(FloatOp::Add), &[sin_x, cos_x]);
    let [ten, reachable, unreachable] = [10f32, 1.41, 1.5].map(|number| terms.constant(number));
    let small = terms.apply(Op::FLt, &[size, ten]);
    let mut answer = |premise, conclusion: [Term; 2]| {
        let conclusion = terms.apply(Op::FLt, &conclusion);
        let goal = terms.apply(Op::And, &[premise, conclusion]);
        solve(&query(&terms, goal), SatOptions::default())
    };
    assert_eq!(answer(small, [reachable, sum]), Ok(true));
    assert_eq!(answer(small, [unreachable, sum]), Ok(false));

    let same = terms.apply(Op::FEq, &[x, y]);
    let differ = terms.apply(Op::FLt, &[sin_x, sin_y]);
    let goal = terms.apply(Op::And, &[same, differ]);
    assert_eq!(
        solve(&query(&terms, goal), SatOptions::default()),
        Ok(false)
    );
}

/// Eight branches of binary64 arithmetic are enough for the engine to defer them at first.
#[test]
fn deferred_arithmetic_is_built_where_the_answer_needs_it() {
    let mut terms = Terms::default();
    let (small, choice) = (terms.variable(Sort::Int(3)), terms.variable(Sort::Int(3)));
    let x = terms.apply(
        Op::Float(FloatOp::FromInt {
            signed: false,
            format: Format::BINARY64,
        }),
        &[small],
    );
    let mut chosen = x;
    for branch in 0..8 {
        let (offset, index) = (
            terms.constant(f64::from(branch) + 8.0),
            terms.constant(Value::int(3, branch.into())),
        );
        let sum = terms.apply(Op::Float(FloatOp::Add), &[x, offset]);
        let product = terms.apply(Op::Float(FloatOp::Mul), &[x, sum]);
        let taken = terms.apply(Op::Eq, &[choice, index]);
        chosen = terms.apply(Op::Select, &[taken, product, chosen]);
    }
    for target in 40..60 {
        let constant = terms.constant(f64::from(target));
        let goal = terms.apply(Op::FEq, &[chosen, constant]);
        let reachable = (0..8).any(|x| (8..16).any(|offset| x * (x + offset) == target));
        assert_eq!(
            solve(&query(&terms, goal), SatOptions::default()),
            Ok(reachable),
            "{target}"
        );
    }
}

#[test]
fn written_clauses_have_the_answer_of_the_query() {
    let mut random = Rng::with_seed(3);
    for _ in 0..40 {
        let (query, mut file) = (random_query(&mut random, Format::BINARY16), Vec::new());
        emit(&query, QueryFormat::Dimacs, Encoding::Fp2bv, &mut file).unwrap();
        let mut solver = varisat::Solver::new();
        solver.add_dimacs_cnf(&file[..]).unwrap();
        assert_eq!(
            solver.solve().unwrap(),
            is_satisfiable_by_enumeration(&query)
        );
    }
}
