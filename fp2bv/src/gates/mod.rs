//! Bit-vectors as a graph of gates, and its translation to clauses.
//!
//! ```
//! use fp2bv::gates::{Cnf, Dimacs, Gates};
//! use fp2bv::{Float, Format, Mode, RoundingMode};
//!
//! // Is there a half-precision x with x + x == x?
//! let gates = &Gates::default();
//! let x = Float::from_bits(gates, Format::BINARY16, gates.input(16));
//! let (sum, _) = x.add(gates, x, Mode::constant(gates, RoundingMode::NearestEven));
//! let goal = sum.equal(gates, x);
//!
//! let mut dimacs = Dimacs::default();
//! Cnf::default().assert(gates, goal, &mut dimacs);
//! assert!(dimacs.to_string().starts_with("p cnf "));
//! ```

mod arithmetic;
mod cnf;
mod graph;
mod words;

use std::cell::RefCell;

pub use cnf::{Clauses, Cnf, Dimacs};
pub use graph::Wire;
use graph::{Gate, Graph};

/// A circuit under construction. Equal gates are shared, and constants are folded away.
#[derive(Default)]
pub struct Gates {
    graph: RefCell<Graph>,
    /// The wires of every bus, end to end.
    buses: RefCell<Vec<Wire>>,
}

/// A word of wires.
#[derive(Clone, Copy, Debug)]
pub struct Bus {
    start: usize,
    width: u32,
}

impl Gates {
    /// A word of new inputs.
    pub fn input(&self, width: u32) -> Bus {
        let mut graph = self.graph.borrow_mut();
        self.bus((0..width).map(|_| graph.input()))
    }

    /// The number of gates and inputs so far, whether or not anything uses them.
    pub fn size(&self) -> usize {
        self.graph.borrow().gates.len()
    }

    /// The wires of `bus`, least significant first.
    pub fn wires(&self, bus: Bus) -> Vec<Wire> {
        self.buses.borrow()[bus.start..][..bus.width as usize].to_vec()
    }

    fn bus(&self, wires: impl IntoIterator<Item = Wire>) -> Bus {
        let mut buses = self.buses.borrow_mut();
        let start = buses.len();
        buses.extend(wires);
        Bus {
            start,
            width: (buses.len() - start) as u32,
        }
    }

    /// Evaluates every gate in 64 cases at once: bit `i` of each value belongs to case `i`.
    ///
    /// `input` gives the values of each input wire, and is asked in the order of their creation.
    pub fn simulate(&self, mut input: impl FnMut(Wire) -> u64) -> Simulation {
        let graph = self.graph.borrow();
        let mut simulation = Simulation(Vec::with_capacity(graph.gates.len()));
        for (index, &gate) in graph.gates.iter().enumerate() {
            let of = |wire| simulation.value(wire);
            let value = match gate {
                Gate::False => 0,
                Gate::Input => input(Wire::of_gate(index)),
                Gate::And([x, y]) => of(x) & of(y),
                Gate::Xor([x, y]) => of(x) ^ of(y),
                Gate::Choose([condition, x, y]) => of(condition) & of(x) | !of(condition) & of(y),
                Gate::Majority([x, y, z]) => of(x) & of(y) | of(z) & (of(x) | of(y)),
                Gate::Parity([x, y, z]) => of(x) ^ of(y) ^ of(z),
            };
            simulation.0.push(value);
        }
        simulation
    }
}

/// The value of every wire in 64 cases.
pub struct Simulation(Vec<u64>);

impl Simulation {
    /// Bit `i` is the value of `wire` in case `i`.
    pub fn value(&self, wire: Wire) -> u64 {
        self.0[wire.gate()] ^ 0u64.wrapping_sub(wire.is_negated().into())
    }
}
