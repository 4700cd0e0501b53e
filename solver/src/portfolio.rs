//! All the engines that answer queries, taking turns on one.

use crate::rota::{Account, next_turn};
use crate::sat::SatEngine;
use crate::{Answer, Budget, Engine, EngineKind, Model, Options, Query};
use std::sync::Arc;
use std::time::Duration;

/// Each engine, and how long the others run before it starts.
const STARTS: [(EngineKind, Duration); 4] = [
    (EngineKind::Search, Duration::ZERO),
    (EngineKind::Prune, Duration::from_micros(1)),
    (EngineKind::Enumerate, Duration::from_micros(500)),
    (EngineKind::Sat, Duration::from_millis(1)),
];

/// An [`Engine`] made of those that the options allow. Cheap ones start first, and one that is
/// seen to near its end gets most of the time.
pub struct Portfolio {
    query: Arc<Query>,
    options: Options,
    members: Vec<Member>,
    last: EngineKind,
    /// Why the last engine to give up did so.
    excuse: String,
    /// The turns since [`Self::take_times`].
    times: Vec<(EngineKind, Duration)>,
}

struct Member {
    kind: EngineKind,
    /// Made at its first turn.
    engine: Option<Box<dyn Engine>>,
    account: Account,
}

fn make(kind: EngineKind, query: &Arc<Query>, options: &Options) -> Option<Box<dyn Engine>> {
    let _ = (query, options);
    match kind {
        EngineKind::Search => Some(Box::new(crate::Search::new(query.clone(), options.seed))),

        EngineKind::Enumerate => Some(Box::new(crate::Enumerate::new(query.clone(), options.jobs))),

        EngineKind::Prune => Some(Box::new(crate::prune::Prune::new(query.clone()))),

        EngineKind::Sat => Some(Box::new(SatEngine::new(query.clone(), options.sat))),

        EngineKind::Execute | EngineKind::Invariants => None,
    }
}

impl Member {
    fn coverage(&self) -> Option<f64> {
        self.engine.as_ref()?.coverage()
    }

    /// Its share of the time, against 1 for an engine of which nothing is known.
    fn weight(&self) -> f64 {
        let spent = self.account.spent.as_secs_f64();
        let time_left = self.coverage().map(|done| spent * (1.0 - done) / done);
        match (self.kind, time_left) {
            // Most bugs that searching finds at all, it finds at once.
            (EngineKind::Search, _) if spent > 0.002 => 0.3,
            (EngineKind::Enumerate, Some(left)) if left < 15.0 => 4.0,
            (EngineKind::Enumerate, _) => 0.3,
            _ => 1.0,
        }
    }
}

impl Portfolio {
    /// Prepares to answer a query. Naming an engine that answers none allows all that do.
    pub fn new(query: Query, options: &Options) -> Self {
        let is_named = STARTS.iter().any(|&(kind, _)| options.engine == Some(kind));
        let allowed = STARTS
            .into_iter()
            .filter(|&(kind, _)| !is_named || options.allows(kind));
        let member = |(kind, start)| Member {
            kind,
            engine: None,
            account: Account::starting_at(start),
        };
        Self {
            query: Arc::new(query),
            options: options.clone(),
            members: allowed.map(member).collect(),
            last: EngineKind::Search,
            excuse: String::new(),
            times: Vec::new(),
        }
    }

    /// The engine that ran last: after an answer, the one that gave it.
    pub fn last_engine(&self) -> EngineKind {
        self.last
    }

    /// The time of each turn since this was last called.
    pub fn take_times(&mut self) -> Vec<(EngineKind, Duration)> {
        std::mem::take(&mut self.times)
    }

    /// Gives the next engine its turn.
    fn turn(&mut self, position: usize, budget: &Budget) -> Answer {
        let member = &mut self.members[position];
        let (weight, before) = (member.weight(), member.account.spent);
        let answer = member.account.run(weight, budget, |slice| {
            if member.engine.is_none() {
                member.engine = make(member.kind, &self.query, &self.options);
            }
            member
                .engine
                .as_mut()
                .map_or(Answer::GaveUp(String::new()), |engine| engine.run(slice))
        });
        self.last = member.kind;
        self.times
            .push((member.kind, member.account.spent - before));
        answer
    }
}

impl Engine for Portfolio {
    fn run(&mut self, budget: &Budget) -> Answer {
        match self
            .query
            .terms
            .value(self.query.goal)
            .map(|goal| goal.is_true())
        {
            Some(false) => return Answer::Unsatisfiable,
            Some(true) if self.query.terms.variables().is_empty() => {
                return Answer::Satisfiable(Model::default());
            }
            _ => {}
        }
        while let Some(position) = next_turn(self.members.iter().map(|member| &member.account)) {
            match self.turn(position, budget) {
                Answer::GaveUp(why) => {
                    self.members.remove(position);
                    self.excuse = why;
                }
                Answer::Paused if !budget.is_spent() => {}
                answer => return answer,
            }
        }
        Answer::GaveUp(self.excuse.clone())
    }

    fn coverage(&self) -> Option<f64> {
        self.members
            .iter()
            .filter_map(Member::coverage)
            .reduce(f64::max)
    }
}
