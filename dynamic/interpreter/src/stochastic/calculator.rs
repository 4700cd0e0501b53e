//! The operations that rounding is defined in.

use fpverify_cfa::{FloatOp, Format, RoundingMode};

/// An operation on the bit patterns of two floats of one format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bitwise {
    /// And.
    And,
    /// Or.
    Or,
    /// Exclusive or.
    Xor,
    /// Wrapping sum.
    Add,
    /// The wrapping product of each part of 32 bits, counted from the lowest bit.
    MulParts,
}

/// Names a random number that is fixed for a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Key(pub usize);

impl Key {
    /// The number of keys.
    pub const COUNT: usize = 11;
    pub(super) const BIAS: Self = Self(0);
    pub(super) const SALT: Self = Self(1);
    pub(super) const GAP: Self = Self(2);
    pub(super) const LATER_OPERANDS: [Self; 2] = [Self(3), Self(10)];

    pub(super) fn of(op: FloatOp) -> Self {
        Self(match op {
            FloatOp::Add => 4,
            FloatOp::Sub => 5,
            FloatOp::Mul => 6,
            FloatOp::Div => 7,
            FloatOp::Fma => 8,
            _ => 9,
        })
    }
}

/// An operation whose result is drawn by its distance from its neighbours.
#[derive(Clone, Copy)]
pub struct Lot<'a, W> {
    /// The operation.
    pub op: FloatOp,
    /// Its operands.
    pub operands: &'a [W],
    /// The neighbours of its exact result.
    pub low_and_high: [W; 2],
    /// Bits of which the leading `precision - 1` make a share of the gap.
    pub draw: W,
    /// Whether it is a sum whose first term is known to have the greater magnitude.
    pub is_ordered: bool,
}

/// What [`round`](super::round) is written in. An `op` is a sum, difference, product, quotient, fused
/// multiply-add, square root, or conversion to a narrower format.
pub trait Calculator {
    /// A float, or as many bits. A mask has all bits set or none.
    type Word: Copy;

    /// The format whose width a word has.
    fn format(&self, word: Self::Word) -> Format;
    /// The word with these bits.
    fn constant(&mut self, format: Format, bits: u128) -> Self::Word;
    /// The leading bits of a key, with each part of 32 bits made odd.
    fn key(&mut self, format: Format, key: Key) -> Self::Word;
    /// New random bits.
    fn draw(&mut self, format: Format) -> Self::Word;
    /// A mask that is set with probability one half.
    fn coin(&mut self, format: Format) -> Self::Word;

    /// Combines two bit patterns.
    fn bitwise(&mut self, op: Bitwise, a: Self::Word, b: Self::Word) -> Self::Word;
    /// The word in which each part of 32 bits is the wrapping sum of all parts of this one.
    fn add_parts(&mut self, word: Self::Word) -> Self::Word;
    /// Shifts in zeros from the left.
    fn shift_right(&mut self, word: Self::Word, amount: u32) -> Self::Word;
    /// A word of another width with the same leading bits.
    fn resize(&mut self, word: Self::Word, format: Format) -> Self::Word;
    /// The mask of `a < b`.
    fn less(&mut self, a: Self::Word, b: Self::Word) -> Self::Word;
    /// The first choice if the leading bit of `word` is set, else the second.
    fn by_sign(&mut self, word: Self::Word, choices: [Self::Word; 2]) -> Self::Word;
    /// `a` if `a < b`, else `b`.
    fn min(&mut self, a: Self::Word, b: Self::Word) -> Self::Word;
    /// `a` if `a > b`, else `b`.
    fn max(&mut self, a: Self::Word, b: Self::Word) -> Self::Word;
    /// The float just below a positive one if `mask` is set, else the same one.
    fn step_down(&mut self, word: Self::Word, mask: Self::Word) -> Self::Word;

    /// The result rounded toward positive infinity.
    fn upward(&mut self, op: FloatOp, operands: &[Self::Word]) -> Self::Word;
    /// The result in one of the two modes that round to nearest.
    fn nearest(&mut self, op: FloatOp, operands: &[Self::Word], mode: RoundingMode) -> Self::Word;
    /// The first choice if the exact result is more than the drawn share of the gap below the
    /// higher neighbour, else the second.
    fn by_distance(&mut self, lot: Lot<Self::Word>, choices: [Self::Word; 2]) -> Self::Word;
    /// The nearest number of a narrower format, still in the format of `word`.
    fn narrow(&mut self, word: Self::Word, format: Format) -> Self::Word;
}
