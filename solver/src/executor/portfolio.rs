//! Which engines work on a query, and what share of the work each gets.

use crate::engine::{Answer, Engine, Query};
use crate::enumerate::Enumerate;
use crate::lemmas::Lemmas;
use crate::options::{EngineKind, Method, Options};
use crate::prune::Prune;
use crate::sat::SatEngine;
use crate::search::Search;
use crate::tuning::schedule::{
    FINISHING_WEIGHT, NEAR_END, SEARCH_OPENING, STARTS, UNLIKELY_WEIGHT,
};
use fpverify_cfa::work::{Budget, Work};
use std::sync::Arc;

/// One engine at work on one query.
pub(super) struct Entrant {
    pub kind: EngineKind,
    method: Method,
    /// The work that the others do before it starts.
    start: Work,
    query: Arc<Query>,
    /// It is made at its first turn, which most never get.
    engine: Option<Box<dyn Engine + Send>>,
    pub has_given_up: bool,
}

/// The engines that the options allow. Naming one that answers no query allows all that do.
pub(super) fn entrants(query: &Arc<Query>, options: &Options) -> impl Iterator<Item = Entrant> {
    let is_named = (STARTS.iter()).any(|&(it, _)| options.engine == Some(it.engine()));
    let allowed =
        (STARTS.into_iter()).filter(move |&(it, _)| !is_named || options.allows(it.engine()));
    allowed.map(|(method, start)| Entrant {
        kind: method.engine(),
        method,
        start,
        query: query.clone(),
        engine: None,
        has_given_up: false,
    })
}

/// The share of each engine on a query, given the work of each and of all so far. They add up to 1.
pub(super) fn shares<'a>(
    entrants: impl Iterator<Item = (&'a Entrant, Work)>,
    total: Work,
) -> Vec<f64> {
    let weight = |(position, (entrant, spent)): (usize, (&Entrant, Work))| {
        let has_started = position == 0 || total >= entrant.start;
        if has_started {
            entrant.weight(spent)
        } else {
            0.0
        }
    };
    let weights: Vec<_> = entrants.enumerate().map(weight).collect();
    let sum: f64 = weights.iter().sum();
    weights.into_iter().map(|weight| weight / sum).collect()
}

impl Entrant {
    pub fn run(&mut self, options: &Options, budget: &Budget) -> Answer {
        let query = || self.query.clone();
        let engine = self.engine.get_or_insert_with(|| match self.method {
            Method::Search => Box::new(Search::new(query(), options.seed)),
            Method::Enumerate => Box::new(Enumerate::new(query(), options.jobs)),
            Method::Prune => Box::new(Prune::new(query())),
            Method::Lemmas => Box::new(Lemmas::new(query(), options.seed)),
            Method::Sat => Box::new(SatEngine::new(query(), options)),
        });
        let answer = engine.run(budget);
        self.has_given_up = matches!(answer, Answer::GaveUp(_));
        answer
    }

    pub fn coverage(&self) -> Option<f64> {
        self.engine.as_ref()?.coverage()
    }

    /// Whether it uses all the threads that are allowed by itself.
    pub fn has_own_threads(&self) -> bool {
        self.kind == EngineKind::Enumerate
    }

    /// Its weight, against 1 for an engine of which nothing is known.
    fn weight(&self, spent: Work) -> f64 {
        let is_near_end =
            |done: f64| spent.as_seconds() * (1.0 - done) < NEAR_END.as_seconds() * done;
        match self.kind {
            EngineKind::Search if spent > SEARCH_OPENING => UNLIKELY_WEIGHT,
            EngineKind::Enumerate if self.coverage().is_some_and(is_near_end) => FINISHING_WEIGHT,
            EngineKind::Enumerate => UNLIKELY_WEIGHT,
            _ => 1.0,
        }
    }
}
