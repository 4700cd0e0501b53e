//! The quick path: common instructions in their common cases.
//!
//! It only ever declines. Whatever is rare or can fail, from a NaN to a bad pointer, is left
//! untouched for [`crate::execute`], which gives every instruction its meaning.

use crate::memory::{Cell, Memory, UNINITIALIZED};
use crate::state::State;
use fpverify_cfa::RoundingMode;

/// What a [`Decoded`] does. The digits are a float's bits or an access's bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[rustfmt::skip]
pub(crate) enum Kind {
    #[default]
    General,
    Move, Select, Jump, Branch, Require, Choose,
    Add, Sub, Mul, UDiv, SDiv, URem, SRem, And, Or, Xor, Not, Shl, LShr, AShr,
    Eq, ULt, SLt, AddOverflows, SubOverflows, MulOverflows, Cut, SignExtend,
    FNeg, FAbs, Widen, Narrow,
    Add32, Sub32, Mul32, Div32, Eq32, Lt32, Le32, IsNan32, FromInt32,
    Add64, Sub64, Mul64, Div64, Eq64, Lt64, Le64, IsNan64, FromInt64,
    Offset, PointerEq, PointerLt, SameObject,
    Load1, Load2, Load4, Load8, Store1, Store2, Store4, Store8,
}

/// An instruction, decoded. `a`, `b` and `c` are its operands' registers in order, except that a
/// transfer has its targets in `b` and `c`, and an access has its byte offset in `c`.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Decoded {
    pub kind: Kind,
    /// The bits of 64 that the first operand does not use.
    pub operand_spare: u8,
    /// The bits of 64 that the result does not use.
    pub result_spare: u8,
    pub dest: u32,
    pub a: u32,
    pub b: u32,
    pub c: u32,
}

/// Takes steps until `fuel` is spent or one is declined. Returns the fuel left.
pub(crate) fn sprint(steps: &[Decoded], reached: &mut [bool], state: &mut State, fuel: u64) -> u64 {
    let nearest = state.rounding == RoundingMode::NearestEven;
    let (registers, memory) = (&mut state.registers[..], &mut state.memory);
    let (mut at, mut fuel) = (state.at, fuel);
    while fuel > 0
        && let Some(next) = take(&steps[at], at, registers, memory, reached, nearest)
    {
        at = next;
        fuel -= 1;
    }
    state.at = at;
    fuel
}

