//! Bit-vectors as terms of SMT-LIB 2.
//!
//! ```
//! use fp2bv::smtlib::{Script, Terms};
//! use fp2bv::{Float, Format};
//!
//! let terms = &Terms::default();
//! let x = Float::from_bits(terms, Format::BINARY32, terms.input(32));
//! let mut script = Script::default();
//! let goal = script.name(terms, x.is_nan());
//! let text = format!("(set-logic QF_BV)\n{}(assert {goal})\n(check-sat)\n", script.take_definitions());
//! assert!(text.contains("(declare-fun t1 () (_ BitVec 32))"));
//! ```

mod script;

use std::cell::RefCell;
use std::fmt;
use std::ops::Not;

use rustc_hash::FxHashMap;

use crate::numbers::{Number, Numbers};
use crate::{BitVectors, Format};
pub use script::Script;

/// The sort of a term.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sort {
    /// A truth value.
    Bool,
    /// A bit-vector of this width.
    Bits(u32),
    /// A float of the solver's own theory.
    Float(Format),
    /// A rounding mode of the solver's own theory.
    RoundingMode,
}

impl fmt::Display for Sort {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool => f.write_str("Bool"),
            Self::Bits(width) => write!(f, "(_ BitVec {width})"),
            Self::Float(format) => write!(
                f,
                "(_ FloatingPoint {} {})",
                format.exponent_bits(),
                format.precision()
            ),
            Self::RoundingMode => f.write_str("RoundingMode"),
        }
    }
}

/// A term of any sort. `!` negates one of sort [`Sort::Bool`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Term {
    index: usize,
    negated: bool,
}

const FALSE: Term = Term {
    index: 0,
    negated: false,
};

impl Not for Term {
    type Output = Self;

