//! How values move between registers, memory and functions, whatever the order of the steps.

use crate::pass::points_to::{Class, PointsTo};
use crate::{
    Action, Body, Function, FunctionId, Id, IdVec, Inlining, Op, Operand, Program, RegisterId,
    Sort, Transfer, define_id,
};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

define_id!(
    /// What can hold a value: a register, the result of a function, or a class of objects.
    pub(super) Node
);

/// A set of nodes.
pub(super) type Nodes = IdVec<Node, bool>;

/// A pair of nodes, from the first to the second.
pub(super) type Edge = (Node, Node);

/// How a value is passed on unchanged.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Way {
    /// Within an expression.
    Temporary,
    /// Into a variable.
    Variable,
    /// Into or out of memory.
    Memory,
    /// Into or out of a call of such a function.
    Call(Inlining),
}

/// A value that is passed on unchanged, in a function.
pub(super) struct Move {
    pub edge: Edge,
    pub way: Way,
    pub function: FunctionId,
}

/// An instruction that computes.
pub(super) struct Operation {
    pub function: FunctionId,
    pub op: Op,
    pub dest: RegisterId,
    pub sort: Sort,
    pub operands: SmallVec<[Operand; 2]>,
    /// The sort of the first operand.
    pub source: Sort,
    /// The node of the result.
    pub to: Node,
    /// The nodes of the operands.
    pub from: SmallVec<[Node; 3]>,
}

/// The moves and operations of the functions that can run. A read through a `volatile` lvalue is
/// no move: a compiler knows nothing of what it gives.
pub(super) struct Graph {
    pub functions: Vec<FunctionId>,
    pub points_to: PointsTo,
    pub moves: Vec<Move>,
    pub operations: Vec<Operation>,
    /// The functions that no other calls, so that what they give may be put to any use.
    pub roots: Vec<FunctionId>,
    volatile: FxHashSet<Node>,
    /// The node of each function's result, which those of its registers follow.
    starts: IdVec<FunctionId, usize>,
    first_class: usize,
}

/// The models that stand for code which the compiler writes in place.
pub(super) fn is_inline_model(function: &Function) -> bool {
    const PREFIXES: [&str; 5] = ["__fpverify_multiply", "__mul", "creal", "cimag", "conj"];
    function.is_model && (PREFIXES.iter()).any(|prefix| function.name.starts_with(prefix))
}

impl Graph {
    pub fn new(program: &Program, functions: Vec<FunctionId>) -> Self {
        let mut first_class = 1;
        let starts = program.functions.iter().map(|function| {
            let start = first_class;
            first_class += 1 + function
                .body
                .as_ref()
                .map_or(0, |body| body.registers.len());
            start
        });
        let starts = starts.collect();
        let mut graph = Self {
            points_to: PointsTo::new(program, &functions),
            functions,
            moves: Vec::new(),
            operations: Vec::new(),
            roots: Vec::new(),
            volatile: FxHashSet::default(),
            starts,
            first_class,
        };
        graph.find_roots(program);
        for (id, body) in program.bodies_of(&graph.functions.clone()) {
            graph.add(program, id, body);
        }
        graph
    }

    /// The node of all constants and of the addresses of named objects.
    pub fn literal() -> Node {
        Node::new(0)
    }

    pub fn register(&self, function: FunctionId, register: RegisterId) -> Node {
        Node::new(self.starts[function] + 1 + register.index())
    }

    pub fn operand(&self, function: FunctionId, operand: Operand) -> Node {
        match operand {
            Operand::Register(register) => self.register(function, register),
            _ => Self::literal(),
        }
    }

    pub fn result(&self, function: FunctionId) -> Node {
        Node::new(self.starts[function])
    }

    /// The objects that a pointer can lead to.
    pub fn memory(&self, function: FunctionId, pointer: Operand) -> Option<Node> {
        let class: Class = self.points_to.class(function, pointer)?;
        Some(Node::new(self.first_class + class.index()))
    }

    /// The nodes of all classes of objects.
    pub fn classes(&self) -> impl Iterator<Item = Node> {
        (self.first_class..self.first_class + self.points_to.class_count()).map(Node::new)
    }

    pub fn is_volatile(&self, node: Node) -> bool {
        self.volatile.contains(&node)
    }

