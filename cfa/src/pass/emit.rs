//! Writes instructions, leaving out those that constants decide.

use crate::{
    Access, Action, Body, BuildChoice, CType, Check, FloatClass, FloatOp, Format, Global, GlobalId,
    IdVec, Indeterminate, Initializer, Instruction, Op, Operand, PointerOp, Program, Register,
    RegisterId, RoundingMode, Sort, Span, Target, TypeId, Value, Variable, Volatility, eval,
};

/// New instructions for a body. The caller puts them into a block.
pub struct Emitter<'a> {
    /// Those of the body, to which temporaries are added.
    pub registers: &'a mut IdVec<RegisterId, Register>,
    /// What has been written.
    pub instructions: Vec<Instruction>,
    /// The place of what is written next.
    pub span: Span,
}

pub(super) fn truth(holds: bool) -> Operand {
    Operand::Constant(holds.into())
}

pub(super) fn constant(sort: Sort, bits: u128) -> Operand {
    Operand::Constant(Value::new(sort, bits))
}

/// A rounding mode as [`Action::SetRounding`] takes it.
pub(super) fn mode_number(mode: RoundingMode) -> Operand {
    let position = RoundingMode::ALL.iter().position(|&own| own == mode);
    constant(
        Sort::Int(8),
        position.expect("every mode is listed") as u128,
    )
}

/// The float of a format that is nearest to `value`.
pub(super) fn number(value: f64, format: Format) -> Operand {
    Operand::Constant(Value::nearest(value, format))
}

/// Adds a nameless global of `size` bytes, each of which starts as `byte`.
pub(super) fn hidden_global(program: &mut Program, size: u64, byte: u8) -> GlobalId {
    let element = program.types.table.push(CType::BYTE);
    let length = Some(size);
    let ty = program.types.table.push(CType::Array { element, length });
    let value = constant(Sort::Int(8), byte.into());
    let initializers = (0..size).map(|at| Initializer {
        bit_offset: 8 * at,
        value,
        addend: 0,
    });
    program.globals.push(Global {
        variable: Variable {
            name: String::new(),
            ty,
            span: Span::default(),
        },
        size,
        align: 16,
        read_only: false,
        is_external: false,
        volatility: Volatility::None,
        initializers: Some(initializers.collect()),
    })
}

/// Replaces each action of a body by what `replace` writes, at the action's own place.
pub fn rewrite(body: &mut Body, mut replace: impl FnMut(&mut Emitter, Action)) {
    for block in body.blocks.iter_mut() {
        let instructions = Vec::with_capacity(block.instructions.len());
        let mut out = Emitter {
            registers: &mut body.registers,
            instructions,
            span: Span::default(),
        };
        for Instruction { action, span } in std::mem::take(&mut block.instructions) {
            out.span = span;
            replace(&mut out, action);
        }
        block.instructions = out.instructions;
    }
}

impl<'a> Emitter<'a> {
    /// Starts with no instructions, at `span`.
    pub fn new(registers: &'a mut IdVec<RegisterId, Register>, span: Span) -> Self {
        Self {
            registers,
            instructions: Vec::new(),
            span,
        }
    }

    /// Writes an action.
    pub fn push(&mut self, action: Action) {
        self.instructions.push(Instruction {
            action,
            span: self.span,
        });
    }

    /// A new register.
    pub fn temporary(&mut self, sort: Sort) -> RegisterId {
        self.registers.push(Register {
            sort,
            variable: None,
        })
    }

    /// Writes an action whose result goes to a new register.
    pub fn define(&mut self, sort: Sort, action: impl FnOnce(RegisterId) -> Action) -> Operand {
        let dest = self.temporary(sort);
        self.push(action(dest));
        Operand::Register(dest)
    }

    /// Reads an input that has no name.
    pub fn input(&mut self, sort: Sort) -> Operand {
        let (name, ty) = (Box::default(), TypeId::default());
        self.define(sort, |dest| Action::Input { dest, name, ty })
    }

    /// Reads memory.
    pub fn load(&mut self, sort: Sort, from: Access) -> Operand {
        self.define(sort, |dest| Action::Load { dest, from })
    }

    /// Writes memory.
    pub fn store(&mut self, to: Access, value: Operand) {
        self.push(Action::Store { to, value });
    }

    /// Copies a value to a register.
    pub fn assign(&mut self, dest: RegisterId, value: Operand) {
        self.push(Action::Assign { dest, value });
    }

    /// The sort of an operand.
    pub fn sort(&self, operand: Operand) -> Sort {
        match operand {
            Operand::Register(register) => self.registers[register].sort,
            Operand::Constant(value) => value.sort(),
            _ => Sort::Pointer,
        }
    }

    /// The result of an operation: a constant if the operands are, unless it rounds.
    pub fn compute(&mut self, op: Op, operands: &[Operand]) -> Operand {
        let values = operands.iter().map(|operand| operand.constant());
        if !op.rounds()
            && let Some(values) = values.collect::<Option<Vec<_>>>()
        {
            return Operand::Constant(eval(op, RoundingMode::default(), &values));
        }
        let sort = op.result_sort(|at| self.sort(operands[at]));
        self.define(sort, |dest| Action::compute(dest, op, operands))
    }

