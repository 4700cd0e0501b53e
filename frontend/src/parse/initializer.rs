//! Initializers, flattened to the scalars and whole records that they set.

use super::{Parsed, Parser, fail};
use crate::tree::{Definition, ExprId, ExprKind, Item};
use crate::types::{Kind, Length, MAX_OBJECT_BYTES, Type};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// The most scalars that range designators may set in one initializer.
const MAX_REPEATED_ITEMS: u64 = 1 << 24;

/// An object or a part of one.
#[derive(Clone, Copy)]
pub(super) struct Part {
    pub ty: Type,
    pub bit_offset: u64,
    pub bit_width: Option<u8>,
}

impl Part {
    fn holding(self, value: ExprId) -> Item {
        Item {
            bit_offset: self.bit_offset,
            bit_width: self.bit_width,
            value,
        }
    }
}

/// An aggregate, and the position of its next element or member.
pub(super) struct Frame {
    pub whole: Part,
    pub next: u64,
}

/// A range designator: the further copies that it asks for.
pub(super) struct Repeat {
    pub frame: usize,
    pub copies: u64,
    pub stride: u64,
}

#[derive(Default)]
struct Items {
    /// Each item with its end, by its start. Later ones have replaced those that they overlap.
    placed: BTreeMap<u64, (Item, u64)>,
    end: u64,
    /// The values for parts of no size, which are still evaluated.
    empty: Vec<Item>,
    /// The member that each union holds, by the union's offset and type.
    active: FxHashMap<(u64, Type), u64>,
}

impl Items {
    fn clear(&mut self, start: u64, end: u64) {
        while start < self.end
            && let Some((&key, &(_, own_end))) = self.placed.range(..end).next_back()
            && own_end > start
        {
            self.placed.remove(&key);
        }
    }

    fn set(&mut self, item: Item, bits: u64) {
        let end = item.bit_offset + bits;
        if bits > 0 {
            self.clear(item.bit_offset, end);
            self.placed.insert(item.bit_offset, (item, end));
            self.end = self.end.max(end);
        } else {
            self.empty.push(item);
        }
    }
}

