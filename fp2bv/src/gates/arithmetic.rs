//! Adders, multipliers, dividers and shifters. Words are slices, least significant wire first.

use std::collections::VecDeque;

use super::graph::{Graph, Wire};

impl Graph {
    /// The sum and the carry out.
    pub fn add(&mut self, x: &[Wire], y: &[Wire], mut carry: Wire) -> (Vec<Wire>, Wire) {
        let sum = x.iter().zip(y).map(|(&x, &y)| {
            let sum = self.parity([x, y, carry]);
            carry = self.majority([x, y, carry]);
            sum
        });
        (sum.collect(), carry)
    }

    /// The borrow chain of `x - y`, which a subtraction of the same words shares.
    pub fn less(&mut self, x: &[Wire], y: &[Wire]) -> Wire {
        x.iter().zip(y).fold(Wire::FALSE, |borrow, (&x, &y)| {
            self.majority([!x, y, borrow])
        })
    }

    pub fn multiply(&mut self, x: &[Wire], y: &[Wire], width: usize) -> Vec<Wire> {
        let constant = |word: &[Wire]| {
            word.iter()
                .map(|wire| wire.known())
                .collect::<Option<Vec<_>>>()
        };
        let mut sum = Columns::new(width);
        match (constant(x), constant(y)) {
            (Some(factor), _) => sum.add_multiple(y, &factor),
            (_, Some(factor)) => sum.add_multiple(x, &factor),
            _ if x == y => {
                for (i, &high) in x.iter().enumerate() {
                    sum.add(2 * i, high);
                    for (j, &low) in x[..i].iter().enumerate().take(width.saturating_sub(i + 1)) {
                        sum.add(i + j + 1, self.and(high, low));
                    }
                }
            }
            _ => {
                for (i, &row) in x.min(y).iter().enumerate() {
                    for (j, &wire) in x.max(y).iter().enumerate().take(width.saturating_sub(i)) {
                        sum.add(i + j, self.and(row, wire));
                    }
                }
            }
        }
        sum.total(self)
    }

    /// Restoring division, one row for each wire of `low`.
    pub fn long_divide(
        &mut self,
        high: &[Wire],
        low: &[Wire],
        divisor: &[Wire],
    ) -> (Vec<Wire>, Vec<Wire>) {
        let inverted: Vec<Wire> = divisor
            .iter()
            .map(|&wire| !wire)
            .chain([Wire::TRUE])
            .collect();
        let mut remainder = high.to_vec();
        let mut quotient = vec![Wire::FALSE; low.len()];
        for (digit, &next) in quotient.iter_mut().zip(low).rev() {
            remainder.insert(0, next);
            let (difference, fits) = self.add(&remainder, &inverted, Wire::TRUE);
            // A remainder grows neither past the dividend so far nor past the divisor.
            let live = significant(&remainder).min(significant(divisor));
            remainder.pop();
            remainder[live..].fill(Wire::FALSE);
            for (wire, &reduced) in remainder[..live].iter_mut().zip(&difference) {
                *wire = self.choose(fits, reduced, *wire);
            }
            *digit = fits;
        }
        (quotient, remainder)
    }

    /// Shifts toward index zero, and tells whether a set wire fell off.
    ///
    /// Long steps come first, so that a user of only the lowest wires needs few gates.
    pub fn shift_down(&mut self, mut word: Vec<Wire>, amount: &[Wire]) -> (Vec<Wire>, Wire) {
        let (steps, beyond) = self.split_amount(amount, word.len());
        let mut sticky = Wire::FALSE;
        let stages = steps
            .iter()
            .enumerate()
            .map(|(stage, &active)| (1 << stage, active));
        for (step, active) in stages.chain([(word.len(), beyond)]).rev() {
            if active == Wire::FALSE {
                continue;
            }
            let any = self.any(&word[..step]);
            let lost = self.and(active, any);
            sticky = self.or(sticky, lost);
            for index in 0..word.len() {
                let moved = word.get(index + step).copied().unwrap_or(Wire::FALSE);
                word[index] = self.choose(active, moved, word[index]);
            }
        }
        (word, sticky)
    }

