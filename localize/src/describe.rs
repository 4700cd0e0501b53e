//! A recorded run as the steps that a reader goes through.

use crate::case::Case;
use crate::rounding::ExactValues;
use crate::trace::{FrameId, ScalarId, Step, StepId, StepKind};
use fpverify_cfa::{Program, Sort, Span};
use fpverify_report::number::{readable, show};
use fpverify_report::{
    Extent, FloatDetail, SourceText, Trace, TraceFrame, TraceStep, TraceValue, TraceVariable,
};
use std::collections::{BTreeMap, BTreeSet};

/// Of a long run, this many steps are kept at the start and at the end,
const STEPS_AT_ENDS: usize = 1_000;
/// and in between, this many stretches of this length.
const STRETCHES: usize = 100;
const STRETCH_LENGTH: usize = 12;
/// The most variables that are brought up to date after a gap, and the most values of one step.
const MAX_VALUES: usize = 64;

fn is_kept(number: usize, count: usize) -> bool {
    let period = (count / STRETCHES).max(1);
    number < STEPS_AT_ENDS || number + STEPS_AT_ENDS >= count || number % period < STRETCH_LENGTH
}

pub(crate) fn describe(case: &Case, exact: &ExactValues) -> Trace {
    let program = case.subject.task.program;
    let shown = case
        .trace
        .steps
        .entries()
        .filter(|(_, step)| step.kind != StepKind::Initial);
    let ids: Vec<_> = shown.map(|(id, _)| id).collect();
    let occurrence = |id: &StepId| case.trace.steps[*id].occurrence;
    let groups: Vec<_> = ids
        .chunk_by(|a, b| occurrence(a) == occurrence(b))
        .collect();
    let mut writer = Writer {
        program,
        case,
        exact,
        trace: Trace::default(),
        extents: BTreeMap::new(),
        frames: BTreeMap::new(),
        variables: BTreeMap::new(),
    };
    // The last write of each variable since the last step that was kept.
    let mut unseen = BTreeMap::<ScalarId, StepId>::new();
    let scalar = |&id: &StepId| Some((case.trace.steps[id].scalar?, id));
    let initial = case
        .trace
        .steps
        .entries()
        .filter(|(_, step)| step.kind == StepKind::Initial);
    unseen.extend(initial.filter_map(|(id, _)| scalar(&id)));
    let mut number = 0;
    for group in &groups {
        let statement = case.trace.steps[group[0]].statement;
        let statement = statement.map(|id| case.source.statements[id].span);
        match statement.filter(|_| is_kept(number, groups.len())) {
            Some(statement) => {
                let earlier = std::mem::take(&mut unseen)
                    .into_values()
                    .rev()
                    .take(MAX_VALUES)
                    .rev();
                writer.step(number, statement, &earlier.collect::<Vec<_>>(), group);
            }
            None => unseen.extend(group.iter().filter_map(scalar)),
        }
        number += usize::from(statement.is_some());
    }
    let entered: BTreeSet<_> = writer.extents.keys().map(|span| span.file).collect();
    let file = |(id, file): (_, &fpverify_cfa::SourceFile)| SourceText {
        path: file.path.display().to_string(),
        text: if entered.contains(&id) {
            file.text.clone()
        } else {
            Vec::new()
        },
    };
    Trace {
        files: program.sources.entries().map(file).collect(),
        ..writer.trace
    }
}

/// Lists each extent, frame and variable when it is first needed.
struct Writer<'a> {
    program: &'a Program,
    case: &'a Case<'a>,
    exact: &'a ExactValues,
    trace: Trace,
    extents: BTreeMap<Span, usize>,
    frames: BTreeMap<FrameId, usize>,
    variables: BTreeMap<ScalarId, usize>,
}

