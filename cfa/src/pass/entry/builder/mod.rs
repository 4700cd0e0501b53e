//! Writes the code that fills variables of any type with inputs.

mod length;
mod object;
mod pointer;
mod scalar;

use super::spec::Step;
use super::{Content, Entry, EntryError, InputPath, InputSpec, Length, Object, Write};
use crate::pass::emit::Emitter;
use crate::{
    Action, Block, BlockId, Body, CType, Dimensions, FunctionId, GlobalId, IdVec, Op, Operand,
    Program, Register, RegisterId, Slot, Sort, Terminator, Transfer, TypeId, Types, Variable,
};
use length::Count;
use object::Place;

/// The most scalars that one entry or stub supplies.
pub(super) const MAX_INPUTS: usize = 100_000;
/// The most levels of members, elements and pointers above one of them.
pub(super) const MAX_DEPTH: usize = 64;

/// Reads a number of this sort, to be shown as `ty`. A `_Bool` is 0 or 1.
pub(in crate::pass) fn read_input(
    out: &mut Emitter,
    types: &Types,
    name: &str,
    ty: TypeId,
    sort: Sort,
) -> Operand {
    let read = if types[ty] == CType::Bool {
        Sort::BOOL
    } else {
        sort
    };
    let value = out.define(read, |dest| Action::Input {
        dest,
        name: name.into(),
        ty,
    });
    if read == sort {
        value
    } else {
        out.compute(Op::ZeroExtend(sort.width() as u8), &[value])
    }
}

pub(super) struct Builder<'a> {
    pub program: &'a mut Program,
    pub out: Emitter<'a>,
    pub entry: Entry,
    spec: &'a InputSpec,
    body: Body,
    /// What is being filled, as steps and as C.
    path: Vec<Step>,
    name: String,
    /// The types that the pointers on the way here point to.
    pointees: Vec<TypeId>,
    /// The inputs so far that can be lengths.
    counts: Vec<Count>,
    used_ranges: Vec<bool>,
    used_lengths: Vec<bool>,
    roots: Vec<String>,
    work: usize,
    depth: usize,
    opaque_pointers: u64,
    /// Whether this is a stub, whose floats need not be finite.
    is_stub: bool,
    has_unranged_float: bool,
    has_pointer: bool,
}

impl<'a> Builder<'a> {
    pub fn new(
        program: &'a mut Program,
        callee: FunctionId,
        spec: &'a InputSpec,
        registers: &'a mut IdVec<RegisterId, Register>,
    ) -> Self {
        Self {
            out: Emitter {
                registers,
                instructions: Vec::new(),
                span: program.functions[callee].span,
            },
            program,
            entry: Entry {
                callee,
                ..Entry::default()
            },
            spec,
            body: Body::default(),
            path: Vec::new(),
            name: String::new(),
            pointees: Vec::new(),
            counts: Vec::new(),
            used_ranges: vec![false; spec.ranges.len()],
            used_lengths: vec![false; spec.lengths.len()],
            roots: Vec::new(),
            work: 0,
            depth: 0,
            opaque_pointers: 0,
            is_stub: false,
            has_unranged_float: false,
            has_pointer: false,
        }
    }

    pub fn slot(&mut self, size: u64) -> Operand {
        Operand::Slot(self.body.slots.push(Slot {
            size,
            align: 16,
            variable: None,
            read_only: false,
        }))
    }

    fn end_block(&mut self, transfer: Transfer) -> BlockId {
        let instructions = std::mem::take(&mut self.out.instructions);
        let terminator = Terminator {
            transfer,
            span: self.out.span,
        };
        self.body.blocks.push(Block {
            instructions,
            terminator,
        })
    }

    pub fn finish(mut self, transfer: Transfer) -> (&'a mut Program, Body, Entry) {
        self.end_block(transfer);
        self.body.registers = std::mem::take(self.out.registers);
        (self.program, self.body, self.entry)
    }

    fn begin(&mut self, variable: &Variable) {
        self.out.span = variable.span;
        self.path = vec![Step::Name(variable.name.clone())];
        self.name = variable.name.clone();
        // A static local can share its name with another input.
        while self.roots.contains(&self.name) {
            self.name.push('\'');
        }
        self.roots.push(self.name.clone());
    }

