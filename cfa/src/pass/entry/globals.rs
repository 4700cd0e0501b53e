//! Which globals are inputs.

use super::builder::Builder;
use super::error::EntryError;
use super::sharing::Sharing;
use super::spec::{InputSpec, Length, Lookup};
use crate::pass::emit::truth;
use crate::pass::external::stop_at_unknown_sizes;
use crate::pass::flow::Flow;
use crate::pass::parts::Part;
use crate::pass::sites::reachable_from;
use crate::{Action, CType, Check, FunctionId, GlobalId, Instruction, Operand, Program, Variable};
use rustc_hash::FxHashSet;

/// How a global gets the value that a run first sees.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Origin {
    /// From its initializer, and nothing else is possible.
    Fixed,
    /// From its initializer, as the user has asked.
    Initial,
    /// From its initializer, as no given file writes it.
    Unwritten,
    /// From its initializer, but for the parts that have ranges.
    Ranged,
    /// It is an input, as earlier calls can have changed it.
    State,
    /// It is an input, as no file defines it.
    Undefined,
    /// It is an input, for the reads that do not go through a `volatile` lvalue.
    Volatile,
}

/// How far the program has come when the function that is verified is called.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Moment {
    Start,
    Any,
}

/// What a run can come to use.
pub(super) struct Scope {
    pub functions: Vec<FunctionId>,
    pub sharing: Sharing,
    globals: Vec<(GlobalId, Origin)>,
    /// The globals in which a pointer can differ from its initial value.
    repointed: FxHashSet<GlobalId>,
}

impl Scope {
    /// `parameters` hide the globals of the same names from the ranges.
    pub fn new(
        program: &mut Program,
        entries: &[FunctionId],
        spec: &InputSpec,
        moment: Moment,
        parameters: &[Variable],
    ) -> Self {
        stop_at_unknown_sizes(program);
        let (functions, globals) = reachable_from(program, entries);
        check_initializers(program, entries[0], &globals);
        let has_main = program
            .functions_named("main")
            .any(|id| program.functions[id].body.is_some());
        let is_open = program.is_open.unwrap_or(!has_main);
        let sharing = Sharing::new(program, entries, (&functions, &globals), is_open);
        let changeable = match moment {
            Moment::Any => Flow::new(program).changeable(program, is_open),
            Moment::Start => Default::default(),
        };
        let mut library = spec.not_inputs.clone();
        library.sort_unstable();
        let lookup = Lookup::new(spec);
        let origin = |id: GlobalId| {
            let global = &program.globals[id];
            let (name, is_renewed) = (
                &global.variable.name,
                sharing.is_wholly_volatile(Operand::Global(id)),
            );
            let path = [Part::Name(name.clone())];
            let has_range = (lookup.covers(&path) || lookup.within(&path).next().is_some())
                && parameters.iter().all(|parameter| parameter.name != *name);
            match () {
                () if global.size == 0 => Origin::Fixed,
                () if is_renewed && sharing.is_exposed(id) => Origin::Volatile,
                () if is_renewed && !sharing.private.contains(&id) => Origin::Fixed,
                () if global.initializers.is_none() => Origin::Undefined,
                () if global.read_only || library.binary_search(&id).is_ok() => Origin::Fixed,
                () if changeable.written.contains(&id) && !spec.starts_afresh() => Origin::State,
                () if moment == Moment::Start => Origin::Fixed,
                () if has_range => Origin::Ranged,
                () if changeable.written.contains(&id) => Origin::Initial,
                () if global.is_external => Origin::Unwritten,
                () => Origin::Fixed,
            }
        };
        let globals: Vec<_> = globals.into_iter().map(|id| (id, origin(id))).collect();
        for &(id, origin) in &globals {
            let global = &mut program.globals[id];
            match origin {
                Origin::Undefined | Origin::Volatile => global.read_only = false,
                Origin::Fixed if global.size > 0 => _ = global.initializers.get_or_insert_default(),
                _ => {}
            }
        }
        Self {
            functions,
            sharing,
            globals,
            repointed: changeable.repointed,
        }
    }

    pub fn has(&self, global: GlobalId) -> bool {
        self.globals
            .binary_search_by_key(&global, |&(id, _)| id)
            .is_ok()
    }

    /// Fills the globals that are inputs, and says what became of each.
    pub fn fill(&self, builder: &mut Builder) -> Result<(), EntryError> {
        let mut named = Vec::new();
        for &(id, origin) in &self.globals {
            (builder.only_ranged, builder.is_outside) =
                (origin == Origin::Ranged, origin == Origin::Volatile);
            builder.keeps_pointers = origin == Origin::State && !self.repointed.contains(&id);
            let name = match origin {
                Origin::Fixed => continue,
                Origin::Initial | Origin::Unwritten => {
                    builder.program.globals[id].variable.name.clone()
                }
                _ => builder.global(id)?,
            };
            named.push((origin, name));
        }
        (
            builder.only_ranged,
            builder.is_outside,
            builder.keeps_pointers,
        ) = (false, false, false);
        let sentences = [
            (Origin::State, "these globals are inputs:"),
            (
                Origin::Undefined,
                "these are inputs, as no file defines them:",
            ),
            (
                Origin::Initial,
                "these globals start at their initial values:",
            ),
            (
                Origin::Ranged,
                "what has no range in these globals starts at its initial value:",
            ),
            (
                Origin::Unwritten,
                "no other file writes these globals, so they have their initial values:",
            ),
        ];
        for (wanted, sentence) in sentences {
            let names = named.iter().filter(|(origin, _)| *origin == wanted);
            builder.entry.assume_of(
                sentence,
                &names.map(|(_, name)| name.clone()).collect::<Vec<_>>(),
            );
        }
        let volatile = [
            (
                &self.sharing.changing,
                "each read of these volatiles gives a new value:",
            ),
            (
                &self.sharing.private,
                "what only the run writes of these volatiles changes in no other way:",
            ),
        ];
        for (globals, sentence) in volatile {
            let names = globals
                .iter()
                .map(|&id| builder.program.globals[id].variable.name.clone());
            builder
                .entry
                .assume_of(sentence, &names.collect::<Vec<_>>());
        }
        Ok(())
    }
}

/// Gives each array that no file defines or gives a size the length that `spec` has for it.
pub fn size_external_arrays(program: &mut Program, spec: &mut InputSpec) {
    for global in program
        .globals
        .iter_mut()
        .filter(|own| own.size == 0 && own.initializers.is_none())
    {
        let name = [Part::Name(global.variable.name.clone())];
        if let CType::Array { element, .. } = program.types[global.variable.ty]
            && let Some((path, Length::Fixed(length))) = spec
                .lengths
                .iter()
                .find(|(path, _)| path.strip(&name).is_some())
        {
            global.variable.ty = program.types.table.push(CType::Array {
                element,
                length: Some(*length),
            });
            global.size = program.types.size(element).saturating_mul(*length);
            spec.applied.push(path.clone());
        }
    }
}

/// Makes `callee` start by failing each cast that the initializers of these globals get wrong.
fn check_initializers(program: &mut Program, callee: FunctionId, globals: &[GlobalId]) {
    let misfits = program
        .misfits
        .iter()
        .filter(|(id, _)| globals.binary_search(id).is_ok());
    let checks = misfits.map(|&(_, span)| {
        let (check, holds) = (Check::Cast, truth(false));
        Instruction {
            action: Action::Check { check, holds },
            span,
        }
    });
    if let Some(body) = &mut program.functions[callee].body {
        let entry = body.entry();
        body.blocks[entry].instructions.splice(0..0, checks);
    }
}
