//! Rewrites that keep every bit of a term, NaN payloads and signs of zero included.

use super::{Node, Term, Terms};
use crate::tuning::terms::MAX_NESTING;
use fpverify_cfa::{FloatClass, FloatOp, Op, RoundingMode, Sort, Value, eval};
use smallvec::SmallVec;

impl Terms {
    /// An operation, simplified to a term with the same bits for all values of the variables.
    pub fn apply_rounded(&mut self, op: Op, mode: RoundingMode, operands: &[Term]) -> Term {
        let value = |at: usize| self.value(operands[at.min(operands.len() - 1)]);
        if let (Some(a), Some(b), Some(c)) = (value(0), value(1), value(2)) {
            return self.constant(eval(op, mode, &[a, b, c][..operands.len()]));
        }
        let swapped;
        let operands = match *operands {
            [a, b] if self.should_swap(op, a, b) => {
                swapped = [b, a];
                &swapped
            }
            _ => operands,
        };
        let mut rewritten = None;
        if self.nesting < MAX_NESTING {
            self.nesting += 1;
            rewritten = self.rewrite(op, mode, operands);
            self.nesting -= 1;
        }
        rewritten.unwrap_or_else(|| self.apply_verbatim(op, mode, operands))
    }

    /// Commutative operations take a constant last, and otherwise the older term first.
    fn should_swap(&self, op: Op, a: Term, b: Term) -> bool {
        match op {
            Op::Add | Op::Mul | Op::And | Op::Or | Op::Xor | Op::Eq | Op::FEq => {
                (self.value(a).is_some(), a) > (self.value(b).is_some(), b)
            }
            // Of two NaNs the first wins, so only a number may change places.
            Op::Float(FloatOp::Add | FloatOp::Mul) => {
                self.value(a).is_some_and(|value| !value.is_nan())
            }
            _ => false,
        }
    }

    fn rewrite(&mut self, op: Op, mode: RoundingMode, operands: &[Term]) -> Option<Term> {
        let a = operands[0];
        let b = operands.get(1).copied().unwrap_or(a);
        let rewritten = match op {
            Op::Select => return self.rewrite_select(a, b, operands[2]),
            Op::Not => self.operands_of(a, Op::Not).map(|[inner, ..]| inner),
            Op::And | Op::Or | Op::Xor => self.rewrite_bitwise(op, a, b),
            Op::Add | Op::Sub | Op::Mul => self.rewrite_arithmetic(op, a, b),
            Op::Shl | Op::LShr | Op::AShr => self.is_zero(b).then_some(a),
            Op::Eq => self.rewrite_equality(a, b),
            Op::ULt | Op::SLt | Op::FLt if a == b => Some(self.truth(false)),
            Op::ULt if self.is_zero(b) => Some(self.truth(false)),
            Op::ZeroExtend(width) | Op::SignExtend(width) => self.rewrite_extension(op, width, a),
            Op::Extract { low, width } => self.rewrite_extract(a, low.into(), width.into()),
            Op::Concat => self.rewrite_concat(a, b),
            _ => self.rewrite_float(op, a, b),
        };
        rewritten
            .or_else(|| self.compare_as_ints(op, a, b))
            .or_else(|| self.fold_into_select(op, mode, operands))
    }

    /// Compares two `int`s as such, even if they were widened first. Code that keeps them in a `long`
    /// then has the same condition as code that does not.
    fn compare_as_ints(&mut self, op: Op, a: Term, b: Term) -> Option<Term> {
        const INT: u32 = 32;
        if !matches!(op, Op::Eq | Op::SLt | Op::ULt) || self.sort(a).width() <= INT {
            return None;
        }
        // Whether a term is the sign extension of its low bits, and whether their zero extension.
        let fits = |term| match *self.node(term) {
            Node::Constant(value) => [
                i32::try_from(value.signed()).is_ok(),
                u32::try_from(value.bits()).is_ok(),
            ],
            Node::Apply { op, operands, .. } => match (op, self.sort(operands[0]).width()) {
                (Op::SignExtend(_), width) => [width <= INT, false],
                (Op::ZeroExtend(_), width) => [width < INT, width <= INT],
                _ => [false; 2],
            },
            Node::Variable(_) => [false; 2],
        };
        let op = match (fits(a), fits(b)) {
            ([true, _], [true, _]) => op,
            ([_, true], [_, true]) if op == Op::Eq => op,
            ([_, true], [_, true]) => Op::ULt,
            _ => return None,
        };
        let narrow = [a, b].map(|side| self.extract(side, 0, INT));
        Some(self.apply(op, &narrow))
    }

