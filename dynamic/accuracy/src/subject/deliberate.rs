//! Finds the sums that are there to round, and makes them round in the exact run too.
//!
//! Adding a number whose last place is `u`, and taking it off again, is how C code rounds to a
//! multiple of `u`. Done exactly it would do nothing, and the program would mean something else.

use fpverify_cfa::{
    Access, Action, Body, FloatOp, Global, GlobalId, IdVec, Instruction, Op, Operand, RegisterId,
    RoundingMode, Span, Value, eval,
};
use fpverify_interpreter::exact::Real;

/// A sum with a constant term that could serve to round the other.
struct Shift {
    /// The block and the position within it.
    at: (usize, usize),
    /// What is added.
    term: Real,
    /// Whether it leaves a whole number in the low bits, which is of use with nothing taken off.
    stands_alone: bool,
}

/// Rewrites the sums of a function that round on purpose, and gives their places.
pub(super) fn keep_rounding(body: &mut Body, globals: &IdVec<GlobalId, Global>) -> Vec<Span> {
    let shifts = shifts(body, globals);
    let is_undone = |shift: &Shift| shifts.iter().any(|it| it.term == shift.term.negated());
    let mut spans = Vec::new();
    for shift in shifts.iter().rev() {
        if shift.stands_alone || is_undone(shift) {
            spans.extend(pass_through_bits(body, shift.at));
        }
    }
    spans.reverse();
    spans
}

/// A float that is made from bits has no exact value but its own.
fn pass_through_bits(body: &mut Body, (block, position): (usize, usize)) -> Option<Span> {
    let Instruction { action, span } = &body.blocks.get(block)?.instructions[position];
    let (sum, span) = (action.dest()?, *span);
    let sort = body.registers[sum].sort;
    let bits = body.temporary(Op::ToBits.result_sort(|_| sort));
    let steps = [
        (bits, Op::ToBits, sum),
        (sum, Op::FromBits(sort.format()?), bits),
    ];
    let steps = steps.map(|(dest, op, from)| Instruction {
        action: Action::compute(dest, op, &[Operand::Register(from)]),
        span,
    });
    let after = position + 1;
    body.blocks
        .get_mut(block)?
        .instructions
        .splice(after..after, steps);
    Some(span)
}

fn shifts(body: &Body, globals: &IdVec<GlobalId, Global>) -> Vec<Shift> {
    let mut writes: IdVec<RegisterId, u32> = vec![0; body.registers.len()].into();
    let written = body.actions().filter_map(Action::dest);
    for register in written.chain(body.parameters.iter().copied()) {
        writes[register] += 1;
    }
    let mut known: IdVec<RegisterId, Option<Value>> = vec![None; body.registers.len()].into();
    let mut shifts = Vec::new();
    for (block, content) in body.blocks.iter().enumerate() {
        for (position, Instruction { action, .. }) in content.instructions.iter().enumerate() {
            let Some(dest) = action.dest() else { continue };
            let constant = |operand: &Operand| match *operand {
                Operand::Constant(value) => Some(value),
                Operand::Register(register) => known[register],
                _ => None,
            };
            let value = match action {
                Action::Assign { value, .. } => constant(value),
                Action::Load { from, .. } => initial(globals, from),
                Action::Compute { op, operands, .. } => {
                    let values: Vec<_> = operands.iter().map(constant).collect();
                    shifts.extend(Shift::of(*op, &values, (block, position)));
                    let values: Option<Vec<_>> = values.into_iter().collect();
                    values.map(|values| eval(*op, RoundingMode::NearestEven, &values))
                }
                _ => None,
            };
            let sort = body.registers[dest].sort;
            known[dest] = value.filter(|value| writes[dest] == 1 && value.sort() == sort);
        }
    }
    shifts
}

/// The number in a constant global.
fn initial(globals: &IdVec<GlobalId, Global>, place: &Access) -> Option<Value> {
    let Operand::Global(global) = place.address else {
        return None;
    };
    let global = Some(&globals[global]).filter(|global| global.read_only)?;
    let mut initializers = global.initializers.iter().flatten();
    let initializer = initializers.find(|it| it.bit_offset == place.bit_offset)?;
    initializer.value.constant()
}

impl Shift {
    fn of(op: Op, operands: &[Option<Value>], at: (usize, usize)) -> Option<Self> {
        let (constant, term) = match (op, operands) {
            (Op::Float(FloatOp::Add), &[None, Some(term)] | &[Some(term), None]) => {
                (term, Real::of(term))
            }
            (Op::Float(FloatOp::Sub), &[None, Some(term)]) => (term, Real::of(term).negated()),
            _ => return None,
        };
        let (exponent, whole) = (
            term.exponent()?,
            i64::from(constant.sort().format()?.precision()) - 1,
        );
        let significand = term.with_sign(false).shifted(1 - exponent);
        // In the middle of a binade, the last place is the same for terms of either sign.
        let is_centred = significand == Real::from(3) && 2 * exponent > whole;
        let is_least_whole = significand == Real::from(2) && exponent == whole;
        (is_centred || is_least_whole).then_some(Self {
            at,
            term,
            stands_alone: is_centred && exponent == whole,
        })
    }
}
