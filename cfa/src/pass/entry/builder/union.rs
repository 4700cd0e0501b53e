//! Unions as inputs.
//!
//! Members whose scalars have the same types in the same places, such as `float v[3]` and
//! `struct { float x, y, z; }`, are one view: a range by either name holds for both. Of different
//! views an input chooses one, unless the options name some, and then it is one of those.

use super::state::{Builder, Place};
use crate::pass::emit::constant;
use crate::pass::entry::error::{EntryError, MAX_INPUTS};
use crate::pass::entry::reading::Reading;
use crate::pass::entry::spec::Values;
use crate::pass::parts::{Part, Piece};
use crate::{CType, Op, Sort, TypeId, Value};
use std::collections::BTreeSet;

struct Member {
    piece: Piece,
    scalars: Vec<Piece>,
    layout: BTreeSet<(u64, TypeId, Option<u8>)>,
    /// Whether an option names it, or a part of it.
    is_named: bool,
}

impl Builder<'_> {
    pub(super) fn union(&mut self, place: Place, ty: TypeId) -> Result<(), EntryError> {
        let members = self.members(ty)?;
        for scalar in members.iter().flat_map(|member| &member.scalars) {
            let key = (
                place.object,
                place.access.bit_offset + scalar.bit_offset,
                scalar.ty,
            );
            self.aliases
                .entry(key)
                .or_default()
                .push(scalar.path.clone());
        }
        let mut views = self.views(&members);
        if self.is_outside {
            // Any bits are some value of any one member.
            views.truncate(1);
        }
        if views.len() < 2 {
            return self.view(place, ty, views.first().copied());
        }
        let (sort, last) = (Sort::Int(32), views.len() as i128 - 1);
        let unsigned = self.program.types.table.push(CType::Int {
            width: 32,
            signed: false,
            name: "unsigned",
        });
        let (which, _) = self.number(&Reading {
            values: Values::Integers {
                ends: [0, last].map(|end| Value::int(32, end)),
                signed: false,
            },
            ..Reading::any(format!("{} is of kind", self.name), unsigned, sort)
        });
        self.counts.pop();
        for (number, view) in (0..).zip(views) {
            let is_chosen = self.out.compute(Op::Eq, &[which, constant(sort, number)]);
            let (test, counts) = (self.test(is_chosen), self.counts.len());
            self.view(place, ty, Some(view))?;
            // What may be missing is no length for what follows.
            self.counts.truncate(counts);
            self.skip_to_here(vec![test]);
        }
        Ok(())
    }

    fn members(&self, union: TypeId) -> Result<Vec<Member>, EntryError> {
        let types = &self.program.types;
        let inner: Vec<_> = self.lookup.within(&self.path).collect();
        let member = |piece: Piece| {
            let scalars = piece.scalars(types).ok_or_else(|| self.too_many())?;
            let is_named = |scalar: &Piece| {
                inner
                    .iter()
                    .any(|path| path.strip(&scalar.path).is_some() || path.is_within(&scalar.path))
            };
            Ok(Member {
                layout: scalars
                    .iter()
                    .map(|it| (it.bit_offset, it.ty, it.bits))
                    .collect(),
                is_named: scalars.iter().any(is_named),
                piece,
                scalars,
            })
        };
        Piece::whole(self.path.clone(), union)
            .members(types)
            .into_iter()
            .map(member)
            .collect()
    }

    /// One member for each view that the union may hold.
    fn views<'m>(&self, members: &'m [Member]) -> Vec<&'m Member> {
        let types = &self.program.types;
        let mut ranked: Vec<_> = members.iter().collect();
        // Of equals, a structure has the more telling names.
        ranked.sort_by_key(|member| {
            let is_record = matches!(types[member.piece.ty], CType::Record { .. });
            std::cmp::Reverse((member.layout.len(), member.is_named, is_record))
        });
        let any_named = members.iter().any(|member| member.is_named);
        let mut views: Vec<&Member> = Vec::new();
        for member in ranked {
            let stands_for = |other: &&Member| other.layout.is_subset(&member.layout);
            let is_wanted = !any_named || members.iter().filter(stands_for).any(|it| it.is_named);
            if is_wanted
                && !views
                    .iter()
                    .any(|view| member.layout.is_subset(&view.layout))
            {
                views.push(member);
            }
        }
        // A harness stores every pointer, so the numbers of the chosen view must come after them.
        views.sort_by_key(|view| {
            view.scalars
                .iter()
                .all(|it| it.sort(types) != Some(Sort::Pointer))
        });
        views
    }

    /// Fills a member, and with any bits the bytes of the union that it leaves.
    fn view(
        &mut self,
        place: Place,
        union: TypeId,
        member: Option<&Member>,
    ) -> Result<(), EntryError> {
        let types = &self.program.types;
        let mut covered = BTreeSet::new();
        for scalar in member.iter().flat_map(|member| &member.scalars) {
            let bits = scalar
                .sort(types)
                .map_or(0, |sort| types.target.width(sort));
            covered
                .extend(scalar.bit_offset.div_ceil(8)..(scalar.bit_offset + u64::from(bits)) / 8);
        }
        let (size, byte) = (
            types.size(union),
            self.program.types.table.push(CType::BYTE),
        );
        for at in (0..size).filter(|at| !covered.contains(at)) {
            if self.entry.writes.len() >= MAX_INPUTS {
                return Err(self.too_many());
            }
            let reading = Reading::any(format!("byte {at} of {}", self.name), byte, Sort::Int(8));
            let number = self.number(&reading);
            self.store(place.after(8 * at), number, None);
        }
        let Some(Member { piece, .. }) = member else {
            return Ok(());
        };
        let place = place.after(piece.bit_offset);
        match piece.path.get(self.path.len()) {
            Some(Part::Name(name)) => self.member(name, place, piece.ty, piece.bits),
            _ => self.fill(place, piece.ty, None),
        }
    }
}
