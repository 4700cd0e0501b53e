//! Calls and returns. Every call is executed in place.

use super::path::{Path, Registers};
use super::{Cursor, Encoder, Ended, Frame};
use crate::guard::Guard;
use crate::layout::Layout;
use crate::memory::{Datum, ObjectId, Role, targets};
use crate::tuning::loops::UNDECIDED_COST;
use fpverify_cfa::{Body, Call, Check, FunctionId, Sort, Span, Transfer};
use std::rc::Rc;

/// A call instruction in progress. A pointer can name several functions, which run in turn.
#[derive(Clone)]
pub(super) struct Calling<'a> {
    call: &'a Call,
    span: Span,
    resume: Cursor,
    registers: Registers,
    arguments: Vec<Datum>,
    /// The functions still to run, each with the paths that call it.
    callees: Vec<(FunctionId, Path)>,
    /// The paths that have returned, each holding its result.
    returned: Vec<Path>,
}

impl Calling<'_> {
    /// Whether all its paths are in the function that is running.
    pub(super) fn is_one_path(&self) -> bool {
        self.callees.is_empty() && self.returned.is_empty()
    }
}

/// How a function came to be called again.
#[derive(Clone, Copy, Default)]
pub(super) struct Recursion {
    guard: Guard,
    /// What its activations further out have used up of the bound.
    cost: u64,
}

impl<'a> Encoder<'a> {
    pub(super) fn call(&mut self, mut path: Path, call: &'a Call, resume: Cursor) {
        let callee = self.operand(&path, &call.callee);
        let arguments = call
            .arguments
            .iter()
            .map(|operand| self.operand(&path, operand))
            .collect();
        let registers = std::mem::take(&mut path.registers);
        let callees = self.callees(path, callee).unwrap_or_default();
        let (span, returned) = (self.span, Vec::new());
        self.continue_call(Calling {
            call,
            span,
            resume,
            registers,
            arguments,
            callees,
            returned,
        });
    }

    /// Splits a path by the function that a pointer names.
    fn callees(
        &mut self,
        mut path: Path,
        pointer: Datum,
    ) -> Result<Vec<(FunctionId, Path)>, Ended> {
        let start = self.offset(0);
        let terms = &mut self.out.terms;
        let not_null = pointer.avoids(terms, ObjectId::none());
        let at_start = terms.equal(pointer.bits, start);
        let is_code = self
            .objects
            .by_object(terms, pointer, |objects, terms, id| {
                if let Role::Function(_) = objects[id].role {
                    at_start
                } else {
                    terms.truth(false)
                }
            });
        self.require(&mut path, Check::NullPointer, not_null)?;
        self.require(&mut path, Check::DanglingPointer, is_code)?;
        let mut callees = Vec::new();
        for object in targets(&self.out.terms, pointer) {
            if let Role::Function(function) = self.objects[object].role {
                let condition = pointer.is_in(&mut self.out.terms, object);
                callees.extend(
                    self.part_where(&path, condition)
                        .map(|part| (function, part)),
                );
            }
        }
        Ok(callees)
    }

    /// Starts the next callee, or goes on after the call once there is none.
    fn continue_call(&mut self, mut calling: Calling<'a>) {
        self.enter(calling.span);
        while let Some((function, mut path)) = calling.callees.pop() {
            if let Ok(frame) = self.frame_for(function, &path, calling.call) {
                let mut caller = std::mem::replace(&mut self.frame, frame);
                for (&parameter, &argument) in
                    self.frame.body.parameters.iter().zip(&calling.arguments)
                {
                    self.assign(&mut path, parameter, argument);
                }
                self.name_pointees(&calling.arguments);
                caller.calling = Some(calling);
                self.callers.push(caller);
                return self.send(path, 0);
            }
        }
        if calling.returned.is_empty() {
            return;
        }
        let mut path = self.merge(calling.returned);
        let result = std::mem::replace(&mut path.registers, calling.registers).result();
        if let Some(dest) = calling.call.dest {
            let result = result.unwrap_or_else(|| self.arbitrary(self.sort(dest)));
            self.assign(&mut path, dest, result);
        }
        self.execute(path, calling.resume);
    }

    fn frame_for(&mut self, id: FunctionId, path: &Path, call: &Call) -> Result<Frame<'a>, Ended> {
        let function = &self.task.program.functions[id];
        let name = &function.name;
        let Some(body) = &function.body else {
            return Err(self.refuse(path, format!("a call of `{name}`, which has no body")));
        };
        if !self.fits(call, body) {
            return Err(self.refuse(
                path,
                format!("a call of `{name}` that does not match its definition"),
            ));
        }
        let outer = self
            .callers
            .iter()
            .chain([&self.frame])
            .rfind(|frame| frame.function == id);
        let outer = outer.map(|frame| frame.recursion);
        let recursion = Recursion {
            guard: path.guard,
            cost: outer.map_or(0, |outer| {
                outer.cost
                    + if outer.guard == path.guard {
                        1
                    } else {
                        UNDECIDED_COST
                    }
            }),
        };
        if !self.settings.bounds.allows(self.shown(), recursion.cost) {
            self.cut(path);
            return Err(Ended);
        }
        let layout = self
            .layouts
            .entry(id)
            .or_insert_with(|| Rc::new(Layout::new(body)))
            .clone();
        let shown_at = function.is_opaque().then(|| self.shown());
        Ok(Frame {
            shown_at,
            recursion,
            ..Frame::new(id, body, layout)
        })
    }

    /// Whether a call passes what a body takes, and expects what it returns.
    fn fits(&self, call: &Call, callee: &Body) -> bool {
        let passed = call
            .arguments
            .iter()
            .map(|argument| self.frame.body.sort(argument));
        let taken = callee
            .parameters
            .iter()
            .map(|&parameter| callee.registers[parameter].sort);
        let returns = |expected: Sort| {
            callee
                .blocks
                .iter()
                .all(|block| match &block.terminator.transfer {
                    Transfer::Return(result) => {
                        result.is_some_and(|result| callee.sort(&result) == expected)
                    }
                    _ => true,
                })
        };
        passed.eq(taken) && call.dest.is_none_or(|dest| returns(self.sort(dest)))
    }

    /// Ends the current call, with the paths that return from it. False if it was the outermost.
    pub(super) fn leave_function(&mut self, mut returned: Option<Path>) -> bool {
        self.enter(self.span);
        let Some(caller) = self.callers.pop() else {
            return false;
        };
        for object in std::mem::replace(&mut self.frame, caller).owned {
            let shadows = self.objects[object].shadows;
            for object in shadows.into_iter().flatten().chain([object]) {
                self.objects[object].role = Role::Gone;
                returned
                    .iter_mut()
                    .for_each(|path| path.memory.remove(object.key()));
            }
        }
        let mut calling = self
            .frame
            .calling
            .take()
            .expect("a caller waits for a call");
        calling.returned.extend(returned);
        self.continue_call(calling);
        true
    }
}
