//! Which values a compiler may know to be constants.
//!
//! It propagates constants through variables, memory and calls, reads them from objects that never
//! change, learns them from a test for equality, and unrolls short loops. The fact of a value is a
//! count: zero if it cannot be known, and else how many more assignments in loops it can last.

use super::code::Code;
use super::graph::{Edge, Graph, Node, Nodes, Way, leaving};
use super::shadows::{Kind, Shadows};
use super::tuning::{CLANG_LOOP_ASSIGNMENTS, GCC_LOOP_ASSIGNMENTS};
use crate::pass::emit::{constant, truth};
use crate::pass::flow::Flow;
use crate::{
    Action, BlockId, Body, Compiler, FloatClass, FunctionId, GlobalId, IdVec, Inlining, Op,
    Operand, PointerOp, Program, RegisterId, Sort, Transfer,
};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

const COUNT: Sort = Sort::Int(8);

/// The static part: the nodes that can hold a known constant at all.
pub(super) struct Candidates {
    pub nodes: Nodes,
    /// What the facts of each node come from.
    edges: Vec<Edge>,
    /// The globals that never change, by the node of their class.
    tables: FxHashMap<Node, Vec<GlobalId>>,
}

impl Candidates {
    pub fn new(program: &Program, graph: &Graph) -> Self {
        let optimizes = program.target().build.may_optimize;
        let moves = graph.moves.iter().filter(|own| match own.way {
            Way::Variable => optimizes || program.functions[own.function].is_model,
            Way::Call(inlining) => inlining != Inlining::Isolated,
            _ => true,
        });
        let mut edges: Vec<_> = moves.map(|own| own.edge).collect();
        let mut seeds = vec![Graph::literal()];
        let mut tables = FxHashMap::<_, Vec<_>>::default();
        if optimizes {
            let changeable = Flow::new(program).changeable(program, false).written;
            for (id, global) in program.globals.entries() {
                if global.initializers.is_some() && (global.read_only || !changeable.contains(&id))
                {
                    let class = graph.memory(FunctionId::default(), Operand::Global(id));
                    tables
                        .entry(class.expect("it is an object"))
                        .or_default()
                        .push(id);
                }
            }
            for &id in &graph.functions {
                let learnt = program.functions[id].body.iter().flat_map(equalities);
                seeds.extend(learnt.map(|(_, register)| graph.register(id, register)));
            }
        }

        // Each rule makes a node a candidate once all its premises are.
        let mut rules: Vec<(SmallVec<[Node; 3]>, Node)> = edges
            .iter()
            .map(|&(from, to)| (smallvec![from], to))
            .collect();
        rules.extend(
            graph
                .operations
                .iter()
                .map(|own| (own.from.clone(), own.to)),
        );
        for (id, body, action) in graph.actions(program) {
            let node = |operand: &Operand| graph.operand(id, *operand);
            match action {
                Action::Pointer { dest, op, operands } if *op == PointerOp::Offset => {
                    let premises = operands.iter().map(node).collect();
                    rules.push((premises, graph.register(id, *dest)));
                }
                Action::Load { dest, from } => {
                    let to = graph.register(id, *dest);
                    let is_table = |class| tables.contains_key(&class);
                    if graph.memory(id, from.address).is_some_and(is_table)
                        && !graph.is_volatile(to)
                    {
                        rules.push((smallvec![node(&from.address)], to));
                    }
                    seeds.extend(is_narrow(body.registers[*dest].sort).then_some(to));
                }
                _ => {}
            }
        }
        let mut uses = Vec::new();
        edges.clear();
        for (position, (premises, _)) in rules.iter().enumerate() {
            uses.extend(premises.iter().map(|&premise| (premise, position)));
        }
        uses.sort_unstable();
        let mut missing: Vec<_> = rules.iter().map(|(premises, _)| premises.len()).collect();
        let mut nodes = graph.no_nodes();
        while let Some(node) = seeds.pop() {
            if std::mem::replace(&mut nodes[node], true) {
                continue;
            }
            for rule in leaving(&uses, node) {
                missing[rule] -= 1;
                if missing[rule] == 0 {
                    let (premises, conclusion) = &rules[rule];
                    seeds.push(*conclusion);
                    edges.extend(premises.iter().map(|&premise| (premise, *conclusion)));
                }
            }
        }
        Self {
            nodes,
            edges,
            tables,
        }
    }
}

/// The dynamic part.
pub(super) struct Constants<'g> {
    graph: &'g Graph,
    pub shadows: Shadows<'g>,
    tables: FxHashMap<Node, Vec<GlobalId>>,
    fresh: Operand,
}

impl<'g> Constants<'g> {
    /// Keeps the facts that are needed to answer [`Self::is_known`] for the `asked` nodes.
    pub fn new(program: &mut Program, graph: &'g Graph, all: Candidates, asked: Vec<Node>) -> Self {
        let of_literal = match program.target().build.compiler {
            Compiler::Gcc => GCC_LOOP_ASSIGNMENTS,
            Compiler::Clang => CLANG_LOOP_ASSIGNMENTS,
        };
        let kind = Kind {
            fields: |sort| {
                if is_narrow(sort) {
                    smallvec![]
                } else {
                    smallvec![COUNT]
                }
            },
            of_literal,
            first_shadow: 0,
        };
        let tracked = graph.slice(asked, all.edges, &all.nodes);
        let crosses = |function: &crate::Function| {
            (function.body.iter()).all(|body| body.inlining != Inlining::Isolated)
        };
        Self {
            graph,
            shadows: Shadows::new(program, graph, kind, tracked, crosses),
            tables: all.tables,
            fresh: constant(COUNT, of_literal.into()),
        }
    }

