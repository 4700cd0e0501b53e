//! Writes proved invariants as C expressions, for reports and for correctness witnesses. No verdict
//! depends on this.

use super::invariant::{Invariant, hull};
use super::system::System;
use crate::outcome::LoopInvariant;
use crate::tableau::conjuncts_of;
use crate::tuning::invariants::{MAX_SHOWN_PARTS, MAX_SHOWN_TERMS};
use fpverify_cfa::range::Range;
use fpverify_cfa::{FloatClass, FloatOp, Format, Op, RoundingMode, Sort, Value};
use fpverify_domains::Literal;
use fpverify_encoder::{LoopSummary, Name, Node, Term, Terms};
use fpverify_report::number::c_constant;

/// What can be written of each loop's invariant. Leaving a conjunct out keeps the rest true.
pub(super) fn as_c(system: &System, invariants: &[Invariant]) -> Vec<LoopInvariant> {
    let of_loop = |(position, summary): (usize, &LoopSummary)| {
        let written = |is_for_witness| {
            let writer = Writer {
                terms: &system.terms,
                summary,
                is_for_witness,
            };
            writer.invariant(&invariants[position], system.relations[position])
        };
        let own =
            |variable: &fpverify_encoder::LoopVariable| summary.source.names.get(&variable.current);
        let earlier = summary
            .variables
            .iter()
            .filter_map(own)
            .filter_map(|name| within(name, &name.elsewhere?));
        let (earlier, later) = (Vec::from_iter(earlier), written(true));
        let always = (!earlier.is_empty() && !later.is_empty())
            .then(|| format!("({}) || ({})", earlier.join(" && "), later.join(" && ")));
        let invariant = LoopInvariant {
            place: summary.span,
            from_iteration: summary.source.unwound + 1,
            conjuncts: written(false),
            at_statement: always.map(|text| (summary.source.statement, text)),
        };
        (!invariant.conjuncts.is_empty()).then_some(invariant)
    };
    system
        .loops
        .iter()
        .enumerate()
        .filter_map(of_loop)
        .collect()
}

struct Writer<'a> {
    terms: &'a Terms,
    summary: &'a LoopSummary,
    /// Whether only the names that are surely in scope may be used.
    is_for_witness: bool,
}

