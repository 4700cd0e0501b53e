//! All the engines that answer queries, taking turns on one.

use crate::prune::Prune;
use crate::rota::{Account, LONGEST_SLICE};
use crate::sat::SatEngine;
use crate::{Answer, Budget, Engine, EngineKind, Enumerate, Model, Options, Query, Search};
use std::sync::Arc;
use std::time::Duration;

/// Each engine, and how long the others run before it starts.
const STARTS: [(EngineKind, Duration); 4] = [
    (EngineKind::Search, Duration::ZERO),
    (EngineKind::Prune, Duration::from_micros(1)),
    (EngineKind::Enumerate, Duration::from_micros(500)),
    (EngineKind::Sat, Duration::from_millis(1)),
];

/// Engines stay on one thread until they have had this long: most queries end sooner.
const ALONE: Duration = Duration::from_millis(100);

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
    seat: Seat,
    account: Account,
}

/// An engine is made at its first turn.
enum Seat {
    Empty,
    Mobile(Box<dyn Engine + Send>),
    /// A solver that must stay on the thread that made it.
    Pinned(Box<dyn Engine>),
}

impl Seat {
    fn filled(kind: EngineKind, query: Arc<Query>, options: &Options) -> Self {
        Self::Mobile(match kind {
            EngineKind::Search => Box::new(Search::new(query, options.seed)),
            EngineKind::Enumerate => Box::new(Enumerate::new(query, options.jobs)),
            EngineKind::Prune => Box::new(Prune::new(query)),
            _ => return Self::Pinned(Box::new(SatEngine::new(query, options.sat))),
        })
    }
}

impl Member {
    fn coverage(&self) -> Option<f64> {
        match &self.seat {
            Seat::Empty => None,
            Seat::Mobile(engine) => engine.coverage(),
            Seat::Pinned(engine) => engine.coverage(),
        }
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
            seat: Seat::Empty,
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

    /// How many engines, of those sorted by whose turn it is, run side by side now.
    fn crowd(&self) -> usize {
        let spent: Duration = self.members.iter().map(|member| member.account.spent).sum();
        if spent < ALONE {
            return 1;
        }
        // An engine that has had its share waits, even if that leaves a core idle.
        let horizon = self.members[0].account.charged + LONGEST_SLICE;
        let due = self
            .members
            .iter()
            .filter(|member| member.account.charged <= horizon);
        due.count().min(self.options.jobs).max(1)
    }

    /// Gives the first `crowd` engines a turn at once. The first to answer stops the others.
    fn turn(&mut self, crowd: usize, budget: &Budget) -> Vec<Answer> {
        let members = &mut self.members[..crowd];
        let before: Vec<_> = members.iter().map(|member| member.account.spent).collect();
        let race = &budget.detached();
        let run = |engine: &mut dyn Engine, account: &mut Account, weight| {
            let answer = account.run(weight, race, |slice| engine.run(slice));
            if matches!(answer, Answer::Satisfiable(_) | Answer::Unsatisfiable) {
                race.cancel();
            }
            answer
        };
        let mut answers = vec![Answer::Paused; crowd];
        std::thread::scope(|scope| {
            let mut pinned = Vec::new();
            for (member, answer) in members.iter_mut().zip(&mut answers) {
                if let Seat::Empty = member.seat {
                    member.seat = Seat::filled(member.kind, self.query.clone(), &self.options);
                }
                let (weight, account) = (member.weight(), &mut member.account);
                match &mut member.seat {
                    Seat::Mobile(engine) => {
                        let mut work = move || *answer = run(engine.as_mut(), account, weight);
                        if crowd == 1 {
                            work()
                        } else {
                            drop(scope.spawn(work))
                        }
                    }
                    Seat::Pinned(engine) => pinned.push((engine.as_mut(), account, weight, answer)),
                    Seat::Empty => {}
                }
            }
            for (engine, account, weight, answer) in pinned {
                *answer = run(engine, account, weight);
            }
        });
        let times = members.iter().zip(before);
        self.times
            .extend(times.map(|(member, before)| (member.kind, member.account.spent - before)));
        answers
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
        while !self.members.is_empty() {
            self.members.sort_by_key(|member| member.account.charged);
            for (position, answer) in self
                .turn(self.crowd(), budget)
                .into_iter()
                .enumerate()
                .rev()
            {
                self.last = self.members[position].kind;
                match answer {
                    Answer::GaveUp(why) => {
                        self.members.remove(position);
                        self.excuse = why;
                    }
                    Answer::Paused => {}
                    answer => return answer,
                }
            }
            if budget.is_spent() && !self.members.is_empty() {
                return Answer::Paused;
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
