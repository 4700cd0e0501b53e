//! The C names of what a summarized loop changes, so that its invariant can be shown.

use super::path::Path;
use super::summary::Place;
use super::{Beyond, Encoder};
use crate::memory::{Datum, ObjectId, targets};
use crate::tuning::loops::MAX_NAMED_VALUES;
use crate::{LoopSource, Name, Term};
use fpverify_cfa::range::Range;
use fpverify_cfa::{BlockId, CType, FunctionId, Span, TypeId, Types, Variable};
use rustc_hash::FxHashMap;

/// The head of a loop.
type Head = (FunctionId, BlockId);

#[derive(Clone, Default)]
pub(super) struct Names<'a> {
    /// For an object, the first parameter that pointed to its start.
    pointers: FxHashMap<ObjectId, &'a Variable>,
    /// The states in which the heads of long loops were reached, other than by a summary.
    pub(super) visits: Vec<(Head, Path)>,
    /// For each summary, its head and how many visits came before it.
    pub(super) summarized: Vec<(Head, usize)>,
}

impl<'a> Encoder<'a> {
    /// Notes the objects that the function which has just been entered is given.
    pub(super) fn name_pointees(&mut self, arguments: &[Datum]) {
        if !self.is_summarizing() {
            return;
        }
        let body = self.frame.body;
        for (&parameter, &argument) in body.parameters.iter().zip(arguments) {
            if let Some(variable) = &body.registers[parameter].variable
                && self.out.terms.is_zero(argument.bits)
                && let [object] = targets(&self.out.terms, argument)[..]
            {
                self.names.pointers.entry(object).or_insert(variable);
            }
        }
    }

    /// Whether a block is the head of a loop that is known to be long.
    fn is_watched(&self, block: BlockId) -> bool {
        let Beyond::Summarize { early, .. } = &self.settings.beyond else {
            return false;
        };
        self.frame.layout.repeat_of(block).is_some()
            && early.contains(&self.frame.body.blocks[block].terminator.span)
    }

    pub(super) fn note_visit(&mut self, path: &Path, block: BlockId) {
        let is_summary = || {
            let run = self.frame.loops.last();
            run.is_some_and(|it| {
                Some(it.end) == self.frame.layout.repeat_of(block) && it.attempt.is_some()
            })
        };
        if self.is_watched(block) && !is_summary() {
            self.names
                .visits
                .push(((self.frame.function, block), path.clone()));
        }
    }

    /// Describes the summary that is being recorded. Each of `places` has its free variable.
    pub(super) fn loop_source(
        &mut self,
        block: BlockId,
        unwound: u64,
        places: &[(Term, Place)],
    ) -> LoopSource {
        let head = (self.frame.function, block);
        self.names.summarized.push((head, self.names.visits.len()));
        let statement = self
            .frame
            .layout
            .back_jump(self.frame.body, block)
            .unwrap_or_default();
        let visits = self.names.visits.iter().filter(|it| it.0 == head);
        let mut visits: Vec<_> = visits.map(|it| it.1.clone()).collect();
        let are_known = self.is_watched(block) && visits.len() * places.len() <= MAX_NAMED_VALUES;
        let (types, mut names) = (&self.task.program.types, FxHashMap::default());
        for &(current, place) in places {
            let sort = self.out.terms.sort(current);
            let Some((text, ty, is_visible)) = self
                .name(place, statement)
                .filter(|it| types.sort(it.1) == Some(sort))
            else {
                continue;
            };
            let elsewhere = (are_known && is_visible).then(|| {
                visits.iter_mut().fold(Range::empty(sort), |all, path| {
                    let value = self.held(path, place).datum.bits;
                    all.join(&path.facts.range(&self.out.terms, value))
                })
            });
            let is_signed = types.is_signed(ty);
            names.insert(
                current,
                Name {
                    text,
                    is_signed,
                    elsewhere,
                },
            );
        }
        LoopSource {
            statement,
            unwound,
            names,
        }
    }