    /// Wire `i` of the result tells whether `i < count`.
    pub fn low_mask(&mut self, width: usize, count: &[Wire]) -> Vec<Wire> {
        let (steps, beyond) = self.split_amount(count, width);
        let mut mask = vec![Wire::FALSE];
        for &step in steps {
            let upper: Vec<Wire> = mask.iter().map(|&wire| self.and(step, wire)).collect();
            mask = mask
                .iter()
                .map(|&wire| self.or(step, wire))
                .chain(upper)
                .collect();
        }
        mask.resize(width, Wire::FALSE);
        mask.iter().map(|&wire| self.or(beyond, wire)).collect()
    }

    /// The wires of `amount` that are worth less than `width`, and whether any other is set.
    fn split_amount<'a>(&mut self, amount: &'a [Wire], width: usize) -> (&'a [Wire], Wire) {
        let (steps, rest) =
            amount.split_at(amount.len().min(width.next_power_of_two().ilog2() as usize));
        (steps, self.any(rest))
    }

    /// Whether any wire of `word` is set.
    fn any(&mut self, word: &[Wire]) -> Wire {
        word.iter().fold(Wire::FALSE, |any, &x| self.or(any, x))
    }
}

/// The length of `word` without the constant zeros at its top.
fn significant(word: &[Wire]) -> usize {
    word.iter()
        .rposition(|&wire| wire != Wire::FALSE)
        .map_or(0, |top| top + 1)
}

/// A sum of wires and constants, by weight. What outweighs the last column is dropped.
struct Columns {
    wires: Vec<VecDeque<Wire>>,
    constants: Vec<i64>,
}

impl Columns {
    fn new(width: usize) -> Self {
        Self {
            wires: vec![VecDeque::new(); width],
            constants: vec![0; width],
        }
    }

    fn add(&mut self, column: usize, wire: Wire) {
        match (wire.known(), self.wires.get_mut(column)) {
            (Some(value), _) => self.add_constant(column, value.into()),
            (None, Some(wires)) => wires.push_back(wire),
            (None, None) => {}
        }
    }

    fn add_constant(&mut self, column: usize, value: i64) {
        if let Some(constant) = self.constants.get_mut(column) {
            *constant += value;
        }
    }

    /// Adds `word * factor`, with one subtraction and one addition for a long run of ones.
    fn add_multiple(&mut self, word: &[Wire], factor: &[bool]) {
        let digit = |index: usize| factor.get(index).copied().unwrap_or(false);
        let mut carry = false;
        for shift in 0..=factor.len() {
            if digit(shift) == carry {
                continue;
            }
            carry = digit(shift + 1) && (carry || digit(shift + 2));
            for (index, &wire) in word.iter().enumerate() {
                // Minus a wire is its negation minus one.
                self.add(shift + index, wire.negated_if(carry));
                self.add_constant(shift + index, -i64::from(carry));
            }
        }
    }

    fn total(mut self, graph: &mut Graph) -> Vec<Wire> {
        let columns = 0..self.wires.len();
        let column = |index: usize| {
            let mut wires = std::mem::take(&mut self.wires[index]);
            let constant = self.constants[index];
            self.add_constant(index + 1, constant >> 1);
            if constant & 1 == 1 {
                wires.push_front(Wire::TRUE);
            }
            if wires.len().is_multiple_of(2) {
                wires.push_front(Wire::FALSE);
            }
            while wires.len() > 1 {
                let operands = [wires[0], wires[1], wires[2]];
                wires.drain(..3);
                // A chain of adders solves faster than a balanced tree.
                wires.push_front(graph.parity(operands));
                self.add(index + 1, graph.majority(operands));
            }
            wires[0]
        };
        columns.map(column).collect()
    }
}
