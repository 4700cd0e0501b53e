//! The interface of the engines that answer a query: `search`, `prune`, `enumerate` and `sat`.
//! Those that work on a whole task, `execute` and `invariants`, are strands of the schedule
//! instead.

use fpverify_cfa::work::Budget;
use fpverify_cfa::{IdVec, Value};
use fpverify_encoder::{Term, Terms, VariableId};

/// Can the goal be true?
#[derive(Clone, Debug)]
pub struct Query {
    /// The goal and what it depends on, and nothing else.
    pub terms: Terms,
    /// A truth value. Typically it is the conjunction of some assumptions and of a disjunction of
    /// failures, each a path condition and a failed check, all in binary `And`, `Or` and `Not`.
    pub goal: Term,
}

impl Query {
    /// The query of a goal in a larger graph, and that graph's variable for each of its own.
    pub fn slice(terms: &Terms, goal: Term) -> (Self, IdVec<VariableId, VariableId>) {
        let (terms, goals, origins) = terms.slice(&[goal]);
        (
            Self {
                terms,
                goal: goals[0],
            },
            origins,
        )
    }
}

/// A value for each variable of a query.
pub type Model = IdVec<VariableId, Value>;

/// What an engine has found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    /// The goal is true of these values.
    Satisfiable(Model),
    /// The goal is false of all values.
    Unsatisfiable,
    /// Nothing yet: the budget ended.
    Paused,
    /// Nothing, and for this reason more time would not help.
    GaveUp(String),
}

/// A procedure at work on one query. Making one is cheap: the work is all in [`Engine::run`].
pub trait Engine {
    /// Goes on from where the last call stopped, and returns soon after the budget is spent.
    /// It charges all that it does, and each call makes some progress.
    fn run(&mut self, budget: &Budget) -> Answer;

    /// The share of the whole job that is done, where the engine can tell.
    fn coverage(&self) -> Option<f64> {
        None
    }
}
