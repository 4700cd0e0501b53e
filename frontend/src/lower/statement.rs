//! Function bodies and their statements.

use super::Yield;
use super::builder::{Builder, number, truth};
use super::place::Place;
use crate::tree::{
    Case, ExprId, FunctionDefinition, Item, LabelId, LocalId, Operator, Statement, Symbol,
};
use crate::types::{Prototype, Type};
use fpverify_cfa::{
    Action, BlockId, Body, Check, FunctionId, Indeterminate, Operand, Sort, Span, Storage, Transfer,
};

/// The most cases that a `switch` tests one after another.
const LINEAR_CASES: usize = 3;

impl Builder<'_, '_> {
    fn parameter(&mut self, sort: Sort) -> Operand {
        let register = self.body.temporary(sort);
        self.body.parameters.push(register);
        Operand::Register(register)
    }

    /// Starts a body, and gives its arguments.
    pub fn receive(&mut self, prototype: &Prototype, span: Span) -> Vec<Yield> {
        self.start(span);
        self.frame.result = prototype.result;
        if self.is_returned_in_memory(prototype.result) {
            self.frame.result_address = Some(self.parameter(Sort::Pointer));
        }
        let arguments = prototype
            .parameters
            .iter()
            .map(|&ty| match self.types.sort(ty) {
                Some(sort) => Yield::Scalar(self.parameter(sort)),
                None => {
                    let address = self.parameter(Sort::Pointer);
                    self.load(Place::at(address, 0, ty), ty, span)
                }
            });
        let arguments = arguments.collect();
        if prototype.variadic {
            self.frame.packed_arguments = Some(self.parameter(Sort::Pointer));
        }
        arguments
    }

    pub fn is_returned_in_memory(&self, ty: Type) -> bool {
        self.types.sort(ty).is_none() && !self.types.is_void(ty)
    }

    pub fn function_body(
        mut self,
        id: FunctionId,
        symbol: &Symbol,
        definition: &FunctionDefinition,
    ) -> Body {
        let prototype = self
            .types
            .prototype(definition.ty)
            .expect("it is a function");
        (self.frame.function, self.frame.never_returns) = (id, symbol.never_returns);
        self.frame.is_main = symbol.name == "main";
        self.frame.wrapping = definition.wrapping;
        self.body.inlining = symbol.inlining;
        let arguments = self.receive(&prototype, symbol.span);
        for ((&(id, array), argument), &passed) in definition
            .parameters
            .iter()
            .zip(arguments)
            .zip(&prototype.parameters)
        {
            let local = &self.linker.tree.locals[id];
            let variable = self
                .linker
                .variable(&local.name, array.unwrap_or(passed), local.span);
            self.body.declared_parameters.push(variable);
            if let (true, Yield::Scalar(Operand::Register(register))) =
                (local.ty.is_restrict, argument)
            {
                self.body.restricted.push(register);
            }
            let value = self.convert(argument, passed, local.ty, local.span);
            let address = self.local(id);
            self.store(Place::at(address, 0, local.ty), value, local.span);
            self.protect(id, true);
        }
        self.body.shaped_parameters.clone_from(&definition.shapes);
        if let Some(&hook) = self
            .linker
            .tree
            .hooks
            .first()
            .filter(|_| self.frame.is_main)
        {
            let span = self.linker.tree.symbols[hook].span;
            self.unsupported(
                "code that runs outside `main`, as a `constructor`, a `destructor` or `.init_array` has it",
                self.types.void,
                span,
            );
        }
        self.statements(&definition.statements);
        if self.is_open() {
            self.leave(None, definition.end);
        }
        self.body
    }

    pub fn leave(&mut self, value: Option<Yield>, span: Span) {
        if self.frame.never_returns && !self.linker.tree.real_library {
            self.check(Check::NoReturn, truth(false), span);
        }
        let ty = self.frame.result;
        let result = match (value, self.types.sort(ty), self.frame.result_address) {
            (_, _, Some(address)) => {
                // A new object is uninitialized, and so is its copy.
                let blank = || Yield::Memory(self.temporary_object(ty, span).into());
                let value = value.unwrap_or_else(blank);
                self.store(Place::at(address, 0, ty), value, span);
                None
            }
            (_, None, _) => None,
            (Some(value), ..) => Some(value.scalar()),
            (None, Some(sort), _) if self.frame.is_main => Some(number(sort, 0)),
            (None, Some(sort), _) => Some(self.choose(sort, Indeterminate::MissingReturn, span)),
        };
        self.terminate(Transfer::Return(result), span);
    }

