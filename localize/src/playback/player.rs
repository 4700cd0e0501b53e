//! Follows a run instruction by instruction, and divides it into steps.

use super::calls::{Call, Roster, Running};
use super::expressions::Role;
use super::selection::{Keep, Selector};
use super::variables::{Home, Shadow, Write};
use super::writer::Writer;
use crate::case::Case;
use crate::drift::Tracker;
use crate::scopes::Scopes;
use fpverify_cfa::syntax::StatementId;
use fpverify_cfa::{Action, IdVec, Operand, Sort, Span, Transfer};
use fpverify_interpreter::{Inspector, Observer, Origin, Step};
use fpverify_report::Trace;
use rustc_hash::FxHashMap;
use std::ops::Range;
use std::ptr;

/// The most separate writes that are noted of one step.
const MAX_WRITES: usize = 256;

type Event<'a, 'p> = Step<'a, 'p, Shadow>;
pub(super) type Memory<'a, 'p> = Inspector<'a, 'p, Shadow>;

/// The step that the run is in.
pub(super) struct Piece {
    /// The position of its call.
    pub depth: usize,
    pub started: u64,
    /// The outcomes of its branches, one in each bit.
    way: u64,
}

pub(super) struct Player<'a, 'p> {
    pub case: &'a Case<'p>,
    pub scopes: Scopes<'p>,
    pub calls: Vec<Call<'p>>,
    pub globals: Roster<'p>,
    /// By object.
    pub writes: FxHashMap<u64, Write>,
    /// The addresses, in bits, that the present step has written.
    pub written: Vec<Range<u64>>,
    /// The times of the instructions that the failure depends on.
    pub relevant: Vec<u64>,
    /// That of the instruction that is being seen.
    pub time: u64,
    /// How many steps have ended.
    pub count: usize,
    pub writer: Writer<'p>,
    /// The statement of each kept step.
    pub kept: Vec<Option<StatementId>>,
    piece: Option<Piece>,
    runs: IdVec<StatementId, usize>,
    selector: Selector,
    tracker: Tracker,
}

impl<'a, 'p> Player<'a, 'p> {
    pub fn new(case: &'a Case<'p>, selector: Selector, tracker: Tracker) -> Self {
        let relevant = case.slice.ids().map(|id| case.trace.steps[id].time);
        Self {
            case,
            scopes: Scopes::new(case.source.program),
            calls: Vec::new(),
            globals: Roster::default(),
            writes: FxHashMap::default(),
            written: Vec::new(),
            relevant: relevant.collect(),
            time: 0,
            count: 0,
            writer: Writer::new(case.source.program),
            kept: Vec::new(),
            piece: None,
            runs: vec![0; case.source.statements.len()].into(),
            selector,
            tracker,
        }
    }

    /// Ends the last step, which fails at this place.
    pub fn fail(&mut self, site: Span, memory: &Memory<'_, 'p>) {
        self.time += 1;
        let depth = self
            .calls
            .iter()
            .rposition(|call| call.is_shown)
            .unwrap_or(0);
        if self
            .piece
            .as_ref()
            .is_some_and(|piece| piece.depth != depth)
        {
            self.end_step(memory);
        }
        let (started, way) = (self.time - 1, 0);
        let piece = self.piece.take().unwrap_or(Piece {
            depth,
            started,
            way,
        });
        self.writer.is_exact_known = !self.tracker.is_lost();
        self.keep(&piece, Keep::Mentioned, Some(site), memory);
    }

    /// The kept steps of a run whose first instructions were `skipped`.
    pub fn into_trace(self, skipped: u64) -> Trace {
        let mut trace = self.writer.finish();
        for (step, statement) in trace.steps.iter_mut().zip(self.kept) {
            step.iterations = statement.map_or(1, |id| self.runs[id]);
        }
        (trace.skipped, trace.lacks_exact_values) = (skipped, self.tracker.is_lost());
        trace
    }