    /// Each action of the functions that can run.
    pub fn actions<'p>(
        &self,
        program: &'p Program,
    ) -> impl Iterator<Item = (FunctionId, &'p Body, &'p Action)> {
        let bodies = program.bodies_of(&self.functions);
        bodies.flat_map(|(id, body)| body.actions().map(move |action| (id, body, action)))
    }

    pub fn no_nodes(&self) -> Nodes {
        vec![false; self.first_class + self.points_to.class_count()].into()
    }

    /// The seeds, and the nodes that edges lead to from them.
    pub fn reach(
        &self,
        seeds: impl IntoIterator<Item = Node>,
        edges: impl IntoIterator<Item = Edge>,
    ) -> Nodes {
        let (mut reached, mut pending) = (self.no_nodes(), Vec::from_iter(seeds));
        if pending.is_empty() {
            return reached;
        }
        let mut edges = Vec::from_iter(edges);
        edges.sort_unstable();
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut reached[node], true) {
                pending.extend(leaving(&edges, node));
            }
        }
        reached
    }

    /// The nodes among `within` from which edges lead, through such nodes, to one of the `goals`.
    pub fn slice(
        &self,
        goals: impl IntoIterator<Item = Node>,
        edges: impl IntoIterator<Item = Edge>,
        within: &Nodes,
    ) -> Nodes {
        let backward = edges.into_iter().map(|(from, to)| (to, from));
        let goals = goals.into_iter().filter(|&goal| within[goal]);
        self.reach(goals, backward.filter(|&(_, from)| within[from]))
    }

    /// A harness that is made later may pass one object to several roots.
    fn find_roots(&mut self, program: &Program) {
        let calls = self
            .actions(program)
            .filter_map(|(id, _, action)| match action {
                Action::Call(call) if call.callee != Operand::Function(id) => Some(call.callee),
                _ => None,
            });
        let called: FxHashSet<_> = calls.collect();
        let is_root = |&id: &FunctionId| {
            !program.functions[id].is_model && !called.contains(&Operand::Function(id))
        };
        self.roots = self.functions.iter().copied().filter(is_root).collect();
        if self.roots.len() < 2 || program.entry.is_none() {
            return;
        }
        let mut first = None;
        for &id in &self.roots {
            for &parameter in program.functions[id]
                .body
                .iter()
                .flat_map(|it| &it.parameters)
            {
                let own = (id, Operand::Register(parameter));
                self.points_to.alias([*first.get_or_insert(own), own]);
            }
        }
    }

    fn add(&mut self, program: &Program, id: FunctionId, body: &Body) {
        let volatile: Vec<_> = body
            .volatile_loads()
            .map(|it| self.register(id, it))
            .collect();
        self.volatile.extend(volatile);
        let mut moves = Vec::new();
        let mut operations = Vec::new();
        let mut pass = |from: Option<Node>, to: Option<Node>, way| {
            let edge = from.zip(to).filter(|&(_, to)| !self.is_volatile(to));
            moves.extend(edge.map(|edge| Move {
                edge,
                way,
                function: id,
            }));
        };
        let value = |operand: &Operand| Some(self.operand(id, *operand));
        let memory = |pointer: &Operand| self.memory(id, *pointer);
        for action in body.actions() {
            let to = action.dest().map(|dest| self.register(id, dest));
            match action {
                Action::Assign { dest, value: from } => match body.registers[*dest].variable {
                    Some(_) => pass(value(from), to, Way::Variable),
                    None => pass(value(from), to, Way::Temporary),
                },
                Action::Load { from, .. } => pass(memory(&from.address), to, Way::Memory),
                Action::Store { to, value: from } => {
                    pass(value(from), memory(&to.address), Way::Memory);
                }
                Action::Copy { to, from, .. } => pass(memory(from), memory(to), Way::Memory),
                Action::Fill { to, byte, .. } => pass(value(byte), memory(to), Way::Memory),
                Action::Call(call) => {
                    for (callee, code) in self.points_to.callees(program, call) {
                        let way = Way::Call(code.inlining);
                        pass(Some(self.result(callee)), to, way);
                        for (&parameter, argument) in code.parameters.iter().zip(&call.arguments) {
                            pass(value(argument), Some(self.register(callee, parameter)), way);
                        }
                    }
                }
                Action::Compute {
                    dest, op, operands, ..
                } => operations.push(Operation {
                    function: id,
                    op: *op,
                    dest: *dest,
                    sort: body.registers[*dest].sort,
                    operands: operands.clone(),
                    source: body.sort(&operands[0]),
                    to: self.register(id, *dest),
                    from: operands.iter().filter_map(value).collect(),
                }),
                _ => {}
            }
        }
        for block in body.blocks.iter() {
            if let Transfer::Return(Some(result)) = &block.terminator.transfer {
                pass(
                    value(result),
                    Some(self.result(id)),
                    Way::Call(Inlining::Possible),
                );
            }
        }
        self.moves.append(&mut moves);
        self.operations.append(&mut operations);
    }
}

/// Where the edges from a node lead. The edges are sorted.
pub(super) fn leaving<T: Copy>(edges: &[(Node, T)], node: Node) -> impl Iterator<Item = T> {
    let rest = &edges[edges.partition_point(|&(from, _)| from < node)..];
    (rest.iter()).map_while(move |&(from, to)| (from == node).then_some(to))
}
