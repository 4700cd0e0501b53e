//! Lets the compiler fuse products into sums. This is the dynamic part of [`Products`].
//!
//! The fact of a product is a scope and the two factors. A scope is one call of a function that is
//! never inlined, with all that is inlined into it. Only a sum in the same scope sees the product,
//! even if it travels through memory.

use super::calls::{LibraryCall, is_power_of_two};
use super::code::Code;
use super::constants::Constants;
use super::graph::Graph;
use super::products::{NARROW, Products, Reach, is_inlined, is_sum};
use super::shadows::{Fact, Kind, Shadows};
use crate::pass::emit::{constant, hidden_global, truth};
use crate::{
    Action, BuildChoice, Exception, FloatOp, Format, FunctionId, Inlining, Op, Operand, Program,
    RegisterId, Sort,
};
use smallvec::smallvec;

const SCOPE: Sort = Sort::Int(64);
/// Each byte of the first scope's number. A scope's field is as wide as its float and has hardly
/// any zero byte, so a store to a part of the float spoils it.
const SCOPE_BYTE: u8 = 0x81;

const PRODUCT: Kind = Kind {
    fields: |sort| match sort.format().map(Format::width) {
        Some(32) => smallvec![Sort::Int(32), sort, sort],
        Some(64..) => smallvec![SCOPE, sort, sort],
        _ => smallvec![],
    },
    of_literal: 0,
    first_shadow: 1,
};

pub(super) struct Fusing<'g> {
    graph: &'g Graph,
    products: Products,
    pub shadows: Shadows<'g>,
    /// A hidden global with the current scope and the last that was opened, if there are several.
    scopes: Option<Operand>,
    /// In a function that opens a scope, that of its caller.
    outer: Option<Operand>,
}

/// An operation of the function that is being rewritten.
pub(super) struct Site<'a> {
    pub function: FunctionId,
    /// Which products the function can have fused in the result's format.
    pub reach: Reach,
    pub op: Op,
    pub call: LibraryCall<'a>,
}

impl<'g> Fusing<'g> {
    pub fn new(program: &mut Program, graph: &'g Graph, products: Products) -> Self {
        let target = program.target();
        let has_scopes = program
            .bodies_of(&graph.functions)
            .any(|(_, body)| body.inlining != Inlining::Possible)
            && graph.classes().any(|class| products.tracked[class]);
        let scopes = has_scopes.then(|| Operand::Global(hidden_global(program, 16, SCOPE_BYTE)));
        let crosses = |function: &_| is_inlined(target, function);
        Self {
            graph,
            shadows: Shadows::new(program, graph, PRODUCT, products.tracked.clone(), crosses),
            products,
            scopes,
            outer: None,
        }
    }

    /// Writes the start of a function, which opens a scope if it is never inlined.
    pub fn enter(&mut self, out: &mut Code, inlining: Inlining) {
        self.outer = None;
        let Some(scopes) = self.scopes.filter(|_| inlining != Inlining::Possible) else {
            return;
        };
        self.outer = Some(self.scope(out, Sort::F64));
        let from = crate::Access::at(scopes, 64);
        let last = out.load(SCOPE, from);
        let value = out.compute(Op::Add, &[last, constant(SCOPE, 1)]);
        for to in [from, scopes.into()] {
            out.store(to, value);
        }
    }

    /// Writes what has to come before a return.
    pub fn leave(&self, out: &mut Code) {
        if let Some((scopes, value)) = self.scopes.zip(self.outer) {
            out.store(scopes.into(), value);
        }
    }

    /// The current scope, as the first field of the fact of a float.
    fn scope(&self, out: &mut Code, float: Sort) -> Operand {
        let sort = (PRODUCT.fields)(float)[0];
        match self.scopes {
            Some(scopes) => out.load(sort, scopes.into()),
            None => constant(sort, u128::from_le_bytes([SCOPE_BYTE; 16])),
        }
    }

    /// If an operand can be a product: when it is one that is visible here, and its factors.
    fn product(&mut self, out: &mut Code, operand: Operand) -> Option<Product> {
        let fact = self.shadows.get(out, operand)?;
        let scope = self.scope(out, out.sort(operand));
        Some(Product {
            is_visible: out.compute(Op::Eq, &[fact[0], scope]),
            factors: [fact[1], fact[2]],
        })
    }

