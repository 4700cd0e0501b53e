//! Which kernel computes which operation.

use super::kernel::Kernel;
use super::lanes::{Size, Source};
use fpverify_cfa::{Exception, FloatOp, Op, RoundingMode, Sort, Value};
use fpverify_encoder::{Node, Term, Terms};

/// The loop that computes a term, if it is an operation that has one.
pub(super) fn choose(terms: &Terms, term: Term, with_payload: bool) -> Option<Kernel> {
    let node = terms.node(term);
    let &Node::Apply {
        op,
        mode: RoundingMode::NearestEven,
        operands,
    } = node
    else {
        return None;
    };
    let sort = |position: usize| terms.sort(operands[position]);
    let result = terms.sort(term);
    if node
        .operands()
        .iter()
        .chain([&term])
        .any(|&term| terms.sort(term).width() > 64)
    {
        return None;
    }
    let is_hardware = |sort| matches!(sort, Sort::F32 | Sort::F64);
    let sizes_agree = || match terms.value(operands[1]) {
        Some(constant) => constant.bits() <= u128::from(u32::MAX),
        None => Size::of(sort(0)) == Size::of(sort(1)),
    };

    Some(match op {
        Op::Add => Kernel::Add,
        Op::Sub => Kernel::Sub,
        Op::Mul => Kernel::Mul,
        Op::UDiv => Kernel::UDiv,
        Op::URem => Kernel::URem,
        Op::SDiv => Kernel::SDiv,
        Op::SRem => Kernel::SRem,
        Op::And | Op::FAbs => Kernel::And,
        Op::Or => Kernel::Or,
        Op::Xor | Op::Not | Op::FNeg => Kernel::Xor,
        Op::Shl if sizes_agree() => Kernel::Shl,
        Op::LShr if sizes_agree() => Kernel::LShr,
        Op::AShr if sizes_agree() => Kernel::AShr,
        Op::Eq => Kernel::Eq,
        Op::ULt => Kernel::ULt,
        Op::SLt => Kernel::SLt,
        Op::AddOverflows => Kernel::AddOverflows,
        Op::SubOverflows => Kernel::SubOverflows,
        Op::MulOverflows => Kernel::MulOverflows,
        Op::ZeroExtend(_) | Op::ToBits | Op::FromBits(_) => Kernel::Extract(0),
        Op::Extract { low, .. } => Kernel::Extract(low),
        Op::SignExtend(_) => Kernel::SignExtend,
        Op::Concat if sizes_agree() => Kernel::Concat,
        Op::Select => Kernel::Select,
        Op::CopySign if sort(0) == sort(1) => Kernel::CopySign,
        Op::Float(FloatOp::FromInt { signed: true, .. }) if is_hardware(result) => {
            Kernel::FromSigned
        }
        Op::Float(FloatOp::FromInt { .. }) if is_hardware(result) => Kernel::FromUnsigned,
        _ if !is_hardware(sort(0)) => return None,
        Op::FEq => Kernel::FEq,
        Op::FLt => Kernel::FLt,
        Op::FLe => Kernel::FLe,
        Op::Is(class) => Kernel::Is(class),
        Op::Float(op) => match op {
            FloatOp::RoundToIntegral(mode) => Kernel::RoundToIntegral(mode.unwrap_or_default()),
            FloatOp::Fma if !with_payload => Kernel::Fma,
            FloatOp::Min if !with_payload => Kernel::Min,
            FloatOp::Max if !with_payload => Kernel::Max,
            FloatOp::Convert(_) if is_hardware(result) && result != sort(0) => Kernel::Convert,
            FloatOp::ToInt {
                signed: true,
                width: 32 | 64,
            } => Kernel::ToSigned,
            _ => return arithmetic(op),
        },
        Op::Raises(FloatOp::ToInt { width: ..=64, .. }, Exception::Invalid) => Kernel::Outside,
        Op::Raises(
            op,
            exception @ (Exception::Invalid | Exception::Overflow | Exception::DivisionByZero),
        ) if arithmetic(op).is_some() => Kernel::Raised(exception),
        _ => return None,
    })
}

/// The kernel of a basic operation.
pub(super) fn arithmetic(op: FloatOp) -> Option<Kernel> {
    Some(match op {
        FloatOp::Add => Kernel::FAdd,
        FloatOp::Sub => Kernel::FSub,
        FloatOp::Mul => Kernel::FMul,
        FloatOp::Div => Kernel::FDiv,
        FloatOp::Sqrt => Kernel::Sqrt,
        _ => return None,
    })
}

/// Fills in the constants that an operation on `sort` needs to borrow the kernel of another.
pub(super) fn add_constants(op: Op, sort: Sort, sources: &mut [Source; 3]) {
    let mask = sort.mask() as u64;
    match (op, sort) {
        (Op::Not, _) => sources[1] = Source::Immediate(mask),
        (Op::FAbs, _) => sources[1] = Source::Immediate(mask >> 1),
        (Op::FNeg, _) => sources[1] = Source::Immediate(mask ^ mask >> 1),
        (Op::Raises(FloatOp::ToInt { signed, width }, _), Sort::Float(format)) => {
            let above = 1i128 << (width - u8::from(signed));
            let below = if signed { -above - 1 } else { -1 };
            for (source, limit) in sources[1..].iter_mut().zip([below, above]) {
                let limit = Value::from_whole(limit, format, RoundingMode::Downward);
                *source = Source::Immediate(limit.bits() as u64);
            }
        }
        _ => {}
    }
}
