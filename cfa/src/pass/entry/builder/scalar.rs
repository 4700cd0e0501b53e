//! Numbers as inputs, within their ranges.

use super::{Builder, Content, Count, EntryError, InputPath, read_input};
use crate::pass::emit::{constant, truth};
use crate::{Action, CType, Op, Operand, Sort, TypeId};

impl Builder<'_> {
    /// The position of the most specific of the paths that apply here; all of them count as used.
    pub(super) fn most_specific<'p>(
        paths: impl Iterator<Item = &'p InputPath>,
        used: &mut [bool],
        applies: impl Fn(&InputPath) -> bool,
    ) -> Option<usize> {
        let applying = paths.enumerate().filter(|(_, path)| applies(path));
        let best = applying
            .inspect(|&(at, _)| used[at] = true)
            .max_by_key(|(_, path)| path.specificity());
        best.map(|(at, _)| at)
    }

    pub(super) fn scalar(
        &mut self,
        ty: TypeId,
        bits: Option<u8>,
    ) -> Result<(Operand, Content), EntryError> {
        let types = &self.program.types;
        let sort = match (&types[ty], bits.map(Sort::Int).or(types.sort(ty))) {
            (&CType::Pointer(pointee), _) => return self.pointer(pointee, &[]),
            (_, Some(sort)) => sort,
            _ => return Ok((self.opaque(), Content::Opaque)),
        };
        let name = self.name.clone();
        let value = read_input(&mut self.out, types, &name, ty, sort);
        let paths = self.spec.ranges.iter().map(|range| &range.path);
        let range = Self::most_specific(paths, &mut self.used_ranges, |path| {
            path.strip(&self.path).is_some()
        });
        let empty = || EntryError::EmptyRange(name.clone());
        let holds = match (range.map(|at| &self.spec.ranges[at]), sort) {
            (Some(range), Sort::Float(format)) => {
                let ends = range.floats(format).ok_or_else(empty)?;
                self.entry.bounds.push((name.clone(), ends));
                let [low, high] = ends.map(Operand::Constant);
                let [above, below] =
                    [[low, value], [value, high]].map(|pair| self.out.compute(Op::FLe, &pair));
                self.out.and(above, below)
            }
            (Some(range), _) => {
                let signed = matches!(types[ty], CType::Int { signed: true, .. });
                let width = if types[ty] == CType::Bool {
                    1
                } else {
                    sort.width() as u8
                };
                let ends = range.integers(signed, width).ok_or_else(empty)?;
                self.entry.bounds.push((name.clone(), ends));
                if !(signed && ends[0].signed() < 0) {
                    let most = u64::try_from(ends[1].bits()).unwrap_or(u64::MAX);
                    let (path, name) = (self.path.clone(), name.clone());
                    self.counts.push(Count {
                        path,
                        name,
                        value,
                        most,
                    });
                }
                let [low, high] = ends.map(|end| constant(sort, end.bits()));
                let less = if signed { Op::SLt } else { Op::ULt };
                let [below, above] =
                    [[value, low], [high, value]].map(|pair| self.out.compute(less, &pair));
                let outside = self.out.or(below, above);
                self.out.not(outside)
            }
            (None, Sort::Float(format)) if !self.is_stub => {
                self.has_unranged_float = true;
                self.out.is_finite(value, format)
            }
            (None, _) => truth(true),
        };
        if holds != truth(true) {
            self.out.push(Action::Assume(holds));
        }
        Ok((value, Content::Input(name)))
    }
}