    fn label(&mut self, label: LabelId) -> BlockId {
        let block = self
            .labels
            .get(&label)
            .copied()
            .unwrap_or_else(|| self.new_block());
        self.labels.insert(label, block);
        block
    }

    #[inline(never)]
    pub fn statements(&mut self, statements: &[Statement]) {
        for statement in statements {
            match *statement {
                Statement::Evaluate(value) => self.discard(value),
                Statement::Declare(local, ref items) => {
                    self.protect(local, false);
                    self.declare(local, items.as_deref());
                    self.protect(local, true);
                }
                Statement::Exit(exit, span) => {
                    for &local in &self.linker.tree.exits[exit] {
                        self.expire(local, span);
                    }
                }
                Statement::Label(label, span) => {
                    let block = self.label(label);
                    self.enter(block, span);
                }
                Statement::ErrorLabel(span) => self.check(Check::ErrorLabel, truth(false), span),
                Statement::Goto(label, span) => {
                    let block = self.label(label);
                    self.jump(block, span);
                }
                Statement::Branch {
                    condition,
                    then,
                    otherwise,
                } => {
                    let (then, otherwise) = (self.label(then), self.label(otherwise));
                    self.branch_on(condition, then, otherwise);
                }
                Statement::Switch {
                    value,
                    ref cases,
                    default,
                } => {
                    let (operand, default) = (self.value(value), self.label(default));
                    self.switch(value, operand, cases, default);
                }
                Statement::Return(value, span) => {
                    let value = value.map(|value| self.value(value));
                    self.leave(value, span);
                }
            }
        }
    }

    fn declare(&mut self, id: LocalId, items: Option<&[Item]>) {
        let local = &self.linker.tree.locals[id];
        let span = local.span;
        match (self.local(id), items) {
            (address, Some(items)) => self.initialize(address, local.ty, items, span),
            (Operand::Slot(slot), None) => self.emit(Action::Declare(slot), span),
            (pointer @ Operand::Register(dest), None) => {
                let (size, storage) = (self.size_of(local.ty, span), Storage::Stack);
                self.emit(Action::Free { pointer, storage }, span);
                self.emit(
                    Action::Allocate {
                        dest,
                        size,
                        storage,
                        placement: None,
                    },
                    span,
                );
            }
            _ => unreachable!("a local is a slot or an allocation"),
        }
    }

    /// Lets a `const` local that a pointer can reach be written, or no longer.
    pub fn protect(&mut self, id: LocalId, read_only: bool) {
        if let object @ Operand::Slot(slot) = self.local(id)
            && self.body.slots[slot].read_only
        {
            let span = self.linker.tree.locals[id].span;
            self.emit(Action::Protect { object, read_only }, span);
        }
    }

    fn expire(&mut self, id: LocalId, span: Span) {
        if !self.is_open() {
            return;
        }
        match self.local(id) {
            Operand::Slot(slot) => self.emit(Action::Expire(slot), span),
            pointer @ Operand::Register(dest) => {
                let (storage, value) = (Storage::Stack, Operand::Null);
                self.emit(Action::Free { pointer, storage }, span);
                self.emit(Action::Assign { dest, value }, span);
            }
            _ => unreachable!("a local is a slot or an allocation"),
        }
    }

    fn switch(&mut self, id: ExprId, value: Yield, cases: &[Case], default: BlockId) {
        let (signed, span) = (self.types.is_signed(self.expr(id).ty), self.expr(id).span);
        let test = |builder: &mut Self, operator, bound, then, otherwise, span| {
            let bound = Yield::Scalar(Operand::Constant(bound));
            let holds = builder.compare(operator, value, bound, signed, span);
            builder.branch(holds, then, otherwise, span);
        };
        if cases.len() > LINEAR_CASES {
            let (low, high) = cases.split_at(cases.len() / 2);
            let blocks = [self.new_block(), self.new_block()];
            test(self, Operator::Lt, high[0].low, blocks[0], blocks[1], span);
            for (block, half) in blocks.into_iter().zip([low, high]) {
                self.enter(block, span);
                self.switch(id, value, half, default);
            }
            return;
        }
        for case in cases {
            let (target, next) = (self.label(case.label), self.new_block());
            if case.low == case.high {
                test(self, Operator::Eq, case.low, target, next, case.span);
            } else {
                let above_low = self.new_block();
                test(self, Operator::Ge, case.low, above_low, next, case.span);
                self.enter(above_low, span);
                test(self, Operator::Le, case.high, target, next, case.span);
            }
            self.enter(next, span);
        }
        self.jump(default, span);
    }
}
