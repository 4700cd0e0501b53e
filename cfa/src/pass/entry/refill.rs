//! Which inputs are read again, after the init and before each call.

use super::builder::{Builder, Fill, Place};
use super::error::EntryError;
use super::path::without_indices;
use super::reading::Reading;
use super::routine::{Arguments, Routine};
use super::spec::Length;
use super::supply::{Content, Object};
use super::writes::{Pointers, Site, Writes, Written};
use crate::pass::sites::reachable_from;
use crate::{ClauseKind, FunctionId, Id, Operand, Span};
use rustc_hash::{FxHashMap, FxHashSet};

/// The most inputs that an assumption names.
const MAX_NAMED: usize = 12;

#[derive(Default)]
pub(super) struct Refills {
    /// The parameters that are numbers, by position.
    parameters: Vec<(usize, Reading, Span)>,
    /// The state that has a range, and that the init overwrites.
    state: Vec<Fill>,
    /// The numbers in memory that are new in each call, and whether they may also stay as they are.
    signals: Vec<(Fill, bool)>,
}

impl Refills {
    pub fn plan(
        builder: &mut Builder,
        routine: &Routine,
        arguments: &Arguments,
    ) -> Result<Self, EntryError> {
        let Some(mut fills) = builder.fills.take() else {
            return Ok(Self::default());
        };
        let is_repeated = builder.lookup.spec.repeat.is_some();
        let lengths = lengths(builder);
        fills.retain(|fill| !lengths.contains(&fill.reading.name));
        let is_parameter = |fill: &Fill| matches!(fill.place.access.address, Operand::Slot(_));
        let (records, mut ranged): (Vec<_>, Vec<_>) = fills.into_iter().partition(is_parameter);
        ranged.retain(|fill| fill.reading.has_range);
        let records = records.into_iter().filter(|_| is_repeated);
        let mut refills = Self {
            parameters: std::mem::take(&mut builder.fresh_parameters),
            state: Vec::new(),
            signals: records.map(|fill| (fill, false)).collect(),
        };
        let mut kept = Vec::new();
        for (fill, by_init, by_function) in judge(builder, routine, arguments, ranged)? {
            let is_state = by_function == Written::Yes || !is_repeated;
            kept.extend(is_state.then(|| without_indices(&fill.reading.name)));
            if by_init != Written::Never && (is_state || by_function == Written::Perhaps) {
                refills.state.push(fill.clone());
            }
            if !is_state {
                refills
                    .signals
                    .push((fill, by_function == Written::Perhaps));
            }
        }
        if is_repeated {
            let mut lengths = Vec::from_iter(lengths);
            lengths.sort();
            let entry = &mut builder.entry;
            entry.assume_if(true, "between calls, pointer parameters and globals keep their state, but for what has a range and is not written");
            entry.assume_of(
                "the function writes these, so their ranges hold only for the first call:",
                &abridged(kept),
            );
            entry.assume_of(
                "these are lengths, and the same in each call:",
                &abridged(lengths),
            );
        }
        refills.declare(builder);
        Ok(refills)
    }

    /// How many inputs each call has.
    pub fn len(&self) -> usize {
        self.parameters.len() + self.signals.len()
    }

    /// Gives a value on every path to the registers that only some paths have filled.
    fn declare(&self, builder: &mut Builder) {
        let fills = self.state.iter().chain(self.signals.iter().map(|it| &it.0));
        let guarded = fills.filter_map(|fill| Some([fill.guard?, fill.place.access.address]));
        let registers = guarded.flatten().filter_map(Operand::register);
        builder.clear_at_start(registers.collect());
    }

    pub fn after_init(&self, builder: &mut Builder) {
        self.state
            .iter()
            .for_each(|fill| refill(builder, fill, false));
    }

    pub fn before_call(&self, builder: &mut Builder, arguments: &mut [Operand]) {
        for (at, reading, span) in &self.parameters {
            builder.out.span = *span;
            arguments[*at] = builder.number(reading).0;
        }
        for (fill, may_stay) in &self.signals {
            refill(builder, fill, *may_stay);
        }
    }
}

