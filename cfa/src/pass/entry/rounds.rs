//! The calls that an entry makes: the init, and then the function with its conditions, repeated.

use super::builder::Builder;
use super::error::{EntryError, MAX_INPUTS};
use super::refill::Refills;
use super::routine::{Arguments, Routine};
use super::spec::Repeat;
use crate::pass::emit::{constant, truth};
use crate::{Action, Check, ClauseKind, FunctionId, Op, Operand, Sort, Transfer, Variable};

impl Routine {
    /// Writes all the calls, once the builder has filled the inputs.
    pub fn write(&self, builder: &mut Builder, mut arguments: Arguments) -> Result<(), EntryError> {
        let refills = Refills::plan(builder, self, &arguments)?;
        let mut settings = Vec::new();
        for init in self.of(ClauseKind::Init) {
            let own = settings_of(builder, init, arguments.declared.len(), &mut settings)?;
            builder.call(init, [&arguments.declared[..], &own].concat(), None);
        }
        refills.after_init(builder);
        let spec = builder.lookup.spec;
        let mut round = |builder: &mut Builder| {
            if spec.repeat.is_some() {
                builder.out.span = builder.program.functions[self.callee].span;
                let (check, holds) = (Check::NextCall, truth(true));
                builder.out.push(Action::Check { check, holds });
                for guess in self.of(ClauseKind::Invariant) {
                    builder.call(guess, arguments.declared.clone(), None);
                }
            }
            refills.before_call(builder, &mut arguments.declared);
            self.call(builder, &arguments);
        };
        match spec.repeat.unwrap_or(Repeat::Times(1)) {
            Repeat::Times(1) => round(builder),
            Repeat::Times(times)
                if spec.is_unrolled && times as usize * refills.len().max(1) <= MAX_INPUTS =>
            {
                (0..times).for_each(|_| round(builder));
            }
            _ if spec.is_unrolled => return Err(EntryError::TooManyCalls),
            times => repeat(builder, times, round),
        }
        Ok(())
    }

    /// Writes one call with the conditions around it.
    fn call(&self, builder: &mut Builder, arguments: &Arguments) {
        let Arguments {
            ref declared,
            ref copies,
            result,
            sort,
            rest,
        } = *arguments;
        for condition in self.of(ClauseKind::Assume) {
            builder.call(condition, declared.clone(), None);
        }
        let mut own = declared.clone();
        for &(at, to, size) in copies {
            let (from, size) = (std::mem::replace(&mut own[at], to), builder.word(size));
            builder.out.push(Action::Copy { to, from, size });
        }
        let is_checked = self.of(ClauseKind::Ensure).next().is_some();
        let dest = sort
            .filter(|_| is_checked)
            .map(|sort| builder.out.temporary(sort));
        builder.call(
            self.callee,
            result.into_iter().chain(own).chain(rest).collect(),
            dest,
        );
        for condition in self.of(ClauseKind::Ensure) {
            let all = declared
                .iter()
                .copied()
                .chain(result)
                .chain(dest.map(Operand::Register));
            builder.call(condition, all.collect(), None);
        }
    }
}

/// Reads the inputs that an init names, which follow its `shared` parameters, unless they are `known`.
fn settings_of(
    builder: &mut Builder,
    init: FunctionId,
    shared: usize,
    known: &mut Vec<(String, Operand)>,
) -> Result<Vec<Operand>, EntryError> {
    let body = builder.program.functions[init].body.iter();
    let own: Vec<_> = body
        .flat_map(|body| &body.declared_parameters[shared..])
        .cloned()
        .collect();
    let read = |variable: Variable| {
        let sort = builder
            .program
            .types
            .sort(variable.ty)
            .expect("it is a number");
        match known.iter().find(|(name, _)| *name == variable.name) {
            Some(&(_, value)) if builder.out.sort(value) == sort => return Ok(value),
            Some(_) => return Err(EntryError::SettingTypes(variable.name)),
            None => builder.begin(&variable.name, variable.span),
        };
        let reading = builder.reading(variable.ty, sort, &[])?;
        if !reading.has_range {
            return Err(EntryError::UnrangedSetting(variable.name));
        }
        let value = builder.number(&reading).0;
        known.push((variable.name.clone(), value));
        builder.entry.settings.push((variable.name, reading.name));
        Ok(value)
    };
    own.into_iter().map(read).collect()
}

/// Writes a loop around `round`.
fn repeat(builder: &mut Builder, times: Repeat, round: impl FnOnce(&mut Builder)) {
    const COUNT: Sort = Sort::Int(32);
    let span = builder.program.functions[builder.entry.callee].span;
    builder.out.span = span;
    let counter = match times {
        Repeat::Times(times) => Some((builder.out.temporary(COUNT), constant(COUNT, times.into()))),
        Repeat::Forever => None,
    };
    if let Some((dest, _)) = counter {
        builder.out.assign(dest, constant(COUNT, 0));
    }
    let head = builder.start_block();
    let test = counter.map(|(count, times)| {
        let is_due = builder
            .out
            .compute(Op::ULt, &[Operand::Register(count), times]);
        builder.test(is_due)
    });
    if test.is_none() {
        // The place of a loop is that of the end of its first block.
        builder.start_block();
    }
    round(builder);
    builder.out.span = span;
    if let Some((dest, _)) = counter {
        let value = builder
            .out
            .compute(Op::Add, &[Operand::Register(dest), constant(COUNT, 1)]);
        builder.out.assign(dest, value);
    }
    builder.end_block(Transfer::Jump(head));
    builder.skip_to_here(Vec::from_iter(test));
}
