//! A small dense linear program over the symbols. It only proposes multipliers: what follows from
//! them is worked out rigorously elsewhere, so nothing here needs to be exact.
//!
//! The method is the dual simplex method for bounded variables (Lemke, 1954). Checking its answer
//! afterwards follows Neumaier and Shcherbina, "Safe bounds in linear and mixed-integer linear
//! programming", 2004.

use fpverify_domains::linear::lanes::{Block, LANES, add_scaled, sum_over, vectorized};

const TOLERANCE: f64 = 1e-9;

/// The dual simplex method on `minimize c·x` with `A x <= b` and each `x` from -1 to 1.
///
/// Variables below `columns` are the `x`; the others are the left sides of the rows.
#[derive(Debug, Default)]
pub(super) struct Simplex {
    columns: usize,
    /// The blocks in a row.
    stride: usize,
    /// Each basic variable in terms of the others.
    tableau: Vec<Block>,
    costs: Vec<Block>,
    limits: Vec<f64>,
    basic: Vec<usize>,
    nonbasic: Vec<usize>,
    /// The value of each nonbasic variable, which is at a bound.
    values: Vec<Block>,
    candidates: Vec<(f64, usize, f64)>,
    /// For each row, how much of it to add to the objective to get the best bound.
    pub multipliers: Vec<f64>,
    /// Entries updated so far.
    pub work: u64,
}

impl Simplex {
    /// Starts a program whose objective is `scale` times `costs`.
    pub fn start(&mut self, columns: usize, scale: f64, costs: &[Block]) {
        (self.columns, self.stride) = (columns, columns.div_ceil(LANES));
        self.costs = vec![[0.0; LANES]; self.stride];
        add_scaled(&mut self.costs, scale, costs);
        self.values = self
            .costs
            .iter()
            .map(|costs| costs.map(|cost| if cost > 0.0 { -1.0 } else { 1.0 }))
            .collect();
        self.nonbasic = (0..columns).collect();
        self.tableau.clear();
        self.limits.clear();
        self.basic.clear();
    }

    pub fn add_row(&mut self, scale: f64, weights: &[Block], limit: f64) {
        let start = self.tableau.len();
        self.tableau.resize(start + self.stride, [0.0; LANES]);
        add_scaled(&mut self.tableau[start..], scale, weights);
        self.basic.push(self.columns + self.limits.len());
        self.limits.push(limit);
    }

    /// Pivots until the objective is optimal or above `enough`. Gives the multiplier of the
    /// objective itself, which is zero if the rows contradict each other without it.
    pub fn solve(&mut self, enough: f64) -> f64 {
        vectorized(
            #[inline(always)]
            || self.iterate(enough),
        )
    }

    #[inline(always)]
    fn iterate(&mut self, enough: f64) -> f64 {
        self.multipliers.clear();
        self.multipliers.resize(self.limits.len(), 0.0);
        for _ in 0..2 * (self.columns + self.limits.len()) {
            let Some((row, excess)) = self
                .most_violated()
                .filter(|_| dot(&self.costs, &self.values) <= enough)
            else {
                break;
            };
            let Some(column) = self.entering(row, excess) else {
                self.weigh(self.basic[row], 1.0);
                for column in 0..self.columns {
                    self.weigh(
                        self.nonbasic[column],
                        -excess.signum() * self.row(row).as_flattened()[column],
                    );
                }
                return 0.0;
            };
            self.values.as_flattened_mut()[column] =
                self.limit(self.basic[row]).unwrap_or(excess.signum());
            self.pivot(row, column);
        }
        (0..self.columns).for_each(|column| {
            self.weigh(self.nonbasic[column], -self.costs.as_flattened()[column])
        });
        1.0
    }

    /// The `x` at which the last solve ended.
    pub fn point(&self) -> Vec<f64> {
        let basic = self
            .basic
            .iter()
            .enumerate()
            .map(|(row, &variable)| (variable, dot(self.row(row), &self.values)));
        let mut point = vec![0.0; self.columns];
        for (variable, value) in basic.chain(
            self.nonbasic
                .iter()
                .copied()
                .zip(self.values.as_flattened().iter().copied()),
        ) {
            if let Some(coordinate) = point.get_mut(variable) {
                *coordinate = value;
            }
        }
        point
    }