impl Writer<'_> {
    fn extent(&mut self, span: Span) -> usize {
        *self.extents.entry(span).or_insert_with(|| {
            self.trace.extents.push(Extent::new(self.program, span));
            self.trace.extents.len() - 1
        })
    }

    /// The generated entry has no frame of its own.
    fn frame(&mut self, id: FrameId) -> usize {
        let calls = &self.case.trace.frames;
        let caller = |id| {
            calls[id]
                .caller
                .filter(|&(caller, _)| calls[caller].caller.is_some())
        };
        let chain = std::iter::successors(Some(id), |&id| caller(id).map(|it| it.0));
        let missing: Vec<_> = chain
            .take_while(|id| !self.frames.contains_key(id))
            .collect();
        for id in missing.into_iter().rev() {
            let frame = TraceFrame {
                function: self.program.functions[calls[id].function].name.clone(),
                caller: caller(id).map(|(caller, call)| (self.frames[&caller], self.extent(call))),
            };
            self.frames.insert(id, self.trace.frames.len());
            self.trace.frames.push(frame);
        }
        self.frames[&id]
    }

    /// The call in which a step's statement runs: a parameter is set by the caller.
    fn frame_of(&self, step: &Step, statement: Span) -> FrameId {
        let is_inside = |span: Span| {
            span.file == statement.file && (statement.start..statement.end).contains(&span.start)
        };
        let sets_parameter =
            |&(_, call): &(FrameId, Span)| is_inside(call) && !is_inside(step.span);
        let caller = self.case.trace.frames[step.frame].caller;
        caller
            .filter(sets_parameter)
            .map_or(step.frame, |(frame, _)| frame)
    }

    fn variable(&mut self, id: ScalarId) -> usize {
        if !self.variables.contains_key(&id) {
            let scalar = &self.case.trace.scalars[id];
            let frame = scalar.frame.map(|frame| self.frame(frame));
            self.variables.insert(id, self.trace.variables.len());
            self.trace.variables.push(TraceVariable {
                name: scalar.name.clone(),
                frame,
            });
        }
        self.variables[&id]
    }

    fn step(&mut self, number: usize, statement: Span, earlier: &[StepId], own: &[StepId]) {
        let steps = &self.case.trace.steps;
        let is_shown = |step: &Step| match step.kind {
            StepKind::Branch | StepKind::Failure => false,
            _ => !step.is_address || step.scalar.is_some(),
        };
        // Of the steps of one expression, the last has its value, unless it only tests a number.
        let is_test = |step: &Step| step.value.sort() == Sort::BOOL && step.scalar.is_none();
        let mut shown: Vec<StepId> = Vec::new();
        for &id in own.iter().filter(|&&id| is_shown(&steps[id])) {
            let earlier = shown.last().map(|&last| &steps[last]);
            match earlier.filter(|earlier| earlier.span == steps[id].span) {
                Some(earlier) if is_test(&steps[id]) && !is_test(earlier) => continue,
                Some(earlier) if earlier.scalar.is_none() => shown.truncate(shown.len() - 1),
                _ => {}
            }
            shown.push(id);
        }
        let last = &shown[shown.len().saturating_sub(MAX_VALUES)..];
        let decision = own
            .iter()
            .rfind(|&&id| steps[id].kind == StepKind::Branch && steps[id].is_effect);
        let step = TraceStep {
            number,
            statement: self.extent(statement),
            frame: self.frame(self.frame_of(&steps[own[0]], statement)),
            relevant: own.iter().any(|&id| self.case.slice.steps[id].is_some()),
            taken: decision.map(|&id| steps[id].value.is_true()),
            values: earlier
                .iter()
                .chain(last)
                .map(|&id| self.value(id))
                .collect(),
        };
        self.trace.steps.push(step);
    }

    fn value(&mut self, id: StepId) -> TraceValue {
        let (case, step) = (self.case, &self.case.trace.steps[id]);
        let detail = |format: fpverify_cfa::Format| FloatDetail {
            bits: format!("{:x}", step.value.bits()),
            width: format.width(),
            exponent_bits: format.exponent_bits(),
            exact: self
                .exact
                .get(id)
                .map(|exact| readable(&exact.to_decimal(format.precision() / 3 + 3))),
            bits_lost: (self.exact.bits_lost(id, step.value) * 10.0).round() / 10.0,
        };
        let mut value = show(step.value, !case.trace.is_unsigned(step));
        if step.is_address {
            value.decimal.clone_from(&value.hex);
        }
        TraceValue {
            expression: self.extent(step.span),
            variable: step.scalar.map(|scalar| self.variable(scalar)),
            value,
            float: step.value.sort().format().map(detail),
        }
    }
}
