//! The operations that the tracer computes for a stopped thread, with the software float.

use crate::binary::{Form, X87, X87Operand};
use crate::patch::runtime::arguments::{OPERANDS, RESULT};
use crate::process::Tracee;
use fpverify_cfa::{FloatOp, Format, Sort, Value, convert};
use libc::user_fpregs_struct;
use std::io;

/// Gives the result of an operation.
pub(super) type Calculate<'c> = &'c mut dyn FnMut(FloatOp, &[Value]) -> Value;

fn from_bytes(bytes: &[u8]) -> u128 {
    bytes
        .iter()
        .rev()
        .fold(0, |bits, &byte| bits << 8 | u128::from(byte))
}

fn read_float(thread: Tracee, address: u64, format: Format) -> io::Result<Value> {
    Ok(Value::new(
        Sort::Float(format),
        from_bytes(&thread.read(address, format.width() as usize / 8)?),
    ))
}

fn to_bytes(value: Value) -> Vec<u8> {
    value.bits().to_le_bytes()[..value.sort().width() as usize / 8].into()
}

/// One of the registers that `ptrace` gives as four words each.
fn get(registers: &[u32], position: usize, format: Format) -> Value {
    let words = registers[4 * position..][..4].iter().rev();
    Value::new(
        Sort::Float(format),
        words.fold(0, |bits, &word| bits << 32 | u128::from(word)),
    )
}

fn set(registers: &mut [u32], position: usize, value: Value) {
    for (word, shift) in registers[4 * position..][..4]
        .iter_mut()
        .zip((0..).step_by(32))
    {
        *word = (value.bits() >> shift) as u32;
    }
}

/// Pushes a value on the stack of the x87 unit, or with none removes the top one.
fn shift_stack(unit: &mut user_fpregs_struct, pushed: Option<Value>) {
    let top = unit.swd >> 11 & 7;
    let (new_top, turn) = if pushed.is_some() {
        ((top + 7) % 8, 28)
    } else {
        ((top + 1) % 8, 4)
    };
    unit.swd = unit.swd & !(7 << 11) | new_top << 11;
    unit.st_space.rotate_left(turn);
    match pushed {
        Some(value) => {
            set(&mut unit.st_space, 0, value);
            unit.ftw |= 1 << new_top;
        }
        None => unit.ftw &= !(1 << top),
    }
}

/// Computes a form from the operands in the frame at an address, and puts the result there.
pub(super) fn compute_form(
    thread: Tracee,
    frame: u64,
    form: Form,
    calculate: Calculate,
) -> io::Result<()> {
    let (operands, bytes) = (
        thread.read(frame + u64::from(OPERANDS), 96)?,
        form.from.width() as usize / 8,
    );
    let bits = |operand: usize, lane: u32| {
        from_bytes(&operands[32 * operand + lane as usize * bytes..][..bytes]) as u64
    };
    let results =
        (0..form.lanes).flat_map(|lane| to_bytes(calculate(form.op(), &form.operands(lane, bits))));
    thread.write(frame + u64::from(RESULT), &Vec::from_iter(results))
}

/// Does an x87 instruction. The frame stands for its operand in memory.
pub(super) fn compute_x87(
    thread: Tracee,
    frame: u64,
    x87: X87,
    calculate: Calculate,
) -> io::Result<()> {
    let mut unit = thread.float_registers()?;
    let read = |operand: &X87Operand| match *operand {
        X87Operand::Stack(position) => Ok(get(&unit.st_space, position, Format::X87)),
        X87Operand::Memory(format) => read_float(thread, frame + u64::from(OPERANDS), format)
            .map(|own| convert(own, Format::X87, Default::default())),
    };
    let operands: Vec<_> = x87.sources[..x87.op.arity()]
        .iter()
        .map(read)
        .collect::<io::Result<_>>()?;
    let result = calculate(x87.op, &operands);
    match x87.result {
        X87Operand::Stack(position) => set(&mut unit.st_space, position, result),
        X87Operand::Memory(_) => thread.write(frame + u64::from(RESULT), &to_bytes(result))?,
    }
    if x87.pops {
        shift_stack(&mut unit, None);
    }
    thread.set_float_registers(unit)
}

/// Does the work of a function that a thread has just entered, and returns from it.
pub(super) fn compute_call(
    thread: Tracee,
    op: FloatOp,
    from: Format,
    calculate: Calculate,
) -> io::Result<()> {
    let (mut registers, mut unit) = (thread.registers()?, thread.float_registers()?);
    let read = |position: usize| match from {
        Format::X87 => read_float(thread, registers.rsp + 8 + 16 * position as u64, from),
        _ => Ok(get(&unit.xmm_space, position, from)),
    };
    let result = calculate(
        op,
        &(0..op.arity()).map(read).collect::<io::Result<Vec<_>>>()?,
    );
    match result.sort().format() {
        Some(Format::X87) => shift_stack(&mut unit, Some(result)),
        _ => set(&mut unit.xmm_space, 0, result),
    }
    (registers.rip, registers.rsp) = (thread.read_word(registers.rsp)?, registers.rsp + 8);
    thread.set_float_registers(unit)?;
    thread.set_registers(registers)
}
