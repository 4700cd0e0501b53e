//! Functions and their control-flow automata.

use crate::{
    Action, BlockId, Id, IdVec, Instruction, Operand, RegisterId, SlotId, Sort, Span, Terminator,
    Transfer, TypeId,
};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{DfsPostOrder, Walker};
use rustc_hash::FxHashMap;

/// A function, defined or only declared.
#[derive(Clone, Debug)]
pub struct Function {
    /// Its name in the source.
    pub name: String,
    /// Its C type.
    pub signature: TypeId,
    /// Its definition, or else its first declaration.
    pub span: Span,
    /// Its code; none if it is external.
    pub body: Option<Body>,
    /// Whether the code models the C library. What happens in a model is shown at its call.
    pub is_model: bool,
}

impl Function {
    /// A function that has no body yet.
    pub fn declared(name: String, signature: TypeId, span: Span) -> Self {
        Self {
            name,
            signature,
            span,
            body: None,
            is_model: false,
        }
    }

    /// Whether the user's code defines it.
    pub fn is_users(&self) -> bool {
        self.body.is_some() && !self.is_model
    }

    /// The instructions of its body, if it has one.
    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        self.body.iter().flat_map(Body::instructions)
    }

    /// What its body does, if it has one.
    pub fn actions(&self) -> impl Iterator<Item = &Action> {
        self.body.iter().flat_map(Body::actions)
    }
}

/// Something that the source names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variable {
    /// Its name.
    pub name: String,
    /// Its C type.
    pub ty: TypeId,
    /// Its declaration.
    pub span: Span,
}

impl Variable {
    /// Whether a pass made it for its own bookkeeping, so that it means nothing to the user.
    pub fn is_hidden(&self) -> bool {
        self.name.is_empty() && self.span == Span::default()
    }
}

/// A scalar with no address. It may be written more than once.
#[derive(Clone, Debug)]
pub struct Register {
    /// What it holds.
    pub sort: Sort,
    /// The variable that it stands for; none for a temporary.
    pub variable: Option<Variable>,
}

/// An object that lives, uninitialized at first, from a function's entry to its return.
#[derive(Clone, Debug)]
pub struct Slot {
    /// Its bytes.
    pub size: u64,
    /// Its alignment in bytes.
    pub align: u64,
    /// The variable that it holds; none for a temporary.
    pub variable: Option<Variable>,
    /// Whether it is ever [protected](Action::Protect).
    pub read_only: bool,
}

/// A straight run of instructions.
#[derive(Clone, Debug)]
pub struct Block {
    /// The instructions, in order.
    pub instructions: Vec<Instruction>,
    /// What follows them.
    pub terminator: Terminator,
}

impl Block {
    /// A block that ends with `transfer` at `span`.
    pub fn new(instructions: Vec<Instruction>, transfer: Transfer, span: Span) -> Self {
        Self {
            instructions,
            terminator: Terminator { transfer, span },
        }
    }
}

/// The lengths of an array from the outermost to the last that varies. Each is a number or the
/// name of a parameter, or else none.
pub type Dimensions = Vec<Option<String>>;

/// A read through a `volatile` lvalue, named by a temporary that only its instruction has.
#[derive(Clone, Copy, Debug)]
pub enum VolatileRead {
    /// The [`Action::Load`] that writes this register.
    Load(RegisterId),
    /// A part of what the [`Action::Copy`] from this register copies.
    Copy {
        /// The source.
        from: RegisterId,
        /// The part's distance from it, in bits.
        bit_offset: u64,
        /// The part's type.
        ty: TypeId,
    },
}

/// What a compiler may do with the calls of a function.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Inlining {
    /// It may inline them.
    #[default]
    Possible,
    /// It may only pass constants in and out: `noinline`.
    Never,
    /// It knows nothing of the other side: `noipa`.
    Isolated,
}

/// The code of a function. It starts at the first block.
#[derive(Clone, Debug, Default)]
pub struct Body {
    /// The registers that receive a [`Call`](crate::Call)'s arguments, hidden ones included.
    pub parameters: Vec<RegisterId>,
    /// The C parameters, one for each in the signature.
    pub declared_parameters: Vec<Variable>,
    /// The parameters that are written with a variable length, by name.
    pub shaped_parameters: Vec<(String, Dimensions)>,
    /// The reads through `volatile` lvalues.
    pub volatile_reads: Vec<VolatileRead>,
    /// The parameters that are `restrict`.
    pub restricted: Vec<RegisterId>,
    /// The temporaries whose pointer changes its type, each with a type that it points to before
    /// or after. Arithmetic on bytes counts as a change to `char`.
    pub casts: Vec<(RegisterId, TypeId)>,
    /// The places of the writes through `volatile` lvalues.
    pub volatile_writes: Vec<Span>,
    /// What its attributes let a compiler do with its calls.
    pub inlining: Inlining,
    /// The registers.
    pub registers: IdVec<RegisterId, Register>,
    /// The local objects.
    pub slots: IdVec<SlotId, Slot>,
    /// The blocks.
    pub blocks: IdVec<BlockId, Block>,
}

