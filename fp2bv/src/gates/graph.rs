//! Single gates, simplified and shared as they are made.

use std::ops::Not;

use rustc_hash::FxHashMap;

/// The output of a gate, or its negation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Wire(u32);

impl Wire {
    pub(super) const FALSE: Self = Self(0);
    pub(super) const TRUE: Self = Self(1);

    pub(super) fn of_gate(index: usize) -> Self {
        Self(u32::try_from(2 * index).expect("a circuit has fewer than 2^31 gates"))
    }

    pub(super) fn gate(self) -> usize {
        self.0 as usize / 2
    }

    pub(super) fn is_negated(self) -> bool {
        self.0 & 1 == 1
    }

    pub(super) fn negated_if(self, condition: bool) -> Self {
        Self(self.0 ^ u32::from(condition))
    }

    pub(super) fn known(self) -> Option<bool> {
        (self.gate() == 0).then_some(self.is_negated())
    }

    fn plain(self) -> Self {
        Self(self.0 & !1)
    }
}

impl Not for Wire {
    type Output = Self;

    fn not(self) -> Self {
        self.negated_if(true)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Gate {
    False,
    Input,
    And([Wire; 2]),
    Xor([Wire; 2]),
    Choose([Wire; 3]),
    /// The carry of a full adder.
    Majority([Wire; 3]),
    /// The sum of a full adder.
    Parity([Wire; 3]),
}

impl Gate {
    pub fn operands(&self) -> &[Wire] {
        match self {
            Self::False | Self::Input => &[],
            Self::And(wires) | Self::Xor(wires) => wires,
            Self::Choose(wires) | Self::Majority(wires) | Self::Parity(wires) => wires,
        }
    }
}

/// Gates in dependency order.
pub(super) struct Graph {
    pub gates: Vec<Gate>,
    known: FxHashMap<Gate, Wire>,
}

impl Default for Graph {
    fn default() -> Self {
        Self {
            gates: vec![Gate::False],
            known: FxHashMap::default(),
        }
    }
}

impl Graph {
    pub fn input(&mut self) -> Wire {
        self.gates.push(Gate::Input);
        Wire::of_gate(self.gates.len() - 1)
    }

    fn share(&mut self, gate: Gate) -> Wire {
        *self.known.entry(gate).or_insert_with(|| {
            self.gates.push(gate);
            Wire::of_gate(self.gates.len() - 1)
        })
    }

    pub fn and(&mut self, x: Wire, y: Wire) -> Wire {
        let (x, y) = (x.min(y), x.max(y));
        if x == Wire::FALSE || x == !y {
            return Wire::FALSE;
        }
        if x == Wire::TRUE || x == y {
            return y;
        }
        if let Gate::And(inner) = self.gates[y.gate()] {
            if inner.contains(&!x) {
                return if y.is_negated() { x } else { Wire::FALSE };
            }
            if inner.contains(&x) && !y.is_negated() {
                return y;
            }
        }
        self.share(Gate::And([x, y]))
    }

    pub fn or(&mut self, x: Wire, y: Wire) -> Wire {
        !self.and(!x, !y)
    }

    pub fn xor(&mut self, x: Wire, y: Wire) -> Wire {
        let negated = x.is_negated() != y.is_negated();
        let (x, y) = (x.min(y).plain(), x.max(y).plain());
        let plain = match x {
            _ if x == y => Wire::FALSE,
            Wire::FALSE => y,
            _ => self.share(Gate::Xor([x, y])),
        };
        plain.negated_if(negated)
    }

    pub fn choose(&mut self, condition: Wire, then: Wire, otherwise: Wire) -> Wire {
        let (then, otherwise) = if condition.is_negated() {
            (otherwise, then)
        } else {
            (then, otherwise)
        };
        let condition = condition.plain();
        if condition == Wire::FALSE || then == otherwise {
            otherwise
        } else if then == Wire::TRUE || then == condition {
            self.or(condition, otherwise)
        } else if then == Wire::FALSE || then == !condition {
            self.and(!condition, otherwise)
        } else if otherwise == Wire::TRUE || otherwise == !condition {
            self.or(!condition, then)
        } else if otherwise == Wire::FALSE || otherwise == condition {
            self.and(condition, then)
        } else if then == !otherwise {
            self.xor(condition, otherwise)
        } else {
            let negated = then.is_negated();
            self.share(Gate::Choose([
                condition,
                then.plain(),
                otherwise.negated_if(negated),
            ]))
            .negated_if(negated)
        }
    }

    pub fn majority(&mut self, mut wires: [Wire; 3]) -> Wire {
        wires.sort_unstable();
        match wires {
            [x, y, z] if x == y || y == z => y,
            [x, y, z] if x == !y => z,
            [x, y, z] if y == !z => x,
            [Wire::FALSE, y, z] => self.and(y, z),
            [Wire::TRUE, y, z] => self.or(y, z),
            [x, ..] => {
                let negated = x.is_negated();
                self.share(Gate::Majority(wires.map(|wire| wire.negated_if(negated))))
                    .negated_if(negated)
            }
        }
    }

    pub fn parity(&mut self, wires: [Wire; 3]) -> Wire {
        let negated = wires.iter().filter(|wire| wire.is_negated()).count() % 2 == 1;
        let mut wires = wires.map(Wire::plain);
        wires.sort_unstable();
        let plain = match wires {
            [x, y, z] if x == y => z,
            [x, y, z] if y == z => x,
            [Wire::FALSE, y, z] => self.xor(y, z),
            _ => self.share(Gate::Parity(wires)),
        };
        plain.negated_if(negated)
    }
}
