//! The calls in progress in a run that is played back, and the variables that each can see.

use super::expressions::{Evaluation, Number};
use super::variables::Home;
use crate::scopes::Scopes;
use fpverify_cfa::syntax::StatementId;
use fpverify_cfa::{Function, Span, Variable};
use rustc_hash::FxHashMap;
use std::ptr;

/// The most locals that are listed, and the most globals: those that the run has met last.
const MAX_VISIBLE: usize = 100;

/// A variable that the run has met.
pub(super) struct Known<'p> {
    pub variable: &'p Variable,
    pub home: Home,
    /// When it was last assigned, if it has no address.
    pub written: Option<u64>,
    /// Whether every file can name it.
    pub is_external: bool,
    /// Its number in the report, once it is there.
    pub listed: Option<usize>,
}

/// Some variables, in the order in which the run has met them.
#[derive(Default)]
pub(super) struct Roster<'p> {
    pub all: Vec<Known<'p>>,
    positions: FxHashMap<*const Variable, usize>,
}

impl<'p> Roster<'p> {
    /// Notes where a variable is or what it holds. Returns what that was before.
    pub fn set(&mut self, variable: &'p Variable, home: Home) -> (&mut Known<'p>, Option<Home>) {
        let count = self.all.len();
        let at = *self
            .positions
            .entry(ptr::from_ref(variable))
            .or_insert(count);
        let old = match self.all.get_mut(at) {
            Some(known) => Some(std::mem::replace(&mut known.home, home)),
            None => {
                self.all.push(Known {
                    variable,
                    home,
                    written: None,
                    is_external: false,
                    listed: None,
                });
                None
            }
        };
        (&mut self.all[at], old)
    }

    /// The positions of the last of those that pass a test.
    fn last(&self, test: impl Fn(&Known) -> bool) -> Vec<usize> {
        let passing = (0..self.all.len()).rev().filter(|&at| test(&self.all[at]));
        let mut last: Vec<_> = passing.take(MAX_VISIBLE).collect();
        last.reverse();
        last
    }
}

/// A run of a statement.
#[derive(Clone, Copy)]
pub(super) struct Running {
    pub statement: StatementId,
    /// Which run of that statement it is, from 1.
    pub iteration: usize,
    pub started: u64,
    /// The address of its first instruction. Coming there again starts another run.
    pub first: usize,
}

/// A call in progress.
pub(super) struct Call<'p> {
    pub function: &'p Function,
    /// Where it is called.
    pub span: Span,
    /// Whether it has steps. The generated entry and the models of the library have none.
    pub is_shown: bool,
    /// Its number in the report, once it is there.
    pub listed: Option<usize>,
    pub running: Option<Running>,
    pub evaluation: Evaluation,
    /// The assignments of that run to variables with no address, with what those held before.
    pub assignments: Vec<(Span, &'p Variable, Option<Home>)>,
    pub locals: Roster<'p>,
}

impl<'p> Call<'p> {
    fn is_parameter(&self, test: impl Fn(&Variable) -> bool) -> bool {
        let mut bodies = self.function.body.iter();
        bodies.any(|body| body.declared_parameters.iter().any(&test))
    }

    /// Whether a local's name means it at a place.
    fn sees(&self, scopes: &Scopes, variable: &Variable, at: Span) -> bool {
        let is_parameter = || self.is_parameter(|it| it.span == variable.span);
        scopes
            .reaches(variable.span, at)
            .unwrap_or_else(is_parameter)
    }

    /// The positions of the locals and of the globals that can be named at a place in the running
    /// statement, which has this span.
    pub fn visible(
        &self,
        scopes: &Scopes,
        globals: &Roster,
        statement: Span,
        at: Span,
    ) -> [Vec<usize>; 2] {
        let started = self.running.map(|it| it.started);
        let is_local = |known: &Known| {
            // In a loop, one that is just being declared still has its value from the last round.
            let is_stale = statement.contains(known.variable.span)
                && known.written.is_some_and(|time| Some(time) < started);
            !is_stale && self.sees(scopes, known.variable, at)
        };
        let is_global = |known: &Known| {
            let Variable { name, span, .. } = known.variable;
            scopes.reaches(*span, at).unwrap_or_else(|| {
                (known.is_external || span.file == at.file)
                    && !self.is_parameter(|it| it.name == *name)
            })
        };
        [self.locals.last(is_local), globals.last(is_global)]
    }

    /// What a variable with no address held when the running statement read this name of it. An
    /// assignment comes first only if it ends before the name: else C orders it later, or not at all.
    pub fn read(
        &self,
        scopes: &Scopes,
        visible: &[usize],
        name: &[u8],
        at: Span,
    ) -> Option<Number> {
        let mut all = visible.iter().map(|&at| &self.locals.all[at]);
        let known = all.rfind(|it| it.variable.name.as_bytes() == name)?;
        let mut later = self.assignments.iter();
        let later = later.find(|it| ptr::eq(it.1, known.variable) && it.0.end > at.start);
        match later.map_or(Some(&known.home), |it| it.2.as_ref())? {
            Home::Number(number) if self.sees(scopes, known.variable, at) => Some(number.clone()),
            _ => None,
        }
    }
}
