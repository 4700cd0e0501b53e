//! What the user says about the inputs of a function.

use super::error::EntryError;
use super::path::{InputPath, PathIndex};
use crate::pass::emit::{Emitter, constant, truth};
use crate::pass::parts::Part;
use crate::{
    Action, CType, Clause, ClauseKind, FloatClass, FloatOp, Format, GlobalId, Op, Operand,
    RoundingMode, Sort, Value, eval,
};

/// The ranges and lengths of a function's inputs.
#[derive(Clone, Debug, Default)]
pub struct InputSpec {
    /// The ranges. Of those that apply to a number, the one with the longest path holds.
    pub ranges: Vec<Range>,
    /// How many elements pointers point to, likewise.
    pub lengths: Vec<(InputPath, Length)>,
    /// Whether globals that have no range start at their initial values instead of being inputs.
    pub initial_state: bool,
    /// Whether every function that has no body, and no model, is a stub.
    pub stubs_undefined: bool,
    /// The paths whose range or length an earlier pass has applied.
    pub applied: Vec<InputPath>,
    /// The globals that do so in any case: those of the C library.
    pub not_inputs: Vec<GlobalId>,
    /// The integers of the C library that an earlier call may have changed, and what to call them.
    pub library_state: Vec<(GlobalId, &'static str)>,
    /// What is run before the first call, and what holds around each.
    pub clauses: Vec<Clause>,
    /// How often the function is called, if not just once.
    pub repeat: Option<Repeat>,
    /// Whether the calls are written one after another, instead of as a loop.
    pub is_unrolled: bool,
}

impl InputSpec {
    /// Whether there is a clause of this kind.
    pub fn has(&self, kind: ClauseKind) -> bool {
        self.clauses.iter().any(|clause| clause.kind == kind)
    }

    pub(super) fn starts_afresh(&self) -> bool {
        self.initial_state || self.has(ClauseKind::Init)
    }
}

/// A number of calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Repeat {
    /// This many, which is not 0.
    Times(u32),
    /// With no end.
    Forever,
}

impl std::str::FromStr for Repeat {
    type Err = EntryError;

    fn from_str(text: &str) -> Result<Self, EntryError> {
        match (text.trim(), text.trim().parse()) {
            ("forever", _) => Ok(Self::Forever),
            (_, Ok(times @ 1..)) => Ok(Self::Times(times)),
            _ => Err(EntryError::BadRepeat),
        }
    }
}

impl InputSpec {
    /// Refuses a range for a function, unless a stub has applied it.
    pub fn check_stubs_have_ranges(&self) -> Result<(), EntryError> {
        let mut paths = self.ranges.iter().map(|range| &range.path);
        match paths.find(|path| path.function().is_some() && !self.applied.contains(path)) {
            Some(path) => Err(EntryError::RangeOfNoStub(path.to_string())),
            None => Ok(()),
        }
    }
}

/// The values of the numbers at or under a path, both ends included.
#[derive(Clone, Debug)]
pub struct Range {
    /// The numbers.
    pub path: InputPath,
    /// The least value, as a binary128 float.
    pub low: Value,
    /// The greatest, likewise.
    pub high: Value,
    /// The sign of all its floats, which keeps out the other zero.
    pub sign: Option<Sign>,
    /// Whether it is every value of the type, NaN too.
    pub is_any: bool,
}

/// The sign of a float, which a zero has too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sign {
    /// That of +0.
    Positive,
    /// That of -0.
    Negative,
}

/// A number of elements.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Length {
    /// This many.
    Fixed(u64),
    /// As many as the integer parameter or field of this name says, or a product such as `2*n*m`.
    Parameter(String),
}

impl From<&str> for Length {
    fn from(text: &str) -> Self {
        text.parse()
            .map_or_else(|_| Self::Parameter(text.into()), Self::Fixed)
    }
}

impl Length {
    pub(super) fn factors(&self) -> Vec<Self> {
        match self {
            Self::Fixed(_) => vec![self.clone()],
            Self::Parameter(text) => text.split('*').map(|factor| factor.trim().into()).collect(),
        }
    }
}

fn float(op: FloatOp, mode: RoundingMode, value: Value) -> Value {
    eval(Op::Float(op), mode, &[value])
}

fn is_true(op: Op, operands: &[Value]) -> bool {
    eval(op, RoundingMode::default(), operands).is_true()
}