    /// `op(c ? k1 : k2, k3)` is `c ? op(k1, k3) : op(k2, k3)`, which folds. An equality is worth
    /// moving in as soon as one arm folds: that is how a C truth value becomes a condition again.
    fn fold_into_select(&mut self, op: Op, mode: RoundingMode, operands: &[Term]) -> Option<Term> {
        let mut unknown = (0..operands.len()).filter(|&at| self.value(operands[at]).is_none());
        let (Some(at), None) = (unknown.next(), unknown.next()) else {
            return None;
        };
        let [condition, then, otherwise] = self.operands_of(operands[at], Op::Select)?;
        let known = [then, otherwise].map(|arm| self.value(arm).is_some());
        if known != [true; 2] && (op != Op::Eq || known == [false; 2]) {
            return None;
        }
        let [then, otherwise] = [then, otherwise].map(|arm| {
            let mut operands = SmallVec::<[Term; 3]>::from_slice(operands);
            operands[at] = arm;
            self.apply_rounded(op, mode, &operands)
        });
        Some(self.select(condition, then, otherwise))
    }

    fn rewrite_select(&mut self, condition: Term, then: Term, otherwise: Term) -> Option<Term> {
        if then == otherwise {
            return Some(then);
        }
        if let Some(truth) = self.value(condition) {
            return Some(if truth.is_true() { then } else { otherwise });
        }
        if let Some([positive, ..]) = self.operands_of(condition, Op::Not) {
            return Some(self.select(positive, otherwise, then));
        }
        let decided = |arm| {
            self.operands_of(arm, Op::Select)
                .filter(|inner| inner[0] == condition)
        };
        match (decided(then), decided(otherwise)) {
            (Some([_, then, _]), _) => return Some(self.select(condition, then, otherwise)),
            (_, Some([_, _, otherwise])) => return Some(self.select(condition, then, otherwise)),
            _ => {}
        }
        if let Some(flat) = self.flatten_select(condition, then, otherwise) {
            return Some(flat);
        }
        match self.sort(then) {
            Sort::BOOL => {
                let negated = self.not(condition);
                let [then_is, otherwise_is] =
                    [then, otherwise].map(|arm| self.value(arm).map(Value::is_true));
                match (then_is, otherwise_is) {
                    (Some(true), _) => Some(self.or(condition, otherwise)),
                    (Some(false), _) => Some(self.and(negated, otherwise)),
                    (_, Some(true)) => Some(self.or(negated, then)),
                    (_, Some(false)) => Some(self.and(condition, then)),
                    _ => None,
                }
            }
            Sort::Int(width) => {
                let (then, otherwise) = (self.as_truth(then)?, self.as_truth(otherwise)?);
                let truth = self.select(condition, then, otherwise);
                Some(self.apply(Op::ZeroExtend(width), &[truth]))
            }
            _ => None,
        }
    }

    /// The truth value that an integer is the 0 or 1 of.
    fn as_truth(&self, term: Term) -> Option<Term> {
        match *self.node(term) {
            Node::Constant(value) if value.bits() <= 1 => Some(self.truth(value.is_true())),
            Node::Apply {
                op: Op::ZeroExtend(_),
                operands: [inner, ..],
                ..
            } => (self.sort(inner) == Sort::BOOL).then_some(inner),
            _ => None,
        }
    }

    fn rewrite_bitwise(&mut self, op: Op, a: Term, b: Term) -> Option<Term> {
        let sort = self.sort(a);
        let known = self.value(b).map(Value::bits);
        let (zero, ones) = (known == Some(0), known == Some(sort.mask()));
        let opposite = self.are_opposite(a, b);
        let absorbs = |outer, inner| {
            self.operands_of(outer, op)
                .is_some_and(|[x, y, _]| x == inner || y == inner)
        };
        match op {
            Op::And if zero || opposite => Some(self.constant(Value::new(sort, 0))),
            Op::Or if ones || opposite => Some(self.constant(Value::new(sort, u128::MAX))),
            Op::And if ones => Some(a),
            Op::Or | Op::Xor if zero => Some(a),
            Op::And | Op::Or if a == b || absorbs(a, b) => Some(a),
            Op::And | Op::Or if absorbs(b, a) => Some(b),
            Op::Xor if a == b => Some(self.constant(Value::new(sort, 0))),
            Op::Xor if ones => Some(self.not(a)),
            Op::And if sort == Sort::BOOL => self.by_strength(a, b).map(|[stronger, _]| stronger),
            Op::Or if sort == Sort::BOOL => self.by_strength(a, b).map(|[_, weaker]| weaker),
            _ if sort == Sort::BOOL => None,
            _ => {
                let truths = [self.as_truth(a)?, self.as_truth(b)?];
                let truth = self.apply(op, &truths);
                Some(self.resize(truth, sort.width()))
            }
        }
    }

    fn rewrite_arithmetic(&mut self, op: Op, a: Term, b: Term) -> Option<Term> {
        let sort = self.sort(a);
        match (op, self.value(b).map(Value::bits)) {
            (Op::Add | Op::Sub, Some(0)) | (Op::Mul, Some(1)) => Some(a),
            (Op::Mul, Some(0)) => Some(b),
            (Op::Sub, Some(bits)) => {
                let negated = self.constant(Value::new(sort, bits.wrapping_neg()));
                Some(self.apply(Op::Add, &[a, negated]))
            }
            (Op::Sub, None) if a == b => Some(self.constant(Value::new(sort, 0))),
            (Op::Sub, None) => match self.operands_of(a, Op::Add)? {
                [x, rest, _] | [rest, x, _] if x == b => Some(rest),
                [x, constant, _] if self.value(constant).is_some() => {
                    let difference = self.apply(Op::Sub, &[x, b]);
                    Some(self.apply(Op::Add, &[difference, constant]))
                }
                _ => None,
            },
            (_, Some(_)) => {
                let [x, constant, _] = self.operands_of(a, op)?;
                self.value(constant)?;
                let both = self.apply(op, &[constant, b]);
                Some(self.apply(op, &[x, both]))
            }
            _ => None,
        }
    }

