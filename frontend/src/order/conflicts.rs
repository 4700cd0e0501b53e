//! Finds the parts of an expression that may use the same memory in no fixed order.
//!
//! An *event* is a read, an assignment or a call. A *cluster* is an expression down to the
//! operators that order their operands, such as `&&`: the operands of those start clusters of
//! their own. Within a cluster, only an operand's events come before its operator's.

use super::orders::{self, Unit};
use super::suspects::orders_operands;
use crate::lower::{Deed, Journal};
use crate::tree::{ExprId, ExprKind, Interference, Tree};
use fpverify_cfa::Program;
use fpverify_cfa::pass::{Footprint, Footprints};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// The most pairs of conflicting events that are told apart in one cluster.
const MAX_PAIRS: usize = 256;

struct Event {
    /// The event with its operands.
    unit: Unit,
    /// The object that it accesses, unless it is a call.
    object: Option<ExprId>,
    /// See [`Finder::chain`].
    chain: ExprId,
    footprint: Footprint,
}

#[derive(Default)]
struct Cluster {
    /// The operators that order their operands. Each is evaluated as a whole.
    wholes: Vec<Unit>,
    /// Pairs of events, by position, of which one may write what the other uses.
    pairs: Vec<[usize; 2]>,
}

struct Finder<'a> {
    tree: &'a Tree,
    journal: &'a Journal,
    footprints: Footprints<'a>,
    /// The events of the full expression so far, each after its operands'.
    events: Vec<Event>,
    /// The positions of those that may write.
    writers: Vec<usize>,
    /// The positions of the assignments that no sequence point has completed.
    pending: Vec<usize>,
    /// The chain of each assignment so far.
    chains: FxHashMap<ExprId, ExprId>,
    /// How many statement expressions there have been. Their labels cannot be lowered twice.
    blocks: usize,
    found: Vec<(ExprId, Interference)>,
}

/// The clusters in which parts interfere, inner ones first.
pub(super) fn find(
    tree: &Tree,
    program: &Program,
    journal: &Journal,
    roots: &[ExprId],
) -> Vec<(ExprId, Interference)> {
    if journal.is_empty() {
        return Vec::new();
    }
    let mut finder = Finder {
        tree,
        journal,
        footprints: Footprints::new(program),
        events: Vec::new(),
        writers: Vec::new(),
        pending: Vec::new(),
        chains: FxHashMap::default(),
        blocks: 0,
        found: Vec::new(),
    };
    for &root in roots {
        finder.cluster(root);
        finder.events.clear();
        finder.writers.clear();
        finder.pending.clear();
    }
    finder.found
}