impl Body {
    /// The block that runs first.
    pub fn entry(&self) -> BlockId {
        BlockId::new(0)
    }

    /// Every instruction, block by block.
    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        self.blocks.iter().flat_map(|block| &block.instructions)
    }

    /// Every action, block by block.
    pub fn actions(&self) -> impl Iterator<Item = &Action> {
        self.instructions().map(|instruction| &instruction.action)
    }

    /// The conditions and results with which blocks end.
    pub fn last_operands(&self) -> impl Iterator<Item = &Operand> {
        self.blocks
            .iter()
            .filter_map(|block| block.terminator.transfer.operand())
    }

    /// Visits the operands of every action, and then those of the terminators.
    pub fn for_each_operand(&self, mut visit: impl FnMut(&Operand)) {
        self.actions()
            .for_each(|action| action.for_each_operand(&mut visit));
        self.last_operands().for_each(visit);
    }

    /// The registers that receive reads through `volatile` lvalues.
    pub fn volatile_loads(&self) -> impl Iterator<Item = RegisterId> {
        self.volatile_reads.iter().filter_map(|read| match read {
            VolatileRead::Load(dest) => Some(*dest),
            _ => None,
        })
    }

    /// A new temporary.
    pub fn temporary(&mut self, sort: Sort) -> RegisterId {
        self.registers.push(Register {
            sort,
            variable: None,
        })
    }

    /// The sort of an operand.
    #[inline]
    pub fn sort(&self, operand: &Operand) -> Sort {
        match operand {
            Operand::Register(register) => self.registers[*register].sort,
            Operand::Constant(value) => value.sort(),
            _ => Sort::Pointer,
        }
    }

    /// The automaton as a graph, with a node for each block at the block's own index.
    pub fn graph(&self) -> DiGraph<BlockId, ()> {
        let mut graph = DiGraph::with_capacity(self.blocks.len(), 2 * self.blocks.len());
        for block in self.blocks.ids() {
            graph.add_node(block);
        }
        let node = |block: BlockId| NodeIndex::new(block.index());
        for block in self.blocks.ids() {
            for target in self.successors(block) {
                graph.add_edge(node(block), node(target), ());
            }
        }
        graph
    }

    /// The blocks to which `block` can lead directly.
    pub fn successors(&self, block: BlockId) -> impl Iterator<Item = BlockId> + use<> {
        self.blocks[block].terminator.transfer.successors()
    }

    /// The blocks that the entry leads to, in reverse postorder.
    pub fn reverse_postorder(&self) -> Vec<BlockId> {
        let graph = self.graph();
        let search = DfsPostOrder::new(&graph, NodeIndex::new(self.entry().index()));
        let mut order: Vec<_> = search.iter(&graph).map(|node| graph[node]).collect();
        order.reverse();
        order
    }

    /// The strongly connected components among `blocks`, last first, each in the order of `blocks`.
    pub fn components(&self, blocks: &[BlockId]) -> Vec<Vec<BlockId>> {
        let mut graph = DiGraph::<BlockId, ()>::new();
        let nodes: FxHashMap<_, _> = blocks
            .iter()
            .map(|&block| (block, graph.add_node(block)))
            .collect();
        for block in blocks {
            for target in self.successors(*block).filter_map(|it| nodes.get(&it)) {
                graph.add_edge(nodes[block], *target, ());
            }
        }
        let in_order = |mut nodes: Vec<NodeIndex>| {
            nodes.sort_unstable();
            nodes.into_iter().map(|node| graph[node]).collect()
        };
        kosaraju_scc(&graph).into_iter().map(in_order).collect()
    }

    /// Whether a run can go round within one of the [`Self::components`].
    pub fn is_cycle(&self, component: &[BlockId]) -> bool {
        component.len() > 1 || self.successors(component[0]).any(|it| it == component[0])
    }
}
