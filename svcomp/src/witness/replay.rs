//! Runs a program on the values of a violation witness.

use super::constraint::{self, Reading, subject};
use super::model::{self as witness, Constraint, InputFile, Location, RESULT, Witness};
use super::statements::{Receiver, Statements};
use fpverify_cfa::work::Budget;
use fpverify_cfa::{Action, Body, Check, Indeterminate, Program, Sort, Span, Task, Value};
use fpverify_interpreter::{Ending, Machine, Oracle, Setup, Violation};
use fpverify_report::html::count;
use fpverify_report::{Diagnostic, Place, Reason, ReasonKind};
use std::collections::{HashMap, HashSet, VecDeque};
use std::path::Path;

/// What comes of following a witness.
pub enum Replay {
    /// The run fails as the witness says. The note tells how much of the witness was checked.
    Confirmed(Box<Violation>, String),
    /// It does not.
    Unconfirmed(Reason),
}

/// Runs a task on the values of a violation witness, unless the budget ends first.
pub fn replay(
    task: Task,
    witness: &Witness,
    claim: &witness::Violation,
    budget: &Budget,
) -> Option<Replay> {
    let setup = Setup {
        detect_repeats: true,
        ..Setup::default()
    };
    let mut machine = Machine::new(task, setup, Guide::new(task.program, claim));
    let ending = machine.run_within(budget)?;
    let guide = machine.oracle_mut();
    Some(match ending {
        Ending::Violation(run) if is_claimed(guide, witness, &run) => {
            Replay::Confirmed(Box::new(run), guide.confirmation(claim))
        }
        _ => Replay::Unconfirmed(guide.rejection(&ending)),
    })
}

fn is_named(path: &Path, name: &str) -> bool {
    path.file_name() == Path::new(&fpverify_system::with_slashes(name)).file_name()
}

/// A warning for each file of the witness whose text the program does not have.
pub fn changed_files(program: &Program, witness: &Witness) -> Vec<Diagnostic> {
    let is_changed = |file: &&InputFile| {
        let mut sources = program.sources.iter();
        file.hash.is_some()
            && !sources.any(|source| InputFile::new(&source.path, &source.text).hash == file.hash)
    };
    let warn = |file: &InputFile| {
        Diagnostic::new(format!("the witness is for another text of {}", file.name))
    };
    witness.files.iter().filter(is_changed).map(warn).collect()
}

/// Whether a run fails as the witness says: in its property, and on the line of its target.
fn is_claimed(guide: &Guide, witness: &Witness, run: &Violation) -> bool {
    let is_its_property = match run.site.check {
        check if witness.specification.contains("call(") => check == Check::ErrorCall,
        check if witness.specification.contains("! overflow") => {
            matches!(check, Check::SignedOverflow | Check::DivisionOverflow)
        }
        _ => true,
    };
    let covers = |span: &Span, target: &Location| {
        let file = &guide.program.sources[span.file];
        let start = guide.statements.statement_start(*span);
        (file.locate(start).line..=file.locate(span.end).line).contains(&target.line)
    };
    let mut targets = witness.violation.iter().flat_map(|claim| &claim.target);
    let spans = [run.span, run.site.span];
    is_its_property && targets.all(|target| spans.iter().any(|span| covers(span, target)))
}

/// Answers a run's questions from the constraints at their places, and else with zero.
struct Guide<'a> {
    program: &'a Program,
    statements: Statements<'a>,
    /// The constraints that are still unused, by line and in order.
    unused: HashMap<u32, VecDeque<&'a Constraint>>,
    /// The names of the inputs that each span reads.
    names: HashMap<Span, HashSet<&'a str>>,
    /// How many answers were not fixed by a constraint.
    guesses: usize,
}

impl<'a> Guide<'a> {
    fn new(program: &'a Program, claim: &'a witness::Violation) -> Self {
        let mut unused = HashMap::<_, VecDeque<_>>::new();
        for constraint in &claim.constraints {
            let line = constraint.location.line;
            unused.entry(line).or_default().push_back(constraint);
        }
        let mut names = HashMap::<_, HashSet<_>>::new();
        for instruction in program.bodies().flat_map(Body::instructions) {
            if let Action::Input { name, .. } = &instruction.action {
                names.entry(instruction.span).or_default().insert(&**name);
            }
        }
        Self {
            program,
            statements: Statements::of(program),
            unused,
            names,
            guesses: 0,
        }
    }

