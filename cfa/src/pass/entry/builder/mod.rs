//! Writes the code that fills variables of any type with inputs.

mod pointer;
mod scalar;

use super::spec::Step;
use super::{Content, Entry, EntryError, InputPath, InputSpec, Length, Object, Write};
use crate::pass::emit::Emitter;
use crate::{
    Access, Action, Block, BlockId, Body, CType, FunctionId, GlobalId, IdVec, Op, Operand, Program,
    Register, RegisterId, Slot, Sort, Terminator, Transfer, TypeId, Types, Variable,
};
use rustc_hash::FxHashMap;

/// The most scalars that one entry or stub supplies.
pub(super) const MAX_INPUTS: usize = 100_000;
/// The most steps in the name of an input.
const MAX_DEPTH: usize = 64;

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

/// A place in one of the entry's objects.
#[derive(Clone, Copy)]
struct Place {
    object: usize,
    access: Access,
}

impl Place {
    fn after(mut self, bits: u64) -> Self {
        self.access.bit_offset += bits;
        self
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
    /// Each integer parameter that has a range with no negative number, and its greatest value.
    counts: FxHashMap<String, (Operand, u64)>,
    used_ranges: Vec<bool>,
    used_lengths: Vec<bool>,
    roots: Vec<String>,
    work: usize,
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
            counts: FxHashMap::default(),
            used_ranges: vec![false; spec.ranges.len()],
            used_lengths: vec![false; spec.lengths.len()],
            roots: Vec::new(),
            work: 0,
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
        counted: &[(String, String)],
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
                    self.pointer(element, length.map(Length::Fixed))?
                }
                CType::Pointer(element) => {
                    let count = counted
                        .iter()
                        .find(|(name, _)| *name == parameters[at].name);
                    self.pointer(
                        element,
                        count.map(|(_, name)| Length::Parameter(name.clone())),
                    )?
                }
                CType::Function(_) => self.pointer(ty, None)?,
                CType::Record { .. } | CType::Complex(_) => {
                    let size = self.program.types.size(ty);
                    let address = self.slot(size);
                    let place = self.object(
                        Object::Fresh {
                            element_size: size,
                            length: Length::Fixed(1),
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
        let state = list(&self.roots[self.roots.len() - globals.len()..]);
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
                !globals.is_empty(),
                format!("these globals are inputs: {state}"),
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

    fn object(&mut self, object: Object, address: Operand) -> Place {
        self.entry.objects.push(object);
        Place {
            object: self.entry.objects.len() - 1,
            access: address.into(),
        }
    }

    /// Fills a part of the current variable.
    fn part(
        &mut self,
        step: Step,
        text: &str,
        place: Place,
        ty: TypeId,
        bits: Option<u8>,
    ) -> Result<(), EntryError> {
        let outer = self.name.clone();
        self.name = match (outer.strip_suffix("[0]"), text.strip_prefix('.')) {
            (Some(pointer), Some(field))
                if self
                    .entry
                    .single_elements
                    .iter()
                    .any(|name| name == pointer) =>
            {
                format!("{pointer}->{field}")
            }
            _ => format!("{outer}{text}"),
        };
        self.path.push(step);
        let filled = self.fill(place, ty, bits);
        self.path.pop();
        self.name = outer;
        filled
    }

    fn element(&mut self, array: Place, ty: TypeId, index: u64) -> Result<(), EntryError> {
        let place = array.after(8 * index * self.program.types.size(ty));
        self.part(Step::Index(index), &format!("[{index}]"), place, ty, None)
    }

    fn fill(&mut self, place: Place, ty: TypeId, bits: Option<u8>) -> Result<(), EntryError> {
        self.work += 1;
        if self.work > 2 * MAX_INPUTS
            || self.entry.writes.len() >= MAX_INPUTS
            || self.path.len() > MAX_DEPTH
        {
            return Err(EntryError::TooManyInputs(
                self.roots.last().cloned().unwrap_or_default(),
            ));
        }
        let (element, length) = match self.program.types[ty].clone() {
            CType::Array { element, length } => (element, length.unwrap_or(0)),
            CType::Complex(part) => (part, 2),
            CType::Record {
                is_union: true,
                size,
                ..
            } => {
                let byte = CType::Int {
                    width: 8,
                    signed: false,
                    name: "unsigned char",
                };
                (self.program.types.table.push(byte), size)
            }
            CType::Record { fields, .. } => {
                for field in fields
                    .into_iter()
                    .filter(|field| !field.name.is_empty() || field.bit_width.is_none())
                {
                    let place = place.after(field.bit_offset);
                    match field.name.as_str() {
                        "" => self.fill(place, field.ty, None)?,
                        name => self.part(
                            Step::Name(name.into()),
                            &format!(".{name}"),
                            place,
                            field.ty,
                            field.bit_width,
                        )?,
                    }
                }
                return Ok(());
            }
            CType::Void | CType::Function(_) => return Ok(()),
            CType::Pointer(_) if self.may_be_initial(place) => {
                return self.replace_or_keep(place, ty);
            }
            _ => return self.write(place, ty, bits, None),
        };
        (0..length).try_for_each(|index| self.element(place, element, index))
    }

    fn write(
        &mut self,
        place: Place,
        ty: TypeId,
        bits: Option<u8>,
        unless: Option<String>,
    ) -> Result<(), EntryError> {
        let (value, content) = self.scalar(ty, bits)?;
        self.out.push(Action::Store {
            to: place.access,
            value,
        });
        self.entry.writes.push(Write {
            object: place.object,
            bit_offset: place.access.bit_offset,
            width: self.program.types.model.width(self.out.sort(value)),
            content,
            unless,
        });
        Ok(())
    }
}
