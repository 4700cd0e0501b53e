//! Which values may be products that a compiler can fuse into a sum. This is the static part.
//!
//! Besides what is written as a product, a compiler makes one of `x / 2`, `x + x` and `pow(x, 2)`.
//! It sees one through a negation, a factor of one, and the `fabs` of a square. And it computes in
//! `float` what is only widened for one operation and then narrowed again, which gives the same
//! value but lets `float p = x * 3.0` and `float s = x * y + 1.0` take part in fusing.

use super::calls::rewrites_powers;
use super::graph::{Edge, Graph, Node, Nodes, Operation, Way, is_inline_model};
use super::literals::{Literals, at_nearest};
use crate::{
    Compiler, Contraction, Exception, FloatOp, Format, Function, FunctionId, IdVec, Inlining,
    LibmFunction, Op, Operand, Program, Sort, Target,
};

/// Which products a function can have fused.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reach {
    None,
    /// One of constants that is added to a constant in its own expression. clang marks such a sum
    /// as fused before it knows the processor, and folds it so.
    Constants,
    /// One that is added in its own expression.
    Expression,
    Any,
}

impl Reach {
    pub fn of(target: Target, function: &Function, format: Format) -> Self {
        let build = target.build;
        let is_complex_arithmetic = ["__fpverify_multiply", "__fpverify_divide", "__divsc3"]
            .iter()
            .any(|prefix| function.is_model && function.name.starts_with(prefix));
        // The compiler's own library was optimized, for the architecture's baseline.
        if is_complex_arithmetic
            && !target.architecture.is_x86()
            && target.hardware.contains(format)
        {
            return Self::Any;
        }
        match build.fusing() {
            _ if function.is_model && !is_inline_model(function) => Self::None,
            Contraction::Fast if build.fused.contains(format) => Self::Any,
            _ if function.is_model => Self::None,
            Contraction::On if build.fused.contains(format) => Self::Expression,
            _ if build.compiler == Compiler::Clang
                && build.may_optimize
                && build.contraction == Contraction::On =>
            {
                Self::Constants
            }
            _ => Self::None,
        }
    }
}

/// Whether a product can be seen across the calls of a function.
pub(super) fn is_inlined(target: Target, function: &Function) -> bool {
    target.build.fusing() == Contraction::Fast
        && (!function.is_model || is_inline_model(function))
        && (function.body.iter()).all(|body| body.inlining == Inlining::Possible)
}

/// The format to which arithmetic in a wider one can be narrowed with no change of value (Figueroa,
/// "When is double rounding innocuous?", 1995).
pub(super) const NARROW: Format = Format::BINARY32;

fn is_wide(sort: Sort) -> bool {
    sort.format()
        .is_some_and(|format| format.precision() >= 2 * NARROW.precision() + 2)
}

pub(super) fn is_widening(operation: &Operation) -> bool {
    matches!(operation.op, Op::Float(FloatOp::Convert(_)))
        && operation.source == Sort::F32
        && is_wide(operation.sort)
}

pub(super) fn is_narrowing(operation: &Operation) -> bool {
    operation.op == Op::Float(FloatOp::Convert(NARROW)) && is_wide(operation.source)
}

/// Where the products of a program can be.
pub(super) struct Products {
    /// A product that can be fused in its own format.
    pub fusable: Nodes,
    /// A product in [`NARROW`] that has been widened.
    pub widened: Nodes,
    /// A value that can be narrowed next.
    pub narrowed: Nodes,
    /// The results of the operations that make a product.
    pub sources: Nodes,
    /// The results of the sums that a product can be fused into.
    pub sums: Nodes,
    /// What lies on the way from a source to a sum.
    pub tracked: Nodes,
    /// The nodes of which it has to be known whether they are constant.
    pub asked: Vec<Node>,
}

/// What the analysis draws on.
pub(super) struct Survey<'a> {
    pub program: &'a Program,
    pub graph: &'a Graph,
    pub literals: &'a IdVec<FunctionId, Literals>,
    /// The nodes that can hold a known constant.
    pub constants: &'a Nodes,
}

