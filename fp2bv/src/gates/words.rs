//! The bit-vector operations on buses.

use std::iter;

use super::graph::Graph;
use super::{Bus, Gates, Wire};
use crate::BitVectors;

impl Gates {
    /// Lends the graph and the wires of `operands` to `build`.
    fn build<const N: usize, T>(
        &self,
        operands: [Bus; N],
        build: impl FnOnce(&mut Graph, [&[Wire]; N]) -> T,
    ) -> T {
        let buses = self.buses.borrow();
        build(
            &mut self.graph.borrow_mut(),
            operands.map(|bus| &buses[bus.start..][..bus.width as usize]),
        )
    }

    fn zip(&self, x: Bus, y: Bus, gate: impl Fn(&mut Graph, Wire, Wire) -> Wire) -> Bus {
        debug_assert_eq!(x.width, y.width);
        self.bus(self.build([x, y], |graph, [x, y]| {
            x.iter()
                .zip(y)
                .map(|(&x, &y)| gate(graph, x, y))
                .collect::<Vec<_>>()
        }))
    }

    fn reverse(&self, bus: Bus) -> Bus {
        self.bus(self.wires(bus).into_iter().rev())
    }
}

impl BitVectors for Gates {
    type Bit = Wire;
    type Word = Bus;

    fn truth(&self, value: bool) -> Wire {
        Wire::FALSE.negated_if(value)
    }

    fn known_bit(&self, bit: Wire) -> Option<bool> {
        bit.known()
    }

    fn and(&self, x: Wire, y: Wire) -> Wire {
        self.graph.borrow_mut().and(x, y)
    }

    fn xor(&self, x: Wire, y: Wire) -> Wire {
        self.graph.borrow_mut().xor(x, y)
    }

    fn choose(&self, condition: Wire, then: Wire, otherwise: Wire) -> Wire {
        self.graph.borrow_mut().choose(condition, then, otherwise)
    }

    fn constant(&self, width: u32, value: u128) -> Bus {
        self.bus((0..width).map(|index| self.truth(value.unbounded_shr(index) & 1 == 1)))
    }

    fn known_word(&self, word: Bus) -> Option<u128> {
        let value = self.build([word], |_, [wires]| {
            wires.iter().try_rfold(0, |value, wire| {
                Some(value << 1 | u128::from(wire.known()?))
            })
        });
        value.filter(|_| word.width <= u128::BITS)
    }

    fn width(&self, word: Bus) -> u32 {
        word.width
    }

    fn bit(&self, word: Bus, index: u32) -> Wire {
        self.build([word], |_, [wires]| wires[index as usize])
    }

    fn repeat(&self, bit: Wire, width: u32) -> Bus {
        self.bus(iter::repeat_n(bit, width as usize))
    }

    fn extract(&self, word: Bus, low: u32, width: u32) -> Bus {
        assert!(low + width <= word.width, "bits beyond the end of a word");
        Bus {
            start: word.start + low as usize,
            width,
        }
    }

    fn concat(&self, high: Bus, low: Bus) -> Bus {
        let mut buses = self.buses.borrow_mut();
        let start = buses.len();
        for part in [low, high] {
            buses.extend_from_within(part.start..part.start + part.width as usize);
        }
        Bus {
            start,
            width: low.width + high.width,
        }
    }

    fn select(&self, condition: Wire, then: Bus, otherwise: Bus) -> Bus {
        match condition.known() {
            Some(true) => then,
            Some(false) => otherwise,
            None => self.zip(then, otherwise, |graph, x, y| graph.choose(condition, x, y)),
        }
    }

    fn complement(&self, word: Bus) -> Bus {
        self.zip(word, word, |_, wire, _| !wire)
    }

    fn bitwise_and(&self, x: Bus, y: Bus) -> Bus {
        self.zip(x, y, Graph::and)
    }

    fn bitwise_or(&self, x: Bus, y: Bus) -> Bus {
        self.zip(x, y, Graph::or)
    }

    fn bitwise_xor(&self, x: Bus, y: Bus) -> Bus {
        self.zip(x, y, Graph::xor)
    }

    fn add_with_carry(&self, x: Bus, y: Bus, carry: Wire) -> Bus {
        self.bus(self.build([x, y], |graph, [x, y]| graph.add(x, y, carry).0))
    }

    fn multiply(&self, x: Bus, y: Bus, width: u32) -> Bus {
        self.bus(self.build([x, y], |graph, [x, y]| graph.multiply(x, y, width as usize)))
    }

    fn long_divide(&self, high: Bus, low: Bus, divisor: Bus) -> (Bus, Bus) {
        let (quotient, remainder) = self
            .build([high, low, divisor], |graph, [high, low, divisor]| {
                graph.long_divide(high, low, divisor)
            });
        (self.bus(quotient), self.bus(remainder))
    }

    fn shift_left(&self, word: Bus, amount: Bus) -> Bus {
        self.reverse(self.shift_right(self.reverse(word), amount))
    }

    fn shift_right(&self, word: Bus, amount: Bus) -> Bus {
        self.shift_right_sticky(word, amount).0
    }

    fn shift_right_sticky(&self, word: Bus, amount: Bus) -> (Bus, Wire) {
        let (shifted, sticky) = self.build([word, amount], |graph, [word, amount]| {
            graph.shift_down(word.to_vec(), amount)
        });
        (self.bus(shifted), sticky)
    }

    fn low_mask(&self, width: u32, count: Bus) -> Bus {
        self.bus(self.build([count], |graph, [count]| {
            graph.low_mask(width as usize, count)
        }))
    }

    fn equal(&self, x: Bus, y: Bus) -> Wire {
        self.build([x, y], |graph, [x, y]| {
            x.iter().zip(y).fold(Wire::TRUE, |equal, (&x, &y)| {
                let differs = graph.xor(x, y);
                graph.and(equal, !differs)
            })
        })
    }

    fn less(&self, x: Bus, y: Bus) -> Wire {
        self.build([x, y], |graph, [x, y]| graph.less(x, y))
    }

    fn out_of_order(&self, x: Bus, y: Bus) -> bool {
        self.build([x, y], |_, [x, y]| x > y)
    }
}