    /// Writes an operation on floats. A sum gets the choice to be fused.
    pub fn compute(
        &mut self,
        out: &mut Code,
        constants: &mut Constants,
        site: &Site,
        action: Action,
    ) {
        let LibraryCall {
            dest,
            format,
            operands,
        } = site.call;
        let node = |operand| self.graph.operand(site.function, operand);
        let to = node(Operand::Register(dest));
        if !is_sum(site.op) || !self.products.sums[to] {
            return out.push(action);
        }
        let (mut taken, mut fused) = (truth(false), Vec::new());
        for side in 0..2 {
            let term = self.graph.operand(site.function, operands[side]);
            let is_direct = site.reach != Reach::None && self.products.fusable[term];
            let is_narrow =
                format != NARROW && self.products.widened[term] && self.products.narrowed[to];
            for narrows in [is_direct.then_some(false), is_narrow.then_some(true)]
                .into_iter()
                .flatten()
            {
                let Some(Product {
                    mut is_visible,
                    factors,
                }) = self.product(out, operands[side])
                else {
                    continue;
                };
                let mut arguments = [factors[0], factors[1], operands[1 - side]];
                if site.op == Op::Float(FloatOp::Sub) {
                    let subtracted = if side == 0 { 2 } else { 0 };
                    arguments[subtracted] = out.compute(Op::FNeg, &[arguments[subtracted]]);
                }
                if narrows {
                    arguments = arguments.map(|own| narrow(out, own, &mut is_visible));
                } else if site.reach == Reach::Constants {
                    let is_known = constants.is_known(out, &[operands[1 - side]]);
                    is_visible = out.and(is_visible, is_known);
                }
                let is_open = out.and_not(is_visible, taken);
                let chosen = out.decide(is_open, BuildChoice::Fusion);
                let mut result = out.fusion(&arguments, chosen, operands[side]);
                if narrows {
                    result = out.float(FloatOp::Convert(format), &[result]);
                }
                taken = out.or(taken, chosen);
                fused.push((chosen, result));
            }
        }
        let is_unfused = out.not(taken);
        out.happens_if(dest, is_unfused);
        out.push(action);
        for (chosen, result) in fused {
            out.replace(dest, chosen, result);
        }
    }

    /// Gives the result of an operation on floats its fact.
    pub fn after(&mut self, out: &mut Code, constants: &mut Constants, site: &Site) {
        let dest = site.call.dest;
        if !self.shadows.tracks(dest) {
            return;
        }
        let is_source = self.products.sources[self.graph.register(site.function, dest)];
        let made = is_source.then(|| self.made(out, constants, site));
        let passed = (0..site.call.operands.len().min(2))
            .filter_map(|side| self.passed(out, constants, site, side));
        let passed: Vec<_> = passed.collect();
        let product = made
            .into_iter()
            .chain(passed)
            .reduce(|otherwise, then| Product {
                is_visible: out.or(then.is_visible, otherwise.is_visible),
                factors: [0, 1]
                    .map(|at| out.select(then.is_visible, then.factors[at], otherwise.factors[at])),
            });
        let fact = product.map(|product| self.fact(out, dest, product));
        self.shadows.set(out, dest, fact);
    }

    fn fact(&self, out: &mut Code, dest: RegisterId, product: Product) -> Fact {
        let scope = self.scope(out, out.registers[dest].sort);
        let none = constant(out.sort(scope), 0);
        smallvec![
            out.select(product.is_visible, scope, none),
            product.factors[0],
            product.factors[1]
        ]
    }

