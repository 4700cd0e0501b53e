//! Affine arithmetic (Comba and Stolfi, 1993) for the exact value and for the error of each node,
//! as in Fluctuat (Goubault and Putot, "Static analysis of finite precision computations", 2011).
//!
//! Intervals alone grow without end in a filter that feeds back, because they forget how its values
//! are related. An affine form is a weighted sum of *symbols*, which are unknowns between -1 and 1
//! that forms share. A node that is used twice gets a symbol for what is unknown of it, so that
//! this can cancel. A form keeps only its largest summands, which makes the work linear in the
//! program.

use crate::interval::Interval;
use crate::rules::{Link, arms, outcomes, turns};
use crate::tape::{Kind, NodeId, State, Tape};
use crate::tuning::{FORM, SUMMAND};
use fpverify_cfa::work::charge;
use fpverify_cfa::{Id, IdVec};
use fpverify_domains::linear::sparse::Summand;
use fpverify_domains::linear::{Real, Sparse, SparseForm as Form, Storage, above};
use fpverify_domains::reals::middle_and_radius;
use fpverify_domains::view::Exact;
use fpverify_encoder::Term;
use std::borrow::Cow;

/// The forms of a node. Those of a comparison are of the difference of its sides.
#[derive(Default)]
pub(crate) struct Forms {
    exact: Option<Form>,
    error: Option<Form>,
}

/// The forms of one forward pass.
pub(crate) struct Affine {
    forms: IdVec<NodeId, Option<Box<Forms>>>,
    /// How many uses of each node are still to come.
    uses: IdVec<NodeId, u32>,
    max_symbols: usize,
    /// Whether a form has had to give up symbols.
    pub is_truncated: bool,
}

fn bounds(form: &Form) -> Interval {
    if form.is_finite() {
        form.bounds().into()
    } else {
        Interval::UNKNOWN
    }
}

fn plain(values: Interval) -> Form {
    Form::interval(values.low, values.high)
}

/// A form that encloses both `a` and `b`: their mean, widened by half their greatest distance.
fn either(a: &Form, b: &Form) -> Form {
    let apart = bounds(&a.plus(-1.0, b)).most();
    Sparse::default()
        .combine([(0.5, a), (0.5, b)])
        .widened(above(0.5 * apart))
}

impl Affine {
    pub fn new(tape: &Tape, max_symbols: usize) -> Self {
        let mut uses: IdVec<NodeId, u32> = vec![0; tape.nodes.len()].into();
        tape.nodes
            .iter()
            .flat_map(|node| node.operands())
            .for_each(|&it| uses[it] += 1);
        Self {
            forms: tape.nodes.ids().map(|_| None).collect(),
            uses,
            max_symbols,
            is_truncated: false,
        }
    }

    /// The forms that say more of a node's own value than its state does.
    fn own(&self, tape: &Tape, id: NodeId) -> Option<&Forms> {
        self.forms[id]
            .as_deref()
            .filter(|_| !matches!(tape.nodes[id].kind, Kind::Compare(_)))
    }

