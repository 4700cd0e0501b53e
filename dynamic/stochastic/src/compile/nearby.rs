//! Chooses a neighbour by its distance from the exact result, on a processor that rounds upward.
//!
//! The distance comes from a residual, which is exact unless the gap is subnormal or infinite.
//! Those cases, and no others, branch: to the same in `double`, or else to the software float.

use super::emitter::Emitter;
use super::float::landmarks;
use crate::runtime;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F32X4, F64X2};
use cranelift_codegen::ir::{InstBuilder, Value};
use fpverify_cfa::{self as cfa, FloatOp, Op, RoundingMode, Sort, eval};
use fpverify_interpreter::stochastic::{Calculator, Lot, Rounding, round};

/// A distance, in the form that is quickest to make.
#[derive(Clone, Copy)]
enum Threshold {
    Plain(Value),
    /// A share of the gap, as the digits of a fraction, and whether they come after all else.
    Share(Value, bool),
}

/// A choice between the two neighbours of a result.
#[derive(Clone, Copy)]
struct Choice<'c> {
    op: FloatOp,
    operands: &'c [Value],
    is_ordered: bool,
    low_and_high: [Value; 2],
    /// What to give for each.
    results: [Value; 2],
    /// Makes from the gap the distance below `high` beyond which `low` is chosen.
    threshold: &'c dyn Fn(&mut Emitter, Value) -> Threshold,
    /// The neighbour that the software float chooses.
    in_software: &'c dyn Fn(&mut Emitter) -> Value,
}

impl Emitter<'_, '_> {
    /// See [`Calculator::by_distance`].
    pub fn by_drawn_share(&mut self, lot: Lot<Value>, results: [Value; 2]) -> Value {
        let Lot {
            op,
            operands,
            low_and_high,
            draw,
            is_ordered,
            is_draw_late,
        } = lot;
        let format = self.format(draw);
        let fraction = self.shift_right(draw, format.exponent_bits() + 1);
        let threshold = &|out: &mut Emitter, gap| {
            let mut digits = out.resize(fraction, out.format(gap));
            if let wider_by @ 1.. = out.format(gap).exponent_bits() - format.exponent_bits() {
                digits = out.shift_right(digits, wider_by);
            }
            Threshold::Share(digits, is_draw_late)
        };
        let choose = move |values: &[cfa::Value]| {
            let (operands, draw) = (&values[..values.len() - 1], values[values.len() - 1]);
            let modes = [RoundingMode::Downward, RoundingMode::Upward];
            let ends = modes.map(|mode| eval(Op::Float(op), mode, operands));
            let lot = Lot {
                op,
                operands,
                low_and_high: ends,
                draw,
                is_ordered,
                is_draw_late,
            };
            runtime::with(|state| state.numbers.by_distance(lot, ends))
        };
        let in_software =
            &|out: &mut Emitter| out.evaluate_floats(&[operands, &[draw]].concat(), draw, choose);
        self.pick(Choice {
            op,
            operands,
            is_ordered,
            low_and_high,
            results,
            threshold,
            in_software,
        })
    }

    /// The result in a mode that rounds to nearest.
    pub fn nearest_from_above(
        &mut self,
        op: FloatOp,
        operands: &[Value],
        mode: RoundingMode,
    ) -> Value {
        if op == FloatOp::Fma && mode == RoundingMode::NearestEven {
            return self.call_libm("fma", operands);
        }
        let nearest = move |values: &[cfa::Value]| eval(Op::Float(op), mode, values);
        if op == FloatOp::Fma {
            return self.evaluate_floats(operands, operands[0], nearest);
        }
        let modes = [RoundingMode::Downward, RoundingMode::Upward];
        let [low, high] = modes.map(|mode| round(self, Rounding::Ieee(mode), op, operands));
        // Half the gap, or the float just below that if a tie is to go down. A root never ties,
        // and its residual overstates the distance by less than that step.
        let threshold = &|out: &mut Emitter, gap| {
            let ty = out.type_of(gap);
            let (half, one) = (out.number(ty, 0.5), out.bits(ty, 1));
            let half_gap = out.ins().fmul(gap, half);
            let tie_goes_down = match mode {
                _ if op == FloatOp::Sqrt => one,
                RoundingMode::NearestAway => {
                    let high = out.convert(high, ty);
                    out.shift_right(high, ty.lane_bits() - 1)
                }
                _ => {
                    let high = out.recast(high, ty);
                    out.ins().band(high, one)
                }
            };
            let subtract = |out: &mut Emitter, [a, b]: [Value; 2]| out.ins().isub(a, b);
            Threshold::Plain(out.on_patterns([half_gap, tie_goes_down], subtract))
        };
        self.pick(Choice {
            op,
            operands,
            is_ordered: false,
            low_and_high: [low, high],
            results: [low, high],
            threshold,
            in_software: &|out| out.evaluate_floats(operands, high, nearest),
        })
    }

    /// The result, in the format of `like`, of a Rust function of floats.
    fn evaluate_floats(
        &mut self,
        floats: &[Value],
        like: Value,
        function: impl Fn(&[cfa::Value]) -> cfa::Value + Send + Sync + 'static,
    ) -> Value {
        let sort = |&float: &Value| Sort::Float(self.format(float));
        let (sorts, result): (Vec<_>, _) = (floats.iter().map(sort).collect(), sort(&like));
        self.evaluate(floats, &sorts, result, function)
    }