    fn end_step(&mut self, memory: &Memory<'_, 'p>) {
        let Some(piece) = self.piece.take() else {
            return;
        };
        let running = self.calls[piece.depth].running;
        let way = (
            running.expect("a step is of a statement").statement,
            piece.way,
        );
        if let Some(why) = self.selector.keeps(piece.started..=self.time - 1, way) {
            self.writer.is_exact_known = !self.tracker.is_lost();
            self.keep(&piece, why, None, memory);
        }
        self.written.clear();
        self.count += 1;
    }

    /// Brings the calls up to date, and starts a step if this instruction does.
    fn advance(&mut self, event: &Event<'_, 'p>) {
        let (source, depth) = (&self.case.source, event.stack.len() - 1);
        for frame in &event.stack[self.calls.len()..] {
            let function = &source.program.functions[frame.function];
            self.calls.push(Call {
                function,
                span: frame.call,
                is_shown: !self.calls.is_empty() && !function.is_opaque(),
                listed: None,
                running: None,
                evaluation: Default::default(),
                assignments: Vec::new(),
                locals: Roster::default(),
            });
        }
        let (address, ends_life) = match event.origin {
            _ if !self.calls[depth].is_shown => return,
            Origin::Terminator(it) if matches!(it.transfer, Transfer::Jump(_)) => return,
            Origin::Terminator(it) => (ptr::from_ref(it).addr(), false),
            Origin::Instruction(it) => {
                let ends_life = matches!(it.action, Action::Expire(_) | Action::Free { .. });
                (ptr::from_ref(it).addr(), ends_life)
            }
        };
        let (span, running) = (event.origin.span(), self.calls[depth].running);
        let same = running.filter(|it| source.statements[it.statement].span.contains(span));
        let Some(statement) = same.map(|it| it.statement).or_else(|| source.at(span)) else {
            // The last statement of a block still shows the block's variables.
            if ends_life {
                self.end_step(&event.memory);
            }
            return;
        };
        let is_new = running.is_none_or(|it| it.statement != statement || it.first == address);
        if is_new || self.piece.as_ref().is_none_or(|piece| piece.depth != depth) {
            self.end_step(&event.memory);
            let (started, way) = (self.time, 0);
            self.piece = Some(Piece {
                depth,
                started,
                way,
            });
        }
        if is_new {
            self.runs[statement] += 1;
            let call = &mut self.calls[depth];
            call.running = Some(Running {
                statement,
                iteration: self.runs[statement],
                started: self.time,
                first: address,
            });
            call.evaluation.clear();
            call.assignments.clear();
        }
    }

    /// Notes the variables whose addresses an instruction names, and the memory that it writes.
    fn note_memory(&mut self, action: &'p Action, event: &Event<'_, 'p>) {
        let (program, call) = (
            self.case.source.program,
            self.calls.last_mut().expect("it runs"),
        );
        let mut position = 0;
        action.for_each_operand(|operand| {
            let home = || Home::Memory(event.pointer(position));
            match *operand {
                _ if call.function.is_opaque() => {}
                Operand::Slot(id) if let Some(variable) = &event.body.slots[id].variable => {
                    call.locals.set(variable, home());
                }
                Operand::Global(id) if !program.globals[id].variable.name.is_empty() => {
                    let global = &program.globals[id];
                    self.globals.set(&global.variable, home()).0.is_external = global.is_external;
                }
                _ => {}
            }
            position += 1;
        });
        let (offset, width) = match action {
            Action::Store { to, .. } => (to.bit_offset, event.operands[1].0.sort().width().into()),
            Action::Copy { .. } | Action::Fill { .. } => {
                (0, (event.operands[2].0.bits() as u64).saturating_mul(8))
            }
            Action::Free { .. } => (0, 0),
            _ => return,
        };
        let pointer = event.pointer(0);
        let (time, bit) = (
            self.time,
            pointer.address().wrapping_mul(8).wrapping_add(offset),
        );
        self.writes.insert(pointer.object(), Write { time, bit });
        let (writer, count) = (
            self.calls.iter().rposition(|it| it.is_shown),
            self.written.len(),
        );
        match self.written.last_mut() {
            _ if self.piece.as_ref().map(|piece| piece.depth) != writer => {}
            Some(last) if last.end == bit => last.end = bit.saturating_add(width),
            _ if count < MAX_WRITES => self.written.push(bit..bit.saturating_add(width)),
            _ => {}
        }
    }

