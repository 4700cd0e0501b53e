//! A task as a tree of loops and a list of failures, without the state that no failure depends on.

use crate::executor::Executor;
use crate::open_checks::Failure;
use crate::tuning::invariants::{MAX_TERMS, TERMS_PER_INSTRUCTION};
use fpverify_cfa::{Id, IdVec, Span, Task, pass};
use fpverify_encoder::{
    Beyond, Bounds, Deposit, Encoder, Encoding, LoopSummary, Pool, Settings, Term, Terms,
    VariableId,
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

/// What counts as a dependence of a loop's variable, or of an array.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Influence {
    /// The values that it gets.
    Values,
    /// Those, and the conditions on which it gets them.
    ValuesAndConditions,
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
        let system = Self::new(
            encoding.terms,
            encoding.loops,
            encoding.pools.to_vec(),
            encoding.deposits,
        );
        Some((system.reduced(&conditions(&failures)), failures))
    }

    /// The system of some loops, of which it works out the nesting. Nothing is known of it yet.
    pub(super) fn new(
        terms: Terms,
        loops: Vec<LoopSummary>,
        pools: Vec<Pool>,
        deposits: Vec<Deposit>,
    ) -> Self {
        let (mut inner, mut outermost, mut owners) =
            (Vec::new(), Vec::<usize>::new(), FxHashMap::default());
        for (position, summary) in loops.iter().enumerate() {
            let before = outermost
                .partition_point(|&other| loops[other].locals.start < summary.locals.start);
            inner.push(outermost.split_off(before));
            outermost.push(position);
            owners.extend(summary.variables.iter().map(|it| (it.current, position)));
        }
        let mut pool_of = FxHashMap::default();
        for (position, pool) in pools.iter().enumerate() {
            pool_of.extend(pool.elements.iter().map(|&element| (element, position)));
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

    /// How many scalars its loops change.
    pub(super) fn variable_count(&self) -> usize {
        self.owners.len()
    }

    /// The terms that some roots depend on, in this iteration or through earlier ones.
    pub(super) fn influence(&self, mut pending: Vec<Term>, kind: Influence) -> IdVec<Term, bool> {
        let has_conditions = kind == Influence::ValuesAndConditions;
        let mut needs = FxHashMap::default();
        for summary in &self.loops {
            for it in &summary.variables {
                needs.insert(it.current, (it, summary));
            }
        }
        let mut is_read = vec![false; self.pools.len()];
        let mut needed = IdVec::<Term, bool>::from(vec![false; self.terms.ids().len()]);
        while let Some(term) = pending.pop() {
            if !std::mem::replace(&mut needed[term], true) {
                pending.extend(self.terms.node(term).operands());
                if let Some((variable, summary)) = needs.get(&term) {
                    pending.extend([variable.initial, variable.next]);
                    if has_conditions {
                        pending.extend([summary.entered, summary.repeats]);
                    }
                }
                if let Some(&pool) = self.pool_of.get(&term)
                    && !std::mem::replace(&mut is_read[pool], true)
                {
                    for deposit in self.deposits.iter().filter(|it| it.pool.index() == pool) {
                        pending.push(deposit.value);
                        pending.extend(has_conditions.then_some(deposit.condition));
                    }
                }
            }
        }
        needed
    }

    /// Cone-of-influence reduction: keeps only the loop variables and the arrays that a root or a
    /// suggested invariant depends on.
    pub(super) fn reduced(mut self, roots: &[Term]) -> Self {
        let suggestions = self.loops.iter().flat_map(|summary| &summary.suggestions);
        let roots = roots.iter().chain(suggestions).copied().collect();
        let needed = self.influence(roots, Influence::ValuesAndConditions);
        for summary in &mut self.loops {
            summary
                .variables
                .retain(|variable| needed[variable.current]);
        }
        self.loops.retain(|summary| !summary.variables.is_empty());
        for pool in &mut self.pools {
            pool.elements.retain(|&element| needed[element]);
        }
        (self.deposits).retain(|deposit| !self.pools[deposit.pool.index()].elements.is_empty());
        Self::new(self.terms, self.loops, self.pools, self.deposits)
    }

    /// The same system in a graph with only its own terms and `roots`. It comes with the copy of
    /// each of those, and with the variable that each new one is a copy of.
    pub(super) fn compacted(
        mut self,
        roots: &[Term],
    ) -> (Self, FxHashMap<Term, Term>, IdVec<VariableId, VariableId>) {
        let mut used = roots.to_vec();
        used.extend(self.terms_mut().map(|term| *term));
        let (terms, copies, origins) = self.terms.slice(&used);
        let copies = FxHashMap::from_iter(used.into_iter().zip(copies));
        self.terms_mut().for_each(|term| *term = copies[term]);
        // Copies keep their order. No proof rests on which terms are local, but for variables.
        let first_from = |term| {
            let before = origins.partition_point(|&origin| self.terms.variables()[origin] < term);
            terms
                .variables()
                .get(before)
                .copied()
                .unwrap_or(Term::new(terms.ids().len()))
        };
        for summary in &mut self.loops {
            summary.locals = first_from(summary.locals.start)..first_from(summary.locals.end);
            summary.source.names.clear();
        }
        (
            Self::new(terms, self.loops, self.pools, self.deposits),
            copies,
            origins,
        )
    }

    /// Each mention of a term in the loops and the arrays.
    fn terms_mut(&mut self) -> impl Iterator<Item = &mut Term> {
        let loops = self.loops.iter_mut().flat_map(|summary| {
            let variables = summary.variables.iter_mut();
            (variables.flat_map(|it| [&mut it.current, &mut it.initial, &mut it.next]))
                .chain([&mut summary.entered, &mut summary.repeats])
                .chain(&mut summary.suggestions)
        });
        let deposits = self.deposits.iter_mut();
        loops
            .chain(deposits.flat_map(|it| [&mut it.condition, &mut it.value]))
            .chain(self.pools.iter_mut().flat_map(|pool| &mut pool.elements))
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
    let instructions = task.program.actions().count();
    while !encoder.run(&executor.turn()) {
        if encoder.size() > MAX_TERMS.max(TERMS_PER_INSTRUCTION * instructions) {
            return None;
        }
        executor.pause().await;
    }
    Some(encoder.finish())
}
