//! Runs a program on the values of a violation witness.

use super::{constraint, format, subject};
use crate::files::read_text;
use crate::prepare::Prepared;
use crate::verify::follow;
use crate::{Error, Limit, Monitor, PropertyChoice, Request, describe};
use fpverify_cfa::{
    Action, Check, Indeterminate, Program, Property, Sites, Sort, Span, Target, Value,
};
use fpverify_interpreter::{Ending, Machine, Oracle, Setup, Violation};
use fpverify_report::html::count;
use fpverify_report::{Conclusion, Diagnostic, Engine, ReasonKind, Verification};
use fpverify_svcomp::witness::{self as witness, Constraint, InputFile, Location, RESULT, Witness};
use std::collections::{HashMap, HashSet, VecDeque};
use std::path::Path;
use std::sync::Arc;

/// UNSAFE if the witness leads to its violation, and else UNKNOWN.
pub fn check_witness(
    path: &Path,
    request: &Request,
    monitor: &Monitor,
) -> Result<Verification, Error> {
    let refuse = |why: String| Error::Witness(path.into(), why);
    let text = read_text(path)?;
    let witness =
        Witness::parse(&text, format(path)?).map_err(|error| refuse(error.to_string()))?;
    let Some(claim) = &witness.violation else {
        return Err(refuse("only a violation witness can be replayed".into()));
    };
    let request = adapt(request, &witness);
    let prepared = Arc::new(Prepared::new(&request, monitor)?);
    monitor.state().prepared = Some(prepared.clone());
    let program = &prepared.program;
    let mut result = Verification {
        engine: Engine::Witness,
        warnings: changed_files(program, &witness),
        ..prepared.summary.clone()
    };
    let budget = monitor.budget();
    for &rounding in request.modes() {
        let setup = Setup {
            detect_repeats: true,
            ..Setup::default()
        };
        let task = prepared.task(rounding, Sites::ALL);
        let mut machine = Machine::new(task, setup, Guide::new(program, claim));
        let Some(ending) = follow(&mut machine, &budget) else {
            return Ok(monitor.give_up(if budget.is_overdue() {
                Limit::Time
            } else {
                Limit::Work
            }));
        };
        let guide = machine.oracle_mut();
        match &ending {
            Ending::Violation(run) if is_claimed(program, &witness, run) => {
                let mut failure = describe::counterexample(&prepared, run, rounding);
                failure.notes.push(guide.confirmation(claim));
                result.verdict = Conclusion::failure(failure);
                break;
            }
            _ => result.verdict = guide.rejection(&ending),
        }
    }
    Ok(result)
}

/// The request with the witness's data model, and with its property if the request names none.
fn adapt(request: &Request, witness: &Witness) -> Request {
    let mut request = request.clone();
    let compile = &mut request.compile;
    let is_x86 = compile
        .target
        .is_none_or(|named| named.architecture.is_x86());
    if is_x86 && compile.cc.is_empty() && compile.compile_commands.is_none() {
        compile.target = Some(match witness.is_32_bit {
            true => Target::I386,
            false => Target::X86_64,
        });
    }
    if request.properties.is_empty() {
        let names = witness.specification.split(", ");
        let names = names.map(|name| {
            if name.contains("call(") {
                "reach"
            } else {
                name
            }
        });
        let named = |name| Property::ALL.into_iter().find(|known| known.name() == name);
        request.properties = names.filter_map(named).map(PropertyChoice::Named).collect();
    }
    request
}

fn is_named(path: &Path, name: &str) -> bool {
    path.file_name() == Path::new(&fpverify_system::with_slashes(name)).file_name()
}

fn changed_files(program: &Program, witness: &Witness) -> Vec<Diagnostic> {
    let is_changed = |file: &&InputFile| {
        let mut sources = program.sources.iter();
        file.hash.is_some()
            && !sources.any(|source| InputFile::new(&source.path, &source.text).hash == file.hash)
    };
    let warn = |file: &InputFile| Diagnostic {
        message: format!("the witness is for another text of {}", file.name),
        ..Diagnostic::default()
    };
    witness.files.iter().filter(is_changed).map(warn).collect()
}

