//! Trying every point.

use super::Search;
use super::gauge::{Findings, Rigour, Spot};
use crate::Subject;
use crate::tuning::CONFIRMING_WORK;
use crate::tuning::Work;
use crate::tuning::{PIECE_WORK, WAVE};

/// The most points that can all be tried: those of one `float`.
pub const MAX_EXHAUSTIVE: u128 = 1 << 32;
impl Subject {
    /// The number of points, saturated.
    pub fn size(&self) -> u128 {
        let sizes = self
            .inputs
            .iter()
            .map(|input| input.axis.high.abs_diff(input.axis.low));
        sizes.fold(1, |product, size| {
            product.saturating_mul(size.saturating_add(1))
        })
    }
}

impl Search<'_> {
    /// Asks the oracle about every point whose bounds leave room for a score above the worst. The
    /// search before has made those few.
    pub(super) fn exhaust(&mut self) {
        self.gauge.rigour = Rigour {
            tolerance: 1e-12,
            ratio: f64::INFINITY,
            most: CONFIRMING_WORK,
        };
        self.findings = Findings {
            points: 0,
            skipped: Vec::new(),
            suspect: Spot::NONE,
            ..self.findings.clone()
        };
        let (inputs, size) = (&self.subject.inputs, self.subject.size() as u64);
        let length = ((PIECE_WORK / self.cost) as u64).clamp(1, size.div_ceil(16));
        let mut first = 0;
        while first < size && !self.findings.is_cut_short {
            let bar = self.findings.worst.fitness;
            let pieces = WAVE.min((size - first).div_ceil(length) as usize);
            self.spread(pieces, |piece, explorer| {
                let (gauge, start) = (&mut explorer.gauge, first + piece as u64 * length);
                let (mut point, mut rest) = (Vec::new(), i128::from(start));
                for input in inputs {
                    let count = input.axis.high - input.axis.low + 1;
                    point.push(input.axis.low + rest % count);
                    rest /= count;
                }
                for _ in start..size.min(start + length) {
                    if !gauge.is_within(Work::MAX) {
                        break;
                    }
                    gauge.fitness(&point, bar.max(gauge.findings.worst.fitness));
                    for (key, input) in point.iter_mut().zip(inputs) {
                        if *key < input.axis.high {
                            *key += 1;
                            break;
                        }
                        *key = input.axis.low;
                    }
                }
            });
            first += pieces as u64 * length;
        }
    }
}
