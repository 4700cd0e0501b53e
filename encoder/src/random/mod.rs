//! Seeded random terms and values, for the tests of this crate and of those that use it.

mod arithmetic;
mod operations;

pub use operations::operations;

use crate::term::{Term, Terms};
use fastrand::Rng;
use fpverify_cfa::axis::Axis;
use fpverify_cfa::range::Range;
use fpverify_cfa::sample::{self, Style};
use fpverify_cfa::{Format, Op, RoundingMode, Sort, Value};

/// Any value of a sort. Special numbers, and bit patterns with long runs, are likely.
pub fn value(rng: &mut Rng, sort: Sort) -> Value {
    if sort.width() >= 16 && rng.bool() {
        let axis = Axis::new(&Range::full(sort));
        return axis.value(sample::draw(&axis, Style::any(rng), rng));
    }
    let (run, any) = (sort.mask() >> rng.u32(..sort.width()), rng.u128(..));
    let patterns = [
        0,
        1,
        !0,
        run,
        !run,
        sort.mask() >> 1,
        any,
        any & !run,
        any | !run,
    ];
    let sign = u128::from(rng.bool()) << (sort.width() - 1);
    Value::new(sort, patterns[rng.usize(..patterns.len())] ^ sign)
}

/// A growing graph of terms.
pub struct Generator {
    /// Where all choices come from.
    pub rng: Rng,
    /// The graph.
    pub terms: Terms,
    /// The terms that may become operands, oldest first.
    pub made: Vec<Term>,
    /// The format of [`Self::arithmetic`].
    pub format: Format,
    /// Its rounding mode.
    pub mode: RoundingMode,
    /// Whether an operand may be a new variable.
    pub adds_variables: bool,
}

impl Generator {
    /// An empty graph, with one of some formats, and most often rounding to nearest.
    pub fn new(seed: u64, formats: &[Format]) -> Self {
        let mut rng = Rng::with_seed(seed);
        Self {
            format: formats[rng.usize(..formats.len())],
            mode: (RoundingMode::ALL.get(rng.usize(..12)).copied()).unwrap_or_default(),
            rng,
            terms: Terms::default(),
            made: Vec::new(),
            adds_variables: false,
        }
    }

    /// One of some things.
    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    /// Adds a variable.
    pub fn variable(&mut self, sort: Sort) -> Term {
        let variable = self.terms.variable(sort);
        self.made.push(variable);
        variable
    }

    /// Most often one of the last terms of a sort.
    pub fn recent(&mut self, sort: Sort) -> Term {
        let fitting = self.made.iter().rev().copied();
        let fitting: Vec<_> = fitting
            .filter(|&it| self.terms.sort(it) == sort)
            .take(4)
            .collect();
        match self.rng.u8(..8) {
            2.. if !fitting.is_empty() => self.pick(&fitting),
            1.. if self.adds_variables => self.variable(sort),
            _ => self.terms.constant(value(&mut self.rng, sort)),
        }
    }

    /// Adds one of some operations, with the sorts of their operands, and does not simplify it.
    pub fn grow(&mut self, operations: &[(Op, Vec<Sort>)]) -> Term {
        let (op, sorts) = self.pick(operations);
        let operands: Vec<_> = sorts.into_iter().map(|sort| self.recent(sort)).collect();
        let other = self.pick(&RoundingMode::ALL);
        let mode = if self.rng.u8(..8) == 0 {
            other
        } else {
            self.mode
        };
        let term = self.terms.apply_verbatim(op, mode, &operands);
        self.made.push(term);
        term
    }
}
