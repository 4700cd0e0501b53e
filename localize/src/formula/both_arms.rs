//! The formula of the whole program, once for each of several failing inputs.
//!
//! It encodes both arms of every branch, so a correction set can also mend a run by sending it another
//! way. The copies share their selectors, so one set must mend all the inputs, as in CFaults (Orvalho,
//! Janota and Manquinho, 2024).

use super::{Formula, copy};
use crate::case::Case;
use crate::runs::{finish, start};
use crate::trace::StepKind;
use crate::tuning::MAX_TERMS;
use fpverify_cfa::pass::Emitter;
use fpverify_cfa::syntax::StatementId;
use fpverify_cfa::work::{Budget, Work};
use fpverify_cfa::{
    Access, Action, Check, Global, GlobalId, Id, IdVec, Indeterminate, Instruction, Op, Operand,
    Program, RegisterId, Sort, Span, Task, Transfer, TypeId, Value, Variable, Volatility,
};
use fpverify_encoder::{Beyond, Bounds, Encoder, Encoding, Node, Settings, Term, Terms};
use fpverify_interpreter::{Ending, Script};
use rustc_hash::FxHashMap;
use std::collections::VecDeque;

/// The formula and how many of the inputs it covers. None if the program is too large for it.
pub(crate) fn over_both_arms(
    case: &Case,
    statements: &[StatementId],
    failing: &[Script],
    budget: &Budget,
) -> Option<(Formula, usize)> {
    let program = relaxed(case, statements);
    let task = Task {
        program: &program,
        ..case.subject.task
    };
    let settings = Settings {
        bounds: Bounds::uniform(longest_loop(case) + 1),
        beyond: Beyond::Cut,
        ranges: fpverify_encoder::Ranges::Forward,
        ..Settings::default()
    };
    let mut encoder = Encoder::new(task, settings);
    while !encoder.run(&budget.slice(Work::micros(100))) {
        if encoder.size() > MAX_TERMS || budget.is_spent() {
            return None;
        }
    }
    let mut encoding = encoder.finish();
    let fails = encoding.goal(|_| true);
    let cone = encoding.terms.cone(&[fails]);
    let count = (MAX_TERMS / cone.len()).clamp(1, failing.len());

    let mut terms = Terms::default();
    let selector = |&id| (terms.variable(Sort::BOOL), id);
    let selectors: Vec<_> = statements.iter().map(selector).collect();
    let mut goal = terms.truth(true);
    for script in &failing[..count] {
        let mut copies = variables(case, &encoding, script, &selectors, &mut terms, budget)?;
        for &term in &cone {
            if let Some(copy) = copy(&mut terms, encoding.terms.node(term), &copies) {
                copies[term] = copy;
            }
        }
        let avoided = terms.not(copies[fails]);
        goal = terms.and(goal, avoided);
    }
    Some((
        Formula {
            terms,
            goal,
            selectors,
        },
        count,
    ))
}

/// What each variable of the encoding is for one input: a selector, that input, or free.
fn variables(
    case: &Case,
    encoding: &Encoding,
    script: &Script,
    selectors: &[(Term, StatementId)],
    terms: &mut Terms,
    budget: &Budget,
) -> Option<IdVec<Term, Term>> {
    let mut machine = start(case.subject.task, script);
    let Ending::Violation(run) = finish(|n| machine.run(n), case.step_limit(), budget)? else {
        return None;
    };
    let mut read = FxHashMap::<Span, VecDeque<Value>>::default();
    for input in run.inputs {
        read.entry(input.span).or_default().push_back(input.value);
    }
    let mut copies: IdVec<Term, Term> = vec![Term::default(); encoding.terms.ids().len()].into();
    for &term in encoding.terms.variables().iter() {
        let (sort, Node::Variable(id)) = (encoding.terms.sort(term), encoding.terms.node(term))
        else {
            continue;
        };
        let place = encoding.origins.get(term.index());
        copies[term] = match (
            selectors.get(id.index()),
            place.and_then(|it| read.get_mut(it)),
        ) {
            (Some(selector), _) => selector.0,
            (None, Some(values)) => {
                let value = values.pop_front().map_or(0, Value::bits);
                terms.constant(Value::new(sort, value))
            }
            (None, None) => terms.variable(sort),
        };
    }
    Some(copies)
}

/// The most times that one call takes one branch in the failing run.
fn longest_loop(case: &Case) -> u64 {
    let mut counts = FxHashMap::<_, u64>::default();
    for step in case
        .trace
        .steps
        .iter()
        .filter(|step| step.kind == StepKind::Branch)
    {
        *counts.entry((step.frame, step.span)).or_default() += 1;
    }
    counts.into_values().max().unwrap_or(1)
}

