//! A small dense linear program over the symbols. It only proposes multipliers: what follows from
//! them is worked out rigorously elsewhere, so nothing here needs to be exact.

const TOLERANCE: f64 = 1e-9;

/// The dual simplex method on `minimize c·x` with `A x <= b` and each `x` from -1 to 1.
///
/// Variables below `columns` are the `x`; the others are the left sides of the rows.
#[derive(Debug, Default)]
pub(super) struct Simplex {
    columns: usize,
    /// Each basic variable in terms of the others.
    tableau: Vec<f64>,
    costs: Vec<f64>,
    limits: Vec<f64>,
    basic: Vec<usize>,
    nonbasic: Vec<usize>,
    /// The value of each nonbasic variable, which is at a bound.
    values: Vec<f64>,
    /// For each row, how much of it to add to the objective to get the best bound.
    pub multipliers: Vec<f64>,
    /// Entries updated so far.
    pub work: u64,
}

impl Simplex {
    pub fn start(&mut self, columns: usize, costs: impl Iterator<Item = f64>) {
        self.columns = columns;
        self.costs.clear();
        self.costs
            .extend(costs.chain(std::iter::repeat(0.0)).take(columns));
        self.values = self
            .costs
            .iter()
            .map(|&cost| if cost > 0.0 { -1.0 } else { 1.0 })
            .collect();
        self.nonbasic = (0..columns).collect();
        self.tableau.clear();
        self.limits.clear();
        self.basic.clear();
    }

    pub fn add_row(&mut self, weights: impl Iterator<Item = f64>, limit: f64) {
        self.tableau
            .extend(weights.chain(std::iter::repeat(0.0)).take(self.columns));
        self.basic.push(self.columns + self.limits.len());
        self.limits.push(limit);
    }

    /// Pivots until the objective is optimal or above `enough`. Gives the multiplier of the
    /// objective itself, which is zero if the rows contradict each other without it.
    pub fn solve(&mut self, enough: f64) -> f64 {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") {
            #[target_feature(enable = "avx2")]
            fn wide(simplex: &mut Simplex, enough: f64) -> f64 {
                simplex.iterate(enough)
            }
            // SAFETY: the processor has AVX2.
            return unsafe { wide(self, enough) };
        }
        self.iterate(enough)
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
                        -excess.signum() * self.row(row)[column],
                    );
                }
                return 0.0;
            };
            self.values[column] = self.limit(self.basic[row]).unwrap_or(excess.signum());
            self.pivot(row, column);
        }
        (0..self.columns).for_each(|column| self.weigh(self.nonbasic[column], -self.costs[column]));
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
                .zip(self.values.iter().copied()),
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
    fn row(&self, row: usize) -> &[f64] {
        &self.tableau[row * self.columns..][..self.columns]
    }

    /// The basic variable that is farthest out of bounds, and by how much, with its sign.
    #[inline(always)]
    fn most_violated(&self) -> Option<(usize, f64)> {
        let mut worst = (0, 0f64);
        for (row, &variable) in self.basic.iter().enumerate() {
            let value = dot(self.row(row), &self.values);
            let excess = match self.limit(variable) {
                Some(limit) => (value - limit).max(0.0),
                None => value - value.clamp(-1.0, 1.0),
            };
            if excess.abs() > worst.1.abs() {
                worst = (row, excess);
            }
        }
        (worst.1.abs() > TOLERANCE).then_some(worst)
    }

    /// The cheapest variable to move so as to mend a row. Cheaper ones that cannot mend it alone
    /// are flipped to their other bound on the way.
    #[inline(always)]
    fn entering(&mut self, row: usize, excess: f64) -> Option<usize> {
        let mut candidates = Vec::new();
        for (column, &entry) in self.row(row).iter().enumerate() {
            let at_top = self.nonbasic[column] >= self.columns || self.values[column] > 0.0;
            if entry * excess.signum() * if at_top { 1.0 } else { -1.0 } > TOLERANCE {
                candidates.push(((self.costs[column] / entry).abs(), column, entry.abs()));
            }
        }
        candidates.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let mut left = excess.abs();
        for (_, column, entry) in candidates {
            left -= 2.0 * entry;
            if self.nonbasic[column] >= self.columns || left <= TOLERANCE {
                return Some(column);
            }
            self.values[column] = -self.values[column];
        }
        None
    }

    #[inline(always)]
    fn pivot(&mut self, row: usize, column: usize) {
        let inverse = 1.0 / self.row(row)[column];
        let mut solved: Vec<f64> = self.row(row).iter().map(|entry| -entry * inverse).collect();
        solved[column] = inverse;
        for other in self
            .tableau
            .chunks_exact_mut(self.columns)
            .chain([&mut self.costs[..]])
        {
            let factor = std::mem::take(&mut other[column]);
            if factor != 0.0 {
                other
                    .iter_mut()
                    .zip(&solved)
                    .for_each(|(entry, part)| *entry += factor * part);
            }
        }
        self.tableau[row * self.columns..][..self.columns].copy_from_slice(&solved);
        std::mem::swap(&mut self.basic[row], &mut self.nonbasic[column]);
        self.work += self.tableau.len() as u64;
    }
}

#[inline(always)]
fn dot(a: &[f64], b: &[f64]) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let mut sums = [0.0; 8];
    for (a, b) in a.iter().zip(b) {
        (0..8).for_each(|lane| sums[lane] += a[lane] * b[lane]);
    }
    sums.iter().sum::<f64>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f64>()
}