    fn exact(&self, tape: &Tape, id: NodeId, state: &State) -> Cow<'_, Form> {
        let form = self.own(tape, id).and_then(|it| it.exact.as_ref());
        form.filter(|_| !state.exact.is_point())
            .map_or_else(|| Cow::Owned(plain(state.exact)), Cow::Borrowed)
    }

    fn error(&self, tape: &Tape, id: NodeId, state: &State) -> Cow<'_, Form> {
        let form = self.own(tape, id).and_then(|it| it.error.as_ref());
        form.map_or_else(|| Cow::Owned(plain(state.error)), Cow::Borrowed)
    }

    /// Makes the forms of a node, and tightens its state and its link by them. `None` if they
    /// contradict the state.
    pub fn derive(
        &self,
        tape: &Tape,
        id: NodeId,
        operands: [&State; 3],
        state: &mut State,
        link: &mut Link,
    ) -> Option<Forms> {
        let node = &tape.nodes[id];
        let exact = |at: usize| self.exact(tape, node.operands[at], operands[at]);
        let error = |at: usize| self.error(tape, node.operands[at], operands[at]);
        let are_finite = |from: usize| operands[from..].iter().all(|it| it.exact.is_finite());
        let mut forms = Forms::default();
        match node.kind {
            Kind::Compare(comparison) if are_finite(0) => {
                let (apart, error) = (
                    exact(0).plus(-1.0, &exact(1)),
                    error(0).plus(-1.0, &error(1)),
                );
                let (values, errors) = (bounds(&apart), bounds(&error));
                let outcomes = |it| outcomes(comparison, it, Interval::ZERO);
                *state = state.meet(&State::new(
                    outcomes(values + errors),
                    outcomes(values),
                    turns(comparison, errors),
                ))?;
                return Some(Forms {
                    exact: Some(apart),
                    error: Some(error),
                });
            }
            Kind::Fusible(_) => forms.exact = Some(exact(0).into_owned()),
            Kind::Distance if are_finite(0) => {
                link.noise = link.noise.meet(bounds(&exact(0).plus(-1.0, &exact(1))))?
            }
            Kind::Real(view) if link.rounding.is_finite() && state.exact.is_finite() => {
                let [a, b, _] = operands.map(|it| it.exact);
                forms.exact = match view.exact {
                    _ if view.rounding.is_to_integers() => None,
                    Exact::Choice => {
                        if !link.noise.is_zero() && are_finite(1) {
                            let jump =
                                self.jump(tape, node.operands[0], exact(1).plus(-1.0, &exact(2)));
                            link.noise = link.noise.meet(Interval::within(jump))?;
                        }
                        match a.is_point() {
                            true => Some(exact(2 - a.low as usize).into_owned()),
                            false => Some(either(&exact(1), &exact(2))),
                        }
                    }
                    Exact::Extreme(_) => match (
                        a == state.exact && link.slopes[1].is_zero(),
                        b == state.exact && link.slopes[0].is_zero(),
                    ) {
                        (true, _) => Some(exact(0).into_owned()),
                        (_, true) => Some(exact(1).into_owned()),
                        _ => Some(either(&exact(0), &exact(1))),
                    },
                    _ if !are_finite(0) => None,
                    _ => {
                        let real = |at: usize| {
                            let Interval { low, high } = operands[at].exact;
                            Real {
                                form: exact(at).into_owned(),
                                low,
                                high,
                            }
                        };
                        let (a, others) = (
                            real(0),
                            [1, 2].map(|at| (at < node.arity.into()).then(|| real(at))),
                        );
                        let [b, c] = others.each_ref().map(|it| it.as_ref().unwrap_or(&a));
                        Real::of_exact(
                            &mut Sparse::default(),
                            view.exact,
                            [&a, b, c],
                            node.is_square(),
                        )
                        .map(|it| it.form)
                    }
                };
            }
            _ => {}
        }
        if let Some(form) = &forms.exact {
            state.exact = state.exact.meet(bounds(form))?;
        }
        let is_used = |&at: &usize| !link.slopes[at].is_zero() && !operands[at].error.is_zero();
        let is_finite = |at: usize| link.slopes[at].is_finite() && operands[at].error.is_finite();
        if state.error.is_zero()
            || !state.both().is_finite()
            || !link.noise.is_finite()
            || !(0..3).filter(is_used).all(is_finite)
        {
            return Some(forms);
        }
        let form = match arms(node, link) {
            Some([first, second]) => either(&error(first), &error(second)),
            None => {
                let mut doubt = 0.0;
                let form = Sparse::default().combine((0..3).filter(is_used).map(|at| {
                    let (slope, radius) =
                        middle_and_radius((link.slopes[at].low, link.slopes[at].high));
                    doubt += radius * operands[at].error.most();
                    (slope, error(at))
                }));
                form.widened(above(doubt))
            }
        };
        let form = form.shifted(link.noise.low, link.noise.high);
        state.error = state.error.meet(bounds(&form))?;
        forms.error = Some(form);
        Some(forms)
    }

    /// A bound on the distance between two arms, where rounding can turn their condition. The sides
    /// of a comparison are then within their errors of each other, so arms that meet where the sides
    /// do are close (Goubault and Putot, "Robustness analysis of finite precision
    /// implementations", 2013).
    fn jump(&self, tape: &Tape, condition: NodeId, apart: Form) -> f64 {
        let sides = self.forms[condition]
            .as_deref()
            .filter(|_| matches!(tape.nodes[condition].kind, Kind::Compare(_)));
        let Some(Forms {
            exact: Some(sides),
            error: Some(error),
        }) = sides
        else {
            return bounds(&apart).most();
        };
        let most = bounds(error).most();
        if !apart.is_finite() || !sides.is_finite() || !most.is_finite() {
            return f64::INFINITY;
        }
        charge(SUMMAND * (4 * sides.weights.len() * apart.weights.len()) as u64);
        let constraints = [sides.clone(), sides.times(-1.0)].map(|it| it.shifted(-most, -most));
        let [up, down] = [apart.times(-1.0), apart].map(|it| it.upper_given(constraints.iter()));
        up.max(down).max(0.0)
    }

    /// Keeps the forms of a node for its users, and drops those that have had their last use.
    pub fn keep(&mut self, tape: &Tape, id: NodeId, mut forms: Forms, state: &State) {
        let node = &tape.nodes[id];
        let length = |form: &Option<Form>| form.as_ref().map_or(0, |it| it.weights.len() as u64);
        charge(FORM + SUMMAND * (length(&forms.exact) + length(&forms.error)));
        if !matches!(node.kind, Kind::Compare(_)) {
            forms.exact = self.condensed(id, forms.exact, state.exact);
            forms.error = self.condensed(id, forms.error, state.error);
        }
        if self.uses[id] > 0 && (forms.exact.is_some() || forms.error.is_some()) {
            self.forms[id] = Some(Box::new(forms));
        }
        for &operand in node.operands() {
            self.uses[operand] -= 1;
            if self.uses[operand] == 0 {
                self.forms[operand] = None;
            }
        }
    }

    /// A form with few enough symbols, and with one for its own error if it is used twice. `None` if
    /// the interval says as much.
    fn condensed(&mut self, id: NodeId, form: Option<Form>, values: Interval) -> Option<Form> {
        if values.is_point() || !values.is_finite() {
            return None;
        }
        let is_useful = |form: &Form| form.is_finite() && 2.0 * form.error < values.width();
        let mut form = form.filter(is_useful).unwrap_or_else(|| plain(values));
        let excess = form.weights.len().saturating_sub(self.max_symbols);
        if excess > self.max_symbols / 4 {
            let mut sizes: Vec<_> = form.weights.iter().map(|it| it.factor.abs()).collect();
            let (smaller, &mut limit, _) = sizes.select_nth_unstable_by(excess - 1, f64::total_cmp);
            // Of summands of equal size, the oldest go.
            let (mut ties, mut dropped) =
                (1 + smaller.iter().filter(|&&it| it == limit).count(), 0.0);
            form.weights.retain(|it| {
                let size = it.factor.abs();
                let is_dropped = size < limit || size == limit && ties > 0;
                ties -= usize::from(is_dropped && size == limit);
                dropped += if is_dropped { size } else { 0.0 };
                !is_dropped
            });
            form = form.widened(above(dropped * (1.0 + excess as f64 * f64::EPSILON)));
            self.is_truncated = true;
        }
        if self.uses[id] > 1 && form.error > 0.0 {
            let (symbol, factor) = (Term::new(id.index()), std::mem::take(&mut form.error));
            form.weights.push(Summand {
                symbol,
                factor,
                span: (-1.0, 1.0),
            });
            form.radius = (form.radius + factor).next_up();
        }
        (!form.weights.is_empty()).then_some(form)
    }
}
