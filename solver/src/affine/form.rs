//! Affine forms over symbols that range from -1 to 1, with this module's own rounding allowed for.

use super::lanes::{Block, LANES, total, vectorized};
use fpverify_domains::reals::middle_and_radius;

/// More than all underflows in one combination can lose.
const TINY: f64 = 1e-300;

/// At least the real that up to eight operations on positive numbers rounded to `value`.
#[inline]
pub(super) fn above(value: f64) -> f64 {
    value * (1.0 + 8.0 * f64::EPSILON) + TINY
}

/// A real within `error` of `center` plus a weighted sum of symbols.
#[derive(Clone, Copy, Debug)]
pub(super) struct Form {
    start: u32,
    blocks: u32,
    pub center: f64,
    /// At least the sum of the sizes of the weights.
    pub radius: f64,
    pub error: f64,
}

impl Form {
    /// Any real from `low` to `high`.
    #[inline]
    pub fn interval(low: f64, high: f64) -> Self {
        let (center, error) = middle_and_radius((low, high));
        Self::around(center, error)
    }

    /// Any real within `error` of `center`.
    #[inline]
    pub fn around(center: f64, error: f64) -> Self {
        Self {
            start: 0,
            blocks: 0,
            center,
            radius: 0.0,
            error,
        }
    }

    #[inline]
    pub fn bounds(&self) -> [f64; 2] {
        let reach = (self.radius + self.error).next_up();
        [
            (self.center - reach).next_down(),
            (self.center + reach).next_up(),
        ]
    }

    #[inline]
    pub fn is_finite(&self) -> bool {
        (self.center.abs() + self.radius + self.error) < f64::MAX / 4.0
    }

    #[inline]
    #[must_use]
    pub fn widened(self, error: f64) -> Self {
        Self {
            error: (self.error + error).next_up(),
            ..self
        }
    }
}

/// The weights of all forms of one evaluation.
#[derive(Debug, Default)]
pub(super) struct Store {
    blocks: Vec<Block>,
    parts: Vec<(f64, u32, u32)>,
    /// Blocks multiplied and added so far.
    pub work: u64,
}

impl Store {
    pub fn clear(&mut self) {
        self.blocks.clear();
    }

    /// The number of weights stored.
    pub fn size(&self) -> usize {
        self.blocks.len() * LANES
    }

    /// The weight of each symbol. Those beyond the end are zero.
    #[inline]
    pub fn weights(&self, form: &Form) -> &[f64] {
        self.row(form).as_flattened()
    }

    #[inline(always)]
    pub fn row(&self, form: &Form) -> &[Block] {
        &self.blocks[form.start as usize..][..form.blocks as usize]
    }

    /// `offset` plus the first symbols with these weights, whose sizes sum to at most `radius`.
    pub fn add_block(&mut self, weights: Block, radius: f64, offset: Form) -> Form {
        self.blocks.push(weights);
        Form {
            start: self.blocks.len() as u32 - 1,
            blocks: 1,
            radius,
            ..offset
        }
    }

    /// The same real, with its error as the weight of a symbol that is newer than all in the form.
    pub fn name_error(&mut self, form: Form, symbol: usize) -> Form {
        let (mut start, end) = (form.start as usize, (form.start + form.blocks) as usize);
        // The weights may be those of another form too, and so are copied.
        self.blocks.extend_from_within(start..end);
        start = self.blocks.len() - form.blocks as usize;
        self.blocks.resize(start + symbol / LANES + 1, [0.0; LANES]);
        self.blocks[start + symbol / LANES][symbol % LANES] = form.error;
        let (radius, blocks) = (
            (form.radius + form.error).next_up(),
            (symbol / LANES + 1) as u32,
        );
        Form {
            start: start as u32,
            blocks,
            radius,
            error: 0.0,
            ..form
        }
    }

    /// The exact weighted sum of some reals. Overflow gives a form that is not finite.
    #[inline]
    pub fn combine(&mut self, parts: impl IntoIterator<Item = (f64, Form)>) -> Form {
        let (mut center, mut error, mut size, mut count, mut blocks) = (0.0, 0.0, 0.0, 0.0, 0);
        self.parts.clear();
        for (weight, form) in parts {
            center += weight * form.center;
            error += weight.abs() * form.error;
            size += weight.abs() * (form.center.abs() + form.radius);
            count += 1.0;
            if form.blocks > 0 && weight != 0.0 {
                self.parts.push((weight, form.start, form.blocks));
                blocks = blocks.max(form.blocks);
                self.work += u64::from(form.blocks);
            }
        }
        self.work += 8 + count as u64;
        let start = self.blocks.len() as u32;
        let radius = if blocks == 0 {
            0.0
        } else {
            vectorized(
                #[inline(always)]
                || append_sum(&mut self.blocks, &self.parts, blocks),
            )
        };
        // A sum of n products is off by less than n half epsilons of the sum of their sizes.
        let inflation = 1.0 + (count + f64::from(blocks) + 16.0) * f64::EPSILON;
        let error = (error + size * (count * 0.5 * f64::EPSILON)) * inflation + TINY;
        Form {
            start,
            blocks,
            center,
            radius: radius * inflation,
            error,
        }
    }
}

/// Appends the weighted sum of some rows, and gives the sum of the sizes of its entries.
#[inline(always)]
fn append_sum(store: &mut Vec<Block>, parts: &[(f64, u32, u32)], blocks: u32) -> f64 {
    let mut sizes = [0.0; LANES];
    for block in 0..blocks {
        let mut sum = [0.0; LANES];
        for &(weight, start, length) in parts {
            if block < length {
                let row = &store[(start + block) as usize];
                for lane in 0..LANES {
                    sum[lane] += weight * row[lane];
                }
            }
        }
        for lane in 0..LANES {
            sizes[lane] += sum[lane].abs();
        }
        store.push(sum);
    }
    total(&sizes)
}
