//! The questions about floats that `math.h` has macros for.

use super::Yield;
use super::builder::{Builder, number, truth};
use crate::library::{Relation, Test};
use fp2bv::Format;
use fpverify_cfa::{Architecture, Compiler, FloatClass, Op, Operand, Sort, Span};

/// glibc's numbers for NaN, infinite, normal, subnormal and zero.
const GLIBC_CLASSES: [i128; 5] = [0, 1, 4, 3, 2];

fn int(value: i128) -> Operand {
    number(Sort::Int(32), value)
}

impl Builder<'_, '_> {
    /// The results are those of gcc's inline code and of glibc, which are not always 1.
    pub fn test(&mut self, test: Test, x: Operand, classes: &[Operand], span: Span) -> Operand {
        let format = self.body.sort(&x).format().expect("it is a float");
        let target = self.types.target;
        let is_i386 = target.architecture == Architecture::I386;
        let mut is = |class| self.compute(Op::Is(class), &[x], span);
        let (holds, result) = match test {
            Test::Nan { in_library } => (
                is(FloatClass::Nan),
                if in_library && format == Format::X87 {
                    0xffff
                } else {
                    1
                },
            ),
            Test::Normal => (is(FloatClass::Normal), 1),
            Test::Infinite => (is(FloatClass::Infinite), 1),
            Test::Finite => {
                let special = [is(FloatClass::Nan), is(FloatClass::Infinite)];
                let special = self.compute(Op::Or, &special, span);
                (self.compute(Op::Not, &[special], span), 1)
            }
            Test::SignBit { in_library } => {
                let result = match (in_library, format) {
                    (false, _) if matches!(x, Operand::Constant(_)) => 1,
                    (false, _) if target.build.compiler == Compiler::Clang => 1,
                    (_, Format::BINARY32) if !target.architecture.is_x86() => i32::MIN.into(),
                    // gcc masks the word that holds the sign, if that is as wide as an `int`.
                    _ if !target.architecture.is_x86() => {
                        if target.pointer_width() == 32 {
                            i32::MIN.into()
                        } else {
                            1
                        }
                    }
                    (_, Format::X87) => 512,
                    (true, Format::BINARY32 | Format::BINARY64) if is_i386 => 512,
                    (true, Format::BINARY128) if is_i386 => i32::MIN.into(),
                    (true, Format::BINARY32) | (_, Format::BINARY128) => 8,
                    (true, _) => 128,
                    (false, Format::BINARY32) => i32::MIN.into(),
                    (false, _) => 1,
                };
                (is(FloatClass::SignBit), result)
            }
            Test::InfiniteSign => {
                let (is_infinite, is_negative) =
                    (is(FloatClass::Infinite), is(FloatClass::SignBit));
                let sign = self.compute(Op::Select, &[is_negative, int(-1), int(1)], span);
                return self.compute(Op::Select, &[is_infinite, sign, int(0)], span);
            }
            Test::Classify => {
                use FloatClass::{Infinite, Nan, Normal, Subnormal};
                let tests = [Nan, Infinite, Normal, Subnormal].map(is);
                let classes = <[Operand; 5]>::try_from(classes).unwrap_or(GLIBC_CLASSES.map(int));
                let pick =
                    |rest, (holds, class)| self.compute(Op::Select, &[holds, class, rest], span);
                return tests.into_iter().zip(classes).rev().fold(classes[4], pick);
            }
        };
        match result {
            1 => self.resize(holds, false, 32, span),
            _ => self.compute(Op::Select, &[holds, int(result), int(0)], span),
        }
    }

    pub fn relation(&mut self, relation: Relation, a: Operand, b: Operand, span: Span) -> Operand {
        let is_unordered = |builder: &mut Self| {
            let either = [a, b].map(|x| builder.compute(Op::Is(FloatClass::Nan), &[x], span));
            builder.compute(Op::Or, &either, span)
        };
        // These comparisons raise nothing on a NaN, so where that shows they must not meet one.
        let hidden = self.linker.shows_flags.then(|| is_unordered(self));
        let zero = number(self.body.sort(&a), 0);
        let [a, b] = [a, b].map(|x| {
            hidden.map_or(x, |hidden| {
                self.compute(Op::Select, &[hidden, zero, x], span)
            })
        });
        let mut holds = match relation {
            Relation::Ordered(operator) => {
                self.compare(operator, Yield::Scalar(a), Yield::Scalar(b), false, span)
            }
            Relation::LessOrGreater => {
                let either = [[a, b], [b, a]].map(|pair| self.compute(Op::FLt, &pair, span));
                self.compute(Op::Or, &either, span)
            }
            Relation::Unordered => is_unordered(self),
        };
        if let (Some(hidden), Relation::Ordered(_)) = (hidden, relation) {
            holds = self.compute(Op::Select, &[hidden, truth(false), holds], span);
        }
        self.resize(holds, false, 32, span)
    }
}