    fn not(self) -> Self {
        Self {
            negated: !self.negated,
            ..self
        }
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Node {
    /// Numbered, so that no two are equal.
    Input(usize),
    Constant(u128),
    Apply(String, Vec<Term>),
}

/// A graph of terms in which equal terms are shared.
pub struct Terms {
    nodes: RefCell<Vec<(Sort, Node)>>,
    known: RefCell<FxHashMap<(Sort, Node), usize>>,
}

impl Default for Terms {
    fn default() -> Self {
        Self {
            nodes: RefCell::new(vec![(Sort::Bool, Node::Constant(0))]),
            known: RefCell::default(),
        }
    }
}

type Folder = Numbers<u128>;

impl Terms {
    /// A new, unconstrained bit-vector.
    pub fn input(&self, width: u32) -> Term {
        self.share(Sort::Bits(width), Node::Input(self.size()))
    }

    /// The number of terms so far.
    pub fn size(&self) -> usize {
        self.nodes.borrow().len()
    }

    /// Any function of SMT-LIB, as it is written, whose result has this sort.
    pub fn apply(&self, sort: Sort, function: &str, operands: &[Term]) -> Term {
        self.share(sort, Node::Apply(function.to_owned(), operands.to_vec()))
    }

    fn share(&self, sort: Sort, node: Node) -> Term {
        // SMT-LIB has no empty bit-vector. This one is never printed: `concat` drops it.
        let node = if sort == Sort::Bits(0) {
            Node::Constant(0)
        } else {
            node
        };
        let index = *self
            .known
            .borrow_mut()
            .entry((sort, node))
            .or_insert_with_key(|key| {
                let mut nodes = self.nodes.borrow_mut();
                nodes.push(key.clone());
                nodes.len() - 1
            });
        Term { index, ..FALSE }
    }

    fn numbers<const N: usize>(&self, words: [Term; N]) -> Option<[Number<u128>; N]> {
        let number = |word| Some(Folder::NEW.constant(self.width(word), self.known_word(word)?));
        words
            .into_iter()
            .map(number)
            .collect::<Option<Vec<_>>>()?
            .try_into()
            .ok()
    }

    /// Applies a function of words, or computes it by `fold` if they are constant.
    fn word<const N: usize>(
        &self,
        width: u32,
        function: &str,
        words: [Term; N],
        fold: impl FnOnce(&Folder, [Number<u128>; N]) -> Number<u128>,
    ) -> Term {
        let numbers = self.numbers(words).filter(|_| width <= u128::BITS);
        match numbers.and_then(|numbers| Folder::NEW.known_word(fold(&Folder::NEW, numbers))) {
            Some(value) => self.constant(width, value),
            None => self.apply(Sort::Bits(width), function, &words),
        }
    }

    fn shift(
        &self,
        function: &str,
        word: Term,
        amount: Term,
        fold: fn(&Folder, Number<u128>, Number<u128>) -> Number<u128>,
    ) -> Term {
        if self.known_word(amount) == Some(0) {
            return word;
        }
        let width = self.width(word).max(self.width(amount));
        let operands = [word, amount].map(|operand| self.resize(operand, width));
        self.resize(
            self.word(width, function, operands, |n, [x, y]| fold(n, x, y)),
            self.width(word),
        )
    }
}

impl BitVectors for Terms {
    type Bit = Term;
    type Word = Term;

    fn truth(&self, value: bool) -> Term {
        if value { !FALSE } else { FALSE }
    }

    fn known_bit(&self, bit: Term) -> Option<bool> {
        (bit.index == FALSE.index).then_some(bit.negated)
    }

    fn and(&self, x: Term, y: Term) -> Term {
        let (x, y) = (x.min(y), x.max(y));
        match self.known_bit(x) {
            Some(true) => y,
            Some(false) => x,
            None => self.apply(Sort::Bool, "and", &[x, y]),
        }
    }

    fn xor(&self, x: Term, y: Term) -> Term {
        let (x, y) = (x.min(y), x.max(y));
        match self.known_bit(x) {
            Some(true) => !y,
            Some(false) => y,
            None => self.apply(Sort::Bool, "xor", &[x, y]),
        }
    }

    fn choose(&self, condition: Term, then: Term, otherwise: Term) -> Term {
        self.select(condition, then, otherwise)
    }

    fn constant(&self, width: u32, value: u128) -> Term {
        self.share(
            Sort::Bits(width),
            Node::Constant(value & !u128::MAX.unbounded_shl(width)),
        )
    }

    fn known_word(&self, word: Term) -> Option<u128> {
        match self.nodes.borrow()[word.index] {
            (Sort::Bits(..=u128::BITS), Node::Constant(value)) => Some(value),
            _ => None,
        }
    }

    fn width(&self, word: Term) -> u32 {
        match self.nodes.borrow()[word.index].0 {
            Sort::Bits(width) => width,
            sort => panic!("a term of sort {sort} is not a word"),
        }
    }

    fn bit(&self, word: Term, index: u32) -> Term {
        self.is_ones(self.extract(word, index, 1))
    }

    fn repeat(&self, bit: Term, width: u32) -> Term {
        self.select(bit, self.complement(self.zeros(width)), self.zeros(width))
    }

    fn extract(&self, word: Term, low: u32, width: u32) -> Term {
        match width {
            0 => self.zeros(0),
            _ if width == self.width(word) => word,
            _ => self.word(
                width,
                &format!("(_ extract {} {low})", low + width - 1),
                [word],
                |n, [x]| n.extract(x, low, width),
            ),
        }
    }

    fn concat(&self, high: Term, low: Term) -> Term {
        match (self.width(high), self.width(low)) {
            (0, _) => low,
            (_, 0) => high,
            (above, below) => self.word(above + below, "concat", [high, low], |n, [x, y]| {
                n.concat(x, y)
            }),
        }
    }

    fn select(&self, condition: Term, then: Term, otherwise: Term) -> Term {
        match self.known_bit(condition) {
            Some(false) => otherwise,
            None if then != otherwise => {
                let sort = self.nodes.borrow()[then.index].0;
                self.apply(sort, "ite", &[condition, then, otherwise])
            }
            _ => then,
        }
    }

    fn complement(&self, word: Term) -> Term {
        self.word(self.width(word), "bvnot", [word], |n, [x]| n.complement(x))
    }

    fn bitwise_and(&self, x: Term, y: Term) -> Term {
        self.word(self.width(x), "bvand", [x, y], |n, [x, y]| {
            n.bitwise_and(x, y)
        })
    }

    fn bitwise_xor(&self, x: Term, y: Term) -> Term {
        self.word(self.width(x), "bvxor", [x, y], |n, [x, y]| {
            n.bitwise_xor(x, y)
        })
    }

    fn add_with_carry(&self, x: Term, y: Term, carry: Term) -> Term {
        let width = self.width(x);
        let addends = [y, self.resize(self.repeat(carry, 1), width)].into_iter();
        let nonzero = addends.filter(|&addend| self.known_word(addend) != Some(0));
        nonzero.fold(x, |x, y| {
            self.word(width, "bvadd", [x, y], |n, [x, y]| n.add(x, y))
        })
    }

    fn multiply(&self, x: Term, y: Term, width: u32) -> Term {
        let operands = [x.min(y), x.max(y)].map(|operand| self.resize(operand, width));
        self.word(width, "bvmul", operands, |n, [x, y]| {
            n.multiply(x, y, width)
        })
    }

    fn long_divide(&self, high: Term, low: Term, divisor: Term) -> (Term, Term) {
        let dividend = match self.known_word(high) {
            Some(0) => self.resize(low, self.width(low).max(self.width(divisor))),
            _ => self.concat(high, low),
        };
        let width = self.width(dividend);
        let apply = |function| {
            self.apply(
                Sort::Bits(width),
                function,
                &[dividend, self.resize(divisor, width)],
            )
        };
        (
            self.resize(apply("bvudiv"), self.width(low)),
            self.resize(apply("bvurem"), self.width(divisor)),
        )
    }

    fn shift_left(&self, word: Term, amount: Term) -> Term {
        self.shift("bvshl", word, amount, Folder::shift_left)
    }

    fn shift_right(&self, word: Term, amount: Term) -> Term {
        self.shift("bvlshr", word, amount, Folder::shift_right)
    }

    fn equal(&self, x: Term, y: Term) -> Term {
        match self.numbers([x, y]) {
            None if x != y => self.apply(Sort::Bool, "=", &[x.min(y), x.max(y)]),
            _ => self.truth(x == y),
        }
    }

    fn less(&self, x: Term, y: Term) -> Term {
        match self.numbers([x, y]) {
            Some([x, y]) => self.truth(Folder::NEW.less(x, y)),
            None => self.apply(Sort::Bool, "bvult", &[x, y]),
        }
    }

    fn out_of_order(&self, x: Term, y: Term) -> bool {
        x > y
    }
}
