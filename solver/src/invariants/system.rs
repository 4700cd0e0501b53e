//! A task as a tree of loops and a list of failures, without the state that no failure depends on.

use crate::executor::Executor;
use crate::open_checks::Failure;
use crate::tuning::invariants::MAX_TERMS;
use fpverify_cfa::{Id, Span, Task, pass};
use fpverify_encoder::{
    Beyond, Bounds, Deposit, Encoder, Encoding, LoopSummary, Pool, Settings, Term, Terms,
};
use rustc_hash::{FxHashMap, FxHashSet};

/// How much of a task is unwound before loops are summarized.
#[derive(Clone, Copy, Debug)]
pub(super) struct Depth {
    /// A loop that ends within this bound is unwound to its end.
    pub(super) bound: u64,
    /// The iterations of any other loop that come before its summary.
    pub(super) peeled: u64,
}

pub(super) fn conditions(failures: &[Failure]) -> Vec<Term> {
    failures.iter().map(|failure| failure.condition).collect()
}

/// The transition system of a task. A loop is named by its *position*, which is its index in
/// `loops`.
#[derive(Clone)]
pub(super) struct System {
    pub(super) terms: Terms,
    /// A loop comes after those inside it, and after those that run before it.
    pub(super) loops: Vec<LoopSummary>,
    /// The loops directly inside each loop.
    pub(super) inner: Vec<Vec<usize>>,
    pub(super) outermost: Vec<usize>,
    /// For each loop, a truth value over its variables that holds whenever an iteration starts.
    pub(super) relations: Vec<Term>,
    /// Only the runs on which this holds are looked at. It is over values that no loop changes.
    pub(super) restriction: Term,
    /// The arrays that are too large to follow element by element.
    pub(super) pools: Vec<Pool>,
    /// The writes to those arrays.
    pub(super) deposits: Vec<Deposit>,
    /// The loop that each state variable belongs to.
    owners: FxHashMap<Term, usize>,
    /// The pool that each variable for an element is drawn from.
    pub(super) pool_of: FxHashMap<Term, usize>,
}

impl System {
    /// The system of a task, and its failures. None if it is too large.
    pub(super) async fn encode(
        task: Task<'_>,
        depth: Depth,
        executor: &Executor,
    ) -> Option<(Self, Vec<Failure>)> {
        // A loop that is known to be long is summarized early. The first encoding shows which are.
        let endless = FxHashSet::from_iter(pass::endless_loops(task.program, task.entry));
        let mut encoding = encode(task, depth, endless.clone(), executor).await?;
        if encoding.loops.iter().any(|it| !endless.contains(&it.span)) {
            let long = encoding
                .loops
                .iter()
                .map(|summary| summary.span)
                .chain(endless)
                .collect();
            encoding = encode(task, depth, long, executor).await?;
        }
        let mut failures: Vec<_> = encoding.failures.iter().map(Failure::from).collect();
        failures.sort_unstable();
        failures.dedup();
        Some((
            Self::sliced(
                encoding.terms,
                encoding.loops,
                (encoding.pools.to_vec(), encoding.deposits),
                &conditions(&failures),
            ),
            failures,
        ))
    }

    /// Cone-of-influence reduction: keeps only the loop variables and the arrays that a failure or
    /// a suggested invariant depends on, and works out how the remaining loops are nested.
    pub(super) fn sliced(
        terms: Terms,
        mut loops: Vec<LoopSummary>,
        (pools, mut deposits): (Vec<Pool>, Vec<Deposit>),
        failures: &[Term],
    ) -> Self {
        let mut needs = FxHashMap::default();
        for summary in &loops {
            for variable in &summary.variables {
                needs.insert(
                    variable.current,
                    [
                        variable.initial,
                        variable.next,
                        summary.entered,
                        summary.repeats,
                    ],
                );
            }
        }
        let mut pool_of = FxHashMap::default();
        for (position, pool) in pools.iter().enumerate() {
            pool_of.extend(pool.elements.iter().map(|&element| (element, position)));
        }
        let mut is_read = vec![false; pools.len()];
        let (mut needed, mut pending) = (vec![false; terms.ids().len()], failures.to_vec());
        pending.extend(loops.iter().flat_map(|summary| &summary.suggestions));
        while let Some(term) = pending.pop() {
            if !std::mem::replace(&mut needed[term.index()], true) {
                pending.extend(terms.node(term).operands());
                pending.extend(needs.get(&term).into_iter().flatten());
                if let Some(&pool) = pool_of.get(&term)
                    && !std::mem::replace(&mut is_read[pool], true)
                {
                    let own = deposits
                        .iter()
                        .filter(|deposit| deposit.pool.index() == pool);
                    pending.extend(own.flat_map(|deposit| [deposit.condition, deposit.value]));
                }
            }
        }
        for summary in &mut loops {
            summary
                .variables
                .retain(|variable| needed[variable.current.index()]);
        }
        deposits.retain(|deposit| is_read[deposit.pool.index()]);
        pool_of.retain(|_, pool| is_read[*pool]);
        loops.retain(|summary| !summary.variables.is_empty());

        let (mut inner, mut outermost, mut owners) =
            (Vec::new(), Vec::<usize>::new(), FxHashMap::default());
        for (position, summary) in loops.iter().enumerate() {
            let before = outermost
                .partition_point(|&other| loops[other].locals.start < summary.locals.start);
            inner.push(outermost.split_off(before));
            outermost.push(position);
            owners.extend(
                summary
                    .variables
                    .iter()
                    .map(|variable| (variable.current, position)),
            );
        }
        Self {
            relations: vec![terms.truth(true); loops.len()],
            restriction: terms.truth(true),
            terms,
            loops,
            inner,
            outermost,
            pools,
            deposits,
            owners,
            pool_of,
        }
    }

    /// The loops whose state some terms depend on, directly or through the conditions on which
    /// such loops are entered, in order.
    pub(super) fn loops_behind(&self, roots: &[Term]) -> Vec<usize> {
        let (mut seen, mut pending) = (vec![false; self.terms.ids().len()], roots.to_vec());
        let mut loops = Vec::new();
        while let Some(term) = pending.pop() {
            if !std::mem::replace(&mut seen[term.index()], true) {
                pending.extend(self.terms.node(term).operands());
                if let Some(&owner) = self.owners.get(&term) {
                    loops.push(owner);
                    pending.push(self.loops[owner].entered);
                }
            }
        }
        loops.sort_unstable();
        loops.dedup();
        loops
    }
}

async fn encode(
    task: Task<'_>,
    depth: Depth,
    early: FxHashSet<Span>,
    executor: &Executor,
) -> Option<Encoding> {
    let beyond = Beyond::Summarize {
        early,
        peeled: depth.peeled,
    };
    let mut encoder = Encoder::new(
        task,
        Settings {
            bounds: Bounds::uniform(depth.bound),
            beyond,
            ..Settings::default()
        },
    );
    while !encoder.run(&executor.turn()) {
        if encoder.size() > MAX_TERMS {
            return None;
        }
        executor.pause().await;
    }
    Some(encoder.finish())
}