    /// The product that an operation is, or that the compiler makes of it.
    fn made(&self, out: &mut Code, constants: &mut Constants, site: &Site) -> Product {
        let call = &site.call;
        let (a, b) = (call.operands[0], call.operands[1]);
        let (mut is_visible, factors) = match site.op {
            Op::Float(FloatOp::Add) => (truth(true), [a, call.number(2.0)]),
            Op::Float(FloatOp::Div) => {
                let (is_known, is_binary) =
                    (constants.is_known(out, &[b]), is_power_of_two(out, b));
                let inverse = match b {
                    Operand::Constant(divisor) => {
                        let one = call.number(1.0).constant().expect("it is a number");
                        Operand::Constant(super::literals::at_nearest(site.op, &[one, divisor]))
                    }
                    _ => out.float(FloatOp::Div, &[call.number(1.0), b]),
                };
                (out.and(is_known, is_binary), [a, inverse])
            }
            Op::Float(FloatOp::Libm(_)) => (
                call.is_known_as(out, constants, 1, call.number(2.0)),
                [a, a],
            ),
            _ if site.reach == Reach::Constants => (constants.is_known(out, &[a, b]), [a, b]),
            _ => (truth(true), [a, b]),
        };
        // Doubling is exact, so fusing it changes nothing unless it overflows.
        let is_narrowed = self.products.narrowed[self.graph.register(site.function, call.dest)];
        let doubles = factors.iter().any(|&factor| {
            matches!(factor, Operand::Constant(_)) && {
                let size = out.compute(Op::FAbs, &[factor]);
                let grows = out.compute(Op::FLe, &[call.number(1.0), size]);
                let is_binary = is_power_of_two(out, factor);
                out.and(grows, is_binary) == truth(true)
            }
        });
        if doubles && !is_narrowed {
            let overflows = out.compute(Op::Raises(FloatOp::Mul, Exception::Overflow), &factors);
            is_visible = out.and(is_visible, overflows);
        }
        Product {
            is_visible,
            factors,
        }
    }

    /// The product that an operation passes on from one of its operands.
    fn passed(
        &mut self,
        out: &mut Code,
        constants: &mut Constants,
        site: &Site,
        side: usize,
    ) -> Option<Product> {
        let call = &site.call;
        let Product {
            mut is_visible,
            mut factors,
        } = self.product(out, call.operands[side])?;
        match (site.op, side) {
            (Op::FNeg, _) => factors[0] = out.compute(Op::FNeg, &factors[..1]),
            (Op::FAbs, _) => factors = factors.map(|own| out.compute(Op::FAbs, &[own])),
            (Op::Float(FloatOp::Convert(NARROW)), _) => {
                factors = factors.map(|own| narrow(out, own, &mut is_visible));
            }
            (Op::Float(op @ FloatOp::Convert(_)), _) if out.sort(factors[0]) == Sort::F32 => {
                factors = factors.map(|own| out.float(op, &[own]));
            }
            (Op::Float(op @ (FloatOp::Mul | FloatOp::Add | FloatOp::Sub)), _)
            | (Op::Float(op @ FloatOp::Div), 0) => {
                let other = call.operands[1 - side];
                let is_known = constants.is_known(out, &[other]);
                if is_known == truth(false) {
                    return None;
                }
                // Only a sum with the negative zero always keeps the sign of a zero.
                let (shown, neutral) = match op {
                    FloatOp::Mul | FloatOp::Div => (out.compute(Op::FAbs, &[other]), 1.0),
                    FloatOp::Sub if side == 0 => (other, 0.0),
                    _ => (other, -0.0),
                };
                let bits = [shown, call.number(neutral)].map(|own| out.compute(Op::ToBits, &[own]));
                let is_neutral = out.compute(Op::Eq, &bits);
                let vanishes = out.and(is_known, is_neutral);
                is_visible = out.and(is_visible, vanishes);
                factors[0] = match op {
                    FloatOp::Mul | FloatOp::Div => {
                        let is_negative = out.is(crate::FloatClass::SignBit, other);
                        let negated = out.compute(Op::FNeg, &factors[..1]);
                        out.select(is_negative, negated, factors[0])
                    }
                    FloatOp::Sub if side == 1 => out.compute(Op::FNeg, &factors[..1]),
                    _ => factors[0],
                };
            }
            _ => return None,
        }
        (is_visible != truth(false)).then_some(Product {
            is_visible,
            factors,
        })
    }
}

/// A value that, if `is_visible`, the compiler sees to be the rounded product of `factors`.
#[derive(Clone, Copy)]
struct Product {
    is_visible: Operand,
    factors: [Operand; 2],
}

/// A wide float in the narrow format. `is_exact` becomes false if that changes it.
fn narrow(out: &mut Code, value: Operand, is_exact: &mut Operand) -> Operand {
    let narrowing = FloatOp::Convert(NARROW);
    let changes = out.compute(Op::Raises(narrowing, Exception::Inexact), &[value]);
    *is_exact = out.and_not(*is_exact, changes);
    out.float(narrowing, &[value])
}