impl Parser<'_> {
    /// Parses the initializer of an object, and completes its type.
    pub(super) fn initializer(&mut self, ty: &mut Type) -> Parsed<Vec<Item>> {
        let span = self.here();
        let open_array = self
            .types()
            .array(*ty)
            .filter(|&(_, length)| length == Length::Unstated);
        if open_array.is_none() {
            self.require_complete(*ty, span)?;
        }
        if self
            .types()
            .has_variable_size(open_array.map_or(*ty, |(element, _)| element))
        {
            return fail(
                span,
                "an array of variable length cannot have an initializer",
            );
        }
        let whole = Part {
            ty: *ty,
            bit_offset: 0,
            bit_width: None,
        };
        let mut items = Items::default();
        let length = if self.at("{") {
            self.braced(whole, &mut items)?
        } else {
            let value = self.assignment()?;
            self.place(whole, value, &mut items)?
        };
        if let Some((element, _)) = open_array {
            *ty = self.array_type(element, Length::Fixed(length), span)?;
        }
        let mut all = items.empty;
        all.retain(|item| self.expr(item.value).has_effects);
        all.extend(items.placed.into_values().map(|(item, _)| item));
        all.sort_by_key(|item| item.bit_offset);
        Ok(all)
    }

    pub(super) fn bits(&self, part: Part) -> u64 {
        self.types().bits(part.ty, part.bit_width)
    }

    fn is_aggregate(&self, ty: Type) -> bool {
        matches!(self.types()[ty], Kind::Array(..) | Kind::Record(_))
    }

    /// Whether a value initializes all of an object of this type, and not just its first scalar.
    fn fills(&self, ty: Type, value: ExprId) -> bool {
        let types = self.types();
        match (
            types.array(ty),
            types.array(self.ty(value)),
            &self.expr(value).kind,
        ) {
            (Some((element, _)), Some((unit, _)), ExprKind::String(_)) => {
                types.is_integer(element) && types.size(element) == types.size(unit)
            }
            _ => !self.is_aggregate(ty) || types.record(ty).is_some() && ty.is(self.ty(value)),
        }
    }

    /// Sets all of `part`, and gives the length of a string.
    fn place(&mut self, part: Part, value: ExprId, items: &mut Items) -> Parsed<u64> {
        let Part { ty, bit_offset, .. } = part;
        let span = self.expr(value).span;
        let literal = match &self.expr(value).kind {
            _ if !self.fills(ty, value) && self.types().array(ty).is_some() => {
                return fail(span, "an array needs a list in braces");
            }
            ExprKind::String(units) if let Some((unit, length)) = self.types().array(ty) => {
                let most = if let Length::Fixed(length) = length {
                    length
                } else {
                    u64::MAX
                };
                let (units, width) = (units.clone(), self.bits(Part { ty: unit, ..part }));
                items.clear(bit_offset, bit_offset + self.bits(part));
                for (&code, index) in units.iter().zip(0..most) {
                    let value = self.integer(code.into(), unit.unqualified(), span);
                    items.set(part.holding(value).moved(index * width), width);
                }
                return Ok(units.len() as u64);
            }
            _ if !self.is_aggregate(ty) || !self.fills(ty, value) => None,
            ExprKind::CompoundLiteral(_, own) => Some(own.to_vec()),
            // A constant record is its own initializer, which a static object can use too.
            &ExprKind::Symbol(id) => match (&self.tree.symbols[id], self.ty(value)) {
                (symbol, ty)
                    if symbol.name.is_empty()
                        || ty.is_const && !ty.is_volatile && !symbol.is_weak =>
                {
                    if let Definition::Object(own) = &symbol.definition {
                        Some(own.clone())
                    } else {
                        None
                    }
                }
                _ => None,
            },
            _ => None,
        };
        if let Some(own) =
            literal.filter(|_| self.function.is_none() || !self.expr(value).has_effects)
        {
            items.clear(bit_offset, bit_offset + self.bits(part));
            for item in own {
                let bits = self.types().bits(self.ty(item.value), item.bit_width);
                items.set(item.moved(bit_offset), bits);
            }
        } else {
            let value = self.assigned(value, ty)?;
            items.set(part.holding(value), self.bits(part));
        }
        Ok(1)
    }

    /// The element or member that a frame is at, unless it is past its end.
    pub(super) fn current(&self, frame: &Frame) -> Option<Part> {
        let Part { ty, bit_offset, .. } = frame.whole;
        if let Some((element, length)) = self.types().array(ty) {
            let stride = 8 * self.types().size(element)?;
            let offset = frame
                .next
                .checked_mul(stride)
                .filter(|&bits| bits / 8 < MAX_OBJECT_BYTES)?;
            let is_past = matches!(length, Length::Fixed(length) if frame.next >= length);
            return (!is_past).then_some(Part {
                ty: element,
                bit_offset: bit_offset + offset,
                bit_width: None,
            });
        }
        let member = self
            .types()
            .record(ty)?
            .members
            .get(usize::try_from(frame.next).ok()?)?;
        Some(Part {
            ty: member.ty,
            bit_offset: bit_offset + member.bit_offset,
            bit_width: member.bit_width,
        })
    }

    fn is_union(&self, frame: &Frame) -> bool {
        self.types()
            .record(frame.whole.ty)
            .is_some_and(|record| record.is_union)
    }

    /// Moves the innermost frame on.
    fn step_over(&self, frames: &mut [Frame]) {
        let frame = frames.last_mut().expect("the outermost frame stays");
        frame.next = if self.is_union(frame) {
            u64::MAX
        } else {
            frame.next.saturating_add(1)
        };
    }

    /// The next part to set, leaving the aggregates that are full.
    fn next_part(&self, frames: &mut Vec<Frame>) -> Option<Part> {
        loop {
            let part = self.current(frames.last()?);
            if part.is_some() || frames.len() == 1 {
                return part;
            }
            frames.pop();
            self.step_over(frames);
        }
    }

    /// `{ ... }` for all of `whole`. Gives the length that it implies for an array.
    fn braced(&mut self, whole: Part, items: &mut Items) -> Parsed<u64> {
        items.clear(whole.bit_offset, whole.bit_offset + self.bits(whole));
        if let Kind::Opaque { name, .. } = self.types()[whole.ty] {
            let refusal = self.unsupported(name, whole.ty, self.here());
            self.skip_operands()?;
            return self.place(whole, refusal, items);
        }
        self.expect("{")?;
        let mut frames = vec![Frame { whole, next: 0 }];
        let (mut length, mut is_first) = (0, true);
        while !self.eat("}") {
            let repeats = self.designation(&mut frames)?;
            let value = if self.at("{") {
                None
            } else {
                Some(self.assignment()?)
            };
            let is_whole =
                |value| self.types().record(whole.ty).is_none() && self.fills(whole.ty, value);
            if is_first && repeats.is_none() && value.map_or(!self.is_aggregate(whole.ty), is_whole)
            {
                length = self.set(whole, value, items)?;
                frames[0].next = u64::MAX;
            } else if let Some(part) = self.receiver(&mut frames, value)? {
                for frame in frames.iter().filter(|frame| self.is_union(frame)) {
                    let Part { ty, bit_offset, .. } = frame.whole;
                    if items
                        .active
                        .insert((bit_offset, ty), frame.next)
                        .is_some_and(|old| old != frame.next)
                    {
                        items.clear(bit_offset, bit_offset + self.bits(frame.whole));
                    }
                }
                self.set(part, value, items)?;
                self.repeat(part, repeats.unwrap_or_default(), &mut frames, items)?;
                length = length.max(frames[0].next.saturating_add(1));
                self.step_over(&mut frames);
            } else if value.is_none() {
                // gcc drops what does not fit.
                self.skip_group()?;
            }
            is_first = false;
            if !self.at("}") && !self.eat(",") {
                return Err(self.missing("}"));
            }
        }
        Ok(length)
    }

    /// Sets a part to a value, or without one to the list that follows.
    fn set(&mut self, part: Part, value: Option<ExprId>, items: &mut Items) -> Parsed<u64> {
        match value {
            Some(value) => self.place(part, value, items),
            None => self.nested(|parser| parser.braced(part, items)),
        }
    }

    /// The part that takes a value, entering the aggregates whose braces are left out.
    fn receiver(&self, frames: &mut Vec<Frame>, value: Option<ExprId>) -> Parsed<Option<Part>> {
        loop {
            match (self.next_part(frames), value) {
                (Some(whole), Some(value)) if !self.fills(whole.ty, value) => {
                    if self.types().size(whole.ty) == Some(0) {
                        return fail(
                            self.expr(value).span,
                            "an empty aggregate needs its own braces",
                        );
                    }
                    frames.push(Frame { whole, next: 0 });
                }
                (part, _) => return Ok(part),
            }
        }
    }

    fn repeat(
        &self,
        part: Part,
        repeats: Vec<Repeat>,
        frames: &mut [Frame],
        items: &mut Items,
    ) -> Parsed<()> {
        if repeats.is_empty() {
            return Ok(());
        }
        let (start, end) = (part.bit_offset, part.bit_offset + self.bits(part));
        let original: Vec<_> = items
            .placed
            .range(start..end)
            .map(|(_, &entry)| entry)
            .collect();
        let mut shifts = vec![0];
        for Repeat {
            frame,
            copies,
            stride,
        } in repeats
        {
            let each = (shifts.len() * original.len().max(1)) as u64;
            if each.saturating_mul(copies + 1) + items.placed.len() as u64 > MAX_REPEATED_ITEMS {
                return fail(
                    self.here(),
                    format!("this sets more than the limit of {MAX_REPEATED_ITEMS} scalars"),
                );
            }
            frames[frame].next += copies;
            let spread = |shift: u64| (0..=copies).map(move |copy| shift + copy * stride);
            shifts = shifts.into_iter().flat_map(spread).collect();
        }
        for shift in shifts {
            items.clear(start + shift, end + shift);
            for &(item, own_end) in &original {
                items.set(item.moved(shift), own_end - item.bit_offset);
            }
        }
        Ok(())
    }
}