    /// An argument for each parameter. Numbers are read first, as they may be lengths.
    pub fn parameters(
        &mut self,
        parameters: &[Variable],
        shapes: &[(String, Dimensions)],
    ) -> Result<Vec<Operand>, EntryError> {
        let is_number = |ty| {
            self.program
                .types
                .sort(ty)
                .is_some_and(|sort| sort != Sort::Pointer)
        };
        let mut order: Vec<_> = (0..parameters.len()).collect();
        order.sort_by_key(|&at| !is_number(parameters[at].ty));
        let mut arguments = vec![(Operand::Null, Content::Opaque); parameters.len()];
        for at in order {
            let ty = parameters[at].ty;
            self.begin(&parameters[at]);
            arguments[at] = match self.program.types[ty] {
                CType::Array { element, length } => {
                    self.pointer(element, &[length.map(|length| length.to_string())])?
                }
                CType::Pointer(element) => {
                    let shape = shapes.iter().find(|(name, _)| *name == parameters[at].name);
                    self.pointer(element, shape.map_or(&[], |(_, shape)| shape))?
                }
                CType::Function(_) => self.pointer(ty, &[])?,
                CType::Record { .. } | CType::Complex(_) => {
                    let size = self.program.types.size(ty);
                    let address = self.slot(size);
                    let place = self.object(
                        Object::Fresh {
                            element_size: size,
                            factors: Vec::new(),
                        },
                        address,
                    );
                    self.fill(place, ty, None)?;
                    (address, Content::Address(place.object))
                }
                _ => self.scalar(ty, None)?,
            };
        }
        let (operands, contents) = arguments.into_iter().unzip();
        self.entry.arguments = contents;
        Ok(operands)
    }

    /// Fills the globals, which are the last inputs.
    pub fn globals(&mut self, globals: &[GlobalId]) -> Result<(), EntryError> {
        for &global in globals {
            let variable = self.program.globals[global].variable.clone();
            self.begin(&variable);
            let place = self.object(Object::Global(global), Operand::Global(global));
            self.fill(place, variable.ty, None)?;
        }
        self.account(globals)
    }

    /// A stub's result: returned if it is a scalar, else written through `address`.
    pub fn result(
        &mut self,
        name: &str,
        ty: TypeId,
        address: Option<Operand>,
    ) -> Result<Option<Operand>, EntryError> {
        self.is_stub = true;
        self.begin(&Variable {
            name: format!("{name}()"),
            ty,
            span: self.out.span,
        });
        match address {
            Some(address) => self
                .fill(
                    Place {
                        object: 0,
                        access: address.into(),
                    },
                    ty,
                    None,
                )
                .map(|()| None),
            None if self.program.types[ty] == CType::Void => Ok(None),
            None => Ok(Some(self.scalar(ty, None)?.0)),
        }
    }

    /// Refuses options that named nothing, and lists the assumptions.
    fn account(&mut self, globals: &[GlobalId]) -> Result<(), EntryError> {
        if let Some(at) = self.used_ranges.iter().position(|used| !used) {
            let inputs = if self.roots.is_empty() {
                "none".into()
            } else {
                self.roots.join(", ")
            };
            return Err(EntryError::UnusedRange(
                self.spec.ranges[at].path.to_string(),
                inputs,
            ));
        }
        if let Some(at) = self.used_lengths.iter().position(|used| !used) {
            return Err(EntryError::UnusedLength(
                self.spec.lengths[at].0.to_string(),
            ));
        }
        let list = |names: &[String]| format!("`{}`", names.join("`, `"));
        let names = &self.roots[self.roots.len() - globals.len()..];
        let [undefined, state] = [false, true].map(|is_defined| {
            let has_kind =
                |id: &GlobalId| self.program.globals[*id].initializers.is_some() == is_defined;
            let named = globals.iter().zip(names).filter(|(id, _)| has_kind(id));
            named.map(|(_, name)| name.clone()).collect::<Vec<_>>()
        });
        let singles = &self.entry.single_elements;
        let sentences = [
            (
                self.has_unranged_float,
                "a float input with no range is any finite value".into(),
            ),
            (
                self.has_pointer,
                "input pointers are not null and do not alias".into(),
            ),
            (
                self.entry.writes.iter().any(|write| write.unless.is_some()),
                "a pointer in a global may instead have its initial value, unless it has a length"
                    .into(),
            ),
            (
                !singles.is_empty(),
                format!("one element lies behind {}", list(singles)),
            ),
            (
                !state.is_empty(),
                format!("these globals are inputs: {}", list(&state)),
            ),
            (
                !undefined.is_empty(),
                format!(
                    "these are inputs, as no file defines them: {}",
                    list(&undefined)
                ),
            ),
            (
                self.spec.initial_state,
                "globals start at their initial values".into(),
            ),
        ];
        self.entry.assumptions.extend(
            sentences
                .into_iter()
                .filter_map(|(holds, text)| holds.then_some(text)),
        );
        Ok(())
    }
}
