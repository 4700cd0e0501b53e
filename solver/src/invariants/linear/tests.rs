//! Each rule's form against the operation itself, at points of random boxes.

use super::rules::Forms;
use crate::invariants::case::Case;
use fastrand::Rng;
use fpverify_cfa::range::Range;
use fpverify_cfa::{FloatOp, Format, IdVec, Op, RoundingMode, Sort, Value};
use fpverify_domains::Propagator;
use fpverify_encoder::Terms;

/// Every operation that has a rule, on two floats and two integers.
fn operations(format: Format, mode: RoundingMode) -> Terms {
    use FloatOp::{Add, Convert, Div, Fma, FromInt, Mul, Sub, ToInt};
    let mut terms = Terms::default();
    let [x, y] = [(); 2].map(|()| terms.variable(Sort::Float(format)));
    let [i, j] = [(); 2].map(|()| terms.variable(Sort::Int(6)));
    let three = terms.int(6, 3);
    let mut floats = vec![Add, Sub, Mul, Div, Fma, Convert(Format::new(3, 3).unwrap())];
    let mut integers = vec![
        Op::Add,
        Op::Sub,
        Op::Mul,
        Op::SignExtend(9),
        Op::ZeroExtend(9),
        Op::Extract { low: 0, width: 4 },
    ];
    for signed in [false, true] {
        floats.push(ToInt { signed, width: 4 });
        integers.push(Op::Float(FromInt { signed, format }));
    }
    for op in floats
        .into_iter()
        .map(Op::Float)
        .chain([Op::FNeg, Op::FAbs])
    {
        terms.apply_verbatim(op, mode, &[x, y, x][..op.arity()]);
    }
    for op in integers {
        terms.apply_verbatim(op, mode, &[i, j][..op.arity()]);
    }
    terms.apply_verbatim(Op::SDiv, mode, &[i, three]);
    terms
}

fn random_range(random: &mut Rng, sort: Sort) -> Range {
    loop {
        let [low, high] = [(); 2].map(|()| Value::new(sort, random.u128(..)));
        let range = Range::between(low, high);
        if !range.is_empty() {
            return range;
        }
    }
}

#[test]
fn forms_enclose_their_operations() {
    let (mut random, mut checked) = (Rng::with_seed(1), 0);
    for _ in 0..1500 {
        let format = Format::new(random.u32(3..6), random.u32(3..9)).unwrap();
        let mode = random.choice(RoundingMode::ALL).unwrap();
        let terms = operations(format, mode);
        let mut ranges = Propagator::new(&terms, &Vec::from_iter(terms.ids()));
        for &variable in terms.variables().iter() {
            ranges
                .assume(variable, &random_range(&mut random, terms.sort(variable)))
                .unwrap();
        }
        ranges.propagate().unwrap();
        let case = Case {
            terms: &terms,
            ranges,
        };
        let mut forms = Forms::new(&case);
        for _ in 0..8 {
            let values: IdVec<_, _> = terms.evaluate(|variable| {
                let share = [0.0, 1.0, random.f64()][random.usize(..3)];
                case.range(terms.variables()[variable])
                    .member(share)
                    .unwrap()
            });
            let real = |term| Range::constant(values[term]).finite_bounds().unwrap();
            for term in terms.ids() {
                let Some(form) = forms.derived(term) else {
                    continue;
                };
                let [low, high] = [form.times(-1.0), form]
                    .map(|form| form.upper_with(|summand| real(summand.symbol)));
                assert!(
                    (-low..=high).contains(&real(term).0),
                    "{:?} of {:?}",
                    terms.node(term),
                    &*values
                );
                checked += 1;
            }
        }
    }
    assert!(checked > 50_000, "only {checked} forms");
}