impl Range {
    /// The ends, rounded as constants of this format are. A finite end stays finite.
    pub(super) fn floats(&self, format: Format) -> Option<[Value; 2]> {
        let ends = [self.low, self.high].map(|end| {
            let nearest = float(FloatOp::Convert(format), RoundingMode::NearestEven, end);
            match is_true(Op::Is(crate::FloatClass::Infinite), &[nearest]) {
                true => float(FloatOp::Convert(format), RoundingMode::TowardZero, end),
                false => nearest,
            }
        });
        is_true(Op::FLe, &ends).then_some(ends)
    }

    /// The least and greatest integers of a type that are in the range, if any is.
    pub(super) fn integers(&self, signed: bool, width: u8) -> Option<[Value; 2]> {
        let cast = FloatOp::ToInt { signed, width };
        let whole = |end, mode| float(FloatOp::RoundToIntegral(Some(mode)), mode, end);
        let ends = [
            whole(self.low, RoundingMode::Upward),
            whole(self.high, RoundingMode::Downward),
        ];
        let integers = ends.map(|end| float(cast, RoundingMode::default(), end));
        let back = FloatOp::FromInt {
            signed,
            format: Format::BINARY128,
        };
        let [least, greatest] = integers.map(|end| float(back, RoundingMode::default(), end));
        (is_true(Op::FLe, &[self.low, least])
            && is_true(Op::FLe, &[least, self.high])
            && is_true(Op::FLe, &[least, greatest]))
        .then_some(integers)
    }
}

/// The values that one number can have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Values {
    Any,
    Finite,
    Floats([Value; 2], Option<Sign>),
    Integers { ends: [Value; 2], signed: bool },
}

impl Values {
    /// Those in a range, for the input of this name.
    pub fn of(range: &Range, ty: &CType, sort: Sort, name: &str) -> Result<Self, EntryError> {
        let signed = matches!(ty, CType::Int { signed: true, .. });
        let values = match sort {
            Sort::Float(_) if range.is_any => Some(Self::Any),
            Sort::Float(format) => range
                .floats(format)
                .map(|ends| Self::Floats(ends, range.sign)),
            _ => {
                let width = if *ty == CType::Bool {
                    1
                } else {
                    sort.width() as u8
                };
                range
                    .integers(signed, width)
                    .map(|ends| Self::Integers { ends, signed })
            }
        };
        values.ok_or_else(|| EntryError::EmptyRange(name.into()))
    }

    /// Discards the runs in which a number is none of these.
    pub fn assume(self, out: &mut Emitter, value: Operand) {
        let holds = match (self, out.sort(value)) {
            (Self::Finite, Sort::Float(format)) => out.is_finite(value, format),
            (Self::Any | Self::Finite, _) => truth(true),
            (Self::Floats(ends, sign), _) => {
                let [low, high] = ends.map(Operand::Constant);
                let [above, below] =
                    [[low, value], [value, high]].map(|pair| out.compute(Op::FLe, &pair));
                let between = out.and(above, below);
                let has_zero = ends
                    .iter()
                    .any(|&end| is_true(Op::Is(FloatClass::Zero), &[end]));
                match sign
                    .filter(|_| has_zero)
                    .map(|sign| (sign, out.is(FloatClass::SignBit, value)))
                {
                    Some((Sign::Positive, is_negative)) => out.and_not(between, is_negative),
                    Some((Sign::Negative, is_negative)) => out.and(between, is_negative),
                    None => between,
                }
            }
            (Self::Integers { ends, signed }, sort) => {
                let [low, high] = ends.map(|end| constant(sort, end.bits()));
                let less = if signed { Op::SLt } else { Op::ULt };
                let [below, above] =
                    [[value, low], [high, value]].map(|pair| out.compute(less, &pair));
                let outside = out.or(below, above);
                out.not(outside)
            }
        };
        if holds != truth(true) {
            out.push(Action::Assume(holds));
        }
    }
}

/// Finds the range and the length of each input, and notices those that apply to none.
pub(super) struct Lookup<'a> {
    pub spec: &'a InputSpec,
    /// The paths of the ranges, and after them those of the lengths.
    index: PathIndex,
    used_ranges: Vec<bool>,
    used_lengths: Vec<bool>,
}

impl<'a> Lookup<'a> {
    pub fn new(spec: &'a InputSpec) -> Self {
        let ranges = spec.ranges.iter().map(|range| &range.path);
        Self {
            spec,
            index: PathIndex::new(ranges.chain(spec.lengths.iter().map(|(path, _)| path))),
            used_ranges: spec
                .ranges
                .iter()
                .map(|range| spec.applied.contains(&range.path))
                .collect(),
            used_lengths: spec
                .lengths
                .iter()
                .map(|(path, _)| spec.applied.contains(path))
                .collect(),
        }
    }