    fn pick(&mut self, choice: Choice) -> Value {
        let Choice {
            operands,
            low_and_high: [low, high],
            results: [for_low, for_high],
            ..
        } = choice;
        let ty = self.type_of(operands[0]);
        let [wide_low, wide_high] = [low, high].map(|end| self.convert(end, ty));
        let mut gap = self.ins().fsub(wide_high, wide_low);
        let threshold = (choice.threshold)(self, gap);
        let goes_down = match self.excess(choice, wide_high) {
            (excess, None) => match threshold {
                Threshold::Plain(distance) => self.less(distance, excess),
                Threshold::Share(digits, is_late) => {
                    self.exceeds_share(excess, gap, digits, is_late)
                }
            },
            (excess, Some(scale)) => {
                let threshold = match threshold {
                    Threshold::Plain(distance) => distance,
                    Threshold::Share(digits, _) => {
                        let plus_gap = self.ins().bor(digits, gap);
                        self.ins().fsub(plus_gap, gap)
                    }
                };
                let scaled_gap = self.ins().fmul(gap, scale);
                gap = self.min(scaled_gap, gap);
                // Negated, the product rounds the way that keeps the comparison exact.
                let [excess, scale] = [excess, scale].map(|value| self.ins().fneg(value));
                let bound = self.ins().fmul(threshold, scale);
                self.less(excess, bound)
            }
        };
        let goes_down = self.recast(goes_down, self.type_of(high));
        let usual = self.by_sign(goes_down, [for_low, for_high]);

        let [least_normal, infinity] = landmarks(self.format(gap));
        let doubts = [infinity..infinity + 1, 1..4 * least_normal];
        let doubts = doubts.map(|range| self.has_pattern_in(gap, range));
        let result = self.unless(&doubts, Some(usual), |out| {
            if ty == F32X4 {
                let operands: &Vec<_> = &operands.iter().map(|&x| out.convert(x, F64X2)).collect();
                return Some(out.pick(Choice { operands, ..choice }));
            }
            let chosen = (choice.in_software)(out);
            let is_low = out.less(chosen, high);
            Some(out.ins().bitselect(is_low, for_low, for_high))
        });
        result.expect("both ways give a float")
    }

    /// A gap is a power of two, so a fraction in its empty digits adds that share of it. And a sum
    /// that is rounded upward exceeds the same floats as the exact one.
    fn exceeds_share(&mut self, excess: Value, gap: Value, digits: Value, is_late: bool) -> Value {
        let sum = self.ins().fadd(gap, excess);
        if !is_late {
            let bound = self.ins().bor(digits, gap);
            return self.less(bound, sum);
        }
        self.on_patterns([sum, gap, digits], |out, [sum, gap, digits]| {
            let own_digits = out.ins().isub(sum, gap);
            out.ins().icmp(IntCC::SignedGreaterThan, own_digits, digits)
        })
    }

    /// How far `high` is above the exact result, perhaps times a positive scale that comes with it.
    fn excess(&mut self, choice: Choice, high: Value) -> (Value, Option<Value>) {
        let Choice { op, operands, .. } = choice;
        let (a, b) = (operands[0], operands[operands.len().min(2) - 1]);
        let minus_a = self.ins().fneg(a);
        match op {
            FloatOp::Add if choice.is_ordered => {
                let rest = self.ins().fsub(high, a);
                (self.ins().fsub(rest, b), None)
            }
            FloatOp::Add => (self.excess_of_sum(high, a, b), None),
            FloatOp::Sub => {
                let minus_b = self.ins().fneg(b);
                (self.excess_of_sum(high, a, minus_b), None)
            }
            FloatOp::Mul => (self.ins().fma(minus_a, b, high), None),
            FloatOp::Div => {
                let residual = self.ins().fma(high, b, minus_a);
                (self.ins().fabs(residual), Some(self.ins().fabs(b)))
            }
            FloatOp::Sqrt => {
                let residual = self.ins().fma(high, high, minus_a);
                (residual, Some(self.ins().fadd(high, high)))
            }
            // Only nearly exact, which is enough for odds.
            FloatOp::Fma => {
                let product = self.ins().fmul(a, b);
                let sum = self.ins().fadd(product, operands[2]);
                let of_product = self.ins().fma(minus_a, b, product);
                let of_sum = self.excess_of_sum(sum, product, operands[2]);
                let of_both = self.ins().fadd(of_product, of_sum);
                let shortfall = self.ins().fsub(sum, high);
                (self.ins().fsub(of_both, shortfall), None)
            }
            _ => (self.ins().fsub(high, a), None),
        }
    }

    /// Taking off the larger term first is exact. The other order can only round higher.
    fn excess_of_sum(&mut self, high: Value, a: Value, b: Value) -> Value {
        let [one, other] = [(a, b), (b, a)].map(|(first, second)| {
            let rest = self.ins().fsub(high, first);
            self.ins().fsub(rest, second)
        });
        self.min(one, other)
    }
}
