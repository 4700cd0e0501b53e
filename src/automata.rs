//! The control flow of the functions that a failing run enters, with its path through them.

use crate::prepare::Prepared;
use fpverify_cfa::{
    Action, Block, BlockId, Body, FunctionId, Id, Program, RoundingMode, Sites, Span, Terminator,
    Transfer,
};
use fpverify_interpreter::{Machine, Observed, Observer, Origin, Setup, Step, Violation};
use fpverify_report::{Automaton, Edge, Extent, Node, Place};
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{DfsPostOrder, Walker};
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// How many instructions of a run are followed.
const MAX_STEPS: u64 = 4_000_000;
const MAX_FUNCTIONS: usize = 16;
/// A function with more blocks makes no useful picture.
const MAX_NODES: usize = 200;

/// Counts the ways that a run goes.
#[derive(Default)]
struct Path {
    /// How often each block was left by its first and by its second edge.
    exits: BTreeMap<*const Terminator, [usize; 2]>,
    /// When each function last left a block.
    last_seen: BTreeMap<FunctionId, u64>,
    clock: u64,
}

impl<'p> Observer<'p> for Path {
    type Shadow = ();

    fn observe(&mut self, step: &mut Step<'_, 'p, ()>) {
        if let Origin::Terminator(terminator) = step.origin {
            let is_branch = matches!(terminator.transfer, Transfer::Branch { .. });
            let edge = usize::from(is_branch && !step.operands[0].0.is_true());
            self.exits.entry(terminator).or_default()[edge] += 1;
            self.clock += 1;
            let function = step.stack.last().map(|frame| (frame.function, self.clock));
            self.last_seen.extend(function);
        }
    }
}

pub(crate) fn along(
    prepared: &Prepared,
    run: &Violation,
    mode: RoundingMode,
    suspect: Option<&Extent>,
) -> Vec<Automaton> {
    let site = [run.site].into();
    let task = prepared.task(mode, Sites::Only(&site));
    let machine = Machine::new(task, Setup::default(), run.script().into_oracle());
    let mut observed = Observed::new(machine, Path::default());
    let is_complete = observed.run(MAX_STEPS).is_some();
    let (program, mut path) = (task.program, observed.observer);
    let in_progress = run.stack.iter().map(|frame| frame.function);
    path.last_seen.extend(in_progress.zip(path.clock + 1..));
    let mut functions = Vec::from_iter(&path.last_seen);
    let is_suspect = |span: Span| {
        suspect.is_some_and(|it| {
            it.file == span.file.index() && (it.start..it.end).contains(&span.start)
        })
    };
    let has_suspect = |id: FunctionId| {
        let mut instructions = program.functions[id].instructions();
        instructions.any(|instruction| is_suspect(instruction.span))
    };
    functions.sort_by_cached_key(|&(&id, time)| Reverse((has_suspect(id), time)));
    // Each call in progress fails in the call that it is making, and the last at the check.
    let stops = run.stack.iter().skip(1).map(|frame| frame.call);
    let stops = run
        .stack
        .iter()
        .map(|frame| frame.function)
        .zip(stops.chain([run.span]));
    let stops: BTreeMap<_, _> = stops.collect();
    let automaton = |(&id, _): (&FunctionId, _)| {
        let function = &program.functions[id];
        let is_users = id != task.entry && !function.is_opaque();
        let body = function.body.as_ref().filter(|_| is_users)?;
        Some(Automaton {
            function: function.name.clone(),
            nodes: nodes(program, body, &path, stops.get(&id).copied()),
            is_complete,
        })
    };
    let automata = functions.into_iter().filter_map(automaton);
    automata.take(MAX_FUNCTIONS).collect()
}

/// The reachable blocks in reverse postorder, each true branch before its false one.
fn reading_order(body: &Body) -> Vec<BlockId> {
    let mut graph = body.graph();
    let edges: Vec<_> = graph
        .raw_edges()
        .iter()
        .map(|it| (it.source(), it.target()))
        .collect();
    graph.clear_edges();
    DiGraph::extend_with_edges(&mut graph, edges.into_iter().rev());
    let postorder = DfsPostOrder::new(&graph, NodeIndex::new(body.entry().index())).iter(&graph);
    let mut order: Vec<_> = postorder.map(|node| graph[node]).collect();
    order.reverse();
    order
}

fn nodes(program: &Program, body: &Body, path: &Path, stop: Option<Span>) -> Vec<Node> {
    let order = reading_order(body);
    if order.len() > MAX_NODES {
        return Vec::new();
    }
    let positions: BTreeMap<_, _> = order.iter().copied().zip(0..).collect();
    let node = |&id: &BlockId| {
        let block = &body.blocks[id];
        let transfer = &block.terminator.transfer;
        let counts = path.exits.get(&std::ptr::from_ref(&block.terminator));
        let edge = |(which, target): (usize, BlockId)| Edge {
            to: positions[&target],
            when: matches!(transfer, Transfer::Branch { .. }).then_some(which == 0),
            taken: counts.map_or(0, |counts| counts[which]),
        };
        Node {
            places: statements(program, body, block)
                .into_iter()
                .map(|span| Place::new(program, span))
                .collect(),
            edges: transfer.successors().enumerate().map(edge).collect(),
            failure: None,
        }
    };
    let mut nodes: Vec<_> = order.iter().map(node).collect();
    let edges = nodes.iter().flat_map(|node| &node.edges);
    let reached = edges
        .filter(|edge| edge.taken > 0)
        .map(|edge| edge.to)
        .chain([0]);
    let failure = |at: usize| {
        let block = &body.blocks[order[at]];
        let stop = stop.filter(|&stop| block.instructions.iter().any(|it| it.span == stop))?;
        let row = statements(program, body, block)
            .iter()
            .position(|&span| span.contains(stop))?;
        Some((at, row))
    };
    if let Some((at, row)) = reached.filter_map(failure).max() {
        nodes[at].failure = Some(row);
    }
    nodes
}

/// The span of an initialization is only the name, and that of a `case` only the keyword: this adds
/// the rest.
fn in_full(program: &Program, span: Span) -> Span {
    let text = &program.sources[span.file].text;
    let (own, after) = text[span.start as usize..].split_at((span.end - span.start) as usize);
    let until = |end: u8| after.iter().position(|&byte| byte == end);
    let length = match (own, after.trim_ascii_start()) {
        (b"case", _) => until(b':'),
        (_, [b'=', next, ..]) if *next != b'=' => until(b';'),
        _ => None,
    };
    Span {
        end: span.end + length.unwrap_or(0) as u32,
        ..span
    }
}

/// The outermost stretches of source that a block runs, in order.
fn statements(program: &Program, body: &Body, block: &Block) -> Vec<Span> {
    // A temporary that joins the parts of `a && b` has the span of code that may not run here.
    let is_plumbing = |action: &Action| match action {
        Action::Assign { dest, .. } => body.registers[*dest].variable.is_none(),
        action => matches!(
            action,
            Action::Declare(_) | Action::Expire(_) | Action::Protect { .. }
        ),
    };
    let instructions = block
        .instructions
        .iter()
        .filter(|it| !is_plumbing(&it.action));
    let Terminator { transfer, span } = &block.terminator;
    let spans = instructions.map(|instruction| instruction.span);
    let mut outermost: Vec<Span> = Vec::new();
    for span in spans.chain(transfer.operand().map(|_| *span)) {
        let span = in_full(program, span);
        if span.start < span.end && !outermost.last().is_some_and(|&last| last.contains(span)) {
            while outermost.pop_if(|last| span.contains(*last)).is_some() {}
            outermost.push(span);
        }
    }
    outermost
}