impl Survey<'_> {
    pub fn products(&self) -> Products {
        let (graph, operations) = (self.graph, &self.graph.operations);
        let results = |test: &dyn Fn(&Operation) -> bool| -> Vec<Node> {
            operations
                .iter()
                .filter(|own| test(own))
                .map(|own| own.to)
                .collect()
        };
        let squares = results(&|own| self.factors(own).is_some_and(|[a, b]| a == b));
        let mut edges = self.copies();
        let squares = graph.reach(squares, edges.iter().copied());
        for operation in operations {
            let is_square = operation.op == Op::FAbs && squares[operation.from[0]];
            let sides = self.identities(operation).chain(is_square.then_some(0));
            edges.extend(sides.map(|side| (operation.from[side], operation.to)));
        }
        let forward = |seeds: Vec<Node>| graph.reach(seeds, edges.iter().copied());

        let can_narrow = |own: &Operation| self.reach(own.function, NARROW) == Reach::Any;
        let floats = forward(results(&|own| is_widening(own) && can_narrow(own)));
        let is_narrowable = |own: &Operation| {
            let Some(factors) = self.factors(own).filter(|_| is_wide(own.sort)) else {
                return false;
            };
            factors.iter().any(|&factor| floats[factor])
                && (0..2).all(|side| floats[own.from[side]] || self.may_be_float(own, side))
        };
        let is_fusable = |own: &Operation| {
            self.factors(own)
                .is_some_and(|factors| match self.reach_of(own) {
                    Reach::None => false,
                    Reach::Constants => factors.iter().all(|&factor| self.constants[factor]),
                    _ => true,
                })
        };
        let narrowable = forward(results(&is_narrowable));
        let mut widened = graph.no_nodes();
        let fusable = loop {
            let is_narrowed = |own: &Operation| {
                is_narrowing(own) && (narrowable[own.from[0]] || widened[own.from[0]])
            };
            let fusable = forward(results(&|own| is_fusable(own) || is_narrowed(own)));
            let is_widened =
                |own: &Operation| is_widening(own) && can_narrow(own) && fusable[own.from[0]];
            let more = forward(results(&is_widened));
            if std::mem::replace(&mut widened, more) == widened {
                break fusable;
            }
        };
        let narrowings = operations.iter().filter(|own| is_narrowing(own));
        let backward = edges.iter().map(|&(from, to)| (to, from));
        let narrowed = graph.reach(narrowings.map(|own| own.from[0]), backward);

        let (mut goals, mut asked, mut sums) = (Vec::new(), Vec::new(), graph.no_nodes());
        for sum in operations.iter().filter(|own| is_sum(own.op)) {
            for side in 0..2 {
                let (term, other) = (sum.from[side], sum.from[1 - side]);
                let is_direct = match self.reach_of(sum) {
                    Reach::None => false,
                    Reach::Constants => self.constants[other],
                    _ => true,
                };
                let is_narrow = floats[other] || self.may_be_float(sum, 1 - side);
                if is_direct && fusable[term] || is_narrow && widened[term] && narrowed[sum.to] {
                    goals.push(term);
                    sums[sum.to] = true;
                    asked.extend((self.reach_of(sum) == Reach::Constants).then_some(other));
                }
            }
        }
        let mut sources = graph.no_nodes();
        for node in results(&|own| is_fusable(own) || is_narrowable(own)) {
            sources[node] = true;
        }
        let conversions = operations
            .iter()
            .filter(|own| is_widening(own) || is_narrowing(own));
        edges.extend(conversions.map(|own| (own.from[0], own.to)));
        let any = sources
            .ids()
            .map(|node| fusable[node] || narrowable[node] || widened[node]);
        let tracked = graph.slice(goals, edges, &any.collect());
        for operation in operations.iter().filter(|own| tracked[own.to]) {
            let passed = self
                .identities(operation)
                .filter(|&side| tracked[operation.from[side]]);
            asked.extend(passed.filter_map(|side| operation.from.get(1 - side)));
            match operation.op {
                _ if self.reach_of(operation) == Reach::Constants => asked.extend(&operation.from),
                Op::Float(FloatOp::Div | FloatOp::Libm(_)) => asked.push(operation.from[1]),
                _ => {}
            }
        }
        Products {
            fusable,
            widened,
            narrowed,
            sources,
            sums,
            tracked,
            asked,
        }
    }

    fn reach(&self, function: FunctionId, format: Format) -> Reach {
        Reach::of(
            self.program.target(),
            &self.program.functions[function],
            format,
        )
    }

    fn reach_of(&self, operation: &Operation) -> Reach {
        match operation.sort.format() {
            Some(format) if format.width() >= 32 => self.reach(operation.function, format),
            _ => Reach::None,
        }
    }

    /// Whether the optimizer fuses in a function, rather than the front end.
    fn is_optimized(&self, function: FunctionId) -> bool {
        [Format::BINARY32, Format::BINARY64]
            .iter()
            .any(|&own| self.reach(function, own) == Reach::Any)
    }

    /// The ways in which a product stays visible, with at most its sign changed.
    fn copies(&self) -> Vec<Edge> {
        let is_fast = self.program.target().build.fusing() == Contraction::Fast;
        let moves = self.graph.moves.iter().filter(|own| match own.way {
            Way::Temporary => true,
            Way::Variable => self.is_optimized(own.function),
            Way::Memory => is_fast && self.is_optimized(own.function),
            Way::Call(inlining) => is_fast && inlining == Inlining::Possible,
        });
        let negations = self
            .graph
            .operations
            .iter()
            .filter(|own| own.op == Op::FNeg);
        (moves.map(|own| own.edge))
            .chain(negations.map(|own| (own.from[0], own.to)))
            .collect()
    }

    /// The nodes of the factors, if an operation can become a product.
    fn factors(&self, operation: &Operation) -> Option<[Node; 2]> {
        let (Op::Float(op), &[a, b]) = (operation.op, &operation.from[..]) else {
            return None;
        };
        let literals = &self.literals[operation.function];
        let second = literals.value(operation.operands[1]);
        let may_be = |test: fn(f64) -> bool| match second {
            Some(value) => {
                test(crate::convert(value, Format::BINARY64, Default::default()).to_f64())
            }
            None => self.constants[b],
        };
        let is_optimized = self.is_optimized(operation.function);
        match op {
            _ if literals.value(Operand::Register(operation.dest)).is_some() => None,
            FloatOp::Mul => Some([a, b]),
            _ if !is_optimized => None,
            FloatOp::Add => (a == b).then_some([a, Graph::literal()]),
            FloatOp::Div => may_be(|it| it.to_bits() << 12 == 0).then_some([a, b]),
            FloatOp::Libm(LibmFunction::Pow) if rewrites_powers(self.program.target()) => {
                may_be(|it| it == 2.0).then_some([a, a])
            }
            _ => None,
        }
    }

    /// The operands that an operation can pass on, if the other is a one or a zero.
    fn identities(&self, operation: &Operation) -> impl Iterator<Item = usize> {
        let sides = match operation.op {
            _ if !self.is_optimized(operation.function) => 0,
            Op::Float(FloatOp::Mul | FloatOp::Add | FloatOp::Sub) => 2,
            Op::Float(FloatOp::Div) => 1,
            _ => 0,
        };
        (0..sides).filter(move |side| {
            match self.literals[operation.function].value(operation.operands[1 - side]) {
                Some(value) => {
                    let size = crate::convert(value, Format::BINARY64, Default::default()).to_f64();
                    size.abs() == if is_sum(operation.op) { 0.0 } else { 1.0 }
                }
                None => self.constants[operation.from[1 - side]],
            }
        })
    }

    /// Whether an operand can be a constant that [`NARROW`] holds.
    fn may_be_float(&self, operation: &Operation, side: usize) -> bool {
        let is_inexact = Op::Raises(FloatOp::Convert(NARROW), Exception::Inexact);
        match self.literals[operation.function].value(operation.operands[side]) {
            Some(value) => !at_nearest(is_inexact, &[value]).is_true(),
            None => self.constants[operation.from[side]],
        }
    }
}

pub(super) fn is_sum(op: Op) -> bool {
    matches!(op, Op::Float(FloatOp::Add | FloatOp::Sub))
}
