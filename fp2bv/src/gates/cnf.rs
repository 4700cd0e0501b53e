//! Clauses for the gates that a wire depends on, and for no others.

use std::collections::BinaryHeap;
use std::fmt;

use super::Gates;
use super::graph::{Gate, Graph, Wire};

/// Takes clauses, whose literals are numbered as in DIMACS.
pub trait Clauses {
    /// Requires one of `literals` to hold.
    fn add(&mut self, literals: &[i32]);
}

/// Which gates of one circuit have been given to one solver, and as which variables.
#[derive(Default)]
pub struct Cnf {
    /// By gate; zero for a gate with no variable.
    variables: Vec<i32>,
    count: i32,
}

/// A gate that needs clauses.
struct Needed {
    gate: usize,
    /// Whether its only user is a conjunction that takes over its operands.
    absorbed: bool,
}

impl Cnf {
    /// The number of variables so far.
    pub fn variables(&self) -> usize {
        self.count as usize
    }

    /// The literal of `wire`, if it has one yet.
    pub fn existing(&self, wire: Wire) -> Option<i32> {
        let variable = *self
            .variables
            .get(wire.gate())
            .filter(|&&variable| variable != 0)?;
        Some(if wire.is_negated() {
            -variable
        } else {
            variable
        })
    }

    /// Adds clauses that make `wire` true.
    pub fn assert(&mut self, gates: &Gates, wire: Wire, clauses: &mut impl Clauses) {
        let literal = self.literals(gates, &[wire], clauses);
        clauses.add(&literal);
    }

    /// Literals equal to `wires`, defined by clauses for the gates that have none yet.
    pub fn literals(
        &mut self,
        gates: &Gates,
        wires: &[Wire],
        clauses: &mut impl Clauses,
    ) -> Vec<i32> {
        let graph = gates.graph.borrow();
        self.variables.resize(graph.gates.len(), 0);
        for needed in self
            .cone(&graph, wires)
            .iter()
            .rev()
            .filter(|needed| !needed.absorbed)
        {
            self.count += 1;
            self.variables[needed.gate] = self.count;
            self.define(&graph, needed.gate, clauses);
        }
        wires.iter().map(|&wire| self.literal(wire)).collect()
    }

    fn literal(&self, wire: Wire) -> i32 {
        self.existing(wire)
            .expect("operands are defined before their users")
    }

    /// The undefined gates below `roots`, users first.
    fn cone(&self, graph: &Graph, roots: &[Wire]) -> Vec<Needed> {
        let undefined = |wire: &&Wire| self.existing(**wire).is_none();
        // One entry for each use, with whether that use is as an operand of a conjunction.
        let mut uses: BinaryHeap<(usize, bool)> = roots
            .iter()
            .filter(undefined)
            .map(|wire| (wire.gate(), false))
            .collect();
        let mut cone: Vec<Needed> = Vec::new();
        while let Some((gate, conjoined)) = uses.pop() {
            if let Some(last) = cone.last_mut().filter(|last| last.gate == gate) {
                last.absorbed = false;
                continue;
            }
            let conjunction = matches!(graph.gates[gate], Gate::And(_));
            cone.push(Needed {
                gate,
                absorbed: conjunction && conjoined,
            });
            let operands = graph.gates[gate].operands().iter().filter(undefined);
            uses.extend(operands.map(|wire| (wire.gate(), conjunction && !wire.is_negated())));
        }
        cone
    }

    fn define(&self, graph: &Graph, gate: usize, clauses: &mut impl Clauses) {
        let out = self.variables[gate];
        let literal = |wire| self.literal(wire);
        match graph.gates[gate] {
            Gate::False => clauses.add(&[-out]),
            Gate::Input => {}
            Gate::And(operands) => {
                let mut sufficient = vec![out];
                let mut pending = operands.to_vec();
                while let Some(wire) = pending.pop() {
                    match self.existing(wire) {
                        Some(operand) => {
                            clauses.add(&[-out, operand]);
                            sufficient.push(-operand);
                        }
                        None => pending.extend(graph.gates[wire.gate()].operands()),
                    }
                }
                clauses.add(&sufficient);
            }
            Gate::Xor(operands) => {
                let [x, y] = operands.map(literal);
                for (s, t) in [(1, 1), (1, -1), (-1, 1), (-1, -1)] {
                    clauses.add(&[s * x, t * y, -s * t * out]);
                }
            }
            Gate::Choose(operands) => {
                let [condition, then, otherwise] = operands.map(literal);
                for s in [1, -1] {
                    clauses.add(&[-condition, s * then, -s * out]);
                    clauses.add(&[condition, s * otherwise, -s * out]);
                    // Redundant, but lets equal choices propagate before the condition is known.
                    clauses.add(&[s * then, s * otherwise, -s * out]);
                }
            }
            Gate::Majority(operands) => {
                let [x, y, z] = operands.map(literal);
                for s in [1, -1] {
                    for (p, q) in [(x, y), (x, z), (y, z)] {
                        clauses.add(&[s * p, s * q, -s * out]);
                    }
                }
            }
            Gate::Parity(operands) => {
                let [x, y, z] = operands.map(literal);
                for (s, t) in [(1, 1), (1, -1), (-1, 1), (-1, -1)] {
                    for u in [1, -1] {
                        clauses.add(&[s * x, t * y, u * z, -s * t * u * out]);
                    }
                }
            }
        }
    }
}

/// Collects clauses, and displays them as a DIMACS file.
#[derive(Default)]
pub struct Dimacs {
    /// Each clause ends in a zero.
    literals: Vec<i32>,
}

impl Dimacs {
    /// The greatest variable in any clause.
    pub fn variables(&self) -> usize {
        self.literals
            .iter()
            .map(|literal| literal.unsigned_abs() as usize)
            .max()
            .unwrap_or(0)
    }

    /// The clauses, in the order that they came.
    pub fn clauses(&self) -> impl Iterator<Item = &[i32]> {
        self.literals
            .split_inclusive(|&literal| literal == 0)
            .map(|clause| &clause[..clause.len() - 1])
    }
}

impl Clauses for Dimacs {
    fn add(&mut self, literals: &[i32]) {
        self.literals.extend(literals);
        self.literals.push(0);
    }
}

impl fmt::Display for Dimacs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "p cnf {} {}", self.variables(), self.clauses().count())?;
        self.literals.iter().try_for_each(|literal| match literal {
            0 => f.write_str("0\n"),
            _ => write!(f, "{literal} "),
        })
    }
}