    /// Whether the compiler may know all of these operands.
    pub fn is_known(&mut self, out: &mut Code, operands: &[Operand]) -> Operand {
        let Some(count) = self.least(out, operands) else {
            return truth(false);
        };
        out.compute(Op::ULt, &[constant(COUNT, 0), count])
    }

    /// Writes what has to follow an action of `function`, in a block that may be in a loop.
    pub fn after(
        &mut self,
        out: &mut Code,
        (function, is_in_loop): (FunctionId, bool),
        action: &Action,
        callees: &[FunctionId],
    ) {
        let moved = self.shadows.after(out, action, callees);
        let Some(dest) = action.dest().filter(|&dest| self.shadows.tracks(dest)) else {
            return;
        };
        let moved = moved.and_then(|fact| fact.first().copied());
        let zero = constant(COUNT, 0);
        let count = match action {
            _ if self.graph.is_volatile(self.graph.register(function, dest)) => None,
            Action::Compute { operands, .. }
            | Action::Pointer {
                op: PointerOp::Offset,
                operands,
                ..
            } => self.least(out, operands),
            Action::Assign { .. } if is_in_loop && out.registers[dest].variable.is_some() => moved
                .map(|count| {
                    let is_spent = out.compute(Op::Eq, &[count, zero]);
                    let less = out.compute(Op::Sub, &[count, constant(COUNT, 1)]);
                    out.select(is_spent, zero, less)
                }),
            Action::Load { from, .. } => {
                let class = self.graph.memory(function, from.address);
                let tables = class.and_then(|class| self.tables.get(&class).cloned());
                let mut count = moved;
                if let Some((tables, address)) = tables.zip(self.least(out, &[from.address])) {
                    let (target, mut is_table) = (out.target, truth(false));
                    for table in tables {
                        let pointers = [from.address, Operand::Global(table)];
                        let is_this = out.pointer(PointerOp::SameObject, &pointers, target);
                        is_table = out.or(is_table, is_this);
                    }
                    count = Some(out.select(is_table, address, moved.unwrap_or(zero)));
                }
                count
            }
            _ => moved,
        };
        self.shadows
            .set(out, dest, count.map(|count| smallvec![count]));
    }

    /// Notes that a register has been found equal to a constant.
    pub fn learn(&mut self, out: &mut Code, register: RegisterId) {
        self.shadows.set(out, register, Some(smallvec![self.fresh]));
    }

    /// The least count of some operands, unless one is never known.
    fn least(&mut self, out: &mut Code, operands: &[Operand]) -> Option<Operand> {
        let mut counts = SmallVec::<[_; 3]>::new();
        for &operand in operands {
            if !is_narrow(out.sort(operand)) {
                counts.push(self.shadows.get(out, operand)?[0]);
            }
        }
        counts.retain(|count| *count != self.fresh);
        let least = counts.into_iter().reduce(|a, b| {
            let is_less = out.compute(Op::ULt, &[a, b]);
            out.select(is_less, a, b)
        });
        Some(least.unwrap_or(self.fresh))
    }
}

/// A truth value or a short bit-field has no room for a count. It is taken to be known.
fn is_narrow(sort: Sort) -> bool {
    matches!(sort, Sort::Int(..8))
}

/// The blocks that are only entered when a register has just been found equal to a constant. A
/// float that equals zero can still be either zero.
pub(super) fn equalities(body: &Body) -> Vec<(BlockId, RegisterId)> {
    let mut arrivals: IdVec<BlockId, u32> = vec![0; body.blocks.len()].into();
    arrivals[body.entry()] = 1;
    let successors = body.blocks.ids().flat_map(|block| body.successors(block));
    successors.for_each(|target| arrivals[target] += 1);
    let learnt = |block: &crate::Block| {
        let Transfer::Branch {
            mut condition,
            mut then,
            mut otherwise,
        } = block.terminator.transfer
        else {
            return None;
        };
        for instruction in block.instructions.iter().rev() {
            let Action::Compute {
                dest, op, operands, ..
            } = &instruction.action
            else {
                return None;
            };
            match (op, &operands[..]) {
                _ if condition != Operand::Register(*dest) => return None,
                (Op::Not, &[inner]) => (condition, then, otherwise) = (inner, otherwise, then),
                (
                    Op::Eq | Op::FEq,
                    &[Operand::Register(register), Operand::Constant(value)]
                    | &[Operand::Constant(value), Operand::Register(register)],
                ) => {
                    let is_zero =
                        || super::literals::at_nearest(Op::Is(FloatClass::Zero), &[value]);
                    let is_settled = *op == Op::Eq || !is_zero().is_true();
                    return (is_settled && arrivals[then] == 1).then_some((then, register));
                }
                _ => return None,
            }
        }
        None
    };
    body.blocks.iter().filter_map(learnt).collect()
}