    fn rewrite_equality(&mut self, a: Term, b: Term) -> Option<Term> {
        if a == b {
            return Some(self.truth(true));
        }
        let known = self.value(b)?;
        if self.sort(a) == Sort::BOOL {
            return Some(if known.is_true() { a } else { self.not(a) });
        }
        let (op, [x, y, _]) = self.operation(a)?;
        match op {
            Op::ZeroExtend(_) | Op::SignExtend(_) => {
                let narrow = Value::new(self.sort(x), known.bits());
                if eval(op, RoundingMode::NearestEven, &[narrow]) != known {
                    return Some(self.truth(false));
                }
                let narrow = self.constant(narrow);
                Some(self.equal(x, narrow))
            }
            Op::Add if self.value(y).is_some() => {
                let moved = self.apply(Op::Sub, &[b, y]);
                Some(self.equal(x, moved))
            }
            Op::Sub | Op::Xor if !known.is_true() => Some(self.equal(x, y)),
            Op::Or if !known.is_true() => {
                let zeros = [x, y].map(|part| self.equal(part, b));
                Some(self.apply(Op::And, &zeros))
            }
            _ => None,
        }
    }

    fn rewrite_extension(&mut self, op: Op, width: u8, a: Term) -> Option<Term> {
        if self.sort(a) == Sort::Int(width) {
            return Some(a);
        }
        match (op, self.operation(a)?) {
            (_, (Op::ZeroExtend(from), [inner, ..])) if self.sort(inner) != Sort::Int(from) => {
                Some(self.apply(Op::ZeroExtend(width), &[inner]))
            }
            (Op::SignExtend(_), (Op::SignExtend(_), [inner, ..])) => Some(self.apply(op, &[inner])),
            _ => None,
        }
    }

    fn rewrite_extract(&mut self, a: Term, low: u32, width: u32) -> Option<Term> {
        if width == self.sort(a).width() {
            return Some(a);
        }
        let (op, [x, y, _]) = self.operation(a)?;
        let inner = self.sort(x).width();
        match op {
            Op::Extract { low: below, .. } => Some(self.extract(x, low + u32::from(below), width)),
            Op::Concat => match self.sort(y).width() {
                split if low >= split => Some(self.extract(x, low - split, width)),
                split if low + width <= split => Some(self.extract(y, low, width)),
                _ => None,
            },
            Op::ZeroExtend(_) | Op::SignExtend(_) if low + width <= inner => {
                Some(self.extract(x, low, width))
            }
            Op::ZeroExtend(_) if low >= inner => Some(self.int(width, 0)),
            Op::ZeroExtend(_) if low == 0 => Some(self.resize(x, width)),
            Op::SignExtend(_) if low == 0 => Some(self.apply(Op::SignExtend(width as u8), &[x])),
            _ => None,
        }
    }

    fn rewrite_concat(&mut self, high: Term, low: Term) -> Option<Term> {
        let width = self.sort(high).width() + self.sort(low).width();
        if self.is_zero(high) {
            return Some(self.resize(low, width));
        }
        let run = |term| match self.operation(term)? {
            (Op::Extract { low, width }, [whole, ..]) => Some((whole, low, low + width)),
            _ => None,
        };
        let ((whole, middle, _), (same, start, end)) = (run(high)?, run(low)?);
        (whole == same && middle == end).then(|| self.extract(whole, start.into(), width))
    }

    fn rewrite_float(&mut self, op: Op, a: Term, b: Term) -> Option<Term> {
        if matches!(op, Op::FEq | Op::FLe) && a == b {
            let nan = self.apply(Op::Is(FloatClass::Nan), &[a]);
            return Some(self.not(nan));
        }
        let (inner, [x, ..]) = self.operation(a)?;
        match (op, inner) {
            (Op::FNeg, Op::FNeg) | (Op::ToBits, Op::FromBits(_)) => Some(x),
            (Op::FromBits(format), Op::ToBits) => {
                (self.sort(x) == Sort::Float(format)).then_some(x)
            }
            (Op::Is(FloatClass::SignBit), _) => None,
            (Op::FAbs | Op::Is(_), Op::FNeg | Op::FAbs | Op::CopySign) => {
                Some(self.apply(op, &[x]))
            }
            // Multiplying by one only quiets a signalling NaN, and arithmetic never makes one.
            (
                Op::Float(FloatOp::Mul | FloatOp::Div),
                Op::Float(FloatOp::Add | FloatOp::Sub | FloatOp::Mul | FloatOp::Div),
            ) => {
                let one = self.sort(a).format().map(|it| Value::nearest(1.0, it));
                (self.value(b) == one).then_some(a)
            }
            _ => None,
        }
    }
}
