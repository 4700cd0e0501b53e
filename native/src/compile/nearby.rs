//! Chooses a neighbour by its distance from the exact result, on a processor that rounds upward.
//!
//! The distance comes from a residual, which is exact unless the gap is subnormal or infinite.
//! Those cases, and no others, branch to the software float.

use super::emitter::Emitter;
use super::float::landmarks;
use crate::runtime;
use cranelift_codegen::ir::{InstBuilder, Value};
use fpverify_cfa::{self as cfa, FloatOp, Op, RoundingMode, Sort, eval};
use fpverify_dynamic::stochastic::{Calculator, Rounding, round};

impl Emitter<'_, '_> {
    /// See [`Calculator::by_distance`].
    pub fn by_drawn_share(
        &mut self,
        op: FloatOp,
        operands: &[Value],
        ends: [Value; 2],
        draw: Value,
    ) -> Value {
        let format = self.format(draw);
        let fraction = self.shift_right(draw, format.exponent_bits() + 1);
        let one = self.number(self.type_of(draw), 1.0);
        let above_one = self.ins().bor(fraction, one);
        let share = self.ins().fsub(above_one, one);
        let threshold = |out: &mut Self, gap| {
            let share = out.convert(share, out.type_of(gap));
            out.ins().fmul(share, gap)
        };
        let arguments = [operands, &[draw]].concat();
        self.pick(op, operands, ends, threshold, &arguments, move |values| {
            let (operands, draw) = (&values[..values.len() - 1], values[values.len() - 1]);
            let modes = [RoundingMode::Downward, RoundingMode::Upward];
            let ends = modes.map(|mode| eval(Op::Float(op), mode, operands));
            runtime::with(|state| state.numbers.by_distance(op, operands, ends, draw))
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
        let in_software = move |values: &[cfa::Value]| eval(Op::Float(op), mode, values);
        if op == FloatOp::Fma {
            let sort = self.sort_of(operands[0]);
            return self.evaluate(operands, &[sort; 3], sort, in_software);
        }
        let modes = [RoundingMode::Downward, RoundingMode::Upward];
        let [low, high] = modes.map(|mode| round(self, Rounding::Ieee(mode), op, operands));
        // Half the gap, or the float just below that if a tie is to go down. A root never ties,
        // and its residual overstates the distance by less than that step.
        let threshold = |out: &mut Self, gap| {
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
            out.on_patterns([half_gap, tie_goes_down], |out, [a, b]| {
                out.ins().isub(a, b)
            })
        };
        self.pick(op, operands, [low, high], threshold, operands, in_software)
    }

    fn sort_of(&self, float: Value) -> Sort {
        Sort::Float(self.format(float))
    }

    /// `low` if the exact result is further below `high` than a threshold, which is made from the
    /// gap. Where the residual cannot tell, the result of `in_software` on `arguments`.
    fn pick(
        &mut self,
        op: FloatOp,
        operands: &[Value],
        [low, high]: [Value; 2],
        threshold: impl FnOnce(&mut Self, Value) -> Value,
        arguments: &[Value],
        in_software: impl Fn(&[cfa::Value]) -> cfa::Value + Send + Sync + 'static,
    ) -> Value {
        let ty = self.type_of(operands[0]);
        let [wide_low, wide_high] = [low, high].map(|end| self.convert(end, ty));
        let mut gap = self.ins().fsub(wide_high, wide_low);
        let threshold = threshold(self, gap);
        let goes_down = match self.excess(op, operands, wide_high) {
            (excess, None) => self.less(threshold, excess),
            (excess, Some(scale)) => {
                let scaled_gap = self.ins().fmul(gap, scale);
                gap = self.min(scaled_gap, gap);
                // Negated, the product rounds the way that keeps the comparison exact.
                let [excess, scale] = [excess, scale].map(|value| self.ins().fneg(value));
                let bound = self.ins().fmul(threshold, scale);
                self.less(excess, bound)
            }
        };
        let goes_down = self.recast(goes_down, self.type_of(high));
        let usual = self.ins().bitselect(goes_down, low, high);

        let [least_normal, infinity] = landmarks(self.format(gap));
        let mut doubts = vec![self.has_pattern_in(gap, infinity..infinity + 1)];
        if !matches!(op, FloatOp::Add | FloatOp::Sub | FloatOp::Convert(_)) {
            doubts.push(self.has_pattern_in(gap, 1..4 * least_normal));
        }
        let result = self.unless(&doubts, Some(usual), |out| {
            let sorts: Vec<_> = arguments.iter().map(|&value| out.sort_of(value)).collect();
            Some(out.evaluate(arguments, &sorts, out.sort_of(high), in_software))
        });
        result.expect("both ways give a float")
    }

    /// How far `high` is above the exact result, perhaps times a positive scale that comes with it.
    fn excess(&mut self, op: FloatOp, operands: &[Value], high: Value) -> (Value, Option<Value>) {
        let (a, b) = (operands[0], operands[operands.len().min(2) - 1]);
        let minus_a = self.ins().fneg(a);
        match op {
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