/// The program with a selector for each statement, read before any other input. A run that
/// breaks an assumption fails, since that is no way to mend it.
fn relaxed(case: &Case, statements: &[StatementId]) -> Program {
    let mut program = case.subject.task.program.clone();
    let entry = case.subject.task.entry;
    let span = program.functions[entry].span;
    let table = program.globals.push(Global {
        variable: Variable {
            name: String::new(),
            ty: TypeId::default(),
            span,
        },
        size: statements.len() as u64,
        align: 1,
        read_only: false,
        is_external: false,
        volatility: Volatility::None,
        initializers: Some(Vec::new()),
    });
    let positions: FxHashMap<_, _> = statements.iter().copied().zip(0..).collect();
    let is_users: Vec<_> = program.functions.iter().map(|it| !it.is_opaque()).collect();
    for (id, function) in program.functions.ids().zip(program.functions.iter_mut()) {
        let Some(body) = &mut function.body else {
            continue;
        };
        let first = body.entry();
        let out = Emitter::new(&mut body.registers, span);
        let mut relaxer = Relaxer { out, table };
        for (block_id, block) in body.blocks.ids().zip(body.blocks.iter_mut()) {
            if id == entry && block_id == first {
                (0..statements.len() as u64).for_each(|position| relaxer.read_selector(position));
            }
            let selector = |span| {
                let statement = case
                    .source
                    .at(span)
                    .filter(|_| id != entry && is_users[id.index()]);
                positions.get(&statement?).copied()
            };
            for Instruction { action, span } in std::mem::take(&mut block.instructions) {
                relaxer.out.span = span;
                relaxer.action(action, selector(span), &is_users);
            }
            let terminator = &mut block.terminator;
            relaxer.out.span = terminator.span;
            if let Transfer::Branch {
                condition: operand, ..
            }
            | Transfer::Return(Some(operand)) = &mut terminator.transfer
            {
                relaxer.loosen_operand(operand, selector(terminator.span));
            }
            block.instructions = std::mem::take(&mut relaxer.out.instructions);
        }
    }
    program
}

struct Relaxer<'a> {
    out: Emitter<'a>,
    /// A byte for each selector.
    table: GlobalId,
}

impl Relaxer<'_> {
    fn entry(&self, position: u64) -> Access {
        Access::at(Operand::Global(self.table), 8 * position)
    }

    fn read_selector(&mut self, position: u64) {
        let selector = self.out.input(Sort::BOOL);
        let value = self.out.compute(Op::ZeroExtend(8), &[selector]);
        self.out.store(self.entry(position), value);
    }

    fn loosen(&mut self, dest: RegisterId, position: u64) {
        let byte = self.out.load(Sort::Int(8), self.entry(position));
        let selector = self.out.compute(Op::Extract { low: 0, width: 1 }, &[byte]);
        let when = self.out.compute(Op::Not, &[selector]);
        self.out.push(Action::Choose {
            dest,
            when,
            reason: Indeterminate::Library,
        });
    }

    fn loosen_operand(&mut self, operand: &mut Operand, selector: Option<u64>) {
        let sort = self.out.sort(*operand);
        if let Some(position) = selector.filter(|_| sort != Sort::Pointer) {
            let dest = self.out.temporary(sort);
            let value = std::mem::replace(operand, Operand::Register(dest));
            self.out.assign(dest, value);
            self.loosen(dest, position);
        }
    }

    fn action(&mut self, mut action: Action, selector: Option<u64>, is_users: &[bool]) {
        match &mut action {
            &mut Action::Assume(holds) => {
                action = Action::Check {
                    check: Check::Unreachable,
                    holds,
                }
            }
            Action::Store { value, .. } | Action::Check { holds: value, .. } => {
                self.loosen_operand(value, selector)
            }
            Action::Call(call) if !matches!(call.callee, Operand::Function(id) if !is_users[id.index()]) => {
                for argument in &mut call.arguments {
                    self.loosen_operand(argument, selector);
                }
            }
            _ => {}
        }
        let is_variable = |&dest: &RegisterId| {
            let register = &self.out.registers[dest];
            register.variable.is_some() && register.sort != Sort::Pointer
        };
        let assigned = action.dest().filter(is_variable).zip(selector);
        self.out.push(action);
        if let Some((dest, position)) = assigned {
            self.loosen(dest, position);
        }
    }
}