fn refill(builder: &mut Builder, fill: &Fill, may_stay: bool) {
    builder.out.span = fill.span;
    let mut tests = Vec::from_iter(fill.guard.map(|guard| builder.test(guard)));
    if may_stay {
        let is_new = builder.any_truth(format!("{} is new", fill.reading.name));
        tests.push(builder.test(is_new));
    }
    let value = fill.reading.read(&mut builder.out, &builder.program.types);
    builder.out.store(fill.place.access, value);
    builder.skip_to_here(tests);
}

/// The inputs that say how long an array is.
fn lengths(builder: &Builder) -> FxHashSet<String> {
    let factors = builder
        .entry
        .objects
        .iter()
        .flat_map(|object| match object {
            Object::Fresh { factors, .. } => &factors[..],
            _ => &[],
        });
    let name = |factor: &Length| match factor {
        Length::Parameter(name) => Some(name.clone()),
        Length::Fixed(_) => None,
    };
    factors.filter_map(name).collect()
}

fn abridged(mut names: Vec<String>) -> Vec<String> {
    let mut seen = FxHashSet::default();
    names.retain(|name| seen.insert(name.clone()));
    if names.len() > MAX_NAMED {
        names.splice(MAX_NAMED.., ["...".into()]);
    }
    names
}

/// Each fill, with whether the init writes it, and whether the function does.
fn judge(
    builder: &Builder,
    routine: &Routine,
    arguments: &Arguments,
    fills: Vec<Fill>,
) -> Result<Vec<(Fill, Written, Written)>, EntryError> {
    if fills.is_empty() {
        return Ok(Vec::new());
    }
    // The entry so far stands where its function will.
    let (id, program) = (
        FunctionId::new(builder.program.functions.len()),
        &*builder.program,
    );
    let site = |address| match address {
        Operand::Global(global) => Site::Global(global),
        Operand::Slot(slot) => Site::Slot(id, slot),
        Operand::Register(register) => Site::Allocation(id, register),
        _ => unreachable!("an input lies in an object"),
    };
    let elements = builder
        .element_types
        .iter()
        .map(|&(address, ty)| (site(address), ty));
    let mut pointers = Pointers::new(program, elements.collect());
    for function in routine.functions() {
        let result = arguments.result.filter(|_| function == routine.callee);
        let all: Vec<_> = result
            .into_iter()
            .chain(arguments.declared.iter().copied())
            .collect();
        pointers.add_call(id, function, all);
    }
    let (entry, within) = (builder.body_so_far(), |roots: &[_]| {
        reachable_from(program, roots).0
    });
    pointers.follow_all((id, &entry), &within(&routine.functions()));
    let inits: Vec<_> = routine.of(ClauseKind::Init).collect();
    let [by_init, by_function] =
        [&inits[..], &[routine.callee]].map(|roots| Writes::new(&pointers, &within(roots)));
    let at = |writes: &Writes, place: Place| {
        writes.at(site(place.access.address), place.access.bit_offset)
    };

    // An object is cut off once the init has replaced the pointer to it.
    let holder = |write: &super::Write| match write.content {
        Content::Address(object) => Some((object, (write.object, write.bit_offset))),
        _ => None,
    };
    let holders: FxHashMap<_, _> = builder.entry.writes.iter().filter_map(holder).collect();
    let is_cut_off = |object| {
        let mut way = std::iter::successors(holders.get(&object), |(outer, _)| holders.get(outer));
        way.any(|&(outer, bit_offset)| {
            by_init.at(site(builder.addresses[outer]), bit_offset) == Written::Yes
        })
    };
    let judge = |fill: Fill| match is_cut_off(fill.place.object) {
        true => Err(EntryError::CutOff(fill.reading.name)),
        false => {
            let place = fill.place;
            Ok((fill, at(&by_init, place), at(&by_function, place)))
        }
    };
    fills.into_iter().map(judge).collect()
}