    /// Whether a range or a length names a place, or what contains it.
    pub fn covers(&self, place: &[Part]) -> bool {
        !self.index.find(place).0.is_empty()
    }

    /// The paths of the ranges and lengths that name something inside a place, or behind it.
    pub fn within(&self, place: &[Part]) -> impl Iterator<Item = &'a InputPath> {
        let InputSpec {
            ranges, lengths, ..
        } = self.spec;
        let path = |at: usize| {
            ranges
                .get(at)
                .map_or_else(|| &lengths[at - ranges.len()].0, |it| &it.path)
        };
        self.index.find(place).1.map(path)
    }

    /// Those of them that have been used so far.
    pub fn applied(&self) -> Vec<InputPath> {
        let ranges = self.spec.ranges.iter().map(|range| &range.path);
        let paths = ranges
            .chain(self.spec.lengths.iter().map(|(path, _)| path))
            .zip(self.used_ranges.iter().chain(&self.used_lengths));
        paths
            .filter(|(_, is_used)| **is_used)
            .map(|(path, _)| path.clone())
            .collect()
    }

    /// The range of a number, which in a union has several names.
    pub fn range(&mut self, names: &[&[Part]]) -> Result<Option<&'a Range>, EntryError> {
        let ranges = &self.spec.ranges;
        let applying = names.iter().flat_map(|name| self.index.find(name).0);
        let meanings = applying.filter_map(|at| {
            let it = ranges.get(at)?;
            Some((at, (&it.path, (it.low, it.high, it.sign, it.is_any))))
        });
        let found = most_specific("--range", meanings.collect(), &mut self.used_ranges)?;
        Ok(found.map(|at| &ranges[at]))
    }

    /// The length of a pointer.
    pub fn length(&mut self, name: &[Part]) -> Result<Option<&'a Length>, EntryError> {
        let lengths = &self.spec.lengths;
        let meanings = self
            .lengths_of(name)
            .map(|at| (at, (&lengths[at].0, &lengths[at].1)));
        let found = most_specific("--length", meanings.collect(), &mut self.used_lengths)?;
        Ok(found.map(|at| &lengths[at].1))
    }

    /// The positions of the lengths that name just this pointer.
    pub fn lengths_of(&self, name: &[Part]) -> impl Iterator<Item = usize> {
        let covering = self.index.find(name).0.into_iter();
        let lengths = covering.filter_map(|at| at.checked_sub(self.spec.ranges.len()));
        lengths.filter(move |&at| self.spec.lengths[at].0.strip(name) == Some(&[]))
    }

    /// Refuses an option that named nothing.
    pub fn check_all_used(&self, inputs: &[String]) -> Result<(), EntryError> {
        let unused = |used: &[bool]| used.iter().position(|used| !used);
        // The stub for an input pointer is still to come.
        let is_unused =
            |&at: &usize| !self.used_ranges[at] && self.spec.ranges[at].path.function().is_none();
        if let Some(at) = (0..self.used_ranges.len()).find(is_unused) {
            let inputs = if inputs.is_empty() {
                "none".into()
            } else {
                inputs.join(", ")
            };
            return Err(EntryError::UnusedRange(
                self.spec.ranges[at].path.to_string(),
                inputs,
            ));
        }
        unused(&self.used_lengths).map_or(Ok(()), |at| {
            Err(EntryError::UnusedLength(
                self.spec.lengths[at].0.to_string(),
            ))
        })
    }
}

/// The position of the most specific of the options that apply; all of them count as used.
fn most_specific<T: PartialEq>(
    option: &'static str,
    mut applying: Vec<(usize, (&InputPath, T))>,
    used: &mut [bool],
) -> Result<Option<usize>, EntryError> {
    applying.iter().for_each(|&(at, _)| used[at] = true);
    applying.sort_by_key(|(at, (path, _))| (std::cmp::Reverse(path.specificity()), *at));
    let Some(((at, (best, meaning)), others)) = applying.split_first() else {
        return Ok(None);
    };
    let is_rival = |(path, other): &&(&InputPath, T)| {
        path.specificity() == best.specificity() && other != meaning
    };
    match others.iter().map(|(_, other)| other).find(is_rival) {
        Some((rival, _)) => Err(EntryError::Twice(
            option,
            best.to_string(),
            rival.to_string(),
        )),
        None => Ok(Some(*at)),
    }
}
