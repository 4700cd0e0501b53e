//! The formula of the failing path.

use super::{Formula, are_same, at_one_point, unless_free};
use crate::Granularity;
use crate::case::{Case, Role};
use crate::path::Path;
use crate::trace::{Operand, StepId, StepKind};
use fpverify_cfa::Sort;
use fpverify_cfa::syntax::StatementId;
use fpverify_encoder::{Term, Terms};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// The path's steps, with the negation of what decides the failure. Inputs have selectors too.
pub(crate) fn over_one_path(case: &Case, path: &Path, granularity: Granularity) -> Formula {
    let mut builder = Builder {
        case,
        path,
        granularity,
        terms: Terms::default(),
        selectors: BTreeMap::new(),
        values: Vec::new(),
        earlier: FxHashMap::default(),
    };
    let (mut assumed, mut fails) = (builder.terms.truth(true), builder.terms.truth(true));
    for &id in &path.steps {
        let value = builder.step(id);
        builder.values.push(value);
        if path.decides(id) {
            fails = builder.terms.and(fails, value);
        } else if path.is_open(id) {
            assumed = builder.terms.and(assumed, value);
        }
    }
    let mut terms = builder.terms;
    let avoided = terms.not(fails);
    let selectors = builder.selectors.into_iter();
    Formula {
        goal: terms.and(assumed, avoided),
        selectors: selectors.map(|((id, _), term)| (term, id)).collect(),
        terms,
    }
}

struct Builder<'a> {
    case: &'a Case<'a>,
    path: &'a Path<'a>,
    granularity: Granularity,
    terms: Terms,
    selectors: BTreeMap<(StatementId, u32), Term>,
    /// The value of each step so far. That of a branch is whether it goes as it did.
    values: Vec<Term>,
    /// The values of the steps before the path.
    earlier: FxHashMap<StepId, Term>,
}

impl Builder<'_> {
    fn selector(&mut self, id: StepId) -> Term {
        let step = &self.case.trace.steps[id];
        let has_one = |&it: &StatementId| matches!(self.case.roles[it], Role::Code | Role::Input);
        let Some(statement) = step.statement.filter(has_one).filter(|_| !step.is_address) else {
            return self.terms.truth(true);
        };
        let occurrence = match self.granularity {
            Granularity::Statement => 0,
            Granularity::Occurrence => step.occurrence,
        };
        let entry = self.selectors.entry((statement, occurrence));
        *entry.or_insert_with(|| self.terms.variable(Sort::BOOL))
    }

    fn operand(&mut self, operand: &Operand) -> Term {
        let constant = self.terms.constant(operand.value);
        let is_alike = |&from: &StepId| self.case.trace.steps[from].value == operand.value;
        let Some(from) = operand.from.filter(is_alike) else {
            return constant;
        };
        if let Some(position) = self.path.position(from) {
            return self.values[position];
        }
        let selector = self.selector(from);
        let entry = self.earlier.entry(from);
        *entry.or_insert_with(|| unless_free(&mut self.terms, selector, constant))
    }

    fn step(&mut self, id: StepId) -> Term {
        let trace = &self.case.trace;
        let step = &trace.steps[id];
        let operands = trace.operands(id).iter();
        let point: Vec<_> = operands.map(|it| (self.operand(it), it.value)).collect();
        let is_own_failure = step.kind == StepKind::Failure && !self.case.is_asserted();
        let is_relaxed = step.is_effect && !self.path.decides(id) || is_own_failure;
        let selector = match is_relaxed {
            true => self.selector(id),
            false => self.terms.truth(true),
        };
        let terms = &mut self.terms;
        let guard = self
            .path
            .guard(id)
            .map_or(terms.truth(true), |at| self.values[at]);
        let value = match step.kind {
            StepKind::Branch | StepKind::Failure => {
                let same = are_same(terms, &point);
                let same = unless_free(terms, selector, same);
                return terms.and(guard, same);
            }
            StepKind::Copy => at_one_point(terms, &point[1..], point[0].0),
            StepKind::Compute { op, mode, .. } => {
                let operands: Vec<_> = point.iter().map(|operand| operand.0).collect();
                terms.apply_rounded(op, mode, &operands)
            }
            _ => {
                let known = terms.constant(step.value);
                at_one_point(terms, &point, known)
            }
        };
        let is_known = terms.and(guard, selector);
        unless_free(terms, is_known, value)
    }
}