impl Finder<'_> {
    fn cluster(&mut self, root: ExprId) {
        let (mut cluster, blocks) = (Cluster::default(), self.blocks);
        self.visit(root, &mut cluster);
        if cluster.pairs.is_empty() {
            return;
        }
        let (mut apart, mut races) = (Vec::new(), Vec::new());
        for &pair in &cluster.pairs {
            let unit = |at: usize| {
                let whole = cluster
                    .wholes
                    .iter()
                    .find(|whole| whole.events.contains(&at));
                (at, whole.unwrap_or(&self.events[at].unit))
            };
            match pair.map(|at| self.events[at].object) {
                [Some(a), Some(b)] => apart.push([a, b]),
                _ => races.push(pair.map(unit)),
            }
        }
        let mut interference = orders::enumerate(&races, self.blocks == blocks);
        interference.apart = apart;
        interference.is_incomplete |= cluster.pairs.len() > MAX_PAIRS;
        self.found.push((root, interference));
    }

    fn visit(&mut self, id: ExprId, cluster: &mut Cluster) {
        let tree = self.tree;
        let (first, pending) = (self.events.len(), self.pending.len());
        let mut kind = &tree.exprs[id].kind;
        let mut operands = Vec::new();
        // A compound assignment is one event, although its operand is set apart.
        if let ExprKind::Let(operand, update) = *kind
            && let inner @ ExprKind::Update { .. } = &tree.exprs[update].kind
        {
            operands.push(operand);
            kind = inner;
        }
        kind.for_each_operand(|operand| operands.push(operand));
        if orders_operands(kind) {
            return self.whole(id, &operands, cluster);
        }
        for &operand in &operands {
            let middle = self.events.len();
            self.visit(operand, cluster);
            self.pair(first..middle, middle..self.events.len(), cluster);
        }
        let (object, writes) = match *kind {
            ExprKind::Read(object) => (Some(object), false),
            ExprKind::Assign(target, _) | ExprKind::Update { target, .. } => (Some(target), true),
            ExprKind::Call(..) | ExprKind::Intrinsic(..) => {
                self.pending.truncate(pending);
                (None, false)
            }
            _ => return,
        };
        let Some(entry) = self.journal.get(object.unwrap_or(id)) else {
            return;
        };
        let footprint = match &entry.deed {
            Deed::Access(access) => self.footprints.of_access(entry.function, *access, writes),
            Deed::Action(action) => self.footprints.of_action(entry.function, action),
        };
        if footprint.is_empty() {
            return;
        }
        let (own, chain) = (self.events.len(), self.chain(id));
        if writes {
            let is_rival = |&&at: &&usize| {
                self.events[at].chain != chain && self.events[at].footprint.conflicts(&footprint)
            };
            cluster.pairs.extend(
                self.pending[pending..]
                    .iter()
                    .filter(is_rival)
                    .map(|&at| [at, own]),
            );
            self.pending.push(own);
        }
        self.writers.extend(footprint.writes().then_some(own));
        let unit = Unit {
            id,
            events: first..own + 1,
            time: entry.time,
        };
        self.events.push(Event {
            unit,
            chain,
            object,
            footprint,
        });
    }

    /// An operator that orders its operands.
    fn whole(&mut self, id: ExprId, operands: &[ExprId], cluster: &mut Cluster) {
        let (kind, first) = (&self.tree.exprs[id].kind, self.events.len());
        self.blocks += usize::from(matches!(kind, ExprKind::Statements(..)));
        for (position, &operand) in operands.iter().enumerate() {
            let pending = self.pending.len();
            self.cluster(operand);
            if position == 0 || matches!(kind, ExprKind::Statements(..)) {
                self.pending.truncate(pending);
            }
        }
        if let Some(Event { unit, .. }) = self.events[first..].last() {
            cluster.wholes.push(Unit {
                id,
                events: first..self.events.len(),
                time: unit.time,
            });
        }
    }

    /// The innermost link of the `a = b = c` that an expression is a link of, or else the expression.
    /// Where the links overlap, all store the same value.
    fn chain(&mut self, id: ExprId) -> ExprId {
        let ExprKind::Assign(_, value) = self.tree.exprs[id].kind else {
            return id;
        };
        let value = self.tree.unconverted(value);
        let chain = self.chains.get(&value).copied().unwrap_or(id);
        self.chains.insert(id, chain);
        chain
    }

    /// Notes the conflicts between the events of two operands.
    fn pair(&self, left: Range<usize>, right: Range<usize>, cluster: &mut Cluster) {
        for (own, others) in [(&left, &right), (&right, &left)] {
            let [start, end] =
                [own.start, own.end].map(|at| self.writers.partition_point(|&it| it < at));
            for &writer in &self.writers[start..end] {
                for other in others.clone() {
                    let pair = [writer.min(other), writer.max(other)];
                    if cluster.pairs.len() > MAX_PAIRS {
                        return;
                    }
                    if self.events[writer]
                        .footprint
                        .conflicts(&self.events[other].footprint)
                        && !cluster.pairs.contains(&pair)
                    {
                        cluster.pairs.push(pair);
                    }
                }
            }
        }
    }
}