    /// Uses up the first constraint on one of the subjects, from the start of a span's statement to its end.
    fn take(&mut self, span: Span, sort: Sort, subjects: &[&str]) -> Option<Reading> {
        let file = &self.program.sources[span.file];
        let start = self.statements.statement_start(span);
        let [start, end] = [start, span.end].map(|offset| file.locate(offset));
        let is_before_end = |line, column: Option<u32>| {
            column.is_none_or(|it| (line, it) <= (end.line, end.column))
        };
        (start.line..=end.line).find_map(|line| {
            self.take_on(span, line, |it| {
                let read = |subject: &&str| constraint::read(&it.expression, subject, sort);
                subjects
                    .iter()
                    .filter(|_| is_before_end(line, it.location.column))
                    .find_map(read)
            })
        })
    }

    /// Uses up a constraint on the variable that gets a call's value, if it allows the `known` value.
    /// It is at the next statement, or in GraphML on the line of the assignment.
    fn take_received(&mut self, call: Span, sort: Sort, known: Option<Reading>) -> Option<Reading> {
        let Receiver { name, next } = self.statements.receiver(call)?;
        let file = &self.program.sources[call.file];
        let own = (file.locate(call.start).line, None);
        let next = next
            .map(|it| file.locate(it.start))
            .map(|it| (it.line, Some(it.column)));
        [own].into_iter().chain(next).find_map(|(line, column)| {
            self.take_on(call, line, |it| {
                let is_here = it.location.column.is_none() || it.location.column == column;
                let reading = constraint::read(&it.expression, &name, sort).filter(|_| is_here)?;
                known
                    .is_none_or(|known| known.is_open || known == reading)
                    .then_some(reading)
            })
        })
    }

    /// Uses up the first constraint on a line of a span's file that `read` makes something of.
    fn take_on(
        &mut self,
        span: Span,
        line: u32,
        read: impl Fn(&Constraint) -> Option<Reading>,
    ) -> Option<Reading> {
        let path = &self.program.sources[span.file].path;
        let is_in_file = |it: &Constraint| it.location.file.iter().all(|name| is_named(path, name));
        let queue = self.unused.get_mut(&line)?;
        let mut candidates = queue.iter().enumerate().filter(|it| is_in_file(it.1));
        let (index, reading) = candidates.find_map(|(at, next)| Some((at, read(next)?)))?;
        queue.remove(index);
        Some(reading)
    }

    fn answer(&mut self, reading: Option<Reading>, sort: Sort) -> Option<Value> {
        self.guesses += usize::from(reading.is_none_or(|it| it.is_open));
        Some(reading.map_or(Value::new(sort, 0), |it| it.value))
    }

    fn confirmation(&self, claim: &witness::Violation) -> String {
        match claim.other_waypoints + self.unused.values().map(VecDeque::len).sum::<usize>() {
            0 => "the witness is confirmed".into(),
            unchecked => format!(
                "the witness's values lead to its violation; its {} went unchecked",
                count(unchecked, "other waypoint")
            ),
        }
    }

    fn rejection(&self, ending: &Ending) -> Reason {
        let (what, span) = match ending {
            Ending::Finished => ("ends without a failure".into(), None),
            Ending::Endless => ("never ends".into(), None),
            Ending::AssumptionFailed(span) => ("breaks this assumption".into(), Some(*span)),
            Ending::Violation(run) => ("fails here instead".into(), Some(run.site.span)),
            Ending::Stuck(stuck) => (format!("stops: {}", stuck.obstacle), Some(stuck.span)),
        };
        let is_decided = self.guesses == 0 && !matches!(ending, Ending::Stuck(_));
        let (kind, status) = match is_decided {
            true => (ReasonKind::WitnessRejected, "rejected"),
            false => (ReasonKind::WitnessNotConfirmed, "not confirmed"),
        };
        let guesses = count(self.guesses, "value");
        let diagnostic = Diagnostic {
            message: format!("the witness is {status}: its run {what}"),
            place: span.map(|span| Place::new(self.program, span)),
            help: (self.guesses > 0).then(|| {
                format!("it leaves {guesses} open, and only one choice was tried; verify the program without it")
            }),
        };
        Reason { kind, diagnostic }
    }
}

impl Oracle for Guide<'_> {
    fn input(&mut self, sort: Sort, span: Span) -> Option<Value> {
        let names = self.names.get(&span).into_iter().flatten().copied();
        let subjects: Vec<_> = [RESULT].into_iter().chain(names).collect();
        let returned = self.take(span, sort, &subjects);
        let received = self.take_received(span, sort, returned);
        self.answer(received.or(returned), sort)
    }

    fn choice(&mut self, sort: Sort, _: Indeterminate, span: Span) -> Option<Value> {
        let reading = self.take(span, sort, &[&subject(self.program, span)]);
        self.answer(reading, sort)
    }
}
