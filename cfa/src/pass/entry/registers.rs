//! The registers of the hardware: volatile accesses at addresses where no object lies.
//!
//! A read is an input, and a write does nothing. Where the code does not show the address, the
//! run asks whether its pointer is tied to an object.

use super::error::{EntryError, MAX_INPUTS};
use super::path::InputPath;
use super::reading::{Reading, bare_type};
use super::spec::{InputSpec, Lookup, Values};
use super::volatile::Writer;
use crate::pass::definitions::Definitions;
use crate::pass::emit::constant;
use crate::pass::parts::{Part, around};
use crate::{
    Access, Action, BlockId, Body, CType, Caveat, FunctionId, Global, Instruction, Op, Operand,
    PointerOp, Program, RegisterId, Sort, Span, Target, Transfer, VolatileRead,
};
use rustc_hash::{FxHashMap, FxHashSet};

/// A computed address below this is no register: it may be null plus an offset, or stand for a
/// pointer that was not followed when the inputs were made up.
const LOWEST_COMPUTED: u128 = 16 * (MAX_INPUTS as u128 + 1);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Address {
    Fixed(u64),
    /// A fixed one, plus an index.
    Indexed,
    /// It may as well be that of an object.
    Computed,
}

/// A volatile load or store that may be of a register.
struct Use {
    function: FunctionId,
    block: BlockId,
    position: usize,
    span: Span,
    access: Access,
    address: Address,
    /// What a load reads.
    sort: Option<Sort>,
}

/// Gives the accesses of registers their meaning, and notes in `spec` the ranges that they take.
pub fn map_registers(program: &mut Program, spec: &mut InputSpec) -> Result<(), EntryError> {
    let bodies = program
        .functions
        .entries()
        .filter_map(|(id, own)| Some((id, own.body.as_ref()?)));
    let uses: Vec<_> = bodies.flat_map(|(id, body)| uses(id, body)).collect();
    if uses.is_empty() || !makes_addresses(program) {
        return Ok(());
    }
    // A range holds for a register however a read spells it.
    let mut spellings = FxHashMap::<u64, Vec<Vec<Part>>>::default();
    for own in &uses {
        if let Address::Fixed(address) = own.address {
            let numbers = || {
                [format!("{address:#010x}"), format!("{address:#010X}")]
                    .map(|it| vec![Part::Name(it)])
                    .into()
            };
            let known = spellings.entry(address).or_insert_with(numbers);
            known.extend(path(&text(program, own.span)).filter(|it| !known.contains(it)));
        }
    }
    let (mut lookup, mut readings) = (Lookup::new(spec), Vec::new());
    for own in &uses {
        let names = match own.address {
            Address::Fixed(address) => spellings[&address].clone(),
            _ => Vec::from_iter(path(&text(program, own.span))),
        };
        readings.push(
            own.sort
                .map(|sort| reading(program, &mut lookup, own, sort, &names))
                .transpose()?,
        );
        program
            .caveats
            .push((own.function, own.span, Caveat::Register));
    }
    spec.applied = lookup.applied();
    let (target, mut readings) = (program.target(), readings.into_iter());
    for group in uses.chunk_by(|a, b| (a.function, a.block) == (b.function, b.block)) {
        let body = program.functions[group[0].function]
            .body
            .as_mut()
            .expect("it has uses");
        let block = group[0].block;
        let mut group = group.iter().peekable();
        let replace = |writer: &mut Writer, position, action: Action| {
            let Some(own) = group.next_if(|own| own.position == position) else {
                return writer.out.push(action);
            };
            let (dest, reading) = (action.dest(), readings.next().flatten());
            let join = (own.address == Address::Computed).then(|| {
                keep_for_objects(writer, own.access, action, &mut body.volatile_reads, target)
            });
            if let Some((dest, reading)) = dest.zip(reading) {
                let value = reading.read(&mut writer.out, &program.types);
                writer.out.assign(dest, value);
            }
            join.inspect(|&join| writer.end(Transfer::Jump(join), join));
        };
        Writer::rewrite(&mut body.registers, &mut body.blocks, block, replace);
    }
    Ok(())
}

/// Whether the program makes a pointer of a number anywhere.
fn makes_addresses(program: &Program) -> bool {
    let holds_address = |global: &Global| {
        let numbers = global.initializers.iter().flatten();
        numbers
            .filter(|own| matches!(own.value, Operand::Constant(_)))
            .any(|own| {
                let member = around(&program.types, global.variable.ty, own.bit_offset).last();
                member.is_some_and(|(ty, _)| matches!(program.types[ty], CType::Pointer(_)))
            })
    };
    let casts_integer = |action: &Action| action.operands_of(PointerOp::FromInt).is_some();
    program.globals.iter().any(holds_address) || program.actions().any(casts_integer)
}

