//! What a page shows of the program, beside the result.

use crate::{Place, SourceText, StageTime, Verdict};

/// The program that was verified, and how far the work came.
#[derive(Clone, Debug, Default)]
pub struct Backdrop {
    /// The command, as a shell would take it.
    pub command: String,
    /// The page of the batch that this is a task of, relative to this one.
    pub batch_page: Option<String>,
    /// The verdict that the task's definition expects.
    pub expected: Option<Verdict>,
    /// The files, as [`Extent`](crate::Extent)s number them.
    pub sources: Vec<SourceText>,
    /// The first [`Self::MOST_CHECKS`] checks, each with its property.
    pub checks: Vec<(&'static str, Place)>,
    /// The functions that the failing run enters: that of the likeliest fault, then the latest.
    pub automata: Vec<Automaton>,
    /// The share of the inputs that an engine had covered, if it could tell.
    pub coverage: Option<f64>,
    /// How far the costliest loop was unwound.
    pub bound: Option<u64>,
    /// Where the time went.
    pub times: Vec<StageTime>,
}

impl Backdrop {
    /// As many checks as a page lists.
    pub const MOST_CHECKS: usize = 500;
}

/// The control flow of a function, with the path of a failing run.
#[derive(Clone, Debug)]
pub struct Automaton {
    /// The function.
    pub function: String,
    /// The nodes in an order to read them in, from the entry. Empty if there are too many to draw.
    pub nodes: Vec<Node>,
    /// Whether the run was followed to its end. If not, the path is only its start.
    pub is_complete: bool,
}

/// A straight run of code.
#[derive(Clone, Debug)]
pub struct Node {
    /// Its statements, or parts of one.
    pub places: Vec<Place>,
    /// The ways out.
    pub edges: Vec<Edge>,
    /// The position among them of the one in which the run fails, if that is here.
    pub failure: Option<usize>,
}

/// A way from one node to another.
#[derive(Clone, Copy, Debug)]
pub struct Edge {
    /// The position of the node that it leads to.
    pub to: usize,
    /// The outcome of the condition that selects it, if there is one.
    pub when: Option<bool>,
    /// How many times the run takes it.
    pub taken: usize,
}
