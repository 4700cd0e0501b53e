//! A query that the engines are at work on.

use crate::engine::{Answer, Model, Query};
use crate::options::EngineKind;
use fpverify_cfa::work::Work;
use std::cell::{Cell, OnceCell};
use std::sync::Arc;

/// A query, and its answer once there is one.
pub(crate) struct Question {
    pub(super) query: Arc<Query>,
    /// The position of the strand whose weight it shares.
    pub(super) strand: Cell<usize>,
    /// How many engines have not given up on it.
    pub(super) engines: Cell<usize>,
    spent: Cell<Work>,
    answer: OnceCell<(Answer, EngineKind)>,
}

impl Question {
    pub(super) fn new(query: Query, strand: usize) -> Self {
        let answer = match query.terms.value(query.goal).map(|goal| goal.is_true()) {
            Some(false) => OnceCell::from((Answer::Unsatisfiable, EngineKind::Prune)),
            Some(true) if query.terms.variables().is_empty() => {
                OnceCell::from((Answer::Satisfiable(Model::default()), EngineKind::Search))
            }
            _ => OnceCell::new(),
        };
        Self {
            query: Arc::new(query),
            strand: Cell::new(strand),
            engines: Cell::new(0),
            spent: Cell::default(),
            answer,
        }
    }

    /// The work that all engines together have done on it.
    pub fn spent(&self) -> Work {
        self.spent.get()
    }

    /// The first answer and who gave it, or the excuse of the last engine to give up. It is never
    /// [`Answer::Paused`].
    pub fn answer(&self) -> Option<&(Answer, EngineKind)> {
        self.answer.get()
    }

    pub fn is_open(&self) -> bool {
        self.answer().is_none()
    }

    pub(super) fn note_turn(&self, engine: EngineKind, answer: Answer, work: Work) {
        self.spent.update(|spent| spent + work);
        if let Answer::Satisfiable(model) = &answer {
            debug_assert_eq!(
                model.len(),
                self.query.terms.variables().len(),
                "{engine:?}"
            );
        }
        let has_given_up = matches!(answer, Answer::GaveUp(_));
        self.engines
            .update(|count| count - usize::from(has_given_up));
        if answer != Answer::Paused && (!has_given_up || self.engines.get() == 0) {
            self.answer.get_or_init(|| (answer, engine));
        }
    }
}