    /// Notes what an instruction of the user's code reads and gives. Returns the latter's position.
    fn note_result(&mut self, event: &Event<'_, 'p>, shadow: &Shadow) -> Option<(u64, usize)> {
        let (span, call) = (event.origin.span(), self.calls.last_mut()?);
        let (role, value) = match event.origin {
            _ if !call.is_shown => return None,
            Origin::Terminator(it) if matches!(it.transfer, Transfer::Branch { .. }) => {
                let holds = event.operands[0].0;
                if let Some(piece) = &mut self.piece {
                    piece.way = piece.way.rotate_left(1) ^ (holds.bits() as u64 + 2);
                }
                (Role::Tested, Some(holds))
            }
            Origin::Terminator(_) => (Role::Stored, None),
            Origin::Instruction(it) => {
                let register = it.action.dest().map(|dest| &event.body.registers[dest]);
                let is_pointer = register.is_some_and(|it| it.sort == Sort::Pointer);
                let value = event.result.filter(|_| !is_pointer);
                match (&it.action, register.and_then(|it| it.variable.as_ref())) {
                    (Action::Store { .. }, _) => (Role::Stored, Some(event.operands[1].0)),
                    (_, Some(variable)) if event.result.is_some() => {
                        let number = value.map(|value| Home::Number((value, shadow.drift.clone())));
                        let home = number.unwrap_or_else(|| Home::Pointer(event.result_pointer()));
                        let (known, old) = call.locals.set(variable, home);
                        known.written = Some(self.time);
                        call.assignments.push((span, variable, old));
                        (Role::Stored, value)
                    }
                    (&Action::Compute { op, .. }, _) => (Role::Computed(op), value),
                    _ => (Role::Fetched, value),
                }
            }
        };
        let started = call.running?.started;
        let own = |(_, shadow): &(_, Shadow)| Some(shadow.result.filter(|it| it.0 == started)?.1);
        let is_final = matches!(role, Role::Stored | Role::Tested);
        for result in event.operands.iter().filter_map(own) {
            call.evaluation.read(result, span, is_final);
        }
        let first = event.operands.first().and_then(own);
        let with_zero = event.operands.get(1).is_some_and(|it| !it.0.is_true());
        let number = (value?, shadow.drift.clone());
        let position = call.evaluation.push(span, number, role, first, with_zero)?;
        (!is_final).then_some((started, position))
    }

    /// Ends a call, whose result is one of the calling statement's.
    fn leave(&mut self, event: &Event<'_, 'p>, shadow: &Shadow) -> Option<(u64, usize)> {
        if self
            .piece
            .as_ref()
            .is_some_and(|it| it.depth + 1 == self.calls.len())
        {
            self.time += 1;
            self.end_step(&event.memory);
        }
        let span = self.calls.pop()?.span;
        let caller = self.calls.last_mut()?;
        let (started, value) = (caller.running?.started, event.operands.first()?.0);
        let number = (value, shadow.drift.clone());
        let position = caller
            .evaluation
            .push(span, number, Role::Fetched, None, false)?;
        Some((started, position))
    }
}

impl<'p> Observer<'p> for Player<'_, 'p> {
    type Shadow = Shadow;

    fn observe(&mut self, event: &mut Event<'_, 'p>) -> Shadow {
        self.time = event.time;
        self.advance(event);
        let mut shadow = Shadow {
            drift: self.tracker.follow(event, |it| &it.drift),
            result: None,
        };
        shadow.result = self.note_result(event, &shadow);
        match event.origin {
            Origin::Instruction(it) => self.note_memory(&it.action, event),
            Origin::Terminator(it) if matches!(it.transfer, Transfer::Return(_)) => {
                shadow.result = self.leave(event, &shadow);
            }
            Origin::Terminator(_) => {}
        }
        shadow
    }
}