/// Whether a run fails as the witness says: in its property, and on the line of its target.
fn is_claimed(program: &Program, witness: &Witness, run: &Violation) -> bool {
    let is_its_property = match run.site.check {
        check if witness.specification.contains("call(") => check == Check::ErrorCall,
        check if witness.specification.contains("! overflow") => {
            matches!(check, Check::SignedOverflow | Check::DivisionOverflow)
        }
        _ => true,
    };
    let covers = |span: &Span, target: &Location| {
        let file = &program.sources[span.file];
        (file.locate(span.start).line..=file.locate(span.end).line).contains(&target.line)
    };
    let mut targets = witness.violation.iter().flat_map(|claim| &claim.target);
    let spans = [run.span, run.site.span];
    is_its_property && targets.all(|target| spans.iter().any(|span| covers(span, target)))
}

/// Answers a run's questions from the constraints at their places, and else with zero.
struct Guide<'a> {
    program: &'a Program,
    /// The constraints that are still unused, by line and in order.
    unused: HashMap<u32, VecDeque<&'a Constraint>>,
    /// The names of the inputs that each span reads.
    names: HashMap<Span, HashSet<&'a str>>,
    /// How many answers were zero for want of a constraint.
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
        let bodies = program.functions.iter().flat_map(|function| &function.body);
        let blocks = bodies.flat_map(|body| body.blocks.iter());
        for instruction in blocks.flat_map(|block| &block.instructions) {
            if let Action::Input { name, .. } = &instruction.action {
                names.entry(instruction.span).or_default().insert(&**name);
            }
        }
        Self {
            program,
            unused,
            names,
            guesses: 0,
        }
    }

    /// Uses up the first constraint within the span that gives one of the subjects a value.
    fn take(&mut self, span: Span, sort: Sort, subjects: &[&str]) -> Value {
        let file = &self.program.sources[span.file];
        let [start, end] = [span.start, span.end].map(|offset| file.locate(offset));
        let value = |constraint: &Constraint| {
            let Location { line, column, .. } = constraint.location;
            let mut names = constraint.location.file.iter();
            // Some tools place a call's result at the start of its statement.
            let is_here = column.is_none_or(|column| (line, column) <= (end.line, end.column))
                && names.all(|name| is_named(&file.path, name));
            let read = |subject: &&str| constraint::read(&constraint.expression, subject, sort);
            subjects.iter().filter(|_| is_here).find_map(read)
        };
        let found = (start.line..=end.line).find_map(|line| {
            let queue = self.unused.get_mut(&line)?;
            let mut candidates = queue.iter().enumerate();
            let (index, value) = candidates.find_map(|(at, next)| Some((at, value(next)?)))?;
            queue.remove(index);
            Some(value)
        });
        self.guesses += usize::from(found.is_none());
        found.unwrap_or(Value::new(sort, 0))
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

    fn rejection(&self, ending: &Ending) -> Conclusion {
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
            place: span.map(|span| describe::place(self.program, span)),
            help: (self.guesses > 0).then(|| {
                format!("it leaves {guesses} open, taken as zero; verify the program without it")
            }),
        };
        Conclusion::unknown(kind, diagnostic)
    }
}

impl Oracle for Guide<'_> {
    fn input(&mut self, sort: Sort, span: Span) -> Option<Value> {
        let names = self.names.get(&span).into_iter().flatten().copied();
        let subjects: Vec<_> = [RESULT].into_iter().chain(names).collect();
        Some(self.take(span, sort, &subjects))
    }

    fn choice(&mut self, sort: Sort, _: Indeterminate, span: Span) -> Option<Value> {
        Some(self.take(span, sort, &[&subject(self.program, span)]))
    }
}
