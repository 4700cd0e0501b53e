//! Where the arms of each branch meet again, and what they assign on the way.

use fpverify_cfa::{Action, BlockId, Body, Id, RegisterId, Transfer};
use petgraph::algo::dominators::simple_fast;
use petgraph::graph::NodeIndex;
use petgraph::visit::{Dfs, Reversed};

/// For each block, the next one that every way to a return passes. An arm that gives up is not
/// such a way, and the end of a loop that nothing leaves is.
pub(super) fn joins(body: &Body) -> Vec<Option<BlockId>> {
    let mut graph = body.graph();
    let exit = graph.add_node(body.entry());
    for (id, block) in body.blocks.entries() {
        if let Transfer::Return(_) = block.terminator.transfer {
            graph.add_edge(NodeIndex::new(id.index()), exit, ());
        }
    }
    let mut returning = Dfs::new(Reversed(&graph), exit);
    while returning.next(Reversed(&graph)).is_some() {}
    let backward = |edge: &petgraph::graph::Edge<()>| edge.target() <= edge.source();
    let edges = graph.raw_edges().iter().filter(|edge| backward(edge));
    let endless: Vec<_> = edges
        .map(|edge| edge.source())
        .filter(|source| !returning.discovered.contains(source.index()))
        .collect();
    for source in endless {
        graph.add_edge(source, exit, ());
    }
    let dominators = simple_fast(Reversed(&graph), exit);
    let join = |id: BlockId| {
        let node = dominators.immediate_dominator(NodeIndex::new(id.index()))?;
        (node != exit).then(|| graph[node])
    };
    body.blocks.ids().map(join).collect()
}

/// The registers that an arm can assign before the join, as far as its first blocks show.
pub(super) fn assigned(body: &Body, arm: BlockId, join: Option<BlockId>) -> Vec<RegisterId> {
    const MAX_BLOCKS: usize = 32;
    let (mut blocks, mut registers) = (vec![arm], Vec::new());
    for position in 0..MAX_BLOCKS {
        let Some(&id) = blocks.get(position) else {
            break;
        };
        if Some(id) == join {
            continue;
        }
        let block = &body.blocks[id];
        for instruction in &block.instructions {
            let is_copy = matches!(instruction.action, Action::Assign { .. });
            let is_kept = |&dest: &RegisterId| is_copy || body.registers[dest].variable.is_some();
            registers.extend(instruction.action.dest().filter(is_kept));
        }
        for next in block.terminator.transfer.successors() {
            if !blocks.contains(&next) {
                blocks.push(next);
            }
        }
    }
    registers.sort_unstable();
    registers.dedup();
    registers
}