fn uses(function: FunctionId, body: &Body) -> Vec<Use> {
    let mut found = Vec::new();
    if body.volatile_reads.is_empty() && body.volatile_writes.is_empty() {
        return found;
    }
    let loads: FxHashSet<RegisterId> = body.volatile_loads().collect();
    let stores: FxHashSet<&Span> = body.volatile_writes.iter().collect();
    let definitions = Definitions::new(body);
    for (block, code) in body.blocks.entries() {
        for (position, &Instruction { ref action, span }) in code.instructions.iter().enumerate() {
            let (access, sort) = match *action {
                Action::Load { dest, from } if loads.contains(&dest) => {
                    (from, Some(body.registers[dest].sort))
                }
                Action::Store { to, .. } if stores.contains(&span) => (to, None),
                _ => continue,
            };
            // A pointer cannot be made up.
            if let Some(address) =
                address(&definitions, access).filter(|_| sort != Some(Sort::Pointer))
            {
                found.push(Use {
                    function,
                    block,
                    position,
                    span,
                    access,
                    address,
                    sort,
                });
            }
        }
    }
    found
}

/// None for that of a known object.
fn address(definitions: &Definitions, access: Access) -> Option<Address> {
    let root @ Operand::Register(_) = definitions.root(access.address) else {
        return None;
    };
    let base = match definitions.of(root) {
        Some(action) if let Some(operands) = action.operands_of(PointerOp::FromInt) => operands[0],
        _ => root,
    };
    let Operand::Constant(base) = base else {
        return Some(Address::Computed);
    };
    let (mut pointer, mut address) = (
        access.address,
        base.is_true()
            .then(|| base.bits() as u64 + access.bit_offset / 8)?,
    );
    while pointer != root {
        pointer = match definitions.of(pointer)? {
            Action::Assign { value, .. } => *value,
            Action::Pointer { operands, .. } if let Operand::Constant(bytes) = operands[1] => {
                address = address.wrapping_add(bytes.signed() as u64);
                operands[0]
            }
            _ => return Some(Address::Indexed),
        };
    }
    // Bit-fields share an address, but not their ranges.
    Some(if access.view.is_some() {
        Address::Fixed(address)
    } else {
        Address::Indexed
    })
}

/// Makes the access only if its pointer has an object, and goes on where it has none. Gives the
/// block in which the two ways meet.
fn keep_for_objects(
    writer: &mut Writer,
    access: Access,
    mut action: Action,
    volatile: &mut [VolatileRead],
    target: Target,
) -> BlockId {
    let out = &mut writer.out;
    let has_no_object = out.pointer(
        PointerOp::SameObject,
        &[access.address, Operand::Null],
        target,
    );
    let address = out.pointer(PointerOp::Position, &[access.address], target);
    let is_low = out.compute(
        Op::ULt,
        &[address, constant(out.sort(address), LOWEST_COMPUTED)],
    );
    let condition = out.and_not(has_no_object, is_low);
    let [then, otherwise, join] = [(); 3].map(|()| writer.new_block());
    writer.end(
        Transfer::Branch {
            condition,
            then,
            otherwise,
        },
        otherwise,
    );
    let mut copy = None;
    // A volatile load is known by a register that nothing else writes.
    if let Action::Load { dest, .. } = &mut action {
        let loaded = writer.out.temporary(writer.out.registers[*dest].sort);
        let own = volatile
            .iter_mut()
            .find(|own| matches!(own, VolatileRead::Load(it) if it == dest));
        *own.expect("the load is volatile") = VolatileRead::Load(loaded);
        copy = Some(Action::Assign {
            dest: std::mem::replace(dest, loaded),
            value: Operand::Register(loaded),
        });
    }
    [action]
        .into_iter()
        .chain(copy)
        .for_each(|own| writer.out.push(own));
    writer.end(Transfer::Jump(join), then);
    join
}

fn text(program: &Program, span: Span) -> String {
    let text = &program.sources[span.file].text[span.start as usize..span.end as usize];
    String::from_utf8_lossy(text)
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
}

/// The name that a range gives what is written so. An index that varies ends it.
fn path(text: &str) -> Option<Vec<Part>> {
    InputPath::place(text).or_else(|| InputPath::place(text.split_once('[')?.0))
}

fn reading(
    program: &mut Program,
    lookup: &mut Lookup,
    own: &Use,
    sort: Sort,
    names: &[Vec<Part>],
) -> Result<Reading, EntryError> {
    let range = lookup.range(&names.iter().map(Vec::as_slice).collect::<Vec<_>>())?;
    let (name, types) = (text(program, own.span), &mut program.types);
    let ty = own
        .access
        .view
        .map_or_else(|| bare_type(types, sort), |view| view.ty);
    // The type of a bit-field or of a union's member is not known here, so its range tells its sign.
    if let (None, CType::Int { signed, .. }) = (own.access.view, &mut types.table[ty]) {
        *signed = range.is_some_and(|range| range.low.signed() < 0);
    }
    let values = range
        .map(|range| Values::of(range, &types[ty], sort, &name))
        .transpose()?;
    Ok(Reading {
        values: values.unwrap_or(Values::Any),
        has_range: range.is_some(),
        ..Reading::any(name, ty, sort)
    })
}
