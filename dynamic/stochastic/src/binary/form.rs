//! What a vector instruction computes, apart from where its operands are.

use fpverify_cfa::{FloatOp, Format, Sort, Value};

/// One operation on each of some lanes. A scalar has one lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Form {
    pub shape: Shape,
    /// The format of the operands. For integers, it is the one that has their width.
    pub from: Format,
    pub to: Format,
    pub lanes: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Shape {
    /// An operation, some of whose operands are negated first.
    Plain(FloatOp, Signs),
    /// A sum or a difference of neighbouring lanes.
    Horizontal(FloatOp),
    FromInteger {
        signed: bool,
    },
    /// The value of a libm function, as the nearest float and what that lacks.
    Pair,
    /// An argument of a libm function, under a way of rounding that narrows or flushes it.
    Argument,
}

/// Which operands are negated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Signs {
    pub first: bool,
    /// The last operand, in the even lanes and in the odd ones.
    pub last: [bool; 2],
}

impl Form {
    pub fn scalar(shape: Shape, from: Format, to: Format) -> Self {
        Self {
            shape,
            from,
            to,
            lanes: 1,
        }
    }

    pub fn op(self) -> FloatOp {
        match self.shape {
            Shape::Plain(op, _) | Shape::Horizontal(op) => op,
            Shape::FromInteger { signed } => FloatOp::FromInt {
                signed,
                format: self.to,
            },
            Shape::Pair => FloatOp::Add,
            Shape::Argument => FloatOp::Convert(self.to),
        }
    }

    pub fn arity(self) -> usize {
        self.op().arity()
    }

    pub fn operand_bytes(self) -> u32 {
        self.lanes * self.from.width() / 8
    }

    pub fn result_bytes(self) -> u32 {
        self.lanes * self.to.width() / 8
    }

    /// The operands of [`Self::op`] in one lane. `bits` gives a lane of an operand.
    pub fn operands(self, lane: u32, bits: impl Fn(usize, u32) -> u64) -> Vec<Value> {
        let sort = match self.shape {
            Shape::FromInteger { .. } => Sort::Int(self.from.width() as u8),
            _ => Sort::Float(self.from),
        };
        let value = |operand, lane| Value::new(sort, bits(operand, lane).into());
        if let Shape::Horizontal(_) = self.shape {
            // In each 128 bits, the pairs of the first operand come before those of the second.
            let pairs = 64 / self.from.width();
            let first = lane - lane % (2 * pairs) + 2 * (lane % pairs);
            let operand = (lane / pairs % 2) as usize;
            return vec![value(operand, first), value(operand, first + 1)];
        }
        let mut operands: Vec<_> = (0..self.arity())
            .map(|operand| value(operand, lane))
            .collect();
        if let Shape::Plain(_, signs) = self.shape {
            let negated = [
                (0, signs.first),
                (operands.len() - 1, signs.last[lane as usize % 2]),
            ];
            for (position, _) in negated.into_iter().filter(|&(_, is_negated)| is_negated) {
                operands[position] = operands[position].negated();
            }
        }
        operands
    }
}
