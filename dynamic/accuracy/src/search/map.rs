//! The largest error seen in each cell of a grid over one or two inputs.

use fpverify_cfa::axis::{Axis, Key};

/// Divides one input's values into bins.
#[derive(Clone, Copy, Debug)]
pub struct Ruler {
    /// The position of the input.
    pub input: usize,
    /// The number of bins.
    pub bins: usize,
    /// Whether the bins hold equally many floats, instead of being equally wide.
    pub is_by_order: bool,
    axis: Axis,
    /// The bins in a unit of value or of order.
    density: f64,
}

impl Ruler {
    pub(super) fn new(input: usize, axis: Axis, bins: usize) -> Self {
        let (low, high) = axis.reals;
        let is_wide = high - low > 1e30 || low > 0.0 && high > 500.0 * low;
        let is_by_order = is_wide && axis.sort.format().is_some();
        let keys = axis.high.abs_diff(axis.low);
        let bins = bins.min(keys.saturating_add(1).try_into().unwrap_or(bins));
        Self {
            input,
            bins,
            is_by_order,
            axis,
            density: bins as f64 / if is_by_order { keys as f64 } else { high - low },
        }
    }

    /// Where a key lies, in bins from the low end.
    #[inline]
    pub fn position(&self, key: Key) -> f64 {
        let keys = key.abs_diff(self.axis.low);
        self.density
            * match self.is_by_order {
                true => u64::try_from(keys).map_or_else(|_| keys as f64, |keys| keys as f64),
                false => self.axis.real(key) - self.axis.reals.0,
            }
    }

    /// The number at a position.
    pub fn number(&self, position: f64) -> f64 {
        let (axis, offset) = (self.axis, position / self.density);
        match self.is_by_order {
            true => axis.real(axis.clamp(axis.low.saturating_add_unsigned(offset as u128))),
            false => axis.reals.0 + offset,
        }
    }
}

/// The largest score seen in each cell, whatever the other inputs were.
#[derive(Clone, Debug, Default)]
pub struct ErrorMap {
    /// At most two.
    pub rulers: Vec<Ruler>,
    /// The last ruler's bin changes fastest. A cell in which nothing was measured is negative.
    pub cells: Vec<f64>,
}

impl ErrorMap {
    /// A map over the first two of these inputs, or the only one.
    pub(super) fn new(inputs: &[(usize, Axis)]) -> Self {
        let bins = if inputs.len() == 1 { 256 } else { 48 };
        let ruler = |&(input, axis)| Ruler::new(input, axis, bins);
        let rulers: Vec<_> = inputs.iter().take(2).map(ruler).collect();
        Self {
            cells: vec![-1.0; rulers.iter().map(|ruler| ruler.bins).product()],
            rulers,
        }
    }

    #[inline]
    pub(super) fn add(&mut self, point: &[Key], score: f64) {
        let cell = self.rulers.iter().fold(0, |cell, ruler| {
            let bin = ruler.position(point[ruler.input]) as usize;
            cell * ruler.bins + bin.min(ruler.bins - 1)
        });
        if let Some(cell) = self.cells.get_mut(cell) {
            *cell = cell.max(score);
        }
    }

    pub(super) fn merge(&mut self, other: &Self) {
        for (own, new) in self.cells.iter_mut().zip(&other.cells) {
            *own = own.max(*new);
        }
    }
}