    pub(super) fn pointer(
        &mut self,
        op: PointerOp,
        operands: &[Operand],
        target: Target,
    ) -> Operand {
        let operands = operands.into();
        self.define(op.result_sort(target), |dest| Action::Pointer {
            dest,
            op,
            operands,
        })
    }

    /// The same position in the shadow with this number.
    pub(super) fn shadow(&mut self, pointer: Operand, number: u128, target: Target) -> Operand {
        self.pointer(
            PointerOp::Shadow,
            &[pointer, constant(Sort::Int(8), number)],
            target,
        )
    }

    pub(super) fn float(&mut self, op: FloatOp, operands: &[Operand]) -> Operand {
        self.compute(Op::Float(op), operands)
    }

    pub(super) fn is(&mut self, class: FloatClass, operand: Operand) -> Operand {
        self.compute(Op::Is(class), &[operand])
    }

    pub(super) fn is_finite(&mut self, operand: Operand, format: Format) -> Operand {
        let magnitude = self.compute(Op::FAbs, &[operand]);
        self.compute(
            Op::FLe,
            &[magnitude, Operand::Constant(Value::largest(format))],
        )
    }

    /// Whether the bits of a float's fraction are all zero.
    pub(super) fn has_no_fraction(&mut self, operand: Operand, format: Format) -> Operand {
        let bits = self.compute(Op::ToBits, &[operand]);
        let mask = constant(self.sort(bits), (1 << (format.precision() - 1)) - 1);
        let fraction = self.compute(Op::And, &[bits, mask]);
        self.compute(Op::Eq, &[fraction, constant(self.sort(bits), 0)])
    }

    pub(super) fn not(&mut self, a: Operand) -> Operand {
        self.compute(Op::Not, &[a])
    }

    pub(super) fn and(&mut self, a: Operand, b: Operand) -> Operand {
        self.connect(Op::And, true, a, b)
    }

    pub(super) fn or(&mut self, a: Operand, b: Operand) -> Operand {
        self.connect(Op::Or, false, a, b)
    }

    pub(super) fn and_not(&mut self, a: Operand, b: Operand) -> Operand {
        let b = self.not(b);
        self.and(a, b)
    }

    fn connect(&mut self, op: Op, neutral: bool, a: Operand, b: Operand) -> Operand {
        match (a, b) {
            (known @ Operand::Constant(_), other) | (other, known @ Operand::Constant(_)) => {
                if known == truth(neutral) {
                    other
                } else {
                    known
                }
            }
            _ => self.compute(op, &[a, b]),
        }
    }

    /// Whether `test` is true of some operand.
    pub(super) fn any(
        &mut self,
        operands: &[Operand],
        mut test: impl FnMut(&mut Self, Operand) -> Operand,
    ) -> Operand {
        operands.iter().fold(truth(false), |so_far, &operand| {
            let this = test(self, operand);
            self.or(so_far, this)
        })
    }

    pub(super) fn select(
        &mut self,
        condition: Operand,
        then: Operand,
        otherwise: Operand,
    ) -> Operand {
        match condition {
            Operand::Constant(known) if known.is_true() => then,
            Operand::Constant(_) => otherwise,
            _ => self.compute(Op::Select, &[condition, then, otherwise]),
        }
    }

    /// Writes a check, unless it is known to hold.
    pub fn check(&mut self, check: Check, holds: Operand) {
        if holds != truth(true) {
            self.push(Action::Check { check, holds });
        }
    }

    /// Writes instructions that run in a rounding mode which `choose` makes from the current one.
    pub(super) fn in_mode<T>(
        &mut self,
        choose: impl FnOnce(&mut Self, Operand) -> Operand,
        write: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let current = self.define(Sort::Int(8), |dest| Action::GetRounding { dest });
        let chosen = choose(self, current);
        self.push(Action::SetRounding(chosen));
        let written = write(self);
        self.push(Action::SetRounding(current));
        written
    }

    /// An arbitrary value if `when` holds, and else `value`.
    pub(super) fn choose_if(
        &mut self,
        when: Operand,
        value: Operand,
        reason: Indeterminate,
    ) -> Operand {
        if when == truth(false) {
            return value;
        }
        let dest = self.temporary(self.sort(value));
        self.assign(dest, value);
        self.push(Action::Choose { dest, when, reason });
        Operand::Register(dest)
    }

    /// Whether the build makes a choice, which it can only if `is_open`.
    pub(super) fn decide(&mut self, is_open: Operand, choice: BuildChoice) -> Operand {
        self.choose_if(is_open, truth(false), Indeterminate::Build(choice))
    }

    /// What a library with no known error gives if `when` holds, and else `value`. That it differs is a choice
    /// of its own, as no chosen number could stand for leaving it as it is.
    pub(super) fn unbounded(&mut self, when: Operand, value: Operand) -> Operand {
        let differs = self.decide(when, BuildChoice::Unbounded);
        self.choose_if(differs, value, Indeterminate::Build(BuildChoice::Unbounded))
    }

    /// An arbitrary value.
    pub(super) fn choose(&mut self, sort: Sort, reason: Indeterminate) -> Operand {
        self.define(sort, |dest| Action::Choose {
            dest,
            when: truth(true),
            reason,
        })
    }
}
