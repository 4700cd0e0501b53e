//! Describes a step that has just ended: its calls, its expressions, and the variables.

use super::expressions::is_true;
use super::player::{Memory, Piece, Player};
use super::selection::Keep;
use super::variables::{Content, Part, Viewer};
use super::writer::Listed;
use fpverify_cfa::Span;
use fpverify_cfa::syntax::{Form, Signedness, Statement, StatementKind, TypeClass};
use fpverify_report::{TraceFrame, TraceStep};

/// The variables of so many of the innermost calls are shown.
const MAX_FRAMES: usize = 8;
/// The most expressions of one step that get a value.
const MAX_EXPRESSIONS: usize = 128;

impl<'p> Player<'_, 'p> {
    /// Adds a step to the trace. The last one has the place of the `failure`.
    pub fn keep(
        &mut self,
        piece: &Piece,
        why: Keep,
        failure: Option<Span>,
        memory: &Memory<'_, 'p>,
    ) {
        let source = &self.case.source;
        let is_here = |id| failure.is_none_or(|site| source.at(site) == Some(id));
        let running = self.calls[piece.depth]
            .running
            .filter(|it| is_here(it.statement));
        let statement = running.map(|it| &source.statements[it.statement]);
        let span = (statement.map(|it| it.span).or(failure)).expect("a step has a place");
        let next = self.relevant.partition_point(|&time| time < piece.started);
        let relevant = match running {
            _ if failure.is_some() => true,
            // The recorded end of the run stands for the earlier runs of its statements.
            Some(it) if piece.started < self.case.trace.start => {
                self.case.slice.statements.contains_key(&it.statement)
            }
            _ => self
                .relevant
                .get(next)
                .is_some_and(|&time| time < self.time),
        };
        let mut step = TraceStep {
            number: self.count,
            time: piece.started,
            iteration: running.map_or(1, |it| it.iteration),
            statement: self.writer.extent(span),
            frame: self.frame(piece.depth),
            relevant,
            ..TraceStep::default()
        };
        let shown = (0..=piece.depth)
            .rev()
            .filter(|&at| at == piece.depth || self.calls[at].is_shown);
        for depth in Vec::from_iter(shown.take(MAX_FRAMES)) {
            let own = self.calls[depth]
                .running
                .map(|it| source.statements[it.statement].span);
            let whole = own.filter(|_| depth < piece.depth).unwrap_or(span);
            // How far the statement has come: to a call that it is making, or to its failure.
            let call = self.calls.get(depth + 1).map(|callee| callee.span);
            let reached = call.or(failure).filter(|&it| whole.contains(it));
            let at = reached.unwrap_or(whole);
            let visible = self.calls[depth].visible(&self.scopes, &self.globals, whole, at);
            let variables = self.variables(piece, depth, &visible, why, memory, &mut step);
            if let Some(statement) = statement.filter(|_| depth == piece.depth) {
                self.expressions(
                    depth,
                    statement,
                    (at, failure),
                    &visible[0],
                    &variables,
                    &mut step,
                );
            }
            let numbers = variables.iter().map(|it| it.1).collect();
            step.scopes.push(self.writer.scope(numbers));
        }
        self.kept.push(running.map(|it| it.statement));
        self.writer.trace.steps.push(step);
    }

    /// The number of a call in the report. The calls of the library have none.
    fn frame(&mut self, depth: usize) -> usize {
        let known = self.calls[..=depth]
            .iter()
            .rposition(|call| call.listed.is_some());
        let mut caller = known.and_then(|at| Some((at, self.calls[at].listed?)));
        for at in known.map_or(0, |at| at + 1)..=depth {
            if at == depth || self.calls[at].is_shown {
                let frame = TraceFrame {
                    function: self.calls[at].function.name.clone(),
                    caller: caller
                        .map(|(at, id)| (id, self.writer.extent(self.calls[at + 1].span))),
                };
                caller = Some((at, self.writer.trace.frames.len()));
                self.calls[at].listed = caller.map(|(_, id)| id);
                self.writer.trace.frames.push(frame);
            }
        }
        caller.expect("the call itself is listed").1
    }

    /// Brings the variables that a call can see up to date, and gives their names and numbers.
    fn variables(
        &mut self,
        piece: &Piece,
        depth: usize,
        [locals, globals]: &[Vec<usize>; 2],
        why: Keep,
        memory: &Memory<'_, 'p>,
        step: &mut TraceStep,
    ) -> Vec<(&'p str, usize)> {
        let (program, writes, writer) = (self.case.source.program, &self.writes, &mut self.writer);
        let viewer = Viewer {
            program,
            memory,
            writes,
        };
        let rosters = [
            (&mut self.calls[depth].locals, locals),
            (&mut self.globals, globals),
        ];
        let mut variables = Vec::new();
        for (roster, positions) in rosters {
            for &at in positions {
                let known = &mut roster.all[at];
                let number = *known.listed.get_or_insert_with(|| {
                    writer.variables.push(Listed::default());
                    writer.variables.len() - 1
                });
                variables.push((known.variable.name.as_str(), number));
                let Listed { time, objects, .. } = &writer.variables[number];
                let stores = objects.iter().filter_map(|it| Some(writes.get(it)?.time));
                if time.is_some() && stores.chain(known.written).max() < *time {
                    continue;
                }
                let is_written = |part: &Part| match &part.bits {
                    _ if depth < piece.depth => false,
                    Some(bits) => {
                        (self.written.iter()).any(|it| it.start < bits.end && bits.start < it.end)
                    }
                    None => {
                        known.written >= Some(piece.started) && part.name == known.variable.name
                    }
                };
                let view = viewer.view(&known.variable.name, known.variable.ty, &known.home);
                let may_omit = why == Keep::Sampled;
                writer.update(
                    (number, self.time),
                    view,
                    is_written,
                    may_omit,
                    &mut step.changes,
                );
            }
        }
        variables
    }

    /// Gives the expressions of a statement their values, as far as it has `reached`.
    fn expressions(
        &mut self,
        depth: usize,
        statement: &Statement,
        (reached, failure): (Span, Option<Span>),
        locals: &[usize],
        variables: &[(&str, usize)],
        step: &mut TraceStep,
    ) {
        let (program, call) = (self.case.source.program, &self.calls[depth]);
        let text = |span: Span| program.sources[span.file].bytes(span);
        let read = |name: Span| {
            let number = call.read(&self.scopes, locals, text(name), name);
            number.filter(|_| name.start < reached.end)
        };
        let values = call.evaluation.values(program, statement, failure, read);
        if let (StatementKind::If | StatementKind::LoopCondition, Some((_, Some((value, _))))) =
            (statement.kind, values.first())
        {
            step.taken = Some(is_true(*value));
        }
        let declared = statement.declaration.iter().flat_map(|it| &it.names);
        let mut names: Vec<_> = declared.map(|&(name, _)| name).collect();
        for (expression, number) in values.into_iter().take(MAX_EXPRESSIONS) {
            match number {
                Some(number) => {
                    let content =
                        Content::Number(number, expression.signedness == Signedness::Signed);
                    let pair = (
                        self.writer.extent(expression.span),
                        self.writer.value(&content),
                    );
                    step.expressions.push(pair);
                }
                None if (expression.form, expression.class) == (Form::Name, TypeClass::Other) => {
                    names.push(expression.span)
                }
                None => {}
            }
        }
        for name in names {
            if let Some(&(_, variable)) = variables.iter().find(|it| it.0.as_bytes() == text(name))
            {
                step.names.push((self.writer.extent(name), variable));
            }
        }
    }
}
