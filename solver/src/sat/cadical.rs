//! CaDiCaL, with its work counted.

use crate::tuning::sat::{CACHED_CLAUSES, CADICAL_CALLBACK, CADICAL_TICK, CLAUSE, START};
use cadical_sys::{CaDiCal, Status, Terminator};
use fp2bv::gates::Clauses;
use fpverify_cfa::work::charge;
use std::mem::ManuallyDrop;

/// Literals are numbered as in DIMACS.
pub(super) struct Cadical(CaDiCal);

/// What the solver calls every few decisions.
struct Callback<F> {
    /// A second handle on the solver, which the first is busy running.
    statistics: ManuallyDrop<CaDiCal>,
    ticks: i64,
    must_stop: F,
}

impl<F: FnMut() -> bool> Terminator for Callback<F> {
    fn terminated(&mut self) -> bool {
        let ticks = self.statistics.get_statistic_value("ticks");
        let new = ticks.abs_diff(std::mem::replace(&mut self.ticks, ticks));
        let clauses = self.statistics.get_statistic_value("irredundant") as f64;
        charge((CADICAL_CALLBACK + CADICAL_TICK * new).scaled(1.0 + clauses / CACHED_CLAUSES));
        (self.must_stop)()
    }
}

impl Cadical {
    /// A solver that asks `must_stop` again and again while it solves, and tries `first_phase` for
    /// each variable first.
    pub fn new(first_phase: bool, must_stop: impl FnMut() -> bool + 'static) -> Self {
        charge(START);
        let mut solver = CaDiCal::new();
        solver.set("phase", first_phase.into());
        // SAFETY: a new handle owns nothing but a pointer to the C++ solver, which never moves. The
        // copy is never dropped, and only reads counters, which CaDiCaL allows in any state. Only
        // the solver itself calls the callback, so it is alive then.
        let statistics = ManuallyDrop::new(unsafe { std::ptr::read(&solver) });
        solver.connect_terminator(Callback {
            statistics,
            ticks: 0,
            must_stop,
        });
        Self(solver)
    }

    /// Keeps a literal from being simplified away.
    pub fn freeze(&mut self, literal: i32) {
        self.0.freeze(literal);
    }

    /// Assumes a literal for the next call of [`Self::solve`].
    pub fn assume(&mut self, literal: i32) {
        self.0.assume(literal);
    }

    pub fn solve(&mut self) -> Status {
        charge(CADICAL_CALLBACK);
        self.0.solve()
    }

    /// Whether a literal is true in the model.
    pub fn holds(&mut self, literal: i32) -> bool {
        (self.0.val(literal.abs()) > 0) == (literal > 0)
    }

    /// Whether the refutation has used an assumption.
    pub fn has_used(&mut self, literal: i32) -> bool {
        self.0.failed(literal)
    }
}

impl Clauses for Cadical {
    fn add(&mut self, literals: &[i32]) {
        charge(CLAUSE);
        self.0.clause6(literals);
    }
}