impl Writer<'_> {
    fn name(&self, term: Term) -> Option<&Name> {
        let name = self.summary.source.names.get(&term);
        name.filter(|it| !self.is_for_witness || it.elsewhere.is_some())
    }

    fn invariant(&self, invariant: &Invariant, relation: Term) -> Vec<String> {
        let ranges = |state: &[Range]| -> Vec<String> {
            let pairs = self.summary.variables.iter().zip(state);
            pairs
                .filter_map(|(it, range)| within(self.name(it.current)?, range))
                .collect()
        };
        let mut all = ranges(&hull(&invariant.parts).unwrap_or_default());
        if (2..=MAX_SHOWN_PARTS).contains(&invariant.parts.len()) {
            let own = |state: &Vec<Range>| {
                Vec::from_iter(ranges(state).into_iter().filter(|it| !all.contains(it)))
            };
            let parts: Vec<_> = invariant
                .parts
                .values()
                .map(|state| own(state).join(" && "))
                .collect();
            if !parts.iter().any(String::is_empty) {
                all.push(format!("(({}))", parts.join(") || (")));
            }
        }
        let relations = conjuncts_of(self.terms, relation);
        all.extend(relations.into_iter().filter_map(|Literal { term, truth }| {
            let text = self.expression(term, &mut { MAX_SHOWN_TERMS })?;
            Some(match (truth, self.terms.operands_of(term, Op::Or)) {
                (false, _) => format!("!({text})"),
                (true, None) => text,
                (true, Some(_)) => format!("({text})"),
            })
        }));
        all
    }

    /// None if it is too long, or has something with no name or no plain operator.
    fn expression(&self, term: Term, room: &mut usize) -> Option<String> {
        *room = room.checked_sub(1)?;
        let (op, [a, b, _]) = match *self.terms.node(term) {
            Node::Variable(_) => return Some(self.name(term)?.text.clone()),
            Node::Constant(value) if value.sort() == Sort::BOOL => return None,
            Node::Constant(value) if value.sort().format().is_some() && value.is_nan() => {
                return None;
            }
            Node::Constant(value) => return Some(c_constant(value, true)),
            Node::Apply {
                op,
                mode: RoundingMode::NearestEven,
                operands,
            } => (op, operands),
            Node::Apply { .. } => return None,
        };
        // Integers have no sign, and C would promote them, so only signed ones are compared.
        let is_signed = |it: Term| {
            self.terms.value(it).is_some() || self.name(it).is_some_and(|it| it.is_signed)
        };
        let is_truth = self.terms.sort(a) == Sort::BOOL;
        let (symbol, level) = match op {
            Op::Float(FloatOp::Convert(Format::BINARY64)) => {
                return Some(format!("(double){}", self.operand(a, 0, room)?));
            }
            Op::FNeg => return Some(format!("-({})", self.expression(a, room)?)),
            Op::Not if is_truth => return Some(format!("!({})", self.expression(a, room)?)),
            Op::Is(FloatClass::Nan) => {
                return self.operand(a, 2, room).map(|x| format!("{x} != {x}"));
            }
            Op::Eq | Op::SLt if !(is_signed(a) && is_signed(b)) => return None,
            Op::And | Op::Or if !is_truth => return None,
            _ => operator(op)?,
        };
        Some(format!(
            "{} {symbol} {}",
            self.operand(a, level, room)?,
            self.operand(b, level - 1, room)?
        ))
    }

    /// An expression, in parentheses if its operator binds less tightly than `level`.
    fn operand(&self, term: Term, level: u8, room: &mut usize) -> Option<String> {
        let text = self.expression(term, room)?;
        let own = match *self.terms.node(term) {
            Node::Apply { op: Op::Is(_), .. } => 3,
            Node::Apply { op, .. } => operator(op).map_or(0, |it| it.1),
            _ => 0,
        };
        Some(if own > level {
            format!("({text})")
        } else {
            text
        })
    }
}

/// The binary operator of C, and its level: the lower, the tighter it binds.
fn operator(op: Op) -> Option<(&'static str, u8)> {
    Some(match op {
        Op::Float(FloatOp::Mul) => ("*", 1),
        Op::Float(FloatOp::Div) => ("/", 1),
        Op::Float(FloatOp::Add) => ("+", 2),
        Op::Float(FloatOp::Sub) => ("-", 2),
        Op::FLt | Op::SLt => ("<", 3),
        Op::FLe => ("<=", 3),
        Op::FEq | Op::Eq => ("==", 3),
        Op::And => ("&&", 4),
        Op::Or => ("||", 5),
        _ => return None,
    })
}

/// A condition that holds of every member of a range, unless it would say nothing.
fn within(
    Name {
        text, is_signed, ..
    }: &Name,
    range: &Range,
) -> Option<String> {
    let ends = |range: &Range| match range {
        Range::Float(floats) => floats.bounds(),
        Range::Int(ints) => {
            let signed = ints
                .signed_bounds()
                .map(|(low, high)| (low as u128, high as u128));
            let (low, high) = if *is_signed {
                signed
            } else {
                ints.unsigned_bounds()
            }?;
            Some((
                Value::new(range.sort(), low),
                Value::new(range.sort(), high),
            ))
        }
    };
    let ((low, high), (least, most)) = (ends(range)?, ends(&Range::full(range.sort()))?);
    let may_be_nan = matches!(range, Range::Float(floats) if floats.may_be_nan());
    let [low_text, high_text] = [low, high].map(|end| c_constant(end, *is_signed));
    let bounds = match (low != least, high != most) {
        _ if low == high => format!("{text} == {low_text}"),
        (true, true) => format!("{low_text} <= {text} && {text} <= {high_text}"),
        (true, false) => format!("{text} >= {low_text}"),
        (false, true) => format!("{text} <= {high_text}"),
        (false, false) => {
            return (matches!(range, Range::Float(_)) && !may_be_nan)
                .then(|| format!("{text} == {text}"));
        }
    };
    Some(if may_be_nan {
        format!("({text} != {text} || ({bounds}))")
    } else {
        bounds
    })
}
