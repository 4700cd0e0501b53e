//! The places in a program that can be perturbed or observed.

use fpverify_cfa::{
    Action, BlockId, Body, FloatOp, Format, FunctionId, GlobalId, IdVec, Op, Operand, Program,
    Sort, Span, define_id,
};
use fpverify_interpreter::stochastic::is_perturbable;
use rustc_hash::{FxHashMap, FxHashSet};

define_id!(
    /// An operation that rounds.
    pub OperationId
);
define_id!(
    /// A comparison of floats, or a conversion of one to an integer.
    pub DecisionId
);
define_id!(
    /// A call that may be of one of the program's functions.
    pub CallId
);

/// An instruction.
#[derive(Clone, Copy, Debug)]
pub struct Site<T> {
    /// What it does.
    pub what: T,
    /// The function that it is in.
    pub function: FunctionId,
    /// Its expression.
    pub span: Span,
}

/// What an instruction is in the catalog.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Listing {
    Operation(OperationId),
    Decision(DecisionId),
    Call(CallId),
}

/// What a run from one function can reach.
#[derive(Debug, Default)]
pub struct Catalog {
    /// The operations that round, with the format of their results.
    pub operations: IdVec<OperationId, Site<(FloatOp, Format)>>,
    /// The places where floats decide what happens.
    pub decisions: IdVec<DecisionId, Site<Op>>,
    /// The calls, with their callees where those are fixed.
    pub calls: IdVec<CallId, Site<Option<FunctionId>>>,
    /// The functions, external ones included, in order.
    pub(crate) functions: Vec<FunctionId>,
    pub(crate) globals: Vec<GlobalId>,
    /// The functions that can be called through a pointer.
    pub(crate) escaping: FxHashSet<FunctionId>,
    pub(crate) listings: FxHashMap<(FunctionId, BlockId, usize), Listing>,
}

impl Catalog {
    pub(crate) fn new(program: &Program, entry: FunctionId) -> Self {
        let mut catalog = Self::default();
        catalog.reach(program, entry);
        for function in catalog.functions.clone() {
            if let Some(body) = &program.functions[function].body {
                catalog.list(program, function, body);
            }
        }
        catalog
    }

    fn reach(&mut self, program: &Program, entry: FunctionId) {
        let mut seen = FxHashSet::default();
        let mut pending = vec![(Operand::Function(entry), true)];
        while let Some((address, escapes)) = pending.pop() {
            if let (Operand::Function(function), true) = (address, escapes) {
                self.escaping.insert(function);
            }
            match address {
                Operand::Function(function) if seen.insert(address) => {
                    self.functions.push(function);
                    let body = program.functions[function].body.iter();
                    for block in body.flat_map(|body| body.blocks.iter()) {
                        for instruction in &block.instructions {
                            // A call visits its callee first.
                            let mut escapes = !matches!(instruction.action, Action::Call(_));
                            instruction.action.for_each_operand(|&operand| {
                                pending.push((operand, std::mem::replace(&mut escapes, true)));
                            });
                        }
                        let last = block.terminator.transfer.operand();
                        pending.extend(last.map(|&operand| (operand, true)));
                    }
                }
                Operand::Global(global) if seen.insert(address) => {
                    self.globals.push(global);
                    let initializers = program.globals[global].initializers.iter().flatten();
                    pending.extend(initializers.map(|initializer| (initializer.value, true)));
                }
                _ => {}
            }
        }
        self.functions.sort_unstable();
        self.globals.sort_unstable();
    }

    fn list(&mut self, program: &Program, function: FunctionId, body: &Body) {
        fn site<T>(what: T, function: FunctionId, span: Span) -> Site<T> {
            Site {
                what,
                function,
                span,
            }
        }
        for (block, content) in body.blocks.entries() {
            for (position, instruction) in content.instructions.iter().enumerate() {
                let span = instruction.span;
                let listing = match &instruction.action {
                    Action::Compute {
                        dest, op, operands, ..
                    } => match (*op, body.registers[*dest].sort) {
                        (Op::FEq | Op::FLt | Op::FLe | Op::Float(FloatOp::ToInt { .. }), _) => {
                            Listing::Decision(self.decisions.push(site(*op, function, span)))
                        }
                        (Op::Float(op), Sort::Float(format)) if rounds(op, body, &operands[0]) => {
                            let operation = site((op, format), function, span);
                            Listing::Operation(self.operations.push(operation))
                        }
                        _ => continue,
                    },
                    Action::Call(call) => {
                        let callee = match call.callee {
                            Operand::Function(id) if program.functions[id].body.is_none() => {
                                continue;
                            }
                            Operand::Function(id) => Some(id),
                            _ => None,
                        };
                        Listing::Call(self.calls.push(site(callee, function, span)))
                    }
                    _ => continue,
                };
                self.listings.insert((function, block, position), listing);
            }
        }
    }
}

/// Whether an operation can be inexact. A converted literal counts as a literal.
fn rounds(op: FloatOp, body: &Body, first: &Operand) -> bool {
    let (FloatOp::Convert(format) | FloatOp::FromInt { format, .. }) = op else {
        return is_perturbable(op);
    };
    let sort = body.sort(first);
    let digits = sort.format().map_or(sort.width(), Format::precision);
    digits > format.precision() && !matches!(first, Operand::Constant(_))
}
