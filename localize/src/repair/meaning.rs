//! What the passing runs compute. A repair should leave that alone, as far as it was right.

use crate::runs::{finish, number, unrecorded};
use crate::tuning::{EXACT_PRECISION, SAME_RESULT};
use fpverify_cfa::work::Budget;
use fpverify_cfa::{Action, Op, Span, Task, Transfer, Value};
use fpverify_interpreter::exact::{Calculator, Exact, Shadowed};
use fpverify_interpreter::{Machine, Observed, Observer, Origin, Script, Step};
use std::collections::BTreeMap;
use std::rc::Rc;

/// Where a result shows.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Outlet {
    Returned,
    /// In the last ordering that the assertion makes, on this side.
    Asserted(usize),
    /// In memory, by the order in which such places were first written.
    Stored(usize),
}

#[derive(Default)]
pub(super) struct Results(BTreeMap<Outlet, f64>);

/// How to get the results of a program's runs.
#[derive(Clone, Copy)]
pub(super) struct Observation<'a> {
    pub task: Task<'a>,
    /// The assertion, if the values that it compares are results.
    pub assertion: Option<Span>,
    pub is_exact: bool,
    pub limit: u64,
}

struct Recorder<F> {
    exact: Option<Exact<F>>,
    assertion: Option<Span>,
    results: Results,
    /// The objects that were named before the function was called or are not local, with offsets.
    places: BTreeMap<(u64, u64), usize>,
}

impl Observation<'_> {
    pub fn results(self, script: Script, budget: &Budget) -> Option<Results> {
        let recorder = Recorder {
            exact: self
                .is_exact
                .then(|| Exact::new(Calculator::new(EXACT_PRECISION), |_| true)),
            assertion: self.assertion,
            results: Results::default(),
            places: BTreeMap::new(),
        };
        let machine = Machine::new(self.task, unrecorded(), script.into_oracle());
        let mut run = Observed::new(machine, recorder);
        finish(|n| run.run(n), self.limit, budget)?;
        Some(run.observer.results)
    }
}

impl<F: FnMut(Span) -> bool> Observer<'_> for Recorder<F> {
    type Shadow = Option<Rc<Shadowed>>;

    fn spoil(shadow: &mut Self::Shadow) {
        *shadow = None;
    }

    fn observe(&mut self, step: &mut Step<Self::Shadow>) -> Self::Shadow {
        let mut note = |outlet, value: Value| self.results.0.insert(outlet, number(value));
        let span = step.origin.span();
        match (step.origin, &*step.operands) {
            (Origin::Terminator(end), [(value, _)])
                if matches!(end.transfer, Transfer::Return(_))
                    && step.stack.len() == 2
                    && value.sort() != fpverify_cfa::Sort::Pointer =>
            {
                note(Outlet::Returned, *value);
            }
            (Origin::Instruction(it), [(a, _), (b, _)]) => {
                match (&it.action, step.place, self.assertion) {
                    (
                        Action::Compute {
                            op: Op::FLt | Op::FLe | Op::SLt | Op::ULt,
                            ..
                        },
                        _,
                        Some(own),
                    ) if span.file == own.file && (own.start..own.end).contains(&span.focus) => {
                        note(Outlet::Asserted(0), *a);
                        note(Outlet::Asserted(1), *b);
                    }
                    (Action::Store { .. }, Some(place), None)
                        if b.sort().format().is_some()
                            && step.stack.len() > 1
                            && !is_local(step, place.variable) =>
                    {
                        let next = self.places.len();
                        note(
                            Outlet::Stored(
                                *self
                                    .places
                                    .entry((place.object, place.bit_offset))
                                    .or_insert(next),
                            ),
                            *b,
                        );
                    }
                    _ => {}
                }
            }
            _ => {}
        }
        self.exact.as_mut()?.observe(step)
    }
}

fn is_local<S>(step: &Step<S>, variable: Option<&fpverify_cfa::Variable>) -> bool {
    let mut own = step.body.slots.iter().flat_map(|it| &it.variable);
    variable.is_some_and(|variable| variable.is_hidden() || own.any(|it| it == variable))
}

impl Results {
    /// Whether the results that both runs have differ by no more than better rounding explains.
    pub fn agree_with(&self, other: &Self) -> bool {
        let is_near = |a: f64, b: f64| {
            a == b
                || a.is_nan() && b.is_nan()
                || (a - b).abs() <= SAME_RESULT * a.abs().min(b.abs())
        };
        let mut pairs = self
            .0
            .iter()
            .filter_map(|(outlet, &a)| Some((a, *other.0.get(outlet)?)));
        pairs.all(|(a, b)| is_near(a, b))
    }
}