    fn weigh(&mut self, variable: usize, multiplier: f64) {
        if let Some(row) = variable.checked_sub(self.columns) {
            self.multipliers[row] = multiplier.max(0.0);
        }
    }

    #[inline(always)]
    fn limit(&self, variable: usize) -> Option<f64> {
        variable
            .checked_sub(self.columns)
            .map(|row| self.limits[row])
    }

    #[inline(always)]
    fn row(&self, row: usize) -> &[Block] {
        &self.tableau[row * self.stride..][..self.stride]
    }

    /// The basic variable whose bound is farthest off, and its excess, with its sign.
    #[inline(always)]
    fn most_violated(&self) -> Option<(usize, f64)> {
        let (mut worst, mut farthest) = (None, 0.0);
        for row in 0..self.basic.len() {
            let value = dot(self.row(row), &self.values);
            let excess = match self.limit(self.basic[row]) {
                Some(limit) => (value - limit).max(0.0),
                None => value - value.clamp(-1.0, 1.0),
            };
            if excess.abs() > TOLERANCE {
                let distance = excess * excess / (TOLERANCE + dot(self.row(row), self.row(row)));
                if distance > farthest {
                    (worst, farthest) = (Some((row, excess)), distance);
                }
            }
        }
        worst
    }

    /// The cheapest variable to move so as to mend a row. Cheaper ones that cannot mend it alone
    /// are flipped to their other bound on the way.
    #[inline(always)]
    fn entering(&mut self, row: usize, excess: f64) -> Option<usize> {
        let entries = self.tableau[row * self.stride..].as_flattened();
        let (values, costs) = (self.values.as_flattened_mut(), self.costs.as_flattened());
        self.candidates.clear();
        for column in 0..self.columns {
            let side = if self.nonbasic[column] >= self.columns {
                1.0
            } else {
                values[column]
            };
            let help = entries[column] * excess.signum() * side;
            if help > TOLERANCE {
                self.candidates
                    .push((costs[column].abs() / help, column, help));
            }
        }
        let mut left = excess.abs();
        while !self.candidates.is_empty() {
            let mut cheapest = 0;
            for at in 1..self.candidates.len() {
                if self.candidates[at].0 < self.candidates[cheapest].0 {
                    cheapest = at;
                }
            }
            let (_, column, help) = self.candidates.swap_remove(cheapest);
            left -= 2.0 * help;
            if self.nonbasic[column] >= self.columns || left <= TOLERANCE {
                return Some(column);
            }
            values[column] = -values[column];
        }
        None
    }

    #[inline(always)]
    fn pivot(&mut self, row: usize, column: usize) {
        let (inverse, stride) = (1.0 / self.row(row).as_flattened()[column], self.stride);
        let mut solved = vec![[0.0; LANES]; stride];
        add_scaled(&mut solved, -inverse, self.row(row));
        // With one less here, adding a multiple also takes out the entry that it replaces.
        solved.as_flattened_mut()[column] = inverse - 1.0;
        for other in 0..=self.basic.len() {
            let other = self
                .tableau
                .get_mut(other * stride..(other + 1) * stride)
                .unwrap_or(&mut self.costs);
            let factor = other.as_flattened()[column];
            if factor != 0.0 {
                add_scaled(other, factor, &solved);
            }
        }
        solved.as_flattened_mut()[column] = inverse;
        self.tableau[row * stride..][..stride].copy_from_slice(&solved);
        std::mem::swap(&mut self.basic[row], &mut self.nonbasic[column]);
        self.work += (self.tableau.len() + 4 * self.basic.len() + 4 * self.columns) as u64;
    }
}

#[inline(always)]
fn dot(a: &[Block], b: &[Block]) -> f64 {
    sum_over(a, b, |a, b| a * b)
}
