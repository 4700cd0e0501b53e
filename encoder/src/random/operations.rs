//! Every operation.

use fpverify_cfa::{Exception, FloatClass, FloatOp, Format, Op, RoundingMode, Sort};

/// Every operation but those of libm, with the sorts of its operands.
pub fn operations(format: Format, width: u8) -> Vec<(Op, Vec<Sort>)> {
    use FloatClass::*;
    let (float, int) = (Sort::Float(format), Sort::Int(width));
    let mut computed = vec![(FloatOp::Scalb, vec![float, int])];
    for signed in [false, true] {
        computed.extend([
            (FloatOp::FromInt { signed, format }, vec![int]),
            (FloatOp::ToInt { signed, width }, vec![float]),
        ]);
    }
    let rounders = [None, Some(RoundingMode::Upward)].map(FloatOp::RoundToIntegral);
    let converters = [Format::BINARY16, Format::BINARY64].map(FloatOp::Convert);
    let arithmetic = [
        FloatOp::Add,
        FloatOp::Sub,
        FloatOp::Mul,
        FloatOp::Div,
        FloatOp::Fma,
        FloatOp::Sqrt,
        FloatOp::Fmod,
        FloatOp::Remainder,
        FloatOp::Min,
        FloatOp::Max,
        FloatOp::NextAfter,
    ];
    computed.extend(
        arithmetic
            .into_iter()
            .chain(rounders)
            .chain(converters)
            .map(|op| (op, vec![float; op.arity()])),
    );

    let mut all = vec![
        (Op::Select, vec![Sort::BOOL, int, int]),
        (Op::Select, vec![Sort::BOOL, float, float]),
        (Op::FromBits(format), vec![Sort::Int(format.width() as u8)]),
    ];
    for (op, sorts) in computed {
        all.extend(Exception::ALL.map(|exception| (Op::Raises(op, exception), sorts.clone())));
        all.push((Op::Float(op), sorts));
    }
    let on_floats = [
        Op::FNeg,
        Op::FAbs,
        Op::CopySign,
        Op::FEq,
        Op::FLt,
        Op::FLe,
        Op::ToBits,
    ];
    all.extend(
        on_floats
            .into_iter()
            .chain([Nan, Infinite, Zero, Subnormal, Normal, SignBit].map(Op::Is))
            .map(|op| (op, vec![float; op.arity()])),
    );
    let on_integers = [
        Op::Add,
        Op::Sub,
        Op::Mul,
        Op::UDiv,
        Op::SDiv,
        Op::URem,
        Op::SRem,
        Op::And,
        Op::Or,
        Op::Xor,
        Op::Not,
        Op::Shl,
        Op::LShr,
        Op::AShr,
        Op::Eq,
        Op::ULt,
        Op::SLt,
        Op::AddOverflows,
        Op::SubOverflows,
        Op::MulOverflows,
        Op::ZeroExtend(width + 2),
        Op::SignExtend(width + 2),
        Op::Extract {
            low: width / 2,
            width: width - width / 2,
        },
        Op::Concat,
    ];
    all.extend(on_integers.map(|op| (op, vec![int; op.arity()])));
    all
}
