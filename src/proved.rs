//! What a result says of a proof: its invariants, and how far an unfinished one had come.

use crate::prepare::Prepared;
use fpverify_cfa::range::Range;
use fpverify_cfa::{Check, Program, Site, Span, Value};
use fpverify_report::number::show;
use fpverify_report::{CheckProgress, Invariant, Place};
use fpverify_solver::{LoopInvariant, Snapshot};

#[derive(Clone, Default)]
pub(crate) struct Proved {
    pub invariants: Vec<Invariant>,
    pub progress: Vec<CheckProgress>,
}

impl Proved {
    /// Of a whole proof.
    pub fn whole(program: &Program, invariants: &[LoopInvariant]) -> Self {
        let describe = |it: &LoopInvariant| {
            let is_loop = |span: &Span| {
                let text = program.sources[span.file]
                    .text
                    .get(span.start as usize..)
                    .unwrap_or_default();
                let word = text
                    .split(|&byte| !byte.is_ascii_alphanumeric() && byte != b'_')
                    .next();
                matches!(word, Some(b"while" | b"for" | b"do"))
            };
            let at_keyword = it.at_statement.clone().filter(|(span, _)| is_loop(span));
            Invariant {
                place: Place::bare(program, it.place),
                from_iteration: it.from_iteration,
                conjuncts: it.conjuncts.clone(),
                at_keyword: at_keyword.map(|(span, text)| {
                    let focus = span.start;
                    (Place::bare(program, Span { focus, ..span }), text)
                }),
            }
        };
        Self {
            invariants: invariants.iter().map(describe).collect(),
            progress: Vec::new(),
        }
    }

    /// Of a proof of all the checks that a limit has ended.
    pub fn so_far(prepared: &Prepared, snapshot: &Snapshot) -> Self {
        let Some(open) = &snapshot.open_checks else {
            return Self::default();
        };
        let describe = |sites: &[Site]| {
            let ranges = sites.iter().find_map(|site| open.get(site));
            CheckProgress {
                property: sites[0].check.property(),
                place: Place::bare(&prepared.program, sites[0].span),
                // Whether loops end is only asked once all else is proved.
                proved: ranges.is_none() && sites.iter().all(|it| it.check != Check::Termination),
                operands: ranges.into_iter().flatten().map(range).collect(),
            }
        };
        Self {
            progress: prepared.checks().map(describe).collect(),
            ..Self::whole(&prepared.program, &snapshot.invariants)
        }
    }
}

fn range(range: &Range) -> String {
    let (ends, may_be_nan) = match range {
        Range::Float(floats) => (floats.bounds(), floats.may_be_nan()),
        Range::Int(ints) => {
            let value = |number: i128| Value::new(range.sort(), number as u128);
            (
                ints.signed_bounds()
                    .map(|(low, high)| (value(low), value(high))),
                false,
            )
        }
    };
    let numbers = ends.map(
        |(low, high)| match [low, high].map(|end| show(end, true).decimal) {
            [low, high] if low == high => low,
            [low, high] => format!("{low}..{high}"),
        },
    );
    Vec::from_iter(numbers.into_iter().chain(may_be_nan.then(|| "NaN".into()))).join(" or ")
}