/// Takes the step at `at`, and says which comes next.
#[inline(always)]
fn take(
    step: &Decoded,
    at: usize,
    registers: &mut [Cell],
    memory: &mut Memory,
    reached: &mut [bool],
    nearest: bool,
) -> Option<usize> {
    let cell = |register: u32| registers[register as usize];
    let (a, b) = (|| cell(step.a).low, || cell(step.b).low);
    let signed = |bits: u64| (bits << step.operand_spare) as i64 >> step.operand_spare;
    let cut = |bits: u64| bits & u64::MAX >> step.result_spare;
    let wraps = |exact: Option<i64>| {
        exact
            .is_none_or(|exact| signed(exact as u64) != exact)
            .into()
    };
    let amount = || u32::try_from(b()).ok();
    let sign_bit = || 1u64 << 63 >> step.result_spare;
    let (a32, b32) = (|| f32::from_bits(a() as u32), || f32::from_bits(b() as u32));
    let (a64, b64) = (|| f64::from_bits(a()), || f64::from_bits(b()));
    // Rust fixes neither a NaN's bits nor any rounding but the default.
    let single = |result: f32| (nearest && !result.is_nan()).then(|| u64::from(result.to_bits()));
    let double = |result: f64| (nearest && !result.is_nan()).then(|| result.to_bits());
    let comparable =
        || cell(step.a).high == cell(step.b).high && cell(step.a).high != UNINITIALIZED;
    let low = match step.kind {
        Kind::General => return None,
        Kind::Move => {
            // By halves, as they were written: a wider read would stall.
            let (low, high) = (a(), cell(step.a).high);
            registers[step.dest as usize].high = high;
            low
        }
        Kind::Select => cell(if a() != 0 { step.b } else { step.c }).low,
        Kind::Jump => return Some(step.b as usize),
        Kind::Branch if a() != 0 => return Some(step.b as usize),
        Kind::Branch => {
            // A predicted jump is much quicker here than a conditional move.
            std::hint::black_box(());
            return Some(step.c as usize);
        }
        Kind::Require => {
            reached[at] = true;
            return (a() != 0).then_some(at + 1);
        }
        Kind::Choose => return (a() == 0).then_some(at + 1),
        Kind::Add => cut(a().wrapping_add(b())),
        Kind::Sub => cut(a().wrapping_sub(b())),
        Kind::Mul => cut(a().wrapping_mul(b())),
        Kind::UDiv => a().checked_div(b())?,
        Kind::SDiv => cut(signed(a()).checked_div(signed(b()))? as u64),
        Kind::URem => a().checked_rem(b())?,
        Kind::SRem => cut(signed(a()).checked_rem(signed(b()))? as u64),
        Kind::And => a() & b(),
        Kind::Or => a() | b(),
        Kind::Xor => a() ^ b(),
        Kind::Not => cut(!a()),
        Kind::Shl => cut(a().checked_shl(amount()?)?),
        Kind::LShr => a().checked_shr(amount()?)?,
        Kind::AShr => cut(signed(a()).checked_shr(amount()?)? as u64),
        Kind::Eq => (a() == b()).into(),
        Kind::ULt => (a() < b()).into(),
        Kind::SLt => (signed(a()) < signed(b())).into(),
        Kind::AddOverflows => wraps(signed(a()).checked_add(signed(b()))),
        Kind::SubOverflows => wraps(signed(a()).checked_sub(signed(b()))),
        Kind::MulOverflows => wraps(signed(a()).checked_mul(signed(b()))),
        Kind::Cut => cut(a()),
        Kind::SignExtend => cut(signed(a()) as u64),
        Kind::FNeg => a() ^ sign_bit(),
        Kind::FAbs => a() & !sign_bit(),
        Kind::Widen => double(a32().into())?,
        Kind::Narrow => single(a64() as f32)?,
        Kind::Add32 => single(a32() + b32())?,
        Kind::Sub32 => single(a32() - b32())?,
        Kind::Mul32 => single(a32() * b32())?,
        Kind::Div32 => single(a32() / b32())?,
        Kind::Eq32 => (a32() == b32()).into(),
        Kind::Lt32 => (a32() < b32()).into(),
        Kind::Le32 => (a32() <= b32()).into(),
        Kind::IsNan32 => a32().is_nan().into(),
        Kind::FromInt32 => single(signed(a()) as f32)?,
        Kind::Add64 => double(a64() + b64())?,
        Kind::Sub64 => double(a64() - b64())?,
        Kind::Mul64 => double(a64() * b64())?,
        Kind::Div64 => double(a64() / b64())?,
        Kind::Eq64 => (a64() == b64()).into(),
        Kind::Lt64 => (a64() < b64()).into(),
        Kind::Le64 => (a64() <= b64()).into(),
        Kind::IsNan64 => a64().is_nan().into(),
        Kind::FromInt64 => double(signed(a()) as f64)?,
        Kind::Offset => {
            let (low, high) = (
                a().wrapping_add(b()) & memory.address_mask,
                cell(step.a).high,
            );
            registers[step.dest as usize].high = high;
            low
        }
        Kind::PointerEq => comparable().then(|| a() == b())?.into(),
        Kind::PointerLt => comparable().then(|| a() < b())?.into(),
        Kind::SameObject => comparable().then_some(1)?,
        Kind::Load1 => load::<1>(memory, cell(step.a), step.c)?,
        Kind::Load2 => load::<2>(memory, cell(step.a), step.c)?,
        Kind::Load4 => load::<4>(memory, cell(step.a), step.c)?,
        Kind::Load8 => load::<8>(memory, cell(step.a), step.c)?,
        Kind::Store1 => return store::<1>(memory, cell(step.a), step.c, b()).map(|()| at + 1),
        Kind::Store2 => return store::<2>(memory, cell(step.a), step.c, b()).map(|()| at + 1),
        Kind::Store4 => return store::<4>(memory, cell(step.a), step.c, b()).map(|()| at + 1),
        Kind::Store8 => return store::<8>(memory, cell(step.a), step.c, b()).map(|()| at + 1),
    };
    registers[step.dest as usize].low = low;
    Some(at + 1)
}

#[inline(always)]
fn load<const BYTES: usize>(memory: &Memory, pointer: Cell, skip: u32) -> Option<u64> {
    let object = memory.object(pointer.high)?;
    let start = pointer
        .low
        .wrapping_sub(object.base)
        .wrapping_add(skip.into()) as usize;
    let mut bytes = [0; 8];
    bytes[..BYTES].copy_from_slice(object.bytes.get(start..)?.first_chunk::<BYTES>()?);
    let is_set = object.unset.get(start..)?.first_chunk()? == &[0; BYTES];
    (is_set && !object.is_tagged(start..start + BYTES)).then(|| u64::from_le_bytes(bytes))
}

#[inline(always)]
fn store<const BYTES: usize>(memory: &mut Memory, to: Cell, skip: u32, bits: u64) -> Option<()> {
    let object = memory
        .object_mut(to.high)
        .filter(|object| !object.read_only)?;
    let start = to.low.wrapping_sub(object.base).wrapping_add(skip.into()) as usize;
    let bytes = object.bytes.get_mut(start..)?.first_chunk_mut::<BYTES>()?;
    bytes.copy_from_slice(&bits.to_le_bytes()[..BYTES]);
    object.unset[start..start + BYTES].fill(0);
    object.untag(start..start + BYTES);
    Some(())
}
