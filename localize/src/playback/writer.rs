//! Puts the kept steps into the terms of a report. Each extent, value and part is listed once, and
//! a step has only the parts that have changed.

use super::variables::{Content, Part, View};
use crate::drift::bits_lost;
use fpverify_cfa::{Program, Sort, Span};
use fpverify_report::number::{readable, show};
use fpverify_report::{
    Extent, FloatDetail, Number, SourceText, Trace, TraceChange, TracePart, TraceValue,
};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// So many changes may be listed at first, and so many more with each step. That bounds the page
/// of a run that rewrites large arrays all the time.
const FIRST_CHANGES: usize = 6_000;
const CHANGES_PER_STEP: usize = 10;
/// A variable with no more changes than this has them listed in any case.
const FEW_CHANGES: usize = 8;

/// A value's decimal and bits; and of a float, its width and its exact value.
type ValueKey = (String, String, Option<(u32, Option<String>)>);

/// What the steps so far have said of a variable.
#[derive(Default)]
pub(super) struct Listed {
    /// When it was read; none if some of that was left out.
    pub time: Option<u64>,
    /// The objects that it was read from.
    pub objects: Vec<u64>,
    /// By name, the position of each part, and what it holds unless it is gone.
    parts: FxHashMap<String, (usize, Option<Content>)>,
}

pub(super) struct Writer<'p> {
    program: &'p Program,
    pub trace: Trace,
    /// Whether the exact values are known.
    pub is_exact_known: bool,
    pub variables: Vec<Listed>,
    extents: FxHashMap<Span, usize>,
    values: FxHashMap<ValueKey, usize>,
    scopes: FxHashMap<Vec<usize>, usize>,
    changes: usize,
}

/// The position of a key in a list, to which `new` is added if the key has none yet.
fn position<K: std::hash::Hash + Eq, T>(
    positions: &mut FxHashMap<K, usize>,
    list: &mut Vec<T>,
    key: K,
    new: impl FnOnce() -> T,
) -> usize {
    *positions.entry(key).or_insert_with(|| {
        list.push(new());
        list.len() - 1
    })
}

impl<'p> Writer<'p> {
    pub fn new(program: &'p Program) -> Self {
        Self {
            program,
            trace: Trace::default(),
            is_exact_known: true,
            variables: Vec::new(),
            extents: FxHashMap::default(),
            values: FxHashMap::default(),
            scopes: FxHashMap::default(),
            changes: 0,
        }
    }

    pub fn extent(&mut self, span: Span) -> usize {
        let new = || Extent::new(self.program, span);
        position(&mut self.extents, &mut self.trace.extents, span, new)
    }

    pub fn scope(&mut self, variables: Vec<usize>) -> usize {
        position(
            &mut self.scopes,
            &mut self.trace.scopes,
            variables.clone(),
            || variables,
        )
    }

    pub fn value(&mut self, content: &Content) -> usize {
        let text = |decimal: &str, hex: String| Number {
            decimal: decimal.into(),
            hex,
            bits: None,
        };
        let (value, float) = match *content {
            Content::Remark(remark) => (text(remark, String::new()), None),
            Content::Pointer(ref target, address) => (text(target, format!("{address:#x}")), None),
            Content::Number((truth, _), _) if truth.sort() == Sort::BOOL => (
                text(&truth.is_true().to_string(), format!("{:#x}", truth.bits())),
                None,
            ),
            Content::Number((value, ref drift), is_signed) => {
                let exact = drift
                    .as_ref()
                    .filter(|it| self.is_exact_known && it.value == value);
                let exact = exact.map(|it| &it.exact);
                let float = value.sort().format().map(|format| FloatDetail {
                    bits: format!("{:x}", value.bits()),
                    width: format.width(),
                    exponent_bits: format.exponent_bits(),
                    exact: exact.map(|it| readable(&it.to_decimal(format.precision() / 3 + 3))),
                    bits_lost: exact.map_or(0.0, |it| (bits_lost(value, it) * 10.0).round() / 10.0),
                });
                (show(value, is_signed), float)
            }
        };
        let bits = value.bits.as_ref().unwrap_or(&value.hex).clone();
        let detail = float.as_ref().map(|it| (it.width, it.exact.clone()));
        let key = (value.decimal.clone(), bits, detail);
        position(&mut self.values, &mut self.trace.values, key, || {
            TraceValue { value, float }
        })
    }

    /// Lists how a variable differs from what was last said of it, and what the step has written.
    /// If there is no room for that, and the step `may_omit`, it says that parts are not recorded.
    pub fn update(
        &mut self,
        (variable, time): (usize, u64),
        view: View,
        is_written: impl Fn(&Part) -> bool,
        may_omit: bool,
        changes: &mut Vec<TraceChange>,
    ) {
        let mut listed = std::mem::take(&mut self.variables[variable]);
        let differs = |listed: &Listed, part: &Part| {
            let old = listed.parts.get(&part.name).and_then(|it| it.1.as_ref());
            old != Some(&part.content)
        };
        let is_due = |part: &&Part| is_written(part) || differs(&listed, part);
        let count = view.parts.iter().filter(is_due).count();
        let room = FIRST_CHANGES + CHANGES_PER_STEP * self.trace.steps.len();
        let omits = may_omit && count > FEW_CHANGES && self.changes + count > room;
        let names: BTreeSet<_> = view.parts.iter().map(|part| &part.name).collect();
        let mut gone: Vec<_> = (listed.parts.iter_mut())
            .filter(|(name, (_, content))| content.is_some() && !names.contains(name))
            .map(|(_, (part, content))| (content.take(), *part).1)
            .collect();
        gone.sort_unstable();
        let before = changes.len();
        changes.extend(gone.into_iter().map(|part| TraceChange {
            part,
            value: None,
            is_own: false,
        }));
        let mut own = 0;
        for mut part in view.parts {
            let is_own = is_written(&part) && (!omits || own < FEW_CHANGES);
            own += usize::from(is_own);
            if omits && !is_own && differs(&listed, &part) {
                part.content = Content::Remark("not recorded");
            }
            if is_own || differs(&listed, &part) {
                let value = Some(self.value(&part.content));
                let entry = listed.parts.entry(part.name).or_insert_with_key(|name| {
                    let name = name.clone();
                    self.trace.parts.push(TracePart { variable, name });
                    (self.trace.parts.len() - 1, None)
                });
                entry.1 = Some(part.content);
                let part = entry.0;
                changes.push(TraceChange {
                    part,
                    value,
                    is_own,
                });
            }
        }
        self.changes += changes.len() - before;
        (listed.time, listed.objects) = ((!omits).then_some(time), view.objects);
        self.variables[variable] = listed;
    }

    /// Adds the text of the files that the run has entered.
    pub fn finish(self) -> Trace {
        let entered: BTreeSet<_> = self.extents.keys().map(|span| span.file).collect();
        let file = |(id, file): (_, &fpverify_cfa::SourceFile)| match entered.contains(&id) {
            true => file.into(),
            false => SourceText {
                path: file.path.display().to_string(),
                text: Vec::new(),
            },
        };
        Trace {
            files: self.program.sources.entries().map(file).collect(),
            ..self.trace
        }
    }
}