    /// Forgets [`Name::elsewhere`] for the loops that are reached again after their summaries.
    pub(super) fn doubt_incomplete_visits(&mut self) {
        let Names {
            visits, summarized, ..
        } = &self.names;
        for (summary, &(head, seen)) in self.out.loops.iter_mut().zip(summarized) {
            if summarized.iter().filter(|it| it.0 == head).count() > 1
                || visits[seen..].iter().any(|it| it.0 == head)
            {
                summary
                    .source
                    .names
                    .values_mut()
                    .for_each(|name| name.elsewhere = None);
            }
        }
    }

    /// An expression for a place, its type, and whether it surely means that at a statement.
    fn name(&self, place: Place, statement: Span) -> Option<(String, TypeId, bool)> {
        let (program, body) = (self.task.program, self.frame.body);
        let namesakes = |variable: &Variable| {
            let registers = body.registers.iter().flat_map(|it| &it.variable);
            let locals = registers.chain(body.slots.iter().flat_map(|it| &it.variable));
            let globals = program.globals.iter().map(|it| &it.variable);
            locals
                .chain(globals)
                .filter(|it| it.name == variable.name)
                .count()
        };
        let is_visible = |it: &Variable| {
            it.span.file == statement.file && it.span.start < statement.end && namesakes(it) == 1
        };
        let (object, offset) = match place {
            Place::Register(register) => {
                let variable = body.registers[register]
                    .variable
                    .as_ref()
                    .filter(|it| !it.name.is_empty())?;
                return Some((variable.name.clone(), variable.ty, is_visible(variable)));
            }
            Place::Cell(object, offset, _) => (object, offset),
            _ => return None,
        };
        let global = self.globals.entries().find(|it| *it.1 == Some(object));
        let global = global.map(|(id, _)| {
            (
                &program.globals[id].variable,
                program.globals[id].is_external,
            )
        });
        let local = || {
            let mut frames = self
                .callers
                .iter()
                .map(|it| (it, false))
                .chain([(&self.frame, true)]);
            frames.find_map(|(frame, is_current)| {
                let (slot, _) = frame.slots.entries().find(|it| *it.1 == Some(object))?;
                Some((frame.body.slots[slot].variable.as_ref()?, is_current))
            })
        };
        if let Some((variable, is_in_scope)) =
            global.or_else(local).filter(|it| !it.0.name.is_empty())
        {
            let (suffix, ty) = member(&program.types, variable.ty, offset)?;
            return Some((
                variable.name.clone() + &suffix,
                ty,
                is_in_scope && is_visible(variable),
            ));
        }
        let pointer = self.names.pointers.get(&object)?;
        let CType::Pointer(element) = program.types[pointer.ty] else {
            return None;
        };
        let (suffix, ty) = element_member(&program.types, element, offset)?;
        let suffix = suffix
            .strip_prefix("[0].")
            .map_or(suffix.clone(), |rest| format!("->{rest}"));
        Some((pointer.name.clone() + &suffix, ty, false))
    }
}

/// The subscripts and members that lead to the scalar at a bit offset in a type, and its type.
fn member(types: &Types, ty: TypeId, offset: u64) -> Option<(String, TypeId)> {
    match &types[ty] {
        &CType::Array { element, .. } => element_member(types, element, offset),
        CType::Record {
            fields,
            is_union: false,
            ..
        } => {
            let field = fields
                .iter()
                .rfind(|it| it.bit_offset <= offset)
                .filter(|it| it.bit_width.is_none())?;
            let (rest, ty) = member(types, field.ty, offset - field.bit_offset)?;
            let dot = if field.name.is_empty() { "" } else { "." };
            Some((format!("{dot}{}{rest}", field.name), ty))
        }
        _ => (offset == 0).then(|| (String::new(), ty)),
    }
}

fn element_member(types: &Types, element: TypeId, offset: u64) -> Option<(String, TypeId)> {
    let width = 8 * types.size(element);
    let (rest, ty) = member(types, element, offset.checked_rem(width)?)?;
    Some((format!("[{}]{rest}", offset / width), ty))
}
