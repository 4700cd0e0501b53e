//! Where the arms of each branch meet again.

use fpverify_cfa::{BlockId, Body, Id, Transfer};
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
